//! One job's worth of screening: a warm worker, and what to do when it cannot be trusted.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use regreen_search::Probe;
use regreen_trial::{
    Cancel, Confirmation, Control, Error, ForkServer, Lab, Result, Trouble, Verdict, Worker, timed,
};

use super::pool::{Activity, Next, Task, Way};
use super::{GRACE, Shared, passes_in_a_process, swaps};
use crate::Stage;
use crate::observe::Observer;
use crate::plan::Screen;

/// A batch is sized to take about this long: enough to pay for its fork, soon enough to stop.
const BATCH_TIME: Duration = Duration::from_millis(40);
/// A search that has gone on for long can wait longer for a batch, and then pays for fewer forks.
const LONGEST_BATCH_TIME: Duration = Duration::from_millis(160);
const BATCHES_SO_FAR: u32 = 25;
pub(crate) const FIRST_BATCH: usize = 96;
const LARGEST_BATCH: usize = 1024;
/// A build has a fixed cost, which larger batches spread.
const FIRST_BUILD: usize = 200;
const LARGEST_BUILD: usize = 1600;
/// After this many batches have left their mark on the next run, candidates get a fork each.
const LEAKS_BEFORE_ISOLATING: u32 = 4;
const MOST_DEATHS: u32 = 3;

pub(crate) struct Lane<'l> {
    number: usize,
    cancel: Cancel,
    warm: Option<Warm<'l>>,
    forks: Option<ForkServer<'l>>,
    batch_size: usize,
    leaks: u32,
    deaths: u32,
}

struct Warm<'l> {
    worker: Worker<'l>,
    files: Vec<String>,
    /// The screen that the worker has calibrated.
    screen: Option<Screen>,
}

impl<'l> Lane<'l> {
    pub(super) fn new(number: usize, observer: Option<Observer<'l>>, lab: &Lab) -> Self {
        let batch_size = if lab.builds_batches() { FIRST_BUILD << number.min(1) } else { FIRST_BATCH };
        let cancel = observer.as_ref().map(|observer| observer.cancel.clone()).unwrap_or_default();
        let warm = observer.map(|Observer { worker, files, .. }| Warm { worker, files, screen: None });
        Self { number, cancel, warm, forks: None, batch_size, leaks: 0, deaths: 0 }
    }

    pub(super) fn rest(&mut self) {
        (self.warm, self.forks) = (None, None);
    }

    /// Gives the token that ends whatever this lane runs.
    pub(super) fn begin_round(&mut self, shared: &Shared) -> Cancel {
        if self.cancel.is_cancelled() {
            self.rest();
        }
        if self.warm.is_none() && self.forks.is_none() {
            self.cancel = shared.request.cancel.child();
        }
        shared.pool().lanes.insert(self.number, Activity::Idle);
        self.cancel.clone()
    }

    pub(super) fn work(&mut self, shared: &Shared<'l>) -> Result<()> {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.work_until_done(shared)));
        let mut pool = shared.pool();
        pool.is_over |= !matches!(outcome, Ok(Ok(())));
        pool.lanes.remove(&self.number);
        shared.changed.notify_all();
        drop(pool);
        match outcome.unwrap_or_else(|panic| resume_unwind(panic)) {
            Err(Error::Cancelled) => Ok(()),
            other => other,
        }
    }

