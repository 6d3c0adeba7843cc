//! One test's repair, and what each change does to it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regreen_api::{Question, Report};
use tower_lsp::lsp_types::MessageType;

use super::grounds::approved_cases;
use super::offer::{Kind, Offer};
use super::{Change, Effect, Found, Place, TestKey};
use crate::documents::Documents;
use crate::marks::{Finding, LineMark};

#[derive(Clone)]
pub struct Repair {
    pub test: TestKey,
    /// Set once there is something to draw.
    pub place: Option<Place>,
    /// Without a verdict, it has only the failure, its cause and its suspects.
    pub report: Arc<Report>,
    pub has_a_verdict: bool,
    pub is_newly_specified: bool,
    /// The best first, and the test's update last.
    pub offers: Vec<Offer>,
    /// The offer in view.
    pub(super) chosen: Option<u64>,
    pub(super) applied: Option<Applied>,
    pub(super) job: Option<u64>,
    /// What the user has done with the last verdict.
    pub(super) remark: Option<&'static str>,
    finding: Option<Finding>,
    cause: Option<LineMark>,
    question: Option<Open>,
    /// The pending case that corrects its last patch.
    correction: Option<PathBuf>,
    /// By their diffs, so that an action which a client already shows keeps working.
    ids: HashMap<String, u64>,
}

/// A question that has no answer yet.
#[derive(Clone)]
pub struct Open {
    pub id: u64,
    pub question: Question,
    pub is_skipped: bool,
}

/// A patch that is in the text.
#[derive(Clone)]
pub(super) struct Applied {
    pub offer: Offer,
    /// A gate or the user has since said that it is wrong.
    pub is_wrong: bool,
    /// Its files are no longer just as it left them.
    pub is_edited: bool,
    /// The job that was under way when it landed, which knows nothing of it.
    during: Option<u64>,
    /// The test's mark, for when the patch is taken back.
    finding: Option<Finding>,
}

impl Repair {
    pub(super) fn new(test: TestKey) -> Self {
        let (report, offers, ids) = Default::default();
        Self {
            test,
            report,
            offers,
            ids,
            place: None,
            has_a_verdict: false,
            is_newly_specified: false,
            chosen: None,
            applied: None,
            job: None,
            remark: None,
            finding: None,
            cause: None,
            question: None,
            correction: None,
        }
    }

    pub fn finding(&self) -> Option<&Finding> {
        self.finding.as_ref()
    }

    /// While the test is red.
    pub fn cause(&self) -> Option<&LineMark> {
        self.cause.as_ref().filter(|_| self.finding.is_some())
    }

    pub fn applied(&self) -> Option<&Offer> {
        self.applied.as_ref().map(|it| &it.offer)
    }

    /// Whether the user has taken a patch of the job that is under way.
    pub fn was_taken_early(&self) -> bool {
        self.applied.as_ref().is_some_and(|it| it.during.is_some() && it.during == self.job)
    }

    pub fn offer(&self, id: u64) -> Option<&Offer> {
        self.offers.iter().chain(self.applied()).find(|it| it.id == id)
    }

    /// Only while the guesses that it is about can be taken.
    pub fn question(&self) -> Option<&Open> {
        self.question.as_ref().filter(|_| self.offers.first().is_some_and(|it| it.is_current))
    }

    pub(super) fn has_something_to_follow(&self) -> bool {
        !self.offers.is_empty() || self.applied.is_some() || self.correction.is_some()
    }

