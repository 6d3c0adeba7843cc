//! The Fixer: a lane for each candidate and one for the agent. What is rejected goes back with the reason.

use std::collections::HashMap;
use std::sync::Arc;

use regreen_audit::{Gate, GateStatus};
use regreen_core::{Result, files_of};
use regreen_model::{Part, Prompt, Question, Reply, Role, Template};
use regreen_search::Candidate;

use super::context::PromptContext;
use super::files::{Refusal, patches_in};
use super::hunks::Hunks;
use super::lookup::{look_up, wishes_in};
use super::minimise::minimise;
use super::pending::{Arrival, PendingReplies};
use crate::assist::excerpts;
use crate::confirm::Likeness;
use crate::engines::Engine;
use crate::gate::{Depth, Judgement, Verifier};
use crate::models::{AgentTask, Errand, TASK_TOKENS, fenced};
use crate::progress::Stage;
use crate::report::Rejection;
use crate::rounds::{End, Rounds};
use crate::snapshot::test_command;

const TEMPERATURES: [f64; 4] = [0.2, 0.6, 0.9, 0.4];
const LONGEST_QUOTED_REPLY: usize = 6000;
/// For each lane. They count as no round.
const MOST_LOOKUPS: usize = 2;

pub(super) struct Fixing<'f, 'l> {
    pending: &'f mut PendingReplies,
    rounds: &'f mut Rounds<'l>,
    context: &'f PromptContext<'l>,
    /// The agent's is the last.
    lanes: Vec<Lane>,
    /// By a candidate's identity: that of the survivor that it became, or why it was rejected.
    judged: HashMap<u64, Result<u64, String>>,
}

#[derive(Clone, Default)]
struct Lane {
    replies: Vec<String>,
    /// What each of its look-ups found.
    looked_up: Vec<Vec<Part>>,
    /// Its last patch, and why that was rejected.
    attempt: Option<(String, String)>,
}

/// `attempt` is the last patch of `replies`, and why it was rejected.
pub(super) fn fixers_question(
    context: &PromptContext,
    verifier: &Verifier,
    lane: usize,
    replies: &[String],
    attempt: Option<(String, String)>,
) -> Question {
    let values = vec![
        ("approach", Template::approach(lane).to_owned()),
        ("focus", context.focus(lane)),
        ("suspect", context.first_suspect(lane)),
    ];
    Question {
        name: context.name_after_the_spec(
            verifier,
            &format!("fixer-{}-{}", lane + 1, replies.len() + 1),
            replies,
        ),
        role: Role::Fixer,
        prompt: Prompt {
            template: Template::Fixer,
            evidence: context.evidence(verifier, lane),
            values,
            attempt,
        },
        temperature: TEMPERATURES[lane % TEMPERATURES.len()],
    }
}

/// `attempt` is the agent's last diff, and why it was rejected.
pub(super) fn agents_task(
    context: &PromptContext,
    verifier: &Verifier,
    replies: &[String],
    attempt: Option<(String, String)>,
) -> AgentTask {
    let values = vec![("command", test_command(verifier.backend, &files_of(&verifier.red.targets)))];
    let attempt = attempt.map(|(diff, objection)| (fenced("diff", &diff), objection));
    let prompt =
        Prompt { template: Template::Agent, evidence: context.evidence(verifier, 0), values, attempt };
    AgentTask {
        name: context.name_after_the_spec(verifier, &format!("agent-{}", replies.len() + 1), replies),
        text: prompt.as_a_task(TASK_TOKENS),
        backend: Arc::clone(&context.diagnosis.project.backend),
        suspects: context.suspect_files(),
        prompts: context.prompts.iter().map(|(path, _)| path.clone()).collect(),
        may_see_tests: true,
    }
}

impl<'f, 'l> Fixing<'f, 'l> {
    pub fn new(
        pending: &'f mut PendingReplies,
        rounds: &'f mut Rounds<'l>,
        context: &'f PromptContext<'l>,
    ) -> Self {
        let engines = &rounds.verifier.request.engines;
        let fixers = if engines.has(Role::Fixer) { engines.config.candidates.get() } else { 0 };
        Self { pending, rounds, context, lanes: vec![Lane::default(); fixers + 1], judged: HashMap::new() }
    }

