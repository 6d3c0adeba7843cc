//! The order of screening, which is the same on any machine.
//!
//! Work is handed out some way ahead, and lanes answer it in any order. Answers count strictly in the order in which
//! the work was handed out. What comes next, and when a round ends, follows only from the answers that have counted,
//! and is measured in work: one unit is a candidate that a quick test rejects in a warm worker.

use std::collections::{HashMap, HashSet, VecDeque};

use regreen_backend::{Confirmation, Costs, Verdict};
use regreen_core::{ProbeRequest, Row};
use regreen_search::Candidate;

use super::supply::{Item, Passer, Slow, Supply, Trial, Way};
use super::swaps::probe_request;

/// So many candidates are made at a time.
pub(crate) const GROUP: usize = 96;
/// A build has a fixed cost, which larger groups spread.
const FIRST_BUILD: usize = 200;
pub(super) const LARGEST_BUILD: usize = 5000;

const FIRST_TRY: Way = Way::Warm { scale: 1 };

const STEPS_PER_UNIT: u64 = 8000;
const PROBE_WORK: u64 = 20;
const PROCESS_WORK: u64 = 200;
/// A candidate that does not end uses all of its steps, and they are slow to count.
const ENDLESS_WORK: u64 = 20;

/// Most searches end sooner than this. Until then each group is made with all that the last has taught.
const WORK_IN_STEP: u64 = 300;
const MOST_AHEAD: u64 = 2048;
/// Where every candidate needs a process, so many are handed out at least.
const PROCESSES_AHEAD: u64 = 4;

/// How long a round goes on after its first pass. While related tests stay red it is four times that.
const LINGER: u64 = 400;
const FAVOURITES: u64 = 12;
const MOST_PASSERS: usize = 12;
const MOST_OVERDUE: u32 = 8;

/// What a round of screening is for.
#[derive(Clone, Copy)]
pub(crate) enum Goal {
    /// The first passer among the likeliest candidates, as far as those take back a recent edit.
    AnUndo,
    /// The first passers, within so much work.
    Passers { most_work: u64 },
    /// Further passers that score at least `least`, by quick work only.
    Rivals { least: f32, most_work: u64 },
}

pub(super) struct Queue {
    pub supply: Supply,
    /// That of all the answers that have counted.
    pub work: u64,
    /// Handed out, in the order in which it counts.
    slots: VecDeque<Slot>,
    builds: bool,
    issued: Issued,
    round: RoundState,
}

struct Slot {
    id: u64,
    item: Item,
    work: u64,
    ends_a_group: bool,
    is_claimed: bool,
    answer: Option<Answer>,
}

/// All that has been handed out.
#[derive(Default)]
struct Issued {
    slots: u64,
    groups: usize,
    work: u64,
    slow_work: u64,
    /// The parts that have not counted yet.
    work_ahead: u64,
    groups_ahead: usize,
}

struct RoundState {
    goal: Goal,
    began_at: u64,
    first_pass_at: Option<u64>,
    overdue: u32,
    awaits_an_overdue: bool,
    is_between_groups: bool,
    has_begun: bool,
    is_hurried: bool,
    is_over: bool,
}

/// What a lane has taken on.
pub(super) struct Claim {
    pub ids: Vec<u64>,
    pub task: Task,
}

impl Claim {
    /// How many of its first candidates are among the very first of the search.
    pub fn favourites(&self) -> usize {
        self.ids.iter().take_while(|id| **id <= FAVOURITES).count()
    }
}

pub(super) enum Task {
    Screen(Way, Vec<Candidate>),
    /// `None` for an expression that no worker can be asked about.
    Probe(Option<ProbeRequest>),
}

pub(super) enum Answer {
    /// With the way in which it was tried in the end.
    Verdict(Way, Verdict, Confirmation),
    Rows(Option<Vec<Row>>),
}

impl Goal {
    pub const ANY_PASSER: Self = Self::Passers { most_work: u64::MAX };
}

