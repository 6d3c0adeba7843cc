//! What a path says about a file.

use std::path::Path;

use regreen_audit::{is_manifest, out_of_scope};
use regreen_core::folder_of;
use regreen_syntax::{Grammar, PYTHON, any_language_of, language_of};

/// Whether it is a test, the tests' data, or a file that may hold the runner's settings.
pub fn is_test_support(path: &str) -> bool {
    out_of_scope(path).is_some() || ["pyproject.toml", "setup.cfg"].iter().any(|name| path.ends_with(name))
}

/// A file in no known language counts as a test where a Python file would.
pub fn is_a_test(path: &str) -> bool {
    any_language_of(path).unwrap_or(PYTHON).is_test_path(path)
}

pub fn may_hold_tests(path: &str) -> bool {
    language_of(path).is_some_and(|it| it.keeps_tests_in_the_source() || is_a_test(path))
}

/// The files that may set up the tests of `file` without being imported by it, the nearest first.
pub fn hook_files(file: &str) -> impl Iterator<Item = String> {
    Path::new(file).ancestors().skip(1).map(|it| it.join("conftest.py").to_string_lossy().into_owned())
}

/// Whether each test in the file is a function with a name. Elsewhere a test is often a callback, which the graph
/// gives to its file.
pub fn has_named_tests(file: &str) -> bool {
    Grammar::of(file) == Some(Grammar::Python)
}

/// Whether the usual test command takes every file of tests, so that one which is missing has skipped itself.
pub fn is_always_collected(file: &str) -> bool {
    Grammar::of(file) == Some(Grammar::Python)
}

/// The words with which a command could name a program.
pub fn names_in_a_command(path: &str) -> Vec<String> {
    let name = path.rsplit('/').next().unwrap_or(path).to_owned();
    [name].into_iter().chain(module_of(path).map(|it| it.trim_end_matches(".__main__").into())).collect()
}

/// The dotted name by which a file is imported, in a language that imports by such names.
pub fn module_of(path: &str) -> Option<String> {
    let stem = path.strip_suffix(".py")?;
    Some(stem.trim_start_matches("src/").trim_end_matches("/__init__").replace('/', "."))
}

/// The word that an import of this file holds.
pub fn imported_name(path: &str) -> &str {
    path.trim_end_matches(".py").trim_end_matches("/__init__").rsplit('/').next().unwrap_or_default()
}

/// The language's name after the fence of a Markdown code block.
pub fn fence_name(path: &str) -> &str {
    path.rsplit('.').next().filter(|it| *it != "py").unwrap_or("python")
}

pub fn is_a_document(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_a_page =
        [".md", ".rst", ".adoc"].iter().any(|it| name.ends_with(it)) && !path.contains("templates/");
    is_a_page
        || ["README", "CHANGELOG", "LICENSE", ".git"].iter().any(|it| name.starts_with(it))
        || path.starts_with(".github/")
}

pub fn is_a_template(path: &str) -> bool {
    const ENDINGS: &str =
        "html htm j2 jinja jinja2 tmpl tpl gohtml hbs handlebars mustache ejs pug njk liquid tera ftl vm";
    path.contains("templates/")
        || path.rsplit_once('.').is_some_and(|(_, own)| ENDINGS.split(' ').any(|it| it == own))
}

/// Whether a file holds an application's data, templates, queries or settings, and nothing that a tool reads.
pub fn is_data(path: &str) -> bool {
    const ENDINGS: &str = "json yaml yml toml ini cfg conf properties xml csv tsv txt sql graphql gql po";
    const TOOLS: &str = "package tsconfig jsconfig jest vitest mocha babel swc nest-cli deno turbo nx lerna pnpm \
        cargo rust-toolchain clippy pom gradle settings.xml pyproject setup. pytest tox";
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let has_the_ending = name.rsplit_once('.').is_some_and(|(_, own)| ENDINGS.split(' ').any(|it| it == own));
    (has_the_ending || is_a_template(path))
        && !path.split('/').any(|it| it.starts_with('.'))
        && !TOOLS.split(' ').any(|it| name.starts_with(it))
        && !is_manifest(path)
        && out_of_scope(path).is_none()
}

/// What a keyword of a query or a template is often written in the place of.
pub fn words_mistaken_for(path: &str, word: &str) -> Vec<String> {
    const OF_QUERIES: [&[&str]; 4] = [&["and", "or"], &["<", "<="], &[">", ">="], &["inner", "left"]];
    const OF_TEMPLATES: [&[&str]; 2] =
        [&["endif", "endfor", "endblock", "endwith"], &["elif", "elseif", "elsif"]];
    let groups = match () {
        _ if path.ends_with(".sql") => &OF_QUERIES[..],
        _ if is_a_template(path) => &OF_TEMPLATES,
        _ => &[],
    };
    let lower = word.to_lowercase();
    let others =
        groups.iter().filter(|it| it.contains(&&*lower)).flat_map(|it| it.iter()).filter(|it| **it != lower);
    others.map(|it| if word == lower { (*it).into() } else { it.to_uppercase() }).collect()
}

pub fn is_a_snapshot(path: &str) -> bool {
    [".snap", ".ambr", ".golden"].iter().any(|it| path.ends_with(it)) || path.contains("__snapshots__/")
}

/// Whether it serves a project's makers, and is no part of what its tests judge.
pub fn is_a_tool(path: &str) -> bool {
    const FOLDERS: &str = "docs doc examples example scripts tools benchmarks benchmark bench benches fuzz";
    let top = path.split_once('/').map_or("", |(top, _)| top);
    FOLDERS.split(' ').any(|it| it == top) || ["setup.py", "build.rs"].contains(&path)
}

/// Whether a manifest with a runner's settings also says how to compile the code.
pub fn is_needed_to_build(path: &str) -> bool {
    ["Cargo.toml", "pom.xml"].iter().any(|it| path.ends_with(it))
}

/// Whether a file of tests is, or belongs to, what a runner names as not building or loading.
pub fn lies_in_the_unbuilt(file: &str, unbuilt: &str) -> bool {
    let is_built_by_folder = Grammar::of(file) == Some(Grammar::Go) || unbuilt.ends_with("conftest.py");
    let folder = if Grammar::of(unbuilt).is_some() { folder_of(unbuilt) } else { unbuilt };
    file == unbuilt
        || file.starts_with(&format!("{unbuilt}/"))
        || (is_built_by_folder && folder_of(file) == folder)
}
