//! Taking the patches of models and agents through the gates, each only once, and counting their votes.

use std::cmp::Reverse;
use std::collections::HashMap;

use regreen_core::Result;
use regreen_search::Candidate;

use super::failures;
use super::hunks::Hunks;
use super::minimise::minimise;
use crate::confirm::Likeness;
use crate::gate::{Depth, Judgement};
use crate::models::Privacy;
use crate::progress::Stage;
use crate::rounds::{End, Rounds};

/// One way to read a reply as a patch.
pub(super) struct Submission<'s> {
    pub patch: &'s Hunks,
    pub author: &'s str,
    /// Which of its author's tries it is, from 1.
    pub round: usize,
    /// The identity of the search's guess, if its author was shown that.
    pub hint: Option<u64>,
}

/// The identity of the survivor that a patch is or behaves like, `None` if it was not needed, or why it was rejected.
type Fate = Result<Option<u64>, String>;

#[derive(Default)]
pub(super) struct Trials {
    /// By the identity of each whole patch.
    fates: HashMap<u64, Fate>,
}

impl Trials {
    /// Screens the new ones side by side, and gates the best, and any that behaves differently.
    pub fn hold(&mut self, submissions: &[Submission], rounds: &mut Rounds, privacy: &Privacy) -> Result<()> {
        let identities = Vec::from_iter(submissions.iter().map(|it| it.patch.whole().identity()));
        let is_new = |at: &usize| {
            !self.fates.contains_key(&identities[*at]) && !identities[..*at].contains(&identities[*at])
        };
        let new = Vec::from_iter(
            (0..submissions.len()).filter(is_new).map(|at| (&submissions[at], submissions[at].patch.whole())),
        );
        if !new.is_empty() {
            rounds.stage(Stage::Gate);
        }
        new.iter().for_each(|(_, whole)| rounds.verifier.trail.count(whole));
        let judgements =
            rounds.verifier.judge(&Vec::from_iter(new.iter().map(|it| &it.1)), Depth::Targets(&[]))?;
        let mut screened = Vec::from_iter(judgements.into_iter().zip(&new));
        let copies = |whole: &Candidate| identities.iter().filter(|it| **it == whole.identity()).count();
        screened.sort_by_key(|(judgement, (_, whole))| (judgement.misses, Reverse(copies(whole))));
        for (judgement, (submission, whole)) in screened {
            let fate = fate_of(submission, whole, judgement, rounds, privacy)?;
            self.fates.insert(whole.identity(), fate);
            self.count_the_votes(whole.identity(), submissions, &identities, rounds);
        }
        for identity in std::collections::BTreeSet::from_iter(&identities) {
            if new.iter().all(|(_, whole)| whole.identity() != *identity) {
                self.count_the_votes(*identity, submissions, &identities, rounds);
            }
        }
        Ok(())
    }

    /// That of the reading of one reply which fared best.
    pub fn best_of(&self, patches: &[Hunks]) -> Fate {
        let fates = patches.iter().filter_map(|it| self.fates.get(&it.whole().identity()));
        fates.min_by_key(|fate| (fate.is_err(), !matches!(fate, Ok(Some(_))))).cloned().unwrap_or(Ok(None))
    }

    /// A reply that only repeats the guess that it was shown is no vote.
    fn count_the_votes(
        &self,
        identity: u64,
        submissions: &[Submission],
        identities: &[u64],
        rounds: &mut Rounds,
    ) {
        let Some(Ok(Some(survivor))) = self.fates.get(&identity) else { return };
        for (submission, _) in submissions.iter().zip(identities).filter(|(_, its)| **its == identity) {
            match submission.hint {
                None => rounds.verifier.survivors.add_a_reply(*survivor, 1),
                Some(hint) if hint != *survivor => rounds.verifier.survivors.add_a_reply(*survivor, 0),
                Some(_) => {}
            }
        }
    }
}

fn fate_of(
    submission: &Submission,
    whole: &Candidate,
    screened: Judgement,
    rounds: &mut Rounds,
    privacy: &Privacy,
) -> Result<Fate> {
    if screened.failed().is_some() {
        return Ok(Err(reject(whole, screened, rounds, privacy)));
    }
    let (survivors, request) = (&rounds.verifier.survivors, rounds.verifier.request);
    if survivors.has(whole.identity()) {
        return Ok(Ok(Some(whole.identity())));
    } else if rounds.is_flaky() {
        return Ok(Ok(None));
    }
    // An author's second thoughts take the place of its first, however alike they behave.
    let is_outdone = survivors.best().is_some_and(|best| best.replies > 0 && best.misses <= screened.misses)
        && (submission.round == 1 || rounds.has_proof());
    if is_outdone && !request.engines.more && survivors.count() > request.alternatives.unwrap_or(0) {
        // One that behaves like the best is a vote, and one that does not is a rival.
        match rounds.rival_of(whole)? {
            Likeness::Same(best) => return Ok(Ok(Some(best))),
            Likeness::Unknown => return Ok(Ok(None)),
            Likeness::Differs => {}
        }
    }
    gate(submission, &screened, rounds, privacy)
}

fn gate(
    submission: &Submission,
    screened: &Judgement,
    rounds: &mut Rounds,
    privacy: &Privacy,
) -> Result<Fate> {
    let (mut candidate, judgement, left_out) = minimise(&rounds.verifier, submission.patch, screened)?;
    if !judgement.is_accepted() {
        return Ok(Err(reject(&candidate, judgement, rounds, privacy)));
    }
    if rounds.verifier.was_rejected(&candidate) {
        return Ok(Err("the user has rejected this very patch before".into()));
    }
    let identity = candidate.identity();
    if rounds.verifier.survivors.has(identity) {
        return Ok(Ok(Some(identity)));
    }
    // The more tries it took, the likelier it only fits the gates' objections.
    candidate.score = 1.0 / submission.round as f32;
    let Some(mut survivor) = rounds.verifier.survivor(&candidate, judgement)? else {
        rounds.end = Some(End::GreenInTheSuite);
        return Ok(Err("the test passes in the suite without any patch".into()));
    };
    (survivor.patch.author, survivor.patch.left_out) = (Some(submission.author.into()), left_out);
    match rounds.has_proof() {
        true => rounds.verifier.survivors.add(survivor),
        false => rounds.verifier.survivors.add_ahead_of_the_search(survivor),
    }
    Ok(Ok(Some(identity)))
}

/// Gives the reason, as its author should hear it.
fn reject(candidate: &Candidate, judgement: Judgement, rounds: &mut Rounds, privacy: &Privacy) -> String {
    let objection = failures::objection(&judgement, &rounds.verifier, privacy);
    rounds.verifier.reject(candidate, judgement.gates);
    objection
}
