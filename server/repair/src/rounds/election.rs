//! Finding the rivals of the best patch, and holding the vote among them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use regreen_search::Candidate;
use regreen_trial::Result;

use super::{Rounds, candidates};
use crate::gates::{Depth, Judgement};
use crate::screening::Passer;
use crate::vote::{Likeness, Tally, Voter};
use crate::{Confidence, Report};

/// A passer that is this much less likely than the best has no vote.
const RIVAL_SHARE: f32 = 0.03;
/// How long rivals are looked for, in starts of the runner.
const SCOUTING: f32 = 0.8;
const MOST_BALLOTS: usize = 3;

impl Rounds<'_> {
    /// While the gates run, the warm worker looks for rivals and compares them, so that the vote costs little time.
    pub(super) fn judge_and_scout(&mut self, wave: &[Passer], report: &mut Report) -> Result<Vec<Judgement>> {
        let (is_settled, jobs, pause) =
            (self.is_settled(&wave[0]), self.jury.jobs, Arc::<AtomicBool>::default());
        let is_quick = self.jury.baseline.is_quick();
        let time = self.jury.red.startup.mul_f32(if is_quick { SCOUTING } else { 4.0 * SCOUTING });
        let Self { jury, screening, poll, waiting, .. } = self;
        let mut scout = || -> Result<Vec<Passer>> {
            if is_settled || !poll.is_possible() {
                return Ok(Vec::new());
            }
            let found = screening.scout(wave[0].candidate.score * RIVAL_SHARE, time, &pause)?;
            let rivals = waiting.iter().chain(&found).filter(|it| it.rank >= wave[0].rank * RIVAL_SHARE);
            poll.hear(screening, &wave.iter().chain(rivals).map(|it| &it.candidate).collect::<Vec<_>>())?;
            Ok(found)
        };
        let (judgements, found) = if jobs == 1 {
            let judgements = jury.judge(&candidates(wave), Depth::Suite)?;
            let found = if judgements[0].is_accepted() { scout() } else { Ok(Vec::new()) };
            (Ok(judgements), found)
        } else {
            std::thread::scope(|scope| {
                let scouting = scope.spawn(scout);
                let judgements = jury.judge(&candidates(wave), Depth::Suite);
                // Quick gates must not cut the search for rivals short.
                let is_accepted = judgements.as_ref().is_ok_and(|all| all[0].is_accepted());
                pause.store(!(is_quick && is_accepted), Ordering::SeqCst);
                (judgements, crate::joined(scouting))
            })
        };
        self.screening.account(&mut report.stats, &mut report.notes);
        self.add_waiting(found?, report);
        judgements
    }

    /// The rivals that turned up during the gates have not met the reference. One that behaves just like it takes the
    /// place of a survivor that does not.
    pub(super) fn prefer_the_reference(&mut self, survivor: &Passer, report: &mut Report) -> Result<()> {
        let reference = self.jury.specs.as_ref().and_then(|specs| specs.reference.as_ref());
        let is_open = self.oracle.has_spoken()
            && !self.is_settled(survivor)
            && !self.waiting.is_empty()
            && !self.is_late();
        let Some(reference) = reference.filter(|_| is_open) else { return Ok(()) };
        let mut all = [std::slice::from_ref(survivor), &self.waiting].concat();
        self.oracle.rank(&mut all, &reference.inputs, &mut self.screening)?;
        if self.is_settled(&all[0]) {
            let (wave, identity) = (&all[..1], all[0].candidate.identity());
            self.waiting.retain(|it| it.candidate.identity() != identity);
            self.admit(wave, self.jury.judge(&candidates(wave), Depth::Suite)?, report)?;
            self.jury.survivors.arrange(&[(identity, 1)]);
        }
        Ok(())
    }

    /// Whether the reference has already said all that a vote could.
    fn is_settled(&self, best: &Passer) -> bool {
        self.oracle.is_like_the_reference(&best.candidate)
    }

    /// Holds the vote. The leader of each way to behave goes through the gates, for only survivors are asked about.
    pub fn elect(&mut self, report: &mut Report) -> Result<()> {
        let Some(best) = self.jury.survivors.best() else { return Ok(()) };
        let (least, is_settled) =
            (best.rank * RIVAL_SHARE, self.oracle.is_like_the_reference(&best.candidate));
        // Where there is a reference, it has ordered the candidates already.
        let keeps_order = self.oracle.has_spoken()
            || best.candidate.undoes.is_some()
            || self.jury.restores_a_green_revision(&best.candidate);
        for attempt in 0.. {
            let is_late = self.is_late();
            let rivals = self.waiting.iter().filter(|it| it.rank >= least && !is_settled);
            let voters = self
                .jury
                .survivors
                .all()
                .iter()
                .map(Voter::of_a_survivor)
                .chain(rivals.map(Voter::of_a_passer));
            let mut tally = Tally::count(voters.collect(), keeps_order, &mut self.poll, &mut self.screening)?;
            let leaders = tally.unverified_leaders();
            if leaders.is_empty() || attempt == MOST_BALLOTS || is_late {
                tally.keep_the_verified();
                let (order, votes) = (tally.order(), tally.summary());
                let winner =
                    self.jury.survivors.all().iter().find(|it| it.candidate.identity() == order[0].0);
                report.is_contested = tally.is_contested()
                    && !winner.is_some_and(|it| self.jury.restores_a_green_revision(&it.candidate));
                report.question = match report.is_contested {
                    true => tally.question(&report.targets, &mut self.poll, &mut self.screening)?,
                    false => None,
                };
                self.jury.survivors.arrange(&order);
                let departures =
                    self.jury.survivors.best().and_then(|it| self.oracle.departures_of(&it.candidate));
                report.confidence = Some(Confidence::of(
                    &self.jury,
                    votes,
                    departures,
                    if is_late { leaders.len() } else { 0 },
                ));
                break;
            }
            let wave =
                Vec::from_iter(self.waiting.extract_if(.., |it| leaders.contains(&it.candidate.identity())));
            self.admit(&wave, self.jury.judge(&candidates(&wave), Depth::Suite)?, report)?;
        }
        Ok(())
    }

    /// How a candidate compares with the best survivor.
    pub fn rival_of(&mut self, candidate: &Candidate) -> Result<Likeness> {
        let Some(best) = self.jury.survivors.best() else { return Ok(Likeness::Differs) };
        self.poll.compare(&mut self.screening, &best.candidate, candidate)
    }
}
