//! The steps of a scenario, and the facts that a spec is made of.

use serde::{Deserialize, Serialize};

/// What one step of a scenario does.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Action {
    pub verb: Verb,
    pub code: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    /// The code is a test's id.
    SetUp,
    Fixtures,
    Given,
    When,
    Returns,
    Raises,
    RaisesNothing,
    Holds,
    /// The tempting wrong result.
    Not,
    /// The fields that the results of the last call are compared on, with commas between them.
    Only,
}

/// One thing that a test or a documented example expects.
#[derive(Clone, Debug, Deserialize)]
pub struct Fact {
    pub origin: Origin,
    /// The test's id, or the name of what is documented.
    pub source: String,
    /// Of the assertion; for an example, its number.
    pub line: u32,
    /// Ways to write it as a scenario, each with more of its test's set-up than the last.
    pub forms: Vec<Vec<Action>>,
    /// The kind of error with which it fails today.
    pub failure: Option<String>,
    /// What the call gave, if that is plain data.
    pub result: Option<String>,
    /// It is where its test first fails, and nothing that it leaves out of that test could matter.
    pub can_screen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Test,
    Example,
}

/// A function or a class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    pub file: String,
    pub name: String,
}

/// A scenario as a native test that a trial tree adds to one of the project's files of tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineTest {
    pub file: String,
    /// It follows from all the rest, so a scenario is built only once.
    pub name: String,
    /// The classes, modules or groups that it stands in.
    pub group: Vec<String>,
    pub imports: Vec<String>,
    pub body: String,
}

impl InlineTest {
    /// As the runner knows it.
    pub fn id(&self) -> String {
        [&self.file]
            .into_iter()
            .chain(&self.group)
            .chain([&self.name])
            .cloned()
            .collect::<Vec<_>>()
            .join("::")
    }
}
