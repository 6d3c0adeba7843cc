//! `regreen eval --causes`: whether what broke each test is named, and whether the right patch or update is offered.

use std::collections::BTreeMap;

use regreen_api::{Outcome, Patch, Shard};
use regreen_core::{Error, Result};
use serde::Serialize;
use serde_json::json;

use crate::manifest::{Case, overlay};
use crate::options::{Options, Scores, scratch_folder};

#[derive(Default, Serialize)]
struct Explained {
    name: String,
    set: String,
    outcome: &'static str,
    /// Its kind and its file are.
    cause_is_right: bool,
    /// The patch, a guess or the update equals the fix, but for white space.
    offers_the_fix: bool,
    /// The diff of an update that differs from the fix, and so must be read.
    other_update: Option<String>,
    /// A deliberate change is `repaired`, or a fault in data is so in another file.
    is_covered_up: bool,
    detail: String,
}

pub fn run(cases: &[Case], options: &Options) -> Result<Scores> {
    let mut results = Vec::new();
    for (position, case) in cases.iter().enumerate() {
        let mut explained = Explained {
            name: case.name.clone(),
            set: case.set.clone(),
            outcome: "error",
            ..Explained::default()
        };
        // A case that cannot be set up still counts, as a miss.
        if let Err(error) = explain(case, options, &mut explained) {
            options.cancel.check()?;
            explained.detail = error.to_string();
        }
        let verdict = if explained.cause_is_right { "right" } else { "missed" };
        options.tell_of(
            position,
            cases,
            &format!("{}: cause {verdict}, {}. {}", case.name, explained.outcome, explained.detail),
        );
        results.push(explained);
    }
    let count = |holds: fn(&Explained) -> bool| results.iter().filter(|it| holds(it)).count();
    let [right, fixed, to_read, covered_up] = [
        count(|it| it.cause_is_right),
        count(|it| it.offers_the_fix),
        count(|it| it.other_update.is_some()),
        count(|it| it.is_covered_up),
    ];
    let text = format!(
        "all: {} cases\n  the cause is right for {right}; the fix is offered for {fixed}, and another update for {to_read}; {covered_up} covered up\n",
        cases.len()
    );
    let total = json!({ "cases": cases.len(), "cause_is_right": right, "offers_the_fix": fixed, "other_updates": to_read, "covered_up": covered_up });
    Ok(Scores { text, json: json!({ "schema": 1, "total": total, "cases": results }) })
}

fn explain(case: &Case, options: &Options, explained: &mut Explained) -> Result<()> {
    let known =
        case.cause.as_ref().ok_or_else(|| Error::Usage("It has no `cause` in the manifest.".into()))?;
    let scratch = scratch_folder()?;
    let request = options.request_for(case, scratch.path())?;
    let report = regreen_api::repair_each_cause(&request, Shard::WHOLE, &())?;
    let update =
        report.outdated.as_ref().map(|_| regreen_api::update_expectation(&request, &())).transpose()?;
    let update = update
        .and_then(|it| it.patch)
        .filter(|_| known.kind == "deliberate" || report.outcome == Outcome::Outdated);

    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    let fix =
        overlay(&case.fix)?.into_iter().map(|it| (it.path, squeezed(&String::from_utf8_lossy(&it.content))));
    let fix = BTreeMap::from_iter(fix);
    let is_the_fix = |patch: &Patch| {
        fix == patch.files.iter().map(|it| (it.path.clone(), squeezed(&it.after()))).collect()
    };

    explained.outcome = report.outcome.name();
    explained.cause_is_right = report
        .cause
        .as_ref()
        .is_some_and(|it| it.kind.name() == known.kind && known.files.contains(&it.file));
    explained.offers_the_fix = report.offers().chain(&update).any(is_the_fix);
    explained.other_update = update.filter(|it| !is_the_fix(it)).map(|it| it.diff());
    let lies_elsewhere = |patch: &Patch| patch.files.iter().any(|it| !known.files.contains(&it.path));
    explained.is_covered_up = report
        .patch
        .as_ref()
        .is_some_and(|it| known.kind == "deliberate" || (known.kind == "data" && lies_elsewhere(it)));
    explained.detail = report.cause.map_or(report.message, |it| it.message);
    Ok(())
}
