//! Asking models and agents for specs and candidates, while the search goes on.

mod agent;
mod blank;
mod clauses;
mod counsel;
mod desk;
mod dossier;
mod drafting;
mod excerpts;
mod files;
mod fixing;
mod hunks;
mod judge;
mod lookup;
mod minimise;
mod privacy;
mod rebuild;
mod sketching;
mod surroundings;

use std::sync::Arc;
use std::time::Instant;

use regreen_model::{Models, Role};
use regreen_trial::Result;

use crate::diagnosis::Findings;
use crate::jury::Jury;
use crate::rounds::Rounds;
use crate::{Report, Request, ShownPrompt};
pub(crate) use counsel::Counsel;
use desk::Desk;
use dossier::Dossier;
use drafting::Drafting;
use fixing::Fixing;
pub use rebuild::rebuild;
pub(crate) use sketching::draft_a_clause;

const NOTHING_TO_SHOW: &str =
    "No model or agent was asked: the failing test runs no source that may be sent and patched.";

/// The search goes first, alone. It also has whatever time the others leave.
pub(crate) fn repair<'l>(rounds: &mut Rounds<'l>, findings: Findings<'l>, report: &mut Report) -> Result<()> {
    let (request, began) = (rounds.jury.request, Instant::now());
    let (engines, budget) = (&request.engines, request.engines.budget(&request.workspace.settings));
    rounds.search(Some(began + engines.config.search_first.min(budget / 4)), &Arc::default(), report)?;
    let needs_votes = report.is_contested && engines.has(Role::Fixer);
    rounds.jury.wants_more |= needs_votes;
    if !rounds.is_flaky() && (rounds.jury.wants_more || rounds.jury.survivors.best().is_none()) {
        let dossier = Dossier::gather(&rounds.jury, findings, report)?;
        at_a_desk(request, &dossier, began + budget, report, |desk, report| {
            draft(desk, rounds, &dossier, report)?;
            Fixing::new(desk, rounds, &dossier, report).run()
        })?;
        rounds.elect(report)?;
    }
    rounds.search(Some(began + budget), &Arc::default(), report)
}

/// Only the Architect and the Engineer.
pub(crate) fn specify<'l>(
    rounds: &mut Rounds<'l>,
    findings: Findings<'l>,
    report: &mut Report,
) -> Result<()> {
    let request = rounds.jury.request;
    let deadline = Instant::now() + request.engines.budget(&request.workspace.settings);
    let dossier = Dossier::gather(&rounds.jury, findings, report)?;
    at_a_desk(request, &dossier, deadline, report, |desk, report| draft(desk, rounds, &dossier, report))
}

/// The first prompt of each role and candidate. With nothing turned on, those that a model would get.
pub(crate) fn prompts<'l>(jury: &Jury<'l>, findings: Findings<'l>, report: &mut Report) -> Result<()> {
    let (engines, dossier) = (&jury.request.engines, Dossier::gather(jury, findings, report)?);
    let models = Models::new(&engines.config, &engines.models, Instant::now(), &dossier.account);
    let is_asked = |role: Role| engines.has(role) || !engines.can_ask();
    let architect =
        Drafting::new(jury, &dossier).filter(|_| is_asked(Role::Architect)).map(|it| it.question(None));
    let lanes = (0..engines.config.candidates.get()).filter(|_| is_asked(Role::Fixer));
    let fixers = lanes.map(|lane| fixing::question(&dossier, jury, lane, &[], None));
    for question in architect.into_iter().chain(fixers) {
        let to =
            engines.models.get(&question.role).map(|model| format!("{} at {}", model.name, model.server()));
        report.prompts.push(ShownPrompt { text: models.show(&question), name: question.name, to });
    }
    report.prompts.extend(engines.agent.iter().map(|agent| {
        let task = agent::task(&dossier, jury, &[], None);
        ShownPrompt { name: task.name, text: task.text, to: Some(agent.name.clone()) }
    }));
    if dossier.shown.is_empty() {
        report.prompts.clear();
        report.note(NOTHING_TO_SHOW.into());
    }
    Ok(())
}

/// Whatever is still being asked when `work` returns is cancelled.
fn at_a_desk(
    request: &Request,
    dossier: &Dossier,
    deadline: Instant,
    report: &mut Report,
    work: impl FnOnce(&mut Desk, &mut Report) -> Result<()>,
) -> Result<()> {
    if dossier.shown.is_empty() {
        report.note(NOTHING_TO_SHOW.into());
        return Ok(());
    }
    let engines = &request.engines;
    let models = Models::new(&engines.config, &engines.models, deadline, &dossier.account);
    std::thread::scope(|scope| {
        work(&mut Desk::new(scope, dossier.lab, request, &models, &dossier.privacy, deadline), report)
    })?;
    report.stats.spent = dossier.account.spent();
    Ok(())
}

fn draft(desk: &mut Desk, rounds: &mut Rounds, dossier: &Dossier, report: &mut Report) -> Result<()> {
    let engines = &rounds.jury.request.engines;
    let Some(mut drafting) = Drafting::new(&rounds.jury, dossier).filter(|_| engines.has(Role::Architect))
    else {
        return Ok(());
    };
    let mut next = Some(drafting.question(None));
    while let Some(question) = next.take() {
        desk.ask(0, question);
        let Some(arrival) = desk.wait(rounds, report)?.pop() else { break };
        let Some(reply) = arrival.reply else { break };
        let outcome;
        (next, outcome) = drafting.hear(&reply, &mut rounds.jury)?;
        report.attempts.push(arrival.attempt.ended(&outcome));
    }
    if drafting.finish(&mut rounds.jury, report) {
        rounds.jury.reconsider(report)?;
    }
    Ok(())
}
