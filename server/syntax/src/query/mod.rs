//! Running tree-sitter queries with one plain walk of the tree.
//!
//! tree-sitter's own engine takes over half as long as the parse, and a tenth of a second to compile TSX's query.
//! This one takes the same files, without the repetitions `*` and `+`, groups of siblings and supertypes.
//! It differs in that comments are never matched and never break an anchor.

mod matcher;
mod pattern;

use tree_sitter::{Node, Tree};

use crate::Grammar;
use matcher::{Flat, Matcher};
use pattern::{Pattern, Step, Test};

/// No code that people write lies deeper.
const DEEPEST: usize = 1000;

pub struct Query {
    patterns: Vec<Pattern>,
    capture_names: Vec<String>,
    /// By a node's kind.
    kinds: Vec<Interest>,
}

#[derive(Clone, Default)]
struct Interest {
    /// Whether such a node can match anything.
    matters: bool,
    is_named: bool,
    /// Whether a pattern asks for the field of one of its children.
    has_fields: bool,
    /// The patterns that can start at it.
    starts: Vec<u16>,
}

pub struct Match<'m, 't> {
    /// Counted through all of the query's sources.
    pub pattern: usize,
    /// Which of them holds the pattern.
    pub source: usize,
    /// Each with the position of its name in [`Query::capture_names`].
    pub captures: &'m [(usize, Node<'t>)],
}

impl Query {
    pub fn new(grammar: Grammar, sources: &[&str]) -> Result<Self, String> {
        let (language, mut capture_names, mut patterns) = (grammar.tree_sitter(), Vec::new(), Vec::new());
        for (number, source) in sources.iter().enumerate() {
            patterns.extend(pattern::parse(source, number, &language, &mut capture_names)?);
        }
        let interest = |kind: u16| {
            let is_named = language.node_kind_is_named(kind);
            Interest { matters: is_named, is_named, ..Interest::default() }
        };
        let mut kinds: Vec<Interest> = (0..language.node_kind_count() as u16).map(interest).collect();
        for (pattern, number) in patterns.iter().zip(0..) {
            note_interest(&pattern.root, Some(number), &mut kinds);
        }
        Ok(Self { patterns, capture_names, kinds })
    }

    pub fn capture_names(&self) -> &[String] {
        &self.capture_names
    }

    /// In the order in which their outermost nodes start.
    pub fn each_match<'t>(&self, tree: &'t Tree, text: &str, mut found: impl FnMut(Match<'_, 't>)) {
        let nodes = self.flatten(tree);
        let mut matcher = Matcher::new(&nodes);
        for (at, node) in nodes.iter().enumerate() {
            for &number in self.kinds.get(node.kind as usize).map_or(&[][..], |kind| &kind.starts) {
                let pattern = &self.patterns[number as usize];
                matcher.step(&pattern.root, at, &mut |matcher| {
                    if pattern.predicates.iter().all(|predicate| predicate.holds(&matcher.captures, text)) {
                        found(Match {
                            pattern: number.into(),
                            source: pattern.source,
                            captures: &matcher.captures,
                        });
                    }
                });
            }
        }
    }

    /// The nodes that matter, outer ones first.
    fn flatten<'t>(&self, tree: &'t Tree) -> Vec<Flat<'t>> {
        let error = Interest { matters: true, ..Interest::default() };
        let (mut nodes, mut cursor) = (Vec::with_capacity(tree.root_node().descendant_count()), tree.walk());
        // The nodes that the cursor is in, each with whether its children's fields are needed.
        let mut around: Vec<(usize, bool)> = Vec::new();
        loop {
            let node = cursor.node();
            let kind = node.kind_id();
            let interest = self.kinds.get(kind as usize).unwrap_or(&error);
            if interest.matters && !(interest.is_named && node.is_extra()) {
                let field =
                    around.last().filter(|(_, has_fields)| *has_fields).and_then(|_| cursor.field_id());
                nodes.push(Flat {
                    node,
                    kind,
                    field,
                    is_named: interest.is_named,
                    end: nodes.len() as u32 + 1,
                });
                if around.len() < DEEPEST && cursor.goto_first_child() {
                    around.push((nodes.len() - 1, interest.has_fields));
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some((parent, _)) = around.pop() else { return nodes };
                nodes[parent].end = nodes.len() as u32;
                cursor.goto_parent();
            }
        }
    }
}

/// `starts` is the pattern's number if the step is its outermost.
fn note_interest(step: &Step, starts: Option<u16>, kinds: &mut [Interest]) {
    let has_fields = step.children.iter().any(|child| child.field.is_some());
    let note = |kind: &mut Interest| {
        (kind.matters, kind.has_fields) = (true, kind.has_fields || has_fields);
        kind.starts.extend(starts.filter(|_| kind.starts.last() != starts.as_ref()));
    };
    match &step.test {
        Test::Kind(kind) => note(&mut kinds[*kind as usize]),
        Test::Named => kinds.iter_mut().filter(|kind| kind.is_named).for_each(note),
        Test::Any(choices) => choices.iter().for_each(|choice| note_interest(choice, starts, kinds)),
    }
    step.children.iter().for_each(|child| note_interest(child, None, kinds));
}
