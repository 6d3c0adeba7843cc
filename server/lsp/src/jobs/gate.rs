//! The verdict on the working tree, as it is saved.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use regreen_api::{Comparison, Outcome, new_request};
use regreen_core::Result;
use tower_lsp::lsp_types::MessageType;

use super::{Running, blocking};
use crate::repairs::Project;
use crate::session::{Session, Verdict};
use crate::{diagnostics, index, plugin};

/// Running the tests writes to these folders, as to hidden ones.
const OF_TOOLS: [&str; 4] = ["__pycache__", "node_modules", "target", "build"];

impl Running {
    pub(super) async fn gate(&self) -> Result<()> {
        let (session, root) = (&self.session, &self.job.test.file);
        let mut workspace = session.with_buffers(root)?;
        let buffers = std::mem::take(&mut workspace.buffers);
        let unsaved = buffers.keys().find(|it| session.documents.is_edited(&root.join(it)));
        let request = new_request(workspace, Vec::new(), self.job.cancel.clone())?;
        let began = SystemTime::now();
        let mut report =
            blocking(move || regreen_api::gate_tree(&request, &Comparison::default(), &())).await?;
        report.message.extend(unsaved.map(|it| format!(" That is without your unsaved edits to {it}.")));
        let level =
            if report.outcome == Outcome::Accepted { MessageType::INFO } else { MessageType::WARNING };
        let mut verdict = Verdict::new(
            Project { root: root.clone(), spelled: root.clone() },
            report,
            began,
            &session.documents,
        );
        verdict.is_stale = session.state().last_save >= Some(began);
        let last = session.state().verdicts.insert(root.clone(), verdict.clone());
        let mut files = Vec::from_iter(last.iter().chain([&verdict]).flat_map(Verdict::marked_files));
        files.sort();
        files.dedup();
        for file in files {
            diagnostics::publish(Arc::clone(session), file).await;
        }
        plugin::verdict(session, &verdict).await;
        session.say(level, &verdict.report.message).await;
        Ok(())
    }
}

/// A verdict is about the files as they were.
pub fn note_a_save(session: &Arc<Session>, file: &Path) {
    let is_a_tools =
        |part: &OsStr| part.as_encoded_bytes().starts_with(b".") || OF_TOOLS.iter().any(|it| part == *it);
    let is_the_users = |root: &PathBuf| file.strip_prefix(root).is_ok_and(|it| !it.iter().any(is_a_tools));
    if !index::roots(session).iter().any(is_the_users) || file.is_dir() {
        return;
    }
    // A client may tell of a change long after it was made.
    let time = file
        .metadata()
        .and_then(|it| it.modified())
        .map_or_else(|_| SystemTime::now(), |it| it.min(SystemTime::now()));
    let mut state = session.state();
    state.last_save = state.last_save.max(Some(time));
    for (_, verdict) in state.verdicts.iter_mut().filter(|(root, _)| file.starts_with(root)) {
        if time >= verdict.began && verdict.outlive(file) {
            let (session, verdict, file) = (Arc::clone(session), verdict.clone(), file.to_owned());
            tokio::spawn(async move {
                plugin::verdict(&session, &verdict).await;
                diagnostics::publish(session, file).await
            });
        }
    }
}
