//! A definition with its body taken out: what its author is shown, and what their reply makes of it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use regreen_graph::Kind as Defined;
use regreen_model::{Files, Part, Reply, read_diff, read_edits};
use regreen_search::{Candidate, Family, Source};
use regreen_sketch::SKETCH;
use regreen_syntax::{Edit, Kind, Node, Role as Child, Tree, apply};
use regreen_trial::{Error, Lab, Result};

use super::clauses::{anchors, clauses};
use super::excerpts::{Excerpt, fenced};
use super::files::plain;
use super::hunks::with_the_old_docstrings;
use crate::Request;
use crate::audition::edits_between;
use crate::diagnosis::Bench;
use crate::jury::Jury;
use crate::report::listed;
use crate::sources::Sources;

const STUB: &str = "raise NotImplementedError";
const LONGEST_IMPORTS: u32 = 40;

/// The definition's file, with its bodies taken out.
pub(super) struct Blank {
    pub source: Arc<Source>,
    pub symbol: String,
    pub text: String,
    shown: [(String, RangeInclusive<u32>); 1],
}

impl Blank {
    pub fn of(Bench { lab, red, atlas, .. }: Bench, name: &str) -> Result<Self> {
        let mut sources = Sources::new(lab, red);
        let sites = atlas.graph.definitions(name).into_iter().filter(|it| {
            !it.symbol.is_file() && it.kind != Defined::Variable && !atlas.graph.is_test(it.symbol)
        });
        let mut found: Vec<_> = sites
            .filter_map(|it| Some((sources.get(atlas.relative(it.symbol.file())?)?, it.symbol.name())))
            .collect();
        found.dedup_by(|a, b| (&a.0.path, a.1) == (&b.0.path, b.1));
        let (source, symbol) = match &found[..] {
            [one] => one.clone(),
            [] => {
                return Err(Error::NotFound(format!(
                    "`{name}` is no function or class that regreen may patch. `regreen graph definitions {name}` shows what it is."
                )));
            }
            several => {
                let names = Vec::from_iter(
                    several.iter().map(|(source, symbol)| format!("{}::{symbol}", source.path)),
                );
                return Err(Error::Usage(format!(
                    "`{name}` is defined in several places. Name one of {}.",
                    listed(&names)
                )));
            }
        };
        let tree = source.tree.language().parse(plain(source.text()));
        let stub = |function: Node| {
            let body = function.child(Child::Body)?;
            let head = body.previous_sibling()?;
            let colon = head.end() + tree.text()[head.end()..].find(':')? + 1;
            let indent = body
                .indentation()
                .map_or(format!("{}    ", function.indentation().unwrap_or_default()), String::from);
            Some(Edit::replace(colon..body.lines().end, format!("\n{indent}{STUB}\n")))
        };
        let functions =
            definitions(&tree, symbol).flat_map(Node::descendants).filter(|it| it.is(Kind::Function));
        let outermost = functions.filter(|it| {
            it.symbol() == symbol
                || !it
                    .ancestors()
                    .take_while(|up| up.symbol().len() >= symbol.len())
                    .any(|up| up.is(Kind::Function))
        });
        let text = apply(tree.text(), &outermost.filter_map(stub).collect::<Vec<_>>());
        let blank = source.tree.language().parse(text.clone());
        let lines = definitions(&blank, symbol)
            .map(|it| it.line()..=it.last_line())
            .reduce(|a, b| *a.start()..=*b.end());
        Ok(Self {
            shown: [(source.path.clone(), lines.unwrap_or(1..=1))],
            source,
            symbol: symbol.into(),
            text,
        })
    }

