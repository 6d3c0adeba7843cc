//! A change to data, a template or a query, which a patch to the code would only hide.

use regreen_audit::{FileChange, out_of_scope};
use regreen_backend::{Job, Limits};
use regreen_core::{Result, Status};
use regreen_workspace::{Change, Git};

use crate::diagnosis::Diagnosis;

/// Each takes a run of the targets.
const MOST_TRIED: usize = 3;
const MOST_COMMITS: usize = 5;

/// A file with whose earlier text the targets pass.
pub(super) fn changed_data(diagnosis: &Diagnosis) -> Result<Option<String>> {
    let Diagnosis { project, red, .. } = diagnosis;
    for change in named_and_changed(diagnosis).into_iter().take(MOST_TRIED) {
        let earlier = Change { path: change.path.clone(), content: change.before.into_bytes() };
        let job = Job { changes: vec![earlier], ..Job::only(&red.targets) };
        let mut limits = Limits::until_a_hang(project.backend.settings());
        let run = project.backend.run(&job, &mut limits, project.cancel())?;
        if red.targets.iter().all(|id| run.status(id) == Some(Status::Passed)) {
            return Ok(Some(change.path));
        }
    }
    Ok(None)
}

/// What the failing code names, and the uncommitted changes alter, or the last commits since source changed.
fn named_and_changed(Diagnosis { project, red, .. }: &Diagnosis) -> Vec<FileChange> {
    let Some(git) = Git::open(project.backend.workspace()) else { return Vec::new() };
    let snapshot = project.backend.snapshot();
    let is_source = |change: &FileChange| snapshot.language_of(&change.path).is_some();
    let mut changes = git.change(None, snapshot).1;
    if !changes.iter().any(is_source) {
        let commits = (0..MOST_COMMITS).map(|depth| git.change(Some(&format!("HEAD~{depth}")), snapshot).1);
        changes.extend(commits.take_while(|commit| !commit.iter().any(is_source)).flatten());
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
    changes.retain(|it| !is_source(it) && !it.before.is_empty() && is_named(&it.path));
    changes
}
