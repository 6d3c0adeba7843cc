//! The marks on red tests, on the mistakes in a spec, and on the cases and the sketch.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use regreen_spec::{Problem, Spec};
use regreen_workspace::Workspace;
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Position, Range, Url,
};

use crate::documents::Document;
use crate::index::tests_of;
use crate::session::{Session, TestKey};
use crate::{cases, specs};

const MOST_MISTAKES: usize = 100;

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
    let Some(document) = session.documents.get(&file) else {
        let gone = Url::from_file_path(&file).ok().filter(|_| cases::is_a_rule(&file));
        return if let Some(uri) = gone {
            session.client.publish_diagnostics(uri, Vec::new(), None).await
        };
    };
    let (parsed, reader) = (document.clone(), Arc::clone(&session));
    let read = move || (tests_of(&reader, &parsed), mistakes(&reader, &parsed));
    let (tests, mistakes) = tokio::task::spawn_blocking(read).await.unwrap_or_default();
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
    let diagnostics = tests.into_iter().filter_map(diagnostic).chain(mistakes).collect();
    // If the text has moved on meanwhile, that change publishes for itself.
    if session.documents.get(&file).is_some_and(|now| now.version == document.version)
        || !(has_findings(&session, &file) || specs::is_ours(&document))
    {
        session.client.publish_diagnostics(document.uri, diagnostics, document.version).await;
    }
}

fn is_among_python(feature: &std::path::Path) -> bool {
    let workspace = regreen_spec::project_of(feature).and_then(|root| Workspace::at(&root).ok());
    workspace.is_none_or(|it| it.usual_family() == regreen_syntax::Grammar::Python)
}

/// A spec's only while it is open.
fn mistakes(session: &Session, document: &Document) -> Vec<Diagnostic> {
    let problems =
        match document.version.filter(|_| specs::is_ours(document)).map(|_| Spec::parse(&document.text)) {
            // Without a test's name, the project says which language it is in.
            Some(Ok(spec)) if spec.tests.is_empty() && !is_among_python(&document.path) => Vec::new(),
            Some(Ok(spec)) => spec.doubts(),
            Some(Err(problems)) => problems,
            None => Vec::new(),
        };
    let units = session.capabilities().units;
    let diagnostic = |(Problem { line, message }, severity)| {
        let [start, end] =
            [0, u32::MAX].map(|column| units.offset(&document.text, Position::new(line - 1, column)));
        Diagnostic {
            range: units.range(&document.text, end - document.text[start..end].trim_start().len()..end),
            severity: Some(severity),
            source: Some("regreen".into()),
            message,
            ..Default::default()
        }
    };
    let problems = problems.into_iter().map(|problem| (problem, DiagnosticSeverity::ERROR));
    problems
        .chain(cases::marks(session, &document.path, document.version.is_some()))
        .take(MOST_MISTAKES)
        .map(diagnostic)
        .collect()
}
