//! One test binary for each package, with each variant at its site, or as a closure in its function.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use regreen_backend::{
    Call, Dialect, Fault, Harness, Insertion, Is, Outcome, Servers, TestRequest, Variant, WorkDir,
};
use regreen_core::{Error, Result, below, folder_of, parts, path_in, words_in};
use regreen_syntax::{Kind, Node, Role};
use regreen_workspace::Change;

use super::{Go, import_path, package, sites};

const RUNTIME: [(&str, &str); 2] =
    [("probe.go", include_str!("runtime/probe.go")), ("force.go", include_str!("runtime/force.go"))];
const SERVE: &str = include_str!("runtime/serve.go");
/// As files import it, until the module's path is put in front.
const IMPORTED: &str = "regreen_ \"regreenprobe\"";
/// Begins each function that takes a test.
const GUARD: &str = "defer regreen_.Guard();";

pub(super) struct GoDialect;

pub(super) struct GoHarness {
    module: String,
    /// The modules that lie inside it.
    others: Vec<String>,
    import: String,
    /// The name of the package in each folder whose tests it runs.
    packages: BTreeMap<String, String>,
    /// The test files that it runs, and each word in them.
    served: Vec<String>,
    served_names: HashSet<String>,
    build: Call,
    servers: Servers,
}

impl Dialect for GoDialect {
    fn probe(&self, number: usize, is_in_a_test: bool) -> String {
        format!("regreen_.{}({number});", if is_in_a_test { "Step" } else { "Hit" })
    }

    fn prepare(&self, file: Node, path: &str, _: bool) -> Vec<Insertion> {
        let clause = file.children().find(|it| it.text().starts_with("package"));
        let mut all = vec![Insertion::new(clause.map_or(0, Node::end), format!("; import {IMPORTED}"))];
        let takes_a_test = |it: &Node| {
            it.child(Role::Parameters)
                .is_some_and(|it| it.text().ends_with("*testing.T)") && !it.text().contains(','))
        };
        for test in file
            .descendants()
            .filter(|it| path.ends_with("_test.go") && matches!(it.kind(), Kind::Function | Kind::Lambda))
            .filter(takes_a_test)
        {
            all.extend(test.child(Role::Body).map(|body| Insertion::first(body.start() + 1, GUARD)));
            let name =
                test.child(Role::Name).filter(|_| test.text().starts_with("func Test")).map(Node::text);
            all.extend(name.map(|name| {
                Insertion::new(file.end(), format!("\nfunc init() {{ regreen_.Tests[\"{name}\"] = {name} }}"))
            }));
        }
        all
    }

    fn scenario_runtime(&self) -> &'static str {
        include_str!("runtime/spec.go")
    }

    fn forced(&self, expression: &str, terms: &[String], is_a_condition: bool) -> Vec<String> {
        let terms = String::from_iter(terms.iter().map(|it| format!("regreen_.Show({it}),")));
        let types = if is_a_condition { &["Bool"][..] } else { &["Int", "Int64", "Float64", "Bool"] };
        types.iter().map(|it| format!("regreen_.{it}([]string{{{terms}}}, {expression})")).collect()
    }

    fn switch(&self, function: Node, variants: &[Variant]) -> Vec<Insertion> {
        let Some(body) = function.child(Role::Body) else { return Vec::new() };
        let result = function.child(Role::Type).map_or("", Node::text);
        let (before, after) = if result.is_empty() { ("", "; return") } else { ("return ", "") };
        let case = |it: &Variant| {
            it.marked(&format!("case {}: {before}func() {result} {}(){after}", it.candidate, it.body))
        };
        vec![Insertion::first(
            body.start() + 1,
            format!("switch regreen_.Candidate {{{}}};", variants.iter().map(case).collect::<String>()),
        )]
    }

    fn site(&self, old: Node, new: Node) -> Option<[Range<usize>; 2]> {
        sites::site(old, new)
    }

    fn switch_a_site(&self, old: Node, variants: &[Variant]) -> [String; 2] {
        sites::switch(old, variants)
    }
}

impl GoHarness {
    pub fn new(go: &Go, dir: &WorkDir, files: &[String]) -> Self {
        let module = files.first().and_then(|it| dir.home_of(it, "go.mod")).unwrap_or_default();
        let manifests = dir.lab.snapshot().files().filter_map(|(path, _)| path.strip_suffix("/go.mod"));
        let named = |file: &String| {
            let name = dir
                .text(file)
                .lines()
                .find_map(|it| it.strip_prefix("package "))?
                .split_whitespace()
                .next()?
                .to_owned();
            (dir.home_of(file, "go.mod") == Some(module)).then(|| (folder_of(file).to_owned(), name))
        };
        let tags = go.arguments.iter().enumerate().filter(|(at, it)| {
            it.starts_with("-tags") || at.checked_sub(1).is_some_and(|it| go.arguments[it] == "-tags")
        });
        let texts = Vec::from_iter(files.iter().map(|it| dir.text(it)));
        Self {
            module: module.into(),
            others: manifests.filter(|it| below(it, module).is_some()).map(String::from).collect(),
            import: format!("regreen_ \"{}/regreenprobe\"", import_path(dir, module)),
            packages: files.iter().filter_map(named).collect(),
            served: files.to_vec(),
            served_names: texts.iter().flat_map(|it| words_in(it)).map(String::from).collect(),
            build: go
                .call(dir, module)
                .args(["-c", "-vet=off", "-ldflags=-s -w", "-gcflags=-N -l -e -dwarf=false"])
                .args(tags.map(|(_, it)| it)),
            servers: Servers::default(),
        }
    }

