//! Which candidate is next, in which way it is tried, and what follows from its verdict.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use regreen_backend::{Confirmation, Verdict};
use regreen_core::Lines;
use regreen_search::{Candidate, Family, Probe, Search, Work};

use super::plan::Screen;
use super::swaps::{Reach, reach, runs_a_changed_function};
use crate::diagnosis::Diagnosis;
use crate::localize::Revisions;

/// A candidate that runs out of steps is tried again later, with this many times more, twice at most.
const MORE_STEPS: u32 = 40;

const LATER: f32 = 0.02;

/// One that had got further than the unpatched code may only be doing more work.
const SOON: f32 = 0.5;

/// A process of its own costs a candidate this much of its priority.
const SLOW: f32 = 0.15;

/// Where each probe takes a build.
const MOST_BUILT_PROBES: usize = 5;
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

pub(super) struct Trial {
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

impl Passer {
    pub fn screened_elsewhere(candidate: Candidate) -> Self {
        Self { rank: candidate.score, candidate, mended: 0, is_wasteful: false, way: Way::Process }
    }
}

pub(super) enum Item {
    Trial(Trial),
    Probe(Probe),
}

/// When a trial that was put off for being slow may come next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slow {
    /// Not even one that undoes an edit, which otherwise is not put off.
    Never,
    NotNow,
    WhenNothingElseIsLeft,
    WhenItIsLikeliest,
}

pub(super) struct Supply {
    pub search: Search,
    pub screen: Screen,
    pub import_lines: Lines,
    /// No warm worker can be trusted, so every candidate gets a process.
    pub never_warm: bool,
    pub tried: BTreeMap<&'static str, usize>,
    /// By file and line: how far an edit there got the targets, up to 1 for a pass.
    pub effects: BTreeMap<(String, u32), f32>,
    pub passers: Vec<Passer>,
    /// The passers that repeat an edit, each without one of its places. They go first, however unlikely.
    pub narrower: Vec<Candidate>,
    /// The likeliest candidate that only a scenario turned down.
    pub vetoed: Option<Passer>,
    /// For how many more expressions a worker is asked the values that they should have.
    probes_left: usize,
    /// A target does not end.
    hangs: bool,
    /// What each target was seen to run.
    seen: Vec<Lines>,
    /// By priority, whose bits order as the number does, then first come first served.
    deferred: BTreeMap<(u32, Reverse<u64>), Trial>,
    returned: VecDeque<Trial>,
    queued: u64,
    /// By its identity.
    first_undo: Option<u64>,
    revisions: Revisions,
    /// An earlier text is tried sooner in a process. Either its build is cached or needed anyway, or a target hangs
    /// and so gives a worker no measure of its steps.
    restores_cold: bool,
    recording: Option<Recording>,
}

struct Recording {
    to_take: usize,
    verdicts: Vec<(Candidate, bool)>,
}

impl Trial {
    pub fn is_slow(&self) -> bool {
        self.way != Way::Warm { scale: 1 }
    }

    fn in_a_process(self) -> Self {
        Self { way: Way::Process, ..self }
    }
}

impl Supply {
    pub fn new(search: Search, screen: Screen, diagnosis: &Diagnosis) -> Self {
        let Diagnosis { project, red, suspects, .. } = diagnosis;
        let costs = project.backend.costs();
        Self {
            search,
            screen,
            import_lines: red.import_lines.clone(),
            never_warm: project.request.cold || red.needs_fresh_processes || red.fails_to_import,
            tried: BTreeMap::new(),
            effects: BTreeMap::new(),
            passers: Vec::new(),
            narrower: Vec::new(),
            vetoed: None,
            probes_left: if costs.builds_batches { MOST_BUILT_PROBES } else { usize::MAX },
            hangs: red.has_a_hang(),
            seen: red.failing.iter().map(|test| test.lines.clone()).collect(),
            deferred: BTreeMap::new(),
            returned: VecDeque::new(),
            queued: 0,
            first_undo: None,
            revisions: suspects.past.revisions(),
            restores_cold: !costs.worker_follows_the_suite
                && (costs.builds_slowly() || (costs.is_batched() && red.has_a_hang())),
            recording: None,
        }
    }

    /// Whether a passer also mends every related test that is red.
    pub fn mends_all(&self) -> bool {
        self.passers.iter().any(|passer| passer.mended as usize == self.screen.plan.also_red.len())
    }

    pub fn best(&self) -> Option<&Passer> {
        self.passers.iter().max_by(|a, b| a.rank.total_cmp(&b.rank))
    }

    /// The score of the likeliest candidate that was handed out and has had no verdict.
    pub fn likeliest_returned(&self) -> Option<f32> {
        self.returned.iter().find(|it| !it.was_tried).map(|it| it.candidate.score)
    }

    /// The least score with which a candidate could still be worth more than the best passer.
    pub fn floor(&self) -> f32 {
        let share = if self.mends_all() { LINGER_SHARE } else { 0.1 * LINGER_SHARE };
        self.best().map_or(0.0, |best| best.rank / bonus(best.mended) * share)
    }

