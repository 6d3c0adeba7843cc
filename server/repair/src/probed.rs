//! Reproducing a failure under a toolchain: the suite says what is red, and a build with probes shows what it runs.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use regreen_syntax::Grammar;
use regreen_trial::{Error, Failure, Lab, Limits, Observation, Observed, Result, Run, Status, TestResult};

use crate::baseline::{Baseline, files_of, job_for};
use crate::observe::Observer;
use crate::obstacles::{Flakiness, depends_on_order, is_flaky};
use crate::reproduce::{Red, Reproduced, green};
use crate::targets::{named_or_red, select};
use crate::{Request, Selector};

pub(crate) fn reproduce<'l>(lab: &'l Lab, request: &Request, baseline: &Baseline) -> Result<Reproduced<'l>> {
    let began = Instant::now();
    let named: Vec<String> = request.selectors.iter().filter_map(Selector::file).map(String::from).collect();
    let named = files_of(&named);
    let can_start = !named.is_empty() && !lab.needs_a_cold_run_first() && lab.sandbox().separates_runs();
    let early = can_start.then(|| start(lab, request, &named)).transpose()?;
    let suite = baseline.finished()?;
    let startup = began.elapsed();
    let chosen = match choose(lab, request, baseline, &suite) {
        Err(Error::Environment(_)) if let Some(red) = unbuilt(request, &suite, startup) => {
            return Ok(Reproduced::Red(Box::new(red), None));
        }
        chosen => chosen?,
    };
    let (selectors, selected) = match chosen {
        ControlFlow::Continue(chosen) => chosen,
        ControlFlow::Break(message) => {
            return Ok(Reproduced::Green { message, targets: Vec::new() });
        }
    };
    let results: Vec<TestResult> = selected.iter().map(|id| suite.results[id].clone()).collect();
    let red: Vec<TestResult> = results.iter().filter(|it| it.status.is_red()).cloned().collect();
    if red.is_empty() {
        return green(&results);
    }
    let targets: Vec<String> = red.iter().map(|it| it.id.clone()).collect();
    let files = files_of(&targets);
    let mut observer = match early.filter(|_| files.iter().all(|it| named.contains(it))) {
        Some(observer) => observer,
        None => start(lab, request, &files)?,
    };
    let collected = suite.collected()?.tests.clone();
    let watched = observer.as_mut().map(|it| {
        it.collection.tests.clone_from(&collected);
        let seen = it.study(&red, false)?;
        Ok((it.others(&targets[0], &red.iter().map(from_the_report).collect::<Vec<_>>())?, seen))
    });
    let (others, seen): (Observation, Observation) = match watched {
        Some(Err(Error::Runner { .. })) | None => Default::default(),
        Some(watched) => watched?,
    };
    let is_faithful = seen.tests.first().is_some_and(|it| it.id == targets[0])
        && seen.tests.iter().all(|it| it.status.is_red());
    if !is_faithful && let Some(how) = wavers(lab, request, &targets)? {
        return Ok(Reproduced::Flaky(how, targets));
    }
    let observed = |cold: &TestResult| match seen.tests.iter().find(|it| it.id == cold.id) {
        Some(warm) if warm.status.is_red() => Observed { failure: cold.failure.clone(), ..warm.clone() },
        _ => from_the_report(cold),
    };
    let agrees = |warm: &Observed| {
        suite
            .status(&warm.id)
            .is_some_and(|cold| cold != Status::Skipped && cold.is_red() == warm.status.is_red())
    };
    let mut red = Red {
        failing: red.iter().map(observed).collect(),
        others: others.tests.into_iter().filter(agrees).collect(),
        observation: Observation { tests: Vec::new(), ..seen },
        minds_forks: !is_faithful,
        selectors,
        targets,
        collected,
        startup,
        ..Red::default()
    };
    red.programs = crate::children::programs_of(lab, &red);
    red.minds_forks |= !red.programs.is_empty();
    let observer = observer.filter(|_| !red.minds_forks).map(Box::new);
    Ok(Reproduced::Red(Box::new(red), observer))
}

