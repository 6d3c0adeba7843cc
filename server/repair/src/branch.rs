//! Committing a patch to a new branch. This alone writes to git, and it leaves the work tree, the index and `HEAD` alone.

use std::io::Write;
use std::path::PathBuf;

use git2::build::TreeUpdateBuilder;
use git2::{Commit, FileMode, Repository, Signature, Status, StatusOptions};
use regreen_audit::is_manifest;
use regreen_trial::{Error, Result, Workspace};

use crate::audition::audition;
use crate::diff::{Diff, Revised};
use crate::memory::Memory;
use crate::report::listed;
use crate::{Outcome, Patch, Progress, Report, Request, Selector};

pub struct Branch {
    pub name: String,
    repository: Repository,
    /// From the work tree's top to the project's root.
    prefix: PathBuf,
}

/// What a branch was given.
pub struct Committed {
    pub commit: String,
    /// The files whose uncommitted changes went into a commit before the patch's.
    pub carried: Vec<String>,
}

impl Branch {
    /// Fails now for whatever would stop the commit later.
    pub fn prepare(workspace: &Workspace, name: &str) -> Result<Self> {
        let root = &workspace.root;
        let no_git = || {
            Error::Usage(format!(
                "{} is in no git repository that has a commit. Leave --branch out.",
                root.display()
            ))
        };
        let repository = Repository::discover(root).ok().filter(|it| it.head().is_ok()).ok_or_else(no_git)?;
        let prefix = repository
            .workdir()
            .and_then(|top| Some(root.strip_prefix(top.canonicalize().ok()?).ok()?.to_owned()))
            .ok_or_else(no_git)?;
        if !git2::Branch::name_is_valid(name).unwrap_or(false) {
            return Err(Error::Usage(format!(
                "Git takes no branch named `{name}`. Choose a name such as fix/bulk-discount."
            )));
        }
        if repository.find_branch(name, git2::BranchType::Local).is_ok() {
            return Err(Error::Usage(format!(
                "The branch `{name}` exists, and regreen moves no branch. Choose a new name."
            )));
        }
        Ok(Self { name: name.into(), repository, prefix })
    }

    /// The branch is `HEAD`, then those uncommitted changes that the failure rests on, then the patch. Exactly that
    /// goes through every gate once more.
    pub fn commit(
        &self,
        request: &Request,
        report: &Report,
        patch: &Patch,
        progress: &dyn Progress,
    ) -> Result<Committed> {
        let (root, head) = (
            &request.workspace.root,
            self.repository.head().and_then(|it| it.peel_to_commit()).map_err(failed)?,
        );
        let is_needed = |path: &String| {
            report.involved.contains(path)
                || is_manifest(path)
                || patch.files.iter().any(|file| file.path == *path)
        };
        let (carried, others): (Vec<String>, Vec<String>) =
            self.uncommitted()?.into_iter().partition(is_needed);
        let mut workspace = request.workspace.clone();
        // The user's own specs, cases and settings judge the patch, committed or not.
        for path in others.into_iter().filter(|path| !path.starts_with(".regreen/") && path != "regreen.toml")
        {
            match self.content(&head, &path).map(String::from_utf8) {
                Some(Ok(text)) => drop(workspace.buffers.insert(path, text)),
                Some(Err(_)) => {}
                None => workspace.left_out.push(path),
            }
        }
        let files = patch.applied()?;
        if let Some(file) = files.iter().find(|file| std::fs::read(root.join(&file.path)).ok() != file.before)
        {
            return Err(Error::Source {
                path: file.path.clone(),
                problem: "it changed during the repair, so no branch was made. Run the repair again".into(),
            });
        }
        let read = |path: &String| (path.clone(), std::fs::read(root.join(path)).ok());
        let (needed, patched): (Vec<_>, Vec<_>) = (
            carried.iter().map(read).collect(),
            files.iter().map(|it| (it.path.clone(), Some(it.after.clone()))).collect(),
        );
        let diff = Diff {
            files: files
                .into_iter()
                .map(|it| Revised { path: it.path, before: it.before, after: Some(it.after) })
                .collect(),
            opaque: Vec::new(),
        };
        let again = Request {
            workspace,
            selectors: report.targets.iter().cloned().map(Selector::Id).collect(),
            ..request.clone()
        };
        let again = if request.selectors.is_empty() {
            again
        } else {
            Request { selectors: request.selectors.clone(), ..again }
        };
        let verdict = Memory::during(&again, "", |memory| audition(&again, &diff, memory, progress))?;
        if verdict.outcome != Outcome::Accepted {
            let why = verdict
                .verdicts
                .iter()
                .find(|gate| gate.has_failed())
                .map_or(&verdict.message, |gate| &gate.detail);
            return Err(Error::Usage(format!(
                "No branch was made: without your other uncommitted changes, {why}. Commit them, and run the repair again."
            )));
        }
        let subject = format!("Fix {}", report.targets[0].rsplit("::").next().unwrap_or_default());
        let mut parent = head;
        if !needed.is_empty() {
            parent =
                self.commit_on(&parent, &needed, &format!("Work in progress on {}\n", listed(&carried)))?;
        }
        let commit = self.commit_on(
            &parent,
            &patched,
            &format!(
                "{}\n\n{}.\n\nIt turns {} green. Suite: {}.\n",
                subject,
                patch.summary,
                listed(&report.targets),
                patch.suite()
            ),
        )?;
        self.repository.branch(&self.name, &commit, false).map_err(failed)?;
        Ok(Committed { commit: commit.id().to_string(), carried })
    }

