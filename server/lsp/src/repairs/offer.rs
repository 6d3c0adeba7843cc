//! A patch that is on offer, and its edit for the text that it was verified with.

use std::collections::HashMap;
use std::ops;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regreen_api::{FilePatch, Outcome, Patch, Report};
use regreen_core::file_of;
use tower_lsp::lsp_types::*;

use super::grounds::{Grounds, Inputs};
use crate::capabilities::Confirmation;
use crate::documents::{Document, Documents};
use crate::positions::Units;

const ANNOTATION: &str = "regreen";

#[derive(Clone)]
pub struct Offer {
    pub id: u64,
    pub kind: Kind,
    pub project: Project,
    pub patch: Arc<Patch>,
    /// In the history.
    pub run: Option<i64>,
    pub targets: Vec<String>,
    /// How sure regreen is of the best patch.
    pub confidence: Option<&'static str>,
    pub grounds: Grounds,
    /// All that its verdict rests on was as verified at the last look.
    pub is_current: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Confirmed,
    /// It passes every gate, but the evidence is about another patch.
    Alternative,
    /// The whole suite has not spoken yet.
    Provisional,
    Guess,
    /// A guess that takes back a change which may have been meant.
    Reversal,
    /// It changes the test, and so is no repair.
    Update,
}

/// A project's root, as it really is and as the client spells it.
#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    pub spelled: PathBuf,
}

impl Project {
    pub fn document(&self, documents: &Documents, path: &str) -> Option<Document> {
        let document = documents.get(&self.root.join(path))?;
        let uri = if document.version.is_some() {
            document.uri.clone()
        } else {
            Url::from_file_path(self.spelled.join(path)).ok()?
        };
        Some(Document { uri, ..document })
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Alternative => "alternative",
            Self::Provisional => "provisional",
            Self::Guess | Self::Reversal => "guess",
            Self::Update => "update",
        }
    }
}

impl Offer {
    /// The best first. They have no numbers yet.
    pub fn all_in(report: &Report, project: &Project, inputs: &Inputs, documents: &Documents) -> Vec<Self> {
        let mut files = report.involved.clone();
        files.extend(report.targets.iter().map(|it| file_of(it).to_owned()));
        let offer = |(at, patch): (usize, &Patch)| {
            let kind = match &patch.doubt {
                _ if report.outcome == Outcome::Updated => Kind::Update,
                _ if patch.is_provisional => Kind::Provisional,
                Some(_) if report.outdated.is_some() => Kind::Reversal,
                Some(_) => Kind::Guess,
                None if at > 0 => Kind::Alternative,
                None => Kind::Confirmed,
            };
            let mut offer = Self {
                id: 0,
                kind,
                project: project.clone(),
                patch: Arc::new(patch.clone()),
                run: report.run,
                targets: report.targets.clone(),
                confidence: report.confidence.as_ref().filter(|_| at == 0).map(|it| it.level.name()),
                grounds: inputs.grounds_of(patch, &files),
                is_current: false,
            };
            offer.look_again(None, documents);
            offer
        };
        report.offers().enumerate().map(offer).collect()
    }

    pub fn title(&self) -> String {
        let verb = match self.kind {
            Kind::Confirmed | Kind::Alternative => "Apply repair",
            Kind::Provisional => "Apply provisional repair",
            Kind::Guess => "Apply unconfirmed guess",
            Kind::Reversal => "Fix the code",
            Kind::Update => "Update test",
        };
        format!("{verb}: {}", self.patch.summary)
    }

    pub fn evidence(&self) -> String {
        match (self.kind, self.confidence) {
            (Kind::Update, _) => "This changes the test, and is no repair".into(),
            _ if let Some(doubt) = &self.patch.doubt => {
                format!("Unconfirmed. {doubt} Suite: {}", self.patch.suite())
            }
            (_, Some(level)) => format!("Confidence: {level}. Suite: {}", self.patch.suite()),
            (_, None) => format!("Suite: {}", self.patch.suite()),
        }
    }

    pub fn in_words(&self) -> String {
        let doubt = self.patch.doubt.as_ref().map(|it| format!("\nUnconfirmed. {it}")).unwrap_or_default();
        format!("{}{doubt}\n\n{}", self.patch.summary, self.patch.diff())
    }

