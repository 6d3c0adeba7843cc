//! The gates `compile`, `target` and `suite`, with `spec` between them. Each verdict comes from the runner's own report of a cold run.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use regreen_trial::{
    Cancel, Change, Collection, Ending, Error, Job, Lab, Result, Run, Status, TestInfo, TestResult, Watcher,
};

use crate::baseline::{AFTER_A_HANG, Baseline, Patience, files_of, job_for};
use crate::judgement::{Culprit, Judgement, Objection, verdict};
use crate::nearest_tests::first_broken;
use crate::observe::slowest_failure;
use crate::report::{counted, listed};
use crate::reproduce::Red;
use crate::selector::{file_of, function_of};
use crate::specify::{SpecGate, SpecVerdict};
use crate::{BlastRadius, GateStatus};

/// A test that passed unpatched gets this many times as long, and a little more.
const TIMES_THE_BASELINE: f64 = 20.0;

pub(crate) struct Gates<'g> {
    lab: &'g Lab,
    red: &'g Red,
    baseline: &'g Baseline<'g>,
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
}

impl<'g> Gates<'g> {
    pub fn new(lab: &'g Lab, red: &'g Red, baseline: &'g Baseline<'g>, parallel: bool) -> Self {
        Self { lab, red, baseline, parallel, second_looks: Mutex::default() }
    }

    pub fn judge(
        &self,
        changes: &[Change],
        radius: BlastRadius,
        spec: Option<&SpecGate>,
        depth: Depth,
        cancel: &Cancel,
    ) -> Result<Judgement> {
        let mut verdict = None;
        let judgement = match depth {
            Depth::Targets(more) => self.screen(changes, more, spec, &mut verdict, cancel)?,
            Depth::Suite => self.run(changes, &radius, spec, &mut verdict, cancel)?,
        };
        let judgement = Judgement { radius, ..judgement };
        Ok(if spec.is_some() { judgement.with_spec(verdict) } else { judgement })
    }

    fn screen(
        &self,
        changes: &[Change],
        more: &[String],
        spec: Option<&SpecGate>,
        spec_verdict: &mut Option<SpecVerdict>,
        cancel: &Cancel,
    ) -> Result<Judgement> {
        let before = &self.baseline.collection()?;
        let mut job = Job { changes: changes.to_vec(), ..self.selected_job(before) };
        job.files = files_of(&[&job.files, more].concat());
        job.only.iter_mut().for_each(|only| only.extend_from_slice(more));
        spec.iter().for_each(|spec| spec.add_to(&mut job));
        let slowest = slowest_failure(self.red.failing.iter().map(|test| (test.status, test.seconds)));
        let patience = self.lab.workspace().settings.hang_timeout
            + Duration::from_secs_f64(TIMES_THE_BASELINE * slowest);
        let run = self.lab.run(&job, &mut self.watcher(spec, patience), cancel)?;
        let compile = check_compiled(&run, changes);
        if compile.is_err() {
            return Ok(verdict([Some(compile), None, None]));
        }
        if let Some(test) = more.iter().find(|test| run.status(test).is_some_and(Status::is_red)) {
            return Ok(verdict([Some(compile), None, Some(Err(objection(&run, test)))]));
        }
        let target = self.check_targets(&run, before)?;
        if let (Some(spec), Ok(_)) = (spec, &target) {
            *spec_verdict = Some(spec.judge(self.lab, &run, changes, cancel)?);
        }
        Ok(verdict([Some(compile), Some(target), None]))
    }

