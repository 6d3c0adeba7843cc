//! A [`Toolchain`] as a backend.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use regreen_core::{Cancel, InlineTest, Result};
use regreen_workspace::{Change, Workspace};

use super::Toolchain;
use super::inline::{inline_test_in, place_beside};
use super::schemata::{ProbedBuild, SchemataWorker};
use super::work_dir::WorkDir;
use crate::backend::{Backend, ColdRun, Costs, FileRole, NameCheck, Workers};
use crate::lab::Lab;
use crate::run::{Ending, Job, Limits, Run, Watcher};
use crate::runner::Runner;
use crate::selector::Selector;
use crate::worker::{Generated, Mistake, Scenarios, Worker};

pub struct ToolchainBackend {
    pub(super) lab: Arc<Lab>,
    pub(super) toolchain: Arc<dyn Toolchain>,
}

impl ToolchainBackend {
    pub fn new(mut lab: Lab, toolchain: Arc<dyn Toolchain>) -> Self {
        let snapshot = lab.snapshot();
        lab.build_folder = toolchain
            .build_folder()
            .filter(|it| !snapshot.listing.contains_key(Path::new(it)) && !snapshot.is_lent(it));
        Self { lab: Arc::new(lab), toolchain }
    }

    fn inline_tests<'s>(&self, scenarios: &Scenarios<'s>) -> Result<Vec<(&'s str, InlineTest)>, Mistake> {
        let mut tests = Vec::new();
        for (scenario, (name, actions)) in scenarios.all.iter().enumerate() {
            let test = inline_test_in(&self.lab, scenarios.beside(), actions);
            tests.push((*name, test.map_err(|mistake| Mistake { scenario, ..mistake })?));
        }
        Ok(tests)
    }
}

impl Backend for ToolchainBackend {
    fn lab(&self) -> &Arc<Lab> {
        &self.lab
    }

    fn runner(&self) -> &dyn Runner {
        &*self.toolchain
    }

    fn costs(&self) -> Costs {
        Costs {
            cold_run: ColdRun::Batched,
            builds_batches: self.toolchain.is_compiled(),
            builds_quickly: self.toolchain.builds_quickly(),
            loads_files_cheaply: self.toolchain.loads_files_cheaply(),
            can_share_a_process: self.toolchain.can_share_a_process(),
            runs_whole_processes: self.toolchain.runs_whole_processes(),
            worker_follows_the_suite: self.toolchain.needs_a_cold_run_first(),
        }
    }

    fn role_of(&self, path: &str) -> FileRole {
        FileRole::under_a_build(self.snapshot(), path)
    }

    fn name_check(&self) -> NameCheck {
        if self.toolchain.is_compiled() { NameCheck::Compiled } else { NameCheck::NOWHERE }
    }

    fn run(&self, job: &Job, watcher: &mut dyn Watcher, cancel: &Cancel) -> Result<Run> {
        let scenarios = Vec::from_iter(job.generated.iter().flat_map(Generated::inline_tests_to_run));
        if !job.files.is_empty() || scenarios.is_empty() || !self.toolchain.lints_the_tests() {
            return self.run_cold(job, watcher, cancel);
        }
        let mut suite = self.run_cold(&Job { generated: Vec::new(), ..job.clone() }, watcher, cancel)?;
        if suite.ending == Some(Ending::Complete) {
            let files = BTreeSet::from_iter(scenarios.iter().map(|(_, it)| it.file.clone()));
            let own = Job { files: Vec::from_iter(files), skips_the_type_check: true, ..job.clone() };
            let mut results = self.run_cold(&own, watcher, cancel)?.results;
            suite.results.extend(scenarios.iter().filter_map(|(id, _)| results.remove_entry(*id)));
        }
        Ok(suite)
    }

    fn may_have_type_errors(&self) -> bool {
        !self.toolchain.is_compiled()
    }

    fn new_type_error(&self, job: &Job, cancel: &Cancel) -> Result<Option<String>> {
        let dir = WorkDir::new(&self.lab, cancel)?;
        dir.tree.reset(&job.changes, cancel)?;
        dir.tree.remove(&job.removed)?;
        self.toolchain.new_type_error(&dir, &job.changes)
    }

    fn workers(&self) -> Option<&dyn Workers> {
        Some(self)
    }

    fn mixes_tests_and_code(&self) -> bool {
        false
    }
}

impl Workers for ToolchainBackend {
    fn start(
        &self,
        files: &[String],
        changes: Vec<Change>,
        _seed: u64,
        cancel: &Cancel,
    ) -> Result<Box<dyn Worker>> {
        if self.toolchain.needs_a_cold_run_first()
            && !self.toolchain.can_spare_the_cold_run(&WorkDir::new(&self.lab, cancel)?)
        {
            self.run(&Job::default(), &mut Limits::until_a_hang(self.settings()), cancel)?;
        }
        let build = ProbedBuild::new(&*self.toolchain, WorkDir::new(&self.lab, cancel)?, files, changes)?;
        Ok(Box::new(SchemataWorker::new(build)))
    }

    fn can_inspect(&self) -> bool {
        false
    }

    fn test_file_beside(&self, beside: &str, stem: &str) -> String {
        place_beside(beside, stem)
    }

    fn export(
        &self,
        scenarios: &Scenarios,
        path: &Path,
        _cancel: &Cancel,
    ) -> Result<Result<String, Mistake>> {
        match self.inline_tests(scenarios) {
            Ok(tests) => self.as_a_file(path, &tests).map(Ok),
            Err(mistake) => Ok(Err(mistake)),
        }
    }

    fn add_as_tests(
        &self,
        scenarios: &Scenarios,
        workspace: &mut Workspace,
        _cancel: &Cancel,
    ) -> Result<Result<Vec<Selector>, Mistake>> {
        Ok(self.inline_tests(scenarios).map(|tests| {
            workspace.inline_tests = tests.into_iter().map(|(_, test)| test).collect();
            workspace.inline_tests.iter().map(|test| Selector::Id(test.id())).collect()
        }))
    }
}
