//! Taking candidates of any engine through the gates, and keeping those that survive.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use regreen_audit::{FileChange, Gate, GateStatus};
use regreen_backend::{Backend, Job};
use regreen_core::{Cancel, Result, Status};
use regreen_search::Candidate;
use regreen_sketch::Clause;

use super::grounding::additions;
use super::judgement::Judgement;
use super::previews::{Preview, Previews};
use super::reading::{Reader, scan};
use super::runs::{Depth, Entry, Gates};
use super::survivors::{Survivor, Survivors};
use super::trail::Trail;
use crate::diagnosis::Diagnosis;
use crate::edits::{changes_of, texts_of};
use crate::history::Memory;
use crate::index::Index;
use crate::localize::Revisions;
use crate::models::ModelClient;
use crate::report::{BlastRadius, Patch, Rejection, fingerprint};
use crate::reproduce::Red;
use crate::request::Request;
use crate::scheduler::in_parallel;
use crate::snapshot::{Baseline, Project};
use crate::specify::{Cases, Specification, Specs};
use crate::stored::Rules;

pub(crate) struct Verifier<'l> {
    pub backend: &'l dyn Backend,
    pub request: &'l Request,
    pub red: &'l Red,
    pub baseline: &'l Baseline,
    pub index: &'l Index,
    pub rules: &'l Rules,
    pub jobs: usize,
    pub models: Arc<ModelClient>,
    pub memory: &'l Memory,
    pub specs: Option<Specs<'l>>,
    pub cases: Cases,
    pub reader: Reader<'l>,
    pub survivors: Survivors,
    pub trail: Trail,
    pub previews: Option<Previews<'l>>,
    gates: Gates<'l>,
    pub revisions: Revisions,
    /// A person has rejected the patch that restores code which worked.
    pub has_lost_the_way_back: bool,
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

impl<'l> Verifier<'l> {
    /// For any patch, whether or not a test is red.
    pub fn new(
        project: &'l Project,
        red: &'l Red,
        specification: Specification<'l>,
        memory: &'l Memory,
    ) -> Self {
        let Specification { specs, cases } = specification;
        let Project { request, jobs, began, .. } = *project;
        let (backend, baseline, index) = (project.backend(), &*project.baseline, project.index());
        Self {
            reader: Reader::new(project, red, specs.iter().flat_map(Specs::inferred_code).collect()),
            gates: Gates::new(backend, red, baseline, index, jobs),
            models: Arc::new(ModelClient::new(Arc::clone(&project.backend), request)),
            rules: project.rules(),
            has_lost_the_way_back: false,
            has_vetoed: AtomicBool::new(false),
            survivors: Survivors::default(),
            trail: Trail::default(),
            previews: None,
            revisions: Revisions::default(),
            backend,
            request,
            red,
            baseline,
            index,
            jobs,
            memory,
            specs,
            cases,
            began,
        }
    }

    /// For a repair's own candidates. The first is shown ahead of a slow suite, unless it rests on patches that the
    /// user has not seen.
    pub fn for_a_repair(
        diagnosis: &'l Diagnosis,
        specification: Specification<'l>,
        memory: &'l Memory,
    ) -> Self {
        let Diagnosis { project, red, suspects, .. } = diagnosis;
        let previews = (!project.request.is_hypothetical)
            .then(|| Previews::new(project.backend(), project.progress, project.began));
        Self {
            previews,
            revisions: suspects.past.revisions(),
            ..Self::new(project, red, specification, memory)
        }
    }

    /// The targets must pass with this variable set, too.
    pub fn also_gate_with(&mut self, variable: (String, String)) {
        self.gates.environments.push(variable);
    }

    /// All that the gates have met so far.
    pub fn trail(&self) -> Trail {
        let notes = [self.trail.notes.clone(), self.cases.notes()].concat();
        Trail {
            notes,
            caught: self.cases.caught(),
            transcript: self.models.transcript(),
            ..self.trail.clone()
        }
    }

    pub fn reject(&mut self, candidate: &Candidate, gates: Vec<Gate>) {
        self.trail.rejections.push(Rejection::of(candidate, gates));
    }

