//! What the session knows of work in the background.

use std::sync::{Arc, Mutex};

use regreen_api::Resident;
use regreen_core::Cancel;
use tower_lsp::lsp_types::{Url, *};

use crate::repairs::TestKey;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Repair,
    /// A repair that asks the model or agent even if the search finds a patch.
    AskForMore,
    /// One that a save has started. It asks no model, and presses nothing on the user.
    RepairAhead,
    /// After a save, on a project's folder.
    Check,
    /// On a project's folder too.
    Gate,
    UpdateTest,
    RunTest,
    InferSpec,
    /// These are on a feature's file, with no test's name.
    CheckSpec,
    ApproveSpec,
    ExportSpec,
    ApproveCase,
    RejectCase,
}

#[derive(Clone)]
pub struct Job {
    pub id: u64,
    pub purpose: Purpose,
    pub cancel: Cancel,
    pub test: TestKey,
    pub uri: Url,
}

impl Purpose {
    pub fn ends_in_a_patch(self) -> bool {
        matches!(self, Self::Repair | Self::AskForMore | Self::RepairAhead | Self::UpdateTest)
    }

    pub fn is_unasked(self) -> bool {
        matches!(self, Self::RepairAhead | Self::Check)
    }
}

impl Job {
    pub fn token(&self) -> ProgressToken {
        NumberOrString::String(format!("regreen/{}", self.id))
    }
}

/// What is kept for a project whose saves are checked.
#[derive(Clone, Default)]
pub struct Watched {
    pub resident: Arc<Mutex<Resident>>,
    /// The tests that the last check marked.
    pub marked: Vec<TestKey>,
}
