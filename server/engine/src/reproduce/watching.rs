//! What the failing tests run, as a worker sees it.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use regreen_backend::Backend;
use regreen_backend::conventions::is_a_hang;
use regreen_core::{Error, Observation, Observed, Result, Status, TestResult};

use super::flakiness::{Flakiness, passes_when_repeated};
use super::observer::{Isolation, Observer};
use crate::snapshot::Project;

const REPEATS: usize = 24;

/// What tests were seen to run.
pub(super) struct Covered {
    pub failing: Vec<Observed>,
    pub others: Vec<Observed>,
    /// Its tests are in the two lists.
    pub observation: Observation,
    /// A warm worker shows the same failure as a fresh process.
    pub is_from_a_worker: bool,
}

/// Gets the tests to fail as they did cold, by ever slower means. `seen` and `others` are from the first look.
pub(super) fn watch(
    project: &Project,
    observer: &mut Observer,
    failed: &[TestResult],
    mut seen: Observation,
    others: Option<Observation>,
) -> Result<Result<Covered, Flakiness>> {
    let is_streamed = project.backend.costs().is_streamed();
    let is_faithful = |seen: &Observation| is_faithful(project.backend(), seen, failed);
    let is_red: HashSet<&String> = failed.iter().map(|result| &result.id).collect();
    let mut passing: Vec<Observed> =
        seen.tests.iter().filter(|test| !is_red.contains(&test.id)).cloned().collect();

    if !is_faithful(&seen) {
        seen = unless_it_breaks(observer.study(failed, Isolation::InAFork))?;
    }
    // Where no worker will screen, none will repeat the unpatched targets either.
    if is_streamed
        && (project.request.cold || !is_faithful(&seen))
        && let Some(test) = wavering(project, observer, failed)?
    {
        return Ok(Err(Flakiness::by_chance(&test)));
    }
    let mut is_from_a_worker = is_faithful(&seen);
    if !is_from_a_worker && let Some(how) = passes_when_repeated(project, failed)? {
        return Ok(Err(how));
    }
    if !is_from_a_worker && is_streamed {
        seen = unless_it_breaks(observer.study(failed, Isolation::InPlace))?;
        passing.clear();
    } else {
        let done: Vec<Observed> =
            failed.iter().map(Observed::from_the_report).chain(passing.clone()).collect();
        let more = match others.map_or_else(|| observer.others(&failed[0].id, &done), Ok) {
            Err(Error::Runner { .. }) => {
                is_from_a_worker = false;
                Observation::default()
            }
            other => other?,
        };
        observer.worker.restore_tree()?;
        passing.extend(more.tests);
        seen.names.extend(more.names);
        seen.once = more.once;
    }
    if !is_streamed {
        // The suite has run, and a worker that runs tests one by one may have got another result.
        let agrees =
            |warm: &Observed, cold: Status| cold != Status::Skipped && cold.is_red() == warm.status.is_red();
        project.baseline.peek(|suite| {
            passing.retain(|warm| suite.status(&warm.id).is_some_and(|cold| agrees(warm, cold)))
        });
    }

    let watched = by_id(&seen);
    let observed =
        |cold: &TestResult| match watched.get(&cold.id).copied().filter(|warm| warm.status.is_red()) {
            Some(warm) if is_streamed => warm.clone(),
            Some(warm) => Observed { failure: cold.failure.clone(), ..warm.clone() },
            None => Observed::from_the_report(cold),
        };
    let failing = failed.iter().map(observed).collect();
    let observation = Observation { tests: Vec::new(), ..seen };
    Ok(Ok(Covered { failing, others: passing, observation, is_from_a_worker }))
}

/// Whether the first test was reached, and all that were reached failed the way that they did cold.
fn is_faithful(backend: &dyn Backend, seen: &Observation, failed: &[TestResult]) -> bool {
    let seen = by_id(seen);
    let is_alike = |warm: &Observed, cold: &TestResult| {
        // Only there does a worker describe a failure in the runner's words.
        if backend.costs().is_streamed() { fails_alike(warm, cold) } else { warm.status.is_red() }
    };
    seen.contains_key(&failed[0].id)
        && failed.iter().all(|cold| seen.get(&cold.id).is_none_or(|warm| is_alike(warm, cold)))
}

fn fails_alike(warm: &Observed, cold: &TestResult) -> bool {
    let kinds = [&warm.failure, &cold.failure].map(|failure| failure.as_ref().map(|it| it.kind.as_str()));
    let is_same_kind = kinds[0] == kinds[1] || kinds.iter().all(|kind| kind.is_some_and(is_a_hang));
    let both_hang = warm.status == Status::Unfinished && cold.status == Status::Unfinished;
    both_hang || (warm.status.is_red() && is_same_kind)
}

/// A test that passes in some forks and fails in others.
fn wavering(project: &Project, observer: &mut Observer, failed: &[TestResult]) -> Result<Option<String>> {
    let until = Instant::now() + project.request.share_of_the_budget(30);
    let mut has_passed = HashMap::new();
    for _ in (0..REPEATS).take_while(|repeat| *repeat < 2 || Instant::now() < until) {
        for test in observer.study(failed, Isolation::InAFork)?.tests {
            let passes = test.status == Status::Passed;
            if test.status == Status::Unfinished {
                return Ok(None);
            } else if *has_passed.entry(test.id.clone()).or_insert(passes) != passes {
                return Ok(Some(test.id));
            }
        }
    }
    observer.worker.restore_tree()?;
    Ok(None)
}

/// A worker that dies has seen nothing.
fn unless_it_breaks(seen: Result<Observation>) -> Result<Observation> {
    match seen {
        Err(Error::Runner { .. }) => Ok(Observation::default()),
        other => other,
    }
}

/// The first run of each test.
fn by_id(seen: &Observation) -> HashMap<&String, &Observed> {
    seen.tests.iter().rev().map(|test| (&test.id, test)).collect()
}
