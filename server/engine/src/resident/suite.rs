//! One suite's latest results, and bringing them up to date.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use regreen_audit::is_test_file;
use regreen_backend::{Backend, Job, Run};
use regreen_core::{Cancel, Result, Status, file_of};

use super::reach::{Reach, Users};
use crate::index::Index;
use crate::known_suite::{can_be_renewed, merge};
use crate::snapshot::{run_files, run_unpatched};

/// So many of the nearest files run first, so that a slip is known before the rest is over.
const NEAREST_FILES: usize = 2;
/// Where the tests take fewer seconds in all, a save that may hold several faults is followed to its end.
const QUICK_SUITE: f64 = 5.0;

pub(super) struct Suite {
    pub run: Run,
    pub index: Index,
    users: Users,
    /// What earlier changes reach, and has not run since.
    pub owed: Reach,
}

/// A suite's new state, and the tests that have just run.
pub(super) type Renewed = (Suite, Vec<String>);

impl Suite {
    pub fn first_run(backend: &dyn Backend, cancel: &Cancel) -> Result<Renewed> {
        let (run, index) = (run_files(backend, Vec::new(), cancel)?, Index::new(backend, None, cancel));
        let ran = run.results.keys().cloned().collect();
        Ok((Self { run, users: Users::in_the(&index), index, owed: Reach::default() }, ran))
    }

    /// Its files of tests, those first that a change to these files would reach.
    pub fn files_near(&self, changed: &BTreeSet<String>, backend: &dyn Backend) -> Vec<String> {
        let all: BTreeSet<&str> = self.run.passed().map(|id| file_of(id)).collect();
        let mut near = Reach::of(changed, [&self.users; 2], backend, &self.run);
        near.add(all.iter().map(|it| it.to_string()));
        near.files.retain(|it| all.contains(&**it));
        near.files
    }

    /// Every test that was red runs again. It stops after the nearest files if one of those has turned red.
    /// The file of a test that is `likely` to have done so stands for them, or follows them.
    /// `before_the_rest` is called if more must run than that.
    pub fn after(
        &self,
        changed: &BTreeSet<String>,
        likely: &OnceLock<String>,
        before_the_rest: &dyn Fn(),
        backend: &dyn Backend,
        cancel: &Cancel,
    ) -> Result<Renewed> {
        let index = Index::new(backend, Some(self.index.graph.clone()), cancel);
        let users = Users::in_the(&index);
        let mut owed = Reach::of(changed, [&self.users, &users], backend, &self.run);
        owed.add(self.owed.files.clone());
        owed.is_open |= self.owed.is_open || backend.costs().is_whole_suite();

        let was_red = failures_of(&self.run);
        let is_first = |(at, file): &(usize, &String)| *at < NEAREST_FILES || changed.contains(*file);
        let mut first: BTreeSet<String> =
            owed.files.iter().enumerate().filter(is_first).map(|it| it.1.clone()).collect();
        let likeliest_file =
            || likely.get().filter(|it| self.run.results.contains_key(*it)).map(|it| file_of(it).to_owned());
        if let Some(file) = likeliest_file() {
            first = BTreeSet::from([file]);
        }
        first.extend(was_red.keys().map(|id| file_of(id).to_owned()));
        let mut suite = Self { run: self.run.clone(), index, users, owed };
        let mut ran = Vec::new();
        let may_hold_several =
            changed.iter().filter(|it| !is_test_file(it)).count() > 1 || !self.owed.is_empty();
        let is_quick = self.run.results.values().map(|it| it.seconds).sum::<f64>() < QUICK_SUITE;
        if !can_be_renewed(&self.run) || first.iter().any(|it| backend.snapshot().source(it).is_err()) {
            suite.owed.is_open = true;
        } else if may_hold_several && is_quick {
            suite.owed.add(first);
        } else if !first.is_empty() && !backend.costs().is_whole_suite() {
            let (mut next, mut asked) = (Some(Vec::from_iter(first.clone())), first);
            while let Some(files) = next {
                let job = Job { files, may_stop_when_red: was_red.is_empty(), ..Job::default() };
                ran.extend(suite.rerun(job, backend, cancel)?);
                if failures_of(&suite.run).keys().any(|id| !was_red.contains_key(id)) {
                    return Ok((suite, ran));
                }
                next = likeliest_file().filter(|it| asked.insert(it.clone())).map(|it| vec![it]);
            }
        }
        let Reach { files, is_open } = std::mem::take(&mut suite.owed);
        if is_open || !files.is_empty() {
            before_the_rest();
        }
        if is_open {
            suite.run = run_files(backend, Vec::new(), cancel)?;
            ran = suite.run.results.keys().cloned().collect();
        } else if !files.is_empty() {
            ran.extend(suite.rerun(Job { files, ..Job::default() }, backend, cancel)?);
        }
        Ok((suite, ran))
    }

    fn rerun(&mut self, job: Job, backend: &dyn Backend, cancel: &Cancel) -> Result<Vec<String>> {
        let new = run_unpatched(backend, &job, cancel)?;
        let ran = new.results.keys().cloned().collect();
        self.owed.add(job.files.clone());
        let renewed = merge(&mut self.run, new, job.files);
        self.owed.files.retain(|it| !renewed.contains(it));
        Ok(ran)
    }
}

/// Each red test, and each file that does not load, with a line on why.
pub(super) fn failures_of(run: &Run) -> BTreeMap<String, String> {
    let tests = run.results.values().filter(|it| it.status.is_red()).map(|it| match it.status {
        Status::Unfinished => (it.id.clone(), "it did not finish within `hang-timeout`".into()),
        _ => (it.id.clone(), it.headline()),
    });
    let files =
        run.collection.iter().flat_map(|it| &it.errors).map(|(file, it)| (file.clone(), it.headline()));
    tests.chain(files).collect()
}
