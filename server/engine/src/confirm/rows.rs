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
/// Of those that should stay and do not.
const MOST_SPOILT: usize = 2;
/// Not every call can be written as code.
const MOST_TRIED: usize = 5;
/// A longer call and result take more than a glance.
const LONGEST: usize = 120;

/// Where running a patch takes a build, only one that was examined gets any.
pub(crate) fn rows_for<'l>(
    candidate: &Candidate,
    examination: Option<&Examination>,
    diagnosis: &Diagnosis,
    poll: &mut Poll<'l>,
    screening: &mut Screening<'l>,
) -> Result<Vec<VariedRow>> {
    let is_cheap = screening.can_swap(candidate) && !diagnosis.project.backend.costs().builds_batches;
    let illustrating = match examination.and_then(|it| it.contrast.as_ref()) {
        _ if !poll.has_specs() => Vec::new(),
        Some(contrast) => telling(contrast),
        None if is_cheap => telling(&Contrast::at_a_glance(candidate, &diagnosis.red, poll, screening)?),
        None => Vec::new(),
    };
    let flaw = examination.and_then(|it| it.doubt.as_ref()).filter(|it| it.is_a_side_effect());
    let spoilt = flaw.map_or(&[][..], |it| &it.inputs[..it.inputs.len().min(MOST_SPOILT)]);
    let inputs = [spoilt, &illustrating].concat();
    if inputs.is_empty() {
        return Ok(Vec::new());
    }
    let describe =
        || poll.ask(screening, &[None, Some(candidate)], |worker, batch| worker.describe(batch, &inputs));
    let mut lists = timed(format_args!("write the generated rows"), describe)?;
    let both = lists.remove(0).into_iter().zip(lists.remove(0)).enumerate();
    let rows = both.filter_map(|(at, (before, after))| {
        Some(VariedRow { before: before?, after: after?, should_stay: at < spoilt.len() })
    });
    let mut calls = HashSet::new();
    let (new, old): (Vec<_>, Vec<_>) = rows
        .filter(|row| row.after.input.len() + row.after.result.len() <= LONGEST)
        .filter(|row| calls.insert(row.after.input.clone()))
        .partition(|row| row.changes() && !row.should_stay);
    Ok(new.into_iter().take(MOST_ROWS).chain(old.into_iter().take(MOST_ROWS)).collect())
}

/// Of the inputs that stay, those right beside the failing one say most.
fn telling(contrast: &Contrast) -> Vec<Input> {
    let beside = shortest(contrast.steady_family.iter(), 2);
    let elsewhere =
        contrast.neighbours.iter().filter(|it| it.input.distance == Distance::Near && !it.differs());
    [shortest(contrast.family.iter(), MOST_TRIED), beside, shortest(elsewhere, MOST_TRIED)].concat()
}

/// Each with a result of its own, as far as there are such.
fn shortest<'p>(pairs: impl Iterator<Item = &'p Pair>, most: usize) -> Vec<Input> {
    let mut pairs: Vec<&Pair> = pairs.filter(|it| it.after.is_some()).collect();
    pairs.sort_by_key(|it| it.input.size());
    let mut results = HashSet::new();
    let (new, repeated): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|it| results.insert(&it.after));
    new.into_iter().chain(repeated).take(most).map(|it| it.input.clone()).collect()
}
