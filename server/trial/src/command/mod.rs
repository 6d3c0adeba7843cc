//! The runner for any language: the project's own commands, and the JUnit XML and LCOV that they write.
//! It has no worker, and runs the whole suite whatever a job asks for.

mod bench;
pub(crate) mod junit;
mod lcov;
mod paths;

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use globset::GlobSet;
use serde::Deserialize;

use crate::agent::installed;
use crate::settings::glob;
use crate::{Cancel, Collection, Ending, Job, Lab, Lines, Result, Run, Runner, Said, TestInfo, Watcher};
use bench::Bench;
pub(crate) use paths::Paths;

/// The one build cache that outlasts a run. Go keys it by content; a cache that goes by time would keep a patch's code.
pub(crate) const GO_CACHE: &str = ".regreen-go-cache";
/// Holds a test's name for the command `coverage`. A variable keeps it from being read as shell code.
const TEST_VARIABLE: &str = "REGREEN_TEST";
const SCRIPTS: [&str; 12] =
    [".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".php", ".pl", ".lua", ".exs", ".jl", ".R"];
const LINES_QUOTED: usize = 6;

/// `[command]` in regreen.toml. Each command is for the shell, and runs in the root.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Commands {
    pub build: Option<String>,
    pub test: String,
    #[serde(deserialize_with = "glob")]
    junit: GlobSet,
    coverage: Option<String>,
    #[serde(default, deserialize_with = "glob")]
    lcov: GlobSet,
}

/// Coverage, by a test's name. That of the whole suite has the empty name.
pub type Coverage = std::collections::BTreeMap<String, Lines>;

impl Commands {
    pub fn has_coverage(&self) -> bool {
        !self.lcov.is_empty()
    }

    /// Whether a command names this file, which then is a part of what judges a patch.
    pub fn runs(&self, path: &str) -> bool {
        // A compiler names the source too, and only an interpreter runs what comes straight after it.
        let places = if SCRIPTS.iter().any(|ending| path.ends_with(ending)) { 2 } else { 1 };
        let starts = |step: &str| {
            step.split_whitespace()
                .skip_while(|it| it.contains('='))
                .take(places)
                .any(|it| it.trim_start_matches("./") == path)
        };
        self.all().flat_map(|it| it.split(['&', ';', '|', '\n', '('])).any(starts)
    }

    fn all(&self) -> impl Iterator<Item = &String> {
        self.build.iter().chain([&self.test]).chain(&self.coverage)
    }
}

impl Runner for Commands {
    fn name(&self) -> &'static str {
        "command"
    }

    fn toolchain(&self) -> String {
        format!("`{}` from regreen.toml", self.test.trim())
    }

    fn plain_command(&self, _files: &[String]) -> Command {
        let mut command = Command::new("sh");
        command.arg("-c").arg(
            self.build.iter().map(|it| format!("({}) && ", it.trim())).collect::<String>() + self.test.trim(),
        );
        command
    }

    fn readable(&self) -> Vec<PathBuf> {
        self.all().flat_map(|it| installed(it)).collect()
    }
}

impl Lab {
    /// `Some` where the project's own commands are the runner.
    pub fn commands(&self) -> Option<&Commands> {
        self.workspace().settings.command.as_ref()
    }

    pub(crate) fn keeps_a_go_cache(&self) -> bool {
        self.commands().is_some() && self.snapshot().listing.contains_key(std::path::Path::new("go.mod"))
    }

