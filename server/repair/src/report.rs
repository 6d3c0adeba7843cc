//! What a repair found, as plain values.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use regreen_spec::Checked;

use crate::Patch;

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
    pub suspects: Vec<Suspect>,
    /// The one that was inferred.
    pub spec: Option<SpecReport>,
    /// Those that people keep in the project.
    pub written_specs: Vec<SpecReport>,
    /// Candidates that passed screening and failed a gate.
    pub rejections: Vec<Rejection>,
    pub stats: Stats,
    /// The runner and the sandbox, in words.
    pub runner: String,
    pub sandbox: String,
    /// Whatever made the repair slower or less sure than usual.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    Repaired,
    AlreadyGreen,
    #[default]
    NotRepaired,
    Flaky,
    /// Only from `locate` and `spec infer`: the targets are red, and these are the suspects.
    Located,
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
pub struct Gate {
    pub name: &'static str,
    pub status: GateStatus,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateStatus {
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Debug)]
pub struct Rejection {
    pub summary: String,
    pub gates: Vec<Gate>,
}

#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// Distinct candidates that were executed, by family.
    pub tried: BTreeMap<&'static str, usize>,
    /// Summed over the jobs: making, sending and running candidates, without a worker's start.
    pub screening: Duration,
    pub jobs: usize,
    pub to_first_patch: Option<Duration>,
    pub total: Duration,
}

impl Stats {
    pub fn candidates_tried(&self) -> usize {
        self.tried.values().sum()
    }
}

impl Report {
    /// Those of the patch, or else of the best candidate that a gate rejected.
    pub fn gates(&self) -> &[Gate] {
        let rejected = self.rejections.first().map(|rejection| &rejection.gates);
        self.patch.as_ref().map(|patch| &patch.gates).or(rejected).map_or(&[], Vec::as_slice)
    }
}

/// `1 test`, `2 tests`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Up to three names, and how many more there are.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = names.iter().take(3).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
