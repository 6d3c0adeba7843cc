//! Writing scenarios as a file of tests.

use regreen_backend::{Compiled, CompiledScenario, Mistake, Scenarios};
use regreen_core::{Action, Verb, file_of};
use regreen_syntax::{Kind, PYTHON};

use super::python::{module_name, syntax_error};

pub(super) fn compile(scenarios: &Scenarios) -> Compiled {
    let mut text = String::from("import pytest\n");
    let mut outcomes = Vec::new();
    for (at, (title, actions)) in scenarios.all.iter().enumerate() {
        let codes = match (0..actions.len()).map(|step| code_of(actions, step)).collect::<Result<Vec<_>, _>>()
        {
            Ok(codes) => codes,
            Err(mistake) => {
                outcomes.push(CompiledScenario::Refused { mistake });
                continue;
            }
        };
        let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name = format!("test_{}_{}", at + 1, words.collect::<Vec<_>>().join("_").to_lowercase());
        text += &format!("\n\ndef {name}():\n");
        let mut steps = Vec::new();
        for (step, code) in codes.iter().enumerate().filter(|(_, code)| !code.is_empty()) {
            steps.push((text.lines().count() as u32 + 1, step));
            text += &indented(code);
        }
        if steps.is_empty() {
            text += &indented("pass");
        }
        outcomes.push(CompiledScenario::Test { name, steps });
    }
    let path = scenarios.fresh_stem() + ".py";
    Compiled { path, text: text.into(), scenarios: outcomes, inline_tests: [].into() }
}

fn code_of(actions: &[Action], step: usize) -> Result<String, Mistake> {
    let Action { verb, code } = &actions[step];
    let refuse = |message: &str| Err(Mistake { scenario: 0, step, message: message.into() });
    let written = match (verb, actions.get(step + 1)) {
        (Verb::SetUp, _) => format!("from {} import *", module_name(file_of(code))),
        (Verb::Given, _) => code.clone(),
        (Verb::When, Some(Action { verb: Verb::Raises, code: kind })) => {
            format!("with pytest.raises({kind}):\n{}", indented(code))
        }
        (Verb::When, _) => before_the_last_expression("result = ", code),
        (Verb::Returns, _) => format!("assert result == {}", operand(code)),
        (Verb::Not, _) => format!("assert result != {}", operand(code)),
        (Verb::Holds, _) => before_the_last_expression("assert ", code),
        (Verb::Raises | Verb::RaisesNothing, _) => String::new(),
        (Verb::Fixtures | Verb::Only, _) => return refuse("the fake backend has no fixtures and no fields"),
    };
    if syntax_error(&PYTHON.parse(format!("{written}\n"))).is_some() {
        return refuse("its code is not valid Python");
    }
    Ok(written)
}

fn before_the_last_expression(prefix: &str, code: &str) -> String {
    let tree = PYTHON.parse(code.into());
    match tree.root().children().last().filter(|last| last.is(Kind::Evaluate)) {
        Some(last) => format!("{}{prefix}{}", &code[..last.start()], last.text()),
        None => code.into(),
    }
}

/// In brackets, if it would not bind tightly enough beside `==`.
fn operand(code: &str) -> String {
    let tree = PYTHON.parse(format!("_ == {code}"));
    let sides = tree.root().descendants().nth(2).and_then(|node| node.binary());
    if sides.is_some_and(|(_, _, right)| right.text() == code) { code.into() } else { format!("({code})") }
}

fn indented(code: &str) -> String {
    code.lines().map(|line| format!("    {line}\n")).collect()
}
