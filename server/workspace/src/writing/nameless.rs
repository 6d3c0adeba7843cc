//! A file that does not show in the project until it is whole, so that a kill leaves nothing there.

use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use regreen_core::cache_folder;
use rustix::fs::{AtFlags, CWD, linkat};
use tempfile::{Builder, TempPath};

const PREFIX: &str = ".regreen-";
const USUAL_MODE: u32 = 0o666;

pub(super) struct Nameless {
    pub file: File,
    /// Only where the file system has no files without one.
    name: Option<TempPath>,
}

impl Nameless {
    pub fn new_in(folder: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{OFlags, open};
            if let Ok(file) =
                open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, USUAL_MODE.into())
            {
                return Ok(Self { file: file.into(), name: None });
            }
        }
        let named =
            Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(USUAL_MODE)).tempfile_in(folder);
        named.map(|it| it.into_parts()).map(|(file, name)| Self { file, name: Some(name) })
    }

    /// Fails if there is such a file.
    pub fn create(self, path: &Path) -> io::Result<()> {
        match self.name {
            Some(name) => Ok(name.persist_noclobber(path)?),
            None => self.link(path),
        }
    }

    /// Only a file with a name can replace another. It gets one in the cache, unless that is on another disk.
    pub fn replace(self, path: &Path) -> io::Result<()> {
        if let Some(name) = self.name {
            return Ok(name.persist(path)?);
        }
        let by_way_of = |folder: &Path| -> io::Result<()> {
            Ok(Builder::new().prefix(PREFIX).make_in(folder, |name| self.link(name))?.persist(path)?)
        };
        by_way_of(&cache_folder()).or_else(|_| by_way_of(path.parent().unwrap_or(path)))
    }

    fn link(&self, path: &Path) -> io::Result<()> {
        let own = format!("/proc/self/fd/{}", self.file.as_raw_fd());
        Ok(linkat(CWD, own, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}
