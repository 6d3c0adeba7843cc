//! What can be done with one feature: verifying it, approving it, and writing it as a native test.

use std::path::{Path, PathBuf};

use regreen_backend::{Backend, Job, Limits, Mistake, Scenarios};
use regreen_core::{Error, Result};
use regreen_spec::{FOLDER, Record, Spec, State, Store, Verification, file_name};
use regreen_workspace::{Change, write_new};

use super::architect::without_the_patch;
use super::check::verify;
use super::engineer::{ScenarioTime, Tried, problem_in};
use super::written::{Written, backend_for, smallest_test_file};
use crate::report::SpecReport;
use crate::reproduce::Observer;
use crate::request::Request;
use crate::specify::engineer;
use crate::stored::Feature;

/// A feature as the user has it, saved or not.
pub struct SpecFile {
    /// Real.
    pub path: PathBuf,
    pub content: Vec<u8>,
}

/// Runs a feature on the code as it is, and on a reference if there is one.
pub fn check_spec(request: &Request, file: &SpecFile) -> Result<SpecReport> {
    let record = verify(request, file, false)?;
    let (store, checked) = (Store::new(&request.state, &request.workspace.root), record.checked.clone());
    let (inferred, author) = store.find(&file.path).map(|it| (it.inferred, it.author)).unwrap_or_default();
    let record = Record { inferred, author, ..record };
    // The result is still worth having if it cannot be kept.
    let _ = store.keep(&file.path, record);
    Ok(SpecReport { checked, file: Some(file.path.clone()) })
}

/// Copies a feature to the project's specs, unless it is refuted.
pub fn approve_spec(request: &Request, file: &SpecFile) -> Result<SpecReport> {
    let folder = request.workspace.root.join(FOLDER);
    let mut record = verify(request, file, true)?;
    let mut checked = record.checked.clone();
    if checked.verification == Verification::Refuted || file.path.starts_with(&folder) {
        return Ok(SpecReport { checked, file: Some(file.path.clone()) });
    }
    checked.text = without_the_patch(&checked.text);
    let moved = Spec::read(&checked.text, FOLDER)?.scenarios;
    checked.scenarios.iter_mut().zip(moved).for_each(|(outcome, it)| outcome.line = it.line);
    record.checked = checked.clone();
    let name = stem(&feature(request, file)?.spec, &file.path);
    let paths = (1..)
        .map(|n| folder.join(if n == 1 { format!("{name}.feature") } else { format!("{name}_{n}.feature") }));
    let (store, kept) =
        (Store::new(&request.state, &request.workspace.root), write_new(paths, &checked.text)?);
    store.forget(&file.path);
    let first = folder.join(format!("{name}.feature"));
    if kept.as_ref() != Some(&first) {
        checked.detail +=
            &format!(" {FOLDER}/{name}.feature gates repairs too: remove it if this one replaces it.");
    }
    let _ = kept.as_ref().map(|path| store.keep(path, record));
    Ok(SpecReport { checked, file: kept })
}

/// Writes a feature as a test file: at `output`, or else beside the tests. No file is ever replaced.
pub fn export_spec(request: &Request, file: &SpecFile, output: Option<&Path>) -> Result<(PathBuf, String)> {
    let feature = feature(request, file)?;
    let backend = &*backend_for(&feature, request)?;
    let (files, workers) = (files_for(backend, request, &feature)?, backend.require_workers()?);
    let scenarios = to_compile(&feature, &files);
    let usual = workers.test_file_beside(scenarios.beside(), &stem(&feature.spec, &file.path));
    let path = output.map_or_else(|| request.workspace.root.join(usual), Path::to_owned);
    let text =
        workers.export(&scenarios, &path, &request.cancel)?.map_err(|mistake| refusal(&feature, mistake))?;
    let taken = || {
        Error::Usage(format!(
            "{} exists, and was left as it is. Move it, or name another file with --output.",
            path.display()
        ))
    };
    Ok((write_new([path.clone()], &text)?.ok_or_else(taken)?, text))
}

/// For benchmarks: the scenarios of a feature that do not pass cold with these changes.
pub fn vetoes(request: &Request, file: &SpecFile, changes: &[Change]) -> Result<Vec<String>> {
    let feature = feature(request, file)?;
    let backend = &*backend_for(&feature, request)?;
    let (mut observer, beside) = start(backend, request, &feature)?;
    let written = Written::run(feature, &mut *observer.worker, &beside, ScenarioTime::UntilAHang(0.1))?;
    let mut job = Job { changes: changes.to_vec(), ..Job::only(&[]) };
    engineer::add_to(&mut job, &written.scenarios.iter().collect::<Vec<_>>());

    let run = backend.run(&job, &mut Limits::patient(backend.settings()), &request.cancel)?;
    let veto = |it: &Tried| {
        let state = run.results.get(it.id()).map(|result| it.state(result.status, result.failure.as_ref()));
        let how = state.as_ref().map_or("did not run".into(), State::describe);
        (state != Some(State::Passed)).then(|| format!("\"{}\" {how}", it.scenario.name))
    };
    Ok(written.scenarios.iter().filter_map(veto).collect())
}

pub(super) fn feature(request: &Request, file: &SpecFile) -> Result<Feature> {
    let shown = file.path.strip_prefix(&request.workspace.root).unwrap_or(&file.path);
    Feature::of(shown.to_string_lossy().into_owned(), &file.content)
}

/// A worker that has collected the tests that the feature names, or else the smallest test file, and that file.
pub(super) fn start(
    backend: &dyn Backend,
    request: &Request,
    feature: &Feature,
) -> Result<(Observer, String)> {
    let files = files_for(backend, request, feature)?;
    let beside = files.first().cloned().unwrap_or_default();
    Ok((Observer::start(backend, request, files)?, beside))
}

pub(super) fn files_for(backend: &dyn Backend, request: &Request, feature: &Feature) -> Result<Vec<String>> {
    if request.workspace.lone_files.is_some() {
        let root = request.workspace.root.display();
        return Err(Error::Usage(format!(
            "{root} is not a project. Run regreen in a project's folder, or pass --root."
        )));
    }
    let mut files = feature.test_files(backend);
    if files.is_empty() {
        files.extend(smallest_test_file(backend));
    }
    Ok(files)
}

/// A name for files made from a feature.
fn stem(spec: &Spec, path: &Path) -> String {
    let own = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = file_name(spec.tests.first().and_then(|test| test.rsplit("::").next()).unwrap_or(&own));
    name.strip_prefix("test_").map_or(name.clone(), String::from)
}

pub(super) fn to_compile<'f>(feature: &'f Feature, files: &'f [String]) -> Scenarios<'f> {
    let all = feature.spec.scenarios.iter().map(|it| (it.name.as_str(), &it.actions[..])).collect();
    Scenarios { title: &feature.spec.name, files, all }
}

pub(super) fn refusal(feature: &Feature, mistake: Mistake) -> Error {
    problem_in(&feature.spec.scenarios[mistake.scenario], mistake).in_file(&feature.file)
}
