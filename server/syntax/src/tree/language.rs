//! The one trait behind which languages differ.

use std::ops::{Range, RangeInclusive};

use crate::{Code, Encoding, EncodingError, Idioms, Node, Precedence, Shape, Style, TestItem, Tree};

pub trait Language: Sync {
    fn parse(&self, text: String) -> Tree;

    fn idioms(&self) -> &'static Idioms;

    /// The encoding that a file with this content is stored in.
    fn encoding(&self, content: &[u8]) -> Result<Encoding, EncodingError>;

    /// An expression's text and how tightly it binds.
    fn code(&self, expression: Node) -> Code;

    /// How tightly an expression must bind to take this node's place without brackets.
    fn slot(&self, node: Node) -> Precedence;

    /// What must stand before and after an expression for it to parse.
    fn around_an_expression(&self) -> [&'static str; 2] {
        ["", ""]
    }

    /// The shape of a value of this type, or of its elements `depth` levels down.
    fn shape_of_type(&self, _written: &str, _depth: usize) -> Shape {
        Shape::UNKNOWN
    }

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

    /// Whether it is usual for a source file to hold its own tests.
    fn keeps_tests_in_the_source(&self) -> bool {
        false
    }

    /// The parts of a source file that are tests, such as inline tests and doctests.
    fn test_ranges(&self, tree: &Tree) -> Vec<Range<usize>>;

    /// The function that a warm worker can recompile alone to pick up an edit to `range`.
    fn swap_unit(&self, tree: &Tree, range: Range<usize>) -> Option<SwapUnit>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SwapUnit {
    pub name: String,
    /// The text that a candidate replaces.
    pub range: Range<usize>,
    /// Its lines, decorators included.
    pub lines: RangeInclusive<u32>,
    /// Text to put first so that the function compiles as it does in its file.
    pub prelude: String,
}
