//! What a verdict rests on, besides the files that the patch edits: other code, the tests, and the project's rules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regreen_api::{Patch, Request};
use regreen_core::{SETTINGS_FILE, digest_texts};
use regreen_sketch::{CASES, Case, CaseStatus, SKETCH};
use regreen_spec::FOLDER;
use walkdir::WalkDir;

use crate::documents::Documents;

/// What a job has started from.
#[derive(Clone)]
pub struct Inputs {
    root: PathBuf,
    buffers: BTreeMap<String, String>,
    rules: String,
}

/// Each with the digest that it had.
#[derive(Clone)]
pub struct Grounds {
    root: PathBuf,
    files: BTreeMap<PathBuf, Option<String>>,
    rules: String,
    /// Those that differ now. The root stands for the rules.
    changed: Vec<PathBuf>,
    /// A saved file changed while the job ran, so its verified text is not known.
    are_lost: bool,
}

impl Inputs {
    pub fn of(request: &Request, documents: &Documents) -> Self {
        let root = request.workspace.root.clone();
        Self {
            rules: digest_of_the_rules(&root, documents),
            buffers: request.workspace.buffers.clone(),
            root,
        }
    }

    /// `files` are those that the tests ran, from the root. What has changed since is known after `look_again`.
    pub fn grounds_of(&self, patch: &Patch, files: &[String]) -> Grounds {
        let as_verified = |name: &String| {
            let path = self.root.join(name);
            let saved = || Documents::saved(&path).map(|it| digest_of(&it.text));
            let digest = self.buffers.get(name).map(|it| digest_of(it)).or_else(saved);
            (path, digest)
        };
        let others = files.iter().filter(|name| patch.files.iter().all(|it| it.path != **name));
        Grounds {
            root: self.root.clone(),
            files: others.map(as_verified).collect(),
            rules: self.rules.clone(),
            changed: Vec::new(),
            are_lost: patch.has_lost_its_grounds(&self.root),
        }
    }
}

impl Grounds {
    pub fn hold(&self) -> bool {
        self.changed.is_empty() && !self.are_lost
    }

    pub fn have_other_rules(&self) -> bool {
        self.changed.contains(&self.root)
    }

    /// At one file or folder, or else at everything.
    pub fn look_again(&mut self, place: Option<&Path>, documents: &Documents) {
        let is_meant = |path: &Path| place.is_none_or(|it| path.starts_with(it));
        let mut note = |path: &Path, is_the_same: bool| {
            self.changed.retain(|it| it != path);
            self.changed.extend((!is_the_same).then(|| path.to_owned()));
        };
        for (path, then) in self.files.iter().filter(|(path, _)| is_meant(path)) {
            note(path, documents.get(path).map(|it| digest_of(&it.text)) == *then);
        }
        if place.is_none_or(|it| {
            it.starts_with(self.root.join(".regreen")) || it == self.root.join(SETTINGS_FILE)
        }) {
            note(&self.root, digest_of_the_rules(&self.root, documents) == self.rules);
        }
    }
}

/// Their files and texts, as they are saved.
pub fn approved_cases(root: &Path) -> Vec<(PathBuf, String)> {
    let read = |path: PathBuf| Some((std::fs::read_to_string(&path).ok()?, path));
    let is_approved = |text: &str| Case(text).stamp().is_ok_and(|it| it.status == CaseStatus::Approved);
    files_in(&root.join(CASES))
        .filter_map(read)
        .filter(|it| is_approved(&it.0))
        .map(|(text, path)| (path, text))
        .collect()
}

/// A spec counts as its buffer has it, like the code.
fn digest_of_the_rules(root: &Path, documents: &Documents) -> String {
    let specs = files_in(&root.join(FOLDER)).filter_map(|path| Some(documents.get(&path)?.text.to_string()));
    let others =
        [SKETCH, SETTINGS_FILE].map(|name| std::fs::read_to_string(root.join(name)).unwrap_or_default());
    let texts = Vec::from_iter(specs.chain(approved_cases(root).into_iter().map(|it| it.1)).chain(others));
    digest_of(&texts.join("\0"))
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let all = WalkDir::new(folder).sort_by_file_name().into_iter().flatten().map(|it| it.into_path());
    all.filter(|it| regreen_spec::is_feature(&it.to_string_lossy()))
}

/// An editor may show a file with other line endings than it has.
fn digest_of(text: &str) -> String {
    digest_texts(text.trim_start_matches('\u{feff}').lines())
}
