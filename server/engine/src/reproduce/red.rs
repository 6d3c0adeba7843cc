//! A failure as the later stages know it.

use std::collections::BTreeSet;
use std::time::Duration;

use regreen_backend::conventions::{ASSERTION, may_need_the_network};
use regreen_backend::{Backend, Selector};
use regreen_core::{Failure, Frame, Lines, Observation, Observed, Result, Status, TestInfo, files_of};

use super::hash_order::orders_a_set;
use crate::snapshot::Project;

/// A failure that is steady enough to repair.
#[derive(Clone, Default)]
pub(crate) struct Red {
    /// What must pass. Whatever was red, if the user named nothing.
    pub selectors: Vec<Selector>,
    pub targets: Vec<String>,
    /// The targets as they failed, with their coverage.
    pub failing: Vec<Observed>,
    /// The other tests that were watched.
    pub others: Vec<Observed>,
    /// The variables and types that the failing tests showed.
    pub observation: Observation,
    pub import_lines: Lines,
    /// Every test in the files that the worker collected.
    pub collected: Vec<TestInfo>,
    /// The targets' files do not import, so there are no tests to run warm.
    pub fails_to_import: bool,
    /// No worker shows what the targets do in a fresh process.
    pub needs_fresh_processes: bool,
    /// No worker was started, since the patch is known already.
    pub is_unwatched: bool,
    /// How long the runner takes to start and collect. It sets time limits, and decides nothing else.
    pub startup: Duration,
    /// The sources that the targets run in a process of their own.
    pub programs: Vec<String>,
    /// Where the order of a set may decide, a patch must pass under each of these.
    pub hash_seeds: Vec<u32>,
}

impl Red {
    /// Whether the targets fail in a worker too, even if they run some of the code in another process.
    pub fn runs_in_a_worker(&self) -> bool {
        !self.fails_to_import && (!self.needs_fresh_processes || !self.programs.is_empty())
    }

    /// For the gates where no test fails. The targets must go on passing.
    pub fn none_among(project: &Project, targets: &[String]) -> Result<Self> {
        let selectors = targets.iter().cloned().map(Selector::Id).collect();
        let collected = project.baseline.collection()?.tests;
        Ok(Self { selectors, targets: targets.to_vec(), collected, ..Self::default() })
    }

    /// As if only these of the targets had been named.
    pub fn of_only(&self, targets: &[String]) -> Self {
        let selectors = targets.iter().cloned().map(Selector::Id).collect();
        let failing = self.failing.iter().filter(|it| targets.contains(&it.id)).cloned().collect();
        Self { selectors, targets: targets.to_vec(), failing, ..self.clone() }
    }

    /// The targets other than these.
    pub fn targets_besides(&self, some: &[String]) -> Vec<String> {
        self.targets.iter().filter(|it| !some.contains(it)).cloned().collect()
    }

    /// The files that the failing tests are in, ran or imported.
    pub fn involved(&self) -> Vec<String> {
        let ran = self.failing.iter().flat_map(|test| test.lines.keys());
        let files =
            ran.chain(self.import_lines.keys()).chain(&self.programs).cloned().chain(files_of(&self.targets));
        Vec::from_iter(files.collect::<BTreeSet<_>>())
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.failing.iter().filter_map(|test| test.failure.as_ref())
    }

    pub fn fails_on_an_assertion(&self) -> bool {
        !self.fails_to_import && self.failures().next().is_some_and(|it| it.kind == ASSERTION)
    }

    pub fn slowest_failure(&self) -> f64 {
        slowest_failure(self.failing.iter().map(|test| (test.status, test.seconds)))
    }

    pub fn has_a_hang(&self) -> bool {
        self.failing.iter().any(|test| test.status == Status::Unfinished)
    }

    /// What makes a repair of this failure slower or less sure than usual.
    pub fn caveats(&self, backend: &dyn Backend) -> Vec<String> {
        if self.is_unwatched {
            return Vec::new();
        }
        let settings = backend.settings();
        let has_no_coverage = self.failing.iter().all(|test| test.lines.is_empty());
        let mut notes = Vec::new();
        if !settings.network && self.failures().any(|failure| may_need_the_network(&failure.kind)) {
            notes.push(
                "If the test needs the network, open the sandbox's with `network = true` in regreen.toml."
                    .into(),
            );
        }
        if let Some(commands) = &settings.command {
            if commands.has_coverage() && has_no_coverage {
                notes.push("No coverage was found. Check `coverage` and `lcov` in regreen.toml.".into());
            }
            return notes;
        }
        if self.failing.iter().all(|test| test.status == Status::Unfinished) {
            let limit = settings.hang_timeout;
            notes.push(format!("A target counts as hanging after {limit:?}. If it is only slow, raise `hang-timeout` in regreen.toml."));
        }
        if let Some(order) = backend.hash_order().filter(|_| !self.hash_seeds.is_empty())
            && let Some(Frame { file, line }) =
                self.failing.iter().find_map(|test| orders_a_set(backend, test))
        {
            notes.push(format!(
                "{file}:{line} takes a set in hash order, so a patch must pass under several seeds. {}",
                order.remedy
            ));
        }
        if !self.programs.is_empty() {
            notes
                .push("The test runs the code in another process, so each candidate gets a cold run.".into());
        } else if !backend.costs().is_streamed() {
            if self.needs_fresh_processes {
                notes.push("The target cannot be repeated in a warm worker, so it has no coverage and each candidate gets a cold run, which is slow.".into());
            }
        } else {
            if self.needs_fresh_processes {
                notes.push("The tests behave differently in a fork, so only fresh processes were used, which is slow.".into());
            }
            if has_no_coverage && !self.fails_to_import {
                notes.push(
                    "No coverage was recorded: something else, such as a debugger, has taken over tracing."
                        .into(),
                );
            }
        }
        notes
    }
}

/// In seconds. A test that was stopped says nothing of how long a right run takes.
pub(crate) fn slowest_failure(runs: impl Iterator<Item = (Status, f64)>) -> f64 {
    runs.filter(|(status, _)| *status == Status::Failed).map(|(_, seconds)| seconds).fold(0.0, f64::max)
}
