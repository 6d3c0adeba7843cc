//! Repairs that only take a slip back, and so leave out what other patches need. They go through every gate.

use std::sync::Arc;

use regreen_backend::{Backend, Selector};
use regreen_core::Result;
use regreen_search::Candidate;

use super::{diagnose, prepare, prepare_with};
use crate::deliver;
use crate::diagnosis::Diagnosis;
use crate::edits::changes_of;
use crate::explain::{Intent, lone_slip};
use crate::generate::no_candidates;
use crate::history::Memory;
use crate::progress::Progress;
use crate::report::{Outcome, Report};
use crate::reproduce::{Observer, Red, Reproduction, as_the_suite_has_it, fails_each_time, reproduce};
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
        if foreseen.steadily_red.as_ref().is_some_and(|it| red.targets.contains(it)) {
            let diagnosis = diagnose(project, red)?;
            return Ok(take_back(&diagnosis, None, Some(&foreseen.patch), memory)?
                .map(|it| diagnosis.project.finish(it)));
        }
        return Ok(take_back_if_steady(project, red, &foreseen.patch, memory)?.1);
    }
    let (project, quick) = without_a_worker(project, memory)?;
    if quick.is_some() {
        return Ok(quick);
    }
    let Reproduction::Red(red, observer) = reproduce(&project)? else { return Ok(None) };
    let diagnosis = diagnose(project, *red)?;
    Ok(take_back(&diagnosis, observer.map(|it| *it), None, memory)?.map(|it| diagnosis.project.finish(it)))
}

/// Where a worker takes a build of its own, gating a lone slip's reversal costs less than screening it.
/// Gives the project back, for a repair that must go on.
pub(super) fn without_a_worker<'r>(
    project: Project<'r>,
    memory: &Memory,
) -> Result<(Project<'r>, Option<Report>)> {
    if let Some(reversal) = reversal_for(project.request, project.backend())
        && !memory.has_rejected(&reversal)
        && let Some(red) = as_the_suite_has_it(&project)?
    {
        let (project, report) = take_back_if_steady(project, red, &reversal, memory)?;
        return Ok((project, report.filter(|it| it.outcome == Outcome::Repaired)));
    }
    Ok((project, None))
}

/// Whether a repair of single tests is likely to end with a lone slip's reversal. The suite then runs only with that.
pub(super) fn is_likely(request: &Request, backend: &dyn Backend) -> bool {
    !request.selectors.is_empty()
        && request.selectors.iter().all(|it| matches!(it, Selector::Id(_) | Selector::Defined { .. }))
        && request.alternatives.is_none()
        && reversal_for(request, backend).is_some()
}

fn reversal_for(request: &Request, backend: &dyn Backend) -> Option<Candidate> {
    let is_wanted = request.engines.search
        && !request.engines.more
        && request.case.is_none()
        && request.shard.is_none_or(|it| it.count == 1);
    (backend.costs().builds_slowly() && is_wanted).then(|| lone_slip(backend))?
}

/// Gates a reversal that no worker has tried, and meanwhile repeats the failure.
fn take_back_if_steady<'r>(
    project: Project<'r>,
    red: Red,
    reversal: &Candidate,
    memory: &Memory,
) -> Result<(Project<'r>, Option<Report>)> {
    let (backend, test, cancel) =
        (Arc::clone(&project.backend), red.targets[0].clone(), project.cancel().child());
    let costs = backend.costs();
    // A session may have run the test without those that it needs. A streamed gate runs it so with the patch anyway.
    let is_seen_in_part =
        project.baseline.is_presumed() && !costs.is_streamed() && !costs.runs_whole_processes;
    let patch = is_seen_in_part.then(|| changes_of(&*backend, reversal)).transpose()?;
    // Each further tree would take a build of its own, so there the repeats go in a row, and the gate after them.
    let (has_one_job, lanes) = (project.jobs == 1, if costs.builds_batches { 1 } else { project.jobs });
    let repeat = || fails_each_time(&*backend, &test, patch, lanes, &cancel);
    let gate = |diagnosis: Diagnosis<'r>| -> Result<(Project<'r>, Option<Report>)> {
        let mut report = None;
        if diagnosis.cause.red_elsewhere.is_empty() {
            report = take_back(&diagnosis, None, Some(reversal), memory)?;
        }
        if report.is_none() {
            cancel.cancel();
        }
        Ok((diagnosis.project, report))
    };
    let (is_steady, gated) = if lanes > 1 {
        side_by_side(repeat, || gate(diagnose(project, red)?))
    } else {
        // The diagnosis may run tests too, which must not collide.
        let (is_steady, diagnosis) = match has_one_job {
            true => (repeat(), diagnose(project, red)),
            false => side_by_side(repeat, || diagnose(project, red)),
        };
        if !is_steady? {
            return Ok((diagnosis?.project, None));
        }
        (Ok(true), gate(diagnosis?))
    };
    let (project, report) = gated?;
    let report = match report {
        Some(report) if is_steady? => Some(project.finish(report)),
        _ => None,
    };
    Ok((project, report))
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
    Ok(Some(deliver::repair(diagnosis, rounds.conclude()?)))
}
