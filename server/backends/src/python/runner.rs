//! Choosing between pytest and unittest, and the environment that they run in.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use regreen_backend::conventions::module_of;
use regreen_backend::{HashOrder, Runner};
use regreen_core::{Cancel, Error, Result, RunnerChoice};
use regreen_syntax::Grammar;
use regreen_workspace::{Workspace, language_of_runner};
use walkdir::{DirEntry, WalkDir};

use super::interpreter::Interpreter;
use crate::python::embedded;

pub(crate) struct PythonRunner {
    interpreter: Interpreter,
    choice: RunnerChoice,
    runtime: PathBuf,
    /// The path of Django's script, where its `test` command is the suite.
    pub(super) manage: Option<String>,
}

impl PythonRunner {
    pub fn detect(workspace: &Workspace, cache: &Path, cancel: &Cancel) -> Result<Self> {
        let runtime = embedded::install(cache)?;
        let interpreter = Interpreter::find(workspace, &runtime.join(embedded::PROBE), cancel)?;
        let chosen = workspace.settings.runner.filter(|it| language_of_runner(*it) == Grammar::Python);
        let wants_pytest = chosen == Some(RunnerChoice::Pytest)
            || (chosen.is_none() && interpreter.has_pytest_django && sets_up_pytest_django(workspace));
        let manage = manage_script(&workspace.root).filter(|_| interpreter.has_django && !wants_pytest);
        let choice = match (chosen, interpreter.has_pytest && manage.is_none()) {
            (Some(RunnerChoice::Pytest), false) => return Err(Error::NoPytest(interpreter.executable)),
            (Some(choice), _) => choice,
            (None, true) => RunnerChoice::Pytest,
            (None, false) => RunnerChoice::Unittest,
        };
        Ok(Self { interpreter, choice, runtime, manage })
    }

    pub(super) fn framework(&self) -> &'static str {
        if self.choice == RunnerChoice::Pytest { "pytest" } else { "unittest" }
    }

    pub(super) fn argv(&self) -> Vec<OsString> {
        vec![self.interpreter.executable.clone().into(), "-m".into(), embedded::PACKAGE.into()]
    }
}

impl Runner for PythonRunner {
    fn name(&self) -> &'static str {
        if self.manage.is_some() { "manage.py test" } else { self.framework() }
    }

    fn toolchain(&self) -> String {
        let Interpreter { version: [major, minor, patch], executable, origin, .. } = &self.interpreter;
        format!("Python {major}.{minor}.{patch} at {} (from {origin})", executable.display())
    }

    fn kind_of_toolchain(&self) -> &'static str {
        "interpreter"
    }

    fn plain_command(&self, files: &[String]) -> Command {
        let mut command = Command::new(&self.interpreter.executable);
        match &self.manage {
            Some(script) => command.args([script, "test"]).args(files.iter().filter_map(|it| module_of(it))),
            None => command.args(["-m", self.name(), "-q"]).args(files),
        };
        command
    }

    fn missing_framework(&self) -> Option<Error> {
        (!self.interpreter.has_pytest && self.manage.is_none())
            .then(|| Error::NoPytest(self.interpreter.executable.clone()))
    }

    fn prepare(&self, command: &mut Command, seed: Option<u64>) {
        prepend(command, "PYTHONPATH", &self.runtime);
        if let Some(bin) = self.interpreter.executable.parent() {
            prepend(command, "PATH", bin);
        }
        // Bytecode belongs in the trial tree, where an edit to its source removes it.
        command.env_remove("PYTHONPYCACHEPREFIX").env_remove("PYTHONDONTWRITEBYTECODE");
        command.env("PYTHONUSERBASE", &self.interpreter.user_base);
        if let (Some(seed), None) = (seed, variable(command, "PYTHONHASHSEED")) {
            command.env("PYTHONHASHSEED", HashOrder::seed_of_workers(seed).to_string());
        }
    }

    fn readable(&self) -> Vec<PathBuf> {
        let executable = self.interpreter.executable.clone();
        let links =
            std::iter::successors(Some(executable), |link| Some(link.parent()?.join(link.read_link().ok()?)));
        let folders = links.take(8).filter_map(|link| link.parent().map(Path::to_owned));
        folders.chain(self.interpreter.paths.iter().cloned()).chain([self.runtime.clone()]).collect()
    }
}

/// In the root, or in a folder of it.
fn manage_script(root: &Path) -> Option<String> {
    let files = WalkDir::new(root).max_depth(2).into_iter().flatten();
    let scripts = files.filter(|it| it.file_name() == "manage.py");
    let is_djangos =
        |file: &DirEntry| std::fs::read_to_string(file.path()).is_ok_and(|it| it.contains("django"));
    let nearest = scripts.filter(is_djangos).min_by_key(|it| (it.depth(), it.path().to_owned()))?;
    Some(nearest.path().strip_prefix(root).ok()?.to_str()?.into())
}

/// The plug-in may be installed for another project's sake.
fn sets_up_pytest_django(workspace: &Workspace) -> bool {
    const SETTINGS: &str = "DJANGO_SETTINGS_MODULE";
    let files = [
        "pytest.ini",
        "pytest.toml",
        "pyproject.toml",
        "setup.cfg",
        "tox.ini",
        "conftest.py",
        "tests/conftest.py",
    ];
    let mut texts = files.iter().filter_map(|it| std::fs::read_to_string(workspace.root.join(it)).ok());
    let has_the_variable =
        std::env::var_os(SETTINGS).is_some() || workspace.settings.env.contains_key(SETTINGS);
    has_the_variable
        || texts.any(|it| [SETTINGS, "--ds", "settings.configure("].iter().any(|word| it.contains(word)))
}

/// The value that the command will see.
fn variable(command: &Command, name: &str) -> Option<OsString> {
    match command.get_envs().find(|(key, _)| *key == OsStr::new(name)) {
        Some((_, value)) => value.map(OsStr::to_owned),
        None => std::env::var_os(name),
    }
}

fn prepend(command: &mut Command, name: &str, folder: &Path) {
    let mut value = OsString::from(folder);
    if let Some(rest) = variable(command, name).filter(|rest| !rest.is_empty()) {
        value.extend([OsStr::new(":"), &rest]);
    }
    command.env(name, value);
}
