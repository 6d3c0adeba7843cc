//! A cold run: the project's runner in a fresh process, judged only by its own report.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::process::{Process, Received, time_to_succeed};
use crate::tree::TrialTree;
use crate::{
    Addition, Cancel, Change, Collection, Complaint, Error, Failure, Generated, Grounded, Lab, Result,
    Status, Stray, TestResult, timed,
};

/// How long a test has to obey an interrupt, and how often it is sent.
const GRACE: Duration = Duration::from_secs(2);
const MOST_CRASHES: usize = 10;
const INTERRUPT_EVERY: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Empty for the whole suite.
    pub files: Vec<String>,
    /// Of the tests collected, run only these; the id of a function or a class stands for all its tests.
    pub only: Option<Vec<String>>,
    pub changes: Vec<Change>,
    /// Files that the tree lacks.
    pub removed: Vec<String>,
    /// What to look up once the tests have run.
    pub ground: Vec<Addition>,
    /// They run last. Their results are reported, but they are no part of the collection.
    pub generated: Vec<Generated>,
    /// Python's, in the place of a random one.
    pub hash_seed: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Whether the changed files compiled, once that is known.
    pub compiled: Option<Result<(), String>>,
    pub collection: Option<Collection>,
    pub results: HashMap<String, TestResult>,
    pub grounded: Option<Grounded>,
    /// Failures that a report counts, and gives to no test.
    pub unnamed_failures: usize,
    pub complaints: Vec<Complaint>,
    /// Red tests that the command runs several times, each with how often it passed.
    pub partly_red: HashMap<String, usize>,
    /// A port or file that parallel runs would have in common.
    pub shared: Option<String>,
    /// `None` while it runs.
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The runner said that it had run all its tests.
    Complete,
    /// The watcher had seen enough.
    Abandoned,
    Early {
        problem: String,
        output: String,
    },
}

/// Follows a run as it goes.
pub trait Watcher {
    /// How long a test may take, or with `None` the runner itself between tests.
    fn limit(&self, test: Option<&str>) -> Duration;

    /// Called once the tests are collected, and then with each result.
    fn saw(&mut self, _run: &Run, _result: Option<&TestResult>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// A watcher that only sets the limits.
pub struct Limits {
    pub test: Duration,
    pub runner: Duration,
}

/// Runs jobs in forks of a process that has imported the runner but none of the project.
/// Faster than a fresh process, and so used for screening but never for a gate.
pub struct ForkServer<'l> {
    lab: &'l Lab,
    process: Option<Process>,
    tree: TrialTree<'l>,
    cancel: Cancel,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Compiled { error: Option<String> },
    Collected(Collection),
    Started { id: String },
    Finished(Box<TestResult>),
    Shared { what: String },
    Grounded(Grounded),
    Complained { by: String, reason: String },
    Done { complete: bool, strays: Vec<Stray> },
    Broken { message: String },
    Exited,
}

impl Lab {
    /// If a test takes the whole suite's process down, it is reported red and a new process runs the rest.
    pub fn run(&self, job: &Job, watcher: &mut dyn Watcher, cancel: &Cancel) -> Result<Run> {
        if let Some(commands) = self.commands() {
            return self.run_commands(commands, job, watcher, cancel);
        }
        if self.toolchain.is_some() {
            return self.run_toolchain(job, watcher, cancel);
        }
        let (tree, mut spare) = self.tree_for(job, cancel)?;
        let (mut run, mut rest) = (Run::default(), job.clone());
        for _ in 0..=MOST_CRASHES {
            tree.reset(&job.changes, cancel)?;
            tree.remove(&job.removed)?;
            let mut process = match spare.take() {
                Some(mut process) => {
                    process.send(&self.complete(&tree, self.message(&rest))?);
                    process
                }
                None => self.launch(&tree, self.message(&rest), None, cancel)?,
            };
            let what = format_args!("cold run of {:?}", job.files);
            let crashed = timed(what, || follow(&mut process, watcher, &mut run))?;
            drop(process);
            let Some(crashed) = crashed.filter(|_| job.only.is_none()) else { break };
            if watcher.saw(&run, Some(&crashed)).is_break() {
                break;
            }
            let tests = run.collection.iter().flat_map(|collection| &collection.tests).map(|test| &test.id);
            rest.only = Some(tests.filter(|id| !run.results.contains_key(*id)).cloned().collect());
        }
        Ok(run)
    }

