//! The fake as a [`Backend`].

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use regreen_backend::{
    Backend, ColdRun, CompiledScenario, Costs, FileRole, Job, Lab, Mistake, NameCheck, Run, Runner,
    Scenarios, Selector, Watcher, Worker, Workers,
};
use regreen_core::{Cancel, Result, folder_of, path_in};
use regreen_workspace::{Change, Workspace};

use super::python::Sources;
use super::worker::FakeWorker;
use super::{Fake, cold, scenarios};

pub(super) struct FakeBackend {
    lab: Arc<Lab>,
    sources: Sources,
    options: Fake,
}

pub(super) struct FakeRunner;

impl FakeBackend {
    pub fn new(lab: Lab, options: Fake) -> Self {
        let mut sources = Sources::default();
        for (path, _) in lab.snapshot().files() {
            if let Ok(source) = lab.snapshot().source(path) {
                sources.insert(path, source.text);
            }
        }
        Self { lab: Arc::new(lab), sources, options }
    }
}

impl Backend for FakeBackend {
    fn lab(&self) -> &Arc<Lab> {
        &self.lab
    }

    fn runner(&self) -> &dyn Runner {
        &FakeRunner
    }

    fn costs(&self) -> Costs {
        let cold_run = self.options.cold_run;
        Costs {
            cold_run,
            builds_batches: cold_run == ColdRun::Batched,
            builds_quickly: false,
            loads_files_cheaply: cold_run == ColdRun::Streamed,
            can_share_a_process: cold_run == ColdRun::Streamed,
            runs_whole_processes: false,
            worker_follows_the_suite: false,
        }
    }

    fn role_of(&self, path: &str) -> FileRole {
        match self.snapshot().language_of(path) {
            _ if !self.costs().is_streamed() => FileRole::under_a_build(self.snapshot(), path),
            Some(language) if language.is_test_path(path) => FileRole::Test,
            Some(_) => FileRole::Source,
            None if regreen_backend::conventions::is_data(path) => FileRole::Data,
            None => FileRole::Other,
        }
    }

    fn name_check(&self) -> NameCheck {
        if self.costs().is_whole_suite() { NameCheck::NOWHERE } else { NameCheck::LookedUp }
    }

    fn run(&self, job: &Job, watcher: &mut dyn Watcher, cancel: &Cancel) -> Result<Run> {
        self.options.jitter.pause();
        cold::run(&self.sources, self.options.cold_run, job, watcher, cancel)
    }

    fn workers(&self) -> Option<&dyn Workers> {
        if self.costs().is_whole_suite() { None } else { Some(self) }
    }
}

impl Workers for FakeBackend {
    fn start(
        &self,
        files: &[String],
        changes: Vec<Change>,
        _seed: u64,
        cancel: &Cancel,
    ) -> Result<Box<dyn Worker>> {
        Ok(Box::new(FakeWorker::start(self.sources.with(&changes), files, self.options.clone(), cancel)?))
    }

    fn can_inspect(&self) -> bool {
        self.costs().is_streamed()
    }

    fn test_file_beside(&self, beside: &str, stem: &str) -> String {
        path_in(folder_of(beside), &format!("test_{stem}_spec.py"))
    }

    fn export(
        &self,
        scenarios: &Scenarios,
        _path: &Path,
        _cancel: &Cancel,
    ) -> Result<Result<String, Mistake>> {
        let compiled = scenarios::compile(scenarios);
        for (scenario, outcome) in compiled.scenarios.into_iter().enumerate() {
            if let CompiledScenario::Refused { mistake } = outcome {
                return Ok(Err(Mistake { scenario, ..mistake }));
            }
        }
        Ok(Ok(compiled.text.to_string()))
    }

    fn add_as_tests(
        &self,
        scenarios: &Scenarios,
        workspace: &mut Workspace,
        cancel: &Cancel,
    ) -> Result<Result<Vec<Selector>, Mistake>> {
        let file = path_in(folder_of(scenarios.beside()), "test_regreen_case.py");
        Ok(self.export(scenarios, Path::new(&file), cancel)?.map(|text| {
            workspace.buffers.insert(file.clone(), text);
            vec![Selector::File(file)]
        }))
    }
}

impl Runner for FakeRunner {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn toolchain(&self) -> String {
        "the fake backend's interpreter".into()
    }

    /// There is no such command, so this one does nothing.
    fn plain_command(&self, _files: &[String]) -> Command {
        Command::new("true")
    }

    fn readable(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}
