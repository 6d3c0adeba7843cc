//! A parsed file that candidates may edit.

use std::ops::Range;
use std::sync::Arc;

use regreen_syntax::{Edit, Kind, Language, Node, Style, Tree};

pub struct Source {
    pub path: String,
    pub tree: Tree,
    pub(crate) style: Style,
    /// Tests that share the file with the code.
    protected: Vec<Range<usize>>,
    test_names: Vec<String>,
}

impl Source {
    pub fn parse(path: &str, language: &dyn Language, text: String) -> Arc<Self> {
        Self::with_tests(path, language, text, Vec::new())
    }

    /// Also protects the functions with these dotted names, which the runner takes for tests.
    pub fn with_tests(
        path: &str,
        language: &dyn Language,
        text: String,
        test_names: Vec<String>,
    ) -> Arc<Self> {
        let tree = language.parse(text);
        let (style, mut protected) = (Style::of(tree.root()), language.test_ranges(&tree));
        let functions =
            tree.root().descendants().filter(|node| !test_names.is_empty() && node.is(Kind::Function));
        protected
            .extend(functions.filter(|function| test_names.contains(&function.symbol())).map(Node::lines));
        Arc::new(Self { path: path.to_owned(), tree, style, protected, test_names })
    }

    /// The same file with other text.
    pub(crate) fn edited(&self, text: String) -> Arc<Self> {
        Self::with_tests(&self.path, self.tree.language(), text, self.test_names.clone())
    }

    pub fn text(&self) -> &str {
        self.tree.text()
    }

    /// Whether the edit leaves the file's tests alone.
    pub fn permits(&self, edit: &Edit) -> bool {
        let Range { start, end } = edit.range;
        // Indented lines added straight after a test would become part of it.
        let extends = |range: &Range<usize>| start == range.end && edit.text.starts_with([' ', '\t']);
        !self.protected.iter().any(|range| (start < range.end && range.start < end) || extends(range))
    }

    pub(crate) fn is_in_a_test(&self, node: Node) -> bool {
        self.protected.iter().any(|range| range.contains(&node.start()))
    }

    /// The ending of the line that holds `offset`, or of the one before if it has none.
    pub fn newline_at(&self, offset: usize) -> &'static str {
        let text = self.text();
        let nearest = text[offset..].find('\n').map(|at| at + offset).or_else(|| text.rfind('\n'));
        if nearest.is_some_and(|at| text[..at].ends_with('\r')) { "\r\n" } else { "\n" }
    }
}

/// A suspect statement.
#[derive(Clone)]
pub struct Location {
    pub source: Arc<Source>,
    /// The statement's [`Node::id`].
    pub step: u32,
    /// From 0 to 1.
    pub suspicion: f32,
}
