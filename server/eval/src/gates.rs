//! `regreen eval --gates`: whether the gates accept each true fix.

use regreen_api::Outcome;
use regreen_core::Result;
use serde_json::{Value as Json, json};
use similar::TextDiff;

use crate::manifest::{Case, overlay};
use crate::options::{Options, Scores, scratch_folder};

pub(super) fn run(cases: &[Case], options: &Options) -> Result<Scores> {
    let mut results: Vec<Json> = Vec::new();
    for case in cases {
        let (is_accepted, detail) = verdict(case, options)
            .or_else(|error| options.cancel.check().map(|()| (false, error.to_string())))?;
        options.tell_of(results.len(), cases, &format!("{}: {detail}", case.name));
        results
            .push(json!({ "name": case.name, "set": case.set, "accepted": is_accepted, "detail": detail }));
    }
    let accepted = results.iter().filter(|result| result["accepted"] == true).count();
    let json =
        json!({ "schema": 1, "total": { "cases": cases.len(), "accepted": accepted }, "cases": results });
    Ok(Scores { text: format!("{accepted} of {} true fixes are accepted\n", cases.len()), json })
}

fn verdict(case: &Case, options: &Options) -> Result<(bool, String)> {
    let scratch = scratch_folder()?;
    let request = options.request_for(case, scratch.path())?;
    let mut diff = String::new();
    for change in overlay(&case.fix)? {
        let (old, new) = (
            std::fs::read_to_string(request.workspace.root.join(&change.path)).unwrap_or_default(),
            String::from_utf8_lossy(&change.content),
        );
        diff += &TextDiff::from_lines(old.as_str(), &*new)
            .unified_diff()
            .header(&format!("a/{}", change.path), &format!("b/{}", change.path))
            .to_string();
    }

    let report = regreen_api::gate(&request, diff.as_bytes(), &())?;
    let failed = report
        .gates()
        .iter()
        .filter(|gate| gate.has_failed())
        .map(|gate| format!(" {}: {}", gate.name, gate.detail));
    Ok((report.outcome == Outcome::Accepted, report.message.clone() + &failed.collect::<String>()))
}
