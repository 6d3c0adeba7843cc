//! Putting a probe before each statement of a file, without moving any line.

use std::ops::Range;

use regreen_syntax::{Grammar, Kind, Language, Node, Role, Tree};
use regreen_workspace::Change;

use super::Dialect;
use crate::lab::Lab;

/// Every runtime has room for this many.
pub(super) const MOST_PROBES: usize = 1 << 20;

#[derive(Clone)]
pub struct Insertion {
    pub at: usize,
    pub text: String,
    /// Whether it goes before the others at its place.
    is_first: bool,
}

/// A statement that has a probe.
pub(super) struct Probed {
    pub start: usize,
    /// Its own line, and those of the clauses that it tests.
    pub lines: Vec<u32>,
    /// How many statements it stands for.
    pub weight: i32,
}

pub(super) struct Prober<'p> {
    pub dialect: &'p dyn Dialect,
    pub grammar: Grammar,
    /// The number of the first probe.
    pub first: usize,
    pub tests: &'p [Range<usize>],
    /// Only where control flow joins or parts.
    pub is_sparse: bool,
}

impl Insertion {
    pub fn new(at: usize, text: impl Into<String>) -> Self {
        Self { at, text: text.into(), is_first: false }
    }

    pub fn first(at: usize, text: impl Into<String>) -> Self {
        Self { is_first: true, ..Self::new(at, text) }
    }

    /// Those at one place keep their order.
    pub fn apply(text: &str, within: Range<usize>, mut all: Vec<Self>) -> String {
        all.sort_by_key(|it| (it.at, !it.is_first));
        let (mut whole, mut done) = (String::new(), within.start);
        for Self { at, text: added, .. } in
            all.into_iter().filter(|it| (within.start..=within.end).contains(&it.at))
        {
            whole.extend([&text[done..at], &added]);
            done = at;
        }
        whole + &text[done..within.end]
    }
}

