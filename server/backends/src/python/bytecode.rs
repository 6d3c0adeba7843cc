//! Starting a new trial tree with the bytecode of the user's own runs. Compiling it again takes longer than most tests.

use std::collections::HashMap;
use std::fs::{self, DirEntry};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use regreen_backend::Lab;
use regreen_workspace::{BYTECODE, Change, Entry, is_copy_of};

const LARGEST: u64 = 32 << 20;

/// The tree must be mounted at the project's own path, which bytecode names. What cannot be copied is compiled.
pub(crate) fn seed(lab: &Lab, tree: &Path, changes: &[Change]) {
    let (listing, root) = (&lab.snapshot().listing, &lab.workspace().root);
    let mut folders: HashMap<&Path, HashMap<&[u8], _>> = HashMap::new();
    for (path, entry) in listing.iter().filter(|(path, _)| path.extension().is_some_and(|it| it == "py")) {
        if let (Entry::File(copy), Some(folder), Some(stem)) = (entry, path.parent(), path.file_stem())
            && !changes.iter().any(|it| Path::new(&it.path) == path)
        {
            folders.entry(folder).or_default().insert(stem.as_bytes(), (path, copy));
        }
    }
    for (folder, sources) in folders {
        let to = tree.join(folder).join(BYTECODE);
        for cached in fs::read_dir(root.join(folder).join(BYTECODE)).into_iter().flatten().flatten() {
            let name = cached.file_name();
            if let Some((path, copy)) =
                name.as_bytes().split(|it| *it == b'.').next().and_then(|it| sources.get(it))
            {
                let _ = copy_if_fresh(&cached, &root.join(path), copy, &to);
            }
        }
    }
}

/// Python would trust stale bytecode whose source has kept its size and its second, so more is asked here.
fn copy_if_fresh(cached: &DirEntry, source: &Path, copy: &fs::Metadata, to: &Path) -> io::Result<()> {
    let state = cached.metadata()?;
    if !state.is_file() || state.len() > LARGEST {
        return Ok(());
    }
    let (bytes, original) = (fs::read(cached.path())?, fs::symlink_metadata(source)?);
    let is_later = (state.mtime() - 1, state.mtime_nsec()) > (original.ctime(), original.ctime_nsec());
    // Bytecode that is checked by a hash may not be checked at all, and that of a moved project names its old place.
    let is_checked_by_time = bytes.get(4..8) == Some(&[0; 4]);
    let is_from_here = || memchr::memmem::find(&bytes, source.as_os_str().as_bytes()).is_some();
    if is_later && is_checked_by_time && is_copy_of(copy, &original) && is_from_here() {
        fs::create_dir_all(to)?;
        fs::write(to.join(cached.file_name()), bytes).inspect_err(|_| drop(fs::remove_dir_all(to)))?;
    }
    Ok(())
}
