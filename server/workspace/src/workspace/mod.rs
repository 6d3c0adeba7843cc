//! A project as the user has it: its root, its settings and its unsaved buffers.

mod declarations;
mod manifests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regreen_core::{Error, InlineTest, Result, SETTINGS_FILE, Settings};
use regreen_syntax::Grammar;

use crate::revision::Revision;
use manifests::{OF_PYTHON, root_around};

pub use manifests::{
    family_of, has_a_manifest, language_of_runner, manifests_in, other_families, project_around,
};

const OTHER_MANIFESTS: &[&str] =
    &["Cargo.toml", "go.mod", "package.json", "pom.xml", "build.gradle", "build.gradle.kts"];

#[derive(Clone, Debug)]
pub struct Workspace {
    /// Absolute, with no symbolic link in it.
    pub root: PathBuf,
    pub settings: Settings,
    /// Editor buffers by their path from the root. They take the place of the files on disk.
    pub buffers: BTreeMap<String, String>,
    /// Takes the place of the files on disk, for a look at another state of the project.
    pub revision: Revision,
    /// Files that count as absent.
    pub left_out: Vec<String>,
    /// Set where the root is a shared folder such as home: only these files and what they import count.
    pub lone_files: Option<Vec<String>>,
    /// The first file of tests that the user named. It decides the language where a project has several.
    pub focus: Option<String>,
    /// Scenarios that count as tests of the project.
    pub inline_tests: Vec<InlineTest>,
    /// Test functions whose parameters have new ids in each run, and so go by their numbers.
    pub numbered: Vec<String>,
    /// Takes the place of the user's own in each run.
    pub database: Option<std::sync::Arc<PrivateDatabase>>,
}

/// A stopped PostgreSQL cluster, of which each run gets a copy.
#[derive(Debug)]
pub struct PrivateDatabase {
    pub programs: PathBuf,
    pub folder: tempfile::TempDir,
    pub port: u16,
}

impl Workspace {
    /// The language that runs when no test is named.
    pub fn usual_family(&self) -> regreen_syntax::Grammar {
        crate::workspace::manifests::family_of(&Self { focus: None, ..self.clone() })
    }

    pub fn at(root: &Path) -> Result<Self> {
        let root = root.canonicalize().map_err(Error::io("open", root))?;
        if !root.is_dir() {
            return Err(Error::Usage(format!(
                "{} is not a folder. Pass the project's folder.",
                root.display()
            )));
        }
        let lone_files = is_shared_folder(&root).then(Vec::new);
        Ok(Self {
            settings: Settings::load(&root)?,
            root,
            buffers: BTreeMap::new(),
            revision: Revision::default(),
            left_out: Vec::new(),
            lone_files,
            focus: None,
            inline_tests: Vec::new(),
            numbered: Vec::new(),
            database: None,
        })
    }

    /// The project around a file or folder: that of the nearest manifest, else `fallback` (where the user
    /// is working) if it holds `start`, else the first folder that is neither a package nor one of tests.
    pub fn around(start: &Path, fallback: Option<&Path>) -> Result<Self> {
        let folder = if start.is_dir() { start } else { start.parent().unwrap_or(start) };
        let folder = folder.canonicalize().map_err(Error::io("open", folder))?;
        let own = || folder.ancestors().take_while(|folder| !is_shared_folder(folder));
        let has = |folder: &Path, names: &[&str]| names.iter().any(|name| folder.join(name).exists());
        let fallback = fallback.and_then(|path| path.canonicalize().ok());
        let family = start.to_str().filter(|_| !start.is_dir()).and_then(Grammar::of).map(Grammar::family);
        let root = root_around(own().filter(|_| family != Some(Grammar::Python)), family)
            .or_else(|| {
                own().find(|f| has(f, &[SETTINGS_FILE, ".git"]) || (has(f, &OF_PYTHON) && !is_test_folder(f)))
            })
            .or_else(|| own().find(|&f| Some(f) == fallback.as_deref() && !is_test_folder(f)))
            .or_else(|| own().find(|f| !has(f, &["__init__.py"]) && !is_test_folder(f)));
        Self::at(root.unwrap_or(&folder))
    }