    /// The likeliest work that scores at least `floor`.
    pub fn take(&mut self, floor: f32, slow: Slow) -> Option<Item> {
        loop {
            if let Some(candidate) = self.narrower.pop()
                && let Some(trial) = self.admit(candidate, slow)
            {
                return Some(Item::Trial(trial));
            }
            if let Some(trial) = self.returned.pop_front_if(|trial| trial.candidate.score >= floor) {
                return Some(Item::Trial(trial));
            }
            let waiting = self.deferred.last_key_value().map(|((bits, _), _)| f32::from_bits(*bits));
            let waiting =
                waiting.filter(|priority| !matches!(slow, Slow::Never | Slow::NotNow) && *priority >= floor);
            let least = waiting.filter(|_| slow == Slow::WhenItIsLikeliest).unwrap_or(floor);
            let wants_new = self.recording.as_ref().is_none_or(|recording| recording.to_take > 0);
            match if wants_new { self.search.next(least) } else { None } {
                Some(Work::Try(candidate)) => {
                    if let Some(trial) = self.admit(candidate, slow) {
                        return Some(Item::Trial(trial));
                    }
                }
                Some(Work::Probe(_)) if self.never_warm || self.probes_left == 0 => {}
                Some(Work::Probe(probe)) => {
                    self.probes_left -= 1;
                    return Some(Item::Probe(probe));
                }
                None => {
                    return waiting
                        .and_then(|_| self.deferred.pop_last())
                        .map(|(_, trial)| Item::Trial(trial));
                }
            }
        }
    }

    /// The likeliest candidate, if it takes back a recent edit. The first of those is tried in every way at once.
    pub fn take_an_undo(&mut self) -> Option<Item> {
        let is_the_first = |trial: &Trial| Some(trial.candidate.identity()) == self.first_undo;
        if let Some((&key, _)) = self.deferred.iter().find(|(_, trial)| is_the_first(trial)) {
            return self.deferred.remove(&key).map(Item::Trial);
        }
        match self.take(0.0, Slow::NotNow)? {
            Item::Trial(trial) if trial.candidate.undoes_a_recent_edit() => {
                let is_first = self.first_undo.is_none();
                self.first_undo.get_or_insert(trial.candidate.identity());
                let goes_cold =
                    is_first && self.restores_cold && self.revisions.are_restored_by(&trial.candidate);
                Some(Item::Trial(if goes_cold { trial.in_a_process() } else { trial }))
            }
            other => {
                self.give_back(other);
                None
            }
        }
    }

    /// Whether a trial waits only for being slow, though it is likelier than the best passer. Without such trials,
    /// a quick patch at a constant's use would beat mending the constant.
    pub fn is_overdue(&self, trial: &Trial) -> bool {
        let only_waits = match trial.way {
            Way::Process if !trial.was_tried => true,
            _ => trial.was_stopped && self.may_need_any_time(&trial.candidate),
        };
        only_waits && self.best().is_some_and(|best| trial.candidate.score > best.rank)
    }

    pub fn take_overdue(&mut self) -> Option<Trial> {
        let (&key, _) = self.deferred.iter().rev().find(|(_, trial)| self.is_overdue(trial))?;
        self.deferred.remove(&key)
    }

    /// Takes back work that has had no answer.
    pub fn give_back(&mut self, item: Item) {
        match item {
            Item::Probe(probe) => {
                self.probes_left += 1;
                self.search.postpone(probe);
            }
            Item::Trial(trial) if trial.is_slow() && !self.never_warm => self.defer(trial, SLOW),
            Item::Trial(trial) => self.put_back(trial),
        }
    }

    /// Gives the trial for a new candidate, unless it is a slow one that must wait its turn.
    fn admit(&mut self, candidate: Candidate, slow: Slow) -> Option<Trial> {
        if let Some(recording) = &mut self.recording {
            recording.to_take -= 1;
        }
        let is_slow = !self.never_warm && reach(&candidate, &self.import_lines) == Reach::Import;
        let way = if is_slow || self.never_warm { Way::Process } else { Way::Warm { scale: 1 } };
        let trial = Trial { candidate, way, was_tried: false, was_stopped: false };
        if is_slow && (trial.candidate.family != Family::History || slow == Slow::Never) {
            self.defer(trial, SLOW);
            return None;
        }
        Some(trial)
    }

    /// Takes back a trial that has had no verdict, to hand it out again soon.
    fn put_back(&mut self, trial: Trial) {
        let place = self.returned.partition_point(|other| other.candidate.score >= trial.candidate.score);
        self.returned.insert(place, trial);
    }

    fn defer(&mut self, trial: Trial, share: f32) {
        self.queued += 1;
        self.deferred.insert(((trial.candidate.score * share).to_bits(), Reverse(self.queued)), trial);
        if self.deferred.len() > MOST_DEFERRED {
            self.deferred.pop_first();
        }
    }

