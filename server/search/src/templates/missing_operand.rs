//! A term or factor that was left out.
//!
//! ```diff
//!  def total(price, quantity):
//! -    return price
//! +    return price * quantity
//! ```

use regreen_syntax::{Kind, Role, Shape};

use crate::proposals::Proposals;
use crate::site::{Site, fit};

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for node in site.values().filter(|node| node.role() != Role::Object && !node.is(Kind::Number)) {
        let (code, shape) = (node.code(), site.shape(node));
        let is_whole =
            node.parent().is_some_and(|parent| parent.kind().is_statement() || parent.is(Kind::Arguments));
        let terms = site.terms(node);
        for idiom in site.idioms.combiners {
            let base = if is_whole { 0.13 } else { 0.08 } * site.suits(idiom, shape);
            for term in terms.iter().take(14).filter(|_| base > 0.0) {
                let suits =
                    fit(term.shape, idiom.takes) * if shape.affinity(term.shape) < 0.5 { 0.0 } else { 1.0 };
                if suits > 0.0 {
                    out.replace(
                        node,
                        &site.fill(idiom.pattern, &[&code, &term.code]),
                        base * term.weight * suits,
                    );
                }
            }
            let constants = site.literals(if shape == Shape::TEXT { Kind::Text } else { Kind::Number }, 4);
            for literal in constants
                .into_iter()
                .filter(|literal| site.region.contains(*literal) && shape.intersects(site.shape(*literal)))
            {
                out.replace(node, &site.fill(idiom.pattern, &[&code, &literal.code()]), 0.2 * base);
            }
        }
    }
}
