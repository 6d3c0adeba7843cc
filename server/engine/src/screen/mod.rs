//! Screening candidates on every core. Screening may be wrong, so what passes here is only worth gating.

mod clock;
mod lane;
mod lookout;
mod mutants;
mod plan;
mod pool;
mod process;
mod queue;
mod supply;
mod swaps;

use std::collections::BTreeMap;
use std::time::Duration;

use regreen_backend::{Answered, Batch, Departures, Worker};
use regreen_core::{Error, Result, Status, files_of};
use regreen_search::{Candidate, Search};

use crate::diagnosis::Diagnosis;
use crate::reproduce::Observer;
use crate::scheduler::{in_parallel, side_by_side};
use crate::specify::Specification;
use lane::Lane;
use plan::Screen;
use pool::{Shared, Stops, note_on_building};
use queue::Queue;
use supply::{Supply, Way};

pub(crate) use clock::Pause;
pub(crate) use lookout::Lookout;
pub(crate) use mutants::{MutantTrial, Notice};
pub(crate) use process::passes_in_a_process;
pub(crate) use queue::{GROUP, Goal};
pub(crate) use supply::Passer;

pub(crate) struct Screening<'l> {
    shared: Shared<'l>,
    lanes: Vec<Lane>,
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

/// What screening has done so far.
#[derive(Default)]
pub(crate) struct Effort {
    pub tried: BTreeMap<&'static str, usize>,
    /// The lines at which an edit got the targets further.
    pub effects: BTreeMap<(String, u32), f32>,
    pub time: Duration,
    pub notes: Vec<String>,
}

impl<'l> Screening<'l> {
    /// The worker that watched the failure becomes the first lane's.
    pub fn new(
        diagnosis: &'l Diagnosis,
        search: Search,
        specification: Option<&Specification>,
        mut observer: Option<Observer>,
    ) -> Self {
        let Diagnosis { project, red, suspects, .. } = diagnosis;
        let files =
            observer.as_ref().map_or_else(|| files_of(&red.targets), |observer| observer.files.clone());
        let mut screen = Screen::new(red, files, |path| suspects.sources.may_patch(path));
        if let Some(specification) = specification {
            screen.add_scenarios(specification.screeners(&screen.plan.targets[0].id));
        }
        let costs = project.backend.costs();
        let queue = Queue::new(Supply::new(search, screen, diagnosis), costs);
        let lanes = (0..project.jobs).map(|number| Lane::new(number, observer.take(), costs)).collect();
        Self { shared: Shared::new(project, red, queue), lanes }
    }

    /// Screens until the goal is met or nothing is left. Rivals are looked for in one lane, beside the gates,
    /// and the few ways to undo an edit need no more.
    pub fn round(&mut self, goal: Goal, pause: &Pause) -> Result<Round> {
        let count = if matches!(goal, Goal::Passers { .. }) { self.lanes.len() } else { 1 };
        let (shared, lanes) = (&self.shared, &mut self.lanes[..count]);
        let mut pool = shared.pool();
        pool.queue.begin_round(goal);
        pool.clock.begin_round(pause);
        pool.has_failed = false;
        drop(pool);

        let stops: Vec<Stops> = lanes.iter_mut().map(|lane| lane.begin_round(shared)).collect();
        let (outcomes, ()) =
            side_by_side(|| in_parallel(lanes, |lane| lane.work(shared)), || shared.supervise(&stops));
        shared.project.cancel().check()?;
        outcomes.into_iter().collect::<Result<()>>()?;

        let mut pool = shared.pool();
        let (is_done, took) = (pool.queue.is_over(), pool.clock.elapsed());
        let (has_time_left, passers) = (pool.clock.charge(took), pool.queue.end_round());
        Ok(match pool.flaky.take() {
            Some(test) => Round::Flaky(test),
            None if !passers.is_empty() => Round::Passers(passers),
            None if is_done => Round::OutOfCandidates,
            None if has_time_left => Round::Paused,
            None => Round::OutOfTime,
        })
    }

    /// Further passers that score at least `least`, as far as that much quick work finds them.
    pub fn scout(&mut self, least: f32, most_work: u64) -> Result<Vec<Passer>> {
        if self.shared.pool().queue.supply.never_warm || self.shared.project.backend.costs().builds_batches {
            return Ok(Vec::new());
        }
        match self.round(Goal::Rivals { least, most_work }, &Pause::default())? {
            Round::Passers(passers) => Ok(passers),
            _ => Ok(Vec::new()),
        }
    }

