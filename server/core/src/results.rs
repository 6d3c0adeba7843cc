//! What a runner reports about a project's tests.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::secrets::redact_by_looks;
use crate::value::Value;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Collection {
    pub tests: Vec<TestInfo>,
    /// Files that could not be imported.
    pub errors: BTreeMap<String, Failure>,
    /// Tests that the project's own options leave out.
    pub deselected: Vec<String>,
    pub strays: Vec<Stray>,
    /// The lines that ran while the tests were imported. Only a worker records them.
    #[serde(default)]
    pub import_lines: Lines,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestInfo {
    /// `file::Class::name[parameters]`, with the file's path from the root.
    pub id: String,
    /// Where the test's function is defined, which for an inherited test is another place than its id says.
    pub file: Option<String>,
    /// That function's dotted name.
    pub name: String,
    /// For a test that a behaviour framework made: the feature's file, and the scenario's name.
    pub scenario: Option<(String, String)>,
}

/// A failure of the test command that belongs to no test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Complaint {
    /// The runner, or the step of a script.
    pub by: String,
    pub reason: String,
    /// A linter or the like, which runs no test.
    pub is_a_check: bool,
    /// How many lines a check printed. More of them mean a further objection.
    pub lines: usize,
}

impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = redact_by_looks(self.reason.trim_end_matches('.'));
        write!(f, "{} fails{}{reason}", self.by, if reason.is_empty() { "" } else { ": " })
    }
}

/// A module of the project that was not imported from the trial tree.
#[derive(Clone, Debug, Deserialize)]
pub struct Stray {
    pub module: String,
    pub origin: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    /// Also a test that is expected to fail, or whose body never ran.
    Skipped,
    /// Stopped at a time limit, so neither known to pass nor to fail.
    Unfinished,
}

#[derive(Clone, Debug, Deserialize)]
pub struct TestResult {
    pub id: String,
    pub status: Status,
    #[serde(default)]
    pub seconds: f64,
    /// It spent its time waiting rather than computing.
    #[serde(default)]
    pub was_idle: bool,
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Failure {
    /// The exception's type.
    pub kind: String,
    pub message: String,
    /// The traceback's frames in the project, outermost first.
    pub frames: Vec<Frame>,
    pub cause: Option<Cause>,
    /// Only a worker gathers these.
    #[serde(default)]
    pub clues: Clues,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub file: String,
    pub line: u32,
}

/// A reason for a failure that no change to the project's logic should paper over.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Cause {
    MissingPackage {
        name: String,
    },
    /// The project's own module is not on the import path.
    NotImportable {
        name: String,
        file: String,
    },
    SyntaxError {
        file: String,
        line: u32,
        message: String,
    },
    MissingFixture {
        name: String,
    },
}

impl Stray {
    /// Fails unless the trial tree's copy of the project is what ran.
    pub fn none_in(strays: &[Self]) -> Result<()> {
        match strays.first().cloned() {
            Some(Self { module, origin }) => Err(Error::NotTheCopy { module, origin }),
            None => Ok(()),
        }
    }
}

impl Status {
    pub fn is_red(self) -> bool {
        matches!(self, Self::Failed | Self::Unfinished)
    }
}

impl TestResult {
    /// What went wrong, in one line.
    pub fn headline(&self) -> String {
        self.failure.as_ref().map(Failure::headline).unwrap_or_default()
    }
}

impl Failure {
    pub const CRASH: &str = "Crash";
    /// The kind of a scenario that does not compile.
    pub const UNBUILT: &str = "CompileError";

    /// The message's first line, with the next few if it only announces them.
    pub fn headline(&self) -> String {
        let is_a_frame = |line: &str| line.starts_with("\tat ") || line.starts_with("    at ");
        let mut lines = self.message.lines().take_while(|it| !is_a_frame(it));
        let mut parts = vec![lines.next().unwrap_or_default().trim_end()];
        let has_two_sides = lines.clone().next().is_some_and(|it| it.starts_with("  left: "));
        if has_two_sides {
            parts.extend(lines.map(str::trim).take(2));
        } else if parts[0].ends_with(':') {
            parts.extend(lines.map(str::trim).filter(|it| !it.is_empty()).take(3));
        }
        let whole = redact_by_looks(&parts.join(" "));
        let first: String = whole.chars().take(200).chain(whole.chars().nth(200).map(|_| '…')).collect();
        match self.kind.as_str() {
            _ if first.is_empty() => self.kind.clone(),
            "Skipped" | "Stopped" | Self::CRASH => first,
            kind => format!("{kind}: {first}"),
        }
    }

    pub fn is_crash(&self) -> bool {
        self.kind == Self::CRASH
    }
}

/// By file and line: how many lines of the test had begun when this one last ran.
pub type Lines = BTreeMap<String, BTreeMap<u32, u64>>;

/// What a failure says about the intended behaviour.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Clues {
    /// Both sides of the failed comparison, in the order that the test wrote them.
    pub compared: Vec<Value>,
    /// The same as code, where the runner can write them so.
    pub printed: Vec<String>,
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
    /// The installed package that the error comes from.
    pub library: Option<Library>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Library {
    pub name: String,
    pub version: String,
    /// It comes with the language.
    #[serde(default)]
    pub is_standard: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ExpectedException {
    pub kind: String,
    pub message: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_headline_that_announces_values_shows_them() {
        let headline = |message: &str| {
            Failure { kind: "Error".into(), message: message.into(), ..Failure::default() }.headline()
        };
        assert_eq!(headline("Not equal:\n\n2 !== 3\n\n    at f (a.js:1)"), "Error: Not equal: 2 !== 3");
        assert_eq!(headline("assert 2 == 3\n + where 2 = f()"), "Error: assert 2 == 3");
        assert_eq!(headline("\tat A.f(A.java:1)"), "Error");
    }
}
