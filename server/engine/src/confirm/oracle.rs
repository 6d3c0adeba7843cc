//! Ranking the candidates that pass by how closely they behave like the reference.
//!
//! The reference never vetoes: wherever it differs from a candidate, the user may have meant it to.

use std::cmp::Reverse;
use std::collections::HashMap;

use regreen_backend::{Answered, Departures};
use regreen_core::{Result, counted};
use regreen_search::{Candidate, Family};

use crate::screen::{Passer, Screening};

#[derive(Default)]
pub(crate) struct Oracle {
    /// Of the code as it is.
    unpatched: Option<Departures>,
    /// By each candidate's identity.
    departures: HashMap<u64, Option<Departures>>,
}

impl Oracle {
    /// Puts the closest first, and says whether a closer one is worth looking for.
    pub fn rank(
        &mut self,
        passers: &mut [Passer],
        inputs: &[Answered],
        screening: &mut Screening,
    ) -> Result<bool> {
        passers.sort_by(|a, b| b.rank.total_cmp(&a.rank));
        self.measure(&passers[..1], inputs, screening)?;
        // The smallest reversal that turns the test green keeps the most of the user's change.
        let keeps_its_place = passers[0].candidate.undoes.is_some();
        let likeliest = self.departures[&passers[0].candidate.identity()].clone();
        let Some(standard) = likeliest.filter(|it| !keeps_its_place && !it.differing.is_empty()) else {
            return Ok(false);
        };
        self.measure(passers, inputs, screening)?;
        self.measure_the_unpatched(inputs, screening)?;
        let changed = self.unpatched.as_ref().map_or(&[][..], |it| &it.differing);
        // Where the reference is another program, it differs from a right patch here and there. So a challenger
        // must come closer on some inputs without moving away on any.
        let misses = |passer: &Passer| {
            let own = &self.departures[&passer.candidate.identity()].as_ref().unwrap_or(&standard).differing;
            let still_counts = |input: &&usize| {
                own.contains(input) || (could_cancel_a_change(passer) && changed.contains(input))
            };
            match own.iter().all(|input| standard.differing.contains(input)) {
                true => standard.differing.iter().filter(still_counts).count(),
                false => usize::MAX,
            }
        };
        passers.sort_by_cached_key(|passer| (Reverse(passer.mended), misses(passer)));
        Ok(misses(&passers[0]) > 0)
    }

    pub fn measure_the_unpatched(&mut self, inputs: &[Answered], screening: &mut Screening) -> Result<()> {
        if self.unpatched.is_none() {
            self.unpatched = screening.compare(&[None], inputs)?.pop().flatten();
        }
        Ok(())
    }

    /// Whether the broken code is like the reference too, but for the test's own call. Then so is any accident.
    pub fn is_blind(&self) -> bool {
        self.unpatched.as_ref().is_some_and(|it| it.differing.len() < 2)
    }

    pub fn has_spoken(&self) -> bool {
        self.departures.values().any(Option::is_some)
    }

    pub fn is_like_the_reference(&self, candidate: &Candidate) -> bool {
        self.departures_of(candidate) == Some(0)
    }

    /// On how many inputs it differs from the reference, if they were compared.
    pub fn departures_of(&self, candidate: &Candidate) -> Option<usize> {
        Some(self.departures.get(&candidate.identity())?.as_ref()?.differing.len())
    }

    /// How a candidate compares, and an input on which it differs.
    pub fn describe(
        &self,
        passer: &Passer,
        inputs: usize,
        reference: &str,
    ) -> Option<(String, Option<&str>)> {
        let Departures { differing, example } =
            self.departures.get(&passer.candidate.identity())?.as_ref()?;
        let (same, inputs) = (inputs - differing.len(), counted(inputs, "generated input"));
        Some((format!("like {reference} on {same} of {inputs}"), (!differing.is_empty()).then_some(example)))
    }

    fn measure(&mut self, passers: &[Passer], inputs: &[Answered], screening: &mut Screening) -> Result<()> {
        let new: Vec<&Passer> =
            passers.iter().filter(|it| !self.departures.contains_key(&it.candidate.identity())).collect();
        let found = screening.compare(&new.iter().copied().map(Some).collect::<Vec<_>>(), inputs)?;
        self.departures.extend(new.iter().map(|passer| passer.candidate.identity()).zip(found));
        Ok(())
    }
}

/// Such a candidate could come closer to the reference by taking back what the user meant.
fn could_cancel_a_change(passer: &Passer) -> bool {
    passer.is_wasteful || matches!(passer.candidate.family, Family::History | Family::TwoEdits)
}
