//! The way back from a save that differs from a green state by one small edit, in case that edit is a slip.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use regreen_backend::{Backend, Run};
use regreen_search::{Age, Candidate};

use super::standby::{Restoration, code_in};
use crate::edits::changes_of;
use crate::explain::lone_slip_in;
use crate::forerun::{Forerun, has_every_verdict};
use crate::known_suite::{Contents, Foreseen};

/// What lies outside the project's files, such as its packages, may change as well.
const LONGEST_TRUST: Duration = Duration::from_secs(600);

/// The project's code as the last check saw it, by path.
#[derive(Default)]
pub(super) struct Texts(BTreeMap<String, String>);

pub(super) struct WayBack {
    pub patch: Candidate,
    pub forerun: OnceLock<Arc<Forerun>>,
    backend: Arc<dyn Backend>,
}

/// The latest run of the whole suite in which nothing new was red.
pub(super) struct WholeRun {
    run: Run,
    files: Contents,
    at: SystemTime,
}

impl Texts {
    pub fn renew<'p>(&mut self, paths: impl Iterator<Item = &'p str>, backend: &dyn Backend) {
        for path in paths {
            match code_in(backend, path) {
                Some(text) => self.0.insert(path.into(), text),
                None => self.0.remove(path),
            };
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn way_back(&self, changed: &BTreeSet<String>, backend: &Arc<dyn Backend>) -> Option<WayBack> {
        let path = changed.first().filter(|_| changed.len() == 1)?;
        let patch = lone_slip_in(&**backend, path, self.0.get(path)?.clone(), Age::SinceGreen)?;
        Some(WayBack { patch, forerun: OnceLock::new(), backend: Arc::clone(backend) })
    }
}

impl WayBack {
    /// Starts the suite with the patch, unless that could disturb the session's own runs. A build would, by taking
    /// every core.
    pub fn run_ahead(&self) {
        let backend = &self.backend;
        let may_overlap = backend.settings().jobs() > 1 && backend.sandbox().separates_runs();
        if may_overlap
            && !backend.costs().builds_batches
            && let Ok(changes) = changes_of(&**backend, &self.patch)
        {
            self.forerun.get_or_init(|| Arc::new(Forerun::start(Arc::clone(backend), changes)));
        }
    }
}

impl WholeRun {
    pub fn new(run: Run, files: &Contents) -> Option<Self> {
        has_every_verdict(&run).then(|| Self { run, files: files.clone(), at: SystemTime::now() })
    }

    /// Lets this run stand for the patched suite, if the way back leads to its very files.
    /// `green` are those of the last check, and `now` those with the save.
    pub fn lend_to(&self, way_back: &WayBack, green: &Contents, now: &Contents) {
        let is_recent = self.at.elapsed().is_ok_and(|it| it < LONGEST_TRUST);
        if is_recent
            && self.files.differences(green).is_empty()
            && green.differences(now).len() == 1
            && let Ok(changes) = changes_of(&*way_back.backend, &way_back.patch)
        {
            way_back.forerun.get_or_init(|| Arc::new(Forerun::from_an_older(self.run.clone(), changes)));
        }
    }
}

/// What a repair need not find again, from the save's text and from the waiting worker.
pub(super) fn foreseen(way_back: Option<&WayBack>, restoration: Option<Restoration>) -> Option<Foreseen> {
    let (steadily_red, restored) = restoration.unzip();
    let patch = way_back.map(|it| it.patch.clone()).or(restored)?;
    Some(Foreseen { patch, steadily_red, forerun: way_back.and_then(|it| it.forerun.get().cloned()) })
}
