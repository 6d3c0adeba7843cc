//! A small input on which the survivors differ from each other or from the old code, put to a person.

use std::cmp::Reverse;
use std::collections::HashSet;

use regreen_backend::{Distance, Input, Words};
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
    let inputs = splitting(&poll.inputs, &known);
    about_one_of(&inputs, &Vec::from_iter(leaders.iter().copied().map(Some)), targets, poll, screening)
}

/// Its first choice is the candidate's result, and its second that of the old code.
pub(super) fn ask_against_the_old_code<'l>(
    candidate: &Candidate,
    inputs: &[Input],
    targets: &[String],
    poll: &mut Poll<'l>,
    screening: &mut Screening<'l>,
) -> Result<Option<Question>> {
    about_one_of(inputs, &[Some(candidate), None], targets, poll, screening)
}

/// `None` among the leaders stands for the old code.
fn about_one_of<'l>(
    inputs: &[Input],
    leaders: &[Option<&Candidate>],
    targets: &[String],
    poll: &mut Poll<'l>,
    screening: &mut Screening<'l>,
) -> Result<Option<Question>> {
    let inputs = &inputs[..inputs.len().min(MOST_TRIED)];
    let Some((mut input, mut choices)) = first_in_words(inputs, leaders, poll, screening)? else {
        return Ok(None);
    };
    // A call that is made of the tests' own arguments is easier to answer than a smaller one.
    let shrinks = if input.distance == Distance::Near { MOST_SHRINKS } else { 0 };
    for _ in 0..shrinks {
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
    let code = |leader: &Candidate| WrongPatch::of(&leader.summary(), &texts_of(leader)).text();
    for choice in &mut choices {
        choice.patches.retain(|at| leaders[*at].is_some());
        choice.code = choice.patches.iter().filter_map(|at| leaders[*at]).map(code).collect();
    }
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
    leaders: &[Option<&Candidate>],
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
