//! The Fixer: a lane for each candidate and one for the agent. Each hears what became of its last reply.

use std::sync::Arc;

use regreen_audit::{Gate, GateStatus};
use regreen_core::{Result, counted, files_of};
use regreen_model::{Part, Prompt, Question, Reply, Response, Role, Template, Turn};

use super::context::{PromptContext, models_spec};
use super::files::{Refusal, patches_in};
use super::hunks::Hunks;
use super::lookup::wishes_in;
use super::pending::{Arrival, Asker, PendingReplies};
use super::trials::{Submission, Trials};
use crate::engines::Engine;
use crate::gate::Verifier;
use crate::models::{AgentTask, Errand, TASK_TOKENS, fenced};
use crate::report::{Rejection, Topic, View};
use crate::rounds::Rounds;
use crate::snapshot::test_command;

const TEMPERATURES: [f64; 4] = [0.2, 0.6, 0.9, 0.4];
const LONGEST_QUOTED_REPLY: usize = 6000;
/// For each lane. They count as no round.
const MOST_LOOKUPS: usize = 2;
const MOST_MISSES_TOLD: usize = 4;
const LONGEST_HINT: usize = 1500;

pub(super) struct Fixing<'f, 'l> {
    context: &'f PromptContext<'l>,
    lanes: Vec<Lane>,
    /// The search's best guess and its doubt, with its identity.
    hint: Option<(u64, Part)>,
    trials: Trials,
}

struct Lane {
    number: usize,
    engine: Engine,
    state: State,
    /// That of its first prompt, with which each later one begins.
    evidence: Vec<Part>,
    replies: Vec<String>,
    turns: Vec<Turn>,
    /// The identity of its latest patch that has passed every gate.
    survivor: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Due,
    Out,
    /// It has a survivor, or nothing more to say.
    Resting,
}

impl<'f, 'l> Fixing<'f, 'l> {
    pub fn new(rounds: &Rounds, context: &'f PromptContext<'l>) -> Self {
        let engines = &rounds.verifier.request.engines;
        let is_recorded = |lane: &usize| {
            engines.replay.as_ref().is_some_and(|it| it.has_replies_to(&format!("fixer-{lane}-")))
        };
        let recorded = (1..=regreen_model::MOST_CANDIDATES).rfind(is_recorded).unwrap_or_default();
        let has_a_fixer = engines.has(Role::Fixer) || !engines.can_ask();
        let fixers = if has_a_fixer { engines.config.candidates.get().max(recorded) } else { 0 };
        let agent = engines.agent.iter().map(|_| Lane::new(fixers, Engine::Agent));
        let lanes = (0..fixers).map(|number| Lane::new(number, Engine::Model)).chain(agent).collect();
        Self { context, lanes, hint: hint(rounds, context), trials: Trials::default() }
    }

    /// Whether having the spec first costs nothing: the server takes one request at a time, as did that of a recording.
    pub fn can_wait_for_a_spec(&self, verifier: &Verifier) -> bool {
        let engines = &verifier.request.engines;
        let Some(recording) = &engines.replay else {
            let (architect, fixer) = (engines.models.get(&Role::Architect), engines.models.get(&Role::Fixer));
            return architect.zip(fixer).is_some_and(|(a, b)| a.server() == b.server() && b.parallel == 1);
        };
        recording.has_a_reply(&self.context.name("architect-1", &[]))
            && !self.lanes.iter().any(|lane| recording.has(&self.context.name(&lane.title(), &[])))
    }

    /// The first question of each lane.
    pub fn first_errands(&mut self, verifier: &Verifier) -> Vec<Errand> {
        (0..self.lanes.len()).map(|at| self.errand(at, verifier, None)).collect()
    }

    /// Sends what is due. An agent costs the most, so it goes once each of the model's first replies has failed.
    pub fn ask(&mut self, pending: &mut PendingReplies, verifier: &Verifier) {
        for at in 0..self.lanes.len() {
            let may_go = match self.lanes[at].engine {
                Engine::Agent => {
                    verifier.request.engines.more || self.lanes[..at].iter().all(Lane::has_had_its_try)
                }
                _ => pending.has_room_for(Role::Fixer),
            };
            if may_go && self.lanes[at].state == State::Due {
                self.lanes[at].state = State::Out;
                let errand = self.errand(at, verifier, Some(pending));
                pending.send(Asker::Lane(at), errand);
            }
        }
    }

    pub fn has_a_survivor(&self) -> bool {
        self.lanes.iter().any(|lane| lane.survivor.is_some())
    }

    pub fn awaits_the_agent(&self, pending: &PendingReplies) -> bool {
        self.lanes.iter().any(|lane| lane.engine == Engine::Agent && pending.awaits(Asker::Lane(lane.number)))
    }

