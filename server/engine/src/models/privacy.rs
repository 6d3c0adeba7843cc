//! Which of a project's files may leave the machine.

use std::collections::HashSet;

use ignore::WalkBuilder;
use regreen_backend::Backend;
use regreen_core::secrets::is_secret_file;

pub(crate) struct Privacy {
    sendable: HashSet<String>,
}

impl Privacy {
    pub fn of(backend: &dyn Backend) -> Self {
        let mut sendable = if backend.workspace().lone_files.is_some() {
            backend.snapshot().files().map(|(path, _)| path.to_owned()).collect()
        } else {
            not_ignored(backend)
        };
        sendable.retain(|path| !is_secret_file(path));
        Self { sendable }
    }

    pub fn may_send(&self, path: &str) -> bool {
        self.sendable.contains(path)
    }
}

fn not_ignored(backend: &dyn Backend) -> HashSet<String> {
    let (workspace, root) = (backend.workspace(), backend.workspace().root.clone());
    let copied: HashSet<_> = backend
        .snapshot()
        .files()
        .flat_map(|(path, _)| std::path::Path::new(path).ancestors())
        .map(|path| root.join(path))
        .collect();
    // Outside a repository, an ignore file above the root is some other project's.
    let is_in_git = root.ancestors().any(|folder| folder.join(".git").exists());
    let mut walk = WalkBuilder::new(&root);
    walk.hidden(false)
        .require_git(is_in_git)
        .parents(is_in_git)
        .filter_entry(move |entry| copied.contains(entry.path()));
    let on_disk = walk
        .build()
        .flatten()
        .filter_map(|entry| Some(entry.path().strip_prefix(&root).ok()?.to_str()?.to_owned()));
    let mut paths: HashSet<String> = on_disk.collect();
    let is_unsaved = |path: &&String| {
        !root.join(path).exists() && paths.contains(path.rsplit_once('/').map_or("", |(folder, _)| folder))
    };
    let unsaved: Vec<String> = workspace.buffers.keys().filter(is_unsaved).cloned().collect();
    paths.extend(unsaved);
    paths
}
