//! A failing test as it stands after the updates so far.

use std::ops::Range;

use regreen_core::{Failure, file_of};
use regreen_syntax::Tree;

use super::Texts;
use crate::diagnosis::Diagnosis;
use crate::explain::test_in;

pub(super) struct TestCode {
    pub path: String,
    pub tree: Tree,
    /// Where an expected value may stand, the likeliest first: the statement that failed, the test, and what its file
    /// has besides other tests.
    pub scopes: Vec<Vec<Range<usize>>>,
}

impl TestCode {
    pub fn of(diagnosis: &Diagnosis, texts: &Texts, test: &str, failure: &Failure) -> Option<Self> {
        let (path, file) = (file_of(test), diagnosis.project.backend.snapshot().source(file_of(test)).ok()?);
        let tree = file.language.parse(texts.get(path).cloned().unwrap_or(file.text));
        let own = test_in(file.language, tree.text(), test).map(|it| it.range);
        let steps =
            failure.frames.iter().rev().filter(|it| it.file == path).filter_map(|it| tree.step_at(it.line));
        let mut scopes = Vec::from_iter(steps.map(|it| vec![it.range()]));
        scopes.extend(own.map(|it| vec![it]));

        let (mut shared, mut from) = (Vec::new(), 0);
        for other in file.language.tests(tree.text()).into_iter().filter(|it| !it.is_group) {
            shared.extend((from < other.range.start).then_some(from..other.range.start));
            from = from.max(other.range.end);
        }
        shared.push(from..tree.text().len());
        scopes.push(shared);
        // The code under test may share the file.
        if diagnosis.suspects.sources.may_patch(path) {
            let tests = file.language.test_ranges(&tree);
            let within = |it: &Range<usize>| {
                Vec::from_iter(tests.iter().map(|test| it.start.max(test.start)..it.end.min(test.end)))
            };
            scopes.iter_mut().for_each(|scope| {
                *scope = scope.iter().flat_map(within).filter(|it| it.start < it.end).collect()
            });
        }
        Some(Self { path: path.into(), tree, scopes })
    }
}