impl RoundState {
    fn new(goal: Goal, began_at: u64) -> Self {
        Self {
            goal,
            began_at,
            first_pass_at: None,
            overdue: 0,
            awaits_an_overdue: false,
            is_between_groups: false,
            has_begun: false,
            is_hurried: false,
            is_over: false,
        }
    }
}

impl Queue {
    pub fn new(supply: Supply, costs: Costs) -> Self {
        let round = RoundState::new(Goal::ANY_PASSER, 0);
        Self {
            supply,
            work: 0,
            slots: VecDeque::new(),
            builds: costs.builds_batches,
            issued: Issued::default(),
            round,
        }
    }

    pub fn begin_round(&mut self, goal: Goal) {
        self.round = RoundState::new(goal, self.work);
    }

    /// Gives the passers, the best first. Answers that have not counted are dropped, since they came by chance.
    pub fn end_round(&mut self) -> Vec<Passer> {
        for slot in std::mem::take(&mut self.slots) {
            self.supply.give_back(slot.item);
        }
        (self.issued.work_ahead, self.issued.groups_ahead) = (0, 0);
        let mut passers = std::mem::take(&mut self.supply.passers);
        passers.sort_by(|a, b| b.rank.total_cmp(&a.rank).then(a.candidate.size().cmp(&b.candidate.size())));
        passers
    }

    pub fn is_over(&self) -> bool {
        self.round.is_over
    }

    /// Whether the round only goes on for the sake of better or further passers.
    pub fn is_lingering(&self) -> bool {
        self.round.first_pass_at.is_some() || self.seeks_rivals()
    }

    pub fn seeks_rivals(&self) -> bool {
        matches!(self.round.goal, Goal::Rivals { .. })
    }

    /// Ends the lingering early. True if that leaves work undone.
    pub fn hurry(&mut self) -> bool {
        if self.round.is_over
            || std::mem::replace(&mut self.round.is_hurried, true)
            || self.round.awaits_an_overdue
        {
            return false;
        }
        if !self.awaits_a_process() {
            self.advance();
        }
        true
    }

    /// Whether the next answer to count is that of a process which is running.
    pub fn awaits_a_process(&self) -> bool {
        self.slots.front().is_some_and(|slot| slot.is_claimed && self.way_of(slot) == Some(Way::Process))
    }

    /// The first work that is open, and up to `most` in all that can be done with it. `lanes` share what there is.
    pub fn claim(&mut self, most: usize, lanes: usize) -> Option<Claim> {
        // The first group waits for a worker, which tells what runs at import.
        if !std::mem::replace(&mut self.round.has_begun, true) {
            self.advance();
        }
        let first = self.slots.iter().position(|slot| !slot.is_claimed).filter(|_| !self.round.is_over)?;
        let way = self.way_of(&self.slots[first]);
        let most = match way {
            Some(Way::Warm { .. }) if self.builds => most,
            Some(Way::Warm { .. }) => most.min(self.slots.len().div_ceil(lanes).max(GROUP)),
            _ => 1,
        };
        let (mut ids, mut candidates) = (Vec::new(), Vec::new());
        for at in first..self.slots.len() {
            let fits = !self.slots[at].is_claimed && self.way_of(&self.slots[at]) == way;
            let slot = &mut self.slots[at];
            if fits {
                slot.is_claimed = true;
                ids.push(slot.id);
                match &slot.item {
                    Item::Trial(trial) => candidates.push(trial.candidate.clone()),
                    Item::Probe(probe) => {
                        return Some(Claim {
                            ids,
                            task: Task::Probe(probe_request(probe, &self.supply.screen)),
                        });
                    }
                }
            }
            if ids.len() == most || (self.builds && slot.ends_a_group) {
                break;
            }
        }
        Some(Claim { ids, task: Task::Screen(way?, candidates) })
    }

    /// The warm candidates that are still open, each with its id.
    pub fn upcoming(&self, most: usize) -> (Vec<u64>, Vec<Candidate>) {
        let open = self.slots.iter().filter(|slot| !slot.is_claimed).filter_map(|slot| match &slot.item {
            Item::Trial(trial) if trial.way == FIRST_TRY => Some((slot.id, trial.candidate.clone())),
            _ => None,
        });
        open.take(most).unzip()
    }

