//! `regreen eval --specs`: how often a spec that fails on the bug is inferred, and whether it rejects the true fix.

use std::collections::BTreeSet;

use regreen_api::SpecFile;
use regreen_core::Result;
use regreen_spec::Verification;
use serde::Serialize;
use serde_json::json;

use crate::manifest::{Case, overlay};
use crate::options::{Options, Scores, scratch_folder};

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

pub fn run(cases: &[Case], options: &Options) -> Result<Scores> {
    let mut results = Vec::new();
    for (position, case) in cases.iter().enumerate() {
        let mut found = Specified { name: case.name.clone(), set: case.set.clone(), ..Specified::default() };
        // A case that cannot be set up still counts, as a miss.
        if let Err(error) = specify(case, options, &mut found) {
            options.cancel.check()?;
            (found.verification, found.detail) = (None, error.to_string());
        }
        let line = match found.verification {
            Some(level) => {
                format!("{}, {} scenarios. {}", level.name(), found.scenarios, found.vetoes.join("; "))
            }
            None => found.detail.clone(),
        };
        options.tell_of(position, cases, &format!("{}: {line}", case.name));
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
    Ok(Scores { text, json: json!({ "schema": 1, "total": total, "sets": sets, "cases": results }) })
}

/// The spec is read back from its text before the fix meets it.
fn specify(case: &Case, options: &Options, found: &mut Specified) -> Result<()> {
    let scratch = scratch_folder()?;
    let request = options.request_for(case, scratch.path())?;
    let report = regreen_api::infer_spec(&request, &())?;
    found.detail = report.message;
    let Some(spec) = report.spec else { return Ok(()) };
    let file = SpecFile { path: spec.file.unwrap_or_default(), content: spec.checked.text.clone().into() };
    (found.verification, found.scenarios) = (Some(spec.checked.verification), spec.checked.scenarios.len());
    found.text = Some(spec.checked.text);
    found.vetoes = regreen_api::vetoes(&request, &file, &overlay(&case.fix)?)?;
    Ok(())
}
