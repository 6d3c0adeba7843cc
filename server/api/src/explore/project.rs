//! Indexing the project for one command, and the places in it that an argument can name.

use std::path::PathBuf;

use regreen_core::{Error, Result, cache_folder, timed};
use regreen_graph::{Folder, Graph};
use regreen_syntax::Grammar;
use regreen_workspace::Workspace;
use serde_json::{Value as Json, json};

use super::Explorer;
use crate::project::{ProjectOptions, current_folder};

pub const LANGUAGES: &str = "Python, JavaScript, TypeScript, Rust, Go or Java";

/// `path`, `path:line` or `path:line:column`, from the current folder or from the root.
pub struct NamedPlace {
    /// Real.
    pub path: PathBuf,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

impl NamedPlace {
    pub fn parse(argument: &str, options: &ProjectOptions) -> Result<Option<Self>> {
        let here = current_folder()?;
        let around = Workspace::in_any_language(&here, Some(&here)).map(|workspace| workspace.root);
        let folders: Vec<PathBuf> = options.root.iter().cloned().chain([here]).chain(around).collect();
        let (mut text, mut numbers) = (argument, Vec::new());
        while !text.is_empty() && numbers.len() <= 2 {
            if let Some(path) = folders.iter().find_map(|folder| folder.join(text).canonicalize().ok()) {
                return Ok(Some(Self { path, line: numbers.pop(), column: numbers.pop() }));
            }
            let Some((before, Ok(number))) =
                text.rsplit_once(':').map(|(before, after)| (before, after.parse()))
            else {
                break;
            };
            text = before;
            numbers.push(number);
        }
        Ok(None)
    }
}

pub struct IndexedProject {
    pub graph: Graph,
    pub roots: [PathBuf; 1],
    is_cut_short: bool,
}

impl IndexedProject {
    /// A file that is named is read even if it is ignored.
    pub fn open(
        named: Option<&NamedPlace>,
        options: &ProjectOptions,
        is_wanted: impl Fn(Grammar) -> bool,
    ) -> Result<Self> {
        let here = current_folder()?;
        let workspace = match &options.root {
            Some(root) => Workspace::at(root)?,
            None => Workspace::in_any_language(named.map_or(&here, |place| &place.path), Some(&here))?,
        };
        let (root, file) = (workspace.root, named.filter(|place| place.path.is_file()));
        let mut files = match workspace.lone_files {
            Some(_) if file.is_none() => {
                return Err(Error::Usage(format!(
                    "{} is not a project. Run regreen in a project's folder, or pass --root.",
                    root.display()
                )));
            }
            Some(_) => Vec::new(),
            None => Folder { root: root.clone(), exclude: workspace.settings.exclude }.files(),
        };
        let is_cut_short = files.len() == Folder::MOST_FILES;
        files.retain(|path| Grammar::of(path).is_none_or(&is_wanted));
        files.extend(
            file.and_then(|place| place.path.to_str()).map(String::from).filter(|path| !files.contains(path)),
        );
        let mut graph = Graph::default();
        timed(format_args!("index {} files", files.len()), || {
            graph.update(graph.read(&files, |path| path.into()))
        });
        graph.confirm(&regreen_engine::recalled_calls(&cache_folder(), &root, &graph));
        Ok(Self { graph, roots: [root], is_cut_short })
    }

    pub fn explorer(&self) -> Explorer<'_> {
        Explorer { graph: &self.graph, roots: &self.roots }
    }

    /// The graph's path of a file that it has read.
    pub fn source(&self, place: &NamedPlace) -> Result<String> {
        let path = place.path.to_string_lossy();
        let shown = self.explorer().relative(&path);
        let lines = || {
            std::fs::read(&place.path)
                .unwrap_or_default()
                .split_inclusive(|byte| *byte == b'\n')
                .count()
                .max(1)
        };
        match self.graph.skipped().find(|(skipped, _)| *skipped == path) {
            _ if Grammar::of(&path).is_none() => {
                Err(Error::Usage(format!("{shown} is no source file. Give one in {LANGUAGES}.")))
            }
            Some((_, why)) => Err(Error::Usage(format!(
                "{shown} is not indexed: {why}. Give a source file in UTF-8 that people edit."
            ))),
            None if place.line.is_some_and(|line| line == 0 || line as usize > lines()) => {
                Err(Error::Usage(format!("{shown} has no such line. Give one from 1 to {}.", lines())))
            }
            None => Ok(path.to_string()),
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some((first, why)) = self.graph.skipped().next() {
            let others = match self.graph.skipped().count() - 1 {
                0 => String::new(),
                count => format!(" So were {count} more; --json lists them."),
            };
            notes.push(format!("{} was skipped: {why}.{others}", self.explorer().relative(first)));
        }
        if let [first, others @ ..] = &self.graph.with_syntax_errors()[..] {
            let others =
                if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            notes.push(format!(
                "Part of {}{others} did not parse, which may hide definitions and tests.",
                self.explorer().relative(first)
            ));
        }
        if self.is_cut_short {
            notes.push(format!(
                "Only {} files were indexed. List folders under `exclude` in regreen.toml.",
                Folder::MOST_FILES
            ));
        }
        notes
    }

    pub fn skipped(&self) -> Json {
        let explorer = self.explorer();
        self.graph
            .skipped()
            .map(|(path, why)| json!({ "file": explorer.relative(path), "reason": why.to_string() }))
            .collect()
    }
}