    pub fn run(mut self) -> Result<()> {
        let (engines, agents_lane) = (&self.rounds.verifier.request.engines, self.lanes.len() - 1);
        (0..agents_lane).for_each(|lane| self.ask(lane));
        let mut unheard: Vec<usize> = (0..agents_lane).collect();
        let mut has_an_agent_to_send =
            engines.agent.is_some() && (engines.more || !self.rounds.verifier.wants_more);
        loop {
            // An agent costs the most, so it goes once each of the model's first candidates has failed.
            if unheard.is_empty()
                && std::mem::take(&mut has_an_agent_to_send)
                && (engines.more || !self.has_a_survivor())
            {
                self.ask(agents_lane);
            }
            let arrivals = self.pending.wait(self.rounds)?;
            if arrivals.is_empty() {
                return Ok(());
            }
            let heard: Vec<usize> = arrivals.iter().map(|arrival| arrival.lane).collect();
            let again = self.judge(arrivals)?;
            let only_looked = |lane: &usize| again.contains(lane) && self.lanes[*lane].attempt.is_none();
            unheard.retain(|lane| !heard.contains(lane) || only_looked(lane));
            for lane in again {
                let Lane { replies, looked_up, .. } = &self.lanes[lane];
                if replies.len() - looked_up.len() < engines.config.rounds.get() && !self.has_a_survivor() {
                    self.ask(lane);
                }
            }
        }
    }

    fn has_a_survivor(&self) -> bool {
        let survivors = &self.rounds.verifier.survivors;
        if self.rounds.verifier.wants_more {
            self.judged.values().any(Result::is_ok)
        } else {
            survivors.best().is_some()
        }
    }

    fn engine_of(&self, lane: usize) -> Engine {
        if lane + 1 == self.lanes.len() { Engine::Agent } else { Engine::Model }
    }

    fn ask(&mut self, lane: usize) {
        let (context, verifier) = (self.context, &self.rounds.verifier);
        let Lane { replies, looked_up, attempt } = self.lanes[lane].clone();
        match self.engine_of(lane) {
            Engine::Agent => {
                self.pending.send(lane, Errand::Agent(agents_task(context, verifier, &replies, attempt)))
            }
            _ => {
                let mut question = fixers_question(context, verifier, lane, &replies, attempt);
                question.prompt.evidence.extend(looked_up.concat());
                self.pending.send(lane, Errand::Model(question));
            }
        }
    }

    /// Gives what was asked for, if the reply asks for code and still may.
    fn look_up(&mut self, lane: usize, reply: &Reply) -> Option<String> {
        let wishes = wishes_in(reply.answer().ok()?);
        let may_ask =
            self.engine_of(lane) == Engine::Model && self.lanes[lane].looked_up.len() < MOST_LOOKUPS;
        (may_ask && !wishes.is_empty()).then(|| {
            self.lanes[lane]
                .looked_up
                .push(wishes.iter().flat_map(|wish| look_up(wish, self.context)).collect());
            wishes.join(", ")
        })
    }

    /// Gives each lane that is worth asking again.
    fn judge(&mut self, arrivals: Vec<Arrival>) -> Result<Vec<usize>> {
        let models = Arc::clone(&self.rounds.verifier.models);
        let (mut read, mut again) = (Vec::new(), Vec::new());
        for Arrival { lane, errand, reply } in arrivals {
            let Some(reply) = reply else { continue };
            self.lanes[lane].replies.push(reply.text.clone());
            let patches = self.read(&reply, self.engine_of(lane));
            if patches.is_err()
                && let Some(wishes) = self.look_up(lane, &reply)
            {
                models.conclude(&errand, &reply, format!("looked up {wishes}"));
                again.push(lane);
            } else {
                read.push((lane, errand, patches, reply));
            }
        }
        let patches = read
            .iter()
            .flat_map(|(_, _, patches, reply)| patches.iter().flatten().map(move |it| (it, reply)));
        self.try_out(patches.collect())?;
        for (lane, errand, patches, reply) in read {
            let verdict = |patch: &Hunks| self.judged.get(&patch.whole().identity());
            let verdicts: Vec<_> = patches.iter().flatten().map(verdict).collect();
            let objection = match (&patches, verdicts.iter().flatten().min_by_key(|verdict| verdict.is_err()))
            {
                (Err(why), _) | (_, Some(Err(why))) => why.clone(),
                (_, verdict) => {
                    let outcome = if verdict.is_some() {
                        "passed every gate"
                    } else {
                        "not needed: a better patch passed"
                    };
                    models.conclude(&errand, &reply, outcome.into());
                    continue;
                }
            };
            models.conclude(
                &errand,
                &reply,
                format!("rejected: {}", objection.lines().next().unwrap_or_default()),
            );
            // Asking again would get the same refusal, or the same empty answer at the same price.
            if reply.answer().is_ok() || !reply.text.trim().is_empty() {
                let quoted: String =
                    reply.answer().unwrap_or(&reply.text).chars().take(LONGEST_QUOTED_REPLY).collect();
                self.lanes[lane].attempt = Some((quoted, objection));
                again.push(lane);
            } else {
                models.note_an_obstacle(format!("{} gave no patch: {objection}.", reply.author));
            }
        }
        Ok(again)
    }

