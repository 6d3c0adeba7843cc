//! Scenarios under a toolchain. Each becomes a native test that is added to one of the project's files of tests,
//! in a trial tree only, and so has that file's imports, helpers and set-up.

mod assertions;
mod cut;
mod export;
mod inputs;
mod steps;
mod tables;

use std::sync::LazyLock;

use regex::Regex;
use regreen_core::{Action, Failure, Frame, InlineTest, Verb, digest, digest_texts, path_in};
use regreen_syntax::{Grammar, Tree};
use regreen_workspace::Change;

use super::backend::ToolchainBackend;
use super::schemata::Insertion;
use crate::backend::Backend;
use crate::lab::Lab;
use crate::worker::Mistake;

pub(crate) use cut::{Cut, cuts};
pub(crate) use export::place_beside;
pub(crate) use inputs::varied;

const HEARD: &str = "// The words are heard here.";
const HELPER: &str = "RegreenSpec";

/// How the inline_tests of one file are written.
pub(crate) struct Host<'h> {
    pub path: &'h str,
    pub tree: &'h Tree,
    /// The dialect's helper.
    pub runtime: &'static str,
    /// For a worker, whose probes hear how a scenario fails.
    pub is_warm: bool,
    /// The name of a JavaScript runner.
    pub runner: &'h str,
}

/// A scenario as a test in this file.
pub(super) fn inline_test_in(lab: &Lab, file: &str, actions: &[Action]) -> Result<InlineTest, Mistake> {
    let lacking = |_| Mistake {
        scenario: 0,
        step: 0,
        message: "the project has no file of tests that it could run in".into(),
    };
    let source = lab.snapshot().source(file).map_err(lacking)?;
    inline_test(lab, file, &source.language.parse(source.text), actions)
}

/// `tree` is that of the file. A step `it returns` without code always fails, and so tells the result.
pub(crate) fn inline_test(
    lab: &Lab,
    file: &str,
    tree: &Tree,
    actions: &[Action],
) -> Result<InlineTest, Mistake> {
    let grammar = Grammar::of(file).unwrap_or(Grammar::JavaScript);
    let mut tests = tree.language().tests(tree.text());
    tests.retain(|it| !it.is_group && grammar != Grammar::Go);
    let group = match actions.iter().position(|it| it.verb == Verb::SetUp) {
        Some(step) if grammar != Grammar::Go => {
            let is_named = |path: &[String]| actions[step].code == format!("{file}::{}", path.join("::"));
            let missing = || Mistake { scenario: 0, step, message: format!("{file} has no such test") };
            Some(tests.iter().find(|it| is_named(&it.path)).ok_or_else(missing)?)
        }
        _ if grammar.family() == Grammar::JavaScript => None,
        _ => tests.iter().min_by_key(|it| it.path.len()),
    };
    let group = group.map_or(Vec::new(), |it| it.path[..it.path.len() - 1].to_vec());
    let (imports, mut body) = steps::write(grammar, tree.text(), actions)?;
    // A library's unit tests cannot call it by its name.
    if let Some(own) = own_crate(lab, file) {
        body = body.replace(&format!("use {own}::"), "use crate::");
    }
    // Rust's tests run in the order of their names, and the project's own go first.
    let stem = match grammar {
        Grammar::Go => "TestRegreenSpec",
        Grammar::Java => "testRegreenSpec",
        Grammar::Rust => "zz_regreen_spec_",
        _ => "regreenSpec",
    };
    let name = format!("{stem}{}", digest_texts([file, &group.join("::"), &imports.join("\n"), &body]));
    Ok(InlineTest { file: file.into(), name, group, imports, body })
}

/// The name of the crate that a file among Rust's sources is a part of.
fn own_crate(lab: &Lab, file: &str) -> Option<String> {
    let home = export::crate_of(file).filter(|_| file.ends_with(".rs"))?;
    let manifest: toml::Table =
        String::from_utf8(lab.snapshot().content(&path_in(home, "Cargo.toml"))?).ok()?.parse().ok()?;
    Some(manifest.get("package")?.get("name")?.as_str()?.replace('-', "_"))
}

