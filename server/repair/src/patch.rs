//! A verified patch: its diff, and writing it to the user's files.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use regreen_search::{Candidate, Family};
use regreen_syntax::{Edit, Encoding, apply};
use regreen_trial::{Error, Lab, Result};
use similar::TextDiff;
use tempfile::NamedTempFile;

use crate::{BlastRadius, Engine, Gate};

#[derive(Clone, Debug)]
pub struct Patch {
    pub summary: String,
    pub engine: Engine,
    /// The model or agent.
    pub author: Option<String>,
    /// How many replies came to this same patch.
    pub votes: usize,
    /// How many of its author's changes no gate needed.
    pub left_out: usize,
    /// The template or other family of the search that made it.
    pub family: &'static str,
    /// It only restores text that the file had before.
    pub undoes_an_edit: bool,
    pub files: Vec<FilePatch>,
    pub gates: Vec<Gate>,
    pub blast_radius: BlastRadius,
}

#[derive(Clone, Debug)]
pub struct FilePatch {
    pub path: String,
    /// The text that was verified, before the edits.
    pub before: String,
    pub edits: Vec<Edit>,
    pub is_new: bool,
    encoding: Encoding,
}

impl Patch {
    pub(crate) fn new(
        lab: &Lab,
        candidate: &Candidate,
        gates: Vec<Gate>,
        blast_radius: BlastRadius,
    ) -> Result<Self> {
        let file = |file: &regreen_search::FileEdits| {
            let (path, before) = (file.source.path.clone(), file.source.text().to_owned());
            Ok(FilePatch {
                encoding: lab.snapshot().encoding(&path)?,
                is_new: lab.snapshot().has_room_for(&path),
                path,
                before,
                edits: file.edits.clone(),
            })
        };
        let files = candidate.files.iter().map(file).collect::<Result<_>>()?;
        let (summary, family) = (candidate.summary(), candidate.family.name());
        let engine = match candidate.family {
            Family::Model => Engine::Model,
            Family::Agent => Engine::Agent,
            _ => Engine::Search,
        };
        Ok(Self {
            summary,
            engine,
            author: None,
            votes: 1,
            left_out: 0,
            family,
            undoes_an_edit: candidate.undoes.is_some(),
            files,
            gates,
            blast_radius,
        })
    }

    /// A unified diff that `git apply` takes.
    pub fn diff(&self) -> String {
        self.files.iter().map(FilePatch::diff).collect()
    }

    /// Writes every file or none, each in one step, and only if it still is what was verified.
    pub fn apply(&self, root: &Path) -> Result<()> {
        let drafts = self.files.iter().map(|file| file.draft(root)).collect::<Result<Vec<_>>>()?;
        self.files.iter().try_for_each(|file| file.check_unchanged(root))?;
        for (file, draft) in self.files.iter().zip(drafts) {
            let path = root.join(&file.path);
            draft.persist(&path).map_err(|error| Error::io("write", &path)(error.error))?;
        }
        Ok(())
    }
}

impl FilePatch {
    pub fn after(&self) -> String {
        apply(&self.before, &self.edits)
    }

    fn diff(&self) -> String {
        let after = self.after();
        let lines = TextDiff::from_lines(&self.before, &after);
        // Git needs a tab to see where a name with spaces ends.
        let name =
            |side: &str| format!("{side}/{}{}", self.path, if self.path.contains(' ') { "\t" } else { "" });
        let old = if self.is_new { "/dev/null".into() } else { name("a") };
        let with_context =
            |radius| lines.unified_diff().context_radius(radius).header(&old, &name("b")).to_string();
        // A diff is UTF-8, so in another encoding only its ASCII lines match the file.
        let fitting = [3, 2, 1]
            .map(with_context)
            .into_iter()
            .find(|diff| self.encoding == Encoding::UTF8 || diff.is_ascii());
        fitting.unwrap_or_else(|| with_context(3))
    }

    fn refuse(&self, problem: &str) -> Error {
        Error::Source { path: self.path.clone(), problem: problem.into() }
    }

    fn check_unchanged(&self, root: &Path) -> Result<()> {
        let path = root.join(&self.path);
        let is_direct = path.canonicalize().is_ok_and(|real| real == path);
        let nearest = path.ancestors().find(|it| it.symlink_metadata().is_ok());
        let has_room = nearest.is_some_and(|it| it != path && it.canonicalize().is_ok_and(|real| real == it));
        if if self.is_new {
            has_room
        } else {
            is_direct && fs::read(&path).ok() == self.encoding.encode(&self.before).ok()
        } {
            return Ok(());
        }
        Err(self.refuse("it changed during the repair, so nothing was written. Run the repair again"))
    }

    /// The new content, beside the file and with its owner and mode.
    fn draft(&self, root: &Path) -> Result<NamedTempFile> {
        self.check_unchanged(root)?;
        let path = root.join(&self.path);
        let content = self.encoding.encode(&self.after()).map_err(|error| self.refuse(&error.to_string()))?;
        if self.is_new {
            let (folder, usual) = (path.parent().unwrap_or(root), fs::Permissions::from_mode(0o666));
            let write = || {
                fs::create_dir_all(folder)?;
                let mut draft =
                    tempfile::Builder::new().prefix(".regreen-").permissions(usual).tempfile_in(folder)?;
                draft.write_all(&content).and_then(|()| draft.as_file().sync_all()).map(|()| draft)
            };
            return write().map_err(Error::io("write", &path));
        }
        let original = fs::metadata(&path).map_err(Error::io("read", &path))?;
        if original.permissions().readonly() {
            return Err(self.refuse("it is read-only, so nothing was written. Make it writable"));
        }
        let write = || {
            let mut draft = NamedTempFile::with_prefix_in(".regreen-", path.parent().unwrap_or(root))?;
            draft.write_all(&content)?;
            // Only root may give a file away; anyone else's draft is rightly their own.
            let _ = fchown(&draft, Some(original.uid()), Some(original.gid()));
            draft.as_file().set_permissions(original.permissions())?;
            // Python trusts bytecode whose source has the same size and was written in the same second.
            let next_second = original.modified()? + std::time::Duration::from_secs(1);
            draft.as_file().set_modified(next_second.max(std::time::SystemTime::now()))?;
            draft.as_file().sync_all()?;
            Ok(draft)
        };
        write().map_err(Error::io("write", &path))
    }
}
