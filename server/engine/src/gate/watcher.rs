//! How long a gate's run may go on.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use regreen_backend::{Run, Watcher};
use regreen_core::{Status, TestResult};

use super::runs::{Gates, TIMES_THE_BASELINE};
use crate::patience::{AFTER_A_HANG, Patience};
use crate::progress::{Progress, Stage};
use crate::specify::SpecGate;

const TELL_EVERY: Duration = Duration::from_millis(250);

/// Stops a run as soon as its verdict is certain to be no.
pub(super) struct UntilRejected<'a, 'g> {
    pub gates: &'a Gates<'g>,
    pub scenarios: &'a [SpecGate<'a>],
    /// For a test of which it is not known how long a pass takes.
    pub for_the_red: Duration,
    /// Lets it run to its end even so, for the sake of the other gates.
    pub is_lenient: bool,
    pub patience: Patience,
    /// Who follows the run, and when they last heard of it.
    pub progress: Option<(&'a dyn Progress, Instant)>,
}

impl UntilRejected<'_, '_> {
    pub fn tell(&mut self, done: usize, total: usize) {
        // A slow suite's first test may be the slow one, so its start is told at once.
        let begins_a_wait = done == 0 && !self.gates.baseline.is_quick();
        if let Some((progress, told)) = &mut self.progress
            && total > 0
            && (begins_a_wait || told.elapsed() >= TELL_EVERY)
        {
            progress.stage(Stage::Suite { done: done.min(total), total });
            *told = Instant::now();
        }
    }
}

impl Watcher for UntilRejected<'_, '_> {
    fn limit(&self, test: Option<&str>) -> Duration {
        let settings = self.gates.backend.settings();
        let Some(test) = test else { return self.patience.limit(None) };
        if let Some(limit) = self.scenarios.iter().find_map(|gate| gate.limit(self.gates.backend, test)) {
            return limit;
        }
        let is_named = || self.gates.selection.has_id(test);
        let after_a_run_of =
            |seconds: f64| settings.hang_timeout + Duration::from_secs_f64(TIMES_THE_BASELINE * seconds);
        match self
            .gates
            .baseline
            .peek(|run| run.results.get(test).map(|result| (result.status, result.seconds, result.was_idle)))
        {
            Some((Status::Passed, seconds, _)) => after_a_run_of(seconds),
            // It may stay red, so nothing is gained by waiting for it.
            Some((Status::Failed, seconds, _)) if !is_named() => after_a_run_of(seconds),
            Some((Status::Unfinished, ..)) if self.patience.has_hung_beside(test) => AFTER_A_HANG,
            Some((Status::Unfinished, ..)) if self.gates.is_known_to_hang(test) => AFTER_A_HANG,
            Some((Status::Unfinished, _, false)) if is_named() => 2 * settings.hang_timeout,
            _ => self.for_the_red,
        }
    }

    fn saw(&mut self, run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
        if let Some(collection) = &run.collection {
            self.tell(run.results.len(), collection.tests.len());
        }
        let Some(result) = result.filter(|result| result.status != Status::Passed) else {
            return ControlFlow::Continue(());
        };
        let is_named = self.gates.selection.has_id(&result.id);
        let passed_before =
            self.gates.baseline.peek(|before| before.status(&result.id) == Some(Status::Passed));
        if !self.is_lenient && (passed_before || (is_named && result.status.is_red())) {
            return ControlFlow::Break(());
        }
        self.patience.saw(run, Some(result))
    }
}
