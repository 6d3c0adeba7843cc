//! What was done with a case, as JSON.

use regreen_engine::{KeptCase, Review};
use regreen_sketch::CaseStatus;
use serde_json::{Value as Json, json};

/// `diff` is of the sketch.
pub fn case(case: &KeptCase, outcome: &str, message: &str, diff: &str) -> Json {
    json!({ "schema": 1, "outcome": outcome, "message": message, "case": case_fields(case), "sketch_diff": diff })
}

/// `kept` is the case as it is now.
pub fn review(review: &Review, kept: &KeptCase) -> Json {
    let mut answer = case(kept, kept.stamp.status.name(), &standing(kept), &review.diff);
    answer["notes"] = json!(review.report.notes);
    answer["unanswered"] = json!(review.report.unanswered);
    answer["stats"] = json!({ "model_calls": review.report.stats.spent.calls });
    answer
}

pub fn case_fields(case: &KeptCase) -> Json {
    let KeptCase { id, file, name, rule, stamp, is_in_the_set, .. } = case;
    json!({
        "id": id,
        "status": stamp.status.name(),
        "regression": is_in_the_set,
        "file": file,
        "name": name,
        "rule": rule,
        "clause": case.clause(),
        "pinned": stamp.is_pinned,
        "by": stamp.by,
        "at": stamp.at,
    })
}

/// In a sentence, where a case stands and what to do next.
pub fn standing(KeptCase { id, file, stamp, .. }: &KeptCase) -> String {
    match stamp.status {
        CaseStatus::Pending => {
            format!("{file} is pending. Read it, and then run `regreen case approve {id}`.")
        }
        CaseStatus::Approved => {
            format!(
                "{file} is approved, and gates every later patch. Commit .regreen. If the code fails it, run `regreen repair {file}`."
            )
        }
        CaseStatus::Rejected => format!("{file} is rejected, and gates nothing."),
    }
}
