//! A check that a change has added, and that the failing tests run into.
//!
//! Turning such a check round or off makes the tests pass, and nothing in them shows the harm.

use regreen_core::{Observed, Status, ran_any};
use regreen_syntax::{Kind, Node, Role};

use super::breakage::{Breakage, Part};
use crate::reproduce::Red;

pub(crate) struct NewCheck {
    /// It compares sizes, so its boundary may be off by one.
    pub has_a_boundary: bool,
    /// The keys and fields that its condition reads.
    pub fields: Vec<String>,
    /// The literals that it compares them with, as code.
    pub literals: Vec<String>,
}

impl NewCheck {
    pub(super) fn in_the_way(red: &Red, breakage: &Breakage) -> Option<Self> {
        let check = breakage.parts.iter().find_map(|part| {
            let steps = part.file.new_tree()?.root().descendants().filter(|it| part.new.contains(&it.line()));
            steps.filter(|it| is_inserted(*it, part)).find(|it| stops_only_the_targets(red, part, *it))
        })?;
        let condition = check.child(Role::Condition)?;
        let content = |text: Node| text.tree().text()[text.tree().language().string_content(text)].to_owned();
        let is_compared = |node: Node| {
            node.parent_is(Kind::Comparison) && !node.parent().is_some_and(|it| it.text().contains(" in "))
        };
        let field = |node: Node| match node.kind() {
            Kind::Text if !is_compared(node) => Some(content(node)),
            Kind::Label if node.parent().is_some_and(|it| it.role() != Role::Callee) => {
                Some(node.text().into())
            }
            _ => None,
        };
        let literals = condition.descendants().filter(|it| it.kind().is_literal() && is_compared(*it));
        Some(Self {
            has_a_boundary: condition
                .descendants()
                .any(|it| it.is(Kind::Operator) && it.text().contains(['<', '>'])),
            fields: condition.descendants().filter_map(field).collect(),
            literals: literals.map(|it| it.text().into()).collect(),
        })
    }
}

/// Whether it is an `if` with a condition that is new, in a function that is not.
fn is_inserted(check: Node, part: &Part) -> bool {
    let checks = |code: &str| code.split(|c: char| !c.is_alphanumeric()).filter(|it| *it == "if").count();
    let function = check.ancestors().find(|it| matches!(it.kind(), Kind::Function | Kind::Lambda));
    check.is(Kind::If)
        && checks(&part.new_text()) > checks(&part.old_text())
        && check.child(Role::Condition).is_some_and(|it| !part.old_text().contains(it.text()))
        && function.is_some_and(|it| !part.new.contains(&it.line()) || !part.old.is_empty())
}

/// A check that has a test of its own, green or red, cannot be turned round unnoticed.
fn stops_only_the_targets(red: &Red, part: &Part, check: Node) -> bool {
    let last = check
        .child(Role::Body)
        .and_then(|it| if it.is(Kind::Block) { it.children().last() } else { Some(it) });
    let Some(exit) = last.filter(|it| matches!(it.kind(), Kind::Raise | Kind::Return)) else { return false };
    let runs = |test: &Observed, node: Node| {
        let line = (part.line + node.line()).saturating_sub(part.new.start);
        ran_any(&test.lines, &part.file.path, &(line..=line))
    };
    let tests_it = |test: &Observed| test.status != Status::Passed && runs(test, check) && !runs(test, exit);
    red.failing.iter().all(|test| runs(test, exit)) && !red.others.iter().any(tests_it)
}
