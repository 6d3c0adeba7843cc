//! The last verdict on a project's working tree.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use regreen_api::Report;
use tower_lsp::lsp_types::DiagnosticSeverity;

use crate::documents::Documents;
use crate::marks::LineMark;
use crate::repairs::Project;

#[derive(Clone)]
pub struct Verdict {
    pub project: Project,
    pub report: Arc<Report>,
    pub began: SystemTime,
    /// A file has been saved since.
    pub is_stale: bool,
    pub marks: Vec<LineMark>,
}

impl Verdict {
    pub fn new(project: Project, report: Report, began: SystemTime, documents: &Documents) -> Self {
        let tree = report.tree.clone().unwrap_or_default();
        let mark = |file: &str, line, message: &String, severity| {
            let mut mark = LineMark::new(documents, project.root.join(file), line, message.clone())?;
            mark.severity = severity;
            Some(mark)
        };
        let findings =
            tree.open().filter_map(|it| mark(&it.file, it.line, &it.message, DiagnosticSeverity::ERROR));
        let untested = tree
            .untested
            .iter()
            .filter_map(|it| mark(&it.file, it.line, &it.message, DiagnosticSeverity::INFORMATION));
        Self {
            marks: findings.chain(untested).collect(),
            project,
            report: Arc::new(report),
            began,
            is_stale: false,
        }
    }

    pub fn marked_files(&self) -> Vec<PathBuf> {
        self.marks.iter().map(|it| it.file.clone()).collect()
    }

    /// The marks in other files stay, for a user who goes through them. False if nothing is new.
    pub fn outlive(&mut self, saved: &Path) -> bool {
        let count = self.marks.len();
        self.marks.retain(|it| it.file != saved);
        !std::mem::replace(&mut self.is_stale, true) || count != self.marks.len()
    }
}