    fn run(
        &self,
        changes: &[Change],
        radius: &BlastRadius,
        spec: Option<&SpecGate>,
        spec_verdict: &mut Option<SpecVerdict>,
        cancel: &Cancel,
    ) -> Result<Judgement> {
        let before = &self.baseline.collection()?;
        let alone = Job { changes: changes.to_vec(), ..self.selected_job(before) };
        let whole = Job { changes: changes.to_vec(), ..Job::default() };
        // Where the suite is just the targets' own files, one process answers for every gate.
        let all_files: HashSet<&str> = before.tests.iter().map(|test| file_of(&test.id)).collect();
        let is_one_run =
            !self.red.fails_to_import && all_files == alone.files.iter().map(String::as_str).collect();

        let mut first_job = if is_one_run { whole.clone() } else { alone };
        spec.iter().for_each(|spec| spec.add_to(&mut first_job));

        let cancel = &cancel.child();
        // Ends the run of the nearest tests once the whole suite has spoken.
        let until_the_suite = &cancel.child();
        std::thread::scope(|scope| {
            let _stop_the_rest = cancel.on_drop();
            let run = |job: &Job| {
                self.lab.run(job, &mut self.watcher(spec, self.lab.workspace().settings.test_timeout), cancel)
            };
            let whole = &whole;
            let run_whole = move || {
                let _stop_the_nearest = until_the_suite.on_drop();
                run(whole)
            };
            let early_suite = (self.parallel && !is_one_run).then(|| scope.spawn(run_whole));
            if self.parallel {
                scope.spawn(|| self.look_again(&self.unfinished(before), cancel));
            }
            let first = run(&first_job)?;
            let compile = check_compiled(&first, changes);
            if compile.is_err() {
                return Ok(verdict([Some(compile), None, None]));
            }
            let target = self.check_targets(&first, before)?;
            if let (Some(spec), Ok(_)) = (spec, &target) {
                let found = spec_verdict.insert(spec.judge(self.lab, &first, changes, cancel)?);
                if found.gate.status == GateStatus::Failed {
                    return Ok(verdict([Some(compile), Some(target), None]));
                }
            }
            let nearest = self.nearest(radius, before);
            if target.is_ok() && !is_one_run && !nearest.is_empty() {
                match first_broken(self.lab, self.baseline, &nearest, changes, until_the_suite) {
                    Ok(Some((run, test))) => {
                        return Ok(verdict([compile, target, Err(objection(&run, &test))].map(Some)));
                    }
                    Ok(None) | Err(Error::Cancelled) => cancel.check()?,
                    Err(error) => return Err(error),
                }
            }
            let suite = match (&target, early_suite) {
                // The one run was stopped by a regression before the targets had their turn.
                (Err((_, None)), _) if is_one_run && self.first_regression(&first).is_some() => {
                    return Ok(verdict([
                        Some(compile),
                        None,
                        Some(self.check_suite(&first, before, cancel)?),
                    ]));
                }
                (Err(_), _) => return Ok(verdict([Some(compile), Some(target), None])),
                (Ok(_), Some(running)) => crate::joined(running)?,
                (Ok(_), None) if is_one_run => first,
                (Ok(_), None) => run(whole)?,
            };
            Ok(verdict([compile, target, self.check_suite(&suite, before, cancel)?].map(Some)))
        })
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

    /// Every target must have run and passed, and so must every other test that the user named,
    /// unless it is skipped without the patch too.
    fn check_targets(&self, run: &Run, before: &Collection) -> Result<Result<String, Objection>> {
        let errors = run.collection.iter().flat_map(|collection| &collection.errors);
        let is_a_targets =
            |file: &String| self.red.targets.iter().any(|id| file_of(id) == file) || run.results.is_empty();
        if let Some((file, failure)) = errors.clone().find(|(file, _)| is_a_targets(file)) {
            let culprit = Culprit { test: file.clone(), failure: Some(failure.clone().into()) };
            return Ok(Err((format!("{file} does not import: {}", failure.headline()), Some(culprit))));
        }
        let collected = run.collection.iter().flat_map(|collection| &collection.tests);
        let mut selected: Vec<&String> =
            collected.filter(|test| self.is_selected(test)).map(|test| &test.id).collect();
        if !self.red.fails_to_import {
            selected.extend(self.red.targets.iter().filter(|id| !selected.contains(id)).collect::<Vec<_>>());
        }
        if let Some(red) = selected.iter().find(|id| run.status(id).is_some_and(Status::is_red)) {
            return Ok(Err(objection(run, red)));
        }
        let mut passed = 0;
        for id in selected {
            let was_known = before.tests.iter().any(|test| test.id == *id);
            match run.status(id) {
                Some(Status::Passed) => passed += 1,
                Some(Status::Skipped)
                    if !self.red.targets.contains(id)
                        && (!was_known || self.unpatched(id)? == Some(Status::Skipped)) => {}
                _ => return Ok(Err(objection(run, id))),
            }
        }
        Ok(match run.ending {
            Some(Ending::Complete) if passed > 0 => {
                Ok(format!("{} passed in a fresh process", counted(passed, "test")))
            }
            Some(Ending::Complete) => Err(("no target ran".into(), None)),
            _ => Err((ended(run), None)),
        })
    }

    /// No test may vanish, and none may do worse than without the patch.
    fn check_suite(
        &self,
        run: &Run,
        before: &Collection,
        cancel: &Cancel,
    ) -> Result<Result<String, Objection>> {
        if let Some(id) = self.first_regression(run) {
            return Ok(Err(objection(run, id)));
        }
        let (Some(after), Some(Ending::Complete)) = (&run.collection, &run.ending) else {
            return Ok(Err((ended(run), None)));
        };
        if let Some((file, failure)) =
            after.errors.iter().find(|(file, _)| !before.errors.contains_key(*file))
        {
            return Ok(Err((format!("{file} no longer imports: {}", failure.headline()), None)));
        }
        if let Some(function) = vanished(before, after) {
            return Ok(Err((format!("{function} is no longer collected, or has fewer instances"), None)));
        }
        let known: HashSet<&str> = before.tests.iter().map(|test| test.id.as_str()).collect();
        let (mut skipped, mut already_red) =
            (0, before.errors.keys().filter(|f| after.errors.contains_key(*f)).collect::<Vec<_>>());
        let not_passed: Vec<&String> = after
            .tests
            .iter()
            .map(|test| &test.id)
            .filter(|id| run.status(id) != Some(Status::Passed))
            .collect();
        for &id in &not_passed {
            let mut unpatched = if known.contains(id.as_str()) { self.unpatched(id)? } else { None };
            if known.contains(id.as_str()) && unpatched.is_none_or(|status| status == Status::Unfinished) {
                let open: Vec<String> =
                    not_passed.iter().filter(|id| self.is_open(id)).map(|id| (*id).clone()).collect();
                unpatched = self.look_again(&open, cancel)?.get(id).copied();
            }
            let could_not_import = before.errors.contains_key(file_of(id));
            match (run.status(id), unpatched) {
                (Some(Status::Skipped), Some(Status::Skipped)) => skipped += 1,
                (Some(Status::Skipped), None) if !known.contains(id.as_str()) => skipped += 1,
                (Some(now), Some(then)) if now.is_red() && then.is_red() => already_red.push(id),
                (Some(now), None) if now.is_red() && could_not_import => already_red.push(id),
                _ => return Ok(Err(objection(run, id))),
            }
        }
        let mut detail = format!("{} passed", counted(after.tests.len() - not_passed.len(), "test"));
        if skipped > 0 {
            detail += &format!(", {skipped} skipped as before");
        }
        if !already_red.is_empty() {
            detail += &format!("; red with and without the patch: {}", listed(&already_red));
        }
        Ok(Ok(detail))
    }

    fn unpatched(&self, test: &str) -> Result<Option<Status>> {
        self.baseline.wait(None, |run| run.status(test))
    }

    /// Whether the baseline has no verdict on a test.
    fn is_open(&self, test: &str) -> bool {
        self.baseline.peek(|run| run.status(test).is_none_or(|status| status == Status::Unfinished))
    }

    /// The tests, other than those that must pass anyway, that the baseline gave up on.
    fn unfinished(&self, before: &Collection) -> Vec<String> {
        let others = before.tests.iter().filter(|test| !self.is_selected(test)).map(|test| &test.id);
        self.baseline
            .peek(|run| others.filter(|id| run.status(id) == Some(Status::Unfinished)).cloned().collect())
    }

    /// A test that is merely slow must not pass for one that was already red.
    fn look_again(&self, tests: &[String], cancel: &Cancel) -> Result<HashMap<String, Status>> {
        let mut known = self.second_looks.lock().unwrap_or_else(PoisonError::into_inner);
        let new: Vec<String> = tests.iter().filter(|id| !known.contains_key(*id)).cloned().collect();
        if !new.is_empty() {
            let mut patience = Patience::new(self.lab, self.lab.workspace().settings.test_timeout);
            let run = self.lab.run(&job_for(&new), &mut patience, cancel)?;
            known.extend(run.results.into_values().map(|result| (result.id, result.status)));
        }
        Ok(known.clone())
    }

    fn first_regression<'r>(&self, run: &'r Run) -> Option<&'r String> {
        let tests = run.collection.iter().flat_map(|collection| &collection.tests).map(|test| &test.id);
        let mut worse = tests.filter(|id| run.status(id).is_some_and(|status| status != Status::Passed));
        self.baseline.peek(|before| worse.find(|id| before.status(id) == Some(Status::Passed)))
    }

    fn watcher<'a>(&'a self, spec: Option<&'a SpecGate>, for_the_red: Duration) -> impl Watcher {
        UntilRejected {
            gates: self,
            spec,
            for_the_red,
            patience: Patience::new(self.lab, self.lab.workspace().settings.test_timeout),
        }
    }
}

