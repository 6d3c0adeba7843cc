//! The search's part of a repair: screening and gating in turn, until a patch survives or nothing is left.

mod election;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use regreen_search::Candidate;
use regreen_trial::{Result, Status};

use crate::gates::{Depth, Judgement};
use crate::jury::Jury;
use crate::screening::{Passer, Round, Screening};
use crate::specify::{AWAITED_REVISIONS, Oracle, Specs, extra_time};
use crate::survivors::Survivor;
use crate::vote::Poll;
use crate::{Progress, Rejection, Report, Stage};

const FREE_REJECTIONS: usize = 3;
const MOST_IDLE_ALTERNATIVES: usize = 3;
const MOST_RANKED_BY_A_MODEL: usize = 6;

pub(crate) struct Rounds<'l> {
    pub jury: Jury<'l>,
    pub progress: &'l dyn Progress,
    /// Why the search cannot go on.
    pub end: Option<End>,
    /// A gate that is required cannot run, so no patch could be accepted.
    pub blocked: Option<String>,
    screening: Screening<'l>,
    /// They have passed screening, and have not been through the gates. The best first.
    waiting: Vec<Passer>,
    poll: Poll<'l>,
    oracle: Oracle,
    /// How much longer the search may go on for a candidate that is closer to the reference.
    oracle_time: Duration,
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
    pub fn new(jury: Jury<'l>, screening: Screening<'l>, progress: &'l dyn Progress) -> Self {
        let (end, oracle_time) =
            ((!jury.request.engines.search).then_some(End::Off), extra_time(jury.red.startup));
        let deadline = jury.request.workspace.settings.budget.map(|budget| Instant::now() + budget);
        let (poll, waiting) = (Poll::new(jury.lab, jury.request, jury.red), Vec::new());
        Self {
            jury,
            progress,
            end,
            blocked: None,
            screening,
            waiting,
            poll,
            oracle: Oracle::default(),
            oracle_time,
            deadline,
        }
    }

    pub fn can_search(&self) -> bool {
        self.end.is_none() && !self.is_blocked() && self.jury.survivors.best().is_none()
    }

    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|it| Instant::now() >= it) && !self.jury.baseline.is_quick()
    }

    pub fn is_flaky(&self) -> bool {
        matches!(self.end, Some(End::Flaky(_) | End::GreenInTheSuite))
    }

    /// Stops early at `until`, or once `pause` is set, and can then be resumed.
    pub fn search(
        &mut self,
        until: Option<Instant>,
        pause: &Arc<AtomicBool>,
        report: &mut Report,
    ) -> Result<()> {
        while self.can_search() {
            let time = until.map_or(Duration::MAX, |until| until.saturating_duration_since(Instant::now()));
            let round = self.screening.round_of_at_most(time, pause)?;
            self.screening.account(&mut report.stats, &mut report.notes);
            self.end = match round {
                Round::Paused => return Ok(()),
                Round::Flaky(test) => Some(End::Flaky(test)),
                Round::OutOfCandidates => Some(End::OutOfCandidates),
                Round::OutOfTime => Some(End::OutOfTime),
                Round::Passers(passers) => {
                    let passers = self.consult_the_reference(passers)?;
                    self.screening.account(&mut report.stats, &mut report.notes);
                    self.verify(self.by_the_models_spec(passers)?, report)?;
                    let is_late = self.is_late() && self.jury.survivors.best().is_none();
                    let is_green = self.jury.green_in_the_suite(Some(Duration::ZERO))?.is_some();
                    is_green.then_some(End::GreenInTheSuite).or(is_late.then_some(End::OutOfTime))
                }
            };
            if matches!(self.end, Some(End::OutOfCandidates | End::OutOfTime)) {
                self.verify_the_vetoed(report)?;
            }
        }
        Ok(())
    }

    /// The user must learn when it is a spec that stands in the way, since a spec can be out of date.
    pub fn verify_the_vetoed(&mut self, report: &mut Report) -> Result<()> {
        self.screening
            .take_vetoed()
            .filter(|_| !self.is_late())
            .map_or(Ok(()), |vetoed| self.verify(vec![vetoed], report))
    }

    /// Completes the sandwich, if a reference has turned up within so many revisions.
    pub fn verify_the_spec(&mut self, revisions: usize) -> Result<()> {
        let Some(specs) = &mut self.jury.specs else { return Ok(()) };
        if specs.await_reference(revisions)? { specs.verify(self.screening.worker()?) } else { Ok(()) }
    }

    /// Reorders the passers by the reference, and for a while looks for more if none behaves like it.
    fn consult_the_reference(&mut self, mut passers: Vec<Passer>) -> Result<Vec<Passer>> {
        self.verify_the_spec(AWAITED_REVISIONS)?;
        let reference = self.jury.specs.as_ref().and_then(|specs| specs.reference.as_ref());
        let Some(inputs) = reference.map(|it| &it.inputs).filter(|inputs| !inputs.is_empty()) else {
            return Ok(passers);
        };
        while self.oracle.rank(&mut passers, inputs, &mut self.screening)? && !self.oracle_time.is_zero() {
            let began = Instant::now();
            match self.screening.round_of_at_most(self.oracle_time, &Arc::default())? {
                Round::Passers(more) => passers.extend(more),
                _ => self.oracle_time = Duration::ZERO,
            }
            self.oracle_time = self.oracle_time.saturating_sub(began.elapsed());
        }
        Ok(passers)
    }

    /// Puts those first that fail the fewest of its scenarios.
    fn by_the_models_spec(&self, mut passers: Vec<Passer>) -> Result<Vec<Passer>> {
        if passers.len() < 2 || !self.jury.specs.as_ref().is_some_and(Specs::has_an_author) {
            return Ok(passers);
        }
        let rest = passers.split_off(passers.len().min(MOST_RANKED_BY_A_MODEL));
        let mut judged: Vec<_> =
            self.jury.judge(&candidates(&passers), Depth::Targets(&[]))?.into_iter().zip(passers).collect();
        judged.sort_by_key(|(judgement, _)| (judgement.failed().is_some(), judgement.misses));
        Ok(judged.into_iter().map(|(_, passer)| passer).chain(rest).collect())
    }

    /// Gates the passers, best first, until one survives. Then come the vote, and any further alternatives.
    fn verify(&mut self, passers: Vec<Passer>, report: &mut Report) -> Result<()> {
        self.progress.stage(Stage::Gate);
        self.screening.rest();
        if !self.jury.baseline.is_quick() {
            self.jury.specs.iter_mut().for_each(Specs::give_up_on_a_reference);
        }
        let (request, jobs) = (self.jury.request, self.jury.jobs);
        self.add_waiting(passers, report);
        // With a slow suite, verifying an alternative beside the best patch would slow that noticeably.
        let idle = if self.jury.baseline.is_quick() {
            jobs.saturating_sub(2).min(MOST_IDLE_ALTERNATIVES)
        } else {
            0
        };
        let width = 1 + request.alternatives.map_or(idle, |wanted| wanted.min(idle));
        while self.jury.survivors.best().is_none() && !self.waiting.is_empty() {
            let (began, wave) =
                (Instant::now(), Vec::from_iter(self.waiting.drain(..width.min(self.waiting.len()))));
            let judgements = self.judge_and_scout(&wave, report)?;
            let lessons = self.admit(&wave, judgements, report)?;
            if self.jury.survivors.has(wave[0].candidate.identity()) {
                self.prefer_the_reference(&wave[0], report)?;
            } else if self.jury.survivors.best().is_none()
                && (self.is_blocked()
                    || self.is_late()
                    || !self.charge(began, report)
                    || self.learn(&lessons))
            {
                self.screening.screen_again(std::mem::take(&mut self.waiting));
            }
        }
        self.elect(report)?;
        while let Some(best) = self.jury.survivors.best().filter(|_| !self.waiting.is_empty()) {
            let wanted = (1 + request.alternatives.unwrap_or(0)).saturating_sub(self.jury.survivors.count());
            if wanted == 0 || self.is_late() {
                break;
            }
            if best.misses == 0
                && !self.jury.wants_more
                && !(report.is_contested && request.engines.can_ask())
            {
                self.verify_the_spec(0)?;
                self.jury.publish(report);
                self.jury.memory.record("repair", report);
                self.progress.verified(report);
            }
            let wave = Vec::from_iter(self.waiting.drain(..wanted.min(jobs).min(self.waiting.len())));
            self.admit(&wave, self.jury.judge(&candidates(&wave), Depth::Suite)?, report)?;
        }
        Ok(())
    }

    fn add_waiting(&mut self, passers: Vec<Passer>, report: &mut Report) {
        self.waiting
            .extend(passers.into_iter().filter(|passer| !self.jury.was_rejected(&passer.candidate, report)));
    }

    /// Keeps those that the gates accept, and gives the tests that rejected the others.
    fn admit(
        &mut self,
        wave: &[Passer],
        judgements: Vec<Judgement>,
        report: &mut Report,
    ) -> Result<Vec<String>> {
        let mut lessons = Vec::new();
        for (passer, judgement) in wave.iter().zip(judgements) {
            if !judgement.is_accepted() {
                self.blocked = judgement.unmet().filter(|_| judgement.failed().is_none());
                lessons.extend(judgement.culprit.map(|culprit| culprit.test));
                report.rejections.push(Rejection::of(&passer.candidate, judgement.gates));
            } else if let Some(survivor) = self.jury.survivor(&passer.candidate, judgement, report)? {
                self.jury
                    .survivors
                    .add(self.with_its_likeness(Survivor { rank: passer.rank, ..survivor }, passer));
            } else {
                self.waiting.clear();
            }
        }
        Ok(lessons)
    }

    fn is_blocked(&self) -> bool {
        self.blocked.is_some()
    }

    /// Of the default budget, the first rejections are free: one run of a long suite must not end the search.
    fn charge(&mut self, began: Instant, report: &Report) -> bool {
        (report.rejections.len() <= FREE_REJECTIONS
            && (self.deadline.is_none() || self.jury.baseline.is_quick()))
            || self.screening.charge(began.elapsed())
    }

    /// Whether screening now knows a test that it did not.
    fn learn(&mut self, culprits: &[String]) -> bool {
        let mut has_learned = false;
        for test in culprits {
            let unpatched = self
                .jury
                .baseline
                .peek(|run| run.results.get(test).map(|result| (result.seconds, result.status)));
            let (seconds, status) = unpatched.unwrap_or((0.0, Status::Unfinished));
            has_learned |= self.screening.learn(test, seconds, status);
        }
        has_learned
    }

    /// Adds how it compares with the reference.
    fn with_its_likeness(&self, mut survivor: Survivor, passer: &Passer) -> Survivor {
        let reference = self.jury.specs.as_ref().and_then(|specs| specs.reference.as_ref());
        if let Some((likeness, example)) =
            reference.and_then(|it| self.oracle.describe(passer, it.inputs.len(), &it.name))
        {
            let spec = survivor.patch.gates.iter_mut().filter(|gate| gate.name == "spec");
            spec.for_each(|gate| gate.detail += &format!("; {likeness}"));
            survivor.notes.extend(example.map(|example| {
                format!(
                    "With the patch, {example}. Check that you meant to change that, or that the input cannot occur."
                )
            }));
        }
        survivor
    }
}

fn candidates(passers: &[Passer]) -> Vec<&Candidate> {
    passers.iter().map(|passer| &passer.candidate).collect()
}
