//! Finding out whether the targets really are red: in a warm worker, cold on their own, and in the suite.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use regreen_trial::{
    Cause, Collection, Ending, Error, Failure, Lab, Lines, Observation, Observed, Result, Run, Status,
    TestInfo, TestResult, Watcher,
};

use crate::baseline::{Baseline, Patience, files_of, job_for};
use crate::observe::{Observer, fails_alike};
use crate::report::{counted, listed};
use crate::{Outcome, Request, Selector};

/// How long a green target waits to be seen green in the suite too.
const SUITE_WAIT: Duration = Duration::from_secs(10);
const GREEN_REPEATS: usize = 8;
const GREEN_REPEAT_TIME: Duration = Duration::from_millis(200);

pub(crate) enum Reproduced<'l> {
    Red(Box<Red>, Option<Box<Observer<'l>>>),
    /// There is nothing to repair.
    Settled {
        outcome: Outcome,
        message: String,
        targets: Vec<String>,
    },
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
    /// The targets do something else in a fork than in a fresh process.
    pub minds_forks: bool,
    /// How long the runner takes to start and collect.
    pub startup: Duration,
}

pub(crate) fn reproduce<'l>(lab: &'l Lab, request: &Request, baseline: &Baseline) -> Result<Reproduced<'l>> {
    let selectors = match named_or_red(lab, request, baseline)? {
        ControlFlow::Continue(selectors) => selectors,
        ControlFlow::Break(green) => return Ok(green),
    };
    let files = files_of(&selectors.iter().map(Selector::to_string).collect::<Vec<_>>());
    let began = Instant::now();
    let observer = Observer::start_with_neighbours(lab, request, &files)?;
    let import_lines = observer.collection.import_lines.clone();
    let red = Red {
        selectors,
        import_lines,
        collected: observer.collection.tests.clone(),
        startup: began.elapsed(),
        ..Red::default()
    };
    let is_ours = |file: &&String| files.contains(file) || observer.collection.tests.is_empty();
    if let Some((_, failure)) = observer.collection.errors.iter().find(|(file, _)| is_ours(file)) {
        return import_failure(red, failure);
    }
    let selected = select(lab, &red.selectors, &observer.collection)?;
    Reproduction { lab, request, baseline, observer, red }.of(&selected)
}

/// The tests that the selectors name, in the runner's order.
pub(crate) fn select(lab: &Lab, selectors: &[Selector], collection: &Collection) -> Result<Vec<String>> {
    if let Some(selector) =
        selectors.iter().find(|selector| !collection.tests.iter().any(|test| selector.matches(test)))
    {
        return Err(not_found(lab, selector, collection));
    }
    let selected =
        collection.tests.iter().filter(|test| selectors.iter().any(|selector| selector.matches(test)));
    Ok(selected.map(|test| test.id.clone()).collect())
}

fn not_found(lab: &Lab, selector: &Selector, collection: &Collection) -> Error {
    let runner = lab.runner();
    let in_file =
        collection.tests.iter().filter(|test| Some(crate::selector::file_of(&test.id)) == selector.file());
    let nearest = in_file.min_by_key(|test| strsim::levenshtein(&test.id, &selector.to_string()));
    let remedy = match (nearest, runner.missing_framework()) {
        _ if collection.deselected.iter().any(|id| selector.matches_id(id)) => {
            "The project's own options deselect it; override them with `test-args` in regreen.toml."
                .to_owned()
        }
        (None, Some(missing)) => return missing,
        (Some(nearest), _) => format!("The nearest is {}.", nearest.id),
        (None, None) => "Name a file or a function that holds tests.".to_owned(),
    };
    Error::NotFound(format!("{} found no test {selector}. {remedy}", runner.name()))
}

