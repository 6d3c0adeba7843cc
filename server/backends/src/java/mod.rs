//! JUnit, under Maven or Gradle.

mod gradle;
mod harness;
mod maven;
mod reports;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use regreen_backend::{Tally, Toolchain, WorkDir, of, program};
use regreen_core::{Error, Result, RunnerChoice, path_in};
use regreen_workspace::{Change, Workspace};

const OF_GRADLE: [&str; 4] = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

/// What a warm JVM takes from the build.
struct Jvm {
    jdk: PathBuf,
    /// Maven's, which has the parts of JUnit that Surefire adds by itself.
    repository: Option<PathBuf>,
    /// By their folders, as they were in the first run of the whole suite.
    modules: OnceLock<HashMap<String, Module>>,
}

/// How the JVM of a module's tests starts.
struct Module {
    class_path: Vec<PathBuf>,
    options: Vec<String>,
}

pub(crate) fn find(workspace: &Workspace) -> Result<Arc<dyn Toolchain>> {
    let has = |name: &&str| workspace.root.join(name).is_file();
    match (
        has(&"pom.xml") && workspace.settings.runner != Some(RunnerChoice::Gradle),
        OF_GRADLE.iter().any(has),
    ) {
        (true, _) => Ok(Arc::new(maven::Maven::find(workspace, jdk()?)?)),
        (_, true) => Ok(Arc::new(gradle::Gradle::find(workspace, jdk()?)?)),
        _ => Err(Error::Environment(format!(
            "{} has no pom.xml and no build.gradle. Pass the project with --root, or for another build set `[command]` in regreen.toml.",
            workspace.root.display()
        ))),
    }
}

fn jdk() -> Result<PathBuf> {
    if let Some(home) =
        std::env::var_os("JAVA_HOME").map(PathBuf::from).filter(|it| it.join("bin/javac").is_file())
    {
        return Ok(home);
    }
    let javac = program("javac", &[], "Install a JDK, or set JAVA_HOME.")?;
    Ok(javac.canonicalize().unwrap_or(javac).ancestors().nth(2).map(PathBuf::from).unwrap_or_default())
}

/// For every JVM of a run. Java takes no notice of `TMPDIR`, and where nothing is mounted `/tmp` is read-only.
fn tool_options(dir: &WorkDir, more: &str) -> String {
    let given = dir.lab.workspace().settings.env.get("JAVA_TOOL_OPTIONS").cloned();
    let given = given.or_else(|| std::env::var("JAVA_TOOL_OPTIONS").ok()).unwrap_or_default();
    let private = format!("\"-Djava.io.tmpdir={}\"", dir.tree.scratch.join("tmp").display());
    if dir.lab.sandbox().level().mounts() {
        return format!("{given} {more}");
    }
    let agent = mockitos_agent(dir).map(|it| format!("\"-javaagent:{}\"", it.display())).unwrap_or_default();
    format!("{given} {more} {private} {agent}")
}

/// Mockito attaches this to its own JVM through `/tmp`, unless the JVM has started with it.
fn mockitos_agent(dir: &WorkDir) -> Option<PathBuf> {
    let manifest = dir.text("pom.xml");
    let folder = std::env::home_dir()?.join(".m2/repository/net/bytebuddy/byte-buddy-agent");
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let jars = files.filter(|it| {
        it.extension().is_some_and(|it| it == "jar") && !it.to_string_lossy().contains("sources")
    });
    jars.max().filter(|_| ["mockito", "spring-boot"].iter().any(|it| manifest.contains(it)))
}

/// A Gradle project need not have a build file of its own.
fn module_of<'p>(dir: &WorkDir, file: &'p str) -> &'p str {
    let by_its_sources = || file.split_once("/src/").filter(|_| !file.starts_with("src/")).map(|(it, _)| it);
    dir.home_of(file, "pom.xml").or_else(by_its_sources).unwrap_or_default()
}

fn classes_in(files: &[String]) -> BTreeSet<&str> {
    files.iter().filter_map(|it| it.rsplit('/').next()?.strip_suffix(".java")).collect()
}

/// The class of the probes, in each module.
fn tripwire(dir: &WorkDir) -> Vec<Change> {
    let sources = dir.lab.snapshot().files().filter(|(path, _)| path.ends_with(".java"));
    let modules: BTreeSet<&str> = sources.map(|(path, _)| module_of(dir, path)).collect();
    let probe = |module| Change {
        path: path_in(module, "src/main/java/regreen/Probe.java"),
        content: harness::PROBE.into(),
    };
    modules.into_iter().map(probe).collect()
}

/// The compiler says on a later line which symbol it cannot find.
fn name_the_symbol(line: &str, tally: &mut Tally) {
    let Some((_, symbol)) = line.split_once("  symbol: ") else { return };
    if let Some(failure) = tally.errors.values_mut().find(|it| it.message.ends_with("cannot find symbol")) {
        failure.message += &format!(": {}", symbol.trim());
        failure.clues = of(&failure.message);
    }
}
