//! The names that code at some place could use.

use ustr::Ustr;

use crate::Graph;
use crate::catalog::Reader;
use crate::facts::{Expression, FILE, Facts, Kind};
use crate::languages::rules;
use crate::link::{Found, Linker};
use crate::paths::closeness;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub name: &'static str,
    /// `None` for a module, or for what lies outside the workspace.
    pub kind: Option<Kind>,
    /// Where it is defined, if that is known too.
    pub file: Option<&'static str>,
}

impl Graph {
    /// All that a file defines or imports at its top level, through wildcards too.
    pub fn globals(&self, path: &str) -> Vec<Word> {
        self.facts(path)
            .map(|file| words(Linker::new(&self.catalog, file).words_of(None)))
            .unwrap_or_default()
    }

    /// For each `receiver.name` on these lines whose receiver is known: its line, its name, and every member of
    /// the receiver, inherited ones too.
    pub fn members_on(
        &self,
        path: &str,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Vec<(u32, &'static str, Vec<Word>)> {
        let Some(file) = self.facts(path) else { return Vec::new() };
        let mut linker = Linker::new(&self.catalog, file);
        let references = file.references.iter().filter(|reference| is_wanted(reference.position.line));
        let members = references.filter_map(|reference| match file.expression(reference.expression) {
            Expression::Member { receiver: Some(receiver), name, .. } => {
                Some((reference.position.line, name.as_str(), words(linker.words_of(Some(receiver)))))
            }
            _ => None,
        });
        members.filter(|(.., words)| !words.is_empty()).collect()
    }

    /// The other files that define a top-level name, the nearest to `path` first.
    pub fn files_defining(&self, name: &str, path: &str) -> Vec<&'static str> {
        let defines = |file: &&Facts| {
            file.member(FILE, name.into()).is_some_and(|id| file.definition(id).kind != Kind::Alias)
        };
        let mut files: Vec<&str> =
            self.files().into_iter().filter(defines).map(|file| file.path.as_str()).collect();
        files.retain(|file| *file != path);
        files.sort_by_key(|file| std::cmp::Reverse(closeness(file, path)));
        files
    }

    /// How another file would import a top-level name of this one.
    pub fn import_statement(&self, path: &str, name: &str) -> Option<String> {
        let file = self.facts(path)?;
        rules(file.grammar).import_statement(&mut Reader::new(&self.catalog, file.path), file, name)
    }
}

fn words(names: Vec<(Ustr, Option<Found>)>) -> Vec<Word> {
    let word = |(name, found): (Ustr, Option<Found>)| Word {
        name: name.as_str(),
        kind: found.map(|found| found.definition().kind),
        file: found.map(|found| found.file.path.as_str()),
    };
    names.into_iter().map(word).collect()
}
