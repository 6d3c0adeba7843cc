//! The work that the lanes share: what to screen next, and in which way.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use regreen_search::{Candidate, Family, Probe, Search, Work};
use regreen_trial::{Confirmation, Lab, Lines, Verdict};

use super::Round;
use super::clock::Clock;
use super::process::has_a_hang;
use super::swaps::{Reach, reach, runs_a_changed_function};
use crate::Request;
use crate::plan::Screen;
use crate::reproduce::Red;

/// A candidate that runs out of steps is tried again later, with this many times more, twice at most.
const MORE_STEPS: u32 = 40;
const LATER: f32 = 0.02;
/// One that had got further than the unpatched code may only be doing more work.
const SOON: f32 = 0.5;
/// A process of its own costs a candidate this much of its priority.
const SLOW: f32 = 0.15;
const MOST_RIVALS: usize = 12;
const MOST_DEFERRED: usize = 20_000;
/// After the first pass, the search goes on down to this share of the best rank.
const LINGER_SHARE: f32 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    /// Swapped into a warm worker, with the step budgets times `scale`.
    Warm { scale: u32 },
    /// Written to a trial tree, and imported by a process of its own.
    Process,
}

pub(crate) struct Task {
    pub candidate: Candidate,
    pub way: Way,
    was_tried: bool,
    /// It has run out of steps, and has had no verdict since.
    was_stopped: bool,
}

#[derive(Clone)]
pub(crate) struct Passer {
    pub candidate: Candidate,
    pub rank: f32,
    /// How many of the other red tests it turns green.
    pub mended: u32,
    /// It leaves code unreached or pointless.
    pub is_wasteful: bool,
    pub(super) way: Way,
}

pub(super) enum Next {
    /// All in the same way.
    Tasks(Vec<Task>),
    Probe(Probe),
    /// Other lanes may yet make more work.
    Wait,
    Done,
}

/// What a lane that has not left the round is doing.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Activity {
    Idle,
    /// Its worker need not finish starting if the round ends.
    Starting,
    Screening,
    /// Its batch is being built. The first candidate has this score.
    Building(f32),
    /// Its candidate has a process of its own. Being slow must not cost it its verdict.
    InAProcess,
}

enum Taken {
    Task(Task),
    Probe(Probe),
}

pub(super) struct Pool {
    pub search: Search,
    pub screen: Screen,
    pub import_lines: Lines,
    /// No warm worker can be trusted, so every candidate gets a process.
    pub never_warm: bool,
    /// Not even a fork before the project is imported.
    pub only_fresh: bool,
    /// Parallel lanes disturb each other.
    pub serial: bool,
    /// Each batch costs a build, so nothing may cut one short.
    pub builds: bool,
    /// Whether a worker can find the values that an expression should have.
    probes: bool,
    /// A target does not end.
    hangs: bool,
    /// What each target was seen to run.
    seen: Vec<Lines>,
    pub flaky: Option<String>,
    pub lanes: BTreeMap<usize, Activity>,
    pub clock: Clock,
    pub tried: BTreeMap<&'static str, usize>,
    pub screening_time: Duration,
    /// The part of it that went on processes and raised step budgets.
    pub slow_time: Duration,
    pub notes: Vec<String>,
    pub is_over: bool,
    /// While a patch is in the gates: the least score of a rival. Only quick work is done then.
    pub scouting: Option<f32>,
    /// By priority, whose bits order as the number does, then first come first served.
    deferred: BTreeMap<(u32, Reverse<u64>), Task>,
    returned: VecDeque<Task>,
    queued: u64,
    passers: Vec<Passer>,
    /// The likeliest candidate that only a scenario turned down.
    pub vetoed: Option<Passer>,
    recording: Option<Recording>,
}

struct Recording {
    to_take: usize,
    verdicts: Vec<(Candidate, bool)>,
}

impl Task {
    pub fn in_a_process(self) -> Self {
        Self { way: Way::Process, ..self }
    }
}

