//! A warm process for each file of tests, or one for many. Every function asks at its entry for a variant, and
//! evaluates it in its own scope, so a batch needs no build and no module is loaded twice.

use std::collections::HashMap;
use std::time::SystemTime;

use regreen_backend::{
    Call, Comparer, Dialect, Fault, Harness, Insertion, Is, Outcome, Servers, TestRequest, Toolchain,
    Variant, WorkDir,
};
use regreen_core::{Error, Result, RunnerChoice, file_of};
use regreen_syntax::{Grammar, Kind, Node, Role};
use regreen_workspace::Change;
use serde_json::json;

use super::{Mode, Purpose};

const OURS: &str = "globalThis.process.__regreen";
const TITLE: &str = "regreen serves";
const DEFINERS: [&str; 6] = ["describe", "suite", "context", "it", "test", "specify"];
const HOOKS: [&str; 6] = ["before", "after", "beforeAll", "afterAll", "beforeEach", "afterEach"];
const READERS: &str = "Boolean Number String abs at ceil charAt endsWith floor has includes indexOf isArray isInteger isNaN \
    lastIndexOf max min parseFloat parseInt round slice startsWith toFixed toLowerCase toString toUpperCase trim trimEnd trimStart trunc";

/// More files than this share a process, if their runner allows it.
const MOST_PROCESSES: usize = 4;

pub(super) struct NodeDialect;

pub(super) struct NodeHarness {
    /// By file of tests.
    calls: HashMap<String, (RunnerChoice, Call)>,
    /// The calls are all the same, and one server has every file.
    is_shared: bool,
    /// The probes pass through the project's own build, once.
    steps: Option<Call>,
    /// What that wrote, which a reset of the tree must not remove.
    output: Vec<Change>,
    servers: Servers,
}

impl Dialect for NodeDialect {
    fn probe(&self, number: usize, is_in_a_test: bool) -> String {
        format!("{OURS}.{}({number});", if is_in_a_test { "step" } else { "hit" })
    }

    fn prepare(&self, file: Node, path: &str, is_served: bool) -> Vec<Insertion> {
        let is_typed =
            path.rsplit('.').next().is_some_and(|it| it.contains("ts")) && !file.text().starts_with("#!");
        let mut all = Vec::from_iter(is_typed.then(|| Insertion::first(0, "// @ts-nocheck\n")));
        if is_served {
            all.extend(
                file.descendants()
                    .filter_map(definer)
                    .map(|it| Insertion::new(it.start(), format!("{OURS}.apiOf({}).", json!(path)))),
            );
        } else if !file.tree().language().is_test_path(path) {
            all.extend(
                file.descendants()
                    .filter(|it| Grammar::JavaScript.is_swapped_alone(*it))
                    .flat_map(|it| entry(it, path)),
            );
            if Grammar::of(path).is_some_and(|it| it.has_markup(file.text())) {
                all.push(Insertion::new(file.end(), Grammar::markup_helper()));
            }
            let imports: String = imported(file).iter().map(|name| format!("{name}:()=>{name},")).collect();
            all.push(Insertion::new(
                file.end(),
                format!("\nfunction __regreenImports(){{return{{{imports}}}}}"),
            ));
        }
        all
    }

    fn scenario_runtime(&self) -> &'static str {
        include_str!("runtime/spec.cjs")
    }

    fn forced(&self, expression: &str, terms: &[String], is_a_condition: bool) -> Vec<String> {
        let terms = String::from_iter(terms.iter().map(|it| format!("()=>{it},")));
        vec![format!(
            "{OURS}.force({OURS}.show([{terms}]), {}({expression}))",
            if is_a_condition { "!!" } else { "" }
        )]
    }

    fn switch(&self, _: Node, _: &[Variant]) -> Vec<Insertion> {
        Vec::new()
    }

    fn comparer(&self) -> Option<&dyn Comparer> {
        Some(self)
    }
}

impl Comparer for NodeDialect {
    fn only_reads(&self, function: &str) -> bool {
        READERS.split(' ').any(|it| it == function)
    }

    fn comparing(&self, expressions: &[&str], is_a_condition: bool) -> String {
        let as_a_truth = if is_a_condition { "!!" } else { "" };
        let each = String::from_iter(expressions.iter().map(|it| format!("()=>{as_a_truth}({it}),")));
        format!("({OURS}.compare([{each}]))")
    }
}

/// Jest and Vitest give each file modules of its own.
pub(super) fn can_share(runner: RunnerChoice) -> bool {
    matches!(runner, RunnerChoice::Mocha | RunnerChoice::Node)
}

