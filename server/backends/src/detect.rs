//! Finding a project's runners on this machine.

use std::path::Path;
use std::sync::Arc;

use regreen_backend::{Backend, Detector, Lab, OtherSuites, Runner, Toolchain, ToolchainBackend};
use regreen_core::{Cancel, Error, Result, joined, timed};
use regreen_sandbox::Sandbox;
use regreen_syntax::Grammar;
use regreen_workspace::{Snapshot, Workspace, check_room, family_of, manifests_in, other_families};

use crate::command::{CommandBackend, CommandRunner};
use crate::node::has_a_test_script;
use crate::python::{Python, PythonRunner};
use crate::{go, java, node, rust};

/// Opens a project with the runners that are installed.
pub struct Installed;

/// A toolchain that a project has a manifest for.
pub struct Found {
    pub manifest: &'static str,
    /// The runner and its toolchain, or what is missing.
    pub outcome: Result<String>,
}

enum Detected {
    Python(Arc<PythonRunner>),
    Toolchain(Arc<dyn Toolchain>),
    Command(Arc<CommandRunner>),
}

impl Detector for Installed {
    fn open(&self, workspace: Workspace, cache: &Path, cancel: &Cancel) -> Result<Arc<dyn Backend>> {
        let find = || {
            timed(format_args!("find the runner"), || {
                detect(&workspace, family_of(&workspace), cache, cancel)
            })
        };
        let (snapshot, sandbox, detected) = std::thread::scope(|scope| {
            let detected = scope.spawn(find);
            let sandbox = Sandbox::detect(&workspace.settings);
            let snapshot = timed(format_args!("snapshot"), || Snapshot::take(&workspace, cache, cancel));
            (snapshot, sandbox, joined(detected))
        });
        check_room(cache)?;
        let (snapshot, sandbox) = (snapshot?, sandbox?);
        Ok(detected?.into_backend(workspace, snapshot, sandbox))
    }

    fn open_others(&self, first: &dyn Backend, cache: &Path, cancel: &Cancel) -> Result<OtherSuites> {
        let (own, mut others) = (first.workspace(), OtherSuites::default());
        for family in other_families(own, first.snapshot().files().map(|(path, _)| path)) {
            if family == Grammar::JavaScript && !has_a_test_script(&own.root) {
                continue;
            }
            // The arguments in the settings are for the language that they were written for.
            let mut workspace = Workspace { focus: None, inline_tests: Vec::new(), ..own.clone() };
            if family != own.usual_family() {
                workspace.settings.test_args.clear();
            }
            match detect(&workspace, family, cache, cancel) {
                Ok(detected) => {
                    let (snapshot, sandbox) = (first.snapshot().seen_as(family), first.sandbox().clone());
                    others.backends.push(detected.into_backend(workspace, snapshot, sandbox));
                }
                Err(error @ (Error::Cancelled | Error::Package { .. })) => return Err(error),
                Err(error) => others.unavailable.push(format!("The {family:?} suite was not run: {error}")),
            }
        }
        Ok(others)
    }
}

/// The runner of the suite that the workspace is focused on. It takes no snapshot.
pub fn detect_runner(workspace: &Workspace, cache: &Path, cancel: &Cancel) -> Result<Arc<dyn Runner>> {
    Ok(detect(workspace, family_of(workspace), cache, cancel)?.runner())
}

/// The toolchains besides the one that runs when no test is named.
pub fn survey(workspace: &Workspace, cache: &Path, cancel: &Cancel) -> Vec<Found> {
    let mut present = manifests_in(&workspace.root);
    present.retain(|(family, _)| workspace.settings.command.is_none() && *family != family_of(workspace));
    let look = |(family, manifest)| {
        let runner = detect(workspace, family, cache, cancel).map(|it| it.runner());
        Found { manifest, outcome: runner.map(|it| format!("{}, with {}", it.name(), it.toolchain())) }
    };
    present.into_iter().map(look).collect()
}

fn detect(workspace: &Workspace, family: Grammar, cache: &Path, cancel: &Cancel) -> Result<Detected> {
    if let Some(commands) = &workspace.settings.command {
        return Ok(Detected::Command(Arc::new(CommandRunner(commands.clone()))));
    }
    Ok(match family {
        Grammar::Python => Detected::Python(Arc::new(PythonRunner::detect(workspace, cache, cancel)?)),
        Grammar::Go => Detected::Toolchain(Arc::new(go::Go::find(workspace, cancel)?)),
        Grammar::Rust => Detected::Toolchain(Arc::new(rust::Cargo::find(workspace, cancel)?)),
        Grammar::Java => Detected::Toolchain(java::find(workspace)?),
        _ => Detected::Toolchain(Arc::new(node::Node::find(workspace, cache, cancel)?)),
    })
}

impl Detected {
    fn runner(&self) -> Arc<dyn Runner> {
        match self {
            Self::Python(runner) => runner.clone(),
            Self::Toolchain(runner) => runner.clone(),
            Self::Command(runner) => runner.clone(),
        }
    }

    fn into_backend(self, workspace: Workspace, snapshot: Snapshot, sandbox: Sandbox) -> Arc<dyn Backend> {
        let lab = Lab::new(workspace, snapshot, sandbox, &*self.runner());
        match self {
            Self::Python(runner) => Arc::new(Python::new(lab, runner)),
            Self::Toolchain(toolchain) => Arc::new(ToolchainBackend::new(lab, toolchain)),
            Self::Command(runner) => Arc::new(CommandBackend::new(lab, runner)),
        }
    }
}
