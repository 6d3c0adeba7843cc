//! Screening candidates on every core. Screening may be wrong, so what passes here is only worth gating.

mod clock;
mod lane;
mod pool;
mod process;
mod swaps;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use regreen_search::{Candidate, Search};
use regreen_trial::{Answered, Batch, Cancel, Departures, Error, Lab, Result, Status, Worker};

use crate::observe::Observer;
use crate::plan::Screen;
use crate::reproduce::Red;
use crate::{Progress, Request, Stats, joined};
pub(crate) use lane::FIRST_BATCH;
use lane::Lane;
pub(crate) use pool::Passer;
use pool::{Activity, Pool, Way};
pub(crate) use process::{changes_of, passes_in_a_process};

/// When a round ends, a lane gets this long to finish its batch before its worker is killed.
const GRACE: Duration = Duration::from_millis(250);

pub(crate) struct Screening<'l> {
    shared: Shared<'l>,
    lanes: Vec<Lane<'l>>,
}

/// What the lanes have in common.
struct Shared<'l> {
    lab: &'l Lab,
    request: &'l Request,
    red: &'l Red,
    progress: &'l dyn Progress,
    pool: Mutex<Pool>,
    changed: Condvar,
}

/// Why a round of screening ended.
pub(crate) enum Round {
    /// The best first.
    Passers(Vec<Passer>),
    OutOfCandidates,
    OutOfTime,
    /// It was asked to end, and another round would go on from there.
    Paused,
    /// This target passed without a patch.
    Flaky(String),
}

pub(crate) struct Setup<'l> {
    pub lab: &'l Lab,
    pub request: &'l Request,
    pub red: &'l Red,
    pub progress: &'l dyn Progress,
    /// The worker that watched the failure, which becomes the first lane's.
    pub observer: Option<Observer<'l>>,
    pub jobs: usize,
}

impl<'l> Screening<'l> {
    pub fn new(setup: Setup<'l>, search: Search, screen: Screen) -> Self {
        let Setup { lab, request, red, progress, mut observer, jobs } = setup;
        let pool = Mutex::new(Pool::new(search, screen, lab, request, red));
        let lanes = (0..jobs).map(|number| Lane::new(number, observer.take(), lab)).collect();
        Self { shared: Shared { lab, request, red, progress, pool, changed: Condvar::new() }, lanes }
    }

    /// Screens until something passes and a little longer, or until nothing is left.
    pub fn round(&mut self) -> Result<Round> {
        self.round_of_at_most(Duration::MAX, &Arc::default())
    }

    pub fn round_of_at_most(&mut self, time: Duration, pause: &Arc<AtomicBool>) -> Result<Round> {
        self.round_in(self.lanes.len(), time, pause)
    }

    /// Looks for further passers that score at least `least`, in the one worker that is left while the gates run.
    pub fn scout(&mut self, least: f32, time: Duration, pause: &Arc<AtomicBool>) -> Result<Vec<Passer>> {
        if self.shared.pool().never_warm || self.shared.lab.builds_batches() {
            return Ok(Vec::new());
        }
        self.shared.pool().scouting = Some(least);
        let round = self.round_in(1, time, pause);
        self.shared.pool().scouting = None;
        Ok(if let Round::Passers(passers) = round? { passers } else { Vec::new() })
    }

    /// A warm worker, and the swaps that give it each candidate. `None` stands for the unpatched code.
    /// They must all be [`Self::can_swap`].
    pub fn with_swaps(
        &mut self,
        candidates: &[Option<&Candidate>],
    ) -> Result<Option<(&mut Worker<'l>, Batch)>> {
        let Some((worker, screen)) = self.lanes[0].worker(&self.shared)? else { return Ok(None) };
        let mut batch = swaps::batch(candidates.iter().flatten().copied(), screen, 1, 0.0);
        for (position, _) in candidates.iter().enumerate().filter(|(_, candidate)| candidate.is_none()) {
            batch.candidates.insert(position, Vec::new());
        }
        Ok(Some((worker, batch)))
    }

    pub fn can_swap(&self, candidate: &Candidate) -> bool {
        let pool = self.shared.pool();
        !pool.never_warm && swaps::reach(candidate, &pool.import_lines) == swaps::Reach::Tests
    }

    /// Ends the worker that has misbehaved.
    pub fn drop_the_worker(&mut self) {
        self.lanes[0].rest();
    }

    fn round_in(&mut self, lanes: usize, time: Duration, pause: &Arc<AtomicBool>) -> Result<Round> {
        let (shared, lanes) = (&self.shared, &mut self.lanes[..lanes]);
        shared.pool().begin_round(time, pause);
        let outcomes: Vec<Result<()>> = std::thread::scope(|scope| {
            let tokens: Vec<Cancel> = lanes.iter_mut().map(|lane| lane.begin_round(shared)).collect();
            let lanes: Vec<_> = lanes.iter_mut().map(|lane| scope.spawn(move || lane.work(shared))).collect();
            shared.supervise(&tokens);
            lanes.into_iter().map(joined).collect()
        });
        shared.request.cancel.check()?;
        outcomes.into_iter().collect::<Result<()>>()?;
        Ok(shared.pool().end_round())
    }

