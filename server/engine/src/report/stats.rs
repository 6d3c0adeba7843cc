//! What a run cost.

use std::collections::BTreeMap;
use std::time::Duration;

use regreen_core::counted;
use regreen_model::Spent;

#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// Distinct candidates that were executed, by family.
    pub tried: BTreeMap<&'static str, usize>,
    /// Summed over the jobs: making, sending and running candidates, without a worker's start.
    pub screening: Duration,
    pub jobs: usize,
    pub to_first_patch: Option<Duration>,
    /// Until the first patch was shown ahead of a slow suite, if it was.
    pub to_provisional_patch: Option<Duration>,
    /// What the gates that run no test took on that patch.
    pub static_gates: Option<Duration>,
    pub total: Duration,
    pub spent: Spent,
    pub agent_runs: usize,
    /// How often replies were waited for, one time after another.
    pub round_trips: usize,
}

impl Stats {
    /// The work, and not the time.
    pub(crate) fn add(&mut self, other: &Self) {
        other.tried.iter().for_each(|(family, count)| *self.tried.entry(family).or_default() += count);
        self.screening += other.screening;
        self.jobs = other.jobs;
        self.agent_runs += other.agent_runs;
        self.round_trips += other.round_trips;
        self.spent.cached_tokens += other.spent.cached_tokens;
        self.spent.calls += other.spent.calls;
        self.spent.input_tokens += other.spent.input_tokens;
        self.spent.output_tokens += other.spent.output_tokens;
        self.spent.is_estimate |= other.spent.is_estimate;
    }

    /// What was spent on models and agents, if anything was.
    pub fn cost(&self) -> Option<String> {
        let Spent { calls, input_tokens, cached_tokens, output_tokens, is_estimate } = self.spent;
        let about = if is_estimate { "about " } else { "" };
        let cached = if cached_tokens > 0 { format!(" ({cached_tokens} cached)") } else { String::new() };
        let trips = if self.round_trips > 0 {
            format!(" in {}", counted(self.round_trips, "round trip"))
        } else {
            String::new()
        };
        let tokens = format!(
            "{}{trips}, {about}{input_tokens} tokens in{cached} and {output_tokens} out",
            counted(calls, "model call")
        );
        let parts = [(calls, tokens), (self.agent_runs, counted(self.agent_runs, "run") + " of the agent")];
        let parts: Vec<String> =
            parts.into_iter().filter(|(count, _)| *count > 0).map(|(_, text)| text).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    pub fn candidates_tried(&self) -> usize {
        self.tried.values().sum()
    }
}
