//! Taking candidates of any engine through the gates, and keeping those that survive.

use std::time::{Duration, Instant};

use regreen_search::Candidate;
use regreen_trial::{Lab, Result, Status};

use crate::atlas::Atlas;
use crate::baseline::Baseline;
use crate::diagnosis::Diagnosis;
use crate::gates::{Depth, Gates};
use crate::judgement::Judgement;
use crate::reproduce::Red;
use crate::screening::changes_of;
use crate::specify::Specs;
use crate::survivors::{Survivor, Survivors};
use crate::{BlastRadius, Patch, Rejection, Report, Request};

pub(crate) struct Jury<'l> {
    pub lab: &'l Lab,
    pub request: &'l Request,
    pub red: &'l Red,
    pub baseline: &'l Baseline<'l>,
    pub atlas: &'l Atlas,
    pub jobs: usize,
    pub specs: Option<Specs<'l>>,
    pub survivors: Survivors,
    gates: Gates<'l>,
    began: Instant,
}

impl<'l> Jury<'l> {
    pub fn new(diagnosis: &Diagnosis<'l>, specs: Option<Specs<'l>>, began: Instant) -> Self {
        let (setup, baseline, atlas) = (&diagnosis.setup, diagnosis.baseline, diagnosis.atlas);
        let (lab, request, red, jobs) = (setup.lab, setup.request, setup.red, setup.jobs);
        let (gates, survivors) = (Gates::new(lab, red, baseline, jobs > 1), Survivors::default());
        Self { lab, request, red, baseline, atlas, jobs, specs, survivors, gates, began }
    }

    /// A core and a trial tree for each, as many at once as there are jobs.
    pub fn judge(&self, candidates: &[&Candidate], depth: Depth) -> Result<Vec<Judgement>> {
        let (lab, gates, cancel) = (self.lab, &self.gates, &self.request.cancel);
        let mut judgements = Vec::new();
        for wave in candidates.chunks(self.jobs) {
            let judged: Result<Vec<Judgement>> = std::thread::scope(|scope| {
                let start = |candidate: &&Candidate| {
                    let (changes, radius) =
                        (changes_of(lab, candidate), BlastRadius::of(self.atlas, candidate));
                    let spec = self.specs.as_ref().map(|specs| specs.gate_for(candidate, &radius));
                    scope.spawn(move || gates.judge(&changes?, radius, spec.as_ref(), depth, cancel))
                };
                let running: Vec<_> = wave.iter().map(start).collect();
                running.into_iter().map(crate::joined).collect()
            });
            judgements.extend(judged?);
        }
        Ok(judgements)
    }

    pub fn judge_one(&self, candidate: &Candidate, depth: Depth) -> Result<Judgement> {
        Ok(self.judge(&[candidate], depth)?.remove(0))
    }

    /// `None` if a target passes in the unpatched suite, where any patch would seem to mend it.
    pub fn survivor(
        &self,
        candidate: &Candidate,
        judgement: Judgement,
        report: &mut Report,
    ) -> Result<Option<Survivor>> {
        if self.green_in_the_suite(None)?.is_some() {
            return Ok(None);
        }
        let Judgement { gates, scenarios, misses, radius, .. } = judgement;
        let patch = Patch::new(self.lab, candidate, gates, radius)?;
        report.stats.to_first_patch.get_or_insert(self.began.elapsed());
        Ok(Some(Survivor { candidate: candidate.clone(), patch, scenarios, misses, notes: Vec::new() }))
    }

    /// Holds the survivors to a spec that has come since they were judged.
    pub fn reconsider(&mut self, report: &mut Report) -> Result<()> {
        for mut survivor in self.survivors.take_all() {
            let judgement = self.judge_one(&survivor.candidate, Depth::Targets(&[]))?;
            if judgement.failed().is_some() {
                report.rejections.push(Rejection { summary: survivor.patch.summary, gates: judgement.gates });
                continue;
            }
            let is_spec = |name: &str| name == "spec";
            let new = judgement.gates.into_iter().filter(|gate| is_spec(gate.name));
            survivor
                .patch
                .gates
                .iter_mut()
                .filter(|gate| is_spec(gate.name))
                .zip(new)
                .for_each(|(old, new)| *old = new);
            self.survivors.add(Survivor {
                scenarios: judgement.scenarios,
                misses: judgement.misses,
                ..survivor
            });
        }
        Ok(())
    }

    /// Puts the survivors and the specs in the report.
    pub fn publish(&mut self, report: &mut Report) {
        self.survivors.publish(report);
        let with_patch = self.survivors.best().map(|best| best.scenarios.clone()).unwrap_or_default();
        self.specs.iter_mut().for_each(|specs| specs.report(&with_patch, report));
    }

    pub fn green_in_the_suite(&self, patience: Option<Duration>) -> Result<Option<String>> {
        let targets = &self.red.targets;
        self.baseline
            .wait(patience, |run| targets.iter().all(|id| run.results.contains_key(id)).then_some(()))?;
        Ok(self
            .baseline
            .peek(|run| targets.iter().find(|id| run.status(id) == Some(Status::Passed)).cloned()))
    }
}
