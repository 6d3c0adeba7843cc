//! Models and agents as sources of specs and candidates. The search goes on while they are asked.

mod blank;
mod clauses;
mod context;
mod drafting;
mod excerpts;
mod files;
mod fixing;
mod hunks;
mod lookup;
mod minimise;
mod pending;
mod rebuild;
mod sketching;
mod surroundings;

use std::time::Instant;

use regreen_core::Result;
use regreen_model::Role;

use crate::models::Errand;
use crate::report::ShownPrompt;
use crate::rounds::Rounds;
use crate::screen::Pause;
use context::PromptContext;
use drafting::Drafting;
use fixing::{Fixing, agents_task, fixers_question};
use pending::{Arrival, PendingReplies};

pub use rebuild::rebuild;
pub(crate) use sketching::draft_a_clause;

const NOTHING_TO_SHOW: &str =
    "No model or agent was asked: the failing test runs no source that may be sent and patched.";

/// The search goes first, alone. It also has whatever time the others leave.
pub(crate) fn search_and_ask(rounds: &mut Rounds) -> Result<()> {
    let (request, began) = (rounds.verifier.request, Instant::now());
    let (engines, budget) = (&request.engines, request.engines.budget(&request.workspace.settings));
    rounds.search(&Pause::at(began + engines.config.search_first.min(budget / 4)))?;
    let needs_votes =
        (rounds.election.is_contested || rounds.election.lacks_proof) && engines.has(Role::Fixer);
    rounds.verifier.wants_more |= needs_votes;
    if !rounds.is_flaky() && (rounds.verifier.wants_more || !rounds.has_a_survivor()) {
        if let Some(context) = context_to_send(rounds)? {
            let mut pending = PendingReplies::new(&rounds.verifier, began + budget);
            draft(&mut pending, rounds, &context)?;
            Fixing::new(&mut pending, rounds, &context).run()?;
        }
        rounds.elect()?;
    }
    rounds.search(&Pause::at(began + budget))
}

/// Only the Architect and the Engineer.
pub(crate) fn ask_for_a_spec(rounds: &mut Rounds) -> Result<()> {
    let request = rounds.verifier.request;
    let deadline = Instant::now() + request.engines.budget(&request.workspace.settings);
    let Some(context) = context_to_send(rounds)? else { return Ok(()) };
    draft(&mut PendingReplies::new(&rounds.verifier, deadline), rounds, &context)
}

/// The first prompt of each role and candidate. With nothing turned on, those that a model would get.
pub(crate) fn first_prompts(rounds: &Rounds) -> Result<Vec<ShownPrompt>> {
    let Some(context) = context_to_send(rounds)? else { return Ok(Vec::new()) };
    let (verifier, engines) = (&rounds.verifier, &rounds.verifier.request.engines);
    let models = verifier.models.until(Instant::now()).models;
    let is_asked = |role: Role| engines.has(role) || !engines.can_ask();
    let architect =
        Drafting::new(verifier, &context).filter(|_| is_asked(Role::Architect)).map(|it| it.question(None));
    let lanes = (0..engines.config.candidates.get()).filter(|_| is_asked(Role::Fixer));
    let fixers = lanes.map(|lane| fixers_question(&context, verifier, lane, &[], None));
    let mut prompts = Vec::new();
    for question in architect.into_iter().chain(fixers) {
        let to =
            engines.models.get(&question.role).map(|model| format!("{} at {}", model.name, model.server()));
        prompts.push(ShownPrompt { text: models.show(&question), name: question.name, to });
    }
    if let Some(agent) = &engines.agent {
        let task = agents_task(&context, verifier, &[], None);
        prompts.push(ShownPrompt { name: task.name, text: task.text, to: Some(agent.name.clone()) });
    }
    Ok(prompts)
}

fn context_to_send<'l>(rounds: &Rounds<'l>) -> Result<Option<PromptContext<'l>>> {
    let context = PromptContext::gather(&rounds.verifier, rounds.diagnosis)?;
    if context.shown.is_empty() {
        rounds.verifier.models.note(NOTHING_TO_SHOW.into());
        return Ok(None);
    }
    Ok(Some(context))
}

fn draft(pending: &mut PendingReplies, rounds: &mut Rounds, context: &PromptContext) -> Result<()> {
    let has_an_architect = rounds.verifier.request.engines.has(Role::Architect);
    let Some(mut drafting) = Drafting::new(&rounds.verifier, context).filter(|_| has_an_architect) else {
        return Ok(());
    };
    let mut next = Some(drafting.question(None));
    while let Some(question) = next.take() {
        pending.send(0, Errand::Model(question));
        let Some(Arrival { errand, reply: Some(reply), .. }) = pending.wait(rounds)?.pop() else { break };
        let outcome;
        (next, outcome) = drafting.hear(&reply, &mut rounds.verifier)?;
        rounds.verifier.models.conclude(&errand, &reply, outcome);
    }
    if drafting.finish(&mut rounds.verifier) {
        rounds.reconsider()?;
    }
    Ok(())
}
