//! Running a coding agent in a trial tree. It has the network and its login, and no way into the project.

mod acp;
mod tools;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use regreen_core::{Cancel, Error, Program, Result};
use regreen_sandbox::{Confinement, Level, Process, installed};
use regreen_workspace::{Entry, is_copy_of, remove_all};
use walkdir::WalkDir;

use crate::lab::{Lab, TrialTree};
use tools::ToolServer;

pub use tools::AgentTool;

/// Gives the command its task on standard input, and the suspect files as its arguments.
const LAUNCHER: &str = r#"command=$1; shift; exec /bin/sh -c "$command" agent "$@" <"$REGREEN_TASK""#;
/// Joins the command's standard input and output to the process's channel.
const ACP_LAUNCHER: &str = r#"exec /bin/sh -c "$1" agent <&3 >&3 3>&-"#;
const LARGEST_FILE: u64 = 2 << 20;
const LOOK_EVERY: Duration = Duration::from_millis(500);

/// Each file that differs from the snapshot, with its content unless it is gone, too large or no plain file.
pub type Changed = Vec<(String, Option<Vec<u8>>)>;

pub struct AgentJob<'v> {
    pub task: &'v str,
    pub suspects: &'v [String],
    /// Which of the project's files its tree has.
    pub may_see: &'v (dyn Fn(&str) -> bool + Sync),
    /// Answers a call, given the changes so far.
    pub answer: &'v (dyn Fn(AgentTool, &Changed) -> Result<String, String> + Sync),
    /// Counts those that it tells of.
    pub steps: &'v AtomicUsize,
    pub until: Instant,
}

/// What an agent left behind.
pub struct AgentResult {
    pub changed: Changed,
    /// What went wrong and the remedy, to follow its name.
    pub problem: Option<String>,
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
        let program_of_ours =
            std::env::current_exe().map_err(Error::io("find", Path::new("regreen's own program")))?;
        let tools =
            ToolServer::open(&tree.folder, &program_of_ours).map_err(Error::io("write to", &tree.folder))?;
        let mut process = Process::start(self.agents_command(program, job, &tree, program_of_ours)?, cancel)?;
        let done = Cancel::default();
        let result = std::thread::scope(|scope| {
            let _done = done.on_drop();
            scope.spawn(|| {
                tools.serve(|tool| (job.answer)(tool, &self.differences(&tree.folder, &seen)), &done)
            });
            attend(&mut process, program, job, if level.mounts() { root } else { &tree.folder })
        });
        drop(process);
        let changed = self.differences(&tree.folder, &seen);
        // A reset would keep the bytecode that it has left, and a gate must not run that.
        remove_all(&tree.folder).map_err(Error::io("remove", &tree.folder))?;
        Ok(AgentResult { changed, ..result? })
    }

    fn agents_command(
        &self,
        program: &Program,
        job: &AgentJob,
        tree: &TrialTree,
        ours: PathBuf,
    ) -> Result<Command> {
        let (root, task) = (&self.workspace().root, tree.scratch.join("task.md"));
        let prepare =
            || remove_all(&task).and(fs::create_dir_all(&tree.scratch)).and(fs::write(&task, job.task));
        prepare().map_err(Error::io("write", &task))?;

        let mut online = self.workspace().clone();
        online.settings.network = true;
        let mut readable = self
            .sandbox()
            .readable(&online, [installed(&program.command), program.reads.clone(), vec![ours]].concat());
        readable
            .retain(|path| !path.starts_with(root) && !program.login.iter().any(|it| path.starts_with(it)));
        // Of what the tests are lent inside the project, it gets only their packages.
        let is_lent = |path: &&PathBuf| {
            !path.starts_with(root) || path.join("bin/python").exists() || path.ends_with("node_modules")
        };
        readable.extend(self.readable.iter().filter(is_lent).cloned().chain([task.clone()]));
        let (folder, scratch) = (&tree.folder, &tree.scratch);
        let confinement =
            Confinement { root, tree: folder, scratch, readable: &readable, writable: &program.login };
        let launcher = if program.speaks_acp { ACP_LAUNCHER } else { LAUNCHER };
        let argv = ["/bin/sh", "-c", launcher, "agent", &program.command].map(String::from);
        let argv: Vec<OsString> = argv.iter().chain(job.suspects).map(OsString::from).collect();
        let mut command = self.sandbox().online().command(&argv, &confinement)?;
        command.env("REGREEN_TASK", &task).envs(std::env::home_dir().map(|home| ("HOME", home)));
        command.envs(path_without_links().map(|path| ("PATH", path)));
        let cache = if self.sandbox().level().mounts() { "/tmp/.cache".into() } else { scratch.join("tmp") };
        command.env("XDG_CACHE_HOME", &cache).env("npm_config_cache", cache.join("npm"));
        for name in &program.withheld {
            command.env_remove(name);
        }
        Ok(command)
    }

    /// Follows no link, whatever the agent has planted.
    fn differences(&self, tree: &Path, seen: &[&PathBuf]) -> Changed {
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

/// Until it has ended, or the time is up. `folder` is where it sees its tree.
fn attend(process: &mut Process, program: &Program, job: &AgentJob, folder: &Path) -> Result<AgentResult> {
    if program.speaks_acp {
        let acp::Session { has_ended, problem, said } = acp::converse(process, job, folder)?;
        let status = if has_ended { Some(0) } else { process.exit_status() };
        let output = if said.trim().is_empty() { process.last_words() } else { said };
        return Ok(AgentResult { changed: Vec::new(), problem, status, output });
    }
    let mut problem = None;
    while problem.is_none()
        && process.exit_status().is_none()
        && !process.has_flooded()
        && Instant::now() < job.until
    {
        process.wait(job.until.min(Instant::now() + LOOK_EVERY))?;
        if program.lacks_a_login.is_some_and(|words| process.has_printed(words)) {
            problem = Some("has no key. Put one in its own settings or in your environment: a project's .env is hidden from it.".into());
        }
    }
    Ok(AgentResult {
        changed: Vec::new(),
        problem,
        status: process.exit_status(),
        output: process.last_words(),
    })
}

/// Version managers such as fnm put a link on `PATH`, from which a program's own relative links lead nowhere
/// once it is lent as a folder.
fn path_without_links() -> Option<OsString> {
    let real =
        |folder: PathBuf| if folder.is_absolute() { folder.canonicalize().unwrap_or(folder) } else { folder };
    std::env::join_paths(std::env::split_paths(&std::env::var_os("PATH")?).map(real)).ok()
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
