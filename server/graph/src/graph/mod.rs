//! The graph's state, and how a change reaches it.

mod guesses;
mod implicit;
mod web;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;
use ustr::{Ustr, UstrMap};

use crate::catalog::Catalog;
use crate::facts::{Facts, Reference};
use crate::key::Key;
use crate::link::{Link, Links, Symbol, link};
use crate::paths::is_within;
use crate::reading::{Content, Reading, Skip};
use web::Web;

pub use web::{Certainty, Edge, Reached};

/// Fewer files than this are not worth handing to other threads.
const FEW: usize = 4;

/// Paths are absolute. A clone shares every file's facts and links.
#[derive(Clone, Default)]
pub struct Graph {
    pub(crate) catalog: Catalog,
    pub(crate) links: UstrMap<Arc<Links>>,
    /// By the caller's file: the line, and what it called. They go when that file changes.
    pub(crate) calls: UstrMap<Vec<(u32, Symbol)>>,
    /// Of every file that was read, whatever came of it.
    digests: UstrMap<u64>,
    skipped: BTreeMap<Ustr, Skip>,
    /// The keys that each file's links rest on, and the other way round.
    asked: UstrMap<Arc<[Key]>>,
    askers: DashMap<Key, Vec<Ustr>, FxBuildHasher>,
    web: OnceLock<Arc<Web>>,
}

/// A call that a test run made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub file: String,
    pub line: u32,
    pub callee_file: String,
    /// Any line of the function, its decorators included.
    pub callee_line: u32,
}

impl Graph {
    /// Reads each file from where `stored` says, on every core, unless it is as the graph has it.
    pub fn read(&self, paths: &[String], stored: impl Fn(&str) -> PathBuf + Sync) -> Vec<Reading> {
        read_changed(&self.with_digests(paths), stored)
    }

    pub fn update(&mut self, readings: Vec<Reading>) {
        let stale = self.put(readings);
        self.link(&stale);
    }

    /// Records calls as edges that are beyond doubt.
    pub fn confirm(&mut self, calls: &[Call]) {
        for call in calls {
            let (Some(caller), Some(callee)) = (self.facts(&call.file), self.facts(&call.callee_file)) else {
                continue;
            };
            let entry = (call.line, Symbol::of(callee, callee.definition_on(call.callee_line)));
            let known = self.calls.entry(caller.path).or_default();
            if let (Err(at), false) = (known.binary_search(&entry), entry.1.is_file()) {
                known.insert(at, entry);
                self.web.take();
            }
        }
    }

    /// Stands for a file's text, and is the same in every run.
    pub fn digest(&self, path: &str) -> Option<u64> {
        self.digests.get(&ustr::existing_ustr(path)?).copied()
    }

