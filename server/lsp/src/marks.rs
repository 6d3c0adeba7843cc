//! What is marked in a document: a red test by its name, and any other line by its text.

use std::path::PathBuf;

use tower_lsp::lsp_types::{DiagnosticSeverity, Url};

use crate::documents::Documents;

/// Why a test is red.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub message: String,
    /// Places worth a look: a file, a line from 1, and why.
    pub related: Vec<(Url, u32, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LineMark {
    pub file: PathBuf,
    pub message: String,
    pub severity: DiagnosticSeverity,
    /// From 0, when the mark was made.
    line: usize,
    text: String,
}

impl LineMark {
    /// `line` counts from 1, and one past the end means the last.
    pub fn new(documents: &Documents, file: PathBuf, line: u32, message: String) -> Option<Self> {
        let document = documents.get(&file)?;
        let (line, text) = document.text.lines().enumerate().take(line.max(1) as usize).last()?;
        Some(Self { file, message, severity: DiagnosticSeverity::WARNING, line, text: text.into() })
    }

    /// Where typing has moved its line, from 0. `None` once that line has changed.
    pub fn line_in(&self, text: &str) -> Option<usize> {
        let alike = text.lines().enumerate().filter(|(_, it)| *it == self.text);
        alike.map(|(at, _)| at).min_by_key(|at| at.abs_diff(self.line))
    }
}
