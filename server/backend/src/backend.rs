//! One suite of one project, whatever its language.

use std::path::Path;
use std::sync::Arc;

use regreen_core::{Action, Cancel, Error, Result, Settings, TestInfo, listed};
use regreen_sandbox::Sandbox;
use regreen_workspace::{Change, Snapshot, Workspace};
use serde_json::Value as Json;

use crate::conventions::is_data;
use crate::lab::Lab;
use crate::reports::Coverage;
use crate::run::{Job, Run, Watcher};
use crate::runner::Runner;
use crate::selector::Selector;
use crate::worker::{Mistake, Scenarios, Worker};

/// What the engine may ask of a test runner. An ability that not every runner has is an `Option`.
pub trait Backend: Send + Sync {
    fn lab(&self) -> &Arc<Lab>;
    fn runner(&self) -> &dyn Runner;
    fn costs(&self) -> Costs;
    fn role_of(&self, path: &str) -> FileRole;
    fn name_check(&self) -> NameCheck;

    /// Runs tests in a fresh process. This is the only source of verdicts.
    fn run(&self, job: &Job, watcher: &mut dyn Watcher, cancel: &Cancel) -> Result<Run>;

    /// Whether [`Self::new_type_error`] could find any.
    fn may_have_type_errors(&self) -> bool {
        false
    }

    /// The check that a run makes of a job's changes where the runner itself checks no types. It runs no test.
    fn new_type_error(&self, _job: &Job, _cancel: &Cancel) -> Result<Option<String>> {
        Ok(None)
    }

    /// Without workers there are no scenarios, and each candidate costs a cold run.
    fn workers(&self) -> Option<&dyn Workers> {
        None
    }

    /// The lines that these tests run, for a backend without workers. It may stop early, but not before the first.
    fn coverage(&self, _tests: &[&TestInfo], _cancel: &Cancel) -> Result<Coverage> {
        Ok(Coverage::new())
    }

    /// A quicker way to import a candidate afresh than [`Self::run`]. It is for screening, never for a gate.
    fn fork_server(&self, _cancel: &Cancel) -> Option<Box<dyn ForkServer>> {
        None
    }

    /// Starts the runner now, so that the next cold run of a patch need not wait for that.
    fn start_a_spare(&self, _cancel: &Cancel) {}

    fn hash_order(&self) -> Option<&'static HashOrder> {
        None
    }

    /// Whether a file of tests may be patched when the failing tests run no other file.
    fn mixes_tests_and_code(&self) -> bool {
        true
    }

    /// For `regreen eval`: puts a question to the runtime's judge of patches. `None` if the backend has none.
    fn ask_the_judge(&self, _job: &Job, _request: Json, _cancel: &Cancel) -> Result<Option<Json>> {
        Ok(None)
    }

    /// What the gate `compile` has shown once it has passed.
    fn describe_compiling(&self, changes: &[Change]) -> String {
        let paths = changes.iter().map(|it| &it.path);
        let sources: Vec<_> = paths.filter(|path| self.snapshot().language_of(path).is_some()).collect();
        if sources.is_empty() { "no source changes".into() } else { format!("{} compiled", listed(&sources)) }
    }

    fn workspace(&self) -> &Workspace {
        self.lab().workspace()
    }

    fn settings(&self) -> &Settings {
        &self.workspace().settings
    }

    /// Whether two runs can go on at once, whatever their tests share.
    fn runs_side_by_side(&self) -> bool {
        self.settings().jobs() > 1 && self.sandbox().separates_runs()
    }

    fn snapshot(&self) -> &Snapshot {
        self.lab().snapshot()
    }

    fn sandbox(&self) -> &Sandbox {
        self.lab().sandbox()
    }

    /// Starts a worker on these files of tests, with `changes` on top of the snapshot.
    fn worker(
        &self,
        files: &[String],
        changes: Vec<Change>,
        seed: u64,
        cancel: &Cancel,
    ) -> Result<Box<dyn Worker>> {
        self.require_workers()?.start(files, changes, seed, cancel)
    }

    /// Whether its workers have an [`Inspector`].
    fn can_inspect(&self) -> bool {
        self.workers().is_some_and(Workers::can_inspect)
    }

    fn require_workers(&self) -> Result<&dyn Workers> {
        let problem = "Specs, cases and `update-test` need a runner that regreen knows, and these tests run with the \
            `[command]` of regreen.toml. `regreen repair` and `regreen gate` work here.";
        self.workers().ok_or_else(|| Error::Usage(problem.into()))
    }
}

/// Starting warm workers, and writing scenarios as the runner's own tests.
pub trait Workers {
    /// Starts a worker on these files of tests, with `changes` on top of the snapshot.
    fn start(
        &self,
        files: &[String],
        changes: Vec<Change>,
        seed: u64,
        cancel: &Cancel,
    ) -> Result<Box<dyn Worker>>;

    /// Whether its workers have an [`Inspector`].
    fn can_inspect(&self) -> bool;

    /// Whether a step changes what the other scenarios in its test file see.
    fn affects_its_file(&self, _step: &Action) -> bool {
        false
    }

    /// Where the runner would find a new file of tests. `stem` is in lower case, with underscores.
    fn test_file_beside(&self, beside: &str, stem: &str) -> String;

    /// The text of a test file at `path` that holds the scenarios, for people to keep.
    fn export(&self, scenarios: &Scenarios, path: &Path, cancel: &Cancel) -> Result<Result<String, Mistake>>;

    /// Makes the scenarios tests of `workspace` that only its trial trees have, and names them.
    fn add_as_tests(
        &self,
        scenarios: &Scenarios,
        workspace: &mut Workspace,
        cancel: &Cancel,
    ) -> Result<Result<Vec<Selector>, Mistake>>;
}

