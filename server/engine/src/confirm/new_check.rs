//! A check that a recent change has added, and that the failing tests run into.
//!
//! Turning such a check round or off makes the tests pass, and nothing in them shows the harm.

use regreen_audit::FileChange;
use regreen_core::{Observed, Status, ran_any};
use regreen_search::{Age, PastVersion};
use regreen_syntax::{Kind, Node, Role};

use crate::localize::Past;
use crate::report::Outdated;
use crate::reproduce::Red;

pub(crate) fn meets_a_new_check(red: &Red, past: &Past) -> Option<Outdated> {
    let mut recent = past.versions.iter().filter(|it| !matches!(it.age, Age::Commit { depth: 3.., .. }));
    recent.find_map(|PastVersion { source, text, age }| {
        let change = FileChange::new(&source.path, text, source.text());
        let added: Vec<u32> = change.added_lines().map(|(line, _)| line).collect();
        let is_inserted = |line: u32| added.contains(&line) && !change.replaces(line);
        let check = added.iter().filter_map(|line| source.tree.step_at(*line)).find(|check| {
            let is_in_an_old_function =
                check.enclosing(Kind::Function).is_some_and(|it| !is_inserted(it.line()));
            is_in_an_old_function
                && (check.line()..=check.last_line()).all(is_inserted)
                && exit_of(*check).is_some_and(|exit| stops_only_the_targets(red, &source.path, *check, exit))
        })?;
        let which = match age {
            Age::Commit { id, .. } => format!("Commit {id}"),
            _ => "A recent change".into(),
        };
        let place = format!("{}:{}", source.path, check.line());
        Some(Outdated {
            why: format!("The test may be out of date. {which} adds a check at {place}, which stops it."),
        })
    })
}

/// The statement by which an `if` leaves its function.
fn exit_of(check: Node) -> Option<Node> {
    let last = check.child(Role::Body).filter(|_| check.is(Kind::If))?;
    let last = if last.is(Kind::Block) { last.children().last()? } else { last };
    matches!(last.kind(), Kind::Raise | Kind::Return).then_some(last)
}

/// A check that has a test of its own, green or red, cannot be turned round unnoticed.
fn stops_only_the_targets(red: &Red, path: &str, check: Node, exit: Node) -> bool {
    let runs = |test: &Observed, node: Node| ran_any(&test.lines, path, &(node.line()..=node.line()));
    let tests_it = |test: &Observed| match test.status {
        Status::Passed => runs(test, exit),
        _ => runs(test, check) && !runs(test, exit),
    };
    red.failing.iter().all(|test| runs(test, exit)) && !red.others.iter().any(tests_it)
}
