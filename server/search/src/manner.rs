//! What kind of change a candidate is, whichever template made it.

use regreen_syntax::{Edit, Kind, Node, Role};

use crate::{Candidate, FileEdits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    /// It moves a comparison's limit by one step, so it changes no input but those at the limit.
    MovesABoundary,
    /// It catches an error that was not caught, so it changes no run that ended well.
    HandlesAnError,
    /// It adds a branch for a parameter that is null, empty, zero or negative.
    GuardsAnEdge,
    /// It adds a branch or a clause, and keeps all the code that was there.
    AddsACase,
    Rewrites,
}

impl Candidate {
    pub fn manner(&self) -> Manner {
        let mut manners = self.files.iter().map(manner_in);
        let first = manners.next().unwrap_or(Manner::Rewrites);
        if manners.all(|other| other == first) { first } else { Manner::Rewrites }
    }
}

fn manner_in(file: &FileEdits) -> Manner {
    let (old, text) = (&file.source.tree, file.new_text());
    if file.edits.iter().all(|edit| moves_a_boundary(edit, file)) {
        return Manner::MovesABoundary;
    }
    if !keeps_every_token(old.text(), &text) {
        return Manner::Rewrites;
    }
    let new = old.language().parse(text);
    let adds = |kinds: &[Kind]| {
        let count = |root: Node| root.descendants().filter(|it| kinds.contains(&it.kind())).count();
        count(new.root()) > count(old.root())
    };
    if adds(&[Kind::If, Kind::ElseIf, Kind::Logical, Kind::Conditional]) {
        let is_inserted = matches!(&file.edits[..], [edit] if edit.range.is_empty());
        let first = new.step_at(new.line_of(file.span().start)).filter(|_| is_inserted);
        if first.is_some_and(checks_a_parameters_edge) { Manner::GuardsAnEdge } else { Manner::AddsACase }
    } else if adds(&[Kind::Catch]) || file.edits.iter().all(|edit| is_in_a_handlers_head(edit, file)) {
        Manner::HandlesAnError
    } else {
        Manner::Rewrites
    }
}

/// An `if` that every call of its function meets, and that names one parameter and no value but null or zero.
fn checks_a_parameters_edge(check: Node) -> bool {
    let function =
        check.parent().and_then(Node::parent).filter(|it| it.is(Kind::Function) && check.is(Kind::If));
    let Some((parameters, condition)) =
        function.and_then(|it| it.child(Role::Parameters)).zip(check.child(Role::Condition))
    else {
        return false;
    };
    let is_a_parameter =
        |name: Node| parameters.descendants().any(|it| it.is(Kind::Name) && it.text() == name.text());
    let is_a_value = |it: &Node| {
        matches!(it.kind(), Kind::Name | Kind::Text | Kind::Number)
            && it.role() != Role::Callee
            && it.text() != "0"
    };
    let values: Vec<Node> = condition.descendants().filter(is_a_value).collect();
    let reads_a_field = condition
        .descendants()
        .any(|it| it.is(Kind::Member) && it.role() != Role::Callee && !it.text().ends_with(".length"));
    matches!(values[..], [name] if is_a_parameter(name)) && !reads_a_field
}

fn moves_a_boundary(edit: &Edit, file: &FileEdits) -> bool {
    let tree = &file.source.tree;
    let orders = |operator: Node| ["<", ">", "<=", ">="].contains(&operator.text());
    let Edit { range, text } = edit.trimmed(tree.text());
    let changes_strictness = [&tree.text()[range.clone()], &text].concat() == "="
        && orders(tree.covering(range.start.saturating_sub(1)..range.end));
    let limit = tree.covering(edit.range.clone());
    let numbers = limit.text().parse::<i64>().ok().zip(edit.text.parse::<i64>().ok());
    let moves_a_limit_by_one = numbers.is_some_and(|(old, new)| old.abs_diff(new) == 1)
        && limit.parent().and_then(Node::binary).is_some_and(|(_, operator, _)| orders(operator));
    changes_strictness || moves_a_limit_by_one
}