    /// From the project's root. What git ignores is not among them.
    fn uncommitted(&self) -> Result<Vec<String>> {
        let statuses = self.repository.statuses(Some(
            StatusOptions::new()
                .include_untracked(true)
                .recurse_untracked_dirs(true)
                .exclude_submodules(true),
        ));
        let own = |entry: git2::StatusEntry| {
            let path = PathBuf::from(String::from_utf8_lossy(entry.path_bytes()).into_owned());
            Some(path.strip_prefix(&self.prefix).ok()?.to_str()?.to_owned())
                .filter(|_| entry.status() != Status::CURRENT)
        };
        Ok(statuses.map_err(failed)?.iter().filter_map(own).collect())
    }

    fn content(&self, commit: &Commit, path: &str) -> Option<Vec<u8>> {
        let entry = commit.tree().ok()?.get_path(&self.prefix.join(path)).ok()?;
        Some(self.repository.find_blob(entry.id()).ok()?.content().to_vec())
    }

    /// A file without content is removed.
    fn commit_on<'r>(
        &'r self,
        parent: &Commit,
        files: &[(String, Option<Vec<u8>>)],
        message: &str,
    ) -> Result<Commit<'r>> {
        let (repository, mut update) = (&self.repository, TreeUpdateBuilder::new());
        let base = parent.tree().map_err(failed)?;
        for (path, content) in files {
            let path = self.prefix.join(path);
            let mode = base.get_path(&path).map(|entry| entry.filemode()).ok();
            if let Some(content) = content {
                // With its path, git converts line endings as it would for `git add`.
                let mut blob = repository.blob_writer(Some(&path)).map_err(failed)?;
                blob.write_all(content).map_err(Error::io("commit", &path))?;
                update.upsert(
                    &path,
                    blob.commit().map_err(failed)?,
                    if mode == Some(0o100755) { FileMode::BlobExecutable } else { FileMode::Blob },
                );
            } else if mode.is_some() {
                update.remove(&path);
            }
        }
        let mut commit = || {
            let (tree, author) =
                (repository.find_tree(update.create_updated(repository, &base)?)?, self.author()?);
            repository.find_commit(repository.commit(None, &author, &author, message, &tree, &[parent])?)
        };
        commit().map_err(failed)
    }

    fn author(&self) -> Result<Signature<'static>, git2::Error> {
        match (std::env::var("GIT_AUTHOR_NAME"), std::env::var("GIT_AUTHOR_EMAIL")) {
            (Ok(name), Ok(email)) => Signature::now(&name, &email),
            _ => self.repository.signature().or_else(|_| Signature::now("regreen", "regreen@localhost")),
        }
    }
}

fn failed(error: git2::Error) -> Error {
    Error::Environment(format!(
        "No branch was made: git says \"{}\". Check the repository with `git status`.",
        error.message()
    ))
}
