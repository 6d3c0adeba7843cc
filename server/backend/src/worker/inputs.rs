//! What regreen and a worker say to each other to compare candidates on generated inputs.

use regreen_core::Action;
use serde::{Deserialize, Serialize};

/// A list for each candidate of a batch. It is `None` for one that cannot be swapped in, and ends early where the
/// candidate kills its process.
pub type PerCandidate<T> = Vec<Option<Vec<T>>>;

/// A call, in a form that only the runtime reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input(pub String);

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
        self.0.len()
    }
}
