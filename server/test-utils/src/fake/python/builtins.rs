//! Python's own functions and types of errors, and those of pytest.

use super::operators::{arithmetic, order, stepped};
use super::value::LARGEST;
use super::{Arguments, Outcome, SKIPPED, Value, fail, failure};

const FUNCTIONS: &str = "abs all any bool enumerate float int isinstance len list max min print range repr reversed \
    round sorted str sum tuple zip pytest.approx pytest.fail pytest.raises pytest.skip";
const ERRORS: &str = "Exception AssertionError AttributeError ImportError IndexError KeyError NameError \
    NotImplementedError OverflowError PermissionError RecursionError RuntimeError TypeError ValueError ZeroDivisionError";

impl Value {
    pub fn builtin(name: &str) -> Option<Self> {
        FUNCTIONS.split(' ').chain(ERRORS.split(' ')).find(|it| *it == name).map(Self::Builtin)
    }
}

/// Nothing catches the interpreter's own failures, such as the end of its steps.
pub(super) fn is_caught_by(kind: &str, expected: &str) -> bool {
    ERRORS.split(' ').any(|it| it == kind) && (kind == expected || expected == "Exception")
}

pub(super) fn call(name: &'static str, arguments: &Arguments) -> Outcome<Value> {
    let misfit = || failure("TypeError", format!("{name}() does not take these arguments"));
    let int = |value: &Value| value.as_int().ok_or_else(misfit);
    let float = |value: &Value| value.as_float().ok_or_else(misfit);
    let option = match (name, &arguments.named[..]) {
        (_, []) => None,
        ("sorted", [(key, value)]) if key == "reverse" => Some(value),
        ("min" | "max", [(key, value)]) if key == "default" => Some(value),
        ("pytest.raises", [(key, value)]) if key == "match" => Some(value),
        _ => return Err(misfit()),
    };
    let message = || arguments.positional.first().map(Value::shown).unwrap_or_default();
    Ok(match (name, &arguments.positional[..]) {
        ("print", _) => Value::None,
        ("bool", [value]) => Value::Bool(value.is_true()),
        ("str", [value]) => Value::text(value.shown()),
        ("repr", [value]) => Value::text(value.repr()),
        ("int", [Value::Text(text)]) => Value::Int(parsed(text)?),
        ("int", [Value::Float(number)]) => Value::Int(*number as i64),
        ("float", [Value::Text(text)]) => Value::Float(parsed(text)?),
        ("float", [value]) => Value::Float(float(value)?),
        ("abs", [value]) => arithmetic("*", value, &Value::Int(if float(value)? < 0.0 { -1 } else { 1 }))?,
        ("round", [Value::Float(number)]) => Value::Int(number.round_ties_even() as i64),
        ("round", [Value::Float(number), digits]) => Value::Float(rounded(*number, int(digits)?)),
        ("round", [value, digits]) => Value::Int(rounded(float(value)?, int(digits)?) as i64),
        ("int" | "round", [value]) => Value::Int(int(value)?),
        ("isinstance", [value, Value::Builtin(kind)]) => {
            Value::Bool(value.type_name() == *kind || (*kind == "int" && value.as_int().is_some()))
        }
        ("len", [value]) => Value::Int(value.length().ok_or_else(misfit)? as i64),
        ("list", []) => Value::list(Vec::new()),
        ("list", [value]) => Value::list(value.items()?),
        ("tuple", [value]) => Value::tuple(value.items()?),
        ("reversed", [value]) => Value::list(value.items()?.into_iter().rev().collect()),
        ("enumerate", [value]) => zipped((0..).map(Value::Int), value.items()?),
        ("zip", [left, right]) => zipped(left.items()?, right.items()?),
        ("range", [stop]) => range(0, int(stop)?, 1)?,
        ("range", [start, stop]) => range(int(start)?, int(stop)?, 1)?,
        ("range", [start, stop, step]) => range(int(start)?, int(stop)?, int(step)?)?,
        ("any", [value]) => Value::Bool(value.items()?.iter().any(Value::is_true)),
        ("all", [value]) => Value::Bool(value.items()?.iter().all(Value::is_true)),
        ("sum", [value]) => {
            value.items()?.iter().try_fold(Value::Int(0), |sum, it| arithmetic("+", &sum, it))?
        }
        ("sorted", [value]) => {
            let mut items = sorted(value.items()?)?;
            if option.is_some_and(Value::is_true) {
                items.reverse();
            }
            Value::list(items)
        }
        ("min" | "max", all @ [first, ..]) => {
            let items = sorted(if all.len() == 1 { first.items()? } else { all.to_vec() })?;
            let found = if name == "min" { items.first() } else { items.last() };
            found.or(option).cloned().ok_or_else(|| failure("ValueError", format!("{name}() of nothing")))?
        }
        ("pytest.approx", [value]) => Value::Approx(float(value)?),
        ("pytest.raises", [Value::Builtin(kind)]) => {
            Value::Raises(kind, option.map(Value::shown).unwrap_or_default().into())
        }
        ("pytest.skip", _) => return fail(SKIPPED, message()),
        ("pytest.fail", _) => return fail("Failed", message()),
        _ if is_caught_by(name, "Exception") => Value::Exception(name, message().into()),
        _ => return Err(misfit()),
    })
}

/// By insertion, since the standard sort cannot stop at a pair that has no order.
pub(super) fn sorted(items: Vec<Value>) -> Outcome<Vec<Value>> {
    let mut sorted: Vec<Value> = Vec::new();
    for item in items {
        let mut at = sorted.len();
        while at > 0 && order(&item, &sorted[at - 1])?.is_lt() {
            at -= 1;
        }
        sorted.insert(at, item);
    }
    Ok(sorted)
}

fn parsed<T: std::str::FromStr>(text: &str) -> Outcome<T> {
    text.trim().parse().or_else(|_| fail("ValueError", format!("invalid literal: '{text}'")))
}

fn rounded(number: f64, digits: i64) -> f64 {
    if digits >= 0 {
        return format!("{number:.*}", digits.min(20) as usize).parse().unwrap_or(number);
    }
    let unit = 10f64.powi(-digits.max(-20) as i32);
    (number / unit).round_ties_even() * unit
}

fn range(start: i64, stop: i64, step: i64) -> Outcome<Value> {
    if step == 0 {
        return fail("ValueError", "range() arg 3 must not be zero");
    }
    Ok(Value::list(stepped(start, stop, step).take(LARGEST + 1).map(Value::Int).collect()))
}

fn zipped(left: impl IntoIterator<Item = Value>, right: Vec<Value>) -> Value {
    Value::list(left.into_iter().zip(right).map(|(left, right)| Value::tuple(vec![left, right])).collect())
}
