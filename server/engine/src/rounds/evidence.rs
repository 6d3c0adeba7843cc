//! What the evidence on a patch has to say in the rounds: it confirms, it dismisses rivals, and it ranks.

use std::collections::hash_map::Entry;
use std::time::Instant;

use regreen_core::Result;
use regreen_search::Candidate;

use super::election::RIVAL_SHARE;
use super::{End, Rounds};
use crate::confirm::{Backing, Examination, Likeness, Objection, picks_at_a_commit, rows_for};
use crate::screen::{Goal, Passer, Pause, Round};
use crate::specify::VariedRow;

/// How much more may be screened, and how many passers examined, for a patch that is in no doubt.
const MOST_WORK_PAST_A_DOUBT: u64 = 5000;
const MOST_EXAMINED: usize = 6;

impl Rounds<'_> {
    /// A patch that takes back the user's latest edit, or behaves as the code did when it worked, is no accident.
    pub(super) fn needs_proof(&self, candidate: &Candidate) -> bool {
        let restores = candidate.undoes_a_recent_edit()
            || self.verifier.restores_a_green_revision(candidate)
            || (self.is_settled(candidate) && !self.oracle.is_blind());
        !restores || picks_at_a_commit(candidate, self.diagnosis)
    }

    /// The best survivor, if it needs proof.
    fn best_on_trial(&self) -> Option<Candidate> {
        let best = self.verifier.survivors.best()?;
        self.needs_proof(&best.candidate).then(|| best.candidate.clone())
    }

    fn examine(&mut self, candidate: &Candidate) -> Result<&Examination> {
        let Self { diagnosis, screening, poll, examined, .. } = self;
        Ok(match examined.entry(candidate.identity()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Examination::of(candidate, diagnosis, poll, screening)?),
        })
    }

    /// Whether the search's likeliest survivor is in doubt by itself, so that it is no rival to a model's patch.
    pub(super) fn search_has_only_guessed(&mut self) -> Result<bool> {
        let of_the_search = self.verifier.survivors.all().iter().filter(|it| it.rank > 0.0);
        match of_the_search.max_by(|a, b| a.rank.total_cmp(&b.rank)).map(|it| it.candidate.clone()) {
            Some(best) => Ok(self.needs_proof(&best) && self.examine(&best)?.doubt.is_some()),
            None => Ok(false),
        }
    }

    /// What speaks against the best survivor, and what for it.
    pub(super) fn examine_the_best(&mut self, backing: Backing) -> Result<(Option<Objection>, Vec<String>)> {
        let Some(best) = self.best_on_trial() else { return Ok((None, Vec::new())) };
        self.examine(&best)?;
        let Self { diagnosis, verifier, screening, poll, examined, .. } = self;
        let (examination, is_answered) = (&examined[&best.identity()], verifier.cases.give_an_example());
        let doubt = examination.doubt.as_ref().filter(|it| !(is_answered && it.can_be_answered()));
        let doubt = doubt.filter(|it| !backing.outweighs(it));
        let objection = doubt.map(|it| Objection::to(&best, it, &diagnosis.red.targets, poll, screening));
        Ok((objection.transpose()?, examination.support.clone()))
    }

    /// A patch that is in no doubt need not stand against rivals that change what worked. One that is likelier than it
    /// goes only for a grave flaw, since a right patch changes some generated inputs too.
    pub(super) fn dismiss_the_spoilers(&mut self) -> Result<()> {
        let Some(best) = self.best_on_trial() else { return Ok(()) };
        if self.examine(&best)?.doubt.is_some() {
            return Ok(());
        }
        let Self { diagnosis, verifier, screening, poll, examined, waiting, .. } = self;
        let rank = verifier.survivors.all()[0].rank;
        let survivors = verifier.survivors.all().iter().skip(1).filter(|it| it.replies == 0);
        let rivals = survivors
            .map(|it| (&it.candidate, it.rank))
            .chain(waiting.iter().map(|it| (&it.candidate, it.rank)));
        let (mut dismissed, mut open) = (Vec::new(), Vec::new());
        for (rival, its_rank) in rivals.filter(|(_, its_rank)| *its_rank >= rank * RIVAL_SHARE) {
            if examined.get(&rival.identity()).is_some_and(Examination::is_grave) {
                dismissed.push(rival.identity());
            } else if its_rank <= rank && !matches!(poll.likeness(&best, rival), Likeness::Same(_)) {
                open.push(rival);
            }
        }
        let examination = examined.get_mut(&best.identity()).expect("it was examined");
        let spoilers = examination.spoilers_among(&best, &open, &diagnosis.red, poll, screening)?;
        dismissed
            .extend(open.iter().zip(spoilers).filter(|(_, spoils)| *spoils).map(|(it, _)| it.identity()));
        waiting.retain(|it| !dismissed.contains(&it.candidate.identity()));
        dismissed.into_iter().for_each(|identity| verifier.survivors.remove(identity));
        Ok(())
    }

    /// Where the best survivor is in doubt, the search goes on for a while. A patch that is in none takes its place.
    /// With a model on, the doubt goes to the model instead.
    pub(super) fn look_past_a_doubt(&mut self) -> Result<()> {
        let is_open =
            self.election.lacks_proof && !self.verifier.request.engines.can_ask() && self.poll.is_possible();
        let Some(best) = self.best_on_trial().filter(|_| is_open) else { return Ok(()) };
        if !self.examine(&best)?.calls_for_another() {
            return Ok(());
        }
        let pause = Pause::at(Instant::now() + self.verifier.request.share_of_the_budget(3));
        let (end, most_examined) =
            (self.screening.work() + MOST_WORK_PAST_A_DOUBT, self.examined.len() + MOST_EXAMINED);
        let mut passers: Vec<Candidate> =
            self.verifier.survivors.all().iter().map(|it| it.candidate.clone()).collect();
        passers.extend(self.waiting.iter().map(|it| it.candidate.clone()));
        loop {
            self.poll.hear(&mut self.screening, &Vec::from_iter([&best].into_iter().chain(&passers)))?;
            for passer in &passers {
                if self.examined.len() >= most_examined || self.is_late() {
                    return Ok(());
                }
                let is_new = !matches!(self.poll.likeness(&best, passer), Likeness::Same(_));
                if is_new && self.examine(passer)?.doubt.is_none() && self.promote(passer.identity())? {
                    return self.elect();
                }
            }
            let most_work = end.saturating_sub(self.screening.work());
            let known = self.waiting.len();
            match self.screening.round(Goal::Passers { most_work }, &pause)? {
                Round::Passers(more) => self.add_waiting(more),
                Round::Flaky(test) => {
                    self.end = Some(End::Flaky(test));
                    return Ok(());
                }
                _ => return Ok(()),
            }
            passers = self.waiting[known..].iter().map(|it| it.candidate.clone()).collect();
        }
    }

    /// Puts a passer first, if it survives the gates.
    fn promote(&mut self, identity: u64) -> Result<bool> {
        let wave: Vec<Passer> =
            self.waiting.extract_if(.., |it| it.candidate.identity() == identity).collect();
        self.judge_and_admit(&wave)?;
        let survives = self.verifier.survivors.has(identity);
        if survives {
            self.verifier.survivors.arrange(&[(identity, 1)]);
            self.promoted = Some(identity);
        }
        Ok(survives)
    }

    pub(super) fn rows_of_the_best(&mut self) -> Result<Vec<VariedRow>> {
        let Self { diagnosis, verifier, screening, poll, examined, rows, .. } = self;
        let Some(best) = verifier.survivors.best().map(|it| &it.candidate) else { return Ok(Vec::new()) };
        Ok(match rows.entry(best.identity()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place
                .insert(rows_for(best, examined.get(&best.identity()), diagnosis, poll, screening)?)
                .clone(),
        })
    }
}
