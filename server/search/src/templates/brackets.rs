//! Operators that group the wrong way.
//!
//! ```diff
//!  def middle(low, high):
//! -    return low + high // 2
//! +    return (low + high) // 2
//! ```
//! ```diff
//!  def price(base, rate, fee):
//! -    return base * (rate + fee)
//! +    return base * rate + fee
//! ```

use regreen_syntax::{Kind, Node, Role};

use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let text = site.source.text();
    for node in site.nodes() {
        if let Some((left, _, right)) = node.binary().filter(|_| !node.is(Kind::Comparison)) {
            let inner = |side: Node, role: Role| {
                side.child(role).filter(|_| side.kind() == node.kind()).map(Node::range)
            };
            let groups = [
                inner(right, Role::Left).map(|next| left.start()..next.end),
                inner(left, Role::Right).map(|last| last.start..right.end()),
            ];
            for group in groups.into_iter().flatten() {
                out.text(group.clone(), &format!("({})", &text[group]), 0.45);
            }
        }
        let inner = node.unbracketed();
        if inner != node
            && inner.code().precedence < node.slot()
            && !text[..node.start()].ends_with(char::is_alphabetic)
        {
            out.text(node.range(), inner.text(), 0.35);
        }
    }
}
