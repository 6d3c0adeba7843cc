//! The scenarios that are built into a probed.

use std::collections::HashMap;

use regreen_core::InlineTest;
use regreen_syntax::Tree;

use super::Variant;
use super::probes::Insertion;
use crate::toolchain::inline::Host;

/// From here on, the number on a marked line is that of a inline_test and not of a candidate.
const FIRST: usize = 1 << 20;

#[derive(Default)]
pub(super) struct InlineTests {
    all: Vec<InlineTest>,
    /// By a inline_test's name, what the compiler said against it.
    refused: HashMap<String, String>,
    /// Whether some are not yet in the build.
    pub are_new: bool,
}

impl InlineTests {
    pub fn add(&mut self, inline_test: &InlineTest) {
        if !self.all.contains(inline_test) {
            self.all.push(inline_test.clone());
            self.are_new = true;
        }
    }

    /// By any id that ends in its name.
    pub fn find(&self, id: &str) -> Option<&InlineTest> {
        self.all.iter().find(|it| id.ends_with(&it.name))
    }

    pub fn refusal(&self, id: &str) -> Option<&String> {
        self.refused.get(&self.find(id)?.name)
    }

    /// False if the owner of the line is no inline_test.
    pub fn refuse(&mut self, owner: usize, words: &str) -> bool {
        let inline_test = owner.checked_sub(FIRST).and_then(|it| self.all.get(it));
        inline_test.map(|it| self.refused.entry(it.name.clone()).or_insert_with(|| words.into())).is_some()
    }

    /// For errors that no line explains. False if none was left.
    pub fn refuse_all(&mut self, file: &str, words: &str) -> bool {
        let before = self.refused.len();
        let own: Vec<usize> = self.of(file).map(|(number, _)| number).collect();
        own.into_iter().for_each(|number| _ = self.refuse(number, words));
        self.refused.len() > before
    }

    fn of(&self, file: &str) -> impl Iterator<Item = (usize, &InlineTest)> {
        (FIRST..)
            .zip(&self.all)
            .filter(move |(_, it)| it.file == file && !self.refused.contains_key(&it.name))
    }

    pub fn insertions(&self, path: &str, tree: &Tree, runtime: &'static str) -> Vec<Insertion> {
        let (numbers, own): (Vec<usize>, Vec<&InlineTest>) = self.of(path).unzip();
        let marked =
            |at: usize, code: &str| Variant { candidate: numbers[at], body: String::new() }.marked(code);
        Host { path, tree, runtime, is_warm: true, runner: "" }.insertions(&own, &marked)
    }
}