    /// `confirmation` goes with a pass.
    pub fn settle(&mut self, mut trial: Trial, verdict: Verdict, confirmation: Confirmation) {
        if !trial.was_tried && !matches!(verdict, Verdict::Invalid | Verdict::Unswappable) {
            *self.tried.entry(trial.candidate.family.name()).or_default() += 1;
            trial.was_tried = true;
        }
        trial.was_stopped = matches!(verdict, Verdict::OverBudget { .. });
        match (verdict, trial.way) {
            (Verdict::Passed, _) if confirmation.passed => return self.passed(trial, confirmation),
            // It passed once and not again, so the warm worker cannot be the judge.
            (Verdict::Passed, _) => return self.defer(trial.in_a_process(), 0.5),
            (Verdict::Vetoed, way)
                if self.vetoed.as_ref().is_none_or(|it| it.rank < trial.candidate.score) =>
            {
                let (rank, candidate) = (trial.candidate.score, trial.candidate.clone());
                self.vetoed = Some(Passer { candidate, rank, mended: 0, is_wasteful: false, way });
            }
            (Verdict::Unswappable, _) => return self.defer(trial.in_a_process(), SLOW),
            (Verdict::OverBudget { .. }, Way::Warm { scale }) if self.may_need_any_time(&trial.candidate) => {
                let way = if scale == 1 { Way::Warm { scale: MORE_STEPS } } else { Way::Process };
                return self.defer(Trial { way, ..trial }, SOON);
            }
            (Verdict::OverBudget { has_advanced }, Way::Warm { scale }) if scale <= MORE_STEPS => {
                let share = if has_advanced { SOON } else { LATER } * if scale == 1 { 1.0 } else { LATER };
                return self.defer(Trial { way: Way::Warm { scale: scale * MORE_STEPS }, ..trial }, share);
            }
            (Verdict::Failed { progress }, Way::Warm { .. }) => {
                if progress > 0.0 {
                    self.search.progressed(&trial.candidate, progress);
                    self.note_an_effect(&trial.candidate, 0.5 * progress.min(1.0));
                }
                // A swap does not redo what ran while the code was loaded, nor reach a process that a test starts.
                let is_unseen = trial.candidate.undoes_a_recent_edit()
                    && !self.seen.iter().any(|lines| runs_a_changed_function(lines, &trial.candidate));
                if is_unseen || reach(&trial.candidate, &self.import_lines) == Reach::Both {
                    return self.defer(trial.in_a_process(), 0.5 * SLOW);
                }
            }
            _ => {}
        }
        self.recording
            .iter_mut()
            .for_each(|recording| recording.verdicts.push((trial.candidate.clone(), false)));
    }

    /// A benchmark or a property test fails at once and passes slowly, so its failing run sets no limit for code that worked before.
    fn may_need_any_time(&self, candidate: &Candidate) -> bool {
        !self.hangs && candidate.undoes_a_recent_edit()
    }

    fn passed(&mut self, trial: Trial, confirmation: Confirmation) {
        let Trial { candidate, way, .. } = trial;
        if let Some(recording) = &mut self.recording {
            return recording.verdicts.push((candidate, true));
        }
        let unreached = confirmation.unreached.unwrap_or_default();
        if candidate.speculative && unreached > 0 {
            return;
        }
        self.search.passed(&candidate);
        self.narrower.extend(self.search.narrower_than(&candidate));
        self.note_an_effect(&candidate, 1.0);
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
        self.rank_the_narrower_first();
    }

    /// An edit that no test needs is a guess, however alike its place looks.
    fn rank_the_narrower_first(&mut self) {
        for at in 0..self.passers.len() {
            let own = &self.passers[at];
            let is_wider =
                |it: &&Passer| it.mended <= own.mended && own.candidate.is_repeated_further_by(&it.candidate);
            self.passers[at].rank =
                self.passers.iter().filter(is_wider).map(|it| 1.1 * it.rank).fold(own.rank, f32::max);
        }
    }

    fn note_an_effect(&mut self, candidate: &Candidate, effect: f32) {
        for file in &candidate.files {
            let place = (file.source.path.clone(), file.source.tree.line_of(file.span().start));
            let known = self.effects.entry(place).or_default();
            *known = known.max(effect);
        }
    }

    pub fn screen_again(&mut self, passers: Vec<Passer>) {
        for Passer { candidate, way, .. } in passers {
            self.put_back(Trial { candidate, way, was_tried: true, was_stopped: false });
        }
    }

    pub fn record_verdicts(&mut self, count: usize) {
        self.recording = Some(Recording { to_take: count, verdicts: Vec::new() });
    }

    /// A candidate whose second chance never came has, as far as a repair goes, failed.
    pub fn verdicts(&mut self) -> Vec<(Candidate, bool)> {
        let waiting = std::mem::take(&mut self.deferred).into_values().filter(|trial| trial.was_tried);
        let mut verdicts = self.recording.take().map(|recording| recording.verdicts).unwrap_or_default();
        verdicts.extend(waiting.map(|trial| (trial.candidate, false)));
        verdicts
    }
}

/// Turning other red tests green is strong evidence.
fn bonus(mended: u32) -> f32 {
    (1.0 + mended as f32).powi(2) * if mended > 0 { 4.0 } else { 1.0 }
}
