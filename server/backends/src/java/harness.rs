//! A warm JVM that compiles each variant as a method beside its original, and loads each batch afresh.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::module_of;
use regreen_backend::{
    Call, Dialect, Fault, Harness, Insertion, Is, LONGEST_BUILD, Outcome, Servers, TestRequest, Variant,
    WorkDir,
};
use regreen_core::{Error, Result, below, digest, parts, path_in};
use regreen_sandbox::Received;
use regreen_syntax::{Node, Role};
use regreen_workspace::{Change, remove_all};

use super::reports::kept_classes;
use super::{Jvm, tool_options};

pub(super) const PROBE: &str = include_str!("runtime/Probe.java");
const FORCED: &str = include_str!("runtime/Forced.java");
const SERVER: &str = include_str!("runtime/Server.java");
const FOUR: (&str, &str) = ("Four", include_str!("runtime/Four.java"));
const FIVE: (&str, &str) = ("Five", include_str!("runtime/Five.java"));
/// Surefire turns assertions on. The rest makes a short-lived JVM quick.
const JVM: [&str; 6] = [
    "-ea",
    "-Xmx768m",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:MaxJavaStackTraceDepth=12",
];

pub(super) struct JavaDialect;

pub(super) struct JavaHarness {
    /// The folders whose sources are on the class path.
    covered: Vec<String>,
    tests: Vec<String>,
    /// The package of each file of tests, with its dot.
    packages: HashMap<String, String>,
    /// The files as they were compiled with probes alone.
    base: Option<Vec<Change>>,
    serve: Call,
    servers: Servers,
    wants_a_new_loader: bool,
    /// The classes of tests that have run in the present loader.
    warm: HashSet<String>,
}

impl Dialect for JavaDialect {
    fn probe(&self, number: usize, is_in_a_test: bool) -> String {
        format!("regreen.Probe.{}({number});", if is_in_a_test { "step" } else { "hit" })
    }

    fn scenario_runtime(&self) -> &'static str {
        include_str!("runtime/Spec.java")
    }

    fn forced(&self, expression: &str, terms: &[String], _: bool) -> Vec<String> {
        vec![format!(
            "regreen.Forced.value(regreen.Forced.show(new Object[] {{{}}}), {expression})",
            terms.join(",")
        )]
    }

    fn switch(&self, function: Node, variants: &[Variant]) -> Vec<Insertion> {
        let [Some(result), Some(name), Some(parameters), Some(body)] =
            [Role::Type, Role::Name, Role::Parameters, Role::Body].map(|it| function.child(it))
        else {
            return Vec::new();
        };
        let text = function.tree().text();
        // Annotations stay behind, or a framework would act on the copies too.
        let modifiers = &text[function.start()..result.start()];
        let modifiers = modifiers.rsplit(')').next().unwrap_or(modifiers);
        let kept: String = modifiers
            .split_whitespace()
            .filter(|it| ["static", "synchronized"].contains(it))
            .map(|it| format!("{it} "))
            .collect();
        let head = format!(
            "private {kept}{}{} {}$",
            modifiers.find('<').map_or("", |at| &modifiers[at..]),
            result.text(),
            name.text()
        );
        let arguments: Vec<&str> =
            parameters.children().filter_map(|it| it.child(Role::Target)).map(Node::text).collect();
        let (before, after) = if result.text() == "void" { ("", " return;") } else { ("return ", "") };
        let case = |it: &Variant| {
            format!("case {0}: {before}{1}${0}({2});{after}", it.candidate, name.text(), arguments.join(","))
        };
        let copy = |it: &Variant| {
            it.marked(&format!("{head}{}{}{}", it.candidate, &text[name.end()..body.start()], it.body))
        };
        vec![
            Insertion::first(
                body.start() + 1,
                format!(
                    "switch (regreen.Probe.candidate) {{{}}}",
                    variants.iter().map(case).collect::<String>()
                ),
            ),
            Insertion::first(function.end(), variants.iter().map(copy).collect::<String>()),
        ]
    }
}

