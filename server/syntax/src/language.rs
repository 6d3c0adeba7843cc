//! The one trait behind which languages differ.

use std::ops::{Range, RangeInclusive};

use crate::{Code, Encoding, EncodingError, Idioms, Node, PYTHON, Precedence, Style, TestItem, Tree};

pub trait Language: Sync {
    fn parse(&self, text: String) -> Tree;

    fn idioms(&self) -> &'static Idioms;

    /// The encoding that a file with this content is stored in.
    fn encoding(&self, content: &[u8]) -> Result<Encoding, EncodingError>;

    /// An expression's text and how tightly it binds.
    fn code(&self, expression: Node) -> Code;

    /// How tightly an expression must bind to take this node's place without brackets.
    fn slot(&self, node: Node) -> Precedence;

    /// A string literal with exactly this value.
    fn quote(&self, value: &str, style: &Style) -> String;

    /// The bytes between a string literal's quotes.
    fn string_content(&self, literal: Node) -> Range<usize>;

    /// For each line, a text that stays the same when it is only formatted anew. It is empty if it has no code.
    fn gist(&self, tree: &Tree) -> Vec<String>;

    /// The tests that a file defines, by syntax alone.
    fn tests(&self, text: &str) -> Vec<TestItem>;

    /// Whether the usual runners collect a file of this name.
    fn is_collected_path(&self, path: &str) -> bool;

    /// Whether a file's name or place makes it a test, a test's helper or test configuration.
    fn is_test_path(&self, path: &str) -> bool;

    /// The parts of a source file that are tests, such as inline tests and doctests.
    fn test_ranges(&self, tree: &Tree) -> Vec<Range<usize>>;

    /// The function that a warm worker can recompile alone to pick up an edit to `range`.
    fn swap_unit(&self, tree: &Tree, range: Range<usize>) -> Option<SwapUnit>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SwapUnit {
    pub name: String,
    /// The function's text, in whole lines.
    pub range: Range<usize>,
    /// Its lines, decorators included.
    pub lines: RangeInclusive<u32>,
    /// Text to put first so that the function compiles as it does in its file.
    pub prelude: String,
}

pub fn language_of(path: &str) -> Option<&'static dyn Language> {
    path.ends_with(".py").then_some(PYTHON)
}
