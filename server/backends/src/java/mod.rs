//! JUnit, under Maven or Gradle.

mod gradle;
mod harness;
mod maven;
mod reports;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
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
    // macOS has stubs in /usr/bin that start the JDK in `JAVA_HOME`, and so themselves for ever if that is /usr.
    let is_a_jdk = |home: &PathBuf| home.join("bin/javac").is_file() && home != Path::new("/usr");
    if let Some(home) = std::env::var_os("JAVA_HOME").map(PathBuf::from).filter(is_a_jdk) {
        return Ok(home);
    }
    const REMEDY: &str = "Install a JDK, or set JAVA_HOME.";
    let javac = program("javac", &[], REMEDY)?;
    let home = javac.canonicalize().unwrap_or(javac).ancestors().nth(2).map(PathBuf::from);
    let of_macos = || {
        let output =
            std::process::Command::new("/usr/libexec/java_home").env_remove("JAVA_HOME").output().ok()?;
        Some(PathBuf::from(String::from_utf8_lossy(&output.stdout).trim())).filter(is_a_jdk)
    };
    home.filter(is_a_jdk)
        .or_else(of_macos)
        .ok_or_else(|| Error::Environment(format!("`javac` belongs to no JDK. {REMEDY}")))
}

/// The program that a project's wrapper has downloaded into `home`. `properties` is the wrapper's file.
fn unpacked(properties: &Path, home: &Path, program: &str) -> Option<PathBuf> {
    let settings = std::fs::read_to_string(properties).ok()?;
    let address = settings.lines().find(|it| it.starts_with("distributionUrl"))?;
    let name = address.trim_end().rsplit('/').next()?.strip_suffix(".zip")?;
    // Maven's newer wrappers leave the ending out.
    let folders = [name, name.trim_end_matches("-bin")].map(|it| home.join("wrapper/dists").join(it));
    let files = folders.into_iter().flat_map(|it| walkdir::WalkDir::new(it).max_depth(4)).flatten();
    files.map(walkdir::DirEntry::into_path).find(|it| it.ends_with(Path::new("bin").join(program)))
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

#[cfg(test)]
mod tests {
    use regreen_test_utils::Fixture;

    use super::*;

    #[test]
    fn the_version_that_a_wrapper_names_is_found_in_either_layout() {
        for program in
            ["apache-maven-3.9.9-bin/1a/apache-maven-3.9.9/bin/mvn", "apache-maven-3.9.9/2b/bin/mvn"]
        {
            let files = Fixture::new("");
            files.write(
                "wrapper.properties",
                "distributionUrl=https\\://example.com/apache-maven-3.9.9-bin.zip\r\n",
            );
            files.write("wrapper/dists/apache-maven-3.6.3/3c/bin/mvn", "");
            assert_eq!(unpacked(&files.root.join("wrapper.properties"), &files.root, "mvn"), None);
            files.write(&format!("wrapper/dists/{program}"), "");
            assert!(
                unpacked(&files.root.join("wrapper.properties"), &files.root, "mvn")
                    .unwrap()
                    .ends_with(program)
            );
        }
    }
}
