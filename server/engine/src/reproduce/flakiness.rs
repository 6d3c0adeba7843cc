//! Running red tests again, to tell those that no patch should turn green.

use std::time::Duration;

use regreen_backend::{Backend, HashOrder, Job};
use regreen_core::{Cancel, Error, Result, Status, TestResult, listed};
use regreen_workspace::Change;

use super::hash_order::open_hash_order;
use super::red::slowest_failure;
use crate::patience::UntilAHang;
use crate::scheduler::in_parallel;
use crate::snapshot::Project;

pub(crate) struct Flakiness {
    pub test: String,
    pub message: String,
}

impl Flakiness {
    /// `alone` is what the test does on its own. In the suite it does the opposite.
    pub fn by_order(test: &str, alone: Status) -> Self {
        let (here, there) = if alone.is_red() { ("fails", "passes") } else { ("passes", "fails") };
        Self::new(test, &format!("{here} on its own but {there} in the suite"))
    }

    pub fn by_chance(test: &str) -> Self {
        Self::new(test, "passes on some runs and fails on others")
    }

    fn new(test: &str, how: &str) -> Self {
        let message =
            format!("{test} {how}: it is flaky or depends on the order of tests, so nothing was patched.");
        Self { test: test.into(), message }
    }
}

/// Runs some tests cold and unpatched, up to the first that hangs.
pub(super) fn run_alone(
    backend: &dyn Backend,
    tests: &[String],
    limit: Duration,
    cancel: &Cancel,
) -> Result<Vec<TestResult>> {
    let run = backend.run(&Job::only(tests), &mut UntilAHang::new(backend, limit), cancel)?;
    let results: Vec<TestResult> = tests.iter().filter_map(|id| run.results.get(id).cloned()).collect();
    if results.len() == tests.len() || results.iter().any(|result| result.status.is_red()) {
        return Ok(results);
    }
    let run = run.complete()?;
    Err(Error::NoSuchTest {
        id: tests.iter().find(|id| run.status(id).is_none()).cloned().unwrap_or_default(),
        message: format!(
            "The ids of {} change from run to run. Give its parameters fixed ids.",
            listed(tests)
        ),
    })
}

/// For a failure that only one run has shown: whether the test fails each time on its own, and passes there with
/// `patch`, if one is given. So many `lanes` of runs may overlap.
pub(crate) fn fails_each_time(
    backend: &dyn Backend,
    test: &str,
    patch: Option<Vec<Change>>,
    lanes: usize,
    cancel: &Cancel,
) -> Result<bool> {
    const REPEATS: usize = 3;
    let alone = Job { skips_the_type_check: true, may_stop_when_red: true, ..Job::only(&[test.into()]) };
    let mut trials = vec![(Job { is_a_repeat: true, ..alone.clone() }, Status::Failed); REPEATS];
    trials.extend(patch.map(|changes| (Job { changes, ..alone }, Status::Passed)));
    let all_go_as_expected = |trials: &[(Job, Status)]| -> Result<bool> {
        for (job, expected) in trials {
            let mut patience = UntilAHang::new(backend, backend.settings().hang_timeout);
            if backend.run(job, &mut patience, cancel)?.status(test) != Some(*expected) {
                return Ok(false);
            }
        }
        Ok(true)
    };
    let verdicts = in_parallel(trials.chunks(trials.len().div_ceil(lanes)), all_go_as_expected);
    verdicts.into_iter().try_fold(true, |all, one| Ok(all & one?))
}

/// For red tests that no worker repeats: whether one of them passes in a further cold run.
pub(super) fn passes_when_repeated(project: &Project, failed: &[TestResult]) -> Result<Option<Flakiness>> {
    let (backend, costs) = (project.backend(), project.backend.costs());
    let targets: Vec<String> = failed.iter().map(|result| result.id.clone()).collect();
    let slowest = slowest_failure(failed.iter().map(|result| (result.status, result.seconds)));
    let limit = backend.settings().hang_timeout + Duration::from_secs_f64(1.0 + 2.0 * slowest);
    let not_red_in = |job: &Job| -> Result<Option<&String>> {
        let run = backend.run(job, &mut UntilAHang::new(backend, limit), project.cancel())?;
        let run = if costs.is_whole_suite() { run.complete()? } else { run };
        // A run of the whole suite lacks a test only if the test has gone.
        Ok(targets.iter().find(|id| run.status(id).map_or(costs.is_whole_suite(), |status| !status.is_red())))
    };
    let repeats = if costs.is_streamed() { 2 } else { 1 };
    // If the order of a set made the worker differ, a run in the worker's order shows that for certain.
    let seed = HashOrder::seed_of_workers(project.request.seed);
    let mut workers_order = open_hash_order(backend).map(|it| it.fixed_by(seed));
    for _ in 0..repeats {
        let job = Job { env: Vec::from_iter(workers_order.take()), ..Job::only(&targets) };
        let Some(test) = not_red_in(&job)? else { continue };
        // So far a batched runner has run the test only as a part of its suite.
        let needs_the_suite = costs.is_batched() && not_red_in(&Job::default())?.is_none();
        return Ok(Some(if needs_the_suite {
            Flakiness::by_order(test, Status::Passed)
        } else {
            Flakiness::by_chance(test)
        }));
    }
    Ok(None)
}
