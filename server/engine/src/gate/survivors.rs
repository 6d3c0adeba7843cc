//! The patches that have passed every gate, the best first.

use std::collections::HashMap;

use regreen_search::Candidate;
use regreen_spec::State;

use crate::report::Patch;

#[derive(Default)]
pub(crate) struct Survivors(Vec<Survivor>);

pub(crate) struct Survivor {
    pub candidate: Candidate,
    pub patch: Patch,
    /// What each scenario did with it.
    pub scenarios: HashMap<String, State>,
    /// How many scenarios of a model's unverified spec it fails.
    pub misses: usize,
    /// How many of the names that it adds could not be looked up.
    pub unknown: usize,
    /// How likely the search holds it, if the search found it.
    pub rank: f32,
    /// How many replies of a model or an agent came to it.
    pub replies: usize,
    /// What the user should hear if it is the one on offer.
    pub notes: Vec<String>,
    /// A test that could reach it did not run as it does for the user.
    pub unrun: Option<String>,
}

impl Survivors {
    pub fn best(&self) -> Option<&Survivor> {
        self.0.first()
    }

    pub fn all(&self) -> &[Survivor] {
        &self.0
    }

    /// Puts these first, each with its votes, by their identities.
    pub fn arrange(&mut self, order: &[(u64, usize)]) {
        let place = |survivor: &Survivor| {
            order.iter().position(|(identity, _)| *identity == survivor.candidate.identity())
        };
        self.0.sort_by_cached_key(|survivor| place(survivor).unwrap_or(usize::MAX));
        self.0.iter_mut().zip(order).for_each(|(survivor, (_, votes))| survivor.patch.votes = *votes);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Of equals, the earlier stays ahead.
    pub fn add(&mut self, survivor: Survivor) {
        self.0.insert(self.0.partition_point(|other| other.misses <= survivor.misses), survivor);
    }

    /// By its [`Candidate::identity`].
    pub fn remove(&mut self, identity: u64) {
        self.0.retain(|survivor| survivor.candidate.identity() != identity);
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
        same.for_each(|survivor| survivor.replies += votes);
    }
}
