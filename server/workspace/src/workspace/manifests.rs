//! Which language a repair is in, and where its project begins.

use std::path::Path;

use regreen_core::folder_of;
use regreen_core::{RunnerChoice, SETTINGS_FILE, Suite};
use regreen_syntax::Grammar;

use super::Workspace;
use super::declarations::{has_a_command, has_members};

const MANIFESTS: [(Grammar, &str); 9] = [
    (Grammar::Go, "go.mod"),
    (Grammar::Go, "go.work"),
    (Grammar::Rust, "Cargo.toml"),
    (Grammar::Java, "pom.xml"),
    (Grammar::Java, "build.gradle"),
    (Grammar::Java, "build.gradle.kts"),
    (Grammar::Java, "settings.gradle"),
    (Grammar::Java, "settings.gradle.kts"),
    (Grammar::JavaScript, "package.json"),
];
const DEEPEST_TEST: usize = 5;
pub(super) const OF_PYTHON: [&str; 6] =
    ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "manage.py"];

/// That of the test which the user named, else that of the settings, else that of the root's files.
pub fn family_of(workspace: &Workspace) -> Grammar {
    let by_manifest = || {
        let (family, _) = MANIFESTS.into_iter().find(|(_, name)| workspace.root.join(name).is_file())?;
        // Naming an interpreter says nothing in a project that has no Python.
        let is_named = workspace.settings.python.is_some() && has_python_anywhere(&workspace.root);
        (!is_named && !has_python_at_the_top(&workspace.root)).then_some(family)
    };
    let named = workspace.focus.as_deref().and_then(Grammar::of).map(Grammar::family);
    named
        .or(workspace.settings.runner.map(language_of_runner))
        .or_else(by_manifest)
        .unwrap_or(Grammar::Python)
}

fn has_python_at_the_top(root: &Path) -> bool {
    let folders = ["", "tests", "test"].into_iter().filter_map(|it| root.join(it).read_dir().ok());
    let mut names = folders.flatten().flatten().filter_map(|it| it.file_name().into_string().ok());
    names.any(|it| OF_PYTHON.contains(&&*it) || is_a_python_test(&it))
}

fn has_python_anywhere(root: &Path) -> bool {
    let is_own = |name: &str| !name.starts_with('.') && !["node_modules", "target", "venv"].contains(&name);
    let walk = walkdir::WalkDir::new(root).min_depth(1).max_depth(DEEPEST_TEST).into_iter();
    let mut files = walk.filter_entry(|it| is_own(&it.file_name().to_string_lossy())).flatten();
    files.any(|it| is_a_python_test(&it.file_name().to_string_lossy()))
}

fn is_a_python_test(path: &str) -> bool {
    path.ends_with(".py") && Grammar::Python.may_hold_tests(path)
}

/// Whether a folder is a project's, in any language.
pub fn has_a_manifest(folder: &Path) -> bool {
    let mut names = MANIFESTS.iter().map(|it| it.1).chain(OF_PYTHON).chain([SETTINGS_FILE]);
    names.any(|it| folder.join(it).is_file())
}

/// The outermost folder below the root that has a manifest, and holds this file.
pub fn project_around<'p>(root: &Path, path: &'p str) -> Option<&'p str> {
    let folders = std::iter::successors(Some(folder_of(path)), |it| Some(folder_of(it)))
        .take_while(|it| !it.is_empty());
    folders.filter(|it| has_a_manifest(&root.join(it))).last()
}

/// The languages that have a manifest at the root, each with the first of its manifests.
pub fn manifests_in(root: &Path) -> Vec<(Grammar, &'static str)> {
    let mut present: Vec<_> = MANIFESTS.into_iter().filter(|(_, name)| root.join(name).is_file()).collect();
    present.dedup_by_key(|(family, _)| *family);
    present
}

/// The languages that may have a suite at the root, besides that of the repair. `files` are the project's.
pub fn other_families<'f>(workspace: &Workspace, mut files: impl Iterator<Item = &'f str>) -> Vec<Grammar> {
    let (root, settings) = (&workspace.root, &workspace.settings);
    if settings.command.is_some() || workspace.lone_files.is_some() {
        return Vec::new();
    }
    let mut families: Vec<Grammar> = manifests_in(root).into_iter().map(|(family, _)| family).collect();
    if has_python_at_the_top(root) && files.any(is_a_python_test) {
        families.insert(0, Grammar::Python);
    }
    families.retain(|family| *family != family_of(workspace));
    if let Some(wanted) = &settings.suites {
        families.retain(|family| wanted.iter().any(|it| language_of_suite(*it) == *family));
    }
    families
}

/// The folder of the nearest manifest, or that of the workspace which it is a member of. `folders` lead upwards.
pub(crate) fn root_around<'f>(
    folders: impl Iterator<Item = &'f Path>,
    family: Option<Grammar>,
) -> Option<&'f Path> {
    let mut found: Option<(&Path, Grammar)> = None;
    for folder in folders {
        match found {
            None if family.is_none() && OF_PYTHON.iter().any(|it| folder.join(it).exists()) => return None,
            None => {
                let is_here = |(its, name): &(Grammar, &str)| {
                    family.is_none_or(|it| it == *its) && folder.join(name).is_file()
                };
                found = MANIFESTS.into_iter().find(is_here).map(|(family, _)| (folder, family));
            }
            Some((nearest, family)) => {
                // A crate that is a workspace itself is a member of no other.
                let stands_alone = family == Grammar::Rust && has_members(nearest, family);
                let holds_members = !stands_alone && has_members(folder, family);
                found = Some((if holds_members { folder } else { nearest }, family));
            }
        }
        // A `[command]` runs from the folder of its settings.
        if has_a_command(folder) {
            return Some(folder);
        }
        if folder.join(".git").exists() || folder.join(SETTINGS_FILE).exists() {
            let has_settings = folder.join(SETTINGS_FILE).exists();
            return found.map(|(root, _)| if has_settings { folder } else { root });
        }
    }
    found.map(|(root, _)| root)
}

fn language_of_suite(suite: Suite) -> Grammar {
    match suite {
        Suite::Python => Grammar::Python,
        Suite::JavaScript => Grammar::JavaScript,
        Suite::Rust => Grammar::Rust,
        Suite::Go => Grammar::Go,
        Suite::Java => Grammar::Java,
    }
}

pub fn language_of_runner(runner: RunnerChoice) -> Grammar {
    match runner {
        RunnerChoice::Pytest | RunnerChoice::Unittest => Grammar::Python,
        RunnerChoice::Vitest
        | RunnerChoice::Jest
        | RunnerChoice::Mocha
        | RunnerChoice::Node
        | RunnerChoice::Cucumber => Grammar::JavaScript,
        RunnerChoice::Cargo => Grammar::Rust,
        RunnerChoice::Go => Grammar::Go,
        RunnerChoice::Maven | RunnerChoice::Gradle => Grammar::Java,
    }
}
