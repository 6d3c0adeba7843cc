//! Starting the runtime in a trial tree. It reads jobs from, and reports to, descriptor 3.

use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use regreen_backend::{Job, Lab, Runner, TrialTree};
use regreen_core::{Cancel, Error, Result};
use regreen_sandbox::Process;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::runner::PythonRunner;

#[derive(Clone)]
pub(super) struct Launcher {
    pub lab: Arc<Lab>,
    pub runner: Arc<PythonRunner>,
}

impl Launcher {
    /// Starts the runner in `tree` and hands it `job`. With a seed, hashing is the same in every run.
    pub fn launch(&self, tree: &TrialTree, job: Json, seed: Option<u64>, cancel: &Cancel) -> Result<Process> {
        let mut command = self.lab.confined(&self.runner.argv(), tree, &self.lab.readable, &[])?;
        self.runner.prepare(&mut command, seed);
        command.envs(Vec::<(String, String)>::deserialize(&job["env"]).unwrap_or_default());
        let mut process = Process::start(command, cancel)?;
        process.send(&self.complete(tree, job)?);
        Ok(process)
    }

    /// Adds to a job what every job says.
    pub fn complete(&self, tree: &TrialTree, job: Json) -> Result<Json> {
        let inode = std::fs::metadata(&tree.folder).map_err(Error::io("open", &tree.folder))?.ino();
        let mut whole = json!({
            "runner": self.runner.framework(),
            "root": self.lab.workspace().root.to_string_lossy(),
            "tree_inode": inode,
            "linked": self.lab.snapshot().linked,
            "args": self.lab.workspace().settings.test_args,
            "numbered": self.lab.workspace().numbered,
            "only": null,
            "is_the_suite": false,
            "updates_snapshots": false,
            "manage": self.runner.manage,
        });
        if let (Some(whole), Json::Object(job)) = (whole.as_object_mut(), job) {
            whole.extend(job);
        }
        Ok(whole)
    }

    pub fn message(&self, job: &Job) -> Json {
        let lone_files = self.lab.workspace().lone_files.as_ref().filter(|_| job.files.is_empty());
        json!({
            "mode": "report",
            "files": lone_files.unwrap_or(&job.files),
            "only": job.only,
            "is_the_suite": job.files.is_empty() && job.only.is_none(),
            "env": job.env,
            "updates_snapshots": job.updates_snapshots,
            "generated": job.generated,
            "ground": job.ground,
            "compile": job.changes.iter().map(|change| &change.path).filter(|path| self.lab.snapshot().language_of(path).is_some()).collect::<Vec<_>>(),
            "watch_sharing": !self.lab.sandbox().separates_runs(),
        })
    }
}