    /// Whether it turns every related red test green, too.
    pub fn mends_all(&self, passer: &Passer) -> bool {
        passer.mended as usize == self.shared.pool().queue.supply.screen.plan.also_red.len()
    }

    /// The score of the likeliest candidate that was due, and that there was no time for.
    pub fn likeliest_left_for_time(&self) -> Option<f32> {
        let pool = self.shared.pool();
        pool.queue.supply.likeliest_returned().filter(|_| pool.was_cut_short || pool.clock.is_spent())
    }

    /// How much has been screened, in candidates that a quick test rejects.
    pub fn work(&self) -> u64 {
        self.shared.pool().queue.work
    }

    pub fn effort(&self) -> Effort {
        let pool = self.shared.pool();
        let on_building = note_on_building(pool.building_time, pool.screening_time);
        Effort {
            tried: pool.queue.supply.tried.clone(),
            effects: pool.queue.supply.effects.clone(),
            time: pool.screening_time,
            notes: pool.notes.iter().cloned().chain(on_building.filter(|_| pool.clock.is_spent())).collect(),
        }
    }

    /// A warm worker, and the swaps that give it each candidate. `None` stands for the unpatched code.
    /// They must all be [`Self::can_swap`].
    pub fn with_swaps(
        &mut self,
        candidates: &[Option<&Candidate>],
    ) -> Result<Option<(&mut dyn Worker, Batch)>> {
        let Some((worker, screen)) = self.lanes[0].worker(&self.shared)? else { return Ok(None) };
        let mut batch = swaps::batch(candidates.iter().flatten().copied(), screen, 1, 0.0);
        for (position, _) in candidates.iter().enumerate().filter(|(_, candidate)| candidate.is_none()) {
            batch.candidates.insert(position, Vec::new());
        }
        Ok(Some((worker, batch)))
    }

    pub fn can_swap(&self, candidate: &Candidate) -> bool {
        let supply = &self.shared.pool().queue.supply;
        !supply.never_warm && swaps::reach(candidate, &supply.import_lines) == swaps::Reach::Tests
    }

    /// Ends the worker that has misbehaved.
    pub fn drop_the_worker(&mut self) {
        self.lanes[0].rest();
    }

    /// The likeliest candidate that passed the targets and failed a scenario.
    pub fn take_vetoed(&mut self) -> Option<Passer> {
        self.shared.pool().queue.supply.vetoed.take()
    }

    /// A warm worker with the unpatched code, between rounds.
    pub fn worker(&mut self) -> Result<Option<&mut dyn Worker>> {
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
            let compared =
                worker.inspector().map_or(Ok(Vec::new()), |inspector| inspector.compare(&batch, inputs));
            match compared.and_then(|found| worker.restore_tree().map(|()| found)) {
                Err(Error::Runner { .. }) => self.lanes[0].rest(),
                other => found = other?,
            }
        }
        let mut found = found.into_iter();
        Ok(passers.iter().map(|passer| if can_be_swapped(&passer) { found.next()? } else { None }).collect())
    }

    /// From now on, screens with a test that rejected a candidate in a gate.
    pub fn learn(&mut self, test: &str, seconds: f64, unpatched: Status) -> bool {
        self.shared.pool().queue.supply.screen.learn(test, seconds, unpatched)
    }

    /// Counts time spent on rejected candidates as part of the search. False once the budget is spent.
    pub fn charge(&mut self, time: Duration) -> bool {
        self.shared.pool().clock.charge(time)
    }

    /// Puts back candidates that passed screening before it knew of more tests.
    pub fn screen_again(&mut self, passers: Vec<Passer>) {
        self.shared.pool().queue.supply.screen_again(passers);
    }

    /// Ends all workers but the first, so that their trees and memory are free for the gates.
    pub fn rest(&mut self) {
        self.lanes.iter_mut().skip(1).for_each(Lane::rest);
    }

    /// The targets and guards that a warm verdict rests on.
    pub fn planned_tests(&self) -> Vec<String> {
        let plan = &self.shared.pool().queue.supply.screen.plan;
        plan.targets.iter().chain(&plan.guards).map(|test| test.id.clone()).collect()
    }

    /// The warm verdict on each of the first `count` candidates, with every second chance that it gets.
    pub fn verdicts(&mut self, count: usize) -> Result<Vec<(Candidate, bool)>> {
        self.shared.pool().queue.supply.record_verdicts(count);
        while let Round::Passers(_) = self.round(Goal::ANY_PASSER, &Pause::default())? {}
        Ok(self.shared.pool().queue.supply.verdicts())
    }
}
