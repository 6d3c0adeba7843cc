//! Asking the user's shell. An editor seldom has the `PATH` and the functions that a version manager gives a terminal.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use regreen_core::Cancel;
use regreen_sandbox::output_of;

const PATIENCE: Duration = Duration::from_secs(15);

/// What a script prints in a terminal that is opened in `folder`, among whatever the shell's start-up files print.
/// It must suit any shell, and is `'static` so that nothing from a project gets into it.
pub(crate) fn ask_the_shell(script: &'static str, folder: &Path, cancel: &Cancel) -> Option<String> {
    let mut command = Command::new(std::env::var_os("SHELL").filter(|shell| !shell.is_empty())?);
    command.args(["-i", "-l", "-c", script]).current_dir(folder);
    output_of(command, PATIENCE, cancel).ok()
}
