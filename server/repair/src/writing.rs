//! The only place that writes to the user's source.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;
use std::sync::Arc;

use regreen_memory::Applied;
use regreen_spec::digest;
use regreen_trial::{Error, Lab, Result};
use tempfile::NamedTempFile;

/// Two runs must not both find a file unchanged and then both write it. Not every file system has locks.
pub(crate) fn turn_in(root: &Path) -> Option<fs::File> {
    fs::File::open(root).ok().filter(|folder| folder.lock().is_ok())
}

/// The files that a verdict rests on most, as they were: those that the targets ran.
#[derive(Clone, Debug, Default)]
pub(crate) struct Grounds(Arc<[(String, String)]>);

impl Grounds {
    pub fn of(lab: &Lab, paths: &[String]) -> Self {
        let saved = paths.iter().filter(|path| !lab.workspace().buffers.contains_key(*path));
        Self(saved.filter_map(|path| Some((path.clone(), digest(&lab.snapshot().content(path)?)))).collect())
    }

    pub fn check(&self, root: &Path) -> Result<()> {
        let has_changed = |(path, then): &&(String, String)| {
            !fs::read(root.join(path)).is_ok_and(|now| digest(&now) == *then)
        };
        self.0.iter().find(has_changed).map_or(Ok(()), |(path, _)| {
            Err(Error::Usage(format!(
                "{path} changed during the repair, so nothing was written. Run the repair again."
            )))
        })
    }
}

/// Writes every file or none, each in one step, and only if it still is as it was before.
pub(crate) fn write(root: &Path, files: &[Applied]) -> Result<()> {
    let drafts = files.iter().map(|file| draft(root, file)).collect::<Result<Vec<_>>>()?;
    files.iter().try_for_each(|file| check_unchanged(root, file))?;
    for (file, draft) in files.iter().zip(drafts) {
        let path = root.join(&file.path);
        draft.persist(&path).map_err(|error| Error::io("write", &path)(error.error))?;
    }
    Ok(())
}

fn refuse(file: &Applied, problem: &str) -> Error {
    Error::Source { path: file.path.clone(), problem: problem.into() }
}

fn check_unchanged(root: &Path, file: &Applied) -> Result<()> {
    let path = root.join(&file.path);
    let is_direct = |path: &Path| path.canonicalize().is_ok_and(|real| real == path);
    let is_unchanged = match &file.before {
        Some(before) => is_direct(&path) && fs::read(&path).is_ok_and(|now| now == *before),
        None => path
            .ancestors()
            .find(|it| it.symlink_metadata().is_ok())
            .is_some_and(|it| it != path && is_direct(it)),
    };
    is_unchanged.then_some(()).ok_or_else(|| {
        refuse(file, "it changed during the repair, so nothing was written. Run the repair again")
    })
}

/// The new content, beside the file and with its owner and mode.
fn draft(root: &Path, file: &Applied) -> Result<NamedTempFile> {
    check_unchanged(root, file)?;
    let path = root.join(&file.path);
    let original =
        file.before.as_ref().map(|_| fs::metadata(&path)).transpose().map_err(Error::io("read", &path))?;
    if original.as_ref().is_some_and(|original| original.permissions().readonly()) {
        return Err(refuse(file, "it is read-only, so nothing was written. Make it writable"));
    }
    let write = || {
        let (folder, usual) = (path.parent().unwrap_or(root), fs::Permissions::from_mode(0o666));
        fs::create_dir_all(folder)?;
        let mut draft =
            tempfile::Builder::new().prefix(".regreen-").permissions(usual).tempfile_in(folder)?;
        if let Some(original) = &original {
            // Only root may give a file away; anyone else's draft is rightly their own.
            let _ = fchown(&draft, Some(original.uid()), Some(original.gid()));
            draft.as_file().set_permissions(original.permissions())?;
        }
        draft.write_all(&file.after)?;
        if let Some(original) = &original {
            // Python trusts bytecode whose source has the same size and was written in the same second.
            let next_second = original.modified()? + std::time::Duration::from_secs(1);
            draft.as_file().set_modified(next_second.max(std::time::SystemTime::now()))?;
        }
        draft.as_file().sync_all().map(|()| draft)
    };
    write().map_err(Error::io("write", &path))
}
