//! Running tests as they are.

use regreen_backend::conventions::blame_environment;
use regreen_backend::{Ending, Job, Limits, Selector};
use regreen_core::{Result, Status, TestResult, listed};

use crate::reproduce::{bound_tests, select};
use crate::request::Request;
use crate::snapshot::{Recall, open_backend};

/// Runs the named tests cold, as they are.
pub fn run_tests(request: &Request) -> Result<Vec<TestResult>> {
    let backend = &*open_backend(request.workspace.clone(), request)?;
    let mut limits = Limits::patient(backend.settings());
    let selectors = bound_tests(backend, &request.selectors, || {
        let collect_only = Job { only: Some(Vec::new()), ..Job::default() };
        backend.run(&collect_only, &mut limits, &request.cancel)?.collected().cloned()
    })?;
    let names: Vec<String> = selectors.iter().map(Selector::to_string).collect();
    let mut run = backend.run(&Job::only(&names), &mut limits, &request.cancel)?;
    let collection = run.collected()?;
    if let Some(failure) = collection.errors.values().next() {
        blame_environment(failure)?;
        return Ok(vec![TestResult {
            id: listed(&names),
            status: Status::Failed,
            seconds: 0.0,
            was_idle: false,
            failure: Some(failure.clone()),
        }]);
    }
    let selected = select(backend, &selectors, collection)?;
    // Tests that inherit the named one have ids of their own, which only the collection could tell.
    if run.ending == Some(Ending::Complete) && selected.iter().any(|id| run.status(id).is_none()) {
        run = backend.run(&Job::only(&selected), &mut limits, &request.cancel)?;
    }
    let (mut recall, root) = (Recall::load(&request.cache, &request.workspace.root), &request.workspace.root);
    recall.add_passes(backend, run.passed());
    recall.save(&request.cache, root);
    let unrun = |id: &String| TestResult {
        id: id.clone(),
        status: Status::Unfinished,
        seconds: 0.0,
        was_idle: false,
        failure: None,
    };
    Ok(selected.iter().map(|id| run.results.get(id).cloned().unwrap_or_else(|| unrun(id))).collect())
}
