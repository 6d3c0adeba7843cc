//! Earlier versions of the suspect files: on disk behind an unsaved buffer, in git, and as they were when the
//! test last passed.

use std::path::{Path, PathBuf};

use git2::{ObjectType, Oid, Repository};
use regreen_search::{Age, PastVersion};
use regreen_trial::{Lab, SourceFile, Workspace};

use crate::recall::Pass;
use crate::sources::Sources;

const MOST_COMMITS: usize = 30;
const MOST_VERSIONS: usize = 4;

#[derive(Default)]
pub(crate) struct Past {
    /// For each file, the newest first. Its text when the test last passed, where that is known, comes last.
    pub versions: Vec<PastVersion>,
    /// Files that are in no commit yet.
    pub new_files: Vec<String>,
    /// Files that are as they were when the test last passed.
    pub as_when_green: Vec<String>,
}

impl Past {
    /// `suspects` get their recent commits looked at; `imported` files only their uncommitted edits.
    pub fn of(
        lab: &Lab,
        sources: &mut Sources,
        suspects: &[&str],
        imported: &[&str],
        pass: Option<&Pass>,
    ) -> Self {
        let (workspace, git, mut past) = (lab.workspace(), Git::open(lab.workspace()), Self::default());
        for &path in suspects.iter().chain(imported.iter().filter(|path| !suspects.contains(path))) {
            let Some(now) = sources.may_patch(path).then(|| lab.snapshot().source(path).ok()).flatten()
            else {
                continue;
            };
            let saved =
                workspace.buffers.contains_key(path).then(|| std::fs::read(workspace.root.join(path)).ok());
            let mut versions: Vec<(Vec<u8>, Age)> =
                saved.flatten().map(|bytes| (bytes, Age::Unsaved)).into_iter().collect();
            let committed = git
                .as_ref()
                .map(|git| git.versions(path, if suspects.contains(&path) { MOST_VERSIONS } else { 1 }));
            past.new_files.extend(committed.as_ref().is_some_and(Vec::is_empty).then(|| path.to_owned()));
            versions.extend(committed.into_iter().flatten());

            let current = comparable(&now, &now.text);
            let decoded = |bytes: &[u8]| now.encoding.decode(bytes).ok();
            let mut texts: Vec<(String, Age)> = Vec::new();
            for (text, age) in versions
                .into_iter()
                .filter_map(|(bytes, age)| Some((comparable(&now, &decoded(&bytes)?), age)))
            {
                if text != *texts.last().map_or(&current, |(newer, _)| newer) {
                    texts.push((text, age));
                }
            }
            let green = pass.and_then(|pass| {
                pass.texts
                    .get(path)
                    .cloned()
                    .or_else(|| decoded(&git.as_ref()?.content(pass.commit.as_ref()?, path)?))
            });
            match green.map(|text| comparable(&now, &text)) {
                Some(green) if green == current => past.as_when_green.push(path.to_owned()),
                green => texts.extend(green.map(|text| (text, Age::SinceGreen))),
            }
            let version = |(text, age)| sources.get(path).map(|source| PastVersion { source, text, age });
            past.versions.extend(texts.into_iter().filter_map(version));
        }
        past
    }
}

/// With LF. An editor's buffer has no byte order mark, whatever its file has.
fn comparable(now: &SourceFile, text: &str) -> String {
    if now.text.starts_with('\u{feff}') { text } else { text.trim_start_matches('\u{feff}') }
        .replace("\r\n", "\n")
}

/// A repository that has a commit.
pub(crate) struct Git {
    repository: Repository,
    /// From the work tree's top to the project's root.
    prefix: PathBuf,
    /// `HEAD`, then its first parents.
    commits: Vec<Oid>,
}

impl Git {
    pub fn open(workspace: &Workspace) -> Option<Self> {
        let repository =
            workspace.lone_files.is_none().then(|| Repository::discover(&workspace.root).ok())??;
        let prefix = workspace.root.strip_prefix(repository.workdir()?.canonicalize().ok()?).ok()?.to_owned();
        let head = repository.head().ok()?.peel_to_commit().ok()?;
        let commits = std::iter::successors(Some(head), |commit| commit.parent(0).ok());
        let commits = commits.take(MOST_COMMITS).map(|commit| commit.id()).collect();
        Some(Self { repository, prefix, commits })
    }

    pub fn head(&self) -> String {
        self.commits[0].to_string()
    }

    /// Whether `HEAD` has exactly the bytes of `copy` at this path.
    pub fn is_committed(&self, path: &str, copy: &Path) -> bool {
        self.blob(self.commits[0], path)
            .is_some_and(|blob| Oid::hash_file(ObjectType::Blob, copy).ok() == Some(blob))
    }

    fn content(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        Some(self.repository.find_blob(self.blob(commit.parse().ok()?, path)?).ok()?.content().to_vec())
    }

    fn blob(&self, commit: Oid, path: &str) -> Option<Oid> {
        Some(
            self.repository
                .find_commit(commit)
                .ok()?
                .tree()
                .ok()?
                .get_path(&self.prefix.join(path))
                .ok()?
                .id(),
        )
    }

    /// The file's newest distinct versions, each with the change that replaced it.
    fn versions(&self, path: &str, most: usize) -> Vec<(Vec<u8>, Age)> {
        let mut found = Vec::new();
        let mut newer: Option<Oid> = None;
        for (depth, &commit) in self.commits.iter().enumerate() {
            let Some(blob) = self.blob(commit, path) else { break };
            if newer.replace(blob) != Some(blob) {
                let age = depth.checked_sub(1).map_or(Age::Uncommitted, |depth| Age::Commit {
                    id: self.commits[depth].to_string()[..7].into(),
                    depth: depth as u32,
                });
                found.extend(self.repository.find_blob(blob).ok().map(|blob| (blob.content().to_vec(), age)));
            }
            if found.len() == most {
                break;
            }
        }
        found
    }
}
