//! The files of tests that a change can reach, by who imports whom.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use regreen_backend::conventions::starts_a_process;
use regreen_backend::{Backend, Run};
use regreen_core::file_of;

use crate::index::Index;

/// What lies in these uses the project, and no test loads it.
const BYSTANDERS: [&str; 8] =
    ["docs", "doc", "examples", "example", "scripts", "benchmarks", "benches", "fuzz"];

/// By file, those that use it.
#[derive(Default)]
pub(super) struct Users(BTreeMap<String, Vec<String>>);

#[derive(Clone, Default)]
pub(super) struct Reach {
    /// The nearest first.
    pub files: Vec<String>,
    /// Any other test could be affected too.
    pub is_open: bool,
}

impl Users {
    pub fn in_the(index: &Index) -> Self {
        let own = |path: &str| index.relative(path).map(String::from);
        let entry = |(file, users): (&str, BTreeSet<&str>)| {
            Some((own(file)?, users.into_iter().filter_map(own).collect()))
        };
        Self(index.graph.users_of_files().into_iter().filter_map(entry).collect())
    }

    fn of(&self, file: &str) -> impl Iterator<Item = &str> {
        self.0.get(file).into_iter().flatten().map(String::as_str)
    }
}

impl Reach {
    /// A use that the change has broken is gone from the graph, so the users before it count as well.
    /// A file that nothing imports is loaded in some other way, as routes and plug-ins are, and so by any test.
    pub fn of(changed: &BTreeSet<String>, users: [&Users; 2], backend: &dyn Backend, known: &Run) -> Self {
        let snapshot = backend.snapshot();
        let with_tests: BTreeSet<&str> = known.results.keys().map(|id| file_of(id)).collect();
        let holds_tests = |path: &str| {
            with_tests.contains(path)
                || snapshot.source(path).is_ok_and(|it| {
                    it.language.is_collected_path(path) && !it.language.tests(&it.text).is_empty()
                })
        };
        let mut reach = Self::default();
        let mut seen: BTreeSet<&str> = changed.iter().map(String::as_str).collect();
        let mut waiting = VecDeque::from_iter(seen.clone());
        while let Some(file) = waiting.pop_front() {
            let mut own_users =
                users.iter().flat_map(|it| it.of(file)).filter(|it| !is_a_bystander(it)).peekable();
            if snapshot.source(file).is_err() {
                reach.is_open = true;
            } else if holds_tests(file) {
                reach.files.push(file.into());
            } else {
                reach.is_open |= own_users.peek().is_none();
            }
            waiting.extend(own_users.filter(|it| seen.insert(it)));
        }
        reach.is_open |= reach.files.is_empty() && !changed.is_empty();
        if changed
            .iter()
            .any(|it| !snapshot.language_of(it).is_some_and(|language| language.is_test_path(it)))
        {
            let runs_a_program =
                |path: &&str| snapshot.source(path).is_ok_and(|it| starts_a_process(&it.text));
            reach.add(with_tests.into_iter().filter(runs_a_program).map(String::from));
        }
        reach
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && !self.is_open
    }

    pub fn add(&mut self, files: impl IntoIterator<Item = String>) {
        let mut known = BTreeSet::from_iter(self.files.clone());
        self.files.extend(files.into_iter().filter(|it| known.insert(it.clone())));
    }
}

fn is_a_bystander(path: &str) -> bool {
    path.split_once('/').is_some_and(|(top, _)| BYSTANDERS.contains(&top))
}
