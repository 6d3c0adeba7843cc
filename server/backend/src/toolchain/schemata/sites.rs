//! The part of a function that a candidate replaces.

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

/// The smallest site outside which two versions of a body are the same, in each of them.
pub(super) fn differing_site(
    old: Node,
    new: Node,
    site_in: impl Fn(Node, Node) -> Option<[Range<usize>; 2]>,
) -> Option<[Site; 2]> {
    let same_start = old.text().bytes().zip(new.text().bytes()).take_while(|(a, b)| a == b).count();
    let same_end = old.text().bytes().rev().zip(new.text().bytes().rev()).take_while(|(a, b)| a == b).count();
    let [olds, news] = [old, new].map(|body| {
        let with_margins =
            body.descendants().map(|it| (it, it.start() - body.start(), body.end() - it.end()));
        Vec::from_iter(with_margins.filter(|(_, before, after)| *before <= same_start && *after <= same_end))
    });
    let mut pairs = olds.iter().rev().flat_map(|&(old, before, after)| {
        news.iter().filter(move |it| (it.1, it.2) == (before, after)).map(move |it| (old, it.0))
    });
    pairs.find_map(|(old, new)| site_in(old, new).map(|[was, is]| [Site::of(old, was), Site::of(new, is)]))
}

#[cfg(test)]
mod tests {
    use regreen_syntax::{Kind, Role, language_of};

    use super::*;

    fn sites(old: &str, new: &str) -> Option<[String; 2]> {
        let trees = [old, new].map(|body| language_of("a.rs").unwrap().parse(format!("fn f() {{ {body} }}")));
        let [old, new] = trees.each_ref().map(|it| it.root().descendants().find(|it| it.is(Kind::Function)));
        let is_a_site =
            |it: Node| it.role() == Role::Condition || (it.is(Kind::Block) && it.parent_is(Kind::If));
        let site_in =
            |old: Node, new: Node| (is_a_site(old) && is_a_site(new)).then(|| [old.range(), new.range()]);
        let found = differing_site(old?, new?, site_in)?;
        Some([0, 1].map(|at| trees[at].text()[found[at].range()].into()))
    }

    #[test]
    fn the_smallest_site_that_holds_the_whole_edit_is_taken() {
        let old = "if a { if b { c(); } }";
        assert_eq!(sites(old, "if a { if b && b { c(); } }").unwrap(), ["b", "b && b"]);
        assert_eq!(sites(old, "if a { if b { c(); c(); } }").unwrap(), ["{ c(); }", "{ c(); c(); }"]);
        assert_eq!(
            sites(old, "if a { if !b { d(); } }").unwrap(),
            ["{ if b { c(); } }", "{ if !b { d(); } }"]
        );
    }

    #[test]
    fn an_edit_that_leaves_its_site_has_none() {
        assert_eq!(sites("if a { c(); }", "if a { c(); } else { d(); }"), None);
    }
}