    /// Every file that was read at or below a path, manifests and skipped files too.
    pub fn known_below(&self, path: &str) -> impl Iterator<Item = &'static str> {
        self.digests.keys().map(Ustr::as_str).filter(move |known| is_within(known, path))
    }

    pub fn file_count(&self) -> usize {
        self.catalog.files.len()
    }

    pub fn with_syntax_errors(&self) -> Vec<&'static str> {
        self.files().into_iter().filter(|file| file.has_errors).map(|file| file.path.as_str()).collect()
    }

    pub fn skipped(&self) -> impl Iterator<Item = (&'static str, Skip)> {
        self.skipped.iter().map(|(path, skip)| (path.as_str(), *skip))
    }

    pub(crate) fn with_digests<'p>(&self, paths: &'p [String]) -> Vec<(&'p str, Option<u64>)> {
        paths.iter().map(|path| (path.as_str(), self.digest(path))).collect()
    }

    /// Stores the readings. The files that it returns have wrong links, or none, until they are linked.
    pub(crate) fn put(&mut self, readings: Vec<Reading>) -> Vec<Ustr> {
        let (mut stale, mut changed) = (Vec::new(), Vec::new());
        for Reading { path, digest, content } in readings {
            let is_gone = matches!(content, Content::Gone);
            let before = if is_gone { self.digests.remove(&path) } else { self.digests.insert(path, digest) };
            if before == Some(digest) && matches!(content, Content::Source(_)) {
                continue;
            }
            self.skipped.remove(&path);
            let (facts, routes) = match content {
                Content::Source(facts) => (Some(facts), Vec::new()),
                Content::Manifest(routes) => (None, routes),
                Content::Skipped(skip) => {
                    self.skipped.insert(path, skip);
                    (None, Vec::new())
                }
                Content::Gone => (None, Vec::new()),
            };
            self.catalog.put(path, facts, &mut changed);
            self.catalog.put_routes(path, routes, &mut changed);
            self.links.remove(&path);
            self.calls.remove(&path);
            self.web.take();
            stale.push(path);
        }
        if !self.askers.is_empty() {
            changed.sort_unstable();
            changed.dedup();
            changed.iter().filter_map(|key| self.askers.get(key)).for_each(|askers| stale.extend(&*askers));
        }
        stale.sort_unstable_by_key(Ustr::precomputed_hash);
        stale.dedup();
        stale
    }

    pub(crate) fn link(&mut self, paths: &[Ustr]) {
        let one = |&path: &Ustr| {
            let linked = self.catalog.files.get(&path).map(|facts| link(&self.catalog, facts));
            self.note_asked(path, linked.as_ref().map_or(&[], |(_, asked)| asked));
            (path, linked)
        };
        let linked: Vec<_> = if paths.len() < FEW {
            paths.iter().map(one).collect()
        } else {
            paths.par_iter().map(one).collect()
        };
        for (path, linked) in linked {
            match linked {
                Some((links, asked)) => {
                    self.links.insert(path, Arc::new(links));
                    self.asked.insert(path, asked.into());
                }
                None => drop(self.asked.remove(&path)),
            }
            self.web.take();
        }
    }

    fn note_asked(&self, path: Ustr, new: &[Key]) {
        let old = self.asked.get(&path).map_or(&[][..], |old| old);
        if old == new {
            return;
        }
        for key in old.iter().filter(|key| new.binary_search(key).is_err()) {
            self.askers.remove_if_mut(key, |_, askers| {
                askers.retain(|asker| *asker != path);
                askers.is_empty()
            });
        }
        for key in new.iter().filter(|key| old.binary_search(key).is_err()) {
            self.askers.entry(*key).or_default().push(path);
        }
    }

    pub(crate) fn facts(&self, path: &str) -> Option<&Facts> {
        self.catalog.files.get(&ustr::existing_ustr(path)?).map(|facts| &**facts)
    }

    /// In the order of their paths.
    pub(crate) fn files(&self) -> Vec<&Facts> {
        let mut files: Vec<&Facts> = self.catalog.files.values().map(|facts| &**facts).collect();
        files.sort_unstable_by_key(|facts| facts.path);
        files
    }

    pub(crate) fn linked<'g>(&'g self, file: &'g Facts) -> impl Iterator<Item = (&'g Reference, Link)> {
        file.references
            .iter()
            .zip(self.links.get(&file.path).into_iter().flat_map(|links| links.targets.iter().copied()))
    }

    pub(crate) fn web(&self) -> &Web {
        self.web.get_or_init(|| Arc::new(Web::of(self)))
    }
}

/// Equal graphs answer every query alike, now and after any further change.
impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        let askers = |graph: &Self| {
            let pairs = graph
                .askers
                .iter()
                .flat_map(|entry| entry.iter().map(|asker| (*entry.key(), *asker)).collect::<Vec<_>>());
            pairs.collect::<std::collections::BTreeSet<_>>()
        };
        self.catalog.files == other.catalog.files
            && (&self.links, &self.calls, &self.digests) == (&other.links, &other.calls, &other.digests)
            && (&self.skipped, &self.asked) == (&other.skipped, &other.asked)
            && askers(self) == askers(other)
    }
}

/// Leaves out each file whose text has the digest beside it.
pub(crate) fn read_changed(
    paths: &[(&str, Option<u64>)],
    stored: impl Fn(&str) -> PathBuf + Sync,
) -> Vec<Reading> {
    let read = |&(path, known): &(&str, Option<u64>)| Reading::of_file(path, &stored(path), known);
    match paths.len() < FEW {
        true => paths.iter().filter_map(read).collect(),
        false => paths.par_iter().with_max_len(4).filter_map(read).collect(),
    }
}