impl Pool {
    pub fn new(search: Search, screen: Screen, lab: &Lab, request: &Request, red: &Red) -> Self {
        Self {
            search,
            screen,
            import_lines: red.import_lines.clone(),
            never_warm: request.cold || red.minds_forks || red.fails_to_import,
            only_fresh: request.cold || red.minds_forks,
            serial: false,
            builds: lab.builds_batches(),
            probes: lab.has_runtime(),
            hangs: has_a_hang(red),
            seen: red.failing.iter().map(|test| test.lines.clone()).collect(),
            flaky: None,
            lanes: BTreeMap::new(),
            clock: Clock::new(
                request.workspace.settings.search_budget(),
                if lab.builds_batches() { Duration::ZERO } else { red.startup },
            ),
            tried: BTreeMap::new(),
            screening_time: Duration::ZERO,
            notes: Vec::new(),
            is_over: false,
            scouting: None,
            deferred: BTreeMap::new(),
            returned: VecDeque::new(),
            slow_time: Duration::ZERO,
            queued: 0,
            passers: Vec::new(),
            vetoed: None,
            recording: None,
        }
    }

    pub fn begin_round(&mut self, most: Duration, pause: &Arc<AtomicBool>) {
        self.clock.begin_round(most, pause);
        self.is_over = false;
    }

    pub fn end_round(&mut self) -> Round {
        let has_time_left = self.clock.charge(self.clock.began.elapsed());
        self.passers
            .sort_by(|a, b| b.rank.total_cmp(&a.rank).then(a.candidate.size().cmp(&b.candidate.size())));
        match self.flaky.take() {
            Some(test) => Round::Flaky(test),
            None if !self.passers.is_empty() => Round::Passers(std::mem::take(&mut self.passers)),
            None if has_time_left && self.clock.is_paused() => Round::Paused,
            None if has_time_left => Round::OutOfCandidates,
            None => Round::OutOfTime,
        }
    }

    /// Ends the round if its time is up, and says whether it has ended.
    pub fn has_ended(&mut self) -> bool {
        let is_up = match self.scouting {
            Some(_) => self.clock.is_paused() || self.passers.len() >= MOST_RIVALS,
            None => self.clock.is_up(self.passers.len(), self.mends_all()),
        };
        self.is_over |= self.flaky.is_some() || is_up;
        self.is_over
    }

    /// Whether a candidate with this score could still be the best.
    pub fn is_open_to(&self, score: f32) -> bool {
        !self.passers.is_empty() && self.passers.iter().all(|it| it.rank < score) && self.clock.spent() < 1.0
    }

    /// Whether a passer also mends every related test that is red.
    fn mends_all(&self) -> bool {
        self.passers.iter().any(|passer| passer.mended as usize == self.screen.plan.also_red.len())
    }

    pub fn next(&mut self, most: usize) -> Next {
        if self.has_ended() {
            return Next::Done;
        }
        let share = if self.mends_all() { LINGER_SHARE } else { 0.1 * LINGER_SHARE };
        let best = self.passers.iter().max_by(|a, b| a.rank.total_cmp(&b.rank));
        let floor = best.map_or(0.0, |best| best.rank / bonus(best.mended) * share);
        let floor = self.scouting.unwrap_or(floor);
        if let Some(task) =
            best.filter(|_| self.scouting.is_none()).map(|best| best.rank).and_then(|rank| self.overdue(rank))
        {
            return Next::Tasks(vec![task]);
        }
        let mut tasks: Vec<Task> = Vec::new();
        while tasks.len() < most {
            let task = match self.take(floor, tasks.is_empty() || !self.builds) {
                None => break,
                Some(Taken::Probe(probe)) if tasks.is_empty() => return Next::Probe(probe),
                Some(Taken::Probe(probe)) => {
                    self.search.postpone(probe);
                    break;
                }
                Some(Taken::Task(task)) if tasks.first().is_some_and(|first| first.way != task.way) => {
                    self.put_back(task);
                    break;
                }
                Some(Taken::Task(task)) => task,
            };
            let is_alone = self.never_warm || task.way == Way::Process;
            tasks.push(task);
            if is_alone {
                break;
            }
        }
        let is_busy = |activity: &Activity| !matches!(activity, Activity::Idle | Activity::Starting);
        match (tasks.is_empty(), self.lanes.values().any(is_busy)) {
            (false, _) => Next::Tasks(tasks),
            (true, false) => {
                self.is_over = true;
                Next::Done
            }
            (true, true) => Next::Wait,
        }
    }

