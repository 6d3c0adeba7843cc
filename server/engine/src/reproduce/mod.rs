//! Finding out whether the targets really are red, and what they run when they fail.

mod coverage;
mod first_look;
mod flakiness;
mod green;
mod hash_order;
mod listing;
mod observer;
mod programs;
mod red;
mod sources;
mod targets;
mod watching;

use regreen_core::{Observed, Result, Status, TestResult};

use crate::known_suite::can_be_renewed;
use crate::snapshot::Project;
use coverage::measure;
use first_look::{first_look, unsteadily_green};
use hash_order::seeds_for;
use listing::{Listed, Listing, check_the_set_up, list, observer_of};
use programs::programs_of;
use targets::{Targets, named_or_red};
use watching::watch;

pub(crate) use flakiness::{Flakiness, fails_each_time};
pub(crate) use green::NoFailure;
pub(crate) use hash_order::{LEAST_SEEDS, fails_with_seed, open_hash_order, orders_a_set};
pub(crate) use listing::check_for_a_database;
pub(crate) use observer::Observer;
pub(crate) use red::{Red, slowest_failure};
pub(crate) use sources::Sources;
pub(crate) use targets::{bound_tests, red_elsewhere, select};

pub(crate) enum Reproduction {
    /// With the worker that watched it, if candidates can be screened in that.
    Red(Box<Red>, Option<Box<Observer>>),
    NoFailure(NoFailure),
}

pub(crate) fn reproduce(project: &Project) -> Result<Reproduction> {
    let Listed { mut red, selected, mut observer } = match list(project)? {
        Listing::Tests(listed) => *listed,
        Listing::Unloadable(red) => return Ok(Reproduction::Red(red, None)),
        Listing::NoFailure(why) => return Ok(Reproduction::NoFailure(why)),
    };
    let flaky =
        |how: Flakiness, tests: Vec<String>| Ok(Reproduction::NoFailure(NoFailure::flaky(how, tests)));

    let first = first_look(project, &red, &selected, observer.as_mut())?;
    if let Some(how) = first.flakiness {
        return flaky(how, first.tests);
    }
    let failed: Vec<TestResult> =
        first.cold.iter().filter(|result| result.status.is_red()).cloned().collect();
    if failed.is_empty() {
        return match unsteadily_green(project, &first, observer.as_mut())? {
            Some(how) => flaky(how, first.tests),
            None => Ok(Reproduction::NoFailure(NoFailure::green(project, &first.cold)?)),
        };
    }
    failed
        .iter()
        .filter_map(|result| result.failure.as_ref())
        .try_for_each(|it| check_the_set_up(project, it))?;
    red.targets = failed.iter().map(|result| result.id.clone()).collect();

    let mut observer = observer_of(project, &red, observer)?;
    let coverage = match observer.as_mut() {
        Some(observer) => watch(project, observer, &failed, first.warm, first.others)?,
        None => measure(project, &red.collected, &failed)?,
    };
    let coverage = match coverage {
        Ok(coverage) => coverage,
        Err(how) => return flaky(how, red.targets),
    };
    (red.failing, red.others, red.observation) = (coverage.failing, coverage.others, coverage.observation);
    red.programs = programs_of(project, &red);
    red.needs_fresh_processes = !coverage.is_from_a_worker || !red.programs.is_empty();
    red.hash_seeds = seeds_for(project, &red.failing);
    let observer = observer.filter(|_| !red.needs_fresh_processes).map(Box::new);
    Ok(Reproduction::Red(Box::new(red), observer))
}

/// The failure by the suite's results alone, with no worker and no coverage. `None` unless a target has plainly failed.
pub(crate) fn as_the_suite_has_it(project: &Project) -> Result<Option<Red>> {
    let suite = project.baseline.finished()?;
    let Some(collection) = suite.collection.as_ref().filter(|_| can_be_renewed(&suite)) else {
        return Ok(None);
    };
    let Ok(Targets::Named(selectors)) = named_or_red(project) else { return Ok(None) };
    let mut targets = select(project.backend(), &selectors, collection).unwrap_or_default();
    targets.retain(|id| suite.status(id) == Some(Status::Failed));
    targets.dedup();
    if targets.is_empty() {
        return Ok(None);
    }
    Ok(Some(Red {
        failing: targets.iter().map(|id| Observed::from_the_report(&suite.results[id])).collect(),
        collected: collection.tests.clone(),
        needs_fresh_processes: true,
        is_unwatched: true,
        selectors,
        targets,
        ..Red::default()
    }))
}
