//! A model's opinion on what the evidence leaves open. It decides nothing.

use regreen_core::secrets::{redact_by_looks, shortened};

const LONGEST_REASON: usize = 300;

#[derive(Clone, Debug)]
pub struct View {
    pub topic: Topic,
    /// The model.
    pub by: String,
    pub answer: String,
    /// Of the question's choices, from 1.
    pub choice: Option<usize>,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// Whether the breaking change was a `slip` or `deliberate`.
    Intent,
    Question,
    /// What speaks against the model's own patch.
    Doubt,
}

impl View {
    pub(crate) fn new(topic: Topic, by: &str, answer: &str, reason: &str) -> Self {
        let reason = reason.trim_start_matches([':', '*', '`', ' ']).split("\n\n").next().unwrap_or_default();
        let reason = Vec::from_iter(redact_by_looks(reason).split_whitespace()).join(" ");
        Self {
            topic,
            by: by.into(),
            answer: answer.into(),
            choice: None,
            reason: shortened(&reason, LONGEST_REASON),
        }
    }

    pub fn sentence(&self) -> String {
        let claim = match (self.topic, &*self.answer, self.choice) {
            (Topic::Intent, "slip", _) => "the change was a slip".into(),
            (Topic::Intent, ..) => "the change was meant".into(),
            (Topic::Question, answer, Some(choice)) => format!("the answer is {choice} ({answer})"),
            (Topic::Question, ..) => "no one answer is right".into(),
            (Topic::Doubt, answer, _) => answer.into(),
        };
        format!("In the view of {}, {claim}: {}", self.by, self.reason)
    }
}

impl Topic {
    pub fn name(self) -> &'static str {
        match self {
            Self::Intent => "intent",
            Self::Question => "question",
            Self::Doubt => "doubt",
        }
    }
}