/// Turns "whatever is red", here or in a folder, into the ids of those tests.
fn named_or_red<'l>(
    lab: &Lab,
    request: &Request,
    baseline: &Baseline,
) -> Result<ControlFlow<Reproduced<'l>, Vec<Selector>>> {
    let (mut selectors, mut folders): (Vec<Selector>, Vec<Selector>) =
        request.selectors.iter().cloned().partition(|s| s.file().is_some());
    if request.selectors.is_empty() {
        folders.push(Selector::Folder(String::new()));
    }
    if folders.is_empty() {
        return Ok(ControlFlow::Continue(selectors));
    }
    let run = baseline.finished()?;
    let collection = run.collected()?;
    let is_inside = |id: &&String| folders.iter().any(|folder| folder.matches_id(id));
    let inside: Vec<&String> = collection.tests.iter().map(|test| &test.id).filter(is_inside).collect();
    let with = |wanted: Status| {
        inside.iter().filter(|id| run.status(id) == Some(wanted)).map(|id| (*id).clone()).collect::<Vec<_>>()
    };
    // A test that merely ran out of time is a target only when nothing else is: it may just be slow.
    let red = Some(with(Status::Failed))
        .filter(|failed| !failed.is_empty())
        .unwrap_or_else(|| with(Status::Unfinished));
    selectors.extend(red.into_iter().map(Selector::Id));
    if selectors.is_empty() {
        selectors.extend(collection.errors.keys().filter(is_inside).map(|file| Selector::File(file.clone())));
    }
    let passed = with(Status::Passed).len();
    match run.ending {
        _ if !selectors.is_empty() => Ok(ControlFlow::Continue(selectors)),
        Some(Ending::Early { problem, output }) => Err(Error::Runner { problem, output }),
        _ if passed == 0 => {
            Err(lab.runner().missing_framework().filter(|_| inside.is_empty()).unwrap_or_else(|| {
                let root = lab.workspace().root.display();
                Error::NotFound(format!(
                    "{} ran no test in {root}. Name a test file, or pass the project with --root.",
                    lab.runner().name()
                ))
            }))
        }
        _ => {
            let message = format!("Nothing is red: {} passed.", counted(passed, "test"));
            Ok(ControlFlow::Break(Reproduced::Settled {
                outcome: Outcome::AlreadyGreen,
                message,
                targets: Vec::new(),
            }))
        }
    }
}

fn import_failure<'l>(mut red: Red, failure: &Failure) -> Result<Reproduced<'l>> {
    blame_environment(failure)?;
    red.targets = red.selectors.iter().map(Selector::to_string).collect();
    red.failing = vec![Observed::from_traceback(&red.targets[0], Status::Failed, Some(failure.clone()))];
    red.fails_to_import = true;
    Ok(Reproduced::Red(Box::new(red), None))
}

/// Fails if the failure is one that the source must not be bent to fit.
pub(crate) fn blame_environment(failure: &Failure) -> Result<()> {
    Err(Error::Environment(match &failure.cause {
        None => return Ok(()),
        Some(Cause::MissingPackage { name }) => format!(
            "The test fails because the module {name} is not installed. Install it, or check with `regreen doctor` that the right interpreter is used."
        ),
        Some(Cause::NotImportable { name, file }) => format!(
            "The test fails because {name} ({file}) is not on the import path. Install the project with `pip install -e .`, or add its source folder to pytest's `pythonpath`."
        ),
        Some(Cause::SyntaxError { file, line, message }) => {
            format!("The test fails on a syntax error at {file}:{line} ({message}). Correct that first.")
        }
        Some(Cause::MissingFixture { name }) => {
            format!(
                "The test fails because the fixture {name} does not exist. Define it, or install the plug-in that does."
            )
        }
    }))
}

pub(crate) fn depends_on_order(test: &str, alone: Status) -> String {
    let (here, there) = if alone.is_red() { ("fails", "passes") } else { ("passes", "fails") };
    format!(
        "{test} {here} on its own but {there} in the suite: it is flaky or depends on the order of tests, so nothing was patched."
    )
}

pub(crate) fn is_flaky(test: &str) -> String {
    format!(
        "{test} passes on some runs and fails on others: it is flaky or depends on the order of tests, so nothing was patched."
    )
}

struct Reproduction<'l, 'r> {
    lab: &'l Lab,
    request: &'r Request,
    baseline: &'r Baseline<'r>,
    observer: Observer<'l>,
    red: Red,
}

/// Ends the reproduction early, with what to tell the user.
type Flaky = ControlFlow<String>;

