//! Which of a project's files may leave the machine, and which values must not.

use std::collections::HashSet;
use std::fs;

use ignore::WalkBuilder;
use regreen_model::{Redactor, is_secret_file};
use regreen_trial::Lab;

const MOST_SECRET_FILES: usize = 200;
const LARGEST_SECRET_FILE: u64 = 64 << 10;
const SETTINGS: [&str; 8] = [".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".conf", ".txt"];

pub(super) struct Privacy {
    pub redactor: Redactor,
    sendable: HashSet<String>,
}

impl Privacy {
    /// `ran` are the files that the failing tests ran. `keys` are the variables that hold the models' keys.
    pub fn of(lab: &Lab, ran: &HashSet<&str>, keys: &[String]) -> Self {
        let (workspace, snapshot) = (lab.workspace(), lab.snapshot());
        let mut sendable = if workspace.lone_files.is_some() {
            snapshot.files().map(|(path, _)| path.to_owned()).collect()
        } else {
            not_ignored(lab)
        };
        sendable.retain(|path| !is_secret_file(path));
        let mut redactor = Redactor::default();
        let environment = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        for (name, value) in environment.chain(workspace.settings.env.clone()) {
            if keys.contains(&name) {
                redactor.add_value(&value)
            } else {
                redactor.add_variable(&name, &value)
            }
        }
        let could_be_printed = |(path, size): &(&str, u64)| {
            let is_read = ran.contains(path) || SETTINGS.iter().any(|ending| path.ends_with(ending));
            *size <= LARGEST_SECRET_FILE && !sendable.contains(*path) && (is_read || is_secret_file(path))
        };
        let mut withheld: Vec<(&str, u64)> = snapshot.files().filter(could_be_printed).collect();
        withheld
            .sort_by_key(|(path, _)| (!is_secret_file(path), !ran.contains(path), path.matches('/').count()));
        for (path, _) in withheld.into_iter().take(MOST_SECRET_FILES) {
            let text = fs::read(snapshot.folder().join(path)).unwrap_or_default();
            redactor.add_file(&String::from_utf8_lossy(&text), is_secret_file(path));
        }
        Self { redactor, sendable }
    }

    pub fn may_send(&self, path: &str) -> bool {
        self.sendable.contains(path)
    }
}

fn not_ignored(lab: &Lab) -> HashSet<String> {
    let (workspace, root) = (lab.workspace(), lab.workspace().root.clone());
    let copied: HashSet<_> = lab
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
