//! What `compile`, `target` and `suite` ask of a cold run's report.

use std::collections::{BTreeSet, HashMap, HashSet};

use regreen_backend::{Backend, Ending, Job, Run};
use regreen_core::{
    Cancel, Collection, Complaint, Result, Status, TestInfo, counted, file_of, files_of, function_of, listed,
    locked,
};
use regreen_workspace::Change;

use super::judgement::{Culprit, Objection};
use super::runs::Gates;
use crate::patience::Patience;
use crate::report::Patch;

impl Gates<'_> {
    /// Every target must have run and passed, and so must every other test that the user named,
    /// unless it is skipped without the patch too.
    pub(super) fn check_targets(&self, run: &Run, before: &[TestInfo]) -> Result<Result<String, Objection>> {
        let errors = run.collection.iter().flat_map(|collection| &collection.errors);
        let is_a_targets =
            |file: &String| self.red.targets.iter().any(|id| file_of(id) == file) || run.results.is_empty();
        if let Some((file, failure)) = errors.clone().find(|(file, _)| is_a_targets(file)) {
            let culprit = Culprit { test: file.clone(), failure: Some(failure.clone().into()) };
            return Ok(Err((format!("{file} does not import: {}", failure.headline()), Some(culprit))));
        }
        let collected = run.collection.iter().flat_map(|collection| &collection.tests);
        let mut selected: Vec<&String> =
            collected.filter(|test| self.selection.has(test)).map(|test| &test.id).collect();
        if !self.red.fails_to_import {
            let collected: HashSet<&String> = selected.iter().copied().collect();
            selected.extend(self.red.targets.iter().filter(|id| !collected.contains(id)));
        }
        if let Some(red) = selected.iter().find(|id| run.status(id).is_some_and(Status::is_red)) {
            return Ok(Err(objection(run, red)));
        }
        let (mut passed, known) = (0, HashSet::<&String>::from_iter(before.iter().map(|test| &test.id)));
        for id in selected {
            match run.status(id) {
                Some(Status::Passed) => passed += 1,
                Some(Status::Skipped)
                    if !self.targets.contains(&**id)
                        && (!known.contains(id) || self.unpatched(id)? == Some(Status::Skipped)) => {}
                _ => return Ok(Err(objection(run, id))),
            }
        }
        Ok(match run.ending {
            Some(Ending::Complete) if passed > 0 => {
                Ok(format!("{} passed in a fresh process", counted(passed, "test")))
            }
            Some(Ending::Complete) => Err(("no target ran".into(), None)),
            _ => Err((ended(run), None)),
        })
    }

    /// No test may vanish, and none may do worse than without the patch.
    pub(super) fn check_suite(&self, run: &Run, cancel: &Cancel) -> Result<Result<String, Objection>> {
        let before = &self.baseline.collection()?;
        if let Some(id) = self.first_regression(run) {
            let (detail, culprit) = objection(run, id);
            let doubt = self
                .baseline
                .may_be_stale()
                .then_some(" (whether it passes without the patch is checked next)");
            return Ok(Err((detail + doubt.unwrap_or_default(), culprit)));
        }
        let (Some(after), Some(Ending::Complete)) = (&run.collection, &run.ending) else {
            return Ok(Err((ended(run), None)));
        };
        if let Some((file, failure)) =
            after.errors.iter().find(|(file, _)| !before.errors.contains_key(*file))
        {
            return Ok(Err((format!("{file} no longer imports: {}", failure.headline()), None)));
        }
        if run.unnamed_failures > self.baseline.peek(|before| before.unnamed_failures) {
            return Ok(Err(("the report counts one more failure that it gives to no test".into(), None)));
        }
        if let Some(function) = self.lost_test(before, after, cancel)? {
            return Ok(Err((format!("{function} is no longer collected, or has fewer instances"), None)));
        }
        if !run.complaints.is_empty() {
            self.baseline.finished()?;
        }
        if let Some(objection) = self.baseline.peek(|before| newly_wrong(before, run)) {
            return Ok(Err((objection, None)));
        }
        let known: HashSet<&str> = before.tests.iter().map(|test| test.id.as_str()).collect();
        let (mut skipped, mut already_red) =
            (0, before.errors.keys().filter(|f| after.errors.contains_key(*f)).collect::<Vec<_>>());
        let not_passed: Vec<&String> = after
            .tests
            .iter()
            .map(|test| &test.id)
            .filter(|id| run.status(id) != Some(Status::Passed))
            .collect();
        // A presumed baseline may not have got so far.
        let may_be_old = |id: &str| {
            let is_never_run =
                run.status(id) == Some(Status::Skipped) && !self.backend.runner().can_skip_at_run_time();
            known.contains(id) || (self.baseline.is_presumed() && !is_never_run)
        };
        let mut now_skipped = Vec::new();
        for &id in &not_passed {
            let mut unpatched = if known.contains(id.as_str()) { self.unpatched(id)? } else { None };
            if may_be_old(id) && unpatched.is_none_or(|status| status == Status::Unfinished) {
                let open = not_passed.iter().filter(|id| may_be_old(id) && self.is_open(id));
                let open = Vec::from_iter(open.map(|id| (*id).clone()));
                unpatched = self.look_again(&open, cancel)?.get(id).copied();
            }
            let could_not_import = before.errors.contains_key(file_of(id));
            match (run.status(id), unpatched) {
                (Some(Status::Skipped), Some(Status::Skipped)) => skipped += 1,
                (Some(Status::Skipped), None) if !known.contains(id.as_str()) => skipped += 1,
                // The bug may have failed it on its way to its own skip.
                (Some(Status::Skipped), Some(Status::Failed)) => now_skipped.push(id),
                (Some(now), Some(then)) if now.is_red() && then.is_red() => already_red.push(id),
                (Some(now), None) if now.is_red() && could_not_import => already_red.push(id),
                _ => return Ok(Err(objection(run, id))),
            }
        }
        let mut detail = format!("{} passed", counted(after.tests.len() - not_passed.len(), "test"));
        if skipped > 0 {
            detail += &format!(", {skipped} skipped as before");
        }
        if !now_skipped.is_empty() {
            detail += &format!("; red without the patch, and skipped with it: {}", listed(&now_skipped));
        }
        already_red.extend(run.complaints.iter().map(|it| &it.by));
        if !already_red.is_empty() {
            detail += &format!("; {}: {}", Patch::ALREADY_RED, listed(&already_red));
        }
        Ok(Ok(detail))
    }

    /// Some tests get new titles in each run. Where a run without the patch shows that, their group is only counted.
    fn lost_test<'c>(
        &self,
        before: &'c Collection,
        after: &Collection,
        cancel: &Cancel,
    ) -> Result<Option<&'c str>> {
        let lost = vanished(before, after);
        let size =
            |all: &Collection, group: &str| all.tests.iter().filter(|it| group_of(&it.id) == group).count();
        let groups = BTreeSet::from_iter(lost.iter().map(|it| group_of(it)));
        if lost.is_empty() || groups.iter().any(|group| size(after, group) < size(before, group)) {
            return Ok(lost.first().copied());
        }
        let job =
            Job { files: files_of(&Vec::from_iter(groups.into_iter().map(String::from))), ..Job::default() };
        let mut patience = Patience::new(self.backend, self.backend.settings().test_timeout);
        let again = self.backend.run(&job, &mut patience, cancel)?.collection.unwrap_or_default();
        let varying = BTreeSet::from_iter(vanished(before, &again).into_iter().map(group_of));
        let varies = |group: &str| varying.contains(group) && size(&again, group) == size(before, group);
        Ok(lost.into_iter().find(|it| !varies(group_of(it))))
    }

    fn unpatched(&self, test: &str) -> Result<Option<Status>> {
        self.baseline.wait(None, |run| run.status(test))
    }

    /// Whether the baseline has no verdict on a test.
    fn is_open(&self, test: &str) -> bool {
        self.baseline.peek(|run| run.status(test).is_none_or(|status| status == Status::Unfinished))
    }

    /// The tests, other than those that must pass anyway, that the baseline gave up on.
    pub(super) fn unfinished(&self, before: &[TestInfo]) -> Vec<String> {
        let others = before.iter().filter(|test| !self.selection.has(test)).map(|test| &test.id);
        self.baseline
            .peek(|run| others.filter(|id| run.status(id) == Some(Status::Unfinished)).cloned().collect())
    }

    /// A test that is merely slow must not pass for one that was already red.
    pub(super) fn look_again(&self, tests: &[String], cancel: &Cancel) -> Result<HashMap<String, Status>> {
        let mut known = locked(&self.second_looks);
        let new: Vec<String> = tests.iter().filter(|id| !known.contains_key(*id)).cloned().collect();
        if !new.is_empty() {
            let mut patience = Patience::new(self.backend, self.backend.settings().test_timeout);
            let run = self.backend.run(&Job::only(&new), &mut patience, cancel)?;
            known.extend(run.results.into_values().map(|result| (result.id, result.status)));
        }
        Ok(known.clone())
    }

    /// Whether a test that need not pass has used up its whole time without the patch.
    pub(super) fn is_known_to_hang(&self, test: &str) -> bool {
        let has_hung = |known: &HashMap<String, Status>| known.get(test) == Some(&Status::Unfinished);
        !self.selection.has_id(test) && self.second_looks.try_lock().is_ok_and(|known| has_hung(&known))
    }

    pub(super) fn first_regression<'r>(&self, run: &'r Run) -> Option<&'r String> {
        let tests = run.collection.iter().flat_map(|collection| &collection.tests).map(|test| &test.id);
        let mut worse = tests.filter(|id| run.status(id).is_some_and(|status| status != Status::Passed));
        self.baseline.peek(|before| worse.find(|id| before.status(id) == Some(Status::Passed)))
    }
}

