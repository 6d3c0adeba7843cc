//! A definition or a whole file that has moved, and the imports that still lead to its old place.

use regreen_audit::FileChange;
use regreen_backend::conventions::{Move, module_word};
use regreen_syntax::{Kind, Node, Role, Tree};

use super::super::probe::Prober;
use super::{Unfinished, Way, files_with};

pub(super) fn unfinished(prober: &Prober, files: &[FileChange]) -> Vec<Unfinished> {
    let mut found = Vec::new();
    for (from, to) in files.iter().flat_map(|from| files.iter().map(move |to| (from, to))) {
        let [had, has, other_had, other_has] =
            [from.old_tree(), from.new_tree(), to.old_tree(), to.new_tree()].map(definitions);
        let is_among = |all: &[Node], name: &str| all.iter().any(|it| it.text() == name);
        let has_moved = |it: &&Node| {
            is_among(&had, it.text()) && !is_among(&has, it.text()) && !is_among(&other_had, it.text())
        };
        let moved: Vec<&Node> = other_has.iter().filter(has_moved).collect();
        let Some(first) = moved.first() else { continue };
        let names: Vec<String> = moved.iter().map(|it| it.text().to_owned()).collect();
        let is_the_file = prober.snapshot().content(&from.path).is_none() && names.len() * 2 > had.len();
        let change = Move { from: &from.path, to: &to.path, names: &names, is_the_file };
        let today = prober.snapshot().parsed(&from.path);
        // The old place may pass the names on.
        if today.as_ref().is_some_and(|it| change.is_imported_anew_by(&it.tree)) {
            continue;
        }
        let mut users = files_with(prober, module_word(&from.path));
        users.extend(today.filter(|it| users.iter().all(|user| user.path != it.path)));
        let edits = users
            .iter()
            .flat_map(|it| change.edits_to(&it.path, &it.tree).into_iter().map(|edit| (it.clone(), edit)));
        let what = if is_the_file { from.path.clone() } else { format!("`{}` from {}", names[0], from.path) };
        found.push(Unfinished {
            what: format!("moves {what} to its new place"),
            file: to.path.clone(),
            line: first.line(),
            ways: vec![Way { edits: edits.collect(), doubt: None }],
            names: [names.clone(), vec![module_word(&from.path).into()]].concat(),
        });
    }
    found
}

/// The names of a file's own top-level functions, classes and constants.
fn definitions(tree: Option<&Tree>) -> Vec<Node<'_>> {
    let name = |node| match Node::kind(node) {
        Kind::Function | Kind::Class => node.child(Role::Name),
        Kind::Assign if !node.text().contains("require(") => {
            node.child(Role::Target).filter(|it| it.is(Kind::Name))
        }
        _ => None,
    };
    tree.into_iter().flat_map(|it| it.root().children()).filter_map(name).collect()
}
