//! InlineTests as a file of their own, for people to keep: the file that they ran in, without its tests.

use std::ops::Range;
use std::path::Path;

use regreen_core::{InlineTest, Result, folder_of, path_in};
use regreen_syntax::{Edit, Grammar, Kind, Node, Tree, apply};

use super::steps::{mentions, package_in};
use super::{Host, own_crate};
use crate::backend::Backend;
use crate::toolchain::backend::ToolchainBackend;

impl ToolchainBackend {
    /// The text for `path`. Each inline_test comes with its scenario's name, and all are of one file.
    pub(crate) fn as_a_file(&self, path: &Path, inline_tests: &[(&str, InlineTest)]) -> Result<String> {
        let beside = &*inline_tests[0].1.file;
        let source = self.snapshot().source(beside)?;
        let (language, stem) =
            (source.language, |it: &Path| it.file_stem().unwrap_or_default().to_string_lossy().into_owned());
        let (tree, mut own) =
            (language.parse(source.text), Vec::from_iter(inline_tests.iter().map(|(_, it)| it.clone())));
        let mut text = tree.text().to_owned();
        match Grammar::of(beside) {
            Some(Grammar::Go) => {
                let clause =
                    tree.root().children().find(|it| it.text().starts_with("package ")).map_or(0, Node::end);
                let imports = tree
                    .root()
                    .children()
                    .filter(|it| it.text().starts_with("import"))
                    .flat_map(|it| it.text().lines());
                let is_used = |it: &&str| {
                    it.contains('"')
                        && package_in(it).is_some_and(|name| own.iter().any(|it| mentions(&it.body, name)))
                };
                let used = imports
                    .filter(is_used)
                    .map(|it| format!("\nimport {}", it.trim_start_matches("import").trim()));
                text = format!("{}\n{}\n", &tree.text()[..clause], used.collect::<String>());
            }
            Some(Grammar::Java) => {
                let (old, new) = (stem(Path::new(beside)), stem(path));
                text = text.replace(&old, &new);
                own.iter_mut()
                    .flat_map(|it| it.group.first_mut())
                    .for_each(|it| *it = it.replace(&old, &new));
            }
            Some(Grammar::Rust) if let Some(name) = own_crate(&self.lab, beside) => {
                let inside = beside.rsplit_once("src/").map_or("", |(_, it)| it).trim_end_matches(".rs");
                let modules = inside
                    .split('/')
                    .filter(|it| !["lib", "mod", "tests"].contains(it))
                    .map(|it| format!("::{it}"));
                let module = format!("{name}{}::", modules.collect::<String>());
                text = format!("#[allow(unused_imports)]\nuse {module}*;\n");
                own.iter_mut().for_each(|it| {
                    (it.body, it.group) = (
                        it.body.replace("crate::", &format!("{name}::")).replace("super::", &module),
                        Vec::new(),
                    )
                });
            }
            _ => {}
        }
        // The scenarios may also be added to the old file, under their own names.
        own.iter_mut().for_each(|it| it.name += "_kept");
        let (tree, path) = (
            language.parse(text),
            &*path
                .with_extension(Path::new(beside).extension().unwrap_or_default())
                .to_string_lossy()
                .into_owned(),
        );
        let titled = |at: usize, code: &str| match code.starts_with("import ") {
            true => format!("\n{code}\n"),
            false => format!(
                "\n// {}\n{code}\n",
                inline_tests[at].0.replace(|c: char| c.is_control() || "\\\u{2028}\u{2029}".contains(c), " ")
            ),
        };
        let host = Host {
            path,
            tree: &tree,
            runtime: self.toolchain.dialect().scenario_runtime(),
            is_warm: false,
            runner: self.runner().name(),
        };
        let added = host
            .insertions(&Vec::from_iter(&own), &titled)
            .into_iter()
            .map(|it| Edit::replace(it.at..it.at, it.text));
        let mut edits: Vec<Edit> =
            tests_of(&tree).map(|it| Edit::replace(it, String::new())).chain(added).collect();
        edits.sort_by_key(|it| (it.range.start, !it.range.is_empty()));
        edits.dedup_by(|inner, outer| inner.range.start < outer.range.end);
        Ok(apply(tree.text(), &edits))
    }
}

/// Those that are whole statements, each with the white space before it.
fn tests_of(tree: &Tree) -> impl Iterator<Item = Range<usize>> {
    tree.language().tests(tree.text()).into_iter().filter(|it| !it.is_group).filter_map(|test| {
        let node = tree.covering(test.range.clone());
        let statement = node.parent().filter(|_| node.is(Kind::Call)).unwrap_or(node);
        let end = if statement.is(Kind::Evaluate) { statement.end() } else { test.range.end };
        (!node.is(Kind::Call) || statement.is(Kind::Evaluate))
            .then(|| tree.text()[..test.range.start].trim_end().len()..end)
    })
}

/// The package's folder, for a file among its sources.
pub(super) fn crate_of(file: &str) -> Option<&str> {
    file.rsplit_once("/src/").map(|(home, _)| home).or(file.starts_with("src/").then_some(""))
}

/// Where the runner would find a new file of tests. `stem` is in lower case, with underscores.
pub(crate) fn place_beside(beside: &str, stem: &str) -> String {
    let (folder, own) = (folder_of(beside), beside.rsplit('/').next().unwrap_or_default());
    let capital = |it: &str| {
        it.chars().take(1).flat_map(char::to_uppercase).chain(it.chars().skip(1)).collect::<String>()
    };
    match Grammar::of(beside) {
        Some(Grammar::Go) => path_in(folder, &format!("{stem}_spec_test.go")),
        Some(Grammar::Java) => {
            path_in(folder, &format!("Spec{}Test.java", stem.split('_').map(capital).collect::<String>()))
        }
        Some(Grammar::Rust) => {
            path_in(crate_of(beside).unwrap_or(folder_of(folder)), &format!("tests/{stem}_spec.rs"))
        }
        _ => path_in(folder, &format!("{stem}_spec.{}", own.split_once('.').map_or("js", |(_, it)| it))),
    }
}
