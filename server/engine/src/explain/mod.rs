//! Why the targets are red, as far as can be told before any search: what broke them, and which have one cause.

mod bisect;
mod breakage;
mod data;
mod data_slip;
mod dependency;
mod environment;
mod facts;
mod finding;
mod groups;
mod intent;
mod merge;
mod missing;
mod mixed;
mod nature;
mod new_check;
mod probe;
mod refactoring;
mod renaming;
mod slips;
mod three_way;

use regreen_core::{Complaint, Result, timed};
use regreen_workspace::Step;

use crate::report::Causes;
use crate::reproduce::{Red, Sources, red_elsewhere};
use crate::request::Request;
use crate::snapshot::Project;
use breakage::Breakage;
use probe::Prober;

pub(crate) use finding::{Finding, Remedy};
pub(crate) use intent::Intent;
pub(crate) use missing::{awaits_a_definition, missing_definition};
pub(crate) use mixed::broken_by_a_slip;
pub(crate) use new_check::NewCheck;
pub(crate) use probe::{job_for, own_test, test_in};
pub(crate) use slips::{lone_slip, lone_slip_in, slips_in};

/// An error may come of a rename that is older than the test. So many changes are read for one.
const LEAST_STEPS_AFTER_AN_ERROR: usize = 5;

pub(crate) struct Cause {
    /// What broke the targets.
    pub finding: Option<Finding>,
    /// The targets by their likely causes. Only a request that shares causes out has any.
    pub groups: Causes,
    /// Where no test was named, the red tests of each further suite that has any.
    pub red_elsewhere: Vec<Vec<String>>,
    /// What fails without any patch, besides tests.
    pub complaints: Vec<Complaint>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effort {
    /// What looks like a slip in the latest edit is presumed to be one, since the search shows that sooner.
    Least,
    Full,
}

pub(crate) fn explain(project: &Project, red: &Red, sources: &mut Sources) -> Result<Cause> {
    let mut cause = Cause::unexplained(project, red, sources);
    if cause.groups.wide.len() > 1 && !cause.red_elsewhere.is_empty() {
        return Ok(cause);
    }
    cause.finding = investigate(project, red, sources, Effort::Least)?;
    // One change may break tests that have no code in common.
    if cause.groups.wide.len() > 1 && cause.finding.as_ref().is_some_and(Finding::holds_for_all_targets) {
        cause.groups.wide = vec![red.targets.clone()];
    }
    if cause.groups.wide.len() == 1 && cause.finding.as_ref().is_some_and(Finding::may_hide_a_slip) {
        let slipped = broken_by_a_slip(project, red, sources)?;
        if !slipped.is_empty() {
            let others = red.targets_besides(&slipped);
            cause.groups.wide = vec![slipped, others];
        }
    }
    Ok(cause)
}

pub(crate) fn investigate(
    project: &Project,
    red: &Red,
    sources: &Sources,
    effort: Effort,
) -> Result<Option<Finding>> {
    // A case is newer than any change.
    if project.request.case.is_some() {
        return Ok(None);
    }
    timed(format_args!("explain"), || {
        let mut prober = Prober::new(project, red, sources);
        let mut left = if red.fails_on_an_assertion() { 0 } else { LEAST_STEPS_AFTER_AN_ERROR };
        let steps = project.steps(&red.targets, |step| {
            left = left.saturating_sub(1);
            left == 0 && !prober.has_the_test(&step.before)
        });
        let slip = (effort == Effort::Least).then(|| presumed(&prober, &steps)).flatten();
        if let Some(finding) = refactoring::unfinished(&mut prober, &steps, slip.is_some())?.or(slip) {
            return Ok(Some(finding));
        }
        match bisect::breakage(&mut prober, &steps)? {
            Some(it) if it.lies_in_the_tests() => return Ok(data::of_the_tests(&prober, &it)),
            Some(it) => return of_a_breakage(&mut prober, it).map(Some),
            None => {}
        }
        if let Some(finding) = renamed_with_the_test(&mut prober, &steps)? {
            return Ok(Some(finding));
        }
        if let Some(finding) = dependency::blamed(&prober, &steps) {
            return Ok(Some(finding));
        }
        if let Some(finding) = environment::blamed(&mut prober, &steps)? {
            return Ok(Some(finding));
        }
        Ok(data::holding_the_wrong_value(&mut prober)?.or_else(|| brought_with_the_test(&prober, &steps)))
    })
}

impl Cause {
    pub fn unexplained(project: &Project, red: &Red, sources: &mut Sources) -> Self {
        let red_elsewhere = red_elsewhere(project);
        let groups = groups::of(project, red, sources, &red_elsewhere);
        Self {
            finding: None,
            groups,
            red_elsewhere,
            complaints: project.baseline.peek(|run| run.complaints.clone()),
        }
    }