/// What fails only with the patch, though no test's status shows it.
pub(crate) fn newly_wrong(before: &Run, after: &Run) -> Option<String> {
    let complaint = after.complaints.iter().find(|new| before.complaints.iter().all(|old| old.by != new.by));
    let says_more =
        |new: &&Complaint| before.complaints.iter().any(|old| old.by == new.by && new.lines > old.lines);
    let longer = || {
        after
            .complaints
            .iter()
            .find(says_more)
            .map(|it| format!("{} objects to more than without the patch", it.by))
    };
    let passes_less = |(id, passes): &(&String, &usize)| {
        after.status(id).is_some_and(Status::is_red)
            && after.partly_red.get(*id).is_none_or(|now| now < *passes)
    };
    let worse = || {
        before.partly_red.iter().find(passes_less).map(|(id, _)| format!("{id} fails in more of its runs"))
    };
    complaint.map(ToString::to_string).or_else(longer).or_else(worse)
}

/// A test's id without its own name.
fn group_of(id: &str) -> &str {
    function_of(id).rsplit_once("::").map_or(id, |(group, _)| group)
}

/// The test functions with fewer instances than before. Their ids alone may differ from run to run.
fn vanished<'c>(before: &'c Collection, after: &Collection) -> Vec<&'c str> {
    let mut left: HashMap<&str, usize> = HashMap::new();
    after.tests.iter().for_each(|test| *left.entry(function_of(&test.id)).or_default() += 1);
    let is_missing = |function: &&'c str| {
        let count = left.entry(function).or_default();
        std::mem::replace(count, count.saturating_sub(1)) == 0
    };
    before.tests.iter().map(|test| function_of(&test.id)).filter(is_missing).collect()
}

pub(super) fn objection(run: &Run, test: &str) -> Objection {
    let detail = match run.results.get(test) {
        Some(result) if result.status == Status::Skipped => {
            format!("{test} was skipped: {}", result.headline())
        }
        Some(result) => format!("{test} failed: {}", result.headline()),
        None if run.ending == Some(Ending::Complete) => format!("{test} did not run"),
        None => return (ended(run), None),
    };
    (
        detail,
        Some(Culprit {
            test: test.to_owned(),
            failure: run.results.get(test).and_then(|it| it.failure.clone()).map(Box::new),
        }),
    )
}

fn ended(run: &Run) -> String {
    match &run.ending {
        Some(Ending::Early { problem, .. }) => format!("the runner {problem}"),
        _ => "the run was stopped at another test's failure".into(),
    }
}

pub(super) fn check_compiled(
    backend: &dyn Backend,
    run: &Run,
    changes: &[Change],
) -> Result<String, Objection> {
    match &run.compiled {
        Some(Ok(())) => Ok(backend.describe_compiling(changes)),
        Some(Err(error)) => Err((error.clone(), None)),
        None => Err((ended(run), None)),
    }
}
