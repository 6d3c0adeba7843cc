//! What was detected, and how to mend what is missing. It runs one test at most, in the sandbox, and sends nothing.

use regreen_backends::{Found, detect_runner, survey};
use regreen_core::{Cancel, Result, cache_folder, config_file};
use regreen_engine::{Choice, Engines, Readiness, try_the_tests};
use regreen_sandbox::{Level, Sandbox};
use regreen_workspace::Workspace;

use crate::project::new_request;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Ok,
    Warning,
    Error,
}

/// What was looked at, how it is, and the detail.
pub type Check = (&'static str, Health, String);

pub fn examine(workspace: &Workspace, cancel: &Cancel) -> Result<Vec<Check>> {
    let (cache, root) = (cache_folder(), workspace.root.display());
    let mut checks = vec![match workspace.lone_files {
        None => ("project", Health::Ok, root.to_string()),
        Some(_) => (
            "project",
            Health::Warning,
            format!("{root} is not a project: only a named test file and what it imports are used"),
        ),
    }];
    match detect_runner(workspace, &cache, cancel) {
        Ok(runner) if workspace.settings.command.is_some() => {
            checks.push(("runner", Health::Ok, runner.toolchain()))
        }
        Ok(runner) => checks.extend([
            (runner.kind_of_toolchain(), Health::Ok, runner.toolchain()),
            match runner.missing_framework() {
                None => ("runner", Health::Ok, runner.name().to_owned()),
                Some(missing) => ("runner", Health::Warning, format!("{} only. {missing}", runner.name())),
            },
        ]),
        Err(error) => checks.push((error.code(), Health::Error, error.to_string())),
    }
    for Found { manifest, outcome } in survey(workspace, &cache, cancel) {
        checks.push(match outcome {
            Ok(found) => ("toolchain", Health::Ok, format!("for {manifest}: {found}")),
            Err(missing) => ("toolchain", Health::Warning, format!("for {manifest}: {missing}")),
        });
    }
    checks.push(match Sandbox::detect(&workspace.settings) {
        Ok(sandbox) => match sandbox.passed_over().first() {
            Some((Level::Bubblewrap, why)) if cfg!(target_os = "linux") => (
                "sandbox",
                Health::Warning,
                format!(
                    "{}. Install bubblewrap 0.7 or later for a stronger and faster one ({why}).",
                    sandbox.describe()
                ),
            ),
            _ => (
                "sandbox",
                if sandbox.level() == Level::Copy { Health::Warning } else { Health::Ok },
                sandbox.describe(),
            ),
        },
        Err(error) => ("sandbox", Health::Error, error.to_string()),
    });
    if workspace.lone_files.is_none() && checks.iter().all(|(_, health, _)| *health != Health::Error) {
        checks.extend(tests(workspace, cancel));
    }
    checks.push(("jobs", Health::Ok, workspace.settings.jobs().to_string()));
    checks.push(("cache", Health::Ok, cache.display().to_string()));
    match Engines::choose(&Choice::default()) {
        Ok(engines) => checks.extend(models(&engines)),
        Err(error) => checks.push(("models", Health::Error, error.to_string())),
    }
    cancel.check()?;

    Ok(checks)
}

fn tests(workspace: &Workspace, cancel: &Cancel) -> Option<Check> {
    let (health, detail) =
        match new_request(workspace.clone(), Vec::new(), cancel.clone()).and_then(|it| try_the_tests(&it)) {
            Ok(Readiness::Unknown) => return None,
            Ok(Readiness::Ready(detail)) => (Health::Ok, detail),
            Ok(Readiness::Partly(detail)) => (Health::Warning, detail),
            Err(error) => (Health::Error, error.to_string()),
        };
    Some(("tests", health, detail))
}

fn models(engines: &Engines) -> Vec<Check> {
    let mut checks = Vec::new();
    let roles: Vec<_> = engines.models.iter().collect();
    for alike in roles.chunk_by(|a, b| a.1.name == b.1.name) {
        let (model, roles) =
            (alike[0].1, alike.iter().map(|(role, _)| role.name()).collect::<Vec<_>>().join(", "));
        let detail = format!("{} at {} ({roles})", model.name, model.server());
        checks.push(match model.missing_key() {
            Some(variable) => ("models", Health::Warning, format!("{detail} has no key. Set {variable}.")),
            None => ("models", Health::Ok, detail),
        });
    }
    if checks.is_empty() {
        let detail = format!(
            "none: the search needs no model and no key. Set `model` in {} to add one.",
            config_file().display()
        );
        checks.push(("models", Health::Ok, detail));
    }
    checks.extend(engines.agent.iter().map(|agent| match agent.is_installed() {
        true => ("agent", Health::Ok, agent.name.clone()),
        false => {
            ("agent", Health::Warning, format!("the program of {} is not on PATH. Install it.", agent.name))
        }
    }));
    checks
}