impl Host<'_> {
    /// `wrap` gets each piece of code with its inline_test's position.
    pub fn insertions(
        &self,
        inline_tests: &[&InlineTest],
        wrap: &dyn Fn(usize, &str) -> String,
    ) -> Vec<Insertion> {
        let (text, grammar) = (self.tree.text(), Grammar::of(self.path).unwrap_or(Grammar::JavaScript));
        if inline_tests.is_empty() {
            return Vec::new();
        }
        let clause = self.tree.root().children().find(|it| it.text().starts_with("package "));
        let (top, tests) = (clause.map_or(0, |it| it.end()), self.tree.language().tests(text));
        let (mut all, mut imported, (imports, helper)) = (Vec::new(), Vec::new(), self.helper(grammar));
        all.push(Insertion::new(top, imports));
        for (position, inline_test) in inline_tests.iter().enumerate() {
            for import in
                inline_test.imports.iter().filter(|it| !text.contains(it.trim_start_matches("import ")))
            {
                all.extend(
                    (!imported.contains(&import)).then(|| Insertion::new(top, wrap(position, import))),
                );
                imported.push(import);
            }
            let group = tests.iter().find(|it| it.is_group && it.path == inline_test.group);
            let at = group.and_then(|it| text[..it.range.end].rfind('}')).unwrap_or(text.len());
            all.push(Insertion::new(at, wrap(position, &self.test(grammar, inline_test))));
        }
        all.push(Insertion::new(text.len(), helper));
        all
    }

    /// Go and Java have one scope for all the files of a package.
    fn helper_name(&self) -> String {
        format!("{HELPER}{}", &digest(self.path.as_bytes())[..6])
    }

    /// What goes to the top of the file, and what goes to its end.
    fn helper(&self, grammar: Grammar) -> (String, String) {
        let (top, code, hear) = match grammar {
            Grammar::Go => {
                let source = self.runtime.trim_start_matches("package spec");
                let (imports, code) = source.split_at(source.find("\n)\n").map_or(0, |it| it + 3));
                (imports, code.to_owned(), "regreen_.Hear(words)")
            }
            Grammar::Java => ("\nimport java.util.*;", self.runtime.into(), "regreen.Probe.said = words;"),
            Grammar::Rust => {
                let code = self.runtime;
                (
                    "",
                    format!("#[cfg(test)]\n#[allow(warnings)]\nmod regreen_spec {{\n{code}}}\n"),
                    "regreen_probe::hear(&words);",
                )
            }
            _ => {
                let code = self.runtime.split("\nmodule.exports").next().unwrap_or_default();
                let is_a_module = self.tree.root().children().any(|it| it.is(regreen_syntax::Kind::Import));
                let definer = match self.runner {
                    _ if self.is_warm => "",
                    "Vitest" => "import { test as regreenTest } from 'vitest'\n",
                    "node:test" if is_a_module => "import { test as regreenTest } from 'node:test'\n",
                    "node:test" => {
                        "function regreenTest(name, body) { require('node:test').test(name, body) }\n"
                    }
                    _ => {
                        "function regreenTest(name, body) { (globalThis.it ?? globalThis.test)(name, body) }\n"
                    }
                };
                let top =
                    if grammar == Grammar::JavaScript || self.is_warm { "" } else { "// @ts-nocheck\n" };
                (top, format!("{definer}{code}"), "globalThis.process.__regreen.hear(words)")
            }
        };
        let code = if self.is_warm {
            code.replace(HEARD, hear)
        } else {
            code.lines().filter(|it| it.trim() != HEARD).flat_map(|it| [it, "\n"]).collect()
        };
        (top.into(), format!("\n{}", code.replace(HELPER, &self.helper_name())))
    }

    fn test(&self, grammar: Grammar, InlineTest { name, group, body, .. }: &InlineTest) -> String {
        let (helper, text) = (self.helper_name(), self.tree.text());
        match grammar {
            Grammar::Go => {
                let known = if self.is_warm {
                    format!("\nfunc init() {{ regreen_.Tests[\"{name}\"] = {name} }}")
                } else {
                    String::new()
                };
                format!(
                    "func {name}(t *regreenspec.T) {{\n\tregreenSpec := new({helper})\n\tregreenSpec.run(t, func() {{\n{body}\t}})\n}}{known}"
                )
            }
            Grammar::Java => {
                let annotation = match () {
                    _ if text.contains("org.junit.jupiter") => "@org.junit.jupiter.api.Test\n",
                    _ if text.contains("@Test") || text.contains("org.junit.Test") => "@org.junit.Test\n",
                    _ => "",
                };
                format!(
                    "{annotation}public void {name}() {{\n    {helper}.run(regreenSpec -> {{\n{body}    }});\n}}"
                )
            }
            Grammar::Rust => {
                // A worker takes a test that runs no probe for a missing one.
                let begin = if self.is_warm { "regreen_probe::hit((1 << 20) - 1);" } else { "" };
                let outside = "super::".repeat(group.len());
                format!(
                    "#[test]\n#[allow(warnings)]\nfn {name}() {{{begin}\n    {outside}regreen_spec::run(|regreen| {{\n{body}        regreen.end()\n    }});\n}}"
                )
            }
            _ => {
                let definer = match self.is_warm {
                    true => {
                        format!("globalThis.process.__regreen.apiOf({}).test", serde_json::json!(self.path))
                    }
                    false => "regreenTest".into(),
                };
                format!(";{definer}('{name}', () => {helper}(async (regreenSpec) => {{\n{body}}}))")
            }
        }
    }
}