    /// The likeliest candidate that passed the targets and failed a scenario.
    pub fn take_vetoed(&mut self) -> Option<Passer> {
        self.shared.pool().vetoed.take()
    }

    /// A warm worker with the unpatched code, between rounds.
    pub fn worker(&mut self) -> Result<Option<&mut Worker<'l>>> {
        Ok(self.lanes[0].worker(&self.shared)?.map(|(worker, _)| worker))
    }

    /// Where each passer, or with `None` the unpatched code, departs from a reference's answers.
    pub fn compare(
        &mut self,
        passers: &[Option<&Passer>],
        inputs: &[Answered],
    ) -> Result<Vec<Option<Departures>>> {
        let can_be_swapped =
            |passer: &&Option<&Passer>| passer.is_none_or(|passer| passer.way != Way::Process);
        let mut found = Vec::new();
        let warm: Vec<_> =
            passers.iter().filter(can_be_swapped).map(|passer| passer.map(|it| &it.candidate)).collect();
        if !warm.is_empty()
            && let Some((worker, batch)) = self.with_swaps(&warm)?
        {
            match worker.compare(&batch, inputs).and_then(|found| worker.restore_tree().map(|()| found)) {
                Err(Error::Runner { .. }) => self.lanes[0].rest(),
                other => found = other?,
            }
        }
        let mut found = found.into_iter();
        Ok(passers
            .iter()
            .map(|passer| can_be_swapped(&passer).then(|| found.next()).flatten().flatten())
            .collect())
    }

    /// From now on, screens with a test that rejected a candidate in a gate.
    pub fn learn(&mut self, test: &str, seconds: f64, unpatched: Status) -> bool {
        self.shared.pool().screen.learn(test, seconds, unpatched)
    }

    /// Counts time spent on rejected candidates as part of the search. False once the budget is spent.
    pub fn charge(&mut self, time: Duration) -> bool {
        self.shared.pool().clock.charge(time)
    }

    /// Puts back candidates that passed screening before it knew of more tests.
    pub fn screen_again(&mut self, passers: Vec<Passer>) {
        self.shared.pool().screen_again(passers);
    }

    /// Ends all workers but the first, so that their trees and memory are free for the gates.
    pub fn rest(&mut self) {
        self.lanes.iter_mut().skip(1).for_each(Lane::rest);
    }

    pub fn account(&self, stats: &mut Stats, notes: &mut Vec<String>) {
        let pool = self.shared.pool();
        stats.tried.extend(&pool.tried);
        stats.screening = pool.screening_time;
        notes.extend(pool.notes.iter().filter(|note| !notes.contains(note)).cloned().collect::<Vec<_>>());
    }

    /// The targets and guards that a warm verdict rests on.
    pub fn planned_tests(&self) -> Vec<String> {
        let plan = &self.shared.pool().screen.plan;
        plan.targets.iter().chain(&plan.guards).map(|test| test.id.clone()).collect()
    }

    /// The warm verdict on each of the first `count` candidates, with every second chance that it gets.
    pub fn verdicts(&mut self, count: usize) -> Result<Vec<(Candidate, bool)>> {
        self.shared.pool().record_verdicts(count);
        while let Round::Passers(_) = self.round()? {}
        Ok(self.shared.pool().verdicts())
    }
}

impl Shared<'_> {
    /// Holds the lanes to the round's end: one slow candidate must not outlast the budget.
    fn supervise(&self, tokens: &[Cancel]) {
        let mut pool = self.pool();
        let mut ended: Option<Instant> = None;
        while !pool.lanes.is_empty() {
            if pool.has_ended() {
                let is_late = ended.get_or_insert_with(Instant::now).elapsed() > GRACE;
                let must_end = |activity: Activity| match activity {
                    Activity::Starting => true,
                    Activity::Idle | Activity::Screening => is_late,
                    Activity::Building(score) => is_late && !pool.is_open_to(score),
                    Activity::InAProcess => is_late && pool.clock.spent() >= 1.0,
                };
                pool.lanes
                    .iter()
                    .filter(|(_, activity)| must_end(**activity))
                    .for_each(|(lane, _)| tokens[*lane].cancel());
            }
            pool = self.wait(pool);
        }
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'p>(&self, pool: MutexGuard<'p, Pool>) -> MutexGuard<'p, Pool> {
        self.changed.wait_timeout(pool, Duration::from_millis(10)).unwrap_or_else(PoisonError::into_inner).0
    }
}
