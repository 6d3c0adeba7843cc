//! JUnit under Gradle, with a home of its own that reads the user's cache of dependencies.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use regreen_backend::{Call, Dialect, End, Harness, Runner, Session, Tally, Toolchain, WorkDir, program};
use regreen_core::{Error, Result, Status};
use regreen_workspace::{Change, Workspace};
use serde::Deserialize;

use super::{Jvm, Module, classes_in, name_the_symbol, tool_options, unpacked};
use crate::java::{harness, reports};

const INIT: &str = include_str!("runtime/init.gradle");
/// A daemon would outlive the sandbox, and a cache could answer in the tests' place.
const ALWAYS: [&str; 7] = [
    "--offline",
    "--no-daemon",
    "--console=plain",
    "--continue",
    "--no-build-cache",
    "--no-configuration-cache",
    "--no-watch-fs",
];

pub(super) struct Gradle {
    program: PathBuf,
    caches: PathBuf,
    /// Those that it has downloaded for projects that ask for a version.
    jdks: Vec<PathBuf>,
    arguments: Vec<String>,
    jvm: Jvm,
}

/// A line of `init.gradle`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Said {
    folder: String,
    class_path: Vec<PathBuf>,
    options: Vec<String>,
    problem: Option<String>,
    has_ended: bool,
    owner: Option<String>,
    name: String,
    status: String,
    millis: f64,
    words: String,
}

impl Gradle {
    pub fn find(workspace: &Workspace, jdk: PathBuf) -> Result<Self> {
        let usual = || std::env::home_dir().unwrap_or_default().join(".gradle");
        let home = std::env::var_os("GRADLE_USER_HOME").map_or_else(usual, PathBuf::from);
        let remedy = "Run ./gradlew test once, or install Gradle.";
        let wrapper = workspace.root.join("gradle/wrapper/gradle-wrapper.properties");
        let found = unpacked(&wrapper, &home, "gradle").map_or_else(|| program("gradle", &[], remedy), Ok)?;
        let (arguments, jvm) = (
            workspace.settings.test_args.clone(),
            Jvm { jdk, repository: None, modules: Default::default() },
        );
        Ok(Self {
            program: found.canonicalize().unwrap_or(found),
            caches: home.join("caches"),
            jdks: jdks_in(&home.join("jdks")),
            arguments,
            jvm,
        })
    }
}

fn jdks_in(folder: &Path) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(folder).max_depth(6).sort_by_file_name().into_iter().flatten();
    let compilers = files.map(walkdir::DirEntry::into_path).filter(|it| it.ends_with("bin/javac"));
    compilers.filter_map(|it| it.ancestors().nth(2).map(PathBuf::from)).collect()
}

impl Runner for Gradle {
    fn name(&self) -> &'static str {
        "Gradle"
    }

    fn toolchain(&self) -> String {
        format!("{} and the JDK at {}", self.program.display(), self.jvm.jdk.display())
    }

    fn plain_command(&self, _: &[String]) -> Command {
        Call::new(&self.program, "").args(["--offline", "test"]).args(&self.arguments).plain()
    }

    fn talks_to_itself(&self) -> bool {
        true
    }

    fn readable(&self) -> Vec<PathBuf> {
        let own = self.program.ancestors().nth(2).map(PathBuf::from);
        [self.jvm.jdk.clone(), self.caches.join("modules-2")]
            .into_iter()
            .chain(own)
            .chain(self.jdks.clone())
            .collect()
    }
}

impl Toolchain for Gradle {
    fn builds_quickly(&self) -> bool {
        true
    }

    fn loads_files_cheaply(&self) -> bool {
        true
    }

