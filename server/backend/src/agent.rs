//! Running a coding agent in a trial tree. It has the network and its login, and no way into the project.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use regreen_core::{Cancel, Error, Program, Result};
use regreen_sandbox::{Confinement, Level, Process, installed};
use regreen_workspace::{Entry, is_copy_of, remove_all};
use walkdir::WalkDir;

use crate::lab::Lab;

/// Gives the command its task on standard input, and the suspect files as its arguments.
const LAUNCHER: &str = r#"command=$1; shift; exec /bin/sh -c "$command" agent "$@" <"$REGREEN_TASK""#;
const LARGEST_FILE: u64 = 2 << 20;

pub struct AgentJob<'v> {
    pub task: &'v str,
    pub suspects: &'v [String],
    /// Which of the project's files its tree has.
    pub may_see: &'v (dyn Fn(&str) -> bool + Sync),
    pub until: Instant,
}

/// What an agent left behind.
pub struct AgentResult {
    /// Each file that differs from the snapshot, with its content unless it is gone, too large or no plain file.
    pub changed: Vec<(String, Option<Vec<u8>>)>,
    /// `None` if it was stopped.
    pub status: Option<i32>,
    /// The last that it printed.
    pub output: String,
}

impl Lab {
    pub fn run_agent(
        self: &Arc<Self>,
        program: &Program,
        job: &AgentJob,
        cancel: &Cancel,
    ) -> Result<AgentResult> {
        let (root, level) = (&self.workspace().root, self.sandbox().level());
        check(program, root, level)?;
        let tree = self.lend_tree();
        tree.reset(&[], cancel)?;
        let is_hidden = |path: &Path| !path.to_str().is_some_and(job.may_see);
        let listed = self.snapshot().listing.iter().filter(|(_, entry)| !matches!(entry, Entry::Folder));
        let (hidden, seen): (Vec<&PathBuf>, Vec<_>) =
            listed.map(|(path, _)| path).partition(|path| is_hidden(path));
        // Bytecode holds all the constants of the file that it was made from.
        let bytecode = hidden.iter().map(|path| path.with_file_name("__pycache__"));
        for path in hidden.iter().map(|path| (*path).clone()).chain(bytecode) {
            remove_all(&tree.folder.join(&path)).map_err(Error::io("remove", &path))?;
        }
        let task = tree.scratch.join("task.md");
        let prepare =
            || remove_all(&task).and(fs::create_dir_all(&tree.scratch)).and(fs::write(&task, job.task));
        prepare().map_err(Error::io("write", &task))?;

        let mut online = self.workspace().clone();
        online.settings.network = true;
        let mut readable =
            self.sandbox().readable(&online, [installed(&program.command), program.reads.clone()].concat());
        readable
            .retain(|path| !path.starts_with(root) && !program.login.iter().any(|it| path.starts_with(it)));
        // Of what the tests are lent inside the project, it gets only their environment.
        let is_lent = |path: &&PathBuf| !path.starts_with(root) || path.join("bin/python").exists();
        readable.extend(self.readable.iter().filter(is_lent).cloned().chain([task.clone()]));
        let confinement = Confinement {
            root,
            tree: &tree.folder,
            scratch: &tree.scratch,
            readable: &readable,
            writable: &program.login,
        };
        let argv = ["/bin/sh", "-c", LAUNCHER, "agent", &program.command].map(String::from);
        let argv: Vec<OsString> = argv.iter().chain(job.suspects).map(OsString::from).collect();
        let mut command = self.sandbox().online().command(&argv, &confinement)?;
        command.env("REGREEN_TASK", &task).envs(std::env::home_dir().map(|home| ("HOME", home)));
        command.env(
            "XDG_CACHE_HOME",
            if level.mounts() { "/tmp/.cache".into() } else { tree.scratch.join("tmp") },
        );

        let mut process = Process::start(command, cancel)?;
        process.wait(job.until)?;
        let (status, output) = (process.exit_status(), process.last_words());
        drop(process);
        let changed = self.differences(&tree.folder, &seen);
        // A reset would keep the bytecode that it has left, and a gate must not run that.
        remove_all(&tree.folder).map_err(Error::io("remove", &tree.folder))?;
        Ok(AgentResult { changed, status, output })
    }

    /// Follows no link, whatever the agent has planted.
    fn differences(&self, tree: &Path, seen: &[&PathBuf]) -> Vec<(String, Option<Vec<u8>>)> {
        let snapshot = self.snapshot();
        let is_litter = |entry: &walkdir::DirEntry| {
            let path = entry.path().strip_prefix(tree).unwrap_or(entry.path());
            let is_new_folder =
                entry.depth() > 0 && entry.file_type().is_dir() && !snapshot.listing.contains_key(path);
            let name = entry.file_name().to_string_lossy();
            is_new_folder
                && (name.starts_with('.')
                    || name == "__pycache__"
                    || entry.path().join("pyvenv.cfg").exists())
        };
        let mut unseen: std::collections::BTreeSet<&Path> = seen.iter().map(|path| path.as_path()).collect();
        let mut changed = Vec::new();
        for entry in
            WalkDir::new(tree).sort_by_file_name().into_iter().filter_entry(|it| !is_litter(it)).flatten()
        {
            let (Ok(path), Ok(now)) = (entry.path().strip_prefix(tree), entry.metadata()) else { continue };
            let before = snapshot.listing.get(path);
            let is_the_same = match before {
                Some(Entry::File(before)) => is_copy_of(&now, before),
                Some(Entry::Link(_)) => now.is_symlink(),
                _ => false,
            };
            if !now.is_dir() && unseen.remove(path) | before.is_none() && !is_the_same {
                let content =
                    (now.is_file() && now.len() <= LARGEST_FILE).then(|| fs::read(entry.path()).ok());
                let content = content.flatten();
                if content.is_none() || content != fs::read(snapshot.folder.join(path)).ok() {
                    changed.push((path.to_string_lossy().into_owned(), content));
                }
            }
        }
        changed.extend(unseen.into_iter().map(|path| (path.to_string_lossy().into_owned(), None)));
        changed
    }
}

fn check(program: &Program, root: &Path, level: Level) -> Result<()> {
    let overlaps = |path: &&PathBuf| {
        path.canonicalize().is_ok_and(|path| root.starts_with(&path) || path.starts_with(root))
    };
    match program.login.iter().find(overlaps) {
        _ if level == Level::Copy => Err(Error::Usage(
            "Without a sandbox an agent could write to the project, so none was run. Install bubblewrap."
                .into(),
        )),
        Some(path) => Err(Error::Usage(format!(
            "The agent's login {} would let it write to the project, so it was not run. Name a narrower `login`.",
            path.display()
        ))),
        None => Ok(()),
    }
}
