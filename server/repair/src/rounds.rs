//! The second half of a repair: screening and gating in turn, until a patch survives or nothing is left.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use regreen_trial::{Lab, Result, Status};

use crate::atlas::Atlas;
use crate::baseline::Baseline;
use crate::diagnosis::{Diagnosis, NO_SUSPECTS};
use crate::gates::Gates;
use crate::judgement::Judgement;
use crate::obstacles::{depends_on_order, is_flaky};
use crate::report::counted;
use crate::reproduce::Red;
use crate::screening::{Passer, Round, Screening, Setup, changes_of};
use crate::specify::{AWAITED_REVISIONS, EXTRA_STARTS, Oracle, Specs};
use crate::{BlastRadius, GateStatus, Outcome, Patch, Progress, Rejection, Report, Request, Stage};

const FREE_REJECTIONS: usize = 3;
const MOST_VETOES_TOLD: usize = 3;
const MOST_IDLE_ALTERNATIVES: usize = 3;

pub(crate) struct Repair<'l> {
    lab: &'l Lab,
    request: &'l Request,
    red: &'l Red,
    progress: &'l dyn Progress,
    baseline: &'l Baseline<'l>,
    atlas: &'l Atlas,
    screening: Screening<'l>,
    gates: Gates<'l>,
    specs: Option<Specs<'l>>,
    oracle: Oracle,
    /// How much longer the search may go on for a candidate that is closer to the reference.
    oracle_time: Duration,
    jobs: usize,
    began: Instant,
}

impl<'l> Repair<'l> {
    pub fn new(diagnosis: Diagnosis<'l>, specs: Option<Specs<'l>>, began: Instant) -> Self {
        let (Setup { lab, request, red, progress, jobs, .. }, baseline) =
            (&diagnosis.setup, diagnosis.baseline);
        let (lab, request, red, progress, jobs) = (*lab, *request, *red, *progress, *jobs);
        let gates = Gates::new(lab, red, baseline, jobs > 1);
        Self {
            lab,
            request,
            red,
            progress,
            baseline,
            atlas: diagnosis.atlas,
            screening: diagnosis.into_screening(specs.as_ref()),
            gates,
            specs,
            oracle: Oracle::default(),
            oracle_time: EXTRA_STARTS * red.startup,
            jobs,
            began,
        }
    }

    pub fn run(mut self, report: &mut Report) -> Result<()> {
        let (outcome, message) = loop {
            let round = self.screening.round()?;
            self.screening.account(&mut report.stats, &mut report.notes);
            let tried = counted(report.stats.candidates_tried(), "candidate");
            // The user must learn when it is a spec that stands in the way, since a spec can be out of date.
            if matches!(round, Round::OutOfCandidates | Round::OutOfTime)
                && let Some(vetoed) = self.screening.take_vetoed()
            {
                self.verify(vec![vetoed], report)?;
                if report.patch.is_some() {
                    break (Outcome::Repaired, report.message.clone());
                }
            }
            let passers = match round {
                Round::Passers(passers) => passers,
                Round::Flaky(test) => break (Outcome::Flaky, is_flaky(&test)),
                _ if report.suspects.is_empty() => break (Outcome::NotRepaired, self.why_no_suspects()),
                Round::OutOfCandidates => {
                    break (
                        Outcome::NotRepaired,
                        format!("No patch was found: none of the {tried} passed every gate."),
                    );
                }
                Round::OutOfTime => {
                    let budget = self.request.workspace.settings.budget;
                    break (
                        Outcome::NotRepaired,
                        format!("No patch was found within the budget of {budget:?}, after {tried}."),
                    );
                }
            };
            let passers = self.consult_the_reference(passers)?;
            self.screening.account(&mut report.stats, &mut report.notes);
            self.verify(passers, report)?;
            if report.patch.is_some() {
                break (Outcome::Repaired, report.message.clone());
            }
            if self.green_in_the_suite(Some(Duration::ZERO))?.is_some() {
                break (Outcome::Flaky, String::new());
            }
        };
        (report.outcome, report.message) = (outcome, message);
        if outcome == Outcome::NotRepaired {
            let gates = report.rejections.iter().flat_map(|rejection| &rejection.gates);
            let vetoes = gates.filter(|gate| gate.name == "spec" && gate.status == GateStatus::Failed);
            let vetoes: Vec<&str> = vetoes.map(|gate| &*gate.detail).take(MOST_VETOES_TOLD).collect();
            if !vetoes.is_empty() {
                report.message += &format!(
                    " Patches that pass the test were vetoed: with one, {}. If a scenario is out of date, correct it or pass --no-spec.",
                    vetoes.join("; with another, ")
                );
            }
            self.verify_the_spec(AWAITED_REVISIONS)?;
            self.specs.iter_mut().for_each(|specs| specs.report(&HashMap::new(), report));
        }
        if let Some(test) = self.green_in_the_suite(Some(Duration::ZERO))? {
            (report.outcome, report.message) = (Outcome::Flaky, depends_on_order(&test, Status::Failed));
        }
        Ok(())
    }