    pub(super) fn take(
        &mut self,
        change: Change,
        last_id: &mut u64,
        documents: &Documents,
        effects: &mut Vec<Effect>,
    ) {
        match change {
            Change::Ran(finding) => self.ran(finding),
            Change::Began { job, place, keeps_offers } => {
                if !keeps_offers {
                    self.drop_the_verdict(None);
                }
                (self.job, self.place, self.correction, self.remark) = (Some(job), Some(place), None, None);
            }
            Change::Found(found) if self.job == Some(found.job) => {
                self.learn(found, last_id, documents, effects)
            }
            Change::Withdrawn { job, why } if self.job == Some(job) => self.withdraw(&why, effects),
            Change::Ended { job } if self.job == Some(job) => self.job = None,
            Change::Found(_) | Change::Withdrawn { .. } | Change::Ended { .. } => {}
            Change::Specified { place, report } => {
                self.report = match self.has_a_verdict || self.job.is_some() {
                    true => Arc::new(Report { spec: report.spec.clone(), ..(*self.report).clone() }),
                    false => report,
                };
                (self.place, self.is_newly_specified) = (Some(place), true);
            }
            Change::SpecMoved { from, to } => {
                if self.report.spec.as_ref().is_some_and(|it| it.file == Some(from)) {
                    self.report = Arc::new(Report { spec: Some(to), ..(*self.report).clone() });
                }
            }
            Change::Chose(id) => {
                self.chosen = self.offer(id).map(|it| it.id).or(self.chosen);
            }
            Change::Skipped => self.question.iter_mut().for_each(|it| it.is_skipped = true),
            Change::Answered => self.stop("Your answer rules some patches out.", effects),
            Change::Dismissed => self.stop("You have declined the patch.", effects),
            Change::CalledWrong { offer, case } => {
                let is_another_guess = |it: &Offer| it.id != offer && it.patch.doubt.is_some();
                let others = Vec::from_iter(self.offers.iter().filter(|it| is_another_guess(it)).cloned());
                self.stop("You have called the patch wrong. Complete the case and approve it, and another is sought.", effects);
                (self.offers, self.correction) = (others, Some(case));
                self.applied.iter_mut().for_each(|it| it.is_wrong |= it.offer.id == offer);
            }
        }
    }

    /// Learns from the text whether a patch has landed or gone, since a client's own reply cannot be trusted.
    pub(super) fn follow_the_text(
        &mut self,
        place: Option<&Path>,
        documents: &Documents,
        effects: &mut Vec<Effect>,
    ) {
        let is_meant = |offer: &Offer| place.is_none_or(|it| offer.touches(it));
        self.offers.iter_mut().for_each(|it| it.look_again(place, documents));
        if let Some(Applied { offer, finding, during, .. }) =
            self.applied.take_if(|it| is_meant(&it.offer) && it.offer.is_out(documents))
        {
            self.finding = self.finding.take().or(finding);
            // What was found with the patch in place says nothing of the code without it.
            let is_since =
                if self.job.is_some() { self.job != during } else { self.offer(offer.id).is_none() };
            if is_since && self.remark.is_none() {
                self.stop("The patch is taken back.", effects);
            }
            effects.push(Effect::NoteTakenBack(offer));
        }
        if let Some(applied) = self.applied.as_mut().filter(|it| is_meant(&it.offer)) {
            applied.is_edited = !applied.offer.has_landed(documents);
        }
        let landed =
            self.offers.iter().find(|it| self.applied.is_none() && is_meant(it) && it.has_landed(documents));
        if let Some(offer) = landed.cloned() {
            let name = offer.patch.files[0].path.rsplit('/').next().unwrap_or_default();
            effects.push(Effect::Say(MessageType::INFO, format!("{name} is patched in its buffer.")));
            effects.push(Effect::NoteTaken(offer.clone()));
            self.chosen = Some(offer.id);
            self.applied = Some(Applied {
                offer,
                is_wrong: false,
                is_edited: false,
                during: self.job,
                finding: self.finding.take(),
            });
        }
    }

    /// Starts again if a patch on offer has not been held to today's rules, or its correction is approved.
    pub(super) fn follow_the_rules(&mut self, effects: &mut Vec<Effect>) {
        let Some(Place { uri, project }) = self.place.clone().filter(|_| self.applied.is_none()) else {
            return;
        };
        let is_corrected = self
            .correction
            .as_ref()
            .is_some_and(|case| approved_cases(&project.root).iter().any(|it| it.0 == *case));
        if is_corrected
            || self.offers.iter().any(|it| it.kind != Kind::Update && it.grounds.have_other_rules())
        {
            self.correction = None;
            self.stop("The project's rules have changed.", effects);
            effects.push(Effect::RepairAgain(uri, self.test.clone()));
        }
    }