    pub(crate) fn run_commands(
        &self,
        commands: &Commands,
        job: &Job,
        watcher: &mut dyn Watcher,
        cancel: &Cancel,
    ) -> Result<Run> {
        let (bench, mut run) = (Bench::new(self, commands, &job.changes, cancel)?, Run::default());
        bench.tree.remove(&job.removed)?;
        let early = |problem: String, output: String| Some(Ending::Early { problem, output });
        if let Some(Said { status, output }) = bench.build()? {
            let problem = ended("`build`", status, bench.limit());
            return Ok(Run {
                compiled: Some(Err(format!("{problem}: {}", gist(&output)))),
                ending: early(format!("could not start: {problem}"), output),
                ..run
            });
        }
        let Said { status, output } = bench.shell(&commands.test, None)?;
        let (paths, mut tests) = (Paths::of(self, &bench.tree.folder), Vec::new());
        run.compiled = commands.build.is_some().then_some(Ok(()));
        for (file, text) in bench.reports(&commands.junit).into_iter().filter(|_| status.is_some()) {
            match junit::read(&text, &paths) {
                Ok(junit::Report { tests: found, unnamed_failures, .. }) => {
                    tests.extend(found);
                    run.unnamed_failures += unnamed_failures;
                }
                Err(why) => {
                    return Ok(Run {
                        ending: early(format!("wrote {file}, which is not JUnit XML ({why})"), output),
                        ..run
                    });
                }
            }
        }
        if tests.is_empty() {
            let problem = ended("`test`", status, bench.limit())
                + if status.is_some() {
                    ", and reported no test in the files that `junit` names"
                } else {
                    ""
                };
            run.compiled.get_or_insert(Err(format!("{problem}: {}", gist(&output))));
            return Ok(Run { ending: early(format!("failed: {problem}"), output), ..run });
        }
        run.compiled = Some(Ok(()));
        // Node reports a file that does not load as a test with that file's path for a name.
        let unloaded =
            tests.extract_if(.., |(test, result)| result.status.is_red() && paths.find(&test.name).is_some());
        let errors: std::collections::BTreeMap<_, _> = unloaded
            .filter_map(|(test, result)| Some((paths.find(&test.name)?.to_owned(), result.failure?)))
            .collect();
        let is_explained =
            status == Some(0) || !errors.is_empty() || tests.iter().any(|(_, it)| it.status.is_red());
        run.collection = Some(Collection {
            tests: tests.iter().map(|(test, _)| test.clone()).collect(),
            errors,
            ..Collection::default()
        });
        tests.into_iter().for_each(|(_, result)| run.record(result));
        // It may have died after a part of its report, or a sanitizer may have spoken at its exit.
        run.ending = match is_explained {
            true => Some(Ending::Complete),
            false => early(
                format!(
                    "failed: {}, though its report has no failure",
                    ended("`test`", status, bench.limit())
                ),
                output,
            ),
        };
        // It is over, so there is nothing for the watcher to stop.
        let _ = watcher.saw(&run, None);
        Ok(run)
    }

    /// What these tests run, in their order and as far as `time` allows. The first always has its turn.
    pub fn measure(&self, tests: &[&TestInfo], time: Duration, cancel: &Cancel) -> Result<Coverage> {
        let Some(commands) = self.commands().filter(|it| it.has_coverage()) else {
            return Ok(Coverage::new());
        };
        let bench = Bench::new(self, commands, &[], cancel)?;
        let (paths, command) =
            (Paths::of(self, &bench.tree.folder), commands.coverage.as_ref().unwrap_or(&commands.test));
        let read = |test: Option<&str>| -> Result<Coverage> {
            bench.clear(&commands.lcov)?;
            bench.shell(command, test)?;
            Ok(lcov::read(
                &bench.reports(&commands.lcov).into_iter().map(|(_, text)| text + "\n").collect::<String>(),
                &paths,
            ))
        };
        if bench.build()?.is_some() {
            return Ok(Coverage::new());
        } else if !command.contains(TEST_VARIABLE) {
            return read(None);
        }
        let (until, mut all) = (Instant::now() + time, Coverage::new());
        for test in tests.iter().take_while(|_| Instant::now() < until) {
            all.insert(test.name.clone(), lcov::merged(read(Some(&test.name))?));
        }
        Ok(all)
    }
}

fn ended(what: &str, status: Option<i32>, limit: Duration) -> String {
    match status {
        Some(status) => format!("the command {what} ended with status {status}"),
        None => format!("the command {what} did not end within `test-timeout` ({limit:?})"),
    }
}

/// The first lines that speak of an error, or else the last.
fn gist(output: &str) -> String {
    let lines: Vec<&str> = output.lines().map(str::trim).filter(|it| !it.is_empty()).collect();
    let start = lines
        .iter()
        .position(|it| it.to_lowercase().contains("error"))
        .unwrap_or(lines.len().saturating_sub(LINES_QUOTED));
    lines[start..]
        .iter()
        .take(LINES_QUOTED)
        .map(|it| regreen_secrets::shortened(it, 200))
        .collect::<Vec<_>>()
        .join(" | ")
}
