//! What the cause has to say in the rounds: it names patches, and it rules others out.

use regreen_core::Result;

use super::{End, Rounds};
use crate::confirm::Election;
use crate::diagnosis::Diagnosis;
use crate::explain::{Effort, Finding, Intent, Remedy, awaits_a_definition, investigate};
use crate::gate::{Depth, Survivor};
use crate::progress::Stage;
use crate::report::{CauseKind, Confidence, Level};

const MAY_BE_MEANT: &str = "the change that broke the test may have been meant";
/// A reversal of more bytes than this takes back more than a slip.
const LARGEST_SLIP: usize = 80;

impl Rounds<'_> {
    /// Before the search: gates the patches that the cause names, and turns the search off where it could only mislead.
    pub fn heed_the_cause(&mut self) -> Result<()> {
        let Diagnosis { project, red, suspects, .. } = self.diagnosis;
        if self.finding.is_none() && awaits_a_definition(project, red, &suspects.sources) {
            self.end.get_or_insert(End::Off);
        }
        let Some(finding) = self.finding.clone() else { return Ok(()) };
        if finding.intent > Intent::Slip && !finding.is_presumed {
            self.verifier.previews = None;
        }
        if let Some(variable) = &finding.green_in {
            self.verifier.also_gate_with(variable.clone());
        }
        if finding.knows_better() && self.verifier.request.engines.search {
            self.gate_the_remedies(&finding.remedies)?;
        }
        if !finding.calls_for_a_search() {
            self.end.get_or_insert(End::Off);
        }
        Ok(())
    }

    /// Whether a patch to the code could be the right answer.
    pub fn is_open_to_a_model(&self) -> bool {
        self.finding.as_ref().is_none_or(|it| it.intent < Intent::Meant)
    }

    /// After the search: puts a presumed cause to the test, unless the patch bears it out. Where the search has found
    /// nothing, the breaking change is taken back.
    pub fn settle_the_cause(&mut self) -> Result<()> {
        let Diagnosis { project, red, suspects, .. } = self.diagnosis;
        if self.is_flaky() {
            return Ok(());
        }
        if self.finding_in_view_of_the_best().is_some_and(|it| it.is_presumed || it.intent > Intent::Slip)
            && self.finding.as_ref().is_some_and(|it| it.is_presumed)
        {
            self.finding = investigate(project, red, &suspects.sources, Effort::Full)?;
            self.heed_the_cause()?;
        }
        let finding = self.finding.clone().filter(|it| !it.knows_better() && it.intent <= Intent::Unclear);
        if let Some(finding) =
            finding.filter(|_| !self.has_a_survivor() && self.verifier.request.engines.search)
        {
            let with_its_doubt = |it: &Remedy| {
                let doubt =
                    (it.candidate.size() > LARGEST_SLIP).then(|| "it takes back more than a slip".into());
                Remedy { doubt, ..it.clone() }
            };
            self.gate_the_remedies(&Vec::from_iter(finding.remedies.iter().map(with_its_doubt)))?;
        }
        Ok(())
    }

    pub(super) fn has_a_remedy(&self) -> bool {
        self.verifier.survivors.best().is_some_and(|it| Some(it.candidate.identity()) == self.remedy)
    }

    pub fn finding_in_view_of_the_best(&self) -> Option<Finding> {
        let finding = self.finding.as_ref()?;
        let narrowed = self.verifier.survivors.best().and_then(|it| finding.in_view_of(&it.candidate));
        if narrowed.is_none() && self.has_a_survivor() && finding.is_only_suspected() && !finding.is_presumed
        {
            return None;
        }
        let mut finding = narrowed.unwrap_or_else(|| finding.clone());
        let mends_the_data =
            |best: &Survivor| best.candidate.files.iter().all(|it| it.source.path == finding.cause.file);
        let answers_the_cause = match finding.cause.kind {
            CauseKind::Data => self.verifier.survivors.best().is_some_and(mends_the_data),
            // Where a package names no successor, only a model can know the new way.
            CauseKind::Dependency => self.verifier.survivors.best_has_a_reply() && self.election.is_backed,
            _ => false,
        };
        if answers_the_cause {
            finding.doubt_about_others = None;
        }
        if self.has_a_remedy() {
            finding.doubt_about_others = None;
            // The targets pass with the code finished, so they were not left behind.
            if finding.cause.kind == CauseKind::Refactoring {
                finding.intent = Intent::Slip;
            }
        }
        Some(finding)
    }

    /// The first that survives takes the place of all other survivors.
    fn gate_the_remedies(&mut self, remedies: &[Remedy]) -> Result<()> {
        for Remedy { candidate, reason, doubt } in remedies {
            let is_known = self.verifier.trail.rejections.iter().any(|it| it.summary == candidate.summary());
            if is_known || self.verifier.was_rejected(candidate) {
                continue;
            }
            self.stage(Stage::Gate);
            let judgement = self.verifier.judge_one(candidate, Depth::Suite)?;
            if !judgement.is_accepted() {
                self.verifier.reject(candidate, judgement.gates);
                continue;
            }
            let Some(survivor) = self.verifier.survivor(candidate, judgement)? else { break };
            self.verifier.survivors.take_all();
            self.verifier.survivors.add(survivor);
            self.waiting.clear();
            self.remedy = Some(candidate.identity());
            let level = if doubt.is_some() { Level::Low } else { Level::High };
            let reasons = doubt.iter().chain([reason]).cloned().collect();
            self.election =
                Election { confidence: Some(Confidence { level, reasons }), ..Election::default() };
            break;
        }
        Ok(())
    }
}

/// What a finding has against the best patch, as a clause.
pub(super) fn doubt_from(finding: &Finding) -> Option<&str> {
    finding.doubt_about_others.as_deref().or((finding.intent > Intent::Slip).then_some(MAY_BE_MEANT))
}
