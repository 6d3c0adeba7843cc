//! The only loop of a repair: screen, gate and confirm in turn, until a patch survives or nothing is left.

mod cause;
mod conclusion;
mod election;
mod evidence;
mod reference;
mod undo;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use regreen_core::{Result, Status};
use regreen_search::Candidate;

use crate::confirm::{Election, Examination, Oracle, Poll};
use crate::diagnosis::Diagnosis;
use crate::explain::{Finding, Intent};
use crate::gate::{Depth, Judgement, Survivor, Verifier};
use crate::progress::Stage;
use crate::screen::{Goal, Passer, Pause, Round, Screening};
use crate::specify::{Specs, VariedRow};

pub(crate) use conclusion::Conclusion;

const FREE_REJECTIONS: usize = 3;
/// Only a slip in its own lines could alter the verdict, and those are searched first.
const WORK_AFTER_A_MEANT_CHANGE: u64 = 1500;
const MOST_IDLE_ALTERNATIVES: usize = 3;
const MOST_RANKED_BY_A_MODEL: usize = 6;

pub(crate) struct Rounds<'l> {
    pub diagnosis: &'l Diagnosis<'l>,
    pub verifier: Verifier<'l>,
    /// Why the search cannot go on.
    pub end: Option<End>,
    pub election: Election,
    /// A gate that is required cannot run, so no patch could be accepted.
    blocked: Option<String>,
    screening: Screening<'l>,
    /// They have passed screening, and have not been through the gates. The best first.
    waiting: Vec<Passer>,
    /// What the gates said of some of those on cores that were idle. It counts only once it is asked for.
    judged_ahead: HashMap<u64, Judgement>,
    /// By each candidate's identity.
    examined: HashMap<u64, Examination>,
    rows: HashMap<u64, Vec<VariedRow>>,
    /// The candidate that the evidence has put ahead of a likelier one.
    promoted: Option<u64>,
    /// What broke the targets, as far as is known by now.
    finding: Option<Finding>,
    /// The survivor that came from the finding, by its identity.
    remedy: Option<u64>,
    has_tried_an_undo: bool,
    has_skipped_the_rivals: bool,
    poll: Poll<'l>,
    oracle: Oracle,
    /// The work that has gone into finding a candidate that is closer to the reference.
    oracle_work: u64,
    /// Where the user has set a budget, no further run of a slow suite begins after this.
    deadline: Option<Instant>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum End {
    Off,
    OutOfCandidates,
    OutOfTime,
    /// This target passed without a patch.
    Flaky(String),
    /// A target passes in the unpatched suite.
    GreenInTheSuite,
}

impl<'l> Rounds<'l> {
    pub fn new(diagnosis: &'l Diagnosis<'l>, screening: Screening<'l>, verifier: Verifier<'l>) -> Self {
        let request = diagnosis.project.request;
        Self {
            end: (!request.engines.search).then_some(End::Off),
            election: Election::default(),
            blocked: None,
            finding: diagnosis.cause.finding.clone(),
            remedy: None,
            has_tried_an_undo: false,
            has_skipped_the_rivals: false,
            waiting: Vec::new(),
            judged_ahead: HashMap::new(),
            examined: HashMap::new(),
            rows: HashMap::new(),
            promoted: None,
            poll: Poll::new(verifier.backend, request, &diagnosis.red),
            oracle: Oracle::default(),
            oracle_work: 0,
            deadline: request.workspace.settings.budget.map(|budget| Instant::now() + budget),
            diagnosis,
            verifier,
            screening,
        }
    }

    /// After a pause, a further call goes on from there.
    pub fn search(&mut self, pause: &Pause) -> Result<()> {
        if self.can_search() && !std::mem::replace(&mut self.has_tried_an_undo, true) {
            self.try_an_undo(pause)?;
        }
        while self.can_search() {
            let looks_meant = self.finding.as_ref().is_some_and(|it| it.intent >= Intent::Likely);
            let goal = if looks_meant {
                Goal::Passers { most_work: WORK_AFTER_A_MEANT_CHANGE }
            } else {
                Goal::ANY_PASSER
            };
            match self.screening.round(goal, pause)? {
                Round::Paused => return Ok(()),
                Round::Flaky(test) => self.end = Some(End::Flaky(test)),
                Round::OutOfCandidates => self.end = Some(End::OutOfCandidates),
                Round::OutOfTime => self.end = Some(End::OutOfTime),
                Round::Passers(passers) => self.weigh(passers)?,
            }
            if matches!(self.end, Some(End::OutOfCandidates | End::OutOfTime)) {
                self.gate_the_vetoed()?;
            }
        }
        Ok(())
    }

