//! Values as failures print them and as tests write them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use regreen_core::Failure;
use regreen_syntax::{Edit, Grammar, Kind, Node};

use crate::pattern;

/// What a test wanted, and what it got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub expected: String,
    pub actual: String,
    /// Otherwise the two may be the other way round.
    pub is_ordered: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Text(String),
    Number(f64),
    /// A truth value or a null, as it is spelt.
    Word(String),
}

/// The whole values first, and then each changed run of lines in a diff.
pub fn mismatches(failure: &Failure) -> Vec<Mismatch> {
    static PAIRS: LazyLock<Vec<(Regex, bool)>> = LazyLock::new(|| {
        [
            (r"(?m)^regreen expected: (?<e>.+)\nregreen got: (?<a>.+)", true),
            (r"(?s)expected: ?<(?<e>.*?)> but was: ?<(?<a>.*?)>(?:\n|$)", true),
            (r"(?m)^\s*[Ee]xpected(?: \w+)?\s*: (?:is )?(?<e>.+)\n\s*(?:actual|Received(?: \w+)?|but was|but)\s*: (?:was )?(?<a>.+)", true),
            (r"(?mi)\bwant(?:ed)?:\s+(?<e>.+)\n\s*(?:got|have):\s+(?<a>.+)", true),
            (r"(?mi)\b(?:got|have):\s+(?<a>.+)\n\s*want(?:ed)?:\s+(?<e>.+)", true),
            (r"(?m)^\s*left: (?<a>.+)\n\s*right: (?<e>.+)", false),
            (r"(?m)^(?<e>'.+') not found in (?<a>.+)$", true),
            (r"(?m)to throw error (?:including|matching) (?<e>.+) but got (?<a>.+)$", true),
            (r"(?m)^\s*(?:Regex|Expected regex): (?<e>.+)\n\s*(?:Input|Actual message): (?<a>.+)", true),
            (r"(?m)^\s*Expected substring: (?<e>.+)\n\s*Received \w+:\s+(?<a>.+)", true),
            (r"to have a length of (?<e>\d+) but got (?<a>\d+)", true),
            (r"Expected size: (?<e>\d+) but was: (?<a>\d+)", true),
            (r"(?m)expected (?<a>.+) to (?:be close to|be|contain|include|(?:deeply |strictly )?equal) (?<e>.+?)(?:, received .*| //.*)?$", true),
            (r#"expected (?<e>\d+) "[^"]*", got (?<a>\d+) ""#, true),
            (r"(?m)^(?:assert )?(?<a>.+?) (?:!==?|==) (?<e>.+)$", false),
            (r"(?mi)(?:\bgot|\bactual|\breturned| =):? (?<a>.+?)[,;]?\s+(?:but )?(?:want|wanted|expected):? (?<e>.+)$", true),
            (r"(?mi)\b(?:want|wanted|expected)(?: [a-z]+)??:? (?<e>\S.*?)[,;]?\s+(?:but )?(?:got|found|was):? (?<a>.+)$", true),
        ]
        .map(|(text, is_ordered)| (pattern(text), is_ordered))
        .into()
    });
    let mut found = Vec::new();
    if let [actual, expected] = &failure.clues.printed[..] {
        found.push(Mismatch { expected: expected.clone(), actual: actual.clone(), is_ordered: false });
    }
    for (pair, is_ordered) in PAIRS.iter() {
        let Some(sides) = pair.captures(&failure.message) else { continue };
        let [expected, actual] = ["e", "a"].map(|it| sides[it].to_owned());
        found.extend(unbracketed(&expected).zip(unbracketed(&actual)).map(|(expected, actual)| Mismatch {
            expected,
            actual,
            is_ordered: true,
        }));
        found.push(Mismatch { expected, actual, is_ordered: *is_ordered });
    }
    let lines: Vec<&str> = failure.message.lines().map(str::trim_start).collect();
    let is_changed = |line: &str| line.starts_with(['-', '+', '?']);
    for run in lines.chunk_by(|a, b| is_changed(a) == is_changed(b)) {
        let side = |sign: char| {
            Vec::from_iter(run.iter().filter_map(|it| it.strip_prefix(sign)).map(str::trim)).join("\n")
        };
        found.push(Mismatch { expected: side('-'), actual: side('+'), is_ordered: false });
    }
    found.retain(|it| !it.expected.contains('…') && !it.actual.contains('…'));
    found.retain(|it| !it.expected.is_empty() && !it.actual.is_empty() && it.expected != it.actual);
    found
}

/// Whether a request was answered with the status that stands for an error which nothing caught.
pub fn is_a_server_error(failure: &Failure, test_code: &str) -> bool {
    static REQUESTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)status|supertest|httptest"));
    let is_usual = |status: &str| {
        ["200", "201", "202", "204", "301", "302", "303", "400", "401", "403", "404", "422"].contains(&status)
    };
    let got_one = |expected: &str, actual: &str| is_usual(expected) && actual == "500";
    REQUESTS.is_match(test_code)
        && mismatches(failure).iter().any(|it| {
            got_one(&it.expected, &it.actual) || (!it.is_ordered && got_one(&it.actual, &it.expected))
        })
}

