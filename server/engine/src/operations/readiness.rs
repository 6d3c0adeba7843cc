//! Whether a project's tests can run at all.

use regreen_backend::conventions::blame_environment;
use regreen_backend::{Job, Limits};
use regreen_core::{Error, Result, counted};

use crate::report::Report;
use crate::reproduce::check_for_a_database;
use crate::request::Request;
use crate::retry::with_retries;
use crate::snapshot::open_backend;

pub enum Readiness {
    /// The runner could only tell by building and running the whole suite.
    Unknown,
    Ready(String),
    /// Some files of tests do not load, or there is none.
    Partly(String),
}

/// Loads the tests and runs the first. That it is red is no error, but that it lacks its surroundings is.
pub fn try_the_tests(request: &Request) -> Result<Readiness> {
    let mut readiness = Readiness::Unknown;
    with_retries(request, |request| {
        readiness = try_once(request)?;
        Ok(Report::default())
    })?;
    Ok(readiness)
}

fn try_once(request: &Request) -> Result<Readiness> {
    let backend = &*open_backend(request.workspace.clone(), request)?;
    if !backend.costs().is_streamed() {
        return Ok(Readiness::Unknown);
    }
    let run = |job: &Job| backend.run(job, &mut Limits::patient(backend.settings()), &request.cancel);
    let listing = run(&Job { only: Some(Vec::new()), ..Job::default() })?;
    let collection = listing.collected()?;
    let unloaded = collection.errors.first_key_value();
    let unloaded = unloaded.map(|(file, failure)| format!("{file} does not load: {}", failure.headline()));
    let Some(first) = collection.tests.first() else {
        collection
            .errors
            .values()
            .try_for_each(|it| check_for_a_database(backend, it).and(blame_environment(it)))?;
        return match unloaded {
            Some(why) => {
                Err(Error::Environment(format!("{why}. Run the tests in a terminal, and correct that.")))
            }
            None => Ok(Readiness::Partly(format!("{} finds no test", backend.runner().name()))),
        };
    };
    let tried = run(&Job::only(std::slice::from_ref(&first.id)))?.complete()?;
    for failure in tried.results.values().filter_map(|it| it.failure.as_ref()) {
        check_for_a_database(backend, failure).and(blame_environment(failure))?;
    }
    let found = counted(collection.tests.len(), "test");
    let result = tried.results.get(&first.id).filter(|it| it.status.is_red());
    Ok(match (unloaded, result) {
        (Some(why), _) => Readiness::Partly(format!("{found} found, but {why}")),
        (None, Some(red)) => Readiness::Ready(format!("{found} found; the first is red: {}", red.headline())),
        (None, None) => Readiness::Ready(format!("{found} found, and the first has run")),
    })
}
