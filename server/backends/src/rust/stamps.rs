//! Cargo rebuilds a file only if it is newer than the last build. A file that is put back as it was is older, so the
//! last candidate's build would stand for it. Each tree therefore dates its files by when they last changed there.

use std::collections::HashMap;
use std::fs;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

use regreen_backend::WorkDir;
use regreen_core::{Error, Result, digest};

/// A larger file is known by its size and its date.
const LARGEST_READ: u64 = 4 << 20;

pub(super) fn renew(dir: &WorkDir) -> Result<()> {
    let ledger = dir.tree.kept.join("stamps.json");
    let read = fs::read(&ledger).ok().and_then(|it| serde_json::from_slice(&it).ok());
    let (known, now): (HashMap<String, (String, SystemTime)>, _) =
        (read.unwrap_or_default(), SystemTime::now());
    let mut stamps = HashMap::new();
    for entry in
        walkdir::WalkDir::new(&dir.tree.folder).into_iter().flatten().filter(|it| it.file_type().is_file())
    {
        let (path, name) = (entry.path(), entry.path().to_string_lossy().into_owned());
        let state = fs::metadata(path).map_err(Error::io("read", path))?;
        let identity = match state.len() > LARGEST_READ {
            true => format!("{} {} {}", state.len(), state.mtime(), state.mtime_nsec()),
            false => digest(&fs::read(path).unwrap_or_default()),
        };
        let stamp = known.get(&name).filter(|(old, _)| *old == identity).map_or(now, |(_, stamp)| *stamp);
        if state.modified().is_ok_and(|it| it != stamp) {
            File::open(path).and_then(|it| it.set_modified(stamp)).map_err(Error::io("date", path))?;
        }
        stamps.insert(name, (identity, stamp));
    }
    fs::write(&ledger, serde_json::to_vec(&stamps).unwrap_or_default()).map_err(Error::io("write", &ledger))
}
