//! The suite gate's first stage: the tests in the patch's blast radius, the nearest first.
//!
//! It can only reject, and sooner than the whole suite would. Acceptance always comes from the whole suite in
//! the project's own order, since a test may notice a patch only after some other test has run.

use std::ops::ControlFlow;
use std::time::Duration;

use regreen_trial::{Cancel, Change, Job, Lab, Result, Run, Status, TestResult, Watcher};

use crate::baseline::{Baseline, Patience, job_for};

/// A run of these tests with the changes, and the first test that the changes break.
pub(crate) fn first_broken(
    lab: &Lab,
    baseline: &Baseline,
    tests: &[String],
    changes: &[Change],
    cancel: &Cancel,
) -> Result<Option<(Run, String)>> {
    let run = |job: &Job| {
        let patience = Patience::new(lab, lab.workspace().settings.hang_timeout);
        let mut watcher = UntilNewlyRed { baseline, patience, red: None };
        lab.run(job, &mut watcher, cancel).map(|run| (run, watcher.red))
    };
    let (patched, Some(red)) = run(&Job { changes: changes.to_vec(), ..job_for(tests) })? else {
        return Ok(None);
    };
    // The test may need another that is not among these, so it must be seen to pass in the same company.
    let ran: Vec<String> = tests.iter().filter(|id| patched.results.contains_key(*id)).cloned().collect();
    let (unpatched, _) = run(&Job { only: Some(ran), ..job_for(tests) })?;
    Ok((unpatched.status(&red) == Some(Status::Passed)).then_some((patched, red)))
}

struct UntilNewlyRed<'a, 'l> {
    baseline: &'a Baseline<'l>,
    patience: Patience,
    red: Option<String>,
}

impl Watcher for UntilNewlyRed<'_, '_> {
    fn limit(&self, test: Option<&str>) -> Duration {
        self.patience.limit(test)
    }

    fn saw(&mut self, run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
        let was_red = |id: &str| self.baseline.peek(|before| before.status(id).is_some_and(Status::is_red));
        self.red = result
            .filter(|result| result.status == Status::Failed && !was_red(&result.id))
            .map(|r| r.id.clone());
        if self.red.is_some() { ControlFlow::Break(()) } else { self.patience.saw(run, result) }
    }
}
