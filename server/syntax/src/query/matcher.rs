//! Matching one pattern at one node, in every way that it can.

use tree_sitter::Node;

use super::pattern::{FieldId, Step, Test};

/// A node in a list in which its descendants follow it.
pub(super) struct Flat<'t> {
    pub node: Node<'t>,
    pub kind: u16,
    pub field: Option<FieldId>,
    /// False for an error too.
    pub is_named: bool,
    /// The position after its last descendant.
    pub end: u32,
}

pub(super) struct Matcher<'n, 't> {
    nodes: &'n [Flat<'t>],
    pub captures: Vec<(usize, Node<'t>)>,
}

/// What is left to match.
type Rest<'r, 'n, 't> = &'r mut dyn FnMut(&mut Matcher<'n, 't>);

impl<'n, 't> Matcher<'n, 't> {
    pub fn new(nodes: &'n [Flat<'t>]) -> Self {
        Self { nodes, captures: Vec::new() }
    }

    pub fn step(&mut self, step: &Step, at: usize, rest: Rest<'_, 'n, 't>) {
        let (flat, before) = (&self.nodes[at], self.captures.len());
        let fits = match step.test {
            Test::Kind(kind) => kind == flat.kind,
            Test::Named => flat.is_named,
            Test::Any(_) => true,
        };
        if !fits || step.absent.iter().any(|field| flat.node.child_by_field_id(field.get()).is_some()) {
            return;
        }
        self.captures.extend(step.captures.iter().map(|&name| (name, flat.node)));
        match &step.test {
            Test::Any(choices) => choices.iter().for_each(|choice| self.step(choice, at, rest)),
            _ => self.children(&step.children, at + 1, flat.end as usize, rest),
        }
        self.captures.truncate(before);
    }

    /// Matches the steps, in order, among the siblings from `from` on.
    fn children(&mut self, steps: &[Step], from: usize, end: usize, rest: Rest<'_, 'n, 't>) {
        let Some((step, later)) = steps.split_first() else { return rest(self) };
        let (nodes, mut has_matched) = (self.nodes, false);
        let siblings = |from: usize| {
            std::iter::successors(Some(from), |&at| Some(nodes.get(at)?.end as usize))
                .take_while(|&at| at < end)
        };
        for at in siblings(from) {
            let next = nodes[at].end as usize;
            let is_placed = step.field.is_none_or(|field| nodes[at].field == Some(field))
                && !(step.is_last && siblings(next).any(|at| nodes[at].is_named));
            if is_placed {
                self.step(step, at, &mut |matcher| {
                    has_matched = true;
                    matcher.children(later, next, end, rest);
                });
            }
            if step.is_next && nodes[at].is_named {
                break;
            }
        }
        if step.is_optional && !has_matched {
            self.children(later, from, end, rest);
        }
    }
}
