//! A term, clause, filter or element that does not belong.
//!
//! ```diff
//!  def last(items):
//! -    return (len(items) - 1) * 2
//! +    return len(items) * 2
//! ```
//! ```diff
//!  def is_weekend(day):
//! -    return day in ("Fri", "Sat", "Sun")
//! +    return day in ("Sat", "Sun")
//! ```

use regreen_syntax::{Habits, Kind, Node, Role};

use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for node in site.nodes() {
        match (node.kind(), node.binary()) {
            (Kind::Arithmetic | Kind::Logical, Some((left, operator, right))) => {
                let prior = |dropped: Node| match dropped.kind() {
                    Kind::Number => 0.7,
                    _ if node.is(Kind::Logical) => 0.4,
                    _ => 0.55 / (dropped.descendants().count() as f32).powf(0.25),
                };
                out.replace(node, &left.code(), prior(right));
                out.replace(node, &right.code(), 0.8 * prior(left));
                // `a ** 2 * b` without its 2 is `a ** b`.
                if let (true, Some(last)) = (left.kind() == node.kind(), left.child(Role::Right)) {
                    out.text(
                        last.start()..right.start(),
                        "",
                        if operator.text() == "-" { 0.03 } else { 0.15 },
                    );
                }
            }
            (Kind::Comparison, Some((left, _, _)))
                if site.shape(left).may_be(regreen_syntax::Shape::BOOL) =>
            {
                out.replace(node, &left.code(), 0.05);
            }
            (Kind::Tuple, _) if site.has(Habits::TYPED) => {}
            (Kind::List | Kind::Tuple | Kind::Set | Kind::Map, _)
                if !node.is_target() && node.children().count() > 1 =>
            {
                site.nodes()
                    .filter(|element| element.parent() == Some(node) && element.role() != Role::Type)
                    .for_each(|element| out.remove_element(element, 0.45));
            }
            (Kind::IfClause, _) => {
                node.previous_sibling()
                    .into_iter()
                    .for_each(|before| out.text(before.end()..node.end(), "", 0.25));
            }
            _ => {}
        }
    }
}
