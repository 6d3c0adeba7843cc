//! The language-neutral view of a parsed file, over which templates are written.

mod code;
mod language;
mod style;

use std::ops::Range;

use crate::{Kind, Role};

pub use code::{Code, Pattern, Precedence};
pub use language::{Language, SwapUnit};
pub use style::Style;

#[derive(Clone)]
pub struct Tree {
    language: &'static dyn Language,
    text: String,
    nodes: Vec<NodeData>,
    line_starts: Vec<usize>,
    has_errors: bool,
}

/// Nodes are stored in pre-order, so a node's descendants are the ids up to `end`.
#[derive(Clone)]
pub(crate) struct NodeData {
    pub kind: Kind,
    pub role: Role,
    pub range: Range<u32>,
    pub parent: u32,
    pub end: u32,
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    id: u32,
}

impl Tree {
    pub(crate) fn new(language: &'static dyn Language, text: String, nodes: Vec<NodeData>) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { language, text, nodes, line_starts, has_errors: false }
    }

    pub(crate) fn with_errors(self, has_errors: bool) -> Self {
        Self { has_errors, ..self }
    }

    /// Whether it is known not to parse.
    pub fn has_errors(&self) -> bool {
        self.has_errors
    }

    pub fn language(&self) -> &'static dyn Language {
        self.language
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    /// The node that gave this [`Node::id`].
    pub fn node(&self, id: u32) -> Node<'_> {
        Node { tree: self, id }
    }

    /// The line that holds a byte, counted from 1.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The bytes of a line with its ending; empty past the end of the text.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let start_of = |index: usize| self.line_starts.get(index).copied().unwrap_or(self.text.len());
        start_of((line as usize).saturating_sub(1))..start_of(line as usize)
    }

    /// The smallest node that spans all of `range`.
    pub fn covering(&self, range: Range<usize>) -> Node<'_> {
        let mut node = self.root();
        while let Some(child) = node.children().find(|c| c.start() <= range.start && range.end <= c.end()) {
            node = child;
        }
        node
    }

    /// [`Tree::step_at`], and any other statements that begin on the line, as in `if done: break`.
    pub fn steps_on(&self, line: u32) -> impl Iterator<Item = Node<'_>> {
        let (first, range) = (self.step_at(line), self.line_range(line));
        let later = first
            .into_iter()
            .flat_map(move |first| (first.id + 1..self.nodes.len() as u32).map(|id| self.node(id)));
        let others = later.take_while(move |node| node.start() < range.end);
        first.into_iter().chain(others.filter(move |node| node.kind().is_step() && node.line() == line))
    }

    /// The innermost statement or clause that a line belongs to.
    pub fn step_at(&self, line: u32) -> Option<Node<'_>> {
        let range = self.line_range(line);
        let text = &self.text[range.clone()];
        let first = range.end - text.trim_start_matches([' ', '\t', '\u{feff}']).len();
        let node = self.covering(first..first + 1);
        std::iter::once(node).chain(node.ancestors()).find(|node| node.kind().is_step())
    }
}