/// The name that a call which defines a test, a group or a hook begins with.
fn definer(call: Node) -> Option<Node> {
    let arguments = call.is(Kind::Call).then(|| call.arguments())?;
    let name = std::iter::successors(Some(call), |it| it.child(Role::Callee).or(it.child(Role::Object)))
        .last()
        .filter(|it| it.is(Kind::Name))?;
    let has_a_body = arguments.iter().any(|it| it.is(Kind::Lambda))
        || (arguments.len() == 2 && arguments[0].is(Kind::Text) && arguments[1].is(Kind::Name));
    // In `it(…).timeout(5)` and `it.each(rows)(…)` only one of the calls has the body.
    ((DEFINERS.contains(&name.text()) && has_a_body)
        || (is_a_hook(name) && name.parent() == Some(call) && !arguments.is_empty()))
    .then_some(name)
}

/// A file may have a function of its own by such a name, as from the package `after`.
fn is_a_hook(name: Node) -> bool {
    let defines_it = |statement: Node| match statement.kind() {
        Kind::Import => statement.text().split_whitespace().nth(1) == Some(name.text()),
        Kind::Function => statement.child(Role::Name).is_some_and(|it| it.text() == name.text()),
        _ => statement.children().any(|it| {
            it.role() == Role::Target
                && it.text() == name.text()
                && it.next_sibling().is_some_and(|value| value.is(Kind::Call))
        }),
    };
    HOOKS.contains(&name.text()) && !name.tree().root().children().any(defines_it)
}

fn entry(function: Node, path: &str) -> Vec<Insertion> {
    let (Some(body), Some(parameters)) = (function.child(Role::Body), function.child(Role::Parameters))
    else {
        return Vec::new();
    };
    let head = &function.tree().text()[function.start()..parameters.start()];
    // Nothing may come before a constructor's call of `super`, for some compilers.
    let before = if head.contains("constructor") {
        return Vec::new();
    } else if head.split(|c: char| !c.is_alphanumeric()).any(|it| it == "async") {
        "async"
    } else {
        ""
    };
    let (around, run) = match head.contains('*') {
        true => ([format!("({before} function*()"), ").call(this)".into()], "yield*"),
        false => ([format!("({before}()=>"), ")()".into()], ""),
    };
    let named = |it: Node| {
        let target = it.child(Role::Target)?;
        Some(target.child(Role::Target).or(target.children().next()).unwrap_or(target))
            .filter(|it| it.is(Kind::Name) && it.text() != "this")
            .map(|it| it.text().to_owned())
    };
    let (unit, place) =
        (json!(format!("{path}:{}", function.id())), json!(format!("{path}:{}", function.line())));
    let names = parameters.children().filter_map(named).collect::<Vec<_>>().join(",");
    let ask = format!(
        "if({OURS}.isOn()){{const __regreenCode={OURS}.enter({unit},{place},{},{{{names}}},__regreenImports);if(__regreenCode)return {run}eval(__regreenCode)}}",
        json!(around)
    );
    match body.has_braces() {
        true => vec![Insertion::first(body.start() + 1, ask)],
        false => vec![Insertion::first(body.start(), format!("{{{ask}")), Insertion::first(body.end(), "}")],
    }
}

/// The names that a compiler may turn into members of some object: imports, and exported variables.
fn imported<'t>(file: Node<'t>) -> Vec<&'t str> {
    let mut names = Vec::new();
    for statement in file.children() {
        let text = statement.text();
        if statement.is(Kind::Import) && !text.starts_with("import type ") {
            let clause = text["import".len()..]
                .split(['"', '\''])
                .next()
                .unwrap_or_default()
                .trim_end()
                .strip_suffix("from")
                .unwrap_or_default();
            let entries = clause.split([',', '{', '}']).map(str::trim).filter(|it| !it.starts_with("type "));
            names.extend(entries.filter_map(|it| it.split_whitespace().next_back()));
        } else if ["export const ", "export let ", "export var "].iter().any(|it| text.starts_with(it)) {
            names.extend(statement.child(Role::Target).or(statement.child(Role::Name)).map(Node::text));
        }
    }
    names.retain(|it| {
        it.chars().all(|c| c.is_alphanumeric() || "_$".contains(c))
            && !it.starts_with(|c: char| c.is_numeric())
    });
    names
}

impl NodeHarness {
    pub fn new(node: &crate::node::Node, dir: &WorkDir, files: &[String]) -> Result<Self> {
        let (mut calls, mut steps) = (HashMap::new(), None);
        if node.started.get().is_none() {
            dir.tree.reset(&[], &dir.cancel)?;
        }
        let is_shared = files.len() > MOST_PROCESSES && node.can_share_a_process();
        let all = Vec::from_iter(files.iter().map(String::as_str));
        for file in files {
            let known = node.runners_for(dir, node.package_of(file))?;
            let runner = &known[node.places_of(file, &known)[0]];
            let files = if is_shared { &all[..] } else { &[file.as_str()] };
            let purpose = Purpose { mode: Mode::Serve, notes: "".as_ref(), files, has_probes: true };
            let call = node.with_orders(dir, runner.call(&node.program, dir), purpose);
            calls.insert(file.clone(), (runner.runner, call));
            steps = steps.or_else(|| node.build_before(dir, runner, true));
        }
        Ok(Self { calls, is_shared, steps, output: Vec::new(), servers: Servers::default() })
    }

