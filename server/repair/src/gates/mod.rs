//! The gates that run a patch. Each verdict comes from the runner's own report of a cold run.

mod checks;
mod grounding;
mod judgement;
mod nearest;
mod reading;
mod watcher;

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

use regreen_syntax::Grammar;
use regreen_trial::{Cancel, Collection, Error, Job, Lab, Result, Run, Status, TestInfo};

use crate::atlas::Atlas;
use crate::baseline::{Baseline, Patience, files_of, job_for};
use crate::observe::slowest_failure;
use crate::reproduce::Red;
use crate::selector::file_of;
use crate::specify::SpecGate;
use crate::{BlastRadius, Gate};
use checks::{check_compiled, objection};
pub(crate) use grounding::additions;
pub(crate) use judgement::Judgement;
use nearest::first_broken;
pub(crate) use reading::{Reader, check_settings, read_alone, shadows_the_runner};
use watcher::UntilRejected;

/// A test that passed unpatched gets this many times as long, and a little more.
const TIMES_THE_BASELINE: f64 = 20.0;

pub(crate) struct Gates<'g> {
    lab: &'g Lab,
    red: &'g Red,
    baseline: &'g Baseline<'g>,
    atlas: &'g Atlas,
    /// Whether runs may overlap.
    parallel: bool,
    /// Unpatched results, at full patience, of tests that the baseline did not finish.
    second_looks: Mutex<HashMap<String, Status>>,
}

/// How far a candidate is taken.
#[derive(Clone, Copy)]
pub(crate) enum Depth<'d> {
    /// Only the targets, these further tests and the scenarios, with little patience. It can reject, never accept.
    Targets(&'d [String]),
    Suite,
    /// Through every gate, even after one has failed.
    Everything,
}

/// A patch, and what it is held to besides the project's tests.
pub(crate) struct Entry<'e> {
    /// It has the changes, the removals and the names to look up.
    pub job: Job,
    pub scenarios: Vec<SpecGate<'e>>,
}

impl<'g> Gates<'g> {
    pub fn new(
        lab: &'g Lab,
        red: &'g Red,
        baseline: &'g Baseline<'g>,
        atlas: &'g Atlas,
        parallel: bool,
    ) -> Self {
        Self { lab, red, baseline, atlas, parallel, second_looks: Mutex::default() }
    }

