//! Enumerating expressions from the smallest up, keeping one for each distinct column of values.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use regreen_core::{Row, Value};
use regreen_syntax::{Code, Kind, Node};

use crate::evidence::literal_value;
use crate::site::Site;

const LARGEST: usize = 5;
const MOST_KEPT: usize = 4_000;
const MOST_TRIED: usize = 400_000;
const MOST_FOUND: usize = 12;
/// Wrong guesses are told apart on this many rows; screening checks the rest.
const MOST_ROWS: usize = 24;

/// An expression with its value in each row; `None` where it has none.
pub(super) struct Column {
    pub code: Code,
    pub values: Vec<Option<Value>>,
    pub size: usize,
    pub is_constant: bool,
}

type Unary = fn(&Value) -> Option<Value>;
type Binary = fn(&Value, &Value) -> Option<Value>;

pub(super) fn build(site: &Site, node: Node, terms: &[Code], rows: &[&Row]) -> Vec<(Code, f32)> {
    let rows = &rows[..rows.len().min(MOST_ROWS)];
    let mut outputs: Vec<&Value> = Vec::new();
    for row in rows.iter().filter(|row| !matches!(row.wanted, Value::Opaque(_))) {
        if !outputs.contains(&&row.wanted) {
            outputs.push(&row.wanted);
        }
    }
    // Some formula fits any few values, so a larger one needs more of them.
    let largest = if outputs.len() < 2 { 0 } else { (outputs.len() + 1).min(LARGEST) };
    let mut start = leaves(site, terms, rows);
    let was = rows.iter().map(|row| row.was.clone()).collect();
    start.push(Column { code: node.code(), values: was, size: 1, is_constant: false });
    let mut found = Vec::new();
    let fits = |values: &[Option<Value>]| {
        values.iter().zip(rows).all(|(v, row)| v.as_ref().is_some_and(|v| same(v, &row.wanted)))
    };
    enumerate(
        site,
        start,
        largest,
        |column| {
            found.push((
                column.code.clone(),
                0.08 * 0.6_f32.powi(column.size as i32) / (1 + found.len()) as f32,
            ));
            found.len() < MOST_FOUND
        },
        fits,
    );
    found
}

/// The terms, and the constants that the function could plausibly want.
pub(super) fn leaves(site: &Site, terms: &[Code], rows: &[&Row]) -> Vec<Column> {
    let term = |(position, code): (usize, &Code)| {
        let values = rows.iter().map(|row| row.terms.get(position).cloned().flatten()).collect();
        Column { code: code.clone(), values, size: 1, is_constant: false }
    };
    let own = site.region.descendants().filter(|node| matches!(node.kind(), Kind::Number | Kind::Text));
    let constants = [0, 1, 2].map(Value::Int).into_iter().chain(own.filter_map(literal_value).take(8));
    let constants = constants.chain([10, 3, 4, 5].map(Value::Int));
    let constant = |value: Value| {
        Some(Column {
            code: site.literal(&value)?,
            values: vec![Some(value); rows.len()],
            size: 1,
            is_constant: true,
        })
    };
    terms.iter().enumerate().map(term).chain(constants.filter_map(constant)).collect()
}

/// Gives the distinct expressions up to `largest`, and shows `on_fit` each that `fits` until it says no more.
pub(super) fn enumerate(
    site: &Site,
    leaves: Vec<Column>,
    largest: usize,
    mut on_fit: impl FnMut(&Column) -> bool,
    fits: impl Fn(&[Option<Value>]) -> bool,
) -> Vec<Column> {
    let (unary, binary) = operations(site);
    let (mut kept, mut seen, mut tried) = (Vec::<Column>::new(), HashSet::new(), 0);
    let mut consider =
        |values: Vec<Option<Value>>, size, is_constant, code: &dyn Fn() -> Code, new: &mut Vec<Column>| {
            tried += 1;
            let (is_fit, is_new) =
                (fits(&values), values.iter().any(Option::is_some) && seen.insert(digest(&values)));
            if is_fit || (is_new && seen.len() < MOST_KEPT) {
                let column = Column { code: code(), values, size, is_constant };
                if is_fit && !on_fit(&column) {
                    return false;
                }
                new.extend(is_new.then_some(column));
            }
            tried < MOST_TRIED
        };
    for leaf in leaves.into_iter().filter(|_| largest > 0) {
        consider(leaf.values, 1, leaf.is_constant, &|| leaf.code.clone(), &mut kept);
    }
    for size in 2..=largest {
        let mut new = Vec::new();
        let mut level = || {
            // The plainer operations come first, and so stand for all that give the same values.
            for (pattern, apply) in &unary {
                for a in kept.iter().filter(|a| a.size + 1 == size && !a.is_constant) {
                    let values = a.values.iter().map(|value| apply(value.as_ref()?)).collect();
                    consider(values, size, false, &|| site.fill(pattern, &[&a.code]), &mut new)
                        .then_some(())?;
                }
            }
            for ((pattern, apply), a) in
                binary.iter().flat_map(|operation| kept.iter().map(move |a| (operation, a)))
            {
                let fitting = kept
                    .iter()
                    .take_while(|b| a.size + b.size < size)
                    .filter(|b| a.size + b.size + 1 == size);
                for b in fitting.filter(|b| !(a.is_constant && b.is_constant)) {
                    let values = a
                        .values
                        .iter()
                        .zip(&b.values)
                        .map(|(a, b)| apply(a.as_ref()?, b.as_ref()?))
                        .collect();
                    consider(values, size, false, &|| site.fill(pattern, &[&a.code, &b.code]), &mut new)
                        .then_some(())?;
                }
            }
            Some(())
        };
        let go_on = level().is_some();
        kept.extend(new);
        if !go_on {
            break;
        }
    }
    kept
}

