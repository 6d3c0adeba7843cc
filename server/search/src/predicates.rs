//! The simple conditions that can be asked at a place, for guards and for widened or narrowed conditions.

use regreen_syntax::{Code, Idiom, Kind, Node, Shape};

use crate::site::{Site, Term, fit};

const MOST_PREDICATES: usize = 260;
const MOST_PAIRED_TERMS: usize = 12;

pub(crate) struct Predicate {
    pub code: Code,
    pub weight: f32,
    /// It picks out an edge case: null, empty, zero, negative.
    pub is_edge: bool,
}

impl Site<'_> {
    /// The likeliest first.
    pub fn predicates(&self, at: Node) -> Vec<Predicate> {
        let mut terms = self.terms(at);
        for term in &mut terms {
            let is_used_here = self.nodes().any(|node| node.text() == term.code.text);
            term.weight *= if is_used_here { 1.0 } else { 0.6 };
        }
        let mut found = Vec::new();
        let mut add = |idiom: &Idiom, holes: &[&Code], weight: f32, is_edge: bool| {
            if weight > 0.0 {
                found.push(Predicate { code: self.fill(idiom.pattern, holes), weight, is_edge });
            }
        };
        for Term { code, shape, weight, .. } in &terms {
            for (idioms, is_edge) in [(self.idioms.edges, true), (self.idioms.checks, false)] {
                for idiom in idioms {
                    add(idiom, &[code], weight * self.suits(idiom, *shape), is_edge);
                }
            }
            if shape.bits().count_ones() > 1 {
                for idiom in self.idioms.type_checks {
                    let check = self.fill(idiom.pattern, &[code]);
                    let weight = 0.3 * weight * self.suits(idiom, *shape);
                    add(idiom, &[code], weight, false);
                    add(&Idiom { pattern: self.idioms.not, ..*idiom }, &[&check], weight, false);
                }
            }
        }
        let literals = [Kind::Number, Kind::Text].map(|kind| self.literals(kind, 5));
        let paired = &terms[..terms.len().min(MOST_PAIRED_TERMS)];
        for (position, a) in paired.iter().enumerate() {
            for b in paired[position + 1..].iter().filter(|b| a.shape.affinity(b.shape) >= 0.5) {
                for idiom in self.idioms.relations {
                    let weight =
                        0.7 * a.weight * b.weight * a.shape.affinity(b.shape) * self.suits(idiom, a.shape);
                    add(idiom, &[&a.code, &b.code], weight, false);
                }
            }
            for b in paired.iter().filter(|b| b.code != a.code) {
                let holds_it = self.scope.element_shape(&b.code.text).affinity(a.shape).max(0.3);
                for idiom in self.idioms.memberships {
                    let weight =
                        0.6 * a.weight * b.weight * fit(b.shape, Shape::SIZED) * self.suits(idiom, a.shape);
                    add(idiom, &[&a.code, &b.code], weight * holds_it, false);
                }
            }
            for &literal in literals.iter().flatten().filter(|literal| self.region.contains(**literal)) {
                for idiom in self.idioms.relations {
                    let weight =
                        0.12 * a.weight * fit(a.shape, self.shape(literal)) * self.suits(idiom, a.shape);
                    add(idiom, &[&a.code, &literal.code()], weight, false);
                }
            }
        }
        found.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        found.truncate(MOST_PREDICATES);
        found
    }

    /// The opposite of a condition, as a person would write it.
    pub fn negated(&self, condition: Node) -> Code {
        if let (Kind::Not, Some(inner)) = (condition.kind(), condition.children().next()) {
            return inner.code();
        }
        let flipped = condition.binary().and_then(|(_, operator, _)| {
            let opposite = counterpart(self.idioms.negations, operator.text())?;
            let text = crate::site::rewritten(condition, |node| (node == operator).then_some(opposite));
            Some(Code { text, ..condition.code() })
        });
        flipped.unwrap_or_else(|| self.fill(self.idioms.not, &[&condition.code()]))
    }
}

/// The other half of the pair that holds `word`.
pub(crate) fn counterpart(pairs: &[(&'static str, &'static str)], word: &str) -> Option<&'static str> {
    pairs.iter().find_map(|&(a, b)| if a == word { Some(b) } else { (b == word).then_some(a) })
}
