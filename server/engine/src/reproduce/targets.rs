//! From what the user named to the runner's own tests.

use std::collections::HashSet;

use regreen_backend::conventions::{blame_environment, no_project, unbound_scenario};
use regreen_backend::{Backend, Ending, Run, Selection, Selector};
use regreen_core::{Collection, Error, Result, Status, counted, file_of, function_of};

use crate::snapshot::Project;

/// The tests that the selectors name, in the runner's order.
pub(crate) fn select(
    backend: &dyn Backend,
    selectors: &[Selector],
    collection: &Collection,
) -> Result<Vec<String>> {
    let ids: HashSet<&str> = collection.tests.iter().map(|test| &*test.id).collect();
    let selection = Selection::of(selectors, |id| ids.contains(id));
    let finds_none = |selector: &&&Selector| !collection.tests.iter().any(|test| selector.matches(test));
    if let Some(selector) = selection.wider.iter().find(finds_none) {
        return Err(not_found(backend, selector, collection));
    }
    Ok(collection.tests.iter().filter(|test| selection.has(test)).map(|test| test.id.clone()).collect())
}

fn not_found(backend: &dyn Backend, selector: &Selector, collection: &Collection) -> Error {
    let runner = backend.runner();
    let in_file =
        collection.tests.iter().filter(|test| selector.file().is_none_or(|file| file_of(&test.id) == file));
    let nearest = in_file.min_by_key(|test| strsim::levenshtein(&test.id, &selector.to_string()));
    let has_tests = || {
        let file = selector.file().and_then(|file| backend.snapshot().source(file).ok());
        file.is_some_and(|file| !file.language.tests(&file.text).is_empty())
    };
    let remedy = match (nearest, runner.missing_framework()) {
        _ if collection.deselected.iter().any(|id| selector.matches_id(id)) => {
            "The project's own options deselect it; override them with `test-args` in regreen.toml."
                .to_owned()
        }
        (None, Some(missing)) if has_tests() => return missing,
        (Some(nearest), _) => format!("The nearest is {}.", nearest.id),
        (None, _) => "Name a file or a function that holds tests.".to_owned(),
    };
    let name = if backend.costs().is_whole_suite() { "The test command" } else { runner.name() };
    Error::NoSuchTest {
        id: selector.to_string(),
        message: format!("{name} found no test {selector}. {remedy}"),
    }
}

/// Puts in each scenario's place the tests that run it, which only the whole suite's collection can tell.
pub(crate) fn bound_tests(
    backend: &dyn Backend,
    selectors: &[Selector],
    collect: impl FnOnce() -> Result<Collection>,
) -> Result<Vec<Selector>> {
    let (scenarios, mut selectors): (Vec<Selector>, Vec<Selector>) =
        selectors.iter().cloned().partition(|selector| matches!(selector, Selector::Scenario { .. }));
    let collection = if scenarios.is_empty() { Collection::default() } else { collect()? };
    for scenario in scenarios {
        let mut tests = collection.tests.iter().filter(|test| scenario.matches(test)).peekable();
        if tests.peek().is_none() {
            collection.errors.values().try_for_each(blame_environment)?;
            return Err(unbound_scenario(backend.runner().name(), &scenario));
        }
        selectors.extend(tests.map(|test| Selector::Id(function_of(&test.id).into())));
    }
    selectors.dedup();
    Ok(selectors)
}

/// Turns "whatever is red", here or in a folder, into the ids of those tests.
pub(super) fn named_or_red(project: &Project) -> Result<Targets> {
    let (backend, request, baseline) = (project.backend(), project.request, &project.baseline);
    let named = bound_tests(backend, &request.selectors, || baseline.collection())?;
    let (mut selectors, mut folders): (Vec<Selector>, Vec<Selector>) =
        named.into_iter().partition(|s| !matches!(s, Selector::Folder(_) | Selector::Scenario { .. }));
    if request.selectors.is_empty() {
        folders.push(Selector::Folder(String::new()));
    }
    if folders.is_empty() {
        return Ok(Targets::Named(selectors));
    }
    let run = baseline.finished()?;
    let collection = run.collected()?;
    let is_inside = |id: &&String| folders.iter().any(|folder| folder.matches_id(id));
    let inside: Vec<&String> = collection.tests.iter().map(|test| &test.id).filter(is_inside).collect();
    let with = |wanted: Status| {
        inside.iter().filter(|id| run.status(id) == Some(wanted)).map(|id| (*id).clone()).collect::<Vec<_>>()
    };
    // A test that merely ran out of time is a target only when nothing else is: it may just be slow.
    let red = Some(with(Status::Failed))
        .filter(|failed| !failed.is_empty())
        .unwrap_or_else(|| with(Status::Unfinished));
    selectors.extend(red.into_iter().map(Selector::Id));
    if selectors.is_empty() {
        selectors.extend(collection.errors.keys().filter(is_inside).map(|file| Selector::File(file.clone())));
    }
    let elsewhere =
        baseline.others().iter().filter(|_| selectors.is_empty()).filter_map(|it| it.finished().ok());
    let elsewhere: Vec<Run> = elsewhere.collect();
    let passed = with(Status::Passed).len()
        + elsewhere.iter().map(|it| it.passed().filter(is_inside).count()).sum::<usize>();
    let has_run_elsewhere = elsewhere.iter().any(|it| it.results.keys().any(|id| is_inside(&id)));
    match run.ending {
        _ if !selectors.is_empty() => Ok(Targets::Named(selectors)),
        Some(Ending::Early { problem, output }) => Err(Error::Runner { problem, output }),
        _ if backend.costs().is_streamed()
            && !backend
                .snapshot()
                .files()
                .any(|(path, _)| backend.snapshot().language_of(path).is_some()) =>
        {
            Err(no_project(&backend.workspace().root))
        }
        _ if passed == 0 && !has_run_elsewhere => {
            Err(backend.runner().missing_framework().filter(|_| inside.is_empty()).unwrap_or_else(|| {
                let root = backend.workspace().root.display();
                Error::NotFound(format!(
                    "{} ran no test in {root}. Name a test file, or pass the project with --root.",
                    backend.runner().name()
                ))
            }))
        }
        _ => Ok(Targets::NothingIsRed(format!("Nothing is red: {} passed.", counted(passed, "test")))),
    }
}

/// Of each further suite, the red tests in the folders that were asked for, or anywhere if nothing was named.
pub(crate) fn red_elsewhere(project: &Project) -> Vec<Vec<String>> {
    let (request, baseline) = (project.request, &project.baseline);
    let folders: Vec<&Selector> =
        request.selectors.iter().filter(|it| matches!(it, Selector::Folder(_))).collect();
    let is_wanted = |id: &String| request.selectors.is_empty() || folders.iter().any(|it| it.matches_id(id));
    let red_in = |run: Run| {
        let collection = run.collection.clone().unwrap_or_default();
        let red = collection
            .tests
            .into_iter()
            .map(|it| it.id)
            .filter(|id| run.status(id).is_some_and(Status::is_red));
        red.chain(collection.errors.into_keys()).filter(is_wanted).collect::<Vec<_>>()
    };
    let suites = baseline.others().iter().filter(|_| request.selectors.is_empty() || !folders.is_empty());
    suites.filter_map(|it| it.finished().ok()).map(red_in).filter(|it| !it.is_empty()).collect()
}

pub(super) enum Targets {
    Named(Vec<Selector>),
    /// With a sentence that says so.
    NothingIsRed(String),
}
