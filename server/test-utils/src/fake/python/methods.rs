//! The methods of text, lists and dicts.

use super::builtins::sorted;
use super::operators::{are_equal, index, position};
use super::{Outcome, Value, fail};

pub(super) fn of(owner: &Value) -> &'static [&'static str] {
    match owner {
        Value::Text(_) => &[
            "count",
            "endswith",
            "isdigit",
            "join",
            "lower",
            "lstrip",
            "replace",
            "rstrip",
            "split",
            "startswith",
            "strip",
            "upper",
        ],
        Value::List(_) => &["append", "clear", "copy", "count", "extend", "index", "pop", "reverse", "sort"],
        Value::Dict(_) => &["clear", "get", "items", "keys", "values"],
        _ => &[],
    }
}

pub(super) fn call(owner: &Value, name: &str, arguments: &[Value]) -> Outcome<Value> {
    match (owner, name, arguments) {
        (Value::Text(text), ..) => return of_text(text, name, arguments),
        (Value::List(items), "append", [item]) => {
            let item = item.clone().checked_for(owner)?;
            items.borrow_mut().push(item);
        }
        (Value::List(items), "extend", [more]) => {
            let more = Value::list(more.items()?).checked_for(owner)?.items()?;
            items.borrow_mut().extend(more);
        }
        (Value::List(items), "pop", [] | [_]) => {
            let at = position(owner, arguments.first().unwrap_or(&Value::Int(-1)))?;
            return Ok(items.borrow_mut().remove(at));
        }
        (Value::List(items), "sort", []) => drop(items.replace(sorted(owner.items()?)?)),
        (Value::List(items), "reverse", []) => items.borrow_mut().reverse(),
        (Value::List(items), "clear", []) => items.borrow_mut().clear(),
        (Value::Dict(pairs), "clear", []) => pairs.borrow_mut().clear(),
        _ => return read(owner, name, arguments),
    }
    Ok(Value::None)
}

/// The methods that leave a list or a dict as it is.
fn read(owner: &Value, name: &str, arguments: &[Value]) -> Outcome<Value> {
    let items = owner.items()?;
    Ok(match (name, arguments) {
        ("copy" | "keys", []) => Value::list(items),
        ("count", [item]) => Value::Int(items.iter().filter(|it| are_equal(it, item)).count() as i64),
        ("index", [item]) => match items.iter().position(|it| are_equal(it, item)) {
            Some(at) => Value::Int(at as i64),
            None => return fail("ValueError", format!("{} is not in list", item.repr())),
        },
        ("get", [key]) => index(owner, key).unwrap_or(Value::None),
        ("get", [key, default]) => index(owner, key).unwrap_or(default.clone()),
        ("values", []) => Value::list(items.iter().flat_map(|key| index(owner, key)).collect()),
        ("items", []) => {
            let pair = |key: Value| index(owner, &key).map(|value| Value::tuple(vec![key, value]));
            Value::list(items.into_iter().flat_map(pair).collect())
        }
        _ => return misfit(name),
    })
}

fn of_text(text: &str, name: &str, arguments: &[Value]) -> Outcome<Value> {
    Ok(match (name, arguments) {
        ("lower", []) => Value::text(text.to_lowercase()),
        ("upper", []) => Value::text(text.to_uppercase()),
        ("strip", []) => Value::text(text.trim()),
        ("lstrip", []) => Value::text(text.trim_start()),
        ("rstrip", []) => Value::text(text.trim_end()),
        ("strip", [Value::Text(any)]) => Value::text(text.trim_matches(|c| any.contains(c))),
        ("lstrip", [Value::Text(any)]) => Value::text(text.trim_start_matches(|c| any.contains(c))),
        ("rstrip", [Value::Text(any)]) => Value::text(text.trim_end_matches(|c| any.contains(c))),
        ("isdigit", []) => Value::Bool(!text.is_empty() && text.chars().all(|c| c.is_ascii_digit())),
        ("startswith", [Value::Text(part)]) => Value::Bool(text.starts_with(&**part)),
        ("endswith", [Value::Text(part)]) => Value::Bool(text.ends_with(&**part)),
        ("count", [Value::Text(part)]) => Value::Int(text.matches(&**part).count() as i64),
        ("replace", [Value::Text(old), Value::Text(new)]) => Value::text(text.replace(&**old, new)),
        ("split", []) => Value::list(text.split_whitespace().map(Value::text).collect()),
        ("split", [Value::Text(at)]) if !at.is_empty() => {
            Value::list(text.split(&**at).map(Value::text).collect())
        }
        ("join", [parts]) if parts.items()?.iter().all(|part| matches!(part, Value::Text(_))) => {
            Value::text(parts.items()?.iter().map(Value::shown).collect::<Vec<_>>().join(text))
        }
        _ => return misfit(name),
    })
}

fn misfit(name: &str) -> Outcome<Value> {
    fail("TypeError", format!("{name}() does not take these arguments"))
}
