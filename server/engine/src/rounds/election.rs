//! Finding the rivals of the best patch, and holding the vote among them.

use regreen_core::Result;
use regreen_search::{Candidate, Manner};

use super::{Rounds, judge_ahead};
use crate::confirm::{
    Backing, Election, Examination, Likeness, Tally, Voter, confidence_in_the_best, rows_for,
};
use crate::gate::{Judgement, Verifier};
use crate::scheduler::side_by_side;
use crate::screen::Passer;

/// A passer that is this much less likely than the best has no vote.
pub(super) const RIVAL_SHARE: f32 = 0.03;
/// One that is at least this likely, against the best, must be shown to be no better.
const NEAR_SHARE: f32 = 0.5;
/// How much is screened for rivals. Beside the gates of a big suite there is time for more.
const SCOUTING: u64 = 600;
const SCOUTING_BESIDE_A_BIG_SUITE: u64 = 6000;
const MOST_BALLOTS: usize = 3;

impl Rounds<'_> {
    /// While the gates run, the warm worker looks for rivals and compares them, so that the vote costs little time.
    pub(super) fn judge_and_scout(&mut self, best: &Passer) -> Result<Judgement> {
        let wants_rivals =
            !self.is_settled(&best.candidate) && !self.leaves_nothing_open(best) && self.poll.is_possible();
        let is_big = self.diagnosis.project.has_many_tests_besides(&[]);
        let wave = [vec![best.clone()], self.passers_for_idle_cores()].concat();
        let needs_proof = self.needs_proof(&best.candidate);
        let Self { diagnosis, verifier, screening, poll, waiting, judged_ahead, examined, rows, .. } = self;
        let has_one_job = verifier.jobs == 1;

        let mut judge = || -> Result<Judgement> {
            judge_ahead(verifier, &wave, judged_ahead)?;
            Ok(judged_ahead.remove(&best.candidate.identity()).expect("it was judged"))
        };
        let mut scout = || -> Result<Vec<Passer>> {
            let (mut found, identity) = (Vec::new(), best.candidate.identity());
            if wants_rivals {
                let work = if is_big { SCOUTING_BESIDE_A_BIG_SUITE } else { SCOUTING };
                found = screening.scout(best.candidate.score * RIVAL_SHARE, work)?;
                let rivals = waiting.iter().chain(&found).filter(|it| it.rank >= best.rank * RIVAL_SHARE);
                poll.hear(
                    screening,
                    &Vec::from_iter([best].into_iter().chain(rivals).map(|it| &it.candidate)),
                )?;
            }
            if needs_proof {
                examined.insert(identity, Examination::of(&best.candidate, diagnosis, poll, screening)?);
            }
            rows.insert(
                identity,
                rows_for(&best.candidate, examined.get(&identity), diagnosis, poll, screening)?,
            );
            Ok(found)
        };
        let (found, judgement) = if has_one_job {
            let judgement = judge()?;
            (if judgement.is_accepted() { scout() } else { Ok(Vec::new()) }, Ok(judgement))
        } else {
            side_by_side(scout, judge)
        };
        self.add_waiting(found?);
        judgement
    }

    /// Holds the vote. The leader of each way to behave goes through the gates, for only survivors are asked about.
    pub fn elect(&mut self) -> Result<()> {
        let has_replies = self.verifier.survivors.all().iter().any(|it| it.replies > 0);
        if self.has_a_remedy() && (!has_replies || self.has_proof()) {
            return Ok(());
        }
        let search_has_only_guessed = has_replies && self.search_has_only_guessed()?;
        self.dismiss_the_spoilers()?;
        let Some(best) = self.verifier.survivors.best() else { return Ok(()) };
        let (least, is_settled) =
            (best.rank * RIVAL_SHARE, self.oracle.is_like_the_reference(&best.candidate));
        // A reference or the evidence may have ordered the candidates already.
        let keeps_order = self.oracle.has_spoken()
            || self.promoted == Some(best.candidate.identity())
            || best.candidate.undoes.is_some()
            || self.verifier.restores_a_green_revision(&best.candidate);
        let mends_new_code =
            self.examined.get(&best.candidate.identity()).is_some_and(Examination::mends_new_code);
        for attempt in 0.. {
            let is_late = self.is_late();
            let rivals = self.waiting.iter().filter(|it| it.rank >= least && !is_settled);
            let voters = self
                .verifier
                .survivors
                .all()
                .iter()
                .map(Voter::of_a_survivor)
                .chain(rivals.map(Voter::of_a_passer));
            let mut tally = Tally::count(voters.collect(), keeps_order, &mut self.poll, &mut self.screening)?;
            if mends_new_code {
                tally.outvote_the_long_shots();
            }
            if self.verifier.request.engines.more && !search_has_only_guessed {
                tally.let_the_search_lead();
            }
            let backing = backing_of(&tally, &self.verifier);
            tally.outvote_those_that_miss_more();
            if backing.replies > 0 && (backing.is_independent() || search_has_only_guessed) {
                tally.outvote_the_search(|it| self.verifier.restores_a_green_revision(it));
            }
            let leaders = tally.unverified_leaders();
            if leaders.is_empty() || attempt == MOST_BALLOTS || is_late {
                tally.keep_the_verified();
                let (order, votes, outvoted) = (tally.order(), tally.summary(backing), tally.outvoted());
                let unheard = tally.likeliest_unheard();
                let winner =
                    self.verifier.survivors.all().iter().find(|it| it.candidate.identity() == order[0].0);
                let is_contested = tally.is_contested()
                    && !winner.is_some_and(|it| self.verifier.restores_a_green_revision(&it.candidate));
                let question = match is_contested {
                    true => {
                        tally.question(&self.verifier.red.targets, &mut self.poll, &mut self.screening)?
                    }
                    false => None,
                };
                self.verifier.survivors.arrange(&order);
                let departures =
                    self.verifier.survivors.best().and_then(|it| self.oracle.departures_of(&it.candidate));
                let departures = departures.filter(|count| *count > 0 || !self.oracle.is_blind());
                let unverified = if is_late { leaders.len() } else { 0 };
                let (objection, support) = self.examine_the_best(backing)?;
                let rests_on_its_prior = support.is_empty() && !backing.is_independent();
                let open_rivalry = self.open_rivalry(unheard).filter(|_| rests_on_its_prior);
                let reason = objection.as_ref().map(|it| &*it.reason).or(open_rivalry.as_deref());
                let confidence = Some(confidence_in_the_best(
                    &self.verifier,
                    votes,
                    departures,
                    unverified,
                    reason,
                    &support,
                    self.diagnosis.suspects.are_few(),
                ));
                let lacks_proof = objection.is_some();
                let flaw = objection.as_ref().filter(|it| it.is_a_flaw).map(|it| it.reason.clone());
                let is_backed = backing.is_independent();
                let question = question.or(objection.and_then(|it| it.question));
                self.election =
                    Election { is_contested, lacks_proof, is_backed, flaw, outvoted, question, confidence };
                break;
            }
            let wave =
                Vec::from_iter(self.waiting.extract_if(.., |it| leaders.contains(&it.candidate.identity())));
            self.judge_and_admit(&wave)?;
        }
        Ok(())
    }

    /// A clause, if another edit is about as likely as the best survivor, and nothing has chosen between them.
    /// One that moves a boundary changes the least, and so needs no such choice.
    fn open_rivalry(&self, unheard: Option<(Candidate, f32)>) -> Option<String> {
        let best = self.verifier.survivors.best().filter(|it| it.replies == 0 && it.rank > 0.0)?;
        let is_open = self.needs_proof(&best.candidate)
            && best.candidate.manner() != Manner::MovesABoundary
            && !self.verifier.cases.has_a_say();
        let is_near = |rank: f32| is_open && rank >= NEAR_SHARE * best.rank;
        match unheard {
            Some((rival, rank)) if is_near(rank) => Some(format!(
                "an edit that is about as likely passes too, and could not be compared with it: {}",
                rival.summary()
            )),
            _ => is_near(self.screening.likeliest_left_for_time()?)
                .then(|| "the tests are so slow that edits about as likely went untried".into()),
        }
    }

    /// How a candidate compares with the best survivor.
    pub fn rival_of(&mut self, candidate: &Candidate) -> Result<Likeness> {
        let Some(best) = self.verifier.survivors.best() else { return Ok(Likeness::Differs) };
        self.poll.compare(&mut self.screening, &best.candidate, candidate)
    }
}

fn backing_of(tally: &Tally, verifier: &Verifier) -> Backing {
    let winner = verifier.survivors.all().iter().find(|it| it.candidate.identity() == tally.winner());
    let winner = winner.filter(|it| it.misses == 0).zip(verifier.specs.as_ref());
    let scenarios = winner.map_or(0, |(winner, specs)| specs.mended_of_the_authored(&winner.scenarios));
    Backing { scenarios, ..tally.backing() }
}
