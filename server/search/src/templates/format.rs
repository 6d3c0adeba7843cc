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

use regreen_syntax::Kind;

use super::operator::relatives;
use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for node in site.all(Kind::Text) {
        let whole = node.text();
        let mut offer = |at: usize, length: usize, text: &str, prior: f32| {
            out.text(node.range(), &[&whole[..at], text, &whole[at + length..]].concat(), prior);
        };
        let mut fields =
            whole.split('{').skip(1).filter_map(|field| field.split(['}', '.', '[', ':']).next());
        if whole.starts_with(['"', '\'']) && fields.any(|name| site.scope.binds(name)) {
            offer(0, 0, site.idioms.interpolation_prefix, 0.95);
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