    fn work_until_done(&mut self, shared: &Shared<'l>) -> Result<()> {
        // Most searches end before a second worker could start, and it would only slow the first.
        let mut pool = shared.pool();
        while self.number > 0
            && !pool.is_over
            && !pool.never_warm
            && if pool.builds {
                pool.screening_time.is_zero()
            } else {
                pool.clock.began.elapsed() < shared.red.startup / 2
            }
        {
            pool = shared.wait(pool);
        }
        drop(pool);
        loop {
            self.cancel.check()?;
            if self.number > 0 && shared.pool().serial {
                self.rest();
                return Ok(());
            }
            let outcome =
                self.prepare(shared).and_then(|is_ready| if is_ready { self.step(shared) } else { Ok(true) });
            shared.changed.notify_all();
            match outcome {
                Ok(true) if !shared.pool().is_over => {}
                Ok(_) => return Ok(()),
                Err(Error::Runner { problem, .. }) => {
                    (self.warm, self.deaths) = (None, self.deaths + 1);
                    if self.deaths >= MOST_DEATHS {
                        self.distrust(shared, &format!("a warm worker {problem}"));
                    }
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Starts the worker and brings it up to date. False if something changed, and it must be looked at again.
    fn prepare(&mut self, shared: &Shared<'l>) -> Result<bool> {
        let pool = shared.pool();
        if pool.never_warm || pool.is_over {
            self.warm = self.warm.take().filter(|_| !pool.never_warm);
            return Ok(true);
        }
        if self
            .warm
            .as_ref()
            .and_then(|warm| warm.screen.as_ref())
            .is_some_and(|screen| screen.version == pool.screen.version)
        {
            return Ok(true);
        }
        let screen = pool.screen.clone();
        drop(pool);
        let warm = match self.warm.take().filter(|warm| warm.files == screen.files) {
            Some(warm) => warm,
            None => self.start(shared, &screen)?,
        };
        let warm = self.warm.insert(warm);
        let calibration = warm.worker.plan(&screen.plan)?;
        warm.screen = Some(screen);
        shared.pool().import_lines = calibration.import_lines;
        match calibration.trouble {
            None => return Ok(true),
            Some(Trouble::Passes) => shared.pool().flaky = calibration.test,
            Some(Trouble::Differs) => {
                self.distrust(shared, "the unpatched tests do not repeat themselves in a warm worker")
            }
        }
        Ok(self.warm.is_some())
    }

    /// The lane's worker between rounds, started anew if need be. `None` where no worker can be trusted.
    pub(super) fn worker(&mut self, shared: &Shared<'l>) -> Result<Option<(&mut Worker<'l>, &Screen)>> {
        self.begin_round(shared);
        shared.pool().is_over = false;
        let prepared = self.prepare(shared);
        shared.pool().lanes.remove(&self.number);
        match prepared {
            Err(Error::Runner { .. }) => self.warm = None,
            other => drop(other?),
        }
        Ok(self.warm.as_mut().and_then(|warm| Some((&mut warm.worker, warm.screen.as_ref()?))))
    }

    fn start(&self, shared: &Shared<'l>, screen: &Screen) -> Result<Warm<'l>> {
        shared.pool().lanes.insert(self.number, Activity::Starting);
        let worker = shared.lab.worker(&screen.files, shared.request.seed, &self.cancel);
        let worker = worker.and_then(|mut worker| worker.collected().map(|_| worker));
        shared.pool().lanes.insert(self.number, Activity::Idle);
        worker.map(|worker| Warm { worker, files: screen.files.clone(), screen: None })
    }

    /// Goes serial if other lanes may be to blame, and else gives up on warm workers.
    fn distrust(&mut self, shared: &Shared, why: &str) {
        let mut pool = shared.pool();
        let is_parallel = pool.clock.began.elapsed() >= shared.red.startup / 2
            && shared.lab.workspace().settings.jobs() > 1;
        if !pool.serial && (self.number > 0 || (is_parallel && !shared.lab.sandbox().separates_runs())) {
            pool.serial = true;
            pool.notes.push(
                "Parallel workers disturbed each other, so candidates were screened one at a time.".into(),
            );
        } else if self.number == 0 && !pool.only_fresh {
            (pool.never_warm, pool.only_fresh) = (true, true);
            pool.notes
                .push(format!("Candidates were screened in fresh processes, which is slow, because {why}."));
        }
        self.warm = None;
    }

    /// Does one piece of work. False when there is none left.
    fn step(&mut self, shared: &Shared<'l>) -> Result<bool> {
        let mut pool = shared.pool();
        let began = Instant::now();
        let next =
            timed(format_args!("make up to {} candidates", self.batch_size), || pool.next(self.batch_size));
        match next {
            Next::Done => return Ok(false),
            Next::Wait => {
                drop(shared.wait(pool));
                return Ok(true);
            }
            Next::Tasks(ref tasks) if pool.builds => {
                _ = pool.lanes.insert(self.number, Activity::Building(tasks[0].candidate.score))
            }
            Next::Tasks(_) | Next::Probe(_) => _ = pool.lanes.insert(self.number, Activity::Screening),
        }
        drop(pool);
        let is_slow = matches!(&next, Next::Tasks(tasks) if tasks[0].way != Way::Warm { scale: 1 });
        let outcome = match next {
            Next::Probe(probe) => self.probe(shared, &probe),
            Next::Tasks(mut tasks) => {
                let outcome = match tasks[0].way {
                    Way::Warm { scale } if self.warm.is_some() => self.screen_warm(shared, &mut tasks, scale),
                    _ => self.screen_in_a_process(shared, &mut tasks),
                };
                tasks.into_iter().for_each(|unscreened| shared.pool().put_back(unscreened));
                outcome
            }
            Next::Wait | Next::Done => Ok(()),
        };
        let mut pool = shared.pool();
        pool.lanes.insert(self.number, Activity::Idle);
        pool.screening_time += began.elapsed();
        pool.slow_time += began.elapsed() * u32::from(is_slow);
        shared.progress.stage(Stage::Search { tried: pool.tried.values().sum(), spent: pool.clock.spent() });
        outcome.map(|()| true)
    }

    fn probe(&mut self, shared: &Shared, probe: &Probe) -> Result<()> {
        if let Some(Warm { worker, screen: Some(screen), .. }) = &mut self.warm
            && let Some(request) = swaps::probe_request(probe, screen)
        {
            let rows = worker.probe(&request)?;
            shared.pool().search.probed(probe, &rows);
        }
        Ok(())
    }

    /// Takes from `tasks` those that get a verdict.
    fn screen_warm(&mut self, shared: &Shared, tasks: &mut Vec<Task>, scale: u32) -> Result<()> {
        let Some(Warm { worker, screen: Some(screen), .. }) = &mut self.warm else { return Ok(()) };
        let began = Instant::now();
        let time = (shared.pool().screening_time / BATCHES_SO_FAR).clamp(BATCH_TIME, LONGEST_BATCH_TIME);
        let most =
            if shared.lab.builds_batches() { shared.pool().clock.remaining() + GRACE } else { 3 * time };
        let batch = swaps::batch(tasks.iter().map(|task| &task.candidate), screen, scale, most.as_secs_f64());
        let screened =
            worker.screen(&batch).inspect_err(|_| self.batch_size = self.batch_size.div_ceil(4))?;
        let count = screened.verdicts.len().min(tasks.len());
        if screened.control != Control::Same {
            // Either a candidate left its mark, on the tree or in the fork, or the worker itself is off.
            worker.restore_tree()?;
            match worker.screen(&swaps::batch([].into_iter(), screen, 1, 0.0))?.control {
                Control::Passes => shared.pool().flaky = Some(screen.plan.targets[0].id.clone()),
                Control::Differs => {
                    self.distrust(shared, "the unpatched tests stopped repeating themselves in a warm worker")
                }
                Control::Same if count > 1 => {
                    self.batch_size = count / 2;
                    return Ok(());
                }
                Control::Same => self.found_leak(shared),
            }
            if self.warm.is_none() || count > 1 {
                return Ok(());
            }
        } else if shared.lab.builds_batches() {
            self.batch_size = (3 * count).clamp(FIRST_BUILD / 4, LARGEST_BUILD);
        } else if scale == 1 && (count < tasks.len() || count == self.batch_size) {
            let fitting = count as f32 * time.as_secs_f32() / began.elapsed().as_secs_f32();
            self.batch_size = (fitting as usize).min(2 * count).clamp(4, LARGEST_BATCH);
        }
        for (task, verdict) in tasks.drain(..count).zip(screened.verdicts) {
            let confirmation = match &mut self.warm {
                Some(Warm { worker, screen: Some(screen), .. }) if verdict == Verdict::Passed => worker
                    .confirm(&swaps::batch([&task.candidate].into_iter(), screen, scale, 0.0))
                    .unwrap_or_default(),
                _ => Confirmation::default(),
            };
            shared.pool().settle(task, verdict, confirmation);
        }
        Ok(())
    }

    fn found_leak(&mut self, shared: &Shared) {
        self.leaks += 1;
        let screen = &mut shared.pool().screen;
        if self.leaks >= LEAKS_BEFORE_ISOLATING && !screen.plan.isolate {
            screen.plan.isolate = true;
            screen.version += 1;
        }
    }

    fn screen_in_a_process(&mut self, shared: &Shared<'l>, tasks: &mut Vec<Task>) -> Result<()> {
        let (lab, cancel) = (shared.lab, &self.cancel);
        let (job, only_fresh) = {
            let mut pool = shared.pool();
            pool.lanes.insert(self.number, Activity::InAProcess);
            (pool.screen.job_for_a_process(), pool.only_fresh)
        };
        let passes = passes_in_a_process(lab, shared.red, &job, &tasks[0].candidate, |job, watcher| {
            match only_fresh || !lab.has_runtime() {
                true => lab.run(job, watcher, cancel),
                false => self.forks.get_or_insert_with(|| lab.fork_server(cancel)).run(job, watcher),
            }
        })?;
        let verdict = match passes {
            Some(true) => Verdict::Passed,
            Some(false) => Verdict::Failed { progress: 0.0 },
            None => Verdict::Invalid,
        };
        shared.pool().settle(
            tasks.remove(0).in_a_process(),
            verdict,
            Confirmation { passed: true, ..Confirmation::default() },
        );
        Ok(())
    }
}
