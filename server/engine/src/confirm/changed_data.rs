//! A change to data, a template or a query, which a patch to the code would only hide.

use regreen_audit::{FileChange, out_of_scope};
use regreen_workspace::Git;

use crate::diagnosis::Diagnosis;

/// A file that the failing code names, and that the uncommitted changes alter, or the last commit if it alters no source.
pub(super) fn changed_data(Diagnosis { project, red, .. }: &Diagnosis) -> Option<String> {
    let (git, snapshot) = (Git::open(project.backend.workspace())?, project.backend.snapshot());
    let is_source = |change: &FileChange| snapshot.language_of(&change.path).is_some();
    let mut changes = git.change(None, snapshot).1;
    if changes.is_empty() {
        changes = git.change(Some("HEAD"), snapshot).1;
        if changes.iter().any(is_source) {
            return None;
        }
    }
    let is_named = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        let mut ran = red.failing.iter().flat_map(|test| test.lines.keys()).chain(red.import_lines.keys());
        let is_quoted =
            |text: &str| ['"', '\'', '`'].iter().any(|quote| text.contains(&format!("{name}{quote}")));
        ran.any(|file| {
            out_of_scope(file).is_none() && snapshot.source(file).is_ok_and(|it| is_quoted(&it.text))
        })
    };
    let data = changes.into_iter().filter(|it| !is_source(it) && !it.before.is_empty());
    data.map(|it| it.path).find(|path| is_named(path))
}
