//! `regreen eval --specs`: how often a spec that fails on the bug is inferred, and whether it rejects the true fix.

use std::collections::BTreeSet;
use std::path::Path;

use regreen_repair::{Request, Selector, SpecFile};
use regreen_spec::Verification;
use regreen_trial::{Cancel, Error, Result, Workspace};
use serde::Serialize;
use serde_json::json;

use super::manifest::{Case, overlay};
use crate::cli::text::paint;
use crate::cli::{Answer, use_python};

#[derive(Default, Serialize)]
struct Specified {
    name: String,
    set: String,
    /// `None` where there is no spec.
    verification: Option<Verification>,
    text: Option<String>,
    scenarios: usize,
    /// Its scenarios that do not pass with the true fix.
    vetoes: Vec<String>,
    detail: String,
}

pub fn run(cases: &[Case], python: Option<&Path>, cancel: &Cancel) -> Result<Answer> {
    let mut results = Vec::new();
    for (position, case) in cases.iter().enumerate() {
        let mut found = Specified { name: case.name.clone(), set: case.set.clone(), ..Specified::default() };
        // A case that cannot be set up still counts, as a miss.
        if let Err(error) = specify(case, python, &mut found, cancel) {
            cancel.check()?;
            (found.verification, found.detail) = (None, error.to_string());
        }
        let line = match found.verification {
            Some(level) => {
                format!("{}, {} scenarios. {}", level.name(), found.scenarios, found.vetoes.join("; "))
            }
            None => found.detail.clone(),
        };
        crate::cli::output::tell(&format!(
            "[{}/{}] {}",
            position + 1,
            cases.len(),
            paint(anstyle::Style::new(), &format!("{}: {line}", case.name))
        ));
        results.push(found);
    }
    let names: BTreeSet<&str> = results.iter().map(|found| found.set.as_str()).collect();
    let (mut text, mut sets) = (String::new(), Vec::new());
    for set in names.iter().filter(|_| names.len() > 1).map(Some).chain([None]) {
        let count = |holds: fn(&Specified) -> bool| {
            results.iter().filter(|found| set.is_none_or(|set| found.set == *set) && holds(found)).count()
        };
        let (set, cases) = (set.unwrap_or(&"all"), count(|_| true));
        let inferred = count(|found| found.verification.is_some_and(|level| level != Verification::Refuted));
        let sandwich = count(|found| found.verification == Some(Verification::Sandwich));
        let vetoes = count(|found| !found.vetoes.is_empty());
        text += &format!(
            "{set}: {cases} cases\n  {inferred} specs fail on the bug, {sandwich} of them sandwiched; {vetoes} reject the true fix\n"
        );
        sets.push(json!({ "set": set, "cases": cases, "inferred": inferred, "sandwich": sandwich, "reject_the_fix": vetoes }));
    }
    let total = sets.pop();
    Ok(Answer {
        text,
        json: json!({ "schema": 1, "total": total, "sets": sets, "cases": results }),
        status: 0,
    })
}

/// The spec is read back from its text before the fix meets it.
fn specify(case: &Case, python: Option<&Path>, found: &mut Specified, cancel: &Cancel) -> Result<()> {
    let mut workspace = Workspace::at(&case.project)?;
    use_python(&mut workspace, case.python.as_deref().or(python));
    let select = |test: &String| Selector::parse(test, &workspace, &[&workspace.root]);
    let selectors: Vec<Selector> = case.tests.iter().map(select).collect::<Result<_>>()?;
    let scratch = tempfile::tempdir().map_err(Error::io("create", &std::env::temp_dir()))?;
    let (cache, state) = (scratch.path().join("cache"), scratch.path().join("state"));
    let request = Request { cache, state, ..Request::new(workspace, selectors, cancel.clone())? };
    let report = regreen_repair::infer_spec(&request, &())?;
    found.detail = report.message;
    let Some(spec) = report.spec else { return Ok(()) };
    let file = SpecFile { path: spec.file.unwrap_or_default(), content: spec.checked.text.clone().into() };
    (found.verification, found.scenarios) = (Some(spec.checked.verification), spec.checked.scenarios.len());
    found.text = Some(spec.checked.text);
    found.vetoes = regreen_repair::vetoes(&request, &file, &overlay(&case.fix)?)?;
    Ok(())
}
