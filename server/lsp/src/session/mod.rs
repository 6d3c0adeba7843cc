//! All that the server knows about its client.

mod fates;
mod job;
mod preferences;
mod verdict;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use regreen_api::use_python;
use regreen_core::{Cancel, Result, locked};
use regreen_graph::{Live, Watching};
use regreen_workspace::Workspace;
use tempfile::TempDir;
use tokio::sync::{mpsc, oneshot};
use tower_lsp::Client;
use tower_lsp::lsp_types::{MessageType, Url};

use crate::capabilities::Capabilities;
use crate::documents::{Documents, is_a_rule};
use crate::repairs::{Author, Change, Effect, Repair, Repairs, TestKey};
use fates::Fates;
use preferences::Preferences;

pub(crate) use job::{Job, Purpose, Watched};
pub(crate) use verdict::Verdict;

/// Effects in their order, and whom to tell when they are done.
pub type Batch = (Vec<Effect>, oneshot::Sender<()>);

pub struct Session {
    pub client: Client,
    pub documents: Documents,
    pub live: Live,
    pub fates: Fates,
    pub capabilities: OnceLock<Capabilities>,
    /// From the command line.
    pub python: Option<PathBuf>,
    /// The parent of every job's token.
    pub cancel: Cancel,
    state: Mutex<State>,
    /// Never locked while `state` is.
    repairs: Mutex<Repairs>,
    effects: mpsc::UnboundedSender<Batch>,
    ids: AtomicU64,
    is_shut_down: AtomicBool,
}

#[derive(Default)]
pub struct State {
    /// The workspace folders, as the client spells them.
    pub folders: Vec<PathBuf>,
    pub watching: Watching,
    pub jobs: Vec<Job>,
    pub preferences: Preferences,
    /// The cases and sketches that have a mark.
    pub marked_rules: HashSet<PathBuf>,
    /// On the working tree, by the project's root.
    pub verdicts: HashMap<PathBuf, Verdict>,
    pub last_save: Option<SystemTime>,
    /// By the project's root.
    pub watched: HashMap<PathBuf, Watched>,
    /// Holds the diffs that were shown as documents.
    pub diffs: Option<TempDir>,
}

impl Session {
    pub fn new(client: Client, python: Option<PathBuf>, effects: mpsc::UnboundedSender<Batch>) -> Self {
        let (documents, capabilities, cancel, state, repairs, ids, is_shut_down) = Default::default();
        Self {
            client,
            documents,
            live: Live::start(),
            fates: Fates::new(),
            capabilities,
            python,
            cancel,
            state,
            repairs,
            effects,
            ids,
            is_shut_down,
        }
    }

    pub fn capabilities(&self) -> &Capabilities {
        self.capabilities.get_or_init(Capabilities::default)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The repairs are only lent for reading.
    pub fn repairs<T>(&self, read: impl FnOnce(&Repairs) -> T) -> T {
        read(&locked(&self.repairs))
    }

    pub fn repair(&self, test: &TestKey) -> Option<Repair> {
        self.repairs(|all| all.of(test).cloned())
    }

    /// The change is made at once. Awaiting it waits until the client has been told.
    pub fn change(&self, test: &TestKey, change: Change) -> impl Future<Output = ()> + use<> {
        let mut repairs = locked(&self.repairs);
        self.follow_with(repairs.change(test, change, &self.documents))
    }

    /// The same, after a file or a folder has changed. Without one, everything is looked at.
    pub fn look_again(&self, place: Option<&Path>, author: Author) -> impl Future<Output = ()> + use<> {
        let mut repairs = locked(&self.repairs);
        self.follow_with(repairs.look_again(place, author, &self.documents))
    }

    /// Called with the repairs locked, so that the client hears of changes in their order.
    fn follow_with(&self, effects: Vec<Effect>) -> impl Future<Output = ()> + use<> {
        self.fates.gather(&effects);
        let (done, waiting) = oneshot::channel();
        // Nobody listens once the server is ending.
        let _ = self.effects.send((effects, done));
        async { waiting.await.unwrap_or_default() }
    }

    /// Keeps a text as a `.diff` for the client to open.
    pub fn write_diff(&self, name: &str, text: &str) -> Option<Url> {
        let mut state = self.state();
        if state.diffs.is_none() {
            state.diffs = TempDir::with_prefix("regreen-").ok();
        }
        let path = state.diffs.as_ref()?.path().join(format!("{name}.diff"));
        std::fs::write(&path, regreen_core::secrets::redact(text)).ok()?;
        Url::from_file_path(path).ok()
    }

    /// The project that a file belongs to, as it is on disk.
    pub fn workspace_of(&self, file: &Path) -> Result<Workspace> {
        if let Some(root) = regreen_spec::project_of(file) {
            return Workspace::at(&root);
        }
        let folder = self.state().folders.iter().filter(|folder| holds(folder, file)).max().cloned();
        Workspace::around(file, folder.as_deref())
    }

    /// The same, ready to run.
    pub fn with_buffers(&self, file: &Path) -> Result<Workspace> {
        let mut workspace = self.workspace_of(file)?;
        workspace.settings.python = workspace.settings.python.or(self.state().preferences.interpreter(file));
        use_python(&mut workspace, self.python.as_deref().or(self.capabilities().python.as_deref()));
        workspace.buffers = self.documents.below(&workspace.root);
        workspace.buffers.retain(|path, _| !is_a_rule(&workspace.root.join(path)));
        Ok(workspace)
    }

    pub fn next_id(&self) -> u64 {
        self.ids.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub async fn say(&self, level: MessageType, message: &str) {
        self.client.show_message(level, format!("regreen: {message}")).await;
    }

    pub fn shut_down(&self) {
        self.is_shut_down.store(true, Ordering::Relaxed);
        self.cancel.cancel();
    }

    pub fn is_shut_down(&self) -> bool {
        self.is_shut_down.load(Ordering::Relaxed)
    }

    /// Waits for no job: each test process has a watchdog that ends it when regreen is gone.
    pub fn exit(&self, status: i32) -> ! {
        self.cancel.cancel();
        drop(self.state().diffs.take());
        self.fates.write();
        std::process::exit(status)
    }
}

/// `folder` is as the client spells it, and `file` is real.
pub fn holds(folder: &Path, file: &Path) -> bool {
    folder.canonicalize().is_ok_and(|folder| file.starts_with(folder))
}
