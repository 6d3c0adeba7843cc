//! Finding out whether the targets really are red: in a warm worker, cold on their own, and in the suite.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use regreen_trial::{
    Collection, Error, Failure, Job, Lab, Lines, Observation, Observed, Result, Run, Status, TestInfo,
    TestResult,
};

use crate::alone::run_alone;
use crate::baseline::{Baseline, Patience, files_of, job_for};
use crate::observe::{Observer, fails_alike, slowest_failure};
use crate::obstacles::{Flakiness, blame_environment, depends_on_order, is_flaky};
use crate::report::counted;
use crate::targets::{named_or_red, select};
use crate::{Request, Selector, children, unsteady};

/// How long a green target waits to be seen green in the suite too.
pub(crate) const SUITE_WAIT: Duration = Duration::from_secs(10);
const GREEN_REPEATS: usize = 8;
/// Where no worker will screen, and so none will repeat the unpatched targets.
const RED_REPEATS: usize = 24;
const RED_REPEAT_TIME: Duration = Duration::from_secs(2);
const GREEN_REPEAT_TIME: Duration = Duration::from_millis(200);

pub(crate) enum Reproduced<'l> {
    Red(Box<Red>, Option<Box<Observer<'l>>>),
    /// There is nothing to repair.
    Green {
        message: String,
        targets: Vec<String>,
    },
    Flaky(Flakiness, Vec<String>),
    /// No test is wanted as a target, whatever is red.
    Unasked,
}

/// A failure that is steady enough to repair.
#[derive(Default)]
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
    /// The targets do something else in a fork than in a fresh process, or the runner has no worker.
    pub minds_forks: bool,
    /// How long the runner takes to start and collect.
    pub startup: Duration,
    /// The sources that the targets run in a process of their own.
    pub programs: Vec<String>,
    /// Where the order of a set may decide, a patch must pass under each of these.
    pub hash_seeds: Vec<u32>,
}

pub(crate) fn reproduce<'l>(lab: &'l Lab, request: &Request, baseline: &Baseline) -> Result<Reproduced<'l>> {
    if lab.commands().is_some() {
        return crate::commanded::reproduce(lab, request, baseline);
    } else if lab.toolchain().is_some() {
        return crate::probed::reproduce(lab, request, baseline);
    }
    let selectors = match named_or_red(lab, request, baseline)? {
        ControlFlow::Continue(selectors) => selectors,
        ControlFlow::Break(message) => {
            return Ok(Reproduced::Green { message, targets: Vec::new() });
        }
    };
    let files = files_of(&selectors.iter().map(Selector::to_string).collect::<Vec<_>>());
    let began = Instant::now();
    let mut observer = Observer::start_with_neighbours(lab, request, &files)?;
    let startup = began.elapsed();
    let has_import_error = |collection: &Collection| {
        collection.errors.keys().any(|file| files.contains(file) || collection.tests.is_empty())
    };
    // Another test file may be to blame.
    if has_import_error(&observer.collection) && observer.files != files {
        observer = Observer::start(lab, request, files.clone())?;
    }
    let Collection { import_lines, tests: collected, errors, .. } = observer.collection.clone();
    let red = Red { selectors, import_lines, collected, startup, ..Red::default() };
    if let Some(failure) = errors.values().next().filter(|_| has_import_error(&observer.collection)) {
        return import_failure(lab, request, red, failure);
    }
    let selected = select(lab, &red.selectors, &observer.collection)?;
    Reproduction { lab, request, baseline, observer, red }.of(&selected)
}

