//! A small input on which the survivors differ, put to a person.

use std::cmp::Reverse;
use std::collections::HashSet;

use regreen_backend::{Input, Words};
use regreen_core::secrets::holds_a_secret;
use regreen_core::{Result, function_of};
use regreen_search::Candidate;
use regreen_sketch::WrongPatch;

use super::poll::{Outcomes, Poll};
use crate::edits::texts_of;
use crate::report::{PossibleResult, Question};
use crate::screen::Screening;

const MOST_SHRINKS: usize = 8;
/// So many of the inputs that split them are tried, for one that can be written as code.
const MOST_TRIED: usize = 12;

/// `None` if no input that splits them can be written as code.
pub(super) fn find_a_question<'l>(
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
            poll.ask(screening, &leaders[..1], |worker, batch| worker.shrink(batch, &input))?.remove(0);
        let mut smaller = splitting(
            &smaller,
            &poll.ask(screening, leaders, |worker, batch| worker.evaluate(batch, &smaller))?,
        );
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
) -> Result<Option<(Input, Vec<PossibleResult>)>> {
    if inputs.is_empty() {
        return Ok(None);
    }
    let words: Vec<Vec<Option<Words>>> =
        poll.ask(screening, leaders, |worker, batch| worker.describe(batch, inputs))?;
    Ok(inputs.iter().enumerate().find_map(|(at, input)| {
        let (first, mut choices) = (words[0].get(at)?.as_ref()?, Vec::<PossibleResult>::new());
        for (patch, own) in
            words.iter().enumerate().filter_map(|(patch, own)| Some((patch, own.get(at)?.as_ref()?)))
        {
            match choices.iter_mut().find(|choice| choice.words.key == own.key) {
                Some(choice) => choice.patches.push(patch),
                None if own.input == first.input || own.raises => choices.push(PossibleResult {
                    words: own.clone(),
                    patches: vec![patch],
                    code: Vec::new(),
                }),
                None => {}
            }
        }
        // An answer is kept in the project.
        let is_secret = |it: &PossibleResult| holds_a_secret(&serde_json::json!(it.words).to_string());
        (choices.len() > 1 && !choices.iter().any(is_secret)).then(|| (input.clone(), choices))
    }))
}