pub trait ForkServer: Send {
    fn run(&mut self, job: &Job, watcher: &mut dyn Watcher) -> Result<Run>;
}

/// Finds the backends of a project.
pub trait Detector: Send + Sync {
    /// Takes a snapshot, and opens the suite that the workspace is focused on.
    fn open(&self, workspace: Workspace, cache: &Path, cancel: &Cancel) -> Result<Arc<dyn Backend>>;

    /// Opens the project's suites in other languages, on the same snapshot.
    fn open_others(&self, first: &dyn Backend, cache: &Path, cancel: &Cancel) -> Result<OtherSuites>;
}

#[derive(Default)]
pub struct OtherSuites {
    pub backends: Vec<Arc<dyn Backend>>,
    /// Why each further suite cannot run on this machine, with or without regreen.
    pub unavailable: Vec<String>,
}

/// What the engine chooses its order of work by. None of it is measured, so load changes no decision.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    pub cold_run: ColdRun,
    /// Each batch of candidates takes a build.
    pub builds_batches: bool,
    /// Its worker holds the compiler, so that such a build takes far less than a cold run.
    pub builds_quickly: bool,
    /// A further file of tests costs a worker little.
    pub loads_files_cheaply: bool,
    /// A worker that is given many files of tests can hold them in one process, at some risk that they then differ.
    pub can_share_a_process: bool,
    /// A run of one file of tests takes in all that share a process with it in the suite.
    pub runs_whole_processes: bool,
    /// A worker is made from what a run of the whole suite leaves.
    pub worker_follows_the_suite: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColdRun {
    /// The runner starts quickly, lists its tests before it runs any, and reports each as it ends. A worker lists
    /// them too, and describes a failure as a cold run does.
    Streamed,
    /// The runner can leave tests out, but may build first, and names its tests only once it is over.
    Batched,
    /// The runner runs the whole suite, whatever is asked for.
    WholeSuite,
}

/// What a file is to a suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    Source,
    Test,
    /// Data, a template, a query or an application's settings.
    Data,
    /// It could change what is built or reported.
    Build,
    /// A new file here would take the place of a part of the runner.
    Runner,
    Other,
}

/// How the names that a patch adds are shown to exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameCheck {
    /// A cold run looks up those in [`Job::ground`].
    LookedUp,
    Compiled,
    /// Why they are not.
    Unchecked(&'static str),
}

/// For a language whose sets have another order in each run.
pub struct HashOrder {
    /// The variable of the environment that fixes the order.
    pub variable: &'static str,
    /// Whether a line makes a sequence of a set.
    pub orders_a_set: fn(&str) -> bool,
    pub remedy: &'static str,
}

impl Costs {
    /// Whether a worker needs about as long as a cold run for its first verdict on new code.
    pub fn builds_slowly(self) -> bool {
        self.builds_batches && !self.builds_quickly
    }

    pub fn is_streamed(self) -> bool {
        self.cold_run == ColdRun::Streamed
    }

    pub fn is_batched(self) -> bool {
        self.cold_run == ColdRun::Batched
    }

    pub fn is_whole_suite(self) -> bool {
        self.cold_run == ColdRun::WholeSuite
    }
}

impl HashOrder {
    /// The entry of [`Job::env`] for one order.
    pub fn fixed_by(&self, seed: u32) -> (String, String) {
        (self.variable.into(), seed.to_string())
    }

    /// The seed of the order in the workers that were started with `seed`.
    pub fn seed_of_workers(seed: u64) -> u32 {
        (seed % u64::from(u32::MAX)) as u32 + 1
    }
}

impl NameCheck {
    pub const NOWHERE: Self = Self::Unchecked("names are looked up only in Python and in compiled languages");
}

impl FileRole {
    /// For a runner that is driven from outside. There, any file that is neither source nor a document could change
    /// what is built.
    pub fn under_a_build(snapshot: &Snapshot, path: &str) -> Self {
        const SCRIPTS: [&str; 5] = ["build.rs", "build.zig", "mix.exs", "Package.swift", "setup.py"];
        const DOCUMENTS: [&str; 3] = [".md", ".rst", ".adoc"];
        match snapshot.language_of(path) {
            _ if SCRIPTS.iter().any(|it| Path::new(path).ends_with(it)) => Self::Build,
            None if DOCUMENTS.iter().any(|it| path.ends_with(it)) => Self::Other,
            None if is_data(path) && !is_named_by_a_manifest(snapshot, path) => Self::Data,
            None => Self::Build,
            Some(language) if language.is_test_path(path) || regreen_audit::out_of_scope(path).is_some() => {
                Self::Test
            }
            Some(_) if is_a_helper_of_tests(snapshot, path) => Self::Test,
            Some(_) => Self::Source,
        }
    }
}

/// Such a file may be a runner's settings under another name.
fn is_named_by_a_manifest(snapshot: &Snapshot, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let manifests =
        snapshot.files().map(|it| it.0).filter(|it| regreen_audit::is_manifest(it) && !it.contains("lock"));
    manifests.filter_map(|it| snapshot.content(it)).any(|it| String::from_utf8_lossy(&it).contains(name))
}

/// Go shares helpers between packages in files that are named like source. A patch there could blunt an assertion.
fn is_a_helper_of_tests(snapshot: &Snapshot, path: &str) -> bool {
    let is_named_so =
        path.ends_with(".go") && ["test", "assert", "must", "check"].iter().any(|it| path.contains(it));
    is_named_so
        && snapshot
            .source(path)
            .is_ok_and(|it| ["*testing.T", "testing.TB"].iter().any(|word| it.text.contains(word)))
}
