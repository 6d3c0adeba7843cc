//! `regreen eval`: replays known fixes and scores the first offered patch.

mod gates;
mod judge;
mod locate;
mod manifest;
mod questions;
mod specs;
mod summary;
mod trial;

use std::path::Path;

use regreen_trial::{Cancel, Error, Result};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::cli::Answer;
use crate::cli::arguments::Eval;
use summary::Summary;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Correct,
    Wrong,
    /// Plausible, but neither its syntax nor enough inputs could tell.
    Unjudged,
    #[default]
    NoPatch,
}

#[derive(Default, Serialize)]
struct Scored {
    name: String,
    set: String,
    outcome: String,
    verdict: Verdict,
    /// What the verdict rests on, or why there is no patch.
    detail: String,
    summary: Option<String>,
    diff: Option<String>,
    /// Medians over the repeats.
    seconds: Option<f64>,
    cold_seconds: Option<f64>,
    candidates_per_second_per_job: Option<f64>,
    candidates_tried: u64,
    peak_memory_mb: Option<f64>,
    sampled: usize,
    sampled_passing: usize,
    disagreements: Vec<String>,
    verification: Option<String>,
    /// In words, if the repair has one.
    question: Option<String>,
    confidence: Option<String>,
    static_gates_seconds: Option<f64>,
    answered: Option<Answered>,
    #[serde(flatten)]
    asked: Asked,
    without_spec: Option<WithoutSpec>,
}

/// Where the true fix's answers lead.
#[derive(Serialize)]
struct Answered {
    verdict: Verdict,
    summary: Option<String>,
    questions: usize,
}

/// What one repair asked of a model.
#[derive(Default, Serialize)]
struct Asked {
    engine: Option<String>,
    model_calls: u64,
    tokens: u64,
    unanswered: Vec<Json>,
}

impl Asked {
    fn in_answer(answer: &Json) -> Self {
        let count = |name: &str| answer["stats"][name].as_u64().unwrap_or_default();
        Self {
            engine: answer["patch"]["engine"].as_str().map(String::from),
            model_calls: count("model_calls"),
            tokens: count("input_tokens") + count("output_tokens"),
            unanswered: answer["unanswered"].as_array().cloned().unwrap_or_default(),
        }
    }
}

#[derive(Default, Serialize)]
struct WithoutSpec {
    verdict: Verdict,
    diff: Option<String>,
    seconds: Option<f64>,
    #[serde(flatten)]
    asked: Asked,
}

pub fn run(arguments: &Eval, python: Option<&Path>, cancel: &Cancel) -> Result<Answer> {
    let mut cases = manifest::load(&arguments.manifest)?;
    cases.retain(|case| arguments.only.as_ref().is_none_or(|text| case.name.contains(text)));
    if cases.is_empty() {
        return Err(Error::Usage(format!(
            "{} has no case to run. Check it, and --only.",
            arguments.manifest.display()
        )));
    }
    if arguments.locate {
        return locate::run(&cases, python, cancel);
    }
    if arguments.gates {
        return gates::run(&cases, python, cancel);
    }
    if arguments.specs {
        return specs::run(&cases, python, cancel);
    }
    let mut results: Vec<Scored> = Vec::new();
    for (position, case) in cases.iter().enumerate() {
        let unsampled = arguments.agreement.saturating_sub(results.iter().map(|scored| scored.sampled).sum());
        let sample = unsampled.div_ceil(cases.len() - position);
        let mut scored = Scored { name: case.name.clone(), set: case.set.clone(), ..Scored::default() };
        // A case that cannot be set up still counts, as a miss.
        if let Err(error) = trial::run(case, arguments, python, sample, &mut scored, cancel) {
            cancel.check()?;
            scored.detail = error.to_string();
            scored.verdict = if scored.diff.is_some() { Verdict::Unjudged } else { Verdict::NoPatch };
        }
        crate::cli::output::tell(&format!("[{}/{}] {}", position + 1, cases.len(), summary::line(&scored)));
        results.push(scored);
    }
    let mut sets: Vec<&str> = results.iter().map(|scored| scored.set.as_str()).collect();
    sets.sort_unstable();
    sets.dedup();
    let of_set = |set: &&str| Summary::of(set, results.iter().filter(|scored| scored.set == *set));
    let (sets, total): (Vec<Summary>, _) =
        (sets.iter().map(of_set).collect(), Summary::of("all", results.iter()));
    let text = summary::table(sets.iter().filter(|_| sets.len() > 1).chain([&total]));
    Ok(Answer {
        text,
        json: json!({ "schema": 1, "total": total, "sets": sets, "cases": results }),
        status: 0,
    })
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len().checked_sub(1)? / 2)? + values[values.len() / 2]) / 2.0)
}
