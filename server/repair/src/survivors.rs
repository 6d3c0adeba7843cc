//! The patches that have passed every gate, the best first.

use std::collections::HashMap;

use regreen_search::Candidate;
use regreen_spec::State;

use crate::report::counted;
use crate::{Outcome, Patch, Report};

#[derive(Default)]
pub(crate) struct Survivors(Vec<Survivor>);

pub(crate) struct Survivor {
    pub candidate: Candidate,
    pub patch: Patch,
    /// What each scenario did with it.
    pub scenarios: HashMap<String, State>,
    /// How many scenarios of a model's unverified spec it fails.
    pub misses: usize,
    /// What the user should hear if it is the one on offer.
    pub notes: Vec<String>,
}

impl Survivors {
    pub fn best(&self) -> Option<&Survivor> {
        self.0.first()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Of equals, the earlier stays ahead.
    pub fn add(&mut self, survivor: Survivor) {
        self.0.insert(self.0.partition_point(|other| other.misses <= survivor.misses), survivor);
    }

    pub fn take_all(&mut self) -> Vec<Survivor> {
        std::mem::take(&mut self.0)
    }

    /// Whether one has this [`Candidate::identity`].
    pub fn has(&self, identity: u64) -> bool {
        self.0.iter().any(|survivor| survivor.candidate.identity() == identity)
    }

    pub fn vote_for(&mut self, identity: u64, votes: usize) {
        let same = self.0.iter_mut().filter(|survivor| survivor.candidate.identity() == identity);
        same.for_each(|survivor| survivor.patch.votes += votes);
    }

    pub fn publish(&self, report: &mut Report) {
        let Some((best, others)) = self.0.split_first() else { return };
        let what = match &report.targets[..] {
            [one] => one.clone(),
            several => counted(several.len(), "test"),
        };
        let how = if best.patch.undoes_an_edit { " by undoing a recent edit" } else { "" };
        (report.outcome, report.message) =
            (Outcome::Repaired, format!("Found a patch that turns {what} green{how}."));
        report.patch = Some(best.patch.clone());
        report.alternatives = others.iter().map(|other| other.patch.clone()).collect();
        best.notes.iter().for_each(|note| report.note(note.clone()));
    }
}
