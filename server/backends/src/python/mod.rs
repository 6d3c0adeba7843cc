//! pytest and unittest. regreen's own runtime runs inside the test process, and swaps candidates in.

mod bytecode;
mod cold;
mod conda;
mod embedded;
mod interpreter;
mod launcher;
mod runner;
mod spare;
mod worker;

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use regex::Regex;
use regreen_backend::conventions::is_data;
use regreen_backend::{
    Backend, ColdRun, CompiledScenario, Costs, FileRole, ForkServer, HashOrder, Job, Lab, Mistake, NameCheck,
    Run, Runner, Scenarios, Selector, Watcher, Worker, Workers,
};
use regreen_core::{Action, Cancel, Result, Verb, locked, path_in};
use regreen_syntax::Grammar;
use regreen_workspace::{Change, Snapshot, Workspace};
use serde_json::Value as Json;

use cold::Forks;
use launcher::Launcher;
use regreen_core::folder_of;
use spare::Spare;
use worker::{ForkingWorker, reply_from};

pub(crate) use runner::PythonRunner;

const RUNNERS_MODULES: [&str; 7] = ["pytest", "_pytest", "py", "pluggy", "unittest", "doctest", "_regreen"];
/// Holds a case's scenarios while the case is a repair's target.
const CASE_FILE: &str = "test_regreen_case.py";

const LONGEST_JUDGING: Duration = Duration::from_secs(300);
static HASH_ORDER: HashOrder =
    HashOrder { variable: "PYTHONHASHSEED", orders_a_set, remedy: "`sorted` gives a set one order." };

pub(crate) struct Python {
    spare: Mutex<Option<Spare>>,
    launcher: Launcher,
}

impl Python {
    pub fn new(mut lab: Lab, runner: Arc<PythonRunner>) -> Self {
        if lab.sandbox().level().mounts() {
            lab.seed_a_tree = Some(bytecode::seed);
        }
        Self { spare: Mutex::default(), launcher: Launcher { lab: Arc::new(lab), runner } }
    }

    /// Only the project's interpreter knows its own syntax and a test's decorators, so a worker does this.
    fn compile(&self, scenarios: &Scenarios, cancel: &Cancel) -> Result<Result<String, Mistake>> {
        let mut worker = self.start(scenarios.files, Vec::new(), 0, cancel)?;
        let compiled = worker.compile(scenarios)?;
        for (scenario, outcome) in compiled.scenarios.into_iter().enumerate() {
            if let CompiledScenario::Refused { mistake } = outcome {
                return Ok(Err(Mistake { scenario, ..mistake }));
            }
        }
        Ok(Ok(compiled.text.to_string()))
    }
}

impl Backend for Python {
    fn lab(&self) -> &Arc<Lab> {
        &self.launcher.lab
    }

    fn runner(&self) -> &dyn Runner {
        &*self.launcher.runner
    }

    fn costs(&self) -> Costs {
        Costs {
            cold_run: ColdRun::Streamed,
            builds_batches: false,
            builds_quickly: false,
            loads_files_cheaply: true,
            can_share_a_process: true,
            runs_whole_processes: false,
            worker_follows_the_suite: false,
        }
    }

    fn role_of(&self, path: &str) -> FileRole {
        match self.snapshot().language_of(path) {
            _ if shadows_the_runner(self.snapshot(), path) => FileRole::Runner,
            None if is_data(path) => FileRole::Data,
            None => FileRole::Other,
            Some(language) if !language.is_test_path(path) => FileRole::Source,
            Some(_) if path == "setup.py" => FileRole::Other,
            Some(_) => FileRole::Test,
        }
    }

    fn name_check(&self) -> NameCheck {
        NameCheck::LookedUp
    }

    fn run(&self, job: &Job, watcher: &mut dyn Watcher, cancel: &Cancel) -> Result<Run> {
        self.run_cold(job, watcher, cancel)
    }

    fn workers(&self) -> Option<&dyn Workers> {
        Some(self)
    }

    fn fork_server(&self, cancel: &Cancel) -> Option<Box<dyn ForkServer>> {
        Some(Box::new(Forks::new(self.launcher.clone(), cancel)))
    }

    fn start_a_spare(&self, cancel: &Cancel) {
        *locked(&self.spare) = Spare::start(&self.launcher, cancel);
    }

    fn ask_the_judge(&self, job: &Job, mut request: Json, cancel: &Cancel) -> Result<Option<Json>> {
        let tree = self.lab().lend_tree();
        tree.reset(&job.changes, cancel)?;
        (request["mode"], request["files"]) = ("judge".into(), job.files.clone().into());
        let mut process = self.launcher.launch(&tree, request, Some(0), cancel)?;
        reply_from(&mut process, LONGEST_JUDGING)
    }

    fn hash_order(&self) -> Option<&'static HashOrder> {
        Some(&HASH_ORDER)
    }
}

impl Workers for Python {
    fn start(
        &self,
        files: &[String],
        changes: Vec<Change>,
        seed: u64,
        cancel: &Cancel,
    ) -> Result<Box<dyn Worker>> {
        Ok(Box::new(ForkingWorker::start(&self.launcher, files, changes, seed, cancel)?))
    }

    fn can_inspect(&self) -> bool {
        true
    }

    fn affects_its_file(&self, step: &Action) -> bool {
        step.verb == Verb::SetUp || step.code.contains("import ")
    }

    fn test_file_beside(&self, beside: &str, stem: &str) -> String {
        path_in(folder_of(beside), &format!("test_{stem}_spec.py"))
    }

    fn export(
        &self,
        scenarios: &Scenarios,
        _path: &Path,
        cancel: &Cancel,
    ) -> Result<Result<String, Mistake>> {
        self.compile(scenarios, cancel)
    }

    fn add_as_tests(
        &self,
        scenarios: &Scenarios,
        workspace: &mut Workspace,
        cancel: &Cancel,
    ) -> Result<Result<Vec<Selector>, Mistake>> {
        let file = path_in(folder_of(scenarios.beside()), CASE_FILE);
        Ok(self.compile(scenarios, cancel)?.map(|text| {
            workspace.buffers.insert(file.clone(), text);
            vec![Selector::File(file)]
        }))
    }
}

/// Whether a new module here would take the place of a part of the runner.
pub(crate) fn shadows_the_runner(snapshot: &Snapshot, path: &str) -> bool {
    let is_new = |part: &&Path| part.to_str().is_some_and(|part| snapshot.has_room_for(part));
    let mut stems = Path::new(path).ancestors().filter(is_new).filter_map(|part| part.file_stem()?.to_str());
    Grammar::of(path) == Some(Grammar::Python) && stems.any(|stem| RUNNERS_MODULES.contains(&stem))
}

fn orders_a_set(line: &str) -> bool {
    static ORDERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(\blist|\btuple|\.join)\(\s*(\{[^:]*\}|(frozen)?set\()").expect("a valid pattern")
    });
    ORDERS.is_match(line)
}
