//! Making one folder equal to another by copying only what differs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use regreen_core::{Cancel, Error, Result};

pub const BYTECODE: &str = "__pycache__";

pub enum Entry {
    Folder,
    File(Metadata),
    Link(PathBuf),
    /// Content that is on no disk: an unsaved buffer, or a patch.
    Content(Vec<u8>),
    /// Left as it is found, unless it is a link: the place where something is mounted.
    Kept,
}

/// By path from the root, so that a folder comes before what it holds.
pub type Listing = BTreeMap<PathBuf, Entry>;

/// Makes `to` hold `listing`, whose files are in `from`, with `overrides` on top.
/// Never follows a link in `to`, whatever a test has done to it.
pub fn mirror(listing: &Listing, overrides: &Listing, from: &Path, to: &Path, cancel: &Cancel) -> Result<()> {
    if !fs::symlink_metadata(to).is_ok_and(|found| found.is_dir()) {
        remove_all(to).and_then(|()| fs::create_dir_all(to)).map_err(Error::io("create", to))?;
    }
    let mut current = BTreeSet::new();
    let wanted = |path: &Path| overrides.get(path).or_else(|| listing.get(path));
    prune(to, Path::new(""), &wanted, &mut current).map_err(Error::io("clean", to))?;
    let entries = listing.iter().filter(|(path, _)| !overrides.contains_key(*path)).chain(overrides);
    for (path, entry) in entries.filter(|(path, _)| !current.contains(*path)) {
        cancel.check()?;
        let target = to.join(path);
        let mode = match listing.get(path) {
            Some(Entry::File(original)) => original.mode(),
            _ => 0o644,
        };
        create(entry, mode, &from.join(path), &target).map_err(Error::io("write", &target))?;
    }
    Ok(())
}

/// Removes all below `folder` that is not as wanted, and notes all that is.
fn prune<'l>(
    root: &Path,
    folder: &Path,
    wanted: &impl Fn(&Path) -> Option<&'l Entry>,
    current: &mut BTreeSet<PathBuf>,
) -> io::Result<()> {
    let here = root.join(folder);
    unlock(&here)?;
    for found in fs::read_dir(&here)? {
        let found = found?;
        let (path, state) = (folder.join(found.file_name()), found.metadata()?);
        let is_current = match wanted(&path) {
            None => state.is_dir() && found.file_name() == BYTECODE,
            Some(Entry::Kept) => !state.is_symlink(),
            Some(Entry::Folder) => state.is_dir() && prune(root, &path, wanted, current).map(|()| true)?,
            Some(Entry::File(original)) => is_copy_of(&state, original),
            Some(Entry::Link(target)) => fs::read_link(found.path()).is_ok_and(|now| now == *target),
            Some(Entry::Content(bytes)) => {
                state.is_file() && state.len() == bytes.len() as u64 && fs::read(found.path())? == *bytes
            }
        };
        if is_current {
            current.insert(path);
        } else {
            remove_all(&found.path())?;
        }
    }
    Ok(())
}

/// A copy keeps its original's size and modification time. Programs can set that time back, but not the
/// change time, which must therefore be later on the copy.
pub fn is_copy_of(copy: &Metadata, original: &Metadata) -> bool {
    copy.is_file()
        && (copy.len(), copy.mode()) == (original.len(), original.mode())
        && copy.modified().ok() == original.modified().ok()
        && (copy.ctime(), copy.ctime_nsec()) > (original.ctime(), original.ctime_nsec())
}

