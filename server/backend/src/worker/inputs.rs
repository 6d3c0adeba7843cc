//! What regreen and a worker say to each other to compare candidates on generated inputs.

use regreen_core::Action;
use serde::{Deserialize, Serialize};

/// A list for each candidate of a batch. It is `None` for one that cannot be swapped in, and ends early where the
/// candidate kills its process.
pub type PerCandidate<T> = Vec<Option<Vec<T>>>;

/// A call that a test makes, or one that is varied from it.
#[derive(Clone, Debug, Deserialize)]
pub struct Input {
    /// In a form that only the runtime reads.
    pub call: String,
    pub test: String,
    /// The same for a test's own call and all that are varied from it.
    pub seed: usize,
    pub distance: Distance,
}

/// How far an input is from the call that a test makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Distance {
    Own,
    /// It keeps what the tests' arguments have in common, such as their type and sign.
    Near,
    /// It has an argument of another call. The function may not be meant for that mixture.
    Crossed,
    /// It has an argument that is empty, absent or out of range.
    Far,
}

/// What a function gave while a test ran.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Returned {
    pub test: String,
    pub function: String,
    /// For a reader. It is the same for equal results.
    pub result: String,
}

/// Where inputs come from: the calls that these tests make into these files.
#[derive(Clone, Debug, Serialize)]
pub struct Seeds {
    pub tests: Vec<String>,
    pub files: Vec<String>,
    /// A call counts if it runs a function of one of these names, or if there are none.
    pub functions: Vec<String>,
    /// For all the tests.
    #[serde(skip)]
    pub seconds: f64,
}

/// A call and its result as code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Words {
    pub input: String,
    /// The same for a reader, if that is shorter.
    pub shown: Option<String>,
    /// Where that code runs, and the names that it takes from there.
    pub module: String,
    pub imports: Vec<String>,
    /// Outside Python, the steps that lead up to the call.
    #[serde(default)]
    pub given: Vec<Action>,
    /// A value, or the type of an error.
    pub result: String,
    /// The same for results that a test would take as equal.
    pub key: String,
    pub raises: bool,
    /// Right code may differ from it by rounding.
    pub is_inexact: bool,
}

impl Input {
    pub fn size(&self) -> usize {
        self.call.len()
    }

    /// Another call of the same descent.
    pub fn with_call(&self, call: String) -> Self {
        Self { call, distance: self.distance.max(Distance::Near), ..self.clone() }
    }
}
