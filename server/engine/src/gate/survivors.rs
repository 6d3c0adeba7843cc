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
    /// How many of those had not been shown the search's guess.
    pub blind_replies: usize,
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

    /// Whether a reply of a model or an agent has come to the best one.
    pub fn best_has_a_reply(&self) -> bool {
        self.best().is_some_and(|it| it.replies > 0)
    }

    /// Of equals, it stays behind only those that replies have come to.
    pub fn add_ahead_of_the_search(&mut self, survivor: Survivor) {
        let is_behind = |other: &Survivor| (other.misses, other.replies == 0) > (survivor.misses, false);
        self.0.insert(self.0.iter().position(is_behind).unwrap_or(self.0.len()), survivor);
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

    /// `blind` is 1 if its author had not been shown the search's guess.
    pub fn add_a_reply(&mut self, identity: u64, blind: usize) {
        for survivor in self.0.iter_mut().filter(|it| it.candidate.identity() == identity) {
            survivor.replies += 1;
            survivor.blind_replies += blind;
        }
    }

    /// Its author has thought better of it. One that only a spec speaks against stays as a lesser guess, since the
    /// spec may be wrong.
    pub fn withdraw_a_reply(&mut self, identity: u64) {
        for survivor in self.0.iter_mut().filter(|it| it.candidate.identity() == identity) {
            survivor.replies = survivor.replies.saturating_sub(1);
            survivor.blind_replies = survivor.blind_replies.min(survivor.replies);
        }
        self.0.retain(|it| {
            it.candidate.identity() != identity || it.replies + it.misses > 0 || it.patch.author.is_none()
        });
    }
}
