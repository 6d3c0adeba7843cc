//! A cold run of a toolchain's own test command.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use regreen_core::{Cancel, InlineTest, Result, Status, TestResult, parts, timed, words_in};
use regreen_sandbox::{Process, Received};

use super::LONGEST_BUILD;
use super::backend::ToolchainBackend;
use super::inline::failure_in;
use super::schemata::with_probes;
use super::tally::Tally;
use super::work_dir::WorkDir;
use crate::backend::Backend;
use crate::run::{Ending, Job, Run, Watcher};
use crate::worker::Generated;

/// How often a run goes on past a test that hung or took its process down.
pub const MOST_RERUNS: usize = 30;
const POLL: Duration = Duration::from_millis(50);
const MOST_HEARD: usize = 16 << 20;
pub struct Session<'s> {
    backend: &'s ToolchainBackend,
    pub job: &'s Job,
    pub tally: Tally,
    /// Set where probes stop a test after this long.
    pub tripwire: Option<Duration>,
    watcher: &'s mut dyn Watcher,
    is_abandoned: bool,
}

pub enum End {
    Exited(i32),
    /// This test is recorded as unfinished, and the others may be run again.
    Hung(String),
    /// The tally is final.
    Over,
}

impl Session<'_> {
    /// Whether the job has what it wants. The run then counts as abandoned.
    pub fn stops_here(&mut self) -> bool {
        self.is_abandoned |= self.job.may_stop_when_red && self.tally.has_failed();
        self.is_abandoned
    }

    /// Gives `read` each line, and with `false` the beginning of one that has no end yet.
    pub fn follow(
        &mut self,
        dir: &WorkDir,
        mut process: Process,
        mut read: impl FnMut(&str, bool, &mut Tally),
    ) -> Result<End> {
        let (mut since, mut may_trip) = (Instant::now(), self.tripwire.is_none());
        self.tally.running.clear();
        let mut heard = 0;
        loop {
            match process.receive(Instant::now() + POLL)? {
                Received::Message(line) => {
                    read(
                        String::from_utf8_lossy(&line).trim_end_matches(['\n', '\r']),
                        true,
                        &mut self.tally,
                    );
                    // A test that prints in its loop still hangs.
                    heard += line.len();
                    since = if heard > MOST_HEARD { since } else { Instant::now() };
                }
                Received::TimedOut => {
                    read(&String::from_utf8_lossy(process.unfinished_line()), false, &mut self.tally)
                }
                Received::Closed => {
                    read(&String::from_utf8_lossy(process.unfinished_line()), false, &mut self.tally);
                    process.wait(Instant::now() + self.watcher.limit(None))?;
                    return Ok(End::Exited(process.exit_status().unwrap_or(-1)));
                }
            }
            let is_late = |(id, began): &&(String, Instant)| began.elapsed() > self.watcher.limit(Some(id));
            if let Some((id, began)) = self.tally.running.iter().find(is_late).cloned() {
                self.tally.record(id.clone(), Status::Unfinished, began.elapsed().as_secs_f64(), "");
                let result = &self.tally.results[self.tally.places[&id]];
                self.is_abandoned = self.watcher.saw(&self.tally.run(None), Some(result)).is_break();
                return Ok(if self.is_abandoned { End::Over } else { End::Hung(id) });
            }
            if self.tally.is_unwatched
                && may_trip
                && since.elapsed()
                    > self.watcher.limit(Some("")).max(dir.lab.workspace().settings.hang_timeout)
            {
                may_trip = false;
                let tally = self.backend.tally(self.job, self.watcher, Some(since.elapsed()), &dir.cancel)?.0;
                if tally.results.iter().any(|it| it.status == Status::Unfinished) {
                    self.tally = tally;
                    return Ok(End::Over);
                }
                continue;
            }
            let limit = if self.tally.is_unwatched { self.watcher.limit(None) } else { LONGEST_BUILD };
            if self.tally.running.is_empty() && since.elapsed() > limit {
                self.tally.problem =
                    Some(format!("did not answer within {limit:.0?} (`test-timeout` in regreen.toml)"));
                return Ok(End::Over);
            }
        }
    }
}

