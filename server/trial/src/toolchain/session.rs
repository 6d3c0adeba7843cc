//! A cold run of a toolchain's own test command.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant};

use regreen_secrets::shortened;

use super::{LONGEST_BUILD, Site, Toolchain, clues, parts};
use crate::command::Paths;
use crate::grafted::failure_in;
use crate::process::{Process, Received};
use crate::switched::{STOPPED, with_probes};
use crate::{
    Cancel, Collection, Complaint, Ending, Failure, Generated, Graft, Job, Lab, Result, Run, Status,
    TestInfo, TestResult, Watcher, timed,
};

/// How often a run goes on past a test that hung or took its process down.
pub(super) const MOST_RERUNS: usize = 30;
const POLL: Duration = Duration::from_millis(50);
const MOST_HEARD: usize = 16 << 20;
const KEPT_LINES: usize = 40;
const LONGEST_MESSAGE: usize = 4000;

pub(crate) struct Session<'s> {
    pub job: &'s Job,
    pub tally: Tally,
    /// Set where probes stop a test after this long.
    pub tripwire: Option<Duration>,
    watcher: &'s mut dyn Watcher,
    is_abandoned: bool,
}

/// What a runner has reported so far.
#[derive(Default)]
pub(crate) struct Tally {
    paths: Paths,
    results: Vec<TestResult>,
    places: HashMap<String, usize>,
    /// Files or packages that do not build or load.
    pub errors: BTreeMap<String, Failure>,
    /// What the compiler said against a changed file.
    pub unbuilt: Option<String>,
    pub unnamed_failures: usize,
    pub complaints: Vec<Complaint>,
    passes: HashMap<String, usize>,
    /// Why the report is not whole.
    pub problem: Option<String>,
    pub running: Vec<(String, Instant)>,
    /// Tests are running, and the runner does not say which.
    pub is_unwatched: bool,
    last_lines: VecDeque<String>,
}

pub(crate) enum End {
    Exited(i32),
    /// This test is recorded as unfinished, and the others may be run again.
    Hung(String),
    /// The tally is final.
    Over,
}

impl Tally {
    pub fn of(site: &Site) -> Self {
        Self { paths: site.paths(), ..Self::default() }
    }

    /// A test may be reported twice. The first red result stands, and a pass outweighs a skip.
    pub fn record(&mut self, id: String, status: Status, seconds: f64, message: &str) {
        let status = if status.is_red() && message.contains(STOPPED) { Status::Unfinished } else { status };
        let failure = (status != Status::Passed).then(|| self.failure(status, message));
        self.running.retain(|(other, _)| *other != id);
        *self.passes.entry(id.clone()).or_default() += usize::from(status == Status::Passed);
        let result = TestResult { id, status, seconds, was_idle: false, failure };
        match self.places.get(&result.id) {
            Some(&place) if self.results[place].status.is_red() || status == Status::Skipped => {}
            Some(&place) => self.results[place] = result,
            None => {
                self.places.insert(result.id.clone(), self.results.len());
                self.results.push(result);
            }
        }
    }

    pub fn failure(&self, status: Status, message: &str) -> Failure {
        let text = clues::plain(message);
        let (kind, message) = match status {
            Status::Skipped => ("Skipped".into(), text.trim()),
            Status::Unfinished => ("Stopped".into(), "it did not end in time"),
            _ => clues::kind_of(text.trim()),
        };
        let message = shortened(message, LONGEST_MESSAGE);
        let mut frames = self.paths.frames(&text);
        frames.drain(..frames.len().saturating_sub(KEPT_LINES));
        Failure { clues: clues::of(&message), kind, message, frames, cause: None }
    }

    pub fn refuse(&mut self, place: &str, message: &str) {
        let failure = Failure { kind: "Error".into(), ..self.failure(Status::Failed, message) };
        self.errors.entry(place.into()).or_insert(failure);
    }

    pub fn start(&mut self, id: String) {
        if self.running.iter().all(|(other, _)| *other != id) {
            self.running.push((id, Instant::now()));
        }
    }

    pub fn results(&self) -> &[TestResult] {
        &self.results
    }

    pub fn forget_after(&mut self, count: usize) {
        self.results.truncate(count);
        self.places.retain(|_, place| *place < count);
    }

    /// Keeps a line for the message about a run that broke.
    pub fn heard(&mut self, line: &str) {
        self.last_lines.push_back(shortened(line.trim_end(), 400));
        self.last_lines.drain(..self.last_lines.len().saturating_sub(KEPT_LINES));
    }

