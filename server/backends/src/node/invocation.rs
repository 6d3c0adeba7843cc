//! One start of a runner, as `launch.cjs` noted it. It can be made again, for other files and in another tree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regreen_backend::{Call, WorkDir};
use regreen_core::{RunnerChoice, Status};
use serde::Deserialize;

/// With these a wrapper measures coverage, and it is not there when the runner is started again.
const OF_WRAPPERS: [&str; 3] = ["NODE_V8_COVERAGE", "NODE_PRELOAD_", "NYC_"];

#[derive(Clone, Deserialize)]
pub(super) struct Invocation {
    pub runner: RunnerChoice,
    for_node: Vec<String>,
    /// The runner's script, unless it is Node's own, and the arguments.
    words: Vec<String>,
    env: BTreeMap<String, String>,
    /// From the root.
    pub folder: String,
    /// `None` in a rehearsal.
    pub status: Option<i32>,
    #[serde(skip)]
    pub report: PathBuf,
    /// The folder that holds the trial tree in which it ran, and that tree's home.
    #[serde(skip)]
    place: String,
    /// The package whose script started it, and the step.
    #[serde(skip)]
    pub origin: Option<(usize, usize)>,
    /// Each file that it ran, and whether that was red.
    #[serde(skip)]
    pub files: BTreeMap<String, bool>,
}

impl Invocation {
    /// The runner with no arguments. Node's own has no `program`.
    pub fn plain(runner: RunnerChoice, program: Option<&Path>, folder: &str) -> Self {
        Self {
            runner,
            for_node: if program.is_none() { vec!["--test".into()] } else { Vec::new() },
            words: Vec::from_iter(program.map(|it| it.to_string_lossy().into_owned())),
            env: BTreeMap::new(),
            folder: folder.into(),
            status: None,
            report: PathBuf::new(),
            place: String::new(),
            origin: None,
            files: BTreeMap::new(),
        }
    }

    /// Takes the notes out of a folder, the earliest first.
    pub fn take_all(dir: &WorkDir, notes: &Path) -> Vec<Self> {
        let mut files: Vec<PathBuf> =
            notes.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
        files.retain(|it| it.extension().is_some_and(|it| it == "note"));
        files.sort();
        let take = |file: PathBuf| {
            let noted: Self = serde_json::from_slice(&std::fs::read(&file).ok()?).ok()?;
            std::fs::remove_file(&file).ok()?;
            Some(Self {
                folder: dir.relative("", &noted.folder).unwrap_or_default(),
                report: file.with_extension("report"),
                place: place_of(dir),
                ..noted
            })
        };
        files.into_iter().filter_map(take).collect()
    }

    pub fn note_result(&mut self, file: &str, status: Status) {
        *self.files.entry(file.into()).or_default() |= status.is_red();
    }

    pub fn is_red(&self) -> bool {
        self.files.values().any(|is_red| *is_red)
    }

    pub fn call(&self, node: &Path, dir: &WorkDir) -> Call {
        let place = place_of(dir);
        let moved = |text: &String| {
            if self.place.is_empty() { text.clone() } else { text.replace(&self.place, &place) }
        };
        let mut call = Call::new(node, &self.folder).args(self.for_node.iter().chain(&self.words).map(moved));
        let own = self.env.iter().filter(|(name, _)| !OF_WRAPPERS.iter().any(|it| name.starts_with(it)));
        call.env.extend(own.map(|(name, value)| (name.clone(), moved(value).into())));
        call
    }

    /// As a user would start it for these files.
    pub fn plain_call(&self, node: &Path, files: &[&str]) -> Call {
        let once = (self.runner == RunnerChoice::Vitest).then_some("--run");
        Call::new(node, &self.folder).args(&self.for_node).args(&self.words).args(once).args(files)
    }
}

fn place_of(dir: &WorkDir) -> String {
    dir.tree.scratch.with_file_name("").to_string_lossy().into_owned()
}
