//! What a model is told of the sketch: the clauses that govern some code, their anchors and their prompt files.

use regreen_backend::Backend;
use regreen_backend::conventions::is_test_support;
use regreen_model::Part;
use regreen_sketch::{Clause, SKETCH};
use regreen_syntax::Kind;

use super::excerpts::{Excerpt, definition_around, tree_of};
use crate::index::Index;
use crate::models::{Privacy, fenced, plain};
use crate::stored::Rules;

/// So many are the last to be left out of a prompt. A case adds at most one.
const MOST_CLAUSES: usize = 40;
const LONGEST_ANCHOR: u32 = 40;

pub(super) fn clauses(clauses: &[&Clause], privacy: &Privacy) -> Vec<Part> {
    let heading = "The project's rules, which the code must keep to for every input";
    let part = |it: &&Clause| Part { heading, text: fenced("markdown", &it.text), rank: 1 };
    clauses.iter().filter(|_| privacy.may_send(SKETCH)).take(MOST_CLAUSES).map(part).collect()
}

/// `hidden` is a file and a symbol whose code must not be shown.
pub(super) fn anchors(
    rules: &Rules,
    clauses: &[&Clause],
    (backend, index): (&dyn Backend, &Index),
    privacy: &Privacy,
    hidden: Option<(&str, &str)>,
) -> Vec<Part> {
    let part = |site: &regreen_graph::Site| {
        let (file, name) =
            (index.relative(site.symbol.file()).filter(|_| !site.symbol.is_file())?, site.symbol.name());
        let tree = tree_of(backend, privacy, file)?;
        let node = definition_around(tree.step_at(site.position.line)?);
        let holds_it = |(path, symbol): (&str, &str)| {
            path == file
                && node
                    .descendants()
                    .any(|it| (it.is(Kind::Function) || it.is(Kind::Class)) && it.symbol() == symbol)
        };
        let last = if hidden.is_some_and(holds_it) {
            node.line()
        } else {
            node.last_line().min(node.line() + LONGEST_ANCHOR)
        };
        let import = index.graph.import_statement(site.symbol.file(), name).filter(|_| !name.contains('.'));
        let text = import.map(|it| format!("`{it}`, ")).unwrap_or_default()
            + &Excerpt::of_lines(file, &tree, node.line()..=last, "").text;
        Some(Part { heading: "Anchors: reuse these, and do not write their like again", text, rank: 2 })
    };
    rules.anchors_of(clauses).into_iter().filter_map(part).collect()
}

/// The path and the text of each file of prose that these clauses let a fixer revise.
pub(super) fn prompt_files(
    clauses: &[&Clause],
    backend: &dyn Backend,
    privacy: &Privacy,
) -> Vec<(String, String)> {
    let is_open = |path: &&String| {
        let is_guarded = is_test_support(path)
            || regreen_audit::is_manifest(path)
            || backend.settings().protect.is_match(path);
        privacy.may_send(path) && !is_guarded && regreen_syntax::any_language_of(path).is_none()
    };
    let mut paths: Vec<&String> = clauses.iter().flat_map(|it| &it.prompts).filter(is_open).collect();
    paths.sort_unstable();
    paths.dedup();
    paths
        .into_iter()
        .filter_map(|path| Some((path.clone(), String::from_utf8(backend.snapshot().content(path)?).ok()?)))
        .collect()
}

pub(super) fn prompt_file((path, text): &(String, String)) -> Part {
    let heading =
        "Prompt files, in which the project's behaviour lives: change them like source, with SEARCH blocks";
    Part { heading, text: format!("{path}\n{}", fenced("", &plain(text))), rank: 1 }
}