    pub fn judge(
        &self,
        entry: &Entry,
        depth: Depth,
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<()> {
        let before = &self.baseline.collection()?;
        let Job { files, only, .. } = self.selected_job(before);
        let alone = Job { files, only, ..entry.job.clone() };
        match depth {
            Depth::Targets(more) => self.screen(entry, alone, more, before, judgement, cancel),
            Depth::Suite => self.run(entry, alone, before, judgement, cancel),
            Depth::Everything => self.run_all(entry, alone, before, judgement, cancel),
        }
    }

    fn screen(
        &self,
        entry: &Entry,
        mut job: Job,
        more: &[String],
        before: &Collection,
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<()> {
        job.files = files_of(&[&job.files, more].concat());
        job.only.iter_mut().for_each(|only| only.extend_from_slice(more));
        let slowest = slowest_failure(self.red.failing.iter().map(|test| (test.status, test.seconds)));
        let for_the_red = self.lab.workspace().settings.hang_timeout
            + Duration::from_secs_f64(TIMES_THE_BASELINE * slowest);
        let run = self.lab.run(
            &entry.with_scenarios(job),
            &mut UntilRejected { for_the_red, ..self.watcher(entry) },
            cancel,
        )?;
        if !judgement.hear("compile", check_compiled(self.lab, &run, &entry.job.changes)) {
            return Ok(());
        }
        if let Some(test) = more.iter().find(|test| run.status(test).is_some_and(Status::is_red)) {
            judgement.hear("suite", Err(objection(&run, test)));
        } else if judgement.hear("target", self.check_targets(&run, before)?) {
            self.check_the_rest(entry, &run, judgement, cancel)?;
        }
        Ok(())
    }

    fn run(
        &self,
        entry: &Entry,
        alone: Job,
        before: &Collection,
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<()> {
        let (changes, whole) = (&entry.job.changes, &entry.whole());
        // Where the suite is just the targets' own files, one process answers for every gate.
        let all_files: HashSet<&str> = before.tests.iter().map(|test| file_of(&test.id)).collect();
        let is_one_run = !self.lab.has_runtime()
            || !self.red.fails_to_import && all_files == alone.files.iter().map(String::as_str).collect();
        let first_job = entry.with_scenarios(if is_one_run { entry.job.clone() } else { alone });

        let cancel = &cancel.child();
        // Ends the run of the nearest tests once the whole suite has spoken.
        let until_the_suite = &cancel.child();
        std::thread::scope(|scope| {
            let _stop_the_rest = cancel.on_drop();
            let run = |job: &Job| self.lab.run(job, &mut self.watcher(entry), cancel);
            let run_whole = move || {
                let _stop_the_nearest = until_the_suite.on_drop();
                run(whole)
            };
            let early_suite = (self.parallel && !is_one_run).then(|| scope.spawn(run_whole));
            if self.parallel {
                scope.spawn(|| self.look_again(&self.unfinished(before), cancel));
            }
            let first = run(&first_job)?;
            if !judgement.hear("compile", check_compiled(self.lab, &first, changes)) {
                return Ok(());
            }
            let target = self.check_targets(&first, before)?;
            // The one run was stopped by a regression before the targets had their turn.
            let was_cut_short =
                is_one_run && matches!(target, Err((_, None))) && self.first_regression(&first).is_some();
            if !was_cut_short {
                if judgement.hear("target", target) {
                    self.check_the_rest(entry, &first, judgement, cancel)?;
                }
                if judgement.failed().is_some() {
                    return Ok(());
                }
            }
            let nearest = self.nearest(&judgement.radius, before);
            if !is_one_run && !nearest.is_empty() {
                match first_broken(self.lab, self.baseline, &nearest, changes, until_the_suite) {
                    Ok(Some((run, test))) => {
                        judgement.hear("suite", Err(objection(&run, &test)));
                        return Ok(());
                    }
                    Ok(None) | Err(Error::Cancelled) => cancel.check()?,
                    Err(error) => return Err(error),
                }
            }
            let suite = match early_suite {
                Some(running) => crate::joined(running)?,
                None if is_one_run => first,
                None => run(whole)?,
            };
            judgement.hear("suite", self.check_suite(&suite, before, cancel)?);
            Ok(())
        })
    }

    fn run_all(
        &self,
        entry: &Entry,
        alone: Job,
        before: &Collection,
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<()> {
        let cancel = &cancel.child();
        std::thread::scope(|scope| {
            let _stop_the_suite = cancel.on_drop();
            let run = |job: &Job| {
                self.lab.run(job, &mut UntilRejected { is_lenient: true, ..self.watcher(entry) }, cancel)
            };
            let run_whole = move || run(&entry.whole());
            let is_one_run = !self.lab.has_runtime();
            let early_suite = (self.parallel && !is_one_run).then(|| scope.spawn(run_whole));
            let first = run(&entry.with_scenarios(if is_one_run { entry.job.clone() } else { alone }))?;
            if !judgement.hear("compile", check_compiled(self.lab, &first, &entry.job.changes)) {
                return Ok(());
            }
            if self.red.targets.is_empty() {
                judgement.set(Gate::skipped("target", "no test is red, and none was named"));
            } else {
                judgement.hear("target", self.check_targets(&first, before)?);
            }
            self.check_the_rest(entry, &first, judgement, cancel)?;
            let suite = if is_one_run { first } else { early_suite.map_or_else(run_whole, crate::joined)? };
            judgement.hear("suite", self.check_suite(&suite, before, cancel)?);
            Ok(())
        })
    }

    /// The gates that ride along in the targets' run.
    fn check_the_rest(
        &self,
        entry: &Entry,
        run: &Run,
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<()> {
        match self.lab.toolchain() {
            None if self.lab.has_runtime() => grounding::judge(&entry.job.ground, run, self.atlas, judgement),
            None | Some(Grammar::JavaScript) => judgement.set(Gate::skipped(
                "grounding",
                "names are looked up only in Python and in compiled languages",
            )),
            Some(_) => judgement.set(Gate::passed("grounding", "the compiler resolved every name")),
        }
        for gate in &entry.scenarios {
            judgement.hear_scenarios(gate.judge(self.lab, run, &entry.job, cancel)?);
        }
        Ok(())
    }

    /// The tests to run ahead of a slow suite: those in the blast radius, and at most a quarter of all.
    fn nearest(&self, radius: &BlastRadius, before: &Collection) -> Vec<String> {
        if self.baseline.is_quick() {
            return Vec::new();
        }
        let others = radius.tests_among(&before.tests).into_iter().filter(|test| !self.is_selected(test));
        others.take(before.tests.len().div_ceil(4)).map(|test| test.id.clone()).collect()
    }

    fn is_selected(&self, test: &TestInfo) -> bool {
        self.red.selectors.iter().any(|selector| selector.matches(test))
    }

    fn selected_job(&self, before: &Collection) -> Job {
        if self.red.fails_to_import {
            return Job { files: files_of(&self.red.targets), ..Job::default() };
        }
        let mut tests = self.red.targets.clone();
        tests.extend(
            before
                .tests
                .iter()
                .filter(|t| self.is_selected(t) && !self.red.targets.contains(&t.id))
                .map(|t| t.id.clone()),
        );
        job_for(&tests)
    }

    fn watcher<'a>(&'a self, entry: &'a Entry) -> UntilRejected<'a, 'g> {
        let limit = self.lab.workspace().settings.test_timeout;
        let patience = Patience::new(self.lab, limit);
        UntilRejected {
            gates: self,
            scenarios: &entry.scenarios,
            for_the_red: limit,
            is_lenient: false,
            patience,
        }
    }
}

impl Entry<'_> {
    fn whole(&self) -> Job {
        Job { ground: Vec::new(), ..self.job.clone() }
    }

    fn with_scenarios(&self, mut job: Job) -> Job {
        self.scenarios.iter().for_each(|gate| gate.add_to(&mut job));
        job
    }
}
