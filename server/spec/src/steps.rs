//! The step vocabulary.

use regreen_core::{Action, Verb};

use crate::gherkin::{Step, StepKind};

/// Each verb's keyword, and the words before and after its code.
const PHRASES: [(Verb, StepKind, &str, &str); 10] = [
    (Verb::SetUp, StepKind::Given, "the set-up of ", ""),
    (Verb::Fixtures, StepKind::Given, "the fixtures ", ""),
    (Verb::Given, StepKind::Given, "", ""),
    (Verb::When, StepKind::When, "I call ", ""),
    (Verb::Returns, StepKind::Then, "it returns ", ""),
    (Verb::Raises, StepKind::Then, "it raises ", ""),
    (Verb::Holds, StepKind::Then, "", " holds"),
    (Verb::RaisesNothing, StepKind::Then, "it raises nothing", ""),
    (Verb::Not, StepKind::Then, "not ", ""),
    (Verb::Only, StepKind::Then, "only ", " matter"),
];

/// The error says what could stand there.
pub(crate) fn read(step: &Step) -> Result<Action, String> {
    let known = || PHRASES.iter().filter(|(_, kind, ..)| *kind == step.kind);
    let is = |text: &str, words: &str| text.trim().trim_end_matches(':').eq_ignore_ascii_case(words.trim());
    if !step.table.is_empty() {
        return Err("No step takes a table. Put the rows under `Examples:` in a scenario outline.".into());
    }
    if let Some(code) = &step.doc_string {
        let named =
            known().find(|(verb, _, before, _)| *verb != Verb::RaisesNothing && is(&step.text, before));
        let verb = named.map(|(verb, ..)| *verb).unwrap_or(match step.kind {
            StepKind::Given => Verb::Given,
            StepKind::When => Verb::When,
            StepKind::Then => Verb::Holds,
        });
        return action(verb, code);
    }
    if let Some((before, code, after)) = split(&step.text) {
        let after = if is(after, "matters") { "matter" } else { after };
        let phrase = known()
            .find(|phrase| phrase.0 != Verb::RaisesNothing && is(before, phrase.2) && is(after, phrase.3));
        if let Some((verb, ..)) = phrase {
            return action(*verb, code.trim());
        }
    } else if known().any(|(verb, _, words, _)| *verb == Verb::RaisesNothing && is(&step.text, words)) {
        return Ok(Action { verb: Verb::RaisesNothing, code: String::new() });
    }
    let phrases: Vec<String> = known().map(|(verb, ..)| inline(*verb, "CODE")).collect();
    let shown = regreen_core::secrets::shortened(&step.text, 80);
    Err(format!(
        "Unknown step \"{shown}\". After {:?}, write {}, or any words with the code in a doc string below.",
        step.kind,
        phrases.join(", ")
    ))
}

/// The text of every step, with this code.
pub fn phrases(code: &str) -> Vec<String> {
    PHRASES.iter().map(|(verb, ..)| inline(*verb, code)).collect()
}

pub(crate) fn kind_of(verb: Verb) -> StepKind {
    phrase(verb).1
}

/// A step's text, for code on one line.
pub(crate) fn inline(verb: Verb, code: &str) -> String {
    let (_, _, before, after) = phrase(verb);
    match verb {
        Verb::RaisesNothing => before.into(),
        _ if code.starts_with('`') || code.ends_with('`') => format!("{before}` {code} `{after}"),
        _ => format!("{before}`{code}`{after}"),
    }
}

/// A step's text, for code in a doc string.
pub(crate) fn above_a_doc_string(verb: Verb) -> &'static str {
    match verb {
        Verb::Given => "this code",
        Verb::When => "I run",
        Verb::Holds => "this holds",
        _ => phrase(verb).2.trim(),
    }
}

fn phrase(verb: Verb) -> (Verb, StepKind, &'static str, &'static str) {
    *PHRASES.iter().find(|phrase| phrase.0 == verb).expect("every verb has a phrase")
}

fn action(verb: Verb, code: &str) -> Result<Action, String> {
    if code.trim().is_empty() {
        return Err("This step's code is empty. Write it, or remove the step.".into());
    }
    Ok(Action { verb, code: code.into() })
}

/// The code runs from the first backticks to the last, so it may hold backticks itself.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let (first, last) = (text.find('`')?, text.rfind('`')?);
    (first < last).then(|| (&text[..first], text[first..=last].trim_matches('`'), &text[last + 1..]))
}
