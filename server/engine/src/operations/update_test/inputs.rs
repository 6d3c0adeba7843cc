//! Edits that give a test's input what a new check asks for.

use regreen_backend::conventions::{truth_in, with_a_field};
use regreen_syntax::{Edit, Kind, Node, Role};

use super::test_code::TestCode;
use crate::explain::NewCheck;

/// Each sets one of the fields that the check reads, in one map or record that the test builds.
pub(super) fn past_a_check(code: &TestCode, check: &NewCheck) -> Vec<Vec<Edit>> {
    let mut edits: Vec<Edit> = Vec::new();
    let values = Vec::from_iter(check.literals.iter().map(String::as_str).chain([truth_in(&code.path)]));
    for scope in &code.scopes {
        let nodes =
            code.tree.root().descendants().filter(|node| scope.iter().any(|it| it.contains(&node.start())));
        for (node, field) in nodes.flat_map(|node| check.fields.iter().rev().map(move |it| (node, it))) {
            for value in &values {
                let edit = match entry_of(node, field) {
                    Some(old) => (old.text() != *value).then(|| Edit::replace(old.range(), *value)),
                    None => with_a_field(&code.path, node, field, value),
                };
                edits.extend(edit.filter(|it| !edits.contains(it)));
            }
        }
    }
    edits.into_iter().map(|it| vec![it]).collect()
}

/// The value that a map or a call gives a field.
fn entry_of<'t>(node: Node<'t>, field: &str) -> Option<Node<'t>> {
    let holder = node.child(Role::Arguments).unwrap_or(node);
    let is_it = |entry: &Node| {
        matches!(entry.kind(), Kind::Pair | Kind::NamedArgument)
            && entry.children().next().is_some_and(|it| it.text().trim_matches(['"', '\'']) == field)
    };
    holder.children().find(is_it)?.children().last()
}
