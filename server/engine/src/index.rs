//! The graph of a snapshot, in the project's own paths.

use std::collections::BTreeSet;
use std::path::PathBuf;

use regreen_backend::Backend;
use regreen_core::{Cancel, Observed};
use regreen_graph::{Call, Folder, Graph, Reading, Symbol};
use regreen_syntax::Grammar;

pub(crate) struct Index {
    pub graph: Graph,
    /// With its last `/`.
    root: String,
}

impl Index {
    /// Starts from `known`, and reads only what differs in the snapshot. Files that cannot be repaired are
    /// left as they are.
    pub fn new(backend: &dyn Backend, known: Option<Graph>, cancel: &Cancel) -> Self {
        let workspace = backend.workspace();
        let root = format!("{}/", workspace.root.to_string_lossy().trim_end_matches('/'));
        let mut index = Self { graph: known.unwrap_or_default(), root };
        let copied: BTreeSet<&str> = backend.snapshot().files().map(|(path, _)| path).collect();
        let listed = match workspace.lone_files {
            Some(_) => copied.iter().map(|path| index.absolute(path)).collect(),
            None => {
                Folder { root: workspace.root.clone(), exclude: workspace.settings.exclude.clone() }.files()
            }
        };
        let gone = index.graph.known_below(index.root.trim_end_matches('/'));
        let gone = gone.filter(|path| {
            is_indexed(backend, path) && index.relative(path).is_some_and(|p| !copied.contains(p))
        });
        index.graph.update(gone.map(Reading::gone).collect());
        let listed = listed.iter().filter_map(|path| index.relative(path));
        let wanted: BTreeSet<&str> = listed.chain(workspace.buffers.keys().map(String::as_str)).collect();
        index.include(backend, wanted.intersection(&copied).copied(), cancel);
        index
    }

    /// Adds the files that the tests ran though they are ignored, and the calls that were seen.
    pub fn observe(
        &mut self,
        backend: &dyn Backend,
        ran: &[String],
        failing: &[Observed],
        cancel: &Cancel,
    ) -> Vec<Call> {
        let new: Vec<&str> = ran
            .iter()
            .map(String::as_str)
            .filter(|path| self.graph.digest(&self.absolute(path)).is_none())
            .collect();
        self.include(backend, new.into_iter(), cancel);
        let seen: BTreeSet<_> = failing.iter().flat_map(|test| &test.calls).collect();
        let calls: Vec<Call> = (seen.into_iter())
            .map(|(file, line, callee_file, callee_line)| Call {
                file: self.absolute(file),
                line: *line,
                callee_file: self.absolute(callee_file),
                callee_line: *callee_line,
            })
            .collect();
        self.graph.confirm(&calls);
        calls
    }

    pub fn absolute(&self, path: &str) -> String {
        format!("{}{path}", self.root)
    }

    /// `None` for a file of another project.
    pub fn relative<'p>(&self, path: &'p str) -> Option<&'p str> {
        path.strip_prefix(&self.root)
    }

    pub fn symbol_on(&self, path: &str, line: u32) -> Option<Symbol> {
        self.graph.symbol_on(&self.absolute(path), line)
    }

    fn include<'p>(&mut self, backend: &dyn Backend, paths: impl Iterator<Item = &'p str>, cancel: &Cancel) {
        let paths: Vec<String> =
            paths.filter(|path| is_indexed(backend, path)).map(|path| self.absolute(path)).collect();
        // Once cancelled, every file seems gone, which is the quickest way to the end.
        let stored = |path: &str| match self.relative(path).filter(|_| !cancel.is_cancelled()) {
            Some(path) => backend.snapshot().folder().join(path),
            None => PathBuf::new(),
        };
        self.graph.update(self.graph.read(&paths, stored));
    }
}

/// A manifest says where imports lead.
fn is_indexed(backend: &dyn Backend, path: &str) -> bool {
    regreen_graph::is_manifest(path)
        || (Grammar::of(path).is_some() && backend.snapshot().language_of(path).is_some())
}
