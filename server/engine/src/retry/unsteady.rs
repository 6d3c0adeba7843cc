//! Tests that differ from run to run for a reason that can be held still.

use std::collections::{BTreeMap, BTreeSet};

use regreen_backend::{HashOrder, Job, Limits, Selector};
use regreen_core::{Result, files_of, function_of};

use crate::reproduce::{LEAST_SEEDS, fails_with_seed, open_hash_order};
use crate::request::Request;
use crate::snapshot::open_backend;

const MOST_SEEDS: u32 = 12;

const REPEATS: usize = 3;

/// The same request, with the tests whose parameters have new ids in each run numbered instead, if there are any.
pub(crate) fn with_steady_ids(request: &Request) -> Result<Option<Request>> {
    let backend = open_backend(request.workspace.clone(), request)?;
    if !backend.costs().is_streamed() || !request.workspace.numbered.is_empty() {
        return Ok(None);
    }
    let named: Option<Vec<String>> = request.selectors.iter().map(|it| it.file().map(String::from)).collect();
    let job = Job { files: files_of(&named.unwrap_or_default()), only: Some(Vec::new()), ..Job::default() };
    let ids = || -> Result<BTreeSet<String>> {
        let run = backend.run(&job, &mut Limits::until_a_hang(backend.settings()), &request.cancel)?;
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

/// The same request under a hash seed with which the tests fail, if the seed alone decides whether they do,
/// and a sentence that says so.
pub(super) fn with_a_failing_order(request: &Request, test: &String) -> Result<Option<(Request, String)>> {
    let backend = open_backend(request.workspace.clone(), request)?;
    let Some(HashOrder { variable, remedy, .. }) = open_hash_order(&*backend) else { return Ok(None) };
    let passes = |seed: u32| -> Result<bool> {
        Ok(fails_with_seed(&*backend, std::slice::from_ref(test), seed, &request.cancel)?.is_none())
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
    request.workspace.settings.env.insert(variable.to_string(), failing.to_string());
    request.hash_seeds = [passing]
        .into_iter()
        .chain((1..=LEAST_SEEDS).filter(|it| ![passing, failing].contains(it)))
        .collect();
    let why = format!(
        "{test} depends on hash order: it fails with {variable}={failing} and passes with {passing}, since the order of a set changes from run to run. {remedy}"
    );
    Ok(Some((request, why)))
}
