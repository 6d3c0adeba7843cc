//! Running cases apart from a repair: on the patches that are known to be wrong, and as a target's test file.

use regreen_backend::{Backend, Job};
use regreen_core::{Error, Result};
use regreen_model::with_definitions;
use regreen_sketch::WrongPatch;
use regreen_spec::State;
use regreen_workspace::Change;

use super::commands::{files_for, refusal, to_compile};
use super::engineer::add_to;
use super::written::{Written, backend_for, run_all};
use crate::patience::Patience;
use crate::request::Request;
use crate::scheduler::in_parallel;
use crate::stored::Feature;

/// As a scenario says it when it fails.
const NO_SUCH_FIELD: &str = "the expected value has no field";

/// A case that does not pass with a patch.
pub(crate) struct Failed {
    pub case: usize,
    pub state: State,
    pub passes_today: bool,
}

/// For each patch, the cases that fail with it in a fresh process. `None` for one that no longer fits the code.
pub(crate) fn try_wrong(
    request: &Request,
    cases: Vec<Feature>,
    patches: &[&WrongPatch],
) -> Result<Vec<Option<Vec<Failed>>>> {
    if cases.is_empty() || patches.is_empty() {
        return Ok(patches.iter().map(|_| Some(Vec::new())).collect());
    }
    let backend = &*backend_for(&cases[0], request)?;
    let cases = &run_all(backend, request, cases, Vec::new(), None)?;
    let jobs = if backend.sandbox().separates_runs() { backend.settings().jobs() } else { 1 };
    let work = |share: &[&WrongPatch]| {
        Vec::from_iter(share.iter().map(|patch| failures(backend, request, cases, patch)))
    };
    in_parallel(patches.chunks(patches.len().div_ceil(jobs)), work).into_iter().flatten().collect()
}

fn failures(
    backend: &dyn Backend,
    request: &Request,
    cases: &[Written],
    patch: &WrongPatch,
) -> Result<Option<Vec<Failed>>> {
    let change = |(path, code): &(String, String)| {
        let snapshot = backend.snapshot();
        let old = if snapshot.has_room_for(path) { Vec::new() } else { snapshot.content(path)? };
        let text = snapshot.encoding(path).ok()?.decode(&old).ok()?.replace("\r\n", "\n");
        snapshot.change(path, &with_definitions(path, &text, code)).ok()
    };
    let Some(changes) = patch.files.iter().map(change).collect::<Option<Vec<Change>>>() else {
        return Ok(None);
    };
    let mut job = Job { changes, ..Job::only(&[]) };
    add_to(&mut job, &Vec::from_iter(cases.iter().flat_map(|it| &it.scenarios)));
    let run =
        backend.run(&job, &mut Patience::new(backend, backend.settings().hang_timeout), &request.cancel)?;
    let failed = |(case, written): (usize, &Written)| {
        let states = written.scenarios.iter().filter_map(|it| {
            let result = run.results.get(it.id())?;
            Some(Failed {
                case,
                state: it.state(result.status, result.failure.as_ref()),
                passes_today: it.now == State::Passed,
            })
        });
        states.filter(|it| it.state != State::Passed).min_by_key(|it| !it.passes_today)
    };
    Ok((!run.results.is_empty()).then(|| cases.iter().enumerate().filter_map(failed).collect()))
}

/// The position of the first case that fails today, or else 0, and a request that has it for its tests.
pub(crate) fn as_a_test(request: &Request, cases: Vec<Feature>) -> Result<(usize, Request)> {
    let backend = &*backend_for(&cases[0], request)?;
    let fails = |it: &Written| it.scenarios.iter().any(|it| it.now != State::Passed);
    let tried = run_all(backend, request, cases.clone(), Vec::new(), None)?;
    let at = tried.iter().position(fails).unwrap_or_default();
    if let Some(it) = tried[at].scenarios.iter().find(|it| it.now.describe().contains(NO_SUCH_FIELD)) {
        let problem =
            format!("No code could pass this scenario, which {}. Correct the name.", it.now.describe());
        return Err(Error::Spec { file: cases[at].file.clone(), line: it.scenario.line, problem });
    }
    let mut request = Request { case: Some(cases[at].file.clone()), ..request.clone() };
    request.workspace.focus.clone_from(&backend.workspace().focus);
    // Where the tests are built together, one that is broken would take the others down.
    if !backend.costs().is_streamed()
        && let Some(it) = tried[at].scenarios.iter().find(|it| matches!(it.now, State::Broken(_)))
    {
        let problem = format!("This scenario {}. Correct it.", it.now.describe());
        return Err(Error::Spec { file: cases[at].file.clone(), line: it.scenario.line, problem });
    }
    let files = files_for(backend, &request, &cases[at])?;
    let added = backend.require_workers()?.add_as_tests(
        &to_compile(&cases[at], &files),
        &mut request.workspace,
        &request.cancel,
    )?;
    request.selectors = added.map_err(|mistake| refusal(&cases[at], mistake))?;
    Ok((at, request))
}
