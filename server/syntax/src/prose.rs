//! A text that is no code, such as a prompt. It has lines and nothing else.

use std::ops::Range;

use crate::tree::NodeData;
use crate::{
    Code, Encoding, EncodingError, Idioms, Kind, Language, Node, PYTHON, Precedence, Role, Style, SwapUnit,
    TestItem, Tree,
};

/// No path is taken for it by its name.
pub static PROSE: &dyn Language = &Prose;

struct Prose;

impl Language for Prose {
    fn parse(&self, text: String) -> Tree {
        let file =
            NodeData { kind: Kind::File, role: Role::None, range: 0..text.len() as u32, parent: 0, end: 1 };
        Tree::new(PROSE, text, vec![file])
    }

    /// It has no node to use them on.
    fn idioms(&self) -> &'static Idioms {
        PYTHON.idioms()
    }

    fn encoding(&self, _: &[u8]) -> Result<Encoding, EncodingError> {
        Ok(Encoding::UTF8)
    }

    fn code(&self, expression: Node) -> Code {
        Code::atom(expression.text())
    }

    fn slot(&self, _: Node) -> Precedence {
        0
    }

    fn quote(&self, value: &str, _: &Style) -> String {
        value.into()
    }

    fn string_content(&self, literal: Node) -> Range<usize> {
        literal.range()
    }

    fn gist(&self, tree: &Tree) -> Vec<String> {
        tree.text().lines().map(|line| line.trim_end().into()).collect()
    }

    fn tests(&self, _: &str) -> Vec<TestItem> {
        Vec::new()
    }

    fn is_collected_path(&self, _: &str) -> bool {
        false
    }

    fn is_test_path(&self, _: &str) -> bool {
        false
    }

    fn test_ranges(&self, _: &Tree) -> Vec<Range<usize>> {
        Vec::new()
    }

    fn swap_unit(&self, _: &Tree, _: Range<usize>) -> Option<SwapUnit> {
        None
    }
}
