//! A small input on which the survivors differ, put to a person.

use std::cmp::Reverse;
use std::collections::HashSet;

use regreen_search::Candidate;
use regreen_secrets::holds_a_secret;
use regreen_sketch::WrongPatch;
use regreen_trial::{Input, Result, Step, Words};
use serde::{Deserialize, Serialize};

use super::Poll;
use super::poll::Outcomes;
use crate::jury::texts_of;
use crate::screening::Screening;
use crate::selector::function_of;

const MOST_SHRINKS: usize = 8;
/// So many of the inputs that split them are tried, for one that can be written as code.
const MOST_TRIED: usize = 12;

/// The history keeps it as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// An expression that runs in `module`.
    pub input: String,
    pub module: String,
    /// The first is that of the best patch.
    pub choices: Vec<Choice>,
    /// The functions of the targets.
    pub tests: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    pub words: Words,
    /// The guesses that give it, by their places from 0.
    pub patches: Vec<usize>,
    /// Each of them as it would be kept if it proved wrong.
    #[serde(default)]
    pub(crate) code: Vec<String>,
}

impl Question {
    pub fn text(&self) -> String {
        let results: Vec<String> = self.choices.iter().map(Choice::result).collect();
        let verb = if self.choices.iter().any(|choice| choice.words.raises) { "do" } else { "return" };
        let (last, others) = results.split_last().expect("a question has choices");
        format!("What should `{}` {verb}: {} or {last}?", self.shown_input(), others.join(", "))
    }

    pub(crate) fn shown_input(&self) -> &str {
        self.choices[0].words.shown.as_ref().unwrap_or(&self.input)
    }
}

impl Choice {
    pub fn result(&self) -> String {
        if self.words.raises { format!("raises {}", self.words.result) } else { self.words.result.clone() }
    }
}

/// `None` if no input that splits them can be written as code.
pub(super) fn find<'l>(
    leaders: &[&Candidate],
    targets: &[String],
    poll: &mut Poll<'l>,
    screening: &mut Screening<'l>,
) -> Result<Option<Question>> {
    let known: Vec<Outcomes> = leaders.iter().map(|leader| poll.outcomes_of(leader).to_vec()).collect();
    let mut inputs = splitting(&poll.inputs, &known);
    inputs.truncate(MOST_TRIED);
    let Some((mut input, mut choices)) = first_in_words(&inputs, leaders, poll, screening)? else {
        return Ok(None);
    };
    for _ in 0..MOST_SHRINKS {
        let smaller: Vec<Input> =
            poll.ask(screening, &leaders[..1], Step::Smaller { inputs: [&input] })?.remove(0);
        let mut smaller =
            splitting(&smaller, &poll.ask(screening, leaders, Step::Outcomes { inputs: &smaller })?);
        smaller.truncate(2);
        match first_in_words(&smaller, leaders, poll, screening)? {
            Some(found)
                if found.1.len() >= choices.len()
                    && found.1[0].words.input.len() <= choices[0].words.input.len() =>
            {
                (input, choices) = found
            }
            _ => break,
        }
    }
    let code = |at: &usize| WrongPatch::of(&leaders[*at].summary(), &texts_of(leaders[*at])).text();
    choices.iter_mut().for_each(|choice| choice.code = choice.patches.iter().map(code).collect());
    let mut tests: Vec<String> = targets.iter().map(|id| function_of(id).into()).collect();
    tests.dedup();
    let Words { input, module, .. } = choices[0].words.clone();
    Ok(Some(Question { input, module, choices, tests }))
}

/// Those on which another differs from the first. The more ways one splits them and the shorter it is, the better.
fn splitting(inputs: &[Input], outcomes: &[Outcomes]) -> Vec<Input> {
    let ways = |at: usize| {
        let mut results = outcomes.iter().map(|own| own.get(at).and_then(Option::as_ref)).peekable();
        results.peek().copied().flatten().map_or(0, |_| results.flatten().collect::<HashSet<_>>().len())
    };
    let mut found: Vec<(usize, &Input)> = inputs
        .iter()
        .enumerate()
        .map(|(at, input)| (ways(at), input))
        .filter(|(ways, _)| *ways > 1)
        .collect();
    found.sort_by_key(|(ways, input)| (Reverse(*ways), input.size()));
    found.into_iter().map(|(_, input)| input.clone()).collect()
}

fn first_in_words<'l>(
    inputs: &[Input],
    leaders: &[&Candidate],
    poll: &mut Poll<'l>,
    screening: &mut Screening<'l>,
) -> Result<Option<(Input, Vec<Choice>)>> {
    if inputs.is_empty() {
        return Ok(None);
    }
    let words: Vec<Vec<Option<Words>>> = poll.ask(screening, leaders, Step::Words { inputs })?;
    Ok(inputs.iter().enumerate().find_map(|(at, input)| {
        let (first, mut choices) = (words[0].get(at)?.as_ref()?, Vec::<Choice>::new());
        for (patch, own) in
            words.iter().enumerate().filter_map(|(patch, own)| Some((patch, own.get(at)?.as_ref()?)))
        {
            match choices.iter_mut().find(|choice| choice.words.key == own.key) {
                Some(choice) => choice.patches.push(patch),
                None if own.input == first.input || own.raises => {
                    choices.push(Choice { words: own.clone(), patches: vec![patch], code: Vec::new() })
                }
                None => {}
            }
        }
        // An answer is kept in the project.
        let is_secret = |it: &Choice| holds_a_secret(&serde_json::json!(it.words).to_string());
        (choices.len() > 1 && !choices.iter().any(is_secret)).then(|| (input.clone(), choices))
    }))
}
