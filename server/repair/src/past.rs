//! Earlier versions of the suspect files: on disk behind an unsaved buffer, and in git.

use std::path::{Path, PathBuf};

use git2::{Commit, Oid, Repository};
use regreen_search::{Age, PastVersion};
use regreen_trial::Lab;

use crate::sources::Sources;

const MOST_COMMITS: usize = 30;
const MOST_VERSIONS: usize = 4;

/// `suspects` get their recent commits looked at; `imported` files only their uncommitted edits.
pub(crate) fn past_versions(
    lab: &Lab,
    sources: &mut Sources,
    suspects: &[&str],
    imported: &[&str],
) -> Vec<PastVersion> {
    let workspace = lab.workspace();
    let repository =
        workspace.lone_files.is_none().then(|| Repository::discover(&workspace.root).ok()).flatten();
    let history = repository.as_ref().and_then(|repository| History::open(repository, &workspace.root));
    let mut found = Vec::new();
    for path in suspects.iter().chain(imported.iter().filter(|path| !suspects.contains(path))) {
        let Some(now) = sources.may_patch(path).then(|| lab.snapshot().source(path).ok()).flatten() else {
            continue;
        };
        let saved = workspace
            .buffers
            .contains_key(*path)
            .then(|| std::fs::read(workspace.root.join(path)).ok())
            .flatten();
        let mut versions: Vec<(Vec<u8>, Age)> =
            saved.map(|bytes| (bytes, Age::Unsaved)).into_iter().collect();
        if let Some(history) = &history {
            versions.extend(history.versions(path, if suspects.contains(path) { MOST_VERSIONS } else { 1 }));
        }
        let mut newer = now.text.replace("\r\n", "\n");
        for (bytes, age) in versions {
            let Ok(text) = now.encoding.decode(&bytes) else { continue };
            // An editor's buffer has no byte order mark, whatever its file has.
            let text =
                if now.text.starts_with('\u{feff}') { &text } else { text.trim_start_matches('\u{feff}') }
                    .replace("\r\n", "\n");
            if text != newer {
                found.extend(sources.get(path).map(|source| PastVersion { source, text: text.clone(), age }));
                newer = text;
            }
        }
    }
    found
}

struct History<'r> {
    repository: &'r Repository,
    /// From the work tree's top to the project's root.
    prefix: PathBuf,
    /// `HEAD`, then its first parents.
    commits: Vec<Commit<'r>>,
}

impl<'r> History<'r> {
    fn open(repository: &'r Repository, root: &Path) -> Option<Self> {
        let prefix = root.strip_prefix(repository.workdir()?.canonicalize().ok()?).ok()?.to_owned();
        let head = repository.head().ok()?.peel_to_commit().ok();
        let commits =
            std::iter::successors(head, |commit| commit.parent(0).ok()).take(MOST_COMMITS).collect();
        Some(Self { repository, prefix, commits })
    }

    /// The file's newest distinct versions, each with the change that replaced it.
    fn versions(&self, path: &str, most: usize) -> Vec<(Vec<u8>, Age)> {
        let path = self.prefix.join(path);
        let mut found = Vec::new();
        let mut newer: Option<Oid> = None;
        for (depth, commit) in self.commits.iter().enumerate() {
            let Some(entry) = commit.tree().ok().and_then(|tree| tree.get_path(&path).ok()) else { break };
            if newer.replace(entry.id()) != Some(entry.id()) {
                let age = depth.checked_sub(1).map_or(Age::Uncommitted, |depth| Age::Commit {
                    id: self.commits[depth].id().to_string()[..7].into(),
                    depth: depth as u32,
                });
                found.extend(
                    self.repository.find_blob(entry.id()).ok().map(|blob| (blob.content().to_vec(), age)),
                );
            }
            if found.len() == most {
                break;
            }
        }
        found
    }
}
