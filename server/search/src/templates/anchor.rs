//! Doing without a function or a constant that the project's sketch says to reuse.
//!
//! ```diff
//! # anchor: from money import to_cents
//!  import os
//! +from money import to_cents
//!  def total(price):
//! -    return int(price * 0.9)
//! +    return to_cents(price * 0.9)
//! ```
//! ```diff
//! # anchor: from money import to_cents
//!  import os
//! +from money import to_cents
//!  def total(price):
//! -    return price * 0.9
//! +    return to_cents(price * 0.9)
//! ```
//! ```diff
//! # anchor: from money import RATE
//!  import os
//! +from money import RATE
//!  def total(price):
//! -    return price * 0.9
//! +    return price * RATE
//! ```

use regreen_syntax::{Code, Edit, Kind, Role};

use super::import::importing;
use crate::proposals::{Proposals, replacement};
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let anchors = site.evidence.anchors(&site.source.path);
    let share = 1.0 / (anchors.len() as f32).sqrt();
    for anchor in anchors.iter().filter(|it| site.step.symbol() != it.name && !site.step.is(Kind::Import)) {
        let mut propose = |edit: Edit, prior: f32| {
            let import = anchor.import.as_ref().and_then(|import| importing(site, import));
            out.edits(import.into_iter().chain([edit]).collect(), prior * share);
        };
        for node in site.nodes() {
            let is_whole = node.role() == Role::Value && node.parent() == Some(site.step);
            match anchor.is_callable {
                true if node.role() == Role::Callee => {
                    propose(Edit::replace(node.range(), &anchor.name), 0.2)
                }
                true if is_whole || (node.parent_is(Kind::Return) && node.kind().is_expression()) => propose(
                    replacement(node, &Code::atom(format!("{}({})", anchor.name, node.code().text))),
                    0.15,
                ),
                false if node.kind().is_literal() => {
                    propose(replacement(node, &Code::atom(&anchor.name)), 0.2)
                }
                _ => {}
            }
        }
    }
}