    /// The likeliest work. Slow work gets at most half the time while there is quick work to do.
    fn take(&mut self, floor: f32, may_be_slow: bool) -> Option<Taken> {
        loop {
            if let Some(task) = self.returned.pop_front_if(|task| task.candidate.score >= floor) {
                return Some(Taken::Task(task));
            }
            let deferred = self
                .deferred
                .last_key_value()
                .map(|((bits, _), _)| f32::from_bits(*bits))
                .filter(|p| may_be_slow && *p >= floor && self.scouting.is_none());
            let least = deferred.filter(|_| 2 * self.slow_time <= self.screening_time).unwrap_or(floor);
            let wants_new = self.recording.as_ref().is_none_or(|recording| recording.to_take > 0);
            match wants_new.then(|| self.search.next(least)).flatten() {
                Some(Work::Try(candidate)) => {
                    if let Some(task) = self.admit(candidate) {
                        return Some(Taken::Task(task));
                    }
                }
                Some(Work::Probe(_)) if self.never_warm || !self.probes => {}
                Some(Work::Probe(probe)) => return Some(Taken::Probe(probe)),
                None => {
                    return deferred
                        .and_then(|_| self.deferred.pop_last())
                        .map(|(_, task)| Taken::Task(task));
                }
            }
        }
    }

    /// A candidate that waits only for being slow, though it is likelier than the best that has passed.
    /// The round is held open for a few such, or a quick patch at a constant's use would beat mending it.
    fn overdue(&mut self, best_rank: f32) -> Option<Task> {
        let only_waits = |task: &Task| match task.way {
            Way::Process if !task.was_tried => true,
            _ => task.was_stopped && self.may_need_any_time(&task.candidate),
        };
        let is_overdue = |task: &Task| only_waits(task) && task.candidate.score > best_rank;
        let mut waiting = self.clock.can_extend().then(|| self.deferred.iter().rev())?;
        let (&key, _) = waiting.find(|(_, task)| is_overdue(task))?;
        self.clock.extend();
        self.deferred.remove(&key)
    }

    /// Gives the task for a new candidate, unless it is a slow one that must wait its turn.
    fn admit(&mut self, candidate: Candidate) -> Option<Task> {
        self.recording.iter_mut().for_each(|recording| recording.to_take -= 1);
        let is_slow = !self.never_warm && reach(&candidate, &self.import_lines) == Reach::Import;
        let way = if is_slow || self.never_warm { Way::Process } else { Way::Warm { scale: 1 } };
        let task = Task { candidate, way, was_tried: false, was_stopped: false };
        if is_slow && (task.candidate.family != Family::History || self.scouting.is_some()) {
            self.defer(task, SLOW);
            return None;
        }
        Some(task)
    }

    /// Takes back a task that has had no verdict, to hand it out again soon.
    pub fn put_back(&mut self, task: Task) {
        let place = self.returned.partition_point(|other| other.candidate.score >= task.candidate.score);
        self.returned.insert(place, task);
    }

    fn defer(&mut self, task: Task, share: f32) {
        self.queued += 1;
        self.deferred.insert(((task.candidate.score * share).to_bits(), Reverse(self.queued)), task);
        if self.deferred.len() > MOST_DEFERRED {
            self.deferred.pop_first();
        }
    }

