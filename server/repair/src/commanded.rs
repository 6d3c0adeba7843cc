//! Reproducing a failure where the project's own commands are the runner. They run the whole suite, and have no worker.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use regreen_syntax::{Kind, Role};
use regreen_trial::{Error, Frame, Job, Lab, Limits, Lines, Observed, Result, Status, TestInfo, TestResult};

use crate::baseline::Baseline;
use crate::obstacles::is_flaky;
use crate::reproduce::{Red, Reproduced, green};
use crate::targets::{named_or_red, select};
use crate::{Request, Selector};

/// For the coverage of single tests.
const MEASURING: Duration = Duration::from_secs(10);
const MOST_MEASURED_TARGETS: usize = 5;
const MOST_TEST_FILES: usize = 2000;

pub(crate) fn reproduce<'l>(lab: &'l Lab, request: &Request, baseline: &Baseline) -> Result<Reproduced<'l>> {
    let began = Instant::now();
    let first = &baseline.finished()?.complete()?;
    let (collection, startup) = (first.collected()?, began.elapsed());
    if let Some((file, failure)) = collection.errors.first_key_value() {
        return Err(Error::Environment(format!(
            "{file} does not load ({}), so its tests are not known. Run it in a terminal, and correct that first.",
            failure.headline()
        )));
    }
    let selectors = match named_or_red(lab, request, baseline)? {
        ControlFlow::Continue(selectors) => selectors,
        ControlFlow::Break(message) => {
            return Ok(Reproduced::Green { message, targets: Vec::new() });
        }
    };
    let mut selected = select(lab, &selectors, collection)?;
    selected.dedup();
    let results: Vec<TestResult> = selected.iter().map(|id| first.results[id].clone()).collect();
    let targets: Vec<String> =
        results.iter().filter(|it| it.status.is_red()).map(|it| it.id.clone()).collect();
    if targets.is_empty() {
        return green(&results);
    }
    let limit = lab.workspace().settings.test_timeout;
    let second =
        lab.run(&Job::default(), &mut Limits { test: limit, runner: limit }, &request.cancel)?.complete()?;
    if let Some(test) = targets.iter().find(|id| !second.status(id).is_some_and(Status::is_red)) {
        return Ok(Reproduced::Flaky(is_flaky(test), targets));
    }
    let with = |wanted: fn(Status) -> bool| {
        collection.tests.iter().filter(move |it| first.status(&it.id).is_some_and(wanted))
    };
    let red: Vec<&TestInfo> = with(Status::is_red).filter(|it| targets.contains(&it.id)).collect();
    let passing: Vec<&TestInfo> = with(|status| status == Status::Passed).collect();
    let coverage = lab.measure(
        &[&red[..red.len().min(MOST_MEASURED_TARGETS)], &passing].concat(),
        MEASURING,
        &request.cancel,
    )?;
    let observed = |test: &TestInfo, lines: Option<&Lines>| {
        let TestResult { status, seconds, failure, .. } = first.results[&test.id].clone();
        Observed {
            seconds,
            lines: lines.cloned().unwrap_or_default(),
            ..Observed::from_traceback(&test.id, status, failure)
        }
    };
    // All that the suite ran still holds the fault.
    let of_all = coverage.values().next().filter(|_| {
        coverage.len() == 1 && collection.tests.iter().all(|it| !coverage.contains_key(&it.name))
    });
    let mut failing: Vec<Observed> =
        red.iter().map(|it| observed(it, coverage.get(&it.name).or(of_all))).collect();
    red.iter()
        .zip(&mut failing)
        .take(MOST_MEASURED_TARGETS)
        .for_each(|(test, it)| point_at_the_test(lab, test, it));
    let others = passing.iter().filter_map(|it| Some(observed(it, Some(coverage.get(&it.name)?)))).collect();
    let (selectors, collected) = (selected.into_iter().map(Selector::Id).collect(), collection.tests.clone());
    Ok(Reproduced::Red(
        Box::new(Red {
            selectors,
            targets,
            failing,
            others,
            collected,
            minds_forks: true,
            startup,
            ..Red::default()
        }),
        None,
    ))
}

/// Gives a failure that names no line of a test the place where the test's name is written.
fn point_at_the_test(lab: &Lab, test: &TestInfo, observed: &mut Observed) {
    let is_a_test = |path: &str| {
        test.file.as_deref() == Some(path)
            || lab.snapshot().language_of(path).is_some_and(|it| it.is_test_path(path))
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
            lab.snapshot().source(path).ok().filter(|it| !name.is_empty() && it.text.contains(name))?;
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
    let files = lab.snapshot().files().map(|(path, _)| path).filter(|it| is_a_test(it)).take(MOST_TEST_FILES);
    failure.frames.splice(
        ..0,
        files.filter_map(place).min_by_key(|(is_a_guess, _)| *is_a_guess).map(|(_, frame)| frame),
    );
}
