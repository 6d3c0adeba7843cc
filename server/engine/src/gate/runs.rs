//! The gates that run a patch. Each verdict comes from the runner's own report of a cold run.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

use super::checks::{check_compiled, objection};
use super::watcher::UntilRejected;
use super::whole::Known;
use regreen_audit::Gate;
use regreen_backend::{Backend, Job, NameCheck, Run, Selection};
use regreen_core::{Cancel, Result, Status, TestInfo, files_of, joined};

use super::grounding::judge_the_names;
use super::judgement::Judgement;
use super::previews::Preview;
use crate::hindered::hindered_tests;
use crate::index::Index;
use crate::patience::Patience;
use crate::report::BlastRadius;
use crate::reproduce::Red;
use crate::snapshot::Baseline;
use crate::specify::SpecGate;

/// A test that passed unpatched gets this many times as long, and a little more.
pub(super) const TIMES_THE_BASELINE: f64 = 20.0;

pub(crate) struct Gates<'g> {
    pub(super) backend: &'g dyn Backend,
    pub(super) red: &'g Red,
    pub(super) baseline: &'g Baseline,
    pub(super) index: &'g Index,
    /// How many runs may overlap.
    pub(super) jobs: usize,
    pub(super) targets: HashSet<&'g str>,
    pub(super) selection: Selection<'g>,
    /// Unpatched results, at full patience, of tests that the baseline did not finish.
    pub(super) second_looks: Mutex<HashMap<String, Status>>,
    /// The targets must also pass with each of these variables set.
    pub(super) environments: Vec<(String, String)>,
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
    pub preview: Option<Preview<'e>>,
}

impl<'g> Gates<'g> {
    pub fn new(
        backend: &'g dyn Backend,
        red: &'g Red,
        baseline: &'g Baseline,
        index: &'g Index,
        jobs: usize,
    ) -> Self {
        let targets: HashSet<&str> = red.targets.iter().map(String::as_str).collect();
        let selection = Selection::of(&red.selectors, |id| !red.fails_to_import && targets.contains(id));
        let environments =
            red.hash_seeds.iter().filter_map(|seed| Some(backend.hash_order()?.fixed_by(*seed))).collect();
        Self {
            backend,
            red,
            baseline,
            index,
            jobs,
            targets,
            selection,
            second_looks: Mutex::default(),
            environments,
        }
    }

