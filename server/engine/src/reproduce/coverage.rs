//! What the failing tests run where there is no worker: the coverage that the backend can measure, or else none.

use regreen_backend::Backend;
use regreen_core::{Frame, Lines, Observation, Observed, Result, Status, TestInfo, TestResult};
use regreen_syntax::{Kind, Role};

use super::flakiness::{Flakiness, passes_when_repeated};
use super::watching::Covered;
use crate::snapshot::Project;

const MOST_MEASURED_TARGETS: usize = 5;
const MOST_TEST_FILES: usize = 2000;

pub(super) fn measure(
    project: &Project,
    collected: &[TestInfo],
    failed: &[TestResult],
) -> Result<Result<Covered, Flakiness>> {
    if let Some(how) = passes_when_repeated(project, failed)? {
        return Ok(Err(how));
    }
    let (backend, suite) = (project.backend(), project.baseline.finished()?);
    let mut red: Vec<&TestInfo> =
        collected.iter().filter(|test| failed.iter().any(|it| it.id == test.id)).collect();
    red.dedup_by_key(|test| &test.id);
    let passing: Vec<&TestInfo> =
        collected.iter().filter(|test| suite.status(&test.id) == Some(Status::Passed)).collect();
    let measured = &red[..red.len().min(MOST_MEASURED_TARGETS)];
    let coverage = backend.coverage(&[measured, &passing].concat(), project.cancel())?;
    let observed = |test: &TestInfo, lines: Option<&Lines>| Observed {
        lines: lines.cloned().unwrap_or_default(),
        ..Observed::from_the_report(&suite.results[&test.id])
    };

    // All that the suite ran still holds the fault.
    let is_one_for_all =
        coverage.len() == 1 && collected.iter().all(|test| !coverage.contains_key(&test.name));
    let of_all = coverage.values().next().filter(|_| is_one_for_all);
    let mut failing: Vec<Observed> =
        red.iter().map(|test| observed(test, coverage.get(&test.name).or(of_all))).collect();
    for (test, observed) in measured.iter().zip(&mut failing) {
        point_at_the_test(backend, test, observed);
    }
    let others =
        passing.iter().filter_map(|test| Some(observed(test, Some(coverage.get(&test.name)?)))).collect();
    Ok(Ok(Covered { failing, others, observation: Observation::default(), is_from_a_worker: false }))
}

/// Gives a failure that names no line of a test the place where the test's name is written.
fn point_at_the_test(backend: &dyn Backend, test: &TestInfo, observed: &mut Observed) {
    let is_a_test = |path: &str| {
        test.file.as_deref() == Some(path)
            || backend.snapshot().language_of(path).is_some_and(|it| it.is_test_path(path))
    };
    let Some(failure) =
        observed.failure.as_mut().filter(|it| !it.frames.iter().any(|it| is_a_test(&it.file)))
    else {
        return;
    };
    let name = test
        .name
        .split(['(', '[', '/'])
        .next()
        .unwrap_or_default()
        .rsplit(['.', ':'])
        .next()
        .unwrap_or_default();
    let place = |path: &str| {
        let file =
            backend.snapshot().source(path).ok().filter(|it| !name.is_empty() && it.text.contains(name))?;
        let tree = file.language.parse(file.text);
        let is_it = |own: &str| own.trim_start_matches("test_") == name.trim_start_matches("test_");
        let function = tree
            .root()
            .descendants()
            .find(|it| it.is(Kind::Function) && it.child(Role::Name).is_some_and(|it| is_it(it.text())));
        let line =
            function.map_or_else(|| tree.line_of(tree.text().find(name).unwrap_or_default()), |it| it.line());
        Some((function.is_none(), Frame { file: path.into(), line }))
    };
    let files =
        backend.snapshot().files().map(|(path, _)| path).filter(|it| is_a_test(it)).take(MOST_TEST_FILES);
    failure.frames.splice(
        ..0,
        files.filter_map(place).min_by_key(|(is_a_guess, _)| *is_a_guess).map(|(_, frame)| frame),
    );
}
