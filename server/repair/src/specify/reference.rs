//! Finding the newest revision on which the failing tests pass.

use std::time::{Duration, Instant};

use regreen_trial::{
    Answered, Cancel, Change, Error, Generated, Lab, ObserveRequest, Place, Result, Status, Worker,
};

use super::coverage::is_source;
use crate::Request;
use crate::git::{Git, Tests};

const MOST_TRIES: usize = 8;
const LONGEST_SEARCH: Duration = Duration::from_secs(30);
const MOST_TESTS: usize = 40;

pub(crate) struct Reference<'l> {
    /// As in "it passes on …".
    pub name: String,
    pub worker: Worker<'l>,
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

/// Calls `missed` after each revision that is not the one.
pub(super) fn find<'l>(
    lab: &'l Lab,
    request: &Request,
    wanted: &Wanted,
    cancel: &Cancel,
    missed: impl Fn(),
) -> Result<Option<Reference<'l>>> {
    let (git, began) = (Git::open(lab.workspace()), Instant::now());
    let named = request.reference.as_ref().map(|name| Git::resolve(lab.workspace(), name)).transpose()?;
    let revisions = match &named {
        Some(commit) => vec![Revision::Commit(commit.clone())],
        None => revisions(lab, git.as_ref(), &wanted.sources),
    };
    for revision in revisions.into_iter().take_while(|_| began.elapsed() < LONGEST_SEARCH) {
        let start = |tests: Tests| {
            let changes = match &revision {
                Revision::Saved(changes) => Some(changes.clone()),
                Revision::Commit(commit) => {
                    git.as_ref().and_then(|git| git.changes_back_to(commit, lab, tests))
                }
            };
            changes.map_or(Ok(None), |changes| run(lab, request, changes, wanted, cancel))
        };
        let mut ran = start(Tests::OfToday)?;
        let passes_the_tests = matches!(ran, Some((_, Some(true))));
        if matches!((&ran, &revision), (Some((_, None)), Revision::Commit(_))) {
            drop(ran);
            ran = start(Tests::OfTheRevision)?;
        }
        let name = match &revision {
            Revision::Saved(_) => "the saved files".to_owned(),
            Revision::Commit(commit) => format!("commit {}", &commit[..7]),
        };
        match ran {
            Some((mut worker, passes)) if passes == Some(true) || named.is_some() => {
                let inputs = if passes == Some(true) { consult(&mut worker, wanted)? } else { Vec::new() };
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
pub(super) fn is_possible(lab: &Lab, sources: &[String]) -> bool {
    !revisions(lab, Git::open(lab.workspace()).as_ref(), sources).is_empty()
}

/// The newest first.
fn revisions(lab: &Lab, git: Option<&Git>, sources: &[String]) -> Vec<Revision> {
    let workspace = lab.workspace();
    let saved = |path: &String| {
        let content = std::fs::read(workspace.root.join(path)).ok()?;
        let now = std::fs::read(lab.snapshot().folder().join(path)).ok()?;
        (content != now).then(|| Change { path: path.clone(), content })
    };
    let saved: Vec<Change> =
        workspace.buffers.keys().filter(|path| is_source(path)).filter_map(saved).collect();
    let is_new = saved.iter().any(|change| sources.contains(&change.path));
    let commits = git.into_iter().flat_map(|git| git.commits_that_differ(lab, sources)).map(Revision::Commit);
    is_new.then_some(Revision::Saved(saved)).into_iter().chain(commits).take(MOST_TRIES).collect()
}

/// `None` if the runner does not start. Else whether the tests pass, or `None` if they do not import.
fn run<'l>(
    lab: &'l Lab,
    request: &Request,
    changes: Vec<Change>,
    wanted: &Wanted,
    cancel: &Cancel,
) -> Result<Option<(Worker<'l>, Option<bool>)>> {
    let attempt = || {
        let mut worker = lab.worker_on(changes, &wanted.files, request.seed, cancel)?;
        let collection = worker.collected()?;
        let is_lost = |file: &String| wanted.tests.iter().any(|id| crate::selector::file_of(id) == file);
        if collection.errors.keys().any(|file| collection.tests.is_empty() || is_lost(file)) {
            return Ok((worker, None));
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
        Ok((worker, Some(passes)))
    };
    match attempt() {
        Err(Error::Runner { .. } | Error::NotTheCopy { .. }) => Ok(None),
        other => other.map(Some),
    }
}

fn consult(worker: &mut Worker, wanted: &Wanted) -> Result<Vec<Answered>> {
    if wanted.functions.is_empty() {
        return Ok(Vec::new());
    }
    let tests: Vec<String> =
        wanted.tests.iter().take(MOST_TESTS).chain(&wanted.more_tests).cloned().collect();
    let inputs = worker.consult(&tests, &wanted.functions, wanted.patience)?;
    worker.restore_tree()?;
    Ok(inputs)
}

pub(super) fn sandwich(reference: &str) -> String {
    format!("It fails on the bug, and passes on {reference}.")
}
