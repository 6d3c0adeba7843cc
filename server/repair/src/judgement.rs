//! What the gates together say of one candidate.

use std::collections::HashMap;

use regreen_spec::State;

use crate::specify::SpecVerdict;
use crate::{Gate, GateStatus};

pub(crate) struct Judgement {
    pub gates: Vec<Gate>,
    /// The test that rejected the patch.
    pub culprit: Option<String>,
    /// What each scenario did with the patch.
    pub scenarios: HashMap<String, State>,
}

/// Why a gate failed, and the test that shows it.
pub(crate) type Objection = (String, Option<String>);

impl Judgement {
    pub fn is_accepted(&self) -> bool {
        let may_be_skipped = |gate: &Gate| gate.name == "spec" && gate.status == GateStatus::Skipped;
        self.gates.iter().all(|gate| gate.status == GateStatus::Passed || may_be_skipped(gate))
    }

    /// `None` if the gate was not reached.
    pub fn with_spec(mut self, spec: Option<SpecVerdict>) -> Self {
        let SpecVerdict { gate, culprit, states } =
            spec.unwrap_or(SpecVerdict { gate: not_reached("spec"), culprit: None, states: HashMap::new() });
        self.gates.insert(2, gate);
        Self { gates: self.gates, culprit: self.culprit.or(culprit), scenarios: states }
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
    Judgement { gates, culprit, scenarios: HashMap::new() }
}

fn not_reached(name: &'static str) -> Gate {
    Gate { name, status: GateStatus::Skipped, detail: "another gate failed first".into() }
}
