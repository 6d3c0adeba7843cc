//! The wrong variable.
//!
//! ```diff
//!  def area(width, height):
//! -    return width * width
//! +    return width * height
//! ```
//! ```diff
//!  def span(low, high):
//! -    return range(high - 1, low, high)
//! +    return range(low - 1, high, low)
//! ```

use regreen_syntax::{Edit, Kind, Node, Role};

use crate::proposals::Proposals;
use crate::site::{Site, likeness};

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let is_rebindable = |name: &Node| {
        !name.is_target()
            || (matches!(site.step.kind(), Kind::Assign | Kind::Update) && !crate::scope::declares(site.step))
    };
    let names: Vec<Node> =
        site.all(Kind::Name).filter(|name| name.role() != Role::Callee).filter(is_rebindable).collect();
    for &name in &names {
        let is_undefined = site.evidence.is_missing(name.text());
        for term in site.terms(name).iter().filter(|term| term.is_variable && term.code.text != name.text()) {
            let spelling = likeness(name.text(), term.code.text.rsplit('.').next().unwrap_or_default());
            let prior = if is_undefined {
                0.2 + 0.8 * spelling
            } else {
                (0.42 + 0.12 * spelling) * term.weight * site.shape(name).affinity(term.shape)
            };
            out.replace(name, &term.code, prior);
        }
        if is_undefined {
            let globals = site.scope.globals().map(|(global, _)| (global, likeness(name.text(), global)));
            globals
                .filter(|(_, alike)| *alike > 0.5)
                .for_each(|(global, alike)| out.text(name.range(), global, alike));
        }
    }
    // Two variables mixed up throughout the statement.
    let mut distinct: Vec<Node> =
        names.iter().copied().filter(|name| site.scope.binds(name.text())).collect();
    distinct.sort_by_key(|name| name.text());
    distinct.dedup_by_key(|name| name.text());
    for (position, a) in distinct.iter().enumerate().take(8) {
        for b in &distinct[position + 1..] {
            let other =
                |name: &Node| [(a, b), (b, a)].into_iter().find(|(this, _)| this.text() == name.text());
            let edits =
                names.iter().filter_map(|name| Some(Edit::replace(name.range(), other(name)?.1.text())));
            out.edits(edits.collect(), 0.3 * site.shape(*a).affinity(site.shape(*b)));
        }
    }
}
