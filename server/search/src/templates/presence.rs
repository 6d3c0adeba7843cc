//! A zero or an empty value that is taken for a missing one, or the other way round.
//!
//! ```diff
//!  def pause(seconds):
//! -    return seconds or DEFAULT
//! +    return DEFAULT if seconds is None else seconds
//! ```
//! ```diff
//!  def first(values, limit):
//! -    if limit:
//! +    if limit is not None:
//!          return values[:limit]
//! ```
//! ```diff
//!  def title(name):
//! -    if name is None:
//! +    if not name:
//!          return "unnamed"
//! ```

use regreen_syntax::{Code, Habits, Kind, Node, Role};

use crate::predicates::counterpart;
use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    if site.has(Habits::TYPED) {
        return;
    }
    let is_null = |value: Node| site.fill(site.idioms.is_null, &[&value.code()]);
    let is_plain = |value: &Node| value.is(Kind::Name) || value.is(Kind::Member);
    for node in site.values() {
        let is_tested = is_tested(node);
        match node.binary() {
            Some((value, _, fallback)) if !is_tested && is_plain(&value) && is_an_or(site, node) => {
                let parts = [&fallback.code(), &is_null(value), &value.code()];
                out.replace(node, &site.fill(site.idioms.conditional, &parts), 0.4);
            }
            Some((value, _, null)) if is_tested && null.text() == site.idioms.null => {
                out.replace(node, &value.code(), 0.2);
                out.replace(node, &site.negated(value), 0.2);
            }
            _ if !is_tested => {}
            _ if node.is(Kind::Not) => {
                node.child(Role::Value).filter(is_plain).inspect(|it| out.replace(node, &is_null(*it), 0.35));
            }
            _ if is_plain(&node) => out.replace(node, &is_there(site, node), 0.35),
            _ => {}
        }
    }
}

fn is_tested(node: Node) -> bool {
    let passes_it_on = |parent: &Node| parent.is(Kind::Logical) || parent.unbracketed() != *parent;
    node.role() == Role::Condition || node.parent().filter(passes_it_on).is_some_and(is_tested)
}

fn is_an_or(site: &Site, node: Node) -> bool {
    node.binary().is_some_and(|(_, operator, _)| site.idioms.or.split(' ').any(|it| it == operator.text()))
}

fn is_there(site: &Site, value: Node) -> Code {
    let (is_null, operator) =
        (site.fill(site.idioms.is_null, &[&value.code()]), site.idioms.is_null.split(' ').nth(1));
    let opposite = operator.and_then(|it| counterpart(site.idioms.negations, it)).unwrap_or_default();
    Code { text: format!("{} {opposite} {}", value.text(), site.idioms.null), ..is_null }
}
