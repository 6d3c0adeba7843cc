//! What a revision on which the test passes has to say in the rounds.

use std::time::Instant;

use regreen_core::Result;
use regreen_search::Candidate;

use super::Rounds;
use crate::gate::{Survivor, Verifier};
use crate::screen::{Goal, Passer, Pause, Round};
use crate::specify::{AWAITED_REVISIONS, Reference};

/// For so much screening, one more revision is waited for.
const WORK_PER_REVISION: u64 = 1000;
/// How much more may be screened, in all, for a candidate that is closer to the reference.
const MOST_WORK_FOR_A_CLOSER_ONE: u64 = 10_000;

impl Rounds<'_> {
    /// Completes the sandwich, if a reference turns up within so many revisions.
    pub fn verify_the_spec(&mut self, revisions: usize) -> Result<()> {
        let Some(specs) = &mut self.verifier.specs else { return Ok(()) };
        if specs.await_reference(revisions)? { specs.verify(self.screening.worker()?) } else { Ok(()) }
    }

    /// The longer the search has run, the more revisions have been tried beside it.
    pub(super) fn awaited_revisions(&self) -> usize {
        AWAITED_REVISIONS + (self.screening.work() / WORK_PER_REVISION) as usize
    }

    /// Each revision takes a start of the runner.
    pub(super) fn leave_the_cores_to_the_suite(&mut self) {
        if let Some(specs) = &mut self.verifier.specs
            && self.diagnosis.project.has_many_tests_besides(&[])
        {
            specs.give_up_on_a_reference();
        }
    }

    /// Puts the closest passers first, and for a while looks for more if none behaves like the reference.
    pub(super) fn by_the_reference(&mut self, mut passers: Vec<Passer>) -> Result<Vec<Passer>> {
        self.verify_the_spec(self.awaited_revisions())?;
        let Some(Reference { inputs, .. }) = reference_of(&self.verifier).filter(|it| !it.inputs.is_empty())
        else {
            return Ok(passers);
        };
        let pause = Pause::at(Instant::now() + self.verifier.request.share_of_the_budget(6));
        while self.oracle.rank(&mut passers, inputs, &mut self.screening)?
            && self.oracle_work < MOST_WORK_FOR_A_CLOSER_ONE
        {
            let (before, most_work) = (self.screening.work(), MOST_WORK_FOR_A_CLOSER_ONE - self.oracle_work);
            match self.screening.round(Goal::Passers { most_work }, &pause)? {
                Round::Passers(more) => passers.extend(more),
                _ => self.oracle_work = MOST_WORK_FOR_A_CLOSER_ONE,
            }
            self.oracle_work += self.screening.work() - before;
        }
        if passers[0].candidate.undoes.is_none() {
            self.oracle.measure_the_unpatched(inputs, &mut self.screening)?;
        }
        Ok(passers)
    }

    /// The rivals that turned up during the gates have not met the reference. One that behaves just like it takes the
    /// place of a survivor that does not.
    pub(super) fn prefer_the_reference(&mut self, survivor: &Passer) -> Result<()> {
        let is_open = self.oracle.has_spoken()
            && !self.is_settled(&survivor.candidate)
            && !self.waiting.is_empty()
            && !self.is_late();
        let Some(reference) = reference_of(&self.verifier).filter(|_| is_open) else { return Ok(()) };
        let mut all = [std::slice::from_ref(survivor), &self.waiting].concat();
        self.oracle.rank(&mut all, &reference.inputs, &mut self.screening)?;
        if self.is_settled(&all[0].candidate) {
            let identity = all[0].candidate.identity();
            self.waiting.retain(|it| it.candidate.identity() != identity);
            self.judge_and_admit(&all[..1])?;
            self.verifier.survivors.arrange(&[(identity, 1)]);
        }
        Ok(())
    }

    /// Whether the reference has already said all that a vote could.
    pub(super) fn is_settled(&self, best: &Candidate) -> bool {
        self.oracle.is_like_the_reference(best)
    }

    /// Adds how it compares with the reference.
    pub(super) fn with_its_likeness(&self, mut survivor: Survivor, passer: &Passer) -> Survivor {
        let described = reference_of(&self.verifier)
            .and_then(|it| self.oracle.describe(passer, it.inputs.len(), &it.name));
        let Some((likeness, example)) = described else { return survivor };
        for gate in survivor.patch.gates.iter_mut().filter(|gate| gate.name == "spec") {
            gate.detail += &format!("; {likeness}");
        }
        if let Some(example) = example {
            survivor.notes.push(format!("With the patch, {example}. Check that you meant to change that, or that the input cannot occur."));
        }
        survivor
    }
}

fn reference_of<'v>(verifier: &'v Verifier) -> Option<&'v Reference> {
    verifier.specs.as_ref()?.reference.as_ref()
}