    pub fn touches(&self, path: &Path) -> bool {
        self.patch.files.iter().any(|file| self.project.root.join(&file.path).starts_with(path))
    }

    /// At one file or folder, or else at everything.
    pub fn look_again(&mut self, place: Option<&Path>, documents: &Documents) {
        let held = self.grounds.hold();
        self.grounds.look_again(place, documents);
        if held != self.grounds.hold() || place.is_none_or(|it| self.touches(it)) {
            let is_unchanged = |file| self.unchanged(documents, file).is_some();
            self.is_current = self.grounds.hold() && self.patch.files.iter().all(is_unchanged);
        }
    }

    pub fn has_landed(&self, documents: &Documents) -> bool {
        let is_patched = |file: &FilePatch| {
            self.project
                .document(documents, &file.path)
                .is_some_and(|now| shown(&now.text) == shown(&file.after()))
        };
        self.patch.files.iter().all(is_patched)
    }

    /// Whether none of it is in the text, whatever else has been typed.
    pub fn is_out(&self, documents: &Documents) -> bool {
        self.patch.files.iter().all(|file| {
            let now = self.project.document(documents, &file.path);
            now.is_none_or(|now| without(file, &now.text).is_some_and(|it| it == *now.text))
        })
    }

    /// The edit that takes it out, and keeps what was typed since. `None` if its own lines have changed.
    pub fn reversal(&self, documents: &Documents, units: Units) -> Option<WorkspaceEdit> {
        let mut changes = Vec::new();
        for file in &self.patch.files {
            let Document { uri, version, text, .. } = self.project.document(documents, &file.path)?;
            let (range, lines) = difference(&text, &without(file, &text)?);
            changes.push(DocumentChangeOperation::Edit(TextDocumentEdit {
                text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
                edits: vec![OneOf::Left(TextEdit::new(units.range(&text, range), lines))],
            }));
        }
        Some(WorkspaceEdit {
            document_changes: Some(DocumentChanges::Operations(changes)),
            ..Default::default()
        })
    }

    fn unchanged(&self, documents: &Documents, file: &FilePatch) -> Option<Document> {
        let empty = || {
            let uri =
                Url::from_file_path(self.project.spelled.join(&file.path)).ok().filter(|_| file.is_new)?;
            Some(Document { uri, path: self.project.root.join(&file.path), text: "".into(), version: None })
        };
        self.project
            .document(documents, &file.path)
            .or_else(empty)
            .filter(|document| shown(&document.text) == shown(&file.before))
    }

    /// `None` if a file is no longer what was verified. Clients do not all check versions, so this must.
    pub fn edit(
        &self,
        documents: &Documents,
        units: Units,
        confirmation: Confirmation,
    ) -> Option<WorkspaceEdit> {
        let annotated =
            |text_edit| OneOf::Right(AnnotatedTextEdit { text_edit, annotation_id: ANNOTATION.into() });
        let mut changes = Vec::new();
        for file in &self.patch.files {
            let Document { uri, version, text, .. } = self.unchanged(documents, file)?;
            let moved = |offset: usize| (offset + text.len()).saturating_sub(file.before.len());
            let edits = file.edits.iter().map(|edit| {
                let range = units.range(&text, moved(edit.range.start)..moved(edit.range.end));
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
        let lines = [self.evidence()].into_iter().chain(self.patch.changed_lines().into_iter().take(20));
        let description = Some(Vec::from_iter(lines).join("\n"));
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

/// A file's text with its patch taken out.
fn without(file: &FilePatch, now: &str) -> Option<String> {
    diffy::merge(shown(&file.after()), now, shown(&file.before)).ok()
}

/// The one run of whole lines to replace, so that marks and folds elsewhere stay.
fn difference(from: &str, to: &str) -> (ops::Range<usize>, String) {
    let shared = |(a, b): (&str, &str)| (a == b).then_some(a.len());
    let head: usize = from.split_inclusive('\n').zip(to.split_inclusive('\n')).map_while(shared).sum();
    let from_the_end = from[head..].split_inclusive('\n').rev().zip(to[head..].split_inclusive('\n').rev());
    let tail: usize = from_the_end.map_while(shared).sum();
    (head..from.len() - tail, to[head..to.len() - tail].into())
}

/// Editors hide a byte order mark.
pub fn shown(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
