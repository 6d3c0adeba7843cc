//! Where trial trees live between repairs, and who may use which.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File};

use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use regreen_core::{Error, Result, digest, digest_texts, locked};

use crate::mirror;

/// The layout's version is in the folder's name, so that releases never read each other's trees.
const TREES: &str = "trees-v1";
const LEAST_ROOM: u128 = 1 << 20;
const UNUSED_FOR: Duration = Duration::from_secs(14 * 24 * 3600);

/// On a full disk interpreters, builds and tests fail in ways that do not say so.
pub fn check_room(cache: &Path) -> Result<()> {
    let Some(folder) = cache.ancestors().find_map(|it| File::open(it).ok()) else { return Ok(()) };
    // SAFETY: a zeroed `statvfs` is valid, and `fstatvfs` only writes to it.
    let found = unsafe {
        let mut found: libc::statvfs = std::mem::zeroed();
        (libc::fstatvfs(folder.as_raw_fd(), &mut found) == 0).then_some(found)
    };
    // Some file systems count no blocks at all.
    match found.filter(|it| it.f_blocks > 0).map(|it| u128::from(it.f_bavail) * u128::from(it.f_frsize)) {
        Some(free) if free < LEAST_ROOM => Err(Error::Environment(format!(
            "The disk of {} is full. Free some disk space, or move regreen's files with XDG_CACHE_HOME.",
            cache.display()
        ))),
        _ => Ok(()),
    }
}

/// Where small things about a project are kept between runs. It exists once a run has begun, and is cleared
/// with the project's trees.
pub fn kept_folder(cache: &Path, root: &Path) -> PathBuf {
    slot_folder(&cache.join(TREES), root, 0)
}

fn slot_folder(trees: &Path, root: &Path, number: usize) -> PathBuf {
    trees.join(format!("{}-{number}", digest(root.as_os_str().as_bytes())))
}

/// Writes a runtime's files. The folder is named for its content, so that different builds of regreen can share a cache.
pub fn unpack(cache: &Path, files: &[(&str, &str)]) -> Result<PathBuf> {
    let folder =
        cache.join("runtime").join(digest_texts(files.iter().flat_map(|(name, text)| [*name, *text])));
    for (name, content) in files {
        let file = folder.join(name);
        if !fs::read(&file).is_ok_and(|found| found == content.as_bytes()) {
            write_whole(&file, content).map_err(Error::io("write", &file))?;
        }
    }
    folder.canonicalize().map_err(Error::io("open", &folder))
}

fn write_whole(file: &Path, content: &str) -> std::io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&draft, content)?;
    draft.persist(file)?;
    Ok(())
}

/// One project's trees, held by one repair at a time. A second repair gets a slot of its own.
pub struct Slot {
    pub folder: PathBuf,
    /// The folders of all the project's slots, from the first.
    pub all: Vec<PathBuf>,
    /// The numbers of the trees that are lent.
    in_use: Mutex<BTreeSet<usize>>,
    _lock: File,
}

impl Slot {
    pub fn take(cache: &Path, root: &Path) -> Result<Self> {
        let trees = cache.join(TREES);
        DirBuilder::new().recursive(true).mode(0o700).create(&trees).map_err(Error::io("create", &trees))?;
        let trees = trees.canonicalize().map_err(Error::io("open", &trees))?;
        clear_old(&trees);
        for number in 0.. {
            let folder = slot_folder(&trees, root, number);
            let owner = folder.join("root");
            fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
            let lock = File::options()
                .create(true)
                .append(true)
                .open(&owner)
                .map_err(Error::io("create", &owner))?;
            match lock.try_lock() {
                Ok(()) => {
                    fs::write(&owner, root.as_os_str().as_bytes()).map_err(Error::io("write", &owner))?;
                    let all =
                        (0..).map(|it| slot_folder(&trees, root, it)).take_while(|it| it.exists()).collect();
                    return Ok(Self { folder, all, in_use: Mutex::default(), _lock: lock });
                }
                Err(fs::TryLockError::WouldBlock) => {}
                Err(fs::TryLockError::Error(error)) => return Err(Error::io("lock", &owner)(error)),
            }
        }
        unreachable!("some slot is free")
    }

    pub fn take_a_number(&self) -> usize {
        let mut in_use = locked(&self.in_use);
        let number = (0..).find(|number| !in_use.contains(number)).unwrap_or_default();
        in_use.insert(number);
        number
    }

    pub fn give_back(&self, number: usize) {
        locked(&self.in_use).remove(&number);
    }
}

/// Removes the trees of projects that are gone, or that have had no repair for a long time.
fn clear_old(trees: &Path) {
    for slot in fs::read_dir(trees).into_iter().flatten().flatten() {
        let owner = slot.path().join("root");
        let (Ok(lock), Ok(root)) = (File::open(&owner), fs::read(&owner)) else { continue };
        let age =
            lock.metadata().and_then(|found| found.modified()).ok().and_then(|time| time.elapsed().ok());
        let is_gone = !root.is_empty() && !Path::new(std::ffi::OsStr::from_bytes(&root)).exists();
        if (is_gone || age.is_some_and(|age| age > UNUSED_FOR)) && lock.try_lock().is_ok() {
            // Whatever resists is tried again at the next start.
            let _ = mirror::remove_all(&slot.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_in_use_is_not_shared_and_a_free_one_is_kept() {
        let cache = tempfile::tempdir().unwrap();
        let first = Slot::take(cache.path(), cache.path()).unwrap();
        let folder = first.folder.clone();
        let second = Slot::take(cache.path(), cache.path()).unwrap();
        assert_ne!(second.folder, folder);
        assert_eq!(second.all, [folder.clone(), second.folder.clone()]);
        drop(first);
        assert_eq!(Slot::take(cache.path(), cache.path()).unwrap().folder, folder);
    }

    #[test]
    fn trees_of_a_deleted_project_are_cleared() {
        let cache = tempfile::tempdir().unwrap();
        let old = Slot::take(cache.path(), &cache.path().join("gone")).unwrap().folder;
        Slot::take(cache.path(), cache.path()).unwrap();
        assert!(!old.exists());
    }
}
