//! A cold run of the whole suite with a patch, begun before any gate has asked for it. Where the patch gives back the
//! very files on which a session has just run the suite, it is that run.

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
    /// It was made before the edit that the patch takes back, so it cannot speak for the targets as they are now.
    is_older: bool,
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
        Self { job, is_older: false, counts, cancel, run }
    }

    /// The caller vouches that `run` had the files which these changes give.
    pub fn from_an_older(run: Run, changes: Vec<Change>) -> Self {
        let (job, run) = (Job { changes, ..Job::default() }, Background::start(move || Some(run)));
        Self { job, is_older: true, counts: Arc::default(), cancel: Cancel::default(), run }
    }

    pub fn is_older(&self) -> bool {
        self.is_older
    }

    pub fn is_of(&self, job: &Job) -> bool {
        *job == self.job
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
        if !self.is_of(job) {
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

pub(crate) fn has_every_verdict(run: &Run) -> bool {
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
