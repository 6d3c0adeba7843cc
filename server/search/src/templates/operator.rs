//! The wrong operator.
//!
//! ```diff
//!  def is_bulk(count):
//! -    return count > 10
//! +    return count >= 10
//! ```
//! ```diff
//!  def add(total, price):
//! -    total = price
//! +    total += price
//! ```

use regreen_syntax::{Kind, Node, Role, Shape};

use crate::predicates::counterpart;
use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for operator in site.all(Kind::Operator).filter(|operator| !operator.parent_is(Kind::Unary)) {
        let suffix =
            if operator.parent_is(Kind::Update) && operator.text().ends_with('=') { "=" } else { "" };
        let current = operator.text().strip_suffix(suffix).unwrap_or_default();
        let operands: Shape =
            operator.parent().into_iter().flat_map(Node::children).map(|n| site.shape(n)).collect();
        let is_beside_nothing = operator.parent().is_some_and(|it| it.children().any(|it| it.is(Kind::Null)));
        for (distance, other) in relatives(site.idioms.operators, current) {
            if is_beside_nothing && other.contains(['<', '>']) {
                continue;
            }
            let is_bitwise = |symbol: &str| symbol.contains(['&', '|', '^']);
            let is_opposite = [site.idioms.negations, site.idioms.mirrors]
                .iter()
                .any(|pairs| counterpart(pairs, current) == Some(other));
            let prior = match () {
                _ if is_bitwise(other) != is_bitwise(current) && !operands.intersects(Shape::SET) => 0.03,
                _ if other.starts_with("is") && !current.starts_with("is") => 0.1,
                // Texts are seldom put in order, and a test's one text may sort either way by chance.
                _ if operands == Shape::TEXT
                    && other.contains(['<', '>'])
                    && !current.contains(['<', '>']) =>
                {
                    0.02
                }
                _ if is_opposite => 0.8,
                _ => 0.9 / distance.powf(0.4),
            };
            out.text(operator.range(), &spaced(operator, &format!("{other}{suffix}")), prior);
        }
        if !suffix.is_empty() {
            out.text(operator.range(), "=", 0.4);
        } else if operator.parent_is(Kind::Update) && operator.previous_sibling().is_some() {
            // `i++` with another stride.
            let sign = &current[..1];
            out.text(operator.range(), &format!(" {sign}= 2"), 0.3);
            for term in site
                .terms(operator)
                .iter()
                .filter(|it| it.is_variable && it.shape.may_be(Shape::NUMBER))
                .take(6)
            {
                out.text(operator.range(), &format!(" {sign}= {}", term.code.text), 0.1 * term.weight);
            }
        }
    }
    if let (Kind::Assign, Some(target), Some(value)) =
        (site.step.kind(), site.step.child(Role::Target), site.step.child(Role::Value))
    {
        let between = &site.source.text()[target.end()..value.start()];
        let can_update = !crate::scope::declares(site.step) && !target.is(Kind::Tuple);
        if let (Some(at), "=") = (between.find('=').filter(|_| can_update), between.trim()) {
            for (other, prior) in [("+=", 0.4), ("-=", 0.2), ("*=", 0.15), ("|=", 0.03)] {
                out.text(target.end() + at..target.end() + at + 1, other, prior);
            }
        }
    }
}

/// The words that share a group with `word`, each with how far apart the two stand in it.
pub(super) fn relatives(groups: &[&[&'static str]], word: &str) -> Vec<(f32, &'static str)> {
    let mut found = Vec::new();
    for group in groups {
        if let Some(own) = group.iter().position(|member| *member == word) {
            let others = group.iter().enumerate().filter(|(position, _)| *position != own);
            found.extend(others.map(|(position, other)| (position.abs_diff(own) as f32, *other)));
        }
    }
    found
}

/// A word needs the spaces that a symbol could do without.
fn spaced(operator: Node, text: &str) -> String {
    let is_tight = !operator.tree().text()[..operator.start()].ends_with(char::is_whitespace);
    if is_tight && text.starts_with(char::is_alphabetic) { format!(" {text} ") } else { text.to_owned() }
}