    /// A command that failed must have said what failed.
    pub fn check_exit(&mut self, code: i32) {
        let is_explained = !self.errors.is_empty()
            || self.unbuilt.is_some()
            || self.results.iter().any(|it| it.status.is_red());
        if code != 0 && !is_explained {
            self.problem.get_or_insert(format!("exited with status {code}, and named no test that failed"));
        }
    }
}

impl Session<'_> {
    /// Gives `read` each line, and with `false` the beginning of one that has no end yet.
    pub fn follow(
        &mut self,
        site: &Site,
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
                    > self.watcher.limit(Some("")).max(site.lab.workspace().settings.hang_timeout)
            {
                may_trip = false;
                let tally = site.lab.tally(self.job, self.watcher, Some(since.elapsed()), &site.cancel)?.0;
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

impl Tally {
    #[cfg(test)]
    pub fn has_failed(&self) -> bool {
        self.results.iter().any(|it| it.status.is_red())
    }

    fn run(&self, ending: Option<Ending>) -> Run {
        let info = |it: &TestResult| {
            let (file, name) = parts(&it.id);
            TestInfo {
                id: it.id.clone(),
                file: Some(file.into()),
                name: name.replace("::", "."),
                scenario: file.ends_with(".feature").then(|| {
                    let is_a_row = |(_, row): &(&str, &str)| {
                        row.strip_suffix(']').is_some_and(|it| it.parse::<u32>().is_ok())
                    };
                    (file.into(), name.rsplit_once('[').filter(is_a_row).map_or(name, |(it, _)| it).into())
                }),
            }
        };
        let collection = Collection {
            tests: self.results.iter().map(info).collect(),
            errors: self.errors.clone(),
            ..Collection::default()
        };
        Run {
            compiled: Some(self.unbuilt.clone().map_or(Ok(()), Err)),
            collection: ending.is_some().then_some(collection),
            results: self.results.iter().map(|it| (it.id.clone(), it.clone())).collect(),
            unnamed_failures: self.unnamed_failures,
            complaints: self.complaints.clone(),
            partly_red: (self.results.iter().filter(|it| it.status.is_red()))
                .filter_map(|it| Some((it.id.clone(), *self.passes.get(&it.id).filter(|it| **it > 0)?)))
                .collect(),
            ending,
            ..Run::default()
        }
    }
}

impl Lab {
    /// The tests are known only once they have run, so the watcher hears of nothing but hangs before the end.
    pub(crate) fn run_toolchain(&self, job: &Job, watcher: &mut dyn Watcher, cancel: &Cancel) -> Result<Run> {
        let scenarios: Vec<(&String, &Graft)> =
            job.generated.iter().flat_map(Generated::grafts_to_run).collect();
        let mut own = job.clone();
        own.only.iter_mut().for_each(|it| it.extend(scenarios.iter().map(|(_, graft)| graft.id())));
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
        for (id, graft) in &scenarios {
            let Some(found) = tally.results.iter().find(|it| it.id.contains(&graft.name)) else { continue };
            let failure =
                found.failure.as_ref().map(|it| failure_in(&it.message, parts(id).0).unwrap_or(it.clone()));
            results.insert((*id).clone(), TestResult { id: (*id).clone(), failure, ..found.clone() });
        }
        let is_a_scenario = |id: &str| {
            scenarios.iter().any(|(_, it)| id.contains(&it.name) && !self.workspace().grafts.contains(it))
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
        let toolchain: &dyn Toolchain = self.toolchain.as_deref().expect("only a toolchain has sessions");
        let site = Site::new(self, cancel)?;
        let grafts = job.generated.iter().flat_map(Generated::grafts_to_run).map(|(_, it)| it);
        let mut changes =
            self.with_grafts(job.changes.clone(), &Vec::from_iter(grafts.chain(&self.workspace().grafts)));
        if tripwire.is_some() {
            changes.extend(with_probes(self, toolchain.dialect(), &changes));
            changes.extend(toolchain.tripwire(&site));
        }
        site.tree.reset(&changes, cancel)?;
        site.tree.remove(&job.removed)?;
        let tally = Tally::of(&site);
        let mut session = Session { job, tally, tripwire, watcher, is_abandoned: false };
        toolchain.run(&site, &mut session)?;
        Ok((session.tally, session.is_abandoned))
    }
}