    pub fn hear(&mut self, arrivals: Vec<Arrival>, rounds: &mut Rounds) -> Result<()> {
        let (models, mut read) = (Arc::clone(&rounds.verifier.models), Vec::new());
        for Arrival { asker, errand, reply } in arrivals {
            let Asker::Lane(at) = asker else { continue };
            self.lanes[at].state = State::Resting;
            let Some(reply) = reply else { continue };
            self.lanes[at].replies.push(reply.text.clone());
            let patches = self.read(&reply, self.lanes[at].engine, &mut rounds.verifier);
            let instead =
                if patches.is_err() { self.hear_no_patch(at, &reply, &rounds.verifier) } else { None };
            match instead {
                Some(outcome) => models.conclude(&errand, &reply, outcome),
                None => read.push((at, errand, patches, reply)),
            }
        }
        let mut submissions = Vec::new();
        for (at, _, patches, reply) in &read {
            let (round, hint) = (self.lanes[*at].rounds(), self.hint_for(*at).map(|it| it.0));
            submissions.extend(patches.iter().flatten().map(|patch| Submission {
                patch,
                author: &reply.author,
                round,
                hint,
            }));
        }
        self.trials.hold(&submissions, rounds, &self.context.privacy)?;
        for (at, errand, patches, reply) in read {
            let outcome = match patches.and_then(|patches| self.trials.best_of(&patches)) {
                Ok(survivor) => self.keep(at, survivor, &mut rounds.verifier),
                Err(why) => self.reject(at, &reply, why, &rounds.verifier),
            };
            models.conclude(&errand, &reply, outcome);
        }
        Ok(())
    }

    /// Once for each survivor, its author hears what speaks against it.
    pub fn raise_doubts(&mut self, rounds: &Rounds) {
        let verifier = &rounds.verifier;
        for at in 0..self.lanes.len() {
            let lane = &self.lanes[at];
            let is_told = |other: &Lane| other.survivor == lane.survivor && other.was_doubted();
            let survivor =
                verifier.survivors.all().iter().find(|it| Some(it.candidate.identity()) == lane.survivor);
            let is_open = lane.state == State::Resting
                && lane.has_a_round_left(verifier)
                && !self.lanes.iter().any(is_told);
            let Some(survivor) = survivor.filter(|it| is_open && it.replies > 0) else { continue };
            let missed = verifier.specs.iter().flat_map(|it| it.missed_of_the_authored(&survivor.scenarios));
            let missed = String::from_iter(missed.take(MOST_MISSES_TOLD).map(|it| format!("\n- {it}")));
            let is_the_best = verifier.survivors.best().is_some_and(|best| std::ptr::eq(best, survivor));
            let objection = match &rounds.election.flaw {
                _ if survivor.misses > 0 => format!(
                    "it fails {} that a colleague wrote without seeing it:{missed}",
                    counted(survivor.misses, "scenario")
                ),
                Some(flaw) if is_the_best => format!("{flaw}."),
                _ => continue,
            };
            let reply = quoted(lane.replies.last().map_or("", String::as_str));
            self.lanes[at].follow_up(Turn { reply, response: Response::Doubt, objection, shown: Vec::new() });
        }
    }

    /// Every other lane has it. What the rest come to is independent of the search.
    fn hint_for(&self, at: usize) -> Option<&(u64, Part)> {
        self.hint.as_ref().filter(|_| at.is_multiple_of(2) || self.lanes[at].engine == Engine::Agent)
    }

    fn errand(&mut self, at: usize, verifier: &Verifier, pending: Option<&PendingReplies>) -> Errand {
        let (context, hint) = (self.context, self.hint_for(at).map(|it| it.1.clone()));
        let lane = &mut self.lanes[at];
        let suspect = if lane.engine == Engine::Agent { 0 } else { lane.number };
        if lane.replies.is_empty() {
            lane.evidence = context.evidence(verifier, suspect).into_iter().chain(hint).collect();
        }
        lane.show_once(models_spec(verifier));
        let name = context.name_after_the_spec(verifier, &lane.title(), &lane.replies);
        let (evidence, mut turns) = (lane.evidence.clone(), lane.turns.clone());
        if lane.engine == Engine::Model {
            let values =
                vec![("approach", Template::approach(at).into()), ("suspect", context.first_suspect(at))];
            let prompt = Prompt { template: Template::Fixer, evidence, values, turns };
            let temperature = TEMPERATURES[at % TEMPERATURES.len()];
            return Errand::Model(Question { name, role: Role::Fixer, prompt, temperature });
        }
        turns.iter_mut().for_each(|turn| turn.reply = fenced("diff", &turn.reply));
        let values = vec![("command", test_command(verifier.backend, &files_of(&verifier.red.targets)))];
        Errand::Agent(AgentTask {
            name,
            text: Prompt { template: Template::Agent, evidence, values, turns }.as_a_task(TASK_TOKENS),
            backend: Arc::clone(&context.diagnosis.project.backend),
            suspects: context.suspect_files(),
            prose: context.prose.iter().map(|(path, _)| path.clone()).collect(),
            may_see_tests: true,
            tools: pending.map(PendingReplies::tools),
        })
    }