    /// Runs one of the runtime's other modes on `job`, and gives its only reply.
    pub fn ask(&self, job: &Job, mut request: Json, patience: Duration, cancel: &Cancel) -> Result<Json> {
        let tree = self.lend_tree();
        tree.reset(&job.changes, cancel)?;
        request["files"] = json!(job.files);
        let mut process = self.launch(&tree, request, Some(0), cancel)?;
        crate::worker::reply_from(&mut process, patience)
    }

    /// Times the user's own test command in a copy, with no sandbox and warm bytecode: the yardstick for speed.
    /// `None` unless the tests pass.
    pub fn time_plain_run(
        &self,
        files: &[String],
        changes: &[Change],
        cancel: &Cancel,
    ) -> Result<Option<Duration>> {
        // It runs at its real path, so its bytecode must stay out of the pool's trees.
        let tree = TrialTree::new(self, usize::MAX);
        tree.reset(changes, cancel)?;
        let settings = &self.workspace().settings;
        let time = || {
            // A compiler must have an edit to build, and one that its cache has not seen.
            for change in changes.iter().filter(|_| self.toolchain.is_some()) {
                let (file, now) = (tree.folder.join(&change.path), std::time::SystemTime::now());
                let edited = [&change.content[..], format!("\n// {now:?}\n").as_bytes()].concat();
                std::fs::write(&file, edited).map_err(Error::io("write", &file))?;
            }
            let mut command = self.runner().plain_command(files);
            command.current_dir(&tree.folder).envs(&settings.env).env_remove("PYTHONDONTWRITEBYTECODE");
            time_to_succeed(command, settings.test_timeout, cancel)
        };
        if time()?.is_some() { time() } else { Ok(None) }
    }

    pub fn fork_server(&self, cancel: &Cancel) -> ForkServer<'_> {
        ForkServer { lab: self, process: None, tree: self.lend_tree(), cancel: cancel.clone() }
    }

    fn message(&self, job: &Job) -> Json {
        let lone_files = self.workspace().lone_files.as_ref().filter(|_| job.files.is_empty());
        json!({
            "mode": "report",
            "files": lone_files.unwrap_or(&job.files),
            "only": job.only,
            "is_the_suite": job.files.is_empty() && job.only.is_none(),
            "hash_seed": job.hash_seed,
            "generated": job.generated,
            "ground": job.ground,
            "compile": job.changes.iter().map(|change| &change.path).filter(|path| self.snapshot().language_of(path).is_some()).collect::<Vec<_>>(),
            "watch_sharing": !self.sandbox().separates_runs(),
        })
    }
}

impl ForkServer<'_> {
    pub fn run(&mut self, job: &Job, watcher: &mut dyn Watcher) -> Result<Run> {
        self.tree.reset(&job.changes, &self.cancel)?;
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.lab.launch(&self.tree, json!({ "mode": "forks" }), None, &self.cancel)?,
        };
        process.send(&self.lab.complete(&self.tree, self.lab.message(job))?);
        let mut run = Run::default();
        timed(format_args!("forked run"), || follow(&mut process, watcher, &mut run))?;
        // The server is kept only once its fork is known to be gone.
        let until = Instant::now() + Duration::from_millis(100);
        while let Received::Message(line) = process.receive(until)? {
            if matches!(serde_json::from_slice(&line), Ok(Event::Exited)) {
                self.process = Some(process);
                break;
            }
        }
        Ok(run)
    }
}

impl Run {
    /// The collected tests, or why the runner did not get that far.
    pub fn collected(&self) -> Result<&Collection> {
        self.collection.as_ref().ok_or_else(|| match self.ending.clone() {
            Some(Ending::Early { problem, output }) => Error::Runner { problem, output },
            _ => Error::Runner { problem: "collected no tests".into(), output: String::new() },
        })
    }

    /// Fails unless the runner got to its end.
    pub fn complete(self) -> Result<Self> {
        match self.ending {
            Some(Ending::Early { problem, output }) => Err(Error::Runner { problem, output }),
            _ => Ok(self),
        }
    }

