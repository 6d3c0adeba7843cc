//! What the text of a failure says about its kind and about the intended behaviour.

use std::sync::LazyLock;

use regex::Regex;
use regreen_core::{Clues, Value};
use serde_json::Value as Json;

use crate::pattern;

/// Without colours.
pub(super) fn plain(text: &str) -> String {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-9;]*m"));
    COLOUR.replace_all(text, "").into_owned()
}

/// The kind, and the message without it. Every library's failed check is an `AssertionError`.
pub(super) fn kind_of(text: &str) -> (String, &str) {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:[\w$]+\.)*(\w*(?:Error|Exception|Failure|panic))(?: \[\w+\])?(?:: *|\n|$)")
    });
    match NAMED.captures(text) {
        Some(found) => {
            let rest = &text[found[0].len()..];
            let is_a_check =
                found[1].contains("Assert") || found[1].contains("Comparison") || rest.starts_with("expect(");
            (if is_a_check { "AssertionError" } else { &found[1] }.into(), rest)
        }
        None => ("AssertionError".into(), text),
    }
}

pub fn of(message: &str) -> Clues {
    static COMPARED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        [
            r"expected: ?<(.*)> but was: ?<(.*)>",
            r"(?m)^\s*(?:[Ee]xpected|left)\s*: (.+)\n\s*(?:actual|Received|right)\s*: (.+)",
            r"(?m)expected (.+) to (?:be|(?:deeply |strictly )?equal) (.+?)(?: //.*)?$",
            r"(?m)^(.+) !==? (.+)$",
            r"(?mi)(?:got|=):? (.+?)[,;]? (?:want|wanted|expected):? (.+)$",
            r"(?mi)(?:want|wanted|expected):? (.+?)[,;]? (?:but )?got:? (.+)$",
        ]
        .map(pattern)
        .into()
    });
    static MISSING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?:undefined: (?:\w+\.)?|has no field or method |export named '|symbol: +(?:method|variable) ",
            r"|cannot find (?:function|value|type) `|no (?:method|function or associated item) named `|unresolved import `(?:\w+::)+)(\w+)"
        ))
    });
    let sides = COMPARED.iter().find_map(|it| it.captures(message));
    Clues {
        compared: sides.map(|it| vec![value(&it[1]), value(&it[2])]).unwrap_or_default(),
        missing_name: MISSING.captures(message).map(|it| it[1].into()),
        ..Clues::default()
    }
}

pub(super) fn value(printed: &str) -> Value {
    fn from(json: Json) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(it) => Value::Bool(it),
            Json::Number(it) => {
                it.as_i64().map_or_else(|| Value::Float(it.as_f64().unwrap_or_default()), Value::Int)
            }
            Json::String(it) => Value::Text(it),
            Json::Array(items) => Value::List(items.into_iter().map(from).collect()),
            Json::Object(_) => Value::Opaque(None),
        }
    }
    let printed = printed.trim();
    let read = |text: &str| serde_json::from_str(text).ok();
    read(printed).or_else(|| read(&printed.replace('\'', "\""))).map_or(Value::Opaque(None), from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_sides_are_read_in_each_runners_words() {
        for message in [
            "expected:<1> but was:<2>",
            "assertion failed\n  left: 1\n right: 2",
            "x\nExpected: 1\nReceived: 2",
            "expected 1 to be 2 // Object.is equality",
            "a_test.go:3: F(0) = 1, want 2",
            "not equal:\n\n1 !== 2\n",
        ] {
            assert_eq!(of(message).compared, [Value::Int(1), Value::Int(2)], "{message}");
        }
    }

    #[test]
    fn a_crash_is_told_from_a_failed_check() {
        assert_eq!(kind_of("java.lang.IllegalStateException: no"), ("IllegalStateException".into(), "no"));
        assert_eq!(kind_of("org.junit.ComparisonFailure: no").0, "AssertionError");
        assert_eq!(kind_of("a_test.go:3: no").0, "AssertionError");
    }
}
