//! What a runner has reported so far, and the run that this amounts to.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::Instant;

use regreen_core::secrets::shortened;
use regreen_core::{Collection, Complaint, Failure, Status, TestInfo, TestResult, parts};
use regreen_workspace::Change;

use super::schemata::STOPPED;
use super::work_dir::WorkDir;
use crate::reports::Paths;
use crate::run::{Ending, Run};
use crate::toolchain::clues;

const KEPT_LINES: usize = 40;

const LONGEST_MESSAGE: usize = 4000;
const LONGEST_WITH_VALUES: usize = 100_000;

#[derive(Default)]
pub struct Tally {
    paths: Paths,
    pub(super) results: Vec<TestResult>,
    pub(super) places: HashMap<String, usize>,
    /// Files or packages that do not build or load.
    pub errors: BTreeMap<String, Failure>,
    /// What the compiler said against a changed file.
    pub unbuilt: Option<String>,
    pub unnamed_failures: usize,
    pub complaints: Vec<Complaint>,
    passes: HashMap<String, usize>,
    /// Why the report is not whole.
    pub problem: Option<String>,
    pub running: Vec<(String, Instant)>,
    /// Tests are running, and the runner does not say which.
    pub is_unwatched: bool,
    /// As in [`crate::Job`].
    pub shows_values: bool,
    pub(super) rewritten: Vec<Change>,
    pub(super) last_lines: VecDeque<String>,
}

impl Tally {
    pub fn of(dir: &WorkDir) -> Self {
        Self { paths: dir.paths(), ..Self::default() }
    }

    /// A test may be reported twice. The first red result stands, and a pass outweighs a skip.
    pub fn record(&mut self, id: String, status: Status, seconds: f64, message: &str) {
        let status = if status.is_red() && message.contains(STOPPED) { Status::Unfinished } else { status };
        let failure = (status != Status::Passed).then(|| self.failure(status, message));
        self.running.retain(|(other, _)| *other != id);
        *self.passes.entry(id.clone()).or_default() += usize::from(status == Status::Passed);
        let result = TestResult { id, status, seconds, was_idle: false, failure };
        match self.places.get(&result.id) {
            Some(&place) if self.results[place].status.is_red() || status == Status::Skipped => {}
            Some(&place) => self.results[place] = result,
            None => {
                self.places.insert(result.id.clone(), self.results.len());
                self.results.push(result);
            }
        }
    }

    pub fn failure(&self, status: Status, message: &str) -> Failure {
        let text = clues::plain(message);
        let (kind, message) = match status {
            Status::Skipped => ("Skipped".into(), text.trim()),
            Status::Unfinished => ("Stopped".into(), "it did not end in time"),
            _ => clues::kind_of(text.trim()),
        };
        let message =
            shortened(message, if self.shows_values { LONGEST_WITH_VALUES } else { LONGEST_MESSAGE });
        let mut frames = self.paths.frames(&text);
        frames.drain(..frames.len().saturating_sub(KEPT_LINES));
        Failure { clues: clues::of(&message), kind, message, frames, cause: None }
    }

    pub fn refuse(&mut self, place: &str, message: &str) {
        let failure = Failure { kind: "Error".into(), ..self.failure(Status::Failed, message) };
        self.errors.entry(place.into()).or_insert(failure);
    }

    pub fn start(&mut self, id: String) {
        if self.running.iter().all(|(other, _)| *other != id) {
            self.running.push((id, Instant::now()));
        }
    }

    pub fn results(&self) -> &[TestResult] {
        &self.results
    }

    pub fn forget_after(&mut self, count: usize) {
        self.results.truncate(count);
        self.places.retain(|_, place| *place < count);
    }

    /// Keeps a line for the message about a run that broke.
    pub fn heard(&mut self, line: &str) {
        self.last_lines.push_back(shortened(line.trim_end(), 400));
        self.last_lines.drain(..self.last_lines.len().saturating_sub(KEPT_LINES));
    }

    /// A command that failed must have said what failed.
    pub fn check_exit(&mut self, code: i32) {
        let is_explained = !self.errors.is_empty()
            || self.unbuilt.is_some()
            || self.results.iter().any(|it| it.status.is_red());
        if code != 0 && !is_explained {
            self.problem.get_or_insert(format!("exited with status {code}, and named no test that failed"));
        }
    }

    pub fn has_failed(&self) -> bool {
        self.results.iter().any(|it| it.status.is_red())
    }

    pub(super) fn run(&self, ending: Option<Ending>) -> Run {
        let info = |it: &TestResult| {
            let (file, name) = parts(&it.id);
            TestInfo {
                id: it.id.clone(),
                file: Some(file.into()),
                name: name.replace("::", "."),
                scenario: file.ends_with(".feature").then(|| {
                    let is_a_row = |(_, row): &(&str, &str)| {
                        row.strip_suffix(']').is_some_and(|it| it.parse::<u32>().is_ok())
                    };
                    (file.into(), name.rsplit_once('[').filter(is_a_row).map_or(name, |(it, _)| it).into())
                }),
            }
        };
        let collection = Collection {
            tests: self.results.iter().map(info).collect(),
            errors: self.errors.clone(),
            ..Collection::default()
        };
        Run {
            compiled: Some(self.unbuilt.clone().map_or(Ok(()), Err)),
            collection: ending.is_some().then_some(collection),
            results: self.results.iter().map(|it| (it.id.clone(), it.clone())).collect(),
            unnamed_failures: self.unnamed_failures,
            complaints: self.complaints.clone(),
            partly_red: (self.results.iter().filter(|it| it.status.is_red()))
                .filter_map(|it| Some((it.id.clone(), *self.passes.get(&it.id).filter(|it| **it > 0)?)))
                .collect(),
            rewritten: self.rewritten.clone(),
            ending,
            ..Run::default()
        }
    }
}
