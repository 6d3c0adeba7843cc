//! Committing a patch to a new branch. This alone writes to git, and it leaves the work tree, the index and `HEAD` alone.

use std::collections::HashSet;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use git2::build::TreeUpdateBuilder;
use git2::{Commit, FileMode, Repository, Signature};
use regreen_audit::is_manifest;
use regreen_core::secrets::{count_secrets, redact};
use regreen_core::{Error, Result, listed};
use regreen_syntax::Grammar;
use regreen_workspace::{Diff, Git, Revised, Workspace};

use super::gate_diff::gate_a_diff;
use crate::history::Memory;
use crate::progress::Progress;
use crate::report::{Outcome, Patch, Report};
use crate::request::Request;

pub struct Branch {
    pub name: String,
    repository: Repository,
    root: PathBuf,
    /// From the work tree's top to the project's root.
    prefix: PathBuf,
}

/// What a branch was given.
pub struct Committed {
    pub commit: String,
    /// The files whose uncommitted changes went into a commit before the patch's.
    pub carried: Vec<String>,
    /// The untracked files that its tests need, and that it lacks.
    pub untracked: Vec<String>,
}

/// A file's path, and its content unless it is removed.
type Content = (String, Option<Vec<u8>>);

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
        Ok(Self { name: name.into(), repository, root: root.clone(), prefix })
    }

    /// The branch is `HEAD`, then those uncommitted changes to tracked files that the failure rests on, then the
    /// patch. That goes through every gate once more, with no other change but the untracked files that it needs.
    pub fn commit(
        &self,
        request: &Request,
        report: &Report,
        patch: &Patch,
        progress: &dyn Progress,
    ) -> Result<Committed> {
        let tracked = Git::tracked(&request.workspace).unwrap_or_default();
        self.check(patch, &tracked)?;
        let read = |path: &String| (path.clone(), std::fs::read(self.root.join(path)).ok());
        let code: Vec<u8> = report.involved.iter().filter_map(|path| read(path).1).flatten().collect();
        let code = String::from_utf8_lossy(&code);
        let is_needed = |path: &String| {
            report.involved.contains(path)
                || is_manifest(path)
                || patch.files.iter().any(|it| it.path == *path)
        };
        let words: HashSet<&str> = code.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).collect();
        let is_named = |path: &String| {
            let (name, stem) = (path.rsplit('/').next().unwrap_or(path), Path::new(path).file_stem());
            let is_imported =
                Grammar::of(path).is_some() && stem.is_some_and(|it| words.contains(&*it.to_string_lossy()));
            is_imported || (name.contains('.') && code.contains(name))
        };
        let (carried, changed): (Vec<String>, Vec<String>) = self
            .paths(&["diff", "HEAD", "--name-only", "--no-renames", "--relative", "--ignore-submodules"])?
            .into_iter()
            .partition(is_needed);
        let is_regreens = |path: &String| path.starts_with(".regreen/") || path == "regreen.toml";
        let (untracked, unneeded): (Vec<String>, Vec<String>) =
            (self.paths(&["ls-files", "--others", "--exclude-standard"])?.into_iter())
                .filter(|path| !is_regreens(path))
                .partition(|path| is_needed(path) || is_named(path));
        let needed: Vec<Content> = carried.iter().map(read).collect();
        needed.iter().try_for_each(|file| self.refuse_a_new_secret(file))?;

        let mut workspace = request.workspace.clone();
        workspace.left_out.extend(unneeded);
        // The user's own specs, cases and settings judge the patch, committed or not.
        for path in changed.into_iter().filter(|path| !is_regreens(path)) {
            match self.committed(&path).map(String::from_utf8) {
                Some(Ok(text)) => drop(workspace.buffers.insert(path, text)),
                Some(Err(_)) => {}
                None => workspace.left_out.push(path),
            }
        }
        verify(&Request { workspace, is_hypothetical: true, ..request.clone() }, report, patch, progress)?;

        let mut parent = self.repository.head().and_then(|it| it.peel_to_commit()).map_err(failed)?;
        if !needed.is_empty() {
            parent =
                self.commit_on(&parent, &needed, &format!("Work in progress on {}\n", listed(&carried)))?;
        }
        let message = format!(
            "Fix {}\n\n{}.\n\nIt turns {} green. Suite: {}.\n",
            report.targets[0].rsplit("::").next().unwrap_or_default(),
            patch.summary,
            listed(&report.targets),
            patch.suite()
        );
        let patched: Vec<Content> =
            patch.applied()?.into_iter().map(|it| (it.path, Some(it.after))).collect();
        let commit = self.commit_on(&parent, &patched, &redact(&message))?;
        self.repository.branch(&self.name, &commit, false).map_err(failed)?;
        Ok(Committed { commit: commit.id().to_string(), carried, untracked })
    }

    fn check(&self, patch: &Patch, tracked: &HashSet<String>) -> Result<()> {
        for file in patch.applied()? {
            let path = file.path;
            if std::fs::read(self.root.join(&path)).ok() != file.before {
                let problem =
                    "it changed during the repair, so no branch was made. Run the repair again".into();
                return Err(Error::Source { path, problem });
            } else if file.before.is_some() && !tracked.contains(&path) {
                return Err(Error::Usage(format!(
                    "No branch was made: the patch changes {path}, which git does not track. If it may be committed, run `git add {path}` and the repair again."
                )));
            }
        }
        Ok(())
    }

    fn refuse_a_new_secret(&self, (path, content): &Content) -> Result<()> {
        let count = |content: &[u8]| count_secrets(&String::from_utf8_lossy(content));
        let now = count(content.as_deref().unwrap_or_default());
        if now > 0 && now > count(&self.committed(path).unwrap_or_default()) {
            return Err(Error::Usage(format!(
                "No branch was made: it would need your uncommitted changes to {path}, which add a secret. Take that out, or commit the file yourself."
            )));
        }
        Ok(())
    }

    /// What git prints. Only git itself runs the user's filters, such as those of git-crypt and LFS.
    fn git(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let run = || {
            let mut file = tempfile::tempfile()?;
            file.write_all(input).and_then(|()| file.rewind())?;
            Command::new("git")
                .arg("--no-optional-locks")
                .args(arguments)
                .current_dir(&self.root)
                .stdin(file)
                .output()
        };
        let done = run().map_err(|error| {
            Error::Environment(format!("No branch was made: git does not start ({error}). Install it."))
        })?;
        if done.status.success() {
            Ok(done.stdout)
        } else {
            Err(said_by_git(String::from_utf8_lossy(&done.stderr).trim()))
        }
    }

    /// From the project's root.
    fn paths(&self, arguments: &[&str]) -> Result<Vec<String>> {
        let listed = self.git(&[arguments, &["-z"]].concat(), &[])?;
        Ok(String::from_utf8_lossy(&listed).split_terminator('\0').map(String::from).collect())
    }

    /// As a checkout of `HEAD` would have it.
    fn committed(&self, path: &str) -> Option<Vec<u8>> {
        self.git(&["cat-file", "--filters", &format!("HEAD:{}", self.prefix.join(path).display())], &[]).ok()
    }

    fn commit_on<'r>(&'r self, parent: &Commit, files: &[Content], message: &str) -> Result<Commit<'r>> {
        let (repository, mut update) = (&self.repository, TreeUpdateBuilder::new());
        let base = parent.tree().map_err(failed)?;
        for (own, content) in files {
            let path = self.prefix.join(own);
            let mode = base.get_path(&path).map(|entry| entry.filemode()).ok();
            if let Some(content) = content {
                let blob = self.git(&["hash-object", "-w", "--stdin", &format!("--path={own}")], content)?;
                update.upsert(
                    &path,
                    String::from_utf8_lossy(&blob).trim().parse().map_err(failed)?,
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

fn verify(request: &Request, report: &Report, patch: &Patch, progress: &dyn Progress) -> Result<()> {
    let files = patch.applied()?.into_iter().map(|it| Revised {
        path: it.path,
        before: it.before,
        after: Some(it.after),
    });
    let (diff, mut again) = (Diff { files: files.collect(), opaque: Vec::new() }, request.clone());
    if again.selectors.is_empty() {
        again.aim_at(&report.targets);
    }
    let verdict = gate_a_diff(&again, &diff, &Memory::open(&again), progress)?;
    if verdict.outcome == Outcome::Accepted {
        return Ok(());
    }
    let why =
        verdict.verdicts.iter().find(|gate| gate.has_failed()).map_or(&verdict.message, |gate| &gate.detail);
    Err(Error::Usage(format!(
        "No branch was made: without your other uncommitted changes, {why}. Commit them, with `git add` for new files, and run the repair again."
    )))
}

fn failed(error: git2::Error) -> Error {
    said_by_git(error.message())
}

fn said_by_git(words: &str) -> Error {
    Error::Environment(format!(
        "No branch was made: git says \"{words}\". Check the repository with `git status`."
    ))
}
