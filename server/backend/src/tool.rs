//! Running a project's own tool, such as a scanner, in a trial tree.

use std::ffi::OsString;
use std::time::Instant;

use regreen_core::{Cancel, Result};
use regreen_sandbox::{Process, installed};
use regreen_workspace::Change;

use crate::backend::Backend;

pub struct Said {
    /// `None` if it was stopped.
    pub status: Option<i32>,
    /// The last that it printed.
    pub output: String,
}

/// `command` is for the shell, and gets the files after its own arguments. It is confined as the tests are.
pub fn run_tool(
    backend: &dyn Backend,
    command: &str,
    files: &[&str],
    changes: &[Change],
    cancel: &Cancel,
) -> Result<Said> {
    let lab = backend.lab();
    let (tree, root) = (lab.lend_tree(), &lab.workspace().root);
    tree.reset(changes, cancel)?;
    let mut readable = lab.sandbox().readable(lab.workspace(), installed(command));
    readable.retain(|path| !path.starts_with(root));
    readable.extend_from_slice(&lab.readable);
    let script = format!("exec </dev/null; {} \"$@\"", command.trim());
    let files =
        files.iter().map(|file| if file.starts_with('-') { format!("./{file}") } else { (*file).into() });
    let argv: Vec<OsString> = ["/bin/sh", "-c", &script, "tool"]
        .map(String::from)
        .into_iter()
        .chain(files)
        .map(Into::into)
        .collect();
    let mut command = lab.confined(&argv, &tree, &readable, &[])?;
    backend.runner().prepare(&mut command, None);
    let mut process = Process::start(command, cancel)?;
    process.wait(Instant::now() + lab.workspace().settings.test_timeout)?;
    Ok(Said { status: process.exit_status(), output: process.last_words() })
}
