//! The part of the gate `sketch` that is code: forbidden shapes and paths.

use std::ops::Range;

use regreen_audit::FileChange;
use regreen_syntax::{Grammar, PROSE, Tokens, Tree, any_language_of};

use crate::{Clause, Shape, Sketch};

/// One version of a file.
struct Side {
    tree: Tree,
    tokens: Option<Tokens>,
}

/// The paths and symbols that a patch changes.
pub fn touched(changes: &[FileChange]) -> Vec<(String, String)> {
    let mut places = Vec::new();
    for change in changes {
        let sides = [
            (&change.before, Vec::from_iter(change.removed_lines())),
            (&change.after, change.added_lines().collect()),
        ];
        for (text, lines) in sides {
            let tree = tree_of(&change.path, text);
            let lines = lines.into_iter().filter(|(_, text)| !text.trim().is_empty());
            places.extend(lines.map(|(line, _)| (change.path.clone(), symbol_on(&tree, line))));
        }
    }
    places.sort_unstable();
    places.dedup();
    places
}

/// Each in words. Code that had a forbidden shape before may keep it, so long as its function has it no more often.
/// A clause that governs any of the patch also governs the helpers and constants that it adds.
pub fn breaches(sketch: &Sketch, changes: &[FileChange]) -> Vec<String> {
    let (mut found, engaged) = (Vec::new(), sketch.governing(&touched(changes)));
    for change in changes {
        let path = change.path.as_str();
        let closed = sketch.clauses().filter(|it| it.forbidden_paths.iter().any(|it| it.has_path(path)));
        found.extend(closed.map(|it| format!("it changes {path}, which {} forbids", named(it))));
        let mut clauses = sketch.clauses().filter(|it| !it.forbidden.is_empty()).peekable();
        let Some(grammar) = Grammar::of(path).filter(|_| clauses.peek().is_some()) else { continue };
        let [before, after] = [&change.before, &change.after]
            .map(|text| Side { tree: tree_of(path, text), tokens: Tokens::of(grammar, text) });
        found.extend(after.tokens.is_none().then(|| format!("{path} takes too long to parse")));
        for (clause, shape) in clauses.flat_map(|it| it.forbidden.iter().map(move |shape| (it, shape))) {
            let (mut old, mut new) = (before.places(clause, shape), after.places(clause, shape));
            let is_a_helper = |symbol: &str| {
                symbol.is_empty()
                    || !before
                        .tree
                        .root()
                        .descendants()
                        .any(|it| it.kind().is_statement() && it.symbol() == symbol)
            };
            new.retain(|(symbol, _)| {
                clause.governs(path, symbol)
                    || (engaged.iter().any(|it| it.id == clause.id) && is_a_helper(symbol))
            });
            // What is untouched uses up its own excuse first.
            new.sort_by_cached_key(|(_, line)| change.added_lines().any(|(added, _)| added == *line));
            new.retain(|(symbol, _)| {
                old.iter().position(|it| it.0 == *symbol).map(|at| old.swap_remove(at)).is_none()
            });
            found.extend(new.iter().map(|(_, line)| {
                format!("{path}:{line} has `{}`, which {} forbids", shape.text, named(clause))
            }));
        }
    }
    found
}

impl Side {
    /// The symbol and the line of each place that has a shape, where the clause does not permit it.
    fn places(&self, clause: &Clause, shape: &Shape) -> Vec<(String, u32)> {
        let find =
            |shape: &Shape| self.tokens.iter().flat_map(|tokens| shape.code.find(tokens)).collect::<Vec<_>>();
        let permitted: Vec<Range<usize>> = clause.permitted.iter().flat_map(find).collect();
        let is_forbidden =
            |it: &Range<usize>| !permitted.iter().any(|other| other.start <= it.start && it.end <= other.end);
        let lines = find(shape).into_iter().filter(is_forbidden).map(|it| self.tree.line_of(it.start));
        lines.map(|line| (symbol_on(&self.tree, line), line)).collect()
    }
}

fn named(clause: &Clause) -> String {
    format!("the clause `{}` ({})", clause.id, clause.title)
}

fn tree_of(path: &str, text: &str) -> Tree {
    any_language_of(path).unwrap_or(PROSE).parse(text.into())
}

fn symbol_on(tree: &Tree, line: u32) -> String {
    tree.step_at(line).map(|step| step.symbol()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "def total(a):\n    return float(a)\n\ndef other(a):\n    return a\n";

    fn check(path: &str, old: &str, new: &str, expected: &[&str]) {
        let text = "## m: M\n- Scope: `total`\n- Forbid: `float($X)`\n- Permit: `float('inf')`\n- Forbid paths: `made/`\n";
        let found =
            breaches(&Sketch::parse(text).unwrap(), &[FileChange::new(path, OLD, &OLD.replace(old, new))]);
        assert_eq!(found.iter().map(|it| it.split(',').next().unwrap()).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn only_a_new_shape_in_scope_is_a_breach() {
        check("a.py", "    return float", "    a = float(a)\n    return float", &["a.py:2 has `float($X)`"]);
        check("a.py", "float(a)", "float(a + 1)", &[]);
        check("a.py", "float(a)", "min(float(a), float(\"inf\"))", &[]);
        check("a.py", "return a", "return float(a)", &[]);
        check("a.py", "float(a)", "off(a)\ndef off(a):\n    return float(a)", &["a.py:4 has `float($X)`"]);
        check("made/a.py", "return a", "return 1", &["it changes made/a.py"]);
    }
}
