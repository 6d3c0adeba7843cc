//! The parts of a function that a candidate replaces.

use std::cmp::Reverse;
use std::ops::Range;

use regreen_syntax::{Node, Tree};

use super::{Dialect, Insertion, Variant};

/// Of two that overlap, the outer one sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Site {
    /// The node that it is, or whose statements it has.
    pub node: u32,
    start: usize,
    end: Reverse<usize>,
}

impl Site {
    pub fn of(node: Node, range: Range<usize>) -> Self {
        Self { node: node.id(), start: range.start, end: Reverse(range.end) }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end.0
    }

    /// Where the statements begin whose probes are switched off with it.
    pub fn probed_range(self, tree: &Tree) -> Range<usize> {
        self.start + usize::from(self.is_a_node(tree))..self.end.0
    }

    /// What opens its switch and what closes it. That of a node lies inside whatever else begins with it.
    pub fn switch(self, tree: &Tree, dialect: &dyn Dialect, variants: &[Variant]) -> [Insertion; 2] {
        let [mut before, mut after] = dialect.switch_a_site(tree.node(self.node), variants);
        if self.range().is_empty() {
            before += &std::mem::take(&mut after);
        }
        let opening = if self.is_a_node(tree) { Insertion::new } else { Insertion::first };
        [opening(self.start, before), Insertion::first(self.end.0, after)]
    }

    fn is_a_node(self, tree: &Tree) -> bool {
        tree.node(self.node).range() == self.range()
    }
}

/// The smallest sites outside which two versions of a node are the same, each in both of them.
pub(super) fn differing_sites(
    old: Node,
    new: Node,
    site_in: &impl Fn(Node, Node) -> Option<[Range<usize>; 2]>,
) -> Option<Vec<[Site; 2]>> {
    if old.text() == new.text() {
        return Some(Vec::new());
    }
    let within = || {
        let pairs = old.children().zip(new.children());
        pairs.map(|(old, new)| differing_sites(old, new, site_in)).collect::<Option<Vec<_>>>()
    };
    if old.kind() == new.kind()
        && frame(old) == frame(new)
        && let Some(sites) = within()
    {
        return Some(sites.concat());
    }
    site_in(old, new).map(|[was, is]| vec![[Site::of(old, was), Site::of(new, is)]])
}

/// What stands before, between and after the children.
fn frame<'t>(node: Node<'t>) -> Vec<Option<&'t str>> {
    let starts = [node.start()].into_iter().chain(node.children().map(Node::end));
    let ends = node.children().map(Node::start).chain([node.end()]);
    starts.zip(ends).map(|(start, end)| node.tree().text().get(start..end)).collect()
}

#[cfg(test)]
mod tests {
    use regreen_syntax::{Kind, Role, language_of};

    use super::*;

    fn sites(old: &str, new: &str) -> Option<Vec<[String; 2]>> {
        let trees = [old, new].map(|body| language_of("a.rs").unwrap().parse(format!("fn f() {{ {body} }}")));
        let [old, new] = trees.each_ref().map(|it| it.root().descendants().find(|it| it.is(Kind::Function)));
        let is_a_site =
            |it: Node| it.role() == Role::Condition || (it.is(Kind::Block) && it.parent_is(Kind::If));
        let site_in =
            |old: Node, new: Node| (is_a_site(old) && is_a_site(new)).then(|| [old.range(), new.range()]);
        let found = differing_sites(old?, new?, &site_in)?;
        Some(found.iter().map(|it| [0, 1].map(|at| trees[at].text()[it[at].range()].into())).collect())
    }

    #[test]
    fn the_smallest_site_that_holds_the_whole_edit_is_taken() {
        let old = "if a { if b { c(); } }";
        assert_eq!(sites(old, "if a { if b && b { c(); } }").unwrap(), [["b", "b && b"]]);
        assert_eq!(sites(old, "if a { if b { c(); c(); } }").unwrap(), [["{ c(); }", "{ c(); c(); }"]]);
        assert_eq!(
            sites(old, "if a { if !b { c(); } d(); }").unwrap(),
            [["{ if b { c(); } }", "{ if !b { c(); } d(); }"]]
        );
    }

    #[test]
    fn edits_that_lie_apart_have_a_site_each() {
        let found = sites("if a { c(); } e(); if b { c(); }", "if !a { c(); } e(); if b { d(); }");
        assert_eq!(found.unwrap(), [["a", "!a"], ["{ c(); }", "{ d(); }"]]);
        assert_eq!(sites("if a { c(); } e();", "if !a { c(); } f();"), None);
    }

    #[test]
    fn an_edit_that_leaves_its_site_has_none() {
        assert_eq!(sites("if a { c(); }", "if a { c(); } else { d(); }"), None);
    }
}