    /// Completes the sandwich, if a reference has turned up within so many revisions.
    fn verify_the_spec(&mut self, revisions: usize) -> Result<()> {
        let Some(specs) = &mut self.specs else { return Ok(()) };
        if specs.await_reference(revisions)? { specs.verify(self.screening.worker()?) } else { Ok(()) }
    }

    /// Reorders the passers by the reference, and for a while looks for more if none behaves like it.
    fn consult_the_reference(&mut self, mut passers: Vec<Passer>) -> Result<Vec<Passer>> {
        self.verify_the_spec(AWAITED_REVISIONS)?;
        let reference = self.specs.as_ref().and_then(|specs| specs.reference.as_ref());
        let Some(inputs) = reference.map(|it| &it.inputs).filter(|inputs| !inputs.is_empty()) else {
            return Ok(passers);
        };
        while self.oracle.rank(&mut passers, inputs, &mut self.screening)? && !self.oracle_time.is_zero() {
            let began = Instant::now();
            match self.screening.round_of_at_most(self.oracle_time)? {
                Round::Passers(more) => passers.extend(more),
                _ => self.oracle_time = Duration::ZERO,
            }
            self.oracle_time = self.oracle_time.saturating_sub(began.elapsed());
        }
        Ok(passers)
    }

    fn why_no_suspects(&self) -> String {
        match self.red.failing[0].failure.as_ref().and_then(|failure| failure.clues.missing_name.as_ref()) {
            Some(name) => format!(
                "The test needs `{name}`, which does not exist yet; the search mends code but does not write new definitions."
            ),
            None => NO_SUSPECTS.into(),
        }
    }

    /// A target that passes in the unpatched suite, where any patch would seem to mend it.
    fn green_in_the_suite(&self, patience: Option<Duration>) -> Result<Option<String>> {
        let targets = &self.red.targets;
        self.baseline
            .wait(patience, |run| targets.iter().all(|id| run.results.contains_key(id)).then_some(()))?;
        Ok(self
            .baseline
            .peek(|run| targets.iter().find(|id| run.status(id) == Some(Status::Passed)).cloned()))
    }

