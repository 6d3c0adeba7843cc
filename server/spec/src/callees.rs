//! The functions that a spec is about.

use regreen_core::{Verb, words_in};
use regreen_syntax::{Kind, PYTHON, Role};

use crate::{Scenario, Spec};

/// The name of the project's function that each scenario calls.
pub fn functions_called(spec: &Spec) -> Vec<String> {
    let of_one = |scenario: &Scenario| {
        let given = scenario.actions.iter().filter(|it| it.verb == Verb::Given);
        let known: Vec<&str> = given.flat_map(|it| words_in(&it.code)).collect();
        let tree = PYTHON.parse(scenario.actions.iter().rfind(|it| it.verb == Verb::When)?.code.clone());
        let mut callees = tree.root().descendants().filter(|it| it.role() == Role::Callee);
        let is_the_projects = |callee: &regreen_syntax::Node| {
            let first = callee.text().split(['.', '(']).next().unwrap_or_default();
            let gives_an_object =
                first.starts_with(char::is_uppercase) || !callee.descendants().any(|it| it.is(Kind::Call));
            (known.contains(&first) || spec.is_in_braces()) && gives_an_object
        };
        let name = callees.find(is_the_projects)?.text().rsplit('.').next()?;
        name.chars().all(|c| c.is_alphanumeric() || c == '_').then(|| name.to_owned())
    };
    let mut names: Vec<String> = spec.scenarios.iter().filter_map(of_one).collect();
    names.sort_unstable();
    names.dedup();
    names
}
