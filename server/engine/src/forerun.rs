//! A cold run of the whole suite with a patch, begun before any gate has asked for it.
//!
//! No run from before the edit may stand for it, even on the very same files. The edit may follow a change outside them,
//! such as an upgrade, and a test may now need it.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use regreen_backend::{Backend, Ending, Job, Run, Watcher};
use regreen_core::{Cancel, Result, Status, TestResult, locked};
use regreen_workspace::Change;

use crate::patience::UntilAHang;
use crate::scheduler::Background;

const POLL: Duration = Duration::from_millis(5);

pub(crate) struct Forerun {
    job: Job,
    /// How many tests have ended, of how many.
    counts: Arc<Mutex<Option<(usize, usize)>>>,
    cancel: Cancel,
    run: Background<Option<Run>>,
}

struct Counter(UntilAHang, Arc<Mutex<Option<(usize, usize)>>>);

impl Forerun {
    pub fn start(backend: Arc<dyn Backend>, changes: Vec<Change>) -> Self {
        let (job, cancel, counts) = (Job { changes, ..Job::default() }, Cancel::default(), Arc::default());
        let run = Background::start({
            let (job, cancel) = (job.clone(), cancel.clone());
            // The gate has more patience, and makes a run of its own.
            let patience = UntilAHang::new(&*backend, backend.settings().hang_timeout);
            let mut counter = Counter(patience, Arc::clone(&counts));
            move || backend.run(&job, &mut counter, &cancel).ok()
        });
        Self { job, counts, cancel, run }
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
        if *job != self.job {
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
        Ok(self.run.wait().clone().filter(has_every_verdict))
    }
}

fn has_every_verdict(run: &Run) -> bool {
    run.ending == Some(Ending::Complete) && run.results.values().all(|it| it.status != Status::Unfinished)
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
        self.0.saw(run, result)
    }
}