    /// Whether a survivor gives its files back a text that they had, or takes back a part of what has changed since
    /// a revision on which the test is known to pass.
    pub fn restores_a_green_revision(&self, candidate: &Candidate) -> bool {
        let has_a_reference = self.specs.as_ref().is_some_and(|it| it.reference.is_some());
        let was_green = has_a_reference || self.revisions.has_a_green_one;
        self.revisions.are_restored_by(candidate) || (candidate.undoes.is_some() && was_green)
    }

    pub fn judge(&self, candidates: &[&Candidate], depth: Depth) -> Result<Vec<Judgement>> {
        let proposal = |candidate: &&'_ Candidate| -> Result<(Vec<FileChange>, Job)> {
            let texts = texts_of(candidate);
            let job = Job {
                changes: changes_of(self.backend, candidate)?,
                ground: additions(self.backend, &texts),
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
            Job { changes: changes_of(self.backend, change)?, ..Job::default() },
            BlastRadius::of(self.index, change),
        );
        let entry = self.entry(change, job, &radius, Depth::Everything);
        let mut judgement = self.unjudged(radius);
        self.gates.judge(&entry, Depth::Everything, &mut judgement, &self.request.cancel)?;
        Ok(judgement.failed().is_some())
    }

    /// A core and a trial tree for each, as many at once as there are jobs.
    pub fn judge_proposals(&self, proposals: &[Proposal], depth: Depth) -> Result<Vec<Judgement>> {
        // The gate `regression-set` runs the further tests that are scenarios of a case.
        let more: Vec<String> =
            depth.shortlist().unwrap_or_default().iter().filter(|it| !self.cases.has(it)).cloned().collect();
        let own_depth = if depth.shortlist().is_some() { Depth::Targets(&more) } else { depth };
        let runner = GateRunner {
            gates: &self.gates,
            reader: &self.reader,
            memory: self.memory,
            cancel: &self.request.cancel,
        };
        let mut previews = self.previews.as_ref().filter(|_| self.survivors.best().is_none());

        let mut judgements = Vec::new();
        for wave in proposals.chunks(self.jobs) {
            let (mut entries, mut clauses) = (Vec::new(), Vec::new());
            for Proposal { candidate, texts, job } in wave {
                let radius = BlastRadius::of(self.index, candidate);
                let preview = previews.take().map(|previews| Preview { previews, candidate });
                let entry = Entry { preview, ..self.entry(candidate, job.clone(), &radius, depth) };
                let mut judgement = self.unjudged(radius);
                let (sketch, narrative) =
                    self.rules.read(texts, self.index, |clause| self.cases.back(clause)).unzip();
                if let Some(gate) = sketch {
                    judgement.set(gate);
                }
                entries.push((texts, entry, judgement));
                clauses.push(narrative.unwrap_or_default());
            }
            let judged = in_parallel(entries, |(texts, entry, judgement)| {
                runner.judge(texts, &entry, own_depth, judgement)
            });
            for ((judgement, proposal), clauses) in judged.into_iter().zip(wave).zip(clauses) {
                let mut judgement = judgement?;
                if judgement.has_failed("regression-set") && !judgement.has_failed("secrets") {
                    let summary = if proposal.candidate.files.is_empty() {
                        "A change".into()
                    } else {
                        proposal.candidate.summary()
                    };
                    self.cases.keep_caught(&judgement.scenarios, &summary, &proposal.texts);
                }
                self.hold_to(&clauses, &proposal.texts, depth, &mut judgement)?;
                if let Some(previews) = &self.previews {
                    previews.hear(proposal.candidate, &judgement);
                }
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
            self.models.judge(clauses, texts, &so_far)?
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
        let cases = self.cases.gate_for(self.backend, self.red, candidate, radius, depth.shortlist());
        Entry { job, scenarios: spec.into_iter().chain([cases]).collect(), preview: None }
    }

    fn unjudged(&self, radius: BlastRadius) -> Judgement {
        let names = Gate::NAMES
            .into_iter()
            .filter(|name| *name != "sketch" && (*name != "spec" || self.specs.is_some()));
        let always = ["scope", "compile", "suite"]
            .into_iter()
            .chain((!self.red.targets.is_empty()).then_some("target"));
        let required = always.map(String::from).chain(self.backend.settings().gates.require.iter().cloned());
        Judgement::new(names, required.collect(), radius)
    }

    /// `None` if a target passes in the unpatched suite, where any patch would seem to mend it.
    pub fn survivor(&mut self, candidate: &Candidate, judgement: Judgement) -> Result<Option<Survivor>> {
        if self.green_in_the_suite(None)?.is_some() {
            return Ok(None);
        }
        let Judgement { gates, scenarios, misses, unknown, mut radius, reading, unrun, .. } = judgement;
        radius.add_the_seen(self.index, self.red.failing.iter().chain(&self.red.others), &self.red.collected);
        let mut patch = Patch::new(self.backend, candidate, gates, radius)?;
        patch.rest_on(self.backend, &self.red.involved());
        if self.trail.to_first_patch.is_none() {
            self.trail.to_first_patch = Some(self.began.elapsed());
            self.trail.to_provisional_patch = self.previews.as_ref().and_then(|it| it.shown_after(candidate));
        }
        self.trail.static_gates.get_or_insert(reading);
        let (candidate, notes) = (candidate.clone(), Vec::new());
        Ok(Some(Survivor {
            candidate,
            patch,
            scenarios,
            misses,
            unknown,
            rank: 0.0,
            replies: 0,
            blind_replies: 0,
            notes,
            unrun,
        }))
    }

    /// Whether a person has rejected this very patch, which a note then says.
    pub fn was_rejected(&mut self, candidate: &Candidate) -> bool {
        let run = self.memory.experience().rejected.get(&fingerprint(candidate));
        let note = |run| {
            format!(
                "The patch of run {run} was left out, since you rejected it. `regreen history {run} --forgive` allows it again."
            )
        };
        self.trail.notes.extend(run.map(note));
        self.has_lost_the_way_back |= run.is_some() && self.restores_a_green_revision(candidate);
        run.is_some()
    }

    /// Holds the survivors to a spec that has come since they were judged.
    pub fn reconsider(&mut self) -> Result<()> {
        for mut survivor in self.survivors.take_all() {
            let judgement = self.judge_one(&survivor.candidate, Depth::Targets(&[]))?;
            if judgement.failed().is_some() {
                self.reject(&survivor.candidate, judgement.gates);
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

/// The part of a verifier that its threads share.
struct GateRunner<'g> {
    gates: &'g Gates<'g>,
    reader: &'g Reader<'g>,
    memory: &'g Memory,
    cancel: &'g Cancel,
}

impl GateRunner<'_> {
    fn judge(
        &self,
        texts: &[FileChange],
        entry: &Entry,
        depth: Depth,
        mut judgement: Judgement,
    ) -> Result<Judgement> {
        let began = Instant::now();
        let read = self.reader.read(texts, self.cancel);
        judgement.reading = began.elapsed();
        let scanned = match read.iter().find(|gate| gate.name == "sast") {
            Some(own) if depth.shortlist().is_none() => {
                scan(self.gates.backend, &entry.job.changes, own, self.cancel)?
            }
            _ => None,
        };
        for gate in read.into_iter().chain(scanned) {
            judgement.set(gate);
        }
        if judgement.failed().is_some() && !matches!(depth, Depth::Everything) {
            return Ok(judgement);
        }
        self.gates.judge(entry, depth, &mut judgement, self.cancel)?;
        // Another test that is known to fail by chance gets one more run, which must be green like any other.
        let is_excused = |test: &String| self.memory.is_flaky(test) && !self.gates.red.targets.contains(test);
        if judgement.culprit.take_if(|it| is_excused(&it.test)).is_some() {
            for gate in judgement.gates.iter_mut().filter(|gate| gate.name == "suite") {
                gate.status = GateStatus::Skipped;
            }
            self.gates.judge(entry, depth, &mut judgement, self.cancel)?;
        }
        Ok(judgement)
    }
}
