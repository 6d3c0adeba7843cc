//! The wrong number.
//!
//! ```diff
//!  def product(values):
//! -    result = 0
//! +    result = 1
//! ```
//! ```diff
//! # clues: {"compared": [{"int": 7200}, {"int": 6000}]}
//!  def seconds(hours):
//! -    return hours * 3000
//! +    return hours * 3600
//! ```

use regreen_core::Value;
use regreen_syntax::{Kind, Node};

use crate::evidence::literal_value;
use crate::proposals::Proposals;
use crate::site::Site;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for node in site.all(Kind::Number) {
        let Some(current) = literal_value(node).and_then(|value| value.number()) else { continue };
        // If a statement that only names a number is at fault, little else can be wrong with it.
        let share =
            if node.enclosing(Kind::Block).is_none() && node.parent_is(Kind::Assign) { 2.5 } else { 1.0 };
        let mut offer = |number: f64, prior: f32| put(site, node, number, share * prior, out);
        let step =
            node.text().split_once('.').map_or(1.0, |(_, decimals)| 0.1_f64.powi(decimals.len() as i32));
        for (number, prior) in
            [(current + step, 0.62), (current - step, 0.66), (0.0, 0.4), (1.0, 0.4), (2.0, 0.2)]
        {
            offer(number, if number < 0.0 { 0.6 * prior } else { prior });
        }
        for number in [
            current + 2.0 * step,
            current - 2.0 * step,
            current * 10.0,
            current / 10.0,
            current * 2.0,
            current / 2.0,
        ] {
            offer(number, if number.fract() == 0.0 || step < 1.0 { 0.12 } else { 0.0 });
        }
        for (number, prior) in
            [(-1.0, 0.1), (10.0, 0.08), (100.0, 0.04), (3.0, 0.05), (4.0, 0.03), (5.0, 0.03)]
        {
            offer(number, prior);
        }
        for (rank, other) in site.literals(Kind::Number, 12).into_iter().enumerate() {
            literal_value(other)
                .and_then(|v| v.number())
                .into_iter()
                .for_each(|n| offer(n, 0.2 / (1.0 + rank as f32 / 3.0)));
        }
        // A 0 or a 1 is where a sum or a product starts. Shifting it would fit any one test, and mend nothing.
        if current != 0.0 && current != 1.0 && !site.scope.ignores_a_parameter() {
            from_the_failure(site, current).into_iter().for_each(|(number, prior)| offer(number, prior));
        }
    }
}

/// What the number would have to be if the result were it, moved with it, or scaled with it.
fn from_the_failure(site: &Site, current: f64) -> Vec<(f64, f32)> {
    let mut found: Vec<(f64, f32)> =
        site.evidence.test_literals.iter().filter_map(Value::number).map(|n| (n, 0.04)).collect();
    for (got, wanted) in
        site.evidence.mismatches().into_iter().filter_map(|(a, b)| a.number().zip(b.number()))
    {
        found.push((wanted, if got == current { 0.5 } else { 0.03 }));
        found.extend([current * wanted / got, current * got / wanted].map(|number| (number, 0.1)));
        found.push((current + wanted - got, 0.06));
        // A rate, as in `price * (1 + rate)` or `price * (1 - rate)`.
        found.extend(
            [(1.0 + current) * wanted / got - 1.0, 1.0 - (1.0 - current) * wanted / got].map(|n| (n, 0.06)),
        );
    }
    let is_round = |number: f64| ((number * 1e4).round() - number * 1e4).abs() < 1e-6;
    found.retain(|(number, _)| {
        is_round(*number) && (current.fract() != 0.0 || (number - number.round()).abs() < 1e-9)
    });
    found
}

fn put(site: &Site, node: Node, number: f64, prior: f32, out: &mut Proposals) {
    let number = (number * 1e9).round() / 1e9;
    let is_whole = number.fract() == 0.0 && !node.text().contains(['.', 'e']);
    // `a + -1` and `a + 0` are better said by other templates.
    let is_operand = node.parent_is(Kind::Arithmetic) || node.parent_is(Kind::Unary);
    let is_added =
        node.parent().and_then(Node::binary).is_some_and(|(_, op, _)| matches!(op.text(), "+" | "-"));
    if !number.is_finite()
        || number.abs() > 1e15
        || (is_operand && number < 0.0)
        || (is_added && number == 0.0)
    {
        return;
    }
    let value = if is_whole { Value::Int(number as i64) } else { Value::Float(number) };
    site.literal(&value).into_iter().for_each(|code| out.replace(node, &code, prior));
}
