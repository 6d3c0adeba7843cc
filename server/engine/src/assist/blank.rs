//! A definition with its body taken out: what its author is shown, and what their reply makes of it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use regreen_backend::Backend;
use regreen_backend::conventions::{CONSTRUCTORS, fence_name, without_its_body};
use regreen_core::{Error, Result, listed};
use regreen_graph::Kind as Defined;
use regreen_model::{Files, Part, Reply, read_diff, read_edits};
use regreen_search::{Candidate, Family, Source};
use regreen_sketch::SKETCH;
use regreen_syntax::{Kind, Node, Tree, apply};

use super::clauses::{anchors, clauses};
use super::excerpts::Excerpt;
use super::hunks::with_the_old_docstrings;
use crate::edits::edits_between;
use crate::gate::Verifier;
use crate::models::{fenced, plain};
use crate::reproduce::{Red, Sources};
use crate::request::Request;
use crate::snapshot::{Project, open_backend};

const LONGEST_IMPORTS: u32 = 40;

/// The definition's file, with its bodies taken out.
pub(super) struct Blank {
    pub source: Arc<Source>,
    pub symbol: String,
    pub text: String,
    shown: [(String, RangeInclusive<u32>); 1],
}

impl Blank {
    pub fn of(project: &Project, red: &Red, name: &str) -> Result<Self> {
        let (index, mut sources) = (project.index(), Sources::new(project, red));
        let sites = index.graph.definitions(name).into_iter().filter(|it| {
            !it.symbol.is_file() && it.kind != Defined::Variable && !index.graph.is_test(it.symbol)
        });
        let mut found: Vec<_> = sites
            .filter_map(|it| Some((sources.get(index.relative(it.symbol.file())?)?, it.symbol.name())))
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

        let functions =
            definitions(&tree, symbol).flat_map(Node::descendants).filter(|it| it.is(Kind::Function));
        let outermost = functions.filter(|it| {
            it.symbol() == symbol
                || !it
                    .ancestors()
                    .take_while(|up| up.symbol().len() >= symbol.len())
                    .any(|up| up.is(Kind::Function))
        });
        let text = apply(tree.text(), &outermost.filter_map(without_its_body).collect::<Vec<_>>());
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

    pub fn evidence(&self, verifier: &Verifier) -> Result<Vec<Part>> {
        let (privacy, [(path, lines)]) = (verifier.models.privacy(), &self.shown);
        let tree = self.source.tree.language().parse(self.text.clone());
        let places: Vec<_> = definitions(&tree, &self.symbol)
            .flat_map(Node::descendants)
            .filter(|it| it.kind().is_step())
            .map(|it| (path.clone(), it.symbol()))
            .collect();
        let governing = verifier.rules.governing(&places);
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
        let name = format!("{within}.{}", CONSTRUCTORS[0]);
        let constructor = definitions(&tree, &name).next().filter(|_| name != self.symbol);
        let own = [
            (!imports.is_empty()).then(|| fenced(fence_name(path), &imports)),
            constructor.map(|it| Excerpt::of_lines(path, &tree, it.line()..=it.last_line(), within).text),
            Some(Excerpt::of_lines(path, &tree, lines.clone(), within).text),
        ];
        let own = own.into_iter().flatten().map(|text| Part {
            heading: "What you are to write, after its file's imports",
            text,
            rank: 0,
        });
        let shown = anchors(
            verifier.rules,
            &governing,
            (verifier.backend, verifier.index),
            privacy,
            Some((path, &self.symbol)),
        );
        Ok(clauses(&governing, privacy).into_iter().chain(shown).chain(own).collect())
    }

    /// For an agent, which reads the tree for itself.
    pub fn backend(&self, request: &Request) -> Result<Arc<dyn Backend>> {
        let mut workspace = request.workspace.clone();
        workspace.buffers.insert(self.source.path.clone(), self.text.clone());
        open_backend(workspace, request)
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