    /// `confirmation` goes with a pass.
    pub fn settle(&mut self, mut task: Task, verdict: Verdict, confirmation: Confirmation) {
        if !task.was_tried && !matches!(verdict, Verdict::Invalid | Verdict::Unswappable) {
            *self.tried.entry(task.candidate.family.name()).or_default() += 1;
            task.was_tried = true;
        }
        task.was_stopped = matches!(verdict, Verdict::OverBudget { .. });
        match (verdict, task.way) {
            (Verdict::Passed, _) if confirmation.passed => return self.passed(task, confirmation),
            // It passed once and not again, so the warm worker cannot be the judge.
            (Verdict::Passed, _) => return self.defer(task.in_a_process(), 0.5),
            (Verdict::Vetoed, way)
                if self.vetoed.as_ref().is_none_or(|it| it.rank < task.candidate.score) =>
            {
                let (rank, candidate) = (task.candidate.score, task.candidate.clone());
                self.vetoed = Some(Passer { candidate, rank, mended: 0, is_wasteful: false, way });
            }
            (Verdict::Unswappable, _) => return self.defer(task.in_a_process(), SLOW),
            (Verdict::OverBudget { .. }, Way::Warm { scale }) if self.may_need_any_time(&task.candidate) => {
                let way = if scale == 1 { Way::Warm { scale: MORE_STEPS } } else { Way::Process };
                return self.defer(Task { way, ..task }, SOON);
            }
            (Verdict::OverBudget { has_advanced }, Way::Warm { scale }) if scale <= MORE_STEPS => {
                let share = if has_advanced { SOON } else { LATER } * if scale == 1 { 1.0 } else { LATER };
                return self.defer(Task { way: Way::Warm { scale: scale * MORE_STEPS }, ..task }, share);
            }
            (Verdict::Failed { progress }, Way::Warm { .. }) => {
                if progress > 0.0 {
                    self.search.progressed(&task.candidate, progress);
                }
                // A swap does not redo what ran while the code was loaded, nor reach a process that a test starts.
                let is_unseen = task.candidate.undoes_a_recent_edit()
                    && !self.seen.iter().any(|lines| runs_a_changed_function(lines, &task.candidate));
                if is_unseen || reach(&task.candidate, &self.import_lines) == Reach::Both {
                    return self.defer(task.in_a_process(), 0.5 * SLOW);
                }
            }
            _ => {}
        }
        self.recording
            .iter_mut()
            .for_each(|recording| recording.verdicts.push((task.candidate.clone(), false)));
    }

    /// A benchmark or a property test fails at once and passes slowly, so its failing run sets no limit for code that worked before.
    fn may_need_any_time(&self, candidate: &Candidate) -> bool {
        !self.hangs && candidate.undoes_a_recent_edit()
    }

    fn passed(&mut self, task: Task, confirmation: Confirmation) {
        let Task { candidate, way, .. } = task;
        if let Some(recording) = &mut self.recording {
            return recording.verdicts.push((candidate, true));
        }
        let unreached = confirmation.unreached.unwrap_or_default();
        if candidate.speculative && unreached > 0 {
            return;
        }
        self.search.passed(&candidate);
        // A patch that leaves code unreached or pointless is less likely to be the one meant.
        let waste = 0.6_f32.powi(unreached.clamp(-1, 4)) * 0.3_f32.powi(candidate.added_smells().max(0));
        let rank = candidate.score * waste * bonus(confirmation.mended);
        self.passers.push(Passer {
            candidate,
            rank,
            way,
            mended: confirmation.mended,
            is_wasteful: waste < 1.0,
        });
        self.clock.note_pass();
    }

    pub fn screen_again(&mut self, passers: Vec<Passer>) {
        for Passer { candidate, way, .. } in passers {
            self.put_back(Task { candidate, way, was_tried: true, was_stopped: false });
        }
    }

    pub fn record_verdicts(&mut self, count: usize) {
        self.recording = Some(Recording { to_take: count, verdicts: Vec::new() });
    }

    /// A candidate whose second chance never came has, as far as a repair goes, failed.
    pub fn verdicts(&mut self) -> Vec<(Candidate, bool)> {
        let waiting = std::mem::take(&mut self.deferred).into_values().filter(|task| task.was_tried);
        let mut verdicts = self.recording.take().map(|recording| recording.verdicts).unwrap_or_default();
        verdicts.extend(waiting.map(|task| (task.candidate, false)));
        verdicts
    }
}

/// Turning other red tests green is strong evidence.
fn bonus(mended: u32) -> f32 {
    (1.0 + mended as f32).powi(2) * if mended > 0 { 4.0 } else { 1.0 }
}
