//! A project's Python files, parsed once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use regreen_backend::Generated;
use regreen_core::Lines;
use regreen_syntax::{Kind, Node, PYTHON, Tree};
use regreen_workspace::Change;

#[derive(Clone, Default)]
pub(crate) struct Sources {
    files: BTreeMap<String, Arc<Tree>>,
    /// These can be imported, but no collection finds them.
    generated: BTreeMap<String, Arc<Tree>>,
    /// By file. Finding one takes a second parse, too slow for each import.
    syntax_errors: BTreeMap<String, Option<u32>>,
}

impl Sources {
    pub fn insert(&mut self, path: &str, text: String) {
        if path.ends_with(".py") {
            let tree = PYTHON.parse(text);
            self.syntax_errors.insert(path.into(), syntax_error(&tree));
            self.files.insert(path.into(), Arc::new(tree));
        }
    }

    pub fn insert_generated(&mut self, file: &Generated) {
        self.generated.insert(file.path.clone(), Arc::new(PYTHON.parse(file.text.to_string())));
    }

    pub fn remove(&mut self, path: &str) {
        self.files.remove(path);
        self.syntax_errors.remove(path);
    }

    pub fn with(&self, changes: &[Change]) -> Self {
        let mut changed = self.clone();
        for change in changes {
            changed.insert(&change.path, String::from_utf8_lossy(&change.content).into());
        }
        changed
    }

    pub fn get(&self, path: &str) -> Option<&Arc<Tree>> {
        self.files.get(path).or(self.generated.get(path))
    }

    pub fn syntax_error_in(&self, path: &str) -> Option<u32> {
        *self.syntax_errors.get(path)?
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The names and members that these lines mention.
    pub fn names_on<'l>(&self, ran: impl Iterator<Item = &'l Lines>) -> Vec<String> {
        let mut names = BTreeSet::new();
        for (file, lines) in ran.flatten() {
            let nodes = self.get(file).into_iter().flat_map(|tree| tree.root().descendants());
            let named = nodes.filter(|node| matches!(node.kind(), Kind::Name | Kind::Label));
            names.extend(named.filter(|node| lines.contains_key(&node.line())).map(Node::text));
        }
        names.into_iter().map(String::from).collect()
    }
}

/// Its line, as far as the tree shows it. The parser takes an empty block and a stray `break`, which Python does not.
pub(crate) fn syntax_error(tree: &Tree) -> Option<u32> {
    let is_wrong = |node: &Node| match node.kind() {
        Kind::Block => node.children().next().is_none(),
        Kind::Break | Kind::Continue => !node.ancestors().any(|it| it.kind().is_loop()),
        Kind::Return => node.enclosing(Kind::Function).is_none(),
        _ => false,
    };
    tree.root().descendants().find(is_wrong).map(Node::line).or(tree.has_errors().then_some(1))
}