    fn read(&self, reply: &Reply, engine: Engine, verifier: &mut Verifier) -> Result<Vec<Hunks>, String> {
        patches_in(reply.answer()?, engine, self.context).map_err(|Refusal { why, is_out_of_scope }| {
            if is_out_of_scope {
                let gates = vec![Gate { name: "scope", status: GateStatus::Failed, detail: why.clone() }];
                let summary = format!("A patch by {}", reply.author);
                verifier.trail.rejections.push(Rejection { summary, files: Vec::new(), gates });
            }
            why
        })
    }

    /// What became of a reply that stands by its patch, or asks for code and still may.
    fn hear_no_patch(&mut self, at: usize, reply: &Reply, verifier: &Verifier) -> Option<String> {
        let (lane, text) = (&mut self.lanes[at], reply.answer().ok()?);
        if let Some((_, why)) = text.split_once("KEEP").filter(|_| lane.was_doubted()) {
            verifier.models.note_a_view(View::new(Topic::Doubt, &reply.author, "its patch is right", why));
            return Some("stood by its patch".into());
        }
        let wishes = wishes_in(text);
        if wishes.is_empty() || lane.engine != Engine::Model || lane.lookups() == MOST_LOOKUPS {
            return None;
        }
        let shown = wishes.iter().flat_map(|wish| wish.grant(self.context)).collect();
        let objection =
            if lane.lookups() + 1 == MOST_LOOKUPS { "Nothing more can be looked up." } else { "" }.into();
        lane.follow_up(Turn { reply: quoted(text), response: Response::Lookup, objection, shown });
        Some(format!("looked up {}", Vec::from_iter(wishes.iter().map(|it| it.subject())).join(", ")))
    }

    /// `survivor` is `None` for a patch that was not gated, since one as good had passed.
    fn keep(&mut self, at: usize, survivor: Option<u64>, verifier: &mut Verifier) -> String {
        let Some(survivor) = survivor else { return "not needed: a better patch passed".into() };
        if let Some(earlier) = self.lanes[at].survivor.replace(survivor) {
            verifier.survivors.withdraw_a_reply(earlier);
        }
        "passed every gate".into()
    }

    fn reject(&mut self, at: usize, reply: &Reply, objection: String, verifier: &Verifier) -> String {
        let outcome = format!("rejected: {}", objection.lines().next().unwrap_or_default());
        // Asking again would get the same refusal, or the same empty answer at the same price.
        if reply.answer().is_err() && reply.text.trim().is_empty() {
            verifier.models.note_an_obstacle(format!("{} gave no patch: {objection}.", reply.author));
        } else if self.lanes[at].has_a_round_left(verifier) {
            self.lanes[at]
                .follow_up(Turn::rejected(quoted(reply.answer().unwrap_or(&reply.text)), objection));
        }
        outcome
    }
}

impl Lane {
    fn new(number: usize, engine: Engine) -> Self {
        let (evidence, replies, turns) = Default::default();
        Self { number, engine, state: State::Due, evidence, replies, turns, survivor: None }
    }

    /// Of its next question.
    fn title(&self) -> String {
        match self.engine {
            Engine::Agent => format!("agent-{}", self.replies.len() + 1),
            _ => format!("fixer-{}-{}", self.number + 1, self.replies.len() + 1),
        }
    }

    fn follow_up(&mut self, turn: Turn) {
        self.turns.push(turn);
        self.state = State::Due;
    }

    /// Adds evidence to its latest turn, unless it has seen it.
    fn show_once(&mut self, part: Option<Part>) {
        let mut seen = self.evidence.iter().chain(self.turns.iter().flat_map(|turn| &turn.shown));
        let new = part.filter(|part| !seen.any(|it| it.text == part.text));
        if let Some(turn) = self.turns.last_mut() {
            turn.shown.extend(new);
        }
    }

    fn lookups(&self) -> usize {
        self.turns.iter().filter(|it| it.response == Response::Lookup).count()
    }

    fn rounds(&self) -> usize {
        self.replies.len() - self.lookups()
    }

    fn has_a_round_left(&self, verifier: &Verifier) -> bool {
        self.rounds() < verifier.request.engines.config.rounds.get()
    }

    fn has_had_its_try(&self) -> bool {
        self.rounds() > 0 || self.state == State::Resting
    }

    fn was_doubted(&self) -> bool {
        self.turns.iter().any(|it| it.response == Response::Doubt)
    }
}

fn quoted(reply: &str) -> String {
    reply.chars().take(LONGEST_QUOTED_REPLY).collect()
}

fn hint(rounds: &Rounds, context: &PromptContext) -> Option<(u64, Part)> {
    let (guess, best) = (rounds.verdict()?.guesses.into_iter().next()?, rounds.verifier.survivors.best()?);
    let (diff, doubt) = (guess.diff_with_context(1), guess.doubt.as_ref()?);
    let may_be_sent =
        diff.len() <= LONGEST_HINT && guess.files.iter().all(|it| context.privacy.may_send(&it.path));
    let text = format!(
        "It passes the whole suite, but most such guesses are accidents. {doubt}\n{}",
        fenced("diff", &diff)
    );
    let part = Part { heading: "A guess, from a blind search", text, rank: Part::NEEDED };
    may_be_sent.then(|| (best.candidate.identity(), part))
}
