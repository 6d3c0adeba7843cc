//! A call, member or subscript that should not be there.
//!
//! ```diff
//!  def names(users):
//! -    return sorted(users)
//! +    return users
//! ```
//! ```diff
//!  def key(word):
//! -    return word.strip().lower()
//! +    return word.strip()
//! ```

use regreen_syntax::{Habits, Kind, Node, Role, Shape};

use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for node in site.values() {
        let inner: Vec<Node> = match node.kind() {
            Kind::Call => {
                let receiver = node.child(Role::Callee).and_then(|callee| callee.child(Role::Object));
                receiver.into_iter().chain(node.arguments()).collect()
            }
            // An owner has another type than its field, unless it is a link of a chain.
            Kind::Member if site.has(Habits::TYPED) && !site.shape(node).may_be(Shape::OBJECT) => Vec::new(),
            Kind::Member | Kind::Index => {
                node.children().filter(|part| matches!(part.role(), Role::Object | Role::Key)).collect()
            }
            Kind::Conditional => node.children().filter(|part| part.role() != Role::Condition).collect(),
            Kind::List | Kind::Tuple if node.children().count() == 1 => node.children().collect(),
            _ => Vec::new(),
        };
        for (position, part) in inner.iter().filter(|part| part.kind().is_expression()).enumerate() {
            let prior = if position == 0 && !part.kind().is_literal() { 0.42 } else { 0.2 };
            out.replace(node, &part.code(), if node.is(Kind::Conditional) { 0.15 } else { prior });
        }
    }
}
