//! Calls that no test makes. The call of an [`Input`] is `file::call`, where the call is code with literal arguments.

use std::ops::Range;

use regreen_backend::{Answered, Departures, Distance, Input, Returned, Seeds, Words};
use regreen_core::parts;
use regreen_syntax::{Kind, PYTHON, Role};

use super::python::{Entered, MOST_STEPS, Outcome, Trace, Value, module_name};
use super::suite::Suite;

const MOST_INPUTS: usize = 60;
const STEPS_FOR_AN_INPUT: u64 = 2000;

pub(super) fn call_of(call: &Entered) -> String {
    format!("{}::{}({})", call.place.file, call.place.name, call.arguments.join(", "))
}

/// The calls that a test makes into the seeds' files.
fn calls_in(suite: &mut Suite, test: &str, seeds: &Seeds) -> Vec<Entered> {
    suite.python.entered = Some(Vec::new());
    drop(suite.run(test, MOST_STEPS));
    let mut calls = suite.python.entered.take().unwrap_or_default();
    calls.retain(|call| seeds.files.contains(&call.place.file));
    calls
}

/// The tests' own calls, then each with one argument changed.
pub(super) fn vary(suite: &mut Suite, seeds: &Seeds) -> Vec<Input> {
    let mut tests = seeds.tests.clone();
    if tests.is_empty() {
        tests.extend(suite.collection.tests.iter().map(|test| test.id.clone()));
    }
    let mut own = Vec::new();
    for test in tests {
        let mut entry = None;
        for call in &calls_in(suite, &test, seeds) {
            if call.is_from_another_file {
                entry = Some(call);
            }
            if seeds.functions.is_empty() || seeds.functions.contains(&call.place.name) {
                let call = call_of(entry.unwrap_or(call));
                own.push(Input { call, test: test.clone(), seed: own.len(), distance: Distance::Own });
            }
        }
    }
    let own = distinct(own);
    distinct([own.clone(), around(suite, &own)].concat())
}

pub(super) fn around(suite: &mut Suite, calls: &[Input]) -> Vec<Input> {
    let varied: Vec<_> = calls.iter().map(|input| with_one_changed(suite, input, neighbours)).collect();
    let longest = varied.iter().map(Vec::len).max().unwrap_or(0);
    let in_turn = (0..longest).flat_map(|at| varied.iter().filter_map(move |inputs| inputs.get(at)));
    distinct(in_turn.filter(|it| calls.iter().all(|own| own.call != it.call)).cloned())
}

/// Each call with one argument of another.
pub(super) fn crossed(calls: &[Input]) -> Vec<Input> {
    let mut found = Vec::new();
    for (input, lender) in calls.iter().flat_map(|a| calls.iter().map(move |b| (a, b))) {
        let ((file, code), other) = (parts(&input.call), parts(&lender.call).1);
        for (own, borrowed) in arguments_in(code).into_iter().zip(arguments_in(other)) {
            let call = format!("{file}::{}{}{}", &code[..own.start], &other[borrowed], &code[own.end..]);
            found.push(Input { call, distance: Distance::Crossed, ..input.clone() });
        }
    }
    distinct(found.into_iter().filter(|it| calls.iter().all(|own| own.call != it.call)))
}

fn arguments_in(code: &str) -> Vec<Range<usize>> {
    let tree = PYTHON.parse(code.into());
    let call = tree.root().descendants().find(|node| node.role() == Role::Value);
    call.map(|call| call.arguments()).unwrap_or_default().iter().map(|it| it.range()).collect()
}

pub(super) fn results(suite: &mut Suite, seeds: &Seeds) -> Vec<Returned> {
    let mut results = Vec::new();
    for test in &seeds.tests {
        for call in calls_in(suite, test, seeds).iter().filter(|it| seeds.functions.contains(&it.place.name))
        {
            let result = outcome(suite, &call_of(call)).unwrap_or("an error".into());
            results.push(Returned { test: test.clone(), function: call.place.name.clone(), result });
        }
    }
    results
}

pub(super) fn shrink(suite: &mut Suite, input: &Input) -> Vec<Input> {
    let mut smaller = distinct(with_one_changed(suite, input, lesser));
    smaller.sort_by_key(Input::size);
    smaller
}

pub(super) fn outcome(suite: &mut Suite, input: &str) -> Option<String> {
    words(suite, input).map(|it| if it.raises { format!("raises {}", it.key) } else { it.key })
}

/// As in the Python runtime, an error is an answer only if it comes from a `raise`.
pub(super) fn words(suite: &mut Suite, input: &str) -> Option<Words> {
    let (file, call) = parts(input);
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

pub(super) fn sentence(suite: &mut Suite, input: &str) -> String {
    format!("`{}` {}", parts(input).1, predicate(outcome(suite, input).as_deref()))
}

pub(super) fn departures(suite: &mut Suite, answers: &[Answered]) -> Departures {
    let mut found = Departures::default();
    for (at, answer) in answers.iter().enumerate() {
        if outcome(suite, &answer.call).as_ref() == Some(&answer.outcome) {
            continue;
        }
        let example = format!(
            "{}, where the reference {}",
            sentence(suite, &answer.call),
            predicate(Some(&answer.outcome))
        );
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
    let (file, code) = parts(&input.call);
    let mut changed = Vec::new();
    for argument in arguments_in(code) {
        let (before, after) = (&code[..argument.start], &code[argument.end..]);
        for other in evaluate(suite, file, &code[argument]).iter().flat_map(change) {
            changed.push(input.with_call(format!("{file}::{before}{}{after}", other.repr())));
        }
    }
    changed
}

fn distinct(inputs: impl IntoIterator<Item = Input>) -> Vec<Input> {
    let mut seen = std::collections::HashSet::new();
    inputs.into_iter().filter(|input| seen.insert(input.call.clone())).take(MOST_INPUTS).collect()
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