impl ToolchainBackend {
    /// The tests are known only once they have run, so the watcher hears of nothing but hangs before the end.
    pub(super) fn run_cold(&self, job: &Job, watcher: &mut dyn Watcher, cancel: &Cancel) -> Result<Run> {
        let scenarios: Vec<(&String, &InlineTest)> =
            job.generated.iter().flat_map(Generated::inline_tests_to_run).collect();
        let mut own = job.clone();
        own.only
            .iter_mut()
            .for_each(|it| it.extend(scenarios.iter().map(|(_, inline_test)| inline_test.id())));
        let mut attempt = |job: &Job| {
            timed(format_args!("cold run of {:?}", job.files), || self.tally(job, watcher, None, cancel))
        };
        let (mut tally, mut is_abandoned) = attempt(&own)?;
        // A project's own checks may object to a scenario, which is no fault of the patch.
        let is_refused = |file: &String| scenarios.iter().any(|(_, it)| it.file == *file);
        let has_trouble =
            tally.unbuilt.is_some() || tally.problem.is_some() || tally.errors.keys().any(is_refused);
        if (has_trouble || !tally.complaints.is_empty()) && !scenarios.is_empty() && !is_abandoned {
            let (plain, has_left) = attempt(&Job { generated: Vec::new(), ..job.clone() })?;
            if has_trouble || has_left || plain.problem.is_some() {
                (tally, is_abandoned) = (plain, has_left);
            } else {
                tally.complaints = plain.complaints;
            }
        }
        let mut results = HashMap::new();
        for (id, inline_test) in &scenarios {
            let Some(found) = tally.results.iter().find(|it| it.id.contains(&inline_test.name)) else {
                continue;
            };
            let failure =
                found.failure.as_ref().map(|it| failure_in(&it.message, parts(id).0).unwrap_or(it.clone()));
            results.insert((*id).clone(), TestResult { id: (*id).clone(), failure, ..found.clone() });
        }
        let is_a_scenario = |id: &str| {
            scenarios.iter().any(|(_, it)| {
                words_in(id).any(|word| word == it.name) && !self.workspace().inline_tests.contains(it)
            })
        };
        tally.results.retain(|it| !is_a_scenario(&it.id));
        let ending = match tally.problem.take() {
            _ if is_abandoned => Ending::Abandoned,
            Some(problem) => Ending::Early { problem, output: tally.last_lines.make_contiguous().join("\n") },
            None => Ending::Complete,
        };
        let mut run = tally.run(Some(ending));
        run.results.extend(results);
        let _ = watcher.saw(&run, None);
        Ok(run)
    }

    fn tally(
        &self,
        job: &Job,
        watcher: &mut dyn Watcher,
        tripwire: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<(Tally, bool)> {
        let toolchain = &*self.toolchain;
        let dir = WorkDir { env: job.env.clone(), ..WorkDir::new(&self.lab, cancel)? };
        let inline_tests = job.generated.iter().flat_map(Generated::inline_tests_to_run).map(|(_, it)| it);
        let mut changes = self.with_inline_tests(
            job.changes.clone(),
            &Vec::from_iter(inline_tests.chain(&self.workspace().inline_tests)),
        );
        if tripwire.is_some() {
            changes.extend(with_probes(&self.lab, toolchain.dialect(), &changes));
            changes.extend(toolchain.tripwire(&dir));
        }
        dir.tree.reset(&changes, cancel)?;
        dir.tree.remove(&job.removed)?;
        let mut tally = Tally::of(&dir);
        tally.shows_values = job.shows_values;
        let mut session = Session { backend: self, job, tally, tripwire, watcher, is_abandoned: false };
        toolchain.run(&dir, &mut session)?;
        if job.updates_snapshots {
            session.tally.rewritten = dir.tree.rewritten_tests(&job.files);
        }
        Ok((session.tally, session.is_abandoned))
    }
}
