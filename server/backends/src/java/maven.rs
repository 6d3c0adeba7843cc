//! JUnit under Maven.

use std::path::{Path, PathBuf};
use std::process::Command;

use regreen_backend::{Call, Dialect, End, Harness, Runner, Session, Tally, Toolchain, WorkDir, program};
use regreen_core::{Result, path_in};
use regreen_workspace::{Change, Workspace};

use super::{Jvm, Module, classes_in, name_the_symbol, tool_options, unpacked};
use crate::java::{harness, reports};

pub(super) struct Maven {
    program: PathBuf,
    repository: PathBuf,
    arguments: Vec<String>,
    jvm: Jvm,
}

impl Maven {
    pub fn find(workspace: &Workspace, jdk: PathBuf) -> Result<Self> {
        let home = std::env::home_dir().unwrap_or_default().join(".m2");
        let arguments = workspace.settings.test_args.clone();
        let options = [
            arguments.join(" "),
            std::env::var("MAVEN_OPTS").unwrap_or_default(),
            std::env::var("MAVEN_ARGS").unwrap_or_default(),
        ]
        .join(" ");
        let settings = std::fs::read_to_string(home.join("settings.xml")).unwrap_or_default();
        let settings = roxmltree::Document::parse(&settings).ok();
        let set = settings
            .as_ref()
            .and_then(|it| it.descendants().find(|it| it.has_tag_name("localRepository"))?.text());
        let repository =
            options.split_whitespace().find_map(|it| it.strip_prefix("-Dmaven.repo.local=")).or(set);
        let repository = repository.map_or(home.join("repository"), |it| {
            it.trim().replace("${user.home}/.m2", &home.to_string_lossy()).into()
        });
        let wrappers_home = std::env::var_os("MAVEN_USER_HOME").map_or(home, PathBuf::from);
        let wrapped =
            unpacked(&workspace.root.join(".mvn/wrapper/maven-wrapper.properties"), &wrappers_home, "mvn");
        let remedy = "Run ./mvnw test once, install Maven, or start regreen from a shell that has it.";
        let program = wrapped.map_or_else(|| program("mvn", &[], remedy), Ok)?;
        let jvm = Jvm { jdk, repository: Some(repository.clone()), modules: Default::default() };
        Ok(Self { program, repository, arguments, jvm })
    }
}

fn selection(files: &[String]) -> Vec<String> {
    let names = classes_in(files).iter().map(|it| format!("{it},{it}$*")).collect::<Vec<_>>().join(",");
    match names.is_empty() {
        true => Vec::new(),
        false => vec![
            format!("-Dtest={names}"),
            "-DfailIfNoTests=false".into(),
            "-Dsurefire.failIfNoSpecifiedTests=false".into(),
        ],
    }
}

impl Runner for Maven {
    fn name(&self) -> &'static str {
        "Maven"
    }

    fn toolchain(&self) -> String {
        format!("{} and the JDK at {}", self.program.display(), self.jvm.jdk.display())
    }

    fn plain_command(&self, files: &[String]) -> Command {
        Call::new(&self.program, "")
            .args(["-o", "-q", "test"])
            .args(&self.arguments)
            .args(selection(files))
            .plain()
    }

    fn readable(&self) -> Vec<PathBuf> {
        let home = self.program.canonicalize().ok().and_then(|it| Some(it.ancestors().nth(2)?.to_owned()));
        [self.jvm.jdk.clone(), self.repository.clone()].into_iter().chain(home).collect()
    }
}

impl Toolchain for Maven {
    fn builds_quickly(&self) -> bool {
        true
    }

    fn loads_files_cheaply(&self) -> bool {
        true
    }

