//! Tests that did not run in the sandbox as they do for the user.
//!
//! Nothing runs outside the sandbox to find that out. A test that is skipped or red counts where its failure, its file
//! or a file that it names speaks of something that the sandbox keeps from it.

use std::collections::{BTreeMap, BTreeSet};

use regreen_backend::conventions::{
    has_named_tests, hook_files, is_always_collected, may_skip_its_file, reaches_anything,
};
use regreen_backend::{Backend, Lack, Run, Selector, Signs};
use regreen_core::{Failure, Status, TestInfo, file_of, function_of};
use regreen_syntax::TestItem;

use crate::index::Index;
use crate::report::BlastRadius;

const MOST_NAMED_FILES: usize = 20;

pub(crate) struct Hindered {
    /// Or a whole file.
    pub test: String,
    pub is_skipped: bool,
    pub lack: Lack,
}

impl Hindered {
    /// What happened to it, and the setting that lets it run.
    pub fn how(&self) -> String {
        format!(
            "{} in the sandbox, which {}",
            if self.is_skipped { "was skipped" } else { "is red" },
            self.lack
        )
    }
}

/// Those that could reach what a patch changes. With an empty radius, any test could.
pub(crate) fn hindered_tests<'a>(
    backend: &'a dyn Backend,
    index: &'a Index,
    run: &'a Run,
    radius: &'a BlastRadius,
) -> impl Iterator<Item = Hindered> + 'a {
    let (mut by_file, mut functions) = (BTreeMap::<&str, Vec<&TestInfo>>::new(), BTreeSet::new());
    for test in run.collection.iter().flat_map(|it| &it.tests) {
        if run.status(&test.id) != Some(Status::Passed) && functions.insert(function_of(&test.id)) {
            by_file.entry(test.file.as_deref().unwrap_or(file_of(&test.id))).or_default().push(test);
        }
    }
    let in_files = by_file
        .into_iter()
        .flat_map(move |(file, tests)| in_a_file(backend, index, run, radius, file, &tests));
    in_files.chain(
        absent_files(backend, run, radius)
            .into_iter()
            .filter_map(move |file| as_a_whole(backend, index, run, file)),
    )
}

fn in_a_file(
    backend: &dyn Backend,
    index: &Index,
    run: &Run,
    radius: &BlastRadius,
    file: &str,
    tests: &[&TestInfo],
) -> Option<Hindered> {
    let source = backend.snapshot().source(file).ok()?;
    let items = source.language.tests(&source.text);
    tests.iter().find_map(|test| {
        let result = run.results.get(&test.id)?;
        let own = items.iter().rfind(|it| Selector::of(file, &it.path).matches(test));
        let own_code = own.map_or("", |it| &source.text[it.range.clone()]);
        if !could_reach(radius, test, file, own) && !reaches_anything(own_code) {
            return None;
        }
        let others: Vec<&TestItem> =
            items.iter().filter(|it| !it.is_group && own.is_some_and(|own| own.range != it.range)).collect();
        let (said, is_skipped) = (words_of(result.failure.as_ref()), result.status == Status::Skipped);
        let lack = Signs { said, is_skipped, own_code, code: code_around(backend, index, file, &others) }
            .lack(backend.lab())?;
        Some(Hindered { test: test.id.clone(), is_skipped, lack })
    })
}

/// The files of tests of which the runner took none.
fn absent_files<'l>(backend: &'l dyn Backend, run: &Run, radius: &BlastRadius) -> Vec<&'l str> {
    let Some(collection) = &run.collection else { return Vec::new() };
    let ids = collection.tests.iter().map(|it| &it.id).chain(&collection.deselected);
    let collected: BTreeSet<&str> = ids.map(|id| file_of(id)).collect();
    let near: BTreeSet<&str> = radius.affected.iter().map(|it| &*it.file).collect();
    let holds_tests = |path: &&str| {
        let is_a_test = backend.snapshot().language_of(path).is_some_and(|it| it.is_test_path(path));
        is_a_test && backend.snapshot().source(path).is_ok_and(|it| !it.language.tests(&it.text).is_empty())
    };
    let absent = backend.snapshot().files().map(|(path, _)| path).filter(|it| !collected.contains(it));
    absent.filter(|it| near.is_empty() || near.contains(it)).filter(holds_tests).collect()
}

fn as_a_whole(backend: &dyn Backend, index: &Index, run: &Run, file: &str) -> Option<Hindered> {
    let (error, code) = (run.collection.as_ref()?.errors.get(file), code_around(backend, index, file, &[]));
    let is_skipped = error.is_none();
    if is_skipped && !may_skip_its_file(&code) {
        return None;
    }
    let lack = Signs { said: words_of(error), is_skipped, own_code: "", code }.lack(backend.lab())?;
    // The user's command leaves out many a file that talks to a server.
    let is_left_out = is_skipped && lack == Lack::Network && !is_always_collected(file);
    (!is_left_out).then(|| Hindered { test: file.into(), is_skipped, lack })
}

fn words_of(failure: Option<&Failure>) -> String {
    failure.map(|it| format!("{}: {}", it.kind, it.message)).unwrap_or_default()
}

fn could_reach(radius: &BlastRadius, test: &TestInfo, file: &str, own: Option<&TestItem>) -> bool {
    // The graph gives a test that is a callback to its file.
    let is_its = |line: u32, symbol: &str| {
        own.is_none_or(|it| it.lines.contains(&line)) || (symbol == "<module>" && !has_named_tests(file))
    };
    // Nothing is known of a patch to data, or to another suite's language.
    radius.affected.is_empty()
        || !radius.tests_among(std::slice::from_ref(test)).is_empty()
        || radius.affected.iter().any(|it| it.file == file && is_its(it.line, &it.symbol))
}

fn code_around(backend: &dyn Backend, index: &Index, file: &str, other_tests: &[&TestItem]) -> String {
    let text_of = |path: &str| backend.snapshot().source(path).map(|it| it.text).unwrap_or_default();
    let is_anothers = |line: u32| other_tests.iter().any(|it| it.lines.contains(&line));
    let own = text_of(file);
    let kept =
        (1..).zip(own.lines()).filter(|(line, _)| !is_anothers(*line)).map(|(_, text)| text.to_owned());
    let mentions = index.graph.mentions_in(&index.absolute(file));
    let named = mentions
        .iter()
        .filter(|it| !is_anothers(it.position.line))
        .filter_map(|it| index.relative(it.target.file()));

    let files: BTreeSet<String> = named
        .filter(|it| *it != file)
        .take(MOST_NAMED_FILES * 10)
        .map(String::from)
        .chain(hook_files(file))
        .collect();
    kept.chain(files.iter().take(MOST_NAMED_FILES).map(|it| text_of(it))).collect::<Vec<_>>().join("\n")
}
