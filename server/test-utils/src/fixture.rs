//! A project in a temporary folder, written from one text.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use git2::{IndexAddOption, Repository, Signature, Time};
use regreen_backend::{Backend, Detector};
use regreen_core::{Cancel, folder_of};
use regreen_workspace::Workspace;
use tempfile::TempDir;

/// Commits have fixed times, a minute apart, so that their ids are the same in each run.
const FIRST_COMMIT: i64 = 1_700_000_000;

pub struct Fixture {
    pub root: PathBuf,
    pub cache: PathBuf,
    pub state: PathBuf,
    _top: TempDir,
}

impl Fixture {
    /// See [`Self::write_all`] for the form of `files`.
    pub fn new(files: &str) -> Self {
        let top = tempfile::tempdir().unwrap();
        let [root, cache, state] = ["project", "cache", "state"].map(|name| {
            let folder = top.path().canonicalize().unwrap().join(name);
            fs::create_dir(&folder).unwrap();
            folder
        });
        let fixture = Self { root, cache, state, _top: top };
        fixture.write_all(files);
        fixture
    }

    /// A line such as `# shop/cart.py` begins each file. The first one's indentation is taken off all lines.
    pub fn write_all(&self, files: &str) {
        let files = files.trim_start_matches('\n');
        let indent = &files[..files.len() - files.trim_start_matches(' ').len()];
        let mut found: Vec<(&str, String)> = Vec::new();
        for line in files.trim_end().lines().map(|line| line.strip_prefix(indent).unwrap_or(line)) {
            match path_in_header(line) {
                Some(path) => found.push((path, String::new())),
                None => found.last_mut().expect("a fixture begins with `# path`").1.extend([line, "\n"]),
            }
        }
        for (path, text) in found {
            let ending = if text.trim().is_empty() { "" } else { "\n" };
            self.write(path, &format!("{}{ending}", text.trim_end()));
        }
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.root.join(folder_of(path))).unwrap();
        fs::write(self.root.join(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// `old` must be in the file exactly once.
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert_eq!(text.matches(old).count(), 1, "`{old}` in {path}");
        self.write(path, &text.replace(old, new));
    }

    /// Commits the whole tree, and gives the commit's id. The first call makes the repository.
    pub fn commit(&self, message: &str) -> String {
        let repository = Repository::init(&self.root).unwrap();
        let mut index = repository.index().unwrap();
        index.add_all(["*"], IndexAddOption::DEFAULT, None).unwrap();
        index.update_all(["*"], None).unwrap();
        index.write().unwrap();
        let tree = repository.find_tree(index.write_tree().unwrap()).unwrap();
        let parent = repository.head().ok().map(|head| head.peel_to_commit().unwrap());
        let time = parent.as_ref().map_or(FIRST_COMMIT, |parent| parent.time().seconds() + 60);
        let author = Signature::new("Test", "test@example.com", &Time::new(time, 0)).unwrap();
        let parents: Vec<_> = parent.iter().collect();
        repository.commit(Some("HEAD"), &author, &author, message, &tree, &parents).unwrap().to_string()
    }

    pub fn workspace(&self) -> Workspace {
        Workspace::at(&self.root).unwrap()
    }

    pub fn open(&self, detector: &dyn Detector) -> Arc<dyn Backend> {
        detector.open(self.workspace(), &self.cache, &Cancel::default()).unwrap()
    }
}

/// A comment is told from a path by its spaces, or by its lack of a file's ending.
fn path_in_header(line: &str) -> Option<&str> {
    line.strip_prefix("# ").filter(|it| it.contains(['.', '/']) && !it.contains(' ') && !it.ends_with('.'))
}
