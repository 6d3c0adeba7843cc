//! The seam between regreen and a language's test runner.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Cancel, Error, Result, Workspace, python};

/// Starts a process that reads jobs from, and reports to, descriptor 3.
pub trait Runner: Send + Sync {
    /// As users know it, such as `pytest`.
    fn name(&self) -> &'static str;

    /// The toolchain, and where it was found.
    fn toolchain(&self) -> String;

    /// The command with which a user runs these test files.
    fn plain_command(&self, files: &[String]) -> Command;

    /// Why a test that is in the source was not collected, if the choice of runner explains it.
    fn missing_framework(&self) -> Option<Error>;

    /// `None` for one that has no runtime of ours, and so no worker.
    fn argv(&self) -> Option<Vec<OsString>>;

    /// Sets the environment of a command made from [`Runner::argv`].
    fn prepare(&self, command: &mut Command, seed: Option<u64>);

    /// The folders that the toolchain must be able to read.
    fn readable(&self) -> Vec<PathBuf>;
}

pub fn detect_runner(workspace: &Workspace, cache: &Path, cancel: &Cancel) -> Result<Box<dyn Runner>> {
    Ok(match &workspace.settings.command {
        Some(commands) => Box::new(commands.clone()),
        None => Box::new(python::PythonRunner::detect(workspace, cache, cancel)?),
    })
}
