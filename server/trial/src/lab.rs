//! All that one repair needs to run tests: a snapshot, a runner, a sandbox and a pool of trial trees.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use regreen_syntax::Grammar;
use serde_json::{Value as Json, json};

use crate::process::Process;
use crate::runner::Detected;
use crate::sandbox::Confinement;
use crate::spare::Spare;
use crate::toolchain::{self, Toolchain};
use crate::tree::TrialTree;
use crate::{Cancel, Error, Result, Runner, Sandbox, Settings, Snapshot, Workspace, runner, timed};

/// Keys for model providers never reach a test. The rest point at folders that are out of its reach.
const WITHHELD: &[&str] = &[
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "GEMINI_API_KEY",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_RUNTIME_DIR",
];

/// Those that no test gets.
pub fn withheld_variables(settings: &Settings) -> impl Iterator<Item = &str> {
    let all = WITHHELD.iter().copied().chain(settings.withheld.iter().map(String::as_str));
    all.filter(|name| {
        !settings.lent.variables.iter().any(|it| it == name) && !settings.env.contains_key(*name)
    })
}

pub struct Lab {
    /// First, so that it ends before its tree is given up.
    pub(crate) spare: Mutex<Option<Spare>>,
    workspace: Workspace,
    snapshot: Snapshot,
    runner: Arc<dyn Runner>,
    pub(crate) toolchain: Option<Arc<dyn Toolchain>>,
    sandbox: Sandbox,
    /// Lent read-only from outside the root.
    pub(crate) readable: Vec<PathBuf>,
    trees_in_use: Arc<Mutex<BTreeSet<usize>>>,
    others: Vec<Lab>,
    out_of_reach: Vec<String>,
}

