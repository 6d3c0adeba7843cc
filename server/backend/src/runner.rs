//! A test runner as it is installed on this machine.

use std::path::PathBuf;
use std::process::Command;

use regreen_core::Error;

pub trait Runner: Send + Sync {
    /// As users know it, such as `pytest`.
    fn name(&self) -> &'static str;

    /// The toolchain, and where it was found.
    fn toolchain(&self) -> String;

    /// What users call that.
    fn kind_of_toolchain(&self) -> &'static str {
        "toolchain"
    }

    /// The command with which a user runs these test files.
    fn plain_command(&self, files: &[String]) -> Command;

    /// Why a test that is in the source was not collected, if the choice of runner explains it.
    fn missing_framework(&self) -> Option<Error> {
        None
    }

    /// Sets the environment of a command that runs beside the tests.
    fn prepare(&self, _command: &mut Command, _seed: Option<u64>) {}

    /// Whether its processes connect to each other over TCP.
    fn talks_to_itself(&self) -> bool {
        false
    }

    /// The folders that the toolchain must be able to read.
    fn readable(&self) -> Vec<PathBuf>;

    /// False where only a mark in a test's text skips it.
    fn can_skip_at_run_time(&self) -> bool {
        true
    }
}
