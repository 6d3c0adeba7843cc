//! A backend that starts no process, for testing the engine's decisions in milliseconds.
//!
//! Its projects are small pytest projects, so the snapshot, the graph, the templates and git work as ever. An
//! interpreter for a part of Python runs them: `python/mod.rs` says which part. Time is counted in steps.

mod backend;
mod cold;
mod facts;
mod inputs;
mod jitter;
mod python;
mod scenarios;
mod screen;
mod suite;
mod worker;

use std::path::Path;
use std::sync::Arc;

use regreen_backend::{Backend, ColdRun, Detector, Lab, OtherSuites};
use regreen_core::{Cancel, Result};
use regreen_sandbox::Sandbox;
use regreen_workspace::{Snapshot, Workspace};

use backend::{FakeBackend, FakeRunner};
use jitter::Jitter;

/// Opens any project with the fake backend.
#[derive(Clone)]
pub struct Fake {
    cold_run: ColdRun,
    jitter: Jitter,
}

impl Default for Fake {
    fn default() -> Self {
        Self::claiming(ColdRun::Streamed)
    }
}

impl Fake {
    /// With `Batched` it says that it builds its batches. With `WholeSuite` it has no workers.
    pub fn claiming(cold_run: ColdRun) -> Self {
        Self { cold_run, jitter: Jitter::default() }
    }

    /// Runs and requests take up to two milliseconds longer, and screening may end before its batch does.
    pub fn with_jitter(self, seed: u64) -> Self {
        Self { jitter: Jitter::seeded(seed), ..self }
    }
}

impl Detector for Fake {
    fn open(&self, workspace: Workspace, cache: &Path, cancel: &Cancel) -> Result<Arc<dyn Backend>> {
        let snapshot = Snapshot::take(&workspace, cache, cancel)?;
        let sandbox = Sandbox::assumed_closed(&workspace.settings);
        Ok(Arc::new(FakeBackend::new(Lab::new(workspace, snapshot, sandbox, &FakeRunner), self.clone())))
    }

    fn open_others(&self, _first: &dyn Backend, _cache: &Path, _cancel: &Cancel) -> Result<OtherSuites> {
        Ok(OtherSuites::default())
    }
}
