//! What running a spec showed, and how far that lets it be trusted.

use serde::{Deserialize, Serialize};

use crate::Role;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checked {
    pub name: String,
    pub text: String,
    pub verification: Verification,
    /// What the verification rests on, in a sentence.
    pub detail: String,
    /// The revision that it was run on.
    pub reference: Option<String>,
    pub scenarios: Vec<Outcome>,
    /// Why each scenario that was refuted for good is not here.
    pub dropped: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verification {
    Sandwich,
    Approved,
    Observed,
    Unverified,
    Refuted,
}

/// Of one scenario, or one row of an outline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub name: String,
    pub line: u32,
    pub role: Option<Role>,
    /// On the code as it is.
    pub now: State,
    pub on_reference: Option<State>,
    pub with_patch: Option<State>,
    /// Its input was varied from a test's, and its result is the old code's or a patch's.
    #[serde(default)]
    pub generated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", content = "detail", rename_all = "snake_case")]
pub enum State {
    Passed,
    /// Its call gave something else than it expects.
    Failed(String),
    /// It did not get as far as an expectation, for an import that fails, say.
    Broken(String),
}

impl Verification {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sandwich => "sandwich",
            Self::Approved => "approved",
            Self::Observed => "observed",
            Self::Unverified => "unverified",
            Self::Refuted => "refuted",
        }
    }
}

impl Checked {
    /// Its verification in a user's words, as in "The spec is …".
    pub fn standing(&self) -> String {
        match self.verification {
            Verification::Sandwich => {
                format!("checked against {}", self.reference.as_deref().unwrap_or("code that worked"))
            }
            other => other.name().into(),
        }
    }
}

impl State {
    /// As in "It …".
    pub fn describe(&self) -> String {
        match self {
            Self::Passed => "passes".into(),
            Self::Failed(how) => format!("fails: {how}"),
            Self::Broken(why) => format!("cannot run: {why}"),
        }
    }
}
