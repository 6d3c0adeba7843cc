//! What a cold run is asked, and says, about the names that a patch adds.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Addition {
    pub path: String,
    /// The added ones.
    pub lines: Vec<u32>,
    /// The text of the lines that went.
    pub removed: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Grounded {
    /// `None` if an import took too long.
    pub names: Option<Vec<Looked>>,
    pub seconds: f64,
}

/// A name, an attribute or an import that was looked up.
#[derive(Clone, Debug, Deserialize)]
pub struct Looked {
    pub file: String,
    pub line: u32,
    pub name: String,
    pub status: Standing,
    #[serde(default)]
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Found,
    Unknown,
    /// Its owner's class lacks it, but other code of the project could supply it.
    Doubted,
    Missing,
}
