//! The marks on red tests and their causes, on the mistakes in a spec, and on the cases and the sketch.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use regreen_sketch::{CASES, SKETCH};
use regreen_spec::{Problem, Spec, project_of};
use regreen_workspace::Workspace;
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, Position, Range, Url,
};

use crate::cases;
use crate::documents::{Document, is_a_rule, is_ours};
use crate::marks::{Finding, LineMark};
use crate::repairs::{Repair, TestKey};
use crate::session::Session;
use crate::test_items::tests_of;

const MOST_MISTAKES: usize = 100;

pub fn has_marks(session: &Session, file: &Path) -> bool {
    let is_red = session.repairs(|all| all.iter().any(|it| it.test.file == file && it.finding().is_some()));
    is_red || !line_marks(session, file).is_empty()
}

/// What broke a test, and what the verdict on the working tree has found.
fn line_marks(session: &Session, file: &Path) -> Vec<LineMark> {
    let mut marks = session.repairs(|all| Vec::from_iter(all.iter().filter_map(Repair::cause).cloned()));
    marks.extend(session.state().verdicts.values().flat_map(|it| it.marks.clone()));
    marks.retain(|it| it.file == file);
    marks
}

/// Marks follow their tests by name, wherever typing has moved them.
pub async fn publish(session: Arc<Session>, file: PathBuf) {
    let Some(document) = session.documents.get(&file) else {
        let gone = Url::from_file_path(&file).ok().filter(|_| is_a_rule(&file));
        return if let Some(uri) = gone {
            session.client.publish_diagnostics(uri, Vec::new(), None).await
        };
    };
    let (parsed, reader) = (document.clone(), Arc::clone(&session));
    let read = move || (tests_of(&reader, &parsed), mistakes(&reader, &parsed));
    let (tests, mistakes) = tokio::task::spawn_blocking(read).await.unwrap_or_default();
    let diagnostic = |item: regreen_syntax::TestItem| {
        let test = TestKey { file: file.clone(), path: item.path };
        let Finding { message, related } = session.repairs(|all| all.of(&test)?.finding().cloned())?;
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
    let on_its_line = |mark: LineMark| {
        let line = mark.line_in(&document.text)? as u32;
        Some(on_a_line(&session, &document, line, mark.message, mark.severity))
    };
    let lines = line_marks(&session, &file).into_iter().filter_map(on_its_line);
    let diagnostics = tests.into_iter().filter_map(diagnostic).chain(lines).chain(mistakes).collect();
    // If the text has moved on meanwhile, that change publishes for itself.
    if session.documents.get(&file).is_some_and(|now| now.version == document.version)
        || !(has_marks(&session, &file) || is_ours(&document))
    {
        session.client.publish_diagnostics(document.uri, diagnostics, document.version).await;
    }
}

/// `line` counts from 0.
fn on_a_line(
    session: &Session,
    document: &Document,
    line: u32,
    message: String,
    severity: DiagnosticSeverity,
) -> Diagnostic {
    let units = session.capabilities().units;
    let [start, end] = [0, u32::MAX].map(|column| units.offset(&document.text, Position::new(line, column)));
    Diagnostic {
        range: units.range(&document.text, end - document.text[start..end].trim_start().len()..end),
        severity: Some(severity),
        source: Some("regreen".into()),
        message,
        ..Default::default()
    }
}

fn is_among_python(feature: &std::path::Path) -> bool {
    let workspace = regreen_spec::project_of(feature).and_then(|root| Workspace::at(&root).ok());
    workspace.is_none_or(|it| it.usual_family() == regreen_syntax::Grammar::Python)
}

/// A spec's only while it is open.
fn mistakes(session: &Session, document: &Document) -> Vec<Diagnostic> {
    let problems = match document.version.filter(|_| is_ours(document)).map(|_| Spec::parse(&document.text)) {
        // Without a test's name, the project says which language it is in.
        Some(Ok(spec)) if spec.tests.is_empty() && !is_among_python(&document.path) => Vec::new(),
        Some(Ok(spec)) => spec.doubts(),
        Some(Err(problems)) => problems,
        None => Vec::new(),
    };
    let diagnostic =
        |(Problem { line, message }, severity)| on_a_line(session, document, line - 1, message, severity);
    let problems = problems.into_iter().map(|problem| (problem, DiagnosticSeverity::ERROR));
    problems
        .chain(cases::marks(session, &document.path, document.version.is_some()))
        .take(MOST_MISTAKES)
        .map(diagnostic)
        .collect()
}

/// Marks the files of these projects that need it, and clears the marks that they had.
pub async fn refresh_the_rules(session: Arc<Session>, roots: Vec<PathBuf>) {
    let reader = Arc::clone(&session);
    let find = move || {
        let files = roots.iter().flat_map(|root| {
            walkdir::WalkDir::new(root.join(CASES))
                .into_iter()
                .flatten()
                .map(|it| it.into_path())
                .chain([root.join(SKETCH)])
        });
        let marked: Vec<PathBuf> =
            files.filter(|path| !cases::marks(&reader, path, false).is_empty()).collect();
        let mut state = reader.state();
        let mut files: Vec<PathBuf> =
            state.marked_rules.extract_if(|path| roots.iter().any(|root| path.starts_with(root))).collect();
        files.retain(|path| !marked.contains(path));
        state.marked_rules.extend(marked.iter().cloned());
        [files, marked].concat()
    };
    for file in tokio::task::spawn_blocking(find).await.unwrap_or_default() {
        publish(Arc::clone(&session), file).await;
    }
}

/// After some files have changed on disk.
pub fn follow_the_rules(session: &Arc<Session>, paths: impl Iterator<Item = PathBuf>) {
    let mut roots: Vec<PathBuf> = paths
        .filter(|path| path.iter().any(|part| part == ".regreen"))
        .filter_map(|path| project_of(&path))
        .collect();
    roots.dedup();
    if !roots.is_empty() {
        tokio::spawn(refresh_the_rules(Arc::clone(session), roots));
    }
}
