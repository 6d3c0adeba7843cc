//! The cold runs of one suite: the new state, the base, and the base's tests on the new code.

use std::ops::ControlFlow;
use std::time::Duration;

use regreen_backend::{Backend, Ending, FileRole, Job, Run, Watcher};
use regreen_core::{Cancel, Error, Failure, Result, Status, TestResult, file_of};
use regreen_workspace::Change;

use super::cache;
use super::sides::{Crossing, Sides};
use super::states::Suite;
use crate::gate::additions;
use crate::patience::Patience;
use crate::progress::{Progress, Stage};

pub(super) struct Base {
    pub run: Run,
    pub is_cached: bool,
}

/// The base's tests on the new code.
pub(super) struct Crossed {
    pub run: Run,
    crossing: Crossing,
}

/// How a test of the base fares on the new code.
pub(super) enum Fate<'r> {
    /// Or it need not run, since it is as it was.
    Holds,
    Fails(&'r Failure),
    /// It does not load or build there.
    Unknown,
}

/// With the look-up of the names that the change adds. Fails where the runner does not start.
pub(super) fn of_the_new_state(suite: &Suite, progress: &dyn Progress) -> Result<Run> {
    let backend = suite.now;
    let is_source = |path: &str| backend.role_of(path) == FileRole::Source;
    let mut job = Job { ground: additions(backend, &suite.states.texts), ..Job::default() };
    job.ground.retain(|it| is_source(&it.path));
    // Such a runner compiles what a job changes, whether or not a test imports it.
    if backend.costs().is_streamed() {
        let sources = suite.states.changes.files.iter().filter(|it| is_source(&it.path));
        job.changes = sources
            .filter_map(|it| Some(Change { path: it.path.clone(), content: it.after.clone()? }))
            .collect();
    }
    let patience = Patience::new(backend, backend.settings().test_timeout);
    backend.run(&job, &mut Counter { patience, progress }, suite.cancel())
}

pub(super) fn of_the_base_afresh(suite: &Suite) -> Result<Base> {
    let run = on_the_base(suite, &Job::default())?;
    cache::save(suite, &suite.states.identities[0], &run);
    Ok(Base { run, is_cached: false })
}

pub(super) fn on_the_base(suite: &Suite, job: &Job) -> Result<Run> {
    suite.base().map_or(Ok(Run::default()), |base| patiently(base, job, suite.cancel()))
}

/// A runner that breaks down gives a run with no results.
pub(super) fn patiently(backend: &dyn Backend, job: &Job, cancel: &Cancel) -> Result<Run> {
    match backend.run(job, &mut Patience::new(backend, backend.settings().test_timeout), cancel) {
        Err(Error::Cancelled) => Err(Error::Cancelled),
        Err(error) => Ok(broken_down(&error)),
        run => run,
    }
}

pub(super) fn broken_down(error: &Error) -> Run {
    let (problem, output) = match error {
        Error::Runner { problem, output } => (problem.clone(), output.clone()),
        other => ("could not run".into(), other.to_string()),
    };
    Run { ending: Some(Ending::Early { problem, output }), ..Run::default() }
}

impl Crossed {
    pub fn run(suite: &Suite, sides: &Sides, base: &Run) -> Result<Self> {
        let (crossing, job) = (sides.crossing(base), sides.new_code());
        let run = match &crossing {
            Crossing::None => Run::default(),
            _ if !sides.changes_the_code() => base.clone(),
            Crossing::All => on_the_base(suite, &job)?,
            Crossing::Files(files) => on_the_base(suite, &Job { files: files.clone(), ..job })?,
        };
        Ok(Self { run, crossing })
    }

    pub fn fate_of(&self, test: &str) -> Fate<'_> {
        let is_run = match &self.crossing {
            Crossing::None => false,
            Crossing::Files(files) => files.iter().any(|it| it == file_of(test)),
            Crossing::All => true,
        };
        match self.run.results.get(test) {
            Some(TestResult { status, failure: Some(failure), .. }) if status.is_red() => {
                Fate::Fails(failure)
            }
            Some(result) if result.status == Status::Passed => Fate::Holds,
            _ if is_run => Fate::Unknown,
            _ => Fate::Holds,
        }
    }
}

struct Counter<'p> {
    patience: Patience,
    progress: &'p dyn Progress,
}

impl Watcher for Counter<'_> {
    fn limit(&self, test: Option<&str>) -> Duration {
        self.patience.limit(test)
    }

    fn saw(&mut self, run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
        if let Some(collection) = &run.collection {
            self.progress.stage(Stage::Suite { done: run.results.len(), total: collection.tests.len() });
        }
        self.patience.saw(run, result)
    }
}