impl<'t> Node<'t> {
    fn data(self) -> &'t NodeData {
        &self.tree.nodes[self.id as usize]
    }

    pub fn id(self) -> u32 {
        self.id
    }

    pub fn tree(self) -> &'t Tree {
        self.tree
    }

    pub fn kind(self) -> Kind {
        self.data().kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    pub fn role(self) -> Role {
        self.data().role
    }

    pub fn start(self) -> usize {
        self.data().range.start as usize
    }

    pub fn end(self) -> usize {
        self.data().range.end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    pub fn text(self) -> &'t str {
        &self.tree.text[self.range()]
    }

    pub fn line(self) -> u32 {
        self.tree.line_of(self.start())
    }

    pub fn last_line(self) -> u32 {
        self.tree.line_of(self.end().saturating_sub(1).max(self.start()))
    }

    /// The whole lines that the node stands on, with the last line's ending.
    pub fn lines(self) -> Range<usize> {
        self.tree.line_range(self.line()).start..self.tree.line_range(self.last_line()).end
    }

    /// The white space before the node, unless something else precedes it on its line.
    pub fn indentation(self) -> Option<&'t str> {
        let before = &self.tree.text[self.tree.line_range(self.line()).start..self.start()];
        let before = before.trim_start_matches('\u{feff}');
        before.trim().is_empty().then_some(before)
    }

    pub fn parent(self) -> Option<Self> {
        (self.id != 0).then(|| self.tree.node(self.data().parent))
    }

    pub fn parent_is(self, kind: Kind) -> bool {
        self.parent().is_some_and(|parent| parent.is(kind))
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn enclosing(self, kind: Kind) -> Option<Self> {
        self.ancestors().find(|node| node.is(kind))
    }

    pub fn outermost_function(self) -> Option<Self> {
        std::iter::once(self).chain(self.ancestors()).filter(|node| node.is(Kind::Function)).last()
    }

    /// Whether `other` is this node or lies inside it.
    pub fn contains(self, other: Self) -> bool {
        (self.id..self.data().end).contains(&other.id)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let within = move |id: u32| (id < self.data().end).then(|| self.tree.node(id));
        std::iter::successors(within(self.id + 1), move |child| within(child.data().end))
    }

    /// This node and all below it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.id..self.data().end).map(move |id| self.tree.node(id))
    }

    pub fn child(self, role: Role) -> Option<Self> {
        self.children().find(|child| child.role() == role)
    }

    pub fn next_sibling(self) -> Option<Self> {
        let next = self.data().end;
        (next < self.parent()?.data().end).then(|| self.tree.node(next))
    }

    pub fn previous_sibling(self) -> Option<Self> {
        self.parent()?.children().take_while(|&child| child != self).last()
    }

    /// The left operand, the operator and the right operand of a node that has just those.
    pub fn binary(self) -> Option<(Self, Self, Self)> {
        let mut children = self.children();
        let parts = (children.next()?, children.next()?, children.next()?);
        (parts.1.is(Kind::Operator) && children.next().is_none()).then_some(parts)
    }

    /// A call's arguments.
    pub fn arguments(self) -> Vec<Self> {
        match self.child(Role::Arguments) {
            Some(list) if list.is(Kind::Arguments) => list.children().collect(),
            sole => sole.into_iter().collect(),
        }
    }

    /// The expression inside any brackets that only group.
    pub fn unbracketed(self) -> Self {
        match self.children().next() {
            Some(inner) if self.is(Kind::Brackets) => inner.unbracketed(),
            _ => self,
        }
    }

    /// Whether a block is written with braces.
    pub fn has_braces(self) -> bool {
        self.text().starts_with('{')
            && self.children().next().is_none_or(|first| first.start() > self.start())
    }

    /// This node and all below it, but for the blocks and the clauses that run apart from it.
    pub fn own_nodes(self) -> impl Iterator<Item = Self> {
        let is_apart =
            |node: Self| matches!(node.kind(), Kind::Block | Kind::Else | Kind::ElseIf | Kind::Catch);
        std::iter::successors(Some(self), move |node| {
            let mut next = node.id + 1;
            while next < self.data().end && is_apart(self.tree.node(next)) {
                next = self.tree.node(next).data().end;
            }
            (next < self.data().end).then(|| self.tree.node(next))
        })
    }

    /// Whether the node is written to, not read.
    pub fn is_target(self) -> bool {
        let unpacks = |parent: Self| matches!(parent.kind(), Kind::Tuple | Kind::List | Kind::Other);
        self.role() == Role::Target || self.parent().is_some_and(|p| unpacks(p) && p.is_target())
    }

    /// Whether it is a name that is read.
    pub fn is_read(self) -> bool {
        self.is(Kind::Name) && !self.is_target()
    }

    /// The dotted path of the functions and classes around the node, itself included.
    pub fn symbol(self) -> String {
        let scopes = std::iter::once(self).chain(self.ancestors());
        let mut names: Vec<&str> = scopes
            .filter(|node| matches!(node.kind(), Kind::Function | Kind::Class))
            .filter_map(|node| node.child(Role::Name).map(Self::text))
            .collect();
        names.reverse();
        names.join(".")
    }

    /// The node as a piece to build new expressions from.
    pub fn code(self) -> Code {
        let inner = if self.line() == self.last_line() { self.unbracketed() } else { self };
        self.tree.language.code(inner)
    }

    /// How tightly an expression must bind to stand here without brackets.
    pub fn slot(self) -> Precedence {
        self.tree.language.slot(self)
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && std::ptr::eq(self.tree, other.tree)
    }
}
