//! Why there is nothing to repair. No red target is not yet the green of the user's own command.

use std::time::Duration;

use regreen_backend::{Lack, Run};
use regreen_core::{Error, Result, Status, TestResult, counted};

use super::flakiness::Flakiness;
use super::targets::red_elsewhere;
use crate::hindered::hindered_tests;
use crate::report::{BlastRadius, Outcome};
use crate::snapshot::{Baseline, Project};

#[derive(Default)]
pub(crate) struct NoFailure {
    pub outcome: Outcome,
    pub message: String,
    pub targets: Vec<String>,
    /// How the test command fails, though no test does.
    pub failure: Option<String>,
    pub flaky: Option<String>,
    pub red_elsewhere: Vec<Vec<String>>,
    pub notes: Vec<String>,
    /// The targets pass steadily, and no other suite is to be looked at instead. A patch can be gated here.
    pub is_settled: bool,
}

impl NoFailure {
    pub(super) fn flaky(Flakiness { test, message }: Flakiness, targets: Vec<String>) -> Self {
        Self { outcome: Outcome::Flaky, message, targets, flaky: Some(test), ..Self::default() }
    }

    /// None of the tests that were named is red.
    pub(super) fn green(project: &Project, cold: &[TestResult]) -> Result<Self> {
        let passed = cold.iter().filter(|result| result.status == Status::Passed);
        let targets: Vec<String> = passed.map(|result| result.id.clone()).collect();
        let message = match (&targets[..], cold.first()) {
            ([], Some(skipped)) => return Err(explain_a_skip(project, skipped)),
            ([one], _) => format!("{one} already passes."),
            _ => format!("All {} already pass.", counted(targets.len(), "test")),
        };
        Ok(Self { targets, ..Self::nothing_red(project, message)? })
    }

    /// The outcome is `already_green` unless the command fails, or a test that the user runs has not run.
    pub(super) fn nothing_red(project: &Project, message: String) -> Result<Self> {
        let red_elsewhere = red_elsewhere(project);
        let mut why = Self { outcome: Outcome::AlreadyGreen, message, red_elsewhere, ..Self::default() };
        if !why.red_elsewhere.is_empty() && project.request.workspace.focus.is_none() {
            return Ok(why);
        }
        why.is_settled = true;
        let (baseline, is_named) = (&*project.baseline, !project.request.selectors.is_empty());
        let mut complaints = Vec::new();
        if is_named {
            baseline.wait(Some(suite_patience(project)), |run| run.ending.as_ref().map(drop))?;
        }
        let run = baseline.peek(Run::clone);
        if is_named {
            // A linter says nothing of a test that was named.
            let (checks, others): (Vec<_>, Vec<_>) = run.complaints.iter().partition(|it| it.is_a_check);
            why.notes.extend(checks.iter().map(|it| format!("Besides, {it}.")));
            complaints.extend(others.iter().map(|it| format!("{it}.")));
        } else {
            complaints.extend(why.look_at(project, baseline, &run));
            for suite in baseline.others() {
                match suite.finished().and_then(Run::complete) {
                    Ok(run) => complaints.extend(why.look_at(project, suite, &run)),
                    Err(error) => complaints.push(format!(
                        "its suite of {} does not run. {error}",
                        suite.backend().runner().name()
                    )),
                }
            }
        }
        if let Some(complaint) = complaints.into_iter().next() {
            let remedy = "Mend that first: regreen repairs only failing tests.";
            why.message = format!("No test fails, but the test command is red: {complaint} {remedy}");
            (why.outcome, why.failure) = (Outcome::NotRepaired, Some(complaint));
        }
        Ok(why)
    }

    /// Notes the tests of a run that the sandbox has hindered, and gives the run's complaints.
    fn look_at(&mut self, project: &Project, suite: &Baseline, run: &Run) -> Vec<String> {
        for test in hindered_tests(suite.backend(), project.index(), run, &BlastRadius::default()) {
            // The user may well have no server running either.
            if test.lack == Lack::Network {
                self.notes.push(format!("{} {}.", test.test, test.how()));
            } else if self.outcome == Outcome::AlreadyGreen {
                self.outcome = Outcome::NotRepaired;
                self.message = format!("No test that ran is red, but {} {}.", test.test, test.how());
            }
        }
        run.complaints.iter().map(|complaint| format!("{complaint}.")).collect()
    }
}

/// How long a green target waits to be seen green in the suite too.
pub(super) fn suite_patience(project: &Project) -> Duration {
    project.request.share_of_the_budget(6)
}

/// Says so where it is the sandbox that has skipped a named test.
fn explain_a_skip(project: &Project, skipped: &TestResult) -> Error {
    let (run, anywhere) = (project.baseline.finished().unwrap_or_default(), BlastRadius::default());
    let hindered =
        hindered_tests(project.backend(), project.index(), &run, &anywhere).find(|it| it.test == skipped.id);
    Error::NotFound(match hindered {
        Some(it) => format!("{} is neither red nor green: it {}.", it.test, it.how()),
        None => format!(
            "{} was skipped ({}), so it is neither red nor green. Make it run first.",
            skipped.id,
            skipped.headline()
        ),
    })
}
