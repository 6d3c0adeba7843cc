//! Getting a verified patch into the editor and out again, and never onto text that it was not verified with.

use std::sync::Arc;

use tower_lsp::lsp_types::*;

use crate::capabilities::Confirmation;
use crate::plugin;
use crate::repairs::{Author, Change, Offer, Repair, TestKey};
use crate::session::Session;

const GONE: &str = "That patch is no longer on offer. Run the repair again.";
const STALE: &str = "A file or a rule has changed since this patch was verified, so it was not applied. Run the repair again.";

/// Shows the offer in view: in a plug-in's preview, as an edit to confirm, or else as a diff beside its action.
pub async fn present(session: Arc<Session>, test: TestKey, message: String) {
    let Some(repair) = session.repair(&test) else { return };
    let Some(offer) = repair.in_view() else { return };
    let confirmation = session.capabilities().confirmation;
    let (summary, suite) = (&offer.patch.summary, offer.evidence());
    let has_a_preview = session.capabilities().shows.patches;
    if has_a_preview || confirmation != Confirmation::None {
        // A message now would be one more prompt in Neovim, and the key that clears it could answer the next.
        session.client.log_message(MessageType::INFO, format!("{message} {summary}. {suite}.")).await;
        return match has_a_preview {
            true => plugin::preview(&session, &repair).await,
            false => send(&session, offer.id, confirmation).await,
        };
    }
    session
        .say(MessageType::INFO, &format!("{message} {suite}. Choose the code action \"{}\".", offer.title()))
        .await;
    show_beside(&session, as_a_document(&session, offer)).await;
}

/// A guess is shown, and never pressed on the user as an edit to confirm.
pub async fn show_the_guesses(session: Arc<Session>, test: TestKey, message: String) {
    let Some(repair) = session.repair(&test) else { return };
    let Some(best) = repair.offers.first() else { return };
    let doubt = best.patch.doubt.as_deref().unwrap_or_default();
    if session.capabilities().shows.patches {
        session.client.log_message(MessageType::WARNING, format!("{message} {doubt}")).await;
        return plugin::preview(&session, &repair).await;
    }
    let words = format!("{} {doubt} The code action \"{}\" takes it.", message.trim_end(), best.title());
    session.say(MessageType::WARNING, &words).await;
    let all =
        (1..).zip(&repair.offers).map(|(number, it): (u32, _)| format!("Guess {number}: {}", it.in_words()));
    show_beside(
        &session,
        session.write_diff(&format!("repair-{}", best.id), &Vec::from_iter(all).join("\n")),
    )
    .await;
}

/// Some clients can do this without saying so, and the rest only refuse.
pub async fn show_beside(session: &Session, document: Option<Url>) {
    if let Some(uri) = document {
        let params = ShowDocumentParams { uri, external: None, take_focus: Some(false), selection: None };
        let _ = session.client.show_document(params).await;
    }
}

/// Puts an offer in view, and shows its diff.
pub async fn choose(session: Arc<Session>, id: u64) {
    let Some((Repair { test, .. }, offer)) = find(&session, id).await else { return };
    session.change(&test, Change::Chose(id)).await;
    match session.repair(&test).filter(|_| session.capabilities().shows.patches) {
        Some(repair) => plugin::preview(&session, &repair).await,
        None => show_beside(&session, as_a_document(&session, &offer)).await,
    }
}

/// The user chose this patch by its summary, which is confirmation enough.
pub async fn apply(session: Arc<Session>, id: u64) {
    send(&session, id, Confirmation::None).await
}

pub async fn dismiss(session: Arc<Session>, id: u64) {
    if let Some((repair, _)) = find(&session, id).await {
        session.change(&repair.test, Change::Dismissed).await;
    }
}

pub async fn take_back(session: Arc<Session>, id: u64) {
    let Some((repair, offer)) = find(&session, id).await else { return };
    if repair.applied().is_none_or(|it| it.id != id) {
        return session
            .say(MessageType::INFO, "That patch is not in the code, so there is nothing to undo.")
            .await;
    }
    match offer.reversal(&session.documents, session.capabilities().units) {
        Some(edit) => edit_with(&session, None, edit).await,
        None => {
            let message =
                "The patch's lines have changed since, so nothing was undone. Use the editor's own undo.";
            session.say(MessageType::WARNING, message).await
        }
    }
}

/// As it stands now, since not every change to a file is reported. The user hears if it is gone.
pub async fn find(session: &Session, id: u64) -> Option<(Repair, Offer)> {
    drop(session.look_again(None, Author::Anyone));
    let found = session.repairs(|all| all.offer(id).map(|(repair, offer)| (repair.clone(), offer.clone())));
    if found.is_none() {
        session.say(MessageType::WARNING, GONE).await;
    }
    found
}

fn as_a_document(session: &Session, offer: &Offer) -> Option<Url> {
    session.write_diff(&format!("repair-{}", offer.id), &offer.in_words())
}

/// Nothing is awaited between the last look at the text and the edit.
async fn send(session: &Session, id: u64, confirmation: Confirmation) {
    let Some((repair, offer)) = find(session, id).await else { return };
    if offer.patch.files.iter().any(|file| file.is_new) && !session.capabilities().creates_files {
        let diff = as_a_document(session, &offer).map(|uri| format!(" Give {} to `git apply`.", uri.path()));
        let message =
            format!("The patch adds a file, which this editor cannot do.{}", diff.unwrap_or_default());
        return session.say(MessageType::WARNING, &message).await;
    }
    let edit = offer.edit(&session.documents, session.capabilities().units, confirmation);
    let Some(edit) = edit.filter(|_| offer.is_current && repair.applied().is_none()) else {
        return session.say(MessageType::WARNING, STALE).await;
    };
    let label = (confirmation == Confirmation::Preview).then(|| offer.patch.summary.clone());
    edit_with(session, label, edit).await
}

async fn edit_with(session: &Session, label: Option<String>, edit: WorkspaceEdit) {
    let params = ApplyWorkspaceEditParams { label, edit };
    if let Err(error) = session.client.send_request::<request::ApplyWorkspaceEdit>(params).await {
        session
            .say(MessageType::WARNING, &format!("The editor could not make the edit: {}", error.message))
            .await;
    }
    // A client may write a file that it does not report.
    drop(session.look_again(None, Author::Anyone));
}