    pub fn judge(
        &self,
        entry: &Entry,
        depth: Depth,
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<()> {
        // A big suite takes long to collect, and the worker has collected what the first runs need.
        let is_early =
            self.backend.costs().is_streamed() && !self.red.collected.is_empty() && !self.red.fails_to_import;
        let known = match self.baseline.peek(|run| run.collection.clone()) {
            Some(whole) => Known { tests: whole.tests, is_whole: true },
            None if is_early => Known { tests: self.red.collected.clone(), is_whole: false },
            None => Known { tests: self.baseline.collection()?.tests, is_whole: true },
        };
        let Job { files, only, .. } = self.selected_job(&known.tests);
        let alone = Job { files, only, ..entry.job.clone() };
        match depth {
            Depth::Targets(more) => self.screen(entry, alone, more, &known.tests, judgement, cancel),
            Depth::Suite => self.run(entry, alone, &known, judgement, cancel),
            Depth::Everything => self.run_all(entry, alone, &known.tests, judgement, cancel),
        }
    }

    fn screen(
        &self,
        entry: &Entry,
        mut job: Job,
        more: &[String],
        before: &[TestInfo],
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<()> {
        job.files = files_of(&[&job.files, more].concat());
        job.only.iter_mut().for_each(|only| only.extend_from_slice(more));
        let slowest = self.red.slowest_failure();
        let for_the_red =
            self.backend.settings().hang_timeout + Duration::from_secs_f64(TIMES_THE_BASELINE * slowest);
        let run = self.backend.run(
            &entry.with_scenarios(job),
            &mut UntilRejected { for_the_red, ..self.watcher(entry) },
            cancel,
        )?;
        if !judgement.hear("compile", check_compiled(self.backend, &run, &entry.job.changes)) {
            return Ok(());
        }
        if let Some(test) = more.iter().find(|test| run.status(test).is_some_and(Status::is_red)) {
            judgement.hear("suite", Err(objection(&run, test)));
        } else if judgement.hear("target", self.check_targets(&run, before)?) {
            self.check_the_rest(entry, &run, judgement, cancel)?;
        }
        Ok(())
    }

    fn run_all(
        &self,
        entry: &Entry,
        alone: Job,
        before: &[TestInfo],
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<()> {
        let cancel = &cancel.child();
        self.baseline.go_on();
        std::thread::scope(|scope| {
            let _stop_the_suite = cancel.on_drop();
            let run = |job: &Job| {
                self.backend.run(job, &mut UntilRejected { is_lenient: true, ..self.watcher(entry) }, cancel)
            };
            let run_whole = move || run(&entry.whole());
            let is_one_run = !self.backend.costs().is_streamed();
            let early_suite = (self.jobs > 1 && !is_one_run).then(|| scope.spawn(run_whole));
            let first = run(&entry.with_scenarios(if is_one_run { entry.job.clone() } else { alone }))?;
            if !judgement.hear("compile", check_compiled(self.backend, &first, &entry.job.changes)) {
                return Ok(());
            }
            if self.red.targets.is_empty() {
                judgement.set(Gate::skipped("target", "no test is red, and none was named"));
            } else {
                judgement.hear("target", self.check_targets(&first, before)?);
            }
            self.check_the_rest(entry, &first, judgement, cancel)?;
            let suite = if is_one_run { first } else { early_suite.map_or_else(run_whole, joined)? };
            self.hear_the_suites(entry, &suite, judgement, cancel)
        })
    }

    /// The gate `suite`: this suite's run, and then each of the project's others.
    pub(super) fn hear_the_suites(
        &self,
        entry: &Entry,
        run: &Run,
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<()> {
        let mut verdict = self.check_suite(run, cancel)?;
        if let Ok(detail) = &verdict {
            verdict = self.check_the_others(entry, &judgement.radius, cancel)?.map(|others| {
                judgement.unrun = self.doubt_about(run, &judgement.radius).or(others.doubt);
                format!("{detail}{}", others.detail)
            });
        }
        judgement.hear("suite", verdict);
        Ok(())
    }

    /// The first thing that could have noticed the patch, and did not run as it does for the user.
    pub(super) fn doubt_about(&self, run: &Run, radius: &BlastRadius) -> Option<String> {
        let complaint = run.complaints.iter().find(|it| !it.is_a_check);
        let of_the_command =
            complaint.map(|it| format!("With and without the patch, {it}, so the test command stays red."));
        let first = hindered_tests(self.backend, self.index, run, radius).next();
        first.map(|it| format!("{} could reach the edit, and {}.", it.test, it.how())).or(of_the_command)
    }

    /// The gates that ride along in the targets' run.
    pub(super) fn check_the_rest(
        &self,
        entry: &Entry,
        run: &Run,
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<()> {
        for (name, value) in &self.environments {
            let job = Job {
                changes: entry.job.changes.clone(),
                env: vec![(name.clone(), value.clone())],
                ..Job::only(&self.red.targets)
            };
            let again = self.backend.run(&job, &mut self.watcher(entry), cancel)?;
            if let Some(test) = self.red.targets.iter().find(|id| again.status(id) != Some(Status::Passed)) {
                let (detail, _) = objection(&again, test);
                judgement.hear("target", Err((format!("with {name}={value}, {detail}"), None)));
                break;
            }
        }
        match self.backend.name_check() {
            NameCheck::LookedUp => judge_the_names(&entry.job.ground, run, self.index, judgement),
            NameCheck::Compiled => {
                judgement.set(Gate::passed("grounding", "the compiler resolved every name"))
            }
            NameCheck::Unchecked(why) => judgement.set(Gate::skipped("grounding", why)),
        }
        for gate in &entry.scenarios {
            judgement.hear_scenarios(gate.judge(self.backend, run, &entry.job, cancel)?);
        }
        Ok(())
    }

    fn selected_job(&self, before: &[TestInfo]) -> Job {
        if self.red.fails_to_import {
            return Job { files: files_of(&self.red.targets), ..Job::default() };
        }
        let others = before.iter().filter(|it| self.selection.has(it) && !self.targets.contains(&*it.id));
        Job::only(&self.red.targets.iter().chain(others.map(|it| &it.id)).cloned().collect::<Vec<_>>())
    }

    pub(super) fn watcher<'a>(&'a self, entry: &'a Entry) -> UntilRejected<'a, 'g> {
        let limit = self.backend.settings().test_timeout;
        let patience = Patience::new(self.backend, limit);
        UntilRejected {
            gates: self,
            scenarios: &entry.scenarios,
            for_the_red: limit,
            is_lenient: false,
            patience,
            progress: None,
        }
    }
}

impl<'d> Depth<'d> {
    /// The further tests of a run that can only reject.
    pub fn shortlist(self) -> Option<&'d [String]> {
        match self {
            Self::Targets(more) => Some(more),
            Self::Suite | Self::Everything => None,
        }
    }
}

impl Entry<'_> {
    pub(super) fn whole(&self) -> Job {
        Job { ground: Vec::new(), ..self.job.clone() }
    }

    pub(super) fn with_scenarios(&self, mut job: Job) -> Job {
        self.scenarios.iter().for_each(|gate| gate.add_to(&mut job));
        job
    }
}
