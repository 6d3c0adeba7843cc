//! What the gates have met on the way to a verdict.

use std::collections::BTreeMap;
use std::time::Duration;

use regreen_search::Candidate;

use crate::models::Transcript;
use crate::report::Rejection;

#[derive(Clone, Default)]
pub(crate) struct Trail {
    /// Candidates that failed a gate.
    pub rejections: Vec<Rejection>,
    /// Those that a case rejected, as known-wrong patches.
    pub caught: Vec<String>,
    /// The candidates of models and agents, by family.
    pub tried: BTreeMap<&'static str, usize>,
    pub notes: Vec<String>,
    pub transcript: Transcript,
    pub to_first_patch: Option<Duration>,
    pub to_provisional_patch: Option<Duration>,
    pub static_gates: Option<Duration>,
}

impl Trail {
    pub fn count(&mut self, candidate: &Candidate) {
        *self.tried.entry(candidate.family.name()).or_default() += 1;
    }
}
