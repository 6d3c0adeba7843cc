//! What is to be scored, and the scores.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use regreen_api::{Choice, Request, new_request, use_python};
use regreen_backend::Selector;
use regreen_core::{Cancel, Error, Result};
use regreen_workspace::Workspace;
use serde_json::Value as Json;

use crate::manifest::Case;

pub struct Options {
    pub measure: Measure,
    /// Only the cases whose name contains this.
    pub only: Option<String>,
    /// For the cases that name none.
    pub python: Option<PathBuf>,
    pub budget: Option<Duration>,
    pub jobs: Option<NonZeroUsize>,
    pub seed: u64,
    pub sources: Choice,
    /// How many times each repaired case is timed.
    pub repeats: NonZeroUsize,
    /// On so many candidates in all, warm and cold verdicts are compared.
    pub agreement: usize,
    pub against_no_spec: bool,
    /// As the true fix would.
    pub answers_questions: bool,
    pub cancel: Cancel,
    /// Gets a line for each case as it ends.
    pub tell: fn(&str),
}

#[derive(Clone, Copy)]
pub enum Measure {
    Repairs,
    Suspects,
    Specs,
    Gates,
    Causes,
}

pub struct Scores {
    pub text: String,
    pub json: Json,
}

impl Options {
    pub(crate) fn workspace_of(&self, case: &Case) -> Result<Workspace> {
        let mut workspace = Workspace::at(&case.project)?;
        use_python(&mut workspace, case.python.as_deref().or(self.python.as_deref()));
        workspace.settings.budget = self.budget.or(workspace.settings.budget);
        workspace.settings.jobs = self.jobs.or(workspace.settings.jobs);
        Ok(workspace)
    }

    /// A request for the case's tests, which keeps nothing outside `scratch`.
    pub(crate) fn request_for(&self, case: &Case, scratch: &Path) -> Result<Request> {
        let workspace = self.workspace_of(case)?;
        let selectors = case
            .tests
            .iter()
            .map(|test| Selector::parse(test, &workspace, &[&workspace.root]))
            .collect::<Result<_>>()?;
        let request = new_request(workspace, selectors, self.cancel.clone())?;
        Ok(Request { seed: self.seed, cache: scratch.join("cache"), state: scratch.join("state"), ..request })
    }

    /// `position` counts from 0.
    pub(crate) fn tell_of(&self, position: usize, cases: &[Case], line: &str) {
        (self.tell)(&format!("[{}/{}] {line}", position + 1, cases.len()));
    }
}

pub(crate) fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(Error::io("create", &std::env::temp_dir()))
}
