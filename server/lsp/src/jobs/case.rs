//! Saying that a patch is wrong, and approving or rejecting a case.

use std::path::PathBuf;
use std::sync::Arc;

use regreen_api::{Archive, Request, Review, new_request};
use regreen_audit::FileChange;
use regreen_core::{Error, Result};
use regreen_sketch::SKETCH;
use tower_lsp::lsp_types::{MessageActionItem, MessageType};

use super::question::harmless;
use super::spec::open_a_file;
use super::{Running, blocking};
use crate::documents::is_a_case;
use crate::repairs::{Author, Change, Offer};
use crate::session::Session;
use crate::{delivery, diagnostics, plugin};

const APPROVE: &str = "Approve";
const LINES_IN_A_MESSAGE: usize = 12;

/// Takes the patch back if it is applied, and opens a case for the user to complete. Once that is approved, the test
/// is repaired again.
pub async fn correct_a_patch(session: Arc<Session>, id: u64) {
    let Some((repair, Offer { project, patch, run, targets, .. })) = delivery::find(&session, id).await
    else {
        return;
    };
    let test = repair.test.clone();
    let (reader, file) = (Arc::clone(&session), test.file.clone());
    let draft = move || {
        let request = new_request(reader.with_buffers(&file)?, Vec::new(), reader.cancel.child())?;
        let changes: Vec<_> =
            patch.files.iter().map(|it| FileChange::new(&it.path, &it.before, &it.after())).collect();
        let case = Archive(&request).correct(&patch.summary, &changes, &targets)?;
        // The case is what counts, and it is kept.
        let _ =
            run.map(|run| regreen_api::note_rejected(&request.state, &request.workspace.root, run, &patch));
        Ok::<_, Error>(case.file)
    };
    match blocking(draft).await {
        Ok(file) => {
            session.change(&test, Change::CalledWrong { offer: id, case: project.root.join(&file) }).await;
            if repair.applied().is_some_and(|it| it.id == id) {
                delivery::take_back(Arc::clone(&session), id).await;
            }
            diagnostics::refresh_the_rules(Arc::clone(&session), vec![project.root]).await;
            open_a_file(&session, &project.spelled.join(file)).await;
        }
        Err(error) => session.say(MessageType::ERROR, &error.to_string()).await,
    }
}

impl Running {
    pub(super) async fn approve_case(&self) -> Result<()> {
        let (session, (request, file)) = (&self.session, self.saved_case()?);
        let request = Request { engines: self.session.engines()?, ..request };
        let (request, review) =
            blocking(move || Archive(&request).review(&file).map(|review| (request, review))).await?;
        if !self.is_confirmed(&review).await {
            session.say(MessageType::INFO, "The case was not approved, and nothing was changed.").await;
            return Ok(());
        }
        self.saved_case()?;
        let root = request.workspace.root.clone();
        let case = blocking(move || Archive(&request).approve(&review)).await?;
        self.follow_the_rules(root).await;
        let message = format!("{} is approved, and gates every later patch. Commit .regreen.", case.id);
        // A message now would be one more prompt in Neovim, just before the repair's own.
        let is_repairing = session.state().jobs.iter().any(|it| it.purpose.ends_in_a_patch());
        match is_repairing {
            true => session.client.log_message(MessageType::INFO, message).await,
            false => session.say(MessageType::INFO, &message).await,
        }
        Ok(())
    }

    pub(super) async fn reject_case(&self) -> Result<()> {
        let (request, file) = self.saved_case()?;
        let root = request.workspace.root.clone();
        let (case, _) = blocking(move || Archive(&request).reject(&file)).await?;
        self.follow_the_rules(root).await;
        self.session.say(MessageType::INFO, &format!("{} is rejected, and gates nothing.", case.id)).await;
        Ok(())
    }

    /// Shows the revision of the sketch, and asks.
    async fn is_confirmed(&self, review: &Review) -> bool {
        self.end_progress().await;
        if self.session.capabilities().shows.reviews {
            return plugin::review(&self.session, review).await && !self.job.cancel.is_cancelled();
        }
        let client = &self.session.client;
        let document = format!("{}\n\n{}", review.feature(), review.diff);
        // The message has the same lines, for a client that cannot show a document.
        let document = self.session.write_diff(&format!("case-{}", self.job.id), &document);
        delivery::show_beside(&self.session, document.filter(|_| !review.diff.is_empty())).await;
        let changed =
            review.diff.lines().skip(2).filter(|line| line.starts_with(['+', '-']) && line.len() > 1);
        let more = changed.clone().nth(LINES_IN_A_MESSAGE).map(|_| "…");
        let head = match review.diff.is_empty() {
            true => format!("Approve the case \"{}\"? The sketch stays as it is.", review.case.name),
            false => format!("Approve the case \"{}\", and this revision of the sketch?", review.case.name),
        };
        let notes = review.report.notes.iter().map(String::as_str);
        let lines: Vec<&str> =
            [&*head].into_iter().chain(notes).chain(changed.take(LINES_IN_A_MESSAGE)).chain(more).collect();
        let items = [APPROVE, "Not now"]
            .map(|title| MessageActionItem { title: title.into(), properties: Default::default() });
        let chosen = client
            .show_message_request(MessageType::INFO, harmless(&lines.join("\n")), Some(items.into()))
            .await;
        chosen.ok().flatten().is_some_and(|item| item.title == APPROVE) && !self.job.cancel.is_cancelled()
    }

    async fn follow_the_rules(&self, root: PathBuf) {
        self.session.look_again(None, Author::UserOnPurpose).await;
        diagnostics::refresh_the_rules(Arc::clone(&self.session), vec![root]).await;
    }

    /// With the case's file, from the root. Writing under a buffer with unsaved edits would lose one or the other.
    fn saved_case(&self) -> Result<(Request, String)> {
        let (path, session) = (&self.job.test.file, &self.session);
        let workspace = session.with_buffers(path)?;
        let file = workspace.relative(path).filter(|_| is_a_case(path));
        let file = file.ok_or_else(|| {
            Error::Usage(format!("{} is no case. Add it with `regreen case add`.", path.display()))
        })?;
        for name in [&file, SKETCH] {
            let path = workspace.root.join(name);
            if session.documents.is_edited(&path) {
                return Err(Error::Usage(format!("{name} has unsaved edits. Save it first.")));
            }
        }
        Ok((new_request(workspace, Vec::new(), self.job.cancel.clone())?, file))
    }
}
