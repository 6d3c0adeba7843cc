//! Showing a patch while a slow suite is still running, and taking it back if the suite rejects it.

use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use regreen_audit::Gate;
use regreen_backend::Backend;
use regreen_core::locked;
use regreen_search::Candidate;

use super::judgement::Judgement;
use crate::progress::Progress;
use crate::report::{BlastRadius, Patch};

pub(crate) struct Previews<'l> {
    pub progress: &'l dyn Progress,
    backend: &'l dyn Backend,
    began: Instant,
    /// The identity of the candidate that is on show, and when it was first shown.
    shown: Mutex<Option<(u64, Duration)>>,
}

/// A candidate that may be shown ahead of the suite.
#[derive(Clone, Copy)]
pub(crate) struct Preview<'p> {
    pub previews: &'p Previews<'p>,
    pub candidate: &'p Candidate,
}

impl<'l> Previews<'l> {
    pub fn new(backend: &'l dyn Backend, progress: &'l dyn Progress, began: Instant) -> Self {
        Self { progress, backend, began, shown: Mutex::default() }
    }

    pub fn shown_after(&self, candidate: &Candidate) -> Option<Duration> {
        self.shown().filter(|(identity, _)| *identity == candidate.identity()).map(|(_, time)| time)
    }

    pub fn hear(&self, candidate: &Candidate, judgement: &Judgement) {
        let why =
            judgement.failed().map(|gate| format!("It failed the gate `{}`: {}.", gate.name, gate.detail));
        if let Some(why) = why.or_else(|| judgement.unmet()).filter(|_| self.shown_after(candidate).is_some())
        {
            self.withdraw(&why);
        }
    }

    pub fn withdraw(&self, why: &str) {
        if self.shown().take().is_some() {
            self.progress.withdrawn(why);
        }
    }

    fn shown(&self) -> MutexGuard<'_, Option<(u64, Duration)>> {
        locked(&self.shown)
    }
}

impl Preview<'_> {
    pub fn show(self, gates: Vec<Gate>, radius: BlastRadius) {
        let Self { previews, candidate } = self;
        // What keeps it from being a patch is told once it has survived.
        if let (Ok(mut patch), None) =
            (Patch::new(previews.backend, candidate, gates, radius), previews.shown_after(candidate))
        {
            patch.is_provisional = true;
            *previews.shown() = Some((candidate.identity(), previews.began.elapsed()));
            previews.progress.provisional(&patch);
        }
    }
}
