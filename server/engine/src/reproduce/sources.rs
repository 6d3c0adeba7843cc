//! The files that a patch may touch. Tests and their configuration never are among them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use regreen_backend::conventions::defines_steps;
use regreen_backend::{Backend, FileRole};
use regreen_core::Error;
use regreen_search::Source;

use super::red::Red;
use crate::snapshot::Project;

#[derive(Clone)]
pub(crate) struct Sources {
    backend: Arc<dyn Backend>,
    /// The functions that the runner collected as tests, by file: a project may name them as it likes.
    tests: HashMap<String, Vec<String>>,
    /// The failing tests run no other file, so the code under test shares theirs.
    is_self_contained: bool,
    /// Files that define a feature's steps, which are tests wherever they lie.
    steps: Vec<String>,
    parsed: BTreeMap<String, Option<Arc<Source>>>,
    /// Why files that could hold the fault cannot be patched.
    pub problems: Vec<String>,
}

impl Sources {
    pub fn new(project: &Project, red: &Red) -> Self {
        let backend = Arc::clone(&project.backend);
        let mut tests: HashMap<String, Vec<String>> = HashMap::new();
        for (file, test) in red.collected.iter().filter_map(|test| Some((test.file.clone()?, test))) {
            tests.entry(file).or_default().push(test.name.clone());
        }
        let has_scenarios = red.collected.iter().any(|test| test.scenario.is_some());
        let has_steps = |path: &&String| {
            has_scenarios && backend.snapshot().source(path).is_ok_and(|it| defines_steps(&it.text))
        };
        let ran = red.failing.iter().flat_map(|test| test.lines.keys()).chain(red.import_lines.keys());
        let steps = ran.collect::<HashSet<_>>().into_iter().filter(has_steps).cloned().collect();
        let mut sources = Self {
            backend,
            tests,
            steps,
            is_self_contained: false,
            parsed: BTreeMap::new(),
            problems: Vec::new(),
        };
        let mut ran = red.failing.iter().flat_map(|test| &test.lines).filter(|(_, lines)| !lines.is_empty());
        sources.is_self_contained = !ran.any(|(file, _)| sources.may_patch(file));
        sources
    }

    pub fn may_patch(&self, path: &str) -> bool {
        let Some(language) = self.backend.snapshot().language_of(path) else { return false };
        self.backend.role_of(path) == FileRole::Source
            && ((self.is_self_contained && self.backend.mixes_tests_and_code())
                || language.keeps_tests_in_the_source()
                || !self.tests.contains_key(path))
            && !self.steps.iter().any(|steps| steps == path)
            && !self.backend.settings().protect.is_match(path)
    }

    /// `None` for a file that may not, or cannot, be patched.
    pub fn get(&mut self, path: &str) -> Option<Arc<Source>> {
        if !self.parsed.contains_key(path) && self.may_patch(path) {
            let file = self
                .backend
                .snapshot()
                .source(path)
                .map_err(|error: Error| self.problems.push(error.to_string()));
            self.parsed.insert(
                path.to_owned(),
                file.ok().map(|file| {
                    Source::with_tests(
                        path,
                        file.language,
                        file.text,
                        self.tests.get(path).cloned().unwrap_or_default(),
                    )
                }),
            );
        }
        self.parsed.get(path).cloned().flatten()
    }

    /// Whether a line lies in the tests that a source file holds.
    pub fn is_in_a_test(&self, path: &str, line: u32) -> bool {
        self.parsed.get(path).and_then(Option::as_ref).is_some_and(|source| {
            let (tree, language) = (&source.tree, source.tree.language());
            language.keeps_tests_in_the_source()
                && language.test_ranges(tree).iter().any(|it| it.contains(&tree.line_range(line).start))
        })
    }

    pub fn parsed(&self) -> impl Iterator<Item = &Source> {
        self.parsed.values().flatten().map(|source| &**source)
    }
}
