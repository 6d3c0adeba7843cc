//! Finding the newest revision on which the failing tests pass.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Instant;

use regreen_backend::{Answered, Backend, Generated, ObserveRequest, Worker};
use regreen_core::{Cancel, Error, Place, Result, Status, file_of, timed};
use regreen_workspace::{Change, Git, Tests};

use super::coverage::is_source;
use crate::request::Request;
use crate::scheduler::Background;
use crate::snapshot::Project;

const MOST_TRIES: usize = 8;

const MOST_TESTS: usize = 40;

pub(crate) struct Reference {
    /// As in "it passes on …".
    pub name: String,
    pub worker: Box<dyn Worker>,
    /// What it answers on inputs like those that the tests give the suspects.
    pub inputs: Vec<Answered>,
    /// The user named it.
    pub is_named: bool,
    /// Today's tests, that is. Where those do not import, its own versions of them are tried.
    pub passes_the_tests: bool,
}

/// What a revision must pass, and what it is then asked.
#[derive(Default)]
pub(super) struct Wanted {
    pub files: Vec<String>,
    pub tests: Vec<String>,
    /// The files of those that are scenarios.
    pub generated: Vec<Generated>,
    /// Seconds for each test.
    pub patience: f64,
    /// The sources that the tests run. Revisions that agree in all of them count as one.
    pub sources: Vec<String>,
    pub functions: Vec<Place>,
    /// Passing tests that call those functions.
    pub more_tests: Vec<String>,
}

/// The last saved text of the unsaved buffers, or a commit.
enum Revision {
    Saved(Vec<Change>),
    Commit(String),
}

/// [`find`] in the background. It is awaited by revisions, and never by time.
pub(super) struct ReferenceSearch {
    heard: Receiver<Searched>,
    missed: usize,
    /// Ends the search. A reference that was handed over keeps its worker.
    cancel: Option<Cancel>,
    _thread: Background<()>,
}

enum Searched {
    Missed,
    Over(Box<Result<Option<Reference>>>),
}

impl ReferenceSearch {
    pub fn start(project: &Project, wanted: Wanted) -> Self {
        let (sender, heard) = channel();
        let (backend, request, cancel) =
            (Arc::clone(&project.backend), project.request.clone(), project.cancel().child());
        let stop = cancel.clone();
        let thread = Background::start(move || {
            // Nobody listens once the repair is over.
            let tell = |news| drop(sender.send(news));
            let found = timed(format_args!("find a reference"), || {
                find(&*backend, &request, &wanted, &stop, || tell(Searched::Missed))
            });
            tell(Searched::Over(Box::new(found)));
        });
        // With one job, two runs at once could collide.
        if project.jobs == 1 {
            thread.wait();
        }
        Self { heard, missed: 0, cancel: Some(cancel), _thread: thread }
    }

    /// `None` if the search goes on beyond so many revisions.
    pub fn result_within(&mut self, revisions: usize) -> Option<Result<Option<Reference>>> {
        while self.missed < revisions {
            match self.heard.recv().ok()? {
                Searched::Missed => self.missed += 1,
                Searched::Over(found) => {
                    self.cancel = None;
                    return Some(*found);
                }
            }
        }
        None
    }
}

impl Drop for ReferenceSearch {
    fn drop(&mut self) {
        if let Some(cancel) = &self.cancel {
            cancel.cancel();
        }
    }
}

/// Calls `missed` after each revision that is not the one.
pub(super) fn find(
    backend: &dyn Backend,
    request: &Request,
    wanted: &Wanted,
    cancel: &Cancel,
    missed: impl Fn(),
) -> Result<Option<Reference>> {
    let (git, began) = (Git::open(backend.workspace()), Instant::now());
    let named = request.reference.as_ref().map(|name| Git::resolve(backend.workspace(), name)).transpose()?;
    let revisions = match &named {
        Some(commit) => vec![Revision::Commit(commit.clone())],
        None => revisions(backend, git.as_ref(), &wanted.sources),
    };
    for revision in revisions.into_iter().take_while(|_| began.elapsed() < request.share_of_the_budget(2)) {
        let start = |tests: Tests| {
            let changes = match &revision {
                Revision::Saved(changes) => Some(changes.clone()),
                Revision::Commit(commit) => {
                    git.as_ref().and_then(|git| git.changes_back_to(commit, backend.snapshot(), tests))
                }
            };
            changes.map_or(Ok(None), |changes| run(backend, request, changes, wanted, cancel))
        };
        let mut ran = start(Tests::OfToday)?;
        let passes_the_tests = matches!(ran, Some((_, Tried::Passes)));
        if matches!((&ran, &revision), (Some((_, Tried::DoesNotImport)), Revision::Commit(_))) {
            drop(ran);
            ran = start(Tests::OfTheRevision)?;
        }
        let name = match &revision {
            Revision::Saved(_) => "the saved files".to_owned(),
            Revision::Commit(commit) => format!("commit {}", &commit[..7]),
        };
        match ran {
            Some((mut worker, tried)) if tried == Tried::Passes || named.is_some() => {
                let inputs = if tried == Tried::Passes { consult(&mut *worker, wanted)? } else { Vec::new() };
                return Ok(Some(Reference {
                    name,
                    worker,
                    inputs,
                    is_named: named.is_some(),
                    passes_the_tests,
                }));
            }
            None if named.is_some() => {
                return Err(Error::Usage(format!(
                    "The tests cannot be started on {name}. Name another reference."
                )));
            }
            _ => missed(),
        }
    }
    Ok(None)
}

