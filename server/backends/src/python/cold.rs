//! A cold run: the runtime starts the runner in a fresh process, and reports each test as it ends.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use regreen_backend::{Ending, ForkServer, Grounded, Job, Run, TrialTree, Watcher};
use regreen_core::{Cancel, Collection, Complaint, Failure, Result, Status, Stray, TestResult, timed};
use regreen_sandbox::{Process, Received};
use serde::Deserialize;
use serde_json::json;

use super::Python;
use super::launcher::Launcher;

/// How long a test has to obey an interrupt, and how often it is sent.
const GRACE: Duration = Duration::from_secs(2);

const MOST_CRASHES: usize = 10;

const INTERRUPT_EVERY: Duration = Duration::from_millis(100);

/// Runs jobs in forks of a process that has imported the runner but none of the project.
pub(super) struct Forks {
    launcher: Launcher,
    // Dropped in this order: the process is gone before its tree is lent again.
    process: Option<Process>,
    tree: TrialTree,
    cancel: Cancel,
}

impl Python {
    /// If a test takes the whole suite's process down, it is reported red and a new process runs the rest.
    pub(super) fn run_cold(&self, job: &Job, watcher: &mut dyn Watcher, cancel: &Cancel) -> Result<Run> {
        let (tree, mut spare) = self.tree_for(job, cancel)?;
        let (mut run, mut rest) = (Run::default(), job.clone());
        for _ in 0..=MOST_CRASHES {
            tree.reset(&job.changes, cancel)?;
            tree.remove(&job.removed)?;
            let mut process = match spare.take() {
                Some(mut process) => {
                    process.send(&self.launcher.complete(&tree, self.launcher.message(&rest))?);
                    process
                }
                None => self.launcher.launch(&tree, self.launcher.message(&rest), None, cancel)?,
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
        if job.updates_snapshots {
            run.rewritten = tree.rewritten_tests(&job.files);
        }
        Ok(run)
    }
}

impl Forks {
    pub fn new(launcher: Launcher, cancel: &Cancel) -> Self {
        Self { tree: launcher.lab.lend_tree(), launcher, process: None, cancel: cancel.clone() }
    }
}

impl ForkServer for Forks {
    fn run(&mut self, job: &Job, watcher: &mut dyn Watcher) -> Result<Run> {
        self.tree.reset(&job.changes, &self.cancel)?;
        let mut process = match self.process.take() {
            Some(process) => process,
            None => self.launcher.launch(&self.tree, json!({ "mode": "forks" }), None, &self.cancel)?,
        };
        process.send(&self.launcher.complete(&self.tree, self.launcher.message(job))?);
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
