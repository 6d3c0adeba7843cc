//! Why regreen could not run. Every message names the cause and the remedy.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cancelled. Nothing was changed.")]
    Cancelled,
    #[error("{0}")]
    Usage(String),
    #[error("{file} is not valid: {problem}. Correct it, or remove it to use the defaults.")]
    Settings { file: PathBuf, problem: String },
    #[error("{file} is not valid JSON: {problem}. Correct it, since it says how the tests are run.")]
    Package { file: PathBuf, problem: String },
    #[error(
        "No Python was found in {searched}. Install one, or name it with `python = \"…\"` in regreen.toml."
    )]
    NoInterpreter { searched: String },
    #[error(
        "{path} (from {origin}) {problem}. Mend it, or name another with `python = \"…\"` in regreen.toml."
    )]
    BadInterpreter { path: PathBuf, origin: String, problem: String },
    #[error(
        "pytest is not installed for {0}. Install it there, or name the project's interpreter with `python = \"…\"` in regreen.toml."
    )]
    NoPytest(PathBuf),
    #[error(
        "The {level} sandbox does not work here: {problem}. Unset REGREEN_SANDBOX to use the best one that does."
    )]
    Sandbox { level: String, problem: String },
    #[error(
        "{root} holds more than {limit}, too much to copy. List data folders under `exclude` in regreen.toml, or pass a smaller --root."
    )]
    TooLarge { root: PathBuf, limit: String },
    #[error("{path} cannot be patched: {problem}.")]
    Source { path: String, problem: String },
    #[error(
        "The tests import {module} from {origin}, not from this project, so no patch would be tested. Install the project with `pip install -e .`, or add its source folder to pytest's `pythonpath`."
    )]
    NotTheCopy { module: String, origin: String },
    #[error("The test runner {problem}. Check that the tests run in a terminal.{}", quoted(output))]
    Runner { problem: String, output: String },
    #[error("{file}:{line}: {problem}")]
    Spec { file: String, line: u32, problem: String },
    #[error("{0}")]
    NotFound(String),
    /// The runner has no test with this id.
    #[error("{message}")]
    NoSuchTest { id: String, message: String },
    #[error("{0}")]
    Environment(String),
    #[error(
        "The tests need the PostgreSQL on port {port}, which the sandbox keeps from them. With bubblewrap and PostgreSQL's `initdb` installed, each run gets a private copy. `network = true` in regreen.toml lets them, and every candidate patch, use yours."
    )]
    NeedsPostgres { port: u16 },
    #[error("Could not {action} {path}: {source}. {}", remedy(source))]
    Io { action: &'static str, path: PathBuf, source: io::Error },
}

impl Error {
    /// For `map_err`: what was being done, and to which file.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    /// A stable name for scripts.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Cancelled => "cancelled",
            Self::Usage(_) => "usage",
            Self::Settings { .. } => "settings",
            Self::NoInterpreter { .. } | Self::BadInterpreter { .. } => "interpreter",
            Self::NoPytest(_) | Self::Runner { .. } => "runner",
            Self::Sandbox { .. } => "sandbox",
            Self::TooLarge { .. } => "too_large",
            Self::NotTheCopy { .. } | Self::Environment(_) | Self::NeedsPostgres { .. } => "environment",
            Self::Spec { .. } => "spec",
            Self::NotFound(_) | Self::NoSuchTest { .. } => "not_found",
            Self::Package { .. } | Self::Source { .. } | Self::Io { .. } => "file",
        }
    }
}

fn quoted(output: &str) -> String {
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    match &lines[lines.len().saturating_sub(12)..] {
        [] => String::new(),
        last => format!(" It said:\n  {}", last.join("\n  ")),
    }
}

fn remedy(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "Free some disk space.",
        io::ErrorKind::NotFound => "Check the path.",
        _ => "Check the path and its permissions; XDG_CACHE_HOME moves regreen's own files.",
    }
}
