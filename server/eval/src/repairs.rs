//! Repairing each case, and summing the results up.

use regreen_core::Result;
use serde_json::json;

use crate::manifest::Case;
use crate::options::{Options, Scores};
use crate::scored::{Scored, Verdict};
use crate::summary::Summary;
use crate::{summary, trial};

pub(crate) fn run(cases: &[Case], options: &Options) -> Result<Scores> {
    let mut results: Vec<Scored> = Vec::new();
    for (position, case) in cases.iter().enumerate() {
        let unsampled = options.agreement.saturating_sub(results.iter().map(|scored| scored.sampled).sum());
        let sample = unsampled.div_ceil(cases.len() - position);
        let mut scored = Scored { name: case.name.clone(), set: case.set.clone(), ..Scored::default() };
        // A case that cannot be set up still counts, as a miss.
        if let Err(error) = trial::run(case, options, sample, &mut scored) {
            options.cancel.check()?;
            scored.detail = error.to_string();
            scored.verdict = if scored.diff.is_some() { Verdict::Unjudged } else { Verdict::NoPatch };
        }
        options.tell_of(position, cases, &summary::line(&scored));
        results.push(scored);
    }
    let mut sets: Vec<&str> = results.iter().map(|scored| scored.set.as_str()).collect();
    sets.sort_unstable();
    sets.dedup();
    let of_set = |set: &&str| Summary::of(set, results.iter().filter(|scored| scored.set == *set));
    let (sets, total): (Vec<Summary>, _) =
        (sets.iter().map(of_set).collect(), Summary::of("all", results.iter()));
    let text = summary::table(sets.iter().filter(|_| sets.len() > 1).chain([&total]));
    Ok(Scores { text, json: json!({ "schema": 1, "total": total, "sets": sets, "cases": results }) })
}
