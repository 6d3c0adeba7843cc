//! What the lanes have in common: the queue, the clock, and how far workers can be trusted.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use regreen_core::{Cancel, locked};

use super::clock::Clock;
use super::queue::{Claim, Queue};
use crate::reproduce::Red;
use crate::snapshot::Project;

/// When a round ends, a lane gets this long to finish its batch before its worker is killed.
pub(super) const GRACE: Duration = Duration::from_millis(250);
pub(super) const SMALLEST_BUILD: usize = 50;
const LONGEST_WAIT_FOR_A_WORKER: Duration = Duration::from_secs(2);
const CUT_SHORT: &str = "The tests are slow to repeat, so fewer other patches were tried than usual. A larger --budget, or `budget` in regreen.toml, allows more.";

pub(super) struct Shared<'l> {
    pub project: &'l Project<'l>,
    pub red: &'l Red,
    pub changed: Condvar,
    pool: Mutex<Pool>,
}

pub(super) struct Pool {
    pub queue: Queue,
    pub clock: Clock,
    /// Not even a fork before the project is imported can be trusted.
    pub only_fresh: bool,
    /// Parallel lanes disturb each other.
    pub serial: bool,
    /// This target passed without a patch.
    pub flaky: Option<String>,
    /// A round has ended early, since the tests are slow.
    pub was_cut_short: bool,
    /// A lane has left with an error.
    pub has_failed: bool,
    pub lanes: BTreeMap<usize, Activity>,
    pub screening_time: Duration,
    /// The part of that which went into builds.
    pub building_time: Duration,
    /// How many candidates the largest batch that was built had, and how long it took.
    largest_build: Option<(usize, Duration)>,
    pub notes: Vec<String>,
}

/// What a lane that has not left the round is doing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Activity {
    Starting,
    Ready,
}

/// What ends a lane's worker, and what ends a process that it runs for one candidate.
#[derive(Clone, Default)]
pub(super) struct Stops {
    pub worker: Cancel,
    pub process: Cancel,
}

impl<'l> Shared<'l> {
    pub fn new(project: &'l Project<'l>, red: &'l Red, queue: Queue) -> Self {
        let pool = Pool {
            queue,
            clock: Clock::new(project.request),
            only_fresh: project.request.cold || red.needs_fresh_processes,
            serial: false,
            flaky: None,
            was_cut_short: false,
            has_failed: false,
            lanes: BTreeMap::new(),
            screening_time: Duration::ZERO,
            building_time: Duration::ZERO,
            largest_build: None,
            notes: Vec::new(),
        };
        Self { project, red, changed: Condvar::new(), pool: Mutex::new(pool) }
    }

    /// Holds the lanes to the round's end: what they still work on would not count.
    pub fn supervise(&self, stops: &[Stops]) {
        let mut pool = self.pool();
        let mut ended: Option<Instant> = None;
        while !pool.lanes.is_empty() {
            if pool.has_ended() {
                let waited = ended.get_or_insert_with(Instant::now).elapsed();
                let is_late = waited > GRACE;
                for (&lane, &activity) in &pool.lanes {
                    let is_spared = lane == 0 && waited < GRACE + self.time_to_restart();
                    if (is_late && !is_spared) || activity == Activity::Starting {
                        stops[lane].worker.cancel();
                    }
                    if is_late || pool.queue.is_over() {
                        stops[lane].process.cancel();
                    }
                }
            }
            pool = self.wait(pool);
        }
    }

    /// Roughly. The first lane's worker is needed after the round, so waiting that long for it is the lesser cost.
    fn time_to_restart(&self) -> Duration {
        Duration::from_secs_f64(3.0 * self.red.slowest_failure()).min(LONGEST_WAIT_FOR_A_WORKER)
    }

    pub fn pool(&self) -> MutexGuard<'_, Pool> {
        locked(&self.pool)
    }

    pub fn wait<'p>(&self, pool: MutexGuard<'p, Pool>) -> MutexGuard<'p, Pool> {
        self.changed.wait_timeout(pool, Duration::from_millis(10)).unwrap_or_else(PoisonError::into_inner).0
    }
}

impl Pool {
    pub fn has_ended(&mut self) -> bool {
        if self.queue.is_lingering() && self.clock.has_lingered_too_long() && self.queue.hurry() {
            self.was_cut_short = true;
            self.notes.push(CUT_SHORT.into());
        }
        // Being slow must not cost a candidate its verdict, unless the budget is spent.
        let is_paused = self.clock.is_paused() && !self.queue.awaits_a_process();
        self.queue.is_over() || self.flaky.is_some() || self.has_failed || self.clock.is_out() || is_paused
    }

    pub fn note_a_build(&mut self, count: usize, took: Duration) {
        self.largest_build = self.largest_build.max(Some((count, took)));
    }

    /// A batch that is still being built when the budget ends is lost as a whole.
    pub fn fitting_into_a_build(&self) -> usize {
        let fitting =
            |(count, took): (usize, Duration)| count as f64 * self.clock.remaining().div_duration_f64(took);
        self.largest_build.map_or(usize::MAX, |it| SMALLEST_BUILD.max(fitting(it) as usize))
    }

    pub fn claim(&mut self, most: usize) -> Option<Claim> {
        if self.has_ended() || self.clock.is_paused() {
            return None;
        }
        let ready = self.lanes.values().filter(|activity| **activity == Activity::Ready).count();
        self.queue.claim(most, ready.max(1))
    }
}

/// For a search that has run out of time, if most of that went into builds.
pub(super) fn note_on_building(building: Duration, screening: Duration) -> Option<String> {
    let share = 100.0 * building.div_duration_f64(screening);
    (share >= 50.0).then(|| {
        format!("Compiling the candidates took {share:.0}% of the search's time. A larger --budget, or `budget` in regreen.toml, tries more of them.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn builds_are_named_only_where_they_took_most_of_the_time() {
        let note = |building, all| note_on_building(Duration::from_secs(building), Duration::from_secs(all));
        assert!(note(9, 10).unwrap().contains("took 90% of"));
        assert_eq!([note(1, 10), note(0, 0)], [None, None]);
    }
}
