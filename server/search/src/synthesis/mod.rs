//! Building an expression from the values that it should have had.
//!
//! A worker forces one condition or value to whatever makes the targets pass, and records the terms in
//! scope at each evaluation. The smallest expressions over those terms that give the forced values, and the
//! unchanged ones in passing runs, become candidates.

mod condition;
mod expression;

use regreen_core::Row;
use regreen_syntax::{Code, Habits, Kind, Node, Role, Shape};

use crate::Location;
use crate::proposals::{Proposal, Proposals};
use crate::site::Site;

const MOST_TERMS: usize = 14;
const MOST_ROWS: usize = 128;

/// A request to force one expression.
pub struct Probe {
    pub(crate) location: Location,
    node: u32,
    terms: Vec<Code>,
    pub is_condition: bool,
}

impl Probe {
    pub fn source(&self) -> &crate::Source {
        &self.location.source
    }

    pub fn expression(&self) -> Node<'_> {
        self.source().tree.node(self.node)
    }

    pub fn terms(&self) -> Vec<String> {
        self.terms.iter().map(|term| term.text.clone()).collect()
    }
}

pub(crate) fn probes(site: &Site, location: &Location) -> Vec<Probe> {
    let computes = matches!(site.step.kind(), Kind::Return | Kind::Assign | Kind::Update);
    let value = site.step.child(Role::Value).filter(|_| computes).map(Node::unbracketed);
    let suspends =
        |node: Node| node.descendants().any(|n| matches!(n.kind(), Kind::Yield | Kind::OtherExpression));
    let is_a_function = |node: Node| matches!(node.kind(), Kind::Function | Kind::Lambda);
    let conditions = site.conditions().map(|node| (node, true));
    // Compiled code takes only numbers and truth values, and each probe costs it a build.
    let can_be_forced = |node: &Node| {
        let gives_several = site.step.child(Role::Target).is_some_and(|it| it.is(Kind::Tuple));
        !site.has(Habits::TYPED) || (site.shape(*node).may_be(Shape::NUMBER | Shape::BOOL) && !gives_several)
    };
    let values = value.filter(can_be_forced).map(|node| (node, site.shape(node) == Shape::BOOL));
    conditions
        .chain(values)
        .filter(|(node, _)| !suspends(*node) && node.ancestors().any(is_a_function))
        .map(|(node, is_condition)| {
            let terms =
                site.terms(node).into_iter().map(|term| term.code).filter(|code| code.text != node.text());
            Probe {
                location: location.clone(),
                node: node.id(),
                terms: terms.take(MOST_TERMS).collect(),
                is_condition,
            }
        })
        .collect()
}

pub(crate) fn synthesize(site: &Site, probe: &Probe, rows: &[Row]) -> Vec<Proposal> {
    let mut distinct: Vec<&Row> = Vec::new();
    let (forced, natural): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| is_forced(row));
    for row in forced.into_iter().take(MOST_ROWS / 2).chain(natural) {
        if distinct.len() < MOST_ROWS
            && !distinct.iter().any(|d| d.terms == row.terms && d.wanted == row.wanted)
        {
            distinct.push(row);
        }
    }
    let mut out = Proposals::new(site);
    out.speculative = true;
    if distinct.first().is_some_and(|row| is_forced(row)) {
        let node = site.source.tree.node(probe.node);
        let build = if probe.is_condition { condition::build } else { expression::build };
        for (code, prior) in build(site, node, &probe.terms, &distinct) {
            out.replace(node, &code, prior);
        }
    }
    out.found
}

fn is_forced(row: &Row) -> bool {
    row.was.as_ref() != Some(&row.wanted)
}

#[cfg(test)]
mod tests {
    use regreen_core::Value;
    use regreen_syntax::{PYTHON, apply};

    use super::*;
    use crate::site::Patterns;
    use crate::{Evidence, Source};

    /// Each row is `a`, `b`, what line 2 gave, and what it should have.
    fn best(line: &str, rows: &[(i64, i64, Value, Value)]) -> Option<String> {
        let source = Source::parse("a.py", PYTHON, format!("def f(a, b):\n    {line}\n"));
        let step = source.tree.step_at(2).unwrap();
        let (evidence, patterns) = (Evidence::default(), Patterns::default());
        let site = Site::new(&source, step, &evidence, &patterns);
        let probe =
            probes(&site, &Location { source: source.clone(), step: step.id(), suspicion: 1.0 }).remove(0);
        let row = |(a, b, was, wanted): &(i64, i64, Value, Value)| {
            let term =
                |name: &String| [("a", a), ("b", b)].iter().find(|t| t.0 == name).map(|t| Value::Int(*t.1));
            Row {
                terms: probe.terms().iter().map(term).collect(),
                was: Some(was.clone()),
                wanted: wanted.clone(),
            }
        };
        let found = synthesize(&site, &probe, &rows.iter().map(row).collect::<Vec<_>>());
        let best = found.iter().max_by(|a, b| a.prior.total_cmp(&b.prior))?;
        Some(apply(source.text(), &best.edits).lines().nth(1)?.trim().to_owned())
    }

    const INPUTS: [(i64, i64); 8] = [(3, 4), (10, 2), (7, 7), (0, 5), (9, 3), (4, 9), (12, 5), (8, 1)];

    #[test]
    fn builds_a_value() {
        let rows = INPUTS.map(|(a, b)| (a, b, Value::Int(0), Value::Int(a * a - b)));
        assert_eq!(best("return 0", &rows).unwrap(), "return a * a - b");
    }

    #[test]
    fn builds_a_condition() {
        let rows = INPUTS.map(|(a, b)| (a, b, Value::Bool(a > b), Value::Bool(a % b == 0)));
        assert_eq!(best("return a > b", &rows).unwrap(), "return a % b == 0");
    }

    #[test]
    fn one_example_is_no_ground_for_a_formula() {
        assert_eq!(best("return 0", &[(5, 9, Value::Int(0), Value::Int(45))]), None);
    }
}
