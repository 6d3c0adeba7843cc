//! Whether a plausible patch is correct: it has the true fix's syntax, or behaves like it.

use std::collections::BTreeSet;

use regreen_backend::{Backend, Job, Limits};
use regreen_core::{Cancel, Result, Status};
use regreen_workspace::Change;
use serde_json::{Value as Json, json};

use crate::scored::Verdict;

const LEAST_INPUTS: usize = 200;

pub(crate) fn judge(
    backend: &dyn Backend,
    tests: &[String],
    patch: &[Change],
    fix: &[Change],
    held_out: &[Change],
    cancel: &Cancel,
) -> Result<(Verdict, String)> {
    let job = |files: &[String], changes: &[Change]| Job {
        files: files.to_vec(),
        changes: [changes, held_out].concat(),
        ..Job::default()
    };

    let paths: Vec<&String> = patch.iter().chain(fix).map(|change| &change.path).collect();
    let ask = |changes: &[Change], mut request: Json| {
        request["paths"] = json!(paths);
        backend.ask_the_judge(&job(tests, changes), request, cancel)
    };
    let Some(patched) = ask(patch, json!({ "step": "syntax" }))? else {
        return Ok(by_tokens(backend, patch, fix));
    };
    let reference = ask(fix, json!({ "step": "record", "other": patched["syntax"] }))?.unwrap_or_default();
    if reference["same"] == true {
        return Ok((Verdict::Correct, "the true fix's syntax".into()));
    }
    if !held_out.is_empty() {
        let run = |changes| backend.run(&job(&[], changes), &mut Limits::patient(backend.settings()), cancel);
        let (fixed, patched) = (run(fix)?, run(patch)?);
        let mut passing = fixed.results.values().filter(|result| result.status == Status::Passed);
        if let Some(result) = passing.find(|result| patched.status(&result.id) != Some(Status::Passed)) {
            return Ok((Verdict::Wrong, format!("fails the held-out test {}", result.id)));
        }
    }
    let inputs = reference["inputs"].as_array().map_or(0, Vec::len);
    let replayed =
        ask(patch, json!({ "step": "replay", "inputs": reference["inputs"] }))?.unwrap_or_default();
    if let Some(difference) = replayed["difference"].as_str() {
        return Ok((Verdict::Wrong, difference.to_owned()));
    }
    let unjudged = |but: &str| Ok((Verdict::Unjudged, format!("behaves like the true fix, but {but}")));
    if inputs < LEAST_INPUTS {
        return unjudged(&format!("only {inputs} inputs could be generated"));
    }
    // Inputs that resemble the tests' seldom show what an edit breaks in some other part of a program.
    let [buggy, fixed] = [&[][..], fix].map(|changes| ask(changes, json!({ "step": "syntax" })));
    let (buggy, fixed) = (buggy?.unwrap_or_default(), fixed?.unwrap_or_default());
    if !changed_parts(&buggy, &patched).is_subset(&changed_parts(&buggy, &fixed)) {
        return unjudged("edits a function that the true fix leaves alone");
    }
    Ok((Verdict::Correct, format!("behaves like the true fix on {inputs} generated inputs")))
}

/// The files and functions whose syntax differs between two of the judge's replies.
fn changed_parts<'j>(before: &Json, after: &'j Json) -> BTreeSet<(&'j String, &'j String)> {
    let entries = |value: &'j Json| value.as_object().into_iter().flatten();
    let parts =
        entries(&after["syntax"]).flat_map(|(file, parts)| entries(parts).map(move |part| (file, part)));
    let changed = parts.filter(|(file, (name, syntax))| before["syntax"][file][name] != **syntax);
    changed.map(|(file, (name, _))| (file, name)).collect()
}

/// Where no inputs can be generated, a patch that differs from the true fix is left for someone to read.
fn by_tokens(backend: &dyn Backend, patch: &[Change], fix: &[Change]) -> (Verdict, String) {
    let tokens = |changes: &[Change], path: &str| {
        let content = changes
            .iter()
            .find(|it| it.path == path)
            .map(|it| it.content.clone())
            .or_else(|| backend.snapshot().content(path))?;
        let language = backend.snapshot().language_of(path)?;
        Some(language.gist(&language.parse(String::from_utf8(content).ok()?)).concat())
    };
    match patch.iter().chain(fix).all(|it| tokens(patch, &it.path) == tokens(fix, &it.path)) {
        true => (Verdict::Correct, "the true fix's syntax".into()),
        false => {
            (Verdict::Unjudged, "differs from the true fix, and inputs are generated only for Python".into())
        }
    }
}
