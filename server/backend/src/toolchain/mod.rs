//! What the backends share whose runner is driven from outside: the runner's own command makes a cold run, and a
//! build with probes and many candidates makes a worker.

mod backend;
mod clues;
mod inline;
mod schemata;
mod session;
mod tally;
mod work_dir;

use std::time::Duration;

use regreen_core::{Error, Result};
use regreen_workspace::Change;

use crate::runner::Runner;

pub use backend::ToolchainBackend;
pub use clues::of;
pub use schemata::{
    Comparer, Dialect, Fault, Harness, Insertion, Is, Outcome, Servers, TestRequest, Variant,
};
pub use session::{End, MOST_RERUNS, Session};
pub use tally::Tally;
pub use work_dir::{Call, WorkDir};

/// A first build also compiles the project's dependencies.
pub const LONGEST_BUILD: Duration = Duration::from_secs(900);

pub trait Toolchain: Runner {
    /// Whether a compiler checks the names, and each batch of candidates takes a build.
    fn is_compiled(&self) -> bool {
        true
    }

    /// Whether a harness holds the compiler in its own process.
    fn builds_quickly(&self) -> bool {
        false
    }

    /// False where each file of tests is a process or a binary of its own.
    fn loads_files_cheaply(&self) -> bool {
        false
    }

    /// Whether a harness serves many files of tests from one process.
    fn can_share_a_process(&self) -> bool {
        self.loads_files_cheaply()
    }

    /// Whether each file of tests runs together with all that share a process with it in the suite.
    fn runs_whole_processes(&self) -> bool {
        false
    }

    /// The folder at the root in which the user's own builds lie, if ours are to seem to lie there too.
    fn build_folder(&self) -> Option<&'static str> {
        None
    }

    /// Runs the session's job with the project's own command, and fills its tally.
    fn run(&self, dir: &WorkDir, session: &mut Session) -> Result<()>;

    /// For a language whose runners do not check types: the first error that `changes`, which `dir` has, bring.
    fn new_type_error(&self, _dir: &WorkDir, _changes: &[Change]) -> Result<Option<String>> {
        Ok(None)
    }

    fn dialect(&self) -> &'static dyn Dialect;

    /// What builds and serves the tests of these files.
    fn harness(&self, dir: &WorkDir, files: &[String]) -> Result<Box<dyn Harness>>;

    /// Whether a harness is made from what the first run of the whole suite leaves.
    fn needs_a_cold_run_first(&self) -> bool {
        false
    }

    /// Whether that run can be spared, at some cost for finding out.
    fn can_spare_the_cold_run(&self, _dir: &WorkDir) -> bool {
        false
    }

    /// Whether the suite's command runs a linter, which would object to the layout of a scenario.
    fn lints_the_tests(&self) -> bool {
        false
    }

    /// The files with which probes work in a cold run, for a runner that does not say which test it is in.
    fn tripwire(&self, _site: &WorkDir) -> Vec<Change> {
        Vec::new()
    }
}

/// `remedy` says how to get the program.
pub fn program(name: &str, usual: &[std::path::PathBuf], remedy: &str) -> Result<std::path::PathBuf> {
    let found =
        which::which(name).ok().or_else(|| usual.iter().map(|it| it.join(name)).find(|it| it.is_file()));
    found.ok_or_else(|| Error::Environment(format!("`{name}` is not on PATH. {remedy}")))
}
