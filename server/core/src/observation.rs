//! What a worker saw while it ran unpatched tests with coverage.

use crate::results::TestResult;

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use serde::{Deserialize, Deserializer};

use crate::results::{Failure, Lines, Status};
use crate::shape::Shape;

/// The types that each name held, as keys of [`Observation::types`]. `name[]` stands for its elements.
pub type Scope = BTreeMap<String, Vec<String>>;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Observation {
    pub tests: Vec<Observed>,
    /// By file, then by a function's first line; line 0 holds the file's globals.
    pub scopes: HashMap<String, BTreeMap<u32, Scope>>,
    pub types: HashMap<String, TypeInfo>,
    /// The global and member names that the code which ran mentions.
    pub names: Vec<String>,
    /// The modules that were first imported while the tests ran.
    pub modules: Vec<String>,
    /// Lines that the first of many passing tests ran, and did not run when it was repeated.
    pub once: Lines,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Observed {
    pub id: String,
    pub status: Status,
    #[serde(default)]
    pub seconds: f64,
    /// How much of that it spent waiting for a core, where the system tells.
    #[serde(default)]
    pub waited: f64,
    /// Lines run; `None` when there were too many to count.
    pub steps: Option<u64>,
    pub lines: Lines,
    /// A file and a line that made a call, then the file and first line of the function. Only for targets.
    #[serde(default)]
    pub calls: Vec<(String, u32, String, u32)>,
    pub failure: Option<Failure>,
    /// How far through its own file the test got: the sum of that file's lines in the traceback.
    #[serde(default)]
    pub line_reached: u32,
}

#[derive(Clone, Debug, Deserialize)]
pub struct TypeInfo {
    #[serde(deserialize_with = "shape")]
    pub shape: Shape,
    pub members: Scope,
}

impl Observed {
    /// A failure that could not be watched: all that is known of it is its traceback.
    pub fn from_traceback(id: &str, status: Status, failure: Option<Failure>) -> Self {
        Self {
            id: id.to_owned(),
            status,
            seconds: 0.0,
            waited: 0.0,
            steps: None,
            lines: Lines::new(),
            calls: Vec::new(),
            failure,
            line_reached: 0,
        }
    }

    /// Orders failing tests, the cheapest to run first.
    pub fn cost(&self) -> (bool, u64) {
        (self.status == Status::Unfinished, self.steps.unwrap_or(u64::MAX))
    }

    /// A test that no worker has watched.
    pub fn from_the_report(result: &TestResult) -> Self {
        Self {
            seconds: result.seconds,
            ..Self::from_traceback(&result.id, result.status, result.failure.clone())
        }
    }

    /// Without the time that it waited for a core.
    pub fn own_seconds(&self) -> f64 {
        self.seconds - self.waited
    }
}

fn shape<'de, D: Deserializer<'de>>(from: D) -> Result<Shape, D::Error> {
    Ok(Shape::from_name(&String::deserialize(from)?.to_uppercase()).unwrap_or_default())
}

pub fn ran_any(ran: &Lines, file: &str, lines: &RangeInclusive<u32>) -> bool {
    !lines.is_empty() && ran.get(file).is_some_and(|ran| ran.range(lines.clone()).next().is_some())
}
