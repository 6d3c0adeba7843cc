//! Code, written out for a model.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use regreen_backend::Backend;
use regreen_backend::conventions::fence_name;
use regreen_syntax::{Kind, Node, Role, Tree};

use crate::models::{Privacy, fenced, plain};

/// In lines. A longer function that holds others is a module in all but name.
const LONGEST_DEFINITION: u32 = 160;
pub(super) const LONGEST_LINE: usize = 400;
/// So many first lines of a definition are always shown, and so many of the comment above it or of its docstring.
const HEAD: u32 = 3;
const DOCUMENTATION: u32 = 8;

/// Some lines of one file.
#[derive(Clone)]
pub(super) struct Excerpt {
    pub file: String,
    pub lines: RangeInclusive<u32>,
    pub text: String,
}

impl Excerpt {
    pub fn of_lines(file: &str, tree: &Tree, lines: RangeInclusive<u32>, within: &str) -> Self {
        Self::of_some(file, tree, lines.clone(), &lines.collect(), within)
    }

    /// A definition with the comment above it. Of one that has more than `bytes`, the lines nearest to `anchors`.
    pub fn of(file: &str, node: Node, anchors: &[u32], bytes: usize) -> Self {
        let (tree, within) = (node.tree(), node.parent().map(Node::symbol).unwrap_or_default());
        let first_statement = node.child(Role::Body).and_then(|body| body.children().next());
        let docstring = first_statement.filter(|it| it.is(Kind::Docstring));
        let is_minor = |line: u32| {
            docstring.is_some_and(|it| (it.line() + DOCUMENTATION..it.last_line()).contains(&line))
        };
        let name_line = node.child(Role::Name).unwrap_or(node).line();
        let lines = start_of_the_comment(node)..=node.last_line();
        let distance = |line: u32| match line {
            _ if line == node.line() || (name_line..name_line + HEAD).contains(&line) => 0,
            _ if is_minor(line) => u32::MAX,
            _ => anchors.iter().map(|it| it.abs_diff(line)).min().unwrap_or(line.abs_diff(name_line)),
        };
        Self::nearest(file, tree, lines, distance, bytes, &within)
    }

    /// As many of the lines as have `bytes`, the least distant first.
    pub fn nearest(
        file: &str,
        tree: &Tree,
        lines: RangeInclusive<u32>,
        distance: impl Fn(u32) -> u32,
        mut bytes: usize,
        within: &str,
    ) -> Self {
        let mut by_distance = Vec::from_iter(lines.clone());
        by_distance.sort_by_cached_key(|line| distance(*line));
        let mut kept = BTreeSet::new();
        for line in by_distance {
            let length = tree.line_range(line).len().min(LONGEST_LINE);
            if length > bytes && !kept.is_empty() {
                break;
            }
            bytes = bytes.saturating_sub(length);
            kept.insert(line);
        }
        Self::of_some(file, tree, lines, &kept, within)
    }

    fn of_some(
        file: &str,
        tree: &Tree,
        lines: RangeInclusive<u32>,
        kept: &BTreeSet<u32>,
        within: &str,
    ) -> Self {
        let all = Vec::from_iter(lines.clone());
        let mut code = String::new();
        for run in all.chunk_by(|a, b| kept.contains(a) == kept.contains(b)) {
            let (first, last) = (run[0], run[run.len() - 1]);
            // The mark is as long as a line.
            if !kept.contains(&first) && first < last {
                code += &format!("⋮ (lines {first}-{last} are not shown)\n");
                continue;
            }
            for line in plain(&tree.text()[tree.line_range(first).start..tree.line_range(last).end]).lines() {
                code.extend([if line.len() > LONGEST_LINE { "# (a very long line)" } else { line }, "\n"]);
            }
        }
        let within = if within.is_empty() { String::new() } else { format!(", in {within}") };
        let code = fenced(fence_name(file), &code);
        let text = format!("{file} (lines {}-{}{within})\n{code}", lines.start(), lines.end());
        Self { file: file.into(), lines, text }
    }