    /// Gates the passers, best first and a core each, until the best survivor and its alternatives are known.
    fn verify(&mut self, mut passers: Vec<Passer>, report: &mut Report) -> Result<()> {
        self.progress.stage(Stage::Gate);
        self.screening.rest();
        // With a slow suite, verifying an alternative beside the best patch would slow that noticeably.
        let idle = if self.baseline.is_quick() { (self.jobs - 1).min(MOST_IDLE_ALTERNATIVES) } else { 0 };
        let mut width = 1 + self.request.alternatives.map_or(idle, |wanted| wanted.min(idle));
        while width > 0 && !passers.is_empty() {
            let wave: Vec<Passer> = passers.drain(..width.min(passers.len())).collect();
            let (began, mut lessons) = (Instant::now(), Vec::new());
            for (passer, (judgement, radius)) in wave.iter().zip(self.judge(&wave)?) {
                if !judgement.is_accepted() {
                    lessons.extend(judgement.culprit);
                    report
                        .rejections
                        .push(Rejection { summary: passer.candidate.summary(), gates: judgement.gates });
                } else if report.patch.is_some() {
                    report.alternatives.push(Patch::new(
                        self.lab,
                        &passer.candidate,
                        judgement.gates,
                        radius,
                    )?);
                } else if self.green_in_the_suite(None)?.is_none() {
                    self.accept(passer, judgement, radius, report)?;
                } else {
                    return Ok(());
                }
            }
            if report.patch.is_some() {
                width = self
                    .request
                    .alternatives
                    .unwrap_or(0)
                    .saturating_sub(report.alternatives.len())
                    .min(self.jobs);
                if width > 0 && !passers.is_empty() {
                    self.progress.verified(report);
                }
            } else if !self.charge(began, report) || self.learn(&lessons) {
                self.screening.screen_again(passers);
                return Ok(());
            }
        }
        Ok(())
    }

    fn judge(&self, wave: &[Passer]) -> Result<Vec<(Judgement, BlastRadius)>> {
        let (lab, atlas, gates, cancel) = (self.lab, self.atlas, &self.gates, &self.request.cancel);
        std::thread::scope(|scope| {
            let start = |Passer { candidate, .. }: &Passer| {
                let (changes, radius) = (changes_of(lab, candidate), BlastRadius::of(atlas, candidate));
                let spec = self.specs.as_ref().map(|specs| specs.gate_for(candidate, &radius));
                scope.spawn(move || Ok((gates.judge(&changes?, &radius, spec.as_ref(), cancel)?, radius)))
            };
            let running: Vec<_> = wave.iter().map(start).collect();
            running.into_iter().map(crate::joined).collect()
        })
    }

    /// The first rejections are free: one run of a long suite must not end the search.
    fn charge(&mut self, began: Instant, report: &Report) -> bool {
        report.rejections.len() <= FREE_REJECTIONS || self.screening.charge(began.elapsed())
    }

    /// Whether screening now knows a test that it did not.
    fn learn(&mut self, culprits: &[String]) -> bool {
        let mut has_learned = false;
        for test in culprits {
            let unpatched =
                self.baseline.peek(|run| run.results.get(test).map(|result| (result.seconds, result.status)));
            let (seconds, status) = unpatched.unwrap_or((0.0, Status::Unfinished));
            has_learned |= self.screening.learn(test, seconds, status);
        }
        has_learned
    }

    fn accept(
        &mut self,
        passer: &Passer,
        judgement: Judgement,
        radius: BlastRadius,
        report: &mut Report,
    ) -> Result<()> {
        let mut patch = Patch::new(self.lab, &passer.candidate, judgement.gates, radius)?;
        let reference = self.specs.as_ref().and_then(|specs| specs.reference.as_ref());
        if let Some((likeness, example)) =
            reference.and_then(|it| self.oracle.describe(passer, it.inputs.len(), &it.name))
        {
            let spec = patch.gates.iter_mut().filter(|gate| gate.name == "spec");
            spec.for_each(|gate| gate.detail += &format!("; {likeness}"));
            report.notes.extend(example.map(|example| {
                format!(
                    "With the patch, {example}. Check that you meant to change that, or that the input cannot occur."
                )
            }));
        }
        let what = match &report.targets[..] {
            [one] => one.clone(),
            several => counted(several.len(), "test"),
        };
        let how = if patch.undoes_an_edit { " by undoing a recent edit" } else { "" };
        (report.outcome, report.message) =
            (Outcome::Repaired, format!("Found a patch that turns {what} green{how}."));
        report.stats.to_first_patch = Some(self.began.elapsed());
        report.patch = Some(patch);
        self.verify_the_spec(0)?;
        self.specs.iter_mut().for_each(|specs| specs.report(&judgement.scenarios, report));
        Ok(())
    }
}
