//! What was done with a spec, as JSON.

use std::path::Path;

use regreen_engine::{Outcome, Report, SpecReport};
use regreen_spec::Verification;
use serde_json::{Value as Json, json};

use super::report::{add_the_asking, spec};

/// The outcome is `refuted` if the spec is, whatever was to be done with it.
pub fn spec_verdict(report: &SpecReport, outcome: &str, root: &Path) -> Json {
    let outcome = if report.checked.verification == Verification::Refuted { "refuted" } else { outcome };
    json!({ "schema": 1, "outcome": outcome, "message": report.checked.detail, "spec": spec(report, root) })
}

pub fn inferred(report: &Report, root: &Path) -> Json {
    let mut answer = match &report.spec {
        Some(spec) => spec_verdict(spec, "inferred", root),
        None => {
            let outcome =
                if report.outcome == Outcome::Located { "not_inferred" } else { report.outcome.name() };
            json!({ "schema": 1, "outcome": outcome, "message": report.message, "spec": null })
        }
    };
    add_the_asking(&mut answer, report, root);
    answer["targets"] = json!(report.targets);
    answer["notes"] = json!(report.notes);
    answer
}
