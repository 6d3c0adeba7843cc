//! Repairs that only take a slip back, and so leave out what other patches need. They go through every gate.

use std::sync::Arc;

use regreen_core::Result;
use regreen_search::Candidate;

use super::{diagnose, prepare, prepare_with};
use crate::deliver;
use crate::diagnosis::Diagnosis;
use crate::explain::{Intent, lone_slip};
use crate::generate::no_candidates;
use crate::history::Memory;
use crate::progress::Progress;
use crate::report::{Outcome, Report};
use crate::reproduce::{Observer, Reproduction, as_the_suite_has_it, fails_each_time, reproduce};
use crate::request::Request;
use crate::scheduler::side_by_side;
use crate::screen::Pause;
use crate::snapshot::{Project, snapshot};

/// With the suite's results known, only a slip is looked for. Any other patch needs the unpatched suite's own word.
pub(super) fn in_a_session(
    request: &Request,
    memory: &Memory,
    progress: &dyn Progress,
) -> Result<Option<Report>> {
    let Some(known) = &request.known_suite else { return Ok(None) };
    let project = snapshot(request, progress)?;
    if let Some(foreseen) = known.foreseen.as_ref().filter(|_| project.baseline.is_known()) {
        let Some(red) = as_the_suite_has_it(&project)? else { return Ok(None) };
        return take_back(&diagnose(project, red)?, None, Some(foreseen), memory);
    }
    let (project, quick) = without_a_worker(project, memory)?;
    if quick.is_some() {
        return Ok(quick);
    }
    let Reproduction::Red(red, observer) = reproduce(&project)? else { return Ok(None) };
    take_back(&diagnose(project, *red)?, observer.map(|it| *it), None, memory)
}

/// Where a worker takes a build of its own, gating a lone slip's reversal costs less than screening it.
/// Gives the project back, for a repair that must go on.
pub(super) fn without_a_worker<'r>(
    project: Project<'r>,
    memory: &Memory,
) -> Result<(Project<'r>, Option<Report>)> {
    let (costs, request) = (project.backend.costs(), project.request);
    let is_worth_it = costs.builds_batches && !costs.worker_follows_the_suite;
    let is_wanted = request.engines.search
        && !request.engines.more
        && request.case.is_none()
        && request.shard.is_none_or(|it| it.count == 1);
    if is_worth_it
        && is_wanted
        && let Some(reversal) = lone_slip(project.backend())
        && !memory.has_rejected(&reversal)
        && let Some(red) = as_the_suite_has_it(&project)?
    {
        let (backend, test) = (Arc::clone(&project.backend), red.targets[0].clone());
        let repeat = || fails_each_time(&*backend, &test, &request.cancel);
        // The diagnosis may run tests too, which must not collide.
        let (is_steady, diagnosis) = match project.jobs {
            1 => (repeat(), diagnose(project, red)),
            _ => side_by_side(repeat, || diagnose(project, red)),
        };
        let diagnosis = diagnosis?;
        if !is_steady? || !diagnosis.cause.red_elsewhere.is_empty() {
            return Ok((diagnosis.project, None));
        }
        let report = take_back(&diagnosis, None, Some(&reversal), memory)?;
        return Ok((diagnosis.project, report.filter(|it| it.outcome == Outcome::Repaired)));
    }
    Ok((project, None))
}

/// Without a `reversal`, the ways to undo a recent edit are screened.
fn take_back(
    diagnosis: &Diagnosis,
    observer: Option<Observer>,
    reversal: Option<&Candidate>,
    memory: &Memory,
) -> Result<Option<Report>> {
    if diagnosis.cause.finding.as_ref().is_none_or(|it| it.knows_better() || it.intent > Intent::Unclear) {
        return Ok(None);
    }
    diagnosis.project.baseline.expect_a_gate();
    let mut rounds;
    if let Some(candidate) = reversal {
        rounds = prepare_with(diagnosis, || no_candidates(diagnosis), observer, memory)?;
        rounds.try_the_foreseen(candidate)?;
    } else {
        rounds = prepare(diagnosis, observer, memory)?;
        rounds.try_an_undo(&Pause::default())?;
    }
    if !rounds.has_a_survivor() {
        return Ok(None);
    }
    rounds.settle_the_cause()?;
    Ok(Some(diagnosis.project.finish(deliver::repair(diagnosis, rounds.conclude()?))))
}
