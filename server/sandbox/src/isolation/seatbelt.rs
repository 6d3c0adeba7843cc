//! macOS's `sandbox-exec`: everything can be read, and only the trial tree and its scratch folder written.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Confinement, Sandbox};

const PROGRAM: &str = "/usr/bin/sandbox-exec";
/// Paths are parameters, so that no character in one can change the profile.
const FILES: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write* (subpath (param "TREE")) (subpath (param "SCRATCH")) (subpath "/dev"))"#;
const LOOPBACK_ONLY: &str = r#"
(deny network-outbound)
(allow network-outbound (remote ip "localhost:*") (subpath (param "TREE")) (subpath (param "SCRATCH")))"#;

/// Tries the real profile, so that a system which refuses it falls back to the next level.
pub(super) fn check() -> Result<(), String> {
    let nowhere = Path::new("/var/empty");
    let mut command = with_profile(&format!("{FILES}{LOOPBACK_ONLY}"), nowhere, nowhere, &[]);
    match command.arg("/usr/bin/true").stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
        Err(_) => Err("it needs macOS".into()),
    }
}

pub(super) fn command(sandbox: &Sandbox, confinement: &Confinement) -> Command {
    let more = (0..confinement.writable.len())
        .map(|at| format!("\n(allow file-write* (subpath (param \"MORE{at}\")))"));
    let profile =
        format!("{FILES}{}{}", more.collect::<String>(), if sandbox.network { "" } else { LOOPBACK_ONLY });
    with_profile(&profile, confinement.tree, confinement.scratch, confinement.writable)
}

fn with_profile(profile: &str, tree: &Path, scratch: &Path, more: &[PathBuf]) -> Command {
    let mut command = Command::new(PROGRAM);
    let more = more.iter().enumerate().map(|(at, path)| (format!("MORE{at}="), path.as_path()));
    for (name, path) in [("TREE=".into(), tree), ("SCRATCH=".into(), scratch)].into_iter().chain(more) {
        command.arg("-D").arg(OsString::from_iter([name.as_ref(), path.as_os_str()]));
    }
    command.args(["-p", profile]);
    command
}