/// Whether a search would have anything to try.
pub(super) fn is_possible(backend: &dyn Backend, sources: &[String]) -> bool {
    !revisions(backend, Git::open(backend.workspace()).as_ref(), sources).is_empty()
}

/// The newest first.
fn revisions(backend: &dyn Backend, git: Option<&Git>, sources: &[String]) -> Vec<Revision> {
    let workspace = backend.workspace();
    let saved = |path: &String| {
        let content = std::fs::read(workspace.root.join(path)).ok()?;
        let now = std::fs::read(backend.snapshot().folder().join(path)).ok()?;
        (content != now).then(|| Change { path: path.clone(), content })
    };
    let saved: Vec<Change> =
        workspace.buffers.keys().filter(|path| is_source(path)).filter_map(saved).collect();
    let is_new = saved.iter().any(|change| sources.contains(&change.path));
    let commits = git
        .into_iter()
        .flat_map(|git| git.commits_that_differ(backend.snapshot(), sources))
        .map(Revision::Commit);
    is_new.then_some(Revision::Saved(saved)).into_iter().chain(commits).take(MOST_TRIES).collect()
}

/// How a revision does on the wanted tests.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tried {
    Passes,
    Fails,
    DoesNotImport,
}

/// `None` if the runner does not start.
fn run(
    backend: &dyn Backend,
    request: &Request,
    changes: Vec<Change>,
    wanted: &Wanted,
    cancel: &Cancel,
) -> Result<Option<(Box<dyn Worker>, Tried)>> {
    let attempt = || {
        let mut worker = backend.worker(&wanted.files, changes, request.seed, cancel)?;
        let collection = worker.collection();
        let is_lost = |file: &String| wanted.tests.iter().any(|id| file_of(id) == file);
        if collection.errors.keys().any(|file| collection.tests.is_empty() || is_lost(file)) {
            return Ok((worker, Tried::DoesNotImport));
        }
        worker.load(&wanted.generated)?;
        let mut passes = !wanted.tests.is_empty();
        // Most revisions fail the first test, and then the rest need not run.
        let (first, rest) = wanted.tests[..wanted.tests.len().min(MOST_TESTS)].split_at(usize::from(passes));
        for tests in [first, rest].into_iter().filter(|tests| !tests.is_empty()) {
            let (patience, seconds) = (wanted.patience, wanted.patience * tests.len() as f64);
            let request = ObserveRequest {
                tests,
                seconds,
                patience,
                patient: false,
                variables: false,
                in_place: false,
            };
            passes = passes
                && worker
                    .observe(&request)?
                    .tests
                    .iter()
                    .filter(|test| test.status == Status::Passed)
                    .count()
                    == tests.len();
        }
        Ok((worker, if passes { Tried::Passes } else { Tried::Fails }))
    };
    match attempt() {
        Err(Error::Runner { .. } | Error::NotTheCopy { .. }) => Ok(None),
        other => other.map(Some),
    }
}

fn consult(worker: &mut dyn Worker, wanted: &Wanted) -> Result<Vec<Answered>> {
    let Some(inspector) = worker.inspector().filter(|_| !wanted.functions.is_empty()) else {
        return Ok(Vec::new());
    };
    let tests: Vec<String> =
        wanted.tests.iter().take(MOST_TESTS).chain(&wanted.more_tests).cloned().collect();
    let inputs = inspector.consult(&tests, &wanted.functions, wanted.patience)?;
    worker.restore_tree()?;
    Ok(inputs)
}

pub(super) fn sandwich(reference: &str) -> String {
    format!("It fails on the bug, and passes on {reference}.")
}
