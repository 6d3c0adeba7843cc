//! The same edit at every place that makes the same mistake.

use regreen_syntax::{Edit, Kind, Node};

use crate::proposals::Proposal;
use crate::site::Site;

const LEAST_PRIOR: f32 = 0.04;
const MOST_PLACES: usize = 8;

/// Repeats a one-node edit: across its statement, across its function, at each twin alone, and in other
/// functions of the file wherever the surrounding expression is the same too.
pub(crate) fn repeat(site: &Site, proposal: &Proposal) -> Vec<Proposal> {
    let ([edit], true) = (&proposal.edits[..], proposal.prior >= LEAST_PRIOR) else { return Vec::new() };
    let tree = &site.source.tree;
    let node = tree.covering(edit.range.clone());
    if node.range() != edit.range || node.kind().is_statement() {
        return Vec::new();
    }
    let context = |node: Node| node.parent().map(Node::kind).filter(|_| node.is(Kind::Operator));
    let is_twin = |other: &Node| other.kind() == node.kind() && context(*other) == context(node);
    let is_alike = |other: &Node| {
        other.role() == node.role() && other.parent().map(Node::kind) == node.parent().map(Node::kind)
    };
    let has_same_surroundings =
        |other: &Node| other.parent().map(Node::text) == node.parent().map(Node::text);

    let in_file = || site.occurrences(node.text()).iter().copied().filter(is_twin);
    let in_function: Vec<Node> = in_file()
        .filter(|other| site.region.contains(*other))
        .filter(|n| n.is_target() == node.is_target())
        .collect();
    let alike: Vec<Node> = in_function.iter().copied().filter(is_alike).collect();
    let mut groups = vec![
        (in_function.iter().copied().filter(|other| site.step.contains(*other)).collect(), 0.4),
        (in_function.iter().copied().filter(has_same_surroundings).collect(), 0.6),
        (in_file().filter(has_same_surroundings).collect(), 0.2),
    ];
    // One constant is often written out in several functions.
    if matches!(node.kind(), Kind::Number | Kind::Text) && node.text().len() > 1 {
        groups.push((in_file().collect(), 0.3));
    }
    if site.evidence.is_missing(node.text()) {
        groups.push((in_file().collect(), 0.9));
    }
    if alike.len() <= 4 {
        groups.extend(alike.iter().filter(|other| **other != node).map(|other| (vec![node, *other], 0.1)));
    }
    groups.extend([(alike, 0.3), (in_function, 0.15)]);

    let usable = groups
        .into_iter()
        .filter(|(places, _)| (2..=MOST_PLACES).contains(&places.len()) && places.contains(&node));
    usable
        .map(|(mut places, share): (Vec<Node>, f32)| {
            places.sort_by_key(|place| place.start());
            let edits = places.iter().map(|place| Edit::replace(place.range(), &edit.text)).collect();
            Proposal { edits, prior: proposal.prior * share, speculative: proposal.speculative }
        })
        .collect()
}
