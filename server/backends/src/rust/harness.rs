//! The project's own test binaries, built with a crate of probes, and with each variant beside its function.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::sync::LazyLock;

use regex::Regex;
use regreen_backend::{
    Call, Dialect, Fault, Harness, Insertion, Is, Outcome, Servers, TestRequest, Variant, WorkDir,
};
use regreen_core::{Error, Result, digest, parts, words_in};
use regreen_syntax::{Kind, Node, Role};
use regreen_workspace::Change;

use super::Cargo;
use super::output::{binary_in, error_in, related_lines};
use super::targets::Target;
use crate::rust::stamps;

const PROBE: &str = include_str!("runtime/probe.rs");
/// Cargo calls it for the workspace's own crates, and keeps what it builds apart from their plain builds. Optimising
/// would cost each batch more than it saves, and Cargo leaves it unsaid that an optimised build has no debug assertions.
const WRAPPER: &str = r#"#!/bin/sh
case "$*" in *debug-assertions=*) ;; *opt-level=*) set -- "$@" -C debug-assertions=off ;; esac
exec "$@" --extern "regreen_probe=${0%/*}/libregreen_probe.rlib" -L "dependency=${0%/*}" \
    --cap-lints allow -C debuginfo=0 -C opt-level=0
"#;
/// A site is switched alone where the rest of its function has at least so many bytes.
const LEAST_SPARED: usize = 500;

pub(super) struct RustDialect;

pub(super) struct RustHarness {
    /// By test file.
    targets: HashMap<String, Option<Target>>,
    /// By a crate's first file.
    binaries: HashMap<String, String>,
    build: Call,
    servers: Servers,
}

fn head<'t>(function: Node<'t>) -> &'t str {
    &function.tree().text()
        [function.start()..function.child(Role::Parameters).map_or(function.start(), Node::start)]
}

