//! The names that code at some place could use.

use crate::Graph;
use crate::catalog::Reader;
use crate::facts::{Expression, FILE, Kind};
use crate::languages::rules;
use crate::link::{Found, Linker};
use crate::paths::closeness;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub name: &'static str,
    /// `None` for a module, or for what lies outside the workspace.
    pub kind: Option<Kind>,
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

    /// Each file that defines a top-level name, with the statement that would import it. The nearest come first.
    pub fn imports_for(&self, path: &str, name: &str) -> Vec<(&'static str, String)> {
        let Some(from) = self.facts(path) else { return Vec::new() };
        let mut defining = self.files();
        defining.retain(|file| {
            let defines =
                file.member(FILE, name.into()).is_some_and(|id| file.definition(id).kind != Kind::Alias);
            defines && file.path != from.path && file.grammar.family() == from.grammar.family()
        });
        defining.sort_by_key(|file| std::cmp::Reverse(closeness(&file.path, path)));
        let mut reader = Reader::new(&self.catalog, from.path);
        let import = |file: &crate::facts::Facts| {
            Some((file.path.as_str(), rules(file.grammar).import_statement(&mut reader, file, name)?))
        };
        defining.into_iter().filter_map(import).collect()
    }
}

fn words(names: Vec<(ustr::Ustr, Option<Found>)>) -> Vec<Word> {
    names
        .into_iter()
        .map(|(name, found)| Word { name: name.as_str(), kind: found.map(|found| found.definition().kind) })
        .collect()
}
