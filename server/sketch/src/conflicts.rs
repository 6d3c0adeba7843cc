//! Cases that no code could pass together: the same steps, and plain values that differ.

use std::collections::{BTreeMap, HashMap};

use regreen_core::{Verb, words_in};
use regreen_spec::{Scenario, Spec};
use regreen_syntax::{Kind, Node, PYTHON, Role};

#[derive(Debug, PartialEq)]
enum Value {
    Plain(String),
    Items(Vec<Value>),
    Fields(BTreeMap<String, Value>),
    /// Only running it could tell.
    Unknown,
}

/// What one scenario expects of its first call.
#[derive(Default)]
struct Claim {
    returns: Option<Value>,
    raises: bool,
    not: Vec<Value>,
    only: Option<Vec<String>>,
}

/// The positions of each pair, and the call that they disagree on.
pub fn conflicts(cases: &[&Spec]) -> Vec<(usize, usize, String)> {
    let (mut known, mut found) = (HashMap::<String, Vec<(usize, Claim)>>::new(), Vec::new());
    for (at, scenario) in
        cases.iter().enumerate().flat_map(|(at, it)| it.scenarios.iter().map(move |it| (at, it)))
    {
        let Some((steps, call, claim)) = claim_of(scenario) else { continue };
        let alike = known.entry(steps).or_default();
        for (other, _) in
            alike.iter().filter(|(other, it)| *other != at && (it.excludes(&claim) || claim.excludes(it)))
        {
            found.push((*other, at, call.to_owned()));
        }
        alike.push((at, claim));
    }
    found.sort();
    found.dedup_by_key(|(a, b, _)| (*a, *b));
    found
}

/// Whether some code is a value that needs no import.
pub fn is_plain_data(code: &str) -> bool {
    let tree = PYTHON.parse(code.into());
    value(code).is_known()
        && !tree.root().descendants().any(|node| node.is(Kind::Call) || node.is(Kind::Name))
}

/// A field that is said to matter, and that the expected value plainly lacks.
pub fn missing_field(scenario: &Scenario) -> Option<String> {
    let expected = scenario.actions.iter().find(|it| it.verb == Verb::Returns)?;
    let (_, _, Claim { returns: Some(Value::Fields(fields)), only: Some(only), .. }) = claim_of(scenario)?
    else {
        return None;
    };
    let is_all_there = expected.code.starts_with('{') && !expected.code.contains("**");
    only.into_iter()
        .find(|it| is_all_there && !it.is_empty() && !fields.contains_key(it.split('.').next().unwrap_or(it)))
}

/// With all that leads to the call, whatever its layout, and the call.
fn claim_of(scenario: &Scenario) -> Option<(String, &str, Claim)> {
    let (actions, mut claim) = (&scenario.actions, Claim::default());
    let call = actions.iter().position(|it| it.verb == Verb::When)?;
    for action in actions[call + 1..].iter().take_while(|it| !matches!(it.verb, Verb::When | Verb::Given)) {
        match action.verb {
            Verb::Returns => claim.returns = Some(value(&action.code)),
            Verb::Raises => claim.raises = true,
            Verb::Not => claim.not.push(value(&action.code)),
            Verb::Only => claim.only = Some(action.code.split(',').map(|it| it.trim().into()).collect()),
            _ => {}
        }
    }
    let words: Vec<&str> = words_in(&actions[call].code).collect();
    let step = |line: &str| match line.strip_prefix("from ").and_then(|it| it.split_once(" import ")) {
        Some((module, names)) => names
            .split(',')
            .map(str::trim)
            .filter(|it| words.contains(it))
            .map(|it| format!("{module}.{it}"))
            .collect(),
        None => vec![line.to_owned()],
    };
    let steps = actions[..=call]
        .iter()
        .flat_map(|it| PYTHON.gist(&PYTHON.parse(it.code.clone() + "\n")).into_iter().zip(it.code.lines()));
    let steps =
        steps.flat_map(|(gist, line)| if line.starts_with("from ") { step(line) } else { vec![gist] });
    Some((steps.collect::<Vec<_>>().join("\n"), &actions[call].code, claim))
}

impl Claim {
    fn excludes(&self, other: &Self) -> bool {
        let Some(own) = &self.returns else { return false };
        let matters = |field: &str| {
            [&self.only, &other.only]
                .iter()
                .all(|only| only.as_ref().is_none_or(|it| it.iter().any(|it| it == field)))
        };
        let is_whole = self.only.is_none() && other.only.is_none();
        other.raises
            || other.returns.as_ref().is_some_and(|it| own.differs(it, &matters, is_whole))
            || (is_whole && own.is_known() && other.not.contains(own))
    }
}

