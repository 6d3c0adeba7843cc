//! A count, bound or index that is one too many or too few.
//!
//! ```diff
//!  def triangle(n):
//! -    return sum(range(n))
//! +    return sum(range(n + 1))
//! ```
//! ```diff
//!  def row(n):
//! -    return [0] * n
//! +    return [0] * (n - 1)
//! ```

use regreen_syntax::{Kind, Node, Role, Shape};

use crate::proposals::Proposals;
use crate::site::{Site, fit};

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let is_sum =
        |node: Node| node.binary().is_some_and(|(_, operator, _)| matches!(operator.text(), "+" | "-"));
    for node in site.values().filter(|node| !node.is(Kind::Number) && node.role() != Role::Object) {
        // A sum is adjusted once, at its end, and through its own constant if it has one.
        let has_constant =
            is_sum(node) && node.child(Role::Right).is_some_and(|right| right.is(Kind::Number));
        let is_negative_number = node.is(Kind::Unary) && node.children().any(|child| child.is(Kind::Number));
        if node.parent().is_some_and(is_sum) || has_constant || is_negative_number {
            continue;
        }
        let shape = site.shape(node);
        let is_bound =
            node.parent().is_some_and(|p| matches!(p.kind(), Kind::Index | Kind::Slice | Kind::Arguments));
        let prior =
            if is_bound { 0.45 } else { 0.26 } * fit(shape, Shape::INT).max(0.3 * fit(shape, Shape::FLOAT));
        for pattern in ["$0 + 1", "$0 - 1"] {
            out.replace(node, &site.fill(pattern, &[&node.code()]), prior);
        }
    }
}