    /// The same, but where no manifest of Python and no repository is near, another language's manifest counts.
    pub fn in_any_language(start: &Path, fallback: Option<&Path>) -> Result<Self> {
        let start = start.canonicalize().map_err(Error::io("open", start))?;
        let is_project = |folder: &&Path| OTHER_MANIFESTS.iter().any(|name| folder.join(name).exists());
        let other =
            start.ancestors().take_while(|folder| !is_shared_folder(folder)).filter(is_project).last();
        Self::around(&start, other.or(fallback.filter(|folder| !folder.join("__init__.py").exists())))
    }

    /// The project in one of its folders, with what the user has chosen for this one.
    pub fn inner(&self, folder: &str) -> Result<Self> {
        let mut inner = Self::at(&self.root.join(folder))?;
        let (outer, own) = (&self.settings, &mut inner.settings);
        (own.withheld, own.lent) = (outer.withheld.clone(), outer.lent.clone());
        own.python = own.python.take().or(outer.python.as_ref().map(|it| self.program("bin/python", it)));
        own.specs &= outer.specs;
        Ok(inner)
    }

    /// A pattern such as `.*` must not turn the project's own gates off.
    pub(crate) fn excludes(&self, path: &Path) -> bool {
        self.settings.exclude.is_match(path) && !path.starts_with(".regreen")
    }

    /// A setting's path, which is from the root or from `~`.
    pub fn placed(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.root.join(path),
        }
    }

    /// A setting may be a command on `PATH`, a program's path, or a folder with the program `inside`.
    pub fn program(&self, inside: &str, setting: &Path) -> PathBuf {
        let path = self.placed(setting);
        if path.join(inside).exists() {
            path.join(inside)
        } else if setting.components().count() == 1 && !path.is_file() {
            which::which(setting).unwrap_or_else(|_| setting.to_owned())
        } else {
            path
        }
    }

    /// The path from the root, with `/`, of a file that need not exist yet.
    pub fn relative(&self, path: &Path) -> Option<String> {
        Some(real_path(path)?.strip_prefix(&self.root).ok()?.to_str()?.to_owned())
    }
}

/// Resolves the links in the path of a file that need not exist yet.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
}

fn is_test_folder(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name == "tests" || name == "test")
}

/// Whether a folder holds many unrelated things, and so must never be copied whole.
fn is_shared_folder(folder: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let in_home = |name: &str| home.as_ref().is_some_and(|home| home.join(name) == folder);
    folder.parent().is_none()
        || home.as_ref().is_some_and(|home| home.starts_with(folder))
        || ["Desktop", "Documents", "Downloads"].into_iter().any(in_home)
        || ["/tmp", "/private/tmp"].iter().any(|tmp| folder == Path::new(tmp))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn root_of(files: &[&str]) -> String {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for file in files {
            std::fs::create_dir_all(top.join(file).parent().unwrap()).unwrap();
            std::fs::write(top.join(file), "").unwrap();
        }
        let root = Workspace::around(&top.join(files[0]), None).unwrap().root;
        root.strip_prefix(top).unwrap().to_str().unwrap().to_owned()
    }

    #[test]
    fn the_nearest_manifest_is_the_root() {
        assert_eq!(
            root_of(&["mono/api/tests/test_a.py", "mono/api/pyproject.toml", "mono/.git/HEAD"]),
            "mono/api"
        );
        assert_eq!(root_of(&["app/tests/test_a.py", "app/tests/pytest.ini", "app/setup.py"]), "app");
    }

    #[test]
    fn without_a_manifest_the_root_is_above_tests_and_packages() {
        assert_eq!(root_of(&["app/pkg/tests/test_a.py", "app/pkg/__init__.py"]), "app");
    }
}
