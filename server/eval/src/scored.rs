//! How one case has fared.

use serde::Serialize;
use serde_json::Value as Json;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Correct,
    Wrong,
    /// Plausible, but neither its syntax nor enough inputs could tell.
    Unjudged,
    #[default]
    NoPatch,
}

#[derive(Default, Serialize)]
pub(crate) struct Scored {
    pub name: String,
    pub set: String,
    pub outcome: String,
    pub verdict: Verdict,
    /// What the verdict rests on, or why there is no patch.
    pub detail: String,
    /// The first patch is not correct, but a later guess is.
    pub later_guess_is_correct: bool,
    pub doubt: Option<String>,
    pub summary: Option<String>,
    pub diff: Option<String>,
    /// Medians over the repeats.
    pub seconds: Option<f64>,
    pub cold_seconds: Option<f64>,
    pub candidates_per_second_per_job: Option<f64>,
    pub candidates_tried: u64,
    pub peak_memory_mb: Option<f64>,
    pub sampled: usize,
    pub sampled_passing: usize,
    pub disagreements: Vec<String>,
    pub verification: Option<String>,
    /// In words, if the repair has one.
    pub question: Option<String>,
    pub confidence: Option<String>,
    pub static_gates_seconds: Option<f64>,
    pub answered: Option<Answered>,
    #[serde(flatten)]
    pub asked: Asked,
    pub without_spec: Option<WithoutSpec>,
}

/// Where the true fix's answers lead.
#[derive(Serialize)]
pub(crate) struct Answered {
    pub outcome: String,
    pub verdict: Verdict,
    pub summary: Option<String>,
    pub questions: usize,
}

/// What one repair asked of a model.
#[derive(Default, Serialize)]
pub(crate) struct Asked {
    pub engine: Option<String>,
    pub model_calls: u64,
    pub tokens: u64,
    pub unanswered: Vec<Json>,
}

impl Asked {
    pub fn in_answer(answer: &Json) -> Self {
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
pub(crate) struct WithoutSpec {
    pub verdict: Verdict,
    pub diff: Option<String>,
    pub seconds: Option<f64>,
    #[serde(flatten)]
    pub asked: Asked,
}

pub(crate) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len().checked_sub(1)? / 2)? + values[values.len() / 2]) / 2.0)
}
