//! A fresh process that is started ahead of its patch. It imports the runner, and then waits.

use std::path::Path;
use std::sync::PoisonError;
use std::time::Instant;

use serde_json::json;

use crate::mirror::Entry;
use crate::process::{Process, Received};
use crate::tree::TrialTree;
use crate::{Cancel, Job, Lab, Result};

pub(crate) struct Spare {
    /// The number of the tree that is kept for it.
    tree: usize,
    process: Process,
}

impl Lab {
    /// Spares the next cold run of a patch the runner's start. If none can start, that run starts its own.
    pub fn start_a_spare(&self, cancel: &Cancel) {
        // Below that level a reset replaces the private folders, which a running process would lose.
        if self.workspace().settings.jobs() > 1 && self.has_runtime() && self.sandbox().level().mounts() {
            let tree = self.lend_tree();
            let launch = |()| self.launch(&tree, json!({ "mode": "spare" }), None, cancel);
            if let Ok(process) = tree.reset(&[], cancel).and_then(launch) {
                let spare = Spare { tree: tree.set_aside(), process };
                *self.spare.lock().unwrap_or_else(PoisonError::into_inner) = Some(spare);
            }
        }
    }

    /// A tree for the job, and the spare in it if that is as good as a process that starts now.
    pub(crate) fn tree_for(&self, job: &Job, cancel: &Cancel) -> Result<(TrialTree<'_>, Option<Process>)> {
        // A file that comes or goes could change what the runner imports.
        let exists = |path: &str| {
            matches!(self.snapshot().listing.get(Path::new(path)), Some(Entry::File(_) | Entry::Content(_)))
        };
        let only_edits = !job.changes.is_empty()
            && job.removed.is_empty()
            && job.hash_seed.is_none()
            && job.changes.iter().all(|it| exists(&it.path));
        let spare = self.spare.lock().unwrap_or_else(PoisonError::into_inner).take_if(|_| only_edits);
        let Some(Spare { tree, process }) = spare else { return Ok((self.lend_tree(), None)) };
        let (tree, mut process) = (TrialTree::new(self, tree), process.obeying(cancel));
        // It exits without a word if it has imported any of the project.
        let word = process.receive(Instant::now() + self.workspace().settings.test_timeout)?;
        Ok((tree, matches!(word, Received::Message(_)).then_some(process)))
    }
}
