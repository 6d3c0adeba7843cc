//! The marks on the cases and on the sketch. They count as they are saved, since an approval is of a file.

use std::path::Path;

use regreen_api::{doubts_about, read_sketch};
use regreen_core::Error;
use regreen_sketch::{Case, CaseStatus};
use regreen_spec::{Problem, Spec, project_of};
use tower_lsp::lsp_types::DiagnosticSeverity;

use crate::documents::{is_a_case, is_a_rule};
use crate::session::Session;

const PENDING: &str = "This case is pending, and gates nothing. Approve or reject it with a code action.";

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
    let mistake = if is_open { None } else { Spec::parse(&text).err().map(|mut all| all.remove(0)) };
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
