//! Showing a patch while a slow suite is still running, and taking it back if the suite rejects it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use regreen_search::Candidate;
use regreen_trial::Lab;

use crate::gates::Judgement;
use crate::{BlastRadius, Gate, Patch, Progress};

pub(crate) struct Herald<'l> {
    pub progress: &'l dyn Progress,
    lab: &'l Lab,
    began: Instant,
    /// The identity of the candidate that is on show, and when it was first shown.
    shown: Mutex<Option<(u64, Duration)>>,
}

/// A candidate that may be shown ahead of the suite.
#[derive(Clone, Copy)]
pub(crate) struct Preview<'p> {
    pub herald: &'p Herald<'p>,
    pub candidate: &'p Candidate,
}

impl<'l> Herald<'l> {
    pub fn new(lab: &'l Lab, progress: &'l dyn Progress, began: Instant) -> Self {
        Self { progress, lab, began, shown: Mutex::default() }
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
        self.shown.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Preview<'_> {
    pub fn show(self, gates: Vec<Gate>, radius: BlastRadius) {
        let Self { herald, candidate } = self;
        // What keeps it from being a patch is told once it has survived.
        if let (Ok(mut patch), None) =
            (Patch::new(herald.lab, candidate, gates, radius), herald.shown_after(candidate))
        {
            patch.is_provisional = true;
            *herald.shown() = Some((candidate.identity(), herald.began.elapsed()));
            herald.progress.provisional(&patch);
        }
    }
}
