//! Telling Python tests from the code that they test.

use std::ops::Range;
use std::sync::LazyLock;

use tree_sitter::{Query, QueryCursor, StreamingIterator};

use crate::{Kind, Node, TestItem, Tree};

static TESTS: LazyLock<Query> = LazyLock::new(|| {
    let source = include_str!("../../../../queries/python/tests.scm");
    Query::new(&tree_sitter_python::LANGUAGE.into(), source).expect("queries/python/tests.scm is valid")
});

const TEST_FOLDERS: &[&str] = &["test", "tests", "unittests", "testsuite", "testcases"];
const TEST_FILES: &[&str] =
    &["conftest.py", "test.py", "tests.py", "setup.py", "noxfile.py", "sitecustomize.py"];

pub(super) fn is_collected_path(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.starts_with("test_") || name.ends_with("_test.py"))
}

pub(super) fn is_test_path(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_test_folder =
        |folder: &str| TEST_FOLDERS.contains(&folder.rsplit(['_', '-']).next().unwrap_or(folder));
    is_collected_path(path)
        || name.ends_with("_tests.py")
        || TEST_FILES.contains(&name)
        || folders.split('/').any(|folder| folder == "__tests__" || is_test_folder(folder))
}

pub(super) fn tests(text: &str) -> Vec<TestItem> {
    let tree = super::parse(text);
    let mut cursor = QueryCursor::new();
    let mut matches = cursor.matches(&TESTS, tree.root_node(), text.as_bytes());
    let mut items = Vec::new();
    while let Some(found) = matches.next() {
        let capture = |name| found.nodes_for_capture_index(TESTS.capture_index_for_name(name)?).next();
        let definition = capture("test").or(capture("group"));
        items.extend(definition.and_then(|definition| item(definition, text)));
    }
    items.sort_by_key(|item| item.name_range.start);
    items.dedup();
    items
}

/// `None` for a definition inside a function, which no runner collects.
fn item(definition: tree_sitter::Node, text: &str) -> Option<TestItem> {
    let name = definition.child_by_field_name("name")?;
    let mut path = vec![text[name.byte_range()].to_owned()];
    for outer in std::iter::successors(definition.parent(), |node| node.parent()) {
        match outer.kind() {
            "function_definition" => return None,
            "class_definition" => {
                path.insert(0, text[outer.child_by_field_name("name")?.byte_range()].to_owned())
            }
            _ => {}
        }
    }
    let whole =
        definition.parent().filter(|parent| parent.kind() == "decorated_definition").unwrap_or(definition);
    Some(TestItem {
        path,
        lines: whole.start_position().row as u32 + 1..=whole.end_position().row as u32 + 1,
        name_range: name.byte_range(),
        is_group: definition.kind() == "class_definition",
    })
}

pub(super) fn test_ranges(tree: &Tree) -> Vec<Range<usize>> {
    let doctests =
        tree.root().descendants().filter(|node| node.is(Kind::Docstring) && node.text().contains(">>>"));
    let mut ranges: Vec<Range<usize>> = doctests.map(|node| node.range()).collect();
    let is_fixture = |node: &Node| {
        node.text().split("def ").next().is_some_and(|decorators| decorators.contains("fixture"))
    };
    ranges.extend(
        tree.root().descendants().filter(|node| node.is(Kind::Function)).filter(is_fixture).map(Node::lines),
    );
    if tree.text().contains("def test") {
        // A method such as `Pool.test_connection` is source, unless its class is a group of tests.
        let items = tests(tree.text()).into_iter().filter(|item| item.is_group || item.path.len() == 1);
        let lines = |item: TestItem| {
            tree.line_range(*item.lines.start()).start..tree.line_range(*item.lines.end()).end
        };
        ranges.extend(items.map(lines));
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_tests_with_their_decorators_and_classes() {
        let text = "@mark\ndef test_a():\n    def test_inner(): pass\n\nclass Cart(unittest.TestCase):\n    def helper(self): pass\n    async def test_b(self): pass\n";
        let found: Vec<_> = tests(text).into_iter().map(|item| (item.path.join("::"), item.lines)).collect();
        assert_eq!(found, [("test_a".into(), 1..=3), ("Cart".into(), 5..=7), ("Cart::test_b".into(), 7..=7)]);
    }

    #[test]
    fn knows_test_files_by_name_and_folder() {
        for path in ["test_a.py", "a/b_test.py", "tests/helpers.py", "unit_tests/a.py", "a/conftest.py"] {
            assert!(is_test_path(path), "{path}");
        }
        for path in ["contest.py", "latest/a.py", "src/testing/tools.py"] {
            assert!(!is_test_path(path), "{path}");
        }
    }
}
