//! Several failures: sorting them by cause, repairing one cause after another, and verifying the patches together.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use regreen_core::{Result, counted, listed};
use regreen_workspace::read_diff;

use super::gate_diff::gate_a_diff;
use crate::history::Memory;
use crate::pipeline::REPAIR;
use crate::pipeline::repair;
use crate::progress::Progress;
use crate::report::{Causes, Outcome, Patch, Report};
use crate::request::{Request, Shard};

/// After one search for all the failures, so many separate ones are still worth a try.
const MOST_NARROW_CAUSES: usize = 8;
const LEAST_BUDGET: Duration = Duration::from_secs(2);

/// As [`repair`], unless the failures have several causes.
pub fn repair_each_cause(request: &Request, shard: Shard, progress: &dyn Progress) -> Result<Report> {
    let (began, budget) = (Instant::now(), request.engines.budget(&request.workspace.settings));
    let first = repair(&Request { shard: Some(shard), ..request.clone() }, progress)?;
    let Causes { wide, narrow } = first.causes.clone();
    if first.outcome == Outcome::Located {
        let own: Vec<_> = wide.iter().skip(shard.index - 1).step_by(shard.count).cloned().collect();
        if own.is_empty() {
            let message = format!(
                "Shard {} of {} has no test to repair: the red ones have {}, left to earlier shards.",
                shard.index,
                shard.count,
                counted(wide.len(), "cause")
            );
            return Ok(Report { outcome: Outcome::Skipped, message, ..Report::default() });
        }
        return one_by_one(request, &own, budget, began, progress);
    }
    // A model can mend several faults in one patch; the search seldom does.
    let may_be_several = (2..=MOST_NARROW_CAUSES).contains(&narrow.len()) && !request.engines.can_ask();
    if first.outcome != Outcome::NotRepaired || !may_be_several {
        return Ok(first);
    }
    let left = budget.saturating_sub(began.elapsed()).max(budget / 4);
    let second = one_by_one(request, &narrow, left, began, progress)?;
    Ok(if second.best_patch().is_some() { second } else { first })
}

/// Each cause is repaired on top of the patches before it, with an even share of the time that is left.
fn one_by_one(
    request: &Request,
    causes: &[Vec<String>],
    budget: Duration,
    began: Instant,
    progress: &dyn Progress,
) -> Result<Report> {
    let (mut parts, mut patched, mut left) = (Vec::new(), BTreeMap::new(), budget);
    for (at, tests) in causes.iter().enumerate() {
        let mut request = aimed_at(request, tests);
        let share = left / (causes.len() - at) as u32;
        request.workspace.settings.budget =
            Some(Duration::from_secs(share.as_secs()).max(LEAST_BUDGET.min(budget)));
        request.workspace.buffers.extend(patched.clone());
        request.is_hypothetical = !patched.is_empty();
        let part = repair(&request, progress)?;
        left -= share.min(part.stats.total);
        patched
            .extend(part.offers().take(1).flat_map(|it| &it.files).map(|it| (it.path.clone(), it.after())));
        parts.push(Report { targets: tests.clone(), ..part });
    }
    if parts.len() == 1 {
        return Ok(parts.remove(0));
    }
    let memory = Memory::open(request);
    let mut report = verified(request, sum_of(parts), &memory, progress)?;
    report.stats.total = began.elapsed();
    report.stats.to_first_patch = report.patch.as_ref().map(|_| report.stats.total);
    Ok(memory.record(REPAIR, report))
}

fn aimed_at(request: &Request, tests: &[String]) -> Request {
    let mut request = request.clone();
    request.aim_at(tests);
    request
}

fn sum_of(parts: Vec<Report>) -> Report {
    let Report { failure, runner, test_command, sandbox, .. } = parts[0].clone();
    let mut sum = Report { failure, runner, test_command, sandbox, ..Report::default() };
    for part in &parts {
        sum.targets.extend_from_slice(&part.targets);
        sum.involved.extend_from_slice(&part.involved);
        sum.attempts.extend_from_slice(&part.attempts);
        sum.views.extend_from_slice(&part.views);
        sum.unanswered.extend_from_slice(&part.unanswered);
        sum.suspects.extend(part.suspects.iter().take(3).cloned());
        sum = sum.with_notes(part.notes.clone());
        sum.stats.add(&part.stats);
    }
    sum.suspects.sort_by(|a, b| b.score.total_cmp(&a.score));
    sum.confidence = parts.iter().filter_map(|it| it.confidence.clone()).min_by_key(|it| it.level);
    sum.helpers = parts.iter().map(|it| &it.helpers).find(|it| !it.is_empty()).cloned().unwrap_or_default();
    sum.outdated = parts.iter().find_map(|it| it.outdated.clone());
    sum.cause = parts.iter().find_map(|it| it.cause.clone());
    Report { parts, ..sum }
}

/// Puts the patches together, and holds the whole to every gate on the project as it is.
fn verified(
    request: &Request,
    mut report: Report,
    memory: &Memory,
    progress: &dyn Progress,
) -> Result<Report> {
    let (green, red): (Vec<&Report>, Vec<&Report>) = report.parts.iter().partition(|it| {
        matches!(it.outcome, Outcome::Repaired | Outcome::Unconfirmed | Outcome::AlreadyGreen)
    });
    let [mended, left] =
        [&green, &red].map(|it| it.iter().flat_map(|it| it.targets.clone()).collect::<Vec<_>>());
    let causes = counted(report.parts.len(), "cause");
    let Some(mut patch) =
        green.iter().filter_map(|it| it.offers().next().cloned()).reduce(Patch::followed_by)
    else {
        report.message = format!("No patch was found for any of the {causes}.");
        if red.iter().all(|it| it.outcome == Outcome::Outdated) {
            (report.outcome, report.message) = (Outcome::Outdated, red[0].message.clone());
        }
        return Ok(report);
    };
    let diff = read_diff(&request.workspace, patch.diff().as_bytes())?;
    // Another suite's targets were seen to pass on top of the patches before theirs, and no test of it may do worse.
    let judged = gate_a_diff(&aimed_at(request, &mended), &diff, memory, progress)?;
    patch.gates = judged.verdicts;
    patch.doubt = judged.unrun.clone().or(patch.doubt);
    if judged.outcome != Outcome::Accepted && judged.unrun.is_none() {
        report.message = format!("The patches for the {causes} do not hold together. {}", judged.message);
        report.rejections = judged.rejections;
    } else if left.is_empty() && patch.doubt.is_some() {
        report.message = format!(
            "A patch for {causes} turns {} green, but nothing shows that it is right.",
            listed(&mended)
        );
        (report.outcome, report.guesses) = (Outcome::Unconfirmed, vec![patch]);
    } else if left.is_empty() {
        report.message = format!("Found a patch for {causes} that turns {} green.", listed(&mended));
        (report.outcome, report.patch) = (Outcome::Repaired, Some(patch));
    } else {
        report.message = format!("Repaired {} of {causes}. Still red: {}.", green.len(), listed(&left));
        report.partial = Some(patch);
    }
    Ok(report)
}
