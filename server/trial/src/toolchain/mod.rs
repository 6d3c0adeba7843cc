//! The runners of languages other than Python. Each is driven from outside: its own command for a cold run, and a
//! build with probes and switched candidates for a worker.

mod clues;
mod detect;
mod go;
mod java;
mod node;
mod rust;
mod session;
mod site;

use std::time::Duration;

use regreen_syntax::Grammar;

use crate::switched::{Dialect, Rig};
use crate::{Change, Error, Result, Runner};
pub use detect::{Found, survey};
pub(crate) use detect::{detect, family_of, other_families, root_around};
pub(crate) use session::{End, Session, Tally};
pub(crate) use site::Site;

/// A first build also compiles the project's dependencies.
pub(crate) const LONGEST_BUILD: Duration = Duration::from_secs(900);

pub(crate) trait Toolchain: Runner {
    fn family(&self) -> Grammar;

    /// Runs the session's job with the project's own command, and fills its tally.
    fn run(&self, site: &Site, session: &mut Session) -> Result<()>;

    fn dialect(&self) -> &'static dyn Dialect;

    /// What builds and serves the tests of these files.
    fn rig(&self, site: &Site, files: &[String]) -> Result<Box<dyn Rig>>;

    /// Whether a rig is made from what the first run of the whole suite leaves.
    fn needs_a_cold_run_first(&self) -> bool {
        false
    }

    /// The files with which probes work in a cold run, for a runner that does not say which test it is in.
    fn tripwire(&self, _site: &Site) -> Vec<Change> {
        Vec::new()
    }
}

/// `remedy` says how to get the program.
fn program(name: &str, usual: &[std::path::PathBuf], remedy: &str) -> Result<std::path::PathBuf> {
    let found =
        which::which(name).ok().or_else(|| usual.iter().map(|it| it.join(name)).find(|it| it.is_file()));
    found.ok_or_else(|| Error::Environment(format!("`{name}` is not on PATH. {remedy}")))
}

pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// The part of a path below a folder.
fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// The file and the rest of a test's id.
pub(crate) fn parts(id: &str) -> (&str, &str) {
    id.split_once("::").unwrap_or((id, ""))
}
