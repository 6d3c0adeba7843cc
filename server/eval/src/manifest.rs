//! The list of cases to replay.

use std::fs;
use std::path::{Path, PathBuf};

use regreen_core::{Error, Result};
use regreen_workspace::Change;
use serde::Deserialize;
use walkdir::WalkDir;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    schema: u32,
    cases: Vec<Case>,
}

/// Its paths are from the manifest's folder.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// Results are also summed by set.
    #[serde(default)]
    pub set: String,
    /// The project with its bug.
    pub project: PathBuf,
    #[serde(default)]
    pub tests: Vec<String>,
    /// A folder of the files that the true fix changes, at their paths in the project.
    pub fix: PathBuf,
    /// A folder of further tests, laid over the project only to judge the patch.
    pub held_out: Option<PathBuf>,
    pub python: Option<PathBuf>,
    pub cause: Option<KnownCause>,
}

/// What really broke a case's tests.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownCause {
    pub kind: String,
    /// Any of these may be named.
    pub files: Vec<String>,
}

pub fn load(path: &Path) -> Result<Vec<Case>> {
    let invalid = |problem: String| {
        Error::Usage(format!(
            "{} is not a valid manifest: {problem}. See docs/reference/commands.md.",
            path.display()
        ))
    };
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    let text = str::from_utf8(&bytes).map_err(|_| invalid("it must be saved as UTF-8".into()))?;
    let mut manifest: Manifest = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| invalid(error.to_string()))?;
    if manifest.schema != 1 {
        return Err(invalid(format!("its schema is {}, and this regreen reads 1", manifest.schema)));
    }
    let folder = path.canonicalize().map_err(Error::io("open", path))?.with_file_name("");
    for case in &mut manifest.cases {
        let paths =
            [&mut case.project, &mut case.fix].into_iter().chain(&mut case.held_out).chain(&mut case.python);
        paths.for_each(|path| *path = folder.join(&path));
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if [&case.fix]
            .into_iter()
            .chain(&case.held_out)
            .any(|secret| real(secret).starts_with(real(&case.project)))
        {
            return Err(invalid(format!(
                "the answers of {} lie inside its project, where the engine could see them",
                case.name
            )));
        }
    }
    Ok(manifest.cases)
}

/// The files below a folder, as changes to a project.
pub fn overlay(folder: &Path) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    let is_wanted = |entry: &walkdir::DirEntry| entry.file_name() != "__pycache__";
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let entry = entry.map_err(|error| Error::io("read", folder)(error.into()))?;
        if let (true, Ok(path)) = (entry.file_type().is_file(), entry.path().strip_prefix(folder)) {
            let content = fs::read(entry.path()).map_err(Error::io("read", entry.path()))?;
            changes.push(Change { path: path.to_string_lossy().into_owned(), content });
        }
    }
    Ok(changes)
}