    fn run(&self, dir: &WorkDir, session: &mut Session) -> Result<()> {
        let (job, init) = (session.job, dir.tree.kept.join("init.gradle"));
        std::fs::write(&init, INIT).map_err(Error::io("write", &init))?;
        let call =
            Call::new(&self.program, "").args(ALWAYS).args(["--init-script"]).args([&init]).args(["test"]);
        let jdks = Vec::from_iter(self.jdks.iter().map(|it| it.to_string_lossy())).join(",");
        let mut call = call
            .args((!jdks.is_empty()).then(|| format!("-Porg.gradle.java.installations.paths={jdks}")))
            .args(&self.arguments)
            .env("JAVA_HOME", &self.jvm.jdk)
            .env("GRADLE_USER_HOME", dir.tree.kept.join("gradle"))
            .env("GRADLE_RO_DEP_CACHE", &self.caches)
            .env("JAVA_TOOL_OPTIONS", tool_options(dir, "-XX:TieredStopAtLevel=1"))
            .env("REGREEN_CLASSES", Vec::from_iter(classes_in(&job.files)).join(","));
        call.env.extend(
            session.tripwire.map(|it| ("REGREEN_TRIPWIRE".into(), it.as_millis().to_string().into())),
        );
        let (mut modules, mut files) = (HashMap::new(), HashMap::new());
        let read = |line: &str, is_whole: bool, tally: &mut Tally| match line
            .strip_prefix("regreen: ")
            .and_then(|it| serde_json::from_str(it).ok())
        {
            _ if !is_whole => {}
            Some(said) => modules.extend(hear(dir, said, &mut files, tally)),
            None => read(dir, line, !job.changes.is_empty(), tally),
        };
        let End::Exited(code) = session.follow(dir, dir.stream(&call)?, read)? else { return Ok(()) };
        // Failed tests are told not to fail the build, so whatever does is not a test.
        if code != 0 && session.tally.errors.is_empty() {
            session
                .tally
                .problem
                .get_or_insert("could not build and test the project without the network".into());
        }
        if job.changes.is_empty() && job.files.is_empty() && self.jvm.modules.get().is_none() {
            let _ = self.jvm.modules.set(reports::keep_classes(dir, modules)?);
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

/// Gives a module when its tests begin. `files` are those of the classes that it has met.
fn hear(
    dir: &WorkDir,
    said: Said,
    files: &mut HashMap<(String, String), String>,
    tally: &mut Tally,
) -> Option<(String, Module)> {
    let folder = dir.relative("", &said.folder)?;
    tally.is_unwatched = !said.has_ended;
    tally.problem =
        tally.problem.take().or(said.problem.map(|it| format!("lost the JVM of its tests ({it})")));
    if let Some(class) = said.owner {
        let file = files
            .entry((folder.clone(), class.clone()))
            .or_insert_with(|| reports::file_of(dir, &folder, &class));
        let status = match &*said.status {
            "SUCCESS" => Status::Passed,
            "SKIPPED" => Status::Skipped,
            _ => Status::Failed,
        };
        tally.record(reports::id_of(file, &class, &said.name), status, said.millis / 1000.0, &said.words);
    }
    // A sibling's classes must lie in a folder, for those with probes to take their place.
    let unpacked = |entry: PathBuf| match entry
        .parent()
        .filter(|it| it.starts_with(dir.view()) && it.ends_with("build/libs"))
    {
        Some(libs) => ["classes/java/main", "resources/main"].map(|it| libs.with_file_name(it)).into(),
        None => vec![entry],
    };
    let class_path: Vec<PathBuf> = said.class_path.into_iter().flat_map(unpacked).collect();
    let options = said.options.into_iter().filter(|it| !it.starts_with("-javaagent")).collect();
    (!class_path.is_empty()).then_some((folder, Module { class_path, options }))
}

fn read(dir: &WorkDir, line: &str, is_patched: bool, tally: &mut Tally) {
    if !line.trim().is_empty() && !line.starts_with("> Task") && !line.starts_with("Picked up") {
        tally.heard(line);
    }
    name_the_symbol(line, tally);
    if let Some((place, words)) = line.split_once(": error: ")
        && let Some((file, number)) = place.rsplit_once(':')
        && let Some(file) = dir.relative("", file.trim_start())
    {
        let words = format!("{file}:{number}: {words}");
        tally.refuse(&file, &words);
        tally.unbuilt = tally.unbuilt.take().or(is_patched.then_some(words));
    }
}