impl ToolchainBackend {
    /// `changes`, with these inline_tests in their files.
    pub(crate) fn with_inline_tests(
        &self,
        mut changes: Vec<Change>,
        inline_tests: &[&InlineTest],
    ) -> Vec<Change> {
        let mut inline_tests = inline_tests.to_vec();
        inline_tests.sort_by_key(|it| (&it.file, &it.name));
        inline_tests.dedup();
        for own in inline_tests.chunk_by(|a, b| a.file == b.file) {
            let path = &*own[0].file;
            let changed = changes.iter().rfind(|it| it.path == path).map(|it| it.content.clone());
            let text =
                changed.or_else(|| self.snapshot().content(path)).and_then(|it| String::from_utf8(it).ok());
            let Some(tree) = self.snapshot().language_of(path).zip(text).map(|(it, text)| it.parse(text))
            else {
                continue;
            };
            let host = Host {
                path,
                tree: &tree,
                runtime: self.toolchain.dialect().scenario_runtime(),
                is_warm: false,
                runner: self.runner().name(),
            };
            let all = host.insertions(own, &|_, code| format!("\n{code}\n"));
            changes.retain(|it| it.path != path);
            changes.push(Change {
                path: path.into(),
                content: Insertion::apply(tree.text(), 0..tree.text().len(), all).into(),
            });
        }
        changes
    }
}

/// How a scenario fails, by its own words. `file` is that of its id, and a step's line there is its position plus 1.
pub(crate) fn failure_in(words: &str, file: &str) -> Option<Failure> {
    static SAID: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"scenario step (\d+): (\w*): ?(.*)").expect("it is valid"));
    let found = SAID.captures(words)?;
    let frames = vec![Frame { file: file.into(), line: found[1].parse::<u32>().ok()? + 1 }];
    let is_undefined = &found[2] == "ReferenceError";
    let kind = if is_undefined { "NameError" } else { &found[2] }.into();
    Some(Failure {
        kind,
        message: found[3].trim_end().into(),
        frames,
        cause: None,
        clues: Default::default(),
    })
}
