//! An exception that is not caught, or is of the wrong type.
//!
//! ```diff
//! # raised: ValueError
//!  def parse(text):
//! -    return int(text)
//! +    try:
//! +        return int(text)
//! +    except ValueError:
//! +        return None
//! ```
//! ```diff
//! # clues: {"expected_exception": {"kind": "KeyError"}}
//!  def find(name):
//! -    raise ValueError(name)
//! +    raise KeyError(name)
//! ```
//! ```diff
//! # raised: TypeError
//!  def parse(text):
//!      try:
//!          return int(text)
//! -    except ValueError:
//! +    except (ValueError, TypeError):
//!          return None
//! ```

use regreen_core::Value;
use regreen_syntax::{Kind, Node, Role};

use crate::proposals::Proposals;
use crate::site::Site;

/// Catching these would hide a slip in the code, or is not possible.
const NEVER_CAUGHT: &[&str] = &[
    "AssertionError",
    "Failed",
    "Stopped",
    "Crash",
    "NameError",
    "UnboundLocalError",
    "RecursionError",
    "MemoryError",
    "ReferenceError",
    "StackOverflowError",
    "OutOfMemoryError",
];

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let raised = || site.evidence.raised.iter().filter(|kind| !NEVER_CAUGHT.contains(&kind.as_str()));
    let named = site
        .nodes()
        .find(|node| matches!(node.kind(), Kind::Name | Kind::Tuple | Kind::Type) && !node.is_target());
    match (site.step.kind(), named) {
        (Kind::Raise, Some(name)) => {
            site.idioms.exceptions.iter().for_each(|other| out.text(name.range(), other, 0.05));
            if let Some(expected) = site.evidence.expected_exception() {
                out.text(name.range(), &expected.kind, 0.95);
                let message = expected.message.clone().and_then(|text| site.literal(&Value::Text(text)));
                site.all(Kind::Text).zip(message).for_each(|(old, new)| out.replace(old, &new, 0.1));
            }
        }
        (Kind::Catch, Some(caught)) => {
            for kind in raised() {
                match caught.children().last() {
                    Some(last) => out.add_element(last, kind, 0.8),
                    None => out.text(caught.range(), &format!("({}, {kind})", caught.text()), 0.8),
                }
                out.text(caught.range(), kind, 0.6);
            }
        }
        _ => {}
    }
    let is_simple = |statement: &Node| {
        statement.child(Role::Body).is_none() && !matches!(statement.kind(), Kind::Assert | Kind::Raise)
    };
    if let Some(statement) =
        site.statement().filter(is_simple).filter(|_| !site.idioms.statements.attempt.is_empty())
    {
        let (forms, lines) = (&site.idioms.statements, site.lines_of(statement, statement));
        for kind in raised() {
            for (exit, weight) in super::guard::exits(site, statement) {
                out.rewrite(
                    statement,
                    statement,
                    &site.form(forms.attempt, &[&lines, kind, &exit]),
                    0.04 * weight,
                );
            }
        }
    }
}