    pub fn holds(&self, file: &str, line: u32) -> bool {
        self.file == file && self.lines.contains(&line)
    }
}

/// What stands between a definition and the code before it, with no gap, is a comment.
fn start_of_the_comment(node: Node) -> u32 {
    let statement = [node].into_iter().chain(node.ancestors()).take_while(|it| it.line() == node.line());
    let statement = statement.filter(|it| !it.is(Kind::File) && !it.is(Kind::Block)).last().unwrap_or(node);
    let after_code = match (statement.previous_sibling(), statement.parent()) {
        (Some(before), _) => before.last_line() + 1,
        (None, Some(up)) if !up.is(Kind::File) => up.line() + 1,
        _ => 1,
    };
    let has_text = |line: &u32| !node.tree().text()[node.tree().line_range(*line)].trim().is_empty();
    (after_code..node.line())
        .rev()
        .take(DOCUMENTATION as usize)
        .take_while(has_text)
        .last()
        .unwrap_or(node.line())
}

/// The outermost function around a node that is no module, or else its statement in a class, a module or the file.
pub(super) fn definition_around(node: Node) -> Node {
    let is_a_module = |it: &Node| {
        let inner = it.descendants().skip(1).filter(|it| it.is(Kind::Function));
        it.is(Kind::Function) && it.last_line() - it.line() > LONGEST_DEFINITION && inner.count() > 3
    };
    let around = || [node].into_iter().chain(node.ancestors().take_while(|it| !is_a_module(it)));
    let is_a_member = |it: &Node| {
        let is_a_home = |up: Node| up.is(Kind::Class) || is_a_module(&up);
        it.parent()
            .is_some_and(|up| up.is(Kind::File) || (up.is(Kind::Block) && up.parent().is_some_and(is_a_home)))
    };
    around().filter(|it| it.is(Kind::Function)).last().or_else(|| around().find(is_a_member)).unwrap_or(node)
}

/// `None` for a file that may not be sent.
pub(super) fn tree_of(backend: &dyn Backend, privacy: &Privacy, path: &str) -> Option<Tree> {
    let file = backend.snapshot().source(path).ok().filter(|_| privacy.may_send(path))?;
    Some(file.language.parse(file.text))
}

#[cfg(test)]
mod tests {
    use regreen_syntax::{PYTHON, any_language_of};

    use super::*;

    fn shown(file: &str, code: &str, line: u32, bytes: usize) -> String {
        let tree = any_language_of(file).unwrap_or(PYTHON).parse(code.into());
        Excerpt::of(file, definition_around(tree.step_at(line).unwrap()), &[line], bytes).text
    }

    #[test]
    fn a_definition_comes_with_the_comment_above_it() {
        let text =
            shown("a.go", "package a\n\n// Far.\n\n// F adds.\nfunc F() int {\n\treturn 1\n}\n", 7, 999);
        assert!(text.starts_with("a.go (lines 5-8)") && text.contains("// F adds.") && !text.contains("Far"));
    }

    #[test]
    fn a_long_one_keeps_its_head_and_the_lines_around_the_suspect() {
        let body: String = (0..100).map(|number| format!("    x = {number}\n")).collect();
        let text = shown("a.py", &format!("def f():\n{body}"), 72, 120);
        assert!(text.contains("def f():") && text.contains("x = 70\n") && !text.contains("x = 40"), "{text}");
        assert!(text.contains("⋮ (lines 4-"));
    }

    #[test]
    fn a_function_that_wraps_a_whole_file_is_looked_into() {
        let inner: String =
            (0..60).map(|n| format!("  function f{n}() {{\n    return {n}\n  }}\n")).collect();
        let text = shown("a.js", &format!("function all() {{\n{inner}}}\n"), 33, 9999);
        assert!(text.contains("f10") && !text.contains("f11"), "{text}");
    }
}
