//! Writing one definition afresh, from the sketch and its anchors alone.

use std::time::Instant;

use regreen_model::{Prompt, Question, Reply, Role, Template, digest};
use regreen_search::{Candidate, Family};
use regreen_trial::{Error, Result};

use super::agent::Task;
use super::blank::Blank;
use super::excerpts::objection;
use crate::audition::seat_without_a_failure;
use crate::diagnosis::without_targets;
use crate::gates::Depth;
use crate::jury::Jury;
use crate::memory::Memory;
use crate::{Outcome, Patch, Progress, Rejection, Report, Request, Stage};

const TO_A_MODEL: &str = "Reply with the file's path on a line of its own, and one code block that holds any new imports, constants and helpers, and the whole definition.";
const TO_AN_AGENT: &str = "Edit that file in the current folder, and no other. Nobody can answer a question.";

/// `name` is as the graph takes it. No test need be red, and none that is need turn green.
pub fn rebuild(request: &Request, name: &str, progress: &dyn Progress) -> Result<Report> {
    if !request.engines.has(Role::Fixer) && request.engines.agent.is_none() {
        return Err(Error::Usage(
            "Only a model or an agent can write a definition afresh. Pass --model or --agent.".into(),
        ));
    }
    if request.workspace.settings.command.is_some() {
        return Err(Error::Usage("`sketch rebuild` needs pytest or unittest, and regreen.toml sets `[command]`. Use `regreen repair`.".into()));
    }
    let began = Instant::now();
    Memory::during(request, "rebuild", |memory| {
        without_targets(request, progress, &|bench, report| {
            let blank = Blank::of(bench, name)?;
            let jury = seat_without_a_failure(bench, memory, began)?;
            let outcome = rounds(&jury, &blank, progress, report);
            jury.tell(report);
            outcome
        })
    })
}

fn rounds(jury: &Jury, blank: &Blank, progress: &dyn Progress, report: &mut Report) -> Result<()> {
    let (request, counsel, symbol) = (jury.request, &jury.counsel, &blank.symbol);
    let (engines, evidence) = (&request.engines, blank.evidence(jury)?);
    if !jury.notices(&blank.candidate(blank.text.clone(), Family::Model))? {
        return Err(Error::Usage(format!(
            "No test, spec or case checks `{symbol}`, so any body would pass. Approve a case for it first."
        )));
    }
    let deadline = Instant::now() + engines.budget(&request.workspace.settings);
    let roles = [engines.has(Role::Fixer).then_some(Some(Role::Fixer)), engines.agent.as_ref().map(|_| None)];
    (report.outcome, report.message) =
        (Outcome::NotRepaired, format!("No new `{symbol}` passed every gate."));
    for role in roles.into_iter().flatten() {
        let (mut replies, mut attempt) = (Vec::<String>::new(), None);
        for round in 1..=engines.config.rounds.get() {
            let who = role.map_or("agent", Role::name);
            progress.stage(Stage::Ask { role: who, spent: 0.0 });
            let about = digest(evidence.iter().map(|it| &*it.text).chain(replies.iter().map(String::as_str)));
            let (name, how) = (
                format!("rebuild-{who}-{round}-{about}"),
                if role.is_some() { TO_A_MODEL } else { TO_AN_AGENT },
            );
            let values =
                vec![("symbol", symbol.clone()), ("path", blank.source.path.clone()), ("how", how.into())];
            let prompt = Prompt {
                template: Template::Rebuild,
                evidence: evidence.clone(),
                values,
                attempt: attempt.take(),
            };
            let reply = match role {
                Some(role) => {
                    counsel.ask(&Question { name: name.clone(), role, prompt, temperature: 0.2 }, deadline)?
                }
                None => counsel.send(
                    &blank.lab(request)?,
                    Task::to_rebuild(&name, &prompt, &blank.source.path),
                    deadline,
                )?,
            };
            let Ok(reply) = reply.map_err(|why| report.message += &format!(" {why}")) else { break };
            report.stats.agent_runs += usize::from(role.is_none());
            progress.stage(Stage::Gate);
            let verdict = match blank.filled(&reply, role.is_some()) {
                Ok(candidate) => gate(jury, &candidate, symbol, &reply, report)?,
                Err(why) => Err(why),
            };
            let outcome = verdict.as_ref().map_or_else(
                |why| format!("rejected: {}", why.lines().next().unwrap_or_default()),
                |()| "passed every gate".into(),
            );
            counsel.note(&name, role, &reply, outcome);
            let Err(why) = verdict else { return Ok(()) };
            attempt = Some((reply.answer().unwrap_or(&reply.text).to_owned(), why));
            replies.push(reply.text);
        }
    }
    Ok(())
}

/// The inner error is for its author to read.
fn gate(
    jury: &Jury,
    candidate: &Candidate,
    symbol: &str,
    reply: &Reply,
    report: &mut Report,
) -> Result<Result<(), String>> {
    *report.stats.tried.entry(candidate.family.name()).or_default() += 1;
    let judgement = jury.judge_one(candidate, Depth::Everything)?;
    if !judgement.is_accepted() {
        let why = objection(&judgement, jury, jury.counsel.privacy());
        report.rejections.push(Rejection::of(candidate, judgement.gates));
        return Ok(Err(why));
    }
    if candidate.files[0].edits.is_empty() {
        (report.outcome, report.message) =
            (Outcome::AlreadyGreen, format!("`{symbol}` came out just as it is."));
        return Ok(Ok(()));
    }
    let mut patch = Patch::new(jury.lab, candidate, judgement.gates, judgement.radius)?;
    (patch.summary, patch.author) = (format!("Rebuild {symbol} from the sketch"), Some(reply.author.clone()));
    report.message = format!("`{symbol}` was written afresh from the sketch, and no gate failed.");
    patch.doubt = judgement.unrun;
    if patch.doubt.is_some() {
        (report.outcome, report.guesses) = (Outcome::Unconfirmed, vec![patch]);
    } else {
        (report.outcome, report.patch) = (Outcome::Repaired, Some(patch));
    }
    Ok(Ok(()))
}
