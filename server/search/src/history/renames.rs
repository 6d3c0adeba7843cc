//! The variables that a change has renamed, everywhere or not. A slip beside a rename is mended with the new names.

use regreen_syntax::{Edit, Kind, Node, Role};

use super::pieces::{bag, tokens};
use crate::Source;

/// Names that are this near each other differ by a slip of the finger.
const TYPO: usize = 2;
/// An old name that is left in fewer places may just have been missed.
const FEWEST_IN_USE: usize = 3;
const SHORTEST_WITH_A_TYPO: usize = 4;

pub(super) struct Rename<'s> {
    function: Node<'s>,
    old: String,
    new: &'s str,
}

impl<'s> Rename<'s> {
    /// `words` each turn one token back, within one of the `hunks`.
    pub fn among(source: &'s Source, hunks: &[Edit], words: Vec<Edit>) -> Vec<Self> {
        let mut found: Vec<Self> = Vec::new();
        for Edit { range, text: old } in words {
            let node = source.tree.covering(range.clone());
            let is_a_name =
                tokens(&old).len() == 1 && old.starts_with(|c: char| c.is_alphabetic() || c == '_');
            let Some(function) = node
                .outermost_function()
                .filter(|_| is_a_name && node.range() == range && is_a_variable(node))
            else {
                continue;
            };
            let rename = Self { function, old, new: node.text() };
            let is_known = found.iter().any(|it| it.function == function && it.new == rename.new);
            if !is_known && rename.is_meant(hunks) {
                found.push(rename);
            }
        }
        found
    }

    /// The new name is new to its function, has taken over from the old one, and is no mere misspelling.
    fn is_meant(&self, hunks: &[Edit]) -> bool {
        let places: Vec<Node> = self.places(self.new).collect();
        let mut own = hunks.iter().filter(|it| self.has(it));
        let is_a_typo = self.old.len() >= SHORTEST_WITH_A_TYPO
            && strsim::damerau_levenshtein(&self.old, self.new) <= TYPO
            && self.places(&self.old).next().is_some();
        let is_still_in_use = self.places(&self.old).count() >= places.len().max(FEWEST_IN_USE);
        !is_a_typo
            && !is_still_in_use
            && places.iter().all(|it| hunks.iter().any(|hunk| hunk.range.contains(&it.start())))
            && !own.any(|it| bag(&it.text).contains(&self.new))
    }

    /// Gives the old lines of its function the new name.
    pub fn keep_in(&self, hunks: &mut [Edit]) {
        for hunk in hunks.iter_mut().filter(|it| self.has(it)) {
            let old = tokens(&hunk.text);
            let renamed =
                |(at, token): (usize, &&str)| match *token == self.old && old[..at].last() != Some(&".") {
                    true => self.new.to_owned(),
                    false => (*token).to_owned(),
                };
            hunk.text = old.iter().enumerate().map(renamed).collect();
        }
    }

    /// The edits to the places that it has missed.
    pub fn completed(&self) -> Vec<Edit> {
        self.places(&self.old).map(|it| Edit::replace(it.range(), self.new)).collect()
    }

    pub fn undone(&self) -> Vec<Edit> {
        self.places(self.new).map(|it| Edit::replace(it.range(), &self.old)).collect()
    }

    fn has(&self, hunk: &Edit) -> bool {
        hunk.range.start <= self.function.lines().end && self.function.lines().start <= hunk.range.end
    }

    fn places(&self, name: &str) -> impl Iterator<Item = Node<'s>> {
        self.function.descendants().filter(move |it| it.text() == name && is_a_variable(*it))
    }
}

pub(super) fn is_a_variable(node: Node) -> bool {
    node.is(Kind::Name) && node.role() != Role::Name
}