/// JUnit 4 marks the part of a text that differs.
fn unbracketed(text: &str) -> Option<String> {
    let (before, rest) = text.split_once('[')?;
    let (inside, after) = rest.rsplit_once(']')?;
    Some([before, inside, after].concat())
}

/// In code or in a printed value, without the keys of a map.
pub fn literals_in(text: &str) -> Vec<(Range<usize>, Literal)> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"(?<text>"""(?s:.*?)"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)(?<key>:)?"#,
            r"|(?<word>\b(?:true|false|True|False|null|None|nil|undefined)\b)|[A-Za-z_$][\w$]*",
            r"|(?<number>(?:\B-)?\d[\d_]*(?:\.\d+)?(?:e[-+]?\d+)?)",
        ))
    });
    let literal = |found: regex::Captures| {
        if let Some(text) = found.name("text").filter(|_| found.name("key").is_none()) {
            Some((text.range(), Literal::Text(unquoted(text.as_str()))))
        } else if let Some(word) = found.name("word") {
            Some((word.range(), Literal::Word(word.as_str().into())))
        } else {
            let number = found.name("number")?;
            Some((number.range(), Literal::Number(number.as_str().replace('_', "").parse().ok()?)))
        }
    };
    ANY.captures_iter(text).filter_map(literal).collect()
}

fn unquoted(literal: &str) -> String {
    let quotes = if literal.len() >= 6 && literal.starts_with(r#"""""#) { 3 } else { 1 };
    let (mut text, mut letters) = (String::new(), literal[quotes..literal.len() - quotes].chars());
    while let Some(letter) = letters.next() {
        let escaped = if letter == '\\' && !literal.starts_with('`') { letters.next() } else { None };
        match escaped {
            None => text.push(letter),
            Some('n') => text.push('\n'),
            Some('t') => text.push('\t'),
            Some('r') => text.push('\r'),
            Some(own @ ('\\' | '"' | '\'')) => text.push(own),
            Some(other) => text.extend(['\\', other]),
        }
    }
    text
}

/// Whether a failure or a test speaks of a stored result that its runner can write anew.
pub fn uses_a_snapshot(text: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)snapshot|golden|expect!"));
    WORDS.is_match(text)
}

/// How the language of a file spells truth.
pub fn truth_in(path: &str) -> &'static str {
    if Grammar::of(path) == Some(Grammar::Python) { "True" } else { "true" }
}

/// The edit that gives a map, a record or a constructor's call a further field. `None` for any other node.
pub fn with_a_field(path: &str, node: Node, field: &str, value: &str) -> Option<Edit> {
    let is_python = Grammar::of(path) == Some(Grammar::Python);
    let holder = match node.kind() {
        Kind::Map => node,
        Kind::List if Grammar::of(path) == Some(Grammar::Go) => node,
        Kind::Call if is_python => node.children().find(|it| it.is(Kind::Arguments))?,
        _ => return None,
    };
    let last = holder.children().last().filter(|it| matches!(it.kind(), Kind::Pair | Kind::NamedArgument))?;
    let quote =
        &last.text()[..last.text().chars().next().filter(|it| "\"'".contains(*it)).map_or(0, char::len_utf8)];
    let between = last.indentation().map_or(", ".into(), |margin| format!(",\n{margin}"));
    let sign = if last.is(Kind::Pair) { ": " } else { "=" };
    Some(Edit::insert(last.end(), format!("{between}{quote}{field}{quote}{sign}{value}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_expected_is_read_in_each_runners_words() {
        for message in [
            "expected: <1> but was: <2>",
            "\nexpected: 1\n but was: 2",
            "assertion failed\n  left: 2\n right: 1",
            "x\nExpected length: 1\nReceived length: 2",
            "expected 2 to be 1 // Object.is equality",
            "a_test.go:3: F(0) = 2, want 1",
            "a_test.go:3: expected 1, got 2",
            "a_test.go:3: mismatch:\nwant: 1\ngot:  2",
            "not equal:\n\n2 !== 1\n",
            "  Object {\n-   1\n+   2\n  }",
        ] {
            let first = mismatches(&Failure { message: message.into(), ..Failure::default() }).remove(0);
            assert_eq!([first.expected, first.actual], ["1", "2"], "{message}");
        }
    }

    #[test]
    fn keys_and_the_digits_in_names_are_no_values() {
        let values =
            Vec::from_iter(literals_in(r#"{"a": -1.5, b2: 'x\'y', c: None}"#).into_iter().map(|it| it.1));
        assert_eq!(
            values,
            [Literal::Number(-1.5), Literal::Text("x'y".into()), Literal::Word("None".into())]
        );
    }
}
