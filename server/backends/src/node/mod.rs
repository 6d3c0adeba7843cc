//! Vitest, Jest, Mocha, `node:test` and cucumber-js, as the project's own test script starts them.

mod harness;
mod installation;
mod invocation;
mod members;
mod package;
mod report;
mod run;
mod script;
mod transcript;
mod types;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use regreen_backend::{Call, Dialect, Harness, Runner, Session, Toolchain, WorkDir};
use regreen_core::{Cancel, Error, Result, RunnerChoice, below};
use regreen_workspace::{Change, Workspace, unpack};
use serde::Serialize;

use invocation::Invocation;
use package::Package;

pub(crate) use package::has_a_test_script;

macro_rules! embed {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("runtime/", $name)))),*] };
}

const RUNTIME: &[(&str, &str)] = embed![
    "launch.cjs",
    "arguments.cjs",
    "only.cjs",
    "probe.cjs",
    "suite.cjs",
    "together.cjs",
    "waits.cjs",
    "sharing.cjs",
    "report.cjs",
    "mocha.cjs",
    "node.cjs",
    "values.cjs",
    "vite.cjs",
    "cucumber.cjs"
];
const SHIM: &str = include_str!("runtime/bin/node");

pub(crate) struct Node {
    program: PathBuf,
    runtime: PathBuf,
    packages: Vec<Package>,
    /// The place of the named test's package.
    main: usize,
    /// The runners that a run of the whole suite started.
    started: OnceLock<Vec<Invocation>>,
    /// Those that a rehearsal of the main package's script has shown.
    rehearsed: OnceLock<Vec<Invocation>>,
    type_errors: types::Known,
}

/// What `launch.cjs` does with a runner.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Report,
    /// Notes it, and does not run it.
    Rehearse,
    Serve,
}

/// What a script or a runner is started for.
#[derive(Clone, Copy)]
struct Purpose<'p> {
    mode: Mode,
    /// The folder for notes and reports.
    notes: &'p Path,
    /// Empty for all.
    files: &'p [&'p str],
    has_probes: bool,
}

impl Node {
    pub fn find(workspace: &Workspace, cache: &Path, cancel: &Cancel) -> Result<Self> {
        let (program, packages) = (installation::find(workspace, cancel)?, package::all(workspace)?);
        let shim = SHIM.replace("NODE_PROGRAM", &script::quoted(&program.to_string_lossy()));
        let runtime = unpack(cache, &[RUNTIME, &[("bin/node", &shim)]].concat())?;
        let shim = runtime.join("bin/node");
        std::fs::set_permissions(&shim, PermissionsExt::from_mode(0o700))
            .map_err(Error::io("write", &shim))?;
        let (started, rehearsed, type_errors) = Default::default();
        let node = Self { program, runtime, packages, main: 0, started, rehearsed, type_errors };
        Ok(Self { main: workspace.focus.as_deref().map_or(0, |it| node.package_of(it)), ..node })
    }

    /// The place of the nearest.
    fn package_of(&self, file: &str) -> usize {
        let around = self.packages.iter().enumerate().filter(|(_, it)| below(file, &it.folder).is_some());
        let nearest = around.max_by_key(|(_, it)| {
            (it.folder.len(), (it.runner == Some(RunnerChoice::Cucumber)) == file.ends_with(".feature"))
        });
        nearest.map_or(0, |(at, _)| at)
    }

    /// A shell that runs these steps of a package's script as `npm run` would.
    fn shell(&self, dir: &WorkDir, package: &Package, steps: &str) -> Call {
        let place = dir.view().join(&package.folder);
        let mut call = Call::new("/bin/sh", &package.folder).args(["-c", steps]);
        call.env.extend(package.env.iter().map(|(name, value)| (name.clone(), value.into())));
        call.env("npm_package_json", place.join("package.json"))
            .env("npm_node_execpath", &self.program)
            .env("npm_config_update_notifier", "false")
            .env("INIT_CWD", place)
    }

