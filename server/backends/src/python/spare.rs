//! A fresh process that is started ahead of its patch. It imports the runner, and then waits.

use std::path::Path;
use std::time::Instant;

use regreen_backend::{Backend, Job, TrialTree};
use regreen_core::{Cancel, Result, locked};
use regreen_sandbox::{Process, Received};
use regreen_workspace::Entry;
use serde_json::json;

use super::Python;
use super::launcher::Launcher;

pub(super) struct Spare {
    // Dropped in this order: the process is gone before its tree is lent again.
    process: Process,
    tree: TrialTree,
}

impl Spare {
    /// `None` if none can start. The next cold run then starts its own process.
    pub fn start(launcher: &Launcher, cancel: &Cancel) -> Option<Self> {
        let lab = &launcher.lab;
        // Without mounts a reset replaces the private folders, which a running process would lose.
        if lab.workspace().settings.jobs() == 1 || !lab.sandbox().level().mounts() {
            return None;
        }
        let tree = lab.lend_tree();
        tree.reset(&[], cancel).ok()?;
        let process = launcher.launch(&tree, json!({ "mode": "spare" }), None, cancel).ok()?;
        Some(Self { process, tree })
    }
}

impl Python {
    /// A tree for the job, and the spare in it if that is as good as a process that starts now.
    pub(super) fn tree_for(&self, job: &Job, cancel: &Cancel) -> Result<(TrialTree, Option<Process>)> {
        // A file that comes or goes could change what the runner imports.
        let exists = |path: &str| {
            matches!(self.snapshot().listing.get(Path::new(path)), Some(Entry::File(_) | Entry::Content(_)))
        };
        let only_edits = !job.changes.is_empty()
            && job.removed.is_empty()
            && job.env.is_empty()
            && job.changes.iter().all(|it| exists(&it.path));
        let spare = locked(&self.spare).take_if(|_| only_edits);
        let Some(Spare { tree, process }) = spare else { return Ok((self.lab().lend_tree(), None)) };
        let mut process = process.obeying(cancel);
        // It exits without a word if it has imported any of the project.
        let word = process.receive(Instant::now() + self.workspace().settings.test_timeout)?;
        Ok((tree, matches!(word, Received::Message(_)).then_some(process)))
    }
}
