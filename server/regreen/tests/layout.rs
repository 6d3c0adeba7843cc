//! The rules of the code map in docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use walkdir::WalkDir;

/// A crate may depend only on those in the rows above its own.
const LAYERS: &[&[&str]] = &[
    &["core"],
    &["syntax"],
    &["graph", "spec", "memory", "model"],
    &["search", "audit"],
    &["sketch", "workspace"],
    &["sandbox"],
    &["backend"],
    &["backends", "engine", "test-utils"],
    &["api"],
    &["lsp", "mcp", "eval"],
    &["regreen"],
];

fn server() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().into()
}

fn crates() -> Vec<String> {
    server().read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect()
}

fn dependencies_of(name: &str) -> Vec<String> {
    let manifest: toml::Table =
        fs::read_to_string(server().join(name).join("Cargo.toml")).unwrap().parse().unwrap();
    let all = manifest["dependencies"].as_table().unwrap().keys();
    all.filter_map(|it| it.strip_prefix("regreen-")).map(String::from).collect()
}

/// Each Rust file below `src` by its path from there, without its unit tests.
fn sources_of(name: &str) -> Vec<(String, String)> {
    let top = server().join(name).join("src");
    let paths = WalkDir::new(&top).sort_by_file_name().into_iter().map(|it| it.unwrap().into_path());
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
        (path.strip_prefix(&top).unwrap().to_str().unwrap().to_owned(), code)
    };
    let is_source = |path: &PathBuf| {
        path.extension().is_some_and(|it| it == "rs") && !path.iter().any(|it| it == "runtime")
    };
    paths.filter(is_source).map(read).collect()
}

/// The first name of each path that follows `prefix`, as in `crate::a::b` or `crate::{a, b::c}`.
fn names_after(prefix: &str, code: &str) -> Vec<String> {
    static NO_CODE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"//.*|"(?:[^"\\]|\\.)*""#).unwrap());
    static REST: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?:\w+|\{[^;]*\})").unwrap());
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap());
    let (code, prefix) = (NO_CODE.replace_all(code, ""), format!("{prefix}::"));
    let starts = code.match_indices(&prefix).map(|(at, _)| at).filter(|at| !code[..*at].ends_with(':'));
    let paths = starts.filter_map(|at| REST.find(&code[at + prefix.len()..]));
    paths.flat_map(|path| NAME.captures_iter(path.as_str()).map(|it| it[1].to_owned())).collect()
}

/// By each top module of a crate, the others that it imports from, also through the crate's root.
fn imports_in(sources: &[(String, String)]) -> BTreeMap<String, BTreeSet<String>> {
    let top_of = |path: &str| path.split(['/', '.']).next().unwrap().to_owned();
    let is_the_root = |path: &str| ["lib.rs", "main.rs"].contains(&path);
    let root = &sources.iter().find(|(path, _)| is_the_root(path)).unwrap().1;
    let modules: BTreeSet<String> = sources.iter().map(|(path, _)| top_of(path)).collect();
    let mut homes: BTreeMap<String, &String> = BTreeMap::new();
    for module in &modules {
        homes.extend(names_after(&format!("use {module}"), root).into_iter().map(|name| (name, module)));
    }
    homes.extend(modules.iter().map(|module| (module.clone(), module)));

    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (path, code) in sources.iter().filter(|(path, _)| !is_the_root(path)) {
        let depth = path.trim_end_matches("/mod.rs").split('/').count();
        let names =
            [names_after("crate", code), names_after(&vec!["super"; depth].join("::"), code)].concat();
        let used = names.iter().filter_map(|name| homes.get(name)).filter(|it| ***it != top_of(path));
        imports.entry(top_of(path)).or_default().extend(used.map(|it| (*it).clone()));
    }
    imports
}

/// The modules that lie on a circle or between two, each with its imports among them.
fn circles(mut imports: BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    loop {
        let imported: BTreeSet<String> = imports.values().flatten().cloned().collect();
        let before = imports.clone();
        imports.retain(|module, used| !used.is_empty() && imported.contains(module));
        let left: BTreeSet<String> = imports.keys().cloned().collect();
        imports.values_mut().for_each(|used| used.retain(|it| left.contains(it)));
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn a_crate_depends_only_on_lower_layers() {
    let layer = |name: &str| {
        LAYERS.iter().position(|it| it.contains(&name)).unwrap_or_else(|| panic!("{name} is in no layer"))
    };
    for name in crates() {
        for dependency in dependencies_of(&name) {
            assert!(layer(&dependency) < layer(&name), "{name} depends on {dependency}");
        }
    }
}

#[test]
fn the_fronts_reach_the_engine_only_through_the_api() {
    let users: Vec<String> =
        crates().into_iter().filter(|it| dependencies_of(it).contains(&"engine".into())).collect();
    assert_eq!(users, ["api"]);
}

#[test]
fn no_top_modules_import_each_other_in_a_circle() {
    let mut found: BTreeMap<_, _> =
        crates().into_iter().map(|it| (it.clone(), circles(imports_in(&sources_of(&it))))).collect();
    found.retain(|_, circles| !circles.is_empty());
    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    let sources = [
        ("lib.rs", "pub use a::{A, B};"),
        ("a.rs", "use crate::{Error, b::C};"),
        ("b/mod.rs", "use super::c::D;"),
        ("c/inner.rs", "fn f() { crate::A::new(); }"),
        ("d.rs", "use crate::a::B; // crate::d"),
    ];
    let found = circles(imports_in(&sources.map(|(path, code)| (path.to_owned(), code.to_owned()))));
    assert_eq!(Vec::from_iter(found.keys()), ["a", "b", "c"]);
}

#[test]
fn the_engine_names_no_language_and_no_runner() {
    let names = r"(?i:python|pytest|unittest|javascript|typescript|\bjava\b|\brust\b|cargo|maven|gradle|jest|mocha)|\bGo\b|\.(py|js|ts|go)\b";
    let names = Regex::new(names).unwrap();
    for (path, code) in sources_of("engine") {
        assert_eq!(names.find(&code).map(|it| it.as_str()), None, "in {path}");
    }
}
