//! Taking candidates of any engine through the gates, and keeping those that survive.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use regreen_audit::FileChange;
use regreen_search::Candidate;
use regreen_sketch::Clause;
use regreen_trial::{Job, Lab, Result, Status};

use crate::assist::Counsel;
use crate::atlas::Atlas;
use crate::baseline::Baseline;
use crate::diagnosis::Bench;
use crate::gates::{Depth, Entry, Gates, Judgement, Reader, additions};
use crate::herald::{Herald, Preview};
use crate::learn::Rules;
use crate::memory::Memory;
use crate::past::{Past, Revisions};
use crate::reproduce::Red;
use crate::screening::changes_of;
use crate::specify::{Cases, Specs};
use crate::survivors::{Survivor, Survivors};
use crate::{BlastRadius, Gate, GateStatus, Patch, Progress, Rejection, Report, Request};

pub(crate) struct Jury<'l> {
    pub lab: &'l Lab,
    pub request: &'l Request,
    pub red: &'l Red,
    pub baseline: &'l Baseline<'l>,
    pub atlas: &'l Atlas,
    pub rules: &'l Rules,
    pub jobs: usize,
    pub counsel: Counsel<'l>,
    pub memory: &'l Memory,
    pub specs: Option<Specs<'l>>,
    pub cases: Cases,
    pub reader: Reader<'l>,
    pub survivors: Survivors,
    /// Models are to be heard even though a patch has survived.
    pub wants_more: bool,
    pub herald: Option<Herald<'l>>,
    gates: Gates<'l>,
    revisions: Revisions,
    began: Instant,
    /// A model has found that a patch breaks a clause.
    has_vetoed: AtomicBool,
}

/// A patch, as the gates that read it and those that run it need it.
pub(crate) struct Proposal<'p> {
    /// Its edits to source that can be repaired.
    pub candidate: &'p Candidate,
    pub texts: Vec<FileChange>,
    pub job: Job,
}

impl<'l> Jury<'l> {
    pub fn new(
        bench: Bench<'l>,
        memory: &'l Memory,
        specs: Option<Specs<'l>>,
        cases: Cases,
        began: Instant,
    ) -> Self {
        let Bench { lab, request, red, baseline, atlas, rules, jobs } = bench;
        let (gates, survivors) = (Gates::new(lab, red, baseline, atlas, jobs), Survivors::default());
        let reader = Reader::new(lab, red, specs.iter().flat_map(Specs::inferred_code).collect());
        let wants_more = request.engines.more;
        Self {
            lab,
            request,
            red,
            baseline,
            atlas,
            rules,
            counsel: Counsel::new(lab, request),
            has_vetoed: AtomicBool::new(false),
            jobs,
            memory,
            specs,
            cases,
            reader,
            survivors,
            wants_more,
            herald: None,
            gates,
            revisions: Revisions::default(),
            began,
        }
    }

    pub fn knowing(self, past: &Past) -> Self {
        Self { revisions: past.revisions(), ..self }
    }

    /// Whether a survivor gives its files back a text that they had, or takes back a part of what has changed since
    /// a revision on which the test is known to pass.
    pub fn restores_a_green_revision(&self, candidate: &Candidate) -> bool {
        let has_a_reference = self.specs.as_ref().is_some_and(|it| it.reference.is_some());
        let was_green = has_a_reference || self.revisions.has_a_green_one;
        candidate.files.iter().all(|file| self.revisions.has(&file.source.path, &file.new_text()))
            || (candidate.undoes.is_some() && was_green)
    }

    /// Has the first patch shown ahead of a slow suite, unless it rests on others that the user has not seen.
    pub fn shown_to(self, progress: &'l dyn Progress) -> Self {
        let herald = (!self.request.is_hypothetical).then(|| Herald::new(self.lab, progress, self.began));
        Self { herald, ..self }
    }

