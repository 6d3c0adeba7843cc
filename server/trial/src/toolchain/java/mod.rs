//! JUnit under Maven.

mod reports;
mod rig;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use regreen_syntax::Grammar;

use super::site::Call;
use super::{End, Session, Site, Tally, Toolchain, joined, program};
use crate::switched::{Dialect, Rig};
use crate::{Change, Error, Result, Runner, Workspace};

pub(super) struct Maven {
    program: PathBuf,
    jdk: PathBuf,
    repository: PathBuf,
    arguments: Vec<String>,
    /// By module, the class path that its tests had in the first run of the whole suite.
    class_paths: OnceLock<HashMap<String, Vec<PathBuf>>>,
}

impl Maven {
    pub fn find(workspace: &Workspace) -> Result<Self> {
        if !workspace.root.join("pom.xml").is_file() {
            return Err(Error::Environment(format!(
                "{} has no pom.xml, and regreen runs Java's tests only through Maven. For Gradle or another build, set `[command]` in regreen.toml.",
                workspace.root.display()
            )));
        }
        let home = std::env::home_dir().unwrap_or_default().join(".m2");
        let jdk = match std::env::var_os("JAVA_HOME")
            .map(PathBuf::from)
            .filter(|it| it.join("bin/javac").is_file())
        {
            Some(jdk) => jdk,
            None => {
                let javac = program("javac", &[], "Install a JDK, or set JAVA_HOME.")?;
                javac
                    .canonicalize()
                    .unwrap_or(javac)
                    .ancestors()
                    .nth(2)
                    .map(PathBuf::from)
                    .unwrap_or_default()
            }
        };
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
        let program = program("mvn", &[], "Install Maven, or start regreen from a shell that has it.")?;
        Ok(Self { program, jdk, repository, arguments, class_paths: OnceLock::new() })
    }
}

fn selection(files: &[String]) -> Vec<String> {
    let classes: BTreeSet<&str> =
        files.iter().filter_map(|it| it.rsplit('/').next()?.strip_suffix(".java")).collect();
    let names = classes.iter().map(|it| format!("{it},{it}$*")).collect::<Vec<_>>().join(",");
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
        format!("{} and the JDK at {}", self.program.display(), self.jdk.display())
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
        [self.jdk.clone(), self.repository.clone()].into_iter().chain(home).collect()
    }
}

impl Toolchain for Maven {
    fn family(&self) -> Grammar {
        Grammar::Java
    }

    fn run(&self, site: &Site, session: &mut Session) -> Result<()> {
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
            format!("-Dmaven.repo.local={}", self.repository.display()),
        ]);
        let options = format!(
            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC {}",
            std::env::var("MAVEN_OPTS").unwrap_or_default()
        );
        let mut call = call
            .args(&self.arguments)
            .args(selection(&job.files))
            .env("JAVA_HOME", &self.jdk)
            .env("MAVEN_OPTS", options);
        if let Some(patience) = session.tripwire {
            call = call.env("REGREEN_TRIPWIRE", patience.as_millis().to_string()).args([
                "-Dcheckstyle.skip",
                "-Drat.skip",
                "-Dspotless.check.skip",
            ]);
        }
        let is_the_first = job.changes.is_empty() && job.files.is_empty() && self.class_paths.get().is_none();
        let call = call.args(
            is_the_first.then_some("-Dorg.slf4j.simpleLogger.log.org.apache.maven.plugin.surefire=debug"),
        );
        let mut told = reports::ClassPathLog::default();
        let read = |line: &str, is_whole: bool, tally: &mut Tally| match line.strip_prefix("[DEBUG] ") {
            _ if !is_whole => {}
            Some(line) => told.read(line),
            None => read(site, line, !job.changes.is_empty(), tally),
        };
        let End::Exited(code) = session.follow(site, site.stream(&call)?, read)? else { return Ok(()) };
        reports::read(site, &mut session.tally);
        // Failed tests are told not to fail the build, so whatever does is not a test.
        if code != 0 && session.tally.errors.is_empty() {
            session.tally.problem.get_or_insert("could not build the project without the network".into());
        }
        if is_the_first {
            let _ = self.class_paths.set(reports::keep_classes(site, told)?);
        }
        Ok(())
    }

    fn dialect(&self) -> &'static dyn Dialect {
        &rig::JavaDialect
    }

    fn rig(&self, site: &Site, files: &[String]) -> Result<Box<dyn Rig>> {
        Ok(Box::new(rig::JavaRig::new(self, site, files)?))
    }

    fn needs_a_cold_run_first(&self) -> bool {
        true
    }

    fn tripwire(&self, site: &Site) -> Vec<Change> {
        let roots = site.lab.snapshot().files().filter_map(|(path, _)| path.strip_suffix("pom.xml"));
        roots
            .map(|module| Change {
                path: joined(module.trim_end_matches('/'), "src/main/java/regreen/Probe.java"),
                content: rig::PROBE.into(),
            })
            .collect()
    }
}

fn read(site: &Site, line: &str, is_patched: bool, tally: &mut Tally) {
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
            let file = site.relative("", &format!("{file}.java"))?;
            Some((format!("{file}:{}: {words}", place.split(',').next()?), file))
        });
    if let Some((words, file)) = error {
        tally.refuse(&file, &words);
        tally.unbuilt = tally.unbuilt.take().or(is_patched.then_some(words));
    }
}
