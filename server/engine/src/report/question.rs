//! An input on which the guesses differ from each other or from the old code, for a person to decide.

use regreen_backend::Words;
use serde::{Deserialize, Serialize};

/// The history keeps it as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// An expression that runs in `module`.
    pub input: String,
    pub module: String,
    /// The first is that of the best patch.
    pub choices: Vec<PossibleResult>,
    /// The functions of the targets.
    pub tests: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PossibleResult {
    pub words: Words,
    /// The guesses that give it, by their places from 0. None gives the result of the unpatched code.
    pub patches: Vec<usize>,
    /// Each of them as it would be kept if it proved wrong.
    #[serde(default)]
    pub(crate) code: Vec<String>,
}

impl Question {
    pub fn text(&self) -> String {
        let results: Vec<String> = self.choices.iter().map(PossibleResult::result).collect();
        let verb = if self.choices.iter().any(|choice| choice.words.raises) { "do" } else { "return" };
        let (last, others) = results.split_last().expect("a question has choices");
        format!("What should `{}` {verb}: {} or {last}?", self.shown_input(), others.join(", "))
    }

    pub(crate) fn shown_input(&self) -> &str {
        self.choices[0].words.shown.as_ref().unwrap_or(&self.input)
    }
}

impl PossibleResult {
    pub(crate) fn predicate(&self) -> String {
        if self.words.raises { self.result() } else { format!("returns {}", self.words.result) }
    }

    pub fn result(&self) -> String {
        if self.words.raises { format!("raises {}", self.words.result) } else { self.words.result.clone() }
    }
}
