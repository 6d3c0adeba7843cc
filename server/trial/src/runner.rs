//! The seam between regreen and a language's test runner.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use regreen_syntax::Grammar;

use crate::toolchain::{self, Toolchain};
use crate::{Cancel, Error, Result, Workspace, python};

/// One with an `argv` starts a process that reads jobs from, and reports to, descriptor 3.
pub trait Runner: Send + Sync {
    /// As users know it, such as `pytest`.
    fn name(&self) -> &'static str;

    /// The toolchain, and where it was found.
    fn toolchain(&self) -> String;

    /// The command with which a user runs these test files.
    fn plain_command(&self, files: &[String]) -> Command;

    /// Why a test that is in the source was not collected, if the choice of runner explains it.
    fn missing_framework(&self) -> Option<Error> {
        None
    }

    /// `None` for one that is driven from outside.
    fn argv(&self) -> Option<Vec<OsString>> {
        None
    }

    /// Sets the environment of a command made from [`Runner::argv`].
    fn prepare(&self, _command: &mut Command, _seed: Option<u64>) {}

    /// Whether its processes connect to each other over TCP.
    fn talks_to_itself(&self) -> bool {
        false
    }

    /// The folders that the toolchain must be able to read.
    fn readable(&self) -> Vec<PathBuf>;
}

pub fn detect_runner(workspace: &Workspace, cache: &Path, cancel: &Cancel) -> Result<Arc<dyn Runner>> {
    Ok(detect(workspace, toolchain::family_of(workspace), cache, cancel)?.0)
}

/// The runner, and the same as a toolchain if it is one.
pub(crate) type Detected = (Arc<dyn Runner>, Option<Arc<dyn Toolchain>>);

pub(crate) fn detect(
    workspace: &Workspace,
    family: Grammar,
    cache: &Path,
    cancel: &Cancel,
) -> Result<Detected> {
    if let Some(commands) = &workspace.settings.command {
        return Ok((Arc::new(commands.clone()), None));
    }
    Ok(match toolchain::detect(workspace, family, cache, cancel)? {
        Some(toolchain) => (toolchain.clone(), Some(toolchain)),
        None => (Arc::new(python::PythonRunner::detect(workspace, cache, cancel)?), None),
    })
}
