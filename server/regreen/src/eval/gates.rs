//! `regreen eval --gates`: whether the gates accept each true fix.

use std::path::Path;

use regreen_repair::{Outcome, Request, Selector};
use regreen_trial::{Cancel, Error, Result, Workspace};
use serde_json::{Value as Json, json};
use similar::TextDiff;

use super::manifest::{Case, overlay};
use crate::cli::text::plain;
use crate::cli::{Answer, use_python};

pub(super) fn run(cases: &[Case], python: Option<&Path>, cancel: &Cancel) -> Result<Answer> {
    let mut results: Vec<Json> = Vec::new();
    for case in cases {
        let (is_accepted, detail) = verdict(case, python, cancel)
            .or_else(|error| cancel.check().map(|()| (false, error.to_string())))?;
        crate::cli::output::tell(&format!(
            "[{}/{}] {}",
            results.len() + 1,
            cases.len(),
            plain(&format!("{}: {detail}", case.name))
        ));
        results
            .push(json!({ "name": case.name, "set": case.set, "accepted": is_accepted, "detail": detail }));
    }
    let accepted = results.iter().filter(|result| result["accepted"] == true).count();
    let json =
        json!({ "schema": 1, "total": { "cases": cases.len(), "accepted": accepted }, "cases": results });
    Ok(Answer { text: format!("{accepted} of {} true fixes are accepted\n", cases.len()), json, status: 0 })
}

fn verdict(case: &Case, python: Option<&Path>, cancel: &Cancel) -> Result<(bool, String)> {
    let scratch = tempfile::tempdir().map_err(Error::io("create", &std::env::temp_dir()))?;
    let mut workspace = Workspace::at(&case.project)?;
    use_python(&mut workspace, case.python.as_deref().or(python));
    let mut diff = String::new();
    for change in overlay(&case.fix)? {
        let (old, new) = (
            std::fs::read_to_string(workspace.root.join(&change.path)).unwrap_or_default(),
            String::from_utf8_lossy(&change.content),
        );
        diff += &TextDiff::from_lines(old.as_str(), &*new)
            .unified_diff()
            .header(&format!("a/{}", change.path), &format!("b/{}", change.path))
            .to_string();
    }
    let selectors = case
        .tests
        .iter()
        .map(|test| Selector::parse(test, &workspace, &[&workspace.root]))
        .collect::<Result<_>>()?;
    let request = Request {
        cache: scratch.path().into(),
        state: scratch.path().into(),
        ..Request::new(workspace, selectors, cancel.clone())?
    };
    let report = regreen_repair::gate(&request, diff.as_bytes(), &())?;
    let failed = report
        .gates()
        .iter()
        .filter(|gate| gate.has_failed())
        .map(|gate| format!(" {}: {}", gate.name, gate.detail));
    Ok((report.outcome == Outcome::Accepted, report.message.clone() + &failed.collect::<String>()))
}
