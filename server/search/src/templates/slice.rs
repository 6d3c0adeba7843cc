//! The wrong part of a sequence.
//!
//! ```diff
//!  def body(rows):
//! -    return rows
//! +    return rows[1:]
//! ```
//! ```diff
//!  def top(rows, count):
//! -    return rows[count:]
//! +    return rows[:count]
//! ```

use regreen_syntax::{Kind, Role, Shape};

use crate::proposals::Proposals;
use crate::site::{Site, fit};

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for node in site.values().filter(|node| !node.kind().is_literal()) {
        let is_subscripted = node.role() == Role::Object && node.parent_is(Kind::Index);
        let counts: Vec<_> = site
            .terms(node)
            .into_iter()
            .filter(|term| term.shape.may_be(Shape::INT | Shape::TEXT))
            .take(8)
            .collect();
        // The new subscript goes on the value, or in place of the one that it has.
        let replaced = node.parent().filter(|parent| is_subscripted && !parent.is_target());
        for (whole, base) in [(Some(node), if is_subscripted { 0.06 } else { 0.24 }), (replaced, 0.24)] {
            let Some(whole) = whole else { continue };
            for idiom in site.idioms.slices {
                let prior = base * site.suits(idiom, site.shape(node));
                if prior > 0.0 && idiom.pattern.contains("$1") {
                    for count in &counts {
                        let suits =
                            fit(count.shape, Shape::INT).max(f32::from(site.shape(node) == Shape::MAP));
                        out.replace(
                            whole,
                            &site.fill(idiom.pattern, &[&node.code(), &count.code]),
                            prior * count.weight * suits,
                        );
                    }
                } else if prior > 0.0 {
                    out.replace(whole, &site.fill(idiom.pattern, &[&node.code()]), prior);
                }
            }
        }
    }
    for slice in site.all(Kind::Slice) {
        let text = |role: Role| slice.child(role).map_or("", |bound| bound.text());
        let (start, stop) = (text(Role::Start), text(Role::Stop));
        if text(Role::Step).is_empty() {
            let mut bounds = vec![(stop, start, 0.45), ("", stop, 0.4), (start, "", 0.4)];
            bounds.extend(start.is_empty().then_some(("1", stop, 0.3)));
            bounds.extend(stop.is_empty().then_some((start, "-1", 0.3)));
            for (start, stop, prior) in
                bounds.into_iter().filter(|(start, stop, _)| start.len() + stop.len() > 0)
            {
                out.text(slice.range(), &format!("{start}:{stop}"), prior);
            }
        }
    }
}