    /// These have failed in another candidate's run. That counts in their turn.
    pub fn rule_out(&mut self, ids: &[u64]) {
        for slot in self.slots.iter_mut().filter(|slot| ids.contains(&slot.id)) {
            let failed = Verdict::Failed { progress: 0.0 };
            slot.answer.get_or_insert(Answer::Verdict(FIRST_TRY, failed, Confirmation::default()));
            slot.is_claimed = true;
        }
    }

    /// The answers are for the first of a claim's ids. The rest are open again.
    pub fn complete(&mut self, ids: &[u64], answers: Vec<Answer>) {
        let mut answers: HashMap<u64, Answer> = ids.iter().copied().zip(answers).collect();
        let ids: HashSet<&u64> = ids.iter().collect();
        for slot in self.slots.iter_mut().filter(|slot| ids.contains(&slot.id)) {
            slot.answer = answers.remove(&slot.id).or(slot.answer.take());
            slot.is_claimed = slot.answer.is_some();
        }
        while !self.round.is_over
            && let Some(slot) = self.slots.pop_front_if(|slot| slot.answer.is_some())
        {
            self.count(slot);
            self.advance();
        }
    }

    /// `None` for a probe.
    fn way_of(&self, slot: &Slot) -> Option<Way> {
        match &slot.item {
            Item::Probe(_) => None,
            Item::Trial(_) if self.supply.never_warm => Some(Way::Process),
            Item::Trial(trial) => Some(trial.way),
        }
    }

    fn count(&mut self, slot: Slot) {
        self.work += slot.work;
        self.issued.work_ahead -= slot.work;
        self.issued.groups_ahead -= usize::from(slot.ends_a_group);
        self.round.is_between_groups = slot.ends_a_group;
        self.round.awaits_an_overdue = false;
        match (slot.item, slot.answer) {
            (Item::Trial(mut trial), Some(Answer::Verdict(way, verdict, confirmation))) => {
                trial.way = way;
                if matches!(verdict, Verdict::OverBudget { .. }) {
                    self.work += ENDLESS_WORK;
                }
                self.supply.settle(trial, verdict, confirmation);
            }
            (Item::Probe(probe), Some(Answer::Rows(Some(rows)))) => self.supply.search.probed(&probe, &rows),
            _ => {}
        }
        if !self.supply.passers.is_empty() {
            self.round.first_pass_at.get_or_insert(self.work);
        }
    }

    /// Hands out more work, or ends the round.
    fn advance(&mut self) {
        if !self.has_enough() {
            while self.has_room() && self.issue_a_group() {}
            if !self.slots.is_empty() {
                return;
            }
        }
        self.round.awaits_an_overdue = self.bring_an_overdue_forward();
        self.round.is_over = !self.round.awaits_an_overdue;
    }

    fn has_enough(&self) -> bool {
        let RoundState { goal, began_at, first_pass_at, overdue, is_between_groups, is_hurried, .. } =
            self.round;
        let has_many = self.supply.passers.len() >= MOST_PASSERS && is_between_groups;
        match (goal, first_pass_at) {
            _ if is_hurried || has_many || overdue > 0 => true,
            (Goal::AnUndo, first_pass_at) => first_pass_at.is_some(),
            (Goal::Rivals { most_work, .. }, _) | (Goal::Passers { most_work }, None) => {
                self.work - began_at >= most_work
            }
            (Goal::Passers { .. }, Some(_)) if self.builds => {
                is_between_groups && self.supply.narrower.is_empty()
            }
            (Goal::Passers { .. }, Some(at)) => {
                self.work - at >= if self.supply.mends_all() { LINGER } else { 4 * LINGER }
            }
        }
    }

