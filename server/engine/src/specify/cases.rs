//! The approved cases, as the gate `regression-set` holds a patch to them.

use std::collections::HashMap;
use std::sync::Mutex;

use regreen_audit::FileChange;
use regreen_backend::Backend;
use regreen_backend::conventions::only_rule_out;
use regreen_core::{Result, files_of, function_of, listed, locked};
use regreen_memory::Experience;
use regreen_search::Candidate;
use regreen_sketch::{Case, CaseStatus, WrongPatch};
use regreen_spec::State;

use super::engineer::Tried;
use super::gate::{SpecGate, named};
use super::written::Written;
use crate::history::Memory;
use crate::report::BlastRadius;
use crate::reproduce::{Observer, Red};
use crate::snapshot::Project;
use crate::specify::written;
use crate::stored::{KeptCase, StoredCases};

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
    pub fn run(
        project: &Project,
        targets: &[String],
        memory: &Memory,
        observer: Option<&mut Observer>,
    ) -> Result<Self> {
        let (backend, request) = (project.backend(), project.request);
        let stored = StoredCases::read(
            backend.snapshot().folder(),
            memory.experience().values_of(Experience::CAUGHT),
        )?;
        let mut approved: Vec<KeptCase> = stored.approved().cloned().collect();
        approved.sort_by_key(|it| (Some(&it.file) != request.case.as_ref(), !it.is_in_the_set));
        let features = approved.iter().map(|it| it.feature.clone()).collect();
        Ok(Self {
            approved: approved
                .into_iter()
                .zip(written::run_all(backend, request, features, files_of(targets), observer)?)
                .collect(),
            active: request.case.clone(),
            pending: stored
                .cases
                .iter()
                .filter(|it| it.stamp.status == CaseStatus::Pending)
                .map(|it| it.file.clone())
                .collect(),
            conflicts: stored.conflicts.iter().filter(|it| it.is_binding).map(|it| it.describe()).collect(),
            caught: Mutex::default(),
        })
    }

    /// Those that screen from the start, and those that do so only once a gate has shown that they must.
    pub fn screeners(&self) -> (Vec<&Tried>, Vec<&Tried>) {
        let all = || self.scenarios().filter(|(case, it)| !self.waits(case, it) && !self.is_active(case));
        let those = |first: bool| {
            all().filter(|(case, it)| goes_first(case, it) == first).map(|(_, it)| it).collect()
        };
        (those(true), those(false))
    }

    /// One that fails today need not be mended by a patch that has nothing to do with it. Only a run that could
    /// accept the patch takes the whole archive; any other has a `shortlist` of the further scenarios that it wants.
    pub fn gate_for(
        &self,
        backend: &dyn Backend,
        red: &Red,
        candidate: &Candidate,
        radius: &BlastRadius,
        shortlist: Option<&[String]>,
    ) -> SpecGate<'_> {
        let is_about_a_target = |case: &KeptCase| {
            case.feature.spec.tests.iter().any(|test| red.targets.iter().any(|id| function_of(id) == test))
        };
        let is_due = |(case, it): &(&KeptCase, &Tried)| {
            self.is_active(case)
                || !self.waits(case, it)
                    && (is_about_a_target(case) || written::applies(it, backend, candidate, radius))
        };
        let (mut due, others): (Vec<_>, Vec<_>) = self.scenarios().partition(is_due);
        if let Some(more) = shortlist {
            due.retain(|(case, it)| goes_first(case, it) || more.iter().any(|id| id == it.id()));
        }
        let gap = match others.first() {
            Some((_, it)) => {
                let why = if self.active.is_some() {
                    "waits for its own repair"
                } else {
                    "the patch does not touch it"
                };
                Some(format!("{} {} already, and {why}", named(it), it.now.describe()))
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
    pub fn keep_caught(&self, states: &HashMap<String, State>, summary: &str, changes: &[FileChange]) {
        let fails = |it: &Tried| states.get(it.id()).is_some_and(|state| *state != State::Passed);
        let mut caught = locked(&self.caught);
        if let Some((case, _)) = self.scenarios().find(|(_, it)| fails(it))
            && (caught.len() < MOST_CAUGHT || !case.is_in_the_set)
        {
            caught
                .push(WrongPatch { rejected_by: Some(case.id.clone()), ..WrongPatch::of(summary, changes) });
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

    /// Whether such an answer also says what is right, and not only what is wrong.
    pub fn give_an_example(&self) -> bool {
        self.scenarios().any(|(_, it)| it.now != State::Passed && !only_rule_out(&it.scenario.actions))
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

    /// A note for a run in which no test is red.
    pub fn what_fails(&self) -> Option<String> {
        let failing = self.scenarios().filter(|(_, it)| it.now != State::Passed);
        let mut files: Vec<&str> = failing.map(|(case, _)| &*case.file).collect();
        files.dedup();
        let first = files.first()?;
        Some(format!(
            "Approved cases fail: {}. `regreen repair {first}` mends the code for one.",
            listed(&files)
        ))
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.pending.is_empty() {
            notes.push(format!(
                "Not checked, since nobody has approved it as it stands: {}. See `regreen case list`.",
                listed(&self.pending)
            ));
        }
        notes.extend_from_slice(&self.conflicts);
        notes
    }

    /// The patches that cases have rejected, as known-wrong patches.
    pub fn caught(&self) -> Vec<String> {
        locked(&self.caught).iter().map(WrongPatch::text).collect()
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
