//! Tests whose result may depend on the order of a set, which some languages change in each run.

use regreen_backend::{Backend, HashOrder, Job, Limits};
use regreen_core::{Cancel, Frame, Observed, Result, Status, Value};

use crate::snapshot::Project;

/// A patch must pass with at least so many, or it may only suit one order.
pub(crate) const LEAST_SEEDS: u32 = 6;

/// The seeds under which a patch must pass. There are none unless a failure looks like a matter of a set's order.
pub(crate) fn seeds_for(project: &Project, failing: &[Observed]) -> Vec<u32> {
    let (backend, request) = (project.backend(), project.request);
    let letters = |value: &Value| {
        let mut letters: Vec<char> = format!("{value:?}").chars().collect();
        letters.sort_unstable();
        letters
    };
    let is_only_the_order = |test: &Observed| matches!(test.failure.as_ref().map(|it| &it.clues.compared[..]), Some([a, b]) if letters(a) == letters(b));
    let may_depend =
        failing.iter().any(|test| is_only_the_order(test) && orders_a_set(backend, test).is_some());
    if may_depend && request.hash_seeds.is_empty() {
        (1..=LEAST_SEEDS).collect()
    } else {
        request.hash_seeds.clone()
    }
}

/// A green test that puts a set in order may only have been lucky.
pub(super) fn fails_in_some_order(project: &Project, green: &[Observed]) -> Result<Option<String>> {
    let backend = project.backend();
    let tests: Vec<String> =
        green.iter().filter(|it| orders_a_set(backend, it).is_some()).map(|it| it.id.clone()).collect();
    if tests.is_empty() || open_hash_order(backend).is_none() {
        return Ok(None);
    }
    for seed in 1..=LEAST_SEEDS {
        if let Some(test) = fails_with_seed(backend, &tests, seed, project.cancel())? {
            return Ok(Some(test.clone()));
        }
    }
    Ok(None)
}

/// The first of the tests that fails in the order of this seed.
pub(crate) fn fails_with_seed<'t>(
    backend: &dyn Backend,
    tests: &'t [String],
    seed: u32,
    cancel: &Cancel,
) -> Result<Option<&'t String>> {
    let job =
        Job { env: Vec::from_iter(backend.hash_order().map(|it| it.fixed_by(seed))), ..Job::only(tests) };
    let run = backend.run(&job, &mut Limits::until_a_hang(backend.settings()), cancel)?;
    Ok(tests.iter().find(|id| run.status(id) == Some(Status::Failed)))
}

/// The place of a line that a test ran, and that makes a sequence of a set.
pub(crate) fn orders_a_set(backend: &dyn Backend, test: &Observed) -> Option<Frame> {
    let order = backend.hash_order()?;
    test.lines.iter().find_map(|(file, lines)| {
        let text = backend.snapshot().source(file).ok()?.text;
        let (number, _) = (1..)
            .zip(text.lines())
            .find(|(at, line)| lines.contains_key(at) && (order.orders_a_set)(line))?;
        Some(Frame { file: file.clone(), line: number })
    })
}

/// `None` where sets keep their order, or the user has fixed it.
pub(crate) fn open_hash_order(backend: &dyn Backend) -> Option<&'static HashOrder> {
    let is_fixed = |variable: &str| {
        backend.settings().env.contains_key(variable) || std::env::var_os(variable).is_some()
    };
    backend.hash_order().filter(|order| !is_fixed(order.variable))
}
