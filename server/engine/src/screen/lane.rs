//! One job's worth of screening: a warm worker, and what to do when it cannot be trusted.
//!
//! How much a lane takes on at a time follows the clock. That changes no result, since the queue counts in order.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use regreen_backend::{Confirmation, Control, Costs, ForkServer, Trouble, Verdict, Worker};
use regreen_core::{Error, ProbeRequest, Result, Row, timed};
use regreen_search::Candidate;

use super::plan::Screen;
use super::pool::{Activity, GRACE, Pool, SMALLEST_BUILD, Shared, Stops};
use super::process::passes_in_a_process;
use super::queue::{Answer, Claim, GROUP, LARGEST_BUILD, Task};
use super::supply::Way;
use crate::progress::Stage;
use crate::reproduce::Observer;
use crate::screen::swaps;
use crate::snapshot::Project;

/// A batch is sized to take about this long: enough to pay for its fork, soon enough to stop.
const BATCH_TIME: Duration = Duration::from_millis(40);
/// A search that has gone on for long can wait longer for a batch, and then pays for fewer forks.
const LONGEST_BATCH_TIME: Duration = Duration::from_millis(160);
const LONGEST_SLOW_BATCH: Duration = Duration::from_millis(500);
const BATCHES_SO_FAR: u32 = 25;
const LARGEST_BATCH: usize = 1024;
/// After this many batches have left their mark on the next run, candidates get a fork each.
const LEAKS_BEFORE_ISOLATING: u32 = 4;
const MOST_DEATHS: u32 = 3;

pub(super) struct Lane {
    number: usize,
    stops: Stops,
    warm: Option<Warm>,
    forks: Option<Box<dyn ForkServer>>,
    batch_size: usize,
    leaks: u32,
    deaths: u32,
}

struct Warm {
    worker: Box<dyn Worker>,
    files: Vec<String>,
    /// The screen that the worker has calibrated.
    screen: Option<Screen>,
}

impl Lane {
    pub fn new(number: usize, observer: Option<Observer>, costs: Costs) -> Self {
        let batch_size = if costs.builds_batches { LARGEST_BUILD } else { GROUP };
        let worker = observer.as_ref().map(|observer| observer.cancel.clone()).unwrap_or_default();
        let warm = observer.map(|Observer { worker, files, .. }| Warm { worker, files, screen: None });
        Self {
            number,
            stops: Stops { worker, ..Stops::default() },
            warm,
            forks: None,
            batch_size,
            leaks: 0,
            deaths: 0,
        }
    }

    pub fn rest(&mut self) {
        (self.warm, self.forks) = (None, None);
    }

    /// Drops what the last round's end has killed.
    pub fn begin_round(&mut self, shared: &Shared) -> Stops {
        if self.warm.is_none() || self.stops.worker.is_cancelled() {
            (self.warm, self.stops.worker) = (None, shared.project.cancel().child());
        }
        if self.forks.is_none() || self.stops.process.is_cancelled() {
            (self.forks, self.stops.process) = (None, shared.project.cancel().child());
        }
        let activity = if self.warm.is_some() { Activity::Ready } else { Activity::Starting };
        shared.pool().lanes.insert(self.number, activity);
        self.stops.clone()
    }

