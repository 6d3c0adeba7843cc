//! Watching tests run in a warm worker, for their coverage and their clues.

use std::collections::HashSet;

use regreen_backend::{Backend, ObserveRequest, Worker};
use regreen_core::{
    Cancel, Collection, Error, Observation, Observed, Result, TestInfo, TestResult, file_of, folder_of,
};

use super::red::slowest_failure;
use crate::request::Request;

/// Other test files are collected along with the targets' while all together are smaller than this.
const NEIGHBOUR_BYTES: u64 = 48 << 10;
/// Seconds for one target, and for one of the other tests, before it counts as hanging here.
const FIRST_PATIENCE: f64 = 0.5;
const OTHERS_PATIENCE: f64 = 0.1;
/// So many other tests are watched, for the spectrum and as guards.
const MOST_OTHERS: usize = 120;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Isolation {
    InAFork,
    /// For tests that do not survive a fork. The worker is good for nothing else afterwards.
    InPlace,
}

/// A worker, with the files that it has collected.
pub(crate) struct Observer {
    pub worker: Box<dyn Worker>,
    pub files: Vec<String>,
    pub collection: Collection,
    /// Ends this worker alone.
    pub cancel: Cancel,
    /// No further test of a look begins after so many seconds.
    seconds: f64,
}

impl Observer {
    pub fn start(backend: &dyn Backend, request: &Request, files: Vec<String>) -> Result<Self> {
        let cancel = request.cancel.child();
        let worker = backend.worker(&files, Vec::new(), request.seed, &cancel)?;
        let seconds = request.share_of_the_budget(40).as_secs_f64();
        Ok(Self { collection: worker.collection().clone(), worker, files, cancel, seconds })
    }

    /// `None` if the backend has no workers, or the tests do not build or start in one.
    pub fn start_if_it_builds(
        backend: &dyn Backend,
        request: &Request,
        files: &[String],
    ) -> Result<Option<Self>> {
        if backend.workers().is_none() {
            return Ok(None);
        }
        match Self::start_with_neighbours(backend, request, files) {
            Err(Error::Runner { problem, output }) => {
                tracing::debug!(target: "regreen", "no worker, since it {problem}: {output}");
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub fn worker(&mut self) -> &mut dyn Worker {
        &mut *self.worker
    }

    pub fn with_tests(mut self, tests: Vec<TestInfo>) -> Self {
        self.collection.tests = tests;
        self
    }

    /// Also collects the small test files in the same folders: passing tests sharpen the spectrum.
    pub fn start_with_neighbours(backend: &dyn Backend, request: &Request, files: &[String]) -> Result<Self> {
        if !backend.costs().loads_files_cheaply {
            return Self::start(backend, request, files.to_vec());
        }
        let folders: HashSet<&str> = files.iter().map(|file| folder_of(file)).collect();
        let is_test = |path: &str| {
            backend.snapshot().language_of(path).is_some_and(|language| language.is_collected_path(path))
        };
        let mut all = files.to_vec();
        let mut bytes = 0;
        for (path, size) in
            backend.snapshot().files().filter(|(path, _)| is_test(path) && folders.contains(folder_of(path)))
        {
            if bytes + size <= NEIGHBOUR_BYTES && !files.iter().any(|file| file == path) {
                all.push(path.to_owned());
                bytes += size;
            }
        }
        if all.len() > files.len()
            && let Ok(observer) = Self::start(backend, request, all)
        {
            return Ok(observer);
        }
        Self::start(backend, request, files.to_vec())
    }

    /// A quick look, which leaves slow tests unfinished and may not reach them all.
    pub fn glance(&mut self, tests: &[String]) -> Result<Observation> {
        let seconds = self.seconds;
        let request = ObserveRequest {
            tests,
            seconds,
            patience: FIRST_PATIENCE,
            patient: false,
            variables: true,
            in_place: false,
        };
        self.worker.observe(&request)
    }

    /// Gives tests that a cold run found red the time that they took there.
    pub fn study(&mut self, red: &[TestResult], isolation: Isolation) -> Result<Observation> {
        let tests: Vec<String> = red.iter().map(|result| result.id.clone()).collect();
        let slowest = slowest_failure(red.iter().map(|result| (result.status, result.seconds)));
        let patience = FIRST_PATIENCE + 4.0 * slowest;
        let seconds = self.seconds + 2.0 * patience;
        self.worker.restore_tree()?;
        self.worker.observe(&ObserveRequest {
            tests: &tests,
            seconds,
            patience,
            patient: slowest > 0.0,
            variables: true,
            in_place: isolation == Isolation::InPlace,
        })
    }

    /// The other tests that are nearest to `target`.
    pub fn others(&mut self, target: &str, done: &[Observed]) -> Result<Observation> {
        let all = &self.collection.tests;
        let here = all.iter().position(|test| test.id == target).unwrap_or_default();
        let done: HashSet<&str> = done.iter().map(|test| test.id.as_str()).collect();
        let mut others: Vec<(usize, &String)> =
            all.iter().map(|t| &t.id).enumerate().filter(|(_, id)| !done.contains(id.as_str())).collect();
        if others.is_empty() {
            return Ok(Observation::default());
        }
        others.sort_by_key(|(position, id)| (file_of(id) != file_of(target), position.abs_diff(here)));
        let tests: Vec<String> = others.into_iter().take(MOST_OTHERS).map(|(_, id)| id.clone()).collect();
        let seconds = self.seconds / 2.0;
        let request = ObserveRequest {
            tests: &tests,
            seconds,
            patience: OTHERS_PATIENCE,
            patient: false,
            variables: false,
            in_place: false,
        };
        self.worker.observe(&request)
    }
}
