//! The short way for a slip: where taking it back restores code that worked, no rival could change the verdict.

use regreen_core::Result;
use regreen_search::Candidate;

use super::{End, Rounds};
use crate::screen::{Goal, Passer, Pause, Round};

/// How much is screened afterwards, for a user who asks for alternatives.
const WORK_FOR_ALTERNATIVES: u64 = 400;

impl Rounds<'_> {
    /// Screens the ways to undo a recent edit before any other candidate, and gates one that settles the matter.
    pub fn try_an_undo(&mut self, pause: &Pause) -> Result<()> {
        match self.screening.round(Goal::AnUndo, pause)? {
            Round::Flaky(test) => self.end = Some(End::Flaky(test)),
            Round::Passers(passers) => {
                if !self.verifier.restores_a_green_revision(&passers[0].candidate) {
                    self.verify_the_spec(self.awaited_revisions())?;
                }
                if self.leaves_nothing_open(&passers[0]) {
                    self.weigh(passers)?;
                    self.has_skipped_the_rivals = self.has_a_survivor();
                } else {
                    self.screening.screen_again(passers);
                }
            }
            Round::Paused | Round::OutOfCandidates | Round::OutOfTime => {}
        }
        Ok(())
    }

    /// Gates a patch that was known before the repair began.
    pub fn try_the_foreseen(&mut self, candidate: &Candidate) -> Result<()> {
        if self.verifier.revisions.are_restored_by(candidate) {
            self.verifier.trail.tried.insert(candidate.family.name(), 1);
            self.weigh(vec![Passer::screened_elsewhere(candidate.clone())])?;
        }
        Ok(())
    }

    pub(super) fn leaves_nothing_open(&self, passer: &Passer) -> bool {
        let Passer { candidate, is_wasteful, .. } = passer;
        let is_the_best_part = !is_wasteful
            && self.screening.mends_all(passer)
            && self.verifier.restores_a_green_revision(candidate);
        candidate.undoes_a_recent_edit()
            && (self.verifier.revisions.are_restored_by(candidate) || is_the_best_part)
            && !self.needs_proof(candidate)
    }

    /// Finds the passers that the short way has left out.
    pub(super) fn make_up_for_the_rivals(&mut self) -> Result<()> {
        if std::mem::take(&mut self.has_skipped_the_rivals)
            && let Round::Passers(passers) =
                self.screening.round(Goal::Passers { most_work: WORK_FOR_ALTERNATIVES }, &Pause::default())?
        {
            self.add_waiting(passers);
        }
        Ok(())
    }
}
