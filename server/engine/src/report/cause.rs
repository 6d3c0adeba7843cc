//! What broke a test.

#[derive(Clone, Debug)]
pub struct RootCause {
    pub kind: CauseKind,
    pub file: String,
    pub line: u32,
    /// `None` if the change is not committed, or the cause is no change.
    pub commit: Option<String>,
    /// For a person.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CauseKind {
    Slip,
    Refactoring,
    Deliberate,
    Data,
    Merge,
    Dependency,
    Environment,
}

/// Why it may be the test that is wrong.
#[derive(Clone, Debug)]
pub struct Outdated {
    /// For a person.
    pub why: String,
}

impl CauseKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Slip => "slip",
            Self::Refactoring => "refactoring",
            Self::Deliberate => "deliberate",
            Self::Data => "data",
            Self::Merge => "merge",
            Self::Dependency => "dependency",
            Self::Environment => "environment",
        }
    }
}