impl Prober<'_> {
    pub fn probe(&self, top: Node) -> (Vec<Insertion>, Vec<Probed>) {
        self.probe_within(top, &top.range())
    }

    /// Only the statements that begin in a range.
    pub fn probe_within(&self, top: Node, range: &Range<usize>) -> (Vec<Insertion>, Vec<Probed>) {
        let (mut openings, mut closings, mut probed) = (Vec::new(), Vec::new(), Vec::<Probed>::new());
        for block in top.descendants().filter(|it| it.is(Kind::Block) && self.runs(*it)) {
            let is_bare = block.children().next().is_some_and(|it| it.role() == Role::Body);
            let (mut previous, mut starts_a_run, mut follows_a_cfg) = (None::<Node>, true, false);
            if block.has_braces()
                && block.children().next().is_none()
                && block.ancestors().take(1).any(|it| it.kind().is_loop())
            {
                openings.push(Insertion::new(block.start() + 1, self.dialect.probe(MOST_PROBES - 1, false)));
            }
            for statement in block.children() {
                let after = previous.replace(statement).map_or(block.start() + 1, Node::end);
                let after = past_inner_attributes(statement, after);
                // Of several blocks under `#[cfg]`, any may be the last one, and give the value.
                let has_a_cfg =
                    top.tree().text().get(after..statement.start()).is_some_and(|it| it.contains("#[cfg"));
                let is_an_alternative = std::mem::replace(&mut follows_a_cfg, has_a_cfg) && has_a_cfg;
                if !self.is_a_step(statement) || is_an_alternative || !range.contains(&statement.start()) {
                    continue;
                }
                let is_due = std::mem::replace(
                    &mut starts_a_run,
                    !matches!(statement.kind(), Kind::Assign | Kind::Update | Kind::Evaluate),
                );
                if let Some(last) = probed.last_mut().filter(|_| self.is_sparse && !is_due) {
                    last.weight += 1;
                    continue;
                }
                let number = (self.first + probed.len()).min(MOST_PROBES - 1);
                let probe =
                    self.dialect.probe(number, self.tests.iter().any(|it| it.contains(&statement.start())));
                if is_bare {
                    let is_a_value = block.parent_is(Kind::Function) && self.grammar != Grammar::Rust;
                    openings.push(Insertion::new(
                        statement.start(),
                        format!("{{{probe}{}", if is_a_value { "return " } else { "" }),
                    ));
                    closings.push(Insertion::new(statement.end(), "}"));
                } else {
                    // An attribute before a statement must stay with it.
                    openings.push(Insertion::new(
                        if self.grammar == Grammar::Rust { after } else { statement.start() },
                        probe,
                    ));
                }
                let clauses = std::iter::successors(Some(statement), |it| {
                    it.child(Role::Otherwise).filter(|it| it.is(Kind::ElseIf))
                });
                probed.push(Probed {
                    start: statement.start(),
                    lines: clauses.map(Node::line).collect(),
                    weight: 1,
                });
            }
        }
        ([closings, openings].concat(), probed)
    }

    fn runs(&self, block: Node) -> bool {
        let scope =
            block.ancestors().find(|it| matches!(it.kind(), Kind::Function | Kind::Lambda | Kind::Class));
        // The members of a class without a name lie in a block too.
        let holds_members = self.grammar == Grammar::Java && block.parent_is(Kind::Call);
        let is_fixed = |it: Node| {
            it.is(Kind::Assign) && ["const ", "static "].iter().any(|word| it.text().starts_with(word))
        };
        let is_constant = self.grammar == Grammar::Rust && block.ancestors().any(is_fixed);
        let may_probe =
            block.ancestors().filter(|it| it.is(Kind::Function)).all(|it| self.dialect.may_probe(it));
        scope.is_some_and(|it| !it.is(Kind::Class)) && may_probe && !holds_members && !is_constant
    }

    fn is_a_step(&self, statement: Node) -> bool {
        let must_be_first = self.grammar == Grammar::Java
            && ["super(", "this(", "super (", "this ("].iter().any(|it| statement.text().starts_with(it));
        // An overload's signature must stand right before the function.
        let is_a_signature = statement.is(Kind::OtherStatement) && statement.text().starts_with("function ");
        !matches!(statement.kind(), Kind::Class | Kind::Import | Kind::Docstring)
            && !must_be_first
            && !is_a_signature
    }
}

/// Rust's `#![…]` must come first in its block.
fn past_inner_attributes(statement: Node, from: usize) -> usize {
    let gap = statement.tree().text().get(from..statement.start()).unwrap_or_default();
    let end = gap.rfind("#![").and_then(|start| Some(start + gap[start..].find(']')? + 1));
    from + end.unwrap_or(0)
}

/// The parts of a file that are tests or their helpers.
pub(crate) fn tests_in(path: &str, tree: &Tree) -> Vec<Range<usize>> {
    match tree.language() {
        language if language.is_test_path(path) => std::iter::once(0..tree.text().len()).collect(),
        language if language.keeps_tests_in_the_source() => language.test_ranges(tree),
        _ => Vec::new(),
    }
}

/// The project's sources with `changes` on top, and with probes that tell nothing apart but tests from the rest.
pub(crate) fn with_probes(lab: &Lab, dialect: &dyn Dialect, changes: &[Change]) -> Vec<Change> {
    let probed = |path: &str| {
        let (grammar, language): (Grammar, &dyn Language) =
            (Grammar::of(path)?, lab.snapshot().language_of(path)?);
        let changed = changes.iter().find(|it| it.path == path).map(|it| it.content.clone());
        let tree = language.parse(String::from_utf8(changed.or_else(|| lab.snapshot().content(path))?).ok()?);
        let tests = tests_in(path, &tree);
        let (mut insertions, _) =
            Prober { dialect, grammar, first: 0, tests: &tests, is_sparse: false }.probe(tree.root());
        insertions.extend(dialect.prepare(tree.root(), path, false));
        let content = Insertion::apply(tree.text(), 0..tree.text().len(), insertions).into_bytes();
        (!tree.has_errors()).then(|| Change { path: path.into(), content })
    };
    lab.snapshot().files().filter_map(|(path, _)| probed(path)).collect()
}