impl JavaHarness {
    pub fn new(jvm: &Jvm, dir: &WorkDir, files: &[String]) -> Result<Self> {
        let unusable = |problem: &str, output: String| Error::Runner { problem: problem.into(), output };
        let module = files.first().map_or("", |it| module_of(dir, it));
        let own = jvm
            .modules
            .get()
            .and_then(|it| it.get(module))
            .ok_or_else(|| unusable("did not report its class path", String::new()))?;
        let (folders, mut jars): (Vec<PathBuf>, Vec<PathBuf>) =
            own.class_path.iter().cloned().partition(|it| it.extension().is_none_or(|it| it != "jar"));
        let launcher = jars
            .iter()
            .find_map(|it| {
                it.file_name()?.to_str()?.strip_prefix("junit-platform-commons-")?.strip_suffix(".jar")
            })
            .map(String::from);
        let framework = if launcher.is_some() { FIVE } else { FOUR };
        jars.extend(
            launcher
                .iter()
                .zip(&jvm.repository)
                .flat_map(|(version, repository)| platform(repository, version, &jars))
                .collect::<Vec<_>>(),
        );

        let runtime = dir.tree.kept.join(format!(
            "runtime-{}",
            digest(format!("{:?}", (PROBE, SERVER, framework, &jvm.jdk)).as_bytes())
        ));
        let class_path = std::env::join_paths([&runtime].into_iter().chain(&jars)).unwrap_or_default();
        dir.tree.reset(&[], &dir.cancel)?;
        if !runtime.join("regreen/Server.class").exists() {
            let mut call = Call::new(jvm.jdk.join("bin/javac"), "")
                .args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-cp"])
                .args([&class_path])
                .args(["-d"])
                .args([&runtime]);
            for (name, text) in [("Probe", PROBE), ("Forced", FORCED), framework, ("Server", SERVER)] {
                let source = runtime.join(format!("{name}.java"));
                fs::create_dir_all(&runtime)
                    .and_then(|()| fs::write(&source, text))
                    .map_err(Error::io("write", &source))?;
                call = call.args([source]);
            }
            if let (false, lines) = dir.build(&call)? {
                return Err(unusable("has no JUnit that a warm JVM can drive", lines.join("\n")));
            }
        }
        let built = ["batch", "base"].map(|it| dir.tree.kept.join(it));
        let serve = Call::new(jvm.jdk.join("bin/java"), module)
            .env("JAVA_TOOL_OPTIONS", tool_options(dir, ""))
            .args(JVM)
            .args(&own.options)
            .args([OsString::from("-cp"), class_path]);
        let serve = serve.args(["regreen.Server", framework.0]).args(built).args(&folders);
        let sources = |it: &PathBuf| {
            let inside = it.strip_prefix(kept_classes(dir)).ok()?.to_str()?;
            let owner =
                inside.strip_suffix("target/classes").or(inside.strip_suffix("build/classes/java/main"))?;
            Some(path_in(owner.trim_end_matches('/'), "src/main"))
        };
        let mut covered: Vec<String> = folders.iter().filter_map(sources).filter(|it| dir.has(it)).collect();
        covered.extend(covered.is_empty().then(|| module.into()));
        let package = |file: &String| {
            dir.text(file).lines().find_map(|it| {
                Some(format!("{}.", it.trim().strip_prefix("package ")?.split(';').next()?.trim()))
            })
        };
        let packages = files
            .iter()
            .filter(|it| module_of(dir, it) == module)
            .map(|it| (it.clone(), package(it).unwrap_or_default()))
            .collect();
        Ok(Self {
            covered,
            tests: files.to_vec(),
            packages,
            base: None,
            serve,
            servers: Servers::default(),
            wants_a_new_loader: false,
            warm: HashSet::new(),
        })
    }

    fn compile(&mut self, dir: &WorkDir, folder: &str, files: &[&Change]) -> Result<Vec<Fault>> {
        self.warm.clear();
        let mut process = self.servers.take(dir, "", || dir.serve(&self.serve))?;
        let sources: String =
            files.iter().map(|it| format!("\t{}", dir.view().join(&it.path).display())).collect();
        process.send_line(format!("build\t{}{sources}", dir.tree.kept.join(folder).display()).into_bytes());
        let errors: Vec<(usize, usize, String)> = match process.receive(Instant::now() + LONGEST_BUILD)? {
            Received::Message(line) if let Ok(errors) = serde_json::from_slice(&line) => errors,
            _ => {
                return Err(Error::Runner {
                    problem: "could not compile in a warm JVM".into(),
                    output: process.last_words(),
                });
            }
        };
        self.servers.keep("", process);
        Ok(errors
            .into_iter()
            .filter_map(|(file, line, words)| {
                Some(Fault { path: files.get(file)?.path.clone(), line, related: Vec::new(), words })
            })
            .collect())
    }
}