impl<'l> Reproduction<'l, '_> {
    fn of(mut self, selected: &[String]) -> Result<Reproduced<'l>> {
        let warm = self.observer.glance(selected)?;
        let failed: Vec<String> =
            warm.tests.iter().filter(|t| t.status == Status::Failed).map(|t| t.id.clone()).collect();
        let is_clear = warm.tests.len() == selected.len() && !failed.is_empty();
        // Watching the other tests now gives the suite time to reach the targets.
        let others = is_clear.then(|| self.observer.others(&failed[0], &warm.tests)).transpose()?;
        let wanted = if is_clear { &failed[..] } else { selected };
        let flaky = |message: String| Reproduced::Settled {
            outcome: Outcome::Flaky,
            message,
            targets: wanted.to_vec(),
        };
        let cold = match self.cold_results(wanted, &warm)? {
            ControlFlow::Continue(cold) => cold,
            ControlFlow::Break(message) => return Ok(flaky(message)),
        };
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
        let observer = (!self.red.minds_forks).then(|| Box::new(self.observer));
        Ok(Reproduced::Red(Box::new(self.red), observer))
    }

    /// The suite's own results will do if they come soon and agree with the warm run.
    fn cold_results(
        &self,
        tests: &[String],
        warm: &Observation,
    ) -> Result<ControlFlow<String, Vec<TestResult>>> {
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
        let alone = self.run_alone(tests)?;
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

    /// Stops at the first test that hangs.
    fn run_alone(&self, tests: &[String]) -> Result<Vec<TestResult>> {
        struct UntilAHang(Patience);
        impl Watcher for UntilAHang {
            fn limit(&self, test: Option<&str>) -> Duration {
                self.0.limit(test)
            }

            fn saw(&mut self, _run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
                if result.is_some_and(|r| r.status == Status::Unfinished) {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            }
        }
        let job = job_for(tests);
        let mut watcher = UntilAHang(Patience::new(self.lab, self.lab.workspace().settings.hang_timeout));
        let run = self.lab.run(&job, &mut watcher, &self.request.cancel)?;
        let results: Vec<TestResult> = tests.iter().filter_map(|id| run.results.get(id).cloned()).collect();
        if results.len() == tests.len() || results.iter().any(|result| result.status.is_red()) {
            return Ok(results);
        }
        Err(match run.ending {
            Some(Ending::Early { problem, output }) => Error::Runner { problem, output },
            _ => Error::NotFound(format!(
                "The ids of {} change from run to run. Give its parameters fixed ids.",
                listed(tests)
            )),
        })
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
        let in_suite = self.baseline.results(&tests, SUITE_WAIT)?.unwrap_or_default();
        Ok(match in_suite.iter().find(|result| result.status == Status::Failed) {
            Some(result) => ControlFlow::Break(depends_on_order(&result.id, Status::Passed)),
            None => ControlFlow::Continue(()),
        })
    }

    /// Gets coverage of the tests failing as they did cold, by ever slower means.
    fn observe_red(
        &mut self,
        red: &[TestResult],
        mut seen: Observation,
        early: Option<Observation>,
    ) -> Result<Flaky> {
        let find = |seen: &Observation, id: &str| seen.tests.iter().find(|test| test.id == id).cloned();
        let is_faithful = |seen: &Observation| {
            red.iter().enumerate().all(|(position, cold)| {
                find(seen, &cold.id).map_or(position > 0, |warm| fails_alike(&warm, cold))
            })
        };
        let mut others: Vec<Observed> =
            seen.tests.iter().filter(|test| !red.iter().any(|r| r.id == test.id)).cloned().collect();
        if !is_faithful(&seen) {
            seen = self.observer.study(red, false)?;
        }
        if !is_faithful(&seen) {
            let ids: Vec<String> = red.iter().map(|result| result.id.clone()).collect();
            for _ in 0..2 {
                if let Some(passed) = self.run_alone(&ids)?.iter().find(|result| !result.status.is_red()) {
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
        }
        let observed = |cold: &TestResult| {
            let warm = find(&seen, &cold.id).filter(|warm| warm.status.is_red());
            warm.unwrap_or_else(|| Observed::from_traceback(&cold.id, cold.status, cold.failure.clone()))
        };
        self.red.targets = red.iter().map(|result| result.id.clone()).collect();
        self.red.failing = red.iter().map(observed).collect();
        (self.red.others, self.red.observation) = (others, Observation { tests: Vec::new(), ..seen });
        Ok(ControlFlow::Continue(()))
    }
}

fn green<'l>(cold: &[TestResult]) -> Result<Reproduced<'l>> {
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
    Ok(Reproduced::Settled { outcome: Outcome::AlreadyGreen, message, targets })
}
