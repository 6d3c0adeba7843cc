//! What earlier runs saw: the sources with which each test last passed, and the calls that were made.
//!
//! It lives in the cache. Losing it only costs a hint, so no failure to read or write it is an error.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use regreen_backend::Backend;
use regreen_graph::{Call, Graph};
use regreen_workspace::{Git, kept_folder};
use serde::{Deserialize, Serialize};

/// The format's version is in the name, so that releases never read each other's.
const FILE: &str = "recall-v1.json";
const MOST_PASSES: usize = 8;
const MOST_CALLS: usize = 20_000;
/// With more uncommitted source than this, a pass is not kept.
const MOST_BYTES: usize = 2 << 20;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Recall {
    /// The newest last.
    passes: Vec<Pass>,
    /// The newest last.
    calls: Vec<Ends>,
}

/// Both ends of a call, each as a file, its digest and a line.
type Ends = [(String, u64, u32); 2];

/// One state of the sources, and the tests that last passed in it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pass {
    pub commit: Option<String>,
    /// The sources that differed from the commit; without one, all of them.
    pub texts: BTreeMap<String, String>,
    tests: BTreeSet<String>,
}

/// The calls that earlier runs in a project made, between files that have not changed since.
pub fn recalled_calls(cache: &Path, root: &Path, graph: &Graph) -> Vec<Call> {
    let calls = Recall::load(cache, root).calls.into_iter().filter(|ends| is_current(ends, graph));
    calls
        .map(|[(file, _, line), (callee_file, _, callee_line)]| Call { file, line, callee_file, callee_line })
        .collect()
}

/// Tests that passed with a patch which is now taken back have not passed with anything of the user's.
pub(crate) fn forget(cache: &Path, root: &Path, tests: &[String]) {
    let mut recall = Recall::load(cache, root);
    recall.passes.iter_mut().for_each(|pass| pass.tests.retain(|id| !tests.contains(id)));
    recall.save(cache, root);
}

impl Recall {
    pub fn load(cache: &Path, root: &Path) -> Self {
        let bytes = std::fs::read(file(cache, root)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub fn save(&self, cache: &Path, root: &Path) {
        let write = || {
            let draft = tempfile::NamedTempFile::new_in(kept_folder(cache, root)).ok()?;
            std::fs::write(&draft, serde_json::to_vec(self).ok()?).ok()?;
            draft.persist(file(cache, root)).ok()
        };
        write();
    }

    /// The newest state in which one of these tests passed.
    pub fn last_pass(&self, tests: &[String]) -> Option<&Pass> {
        self.passes.iter().rfind(|pass| tests.iter().any(|id| pass.tests.contains(id)))
    }

    pub fn add_passes<'t>(&mut self, backend: &dyn Backend, passed: impl Iterator<Item = &'t String>) {
        let tests: BTreeSet<String> = passed.cloned().collect();
        if tests.is_empty() {
            return;
        }
        self.passes.iter_mut().for_each(|pass| pass.tests.retain(|id| !tests.contains(id)));
        self.passes.retain(|pass| !pass.tests.is_empty());
        match (Pass::of(backend, tests), self.passes.last_mut()) {
            (Some(new), Some(last)) if (&new.commit, &new.texts) == (&last.commit, &last.texts) => {
                last.tests.extend(new.tests)
            }
            (new, _) => self.passes.extend(new),
        }
        self.passes.drain(..self.passes.len().saturating_sub(MOST_PASSES));
    }

    pub fn add_calls(&mut self, calls: &[Call], graph: &Graph) {
        let end = |file: &String, line: u32| Some((file.clone(), graph.digest(file)?, line));
        let new: BTreeSet<_> = calls
            .iter()
            .filter_map(|call| Some([end(&call.file, call.line)?, end(&call.callee_file, call.callee_line)?]))
            .collect();
        self.calls.retain(|ends| !new.contains(ends) && is_current(ends, graph));
        self.calls.extend(new);
        self.calls.drain(..self.calls.len().saturating_sub(MOST_CALLS));
    }
}

impl Pass {
    /// The user vouches for this commit.
    pub fn at(commit: String) -> Self {
        Self { commit: Some(commit), texts: BTreeMap::new(), tests: BTreeSet::new() }
    }

    fn of(backend: &dyn Backend, tests: BTreeSet<String>) -> Option<Self> {
        let (git, mut texts, mut bytes) = (Git::open(backend.workspace()), BTreeMap::new(), 0);
        let is_source = |path: &&str| {
            backend.snapshot().language_of(path).is_some_and(|language| !language.is_test_path(path))
        };
        for path in backend.snapshot().files().map(|(path, _)| path).filter(is_source) {
            if !git
                .as_ref()
                .is_some_and(|git| git.is_committed(path, &backend.snapshot().folder().join(path)))
            {
                let text = backend.snapshot().source(path).ok().map(|file| file.text);
                let text = text.filter(|it| !regreen_core::secrets::holds_a_secret(it));
                bytes += text.as_ref().map_or(0, String::len);
                texts.extend(text.map(|text| (path.to_owned(), text)));
            }
            if bytes > MOST_BYTES {
                return None;
            }
        }
        Some(Self { commit: git.map(|git| git.head()), texts, tests })
    }
}

fn is_current(ends: &Ends, graph: &Graph) -> bool {
    ends.iter().all(|(file, digest, _)| graph.digest(file) == Some(*digest))
}

fn file(cache: &Path, root: &Path) -> PathBuf {
    kept_folder(cache, root).join(FILE)
}
