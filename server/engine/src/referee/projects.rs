//! The projects that a change lies in. A repository may hold several, each with a manifest and a suite of its own.

use std::collections::BTreeSet;

use regreen_audit::is_test_file;
use regreen_backend::Selector;
use regreen_backend::conventions::may_hold_tests;
use regreen_core::{Result, below};
use regreen_syntax::language_of;
use regreen_workspace::{Changes, Git, has_a_manifest, project_around};

use super::verdict::Judgement;
use crate::request::Request;

/// False for a folder that only holds projects, as long as the change has no source outside them.
pub(super) fn has_a_suite_of_its_own(request: &Request, changes: &Changes) -> bool {
    let root = &request.workspace.root;
    let is_its_own = |path: &str| language_of(path).is_some() && project_around(root, path).is_none();
    has_a_manifest(root)
        || paths_of(request, changes).any(is_its_own)
        || paths_of(request, changes).all(|it| project_around(root, it).is_none())
}

/// Each project inside this one that has changed, and whose tests no suite has run yet.
pub(super) fn inside(
    request: &Request,
    changes: &Changes,
    so_far: &Judgement,
) -> Result<Vec<(String, Request)>> {
    let root = &request.workspace.root;
    let mut folders: BTreeSet<&str> =
        paths_of(request, changes).filter_map(|it| project_around(root, it)).collect();
    // A project among another's tests is their data.
    folders.retain(|folder| {
        !is_test_file(&format!("{folder}/file"))
            && !so_far.results.iter().any(|it| below(&it.0.id, folder).is_some())
    });
    if folders.is_empty() {
        return Ok(Vec::new());
    }
    let mut files = Git::tracked(&request.workspace).unwrap_or_default();
    files.extend(changes.files.iter().map(|it| it.path.clone()));
    let mut found = Vec::new();
    for folder in folders {
        if files.iter().filter_map(|it| below(it, folder)).any(may_hold_tests) {
            let workspace = request.workspace.inner(folder)?;
            found.push((
                folder.into(),
                Request { workspace, selectors: Vec::new(), graph: None, ..request.clone() },
            ));
        }
    }
    Ok(found)
}

/// The changed files, and those of the named tests.
fn paths_of<'p>(request: &'p Request, changes: &'p Changes) -> impl Iterator<Item = &'p str> {
    changes.files.iter().map(|it| &*it.path).chain(request.selectors.iter().filter_map(Selector::file))
}
