//! A collection that starts wrong, or is of the wrong kind.
//!
//! ```diff
//!  def factors(n):
//! -    return []
//! +    return [n]
//! ```
//! ```diff
//!  def bounds(low, high):
//! -    return [low, high]
//! +    return (low, high)
//! ```

use regreen_syntax::{Code, Habits, Kind, Role};

use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for node in site.values() {
        let is_empty = node.children().next().is_none();
        let is_blank = site.idioms.blanks.iter().any(|(_, blank)| site.fill(blank, &[]).text == node.text());
        if is_blank || node.is(Kind::Bool) {
            let is_expected = |code: &Code| {
                site.evidence.compared().any(|value| site.literal(value).as_ref() == Some(code))
            };
            for (_, blank) in site.idioms.blanks.iter().filter(|_| node.role() != Role::Condition) {
                let code = site.fill(blank, &[]);
                out.replace(node, &code, if is_expected(&code) { 0.35 } else { 0.08 });
            }
        }
        if node.is(Kind::List) && is_empty {
            let seeds = site.terms(node).into_iter().take(10).map(|term| (term.code, 0.25 * term.weight));
            for (seed, prior) in
                seeds.chain([(node.code(), 0.3), (Code::atom("0"), 0.15), (Code::atom("1"), 0.15)])
            {
                out.replace(node, &site.fill(site.idioms.list, &[&seed]), prior);
            }
        } else if matches!(node.kind(), Kind::List | Kind::Tuple | Kind::Set | Kind::Comprehension)
            && node.role() != Role::Arguments
        {
            let is_bare = node.children().next().is_some_and(|first| first.start() == node.start());
            let content = if is_bare {
                node.text()
            } else {
                node.text().get(1..node.text().len() - 1).unwrap_or_default()
            };
            for (open, close, prior) in [('[', ']', 0.25), ('(', ')', 0.2), ('{', '}', 0.08)]
                .into_iter()
                .filter(|_| !site.has(Habits::BRACES))
            {
                out.text(node.range(), &format!("{open}{content}{close}"), prior);
            }
            if let (Kind::List | Kind::Tuple, Some(last)) = (node.kind(), node.children().last()) {
                site.terms(node)
                    .iter()
                    .take(8)
                    .for_each(|term| out.add_element(last, &term.code.text, 0.06 * term.weight));
            }
        }
    }
}
