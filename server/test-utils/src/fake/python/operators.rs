//! Arithmetic, comparisons and subscripts.

use std::cmp::Ordering;

use regreen_core::Shape;

use super::value::LARGEST;
use super::{Outcome, Value, fail, failure, unsupported};

pub(super) fn arithmetic(operator: &str, left: &Value, right: &Value) -> Outcome<Value> {
    if let (Some(a), Some(b)) = (left.as_float(), right.as_float()) {
        if b == 0.0 && ["/", "//", "%"].contains(&operator) {
            return fail("ZeroDivisionError", "division by zero");
        }
        return match (left.as_int(), right.as_int()) {
            (Some(a), Some(b)) if operator != "/" && (operator != "**" || b >= 0) => {
                of_integers(operator, a, b)
            }
            _ => of_floats(operator, a, b),
        };
    }
    let is_a_sequence = Shape::SEQUENCE.contains(left.shape());
    match (operator, right.as_int()) {
        ("+", _) if is_a_sequence && left.shape() == right.shape() => {
            left.like([left.items()?, right.items()?].concat()).checked()
        }
        ("*", Some(times)) if is_a_sequence => {
            let items = left.items()?;
            let length = items.len().saturating_mul(times.max(0) as usize).min(LARGEST + 1);
            left.like(items.into_iter().cycle().take(length).collect()).checked()
        }
        ("*", None) if left.as_int().is_some() => arithmetic("*", right, left),
        _ => mismatch(operator, left, right),
    }
}

fn of_integers(operator: &str, a: i64, b: i64) -> Outcome<Value> {
    // Python rounds a quotient down, and Rust towards zero.
    let is_rounded_up = a.checked_rem(b).is_some_and(|rest| rest != 0 && (rest < 0) != (b < 0));
    let result = match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "//" => a.checked_div(b).map(|quotient| quotient - i64::from(is_rounded_up)),
        "%" => a.checked_rem(b).map(|rest| if is_rounded_up { rest + b } else { rest }),
        "**" => u32::try_from(b).ok().and_then(|power| a.checked_pow(power)),
        "&" => Some(a & b),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        _ => return unsupported(operator),
    };
    result.map(Value::Int).ok_or_else(|| failure("OverflowError", "the result has more than 64 bits"))
}

fn of_floats(operator: &str, a: f64, b: f64) -> Outcome<Value> {
    let result = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "//" => (a / b).floor(),
        "%" => a - b * (a / b).floor(),
        "**" => a.powf(b),
        _ => return mismatch(operator, &Value::Float(a), &Value::Float(b)),
    };
    if result.is_finite() {
        Ok(Value::Float(result))
    } else {
        fail("OverflowError", "the result is not finite")
    }
}

pub(super) fn compare(operator: &str, left: &Value, right: &Value) -> Outcome<bool> {
    Ok(match (operator, left, right) {
        ("==", ..) => are_equal(left, right),
        ("!=", ..) => !are_equal(left, right),
        ("is", Value::List(_) | Value::Dict(_), _) => left.is_same_object(right),
        ("is", ..) => left.shape() == right.shape() && are_equal(left, right),
        ("is not", ..) => !compare("is", left, right)?,
        ("in", Value::Text(part), Value::Text(whole)) => whole.contains(&**part),
        ("in", _, Value::Text(_)) => return mismatch(operator, left, right),
        ("in", ..) => right.items()?.iter().any(|item| are_equal(left, item)),
        ("not in", ..) => !compare("in", left, right)?,
        ("<", ..) => order(left, right)?.is_lt(),
        ("<=", ..) => order(left, right)?.is_le(),
        (">", ..) => order(left, right)?.is_gt(),
        (">=", ..) => order(left, right)?.is_ge(),
        _ => return unsupported(operator),
    })
}

pub(super) fn are_equal(left: &Value, right: &Value) -> bool {
    let all_equal =
        |a: &[Value], b: &[Value]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| are_equal(a, b));
    match (left, right) {
        (Value::None, Value::None) => true,
        (Value::Approx(wanted), other) | (other, Value::Approx(wanted)) => {
            other.as_float().is_some_and(|it| (it - wanted).abs() <= (1e-6 * wanted.abs()).max(1e-12))
        }
        (Value::List(a), Value::List(b)) => all_equal(&a.borrow(), &b.borrow()),
        (Value::Tuple(a), Value::Tuple(b)) => all_equal(a, b),
        (Value::Dict(pairs), Value::Dict(_)) => {
            let is_in_the_right = |(key, value): &_| index(right, key).is_ok_and(|it| are_equal(value, &it));
            left.length() == right.length() && pairs.borrow().iter().all(is_in_the_right)
        }
        _ => order(left, right).is_ok_and(Ordering::is_eq),
    }
}