/// The parts of JUnit 5 that Surefire adds by itself.
fn platform(repository: &Path, version: &str, present: &[PathBuf]) -> Vec<PathBuf> {
    let jar = |group: &str, name: &str, version: &str| {
        repository.join(format!("org/junit/{group}/{name}/{version}/{name}-{version}.jar"))
    };
    let jupiter = present
        .iter()
        .find_map(|it| it.file_name()?.to_str()?.strip_prefix("junit-jupiter-api-")?.strip_suffix(".jar"));
    let mut launchers = vec![jar("platform", "junit-platform-launcher", version)];
    let others = repository
        .join("org/junit/platform/junit-platform-launcher")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    launchers.extend(
        others.map(|it| jar("platform", "junit-platform-launcher", &it.file_name().to_string_lossy())),
    );
    let engines = [
        Some(jar("platform", "junit-platform-engine", version)),
        jupiter.map(|it| jar("jupiter", "junit-jupiter-engine", it)),
    ];
    engines
        .into_iter()
        .flatten()
        .chain(launchers.into_iter().find(|it| it.exists()))
        .filter(|it| !present.contains(it))
        .collect()
}

impl Harness for JavaHarness {
    fn covers(&self, path: &str) -> bool {
        self.tests.iter().any(|it| it == path) || self.covered.iter().any(|it| below(path, it).is_some())
    }

    fn build(&mut self, dir: &WorkDir, probed: &[Change]) -> Result<Vec<Fault>> {
        let folder = if self.base.is_some() { "batch" } else { "base" };
        for stale in ["batch", folder].map(|it| dir.tree.kept.join(it)) {
            remove_all(&stale)
                .and_then(|()| fs::create_dir_all(&stale))
                .map_err(Error::io("clear", &stale))?;
        }
        self.wants_a_new_loader = false;
        let is_built = |change: &Change| {
            self.base.iter().flatten().any(|it| it.path == change.path && it.content == change.content)
        };
        let faults = self.compile(
            dir,
            folder,
            &probed.iter().filter(|it| it.path.ends_with(".java") && !is_built(it)).collect::<Vec<_>>(),
        )?;
        if faults.is_empty() {
            self.base.get_or_insert_with(|| probed.to_vec());
        }
        Ok(faults)
    }

    fn run(&mut self, dir: &WorkDir, trial: &TestRequest) -> Result<Outcome> {
        if std::mem::take(&mut self.wants_a_new_loader) {
            self.compile(dir, "batch", &[])?;
        }
        let (file, rest) = parts(trial.test);
        let (names, instance) = rest.split_at(rest.find('[').unwrap_or(rest.len()));
        let Some((package, (class, method))) = self.packages.get(file).zip(names.rsplit_once("::")) else {
            return Ok(Outcome { is: Is::Missing, ..Outcome::default() });
        };
        let name = format!("{package}{}#{method}{instance}", class.replace("::", "$"));
        // A framework starts its context in a class's first test, which takes seconds and must not be stopped.
        if dir.text(file).contains("org.springframework.") && self.warm.insert(format!("{package}{class}")) {
            let (steps, time) = (trial.steps.max(3_000_000), dir.lab.workspace().settings.test_timeout);
            let first = TestRequest { candidate: 0, steps, time, records: false, ..*trial };
            self.servers.ask(dir, "", &name, &first, || dir.serve(&self.serve))?;
        }
        let outcome = self.servers.ask(dir, "", &name, trial, || dir.serve(&self.serve))?;
        if !self.servers.has("") {
            self.warm.clear();
        }
        Ok(outcome)
    }

    fn restart(&mut self) {
        self.wants_a_new_loader = true;
    }
}
