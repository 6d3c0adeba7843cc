//! Timing the user's own test command, which speed is measured against.

use std::time::Duration;

use regreen_core::{Cancel, Error, Result};
use regreen_sandbox::time_to_succeed;
use regreen_workspace::Change;

use crate::backend::{Backend, ColdRun};
use crate::lab::TrialTree;

/// It runs in a copy, with no sandbox and warm bytecode.
/// `None` unless the tests pass.
pub fn time_plain_run(
    backend: &dyn Backend,
    files: &[String],
    changes: &[Change],
    cancel: &Cancel,
) -> Result<Option<Duration>> {
    // It runs at its real path, so its bytecode must stay out of the pool's trees.
    let tree = TrialTree::new(backend.lab(), usize::MAX);
    tree.reset(changes, cancel)?;
    let settings = backend.settings();
    let time = || {
        // A compiler must have an edit to build, and one that its cache has not seen.
        for change in changes.iter().filter(|_| backend.costs().cold_run == ColdRun::Batched) {
            let (file, now) = (tree.folder.join(&change.path), std::time::SystemTime::now());
            let edited = [&change.content[..], format!("\n// {now:?}\n").as_bytes()].concat();
            std::fs::write(&file, edited).map_err(Error::io("write", &file))?;
        }
        let mut command = backend.runner().plain_command(files);
        command.current_dir(&tree.folder).envs(&settings.env).env_remove("PYTHONDONTWRITEBYTECODE");
        time_to_succeed(command, settings.test_timeout, cancel)
    };
    if time()?.is_some() { time() } else { Ok(None) }
}
