//! A check of a type that is too narrow.
//!
//! ```diff
//!  def listed(value):
//! -    return list(value) if isinstance(value, list) else [value]
//! +    return list(value) if isinstance(value, (list, tuple)) else [value]
//! ```
//! ```diff
//!  def is_used(node):
//!      assert not isinstance(node, ast.Del)
//! -    return isinstance(node, (ast.Load, ast.Param))
//! +    return isinstance(node, (ast.Load, ast.Param, ast.Del))
//! ```

use regreen_syntax::{Kind, Node, Role};

use crate::proposals::Proposals;
use crate::site::Site;

const CHECKS: [&str; 2] = ["isinstance", "issubclass"];
/// The types in a row are often wanted together.
const KIN: [&[&str]; 4] =
    [&["list", "tuple", "set", "frozenset"], &["int", "float"], &["str", "bytes"], &["bytes", "bytearray"]];
const MOST_OTHERS: usize = 20;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for checked in site.all(Kind::Call).filter_map(checked_types) {
        let own = Vec::from_iter(each(checked).into_iter().map(Node::text));
        let kin =
            KIN.iter().filter(|row| own.iter().any(|it| row.contains(it))).flat_map(|it| it.iter().copied());
        let elsewhere = site.source.tree.root().descendants().filter_map(checked_types).flat_map(each);
        let mut offered = own.clone();
        for (other, prior) in kin.map(|it| (it, 0.5)).chain(elsewhere.map(|it| (it.text(), 0.12))) {
            if offered.contains(&other) || offered.len() > MOST_OTHERS {
                continue;
            }
            offered.push(other);
            match checked.children().last().filter(|_| checked.is(Kind::Tuple)) {
                Some(last) => out.add_element(last, other, prior),
                None => out.text(checked.range(), &format!("({}, {other})", checked.text()), prior),
            }
        }
    }
}

fn checked_types(call: Node) -> Option<Node> {
    call.child(Role::Callee).filter(|it| CHECKS.contains(&it.text()))?;
    call.arguments().get(1).copied()
}

fn each(types: Node) -> Vec<Node> {
    if types.is(Kind::Tuple) { types.children().collect() } else { vec![types] }
}
