//! Choosing the few generated inputs that show a person what a patch changes and what it leaves.

use std::collections::HashSet;

use regreen_backend::{Distance, Input};
use regreen_core::{Result, timed};
use regreen_search::Candidate;

use super::contrast::{Contrast, Pair};
use super::examination::Examination;
use super::poll::Poll;
use crate::diagnosis::Diagnosis;
use crate::screen::Screening;
use crate::specify::VariedRow;

/// Of those that change, and of those that stay.
const MOST_ROWS: usize = 3;
/// Not every call can be written as code.
const MOST_TRIED: usize = 5;
/// A longer call and result take more than a glance.
const LONGEST: usize = 120;

/// Those that change come first. Where running a patch takes a build, only one that was examined gets any.
pub(crate) fn rows_for<'l>(
    candidate: &Candidate,
    examination: Option<&Examination>,
    diagnosis: &Diagnosis,
    poll: &mut Poll<'l>,
    screening: &mut Screening<'l>,
) -> Result<Vec<VariedRow>> {
    let is_cheap = screening.can_swap(candidate) && !diagnosis.project.backend.costs().builds_batches;
    let inputs = match examination.and_then(|it| it.contrast.as_ref()) {
        _ if !poll.has_specs() => Vec::new(),
        Some(contrast) => telling(contrast),
        None if is_cheap => telling(&Contrast::at_a_glance(candidate, &diagnosis.red, poll, screening)?),
        None => Vec::new(),
    };
    if inputs.is_empty() {
        return Ok(Vec::new());
    }
    let describe =
        || poll.ask(screening, &[None, Some(candidate)], |worker, batch| worker.describe(batch, &inputs));
    let mut lists = timed(format_args!("write the generated rows"), describe)?;
    let both = lists.remove(0).into_iter().zip(lists.remove(0));
    let rows = both.filter_map(|(before, after)| Some(VariedRow { before: before?, after: after? }));
    let (changed, kept): (Vec<_>, Vec<_>) = rows
        .filter(|row| row.after.input.len() + row.after.result.len() <= LONGEST)
        .partition(VariedRow::changes);
    Ok(changed.into_iter().take(MOST_ROWS).chain(kept.into_iter().take(MOST_ROWS)).collect())
}

/// A change that nothing asked for matters most, and then what stays right beside the failing input.
fn telling(contrast: &Contrast) -> Vec<Input> {
    let unasked = shortest(contrast.unnoticed.iter().chain(contrast.strays(Distance::Near)), 1);
    let beside = shortest(contrast.steady_family.iter(), 2);
    let elsewhere =
        contrast.neighbours.iter().filter(|it| it.input.distance == Distance::Near && !it.differs());
    [unasked, shortest(contrast.family.iter(), MOST_TRIED), beside, shortest(elsewhere, MOST_TRIED)].concat()
}

/// Each with a result of its own, as far as there are such.
fn shortest<'p>(pairs: impl Iterator<Item = &'p Pair>, most: usize) -> Vec<Input> {
    let mut pairs: Vec<&Pair> = pairs.filter(|it| it.after.is_some()).collect();
    pairs.sort_by_key(|it| it.input.size());
    let mut results = HashSet::new();
    let (new, repeated): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|it| results.insert(&it.after));
    new.into_iter().chain(repeated).take(most).map(|it| it.input.clone()).collect()
}