impl Lab {
    pub fn open(workspace: Workspace, cache: &Path, cancel: &Cancel) -> Result<Self> {
        let family = toolchain::family_of(&workspace);
        let (snapshot, sandbox, runner) = std::thread::scope(|scope| {
            let runner = scope.spawn(|| {
                timed(format_args!("find the runner"), || runner::detect(&workspace, family, cache, cancel))
            });
            let sandbox = Sandbox::detect(&workspace.settings);
            let snapshot = timed(format_args!("snapshot"), || Snapshot::take(&workspace, cache, cancel));
            (snapshot, sandbox, runner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        crate::check_room(cache)?;
        Ok(Self::new(workspace, snapshot?, sandbox?, runner?))
    }

    fn new(
        workspace: Workspace,
        snapshot: Snapshot,
        sandbox: Sandbox,
        (runner, toolchain): Detected,
    ) -> Self {
        let lent = workspace.settings.lent.files.iter().map(|it| workspace.placed(it));
        let mut readable = sandbox.readable(&workspace, runner.readable().into_iter().chain(lent).collect());
        readable.retain(|path| match path.strip_prefix(&workspace.root) {
            Ok(inside) => {
                let top = inside.iter().next().map(Path::new);
                workspace.lone_files.is_some() && top.is_some_and(|top| !snapshot.listing.contains_key(top))
            }
            Err(_) => true,
        });
        readable.extend(snapshot.linked.iter().map(|path| workspace.root.join(path)));
        let sandbox = if runner.talks_to_itself() { sandbox.with_own_ports() } else { sandbox };
        let (spare, trees_in_use, others, out_of_reach) = Default::default();
        Self {
            spare,
            workspace,
            snapshot,
            runner,
            toolchain,
            sandbox,
            readable,
            trees_in_use,
            others,
            out_of_reach,
        }
    }

    /// Readies the project's suites in other languages, on the same snapshot.
    pub fn with_the_other_suites(mut self, cache: &Path, cancel: &Cancel) -> Result<Self> {
        for family in toolchain::other_families(&self.workspace, &self.snapshot) {
            // The arguments and the runner in the settings are for the language that they were written for.
            let mut workspace = Workspace { focus: None, grafts: Vec::new(), ..self.workspace.clone() };
            if family != self.workspace.usual_family() {
                workspace.settings.test_args.clear();
            }
            match runner::detect(&workspace, family, cache, cancel) {
                Ok(runner) => {
                    let other =
                        Self::new(workspace, self.snapshot.seen_as(family), self.sandbox.clone(), runner);
                    self.others.push(Self { trees_in_use: Arc::clone(&self.trees_in_use), ..other });
                }
                Err(error @ (Error::Cancelled | Error::Package { .. })) => return Err(error),
                Err(error) => self.out_of_reach.push(format!("The {family:?} suite was not run: {error}")),
            }
        }
        Ok(self)
    }

    /// The project's further suites. Each gates every patch.
    pub fn others(&self) -> &[Lab] {
        &self.others
    }

    /// Why each of its remaining suites cannot run on this machine, with or without regreen.
    pub fn out_of_reach(&self) -> &[String] {
        &self.out_of_reach
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn runner(&self) -> &dyn Runner {
        &*self.runner
    }

    /// Whether regreen's own code runs inside the test process, which is so for Python.
    pub fn has_runtime(&self) -> bool {
        self.runner.argv().is_some()
    }

    pub fn require_a_runtime(&self) -> Result<()> {
        let problem = || {
            match self.commands() {
            Some(_) => "Specs, cases and `update-test` need a runner that regreen knows, and these tests run with the `[command]` of regreen.toml. `regreen repair` and `regreen gate` work here.".into(),
            None => format!("`update-test` needs pytest or unittest, and these tests run with {}. Edit the test yourself.", self.runner.name()),
        }
        };
        if self.has_runtime() { Ok(()) } else { Err(Error::Usage(problem())) }
    }

    /// Whether it can run specs and cases, and compare candidates on new inputs.
    pub fn has_a_worker(&self) -> bool {
        self.has_runtime() || self.toolchain.is_some()
    }

    /// The language of a runner that is driven from outside, and has a worker.
    pub fn toolchain(&self) -> Option<Grammar> {
        self.toolchain.as_ref().map(|it| it.family())
    }

    /// Whether a batch of candidates costs a build.
    pub fn builds_batches(&self) -> bool {
        self.toolchain().is_some_and(|it| it != Grammar::JavaScript)
    }

    /// Whether a worker can start only once the whole suite has run.
    pub fn needs_a_cold_run_first(&self) -> bool {
        self.toolchain.as_ref().is_some_and(|it| it.needs_a_cold_run_first())
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// The lowest-numbered free tree: it is the likeliest to have warm build caches.
    pub(crate) fn lend_tree(&self) -> TrialTree<'_> {
        let mut in_use = self.trees_in_use.lock().unwrap_or_else(PoisonError::into_inner);
        let number = (0..).find(|number| !in_use.contains(number)).unwrap_or_default();
        in_use.insert(number);
        TrialTree::new(self, number)
    }

    pub(crate) fn give_back(&self, number: usize) {
        self.trees_in_use.lock().unwrap_or_else(PoisonError::into_inner).remove(&number);
    }

    /// The places in a trial tree over which something is mounted, or which lead to such a place.
    pub(crate) fn mount_points(&self) -> impl Iterator<Item = PathBuf> {
        self.readable.iter().filter_map(|path| {
            let inside = path.strip_prefix(&self.workspace.root).ok()?;
            let unlisted =
                inside.ancestors().filter(|p| *p != Path::new("") && !self.snapshot.listing.contains_key(*p));
            unlisted.last().map(Path::to_owned)
        })
    }

    /// Starts the runner in `tree` and hands it `job`. With a seed, hashing is the same in every run.
    pub(crate) fn launch(
        &self,
        tree: &TrialTree,
        job: Json,
        seed: Option<u64>,
        cancel: &Cancel,
    ) -> Result<Process> {
        self.require_a_runtime()?;
        let mut command =
            self.confined(&self.runner.argv().unwrap_or_default(), tree, &self.readable, &[])?;
        self.runner.prepare(&mut command, seed);
        command.envs(job["hash_seed"].as_u64().map(|seed| ("PYTHONHASHSEED", seed.to_string())));
        let mut process = Process::start(command, cancel)?;
        process.send(&self.complete(tree, job)?);
        Ok(process)
    }

    /// A command in the sandbox, with the tests' environment.
    pub(crate) fn confined(
        &self,
        argv: &[OsString],
        tree: &TrialTree,
        readable: &[PathBuf],
        writable: &[PathBuf],
    ) -> Result<Command> {
        let confinement = Confinement {
            root: &self.workspace.root,
            tree: &tree.folder,
            scratch: &tree.scratch,
            readable,
            writable,
        };
        let mut command = self.sandbox.command(argv, &confinement)?;
        for name in withheld_variables(&self.workspace.settings) {
            command.env_remove(name);
        }
        command.envs(&self.workspace.settings.env);
        Ok(command)
    }

    /// Adds to a job what every job says.
    pub(crate) fn complete(&self, tree: &TrialTree, job: Json) -> Result<Json> {
        let inode = std::fs::metadata(&tree.folder).map_err(Error::io("open", &tree.folder))?.ino();
        let mut whole = json!({
            "runner": self.runner.name(),
            "root": self.workspace.root.to_string_lossy(),
            "tree_inode": inode,
            "linked": self.snapshot.linked,
            "args": self.workspace.settings.test_args,
            "numbered": self.workspace.numbered,
            "only": null,
            "is_the_suite": false,
        });
        if let (Some(whole), Json::Object(job)) = (whole.as_object_mut(), job) {
            whole.extend(job);
        }
        Ok(whole)
    }
}
