//! A value that is formatted the wrong way, or not at all.
//!
//! ```diff
//!  def label(price):
//! -    return f"${price}"
//! +    return f"${price:.2f}"
//! ```
//! ```diff
//!  def day(date):
//! -    return date.strftime("%Y-%M-%d")
//! +    return date.strftime("%Y-%m-%d")
//! ```
//! ```diff
//!  def greet(name):
//! -    return "Hello, {name}!"
//! +    return f"Hello, {name}!"
//! ```
//! ```diff
//!  def greet(name, town):
//! -    return "Hello, {name}" " of {town}"
//! +    return f"Hello, {name}" f" of {town}"
//! ```

use regreen_syntax::{Edit, Kind, Node};

use super::operator::relatives;
use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    // The test may read only the first part of a message that is written in several.
    let prefix = |node: Node| Edit::replace(node.start()..node.start(), site.idioms.interpolation_prefix);
    let unfilled: Vec<Edit> = site.all(Kind::Text).filter(|it| is_unfilled(site, *it)).map(prefix).collect();
    let alone = if unfilled.len() > 1 { 0.5 } else { 0.95 };
    if unfilled.len() > 1 {
        out.edits(unfilled, 0.95);
    }
    for node in site.all(Kind::Text) {
        let whole = node.text();
        let mut offer = |at: usize, length: usize, text: &str, prior: f32| {
            out.text(node.range(), &[&whole[..at], text, &whole[at + length..]].concat(), prior);
        };
        if is_unfilled(site, node) {
            offer(0, 0, site.idioms.interpolation_prefix, alone);
        }
        for (at, _) in whole.match_indices('%') {
            for (distance, other) in
                relatives(site.idioms.directives, whole.get(at..at + 2).unwrap_or_default())
            {
                offer(at, 2, other, 0.7 / distance);
            }
        }
        for field in node.children().filter(|field| field.text().ends_with('}')) {
            let Some(value) = field.children().next() else { continue };
            let (at, length) = (value.end() - node.start(), field.end() - 1 - value.end());
            for idiom in site.idioms.formats {
                offer(
                    at,
                    length,
                    idiom.pattern,
                    0.5 * idiom.weight * crate::site::fit(site.shape(value), idiom.takes).max(0.5),
                );
            }
        }
    }
}

/// Whether a plain text has a variable's name in braces.
fn is_unfilled(site: &Site, text: Node) -> bool {
    let mut fields = text.text().split('{').skip(1).filter_map(|it| it.split(['}', '.', '[', ':']).next());
    text.text().starts_with(['"', '\'']) && fields.any(|name| site.scope.binds(name))
}
