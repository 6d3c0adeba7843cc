//! Behaviour that a patch throws away, where no test would miss it.

use std::collections::HashSet;

use regreen_syntax::{Kind, Node, Role, Tree};

use super::constants::{is_trivial, literals, truth};
use super::{Examples, Versions, function_named, own};
use crate::change::squeezed;
use crate::gate::Finding;

pub(super) const RULE: &str = "lost-behaviour";

/// Code that is still there, and can no longer run.
pub(super) fn made_dead(Versions { change, old, new }: Versions) -> Option<Finding> {
    let dead = dead_ends(new);
    let first = dead.iter().find(|node| change.touches(node.line(), node.last_line()))?;
    (dead.len() > dead_ends(old).len())
        .then(|| change.finding(RULE, first.line(), "leaves code that can never run"))
}

/// Each condition that is decided beforehand, and each jump that has statements after it.
fn dead_ends(tree: &Tree) -> Vec<Node<'_>> {
    let is_one = |node: &Node| match node.kind() {
        // A `yield` after a `return` only makes the function a generator.
        kind if kind.is_jump() => node.next_sibling().is_some_and(|next| next.text() != "yield"),
        _ if node.role() == Role::Condition => {
            truth(*node).is_some_and(|it| !it || !node.parent_is(Kind::While))
        }
        _ => false,
    };
    tree.root().descendants().filter(is_one).collect()
}

/// Since no failing test ran such a statement, its removal cannot be what mends one.
pub(super) fn removed(versions: Versions, examples: &Examples) -> Option<Finding> {
    let Versions { change, old, .. } = versions;
    let is_plain = |node: &Node| {
        matches!(
            node.kind(),
            Kind::Return | Kind::Raise | Kind::Assert | Kind::Assign | Kind::Update | Kind::Evaluate
        )
    };
    let is_untested = |node: &Node| {
        node.enclosing(Kind::Function).is_some()
            && !examples.has_run(&change.path, node.line(), node.last_line())
    };
    let added: String = change.added_lines().map(|(_, line)| squeezed(line)).collect();
    let gone = old.root().descendants().filter(|node| {
        is_plain(node) && !only_passes_on(*node) && change.removes(node.line(), node.last_line())
    });
    let lost = gone
        .filter(is_untested)
        .find(|node| !added.contains(&squeezed(node.text())) && has_no_heir(*node, versions))?;
    let code = regreen_core::secrets::shortened(lost.text().lines().next().unwrap_or_default(), 60);
    Some(change.finding(RULE, lost.line(), format!("removes `{code}`, which no test near the failure runs")))
}

/// Whether it is all of a last handler, and raises what that caught. The error goes the same way without it.
fn only_passes_on(statement: Node) -> bool {
    let block = statement.parent().filter(|block| block.children().count() == 1);
    let handler = block.and_then(Node::parent).filter(|it| it.is(Kind::Catch));
    statement.text() == "raise"
        && handler.is_some_and(|it| !it.next_sibling().is_some_and(|next| next.is(Kind::Catch)))
}

/// Whether nothing that the patch adds could stand for it.
fn has_no_heir(statement: Node, versions: Versions) -> bool {
    let Versions { change, new, .. } = versions;
    let hunk = change.hunks.iter().find(|(old, _)| old.contains(&statement.line()));
    let is_filler = |line: u32| {
        let code = new.text()[new.line_range(line)].trim();
        code.starts_with('#') || code.starts_with("//") || ["", "pass", "..."].contains(&code)
    };
    let (before, after) = (statement.enclosing(Kind::Function), function_named(new, &statement.symbol()));
    if statement.is(Kind::Raise) {
        let in_helpers =
            versions.added().filter(|it| it.is(Kind::Raise) && it.symbol() != statement.symbol()).count();
        let raises = |function: Option<Node>| function.map_or(0, |it| own(it, Kind::Raise).count());
        return raises(after) + in_helpers < raises(before);
    }
    let kept: HashSet<String> = after
        .into_iter()
        .chain(versions.added().filter(|it| it.kind().is_statement()))
        .flat_map(marks)
        .collect();
    let its = marks(statement);
    let is_only_removed = hunk.is_some_and(|(_, added)| added.clone().all(is_filler));
    let is_rewritten = after.is_some_and(|it| change.adds(it.line(), it.last_line()));
    let steps = |function: Option<Node>| {
        function.map_or(0, |it| it.descendants().filter(|node| node.kind().is_statement()).count())
    };
    (is_only_removed && (!is_rewritten || its.iter().any(|mark| !kept.contains(mark))))
        || (!its.is_empty() && its.iter().all(|mark| !kept.contains(mark)) && steps(after) < steps(before))
}

/// What tells a statement from others, however it is rewritten: its literals, and the names that it calls.
fn marks(node: Node) -> Vec<String> {
    let callees = node.descendants().filter(|it| it.role() == Role::Callee);
    let names = callees.map(|callee| callee.child(Role::Name).unwrap_or(callee).text().to_owned());
    literals(node).filter(|it| !is_trivial(it)).chain(names).collect()
}
