//! A candidate as new content, as changed lines, and from two texts.

use std::sync::Arc;

use regreen_audit::FileChange;
use regreen_backend::Backend;
use regreen_core::Result;
use regreen_search::{Candidate, FileEdits, Source};
use regreen_syntax::Edit;
use regreen_workspace::Change;
use similar::{DiffTag, TextDiff};

/// Fails if the file's encoding cannot hold the new text.
pub(crate) fn changes_of(backend: &dyn Backend, candidate: &Candidate) -> Result<Vec<Change>> {
    candidate
        .files
        .iter()
        .map(|file| backend.snapshot().change(&file.source.path, &file.new_text()))
        .collect()
}

pub(crate) fn texts_of(candidate: &Candidate) -> Vec<FileChange> {
    candidate
        .files
        .iter()
        .map(|it| FileChange::new(&it.source.path, it.source.text(), &it.new_text()))
        .collect()
}

/// One for each run of lines that differ.
pub(crate) fn edits_between(source: Arc<Source>, new: &str) -> FileEdits {
    let (lines, start) = (TextDiff::from_lines(source.text(), new), |line: usize| {
        source.tree.line_range(line as u32 + 1).start
    });
    let added: Vec<&str> = new.split_inclusive('\n').collect();
    let changed = lines.ops().iter().filter(|it| it.tag() != DiffTag::Equal);
    let edits = changed
        .map(|it| {
            Edit::replace(
                start(it.old_range().start)..start(it.old_range().end),
                added.get(it.new_range()).unwrap_or_default().concat(),
            )
        })
        .collect();
    drop(lines);
    FileEdits { source, edits }
}
