//! Finding a condition that is true and false where a probe says it should be.

use std::collections::HashSet;

use regreen_core::{Row, Value};
use regreen_syntax::{Code, Node};

use super::expression::{Column, enumerate, leaves, same};
use super::is_forced;
use crate::site::Site;

const MOST_FOUND: usize = 30;
const MOST_TO_PAIR: usize = 150;
/// A test can pass either way at some evaluations, so a few unforced rows may disagree.
const TOLERANCE: f32 = 0.15;

/// One bit for each row.
type Rows = u128;
type Relation = fn(&Value, &Value) -> Option<bool>;

#[derive(Clone)]
struct Truth {
    code: Code,
    holds: Rows,
    /// Where evaluating it would raise.
    undefined: Rows,
    size: usize,
}

const RELATIONS: [(&str, Relation); 6] = [
    ("$0 == $1", |a, b| comparable(a, b).then(|| same(a, b))),
    ("$0 != $1", |a, b| comparable(a, b).then(|| !same(a, b))),
    ("$0 < $1", |a, b| Some(a.number()? < b.number()?)),
    ("$0 > $1", |a, b| Some(a.number()? > b.number()?)),
    ("$0 <= $1", |a, b| Some(a.number()? <= b.number()?)),
    ("$0 >= $1", |a, b| Some(a.number()? >= b.number()?)),
];

pub(super) fn build(site: &Site, node: Node, terms: &[Code], rows: &[&Row]) -> Vec<(Code, f32)> {
    let mask = |test: &dyn Fn(&Row) -> bool| {
        rows.iter().rev().fold(0, |mask: Rows, row| mask << 1 | Rows::from(test(row)))
    };
    let (wanted, forced) = (mask(&|row| row.wanted == Value::Bool(true)), mask(&is_forced));
    if wanted == 0 || wanted == mask(&|_| true) {
        return Vec::new();
    }
    let (holds, undefined) =
        (mask(&|row| row.was == Some(Value::Bool(true))), mask(&|row| row.was.is_none()));
    let original = Truth { code: node.code(), holds, undefined, size: 0 };
    let atoms = atoms(site, &enumerate(site, leaves(site, terms, rows), 3, |_| true, |_| false));

    let mut found: Vec<(Code, f32)> = Vec::new();
    let mut consider = |holds: Rows, undefined: Rows, size: usize, code: &dyn Fn() -> Code| {
        let wrong = holds ^ wanted;
        let disagreement = wrong.count_ones() as f32 / rows.len() as f32;
        // A larger condition needs more rows behind it.
        if undefined == 0 && wrong & forced == 0 && disagreement <= TOLERANCE && size <= rows.len() {
            found.push((code(), 0.12 * 0.6_f32.powi(size as i32) * (1.0 - disagreement).powi(12)));
        }
    };
    let mut combine = |a: &Truth, b: &Truth| {
        let (size, parts) = (a.size + b.size + 1, [&a.code, &b.code]);
        consider(a.holds & b.holds, a.undefined | (a.holds & b.undefined), size, &|| {
            site.fill(site.idioms.and, &parts)
        });
        consider(a.holds | b.holds, a.undefined | (!a.holds & b.undefined), size, &|| {
            site.fill(site.idioms.or, &parts)
        });
    };
    for atom in &atoms {
        combine(&original, atom);
        if original.undefined != 0 {
            combine(atom, &original);
        }
    }
    let small = &atoms[..atoms.len().min(MOST_TO_PAIR)];
    for (position, a) in small.iter().enumerate() {
        small[position + 1..].iter().for_each(|b| combine(a, b));
    }
    for atom in &atoms {
        consider(atom.holds, atom.undefined, atom.size, &|| atom.code.clone());
    }
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    found.truncate(MOST_FOUND);
    found
}

/// Comparisons of an expression with a term or constant, the smallest first, one for each truth table.
fn atoms(site: &Site, columns: &[Column]) -> Vec<Truth> {
    let (mut atoms, mut seen) = (Vec::new(), HashSet::new());
    for a in columns.iter().filter(|a| !a.is_constant) {
        for b in columns.iter().take_while(|b| b.size == 1) {
            for (pattern, relation) in RELATIONS {
                let (mut holds, mut undefined): (Rows, Rows) = (0, 0);
                for (row, (a, b)) in a.values.iter().zip(&b.values).enumerate() {
                    match a.as_ref().zip(b.as_ref()).and_then(|(a, b)| relation(a, b)) {
                        Some(truth) => holds |= Rows::from(truth) << row,
                        None => undefined |= 1 << row,
                    }
                }
                if holds != 0 && seen.insert((holds, undefined)) {
                    let code = site.fill(pattern, &[&a.code, &b.code]);
                    atoms.push(Truth { code, holds, undefined, size: a.size + b.size + 1 });
                }
            }
        }
    }
    atoms
}

fn comparable(a: &Value, b: &Value) -> bool {
    a.shape().affinity(b.shape()) >= 0.8
}
