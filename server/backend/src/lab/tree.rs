//! A trial tree: the copy of a snapshot in which one process at a time runs tests.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regreen_audit::is_test_file;
use regreen_core::{Cancel, Error, Result, timed};
use regreen_workspace::{Change, Entry, Listing, mirror, remove_all};

use super::Lab;
use crate::conventions::is_a_snapshot;

const MOST_SIBLINGS: usize = 200;

/// Goes back to its lab's pool when dropped.
pub struct TrialTree {
    lab: Arc<Lab>,
    number: usize,
    pub folder: PathBuf,
    /// Holds the private home and temporary folders, where the sandbox cannot mount any.
    pub scratch: PathBuf,
    /// Outlives a reset, and belongs to this tree alone.
    pub kept: PathBuf,
}

impl TrialTree {
    pub fn new(lab: &Arc<Lab>, number: usize) -> Self {
        // pytest's bytecode names the path that it was made at, which differs between the levels.
        let own = lab.snapshot().slot.folder.join(format!("{}-{number}", lab.sandbox().level().name()));
        let name = lab.workspace().root.file_name().unwrap_or("root".as_ref());
        Self {
            lab: Arc::clone(lab),
            number,
            folder: own.join("tree").join(name),
            scratch: own.join("scratch"),
            kept: own.join("kept"),
        }
    }

    /// Makes the tree the snapshot with `changes` on top, undoing whatever ran in it before.
    pub fn reset(&self, changes: &[Change], cancel: &Cancel) -> Result<()> {
        let (snapshot, root) = (self.lab.snapshot(), &self.lab.workspace().root);
        let mut overrides = Listing::new();
        if self.lab.sandbox().level().mounts() {
            overrides.extend(self.lab.mount_points().map(|path| (path, Entry::Kept)));
        } else {
            // Git would write to the real repository through a link.
            let linked = snapshot.linked.iter().filter(|path| !path.ends_with(".git"));
            overrides.extend(linked.map(|path| (path.into(), Entry::Link(root.join(path)))));
            overrides.extend(self.links_moved_into_the_tree());
            self.prepare_scratch().map_err(Error::io("prepare", &self.scratch))?;
        }
        overrides.extend(self.lab.kept_folder.map(|folder| (folder.into(), Entry::Kept)));
        overrides.extend(self.lab.build_folder.map(|name| (name.into(), Entry::Link(self.kept.join(name)))));
        // An earlier revision may have had folders that are gone.
        let folders = changes.iter().flat_map(|change| Path::new(&change.path).ancestors().skip(1));
        let is_new = |folder: &&Path| {
            *folder != Path::new("") && !matches!(snapshot.listing.get(*folder), Some(Entry::Folder))
        };
        overrides.extend(folders.filter(is_new).map(|folder| (folder.to_owned(), Entry::Folder)));
        overrides.extend(changes.iter().map(|c| (PathBuf::from(&c.path), Entry::Content(c.content.clone()))));
        let is_new = !self.folder.exists();
        let sync = || mirror(&snapshot.listing, &overrides, &snapshot.folder, &self.folder, cancel);
        timed(format_args!("sync tree {}", self.number), sync)?;
        if is_new && let Some(seed) = self.lab.seed_a_tree {
            timed(format_args!("seed the tree"), || seed(&self.lab, &self.folder, changes));
        }
        if !self.lab.sandbox().level().mounts() && self.lab.workspace().lone_files.is_none() {
            self.link_siblings(root);
        }
        Ok(())
    }

    /// Until the next reset.
    pub fn remove(&self, paths: &[String]) -> Result<()> {
        paths
            .iter()
            .map(|path| self.folder.join(path))
            .try_for_each(|path| remove_all(&path).map_err(Error::io("remove", &path)))
    }

    /// The snapshots and tests that differ from the project's, or are new.
    pub fn rewritten_tests(&self, files: &[String]) -> Vec<Change> {
        let snapshot = self.lab.snapshot();
        let rewritten = |file: walkdir::DirEntry| {
            let path = file.path().strip_prefix(&self.folder).ok()?.to_str()?;
            let (is_stored, is_known) = (is_a_snapshot(path), snapshot.listing.contains_key(Path::new(path)));
            let is_wanted =
                is_stored || (is_known && (is_test_file(path) || files.iter().any(|it| it == path)));
            let content = (is_wanted && file.file_type().is_file()).then(|| fs::read(file.path()).ok())??;
            (snapshot.content(path).as_ref() != Some(&content)).then(|| Change { path: path.into(), content })
        };
        walkdir::WalkDir::new(&self.folder).into_iter().flatten().filter_map(rewritten).collect()
    }

    /// An absolute link into the project would lead out of the copy.
    fn links_moved_into_the_tree(&self) -> impl Iterator<Item = (PathBuf, Entry)> {
        self.lab.snapshot().listing.iter().filter_map(|(path, entry)| match entry {
            Entry::Link(target) => {
                let inside = target.strip_prefix(&self.lab.workspace().root).ok()?;
                Some((path.clone(), Entry::Link(self.folder.join(inside))))
            }
            _ => None,
        })
    }

    fn prepare_scratch(&self) -> std::io::Result<()> {
        ["home", "tmp"].into_iter().map(|name| self.scratch.join(name)).try_for_each(|folder| {
            remove_all(&folder)?;
            fs::create_dir_all(folder)
        })?;
        let (workspace, home) = (self.lab.workspace(), std::env::home_dir().unwrap_or_default());
        for lent in workspace.settings.lent.files.iter().map(|it| workspace.placed(it)) {
            let Ok(link) = lent.strip_prefix(&home).map(|it| self.scratch.join("home").join(it)) else {
                continue;
            };
            // It is there already if a folder around it is lent.
            if link.symlink_metadata().is_err() && lent.exists() {
                fs::create_dir_all(link.parent().unwrap_or(&link))?;
                symlink(&lent, link)?;
            }
        }
        Ok(())
    }

    /// Keeps paths such as `../lib` working.
    fn link_siblings(&self, root: &Path) {
        let siblings =
            root.parent().and_then(|parent| fs::read_dir(parent).ok()).into_iter().flatten().flatten();
        for sibling in siblings.filter(|sibling| sibling.path().is_dir()).take(MOST_SIBLINGS) {
            // It fails where the link, or the tree itself, is already there.
            let _ = symlink(sibling.path(), self.folder.with_file_name(sibling.file_name()));
        }
    }
}

impl Drop for TrialTree {
    fn drop(&mut self) {
        self.lab.snapshot().slot.give_back(self.number);
    }
}
