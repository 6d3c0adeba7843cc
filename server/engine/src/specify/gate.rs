//! The gates `spec` and `regression-set`. Their scenarios run in the targets' cold run, once that has run the project's own tests.

use std::collections::HashMap;
use std::time::Duration;

use regreen_audit::{Gate, GateStatus};
use regreen_backend::{Backend, Job, Limits, Run};
use regreen_core::{Cancel, Result, Status, Verb, counted};
use regreen_sketch::CASES;
use regreen_spec::{FOLDER, State};

use super::engineer::{Basis, Tried, add_to};

/// What the gate checks for one patch.
pub(crate) struct SpecGate<'s> {
    pub name: &'static str,
    pub scenarios: Vec<&'s Tried>,
    /// Those of a model's unverified spec, which are run and never veto.
    pub advisory: Vec<&'s Tried>,
    /// Why something that should be checked cannot be.
    pub gap: Option<String>,
}

pub(crate) struct SpecVerdict {
    pub gate: Gate,
    /// The scenario that vetoed.
    pub culprit: Option<String>,
    pub states: HashMap<String, State>,
    /// How many of the advisory ones fail.
    pub misses: usize,
}

impl SpecGate<'_> {
    pub fn add_to(&self, job: &mut Job) {
        add_to(job, &self.all().collect::<Vec<_>>());
    }

    /// How long a test may take, if it is one of the scenarios.
    pub fn limit(&self, backend: &dyn Backend, test: &str) -> Option<Duration> {
        let usual = self.all().find(|it| it.id() == test)?.observed.seconds;
        Some(backend.settings().hang_timeout + Duration::from_secs_f64(20.0 * usual))
    }

    /// `run` had the scenarios added. A failure there vetoes only once the patch is known to be to blame.
    pub fn judge(
        &self,
        backend: &dyn Backend,
        run: &Run,
        patched: &Job,
        cancel: &Cancel,
    ) -> Result<SpecVerdict> {
        let state = |run: &Run, it: &Tried| match run.results.get(it.id()) {
            Some(result) => it.state(result.status, result.failure.as_ref()),
            None => it.state(Status::Unfinished, None),
        };
        let mut states: HashMap<String, State> =
            self.all().map(|it| (it.id().into(), state(run, it))).collect();
        let failing: Vec<&Tried> =
            self.scenarios.iter().copied().filter(|it| states[it.id()] != State::Passed).collect();
        let test = failing.iter().filter_map(|it| self.limit(backend, it.id())).max().unwrap_or_default();
        let cold = |mut job: Job, scenarios: &[&Tried], patch: &Job| {
            (job.changes, job.removed) = (patch.changes.clone(), patch.removed.clone());
            add_to(&mut job, scenarios);
            backend.run(&job, &mut Limits { test, runner: backend.settings().test_timeout }, cancel)
        };
        if !failing.is_empty() {
            // The project's tests may have left their mark on the tree, or the scenarios may mind a fork.
            let alone = cold(Job::only(&[]), &failing, patched)?;
            states.extend(failing.iter().map(|it| (it.id().into(), state(&alone, it))));
        }
        let mut gap = self.gap.clone();
        for it in failing.iter().filter(|it| states[it.id()] != State::Passed) {
            let is_to_blame = match &it.basis {
                // It says no more than its test does, so if the test passes, the scenario has lost something.
                Basis::Test(test) => {
                    cold(Job::only(std::slice::from_ref(test)), &[], patched)?.status(test)
                        != Some(Status::Passed)
                }
                _ => {
                    it.now != State::Passed
                        || state(&cold(Job::only(&[]), &[it], &Job::default())?, it) == State::Passed
                }
            };
            if is_to_blame {
                let detail = format!("{} {}", named(it), states[it.id()].describe());
                let gate = Gate { name: self.name, status: GateStatus::Failed, detail };
                return Ok(SpecVerdict { gate, culprit: Some(it.id().into()), states, misses: 0 });
            }
            if matches!(it.basis, Basis::Written(_)) {
                gap.get_or_insert(format!("{} passes and fails without any patch", named(it)));
            }
        }
        let mut gate = self.summary(&states, gap);
        let missed: Vec<&&Tried> =
            self.advisory.iter().filter(|it| states[it.id()] != State::Passed).collect();
        if !self.advisory.is_empty() {
            let (passed, all) = (self.advisory.len() - missed.len(), self.advisory.len());
            gate.detail += &format!("; besides, {passed} of {all} in the model's unverified spec");
            gate.detail.extend(
                missed.first().map(|it| format!(", where {} {}", named(it), states[it.id()].describe())),
            );
        }
        Ok(SpecVerdict { gate, culprit: None, misses: missed.len(), states })
    }

    fn all(&self) -> impl Iterator<Item = &Tried> {
        self.scenarios.iter().chain(&self.advisory).copied()
    }

    fn summary(&self, states: &HashMap<String, State>, gap: Option<String>) -> Gate {
        let passed = || self.scenarios.iter().filter(|it| states[it.id()] == State::Passed);
        let mut detail = format!("{} passed", counted(passed().count(), "scenario"));
        if let written @ 1.. = passed().filter(|it| matches!(it.basis, Basis::Written(_))).count() {
            detail += &format!(", {written} from {}", if self.name == "spec" { FOLDER } else { CASES });
        }
        if let narrowed @ 1.. =
            passed().filter(|it| it.scenario.actions.iter().any(|it| it.verb == Verb::Only)).count()
        {
            detail += &format!(", {narrowed} compared on the fields that matter");
        }
        let (status, detail) = match (gap, passed().count()) {
            (Some(gap), 0) => (GateStatus::Skipped, gap),
            (Some(gap), _) => (GateStatus::Skipped, format!("{gap}; {detail}")),
            (None, 0) => (GateStatus::Skipped, "no scenario could be run".into()),
            (None, _) => (GateStatus::Passed, detail),
        };
        Gate { name: self.name, status, detail }
    }
}

pub(super) fn named(it: &Tried) -> String {
    match &it.basis {
        Basis::Written(file) => format!("\"{}\" ({file}:{})", it.scenario.name, it.scenario.line),
        Basis::Example => format!("the documented example \"{}\"", it.scenario.name),
        Basis::Test(_) | Basis::Model => format!("\"{}\"", it.scenario.name),
    }
}