    pub fn judge(&self, candidates: &[&Candidate], depth: Depth) -> Result<Vec<Judgement>> {
        let proposal = |candidate: &&'_ Candidate| -> Result<(Vec<FileChange>, Job)> {
            let texts = texts_of(candidate);
            let job = Job {
                changes: changes_of(self.lab, candidate)?,
                ground: additions(&texts),
                ..Job::default()
            };
            Ok((texts, job))
        };
        let proposals = candidates
            .iter()
            .map(|candidate| proposal(candidate).map(|(texts, job)| Proposal { candidate, texts, job }));
        self.judge_proposals(&proposals.collect::<Result<Vec<_>>>()?, depth)
    }

    pub fn judge_one(&self, candidate: &Candidate, depth: Depth) -> Result<Judgement> {
        Ok(self.judge(&[candidate], depth)?.remove(0))
    }

    /// Whether any test, spec or case fails with a change that is not meant as a patch.
    pub fn notices(&self, change: &Candidate) -> Result<bool> {
        let (job, radius) = (
            Job { changes: changes_of(self.lab, change)?, ..Job::default() },
            BlastRadius::of(self.atlas, change),
        );
        let entry = self.entry(change, job, &radius, Depth::Everything);
        let mut judgement = self.unjudged(radius);
        self.gates.judge(&entry, Depth::Everything, &mut judgement, &self.request.cancel)?;
        Ok(judgement.failed().is_some())
    }

    /// A core and a trial tree for each, as many at once as there are jobs.
    pub fn judge_proposals(&self, proposals: &[Proposal], depth: Depth) -> Result<Vec<Judgement>> {
        let (gates, reader, memory, cancel) = (&self.gates, &self.reader, self.memory, &self.request.cancel);
        // The gate `regression-set` runs the further tests that are scenarios of a case.
        let (targets, wanted) = (&self.red.targets, depth);
        let more: Vec<String> = if let Depth::Targets(more) = depth { more } else { &[] }
            .iter()
            .filter(|it| !self.cases.has(it))
            .cloned()
            .collect();
        let depth = if let Depth::Targets(_) = depth { Depth::Targets(&more) } else { depth };
        let judge = move |texts: &[FileChange],
                          entry: Entry,
                          mut judgement: Judgement|
              -> Result<Judgement> {
            let began = Instant::now();
            let read = reader.read(texts, cancel);
            judgement.reading = began.elapsed();
            let sast =
                read.iter().find(|gate| gate.name == "sast").filter(|_| !matches!(depth, Depth::Targets(_)));
            let scanned = sast.map(|own| reader.scan(&entry.job.changes, own, cancel)).transpose()?.flatten();
            read.into_iter().chain(scanned).for_each(|gate| judgement.set(gate));
            if judgement.failed().is_none() || matches!(depth, Depth::Everything) {
                gates.judge(&entry, depth, &mut judgement, cancel)?;
                // Another test that is known to fail by chance gets one more run, which must be green like any other.
                if judgement
                    .culprit
                    .take_if(|it| memory.is_flaky(&it.test) && !targets.contains(&it.test))
                    .is_some()
                {
                    judgement
                        .gates
                        .iter_mut()
                        .filter(|gate| gate.name == "suite")
                        .for_each(|gate| gate.status = GateStatus::Skipped);
                    gates.judge(&entry, depth, &mut judgement, cancel)?;
                }
            }
            Ok(judgement)
        };
        let mut judgements = Vec::new();
        for wave in proposals.chunks(self.jobs) {
            let read =
                |it: &Proposal| self.rules.read(&it.texts, self.atlas, |clause| self.cases.back(clause));
            let (sketch, narrative): (Vec<_>, Vec<_>) = wave.iter().map(|it| read(it).unzip()).unzip();
            let judged: Result<Vec<Judgement>> = std::thread::scope(|scope| {
                let mut herald =
                    self.herald.as_ref().filter(|_| self.survivors.best().is_none() && judgements.is_empty());
                let running: Vec<_> = (wave.iter().zip(sketch))
                    .map(|(Proposal { candidate, texts, job }, sketch)| {
                        let radius = BlastRadius::of(self.atlas, candidate);
                        let preview = herald.take().map(|herald| Preview { herald, candidate });
                        let entry = Entry { preview, ..self.entry(candidate, job.clone(), &radius, wanted) };
                        let mut judgement = self.unjudged(radius);
                        sketch.into_iter().for_each(|gate| judgement.set(gate));
                        scope.spawn(move || judge(texts, entry, judgement))
                    })
                    .collect();
                running.into_iter().map(crate::joined).collect()
            });
            for ((mut judgement, it), narrative) in judged?.into_iter().zip(wave).zip(narrative) {
                self.cases.hear(
                    &judgement,
                    || if it.candidate.files.is_empty() { "A change".into() } else { it.candidate.summary() },
                    &it.texts,
                );
                self.hold_to(&narrative.unwrap_or_default(), &it.texts, depth, &mut judgement)?;
                self.herald.iter().for_each(|herald| herald.hear(it.candidate, &judgement));
                judgements.push(judgement);
            }
        }
        Ok(judgements)
    }

    /// Has a model judge the narrative clauses, last of all, since that costs the most.
    fn hold_to(
        &self,
        clauses: &[&Clause],
        texts: &[FileChange],
        depth: Depth,
        judgement: &mut Judgement,
    ) -> Result<()> {
        let passed = |name: &str| {
            judgement.gates.iter().find(|it| it.name == name && it.status == GateStatus::Passed).cloned()
        };
        let Some(so_far) = passed("sketch").filter(|_| !clauses.is_empty()) else { return Ok(()) };
        let is_due = match depth {
            Depth::Targets(_) => false,
            Depth::Suite => judgement.failed().is_none(),
            Depth::Everything => passed("secrets").is_some(),
        };
        let gate = if is_due {
            self.counsel.judge(clauses, texts, &so_far)?
        } else {
            Gate::skipped(so_far.name, "another gate failed first")
        };
        // Else the first patch after the model's budget would win by going unjudged.
        if self.has_vetoed.fetch_or(gate.has_failed(), Ordering::SeqCst) {
            judgement.require(gate.name);
        }
        judgement.set(gate);
        Ok(())
    }

    fn entry(&self, candidate: &Candidate, job: Job, radius: &BlastRadius, depth: Depth) -> Entry<'_> {
        let spec = self.specs.as_ref().map(|specs| specs.gate_for(candidate, radius));
        let cases = self.cases.gate_for(self.lab, self.red, candidate, radius, depth);
        Entry { job, scenarios: spec.into_iter().chain([cases]).collect(), preview: None }
    }

    fn unjudged(&self, radius: BlastRadius) -> Judgement {
        let names = Gate::NAMES
            .into_iter()
            .filter(|name| *name != "sketch" && (*name != "spec" || self.specs.is_some()));
        let always = ["scope", "compile", "suite"]
            .into_iter()
            .chain((!self.red.targets.is_empty()).then_some("target"));
        let required =
            always.map(String::from).chain(self.lab.workspace().settings.gates.require.iter().cloned());
        Judgement::new(names, required.collect(), radius)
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
        let Judgement { gates, scenarios, misses, unknown, radius, reading, unrun, .. } = judgement;
        let mut patch = Patch::new(self.lab, candidate, gates, radius)?;
        patch.rest_on(self.lab, &report.involved);
        if report.stats.to_first_patch.is_none() {
            report.stats.to_first_patch = Some(self.began.elapsed());
            report.stats.to_provisional_patch = self.herald.as_ref().and_then(|it| it.shown_after(candidate));
        }
        report.stats.static_gates.get_or_insert(reading);
        let (candidate, notes) = (candidate.clone(), Vec::new());
        Ok(Some(Survivor {
            candidate,
            patch,
            scenarios,
            misses,
            unknown,
            rank: 0.0,
            replies: 0,
            notes,
            unrun,
        }))
    }

    /// Whether a person has rejected this very patch, which the report then says.
    pub fn was_rejected(&self, candidate: &Candidate, report: &mut Report) -> bool {
        let run = self.memory.experience().rejected.get(&crate::patch::fingerprint(candidate));
        let note = |run| {
            format!(
                "The patch of run {run} was left out, since you rejected it. `regreen history {run} --forgive` allows it again."
            )
        };
        run.map(|run| report.note(note(run))).is_some()
    }

    /// Holds the survivors to a spec that has come since they were judged.
    pub fn reconsider(&mut self, report: &mut Report) -> Result<()> {
        for mut survivor in self.survivors.take_all() {
            let judgement = self.judge_one(&survivor.candidate, Depth::Targets(&[]))?;
            if judgement.failed().is_some() {
                report.rejections.push(Rejection::of(&survivor.candidate, judgement.gates));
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
        self.tell(report);
        let with_patch = self.survivors.best().map(|best| best.scenarios.clone()).unwrap_or_default();
        self.specs.iter_mut().for_each(|specs| specs.report(&with_patch, report));
    }

    /// Puts in the report what the cases and the judge have to say.
    pub fn tell(&self, report: &mut Report) {
        self.cases.tell(report);
        self.counsel.tell(report);
    }

    pub fn green_in_the_suite(&self, patience: Option<Duration>) -> Result<Option<String>> {
        let targets = &self.red.targets;
        self.baseline.wait(patience, |run| {
            targets.iter().rev().all(|id| run.results.contains_key(id)).then_some(())
        })?;
        Ok(self
            .baseline
            .peek(|run| targets.iter().find(|id| run.status(id) == Some(Status::Passed)).cloned()))
    }
}

pub(crate) fn texts_of(candidate: &Candidate) -> Vec<FileChange> {
    candidate
        .files
        .iter()
        .map(|it| FileChange::new(&it.source.path, it.source.text(), &it.new_text()))
        .collect()
}
