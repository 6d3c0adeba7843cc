//! Our own file watcher, for clients that have none.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode};

/// Linux watches each folder singly, so there only the indexed ones are watched, and no `node_modules` uses up
/// the system's allowance. Elsewhere one watch covers a tree.
const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

#[derive(Clone)]
pub(crate) struct Watcher {
    inner: Arc<Mutex<RecommendedWatcher>>,
    /// Why some folder is not watched.
    problem: Arc<Mutex<Option<String>>>,
}

impl Watcher {
    /// `changed` gets the paths of an event, or none if events were lost.
    pub fn start(changed: impl Fn(Vec<PathBuf>) + Send + 'static) -> Result<Self, String> {
        let inner = notify::recommended_watcher(move |event: notify::Result<Event>| match event {
            Ok(event) if event.need_rescan() => changed(Vec::new()),
            Ok(event) if matches!(event.kind, EventKind::Access(_)) || event.paths.is_empty() => {}
            Ok(event) => changed(event.paths),
            Err(_) => {}
        });
        Ok(Self {
            inner: Arc::new(Mutex::new(inner.map_err(|error| error.to_string())?)),
            problem: Arc::default(),
        })
    }

    pub fn watch_root(&self, root: &Path) {
        self.watch(
            root,
            if WATCHES_EACH_FOLDER { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive },
        );
    }

    pub fn watch_folder(&self, folder: &Path) {
        if WATCHES_EACH_FOLDER {
            self.watch(folder, RecursiveMode::NonRecursive);
        }
    }

    pub fn problem(&self) -> Option<String> {
        self.problem.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn watch(&self, folder: &Path, mode: RecursiveMode) {
        let watched = notify::Watcher::watch(
            &mut *self.inner.lock().unwrap_or_else(PoisonError::into_inner),
            folder,
            mode,
        );
        if let Err(error @ notify::Error { kind: notify::ErrorKind::MaxFilesWatch, .. }) = watched {
            *self.problem.lock().unwrap_or_else(PoisonError::into_inner) = Some(error.to_string());
        }
    }
}
