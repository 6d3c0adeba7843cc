//! A name that was never imported.
//!
//! ```diff
//! # clues: {"missing_name": "math", "imports": ["import math"]}
//!  import os
//! +import math
//!
//!  def area(radius):
//!      return math.pi * radius ** 2
//! ```

use regreen_syntax::{Kind, Node};

use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    if !site.all(Kind::Name).any(|name| site.evidence.is_missing(name.text())) {
        return;
    }
    let root = site.source.tree.root();
    let header = root.children().take_while(|node| matches!(node.kind(), Kind::Docstring | Kind::Import));
    let imports: Vec<Node> = header.filter(|node| node.is(Kind::Import)).collect();
    let first = root.children().find(|node| !node.is(Kind::Docstring));
    for (rank, import) in site.evidence.clues.iter().flat_map(|clues| &clues.imports).enumerate().take(8) {
        let prior = 1.0 / (1.0 + 0.2 * rank as f32);
        let is_alike = |other: &&Node| other.text().split(' ').next() == import.split(' ').next();
        match (imports.iter().rfind(is_alike).or(imports.last()), first) {
            (Some(last), _) => out.after(*last, import, prior),
            (None, Some(first)) => {
                let gap =
                    if matches!(first.kind(), Kind::Function | Kind::Class) { "\n\n\n" } else { "\n\n" };
                out.before(first, &format!("{import}{gap}"), prior);
            }
            (None, None) => {}
        }
    }
}
