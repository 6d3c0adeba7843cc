//! Running cases apart from a repair: on the patches that are known to be wrong, and as a target's test file.

use regreen_model::graft;
use regreen_sketch::WrongPatch;
use regreen_spec::State;
use regreen_trial::{Change, Error, Job, Lab, Result};

use super::commands::{compile, files_for, grafts};
use super::engineer::add_to;
use super::written::{Feature, Written, run_all};
use crate::baseline::{Patience, job_for};
use crate::{Request, Selector};

const TEST_FILE: &str = "test_regreen_case.py";
/// As the runtime's `policy.py` says it.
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
    let lab = &cases[0].lab(request)?;
    let cases = &run_all(lab, request, cases, Vec::new(), None)?;
    let jobs = if lab.sandbox().separates_runs() { lab.workspace().settings.jobs() } else { 1 };
    std::thread::scope(|scope| {
        let work = |share: &[&WrongPatch]| {
            share.iter().map(|it| failures(lab, request, cases, it)).collect::<Vec<_>>()
        };
        let running: Vec<_> = patches
            .chunks(patches.len().div_ceil(jobs))
            .map(|share| scope.spawn(move || work(share)))
            .collect();
        running.into_iter().flat_map(crate::joined).collect()
    })
}

fn failures(
    lab: &Lab,
    request: &Request,
    cases: &[Written],
    patch: &WrongPatch,
) -> Result<Option<Vec<Failed>>> {
    let change = |(path, code): &(String, String)| {
        let snapshot = lab.snapshot();
        let old = if snapshot.has_room_for(path) { Vec::new() } else { snapshot.content(path)? };
        let text = snapshot.encoding(path).ok()?.decode(&old).ok()?.replace("\r\n", "\n");
        snapshot.change(path, &graft(path, &text, code)).ok()
    };
    let Some(changes) = patch.files.iter().map(change).collect::<Option<Vec<Change>>>() else {
        return Ok(None);
    };
    let mut job = Job { changes, ..job_for(&[]) };
    add_to(&mut job, &Vec::from_iter(cases.iter().flat_map(|it| &it.scenarios)));
    let run =
        lab.run(&job, &mut Patience::new(lab, lab.workspace().settings.hang_timeout), &request.cancel)?;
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
    let lab = cases[0].lab(request)?;
    let fails = |it: &Written| it.scenarios.iter().any(|it| it.now != State::Passed);
    let tried = run_all(&lab, request, cases.clone(), Vec::new(), None)?;
    let at = tried.iter().position(fails).unwrap_or_default();
    if let Some(it) = tried[at].scenarios.iter().find(|it| it.now.describe().contains(NO_SUCH_FIELD)) {
        let problem =
            format!("No code could pass this scenario, which {}. Correct the name.", it.now.describe());
        return Err(Error::Spec { file: cases[at].file.clone(), line: it.scenario.line, problem });
    }
    let mut request = Request { case: Some(cases[at].file.clone()), ..request.clone() };
    request.workspace.focus.clone_from(&lab.workspace().focus);
    if lab.toolchain().is_some() {
        if let Some(it) = tried[at].scenarios.iter().find(|it| matches!(it.now, State::Broken(_))) {
            let problem = format!("This scenario {}. Correct it.", it.now.describe());
            return Err(Error::Spec { file: cases[at].file.clone(), line: it.scenario.line, problem });
        }
        let beside = files_for(&lab, &request, &cases[at])?.into_iter().next().unwrap_or_default();
        request.workspace.grafts = grafts(&lab, &beside, &cases[at])?.into_iter().map(|(_, it)| it).collect();
        request.selectors = request.workspace.grafts.iter().map(|it| Selector::Id(it.id())).collect();
    } else {
        let (beside, text) = compile(&lab, &request, &cases[at])?;
        let test = std::path::Path::new(&beside).with_file_name(TEST_FILE).to_string_lossy().into_owned();
        request.workspace.buffers.insert(test.clone(), text);
        request.selectors = vec![Selector::File(test)];
    }
    Ok((at, request))
}
