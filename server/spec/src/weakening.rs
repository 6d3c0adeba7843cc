//! Whether a feature that was mended so that it runs still expects all that it did.

use regreen_core::Verb;

use crate::gherkin::{Definition, Instance, Step, StepKind, parse};
use crate::steps;

/// Whether [`weakening`] can compare it: it is Gherkin, whatever its steps say.
pub fn is_gherkin(text: &str) -> bool {
    instances(text).is_some_and(|all| !all.is_empty())
}

/// Says in what way `after` expects less than `before`.
pub fn weakening(before: &str, after: &str) -> Option<String> {
    let (Some(before), Some(after)) = (instances(before), instances(after)) else {
        return Some("it is not Gherkin".into());
    };
    if before.len() != after.len() {
        return Some(format!("it has {} scenarios and rows in place of {}", after.len(), before.len()));
    }
    let of_one = |(old, new): (&Instance, &Instance)| Some(format!("\"{}\" {}", old.name, loss(old, new)?));
    before.iter().zip(&after).find_map(of_one)
}

fn instances(text: &str) -> Option<Vec<Instance>> {
    let feature = parse(text).ok()?;
    Some(feature.scenarios.iter().flat_map(Definition::instances).collect())
}

fn loss(old: &Instance, new: &Instance) -> Option<String> {
    if old.tags != new.tags {
        return Some("has other tags".into());
    }
    let is_then = |step: &&Step| step.kind == StepKind::Then;
    let mut kept = new.steps.iter().filter(is_then);
    if let Some(lost) =
        old.steps.iter().filter(is_then).find(|old| !kept.any(|new| expects_as_much(old, new)))
    {
        return Some(format!("no longer expects \"{}\"", lost.text));
    }
    let inputs =
        |it: &Instance| it.steps.iter().filter(|step| !is_then(step)).flat_map(literals).collect::<Vec<_>>();
    let passed = inputs(new);
    if let Some(lost) = inputs(old).into_iter().find(|literal| !passed.contains(literal)) {
        return Some(format!("no longer passes {lost}"));
    }
    let assigns_the_result =
        |it: &Instance| it.steps.iter().any(|step| code_of(step).replace(' ', "").starts_with("result="));
    (assigns_the_result(new) && !assigns_the_result(old)).then(|| "sets `result` itself".into())
}

fn expects_as_much(old: &Step, new: &Step) -> bool {
    match (steps::read(old), steps::read(new)) {
        (Ok(old), Ok(new)) => old == new,
        (Ok(_), Err(_)) => false,
        (Err(_), Err(_)) => old.text == new.text,
        // Prose became a step, which must keep the code or the values that the prose had.
        (Err(_), Ok(action)) => {
            let quoted = old.text.split('`').skip(1).step_by(2);
            let needed: Vec<String> = quoted.map(String::from).chain(literals(old)).collect();
            let is_empty =
                action.verb == Verb::RaisesNothing || action.code == "True" && action.verb == Verb::Holds;
            needed.iter().all(|code| action.code.contains(code.as_str()))
                && (!is_empty || old.text.contains("raise"))
        }
    }
}

fn code_of(step: &Step) -> String {
    steps::read(step).map_or_else(|_| step.text.clone(), |action| action.code)
}

/// Its numbers, and the contents of its strings.
fn literals(step: &Step) -> Vec<String> {
    let code = code_of(step);
    let parts: Vec<&str> = code.split(['"', '\'']).collect();
    let strings = parts.iter().skip(1).step_by(2).take((parts.len() - 1) / 2).map(|text| (*text).to_owned());
    let words = parts
        .iter()
        .step_by(2)
        .flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)));
    let numbers = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    numbers.map(|number| number.trim_end_matches('.').to_owned()).chain(strings).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "Feature: F\n @reproduces\n Scenario: S\n  When I call `total([5] * 10)`\n  Then it returns `45`\n  And the fee is 3\n";

    fn after(old: &str, new: &str) -> Option<String> {
        let mended = BEFORE
            .replace("  When", "  Given `import cart`\n  When")
            .replace("the fee is 3", "`cart.fee == 3` holds");
        weakening(BEFORE, &mended.replace(old, new))
    }

    #[test]
    fn imports_names_and_wording_may_be_mended() {
        assert_eq!(after("total", "cart.total"), None);
    }

    #[test]
    fn no_expectation_may_go_or_change() {
        for (old, new, words) in [
            ("`45`", "`50`", "no longer expects"),
            ("it returns `45`", "`45` holds", "no longer expects"),
            ("== 3", "> 0", "the fee is 3"),
            ("* 10", "* 9", "no longer passes 10"),
            ("@reproduces", "@preserves", "other tags"),
            ("  Then", "  And I call `result = 45`\n  Then", "sets `result`"),
            ("holds\n", "holds\n Scenario: T\n  Then `1` holds\n", "2 scenarios"),
        ] {
            assert!(after(old, new).is_some_and(|why| why.contains(words)), "{new}: {:?}", after(old, new));
        }
    }
}
