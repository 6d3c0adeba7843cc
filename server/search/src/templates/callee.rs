//! The wrong function.
//!
//! ```diff
//!  def cheapest(prices):
//! -    return max(prices)
//! +    return min(prices)
//! ```
//! ```diff
//!  def net(price): ...
//!  def gross(price): ...
//!  def total(price):
//! -    return net(price)
//! +    return gross(price)
//! ```

use regreen_syntax::{Edit, Habits, Kind, Node, Role, Shape};

use super::operator::relatives;
use crate::proposals::Proposals;
use crate::site::{Site, likeness};

const MOST_FUNCTIONS: usize = 40;
const MOST_UNIMPORTED: usize = 4;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let is_function = |name: &Node| name.role() == Role::Callee || site.shape(*name) == Shape::CALLABLE;
    for name in site.all(Kind::Name).filter(is_function) {
        for (distance, other) in relatives(site.idioms.functions, name.text()) {
            out.text(name.range(), other, 0.7 / distance.sqrt());
        }
        let is_missing = site.evidence.is_missing(name.text());
        let defined = site.source.tree.root().descendants().filter(|node| node.is(Kind::Function));
        let visible = defined.filter(|f| {
            f.parent_is(Kind::File)
                || (site.has(Habits::TYPED) && f.parent() == site.region.parent())
                || site.region.contains(*f)
        });
        let mut others: Vec<&str> = visible
            .filter(|it| site.can_call_by_name(*it))
            .filter_map(|function| Some(function.child(Role::Name)?.text()))
            .collect();
        others.extend(
            site.scope.globals().filter(|(_, shape)| *shape == Shape::CALLABLE).map(|(global, _)| global),
        );
        let is_own = others.contains(&name.text());
        if is_missing {
            others.extend(site.idioms.returns.iter().flat_map(|(_, names)| *names));
        }
        others.sort_by(|a, b| likeness(name.text(), b).total_cmp(&likeness(name.text(), a)).then(a.cmp(b)));
        others.dedup();
        let crowd = (others.len() as f32 / 3.0).max(1.0).sqrt();
        for other in others.into_iter().take(MOST_FUNCTIONS) {
            let spelling = likeness(name.text(), other).powi(2);
            let prior = if is_missing {
                0.05 + spelling
            } else {
                (0.3 / crowd + 0.4 * spelling) * if is_own { 1.0 } else { 0.3 }
            };
            out.text(name.range(), other, prior);
        }
        propose_unimported(site, name, out);
    }
}

/// Another function of the module that this one is imported from.
fn propose_unimported(site: &Site, name: Node, out: &mut Proposals) {
    let Some(others) = site.scope.names.and_then(|names| names.unimported.get(name.text())) else { return };
    let imports = site.source.tree.root().children().filter(|node| node.is(Kind::Import));
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let Some(import) =
        imports.filter(|import| import.text().split(|c| !is_word(c)).any(|word| word == name.text())).last()
    else {
        return;
    };
    let mut others: Vec<_> =
        others.iter().map(|(other, statement)| (likeness(name.text(), other), other, statement)).collect();
    others.sort_by(|a, b| b.0.total_cmp(&a.0));
    let crowd = others.len() as f32;
    for (spelling, other, statement) in others.into_iter().take(MOST_UNIMPORTED) {
        let edits = vec![site.insertion_after(import, statement), Edit::replace(name.range(), *other)];
        out.edits(edits, 0.1 / crowd + 0.2 * spelling.powi(2));
    }
}