    pub fn work(&mut self, shared: &Shared) -> Result<()> {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.work_until_done(shared)));
        let mut pool = shared.pool();
        pool.has_failed |= !matches!(outcome, Ok(Ok(())));
        pool.lanes.remove(&self.number);
        shared.changed.notify_all();
        drop(pool);
        match outcome.unwrap_or_else(|panic| resume_unwind(panic)) {
            Err(Error::Cancelled) => Ok(()),
            other => other,
        }
    }

    /// The lane's worker between rounds, started anew if need be. `None` where no worker can be trusted.
    pub fn worker(&mut self, shared: &Shared) -> Result<Option<(&mut dyn Worker, &Screen)>> {
        self.begin_round(shared);
        let prepared = self.prepare(shared);
        shared.pool().lanes.remove(&self.number);
        match prepared {
            Err(Error::Runner { .. }) => self.warm = None,
            other => drop(other?),
        }
        match &mut self.warm {
            Some(Warm { worker, screen: Some(screen), .. }) => Ok(Some((&mut **worker, screen))),
            _ => Ok(None),
        }
    }

    fn work_until_done(&mut self, shared: &Shared) -> Result<()> {
        self.wait_until_needed(shared);
        while !shared.pool().has_ended() {
            shared.project.cancel().check()?;
            if self.number > 0 && shared.pool().serial {
                self.rest();
                break;
            }
            let outcome = match self.prepare(shared) {
                Ok(true) => self.step(shared),
                other => other.map(drop),
            };
            shared.changed.notify_all();
            match outcome {
                Err(Error::Runner { problem, .. }) => {
                    (self.warm, self.deaths) = (None, self.deaths + 1);
                    if self.deaths >= MOST_DEATHS {
                        self.distrust(shared, &format!("a warm worker {problem}"));
                    }
                }
                other => other?,
            }
        }
        Ok(())
    }

    /// Most searches end before a second worker could start, and it would only slow the first.
    fn wait_until_needed(&self, shared: &Shared) {
        let is_needed = |pool: &Pool| match shared.project.backend.costs().builds_batches {
            true => !pool.screening_time.is_zero(),
            false => pool.clock.elapsed() >= shared.red.startup / 2,
        };
        let mut pool = shared.pool();
        while self.number > 0 && !pool.queue.supply.never_warm && !is_needed(&pool) && !pool.has_ended() {
            pool = shared.wait(pool);
        }
    }

    /// Starts the worker and brings it up to date. False if something changed, and it must be looked at again.
    fn prepare(&mut self, shared: &Shared) -> Result<bool> {
        let pool = shared.pool();
        let supply = &pool.queue.supply;
        if supply.never_warm {
            self.warm = None;
            return Ok(true);
        }
        if self
            .warm
            .as_ref()
            .and_then(|warm| warm.screen.as_ref())
            .is_some_and(|screen| screen.version == supply.screen.version)
        {
            return Ok(true);
        }
        let screen = supply.screen.clone();
        drop(pool);

        let warm = match self.warm.take().filter(|warm| warm.files == screen.files) {
            Some(warm) => warm,
            None => self.start(shared, &screen.files)?,
        };
        let warm = self.warm.insert(warm);
        let calibration = warm.worker.plan(&screen.plan)?;
        warm.screen = Some(screen);
        shared.pool().queue.supply.import_lines = calibration.import_lines;
        match calibration.trouble {
            None => return Ok(true),
            Some(Trouble::Passes) => shared.pool().flaky = calibration.test,
            Some(Trouble::Differs) => {
                self.distrust(shared, "the unpatched tests do not repeat themselves in a warm worker")
            }
        }
        Ok(self.warm.is_some())
    }

    fn start(&self, shared: &Shared, files: &[String]) -> Result<Warm> {
        let Project { backend, request, .. } = shared.project;
        shared.pool().lanes.insert(self.number, Activity::Starting);
        let worker = backend.worker(files, Vec::new(), request.seed, &self.stops.worker)?;
        shared.pool().lanes.insert(self.number, Activity::Ready);
        Ok(Warm { worker, files: files.to_vec(), screen: None })
    }

    /// Goes serial if other lanes may be to blame, and else gives up on warm workers.
    fn distrust(&mut self, shared: &Shared, why: &str) {
        let (mut pool, project) = (shared.pool(), shared.project);
        let is_parallel = pool.clock.elapsed() >= shared.red.startup / 2 && project.jobs > 1;
        if !pool.serial && (self.number > 0 || (is_parallel && !project.backend.sandbox().separates_runs())) {
            pool.serial = true;
            pool.notes.push(
                "Parallel workers disturbed each other, so candidates were screened one at a time.".into(),
            );
        } else if self.number == 0 && !pool.only_fresh {
            (pool.queue.supply.never_warm, pool.only_fresh) = (true, true);
            pool.notes
                .push(format!("Candidates were screened in fresh processes, which is slow, because {why}."));
        }
        self.warm = None;
    }

    /// Does one piece of work, or waits a moment for some.
    fn step(&mut self, shared: &Shared) -> Result<()> {
        let (mut pool, began) = (shared.pool(), Instant::now());
        let most = self.batch_size.min(pool.fitting_into_a_build());
        let Some(claim) = pool.claim(most) else {
            if !pool.has_ended() {
                drop(shared.wait(pool));
            }
            return Ok(());
        };
        if shared.project.backend.costs().builds_batches
            && let Stage::Search { tried, spent } = pool.clock.stage(pool.queue.supply.tried.values().sum())
        {
            shared.project.progress.stage(Stage::Build { tried, spent });
        }
        drop(pool);
        let (favourites, Claim { ids, task }) = (claim.favourites(), claim);
        let outcome = match task {
            Task::Probe(request) => {
                let rows = self.probe(request);
                if shared.project.backend.costs().builds_batches {
                    shared.pool().building_time += began.elapsed();
                }
                rows.map(|rows| vec![Answer::Rows(rows)])
            }
            Task::Screen(Way::Warm { scale }, candidates) => {
                self.screen_warm(shared, &ids, &candidates, scale, favourites)
            }
            Task::Screen(Way::Process, candidates) => {
                self.screen_in_a_process(shared, &candidates[0]).map(|it| vec![it])
            }
        };
        let (answers, outcome) = match outcome {
            Ok(answers) => (answers, Ok(())),
            Err(error) => (Vec::new(), Err(error)),
        };

        let mut pool = shared.pool();
        timed(format_args!("count {} answers", answers.len()), || pool.queue.complete(&ids, answers));
        pool.screening_time += began.elapsed();
        // Rivals are looked for beside the gates, which are what the user waits for.
        if !pool.queue.seeks_rivals() {
            shared.project.progress.stage(pool.clock.stage(pool.queue.supply.tried.values().sum()));
        }
        outcome
    }

    fn probe(&mut self, request: Option<ProbeRequest>) -> Result<Option<Vec<Row>>> {
        let Some((warm, request)) = self.warm.as_mut().zip(request) else { return Ok(None) };
        match warm.worker.probe(&request) {
            // Asking again would end the next worker too.
            Err(Error::Runner { .. }) => {
                self.warm = None;
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// Answers for the first candidates, and perhaps for none.
    fn screen_warm(
        &mut self,
        shared: &Shared,
        ids: &[u64],
        candidates: &[Candidate],
        scale: u32,
        favourites: usize,
    ) -> Result<Vec<Answer>> {
        let Some(Warm { worker, screen: Some(screen), .. }) = &mut self.warm else { return Ok(Vec::new()) };
        let (builds, began) = (shared.project.backend.costs().builds_batches, Instant::now());
        let time = (shared.pool().screening_time / BATCHES_SO_FAR).clamp(BATCH_TIME, LONGEST_BATCH_TIME);
        // Each batch ends with a control run.
        let time =
            time.max(Duration::from_secs_f64(2.0 * shared.red.slowest_failure()).min(LONGEST_SLOW_BATCH));
        let most = if builds { shared.pool().clock.remaining() + GRACE } else { 3 * time };
        // Only a test that is slow enough to keep batches small is worth sharing.
        let is_slow = !builds && scale == 1 && self.batch_size < GROUP;
        let (later_ids, later) = shared.pool().queue.upcoming(if is_slow { 2 * GROUP } else { 0 });
        let mut batch = swaps::batch(candidates.iter().chain(&later), screen, scale, most.as_secs_f64());
        (batch.favourites, batch.companions) = (favourites, batch.candidates.split_off(candidates.len()));
        let screened = worker.screen(&batch);
        // A batch that is ended before it is done has hardly got past its build.
        let unfinished = if builds { began.elapsed() } else { Duration::ZERO };
        shared.pool().building_time += screened.as_ref().map_or(unfinished, |it| it.building);
        let screened = screened.inspect_err(|_| self.batch_size = candidates.len().div_ceil(4))?;
        let count = screened.verdicts.len().min(candidates.len());
        let id_at = |at: &usize| ids.iter().chain(&later_ids).nth(*at).copied();
        shared.pool().queue.rule_out(&Vec::from_iter(screened.also_failed.iter().filter_map(id_at)));

        if screened.control != Control::Same {
            // Either a candidate left its mark, on the tree or in the fork, or the worker itself is off.
            worker.restore_tree()?;
            match worker.screen(&swaps::batch([].into_iter(), screen, 1, 0.0))?.control {
                Control::Passes => shared.pool().flaky = Some(screen.plan.targets[0].id.clone()),
                Control::Differs => {
                    self.distrust(shared, "the unpatched tests stopped repeating themselves in a warm worker")
                }
                Control::Same if count > 1 => self.batch_size = count / 2,
                Control::Same => self.found_leak(shared),
            }
            if count > 1 {
                return Ok(Vec::new());
            }
        } else if builds {
            shared.pool().note_a_build(candidates.len(), began.elapsed());
            let size = if count < candidates.len() { 3 * count } else { 3 * self.batch_size };
            self.batch_size = size.clamp(SMALLEST_BUILD, LARGEST_BUILD);
        } else if scale == 1 && (count < candidates.len() || count == self.batch_size) {
            let fitting = count as f32 * time.as_secs_f32() / began.elapsed().as_secs_f32();
            self.batch_size = (fitting as usize).min(2 * count).clamp(4, LARGEST_BATCH);
        }

        let Some(Warm { worker, screen: Some(screen), .. }) = &mut self.warm else { return Ok(Vec::new()) };
        let answer = |(candidate, verdict): (&Candidate, Verdict)| {
            let mut confirmation = Confirmation::default();
            if verdict == Verdict::Passed {
                confirmation = worker
                    .confirm(&swaps::batch([candidate].into_iter(), screen, scale, 0.0))
                    .unwrap_or_default();
            }
            Answer::Verdict(Way::Warm { scale }, verdict, confirmation)
        };
        Ok(candidates.iter().zip(screened.verdicts).map(answer).collect())
    }

    fn found_leak(&mut self, shared: &Shared) {
        self.leaks += 1;
        let screen = &mut shared.pool().queue.supply.screen;
        if self.leaks >= LEAKS_BEFORE_ISOLATING && !screen.plan.isolate {
            screen.plan.isolate = true;
            screen.version += 1;
        }
    }

    fn screen_in_a_process(&mut self, shared: &Shared, candidate: &Candidate) -> Result<Answer> {
        tracing::debug!(target: "regreen", "in a process of its own: {}", candidate.summary());
        let (backend, cancel) = (shared.project.backend(), &self.stops.process);
        let pool = shared.pool();
        let (job, only_fresh) = (pool.queue.supply.screen.job_for_a_process(), pool.only_fresh);
        drop(pool);
        if only_fresh {
            self.forks = None;
        } else if self.forks.is_none() {
            self.forks = backend.fork_server(cancel);
        }
        let passes =
            passes_in_a_process(backend, shared.red, &job, candidate, |job, watcher| {
                match &mut self.forks {
                    Some(forks) => forks.run(job, watcher),
                    None => backend.run(job, watcher, cancel),
                }
            })?;
        let verdict = match passes {
            Some(true) => Verdict::Passed,
            Some(false) => Verdict::Failed { progress: 0.0 },
            None => Verdict::Invalid,
        };
        Ok(Answer::Verdict(Way::Process, verdict, Confirmation { passed: true, ..Confirmation::default() }))
    }
}
