//! What a session knows of a suite, so that a repair need not run it unpatched.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::SystemTime;

use regreen_backend::{Backend, Ending, Run, Selector};
use regreen_core::{digest, file_of};
use regreen_search::Candidate;
use regreen_workspace::Snapshot;

use crate::forerun::Forerun;

/// A suite's results, gathered over several runs. A red one counts only for these very files, and a green one may be
/// older. So it can make a gate stricter than it should be, and never more lenient.
#[derive(Clone)]
pub struct KnownSuite {
    pub(crate) runner: &'static str,
    pub(crate) run: Run,
    pub(crate) files: Contents,
    pub(crate) foreseen: Option<Foreseen>,
}

/// A small patch that gives the last green text back.
#[derive(Clone)]
pub(crate) struct Foreseen {
    pub patch: Candidate,
    /// A test that a worker has shown to fail each time without it.
    pub steadily_red: Option<String>,
    pub forerun: Option<Arc<Forerun>>,
}

/// Each file's digest, and the size and date that spare reading it again.
#[derive(Clone, Default)]
pub(crate) struct Contents(BTreeMap<String, (Stamp, String)>);

type Stamp = (u64, Option<SystemTime>);

impl KnownSuite {
    /// Only of a run in which nothing but tests failed.
    pub(crate) fn for_later(backend: &dyn Backend, run: &Run) -> Option<Self> {
        let known = || Self {
            runner: backend.runner().name(),
            run: run.clone(),
            files: Contents::default(),
            foreseen: None,
        };
        (can_be_renewed(run) && !backend.costs().is_whole_suite()).then(known)
    }

    /// Those of the named tests and of the red ones, if anything has changed. `None` if that would not be enough.
    pub(crate) fn files_to_rerun(&self, backend: &dyn Backend, named: &[Selector]) -> Option<Vec<String>> {
        if self.runner != backend.runner().name() {
            return None;
        } else if self.files.differences(&self.files.renewed(backend.snapshot())).is_empty() {
            return Some(Vec::new());
        }
        let red = self.run.results.values().filter(|it| it.status.is_red()).map(|it| Some(file_of(&it.id)));
        let files = named.iter().map(Selector::file).chain(red).collect::<Option<BTreeSet<_>>>()?;
        let are_there = files.iter().all(|it| backend.snapshot().source(it).is_ok());
        (are_there && !named.is_empty() && can_be_renewed(&self.run) && !backend.costs().is_whole_suite())
            .then(|| files.into_iter().map(String::from).collect())
    }
}

/// A runner may name what does not load by its folder, or by a file that is no test.
pub(crate) fn can_be_renewed(run: &Run) -> bool {
    run.ending == Some(Ending::Complete)
        && run.collection.as_ref().is_some_and(|it| it.errors.is_empty())
        && run.complaints.is_empty()
        && run.unnamed_failures == 0
}

/// Takes in a run of some files, and gives the files that it has renewed. A runner may run more than it is asked to.
/// One that stopped early renews only the tests that it reached, and no file.
pub(crate) fn merge(known: &mut Run, new: Run, files: Vec<String>) -> BTreeSet<String> {
    let renewed: BTreeSet<String> = match new.ending {
        Some(Ending::Abandoned) => BTreeSet::new(),
        _ => new.results.keys().map(|id| file_of(id).to_owned()).chain(files).collect(),
    };
    let stays = |id: &str| !renewed.contains(file_of(id)) && !new.results.contains_key(id);
    let all = known.collection.get_or_insert_default();
    all.tests.retain(|it| stays(&it.id));
    known.results.retain(|id, _| stays(id));
    known.partly_red.retain(|id, _| stays(id));
    known.results.extend(new.results);
    known.partly_red.extend(new.partly_red);
    let collected = new.collection.unwrap_or_default();
    all.tests.extend(collected.tests);
    all.errors.extend(collected.errors);
    renewed
}

impl Contents {
    pub fn renewed(&self, snapshot: &Snapshot) -> Self {
        let entry = |(path, size): (&str, u64)| {
            let stamp = (size, snapshot.folder().join(path).metadata().and_then(|it| it.modified()).ok());
            let known = self.0.get(path).filter(|it| it.0 == stamp).map(|it| it.1.clone());
            (
                path.into(),
                (stamp, known.unwrap_or_else(|| digest(&snapshot.content(path).unwrap_or_default()))),
            )
        };
        Self(snapshot.files().map(entry).collect())
    }

    pub fn newest<'p>(&self, paths: impl Iterator<Item = &'p String>) -> Option<&'p String> {
        paths.max_by_key(|path| self.0.get(*path).map(|((_, date), _)| *date))
    }

    /// The files that are new, changed or gone.
    pub fn differences(&self, other: &Self) -> BTreeSet<String> {
        let differs =
            |path: &&String| self.0.get(*path).map(|it| &it.1) != other.0.get(*path).map(|it| &it.1);
        self.0.keys().chain(other.0.keys()).filter(differs).cloned().collect()
    }
}
