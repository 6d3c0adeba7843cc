//! A file's new content, ready on its disk, so that putting it in place takes one step.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{FileExt as _, MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use xattr::FileExt as _;

use super::nameless::Nameless;

pub(crate) struct Draft {
    path: PathBuf,
    /// `None` to remove the file.
    content: Option<Nameless>,
    exists: bool,
    /// Last, so that the draft has left them.
    _folders: NewFolders,
}

/// The folders that a file needs and that are not there yet, innermost first. Those that stay empty go again.
struct NewFolders(Vec<PathBuf>);

impl Draft {
    /// Where the file `exists`, the draft gets its owner, its mode and its extended attributes.
    pub fn new(path: &Path, content: Option<&[u8]>, exists: bool) -> io::Result<Self> {
        let folder = path.parent().unwrap_or(path);
        let missing = folder.ancestors().take_while(|it| *it != Path::new("") && !it.exists());
        let folders = NewFolders(missing.map(PathBuf::from).collect());
        let content = content.map(|content| written_beside(path, content, exists)).transpose()?;
        Ok(Self { path: path.into(), content, exists, _folders: folders })
    }

    pub fn put_in_place(self) -> io::Result<()> {
        let Self { path, content, exists, _folders } = self;
        match content {
            None => fs::remove_file(path),
            Some(draft) if !exists => draft.create(&path),
            Some(draft) if fs::metadata(&path).is_ok_and(|it| it.nlink() > 1) => {
                overwrite(&path, &draft.file)
            }
            Some(draft) => draft.replace(&path),
        }
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

fn written_beside(path: &Path, content: &[u8], exists: bool) -> io::Result<Nameless> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut draft = Nameless::new_in(folder)?;
    let original = exists.then(|| fs::metadata(path)).transpose()?;
    if let Some(original) = &original {
        // Only root may give a file away or set a protected attribute; anyone else's draft is rightly their own.
        let _ = fchown(&draft.file, Some(original.uid()), Some(original.gid()));
        draft.file.set_permissions(original.permissions())?;
        for name in xattr::list(path).into_iter().flatten() {
            let _ =
                xattr::get(path, &name).and_then(|it| draft.file.set_xattr(&name, &it.unwrap_or_default()));
        }
    }
    draft.file.write_all(content)?;
    if let Some(original) = &original {
        // Python trusts bytecode whose source has the same size and was written in the same second.
        let next_second = original.modified()? + Duration::from_secs(1);
        draft.file.set_modified(next_second.max(SystemTime::now()))?;
    }
    draft.file.sync_all().map(|()| draft)
}

/// A rename would part the file from its other names.
fn overwrite(path: &Path, draft: &fs::File) -> io::Result<()> {
    let (old, file) = (fs::read(path)?, fs::File::options().write(true).open(path)?);
    let mut new = vec![0; draft.metadata()?.len() as usize];
    draft.read_exact_at(&mut new, 0)?;
    let fill = |content: &[u8]| {
        file.write_all_at(content, 0)?;
        file.set_len(content.len() as u64)?;
        file.sync_all()
    };
    fill(&new).inspect_err(|_| drop(fill(&old)))?;
    // Only its owner may date a file.
    let _ = draft.metadata().and_then(|it| file.set_modified(it.modified()?));
    Ok(())
}