pub(super) fn order(left: &Value, right: &Value) -> Outcome<Ordering> {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => Ok(a.cmp(b)),
        (Value::Text(a), Value::Text(b)) => Ok(a.cmp(b)),
        (Value::List(_), Value::List(_)) | (Value::Tuple(_), Value::Tuple(_)) => {
            match left.items()?.iter().zip(&right.items()?).find(|(a, b)| !are_equal(a, b)) {
                Some((a, b)) => order(a, b),
                None => Ok(left.length().cmp(&right.length())),
            }
        }
        _ => {
            let numbers = left.as_float().zip(right.as_float());
            numbers.and_then(|(a, b)| a.partial_cmp(&b)).map_or_else(|| mismatch("<", left, right), Ok)
        }
    }
}

pub(super) fn index(owner: &Value, key: &Value) -> Outcome<Value> {
    let Value::Dict(pairs) = owner else {
        let at = position(owner, key)?;
        return Ok(owner.items()?.swap_remove(at));
    };
    let found = pairs.borrow().iter().find(|(it, _)| are_equal(it, key)).map(|(_, value)| value.clone());
    found.ok_or_else(|| {
        let mut failure = failure("KeyError", key.repr());
        failure.clues.key = Some(key.neutral());
        failure
    })
}

pub(super) fn store(owner: &Value, key: Value, value: Value) -> Outcome<()> {
    let value = value.checked_for(owner)?;
    match owner {
        Value::List(items) => {
            let at = position(owner, &key)?;
            items.borrow_mut()[at] = value;
        }
        Value::Dict(pairs) if !matches!(key, Value::List(_) | Value::Dict(_)) => {
            let key = key.checked_for(owner)?;
            let known = pairs.borrow().iter().position(|(it, _)| are_equal(it, &key));
            match known {
                Some(at) => pairs.borrow_mut()[at].1 = value,
                None => pairs.borrow_mut().push((key, value)),
            }
        }
        _ => return mismatch("[]=", owner, &key),
    }
    Ok(())
}

pub(super) fn position(owner: &Value, key: &Value) -> Outcome<usize> {
    let (Some(length), Some(at)) = (owner.length(), key.as_int()) else { return mismatch("[]", owner, key) };
    let at = usize::try_from(if at < 0 { at + length as i64 } else { at }).ok().filter(|at| *at < length);
    at.ok_or_else(|| failure("IndexError", format!("{} index out of range", owner.type_name())))
}

pub(super) fn slice(owner: &Value, start: &Value, stop: &Value, step: &Value) -> Outcome<Value> {
    let number = |bound: &Value| match bound {
        _ if !Shape::SEQUENCE.contains(owner.shape()) => mismatch("[:]", owner, bound),
        Value::None => Ok(None),
        _ => bound.as_int().map_or_else(|| mismatch("[:]", owner, bound), |it| Ok(Some(it))),
    };
    let (step, items) = (number(step)?.unwrap_or(1), owner.items()?);
    let length = items.len() as i64;
    let (first, end) = match step.signum() {
        0 => return fail("ValueError", "slice step cannot be zero"),
        1 => (0, length),
        _ => (length - 1, -1),
    };
    let place = |at: i64| (if at < 0 { at + length } else { at }).clamp(first.min(end), first.max(end));
    let positions = stepped(number(start)?.map_or(first, place), number(stop)?.map_or(end, place), step);
    Ok(owner.like(positions.map(|at| items[at as usize].clone()).collect()))
}

/// Python's `range`.
pub(super) fn stepped(start: i64, stop: i64, step: i64) -> impl Iterator<Item = i64> {
    let all = std::iter::successors(Some(start), move |at| at.checked_add(step));
    all.take_while(move |at| if step > 0 { *at < stop } else { *at > stop })
}

fn mismatch<T>(operator: &str, left: &Value, right: &Value) -> Outcome<T> {
    let (left, right) = (left.type_name(), right.type_name());
    fail("TypeError", format!("unsupported operand type(s) for {operator}: '{left}' and '{right}'"))
}
