//! A condition or a sign the wrong way round.
//!
//! ```diff
//!  def describe(items):
//! -    if items:
//! +    if not items:
//!          return "empty"
//! ```
//! ```diff
//!  def change(before, after):
//! -    return -(after - before)
//! +    return after - before
//! ```

use regreen_syntax::{Kind, Role, Shape};

use crate::proposals::Proposals;
use crate::site::{Site, fit};

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for node in site.values() {
        let is_tested = node.role() == Role::Condition || node.parent_is(Kind::Logical);
        match (node.kind(), node.child(Role::Value)) {
            (Kind::Bool, _) => {
                let [no, yes] = site.idioms.booleans;
                out.text(
                    node.range(),
                    if node.text() == yes { no } else { yes },
                    if is_tested { 0.02 } else { 0.7 },
                );
            }
            (Kind::Not | Kind::Unary, Some(inner)) => out.replace(node, &inner.code(), 0.7),
            _ if node.parent_is(Kind::Not) || node.parent_is(Kind::Unary) => {}
            (Kind::Logical, _) => out.replace(node, &site.negated(node), 0.2),
            _ if is_tested || site.shape(node) == Shape::BOOL => out.replace(node, &site.negated(node), 0.65),
            _ if node.text() != "0" => {
                let prior = if node.is(Kind::Number) { 0.3 } else { 0.2 };
                out.replace(
                    node,
                    &site.fill("-$0", &[&node.code()]),
                    prior * fit(site.shape(node), Shape::NUMBER),
                );
                if node.parent_is(Kind::Return) && site.shape(node).is_empty() {
                    out.replace(node, &site.negated(node), 0.15);
                }
            }
            _ => {}
        }
    }
}
