//! The approved cases, as the gate `regression-set` holds a patch to them.

use regreen_search::Candidate;
use regreen_spec::{CASES, Case, CaseStatus, State};
use regreen_trial::{Lab, Result};

use super::written::{self, Written};
use super::{SpecGate, Tried};
use crate::BlastRadius;
use crate::baseline::files_of;
use crate::diagnosis::Bench;
use crate::observe::Observer;
use crate::plan::Screen;
use crate::report::listed;
use crate::reproduce::Red;
use crate::selector::function_of;

#[derive(Default)]
pub(crate) struct Cases {
    approved: Vec<Written>,
    /// The files of those that await a person.
    pending: Vec<String>,
}

impl Cases {
    pub fn run<'l>(
        Bench { lab, request, red, .. }: Bench<'l>,
        observer: Option<&mut Observer<'l>>,
    ) -> Result<Self> {
        let (mut approved, mut pending) = (Vec::new(), Vec::new());
        for feature in written::features(lab.snapshot().folder(), CASES)? {
            match Case(&feature.text).status().map_err(|problem| problem.in_file(&feature.file))? {
                CaseStatus::Approved => approved.push(feature),
                CaseStatus::Pending => pending.push(feature.file),
                CaseStatus::Rejected => {}
            }
        }
        Ok(Self {
            approved: written::run_all(lab, request, approved, files_of(&red.targets), observer)?,
            pending,
        })
    }

    pub fn add_to(&self, screen: &mut Screen) {
        screen.add_scenarios(self.scenarios().collect(), Vec::new(), None);
    }

    /// One that fails today need not be mended by a patch that has nothing to do with it.
    pub fn gate_for(
        &self,
        lab: &Lab,
        red: &Red,
        candidate: &Candidate,
        radius: &BlastRadius,
    ) -> SpecGate<'_> {
        let is_about_a_target = |case: &Written| {
            case.feature.spec.tests.iter().any(|test| red.targets.iter().any(|id| function_of(id) == test))
        };
        let all = self.approved.iter().flat_map(|case| case.scenarios.iter().map(move |it| (case, it)));
        let (due, others): (Vec<_>, Vec<_>) = all
            .partition(|(case, it)| is_about_a_target(case) || written::applies(it, lab, candidate, radius));
        let gap = match others.first() {
            Some((_, it)) => Some(format!(
                "{} {} already, and the patch does not touch it",
                super::gate::named(it),
                it.now.describe()
            )),
            None => due.is_empty().then(|| "there is no approved case".into()),
        };
        SpecGate {
            name: "regression-set",
            scenarios: due.into_iter().map(|(_, it)| it).collect(),
            advisory: Vec::new(),
            gap,
        }
    }

    /// Whether an answer of the user's fails today, and so a patch that passes the gate gives it.
    pub fn has_a_say(&self) -> bool {
        self.scenarios().any(|it| it.now != State::Passed)
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let note = || {
            format!(
                "Not checked, since nobody has approved it as it stands: {}. See `regreen case list`.",
                listed(&self.pending)
            )
        };
        (!self.pending.is_empty()).then(note).into_iter()
    }

    fn scenarios(&self) -> impl Iterator<Item = &Tried> {
        self.approved.iter().flat_map(|case| &case.scenarios)
    }
}
