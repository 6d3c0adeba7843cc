//! Where a backend runs tests: a snapshot, a sandbox and a pool of trial trees.

mod postgres;
mod tree;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use regreen_audit::is_test_file;
use regreen_core::{Result, Settings};
use regreen_sandbox::{Confinement, Sandbox};
use regreen_workspace::{Change, Snapshot, Workspace};

use crate::conventions::starts_a_server;
use crate::runner::Runner;

pub use postgres::{private_database, refused_port};
pub use tree::TrialTree;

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
    // Git sets these for its hooks. With them, a test's own `git` would work on the user's repository.
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
];

/// Those that no test gets.
pub fn withheld_variables(settings: &Settings) -> impl Iterator<Item = &str> {
    let all = WITHHELD.iter().copied().chain(settings.withheld.iter().map(String::as_str));
    all.filter(|name| {
        !settings.lent.variables.iter().any(|it| it == name) && !settings.env.contains_key(*name)
    })
}

pub struct Lab {
    workspace: Workspace,
    snapshot: Snapshot,
    sandbox: Sandbox,
    /// Lent read-only from outside the root.
    pub readable: Vec<PathBuf>,
    /// A folder of a trial tree that outlasts a reset.
    pub kept_folder: Option<&'static str>,
    /// A name at the top of a trial tree that leads to the folder of that name in [`TrialTree::kept`].
    pub build_folder: Option<&'static str>,
    /// Fills a new trial tree with what the user's own runs have compiled.
    pub seed_a_tree: Option<fn(&Lab, &Path, &[Change])>,
}

impl Lab {
    pub fn new(workspace: Workspace, snapshot: Snapshot, sandbox: Sandbox, runner: &dyn Runner) -> Self {
        let lent = workspace.settings.lent.files.iter().map(|it| workspace.placed(it));
        let database =
            workspace.database.iter().flat_map(|it| [it.programs.join(".."), it.folder.path().into()]);
        let needed = runner.readable().into_iter().chain(lent).chain(database);
        let mut readable = sandbox.readable(&workspace, needed.collect());
        readable.retain(|path| match path.strip_prefix(&workspace.root) {
            Ok(inside) => {
                let top = inside.iter().next().map(Path::new);
                workspace.lone_files.is_some() && top.is_some_and(|top| !snapshot.listing.contains_key(top))
            }
            Err(_) => true,
        });
        readable.extend(snapshot.linked.iter().map(|path| workspace.root.join(path)));
        let has_own_ports =
            runner.talks_to_itself() || (!sandbox.level().mounts() && tests_start_a_server(&snapshot));
        let sandbox = if has_own_ports { sandbox.with_own_ports() } else { sandbox };
        Self {
            workspace,
            snapshot,
            sandbox,
            readable,
            kept_folder: None,
            build_folder: None,
            seed_a_tree: None,
        }
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// The lowest-numbered free tree: it is the likeliest to have warm build caches.
    pub fn lend_tree(self: &Arc<Self>) -> TrialTree {
        TrialTree::new(self, self.snapshot.slot.take_a_number())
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

    /// A command in the sandbox, with the tests' environment.
    pub fn confined(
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
        let with_a_database = self.workspace.database.as_ref().map(|it| postgres::around(it, argv));
        let mut command = self.sandbox.command(with_a_database.as_deref().unwrap_or(argv), &confinement)?;
        for name in withheld_variables(&self.workspace.settings) {
            command.env_remove(name);
        }
        command.envs(&self.workspace.settings.env);
        Ok(command)
    }
}

fn tests_start_a_server(snapshot: &Snapshot) -> bool {
    let tests =
        snapshot.files().map(|it| it.0).filter(|it| is_test_file(it) && snapshot.language_of(it).is_some());
    tests.filter_map(|it| snapshot.source(it).ok()).any(|it| starts_a_server(&it.text))
}
