//! From what a user names to a workspace and a request.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regreen_backend::Selector;
use regreen_backend::conventions::may_hold_tests;
use regreen_backends::Installed;
use regreen_core::{Cancel, Error, Result, listed, state_folder};
use regreen_engine::{Request, SpecFile};
use regreen_memory::{History, WhichRun};
use regreen_sketch::CASES;
use regreen_workspace::{Git, Workspace, has_a_manifest, project_around};

/// Enough to tell that a feature is too large.
const LARGEST_FEATURE: u64 = 2 << 20;

/// What a user may say about the project with any command.
#[derive(Clone, Default)]
pub struct ProjectOptions {
    /// By default, the project around the first test, or around the current folder.
    pub root: Option<PathBuf>,
    pub python: Option<PathBuf>,
}

/// A request whose tests run with the runners that are installed.
pub fn new_request(workspace: Workspace, selectors: Vec<Selector>, cancel: Cancel) -> Result<Request> {
    Request::new(Arc::new(Installed), workspace, selectors, cancel)
}

impl ProjectOptions {
    pub fn workspace(&self, tests: &[String]) -> Result<Workspace> {
        let here = current_folder()?;
        let first_test = tests.first().and_then(|test| Selector::path_in(test, &[&here]));
        let mut workspace = match &self.root {
            Some(root) => Workspace::at(root)?,
            None => Workspace::around(first_test.as_ref().unwrap_or(&here), Some(&here))?,
        };
        use_python(&mut workspace, self.python.as_deref());
        Ok(workspace)
    }

    /// Where no test is named in a repository that only holds projects, as a `backend` and a `frontend`: those that
    /// have tests. One runner at the top would not find their settings.
    pub fn inner_projects(&self, tests: &[String]) -> Result<Vec<Self>> {
        if self.root.is_some() || !tests.is_empty() {
            return Ok(Vec::new());
        }
        let workspace = self.workspace(&[])?;
        let root = &workspace.root;
        if has_a_manifest(root) || root.join(CASES).exists() {
            return Ok(Vec::new());
        }
        let files = Git::tracked(&workspace).unwrap_or_default();
        let folders: Option<BTreeSet<&str>> =
            files.iter().filter(|it| may_hold_tests(it)).map(|it| project_around(root, it)).collect();
        Ok(folders
            .into_iter()
            .flatten()
            .map(|it| Self { root: Some(root.join(it)), ..self.clone() })
            .collect())
    }

    /// The same, for a command that can work in only one.
    pub fn one_project(&self, tests: &[String]) -> Result<Self> {
        let mut inner = self.inner_projects(tests)?;
        if inner.len() < 2 {
            return Ok(inner.pop().unwrap_or_else(|| self.clone()));
        }
        let folders = Vec::from_iter(inner.iter().flat_map(|it| &it.root).map(|it| it.display().to_string()));
        Err(Error::Usage(format!(
            "There are several projects here: {}. Work in one of them, or name it with --root.",
            listed(&folders)
        )))
    }

    /// A repair of a named test is kept with that test's project, which may lie inside this one.
    pub fn around_a_run(&self, run: WhichRun) -> Result<Self> {
        let root = self.workspace(&[])?.root;
        let may_be_inside = matches!(run, WhichRun::Numbered(_)) || !has_a_manifest(&root);
        let found = History::open(&state_folder(), &root)?.root_of(run)?.filter(|_| may_be_inside);
        Ok(Self { root: found.or(self.root.clone()), ..self.clone() })
    }

    /// Each of `tests` is `path:line`, a file, a folder or a runner's id.
    pub fn request(&self, tests: &[String], cancel: Cancel) -> Result<Request> {
        self.request_in(self.workspace(tests)?, tests, cancel)
    }

    /// For the working tree, of which a named test must not make a smaller project.
    pub fn request_here(&self, tests: &[String], cancel: Cancel) -> Result<Request> {
        self.request_in(self.workspace(&[])?, tests, cancel)
    }

    fn request_in(&self, workspace: Workspace, tests: &[String], cancel: Cancel) -> Result<Request> {
        let here = current_folder()?;
        let mut folders = [here.as_path(), &workspace.root];
        if self.root.is_some() {
            folders.reverse();
        }
        let selectors =
            tests.iter().map(|test| Selector::parse(test, &workspace, &folders)).collect::<Result<_>>()?;
        new_request(workspace, selectors, cancel)
    }

    /// The project is the one that the file is kept for, or else the one around the current folder.
    pub fn open_spec(&self, file: &Path, cancel: Cancel) -> Result<(Request, SpecFile)> {
        let from_root = self.root.iter().map(|root| root.join(file));
        let path = [file.to_owned()].into_iter().chain(from_root).find_map(|path| path.canonicalize().ok());
        let path = path.filter(|path| path.is_file()).ok_or_else(|| {
            Error::NotFound(format!(
                "{} names no file. Give a `.feature` file; `regreen spec infer` writes one.",
                file.display()
            ))
        })?;
        let mut content = Vec::new();
        let read =
            std::fs::File::open(&path).and_then(|file| file.take(LARGEST_FEATURE).read_to_end(&mut content));
        read.map_err(Error::io("read", file))?;
        let here = current_folder()?;
        let mut workspace = match self.root.clone().or_else(|| regreen_spec::project_of(&path)) {
            Some(root) => Workspace::at(&root)?,
            None => Workspace::around(&here, Some(&here))?,
        };
        use_python(&mut workspace, self.python.as_deref());
        Ok((new_request(workspace, Vec::new(), cancel)?, SpecFile { path, content }))
    }
}

/// A path on the command line is from the current folder, unlike one in the settings.
pub fn use_python(workspace: &mut Workspace, python: Option<&Path>) {
    if let Some(python) = python {
        let absolute = std::path::absolute(python).ok().filter(|_| python.components().count() > 1);
        workspace.settings.python = absolute.or(Some(python.to_owned()));
    }
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(Error::io("open", Path::new("the current folder")))
}
