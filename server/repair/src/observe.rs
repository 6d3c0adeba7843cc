//! Watching tests run in a warm worker, for their coverage and their clues.

use std::collections::HashSet;
use std::time::Duration;

use regreen_trial::{
    Cancel, Collection, Lab, Observation, ObserveRequest, Observed, Result, Status, TestResult, Worker,
};

use crate::Request;
use crate::selector::file_of;

/// Other test files are collected along with the targets' while all together are smaller than this.
const NEIGHBOUR_BYTES: u64 = 48 << 10;
const FIRST_LOOK: Duration = Duration::from_millis(1500);
const FIRST_PATIENCE: f64 = 0.5;
const OTHERS: Duration = Duration::from_millis(700);
const OTHERS_PATIENCE: f64 = 0.1;

/// A worker, with the files that it has collected.
pub(crate) struct Observer<'l> {
    pub worker: Worker<'l>,
    pub files: Vec<String>,
    pub collection: Collection,
    /// Ends this worker alone.
    pub cancel: Cancel,
}

impl<'l> Observer<'l> {
    pub fn start(lab: &'l Lab, request: &Request, files: Vec<String>) -> Result<Self> {
        let cancel = request.cancel.child();
        let mut worker = lab.worker(&files, request.seed, &cancel)?;
        Ok(Self { collection: worker.collected()?, worker, files, cancel })
    }

    /// Also collects the small test files in the same folders: passing tests sharpen the spectrum.
    pub fn start_with_neighbours(lab: &'l Lab, request: &Request, files: &[String]) -> Result<Self> {
        let folder = |path: &str| path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
        let folders: HashSet<String> = files.iter().map(|file| folder(file)).collect();
        let is_test = |path: &str| {
            lab.snapshot().language_of(path).is_some_and(|language| language.is_collected_path(path))
        };
        let mut all = files.to_vec();
        let mut bytes = 0;
        for (path, size) in
            lab.snapshot().files().filter(|(path, _)| is_test(path) && folders.contains(&folder(path)))
        {
            if bytes + size <= NEIGHBOUR_BYTES && !files.iter().any(|file| file == path) {
                all.push(path.to_owned());
                bytes += size;
            }
        }
        if all.len() > files.len()
            && let Ok(observer) = Self::start(lab, request, all)
        {
            return Ok(observer);
        }
        Self::start(lab, request, files.to_vec())
    }

    /// A quick look, which leaves slow tests unfinished and may not reach them all.
    pub fn glance(&mut self, tests: &[String]) -> Result<Observation> {
        let seconds = FIRST_LOOK.as_secs_f64();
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
    pub fn study(&mut self, red: &[TestResult], in_place: bool) -> Result<Observation> {
        let tests: Vec<String> = red.iter().map(|result| result.id.clone()).collect();
        let slowest = slowest_failure(red.iter().map(|result| (result.status, result.seconds)));
        let patience = FIRST_PATIENCE + 4.0 * slowest;
        let seconds = FIRST_LOOK.as_secs_f64() + 2.0 * patience;
        self.worker.restore_tree()?;
        self.worker.observe(&ObserveRequest {
            tests: &tests,
            seconds,
            patience,
            patient: slowest > 0.0,
            variables: true,
            in_place,
        })
    }

    /// As many of the other tests as fit in a short time, the nearest to `target` first.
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
        let tests: Vec<String> = others.into_iter().map(|(_, id)| id.clone()).collect();
        let seconds = OTHERS.as_secs_f64();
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

/// In seconds. A test that was stopped says nothing of how long a right run takes.
pub(crate) fn slowest_failure(runs: impl Iterator<Item = (Status, f64)>) -> f64 {
    runs.filter(|(status, _)| *status == Status::Failed).map(|(_, seconds)| seconds).fold(0.0, f64::max)
}

/// Whether a warm run failed the way that a cold one did.
pub(crate) fn fails_alike(warm: &Observed, cold: &TestResult) -> bool {
    let kind = |failure: Option<&regreen_trial::Failure>| match failure.map(|failure| failure.kind.as_str()) {
        // A loop that allocates is stopped by whichever limit it meets first.
        Some("MemoryError") => Some("Stopped".to_owned()),
        other => other.map(String::from),
    };
    let both_hang = warm.status == Status::Unfinished && cold.status == Status::Unfinished;
    both_hang || (warm.status.is_red() && kind(warm.failure.as_ref()) == kind(cold.failure.as_ref()))
}