    fn has_room(&self) -> bool {
        let usual = if self.work < WORK_IN_STEP { 0 } else { (self.work / 3).min(MOST_AHEAD) };
        if self.supply.never_warm {
            self.issued.work_ahead < usual.max(PROCESSES_AHEAD * PROCESS_WORK)
        } else if self.builds {
            match self.round.first_pass_at {
                None => self.issued.groups_ahead < if self.issued.groups < 2 { 1 } else { 2 },
                Some(_) => self.issued.groups_ahead == 0 && !self.supply.narrower.is_empty(),
            }
        } else {
            self.issued.work_ahead <= usual
        }
    }

    /// False if nothing is left.
    fn issue_a_group(&mut self) -> bool {
        let is_a_build = self.builds && !self.supply.never_warm;
        let size = if is_a_build {
            (FIRST_BUILD * (1 + self.issued.groups).pow(2)).min(LARGEST_BUILD)
        } else {
            GROUP
        };
        let floor = match self.round.goal {
            Goal::Rivals { least, .. } => least,
            Goal::AnUndo | Goal::Passers { .. } => self.supply.floor(),
        };
        let mut count = 0;
        while count < size {
            let slow = match self.round.goal {
                Goal::Rivals { .. } => Slow::Never,
                _ if is_a_build && count > 0 => Slow::NotNow,
                // Slow work gets at most half the time while there is quick work to do.
                _ if 2 * self.issued.slow_work > self.issued.work => Slow::WhenNothingElseIsLeft,
                _ => Slow::WhenItIsLikeliest,
            };
            let item = match self.round.goal {
                Goal::AnUndo => self.supply.take_an_undo(),
                _ => self.supply.take(floor, slow),
            };
            let Some(item) = item else { break };
            // The search should hear of a probe before it goes on, and a process is work enough for a lane.
            // A build costs too much to be cut short.
            let is_last = match &item {
                Item::Probe(_) => !is_a_build || self.issued.groups == 0 || 2 * count >= size,
                Item::Trial(trial) => trial.way == Way::Process,
            };
            let slot = self.slot_for(item);
            self.slots.push_back(slot);
            count += 1;
            if is_last {
                break;
            }
        }
        if let Some(last) = self.slots.back_mut().filter(|_| count > 0) {
            last.ends_a_group = true;
            self.issued.groups += usize::from(!matches!(self.round.goal, Goal::AnUndo));
            self.issued.groups_ahead += 1;
        }
        count > 0
    }

    fn slot_for(&mut self, item: Item) -> Slot {
        let steps = self.supply.screen.plan.targets.first().map_or(0, |target| target.steps);
        let warm = (1 + steps / STEPS_PER_UNIT).min(PROCESS_WORK);
        let (work, is_slow) = match &item {
            Item::Probe(_) => (PROBE_WORK.max(warm), false),
            Item::Trial(Trial { way: Way::Process, .. }) => (PROCESS_WORK + warm, true),
            Item::Trial(Trial { way: Way::Warm { scale }, .. }) => (warm * u64::from(*scale), *scale > 1),
        };
        let issued = &mut self.issued;
        issued.slots += 1;
        issued.work += work;
        issued.work_ahead += work;
        issued.slow_work += if is_slow { work } else { 0 };
        Slot { id: issued.slots, item, work, ends_a_group: false, is_claimed: false, answer: None }
    }

    /// Holds a round open for a few slow candidates that are likelier than its best passer.
    fn bring_an_overdue_forward(&mut self) -> bool {
        let is_open = !self.seeks_rivals() && self.round.first_pass_at.is_some() && !self.builds;
        if !is_open || self.round.overdue == MOST_OVERDUE {
            return false;
        }
        let is_overdue =
            |slot: &Slot| matches!(&slot.item, Item::Trial(trial) if self.supply.is_overdue(trial));
        let slot = match self.slots.iter().position(is_overdue) {
            Some(at) => self.slots.remove(at),
            None => self.supply.take_overdue().map(|trial| self.slot_for(Item::Trial(trial))),
        };
        let Some(slot) = slot else { return false };
        self.slots.push_front(slot);
        self.round.overdue += 1;
        true
    }
}
