//! Python tests that differ from run to run for a reason that can be held still.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use regreen_trial::{Job, Lab, Limits, Observed, Result, Status, Value};

use crate::baseline::{files_of, job_for};
use crate::secrets::open_a_lab;
use crate::selector::function_of;
use crate::{Request, Selector};

const MOST_SEEDS: u32 = 12;
/// A patch must pass with at least so many, or it may only suit one order.
const LEAST_SEEDS: u32 = 6;
const REPEATS: usize = 3;
const HASH_SEED: &str = "PYTHONHASHSEED";

/// The same request, with the tests whose parameters have new ids in each run numbered instead, if there are any.
pub(crate) fn with_steady_ids(request: &Request) -> Result<Option<Request>> {
    let Some(lab) = python_lab(request)?.filter(|_| request.workspace.numbered.is_empty()) else {
        return Ok(None);
    };
    let named: Option<Vec<String>> = request.selectors.iter().map(|it| it.file().map(String::from)).collect();
    let job = Job { files: files_of(&named.unwrap_or_default()), only: Some(Vec::new()), ..Job::default() };
    let ids = || -> Result<BTreeSet<String>> {
        let run = lab.run(&job, &mut limits(&lab), &request.cancel)?;
        Ok(run.collection.into_iter().flat_map(|it| it.tests).map(|it| it.id).collect())
    };
    let first = ids()?;
    // An id may be the time, in seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    let unsteady: BTreeSet<String> =
        first.symmetric_difference(&ids()?).map(|id| function_of(id).into()).collect();
    let mut request = request.clone();
    for selector in &mut request.selectors {
        if let Selector::Id(id) = selector
            && unsteady.contains(function_of(id))
        {
            *id = function_of(id).into();
        }
    }
    request.workspace.numbered = unsteady.into_iter().collect();
    Ok(Some(request).filter(|it| !it.workspace.numbered.is_empty()))
}

/// The same request under a hash seed with which the tests fail, if the seed alone decides whether they do.
pub(crate) fn with_a_failing_order(request: &Request, tests: &[String]) -> Result<Option<Request>> {
    let Some(lab) = python_lab(request)?.filter(|_| !is_fixed(request)) else { return Ok(None) };
    let passes = |seed: u32| -> Result<bool> {
        let run =
            lab.run(&Job { hash_seed: Some(seed), ..job_for(tests) }, &mut limits(&lab), &request.cancel)?;
        Ok(!tests.iter().any(|id| run.status(id) == Some(Status::Failed)))
    };
    let (mut first_with, mut last) = (BTreeMap::new(), 0);
    while first_with.len() < 2 && last < MOST_SEEDS {
        last += 1;
        first_with.entry(passes(last)?).or_insert(last);
    }
    let (Some(&failing), Some(&passing)) = (first_with.get(&false), first_with.get(&true)) else {
        return Ok(None);
    };
    for _ in 0..REPEATS {
        if passes(failing)? || !passes(passing)? {
            return Ok(None);
        }
    }
    let mut request = request.clone();
    request.workspace.settings.env.insert(HASH_SEED.into(), failing.to_string());
    request.hash_seeds = [passing]
        .into_iter()
        .chain((1..=LEAST_SEEDS).filter(|it| ![passing, failing].contains(it)))
        .collect();
    Ok(Some(request))
}

/// The seeds under which a patch must pass. There are none unless a failure looks like a matter of a set's order.
pub(crate) fn seeds_for(lab: &Lab, request: &Request, failing: &[Observed]) -> Vec<u32> {
    let letters = |value: &Value| {
        let mut letters: Vec<char> = format!("{value:?}").chars().collect();
        letters.sort_unstable();
        letters
    };
    let is_only_the_order = |test: &Observed| matches!(test.failure.as_ref().map(|it| &it.clues.compared[..]), Some([a, b]) if letters(a) == letters(b));
    let may_depend = failing.iter().any(|test| is_only_the_order(test) && orders_a_set(lab, test).is_some());
    if may_depend && request.hash_seeds.is_empty() {
        (1..=LEAST_SEEDS).collect()
    } else {
        request.hash_seeds.clone()
    }
}

/// A green test that puts a set in order may only have been lucky.
pub(crate) fn fails_in_some_order(
    lab: &Lab,
    request: &Request,
    green: &[Observed],
) -> Result<Option<String>> {
    let tests: Vec<String> =
        green.iter().filter(|it| orders_a_set(lab, it).is_some()).map(|it| it.id.clone()).collect();
    for seed in (1..=LEAST_SEEDS).filter(|_| !tests.is_empty() && !is_fixed(request)) {
        let run =
            lab.run(&Job { hash_seed: Some(seed), ..job_for(&tests) }, &mut limits(lab), &request.cancel)?;
        if let Some(test) = tests.iter().find(|id| run.status(id) == Some(Status::Failed)) {
            return Ok(Some(test.clone()));
        }
    }
    Ok(None)
}

/// The place of a line that a test ran, and that makes a sequence of a set.
pub(crate) fn orders_a_set(lab: &Lab, test: &Observed) -> Option<String> {
    static ORDERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(\blist|\btuple|\.join)\(\s*(\{[^:]*\}|(frozen)?set\()").expect("a valid pattern")
    });
    test.lines.iter().find_map(|(file, lines)| {
        let text = lab.snapshot().source(file).ok()?.text;
        let (number, _) =
            (1..).zip(text.lines()).find(|(at, line)| lines.contains_key(at) && ORDERS.is_match(line))?;
        Some(format!("{file}:{number}"))
    })
}

fn is_fixed(request: &Request) -> bool {
    request.workspace.settings.env.contains_key(HASH_SEED) || std::env::var_os(HASH_SEED).is_some()
}

pub(crate) fn depends_on_hash_order(test: &str, request: &Request) -> String {
    format!(
        "{test} depends on hash order: it fails with {HASH_SEED}={} and passes with {}, since the order of a set changes from run to run. `sorted` gives a set one order.",
        request.workspace.settings.env[HASH_SEED], request.hash_seeds[0]
    )
}

fn python_lab(request: &Request) -> Result<Option<Lab>> {
    Ok(Some(open_a_lab(request.workspace.clone(), request)?).filter(Lab::has_runtime))
}

fn limits(lab: &Lab) -> Limits {
    let settings = &lab.workspace().settings;
    Limits { test: settings.hang_timeout, runner: settings.test_timeout }
}
