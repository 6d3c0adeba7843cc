//! Models and agents as sources of specs and candidates. The search goes on while they are asked.

mod blank;
mod clauses;
mod consultation;
mod context;
mod drafting;
mod excerpts;
mod failures;
mod files;
mod fixing;
mod hunks;
mod lookup;
mod minimise;
mod past;
mod pending;
mod rebuild;
mod sketching;
mod surroundings;
mod suspects;
mod ties;
mod tools;
mod trials;
mod views;

use std::time::Instant;

use regreen_core::Result;
use regreen_model::Role;

use crate::models::Errand;
use crate::report::ShownPrompt;
use crate::rounds::Rounds;
use crate::screen::Pause;
use consultation::Consultation;
use context::PromptContext;
use drafting::Drafting;
use fixing::Fixing;

pub use rebuild::rebuild;
pub(crate) use sketching::draft_a_clause;
pub(crate) use views::ask_for_views;

const NOTHING_TO_SHOW: &str =
    "No model or agent was asked: the failing test runs no source that may be sent and patched.";

/// The search goes first, alone, and only a patch that is confirmed spares the asking. It also has whatever time the
/// others leave.
pub(crate) fn search_and_ask(rounds: &mut Rounds, deadline: Instant) -> Result<()> {
    let request = rounds.verifier.request;
    let (engines, budget) = (&request.engines, request.engines.budget(&request.workspace.settings));
    rounds.search(&Pause::at(Instant::now() + engines.config.search_first.min(budget / 4)))?;
    if !rounds.is_flaky()
        && (engines.more || !rounds.is_beyond_a_models_help())
        && let Some(context) = context_to_send(rounds)?
    {
        Consultation::new(rounds, &context, deadline).repair()?;
    }
    rounds.search(&Pause::at(deadline))
}

/// Only the Architect and the Engineer.
pub(crate) fn ask_for_a_spec(rounds: &mut Rounds) -> Result<()> {
    let deadline = rounds.verifier.request.deadline_for_models();
    let Some(context) = context_to_send(rounds)? else { return Ok(()) };
    Consultation::new(rounds, &context, deadline).draft()
}

/// The first prompt of each role and candidate. With nothing turned on, those that a model would get.
pub(crate) fn first_prompts(rounds: &Rounds) -> Result<Vec<ShownPrompt>> {
    let Some(context) = context_to_send(rounds)? else { return Ok(Vec::new()) };
    let (verifier, engines) = (&rounds.verifier, &rounds.verifier.request.engines);
    let models = verifier.models.until(Instant::now()).models;
    let drafting =
        Drafting::new(verifier, &context).filter(|_| engines.has(Role::Architect) || !engines.can_ask());
    let architect = drafting.and_then(|it| it.next).map(Errand::Model);
    let shown = |errand: Errand| match errand {
        Errand::Model(question) => {
            let to = engines.models.get(&question.role).map(|it| format!("{} at {}", it.name, it.server()));
            ShownPrompt { text: models.show(&question), name: question.name, to }
        }
        Errand::Agent(task) => ShownPrompt {
            name: task.name,
            text: task.text,
            to: engines.agent.as_ref().map(|it| it.name.clone()),
        },
    };
    Ok(architect
        .into_iter()
        .chain(Fixing::new(rounds, &context).first_errands(verifier))
        .map(shown)
        .collect())
}

fn context_to_send<'l>(rounds: &Rounds<'l>) -> Result<Option<PromptContext<'l>>> {
    let finding = rounds.finding_in_view_of_the_best();
    let context = PromptContext::gather(&rounds.verifier, rounds.diagnosis, finding.as_ref())?;
    if context.shown.is_empty() {
        rounds.verifier.models.note(NOTHING_TO_SHOW.into());
        return Ok(None);
    }
    Ok(Some(context))
}