    pub fn evidence(&self, jury: &Jury) -> Result<Vec<Part>> {
        let (privacy, [(path, lines)]) = (jury.counsel.privacy(), &self.shown);
        let tree = self.source.tree.language().parse(self.text.clone());
        let places: Vec<_> = definitions(&tree, &self.symbol)
            .flat_map(Node::descendants)
            .filter(|it| it.kind().is_step())
            .map(|it| (path.clone(), it.symbol()))
            .collect();
        let governing = jury.rules.governing(&places);
        if governing.is_empty() {
            return Err(Error::Usage(format!(
                "No clause of {SKETCH} governs `{}`, so there is nothing to write it from. Add one.",
                self.symbol
            )));
        } else if let Some(path) = [path, SKETCH].into_iter().find(|it| !privacy.may_send(it)) {
            return Err(Error::Usage(format!(
                "{path} is ignored or looks secret, so no model or agent is shown it. Stop ignoring it."
            )));
        }
        let imports = tree.root().children().filter(|it| it.is(Kind::Import) && it.line() <= LONGEST_IMPORTS);
        let imports: String = imports.map(|it| format!("{}\n", it.text())).collect();
        let within = self.symbol.rsplit_once('.').map_or("", |(class, _)| class);
        let name = format!("{within}.__init__");
        let constructor = definitions(&tree, &name).next().filter(|_| name != self.symbol);
        let own = [
            (!imports.is_empty()).then(|| fenced("python", &imports)),
            constructor.map(|it| Excerpt::of(path, it, it.line()).text),
            Some(Excerpt::of_lines(path, &tree, lines.clone(), within).text),
        ];
        let own = own.into_iter().flatten().map(|text| Part {
            heading: "What you are to write, after its file's imports",
            text,
            rank: 0,
        });
        let shown =
            anchors(jury.rules, &governing, (jury.lab, jury.atlas), privacy, Some((path, &self.symbol)));
        Ok(clauses(&governing, privacy).into_iter().chain(shown).chain(own).collect())
    }

    /// For an agent, which reads the tree for itself.
    pub fn lab(&self, request: &Request) -> Result<Lab> {
        let mut workspace = request.workspace.clone();
        workspace.buffers.insert(self.source.path.clone(), self.text.clone());
        Lab::open(workspace, &request.cache, &request.cancel)
    }

    pub fn filled(&self, reply: &Reply, is_a_models: bool) -> Result<Candidate, String> {
        let answer = reply.answer()?;
        let (mut proposals, family) = match is_a_models {
            true => (read_edits(answer, self)?, Family::Model),
            false => (read_diff(answer, self)?, Family::Agent),
        };
        let text = proposals.remove(0).remove(&self.source.path).unwrap_or_default();
        Ok(self.candidate(text, family))
    }

    /// The change to the real file that gives it this text.
    pub fn candidate(&self, text: String, family: Family) -> Candidate {
        let (language, old) = (self.source.tree.language(), self.source.text());
        let text = with_the_old_docstrings(&language.parse(text), &language.parse(plain(old)))
            .replace('\n', self.source.newline_at(0));
        let mark = &old[..old.len() - old.trim_start_matches('\u{feff}').len()];
        let files = vec![edits_between(Arc::clone(&self.source), &format!("{mark}{text}"))];
        Candidate { files, score: 0.0, family, speculative: false, undoes: None }
    }
}

fn definitions<'t>(tree: &'t Tree, symbol: &'t str) -> impl Iterator<Item = Node<'t>> {
    tree.root()
        .descendants()
        .filter(move |it| (it.is(Kind::Function) || it.is(Kind::Class)) && it.symbol() == symbol)
}

impl Files for Blank {
    fn root(&self) -> &str {
        ""
    }

    fn paths(&self) -> Vec<&str> {
        vec![&self.source.path]
    }

    fn open(&self, path: &str) -> Result<String, String> {
        let own = &self.source.path;
        if path == own { Ok(self.text.clone()) } else { Err(format!("it changes {path}. Change only {own}")) }
    }

    fn shown(&self) -> &[(String, RangeInclusive<u32>)] {
        &self.shown
    }
}
