//! Running the project's commands in a trial tree, and fetching what they write.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use globset::GlobSet;
use regreen_backend::{Lab, Said, TrialTree};
use regreen_core::{Cancel, Commands, Error, Result, timed};
use regreen_sandbox::Process;
use regreen_workspace::{Change, remove_all};

use super::{GO_CACHE, TEST_VARIABLE};

const LARGEST_REPORT: u64 = 64 << 20;

/// A trial tree in which the commands run.
pub(super) struct Shell<'l> {
    lab: &'l Lab,
    commands: &'l Commands,
    pub tree: TrialTree,
    cancel: &'l Cancel,
}

impl<'l> Shell<'l> {
    pub fn new(
        lab: &'l Arc<Lab>,
        commands: &'l Commands,
        changes: &[Change],
        cancel: &'l Cancel,
    ) -> Result<Self> {
        let shell = Self { lab, commands, tree: lab.lend_tree(), cancel };
        shell.tree.reset(changes, cancel)?;
        // The user's own reports are in the copy, and so is their build, which must look older than what differs.
        shell.clear(&commands.junit)?;
        for path in changes
            .iter()
            .map(|it| &it.path)
            .chain(lab.workspace().buffers.keys())
            .map(|it| shell.tree.folder.join(it))
        {
            if path.symlink_metadata().is_ok_and(|it| it.is_file()) {
                File::open(&path)
                    .and_then(|file| file.set_modified(SystemTime::now()))
                    .map_err(Error::io("touch", &path))?;
            }
        }
        Ok(shell)
    }

    pub fn limit(&self) -> Duration {
        self.lab.workspace().settings.test_timeout
    }

    /// What it said, if it failed.
    pub fn build(&self) -> Result<Option<Said>> {
        let said = self.commands.build.as_ref().map(|command| self.run(command, None)).transpose()?;
        Ok(said.filter(|it| it.status != Some(0)))
    }

    pub fn run(&self, script: &str, test: Option<&str>) -> Result<Said> {
        let argv = ["/bin/sh", "-c", &format!("exec 3>&-\n{script}")].map(OsString::from);
        let mut command = self.lab.confined(&argv, &self.tree, &self.lab.readable, &[])?;
        command.envs(test.map(|name| (TEST_VARIABLE, name.replace('\0', "")))).env("NO_COLOR", "1");
        if self.lab.kept_folder.is_some() {
            let is_mounted = self.lab.sandbox().level().mounts();
            command.env(
                "GOCACHE",
                if is_mounted { &self.lab.workspace().root } else { &self.tree.folder }.join(GO_CACHE),
            );
        }
        timed(format_args!("run `{script}`"), || {
            let mut process = Process::start(command, self.cancel)?;
            process.wait(Instant::now() + self.limit())?;
            Ok(Said { status: process.exit_status(), output: process.last_words() })
        })
    }

    /// The plain files in the tree that match, by their path from the root. No link is followed.
    fn files(&self, wanted: &GlobSet) -> Vec<PathBuf> {
        let found = walkdir::WalkDir::new(&self.tree.folder)
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|it| it.file_type().is_file());
        found
            .filter_map(|it| Some(it.path().strip_prefix(&self.tree.folder).ok()?.to_owned()))
            .filter(|it| wanted.is_match(it))
            .collect()
    }

    pub fn clear(&self, reports: &GlobSet) -> Result<()> {
        self.files(reports)
            .iter()
            .try_for_each(|it| remove_all(&self.tree.folder.join(it)).map_err(Error::io("remove", it)))
    }

    /// One that is too large or cannot be read is empty, and so no report.
    pub fn reports(&self, wanted: &GlobSet) -> Vec<(String, String)> {
        let read = |file: PathBuf| {
            let path = self.tree.folder.join(&file);
            let bytes = fs::metadata(&path)
                .ok()
                .filter(|it| it.len() <= LARGEST_REPORT)
                .and_then(|_| fs::read(path).ok());
            (
                file.to_string_lossy().into_owned(),
                String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned(),
            )
        };
        self.files(wanted).into_iter().map(read).collect()
    }
}
