//! Where a backend runs tests: a snapshot, a sandbox and a pool of trial trees.

mod tree;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use regreen_core::{Result, Settings};
use regreen_sandbox::{Confinement, Sandbox};
use regreen_workspace::{Change, Snapshot, Workspace};

use crate::runner::Runner;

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
    /// Fills a new trial tree with what the user's own runs have compiled.
    pub seed_a_tree: Option<fn(&Lab, &Path, &[Change])>,
}

impl Lab {
    pub fn new(workspace: Workspace, snapshot: Snapshot, sandbox: Sandbox, runner: &dyn Runner) -> Self {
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
        Self { workspace, snapshot, sandbox, readable, kept_folder: None, seed_a_tree: None }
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
        let mut command = self.sandbox.command(argv, &confinement)?;
        for name in withheld_variables(&self.workspace.settings) {
            command.env_remove(name);
        }
        command.envs(&self.workspace.settings.env);
        Ok(command)
    }
}