fn create(entry: &Entry, mode: u32, source: &Path, target: &Path) -> io::Result<()> {
    let mut file = match entry {
        Entry::Folder | Entry::Kept => return fs::create_dir_all(target),
        Entry::Link(destination) => return symlink(destination, target),
        Entry::File(_) | Entry::Content(_) => File::create_new(target)?,
    };
    forget_bytecode(target)?;
    match (entry, File::open(source)) {
        (Entry::Content(bytes), _) => file.write_all(bytes)?,
        (Entry::File(original), Ok(mut content)) => {
            io::copy(&mut content, &mut file)?;
            file.set_modified(original.modified()?)?;
        }
        // Deleted since it was listed, or not ours to read: the tests could not read it either.
        _ => return fs::remove_file(target),
    }
    file.set_permissions(fs::Permissions::from_mode(mode))
}

/// Python trusts bytecode whose source has the same size and the same second, which an edit can keep.
fn forget_bytecode(source: &Path) -> io::Result<()> {
    let Some(stem) = source.file_name().and_then(|name| name.to_str()?.strip_suffix(".py")) else {
        return Ok(());
    };
    for cached in fs::read_dir(source.with_file_name(BYTECODE)).into_iter().flatten().flatten() {
        if cached.file_name().to_string_lossy().strip_prefix(stem).is_some_and(|rest| rest.starts_with('.')) {
            remove_all(&cached.path())?;
        }
    }
    Ok(())
}

/// Removes whatever is at `path`, folders that a test made read-only included.
pub fn remove_all(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            unlock(path)?;
            fs::read_dir(path)?.try_for_each(|inner| remove_all(&inner?.path()))?;
            fs::remove_dir(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

fn unlock(folder: &Path) -> io::Result<()> {
    if fs::metadata(folder)?.mode() & 0o700 != 0o700 {
        fs::set_permissions(folder, fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sync(from: &Path, to: &Path) {
        let file = Entry::File(fs::metadata(from.join("pkg/a.py")).unwrap());
        let listing = Listing::from([("pkg".into(), Entry::Folder), ("pkg/a.py".into(), file)]);
        mirror(&listing, &Listing::new(), from, to, &Cancel::default()).unwrap();
    }

    fn folders() -> (tempfile::TempDir, PathBuf, PathBuf) {
        let top = tempfile::tempdir().unwrap();
        let (from, to) = (top.path().join("from"), top.path().join("to"));
        fs::create_dir_all(from.join("pkg")).unwrap();
        fs::write(from.join("pkg/a.py"), "x = 1").unwrap();
        sync(&from, &to);
        (top, from, to)
    }

    #[test]
    fn an_edit_that_keeps_size_and_time_is_copied_and_its_bytecode_dropped() {
        let (_top, from, to) = folders();
        fs::create_dir(to.join("pkg/__pycache__")).unwrap();
        fs::write(to.join("pkg/__pycache__/a.cpython-311.pyc"), "").unwrap();
        fs::write(to.join("pkg/__pycache__/ab.cpython-311.pyc"), "").unwrap();
        let time = fs::metadata(from.join("pkg/a.py")).unwrap().modified().unwrap();
        fs::write(from.join("pkg/a.py"), "x = 2").unwrap();
        File::open(from.join("pkg/a.py")).unwrap().set_modified(time).unwrap();
        sync(&from, &to);
        assert_eq!(fs::read_to_string(to.join("pkg/a.py")).unwrap(), "x = 2");
        assert!(!to.join("pkg/__pycache__/a.cpython-311.pyc").exists());
        assert!(to.join("pkg/__pycache__/ab.cpython-311.pyc").exists());
    }

    #[test]
    fn a_link_planted_in_the_copy_is_not_written_through() {
        let (top, from, to) = folders();
        let outside = top.path().join("outside");
        fs::create_dir(&outside).unwrap();
        fs::write(outside.join("precious"), "").unwrap();
        fs::remove_dir_all(to.join("pkg")).unwrap();
        symlink(&outside, to.join("pkg")).unwrap();
        fs::write(to.join("litter"), "").unwrap();
        sync(&from, &to);
        assert!(outside.join("precious").exists() && !outside.join("a.py").exists());
        assert!(to.join("pkg/a.py").is_file() && !to.join("litter").exists());
    }
}
