//! A definition whose name is misspelt, so that those who use it cannot find it.
//!
//! ```diff
//! # clues: {"missing_name": "total_price"}
//! -def totl_price(items):
//! +def total_price(items):
//!      return sum(items)
//! ```

use regreen_syntax::{Kind, Role};

use crate::proposals::Proposals;
use crate::site::{Site, likeness};

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let defined = match site.step.kind() {
        Kind::Function | Kind::Class => site.step.child(Role::Name),
        Kind::Assign => {
            site.step.child(Role::Target).map(|target| target.child(Role::Name).unwrap_or(target))
        }
        _ => None,
    };
    let Some(name) = defined else { return };
    for missing in site.evidence.clues.iter().filter_map(|clues| clues.missing_name.as_deref()) {
        if likeness(name.text(), missing) > 0.7 {
            out.text(name.range(), missing, 0.6 * likeness(name.text(), missing));
        }
    }
}
