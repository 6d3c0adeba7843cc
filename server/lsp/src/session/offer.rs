//! A patch that is on offer, and its edit for the text that it was verified with.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regreen_api::{FilePatch, Patch};
use tower_lsp::lsp_types::*;

use super::{Session, TestKey};
use crate::capabilities::Confirmation;
use crate::documents::Document;

const ANNOTATION: &str = "regreen";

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
    pub confidence: Option<&'static str>,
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

    pub fn as_a_document(&self, session: &Session) -> Option<Url> {
        write_diff(session, &format!("repair-{}", self.id), &self.in_words())
    }

    pub fn in_words(&self) -> String {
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
    pub fn edit(&self, session: &Session, confirmation: Confirmation) -> Option<WorkspaceEdit> {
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
