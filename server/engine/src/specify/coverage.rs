//! From the lines that scenarios ran to the functions that a spec watches.

use std::collections::{BTreeMap, BTreeSet};

use regreen_backend::Backend;
use regreen_core::{Lines, Place, function_of};
use regreen_spec::Watched;
use regreen_syntax::{Kind, language_of};

const MOST_FILES: usize = 20;
const MOST_FUNCTIONS: usize = 100;

pub(super) fn is_source(path: &str) -> bool {
    language_of(path).is_some_and(|it| !it.is_test_path(path))
}

/// Those of the project's source.
pub(super) fn functions_in<'l>(
    backend: &dyn Backend,
    ran: impl IntoIterator<Item = &'l Lines>,
) -> Vec<Watched> {
    let mut by_file: BTreeMap<&str, BTreeSet<u32>> = BTreeMap::new();
    for (file, lines) in ran.into_iter().flatten().filter(|(file, _)| is_source(file)) {
        by_file.entry(file).or_default().extend(lines.keys());
    }
    let mut functions = Vec::new();
    for (file, lines) in by_file.into_iter().take(MOST_FILES) {
        let Ok(source) = backend.snapshot().source(file) else { continue };
        let tree = source.language.parse(source.text);
        let inside = lines.into_iter().filter_map(|line| tree.step_at(line)?.enclosing(Kind::Function));
        let symbols: BTreeSet<String> = inside.map(|function| function.symbol()).collect();
        functions.extend(symbols.iter().take(MOST_FUNCTIONS).map(|symbol| Watched::new(file, &tree, symbol)));
    }
    functions
}

pub(super) fn watched(backend: &dyn Backend, places: &[Place]) -> Vec<Watched> {
    let of_one_file = |places: &[Place]| {
        let source = backend.snapshot().source(&places[0].file).ok()?;
        let tree = source.language.parse(source.text);
        Some(places.iter().map(|place| Watched::new(&place.file, &tree, &place.name)).collect::<Vec<_>>())
    };
    places.chunk_by(|a, b| a.file == b.file).filter_map(of_one_file).flatten().collect()
}

/// Where a test's function is defined, by its id.
pub(super) fn place_of(test: &str) -> Option<Place> {
    let (file, name) = function_of(test).split_once("::")?;
    Some(Place { file: file.into(), name: name.replace("::", ".") })
}