/// Where a block's statements may begin: its `#![…]` must come first.
fn past_the_inner_attributes(block: &str) -> usize {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\{((\s|//.*)*#!\[[^\]]*\])*").expect("it is valid"));
    OPENING.find(block).map_or(0, |it| it.end())
}

/// A block, a condition, or a value that is stored, returned, matched or dropped.
fn is_a_site(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    let is_a_condition = node.role() == Role::Condition;
    let is_matched = ["match ", "let "].iter().any(|it| parent.text().starts_with(it));
    let is_in_its_place = match node.kind() {
        // The block of a `let … else` must be seen never to end.
        Kind::Block => {
            node.has_braces() && !matches!(parent.kind(), Kind::Function | Kind::Class | Kind::Assign)
        }
        kind if !kind.is_expression() => false,
        // Its later use may give such a variable its type, which one variant would then settle for all.
        _ if parent.text().starts_with("let mut ") && parent.child(Role::Type).is_none() => false,
        // What a `match` looks at may be a place, which must not be moved.
        _ if node.role() == Role::Value => {
            (node.is(Kind::Call) && is_matched)
                || matches!(parent.kind(), Kind::Assign | Kind::Update | Kind::Return)
        }
        _ => is_a_condition || parent.is(Kind::Evaluate),
    };
    // Each closure has a type of its own, which could be a part of the value's.
    is_in_its_place && (is_a_condition || !node.descendants().any(|it| it.is(Kind::Lambda)))
}

impl Dialect for RustDialect {
    fn probe(&self, number: usize, is_in_a_test: bool) -> String {
        format!("regreen_probe::{}({number});", if is_in_a_test { "step" } else { "hit" })
    }

    fn may_probe(&self, function: Node) -> bool {
        !head(function).split_whitespace().any(|word| word == "const")
    }

    fn scenario_runtime(&self) -> &'static str {
        include_str!("runtime/spec.rs")
    }

    fn forced(&self, expression: &str, terms: &[String], _: bool) -> Vec<String> {
        let terms =
            String::from_iter(terms.iter().map(|it| format!("(&regreen_probe::Term(&{it})).shown(),")));
        vec![format!(
            "regreen_probe::force({{ #[allow(unused_imports)] use regreen_probe::{{Hidden, Shown}}; vec![{terms}] }}, {expression})"
        )]
    }

    /// The borrow checker takes far longer for one large function than for many small ones, so a variant is a
    /// function of its own wherever a pointer to it can stand for the original.
    fn switch(&self, function: Node, variants: &[Variant]) -> Vec<Insertion> {
        let (Some(body), Some(parameters), Some(name)) =
            (function.child(Role::Body), function.child(Role::Parameters), function.child(Role::Name))
        else {
            return Vec::new();
        };
        let (text, owner) = (function.tree().text(), function.enclosing(Kind::Class));
        let opening = owner.map_or("", |it| it.text().split('{').next().unwrap_or_default());
        let has_word = |text: &str, words: &[&str]| words_in(text).any(|it| words.contains(&it));
        let signature = &text[name.end()..body.start()];
        let argument = |it: Node| match it.child(Role::Target).filter(|it| it.is(Kind::Name)) {
            _ if has_word(it.text().split(':').next()?, &["self"]) => Some("self"),
            target => target.map(|it| &text[it.range()]).filter(|it| *it != "_"),
        };
        let is_plain = !has_word(opening, &["trait", "for"])
            && !has_word(signature, &["impl"])
            && !has_word(head(function), &["unsafe", "extern"])
            && !head(function).contains('<');
        let start = body.start() + past_the_inner_attributes(body.text());
        let each = |write: &dyn Fn(&Variant) -> String| variants.iter().map(write).collect::<String>();
        let Some(arguments) =
            parameters.children().map(argument).collect::<Option<Vec<_>>>().filter(|_| is_plain)
        else {
            let arms = each(&|it| {
                let statements = &it.body[past_the_inner_attributes(&it.body)..];
                it.marked(&format!("{} => return {{{statements},", it.candidate))
            });
            return vec![Insertion::first(
                start,
                format!("match regreen_probe::candidate() {{{arms} _ => {{}} }}"),
            )];
        };
        let (name, path) =
            (name.text().trim_start_matches("r#"), if has_word(opening, &["impl"]) { "Self::" } else { "" });
        if has_word(head(function), &["async"]) {
            let arguments = arguments.join(",");
            let arms = each(&|it| {
                format!("{0} => return {path}{name}_regreen{0}({arguments}).await,", it.candidate)
            });
            let copies = each(&|it| {
                it.marked(&format!("async fn {name}_regreen{}{signature}{}", it.candidate, it.body))
            });
            let call = format!("match regreen_probe::candidate() {{{arms} _ => {{}} }}");
            return vec![Insertion::first(start, call), Insertion::first(function.end(), copies)];
        }
        let arms = each(&|it| format!("{0} => {path}{name}_regreen{0},", it.candidate));
        let call = format!(
            "loop {{ let regreen_variant = match regreen_probe::candidate() {{{arms} _ => break }}; return regreen_variant({}); }}",
            arguments.join(",")
        );
        let copies =
            each(&|it| it.marked(&format!("fn {name}_regreen{}{signature}{}", it.candidate, it.body)));
        vec![Insertion::first(start, call), Insertion::first(function.end(), copies)]
    }

    fn site(&self, old: Node, new: Node) -> Option<[Range<usize>; 2]> {
        let spared = old.outermost_function()?.child(Role::Body)?.text().len() - old.text().len();
        let are_alike = is_a_site(old) && is_a_site(new) && old.is(Kind::Block) == new.is(Kind::Block);
        (are_alike && spared >= LEAST_SPARED).then(|| [old.range(), new.range()])
    }

    /// The compiler names only the first arm of a `match` whose type is wrong, but every assignment. The branch that
    /// is never taken tells it the type that the place expects.
    fn switch_a_site(&self, site: Node, variants: &[Variant]) -> [String; 2] {
        let numbers = Vec::from_iter(variants.iter().map(|it| it.candidate.to_string())).join("|");
        let arm =
            |it: &Variant| it.marked(&format!("{} => regreen_value = Some({}),", it.candidate, it.body));
        let (arms, [open, close]) = (
            String::from_iter(variants.iter().map(arm)),
            if site.is(Kind::Block) { ["", ""] } else { ["(", ")"] },
        );
        [
            format!(
                "{open}{{ let mut regreen_value = None; if false {{ regreen_value.unwrap() }} else {{ \
                 match regreen_probe::candidate() {{ \
                 regreen_other if !matches!(regreen_other, {numbers}) => regreen_value = Some("
            ),
            format!("),{arms} _ => loop {{}} }} regreen_value.unwrap() }} }}{close}"),
        ]
    }
}

impl RustHarness {
    pub fn new(cargo: &Cargo, dir: &WorkDir, files: &[String]) -> Result<Self> {
        let targets: BTreeSet<Target> = files.iter().filter_map(|it| Target::of(dir, it)).collect();
        let version = std::fs::metadata(&cargo.rustc).and_then(|it| it.modified()).ok();
        let folder = dir.tree.kept.join(format!(
            "probe-{}",
            digest(format!("{:?}", (PROBE, WRAPPER, &cargo.rustc, version)).as_bytes())
        ));
        let wrapper = folder.join("rustc");
        if !wrapper.exists() {
            let source = folder.join("regreen_probe.rs");
            std::fs::create_dir_all(&folder)
                .and_then(|()| std::fs::write(&source, PROBE))
                .map_err(Error::io("write", &source))?;
            dir.tree.reset(&[], &dir.cancel)?;
            let call = Call::new(&cargo.rustc, "").args([
                "--edition=2021",
                "--crate-type=rlib",
                "--cap-lints=allow",
                // Optimising takes longer than it saves.
                "-Cdebug-assertions=off",
                "--out-dir",
            ]);
            if let (false, lines) = dir.build(&call.args([&folder, &source]))? {
                return Err(Error::Runner {
                    problem: "could not build its probes".into(),
                    output: lines.join("\n"),
                });
            }
            let runnable = std::fs::Permissions::from_mode(0o755);
            std::fs::write(&wrapper, WRAPPER)
                .and_then(|()| std::fs::set_permissions(&wrapper, runnable))
                .map_err(Error::io("write", &wrapper))?;
        }
        let build = cargo.call(dir, &targets).args(["--no-run"]).env("RUSTC_WORKSPACE_WRAPPER", wrapper);
        Ok(Self { targets: HashMap::new(), binaries: HashMap::new(), build, servers: Servers::default() })
    }
}

impl Harness for RustHarness {
    fn covers(&self, path: &str) -> bool {
        !format!("/{path}").ends_with("/build.rs") && !path.starts_with("vendor/")
    }

    fn build(&mut self, dir: &WorkDir, _: &[Change]) -> Result<Vec<Fault>> {
        self.servers.clear();
        stamps::renew(dir)?;
        let (has_built, lines) = dir.build(&self.build)?;
        let mut faults = Vec::new();
        for message in lines.iter().filter_map(|it| serde_json::from_str(it).ok()) {
            self.binaries.extend(binary_in(dir, &message).map(|(binary, root)| (root, binary.into())));
            faults.extend(error_in(&message).and_then(|(file, line, words)| {
                Some(Fault {
                    path: dir.relative("", file)?,
                    line,
                    related: related_lines(&message, file),
                    words: words.into(),
                })
            }));
        }
        match has_built || !faults.is_empty() {
            true => Ok(faults),
            false => {
                Err(Error::Runner { problem: "could not build the tests".into(), output: lines.join("\n") })
            }
        }
    }

    fn run(&mut self, dir: &WorkDir, trial: &TestRequest) -> Result<Outcome> {
        let (file, rest) = parts(trial.test);
        let target = self.targets.entry(file.into()).or_insert_with(|| Target::of(dir, file));
        let Some((target, binary)) = target.as_ref().and_then(|it| Some((it, self.binaries.get(&it.root)?)))
        else {
            return Ok(Outcome { is: Is::Missing, ..Outcome::default() });
        };
        let start = || {
            let call = Call::new(binary, &target.folder)
                .args(["name", "--exact", "--test-threads=1", "--quiet"])
                .env("REGREEN_SERVE", "1");
            dir.serve(
                &call.env("CARGO_MANIFEST_DIR", dir.view().join(&target.folder)).env("RUST_BACKTRACE", "0"),
            )
        };
        self.servers.ask(dir, binary, &target.name(file, rest), trial, start)
    }

    fn restart(&mut self) {}
}

#[cfg(test)]
mod tests {
    use regreen_syntax::language_of;

    use super::*;

    #[test]
    fn a_short_function_is_copied() {
        let has_a_site = |padding: usize| {
            let text = format!("fn f() {{ {} if a {{ c(); }} }}", "g();".repeat(padding));
            let tree = language_of("a.rs").unwrap().parse(text);
            let condition = tree.root().descendants().find(|it| it.role() == Role::Condition).unwrap();
            RustDialect.site(condition, condition).is_some()
        };
        assert_eq!([2, 200].map(has_a_site), [false, true]);
    }

    #[test]
    fn the_first_value_of_a_variable_whose_type_may_be_open_is_no_site() {
        let text = "fn f() { let mut a = b(); let mut c: u8 = d(); let e = g(); }";
        let tree = language_of("a.rs").unwrap().parse(text.into());
        let sites = tree.root().descendants().filter(|it| is_a_site(*it));
        assert_eq!(Vec::from_iter(sites.map(Node::text)), ["d()", "g()"]);
    }
}
