//! A trial tree as a place in which a toolchain's commands run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use regreen_core::{Cancel, Error, Result, folder_of, path_in};
use regreen_sandbox::{Process, Received};

use super::LONGEST_BUILD;
use crate::lab::{Lab, TrialTree};
use crate::reports::Paths;

pub struct WorkDir {
    pub lab: Arc<Lab>,
    pub tree: TrialTree,
    /// The same for all the trees of this snapshot.
    pub shared: PathBuf,
    /// The same for all the project's snapshots, which may use it at once.
    pub common: PathBuf,
    pub cancel: Cancel,
    /// What the job adds to every command's environment.
    pub(super) env: Vec<(String, String)>,
}

/// A program to run.
#[derive(Clone, Default)]
pub struct Call {
    pub argv: Vec<OsString>,
    /// From the root.
    pub folder: String,
    pub env: Vec<(String, OsString)>,
}

impl Call {
    pub fn new(program: impl Into<OsString>, folder: &str) -> Self {
        Self { argv: vec![program.into()], folder: folder.into(), env: Vec::new() }
    }

    pub fn args<A: Into<OsString>>(mut self, arguments: impl IntoIterator<Item = A>) -> Self {
        self.argv.extend(arguments.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// As a user would run it, from the root.
    pub fn plain(&self) -> std::process::Command {
        let mut command =
            std::process::Command::new(if self.folder.is_empty() { &*self.argv[0] } else { "sh".as_ref() });
        if !self.folder.is_empty() {
            command.args(["-c", r#"cd "./$0" && exec "$@""#, &self.folder]).arg(&self.argv[0]);
        }
        command.args(&self.argv[1..]);
        command
    }
}

impl WorkDir {
    pub fn new(lab: &Arc<Lab>, cancel: &Cancel) -> Result<Self> {
        let (tree, slot) = (lab.lend_tree(), &lab.snapshot().slot);
        let [shared, common] =
            [&slot.folder, slot.all.first().unwrap_or(&slot.folder)].map(|it| it.join("shared"));
        for folder in [&tree.kept, &shared, &common] {
            std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        }
        Ok(Self { lab: Arc::clone(lab), tree, shared, common, cancel: cancel.clone(), env: Vec::new() })
    }

    /// The root, as the tests see it.
    pub fn view(&self) -> &Path {
        if self.lab.sandbox().level().mounts() { &self.lab.workspace().root } else { &self.tree.folder }
    }

    pub fn paths(&self) -> Paths {
        Paths::of(&self.lab, &self.tree.folder)
    }

    /// The path from the root of one that a tool gave from `folder`.
    pub fn relative(&self, folder: &str, path: &str) -> Option<String> {
        let path = path.trim_start_matches("file://");
        match path.starts_with('/') {
            true => Some(Path::new(path).strip_prefix(self.view()).ok()?.to_str()?.into()),
            false => Some(path_in(folder, path.trim_start_matches("./"))),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.lab.snapshot().listing.contains_key(Path::new(path))
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8_lossy(&self.lab.snapshot().content(path).unwrap_or_default()).into_owned()
    }

    /// The nearest folder around a file that holds this manifest.
    pub fn home_of<'p>(&self, file: &'p str, manifest: &str) -> Option<&'p str> {
        std::iter::successors(Some(folder_of(file)), |it| (!it.is_empty()).then(|| folder_of(it)))
            .find(|it| self.has(&path_in(it, manifest)))
    }

    /// Each line that it prints arrives as a message.
    pub fn stream(&self, call: &Call) -> Result<Process> {
        self.start(call, ">&3 2>&3 3>&-")
    }

    /// Its standard input is the channel, in both directions.
    pub fn serve(&self, call: &Call) -> Result<Process> {
        self.start(call, "<&3 3>&-")
    }

    /// Whether a build succeeded, and the lines that it printed.
    pub fn build(&self, call: &Call) -> Result<(bool, Vec<String>)> {
        let (mut process, until, mut lines) =
            (self.stream(call)?, Instant::now() + LONGEST_BUILD, Vec::new());
        while let Received::Message(line) = process.receive(until)? {
            lines.push(String::from_utf8_lossy(&line).trim_end().to_owned());
        }
        process.wait(until)?;
        Ok((process.exit_status() == Some(0), lines))
    }

    fn start(&self, call: &Call, redirections: &str) -> Result<Process> {
        let script = format!(r#"cd "./$0" && exec "$@" {redirections}"#);
        let argv =
            [&["/bin/sh".into(), "-c".into(), script.into(), call.folder.clone().into()], &call.argv[..]]
                .concat();
        let mut command = self.lab.confined(
            &argv,
            &self.tree,
            &self.lab.readable,
            &[self.tree.kept.clone(), self.shared.clone(), self.common.clone()],
        )?;
        command.env_remove("FORCE_COLOR").envs(call.env.iter().cloned());
        command.envs(self.env.iter().cloned());
        Process::start(command, &self.cancel)
    }
}
