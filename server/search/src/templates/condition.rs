//! A condition that is too narrow, too wide, or missing.
//!
//! ```diff
//!  def label(node):
//! -    if node.hidden:
//! +    if node is None or node.hidden:
//!          return ""
//! ```
//! ```diff
//!  def positives(values):
//! -    return [value for value in values]
//! +    return [value for value in values if value > 0]
//! ```
//! ```diff
//!  def balanced(depth):
//! -    return True
//! +    return depth == 0
//! ```

use regreen_syntax::{Kind, Node, Role, Shape};

use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let result =
        site.step.child(Role::Value).map(Node::unbracketed).filter(|value| site.shape(*value) == Shape::BOOL);
    for condition in site.conditions().chain(result) {
        let code = condition.code();
        // A check that keeps the condition from raising has to come first.
        let crashed = site.evidence.raised.iter().any(|kind| kind != "AssertionError");
        for predicate in site.predicates(condition) {
            out.speculative = !predicate.is_edge;
            if condition.is(Kind::Bool) {
                out.replace(condition, &predicate.code, 0.25 * predicate.weight);
                continue;
            }
            out.replace(condition, &predicate.code, 0.04 * predicate.weight);
            let comes_first = crashed
                && predicate
                    .code
                    .text
                    .split(' ')
                    .any(|word| condition.descendants().any(|n| n.is(Kind::Name) && n.text() == word));
            for joiner in [site.idioms.or, site.idioms.and] {
                let (first, last) = if comes_first { (0.22, 0.03) } else { (0.01, 0.18) };
                out.replace(
                    condition,
                    &site.fill(joiner, &[&predicate.code, &code]),
                    first * predicate.weight,
                );
                out.replace(
                    condition,
                    &site.fill(joiner, &[&code, &predicate.code]),
                    last * predicate.weight,
                );
            }
        }
    }
    out.speculative = true;
    for clause in site.all(Kind::ForClause).filter(|clause| clause.next_sibling().is_none()) {
        for predicate in site.predicates(clause) {
            let filter = site.form(site.idioms.statements.filter, &[&predicate.code.text]);
            out.text(clause.end()..clause.end(), &filter, 0.12 * predicate.weight);
        }
    }
}
