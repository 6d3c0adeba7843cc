//! Getting a verified patch into the editor, and never onto text that it was not verified with.

use std::path::PathBuf;
use std::sync::Arc;

use regreen_api::{Outcome, Report};
use regreen_core::state_folder;
use tower_lsp::lsp_types::*;

use crate::capabilities::Confirmation;
use crate::documents::Document;
use crate::plugin;
use crate::session::{Job, Offer, Project, Session, write_diff};

const STALE: &str =
    "The file has changed since this patch was verified, so it was not applied. Run the repair again.";

/// Replaces the test's offers with the report's survivors, and gives them, the best first.
pub fn offer(
    session: &Session,
    Job { test, uri, .. }: &Job,
    project: &Project,
    report: &Report,
) -> Vec<Offer> {
    let mut state = session.state();
    let earlier: Vec<Offer> = state.offers.extract_if(.., |offer| offer.test == *test).collect();
    let first = state.offers.len();
    for patch in report.offers() {
        // An action that the client already shows keeps working.
        let id = earlier
            .iter()
            .find(|offer| offer.patch.diff() == patch.diff())
            .map_or_else(|| session.next_id(), |offer| offer.id);
        let confidence =
            report.confidence.as_ref().filter(|_| state.offers.len() == first).map(|it| it.level.name());
        state.offers.push(Offer {
            id,
            run: report.run,
            targets: report.targets.clone(),
            is_an_update: report.outcome == Outcome::Updated,
            confidence,
            test: test.clone(),
            uri: uri.clone(),
            project: project.clone(),
            patch: Arc::new(patch.clone()),
        });
    }
    state.offers[first..].to_vec()
}

/// Shows the best patch: in a plug-in's preview, as an edit to confirm, or else as a diff beside the "Apply repair" action.
pub async fn present(session: Arc<Session>, offer: Offer, message: String) {
    let confirmation = session.capabilities().confirmation;
    let suite = offer.evidence();
    let summary = &offer.patch.summary;
    let has_a_preview = session.capabilities().shows.patches;
    if has_a_preview || confirmation != Confirmation::None {
        // A message now would be one more prompt in Neovim, and the key that clears it could answer the next.
        session.client.log_message(MessageType::INFO, format!("{message} {summary}. {suite}.")).await;
        return match has_a_preview {
            true => plugin::preview(&session, &offer).await,
            false => send(&session, &offer, confirmation).await,
        };
    }
    session
        .say(MessageType::INFO, &format!("{message} {suite}. Choose the code action \"{}\".", offer.title()))
        .await;
    show_beside(&session, offer.as_a_document(&session)).await;
}

/// A guess is shown, and never pressed on the user as an edit to confirm.
pub async fn show_the_guesses(session: Arc<Session>, offers: Vec<Offer>, message: String) {
    let doubt = offers[0].patch.doubt.as_deref().unwrap_or_default();
    if session.capabilities().shows.patches {
        session.client.log_message(MessageType::WARNING, format!("{message} {doubt}")).await;
        return plugin::preview(&session, &offers[0]).await;
    }
    let words = format!("{} {doubt} The code action \"{}\" takes it.", message.trim_end(), offers[0].title());
    session.say(MessageType::WARNING, &words).await;
    let all: Vec<String> = (1..)
        .zip(&offers)
        .map(|(number, it): (u32, _)| format!("Guess {number}: {}", it.in_words()))
        .collect();
    show_beside(&session, write_diff(&session, &format!("repair-{}", offers[0].id), &all.join("\n"))).await;
}

/// Some clients can do this without saying so, and the rest only refuse.
pub async fn show_beside(session: &Session, document: Option<Url>) {
    if let Some(uri) = document {
        let _ = session
            .client
            .show_document(ShowDocumentParams {
                uri,
                external: None,
                take_focus: Some(false),
                selection: None,
            })
            .await;
    }
}

/// The user chose this patch by its summary, which is confirmation enough.
pub async fn apply(session: Arc<Session>, id: u64) {
    let offer = session.state().offers.iter().find(|offer| offer.id == id).cloned();
    match offer {
        Some(offer) => send(&session, &offer, Confirmation::None).await,
        None => {
            session.say(MessageType::WARNING, "That patch is no longer on offer. Run the repair again.").await
        }
    }
}

/// Learns from a change whether a patch has landed, since a client's own reply cannot be trusted.
/// Gives the files whose diagnostics have changed.
pub fn note_change(session: &Session, document: &Document) -> Vec<PathBuf> {
    let mut state = session.state();
    let has_landed = |offer: &&Offer| offer.touches(&document.path) && offer.has_landed(session);
    let mut landed: Vec<Offer> = state.offers.iter().filter(has_landed).cloned().collect();
    landed.retain(|offer| state.findings.remove(&offer.test).is_some());
    for Offer { run, project, patch, test, .. } in landed.clone() {
        state.outdated.remove(&test);
        state.questions.retain(|open| open.job.test != test);
        // Nothing that the user sees depends on the history.
        tokio::task::spawn_blocking(move || {
            run.map(|run| regreen_api::note_taken(&state_folder(), &project.root, run, &patch))
        });
    }
    landed.into_iter().map(|offer| offer.test.file).collect()
}

async fn send(session: &Session, offer: &Offer, confirmation: Confirmation) {
    if offer.patch.files.iter().any(|file| file.is_new) && !session.capabilities().creates_files {
        let diff = offer.as_a_document(session).map(|uri| format!(" Give {} to `git apply`.", uri.path()));
        let message =
            format!("The patch adds a file, which this editor cannot do.{}", diff.unwrap_or_default());
        return session.say(MessageType::WARNING, &message).await;
    }
    let Some(edit) = offer.edit(session, confirmation) else {
        return session.say(MessageType::WARNING, STALE).await;
    };
    let label = (confirmation == Confirmation::Preview).then(|| offer.patch.summary.clone());
    let params = ApplyWorkspaceEditParams { label, edit };
    if let Err(error) = session.client.send_request::<request::ApplyWorkspaceEdit>(params).await {
        session
            .say(MessageType::WARNING, &format!("The editor could not apply the patch: {}", error.message))
            .await;
    }
}
