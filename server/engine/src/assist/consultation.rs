//! Asking in round trips. The Architect and the Fixers are asked side by side, so that the spec is written without
//! sight of any patch, and costs no wait. Only where their replies leave no confirmed patch does another trip follow.

use std::time::Instant;

use regreen_core::Result;
use regreen_model::Role;

use super::context::PromptContext;
use super::drafting::Drafting;
use super::fixing::Fixing;
use super::pending::{Asker, PendingReplies};
use crate::models::Errand;
use crate::rounds::Rounds;

pub(super) struct Consultation<'c, 'l> {
    rounds: &'c mut Rounds<'l>,
    context: &'c PromptContext<'l>,
    pending: PendingReplies,
    drafting: Option<Drafting<'c, 'l>>,
}

impl<'c, 'l> Consultation<'c, 'l> {
    pub fn new(rounds: &'c mut Rounds<'l>, context: &'c PromptContext<'l>, deadline: Instant) -> Self {
        let verifier = &rounds.verifier;
        let drafting =
            Drafting::new(verifier, context).filter(|_| verifier.request.engines.has(Role::Architect));
        Self { pending: PendingReplies::new(verifier, deadline), drafting, rounds, context }
    }

    /// Only the Architect and the Engineer, until they have nothing left to mend.
    pub fn draft(&mut self) -> Result<()> {
        while let Some(question) = self.drafting.as_mut().and_then(|it| it.next.take()) {
            self.pending.send(Asker::Spec, Errand::Model(question));
            self.hear(None)?;
        }
        self.end_the_drafting();
        Ok(())
    }

    pub fn repair(mut self) -> Result<()> {
        let mut fixing = Fixing::new(self.rounds, self.context);
        if self.drafting.is_some() && fixing.can_wait_for_a_spec(&self.rounds.verifier) {
            self.draft()?;
        }
        loop {
            let is_needed =
                |it: &&mut Drafting| !it.has_a_spec() && self.pending.has_room_for(Role::Architect);
            if let Some(question) = self.drafting.as_mut().filter(is_needed).and_then(|it| it.next.take()) {
                self.pending.send(Asker::Spec, Errand::Model(question));
            }
            let lacks_only_a_spec = fixing.has_a_survivor() && self.rounds.has_proof();
            if !lacks_only_a_spec {
                fixing.ask(&mut self.pending, &self.rounds.verifier);
            }
            if !self.hear(Some(&mut fixing))? || self.is_settled(&fixing) {
                break;
            }
            fixing.raise_doubts(self.rounds);
        }
        self.end_the_drafting();
        Ok(())
    }

    /// False if nothing came. The spec is verified first, so that it has a say in every patch.
    fn hear(&mut self, fixing: Option<&mut Fixing>) -> Result<bool> {
        let mut arrivals = self.pending.gather(self.rounds, self.context)?;
        if arrivals.is_empty() {
            return Ok(false);
        }
        if let Some(drafting) = self.drafting.as_mut().filter(|_| arrivals[0].asker == Asker::Spec) {
            let arrival = arrivals.remove(0);
            if let Some(reply) = &arrival.reply {
                let (has_changed, outcome) = drafting.hear(reply, &mut self.rounds.verifier)?;
                self.rounds.verifier.models.conclude(&arrival.errand, reply, outcome);
                if has_changed {
                    self.rounds.reconsider()?;
                }
            }
        }
        if let Some(fixing) = fixing {
            fixing.hear(arrivals, self.rounds)?;
            self.rounds.elect()?;
        }
        Ok(true)
    }

    /// A patch that nothing backs is worth the trip that mends the spec.
    fn is_settled(&self, fixing: &Fixing) -> bool {
        let (rounds, wants_more) = (&*self.rounds, self.rounds.verifier.request.engines.more);
        let lacks_a_spec = self.drafting.as_ref().is_some_and(|it| !it.has_a_spec() && it.next.is_some());
        let is_enough = match fixing.has_a_survivor() {
            true => rounds.has_proof() && (rounds.election.is_backed || !lacks_a_spec),
            false => rounds.is_confirmed() && !wants_more,
        };
        rounds.is_flaky() || (is_enough && !(wants_more && fixing.awaits_the_agent(&self.pending)))
    }

    fn end_the_drafting(&mut self) {
        if self.rounds.verifier.survivors.best_has_a_reply() && self.pending.awaits(Asker::Spec) {
            let note =
                "The model's spec had not come by the end of the run, so it has not checked this patch.";
            self.rounds.verifier.models.note(note.into());
        }
        if let Some(why) = self.drafting.take().and_then(Drafting::why_dropped) {
            self.rounds.verifier.models.note(format!("The model's spec was dropped. {why}"));
        }
    }
}