#[allow(clippy::type_complexity)]
fn operations(site: &Site) -> (Vec<(&'static str, Unary)>, Vec<(&'static str, Binary)>) {
    let idioms = site.idioms;
    let unary: Vec<(&str, Unary)> = vec![
        (idioms.length, |a| Some(Value::Int(a.length()? as i64))),
        (idioms.absolute, |a| arithmetic(a, a, |a, _| a.checked_abs(), |a, _| a.abs())),
        ("-$0", |a| arithmetic(a, a, |a, _| a.checked_neg(), |a, _| -a)),
        (idioms.sum, |a| a.items()?.iter().try_fold(Value::Int(0), |sum, item| add(&sum, item))),
    ];
    let binary: Vec<(&str, Binary)> = vec![
        ("$0 + $1", add),
        ("$0 - $1", |a, b| arithmetic(a, b, i64::checked_sub, |a, b| a - b)),
        ("$0 * $1", |a, b| arithmetic(a, b, i64::checked_mul, |a, b| a * b)),
        ("$0 % $1", |a, b| arithmetic(a, b, |a, b| (b > 0).then(|| a.rem_euclid(b)), |_, _| f64::NAN)),
        (idioms.floor_divide, |a, b| {
            arithmetic(a, b, |a, b| (b > 0).then(|| a.div_euclid(b)), |_, _| f64::NAN)
        }),
        ("$0 / $1", |a, b| {
            Some(a.number()? / b.number()?).filter(|ratio| ratio.is_finite()).map(Value::Float)
        }),
        (idioms.clamps[0], |a, b| arithmetic(a, b, |a, b| Some(a.max(b)), f64::max)),
        (idioms.clamps[1], |a, b| arithmetic(a, b, |a, b| Some(a.min(b)), f64::min)),
        ("$0[$1]", |a, b| match b {
            Value::Int(index) => a.items()?.get(usize::try_from(*index).ok()?).cloned(),
            _ => None,
        }),
    ];
    (unary, binary)
}

fn add(a: &Value, b: &Value) -> Option<Value> {
    match (a, b) {
        (Value::Text(a), Value::Text(b)) if a.len() + b.len() < 80 => Some(Value::Text(format!("{a}{b}"))),
        (Value::List(a), Value::List(b)) if a.len() + b.len() < 16 => Some(Value::List([&a[..], b].concat())),
        _ => arithmetic(a, b, i64::checked_add, |a, b| a + b),
    }
}

fn arithmetic(
    a: &Value,
    b: &Value,
    whole: fn(i64, i64) -> Option<i64>,
    real: fn(f64, f64) -> f64,
) -> Option<Value> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => whole(*a, *b).map(Value::Int),
        _ => Some(real(a.number()?, b.number()?)).filter(|result| result.is_finite()).map(Value::Float),
    }
}

pub(super) fn same(a: &Value, b: &Value) -> bool {
    match (a.number(), b.number()) {
        (Some(a), Some(b)) => (a - b).abs() <= 1e-9 * a.abs().max(1.0),
        _ => a == b && !matches!(a, Value::Opaque(_)),
    }
}

fn digest(values: &[Option<Value>]) -> u64 {
    fn feed(value: &Value, hasher: &mut DefaultHasher) {
        std::mem::discriminant(value).hash(hasher);
        match value {
            Value::Null => {}
            Value::Bool(truth) => truth.hash(hasher),
            Value::Int(whole) => whole.hash(hasher),
            Value::Float(real) => real.to_bits().hash(hasher),
            Value::Text(text) => text.hash(hasher),
            Value::List(items) | Value::Tuple(items) => items.iter().for_each(|item| feed(item, hasher)),
            Value::Opaque(length) => length.hash(hasher),
        }
    }
    let mut hasher = DefaultHasher::new();
    for value in values {
        value.is_some().hash(&mut hasher);
        value.iter().for_each(|value| feed(value, &mut hasher));
    }
    hasher.finish()
}
