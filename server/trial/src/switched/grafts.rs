//! The scenarios that are built into a bench.

use std::collections::HashMap;

use regreen_syntax::Tree;

use super::{Insertion, Variant};
use crate::Graft;
use crate::grafted::Host;

/// From here on, the number on a marked line is that of a graft and not of a candidate.
const FIRST: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Grafts {
    all: Vec<Graft>,
    /// By a graft's name, what the compiler said against it.
    refused: HashMap<String, String>,
    /// Whether some are not yet in the build.
    pub are_new: bool,
}

impl Grafts {
    pub fn add(&mut self, graft: &Graft) {
        if !self.all.contains(graft) {
            self.all.push(graft.clone());
            self.are_new = true;
        }
    }

    /// By any id that ends in its name.
    pub fn find(&self, id: &str) -> Option<&Graft> {
        self.all.iter().find(|it| id.ends_with(&it.name))
    }

    pub fn refusal(&self, id: &str) -> Option<&String> {
        self.refused.get(&self.find(id)?.name)
    }

    /// False if the owner of the line is no graft.
    pub fn refuse(&mut self, owner: usize, words: &str) -> bool {
        let graft = owner.checked_sub(FIRST).and_then(|it| self.all.get(it));
        graft.map(|it| self.refused.entry(it.name.clone()).or_insert_with(|| words.into())).is_some()
    }

    /// For errors that no line explains. False if none was left.
    pub fn refuse_all(&mut self, file: &str, words: &str) -> bool {
        let before = self.refused.len();
        let own: Vec<usize> = self.of(file).map(|(number, _)| number).collect();
        own.into_iter().for_each(|number| _ = self.refuse(number, words));
        self.refused.len() > before
    }

    fn of(&self, file: &str) -> impl Iterator<Item = (usize, &Graft)> {
        (FIRST..)
            .zip(&self.all)
            .filter(move |(_, it)| it.file == file && !self.refused.contains_key(&it.name))
    }

    pub fn insertions(&self, path: &str, tree: &Tree) -> Vec<Insertion> {
        let (numbers, own): (Vec<usize>, Vec<&Graft>) = self.of(path).unzip();
        let marked =
            |at: usize, code: &str| Variant { candidate: numbers[at], body: String::new() }.marked(code);
        Host { path, tree, is_warm: true, runner: "" }.insertions(&own, &marked)
    }
}
