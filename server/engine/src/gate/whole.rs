//! The way to acceptance: the targets, the tests near the patch, and then the whole suite.

use std::collections::HashSet;
use std::thread::Scope;
use std::time::Instant;

use regreen_backend::{Job, Run};
use regreen_core::{Cancel, Error, Result, TestInfo, counted, file_of, joined};
use regreen_search::Family;

use super::checks::{check_compiled, objection};
use super::judgement::Judgement;
use super::nearest::Nearest;
use super::runs::{Entry, Gates};
use super::watcher::UntilRejected;
use crate::snapshot::PLENTY_OF_JOBS;

/// The unpatched tests, as far as they are collected.
pub(super) struct Known {
    pub tests: Vec<TestInfo>,
    pub is_whole: bool,
}

impl<'g> Gates<'g> {
    pub(super) fn run(
        &self,
        entry: &Entry,
        alone: Job,
        known: &Known,
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<()> {
        // Where the suite is just the targets' own files, one process answers for every gate.
        let all_files: HashSet<&str> = known.tests.iter().map(|test| file_of(&test.id)).collect();
        let is_one_run = !self.backend.costs().is_streamed()
            || (known.is_whole
                && !self.red.fails_to_import
                && all_files == alone.files.iter().map(String::as_str).collect());
        let cancel = &cancel.child();
        // Ends what only goes ahead of the whole suite, once that has spoken.
        let ahead = &cancel.child();
        let run_whole = |job: Job| {
            let _stop_what_is_ahead = ahead.on_drop();
            self.baseline.go_on();
            let progress = entry.preview.map(|it| (it.previews.progress, Instant::now()));
            let mut watcher = UntilRejected { progress, ..self.watcher(entry) };
            let early = match &self.baseline.forerun {
                Some(forerun) => forerun.stand_for(&job, |done, total| watcher.tell(done, total), cancel)?,
                None => None,
            };
            early.map_or_else(|| self.backend.run(&job, &mut watcher, cancel), Ok)
        };
        std::thread::scope(|scope| {
            let _stop_the_rest = cancel.on_drop();
            if self.jobs > 1 {
                scope.spawn(|| self.look_again(&self.unfinished(&known.tests), cancel));
            }
            if is_one_run {
                if entry
                    .preview
                    .is_some_and(|it| !matches!(it.candidate.family, Family::Model | Family::Agent))
                {
                    let so_far = match self.red.is_unwatched {
                        true => "the patch only takes a small edit back",
                        false => "the targets passed in screening",
                    };
                    self.preview(entry, judgement, so_far, ahead, scope);
                }
                let run = run_whole(entry.with_scenarios(entry.job.clone()))?;
                if self.check_first(entry, &run, known, true, judgement, cancel)? {
                    self.hear_the_suites(entry, &run, judgement, cancel)?;
                }
                return Ok(());
            }
            let has_a_core = self.jobs >= PLENTY_OF_JOBS || (self.jobs > 1 && self.baseline.is_over());
            let early_suite = has_a_core.then(|| scope.spawn(|| run_whole(entry.whole())));
            // They only come ahead for the sake of a provisional patch, which is on show already.
            let tests =
                if self.red.is_unwatched { Vec::new() } else { self.nearest_tests(&judgement.radius, known) };
            let run_nearest = move || self.run_nearest(&tests, &entry.job.changes, ahead);
            let early_nearest = (self.jobs > 1).then(|| scope.spawn(run_nearest.clone()));
            let first = self.backend.run(&entry.with_scenarios(alone), &mut self.watcher(entry), cancel)?;
            if !self.check_first(entry, &first, known, false, judgement, cancel)? {
                return Ok(());
            }
            match early_nearest.map_or_else(run_nearest, joined) {
                Ok(Nearest::Broken(run, test)) => {
                    judgement.hear("suite", Err(objection(&run, &test)));
                    return Ok(());
                }
                Ok(Nearest::Passed(0)) => self.preview(entry, judgement, "the targets passed", ahead, scope),
                Ok(Nearest::Passed(count)) => {
                    let so_far = format!("the targets and {} passed", counted(count, "affected test"));
                    self.preview(entry, judgement, &so_far, ahead, scope);
                }
                Err(Error::Cancelled) => cancel.check()?,
                Err(error) => return Err(error),
            }
            let suite = early_suite.map_or_else(|| run_whole(entry.whole()), joined)?;
            self.hear_the_suites(entry, &suite, judgement, cancel)
        })
    }

    /// The gates of the targets' run. False if the patch has failed.
    fn check_first(
        &self,
        entry: &Entry,
        run: &Run,
        known: &Known,
        is_the_suite: bool,
        judgement: &mut Judgement,
        cancel: &Cancel,
    ) -> Result<bool> {
        if !judgement.hear("compile", check_compiled(self.backend, run, &entry.job.changes)) {
            return Ok(false);
        }
        let target = self.check_targets(run, &known.tests)?;
        // The suite was stopped by a regression before the targets had their turn.
        if is_the_suite && matches!(target, Err((_, None))) && self.first_regression(run).is_some() {
            return Ok(true);
        }
        if judgement.hear("target", target) {
            self.check_the_rest(entry, run, judgement, cancel)?;
        }
        Ok(judgement.failed().is_none())
    }

    /// Shows the patch as soon as the suite is known to be slow, unless that has spoken by then.
    fn preview<'s>(
        &'s self,
        entry: &'s Entry,
        judgement: &Judgement,
        so_far: &str,
        ahead: &'s Cancel,
        scope: &'s Scope<'s, '_>,
    ) {
        if let Some(preview) = entry.preview {
            let (gates, radius) = (judgement.pending(so_far), judgement.radius.clone());
            scope.spawn(move || self.baseline.turns_out_slow(ahead).then(|| preview.show(gates, radius)));
        }
    }
}
