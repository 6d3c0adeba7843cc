//! The last green state of a project whose builds are slow. Holding it sends the next save to other trees, so its
//! build is still there when that save must be taken back.

use std::collections::BTreeSet;
use std::sync::Arc;

use regreen_backend::{Backend, Job};
use regreen_core::Cancel;

use crate::known_suite::Contents;
use crate::request::Request;
use crate::scheduler::Background;
use crate::snapshot::{open_backend, run_unpatched};

pub(super) struct GreenBuild {
    pub backend: Arc<dyn Backend>,
    pub files: Contents,
}

/// A first build in those other trees, which the first save would have to wait for. It ends when it is dropped.
pub(super) struct WarmUp {
    cancel: Cancel,
    _run: Background<()>,
}

impl GreenBuild {
    pub fn differing_only_in(
        &self,
        changed: &BTreeSet<String>,
        now: &dyn Backend,
        files: &Contents,
    ) -> Option<&Arc<dyn Backend>> {
        let is_alike = self.files.differences(files) == *changed
            && self.backend.snapshot().is_laid_out_like(now.snapshot())
            && self.backend.runner().toolchain() == now.runner().toolchain();
        is_alike.then_some(&self.backend)
    }
}

impl WarmUp {
    /// With a run of one file of tests. A failure costs only time.
    pub fn start(file: String, request: &Request) -> Self {
        let (cancel, job) = (Cancel::default(), Job { files: vec![file], ..Job::default() });
        let request = Request { cancel: cancel.clone(), ..request.clone() };
        let run = move || {
            let backend = open_backend(request.workspace.clone(), &request);
            drop(backend.and_then(|it| run_unpatched(&*it, &job, &request.cancel)));
        };
        Self { cancel, _run: Background::start(run) }
    }
}

impl Drop for WarmUp {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
