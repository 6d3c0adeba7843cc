//! Calls that no test makes. An [`Input`] is `file::call`, where the call is code with literal arguments.

use regreen_backend::{Answered, Departures, Input, Seeds, Words};
use regreen_core::parts;
use regreen_syntax::{Kind, PYTHON, Role};

use super::python::{Entered, MOST_STEPS, Outcome, Trace, Value, module_name};
use super::suite::Suite;

const MOST_INPUTS: usize = 60;
const STEPS_FOR_AN_INPUT: u64 = 2000;

pub(super) fn input_of(call: &Entered) -> Input {
    Input(format!("{}::{}({})", call.place.file, call.place.name, call.arguments.join(", ")))
}

/// The tests' own calls, then each with one argument changed.
pub(super) fn vary(suite: &mut Suite, seeds: &Seeds) -> Vec<Input> {
    let mut tests = seeds.tests.clone();
    if tests.is_empty() {
        tests.extend(suite.collection.tests.iter().map(|test| test.id.clone()));
    }
    suite.python.entered = Some(Vec::new());
    tests.iter().for_each(|test| drop(suite.run(test, MOST_STEPS)));
    let calls = suite.python.entered.take().unwrap_or_default();
    let mut own = Vec::new();
    let mut entry = None;
    for call in calls.iter().filter(|call| seeds.files.contains(&call.place.file)) {
        if call.is_from_another_file {
            entry = Some(call);
        }
        if seeds.functions.is_empty() || seeds.functions.contains(&call.place.name) {
            own.push(input_of(entry.unwrap_or(call)));
        }
    }
    let own = distinct(own);
    let varied: Vec<_> = own.iter().map(|input| with_one_changed(suite, input, neighbours)).collect();
    let longest = varied.iter().map(Vec::len).max().unwrap_or(0);
    let in_turn = (0..longest).flat_map(|at| varied.iter().filter_map(move |inputs| inputs.get(at)));
    distinct(own.iter().chain(in_turn).cloned())
}

pub(super) fn shrink(suite: &mut Suite, input: &Input) -> Vec<Input> {
    let mut smaller = distinct(with_one_changed(suite, input, lesser));
    smaller.sort_by_key(Input::size);
    smaller
}

pub(super) fn outcome(suite: &mut Suite, input: &Input) -> Option<String> {
    words(suite, input).map(|it| if it.raises { format!("raises {}", it.key) } else { it.key })
}

/// As in the Python runtime, an error is an answer only if it comes from a `raise`.
pub(super) fn words(suite: &mut Suite, input: &Input) -> Option<Words> {
    let (file, call) = parts(&input.0);
    let value = evaluate(suite, file, call);
    let (result, key) = match &value {
        Ok(Value::Float(number)) if number.fract() == 0.0 => {
            (format!("{number:?}"), format!("{}", number + 0.0))
        }
        Ok(value) if value.is_data() => (value.repr(), value.repr()),
        Err(failure) if suite.python.was_raised(failure) => (failure.kind.clone(), failure.kind.clone()),
        _ => return None,
    };
    Some(Words {
        input: call.into(),
        shown: None,
        module: module_name(file),
        imports: call.split('(').take(1).map(String::from).collect(),
        given: Vec::new(),
        result,
        key,
        raises: value.is_err(),
        is_inexact: matches!(value, Ok(Value::Float(_))),
    })
}

pub(super) fn sentence(suite: &mut Suite, input: &Input) -> String {
    format!("`{}` {}", parts(&input.0).1, predicate(outcome(suite, input).as_deref()))
}

pub(super) fn departures(suite: &mut Suite, answers: &[Answered]) -> Departures {
    let mut found = Departures::default();
    for (at, answer) in answers.iter().enumerate() {
        let input = Input(answer.call.clone());
        if outcome(suite, &input).as_ref() == Some(&answer.outcome) {
            continue;
        }
        let example =
            format!("{}, where the reference {}", sentence(suite, &input), predicate(Some(&answer.outcome)));
        if found.differing.is_empty() || example.len() < found.example.len() {
            found.example = example;
        }
        found.differing.push(at);
    }
    found
}

fn predicate(outcome: Option<&str>) -> String {
    match outcome {
        None => "fails".into(),
        Some(error) if error.starts_with("raises ") => error.into(),
        Some(value) => format!("gives {value}"),
    }
}

fn evaluate(suite: &mut Suite, file: &str, code: &str) -> Outcome<Value> {
    suite.python.trace = Trace::new("", STEPS_FOR_AN_INPUT);
    let module = suite.python.load(file)?;
    let tree = PYTHON.parse(format!("({code})"));
    let expression = tree.root().descendants().find(|node| node.is(Kind::Brackets)).unwrap_or(tree.root());
    suite.python.evaluate_in(module, expression)
}

fn with_one_changed(suite: &mut Suite, input: &Input, change: fn(&Value) -> Vec<Value>) -> Vec<Input> {
    let (file, code) = parts(&input.0);
    let tree = PYTHON.parse(code.into());
    let call = tree.root().descendants().find(|node| node.role() == Role::Value);
    let mut changed = Vec::new();
    for argument in call.map(|call| call.arguments()).unwrap_or_default() {
        let (before, after) = (&code[..argument.start()], &code[argument.end()..]);
        for other in evaluate(suite, file, argument.text()).iter().flat_map(change) {
            changed.push(Input(format!("{file}::{before}{}{after}", other.repr())));
        }
    }
    changed
}

fn distinct(inputs: impl IntoIterator<Item = Input>) -> Vec<Input> {
    let mut seen = std::collections::HashSet::new();
    inputs.into_iter().filter(|input| seen.insert(input.0.clone())).take(MOST_INPUTS).collect()
}

fn neighbours(value: &Value) -> Vec<Value> {
    match value {
        Value::Bool(value) => vec![Value::Bool(!value)],
        Value::Int(n) => [n.saturating_add(1), n.saturating_sub(1), n.saturating_mul(2), n / 2, 0, 1]
            .map(Value::Int)
            .into(),
        Value::Float(x) => [x + 0.5, x * 2.0, x / 2.0, 0.0].map(Value::Float).into(),
        Value::Text(text) => {
            let others = [text.to_uppercase(), format!("{text}a"), format!(" {text} "), String::new()];
            others.into_iter().map(Value::text).chain(lesser(value)).collect()
        }
        Value::List(items) => {
            let items = items.borrow();
            let mut lists =
                vec![items.iter().rev().cloned().collect(), [&items[..], &items[..]].concat(), vec![]];
            for first in items.first().map(neighbours).unwrap_or_default() {
                lists.push([&[first], &items[1..]].concat());
            }
            lists.into_iter().map(Value::list).chain(lesser(value)).collect()
        }
        _ => Vec::new(),
    }
}

/// Nothing becomes empty or zero: the function may not be meant for that.
fn lesser(value: &Value) -> Vec<Value> {
    let items = value.items().unwrap_or_default();
    match value {
        Value::Int(n) if n.unsigned_abs() > 1 => vec![Value::Int(n / 2), Value::Int(n - n.signum())],
        Value::Text(_) | Value::List(_) if items.len() > 1 => {
            (0..items.len()).map(|at| value.like([&items[..at], &items[at + 1..]].concat())).collect()
        }
        _ => Vec::new(),
    }
}
