//! OSV's API. It is told the names and versions of packages, and nothing else.

use std::time::{Duration, Instant};

use regreen_core::Cancel;
use regreen_model::post_json;
use serde_json::{Value as Json, json};

use super::{Lookup, Package};

const MOST_QUERIES: usize = 1000;
const MOST_PAGES: usize = 10;
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) fn look_up(url: &str, packages: &[&Package], cancel: &Cancel) -> Vec<Lookup> {
    let (address, until) =
        (format!("{}/v1/querybatch", url.trim_end_matches('/')), Instant::now() + PATIENCE);
    let mut found: Vec<Lookup> = vec![Err("OSV's answer has too many pages".into()); packages.len()];
    // Each with the token of its next page. One advisory is enough to reject, so only empty pages are followed.
    let mut open: Vec<(usize, Json)> = (0..packages.len()).map(|at| (at, Json::Null)).collect();
    for _ in 0..MOST_PAGES {
        for batch in std::mem::take(&mut open).chunks(MOST_QUERIES) {
            let queries: Json = batch.iter().map(|(at, page)| query(packages[*at], page)).collect();
            let answer = post_json(&address, json!({ "queries": queries }), until, cancel);
            let results = answer.as_ref().map_err(String::as_str).and_then(|answer| {
                let is_whole = |results: &&Vec<Json>| {
                    results.len() == batch.len() && results.iter().all(Json::is_object)
                };
                answer["results"].as_array().filter(is_whole).ok_or("its answer does not fit the question")
            });
            for (position, (at, _)) in batch.iter().enumerate() {
                match results.map(|results| &results[position]) {
                    Err(why) => found[*at] = Err(format!("OSV could not be asked: {why}")),
                    Ok(result)
                        if ids(result).is_empty()
                            && result["next_page_token"].as_str().is_some_and(|it| !it.is_empty()) =>
                    {
                        open.push((*at, result["next_page_token"].clone()));
                    }
                    Ok(result) => found[*at] = Ok(ids(result)),
                }
            }
        }
    }
    found
}

fn query(package: &Package, page: &Json) -> Json {
    let mut query = json!({ "package": { "name": package.name, "ecosystem": package.ecosystem.name() }, "version": package.version });
    if !page.is_null() {
        query["page_token"] = page.clone();
    }
    query
}

fn ids(result: &Json) -> Vec<String> {
    result["vulns"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|it| it["id"].as_str().unwrap_or("unnamed").into())
        .collect()
}