    fn read(&mut self, reply: &Reply, engine: Engine) -> Result<Vec<Hunks>, String> {
        patches_in(reply.answer()?, engine, self.context).map_err(|Refusal { why, is_out_of_scope }| {
            if is_out_of_scope {
                let gates = vec![Gate { name: "scope", status: GateStatus::Failed, detail: why.clone() }];
                self.rounds.verifier.trail.rejections.push(Rejection {
                    summary: format!("A patch by {}", reply.author),
                    files: Vec::new(),
                    gates,
                });
            }
            why
        })
    }

    /// Screens the new ones side by side, and gates the best until one survives.
    fn try_out(&mut self, patches: Vec<(&Hunks, &Reply)>) -> Result<()> {
        let mut new: Vec<(&Hunks, &Reply, Candidate, usize)> = Vec::new();
        for (patch, reply) in patches {
            let (whole, identity) = (patch.whole(), patch.whole().identity());
            match (self.judged.get(&identity), new.iter_mut().find(|it| it.2.identity() == identity)) {
                (Some(verdict), _) => {
                    verdict.iter().for_each(|survivor| self.rounds.verifier.survivors.vote_for(*survivor, 1))
                }
                (None, Some((.., votes))) => *votes += 1,
                (None, None) => new.push((patch, reply, whole, 1)),
            }
        }
        if new.is_empty() {
            return Ok(());
        }
        self.rounds.stage(Stage::Gate);
        let wholes: Vec<&Candidate> = new.iter().map(|it| &it.2).collect();
        wholes.iter().for_each(|whole| self.rounds.verifier.trail.count(whole));
        let mut screened: Vec<_> =
            self.rounds.verifier.judge(&wholes, Depth::Targets(&[]))?.into_iter().zip(&new).collect();
        screened.sort_by_key(|(judgement, (.., votes))| (judgement.misses, std::cmp::Reverse(*votes)));
        let request = self.rounds.verifier.request;
        for (judgement, (patch, reply, whole, votes)) in screened {
            let survivors = &self.rounds.verifier.survivors;
            let is_outdone = survivors.best().is_some_and(|best| best.misses <= judgement.misses);
            let is_wanted = self.rounds.verifier.wants_more
                || survivors.count() <= request.alternatives.unwrap_or(0)
                || !is_outdone;
            let verdict = match judgement.failed() {
                Some(_) => Err(self.reject(whole, judgement)),
                None if is_wanted && !self.rounds.is_flaky() => self.gate(patch, judgement, reply, *votes)?,
                None if self.rounds.is_flaky() => continue,
                // One that behaves like the best is a vote, and one that does not is a rival.
                None => match self.rounds.rival_of(whole)? {
                    Likeness::Differs => self.gate(patch, judgement, reply, *votes)?,
                    Likeness::Same(best) => {
                        self.rounds.verifier.survivors.vote_for(best, *votes);
                        continue;
                    }
                    Likeness::Unknown => continue,
                },
            };
            self.judged.insert(whole.identity(), verdict);
        }
        Ok(())
    }

    fn gate(
        &mut self,
        patch: &Hunks,
        screened: Judgement,
        reply: &Reply,
        votes: usize,
    ) -> Result<Result<u64, String>> {
        let (candidate, judgement, left_out) = minimise(&self.rounds.verifier, patch, &screened)?;
        if !judgement.is_accepted() {
            return Ok(Err(self.reject(&candidate, judgement)));
        }
        if self.rounds.verifier.was_rejected(&candidate) {
            return Ok(Err("the user has rejected this very patch before".into()));
        }
        let (verifier, identity) = (&mut self.rounds.verifier, candidate.identity());
        if verifier.survivors.has(identity) {
            verifier.survivors.vote_for(identity, votes);
        } else {
            let Some(mut survivor) = verifier.survivor(&candidate, judgement)? else {
                self.rounds.end = Some(End::GreenInTheSuite);
                return Ok(Err("the test passes in the suite without any patch".into()));
            };
            (survivor.patch.author, survivor.patch.left_out) = (Some(reply.author.clone()), left_out);
            survivor.replies = votes;
            verifier.survivors.add(survivor);
        }
        Ok(Ok(identity))
    }

    /// Gives the reason, as its author should hear it.
    fn reject(&mut self, candidate: &Candidate, judgement: Judgement) -> String {
        let objection = excerpts::objection(&judgement, &self.rounds.verifier, &self.context.privacy);
        self.rounds.verifier.reject(candidate, judgement.gates);
        objection
    }
}