    /// The lines of the change that was shown to break the targets.
    pub fn places(&self) -> Vec<(&str, std::ops::Range<u32>)> {
        self.finding.iter().filter(|it| !it.is_presumed).flat_map(Finding::places).collect()
    }

    /// Whether each cause is to get a repair of its own, or the only one is another shard's.
    pub fn is_for_other_runs(&self, request: &Request) -> bool {
        request.shard.is_some_and(|shard| self.groups.wide.len() > 1 || shard.index > 1)
    }
}

/// The latest edit, if it is uncommitted, changes only code, and shows no sign of having been meant.
fn presumed(prober: &Prober, steps: &[Step]) -> Option<Finding> {
    let step = steps.iter().find(|it| prober.could_notice(it))?;
    let is_code = |path: &String| prober.snapshot().language_of(path).is_some() || !prober.could_read(path);
    if step.commit.is_some() || step.merged.is_some() || !step.paths.iter().all(is_code) {
        return None;
    }
    let mut breakage = Breakage::of(step.clone(), prober);
    breakage.parts.retain(|it| it.is_run && !it.is_a_test);
    if breakage.parts.is_empty() || refactoring::unbuilt::left_behind(prober, &breakage).is_some() {
        return None;
    }
    let finding = Finding::of_a_change(prober, breakage);
    (finding.intent <= Intent::Unclear).then_some(Finding { is_presumed: true, ..finding })
}

/// A test that follows a new name passes on no earlier revision, but its failure may give the old name.
fn renamed_with_the_test(prober: &mut Prober, steps: &[Step]) -> Result<Option<Finding>> {
    let step = steps.iter().find(|it| !prober.has_the_test(&it.before)).filter(|it| prober.could_notice(it));
    let Some((step, failure)) = step.zip(prober.red.failures().next()) else { return Ok(None) };
    let breakage = Breakage::of(step.clone(), prober);
    refactoring::texts::unfinished(prober, &breakage, |old| failure.message.contains(old))
}

/// A test that came with new code and has never passed most likely shows a slip in that code.
fn brought_with_the_test(prober: &Prober, steps: &[Step]) -> Option<Finding> {
    let step = steps.iter().find(|it| !prober.has_the_test(&it.before))?;
    let mut breakage = Breakage::of(step.clone(), prober);
    breakage.parts.retain(|it| it.is_run && !it.is_a_test && it.alters_code());
    breakage.parts.retain(|it| prober.sources.may_patch(&it.file.path));
    breakage.parts.sort_by_cached_key(|it| it.runs_among_the_green(prober.red));
    (!breakage.parts.is_empty() && !prober.red.fails_to_import)
        .then(|| Finding { remedies: Vec::new(), ..Finding::of_a_change(prober, breakage) })
}

fn of_a_breakage(prober: &mut Prober, breakage: Breakage) -> Result<Finding> {
    if let Some(finding) = merge::lost(prober, &breakage).or_else(|| dependency::upgraded(prober, &breakage))
    {
        return Ok(finding);
    }
    if let Some(finding) = refactoring::texts::unfinished(prober, &breakage, |_| true)? {
        return Ok(finding);
    }
    let slip = data_slip::within_the_change(prober, &breakage)?;
    let finding = slip.or_else(|| refactoring::unbuilt::left_behind(prober, &breakage));
    Ok(finding.unwrap_or_else(|| Finding::of_a_change(prober, breakage)))
}
