//! Getting a verified patch into the editor, and never onto text that it was not verified with.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regreen_api::{FilePatch, Outcome, Patch, Report};
use regreen_core::state_folder;
use tower_lsp::lsp_types::*;

use crate::capabilities::Confirmation;
use crate::documents::Document;
use crate::jobs::Job;
use crate::plugin;
use crate::session::{Session, TestKey};

const ANNOTATION: &str = "regreen";
const STALE: &str =
    "The file has changed since this patch was verified, so it was not applied. Run the repair again.";

/// A survivor that the user can apply.
#[derive(Clone)]
pub struct Offer {
    pub id: u64,
    pub test: TestKey,
    /// Of the test's file, as the client spells it.
    pub uri: Url,
    pub project: Project,
    pub patch: Arc<Patch>,
    /// In the history.
    pub run: Option<i64>,
    pub targets: Vec<String>,
    /// It changes the test, and so is no repair.
    pub is_an_update: bool,
    /// How sure regreen is of the best patch.
    confidence: Option<&'static str>,
}

/// A project's root, as it really is and as the client spells it.
#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    pub spelled: PathBuf,
}

impl Project {
    pub fn document(&self, session: &Session, path: &str) -> Option<Document> {
        let document = session.documents.get(&self.root.join(path))?;
        let uri = if document.version.is_some() {
            document.uri.clone()
        } else {
            Url::from_file_path(self.spelled.join(path)).ok()?
        };
        Some(Document { uri, ..document })
    }
}

impl Offer {
    pub fn title(&self) -> String {
        let verb = match (self.is_an_update, self.patch.is_provisional) {
            (true, _) => "Update test",
            (false, true) => "Apply provisional repair",
            (false, false) if self.patch.doubt.is_some() => "Apply unconfirmed guess",
            (false, false) => "Apply repair",
        };
        format!("{verb}: {}", self.patch.summary)
    }

    pub fn evidence(&self) -> String {
        match (self.is_an_update, self.confidence) {
            (true, _) => "This changes the test, and is no repair".into(),
            _ if let Some(doubt) = &self.patch.doubt => {
                format!("Unconfirmed. {doubt} Suite: {}", self.patch.suite())
            }
            (false, Some(level)) => format!("Confidence: {level}. Suite: {}", self.patch.suite()),
            (false, None) => format!("Suite: {}", self.patch.suite()),
        }
    }

    fn as_a_document(&self, session: &Session) -> Option<Url> {
        write_diff(session, &format!("repair-{}", self.id), &self.in_words())
    }

    fn in_words(&self) -> String {
        let doubt = self.patch.doubt.as_ref().map(|it| format!("\nUnconfirmed. {it}")).unwrap_or_default();
        format!("{}{doubt}\n\n{}", self.patch.summary, self.patch.diff())
    }

    pub fn touches(&self, path: &Path) -> bool {
        self.patch.files.iter().any(|file| self.project.root.join(&file.path) == path)
    }

    pub fn is_current(&self, session: &Session) -> bool {
        self.patch.files.iter().all(|file| self.unchanged(session, file).is_some())
    }

    pub fn has_landed(&self, session: &Session) -> bool {
        let is_patched = |file: &FilePatch| {
            self.project
                .document(session, &file.path)
                .is_some_and(|now| shown(&now.text) == shown(&file.after()))
        };
        self.patch.files.iter().all(is_patched)
    }

    fn unchanged(&self, session: &Session, file: &FilePatch) -> Option<Document> {
        let empty = || {
            let uri =
                Url::from_file_path(self.project.spelled.join(&file.path)).ok().filter(|_| file.is_new)?;
            Some(Document { uri, path: self.project.root.join(&file.path), text: "".into(), version: None })
        };
        self.project
            .document(session, &file.path)
            .or_else(empty)
            .filter(|document| shown(&document.text) == shown(&file.before))
    }

    /// `None` if a file is no longer what was verified. Clients do not all check versions, so this must.
    fn edit(&self, session: &Session, confirmation: Confirmation) -> Option<WorkspaceEdit> {
        let annotated =
            |text_edit| OneOf::Right(AnnotatedTextEdit { text_edit, annotation_id: ANNOTATION.into() });
        let mut changes = Vec::new();
        for file in &self.patch.files {
            let Document { uri, version, text, .. } = self.unchanged(session, file)?;
            let moved = |offset: usize| (offset + text.len()).saturating_sub(file.before.len());
            let edits = file.edits.iter().map(|edit| {
                let range =
                    session.capabilities().units.range(&text, moved(edit.range.start)..moved(edit.range.end));
                TextEdit::new(range, edit.text.clone())
            });
            let edits = match confirmation {
                Confirmation::None => edits.map(OneOf::Left).collect(),
                Confirmation::Annotated => edits.map(annotated).collect(),
                Confirmation::Preview => {
                    [annotated(TextEdit::default())].into_iter().chain(edits.map(OneOf::Left)).collect()
                }
            };
            let options = Some(CreateFileOptions { overwrite: Some(false), ignore_if_exists: Some(true) });
            let annotation_id = (confirmation == Confirmation::Annotated).then(|| ANNOTATION.into());
            let create = ResourceOp::Create(CreateFile { uri: uri.clone(), options, annotation_id });
            changes.extend(file.is_new.then_some(DocumentChangeOperation::Op(create)));
            changes.push(DocumentChangeOperation::Edit(TextDocumentEdit {
                text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
                edits,
            }));
        }
        // Neovim asks with this text alone, so it has to show the change.
        let diff = self.patch.diff();
        let changed = diff.lines().filter(|line| {
            line.starts_with(['+', '-']) && !line.starts_with("+++ ") && !line.starts_with("--- ")
        });
        let suite = self.evidence();
        let description = Some([&*suite].into_iter().chain(changed.take(20)).collect::<Vec<_>>().join("\n"));
        let annotation = ChangeAnnotation {
            label: self.patch.summary.clone(),
            needs_confirmation: Some(true),
            description,
        };
        Some(WorkspaceEdit {
            changes: None,
            document_changes: Some(DocumentChanges::Operations(changes)),
            change_annotations: (confirmation != Confirmation::None)
                .then(|| HashMap::from([(ANNOTATION.into(), annotation)])),
        })
    }
}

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

pub fn write_diff(session: &Session, name: &str, text: &str) -> Option<Url> {
    let mut state = session.state();
    if state.diffs.is_none() {
        state.diffs = tempfile::TempDir::with_prefix("regreen-").ok();
    }
    let path = state.diffs.as_ref()?.path().join(format!("{name}.diff"));
    std::fs::write(&path, regreen_core::secrets::redact(text)).ok()?;
    Url::from_file_path(path).ok()
}

/// Editors hide a byte order mark.
pub fn shown(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
