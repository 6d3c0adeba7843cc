//! The approved cases, as the gate `regression-set` holds a patch to them.

use std::sync::{Mutex, PoisonError};

use regreen_audit::FileChange;
use regreen_memory::Experience;
use regreen_search::Candidate;
use regreen_sketch::{Case, CaseStatus, WrongPatch};
use regreen_spec::State;
use regreen_trial::{Lab, Result};

use super::written::{self, Written};
use super::{SpecGate, Tried};
use crate::baseline::files_of;
use crate::diagnosis::Bench;
use crate::gates::{Depth, Judgement};
use crate::learn::{KeptCase, Shelf};
use crate::memory::Memory;
use crate::observe::Observer;
use crate::plan::Screen;
use crate::report::listed;
use crate::reproduce::Red;
use crate::selector::function_of;
use crate::{BlastRadius, Report};

const MOST_CAUGHT: usize = 5;

#[derive(Default)]
pub(crate) struct Cases {
    /// The active one first, and then the regression set.
    approved: Vec<(KeptCase, Written)>,
    /// The file of the one that is the repair's target.
    active: Option<String>,
    /// The files of those that await a person.
    pending: Vec<String>,
    pub conflicts: Vec<String>,
    caught: Mutex<Vec<WrongPatch>>,
}

impl Cases {
    pub fn run<'l>(
        Bench { lab, request, red, .. }: Bench<'l>,
        memory: &Memory,
        observer: Option<&mut Observer<'l>>,
    ) -> Result<Self> {
        let shelf = Shelf::read(lab.snapshot().folder(), memory.experience().values_of(Experience::CAUGHT))?;
        let mut approved: Vec<KeptCase> = shelf.approved().cloned().collect();
        approved.sort_by_key(|it| (Some(&it.file) != request.case.as_ref(), !it.is_in_the_set));
        let features = approved.iter().map(|it| it.feature.clone()).collect();
        Ok(Self {
            approved: approved
                .into_iter()
                .zip(written::run_all(lab, request, features, files_of(&red.targets), observer)?)
                .collect(),
            active: request.case.clone(),
            pending: shelf
                .cases
                .iter()
                .filter(|it| it.stamp.status == CaseStatus::Pending)
                .map(|it| it.file.clone())
                .collect(),
            conflicts: shelf.conflicts.iter().filter(|it| it.is_binding).map(|it| it.describe()).collect(),
            caught: Mutex::default(),
        })
    }

    /// The rest of the archive screens only once a gate has shown that it must.
    pub fn add_to(&self, screen: &mut Screen) {
        let all = self.scenarios().filter(|(case, it)| !self.waits(case, it) && !self.is_active(case));
        let (first, rest): (Vec<_>, Vec<_>) = all.partition(|(case, it)| goes_first(case, it));
        screen.add_scenarios(first.into_iter().map(|(_, it)| it).collect(), Vec::new(), None);
        screen.add_reserves(rest.into_iter().map(|(_, it)| it).collect());
    }

    /// One that fails today need not be mended by a patch that has nothing to do with it. Only a run that could
    /// accept the patch takes the whole archive.
    pub fn gate_for(
        &self,
        lab: &Lab,
        red: &Red,
        candidate: &Candidate,
        radius: &BlastRadius,
        depth: Depth,
    ) -> SpecGate<'_> {
        let is_about_a_target = |case: &KeptCase| {
            case.feature.spec.tests.iter().any(|test| red.targets.iter().any(|id| function_of(id) == test))
        };
        let is_due = |(case, it): &(&KeptCase, &Tried)| {
            self.is_active(case)
                || !self.waits(case, it)
                    && (is_about_a_target(case) || written::applies(it, lab, candidate, radius))
        };
        let (mut due, others): (Vec<_>, Vec<_>) = self.scenarios().partition(is_due);
        if let Depth::Targets(more) = depth {
            due.retain(|(case, it)| goes_first(case, it) || more.iter().any(|id| id == it.id()));
        }
        let gap = match others.first() {
            Some((_, it)) => {
                let why = if self.active.is_some() {
                    "waits for its own repair"
                } else {
                    "the patch does not touch it"
                };
                Some(format!("{} {} already, and {why}", super::gate::named(it), it.now.describe()))
            }
            None => due.is_empty().then(|| "there is no approved case".into()),
        };
        SpecGate {
            name: "regression-set",
            scenarios: due.into_iter().map(|(_, it)| it).collect(),
            advisory: Vec::new(),
            gap,
        }
    }

    /// Keeps a patch that a case has caught, by which that case joins the set.
    pub fn hear(&self, judgement: &Judgement, summary: impl FnOnce() -> String, changes: &[FileChange]) {
        let leaks = judgement.gates.iter().any(|gate| gate.name == "secrets" && gate.has_failed());
        let fails =
            |it: &Tried| judgement.scenarios.get(it.id()).is_some_and(|state| *state != State::Passed);
        let is_rejected =
            judgement.gates.iter().any(|gate| gate.name == "regression-set" && gate.has_failed());
        let mut caught = self.caught.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((case, _)) = self.scenarios().find(|(_, it)| fails(it)).filter(|_| is_rejected && !leaks)
            && (caught.len() < MOST_CAUGHT || !case.is_in_the_set)
        {
            caught.push(WrongPatch {
                rejected_by: Some(case.id.clone()),
                ..WrongPatch::of(&summary(), changes)
            });
        }
    }

    pub fn has(&self, test: &str) -> bool {
        self.scenarios().any(|(_, it)| it.id() == test)
    }

    /// Whether an approved case stands behind a clause.
    pub fn back(&self, clause: &str) -> bool {
        self.approved.iter().any(|(case, _)| case.clause() == Some(clause))
    }

    /// Whether an answer of the user's fails today, and so a patch that passes the gate gives it.
    pub fn has_a_say(&self) -> bool {
        self.scenarios().any(|(_, it)| it.now != State::Passed)
    }

    /// The file and the words of the case that a scenario is from. With no scenario, those of the active case, or
    /// of the first that fails today in one of these files.
    pub fn words_of(&self, scenario: Option<&str>, files: &[String]) -> Option<(&str, String)> {
        let is_meant = |(case, it): &(&KeptCase, &Tried)| match scenario {
            Some(id) => it.id() == id,
            None if self.active.is_some() => self.is_active(case),
            None => it.now != State::Passed && files.iter().any(|file| it.observed.lines.contains_key(file)),
        };
        self.scenarios().find(is_meant).map(|(case, _)| (&*case.file, Case(&case.feature.text).feature()))
    }

    /// Where no test is red.
    pub fn tell_what_fails(&self, report: &mut Report) {
        let mut files: Vec<&str> =
            self.scenarios().filter(|(_, it)| it.now != State::Passed).map(|(case, _)| &*case.file).collect();
        files.dedup();
        if let Some(first) = files.first() {
            report.note(format!(
                "Approved cases fail: {}. `regreen repair {first}` mends the code for one.",
                listed(&files)
            ));
        }
    }

    pub fn tell(&self, report: &mut Report) {
        if !self.pending.is_empty() {
            report.note(format!(
                "Not checked, since nobody has approved it as it stands: {}. See `regreen case list`.",
                listed(&self.pending)
            ));
        }
        self.conflicts.iter().for_each(|conflict| report.note(conflict.clone()));
        report.caught =
            self.caught.lock().unwrap_or_else(PoisonError::into_inner).iter().map(WrongPatch::text).collect();
    }

    fn is_active(&self, case: &KeptCase) -> bool {
        self.active.as_ref() == Some(&case.file)
    }

    /// One case is active at a time.
    fn waits(&self, case: &KeptCase, scenario: &Tried) -> bool {
        self.active.is_some() && !self.is_active(case) && scenario.now != State::Passed
    }

    fn scenarios(&self) -> impl Iterator<Item = (&KeptCase, &Tried)> {
        self.approved.iter().flat_map(|(case, written)| written.scenarios.iter().map(move |it| (case, it)))
    }
}

fn goes_first(case: &KeptCase, scenario: &Tried) -> bool {
    case.is_in_the_set || scenario.now != State::Passed
}
