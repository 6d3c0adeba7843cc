//! A name that was never imported, or is misspelt in its import.
//!
//! ```diff
//! # clues: {"missing_name": "math", "imports": ["import math"]}
//!  import os
//! +import math
//!
//!  def area(radius):
//!      return math.pi * radius ** 2
//! ```
//! ```diff
//! # clues: {"missing_name": "defaultdic", "spellings": ["defaultdict"]}
//! -from collections import defaultdic
//! +from collections import defaultdict
//! ```

use regreen_syntax::{Edit, Kind, Node};

use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for clues in site.evidence.clues.iter().filter(|_| site.step.is(Kind::Import)) {
        let Some((at, name)) =
            clues.missing_name.as_ref().and_then(|name| site.step.text().rmatch_indices(name).next())
        else {
            continue;
        };
        let range = site.step.start() + at..site.step.start() + at + name.len();
        for spelling in &clues.spellings {
            out.text(range.clone(), spelling, 0.8);
            let uses =
                site.occurrences(name).iter().filter(|node| node.is(Kind::Name)).map(|node| node.range());
            out.edits(uses.chain([range.clone()]).map(|range| Edit::replace(range, spelling)).collect(), 0.9);
        }
    }
    if !site.all(Kind::Name).any(|name| site.evidence.is_missing(name.text())) {
        return;
    }
    for (rank, import) in site.evidence.clues.iter().flat_map(|clues| &clues.imports).enumerate().take(8) {
        importing(site, import)
            .into_iter()
            .for_each(|edit| out.edits(vec![edit], 1.0 / (1.0 + 0.2 * rank as f32)));
    }
}

/// Adds an import to those that the file begins with.
pub(super) fn importing(site: &Site, import: &str) -> Option<Edit> {
    let root = site.source.tree.root();
    let header = root.children().take_while(|node| matches!(node.kind(), Kind::Docstring | Kind::Import));
    let imports: Vec<Node> = header.filter(|node| node.is(Kind::Import)).collect();
    let is_alike = |other: &&Node| other.text().split(' ').next() == import.split(' ').next();
    if let Some(last) = imports.iter().rfind(is_alike).or(imports.last()) {
        return Some(site.insertion_after(*last, import));
    }
    let first = root.children().find(|node| !node.is(Kind::Docstring))?;
    let gap = if matches!(first.kind(), Kind::Function | Kind::Class) { "\n\n\n" } else { "\n\n" };
    Some(site.insertion_before(first, &format!("{import}{gap}")))
}