impl Value {
    fn is_known(&self) -> bool {
        match self {
            Self::Plain(_) => true,
            Self::Items(items) => items.iter().all(Self::is_known),
            Self::Fields(fields) => fields.values().all(Self::is_known),
            Self::Unknown => false,
        }
    }

    fn differs(&self, other: &Self, matters: &dyn Fn(&str) -> bool, is_whole: bool) -> bool {
        match (self, other) {
            (Self::Unknown, _) | (_, Self::Unknown) => false,
            (Self::Plain(a), Self::Plain(b)) => a != b,
            (Self::Items(a), Self::Items(b)) => {
                a.len() != b.len() || a.iter().zip(b).any(|(a, b)| a.differs(b, matters, is_whole))
            }
            (Self::Fields(a), Self::Fields(b)) => {
                let field = |(name, own): (&String, &Self)| {
                    matters(name) && b.get(name).is_some_and(|it| own.differs(it, &|_| true, false))
                };
                a.iter().any(field)
            }
            (Self::Plain(_), Self::Fields(_)) | (Self::Fields(_), Self::Plain(_)) => false,
            _ => is_whole,
        }
    }
}

fn value(code: &str) -> Value {
    let tree = PYTHON.parse(format!("_ = {code}\n"));
    tree.root().children().next().and_then(|it| it.child(Role::Value)).map_or(Value::Unknown, value_of)
}

fn value_of(node: Node) -> Value {
    let node = node.unbracketed();
    let number =
        |text: &str| text.replace(['_', ' '], "").parse::<f64>().ok().map(|it| (it + 0.0).to_string());
    let content = |node: Node| node.tree().text()[PYTHON.string_content(node)].to_owned();
    match node.kind() {
        Kind::Number | Kind::Unary => number(node.text()).map_or(Value::Unknown, Value::Plain),
        Kind::Bool => Value::Plain(u8::from(node.text() == "True").to_string()),
        Kind::Null => Value::Plain(node.text().into()),
        Kind::Text if node.children().next().is_none() && !node.text().contains('\\') => {
            // As in `Decimal("1.50")`.
            let is_an_argument = node.parent_is(Kind::Arguments);
            Value::Plain(
                number(&content(node))
                    .filter(|_| is_an_argument)
                    .unwrap_or_else(|| format!("'{}'", content(node))),
            )
        }
        Kind::List | Kind::Tuple => Value::Items(node.children().map(value_of).collect()),
        Kind::Map | Kind::Call => {
            let field =
                |(at, it): (usize, Node)| match (it.kind(), it.children().next(), it.children().last()) {
                    (Kind::Pair, Some(key), Some(value)) if key.is(Kind::Text) => {
                        (content(key), value_of(value))
                    }
                    (Kind::Pair | Kind::NamedArgument, Some(key), Some(value)) => {
                        (key.text().into(), value_of(value))
                    }
                    _ => (format!("{}#{at}", node.child(Role::Callee).map_or("", Node::text)), value_of(it)),
                };
            let parts = if node.is(Kind::Call) { node.arguments() } else { node.children().collect() };
            Value::Fields(parts.into_iter().enumerate().map(field).collect())
        }
        _ => Value::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clash(a: &str, b: &str) -> bool {
        let case = |imports: &str, call: &str, then: &str| {
            Spec::parse(&format!("Feature: A\nScenario: A\nGiven `from m import {imports}`\nWhen I call `{call}`\nThen {then}\n")).unwrap()
        };
        !conflicts(&[&case("f", "f(1, 'a')", a), &case("g, f", "f(1,\"a\")", b), &case("f", "f(2, 'a')", b)])
            .is_empty()
    }

    #[test]
    fn cases_conflict_only_where_no_value_could_satisfy_both() {
        let only = |value: &str, fields: &str| format!("it returns `{value}`\nAnd only `{fields}` matter");
        assert!(clash("it returns `45`", "it returns `50`") && clash("it raises `E`", "it returns `x`"));
        assert!(
            clash("it returns `[45]`", "`result` holds\nBut not `[45.0]`")
                && clash("it returns `D('1')`", "it returns `D('2')`")
        );
        assert!(clash(&only("{'a': 1, 'b': 1}", "a"), &only("R(a=2, b=1)", "a, b")));
        assert!(!clash(&only("{'a': 1, 'b': 1}", "a"), &only("{'a': 1, 'b': 2}", "a, b")));
        assert!(
            !clash("it returns `45`", "it returns `45.0`") && !clash("it returns `45`", "it returns `5 * 9`")
        );
        assert!(
            !clash("it returns `D('1.5')`", "it returns `D(\"1.50\")`")
                && !clash("it raises `A`", "it raises `B`")
        );
    }
}