    fn run(&self, dir: &WorkDir, session: &mut Session) -> Result<()> {
        let job = session.job;
        // The user's settings hold passwords and stay hidden, so no artifact may be held to the mirror that it came from.
        let call = Call::new(&self.program, "").args([
            "--offline",
            "--batch-mode",
            "test",
            "-Dmaven.test.failure.ignore=true",
        ]);
        let call = call.args([
            "-Daether.enhancedLocalRepository.trackingFilename=none".into(),
            // Its name in Maven 4.
            "-Daether.lrm.enhanced.trackingFilename=none".into(),
            format!("-Dmaven.repo.local={}", self.repository.display()),
        ]);
        // The quick compiler's frames are larger, and javac recurses deeply on a long chain of `+`.
        let options = format!(
            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xss16m {}",
            std::env::var("MAVEN_OPTS").unwrap_or_default()
        );
        let mut call = call
            .args(&self.arguments)
            .args(selection(&job.files))
            .env("JAVA_HOME", &self.jvm.jdk)
            .env("MAVEN_OPTS", options)
            .env("JAVA_TOOL_OPTIONS", tool_options(dir, ""));
        if let Some(patience) = session.tripwire {
            call = call.env("REGREEN_TRIPWIRE", patience.as_millis().to_string()).args([
                "-Dcheckstyle.skip",
                "-Drat.skip",
                "-Dspotless.check.skip",
            ]);
        }
        let is_the_first = job.changes.is_empty() && job.files.is_empty() && self.jvm.modules.get().is_none();
        // Maven 4 has another name for this too.
        let loggers = ["org.slf4j.simpleLogger", "maven.logger"].into_iter().filter(|_| is_the_first);
        let call = call.args(loggers.map(|it| format!("-D{it}.log.org.apache.maven.plugin.surefire=debug")));
        let mut told = reports::ClassPathLog::default();
        let read = |line: &str, is_whole: bool, tally: &mut Tally| match line.strip_prefix("[DEBUG] ") {
            _ if !is_whole => {}
            Some(line) => told.read(line),
            None => read(dir, line, !job.changes.is_empty(), tally),
        };
        let End::Exited(code) = session.follow(dir, dir.stream(&call)?, read)? else { return Ok(()) };
        reports::read(dir, &mut session.tally);
        // Failed tests are told not to fail the build, so whatever does is not a test.
        if code != 0 && session.tally.errors.is_empty() {
            session.tally.problem.get_or_insert("could not build the project without the network".into());
        }
        if is_the_first {
            let module = |class_path: Vec<PathBuf>| {
                let inside = class_path.first()?.strip_prefix(dir.view()).ok()?.to_str()?;
                let folder = inside.rsplit_once("target/")?.0.trim_end_matches('/').to_owned();
                Some((folder.clone(), Module { options: options_of(dir, &folder), class_path }))
            };
            let _ = self
                .jvm
                .modules
                .set(reports::keep_classes(dir, told.paths.into_iter().filter_map(module).collect())?);
        }
        Ok(())
    }

    fn dialect(&self) -> &'static dyn Dialect {
        &harness::JavaDialect
    }

    fn harness(&self, dir: &WorkDir, files: &[String]) -> Result<Box<dyn Harness>> {
        Ok(Box::new(harness::JavaHarness::new(&self.jvm, dir, files)?))
    }

    fn needs_a_cold_run_first(&self) -> bool {
        self.jvm.modules.get().is_none()
    }

    fn tripwire(&self, dir: &WorkDir) -> Vec<Change> {
        crate::java::tripwire(dir)
    }
}

fn read(dir: &WorkDir, line: &str, is_patched: bool, tally: &mut Tally) {
    if !["[ERROR] Re-run", "[ERROR] To see", "[ERROR] For more", "[ERROR] [Help", "[ERROR] -> ", "[INFO] --"]
        .iter()
        .any(|it| line.starts_with(it))
        && line.trim() != "[ERROR]"
    {
        tally.heard(line);
    }
    tally.is_unwatched =
        line.contains(" T E S T S") || (tally.is_unwatched && !line.starts_with("[INFO] --- "));
    if line.contains("forked VM terminated without") || line.contains("error in the forked process") {
        tally.problem = Some("lost the JVM of its tests".into());
    }
    let error =
        line.strip_prefix("[ERROR] ").and_then(|it| it.split_once(".java:[")).and_then(|(file, rest)| {
            let (place, words) = rest.split_once("] ")?;
            let file = dir.relative("", &format!("{file}.java"))?;
            Some((format!("{file}:{}: {words}", place.split(',').next()?), file))
        });
    name_the_symbol(line, tally);
    if let Some((words, file)) = error {
        tally.refuse(&file, &words);
        tally.unbuilt = tally.unbuilt.take().or(is_patched.then_some(words));
    }
}

/// What the module and its parents give the JVM of their tests, as far as it needs no property filled in.
fn options_of(dir: &WorkDir, module: &str) -> Vec<String> {
    let mut options = vec![format!("-Dbasedir={}", dir.view().join(module).display())];
    let folders: Vec<&Path> = Path::new(module).ancestors().collect();
    for text in folders.iter().rev().map(|it| dir.text(&path_in(&it.to_string_lossy(), "pom.xml"))) {
        let Ok(pom) = roxmltree::Document::parse(&text) else { continue };
        for node in pom
            .descendants()
            .filter(|it| it.is_element() && !it.ancestors().any(|it| it.has_tag_name("profile")))
        {
            let value = node.text().unwrap_or_default().trim();
            if node.has_tag_name("argLine") {
                options.extend(value.split_whitespace().map(String::from));
            } else if node.parent().is_some_and(|it| it.has_tag_name("systemPropertyVariables")) {
                options.push(format!("-D{}={value}", node.tag_name().name()));
            }
        }
    }
    options.retain(|it| !it.contains('{') && !it.starts_with("-javaagent"));
    options
}
