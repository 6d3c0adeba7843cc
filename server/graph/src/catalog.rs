//! Every file's facts, arranged for the questions that linking asks.

use std::collections::BTreeMap;
use std::sync::Arc;

use regreen_syntax::Grammar;
use rustc_hash::{FxHashMap, FxHashSet};
use ustr::{Ustr, UstrMap};

use crate::facts::Facts;
use crate::key::Key;
use crate::manifest::Route;
use crate::paths::{closeness, folder_of, folders_above, is_within, name_of};
use crate::publish::differences;

#[derive(Clone, Default)]
pub(crate) struct Catalog {
    pub files: UstrMap<Arc<Facts>>,
    /// By name: Python's modules without their `.py` and the folders above them, each with its count of files.
    stems: UstrMap<BTreeMap<Ustr, u32>>,
    /// Files by unit and name, sorted.
    shared: FxHashMap<(Ustr, Ustr), Vec<Ustr>>,
    routes: BTreeMap<Ustr, Vec<Route>>,
}

/// Reads the catalog for one file, and keeps the key of every question.
pub(crate) struct Reader<'g> {
    catalog: &'g Catalog,
    own: Ustr,
    pub asked: FxHashSet<Key>,
}

impl Catalog {
    /// Sets or removes a file's facts, and adds to `changed` the keys whose answers differ now.
    pub fn put(&mut self, path: Ustr, new: Option<Arc<Facts>>, changed: &mut Vec<Key>) {
        let old = match &new {
            Some(facts) => self.files.insert(path, Arc::clone(facts)),
            None => self.files.remove(&path),
        };
        let (old, new) = (old.as_deref(), new.as_deref());
        let [before, after] = [old, new].map(|facts| facts.map_or(&[][..], |facts| &facts.published));
        changed.extend(differences(before, after));
        if old.map(|facts| (facts.unit, &facts.shared)) != new.map(|facts| (facts.unit, &facts.shared)) {
            self.reshare(path, old, new);
        }
        if let Some(module) = path.as_str().strip_suffix(".py").filter(|_| old.is_some() != new.is_some()) {
            self.count_stems(module, if new.is_some() { 1 } else { -1 }, changed);
        }
    }

    pub fn put_routes(&mut self, manifest: Ustr, routes: Vec<Route>, changed: &mut Vec<Key>) {
        let old = self.routes.remove(&manifest).unwrap_or_default();
        changed.extend((old != routes).then_some(Key::MANIFESTS));
        self.routes.extend((!routes.is_empty()).then_some((manifest, routes)));
    }

    fn reshare(&mut self, path: Ustr, old: Option<&Facts>, new: Option<&Facts>) {
        let [old, new] = [old, new]
            .map(|facts| facts.into_iter().flat_map(|f| f.shared.iter().map(|&name| (f.unit, name))));
        for key in old {
            if self.shared.get_mut(&key).is_some_and(|files| {
                files.retain(|file| *file != path);
                files.is_empty()
            }) {
                self.shared.remove(&key);
            }
        }
        for key in new {
            let files = self.shared.entry(key).or_default();
            files.insert(files.partition_point(|file| *file < path), path);
        }
    }

    fn count_stems(&mut self, module: &str, change: i32, changed: &mut Vec<Key>) {
        for path in [module].into_iter().chain(folders_above(module)) {
            let (stem, path) = (Ustr::from(name_of(path)), Ustr::from(path));
            let paths = self.stems.entry(stem).or_default();
            let before = paths.remove(&path).unwrap_or(0);
            let after = before.saturating_add_signed(change);
            paths.extend((after > 0).then_some((path, after)));
            changed.extend((before == 0 || after == 0).then(|| Key::stem(stem)));
        }
    }
}

impl<'g> Reader<'g> {
    pub fn new(catalog: &'g Catalog, own: Ustr) -> Self {
        Self { catalog, own, asked: FxHashSet::default() }
    }

    pub fn file(&mut self, path: &str) -> Option<&'g Facts> {
        self.asked.insert(Key::path(path));
        self.catalog.files.get(&ustr::existing_ustr(path)?).map(|facts| &**facts)
    }

    /// Python's modules, without `.py`, and folders that have this name.
    pub fn stems(&mut self, name: &str) -> impl Iterator<Item = &'static str> + use<'g> {
        let name = Ustr::from(name);
        self.asked.insert(Key::stem(name));
        self.catalog.stems.get(&name).into_iter().flat_map(BTreeMap::keys).map(Ustr::as_str)
    }

    /// The files of a unit that define or extend a name.
    pub fn sharing(&mut self, unit: Ustr, name: Ustr) -> impl Iterator<Item = &'g Facts> + use<'g> {
        self.asked.insert(Key::shared(unit, name));
        let catalog = self.catalog;
        catalog
            .shared
            .get(&(unit, name))
            .into_iter()
            .flatten()
            .filter_map(|path| catalog.files.get(path))
            .map(|f| &**f)
    }

    /// Where the manifests say that an import leads: the nearest and most exact first.
    pub fn routes(&mut self, from: &Facts, specifier: &str) -> Vec<String> {
        self.asked.insert(Key::MANIFESTS);
        let family: Grammar = from.grammar.family();
        let mut found = Vec::new();
        for (manifest, routes) in &self.catalog.routes {
            let applies = |route: &&Route| {
                route.family == family && (!route.is_private || is_within(&from.path, folder_of(manifest)))
            };
            for route in routes.iter().filter(applies) {
                let rank =
                    || (route.pattern.find('*').unwrap_or(usize::MAX), closeness(manifest, &from.path));
                found.extend(route.follow(specifier).map(|target| (rank(), target)));
            }
        }
        found.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        found.into_iter().map(|(_, target)| target).collect()
    }

    /// Notes that the answer rests on what a file defines under a name.
    pub fn rely_on_name(&mut self, file: &Facts, name: Ustr) {
        if file.path != self.own {
            self.asked.insert(Key::name(file.path, name));
        }
    }

    pub fn rely_on_wildcards(&mut self, file: &Facts) {
        if file.path != self.own {
            self.asked.insert(Key::wildcards(file.path));
        }
    }
}