/// Stops a run as soon as its verdict is certain to be no.
struct UntilRejected<'a, 'g> {
    gates: &'a Gates<'g>,
    spec: Option<&'a SpecGate<'a>>,
    /// For a test of which it is not known how long a pass takes.
    for_the_red: Duration,
    patience: Patience,
}

impl Watcher for UntilRejected<'_, '_> {
    fn limit(&self, test: Option<&str>) -> Duration {
        let settings = &self.gates.lab.workspace().settings;
        let Some(test) = test else { return self.patience.limit(None) };
        if let Some(limit) = self.spec.and_then(|spec| spec.limit(self.gates.lab, test)) {
            return limit;
        }
        let is_named = self.gates.red.selectors.iter().any(|selector| selector.matches_id(test));
        match self
            .gates
            .baseline
            .peek(|run| run.results.get(test).map(|result| (result.status, result.seconds, result.was_idle)))
        {
            Some((Status::Passed, seconds, _)) => {
                settings.hang_timeout + Duration::from_secs_f64(TIMES_THE_BASELINE * seconds)
            }
            Some((Status::Unfinished, ..)) if self.patience.has_hung_beside(test) => AFTER_A_HANG,
            Some((Status::Unfinished, _, false)) if is_named => 2 * settings.hang_timeout,
            _ => self.for_the_red,
        }
    }

