//! A cold run: the project's runner in a fresh process, judged only by its own report.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::Duration;

use regreen_core::{Collection, Complaint, Error, Result, Settings, Status, TestResult, files_of};
use regreen_workspace::Change;

use crate::names::{Addition, Grounded};
use crate::worker::Generated;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Job {
    /// Empty for the whole suite.
    pub files: Vec<String>,
    /// Of the tests collected, run only these; the id of a function or a class stands for all its tests.
    /// A [`crate::ColdRun::Batched`] runner may run the other tests of the job's files too.
    pub only: Option<Vec<String>>,
    pub changes: Vec<Change>,
    /// Files that the tree lacks.
    pub removed: Vec<String>,
    /// What to look up once the tests have run.
    pub ground: Vec<Addition>,
    /// They run last. Their results are reported, but they are no part of the collection.
    pub generated: Vec<Generated>,
    /// Variables of the environment, on top of the project's own.
    pub env: Vec<(String, String)>,
    /// The runner is to store what the tests in `only` give as their snapshots, and the run has [`Run::rewritten`].
    pub updates_snapshots: bool,
    /// A failure is to give the compared values whole, however long they are.
    pub shows_values: bool,
    /// The tests are to run even if the changes add an error that only a type checker would see.
    pub skips_the_type_check: bool,
    /// This very code has run before, so its linters have had their say.
    pub is_a_repeat: bool,
    /// Once a test has failed, the runner may leave out what would take further processes. The run is then abandoned.
    pub may_stop_when_red: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Whether the changed files compiled, once that is known.
    pub compiled: Option<Result<(), String>>,
    pub collection: Option<Collection>,
    pub results: HashMap<String, TestResult>,
    pub grounded: Option<Grounded>,
    /// Failures that a report counts, and gives to no test.
    pub unnamed_failures: usize,
    pub complaints: Vec<Complaint>,
    /// Red tests that the command runs several times, each with how often it passed.
    pub partly_red: HashMap<String, usize>,
    /// A port or file that parallel runs would have in common.
    pub shared: Option<String>,
    /// The tests and their files of data that a job for snapshots has changed.
    pub rewritten: Vec<Change>,
    /// `None` while it runs.
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The runner said that it had run all its tests.
    Complete,
    /// The watcher had seen enough.
    Abandoned,
    Early {
        problem: String,
        output: String,
    },
}

/// Follows a run as it goes.
pub trait Watcher {
    /// How long a test may take, or with `None` the runner itself between tests.
    fn limit(&self, test: Option<&str>) -> Duration;

    /// Called once the tests are collected, and then with each result.
    fn saw(&mut self, _run: &Run, _result: Option<&TestResult>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// A watcher that only sets the limits.
pub struct Limits {
    pub test: Duration,
    pub runner: Duration,
}

impl Run {
    /// The collected tests, or why the runner did not get that far.
    pub fn collected(&self) -> Result<&Collection> {
        self.collection.as_ref().ok_or_else(|| match self.ending.clone() {
            Some(Ending::Early { problem, output }) => Error::Runner { problem, output },
            _ => Error::Runner { problem: "collected no tests".into(), output: String::new() },
        })
    }

    /// Fails unless the runner got to its end.
    pub fn complete(self) -> Result<Self> {
        match self.ending {
            Some(Ending::Early { problem, output }) => Err(Error::Runner { problem, output }),
            _ => Ok(self),
        }
    }

    pub fn passed(&self) -> impl Iterator<Item = &String> {
        self.results.values().filter(|result| result.status == Status::Passed).map(|result| &result.id)
    }

    pub fn status(&self, test: &str) -> Option<Status> {
        self.results.get(test).map(|result| result.status)
    }

    /// A test can be reported again, when its class fails to tear down. The first red result stands.
    pub fn record(&mut self, result: TestResult) {
        if !self.status(&result.id).is_some_and(Status::is_red) {
            self.results.insert(result.id.clone(), result);
        }
    }
}

impl Job {
    /// A job for just these tests.
    pub fn only(tests: &[String]) -> Self {
        Self { files: files_of(tests), only: Some(tests.to_vec()), ..Self::default() }
    }
}

impl Limits {
    /// A test that outlasts `hang-timeout` is left unfinished.
    pub fn until_a_hang(settings: &Settings) -> Self {
        Self { test: settings.hang_timeout, runner: settings.test_timeout }
    }

    /// Each test gets all of `test-timeout`.
    pub fn patient(settings: &Settings) -> Self {
        Self { test: settings.test_timeout, runner: settings.test_timeout }
    }
}

impl Watcher for Limits {
    fn limit(&self, test: Option<&str>) -> Duration {
        if test.is_some() { self.test } else { self.runner }
    }
}
