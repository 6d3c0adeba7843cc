//! The marks on red tests.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Position, Range, Url,
};

use super::index::tests_of;
use super::session::{Session, TestKey};

/// Why a test is red.
#[derive(Clone, PartialEq)]
pub struct Finding {
    pub message: String,
    /// Places worth a look: a file, a line from 1, and why.
    pub related: Vec<(Url, u32, String)>,
}

/// `None` takes the mark off.
pub async fn set(session: &Arc<Session>, test: &TestKey, finding: Option<Finding>) {
    match finding {
        Some(finding) => session.state().findings.insert(test.clone(), finding),
        None => session.state().findings.remove(test),
    };
    publish(Arc::clone(session), test.file.clone()).await;
}

pub fn has_findings(session: &Session, file: &Path) -> bool {
    session.state().findings.keys().any(|test| test.file == file)
}

/// Marks follow their tests by name, wherever typing has moved them.
pub async fn publish(session: Arc<Session>, file: PathBuf) {
    let Some(document) = session.documents.get(&file) else { return };
    let (parsed, reader) = (document.clone(), Arc::clone(&session));
    let tests = tokio::task::spawn_blocking(move || tests_of(&reader, &parsed)).await.unwrap_or_default();
    let diagnostic = |item: regreen_syntax::TestItem| {
        let Finding { message, related } =
            session.state().findings.get(&TestKey { file: file.clone(), path: item.path })?.clone();
        let related = related.into_iter().map(|(uri, line, message)| {
            let start = Position::new(line.saturating_sub(1), 0);
            DiagnosticRelatedInformation { location: Location::new(uri, Range::new(start, start)), message }
        });
        Some(Diagnostic {
            range: session.capabilities().units.range(&document.text, item.name_range),
            severity: Some(DiagnosticSeverity::ERROR),
            source: Some("regreen".into()),
            message,
            related_information: Some(related.collect()),
            ..Default::default()
        })
    };
    let diagnostics = tests.into_iter().filter_map(diagnostic).collect();
    // If the text has moved on meanwhile, that change publishes for itself.
    if session.documents.get(&file).is_some_and(|now| now.version == document.version)
        || !has_findings(&session, &file)
    {
        session.client.publish_diagnostics(document.uri, diagnostics, document.version).await;
    }
}
