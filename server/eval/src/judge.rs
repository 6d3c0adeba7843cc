//! Whether a plausible patch is correct: it has the true fix's syntax, or behaves like it.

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
    Ok(match replayed["difference"].as_str() {
        Some(difference) => (Verdict::Wrong, difference.to_owned()),
        None if inputs >= LEAST_INPUTS => {
            (Verdict::Correct, format!("behaves like the true fix on {inputs} generated inputs"))
        }
        None => (
            Verdict::Unjudged,
            format!("behaves like the true fix, but only {inputs} inputs could be generated"),
        ),
    })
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
