//! What a repair found, as plain values.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use regreen_model::Spent;
use regreen_search::Candidate;
use regreen_spec::Checked;

use crate::obstacles::Flakiness;
use crate::{Causes, Confidence, Gate, Outdated, Patch, Question};

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub outcome: Outcome,
    /// One sentence for a person.
    pub message: String,
    pub targets: Vec<String>,
    /// How the first target fails.
    pub failure: Option<String>,
    pub patch: Option<Patch>,
    pub alternatives: Vec<Patch>,
    /// In the place of those two, where no patch is confirmed. Each has its doubt.
    pub guesses: Vec<Patch>,
    /// Of a patch that was given to `gate`: a test that could reach it did not run as it does for the user.
    pub unrun: Option<String>,
    /// The test that passes on some runs and fails on others.
    pub flaky: Option<String>,
    /// Where no test was named, the red tests of each further suite that has any.
    pub red_elsewhere: Vec<Vec<String>>,
    pub causes: Causes,
    /// Where the targets have several causes, the repair of each.
    pub parts: Vec<Report>,
    /// For only some of those. It has passed every gate, with their tests as its targets.
    pub partial: Option<Patch>,
    /// Survivors behave differently, whether or not a question can tell them apart.
    pub is_contested: bool,
    pub question: Option<Question>,
    /// In the patch.
    pub confidence: Option<Confidence>,
    /// Why it may be the test that is wrong.
    pub outdated: Option<Outdated>,
    /// Its id in the history.
    pub run: Option<i64>,
    /// The files that the failing tests ran or imported.
    pub involved: Vec<String>,
    /// The verdicts on a patch that was given to `gate`.
    pub verdicts: Vec<Gate>,
    pub suspects: Vec<Suspect>,
    /// The one that was inferred, by a model if one stands.
    pub spec: Option<SpecReport>,
    /// The one from the tests, where a model's has taken its place.
    pub observed_spec: Option<SpecReport>,
    /// Those that people keep in the project.
    pub written_specs: Vec<SpecReport>,
    /// Candidates that passed screening and failed a gate.
    pub rejections: Vec<Rejection>,
    /// Those that a case rejected, as known-wrong patches.
    pub caught: Vec<String>,
    /// Each reply of a model or an agent.
    pub attempts: Vec<Attempt>,
    /// The files of the prompts that a replay has no reply to.
    pub unanswered: Vec<PathBuf>,
    /// What would be sent.
    pub prompts: Vec<ShownPrompt>,
    /// The last note that says why a model or an agent gave no answer.
    pub obstacle: Option<String>,
    pub stats: Stats,
    /// The runner and the sandbox, in words.
    pub runner: String,
    pub test_command: String,
    pub sandbox: String,
    /// Whatever made the repair slower or less sure than usual.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    Repaired,
    /// Patches pass the tests that could run, and nothing shows that one is right.
    Unconfirmed,
    AlreadyGreen,
    #[default]
    NotRepaired,
    Flaky,
    /// Only from `locate` and `spec infer`: the targets are red, and these are the suspects.
    Located,
    /// Only from `gate`.
    Accepted,
    Rejected,
    /// Only from `update-test`: the patch is to the test.
    Updated,
    /// Only from a shard: tests are red, and all are left to others.
    Skipped,
}

#[derive(Clone, Debug)]
pub struct Suspect {
    pub file: String,
    pub line: u32,
    pub symbol: String,
    /// From 0 to 1.
    pub score: f32,
    /// The text of the line.
    pub code: String,
    pub reasons: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct SpecReport {
    pub checked: Checked,
    /// `None` for a draft that could not be written.
    pub file: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Rejection {
    pub summary: String,
    pub files: Vec<String>,
    pub gates: Vec<Gate>,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    /// As in a recording.
    pub name: String,
    pub role: &'static str,
    /// The model or agent.
    pub by: Option<String>,
    pub outcome: String,
}

#[derive(Clone, Debug)]
pub struct ShownPrompt {
    pub name: String,
    /// `None` if nothing is turned on.
    pub to: Option<String>,
    pub text: String,
}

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
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Repaired => "repaired",
            Self::Unconfirmed => "unconfirmed",
            Self::AlreadyGreen => "already_green",
            Self::NotRepaired => "not_repaired",
            Self::Flaky => "flaky",
            Self::Located => "located",
            Self::Accepted => "accepted",
            Self::Rejected => "rejected",
            Self::Updated => "updated",
            Self::Skipped => "skipped",
        }
    }
}

impl Rejection {
    /// A summary quotes the patch, so one with a secret gets none.
    pub(crate) fn of(candidate: &Candidate, gates: Vec<Gate>) -> Self {
        let files: Vec<String> = candidate.files.iter().map(|file| file.source.path.clone()).collect();
        let leaks = gates.iter().any(|gate| gate.name == "secrets" && gate.has_failed());
        Self {
            summary: if leaks { format!("A change to {}", listed(&files)) } else { candidate.summary() },
            files,
            gates,
        }
    }
}

impl Attempt {
    pub(crate) fn ended(self, outcome: &str) -> Self {
        Self { outcome: outcome.into(), ..self }
    }
}

impl Stats {
    /// The work, and not the time.
    pub(crate) fn add(&mut self, other: &Self) {
        other.tried.iter().for_each(|(family, count)| *self.tried.entry(family).or_default() += count);
        self.screening += other.screening;
        self.jobs = other.jobs;
        self.agent_runs += other.agent_runs;
        self.spent.calls += other.spent.calls;
        self.spent.input_tokens += other.spent.input_tokens;
        self.spent.output_tokens += other.spent.output_tokens;
        self.spent.is_estimate |= other.spent.is_estimate;
    }

    /// What was spent on models and agents, if anything was.
    pub fn cost(&self) -> Option<String> {
        let Spent { calls, input_tokens, output_tokens, is_estimate } = self.spent;
        let about = if is_estimate { "about " } else { "" };
        let tokens = format!(
            "{}, {about}{input_tokens} tokens in and {output_tokens} out",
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

impl Report {
    /// Says that a test is flaky, and so gets no patch.
    pub(crate) fn call_flaky(&mut self, Flakiness { test, message }: Flakiness) {
        (self.outcome, self.message, self.flaky) = (Outcome::Flaky, message, Some(test));
        self.guesses.clear();
    }

    /// The patch and its alternatives, or the guesses. A question's choices count in this order.
    pub fn offers(&self) -> impl Iterator<Item = &Patch> {
        self.patch.iter().chain(&self.alternatives).chain(&self.guesses)
    }

    /// Once only.
    pub(crate) fn note(&mut self, note: String) {
        self.notes.extend(Some(note).filter(|note| !self.notes.contains(note)));
    }

    /// The patch, or else the best guess, or else the one for some of the causes.
    pub fn best_patch(&self) -> Option<&Patch> {
        self.offers().next().or(self.partial.as_ref())
    }

    /// What the patch does, or else why there is none.
    pub fn gist(&self) -> &str {
        self.patch.as_ref().map_or(&self.message, |patch| &patch.summary)
    }

    /// Those of the patch, or else of the best candidate that a gate rejected.
    pub fn gates(&self) -> &[Gate] {
        let rejected = self.rejections.first().map(|rejection| &rejection.gates);
        self.best_patch().map(|patch| &patch.gates).or(rejected).unwrap_or(&self.verdicts)
    }
}

/// `1 test`, `2 tests`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { ending })
}

/// Up to three names, and how many more there are.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = names.iter().take(3).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