    fn run_the_steps(&mut self, dir: &WorkDir) -> Result<()> {
        let Some(call) = self.steps.take() else { return Ok(()) };
        let before = dates(dir);
        if let (false, said) = dir.build(&call)? {
            return Err(Error::Runner {
                problem: "could not build with probes".into(),
                output: said.join("\n"),
            });
        }
        let written = dates(dir).into_iter().filter(|(path, date)| before.get(path) != Some(date));
        let kept = |(path, _): (String, _)| {
            Some(Change { content: std::fs::read(dir.tree.folder.join(&path)).ok()?, path })
        };
        self.output = written.filter_map(kept).collect();
        Ok(())
    }
}

/// When each file of the tree was last written.
fn dates(dir: &WorkDir) -> HashMap<String, SystemTime> {
    let walk =
        walkdir::WalkDir::new(&dir.tree.folder).into_iter().flatten().filter(|it| it.file_type().is_file());
    let dated = |it: walkdir::DirEntry| {
        Some((
            it.path().strip_prefix(&dir.tree.folder).ok()?.to_str()?.into(),
            it.metadata().ok()?.modified().ok()?,
        ))
    };
    walk.filter_map(dated).collect()
}

impl Harness for NodeHarness {
    fn covers(&self, path: &str) -> bool {
        !path.contains(".config.") && !path.ends_with(".d.ts") && !path.ends_with(".min.js")
    }

    /// The file's own tests have gone to the runtime, and this is the only one that its runner sees.
    fn finish(&self, path: &str, text: String) -> String {
        let serve = match self.calls.get(path).map(|(runner, _)| runner) {
            None => return text,
            Some(RunnerChoice::Vitest) => format!(
                "import * as __regreenVitest from 'vitest';__regreenVitest.test('{TITLE}',async(context)=>{{\
                 const old='vitest/suite',hooksOf=__regreenVitest.TestRunner?.getSuiteHooks??(await import(old)).getHooks;\
                 const {{beforeEach=[],afterEach=[]}}=hooksOf?.(context.task.file)??{{}};\
                 await {OURS}.adopt(beforeEach,afterEach,context);return {OURS}.serve(console,context)}},2e9)"
            ),
            Some(RunnerChoice::Jest) => format!(
                "globalThis.test('{TITLE}',()=>{OURS}.adoptJests(globalThis).then(()=>{OURS}.serve(console)),2e9)"
            ),
            Some(RunnerChoice::Mocha) => format!(
                "(globalThis.it||globalThis.test)('{TITLE}',function(){{this.timeout(0);return {OURS}.serve(console)}})"
            ),
            Some(_) if self.is_shared => return text,
            Some(_) => format!("setImmediate(()=>{OURS}.serve(console))"),
        };
        format!("{text}\n;{serve}\n")
    }

    fn support(&self) -> Vec<Change> {
        self.output.clone()
    }

    fn takes_variants(&self) -> bool {
        true
    }

    fn build(&mut self, dir: &WorkDir, _: &[Change]) -> Result<Vec<Fault>> {
        self.run_the_steps(dir)?;
        // With one file there is no doubt which server is needed, and it can start beside the first cold run.
        if let [(file, (_, call))] = Vec::from_iter(&self.calls)[..] {
            let process = self.servers.take(dir, file, || dir.serve(call))?;
            self.servers.keep(file, process);
        }
        Ok(Vec::new())
    }

    fn run(&mut self, dir: &WorkDir, trial: &TestRequest) -> Result<Outcome> {
        let file = file_of(trial.test);
        let Some((_, call)) = self.calls.get(file) else {
            return Ok(Outcome { is: Is::Missing, ..Outcome::default() });
        };
        self.servers.ask(dir, if self.is_shared { "" } else { file }, trial.test, trial, || dir.serve(call))
    }

    fn restart(&mut self) {
        self.servers.clear();
    }
}

#[cfg(test)]
mod tests {
    use regreen_syntax::language_of;

    use super::*;

    #[test]
    fn a_files_own_function_is_not_taken_for_a_hook() {
        for (head, count) in [
            ("", 2),
            ("const { after } = require('node:test')", 2),
            ("import { after } from 'node:test'", 2),
            ("var a = require('a'), after = require('after')", 1),
            ("import after from 'after'", 1),
            ("function after(count, done) {}", 1),
        ] {
            let tree =
                language_of("a.js").unwrap().parse(format!("{head}\nit('a', (done) => after(2, done))\n"));
            assert_eq!(tree.root().descendants().filter_map(definer).count(), count, "{head}");
        }
    }
}