    fn ran(&mut self, finding: Option<Finding>) {
        if finding.is_none() && self.applied.is_none() && self.job.is_none() && self.report.failure.is_some()
        {
            self.drop_the_verdict(Some("The test passes now."));
            self.report = Arc::default();
        }
        self.finding = finding;
    }

    fn learn(&mut self, found: Found, last_id: &mut u64, documents: &Documents, effects: &mut Vec<Effect>) {
        let Found { report, is_final, finding, mut offers, .. } = found;
        let mut next_id = || {
            *last_id += 1;
            *last_id
        };
        for offer in &mut offers {
            offer.id = *self.ids.entry(offer.patch.diff()).or_insert_with(&mut next_id);
        }
        let was_taken_early = self.was_taken_early();
        match &mut self.applied {
            Some(applied) if was_taken_early => {
                applied.finding = finding.or(applied.finding.take());
                let verified =
                    offers.iter().find(|it| it.id == applied.offer.id && it.kind != Kind::Provisional);
                if let Some(offer) = verified.filter(|_| applied.offer.kind == Kind::Provisional) {
                    applied.offer = offer.clone();
                    effects.extend([Effect::NoteTaken(offer.clone()), confirmation_of(offer)]);
                }
            }
            // The test is red with that patch too, so this repair is about something else.
            _ if finding.is_some() => (self.applied, self.finding) = (None, finding),
            _ if is_final => self.finding = None,
            _ => {}
        }
        if let Some(update) = offers.pop_if(|it| it.kind == Kind::Update) {
            self.offers.retain(|it| it.kind != Kind::Update);
            self.chosen = Some(update.id);
            self.offers.push(update);
            if self.has_a_verdict {
                return;
            }
        } else if is_final || !offers.is_empty() {
            self.chosen =
                offers.iter().find(|it| Some(it.id) == self.chosen).or(offers.first()).map(|it| it.id);
            let is_asked =
                |it: &Open| report.question.as_ref().is_some_and(|new| new.text() == it.question.text());
            let question = report.question.clone().filter(|_| report.outdated.is_none());
            let new = || question.map(|question| Open { id: next_id(), question, is_skipped: false });
            (self.offers, self.question) = (offers, self.question.take().filter(is_asked).or_else(new));
        } else if self.has_a_verdict {
            return;
        }
        self.cause = report.cause.as_ref().zip(self.place.as_ref()).and_then(|(cause, place)| {
            let message = format!("{}: {}", self.test.path.join("::"), cause.message);
            LineMark::new(documents, place.project.root.join(&cause.file), cause.line, message)
        });
        (self.report, self.has_a_verdict) = (report, is_final);
    }

    fn withdraw(&mut self, why: &str, effects: &mut Vec<Effect>) {
        self.offers.retain(|it| it.kind != Kind::Provisional);
        let was_taken_early = self.was_taken_early();
        if let Some(applied) = self.applied.as_mut().filter(|_| was_taken_early) {
            applied.is_wrong = true;
            let message = format!(
                "The provisional patch that you applied is wrong. {why} Undo it, and run the repair again."
            );
            effects.push(Effect::Say(MessageType::ERROR, message));
        }
    }

    /// What the job is still verifying has not been held to the user's word either.
    fn stop(&mut self, remark: &'static str, effects: &mut Vec<Effect>) {
        effects.extend(self.job.take().map(Effect::Cancel));
        self.drop_the_verdict(Some(remark));
    }

    fn drop_the_verdict(&mut self, remark: Option<&'static str>) {
        let Report { targets, failure, cause, suspects, .. } = (*self.report).clone();
        self.report = Arc::new(Report { targets, failure, cause, suspects, ..Report::default() });
        (self.has_a_verdict, self.offers, self.chosen, self.question) = (false, Vec::new(), None, None);
        self.remark = remark;
    }
}

fn confirmation_of(offer: &Offer) -> Effect {
    let doubt = offer.patch.doubt.as_ref().map(|it| format!(" It is only a guess. {it}")).unwrap_or_default();
    let suite = offer.patch.suite();
    Effect::Say(
        MessageType::INFO,
        format!("The patch that you applied has passed every gate. Suite: {suite}.{doubt}"),
    )
}
