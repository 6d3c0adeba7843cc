//! The wrong value altogether: a constant where something computed belongs, or the other way round.
//!
//! ```diff
//!  def countdown(steps):
//! -    while True:
//! +    while steps:
//!          steps.pop()
//! ```
//! ```diff
//!  def mean(values, total):
//!      count = len(values)
//! -    return sum(values) / total
//! +    return sum(values) / len(values)
//! ```
//! ```diff
//!  def first(items, index):
//! -    return items[index]
//! +    return items[0]
//! ```

use regreen_syntax::{Code, Kind, Node, Role, Shape};

use crate::proposals::Proposals;
use crate::site::{Site, fit};

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for node in site.values() {
        let shape = if node.role() == Role::Condition { Shape::UNKNOWN } else { site.shape(node) };
        // The more of an expression is thrown away, the less likely it was all a mistake.
        let size = node.descendants().filter(|inner| inner.kind().is_expression()).count() as f32;
        let base = if node.is(Kind::Name) { 0.3 } else { 0.24 / size.sqrt() };
        for term in site.terms(node).iter().filter(|term| term.code.text != node.text()) {
            let prior = base * term.weight * shape.affinity(term.shape);
            out.replace(node, &term.code, prior);
            if !node.kind().is_literal() && term.is_variable {
                out.replace(
                    node,
                    &site.fill("-$0", &[&term.code]),
                    0.1 * prior * fit(term.shape, Shape::NUMBER),
                );
            }
        }
        constants(site, node, base, out);
    }
    // Storing into the wrong place.
    for target in
        site.step.child(Role::Target).into_iter().filter(|target| target.child(Role::Object).is_some())
    {
        let places =
            site.region.descendants().filter(|node| matches!(node.kind(), Kind::Index | Kind::Member));
        for place in places.filter(|place| place.role() != Role::Callee).take(20) {
            out.replace(target, &place.code(), 0.15 * site.shape(target).affinity(site.shape(place)));
        }
    }
}

/// Never a whole result or condition: replacing one of those by a constant only ever suits the test.
fn constants(site: &Site, node: Node, base: f32, out: &mut Proposals) {
    let is_whole =
        node.role() == Role::Condition || node.parent_is(Kind::Logical) || node.parent_is(Kind::Not);
    if node.kind().is_literal() || is_whole || node.descendants().count() > 4 {
        return;
    }
    let is_only_result =
        node.parent_is(Kind::Return) && site.region.descendants().filter(|n| n.is(Kind::Return)).count() < 2;
    if is_only_result {
        return;
    }
    out.speculative = true;
    let shape = site.shape(node);
    // Where a language has no exception or null to hand, -1 says that nothing was found.
    let sentinel =
        (node.parent_is(Kind::Return) && site.step.parent().is_some_and(Node::has_braces)).then_some("-1");
    for number in ["0", "1", "2"].into_iter().chain(sentinel) {
        out.replace(node, &Code::atom(number), 0.25 * base * fit(shape, Shape::NUMBER));
    }
    let nearby = [Kind::Number, Kind::Text, Kind::Bool, Kind::Null].map(|kind| site.literals(kind, 5));
    for literal in nearby.into_iter().flatten().filter(|literal| site.region.contains(*literal)) {
        out.replace(node, &literal.code(), 0.25 * base * shape.affinity(site.shape(literal)));
    }
    out.speculative = false;
}