    fn binary(&self, dir: &WorkDir, folder: &str) -> Option<std::path::PathBuf> {
        Some(dir.tree.kept.join(format!("{}.test", self.packages.keys().position(|it| it == folder)?)))
    }
}

impl Harness for GoHarness {
    fn covers(&self, path: &str) -> bool {
        let is_built = !path.ends_with("_test.go") || self.packages.contains_key(folder_of(path));
        is_built
            && below(path, &self.module).is_some_and(|it| !it.starts_with("vendor/"))
            && !self.others.iter().any(|it| below(path, it).is_some())
    }

    fn support(&self) -> Vec<Change> {
        let serve = |(folder, name): (&String, &String)| Change {
            path: path_in(folder, "regreen_serve_test.go"),
            content: SERVE.replacen("served", name, 1).replacen(IMPORTED, &self.import, 1).into(),
        };
        let runtime = |(name, text): (&str, &str)| Change {
            path: path_in(&self.module, &format!("regreenprobe/{name}")),
            content: text.into(),
        };
        self.packages.iter().map(serve).chain(RUNTIME.map(runtime)).collect()
    }

    fn finish(&self, path: &str, text: String) -> String {
        let text = text.replacen(IMPORTED, &self.import, 1);
        let is_unserved = path.ends_with("_test.go") && !self.served.iter().any(|it| it == path);
        if is_unserved { without_other_tests(&text, &self.served_names) } else { text }
    }

    fn build(&mut self, dir: &WorkDir, _: &[Change]) -> Result<Vec<Fault>> {
        self.servers.clear();
        for folder in self.packages.keys() {
            let call = self
                .build
                .clone()
                .args(["-o"])
                .args(self.binary(dir, folder))
                .args([package(&self.module, folder)]);
            let (false, lines) = dir.build(&call)? else { continue };
            let fault = |line: &String| {
                let mut fields = line.splitn(4, ':');
                Some(Fault {
                    path: dir.relative(&self.module, fields.next()?)?,
                    line: fields.next()?.parse().ok()?,
                    related: Vec::new(),
                    words: fields.last().unwrap_or_default().trim().into(),
                })
            };
            let faults =
                first_hand(lines.iter().filter(|it| !it.starts_with('\t')).filter_map(fault).collect());
            return if faults.is_empty() {
                Err(Error::Runner { problem: "could not build the tests".into(), output: lines.join("\n") })
            } else {
                Ok(faults)
            };
        }
        Ok(Vec::new())
    }

    fn run(&mut self, dir: &WorkDir, trial: &TestRequest) -> Result<Outcome> {
        let (file, name) = parts(trial.test);
        let Some(binary) = self.binary(dir, folder_of(file)) else {
            return Ok(Outcome { is: Is::Missing, ..Outcome::default() });
        };
        let start = || dir.serve(&Call::new(binary, folder_of(file)).args(["-test.run=^TestRegreenServe$"]));
        self.servers.ask(dir, folder_of(file), name, trial, start)
    }

    fn restart(&mut self) {
        self.servers.clear();
    }
}

/// Puts a panic at the start of each test that is not named, since the compiler makes no code for what follows one.
fn without_other_tests(text: &str, named: &HashSet<String>) -> String {
    let cut_short = |line: &str| match line.strip_prefix("func ").and_then(|it| words_in(it).next()) {
        Some(name) if line.starts_with("func Test") && !named.contains(name) => {
            line.replacen(GUARD, &format!("{GUARD}panic(0);"), 1)
        }
        _ => line.into(),
    };
    text.split_inclusive('\n').map(cut_short).collect()
}

/// After a syntax error the parser may lose its place, and then objects to each variant that follows in the file.
fn first_hand(mut faults: Vec<Fault>) -> Vec<Fault> {
    const LOST: [&str; 3] =
        ["method has no receiver", "after top level declaration", "outside function body"];
    let (mut begun, mut lost) = (BTreeSet::new(), BTreeSet::new());
    faults.retain(|it| {
        if !begun.insert(it.path.clone()) && LOST.iter().any(|words| it.words.contains(words)) {
            lost.insert(it.path.clone());
        }
        !lost.contains(&it.path)
    });
    faults
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tests_that_no_served_file_names_are_cut_short() {
        let text = ["TestServed", "TestOther", "helper"]
            .map(|it| format!("func {it}(t *testing.T) {{{GUARD}\n}}\n"));
        let shorter = without_other_tests(&text.concat(), &HashSet::from(["TestServed".into()]));
        assert_eq!(shorter, [&*text[0], &text[1].replace("();", "();panic(0);"), &text[2]].concat());
    }

    #[test]
    fn what_follows_from_a_syntax_error_blames_no_other_variant() {
        let faults = [
            ("a.go", 3, "syntax error: unexpected name format, expected )"),
            ("a.go", 9, "method has no receiver"),
            ("a.go", 9, "syntax error: unexpected {, expected name"),
            ("b.go", 4, "syntax error: unexpected )"),
        ];
        let fault = |(path, line, words): (&str, usize, &str)| Fault {
            path: path.into(),
            line,
            related: Vec::new(),
            words: words.into(),
        };
        assert_eq!(Vec::from_iter(first_hand(faults.map(fault).into()).iter().map(|it| it.line)), [3, 4]);
    }
}
