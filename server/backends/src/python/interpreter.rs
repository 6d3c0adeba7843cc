//! Finding the interpreter that a project's tests are meant to run with.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use regreen_core::{Cancel, Error, Result};
use regreen_sandbox::output_of;
use regreen_workspace::Workspace;
use serde::Deserialize;

use super::conda;

const OLDEST: [u32; 3] = [3, 9, 0];
const PATIENCE: Duration = Duration::from_secs(30);
const SEARCHED: &str = "a virtual environment in the project, VIRTUAL_ENV, Poetry, conda or PATH";

#[derive(Deserialize)]
pub(super) struct Interpreter {
    pub executable: PathBuf,
    pub version: [u32; 3],
    pub has_pytest: bool,
    pub has_django: bool,
    pub has_pytest_django: bool,
    /// Everything that it imports from.
    pub paths: Vec<PathBuf>,
    pub user_base: PathBuf,
    #[serde(skip)]
    pub origin: String,
}

impl Interpreter {
    /// The first one found is the project's: if that one is broken, falling back would test the wrong thing.
    pub fn find(workspace: &Workspace, probe: &Path, cancel: &Cancel) -> Result<Self> {
        let (path, origin) =
            locate(workspace, cancel).ok_or(Error::NoInterpreter { searched: SEARCHED.into() })?;
        let bad =
            |problem: String| Error::BadInterpreter { path: path.clone(), origin: origin.into(), problem };
        let mut command = Command::new(&path);
        // Version managers choose by the current folder.
        command.arg("-B").arg(probe).current_dir(&workspace.root).envs(&workspace.settings.env);
        command.env_remove("PYTHONPYCACHEPREFIX");
        let output = output_of(command, PATIENCE, cancel).map_err(|error| match error {
            Error::Io { source, .. } => bad(format!("does not start: {source}")),
            other => other,
        })?;
        let last_line = output.lines().next_back().filter(|line| !line.contains(&*probe.to_string_lossy()));
        let said = last_line.map(|line| format!(" ({})", line.trim())).unwrap_or_default();
        let found = output.lines().rev().find_map(|line| serde_json::from_str::<Self>(line).ok());
        let found = found.ok_or_else(|| bad(format!("is not a working Python 3{said}")))?;
        if found.version < OLDEST {
            let [major, minor, _] = found.version;
            return Err(bad(format!("is Python {major}.{minor}, and regreen needs 3.9 or later")));
        }
        Ok(Self { origin: origin.into(), ..found })
    }
}

fn locate(workspace: &Workspace, cancel: &Cancel) -> Option<(PathBuf, &'static str)> {
    let root = &workspace.root;
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let from = |origin: &'static str| move |folder: PathBuf| (folder.join("bin/python"), origin);
    let setting = workspace
        .settings
        .python
        .as_ref()
        .map(|path| (workspace.program("bin/python", path), "--python or the python setting"));
    setting
        .or_else(|| variable("UV_PROJECT_ENVIRONMENT").map(|path| root.join(path)).map(from("uv")))
        .or_else(|| virtual_environment(workspace).map(from("the project's virtual environment")))
        .or_else(|| variable("VIRTUAL_ENV").map(from("VIRTUAL_ENV")))
        .or_else(|| poetry_environment(root, cancel).map(from("Poetry")))
        .or_else(|| conda::named_environment(root, cancel).map(from("the project's conda environment")))
        .or_else(|| {
            variable("CONDA_PREFIX").filter(|p| p.join("bin/python").exists()).map(from("CONDA_PREFIX"))
        })
        .or_else(|| {
            ["python3", "python"].iter().find_map(|name| which::which(name).ok()).map(|path| (path, "PATH"))
        })
}

/// In the root under any name, or as `.venv` further up the same repository, as in a uv workspace.
fn virtual_environment(workspace: &Workspace) -> Option<PathBuf> {
    let root = &workspace.root;
    let is_one = |folder: &PathBuf| folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").is_dir();
    let usual = [".venv", "venv", "env"].map(|name| root.join(name)).into_iter().find(is_one);
    if usual.is_some() || workspace.lone_files.is_some() {
        return usual;
    }
    let any = fs::read_dir(root).ok()?.flatten().map(|found| found.path()).filter(is_one).min();
    let top = root.ancestors().find(|folder| folder.join(".git").exists() || folder.join("uv.lock").exists());
    let above = root.ancestors().take_while(|folder| top.is_some_and(|top| folder.starts_with(top)));
    any.or_else(|| above.map(|folder| folder.join(".venv")).find(is_one))
}

fn poetry_environment(root: &Path, cancel: &Cancel) -> Option<PathBuf> {
    let manifest = fs::read_to_string(root.join("pyproject.toml")).ok()?;
    if !manifest.contains("[tool.poetry") && !root.join("poetry.lock").exists() {
        return None;
    }
    let mut command = Command::new("poetry");
    command.args(["env", "info", "--path"]).current_dir(root);
    let output = output_of(command, PATIENCE, cancel).ok()?;
    output.lines().map(|line| PathBuf::from(line.trim())).find(|path| path.is_absolute() && path.is_dir())
}