    fn saw(&mut self, run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
        let Some(result) = result.filter(|result| result.status != Status::Passed) else {
            return ControlFlow::Continue(());
        };
        let is_named = self.gates.red.selectors.iter().any(|selector| selector.matches_id(&result.id));
        let passed_before =
            self.gates.baseline.peek(|before| before.status(&result.id) == Some(Status::Passed));
        if passed_before || (is_named && result.status.is_red()) {
            return ControlFlow::Break(());
        }
        self.patience.saw(run, Some(result))
    }
}

/// A test function with fewer instances than before. Their ids alone may differ from run to run.
fn vanished<'c>(before: &'c Collection, after: &Collection) -> Option<&'c str> {
    let mut left: HashMap<&str, usize> = HashMap::new();
    after.tests.iter().for_each(|test| *left.entry(function_of(&test.id)).or_default() += 1);
    before.tests.iter().map(|test| function_of(&test.id)).find(|function| {
        let count = left.entry(function).or_default();
        std::mem::replace(count, count.saturating_sub(1)) == 0
    })
}

fn objection(run: &Run, test: &str) -> Objection {
    let detail = match run.results.get(test) {
        Some(result) if result.status == Status::Skipped => {
            format!("{test} was skipped: {}", result.headline())
        }
        Some(result) => format!("{test} failed: {}", result.headline()),
        None if run.ending == Some(Ending::Complete) => format!("{test} did not run"),
        None => return (ended(run), None),
    };
    (
        detail,
        Some(Culprit {
            test: test.to_owned(),
            failure: run.results.get(test).and_then(|it| it.failure.clone()).map(Box::new),
        }),
    )
}

fn ended(run: &Run) -> String {
    match &run.ending {
        Some(Ending::Early { problem, .. }) => format!("the runner {problem}"),
        _ => "the run was stopped at another test's failure".into(),
    }
}

fn check_compiled(run: &Run, changes: &[Change]) -> Result<String, Objection> {
    match &run.compiled {
        Some(Ok(())) => {
            Ok(format!("{} compiled", listed(&changes.iter().map(|c| &c.path).collect::<Vec<_>>())))
        }
        Some(Err(error)) => Err((error.clone(), None)),
        None => Err((ended(run), None)),
    }
}
