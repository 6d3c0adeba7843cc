//! The way back from a save that differs from a green state by one small edit, in case that edit is a slip.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use regreen_backend::Backend;
use regreen_search::{Age, Candidate};

use super::standby::{Restoration, code_in};
use crate::edits::changes_of;
use crate::explain::lone_slip_in;
use crate::forerun::Forerun;
use crate::known_suite::Foreseen;

/// The project's code as the last check saw it, by path.
#[derive(Default)]
pub(super) struct Texts(BTreeMap<String, String>);

pub(super) struct WayBack {
    pub patch: Candidate,
    pub forerun: OnceLock<Arc<Forerun>>,
    backend: Arc<dyn Backend>,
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

/// What a repair need not find again, from the save's text and from the waiting worker.
pub(super) fn foreseen(way_back: Option<&WayBack>, restoration: Option<Restoration>) -> Option<Foreseen> {
    let (steadily_red, restored) = restoration.unzip();
    let patch = way_back.map(|it| it.patch.clone()).or(restored)?;
    Some(Foreseen { patch, steadily_red, forerun: way_back.and_then(|it| it.forerun.get().cloned()) })
}