    /// Ranks a round's passers, gates them and holds the vote.
    fn weigh(&mut self, passers: Vec<Passer>) -> Result<()> {
        let passers = self.by_the_reference(passers)?;
        let passers = self.by_the_models_spec(passers)?;
        self.gate(passers)?;
        self.elect()?;
        self.look_past_a_doubt()?;
        if self.verifier.green_in_the_suite(Some(Duration::ZERO))?.is_some() {
            self.end = Some(End::GreenInTheSuite);
        } else if self.is_late() && !self.has_a_survivor() {
            self.end = Some(End::OutOfTime);
        }
        Ok(())
    }

    pub fn can_search(&self) -> bool {
        self.end.is_none() && self.blocked.is_none() && !self.has_a_survivor()
    }

    pub fn has_a_survivor(&self) -> bool {
        self.verifier.survivors.best().is_some()
    }

    pub fn is_flaky(&self) -> bool {
        matches!(self.end, Some(End::Flaky(_) | End::GreenInTheSuite))
    }

    pub fn stage(&self, stage: Stage) {
        self.diagnosis.project.progress.stage(stage);
    }

    /// Holds the survivors to a spec that has come since they were judged.
    pub fn reconsider(&mut self) -> Result<()> {
        self.judged_ahead.clear();
        self.verifier.reconsider()
    }

    /// Whether further survivors were asked for, and there are candidates and time for them.
    pub fn lacks_alternatives(&self) -> bool {
        self.has_a_survivor()
            && self.missing_alternatives() > 0
            && (self.has_skipped_the_rivals || !self.waiting.is_empty())
            && !self.is_late()
    }

    pub fn gate_alternatives(&mut self) -> Result<()> {
        while self.lacks_alternatives() {
            self.make_up_for_the_rivals()?;
            let count = self.missing_alternatives().min(self.verifier.jobs).min(self.waiting.len());
            let wave = Vec::from_iter(self.waiting.drain(..count));
            self.judge_and_admit(&wave)?;
        }
        // What idle cores have verified comes free. It must not become a guess, which the user would have to weigh.
        let is_in_doubt = self.verdict().is_none_or(|verdict| verdict.patch.is_none());
        if self.verifier.request.alternatives.is_none() && !is_in_doubt {
            let is_judged =
                |passer: &mut Passer| self.judged_ahead.contains_key(&passer.candidate.identity());
            let wave = Vec::from_iter(self.waiting.extract_if(.., is_judged));
            self.judge_and_admit(&wave)?;
        }
        Ok(())
    }

