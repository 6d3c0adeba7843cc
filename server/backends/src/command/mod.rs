//! The runner for any language: the project's own commands, and the JUnit XML and LCOV that they write.
//! It has no worker, and runs the whole suite whatever a job asks for.

mod runner;
mod shell;

use std::sync::Arc;
use std::time::{Duration, Instant};

use regreen_backend::reports::{Coverage, Paths, junit, lcov};
use regreen_backend::{
    Backend, ColdRun, Costs, Ending, FileRole, Job, Lab, NameCheck, Run, Runner, Said, Watcher,
};
use regreen_core::{Cancel, Collection, Result, TestInfo};
use regreen_workspace::Change;

use crate::python::shadows_the_runner;
use shell::Shell;

pub(crate) use runner::CommandRunner;

/// The one build cache that outlasts a run. Go keys it by content; a cache that goes by time would keep a patch's code.
pub(crate) const GO_CACHE: &str = ".regreen-go-cache";
/// Holds a test's name for the command `coverage`. A variable keeps it from being read as shell code.
const TEST_VARIABLE: &str = "REGREEN_TEST";
const LINES_QUOTED: usize = 6;

/// For the coverage of single tests.
const LONGEST_MEASURING: Duration = Duration::from_secs(10);

pub(crate) struct CommandBackend {
    lab: Arc<Lab>,
    runner: Arc<CommandRunner>,
}

impl CommandBackend {
    pub fn new(mut lab: Lab, runner: Arc<CommandRunner>) -> Self {
        if lab.snapshot().content("go.mod").is_some() {
            lab.kept_folder = Some(GO_CACHE);
        }
        Self { lab: Arc::new(lab), runner }
    }
}

impl Backend for CommandBackend {
    fn lab(&self) -> &Arc<Lab> {
        &self.lab
    }

    fn runner(&self) -> &dyn Runner {
        &*self.runner
    }

    fn costs(&self) -> Costs {
        Costs {
            cold_run: ColdRun::WholeSuite,
            builds_batches: false,
            builds_quickly: false,
            loads_files_cheaply: false,
            can_share_a_process: false,
            runs_whole_processes: false,
            worker_follows_the_suite: false,
        }
    }

    fn role_of(&self, path: &str) -> FileRole {
        if shadows_the_runner(self.snapshot(), path) {
            FileRole::Runner
        } else if self.runner.runs(path) {
            FileRole::Build
        } else {
            FileRole::under_a_build(self.snapshot(), path)
        }
    }

    fn name_check(&self) -> NameCheck {
        NameCheck::NOWHERE
    }

    fn describe_compiling(&self, _changes: &[Change]) -> String {
        match self.runner.0.build {
            Some(_) => "the command `build` succeeded".into(),
            None => "the command `test` got as far as its report".into(),
        }
    }

    fn run(&self, job: &Job, watcher: &mut dyn Watcher, cancel: &Cancel) -> Result<Run> {
        let commands = &self.runner.0;
        let (shell, mut run) = (Shell::new(&self.lab, commands, &job.changes, cancel)?, Run::default());
        shell.tree.remove(&job.removed)?;
        let early = |problem: String, output: String| Some(Ending::Early { problem, output });
        if let Some(Said { status, output }) = shell.build()? {
            let problem = ended("`build`", status, shell.limit());
            return Ok(Run {
                compiled: Some(Err(format!("{problem}: {}", gist(&output)))),
                ending: early(format!("could not start: {problem}"), output),
                ..run
            });
        }
        let Said { status, output } = shell.run(&commands.test, None)?;
        let (paths, mut tests) = (Paths::of(&self.lab, &shell.tree.folder), Vec::new());
        run.compiled = commands.build.is_some().then_some(Ok(()));
        for (file, text) in shell.reports(&commands.junit).into_iter().filter(|_| status.is_some()) {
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
            let problem = ended("`test`", status, shell.limit())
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
                    ended("`test`", status, shell.limit())
                ),
                output,
            ),
        };
        // It is over, so there is nothing for the watcher to stop.
        let _ = watcher.saw(&run, None);
        Ok(run)
    }

    fn coverage(&self, tests: &[&TestInfo], cancel: &Cancel) -> Result<Coverage> {
        let commands = &self.runner.0;
        if !commands.has_coverage() {
            return Ok(Coverage::new());
        }
        let shell = Shell::new(&self.lab, commands, &[], cancel)?;
        let (paths, command) =
            (Paths::of(&self.lab, &shell.tree.folder), commands.coverage.as_ref().unwrap_or(&commands.test));
        let read = |test: Option<&str>| -> Result<Coverage> {
            shell.clear(&commands.lcov)?;
            shell.run(command, test)?;
            Ok(lcov::read(
                &shell.reports(&commands.lcov).into_iter().map(|(_, text)| text + "\n").collect::<String>(),
                &paths,
            ))
        };
        if shell.build()?.is_some() {
            return Ok(Coverage::new());
        } else if !command.contains(TEST_VARIABLE) {
            return read(None);
        }
        let (until, mut all) = (Instant::now() + LONGEST_MEASURING, Coverage::new());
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
        .map(|it| regreen_core::secrets::shortened(it, 200))
        .collect::<Vec<_>>()
        .join(" | ")
}
