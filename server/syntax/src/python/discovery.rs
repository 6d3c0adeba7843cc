//! Telling Python tests from the code that they test.

use std::ops::Range;

use crate::{Grammar, Kind, Node, TestItem, Tree};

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
        let items = Grammar::Python
            .tests(tree.text())
            .into_iter()
            .filter(|item| item.is_group || item.path.len() == 1);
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
    fn knows_test_files_by_name_and_folder() {
        for path in ["test_a.py", "a/b_test.py", "tests/helpers.py", "unit_tests/a.py", "a/conftest.py"] {
            assert!(is_test_path(path), "{path}");
        }
        for path in ["contest.py", "latest/a.py", "src/testing/tools.py"] {
            assert!(!is_test_path(path), "{path}");
        }
    }
}
