//! The suite gate's first stage: the tests in the patch's blast radius, the nearest first.
//!
//! It can only reject, and sooner than the whole suite would. Acceptance always comes from the whole suite in
//! the project's own order, since a test may notice a patch only after some other test has run.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use regreen_backend::{Job, Run, Watcher};
use regreen_core::{Cancel, Result, Status, TestResult, file_of};
use regreen_workspace::Change;

use super::runs::Gates;
use super::whole::Known;
use crate::patience::Patience;
use crate::report::BlastRadius;
use crate::snapshot::Baseline;

/// No further test starts after so long, and none gets longer.
const TIME: Duration = Duration::from_millis(700);
/// Each has to be collected.
const MOST_FILES: usize = 4;

pub(super) enum Nearest {
    Passed(usize),
    /// The run with the patch, and the first test that it breaks.
    Broken(Box<Run>, String),
}

impl Gates<'_> {
    /// None ahead of a quick suite, and at most a quarter of all.
    pub(super) fn nearest_tests(&self, radius: &BlastRadius, known: &Known) -> Vec<String> {
        if self.baseline.is_quick() {
            return Vec::new();
        }
        let (mut files, most) =
            (HashSet::new(), known.tests.len().div_ceil(if known.is_whole { 4 } else { 1 }));
        let others = radius.tests_among(&known.tests).into_iter().filter(|test| !self.selection.has(test));
        let near = others.map(|test| &test.id).filter(|id| {
            files.extend((files.len() < MOST_FILES).then(|| file_of(id)));
            files.contains(file_of(id))
        });
        near.take(most).cloned().collect()
    }

    pub(super) fn run_nearest(
        &self,
        tests: &[String],
        changes: &[Change],
        cancel: &Cancel,
    ) -> Result<Nearest> {
        if tests.is_empty() {
            return Ok(Nearest::Passed(0));
        }
        let run = |job: &Job, time: Duration| {
            let patience = Patience::new(self.backend, time.min(self.backend.settings().hang_timeout));
            let mut watcher =
                UntilNewlyRed { baseline: self.baseline, patience, time, began: None, red: None };
            self.backend.run(job, &mut watcher, cancel).map(|run| (run, watcher.red))
        };
        let (patched, red) = run(&Job { changes: changes.to_vec(), ..Job::only(tests) }, TIME)?;
        if let Some(red) = red {
            // The test may need another that is not among these, so it must be seen to pass in the same company.
            let ran = tests.iter().filter(|id| patched.results.contains_key(*id)).cloned().collect();
            let (unpatched, _) = run(&Job { only: Some(ran), ..Job::only(tests) }, Duration::MAX)?;
            if unpatched.status(&red) == Some(Status::Passed) {
                return Ok(Nearest::Broken(patched.into(), red));
            }
        }
        Ok(Nearest::Passed(patched.passed().count()))
    }
}

struct UntilNewlyRed<'a> {
    baseline: &'a Baseline,
    patience: Patience,
    time: Duration,
    /// When the tests were collected.
    began: Option<Instant>,
    red: Option<String>,
}

impl Watcher for UntilNewlyRed<'_> {
    fn limit(&self, test: Option<&str>) -> Duration {
        self.patience.limit(test)
    }

    fn saw(&mut self, run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
        let was_red = |id: &str| self.baseline.peek(|before| before.status(id).is_some_and(Status::is_red));
        self.red = result
            .filter(|result| result.status == Status::Failed && !was_red(&result.id))
            .map(|r| r.id.clone());
        let is_late = self.began.get_or_insert_with(Instant::now).elapsed() > self.time;
        if self.red.is_some() || is_late { ControlFlow::Break(()) } else { self.patience.saw(run, result) }
    }
}
