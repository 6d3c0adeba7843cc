//! What a worker saw while it ran unpatched tests with coverage.

use std::collections::{BTreeMap, HashMap};

use regreen_syntax::Shape;
use serde::{Deserialize, Deserializer};

use crate::{Failure, Status, Value};

/// By file and line: how many lines of the test had begun when this one last ran.
pub type Lines = BTreeMap<String, BTreeMap<u32, u64>>;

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

/// What a failure says about the intended behaviour.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Clues {
    /// Both sides of the failed comparison, in the order that the test wrote them.
    pub compared: Vec<Value>,
    pub expected_exception: Option<ExpectedException>,
    /// The key that a lookup did not find.
    pub key: Option<Value>,
    pub missing_name: Option<String>,
    /// The type of the error that this one was raised for.
    pub caused_by: Option<String>,
    /// Names like the missing one in the module or the object that lacks it.
    pub spellings: Vec<String>,
    /// Statements that would import the missing name.
    pub imports: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ExpectedException {
    pub kind: String,
    pub message: Option<String>,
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
}

fn shape<'de, D: Deserializer<'de>>(from: D) -> Result<Shape, D::Error> {
    Ok(Shape::from_name(&String::deserialize(from)?.to_uppercase()).unwrap_or_default())
}
