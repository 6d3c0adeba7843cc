//! The slow, sure way to screen: the candidate is written to a trial tree and imported afresh.

use std::ops::ControlFlow;
use std::time::Duration;

use regreen_backend::{Backend, Ending, Job, Run, Watcher};
use regreen_core::{Result, Status, TestResult};
use regreen_search::Candidate;

use crate::edits::changes_of;
use crate::reproduce::Red;

const LEAST_TIME: Duration = Duration::from_secs(1);
const TIMES_THE_BASELINE: u32 = 10;

/// Whether all the job's tests pass with the candidate. `None` if it does not compile.
pub(crate) fn passes_in_a_process(
    backend: &dyn Backend,
    red: &Red,
    job: &Job,
    candidate: &Candidate,
    run: impl FnOnce(&Job, &mut dyn Watcher) -> Result<Run>,
) -> Result<Option<bool>> {
    let Ok(changes) = changes_of(backend, candidate) else { return Ok(None) };
    // The tests of a file that does not import have no ids yet.
    let job = Job { changes, only: job.only.clone().filter(|_| !red.fails_to_import), ..job.clone() };
    let slowest = Duration::from_secs_f64(red.slowest_failure());
    let limit = |usual: Duration| LEAST_TIME + TIMES_THE_BASELINE * usual;
    let may_be_slow = candidate.undoes_a_recent_edit() && !red.has_a_hang();
    let test = limit(slowest).max(if may_be_slow { backend.settings().hang_timeout } else { Duration::ZERO });
    let run = run(&job, &mut UntilRed { red, test, runner: limit(red.startup) })?;
    if run.compiled.as_ref().is_some_and(Result::is_err) {
        return Ok(None);
    }
    let passes = |id: &String| run.status(id) == Some(Status::Passed);
    let collected = run.collection.iter().flat_map(|collection| &collection.tests);
    let named_pass =
        || red.selectors.iter().all(|s| collected.clone().any(|test| s.matches(test) && passes(&test.id)));
    Ok(Some(
        run.ending == Some(Ending::Complete)
            && job.generated.iter().flat_map(|file| &file.tests).all(passes)
            && job.only.as_ref().map_or_else(named_pass, |tests| tests.iter().all(passes)),
    ))
}

struct UntilRed<'r> {
    red: &'r Red,
    test: Duration,
    runner: Duration,
}

impl Watcher for UntilRed<'_> {
    fn limit(&self, test: Option<&str>) -> Duration {
        if test.is_some() { self.test } else { self.runner }
    }

    fn saw(&mut self, _run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
        let counts = |id: &str| {
            !self.red.fails_to_import || self.red.selectors.iter().any(|selector| selector.matches_id(id))
        };
        if result.is_some_and(|r| r.status.is_red() && counts(&r.id)) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}