fn import_failure<'l>(
    lab: &Lab,
    request: &Request,
    mut red: Red,
    failure: &Failure,
) -> Result<Reproduced<'l>> {
    blame_environment(failure)?;
    red.targets = red.selectors.iter().map(Selector::to_string).collect();
    let collect_only = Job { only: Some(Vec::new()), ..job_for(&red.targets) };
    let mut patience = Patience::new(lab, lab.workspace().settings.test_timeout);
    if lab.run(&collect_only, &mut patience, &request.cancel)?.collected()?.errors.is_empty() {
        return Ok(Reproduced::Flaky(is_flaky(&red.targets[0]), red.targets));
    }
    red.failing = vec![Observed::from_traceback(&red.targets[0], Status::Failed, Some(failure.clone()))];
    if failure.clues.missing_name.is_none() {
        red.failing[0].lines = red.import_lines.clone();
    }
    red.fails_to_import = true;
    Ok(Reproduced::Red(Box::new(red), None))
}

struct Reproduction<'l, 'r> {
    lab: &'l Lab,
    request: &'r Request,
    baseline: &'r Baseline<'r>,
    observer: Observer<'l>,
    red: Red,
}

/// Ends the reproduction early, with what to tell the user.
type Flaky = ControlFlow<Flakiness>;