    fn missing_alternatives(&self) -> usize {
        (1 + self.verifier.request.alternatives.unwrap_or(0)).saturating_sub(self.verifier.survivors.count())
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|it| Instant::now() >= it) && !self.verifier.baseline.is_quick()
    }

    /// The user must learn when it is a spec that stands in the way, since a spec can be out of date.
    fn gate_the_vetoed(&mut self) -> Result<()> {
        if let Some(vetoed) = self.screening.take_vetoed().filter(|_| !self.is_late()) {
            self.gate(vec![vetoed])?;
            self.elect()?;
        }
        Ok(())
    }

    /// Puts those first that fail the fewest of its scenarios.
    fn by_the_models_spec(&self, mut passers: Vec<Passer>) -> Result<Vec<Passer>> {
        if passers.len() < 2 || !self.verifier.specs.as_ref().is_some_and(Specs::has_an_author) {
            return Ok(passers);
        }
        let rest = passers.split_off(passers.len().min(MOST_RANKED_BY_A_MODEL));
        let mut judged: Vec<_> = self
            .verifier
            .judge(&candidates(&passers), Depth::Targets(&[]))?
            .into_iter()
            .zip(passers)
            .collect();
        judged.sort_by_key(|(judgement, _)| (judgement.failed().is_some(), judgement.misses));
        Ok(judged.into_iter().map(|(_, passer)| passer).chain(rest).collect())
    }

    /// Gates the passers, the best first, until one survives or screening has something to learn.
    fn gate(&mut self, passers: Vec<Passer>) -> Result<()> {
        self.stage(Stage::Gate);
        self.screening.rest();
        self.leave_the_cores_to_the_suite();
        self.add_waiting(passers);
        while !self.has_a_survivor() && !self.waiting.is_empty() {
            let (began, best) = (Instant::now(), self.waiting.remove(0));
            let judgement = self.judge_and_scout(&best)?;
            let culprit = self.admit(&best, judgement)?;
            if self.has_a_survivor() {
                self.prefer_the_reference(&best)?;
            } else if self.blocked.is_some()
                || self.is_late()
                || !self.charge(began)
                || culprit.is_some_and(|test| self.learn(&test))
            {
                self.screening.screen_again(std::mem::take(&mut self.waiting));
            }
        }
        Ok(())
    }

    /// The next passers, as many as there are idle cores. With a slow suite they would slow the best one noticeably.
    fn passers_for_idle_cores(&self) -> Vec<Passer> {
        let Verifier { request, baseline, jobs, .. } = self.verifier;
        let idle = if baseline.is_quick() { jobs.saturating_sub(2).min(MOST_IDLE_ALTERNATIVES) } else { 0 };
        self.waiting
            .iter()
            .take(request.alternatives.map_or(idle, |wanted| wanted.min(idle)))
            .cloned()
            .collect()
    }

    fn add_waiting(&mut self, passers: Vec<Passer>) {
        self.waiting
            .extend(passers.into_iter().filter(|passer| !self.verifier.was_rejected(&passer.candidate)));
    }

    fn judge_and_admit(&mut self, wave: &[Passer]) -> Result<()> {
        judge_ahead(&self.verifier, wave, &mut self.judged_ahead)?;
        for passer in wave {
            if let Some(judgement) = self.judged_ahead.remove(&passer.candidate.identity()) {
                self.admit(passer, judgement)?;
            }
        }
        Ok(())
    }

    /// Keeps a passer that the gates accept, and else gives the test that rejected it.
    fn admit(&mut self, passer: &Passer, judgement: Judgement) -> Result<Option<String>> {
        if !judgement.is_accepted() {
            self.blocked = judgement.unmet().filter(|_| judgement.failed().is_none());
            self.verifier.reject(&passer.candidate, judgement.gates);
            return Ok(judgement.culprit.map(|culprit| culprit.test));
        }
        match self.verifier.survivor(&passer.candidate, judgement)? {
            Some(survivor) => {
                let survivor = self.with_its_likeness(Survivor { rank: passer.rank, ..survivor }, passer);
                self.verifier.survivors.add(survivor);
            }
            None => self.waiting.clear(),
        }
        Ok(None)
    }

    /// False once the budget is spent. Of the default budget the first rejections are free, since one run of a long
    /// suite must not end the search.
    fn charge(&mut self, began: Instant) -> bool {
        let is_among_the_first = self.verifier.trail.rejections.len() <= FREE_REJECTIONS;
        let is_free = is_among_the_first && (self.deadline.is_none() || self.verifier.baseline.is_quick());
        is_free || self.screening.charge(began.elapsed())
    }

    /// Whether screening now knows a test that it did not.
    fn learn(&mut self, test: &str) -> bool {
        let unpatched = self
            .verifier
            .baseline
            .peek(|run| run.results.get(test).map(|result| (result.seconds, result.status)));
        let (seconds, status) = unpatched.unwrap_or((0.0, Status::Unfinished));
        self.screening.learn(test, seconds, status)
    }
}

/// Takes those through the gates that have not been, side by side.
fn judge_ahead(verifier: &Verifier, passers: &[Passer], judged: &mut HashMap<u64, Judgement>) -> Result<()> {
    let mut new = candidates(passers);
    new.retain(|candidate| !judged.contains_key(&candidate.identity()));
    judged.extend(new.iter().map(|candidate| candidate.identity()).zip(verifier.judge(&new, Depth::Suite)?));
    Ok(())
}

fn candidates(passers: &[Passer]) -> Vec<&Candidate> {
    passers.iter().map(|passer| &passer.candidate).collect()
}
