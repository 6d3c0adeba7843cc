//! The wrong attribute or method, or a missing one.
//!
//! ```diff
//!  def clean(text):
//! -    return text.lstrip()
//! +    return text.strip()
//! ```
//! ```diff
//!  def width(box):
//!      left = box.left
//! -    return box.right - box.top
//! +    return box.right - box.left
//! ```
//! ```diff
//! # clues: {"missing_name": "startwith", "spellings": ["startswith"]}
//!  def is_hidden(entry):
//! -    return entry.name.startwith(".")
//! +    return entry.name.startswith(".")
//! ```

use regreen_syntax::{Code, Kind, Node, Precedence, Role, Shape};

use crate::proposals::Proposals;
use crate::site::{Site, likeness};

const MOST_MEMBERS: usize = 60;
/// They give what a plain read would, and also alter their object, which a test seldom looks at.
const ALSO_ALTER: [&str; 3] = ["splice", "setdefault", "drain"];

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for member in site.all(Kind::Member) {
        let (Some(object), Some(name)) = (member.child(Role::Object), member.child(Role::Name)) else {
            continue;
        };
        let is_missing = site.evidence.is_missing(name.text());
        for (distance, other) in super::operator::relatives(site.idioms.methods, name.text()) {
            out.text(name.range(), other, 0.7 / distance.sqrt() * harmlessness(other));
        }
        let spellings = site.evidence.clues.iter().filter(|_| is_missing).flat_map(|clues| &clues.spellings);
        spellings
            .for_each(|other| out.text(name.range(), other, 0.15 + likeness(name.text(), other).powi(2)));
        let shape = if member.role() == Role::Callee { Shape::CALLABLE } else { site.shape(member) };
        let mut others = site.scope.members(object);
        if others.is_empty() {
            let on_same_object =
                |other: &Node| other.child(Role::Object).is_some_and(|o| o.text() == object.text());
            let used =
                site.source.tree.root().descendants().filter(|n| n.is(Kind::Member)).filter(on_same_object);
            others.extend(used.filter_map(|other| Some((other.child(Role::Name)?.text(), Shape::UNKNOWN))));
        }
        others.sort_by(|a, b| {
            likeness(name.text(), b.0).total_cmp(&likeness(name.text(), a.0)).then(a.0.cmp(b.0))
        });
        others.dedup();
        let crowd = (others.len() as f32 / 5.0).max(1.0).sqrt();
        for (other, other_shape) in others.into_iter().take(MOST_MEMBERS) {
            let spelling = likeness(name.text(), other).powi(2);
            let prior = if is_missing {
                0.1 + spelling
            } else {
                (0.3 / crowd + 0.5 * spelling) * shape.affinity(other_shape)
            };
            out.text(name.range(), other, prior * harmlessness(other));
        }
    }
    for node in site.values().filter(|node| site.shape(*node).intersects(Shape::OBJECT)) {
        for (name, shape) in
            site.scope.members(node).into_iter().filter(|(_, shape)| shape.may_be(Shape::VALUE)).take(20)
        {
            let code = Code::atom(format!("{}.{name}", node.code().at(Precedence::MAX)));
            out.replace(node, &code, if shape.intersects(Shape::OBJECT) { 0.12 } else { 0.08 });
        }
    }
}

fn harmlessness(method: &str) -> f32 {
    if ALSO_ALTER.contains(&method) { 0.02 } else { 1.0 }
}
