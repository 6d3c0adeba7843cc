//! A build cache of our own that begins as links into the user's, which tests can read but not write.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

const MOST_LINKS: usize = 20_000;
/// Go trims its cache once a day, and a link to what it removed would never be filled again.
const FRESH_FOR: Duration = Duration::from_secs(24 * 3600);

/// A failure costs only time: Go builds what it does not find.
pub(super) fn seed(ours: &Path, users: &Path) {
    let stamp = ours.join("seeded");
    if fs::metadata(&stamp)
        .and_then(|it| it.modified())
        .is_ok_and(|it| it.elapsed().is_ok_and(|age| age < FRESH_FOR))
    {
        return;
    }
    let entries = |cache: &Path| walkdir::WalkDir::new(cache).min_depth(2).max_depth(2).into_iter().flatten();
    entries(ours).filter(|it| !it.path().exists()).for_each(|it| drop(fs::remove_file(it.path())));
    let mut found: Vec<_> = entries(users).filter(|it| it.file_type().is_file()).collect();
    if found.len() > MOST_LINKS {
        found
            .sort_by_cached_key(|it| std::cmp::Reverse(it.metadata().ok().and_then(|it| it.modified().ok())));
    }
    (0..=u8::MAX).for_each(|byte| drop(fs::create_dir_all(ours.join(format!("{byte:02x}")))));
    for entry in found.iter().take(MOST_LINKS) {
        let _ = entry.path().strip_prefix(users).map(|name| symlink(entry.path(), ours.join(name)));
    }
    let _ = fs::write(stamp, "");
}
