//! The marks on the cases and on the sketch. They count as they are saved, since an approval is of a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use regreen_api::{doubts_about, read_sketch};
use regreen_core::Error;
use regreen_sketch::{CASES, Case, CaseStatus, SKETCH};
use regreen_spec::{Problem, Spec, is_feature, project_of};
use tower_lsp::lsp_types::DiagnosticSeverity;

use crate::diagnostics;
use crate::session::Session;

const PENDING: &str = "This case is pending, and gates nothing. Approve or reject it with a code action.";

pub fn is_a_case(path: &Path) -> bool {
    is_feature(&path.to_string_lossy())
        && project_of(path).is_some_and(|root| path.starts_with(root.join(CASES)))
}

pub fn is_a_rule(path: &Path) -> bool {
    is_a_case(path) || path.ends_with(SKETCH)
}

/// `None` if it cannot be read.
pub fn status(path: &Path) -> Option<CaseStatus> {
    Some(Case(&std::fs::read_to_string(path).ok()?).stamp().ok()?.status)
}

/// Those of a case or of a sketch.
pub fn marks(session: &Session, path: &Path, is_open: bool) -> Vec<(Problem, DiagnosticSeverity)> {
    let Some(root) = project_of(path).filter(|_| is_a_rule(path)) else { return Vec::new() };
    let error = |problem| vec![(problem, DiagnosticSeverity::ERROR)];
    if !is_a_case(path) {
        return match read_sketch(&root) {
            Ok(Some(sketch)) if session.live.is_complete() => {
                doubts_about(&sketch, &session.live.graph(), &root)
                    .into_iter()
                    .map(|it| (it, DiagnosticSeverity::WARNING))
                    .collect()
            }
            Ok(_) => Vec::new(),
            Err(Error::Spec { line, problem, .. }) => error(Problem::new(line, problem)),
            Err(other) => error(Problem::new(1, other.to_string())),
        };
    }
    let Ok(text) = std::fs::read_to_string(path) else { return Vec::new() };
    // An open feature has its own mistakes marked as they are typed.
    let mistake = (!is_open).then(|| Spec::parse(&text).err()).flatten().map(|mut all| all.remove(0));
    match mistake.map_or_else(|| Case(&text).revision().and_then(|_| Case(&text).stamp()), Err) {
        Ok(stamp) if stamp.status == CaseStatus::Pending => {
            let title = text
                .lines()
                .position(|line| !["", "#", "@"].contains(&line.trim().get(..1).unwrap_or_default()));
            vec![(Problem::new(title.unwrap_or_default() as u32 + 1, PENDING), DiagnosticSeverity::WARNING)]
        }
        Ok(_) => Vec::new(),
        Err(problem) => error(problem),
    }
}

/// Marks the files of these projects that need it, and clears the marks that they had.
pub async fn refresh(session: Arc<Session>, roots: Vec<PathBuf>) {
    let reader = Arc::clone(&session);
    let find = move || {
        let files = roots.iter().flat_map(|root| {
            walkdir::WalkDir::new(root.join(CASES))
                .into_iter()
                .flatten()
                .map(|it| it.into_path())
                .chain([root.join(SKETCH)])
        });
        let marked: Vec<PathBuf> = files.filter(|path| !marks(&reader, path, false).is_empty()).collect();
        let mut state = reader.state();
        let mut files: Vec<PathBuf> =
            state.marked_rules.extract_if(|path| roots.iter().any(|root| path.starts_with(root))).collect();
        files.retain(|path| !marked.contains(path));
        state.marked_rules.extend(marked.iter().cloned());
        [files, marked].concat()
    };
    for file in tokio::task::spawn_blocking(find).await.unwrap_or_default() {
        diagnostics::publish(Arc::clone(&session), file).await;
    }
}

/// After some files have changed on disk.
pub fn follow(session: &Arc<Session>, paths: impl Iterator<Item = PathBuf>) {
    let mut roots: Vec<PathBuf> = paths
        .filter(|path| path.iter().any(|part| part == ".regreen"))
        .filter_map(|path| project_of(&path))
        .collect();
    roots.dedup();
    if !roots.is_empty() {
        tokio::spawn(refresh(Arc::clone(session), roots));
    }
}
