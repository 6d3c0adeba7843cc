//! Choosing between pytest and unittest, and the environment that they run in.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use regreen_backend::{HashOrder, Runner};
use regreen_core::{Cancel, Error, Result, RunnerChoice};
use regreen_syntax::Grammar;
use regreen_workspace::{Workspace, language_of_runner};

use super::interpreter::Interpreter;
use crate::python::embedded;

pub(crate) struct PythonRunner {
    interpreter: Interpreter,
    choice: RunnerChoice,
    runtime: PathBuf,
}

impl PythonRunner {
    pub fn detect(workspace: &Workspace, cache: &Path, cancel: &Cancel) -> Result<Self> {
        let runtime = embedded::install(cache)?;
        let interpreter = Interpreter::find(workspace, &runtime.join(embedded::PROBE), cancel)?;
        let chosen = workspace.settings.runner.filter(|it| language_of_runner(*it) == Grammar::Python);
        let choice = match (chosen, interpreter.has_pytest) {
            (Some(RunnerChoice::Pytest), false) => return Err(Error::NoPytest(interpreter.executable)),
            (Some(choice), _) => choice,
            (None, true) => RunnerChoice::Pytest,
            (None, false) => RunnerChoice::Unittest,
        };
        Ok(Self { interpreter, choice, runtime })
    }

    pub(super) fn argv(&self) -> Vec<OsString> {
        vec![self.interpreter.executable.clone().into(), "-m".into(), embedded::PACKAGE.into()]
    }
}

impl Runner for PythonRunner {
    fn name(&self) -> &'static str {
        match self.choice {
            RunnerChoice::Pytest => "pytest",
            _ => "unittest",
        }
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
        command.args(["-m", self.name(), "-q"]).args(files);
        command
    }

    fn missing_framework(&self) -> Option<Error> {
        (!self.interpreter.has_pytest).then(|| Error::NoPytest(self.interpreter.executable.clone()))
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