    pub fn passed(&self) -> impl Iterator<Item = &String> {
        self.results.values().filter(|result| result.status == Status::Passed).map(|result| &result.id)
    }

    pub fn status(&self, test: &str) -> Option<Status> {
        self.results.get(test).map(|result| result.status)
    }

    /// A test can be reported again, when its class fails to tear down. The first red result stands.
    pub(crate) fn record(&mut self, result: TestResult) {
        if !self.status(&result.id).is_some_and(Status::is_red) {
            self.results.insert(result.id.clone(), result);
        }
    }
}

impl Watcher for Limits {
    fn limit(&self, test: Option<&str>) -> Duration {
        if test.is_some() { self.test } else { self.runner }
    }
}

/// Adds a process's report to `run`. Gives the result of the test in which it died, if it did.
fn follow(process: &mut Process, watcher: &mut dyn Watcher, run: &mut Run) -> Result<Option<TestResult>> {
    let began = Instant::now();
    run.ending = None;
    let mut current: Option<String> = None;
    let (mut since, mut limit) = (began, watcher.limit(None));
    let (problem, status) = loop {
        let until = (since + limit).max(Instant::now() + INTERRUPT_EVERY);
        let event = match process.receive(until)? {
            Received::Message(line) => serde_json::from_slice(&line).ok(),
            Received::TimedOut if current.is_some() && since.elapsed() < limit + GRACE => {
                process.interrupt();
                continue;
            }
            Received::TimedOut => break (format!("did not answer within {:.0?}", limit), Status::Unfinished),
            Received::Closed if process.has_flooded() => break ("printed too much".into(), Status::Failed),
            Received::Closed => Some(Event::Exited),
        };
        let flow = match event {
            Some(Event::Compiled { error: Some(error) }) => {
                run.compiled = Some(Err(error));
                ControlFlow::Break(())
            }
            Some(Event::Compiled { error: None }) => {
                run.compiled = Some(Ok(()));
                continue;
            }
            Some(Event::Collected(collection)) => {
                Stray::none_in(&collection.strays)?;
                run.collection.get_or_insert(collection);
                watcher.saw(run, None)
            }
            Some(Event::Started { id }) => {
                current = Some(id);
                ControlFlow::Continue(())
            }
            Some(Event::Finished(result)) => {
                current = None;
                run.record((*result).clone());
                watcher.saw(run, Some(&result))
            }
            Some(Event::Grounded(grounded)) => {
                run.grounded = Some(grounded);
                continue;
            }
            Some(Event::Complained { by, reason }) => {
                run.complaints.push(Complaint { by, reason, is_a_check: false, lines: 0 });
                continue;
            }
            Some(Event::Shared { what }) => {
                run.shared = Some(what);
                continue;
            }
            Some(Event::Done { complete: true, strays }) if current.is_none() => {
                Stray::none_in(&strays)?;
                run.ending = Some(Ending::Complete);
                return Ok(None);
            }
            Some(Event::Done { .. }) => break ("stopped before its last test".into(), Status::Failed),
            Some(Event::Broken { message }) => {
                break (format!("could not start ({})", last_line(&message)), Status::Failed);
            }
            Some(Event::Exited) => break ("exited before its report was complete".into(), Status::Failed),
            None => break ("sent a report that cannot be read".into(), Status::Failed),
        };
        if flow.is_break() {
            run.ending = Some(Ending::Abandoned);
            return Ok(None);
        }
        (since, limit) = (Instant::now(), watcher.limit(current.as_deref()));
    };
    let crashed = current.map(|id| {
        let message = format!("the test process {problem}");
        let failure = Some(Failure { kind: Failure::CRASH.into(), message, ..Failure::default() });
        TestResult { id, status, was_idle: false, seconds: since.elapsed().as_secs_f64(), failure }
    });
    crashed.iter().for_each(|result| run.record(result.clone()));
    run.ending = Some(Ending::Early { problem, output: process.last_words() });
    Ok(crashed)
}

pub(crate) fn last_line(text: &str) -> &str {
    text.lines().next_back().unwrap_or_default()
}