    /// Has each runner that the call starts pass through `launch.cjs`.
    fn with_orders(&self, dir: &WorkDir, call: Call, purpose: Purpose) -> Call {
        let Purpose { mode, notes, files, has_probes } = purpose;
        let settings = &dir.lab.workspace().settings;
        let variable = |name: &str| {
            let own =
                call.env.iter().rfind(|(it, _)| it == name).map(|(_, it)| it.to_string_lossy().into_owned());
            own.or_else(|| settings.env.get(name).cloned())
                .or_else(|| std::env::var(name).ok())
                .unwrap_or_default()
        };
        let preloads = has_probes.then_some("probe.cjs").into_iter().chain(["launch.cjs"]);
        let preload: String = preloads.map(|it| format!("--require={:?} ", self.runtime.join(it))).collect();
        let options = format!("{preload}{}", variable("NODE_OPTIONS"));
        let (place, given) = (dir.view().join(&call.folder), variable("PATH"));
        let folders = ([self.runtime.join("bin")].into_iter())
            .chain(place.ancestors().map(|it| it.join("node_modules/.bin")))
            .chain(self.program.parent().map(PathBuf::from))
            .chain(std::env::split_paths(&given));
        let path = std::env::join_paths(folders).unwrap_or_else(|_| given.clone().into());
        let orders = serde_json::json!({
            "mode": mode,
            "notes": notes.to_string_lossy(),
            "kept": dir.tree.kept.to_string_lossy(),
            "files": Vec::from_iter(files.iter().map(|it| dir.view().join(it).to_string_lossy().into_owned())),
            "more": settings.test_args,
            "has_probes": has_probes,
        });
        call.env("REGREEN_ORDERS", orders.to_string())
            .env("REGREEN_PRELOAD", preload.trim_end())
            .env("NODE_OPTIONS", options)
            .env("PATH", path)
            .env("BABEL_DISABLE_CACHE", "1")
            .env("NO_COLOR", "1")
    }
}

fn name_of(runner: RunnerChoice) -> &'static str {
    match runner {
        RunnerChoice::Vitest => "Vitest",
        RunnerChoice::Jest => "Jest",
        RunnerChoice::Mocha => "Mocha",
        RunnerChoice::Cucumber => "cucumber-js",
        _ => "node:test",
    }
}

impl Runner for Node {
    fn name(&self) -> &'static str {
        self.packages[self.main].runner.map_or("npm test", name_of)
    }

    fn toolchain(&self) -> String {
        format!("Node.js at {}", self.program.display())
    }

    fn plain_command(&self, files: &[String]) -> Command {
        let package = &self.packages[files.first().map_or(self.main, |it| self.package_of(it))];
        let seen =
            files.first().and_then(|file| self.started.get()?.iter().find(|it| it.files.contains_key(file)));
        let by_itself = package.runner.filter(|_| !files.is_empty() || package.script.steps.is_empty());
        match seen.cloned().or_else(|| package.plain(by_itself?).ok()) {
            Some(runner) => {
                let own: Vec<&str> = files.iter().filter_map(|it| below(it, &runner.folder)).collect();
                runner.plain_call(&self.program, &own).plain()
            }
            None => Call::new("npm", &package.folder).args(["test"]).plain(),
        }
    }

    fn readable(&self) -> Vec<PathBuf> {
        [self.runtime.clone()].into_iter().chain(self.program.ancestors().nth(2).map(PathBuf::from)).collect()
    }
}

impl Toolchain for Node {
    fn is_compiled(&self) -> bool {
        false
    }

    fn can_share_a_process(&self) -> bool {
        let known = self.started.get().or(self.rehearsed.get().filter(|_| self.packages.len() == 1));
        matches!(known.map(Vec::as_slice), Some([only]) if harness::can_share(only.runner))
    }

    fn run(&self, dir: &WorkDir, session: &mut Session) -> Result<()> {
        let job = session.job;
        if !dir.lab.sandbox().level().mounts() && package::links_into_the_project(dir.lab.workspace()) {
            return Err(Error::Environment("node_modules links to packages of this workspace, so without bubblewrap the tests would load your files and not the patched copy. Install bubblewrap.".into()));
        }
        if session.tripwire.is_none() && !job.skips_the_type_check {
            session.tally.unbuilt = self.new_type_error(dir, &job.changes)?;
        }
        match &job.files[..] {
            _ if session.tally.unbuilt.is_some() => Ok(()),
            [] => self.run_the_suite(dir, session),
            files => self.run_files(dir, session, files),
        }
    }

    fn new_type_error(&self, dir: &WorkDir, changes: &[Change]) -> Result<Option<String>> {
        types::new_error(self, dir, changes)
    }

    fn dialect(&self) -> &'static dyn Dialect {
        &harness::NodeDialect
    }

    fn harness(&self, dir: &WorkDir, files: &[String]) -> Result<Box<dyn Harness>> {
        Ok(Box::new(harness::NodeHarness::new(self, dir, files)?))
    }

    fn can_spare_the_cold_run(&self, dir: &WorkDir) -> bool {
        dir.tree.reset(&[], &dir.cancel).is_ok()
            && self.packages.len() == 1
            && self.runners_for(dir, self.main).is_ok_and(|it| it.len() == 1)
    }

    fn lints_the_tests(&self) -> bool {
        self.packages.iter().flat_map(|it| &it.script.steps).any(|it| it.is_a_check)
    }

    /// Unless the script is just one runner, only a run shows which of its runners has a file.
    fn needs_a_cold_run_first(&self) -> bool {
        let package = &self.packages[self.main];
        let mut steps = package.script.steps.iter().filter(|it| !it.is_a_check);
        let is_plain =
            steps.next().is_none_or(|it| it.runner() == package.runner && package.runner.is_some());
        self.started.get().is_none() && !(is_plain && steps.next().is_none())
    }
}