fn is_in_a_handlers_head(edit: &Edit, file: &FileEdits) -> bool {
    let node = file.source.tree.covering(edit.range.clone());
    let handler = std::iter::once(node).chain(node.ancestors()).find(|it| it.is(Kind::Catch));
    let body = handler.and_then(|it| it.child(Role::Body).or(it.children().last()));
    body.is_some_and(|body| edit.range.end < body.range().start && !edit.text.contains('\n'))
}

/// Whether the old text's words and signs are all in the new one, in their order.
fn keeps_every_token(old: &str, new: &str) -> bool {
    fn tokens(text: &str) -> impl Iterator<Item = &str> {
        let is_a_letter = |c: char| c.is_alphanumeric() || c == '_';
        let pieces = text.split_inclusive(move |c: char| !is_a_letter(c)).flat_map(move |piece| {
            let (word, sign) = piece.split_at(piece.trim_end_matches(|c| !is_a_letter(c)).len());
            [word, sign.trim()]
        });
        pieces.filter(|token| !token.is_empty())
    }
    let mut new = tokens(new);
    tokens(old).all(|token| new.any(|other| other == token))
}

#[cfg(test)]
mod tests {
    use regreen_syntax::PYTHON;

    use super::*;
    use crate::{Family, Source};

    const CODE: &str = "\
def f(a, b):
    if a > 3 and b:
        return a
    try:
        return g(b)
    except KeyError:
        return 0
";

    fn manner(old: &str, new: &str) -> Manner {
        let source = Source::parse("f.py", PYTHON, CODE.into());
        let at = CODE.find(old).unwrap();
        Candidate::new(&source, vec![Edit::replace(at..at + old.len(), new)], 1.0, Family::TwoEdits).manner()
    }

    #[test]
    fn only_a_parameters_edge_at_the_top_of_its_function_is_one() {
        let guard = |condition: &str, before: &str, indent: &str| {
            let source = Source::parse("f.py", PYTHON, CODE.into());
            let edit = Edit::insert(
                CODE.find(before).unwrap(),
                format!("if {condition}:\n{indent}    return 0\n{indent}"),
            );
            Candidate::new(&source, vec![edit], 1.0, Family::TwoEdits).manner()
        };
        for condition in ["a < 0", "not b", "b is None", "len(b) == 0"] {
            assert_eq!(guard(condition, "try", "    "), Manner::GuardsAnEdge, "{condition}");
            assert_eq!(guard(condition, "return 0", "        "), Manner::AddsACase, "{condition}");
        }
        for condition in ["len(b) < 2", "a < b", "b.size == 0", "g is None", "b == 'x'"] {
            assert_eq!(guard(condition, "try", "    "), Manner::AddsACase, "{condition}");
        }
    }

    #[test]
    fn each_manner_is_told_from_the_code_alone() {
        for (old, new, expected) in [
            (">", ">=", Manner::MovesABoundary),
            ("3", "4", Manner::MovesABoundary),
            ("3", "5", Manner::Rewrites),
            (">", "==", Manner::Rewrites),
            ("KeyError", "(KeyError, OSError)", Manner::HandlesAnError),
            ("KeyError", "OSError", Manner::Rewrites),
            (
                "return a",
                "try:\n            return a\n        except OSError:\n            pass",
                Manner::HandlesAnError,
            ),
            ("a > 3 and b", "a > 3 and b or b is None", Manner::AddsACase),
            ("a > 3 and b", "a > 3 or b or a", Manner::Rewrites),
            ("g(b)", "g(str(b))", Manner::Rewrites),
            ("return 0", "return 0 + a", Manner::Rewrites),
        ] {
            assert_eq!(manner(old, new), expected, "{new}");
        }
    }
}
