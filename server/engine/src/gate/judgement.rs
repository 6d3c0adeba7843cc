//! What the gates together say of one candidate.

use std::collections::HashMap;
use std::time::Duration;

use regreen_audit::{Gate, GateStatus};
use regreen_core::Failure;
use regreen_spec::State;

use crate::report::BlastRadius;
use crate::specify::SpecVerdict;

const UNREACHED: &str = "another gate failed first";

#[derive(Default)]
pub(crate) struct Judgement {
    /// In the order of [`Gate::NAMES`].
    pub gates: Vec<Gate>,
    pub culprit: Option<Culprit>,
    /// What each scenario did with the patch.
    pub scenarios: HashMap<String, State>,
    /// How many of those that only rank it fails.
    pub misses: usize,
    /// How many of the names that it adds could be neither found nor ruled out.
    pub unknown: usize,
    pub radius: BlastRadius,
    /// A test that could reach it did not run as it does for the user.
    pub unrun: Option<String>,
    /// What the gates that run no test took.
    pub reading: Duration,
    /// The gates that must not be skipped.
    required: Vec<String>,
}

/// The test that rejected a patch.
#[derive(Clone)]
pub(crate) struct Culprit {
    pub test: String,
    pub failure: Option<Box<Failure>>,
}

/// Why a gate failed, and the test that shows it.
pub(crate) type Objection = (String, Option<Culprit>);

impl Judgement {
    /// None of the gates has been reached yet.
    pub fn new(
        names: impl Iterator<Item = &'static str>,
        required: Vec<String>,
        radius: BlastRadius,
    ) -> Self {
        let gates = names.map(|name| Gate::skipped(name, UNREACHED)).collect();
        Self { gates, required, radius, ..Self::default() }
    }

    pub fn is_accepted(&self) -> bool {
        self.failed().is_none() && self.unmet().is_none()
    }

    pub fn has_failed(&self, name: &str) -> bool {
        self.gates.iter().any(|gate| gate.name == name && gate.has_failed())
    }

    pub fn failed(&self) -> Option<&Gate> {
        self.gates.iter().find(|gate| gate.has_failed())
    }

    /// Why it is not accepted though no gate has failed, in a sentence.
    pub fn unmet(&self) -> Option<String> {
        self.required.iter().find_map(|name| match self.gates.iter().find(|gate| gate.name == name) {
            Some(gate) if gate.status == GateStatus::Passed => None,
            gate => Some(format!(
                "The gate `{name}` is required, and was skipped: {}.",
                gate.map_or("it is off", |it| it.detail.trim_end_matches('.'))
            )),
        })
    }

    /// The gates as they stand while the suite runs. `so_far` says what has passed instead.
    pub fn pending(&self, so_far: &str) -> Vec<Gate> {
        let pending = |gate: &Gate| match gate.name {
            "suite" => Gate::skipped(gate.name, format!("not finished yet; {so_far}")),
            _ if gate.detail == UNREACHED => Gate::skipped(gate.name, "not finished yet"),
            _ => gate.clone(),
        };
        self.gates.iter().map(pending).collect()
    }

    pub fn require(&mut self, gate: &str) {
        self.required.push(gate.into());
    }

    pub fn set(&mut self, gate: Gate) {
        self.gates.retain(|other| other.name != gate.name);
        self.gates.push(gate);
        self.gates.sort_by_key(|gate| Gate::NAMES.iter().position(|name| *name == gate.name));
    }

    /// Whether the gate has passed.
    pub fn hear(&mut self, name: &'static str, outcome: Result<String, Objection>) -> bool {
        let has_passed = outcome.is_ok();
        match outcome {
            Ok(detail) => self.set(Gate::passed(name, detail)),
            Err((detail, culprit)) => {
                self.set(Gate::failed(name, detail));
                self.culprit = self.culprit.take().or(culprit);
            }
        }
        has_passed
    }

    pub fn hear_scenarios(&mut self, SpecVerdict { gate, culprit, states, misses }: SpecVerdict) {
        self.set(gate);
        self.culprit = self.culprit.take().or(culprit.map(|test| Culprit { test, failure: None }));
        self.scenarios.extend(states);
        self.misses += misses;
    }
}
