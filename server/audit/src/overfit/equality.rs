//! Comparisons that no longer compare.

use regreen_syntax::{Kind, Node, Role};

use super::constants::truth;
use super::{Versions, function_named, own};
use crate::gate::Finding;

pub(super) const RULE: &str = "equality";
const COMPARISONS: [&str; 11] = [
    "equals",
    "eq",
    "Equal",
    "asymmetricMatch",
    "__eq__",
    "__ne__",
    "__contains__",
    "__lt__",
    "__le__",
    "__gt__",
    "__ge__",
];
const PLAIN_TYPES: [&str; 9] = ["int", "float", "str", "bytes", "list", "tuple", "dict", "set", "Decimal"];

pub(super) fn findings(versions: Versions) -> Vec<Finding> {
    let functions = versions.new.root().descendants().filter(|node| node.is(Kind::Function));
    let compares =
        |function: &Node| function.child(Role::Name).is_some_and(|name| COMPARISONS.contains(&name.text()));
    let finding = |function: Node| {
        let former = function_named(versions.old, &function.symbol());
        let what = if is_blind(function) && !former.is_some_and(is_blind) {
            "makes a comparison come out the same for any value"
        } else if former.is_none() && is_in_a_new_disguise(function, versions) {
            "adds a plain value that decides for itself what it equals"
        } else {
            return None;
        };
        Some(versions.change.finding(RULE, function.line(), what))
    };
    functions
        .filter(compares)
        .filter(|it| versions.change.touches(it.line(), it.last_line()))
        .filter_map(finding)
        .collect()
}

/// Whether all that it returns is one constant, whatever it is compared with.
fn is_blind(function: Node) -> bool {
    let wanted = function.child(Role::Name).is_some_and(|name| name.text() != "__ne__");
    let values = own(function, Kind::Return).filter_map(|it| it.child(Role::Value));
    let mut values = values.filter(|value| value.text() != "NotImplemented").peekable();
    values.peek().is_some() && values.all(|value| truth(value) == Some(wanted))
}

fn is_in_a_new_disguise(function: Node, versions: Versions) -> bool {
    function.enclosing(Kind::Class).is_some_and(|class| {
        let mut bases = class.children().filter(|it| it.is(Kind::Arguments)).flat_map(Node::children);
        let is_new =
            !versions.old.root().descendants().any(|it| it.is(Kind::Class) && it.symbol() == class.symbol());
        is_new
            && function.symbol().ends_with("__eq__")
            && bases.any(|base| PLAIN_TYPES.contains(&base.text()))
    })
}
