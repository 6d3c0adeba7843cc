//! What `go.mod`, `Cargo.toml`, `package.json` and `tsconfig.json` say about where an import leads.

use regreen_syntax::Grammar;
use serde_json::Value as Json;

use crate::paths::{folder_of, joined, name_of};

pub(crate) const NAMES: &[&str] = &["go.mod", "Cargo.toml", "package.json", "tsconfig.json", "jsconfig.json"];

/// Imports that match `pattern` lead to `target`. Each may hold one `*`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Route {
    pub family: Grammar,
    pub pattern: String,
    pub target: String,
    /// It holds only for files below its manifest.
    pub is_private: bool,
}

pub fn is_manifest(path: &str) -> bool {
    NAMES.contains(&name_of(path))
}

/// A manifest that cannot be read gives no routes: its own tool will say what is wrong with it.
pub(crate) fn routes(path: &str, text: &str) -> Vec<Route> {
    let (folder, text) = (folder_of(path), text.trim_start_matches('\u{feff}'));
    let json = || json5::from_str::<Json>(text).ok();
    let (family, is_private, pairs) = match name_of(path) {
        "go.mod" => (Grammar::Go, false, go_module(text)),
        "Cargo.toml" => (Grammar::Rust, false, cargo_library(text)),
        "package.json" => (Grammar::JavaScript, false, json().and_then(|json| npm_package(&json))),
        _ => (Grammar::JavaScript, true, json().map(|json| compiler_paths(&json["compilerOptions"]))),
    };
    let route = |(pattern, target): (String, String)| Route {
        family,
        pattern,
        target: joined(folder, &target),
        is_private,
    };
    pairs.into_iter().flatten().map(route).collect()
}

impl Route {
    pub fn follow(&self, specifier: &str) -> Option<String> {
        let Some((before, after)) = self.pattern.split_once('*') else {
            return (specifier == self.pattern).then(|| self.target.clone());
        };
        Some(self.target.replacen('*', specifier.strip_prefix(before)?.strip_suffix(after)?, 1))
    }
}

type Pairs = Vec<(String, String)>;

fn go_module(text: &str) -> Option<Pairs> {
    let name = text.lines().find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next())?;
    let name = name.trim_matches('"');
    Some(vec![(name.into(), ".".into()), (format!("{name}/*"), "*".into())])
}

fn cargo_library(text: &str) -> Option<Pairs> {
    let manifest: toml::Table = text.parse().ok()?;
    let setting = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
    let name = setting("lib", "name").or(setting("package", "name"))?.replace('-', "_");
    Some(vec![(name, setting("lib", "path").unwrap_or("src/lib.rs").into())])
}

/// The declared entry is often build output, which is not indexed, so the usual sources stand behind it.
fn npm_package(package: &Json) -> Option<Pairs> {
    let name = package["name"].as_str()?;
    let mut pairs = Pairs::new();
    let mut add = |subpath: &str, target: &Json| {
        pairs.extend(
            targets(target).into_iter().map(|target| (format!("{name}{subpath}"), target.to_owned())),
        );
    };
    add("", &package["source"]);
    match package["exports"].as_object().filter(|exports| exports.keys().all(|key| key.starts_with('.'))) {
        Some(exports) => exports.iter().for_each(|(subpath, target)| add(&subpath[1..], target)),
        None => add("", &package["exports"]),
    }
    ["module", "main"].into_iter().for_each(|field| add("", &package[field]));
    let usual = [("", "src/index"), ("", "index"), ("/*", "*"), ("/*", "src/*")];
    usual.into_iter().for_each(|(subpath, target)| add(subpath, &target.into()));
    Some(pairs)
}

/// The paths of an export under all its conditions.
fn targets(export: &Json) -> Vec<&str> {
    match export {
        Json::Object(conditions) => conditions.values().flat_map(targets).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

fn compiler_paths(options: &Json) -> Pairs {
    let base = options["baseUrl"].as_str();
    let mut pairs = Pairs::new();
    for (pattern, targets) in options["paths"].as_object().into_iter().flatten() {
        let targets = targets.as_array().into_iter().flatten().filter_map(Json::as_str);
        pairs.extend(targets.map(|target| (pattern.clone(), format!("{}/{target}", base.unwrap_or(".")))));
    }
    pairs.extend(base.map(|base| ("*".into(), format!("{base}/*"))));
    pairs
}