impl<'l> Reproduction<'l, '_> {
    fn of(mut self, selected: &[String]) -> Result<Reproduced<'l>> {
        let warm = self.observer.glance(selected)?;
        let failed: Vec<String> =
            warm.tests.iter().filter(|t| t.status == Status::Failed).map(|t| t.id.clone()).collect();
        let is_clear = warm.tests.len() == selected.len() && !failed.is_empty();
        let (lab, request) = (self.lab, self.request);
        let goes_ahead = is_clear && self.baseline.is_far_off(&self.observer.files);
        // Watching the other tests now gives a cold run time to reach the targets.
        let (others, alone) = std::thread::scope(|scope| {
            let alone = goes_ahead.then(|| {
                self.baseline.stand_aside();
                scope.spawn(|| run_alone(lab, request, &failed, lab.workspace().settings.hang_timeout))
            });
            (is_clear.then(|| self.observer.others(&failed[0], &warm.tests)), alone.map(crate::joined))
        });
        let (others, alone) = (others.transpose()?, alone.transpose()?);
        let wanted = if is_clear { &failed[..] } else { selected };
        let flaky = |how| Reproduced::Flaky(how, wanted.to_vec());
        let mut cold = match alone
            .map_or_else(|| self.cold_results(wanted, &warm), |it| Ok(ControlFlow::Continue(it)))?
        {
            ControlFlow::Continue(cold) => cold,
            ControlFlow::Break(message) => return Ok(flaky(message)),
        };
        // A loop computes. A test that waits is far likelier to be slow than to hang.
        if cold.iter().any(|result| result.status == Status::Unfinished && result.was_idle) {
            cold = run_alone(self.lab, self.request, wanted, self.lab.workspace().settings.test_timeout)?;
        }
        let red: Vec<TestResult> = cold.iter().filter(|result| result.status.is_red()).cloned().collect();
        if red.is_empty() {
            return match self.check_green(&cold, &warm)? {
                ControlFlow::Break(message) => Ok(flaky(message)),
                ControlFlow::Continue(()) => green(&cold),
            };
        }
        red.iter().filter_map(|result| result.failure.as_ref()).try_for_each(blame_environment)?;
        if let ControlFlow::Break(message) = self.observe_red(&red, warm, others)? {
            return Ok(flaky(message));
        }
        self.red.programs = children::programs_of(lab, &self.red);
        self.red.minds_forks |= !self.red.programs.is_empty();
        self.red.hash_seeds = unsteady::seeds_for(lab, request, &self.red.failing);
        let observer = (!self.red.minds_forks).then(|| Box::new(self.observer));
        Ok(Reproduced::Red(Box::new(self.red), observer))
    }

    /// The suite's own results will do if they come soon and agree with the warm run.
    fn cold_results(
        &self,
        tests: &[String],
        warm: &Observation,
    ) -> Result<ControlFlow<Flakiness, Vec<TestResult>>> {
        let warm: HashMap<&str, Status> =
            warm.tests.iter().map(|test| (test.id.as_str(), test.status)).collect();
        let may_hang = warm.values().any(|status| *status == Status::Unfinished)
            && !warm.values().any(|s| *s == Status::Failed);
        let patience = self.red.startup / 2
            + if may_hang { self.lab.workspace().settings.hang_timeout } else { Duration::ZERO };
        // The first test to hang settles it; waiting for its siblings would tell no more.
        let first_hang = |run: &Run| tests.iter().position(|id| run.status(id) == Some(Status::Unfinished));
        let reached = |run: &Run| {
            first_hang(run)
                .map(|at| at + 1)
                .or(run.results.contains_key(tests.last()?).then_some(tests.len()))
        };
        let in_suite = match self.baseline.wait(Some(patience), reached)? {
            Some(count) => self.baseline.results(&tests[..count], Duration::ZERO)?,
            None => None,
        };
        let agrees = |result: &TestResult| {
            warm.get(result.id.as_str()).is_some_and(|status| status.is_red() == result.status.is_red())
        };
        // A test that was cut short beside another that hung has had no fair run.
        let is_fair = |result: &TestResult| {
            result.status != Status::Unfinished
                || result.seconds >= 0.9 * self.lab.workspace().settings.hang_timeout.as_secs_f64()
        };
        if let Some(results) =
            in_suite.as_ref().filter(|results| results.iter().all(|r| agrees(r) && is_fair(r)))
        {
            return Ok(ControlFlow::Continue(results.clone()));
        }
        let alone = run_alone(self.lab, self.request, tests, self.lab.workspace().settings.hang_timeout)?;
        let mut pairs = alone.iter().zip(in_suite.iter().flatten());
        Ok(
            match pairs
                .find(|(alone, there)| is_fair(there) && alone.status.is_red() != there.status.is_red())
            {
                Some((alone, _)) => ControlFlow::Break(depends_on_order(&alone.id, alone.status)),
                None => ControlFlow::Continue(alone),
            },
        )
    }

    /// Green must hold when repeated, and in the suite.
    fn check_green(&mut self, cold: &[TestResult], warm: &Observation) -> Result<Flaky> {
        let tests: Vec<String> =
            cold.iter().filter(|r| r.status == Status::Passed).map(|r| r.id.clone()).collect();
        let failures = |seen: &Observation| {
            seen.tests.iter().filter(|t| t.status == Status::Failed).map(|t| t.id.clone()).collect::<Vec<_>>()
        };
        // A test that fails in every fork and in no fresh process is green; one that wavers is not.
        let (first, until) = (failures(warm), Instant::now() + GREEN_REPEAT_TIME);
        let is_quick =
            warm.tests.iter().map(|test| test.seconds).sum::<f64>() < GREEN_REPEAT_TIME.as_secs_f64();
        for _ in (0..GREEN_REPEATS).take_while(|_| !first.is_empty() || (is_quick && Instant::now() < until))
        {
            self.observer.worker.restore_tree()?;
            let again = failures(&self.observer.glance(&tests)?);
            if let Some(test) = tests.iter().find(|test| first.contains(test) != again.contains(test)) {
                return Ok(ControlFlow::Break(is_flaky(test)));
            }
        }
        if let Some(test) = unsteady::fails_in_some_order(self.lab, self.request, &warm.tests)? {
            return Ok(ControlFlow::Break(is_flaky(&test)));
        }
        let in_suite = self.baseline.results(&tests, SUITE_WAIT)?.unwrap_or_default();
        Ok(match in_suite.iter().find(|result| result.status == Status::Failed) {
            Some(result) => ControlFlow::Break(depends_on_order(&result.id, Status::Passed)),
            None => ControlFlow::Continue(()),
        })
    }

    /// A test that passes in some forks and fails in others.
    fn wavering(&mut self, red: &[TestResult]) -> Result<Option<String>> {
        let (until, mut has_passed) = (Instant::now() + RED_REPEAT_TIME, HashMap::new());
        for _ in (0..RED_REPEATS).take_while(|repeat| *repeat < 2 || Instant::now() < until) {
            for test in self.observer.study(red, false)?.tests {
                let passes = test.status == Status::Passed;
                if test.status == Status::Unfinished {
                    return Ok(None);
                } else if *has_passed.entry(test.id.clone()).or_insert(passes) != passes {
                    return Ok(Some(test.id));
                }
            }
        }
        self.observer.worker.restore_tree().map(|()| None)
    }

    /// Gets coverage of the tests failing as they did cold, by ever slower means.
    fn observe_red(
        &mut self,
        red: &[TestResult],
        mut seen: Observation,
        early: Option<Observation>,
    ) -> Result<Flaky> {
        fn by_id(seen: &Observation) -> HashMap<&String, &Observed> {
            seen.tests.iter().rev().map(|test| (&test.id, test)).collect()
        }
        let is_faithful = |seen: &Observation| {
            let seen = by_id(seen);
            (red.iter().enumerate()).all(|(position, cold)| {
                seen.get(&cold.id).map_or(position > 0, |warm| fails_alike(warm, cold))
            })
        };
        let ids: Vec<String> = red.iter().map(|result| result.id.clone()).collect();
        let is_red: HashSet<&String> = ids.iter().collect();
        let mut others: Vec<Observed> =
            seen.tests.iter().filter(|test| !is_red.contains(&test.id)).cloned().collect();
        if !is_faithful(&seen) {
            seen = self.observer.study(red, false)?;
        }
        if (self.request.cold || !is_faithful(&seen))
            && let Some(test) = self.wavering(red)?
        {
            return Ok(ControlFlow::Break(is_flaky(&test)));
        }
        if !is_faithful(&seen) {
            let slowest = slowest_failure(red.iter().map(|result| (result.status, result.seconds)));
            let limit = self.lab.workspace().settings.hang_timeout + Duration::from_secs_f64(2.0 * slowest);
            for _ in 0..2 {
                if let Some(passed) = run_alone(self.lab, self.request, &ids, limit)?
                    .iter()
                    .find(|result| !result.status.is_red())
                {
                    return Ok(ControlFlow::Break(is_flaky(&passed.id)));
                }
            }
            self.red.minds_forks = true;
            seen = match self.observer.study(red, true) {
                Err(Error::Runner { .. }) => Observation::default(),
                other => other?,
            };
            others.clear();
        } else {
            let more = early
                .map_or_else(|| self.observer.others(&red[0].id, &[&seen.tests[..], &others].concat()), Ok)?;
            self.observer.worker.restore_tree()?;
            others.extend(more.tests);
            seen.names.extend(more.names);
            seen.once = more.once;
        }
        let watched = by_id(&seen);
        let observed = |cold: &TestResult| {
            let warm = watched.get(&cold.id).copied().filter(|warm| warm.status.is_red()).cloned();
            warm.unwrap_or_else(|| Observed::from_traceback(&cold.id, cold.status, cold.failure.clone()))
        };
        self.red.targets = ids;
        self.red.failing = red.iter().map(observed).collect();
        (self.red.others, self.red.observation) = (others, Observation { tests: Vec::new(), ..seen });
        Ok(ControlFlow::Continue(()))
    }
}

pub(crate) fn green<'l>(cold: &[TestResult]) -> Result<Reproduced<'l>> {
    let targets: Vec<String> =
        cold.iter().filter(|r| r.status == Status::Passed).map(|r| r.id.clone()).collect();
    let message = match (&targets[..], cold.first()) {
        ([], Some(skipped)) => {
            let reason = skipped.headline();
            return Err(Error::NotFound(format!(
                "{} was skipped ({reason}), so it is neither red nor green. Make it run first.",
                skipped.id
            )));
        }
        ([one], _) => format!("{one} already passes."),
        _ => format!("All {} already pass.", counted(targets.len(), "test")),
    };
    Ok(Reproduced::Green { message, targets })
}
