//! What the gates together say of one candidate.

use std::collections::HashMap;

use regreen_spec::State;
use regreen_trial::Failure;

use crate::specify::SpecVerdict;
use crate::{BlastRadius, Gate, GateStatus};

pub(crate) struct Judgement {
    pub gates: Vec<Gate>,
    pub culprit: Option<Culprit>,
    /// What each scenario did with the patch.
    pub scenarios: HashMap<String, State>,
    /// How many of those that only rank it fails.
    pub misses: usize,
    pub radius: BlastRadius,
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
    pub fn is_accepted(&self) -> bool {
        let may_be_skipped = |gate: &Gate| gate.name == "spec" && gate.status == GateStatus::Skipped;
        self.gates.iter().all(|gate| gate.status == GateStatus::Passed || may_be_skipped(gate))
    }

    pub fn failed(&self) -> Option<&Gate> {
        self.gates.iter().find(|gate| gate.status == GateStatus::Failed)
    }

    /// `None` if the gate was not reached.
    pub fn with_spec(mut self, spec: Option<SpecVerdict>) -> Self {
        let SpecVerdict { gate, culprit, states, misses } = spec.unwrap_or(SpecVerdict {
            gate: not_reached("spec"),
            culprit: None,
            states: HashMap::new(),
            misses: 0,
        });
        self.gates.insert(2, gate);
        let culprit = self.culprit.or(culprit.map(|test| Culprit { test, failure: None }));
        Self { culprit, scenarios: states, misses, ..self }
    }
}

/// The outcome of each gate in order; `None` for one that was not reached.
pub(crate) fn verdict(outcomes: [Option<Result<String, Objection>>; 3]) -> Judgement {
    let culprit = outcomes.iter().flatten().find_map(|outcome| outcome.as_ref().err()?.1.clone());
    let gate = |(name, outcome)| match outcome {
        Some(Ok(detail)) => Gate { name, status: GateStatus::Passed, detail },
        Some(Err((detail, _))) => Gate { name, status: GateStatus::Failed, detail },
        None => not_reached(name),
    };
    let gates = ["compile", "target", "suite"].into_iter().zip(outcomes).map(gate).collect();
    Judgement { gates, culprit, scenarios: HashMap::new(), misses: 0, radius: BlastRadius::default() }
}

fn not_reached(name: &'static str) -> Gate {
    Gate { name, status: GateStatus::Skipped, detail: "another gate failed first".into() }
}
