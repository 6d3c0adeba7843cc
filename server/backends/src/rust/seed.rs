//! A new tree's target folder begins with the dependencies that are built already, by the user or in another tree,
//! and with what the compiler keeps of the project's own crates.
//!
//! They are copied, so that no build can write to the user's. Cargo's own fingerprints decide what is still good,
//! and a failure here costs only time.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use regreen_backend::WorkDir;
use walkdir::{DirEntry, WalkDir};

const MOST_BYTES: u64 = 2 << 30;
const FINGERPRINTS: &str = "debug/.fingerprint";

pub(super) fn seed(dir: &WorkDir, ours: &Path) {
    if ours.exists() {
        return;
    }
    let root = &dir.lab.workspace().root;
    let users = root.join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let trees = dir.lab.snapshot().slot.all.iter().flat_map(fs::read_dir).flatten().flatten();
    let sources = trees.map(|it| it.path().join("kept/target")).chain([users]);
    let fullest = sources.max_by_key(|it| fs::read_dir(it.join(FINGERPRINTS)).map_or(0, Iterator::count));
    let draft = ours.with_extension("draft");
    let _ = fs::remove_dir_all(&draft);
    if fullest.is_some_and(|from| copy_what_is_built(&from, &draft, || dir.cancel.is_cancelled()).is_ok()) {
        let _ = fs::rename(draft, ours);
    }
    let _ = fs::create_dir_all(ours);
}

/// The fingerprints go first: whatever one of them vouches for is complete, even if a build is under way.
fn copy_what_is_built(from: &Path, to: &Path, is_cancelled: impl Fn() -> bool) -> io::Result<()> {
    let below =
        |folder: &str| WalkDir::new(from.join(folder)).into_iter().flatten().filter(|it| !it.path().is_dir());
    let mut room = MOST_BYTES;
    let mut copy = |file: DirEntry| {
        let size = file.metadata()?.len();
        room = room.checked_sub(size).filter(|_| !is_cancelled()).ok_or(io::ErrorKind::Interrupted)?;
        copy_with_its_date(file.path(), &to.join(file.path().strip_prefix(from).map_err(io::Error::other)?))
    };
    // A build script's output has no fingerprint for each file, so it is copied whole or not at all.
    below(FINGERPRINTS).chain(below("debug/build")).try_for_each(&mut copy)?;
    let mut libraries: Vec<DirEntry> = below("debug/deps").filter(|it| is_of_a_library(it.path())).collect();
    libraries.sort_by_cached_key(|it| Reverse(it.metadata().ok().and_then(|it| it.modified().ok())));
    // Cargo builds a library that is missing.
    let _ = libraries.into_iter().try_for_each(&mut copy);
    // The compiler trusts a session's folder, so that too is copied whole or not at all.
    for session in finished_sessions(from) {
        let inside = session.strip_prefix(from).map_err(io::Error::other)?;
        if WalkDir::new(&session).min_depth(1).into_iter().try_for_each(|it| copy(it?)).is_err() {
            return fs::remove_dir_all(to.join(inside)).or(Ok(()));
        }
        File::create(to.join(inside).with_file_name(lock_of(inside)))?;
    }
    Ok(())
}

/// The compiler's incremental state of each crate that it has made code for, the newest first.
fn finished_sessions(target: &Path) -> Vec<PathBuf> {
    let all = WalkDir::new(target.join("debug/incremental")).min_depth(2).max_depth(2).into_iter().flatten();
    let has_code = |session: &Path| {
        fs::read_dir(session)
            .into_iter()
            .flatten()
            .flatten()
            .any(|it| it.path().extension() == Some("o".as_ref()))
    };
    let mut found = Vec::from_iter(
        all.filter(|it| !it.file_name().to_string_lossy().ends_with("-working") && has_code(it.path())),
    );
    found.sort_by_cached_key(|it| Reverse(it.metadata().ok().and_then(|it| it.modified().ok())));
    found.into_iter().map(DirEntry::into_path).collect()
}

/// A session is named `s-TIME-CHANCE-HASH`, and counts only beside a file `s-TIME-CHANCE.lock`.
fn lock_of(session: &Path) -> String {
    let name = session.file_name().unwrap_or_default().to_string_lossy();
    format!("{}.lock", name.rsplit_once('-').map_or(&*name, |(stem, _)| stem))
}

/// What `cargo check` leaves has no `.rlib` beside it, and is of no use to a test.
fn is_of_a_library(file: &Path) -> bool {
    match file.extension().and_then(|it| it.to_str()) {
        Some("rlib" | "so" | "dylib" | "d") => true,
        Some("rmeta") => file.with_extension("rlib").exists(),
        _ => false,
    }
}

fn copy_with_its_date(from: &Path, to: &Path) -> io::Result<()> {
    let (draft, date) = (to.with_added_extension("draft"), fs::metadata(from)?.modified()?);
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::copy(from, &draft)?;
    File::open(&draft)?.set_modified(date)?;
    fs::rename(draft, to)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_are_copied_with_their_dates_and_programs_are_not() {
        let folder = tempfile::tempdir().unwrap();
        let [from, to] = ["users", "ours"].map(|it| folder.path().join(it));
        let wanted = [
            ".fingerprint/a-1/lib-a",
            "build/a-2/out/a.rs",
            "deps/liba-1.rlib",
            "deps/liba-1.rmeta",
            "incremental/app-5/s-a-b-c/unit.o",
        ];
        let unwanted = [
            "deps/app-3",
            "deps/libchecked-4.rmeta",
            "incremental/app-5/s-d-e-working/unit.o",
            "incremental/checked-6/s-a-b-c/dep-graph.bin",
        ];
        for name in wanted.iter().chain(&unwanted) {
            let file = from.join("debug").join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            File::create(file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        copy_what_is_built(&from, &to, || false).unwrap();
        let date = |name: &str| fs::metadata(to.join("debug").join(name)).and_then(|it| it.modified()).ok();
        assert_eq!(wanted.map(date), [Some(std::time::UNIX_EPOCH); 5]);
        assert_eq!(unwanted.map(date), [None; 4]);
        assert!(to.join("debug/incremental/app-5/s-a-b.lock").exists());
    }
}