/// What must pass, and the tests that this names.
type Chosen = (Vec<Selector>, Vec<String>);

/// Breaks with a message if nothing is named and nothing is red.
fn choose(
    lab: &Lab,
    request: &Request,
    baseline: &Baseline,
    suite: &Run,
) -> Result<ControlFlow<String, Chosen>> {
    let suite = suite.clone().complete()?;
    let collection = suite.collected()?;
    let chosen = named_or_red(lab, request, baseline).and_then(|it| match it {
        ControlFlow::Continue(selectors) => {
            Ok(ControlFlow::Continue((select(lab, &selectors, collection)?, selectors)))
        }
        ControlFlow::Break(message) => Ok(ControlFlow::Break(message)),
    });
    let is_named = |place: &&String| request.selectors.iter().any(|it| it.file() == Some(place));
    match (chosen, collection.errors.keys().find(is_named).or(collection.errors.keys().next())) {
        (Err(Error::NotFound(_)), Some(place)) => Err(Error::Environment(format!(
            "{place} does not build or load ({}), so its tests cannot run. Correct that first. If a name or a type of your own is at fault, name the test to have that repaired.",
            collection.errors[place].headline().trim_start_matches("Error: ")
        ))),
        (chosen, _) => Ok(chosen?.map_continue(|(selected, selectors)| (selectors, selected))),
    }
}

/// Named tests that do not build are still targets, if that is for a name or a type of the project's own.
fn unbuilt(request: &Request, suite: &Run, startup: Duration) -> Option<Red> {
    let is_a_slip = |it: &&Failure| {
        it.clues.missing_name.is_some()
            || ["mismatched types", "incompatible types", "cannot use "]
                .iter()
                .any(|words| it.message.contains(words))
    };
    let collection = suite.collection.as_ref()?;
    let failure = collection.errors.values().next().filter(is_a_slip)?;
    let targets: Vec<String> =
        request.selectors.iter().map(|it| it.file().map(|_| it.to_string())).collect::<Option<_>>()?;
    let failing = vec![Observed::from_traceback(targets.first()?, Status::Failed, Some(failure.clone()))];
    let (selectors, collected) = (request.selectors.clone(), collection.tests.clone());
    Some(Red { selectors, targets, failing, collected, startup, fails_to_import: true, ..Red::default() })
}

/// `None` if the tests do not build or start with probes.
fn start<'l>(lab: &'l Lab, request: &Request, files: &[String]) -> Result<Option<Observer<'l>>> {
    // In the other languages each further file is a process or a binary of its own.
    let started = match lab.toolchain() {
        Some(Grammar::Java) => Observer::start_with_neighbours(lab, request, files),
        _ => Observer::start(lab, request, files.to_vec()),
    };
    match started {
        Err(Error::Runner { problem, output }) => {
            Ok(regreen_trial::timed(format_args!("no worker, since it {problem}: {output}"), || None))
        }
        other => other.map(Some),
    }
}

fn from_the_report(result: &TestResult) -> Observed {
    Observed {
        seconds: result.seconds,
        ..Observed::from_traceback(&result.id, result.status, result.failure.clone())
    }
}

/// Runs the targets' files once more, and says what is wrong if a target passes then.
fn wavers(lab: &Lab, request: &Request, targets: &[String]) -> Result<Option<Flakiness>> {
    let settings = &lab.workspace().settings;
    let mut limits =
        Limits { test: settings.hang_timeout + Duration::from_secs(1), runner: settings.test_timeout };
    let mut passer = |job| -> Result<_> {
        let run = lab.run(&job, &mut limits, &request.cancel)?;
        Ok(targets.iter().find(|id| run.status(id) == Some(Status::Passed)))
    };
    let Some(test) = passer(job_for(targets))? else { return Ok(None) };
    Ok(Some(if passer(Default::default())?.is_some() {
        is_flaky(test)
    } else {
        depends_on_order(test, Status::Passed)
    }))
}
