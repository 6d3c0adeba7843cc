//! A cold run of the whole suite with a patch, begun before any gate has asked for it.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use regreen_backend::{Backend, Ending, Job, Limits, Run, Watcher};
use regreen_core::{Cancel, Result, Status, TestResult, locked};
use regreen_workspace::Change;

use crate::scheduler::Background;

const POLL: Duration = Duration::from_millis(5);

pub(crate) struct Forerun {
    changes: Vec<Change>,
    /// How many tests have ended, of how many.
    counts: Arc<Mutex<Option<(usize, usize)>>>,
    cancel: Cancel,
    run: Background<Option<Run>>,
}

struct Counter(Limits, Arc<Mutex<Option<(usize, usize)>>>);

impl Forerun {
    pub fn start(backend: Arc<dyn Backend>, changes: Vec<Change>) -> Self {
        let (cancel, counts) = (Cancel::default(), Arc::default());
        let run = Background::start({
            let (job, cancel) = (Job { changes: changes.clone(), ..Job::default() }, cancel.clone());
            let mut counter = Counter(Limits::until_a_hang(backend.settings()), Arc::clone(&counts));
            move || backend.run(&job, &mut counter, &cancel).ok()
        });
        Self { changes, counts, cancel, run }
    }

    pub fn stop(&self) {
        self.cancel.cancel();
    }

    /// The run, if it is of this very job, and left no test without a verdict. The caller vouches that the project's
    /// files are the same. `tell` hears how many tests have ended, of how many.
    pub fn stand_for(
        &self,
        job: &Job,
        mut tell: impl FnMut(usize, usize),
        cancel: &Cancel,
    ) -> Result<Option<Run>> {
        let asks_no_more = job.files.is_empty()
            && job.only.is_none()
            && job.removed.is_empty()
            && job.ground.is_empty()
            && job.generated.is_empty()
            && job.env.is_empty();
        if job.changes != self.changes || !asks_no_more {
            self.stop();
            return Ok(None);
        }
        while !self.run.is_done() {
            cancel.check()?;
            if let Some((done, total)) = locked(&self.counts).take() {
                tell(done, total);
            }
            std::thread::sleep(POLL);
        }
        let is_whole = |run: &Run| {
            run.ending == Some(Ending::Complete)
                && run.results.values().all(|it| it.status != Status::Unfinished)
        };
        Ok(self.run.wait().clone().filter(is_whole))
    }
}

impl Drop for Forerun {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Watcher for Counter {
    fn limit(&self, test: Option<&str>) -> Duration {
        self.0.limit(test)
    }

    fn saw(&mut self, run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
        *locked(&self.1) = run.collection.as_ref().map(|it| (run.results.len(), it.tests.len()));
        // The gate has more patience, and makes a run of its own.
        match result {
            Some(result) if result.status == Status::Unfinished => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    }
}
