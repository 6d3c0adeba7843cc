//! Finding the change that turned the targets red, and then the smallest part of it that does so.

use regreen_core::Result;
use regreen_workspace::{Git, Merged, Step};

use super::breakage::{Breakage, Part};
use super::probe::{Prober, are_green};

const MOST_COMMITS_OF_A_BRANCH: usize = 32;
/// Parts that only pass together are left out one at a time, if they are no more than these.
const MOST_TRIED_SINGLY: usize = 6;

/// `None` if no earlier state is green. It has parts of the tests only where no others are to blame.
pub(super) fn breakage(prober: &mut Prober, steps: &[Step]) -> Result<Option<Breakage>> {
    let Some((step, passing)) = breaking_step(prober, steps)? else { return Ok(None) };
    let mut breakage = Breakage::of(step, prober);
    breakage.was_green = true;
    breakage.explains_all = passing.len() == prober.red.targets.len();
    breakage.parts = smallest(prober, &breakage, &passing)?;
    if !breakage.lies_in_the_tests() {
        breakage.is_partly_in_the_tests = breakage.parts.iter().any(|it| it.is_a_test);
        breakage.parts.retain(|it| !it.is_a_test);
    }
    breakage.parts.sort_by_key(|it| it.distance);
    Ok((!breakage.parts.is_empty()).then_some(breakage))
}

/// With the targets that pass before it, among which is the first.
fn breaking_step(prober: &mut Prober, steps: &[Step]) -> Result<Option<(Step, Vec<String>)>> {
    let known = steps.iter().position(|it| !prober.has_the_test(&it.before)).map_or(steps.len(), |at| at + 1);
    let mut steps: Vec<&Step> = steps[..known].iter().filter(|it| prober.could_break(it)).collect();
    // A step that alters only the tests' code is tried only so that no older one is blamed for it.
    let is_data = |path: &String| prober.snapshot().language_of(path).is_none() && prober.could_read(path);
    let may_be_named = |it: &&Step| prober.could_notice(it) || it.paths.iter().any(is_data);
    steps.truncate(steps.iter().rposition(may_be_named).map_or(0, |at| at + 1));
    // The steps from `red` on are still open. The stride doubles until a state is green, and then halves.
    let (mut red, mut green, mut stride) = (0, None::<(usize, Vec<String>)>, 1);
    while red < green.as_ref().map_or(steps.len(), |it| it.0) {
        if prober.is_spent() {
            return Ok(None);
        }
        let at = match &green {
            Some((oldest, _)) => (red + oldest) / 2,
            None => (red + stride - 1).min(steps.len() - 1),
        };
        let passing = prober.passing_on(&steps[at].before)?;
        if passing.contains(&prober.red.targets[0]) {
            green = Some((at, passing));
        } else {
            (red, stride) = (at + 1, at + 1);
        }
    }
    match green {
        Some((at, passing)) => in_the_merged_branch(prober, steps[at], passing).map(Some),
        None => after_a_green_branch(prober, &steps),
    }
}

/// A merge is not to blame for what was red in its branch already, unless it has lost something.
fn in_the_merged_branch(
    prober: &mut Prober,
    step: &Step,
    passing: Vec<String>,
) -> Result<(Step, Vec<String>)> {
    let (backend, snapshot) = (prober.project.backend(), prober.snapshot());
    let branch = step.merged.as_ref().filter(|it| prober.has_the_test(&it.revision) && !prober.is_spent());
    if let Some((branch, git)) = branch.zip(Git::open(backend.workspace()))
        && !prober.passing_on(&branch.revision)?.contains(&prober.red.targets[0])
    {
        let steps = git.steps_from(&branch.commit, branch.revision.clone(), snapshot);
        let steps = Vec::from_iter(steps.take(MOST_COMMITS_OF_A_BRANCH));
        if let Some(found) = breaking_step(prober, &steps)? {
            return Ok(found);
        }
    }
    Ok((step.clone(), passing))
}

/// The test may have come with a branch, in which it passed.
fn after_a_green_branch(prober: &mut Prober, steps: &[&Step]) -> Result<Option<(Step, Vec<String>)>> {
    let Some((step, branch)) = steps.last().and_then(|it| Some((it, it.merged.as_ref()?))) else {
        return Ok(None);
    };
    let passing = prober.passing_on(&branch.revision)?;
    let other_side = Merged { revision: step.before.clone(), ..branch.clone() };
    let seen_from_the_branch = Step {
        commit: step.commit.clone(),
        merged: Some(other_side),
        ..Step::between(branch.revision.clone(), step.after.clone(), prober.snapshot())
    };
    Ok(passing.contains(&prober.red.targets[0]).then_some((seen_from_the_branch, passing)))
}

/// The fewest parts without which these targets pass, as far as there are runs for it.
fn smallest(prober: &mut Prober, breakage: &Breakage, targets: &[String]) -> Result<Vec<Part>> {
    let mut mends = |parts: &[Part]| -> Result<bool> {
        if parts.iter().all(|it| it.is_a_test) && !breakage.alters_the_tests_support() || prober.is_spent() {
            return Ok(false);
        }
        let run = prober.run(&breakage.without(parts, prober.snapshot()), Vec::new())?;
        Ok(are_green(prober.red, targets, &run))
    };
    let mut parts = breakage.parts.clone();
    let likely: [fn(&Part) -> bool; 3] =
        [|it| it.distance == 0 && !it.is_a_test, |it| it.is_run && !it.is_a_test, |it| !it.is_a_test];
    let mut tried = 0;
    for is_likely in likely {
        let fewer: Vec<Part> = parts.iter().filter(|it| is_likely(it)).cloned().collect();
        let is_new = std::mem::replace(&mut tried, fewer.len()) < fewer.len();
        if is_new && fewer.len() < parts.len() && mends(&fewer)? {
            parts = fewer;
            break;
        }
    }
    while parts.len() > 1 {
        let (first, second) = parts.split_at(parts.len() / 2);
        if mends(first)? {
            parts = first.to_vec();
        } else if mends(second)? {
            parts = second.to_vec();
        } else {
            break;
        }
    }
    if (3..=MOST_TRIED_SINGLY).contains(&parts.len()) {
        for at in (0..parts.len()).rev() {
            let others = [&parts[..at], &parts[at + 1..]].concat();
            if !others.is_empty() && mends(&others)? {
                parts = others;
            }
        }
    }
    Ok(parts)
}
