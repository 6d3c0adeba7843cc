//! Writing the steps of a scenario in the language of its tests.

use std::collections::BTreeSet;

use regreen_core::{Action, Verb, file_of};
use regreen_syntax::Grammar;

use super::files::module_of;
use crate::worker::Words;

const NONE_OF: &str = "result not in [";

/// The steps that lead up to a call whose possible results are `results`.
pub fn steps_before(results: &[&Words]) -> Vec<Action> {
    let imports: BTreeSet<&str> = results.iter().flat_map(|it| &it.imports).map(String::as_str).collect();
    let mut steps = Vec::new();
    if !imports.is_empty() {
        steps.push(import(&results[0].module, &Vec::from_iter(imports).join(", ")));
    }
    steps.extend(results[0].given.iter().cloned());
    steps
}

/// The steps that make a call and expect one result.
pub fn steps_that_expect(call: &str, expected: &Words) -> Vec<Action> {
    let Words { result, raises, is_inexact, .. } = expected;
    let mut steps = Vec::new();
    if *is_inexact {
        steps.push(import("math", "isclose"));
    }
    steps.push(step(Verb::When, call));
    steps.push(match (raises, is_inexact) {
        (true, _) => step(Verb::Raises, result),
        (_, true) => step(Verb::Holds, &format!("isclose(result, {result})")),
        _ => step(Verb::Returns, result),
    });
    steps
}

/// The steps that make a call and rule results out, and the results that they do rule out. `tests` give the language.
pub fn steps_that_rule_out<'w>(
    call: &str,
    wrong: &[&'w Words],
    tests: &[String],
) -> (Vec<Action>, Vec<&'w str>) {
    let can_catch = tests.iter().all(|it| Grammar::of(file_of(it)).is_none_or(|it| it == Grammar::Python));
    let results: Vec<&str> =
        wrong.iter().filter(|it| can_catch || !it.raises).map(|it| &*it.result).collect();
    if can_catch {
        // The right behaviour may well be an error.
        let call = format!("try:\n    result = {call}\nexcept Exception as error:\n    result = type(error)");
        let claim = format!("{NONE_OF}{}]", results.join(", "));
        return (vec![step(Verb::When, &call), step(Verb::Holds, &claim)], results);
    }
    let mut steps = vec![step(Verb::When, call), step(Verb::RaisesNothing, "")];
    steps.extend(results.iter().map(|result| step(Verb::Not, result)));
    (steps, results)
}

/// Whether the steps are like those of [`steps_that_rule_out`].
pub fn only_rule_out(steps: &[Action]) -> bool {
    steps.iter().all(|step| match step.verb {
        Verb::Returns | Verb::Raises => false,
        Verb::Holds => step.code.starts_with(NONE_OF),
        _ => true,
    })
}

/// The steps that call a definition with no arguments, for a person to complete.
pub fn steps_that_call(path: &str, symbol: &str) -> Vec<Action> {
    let Some(outermost) = symbol.split('.').next().filter(|it| !it.is_empty()) else {
        return vec![step(Verb::When, "the_function()")];
    };
    let import = module_of(path).map(|module| import(&module, outermost));
    import.into_iter().chain([step(Verb::When, &format!("{symbol}()"))]).collect()
}

fn import(module: &str, names: &str) -> Action {
    step(Verb::Given, &format!("from {module} import {names}"))
}

fn step(verb: Verb, code: &str) -> Action {
    Action { verb, code: code.into() }
}
