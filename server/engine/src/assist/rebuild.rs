//! Writing one definition afresh, from the sketch and its anchors alone.

use std::sync::Arc;

use regreen_core::{Error, Result, digest_texts};
use regreen_model::{Part, Prompt, Question, Reply, Role, Template, Turn};
use regreen_search::{Candidate, Family};

use super::blank::Blank;
use super::failures::objection;
use crate::confirm::Verdict;
use crate::deliver;
use crate::engines::Engine;
use crate::gate::{Depth, Verifier};
use crate::history::Memory;
use crate::models::{AgentTask, Errand, TASK_TOKENS};
use crate::progress::{Progress, Stage};
use crate::report::{Outcome, Patch, Report};
use crate::reproduce::Red;
use crate::request::Request;
use crate::snapshot::snapshot;
use crate::specify::Specification;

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
        return Err(Error::Usage("`sketch rebuild` needs a runner that regreen knows, and regreen.toml sets `[command]`. Use `regreen repair`.".into()));
    }
    let memory = Memory::open(request);
    let project = snapshot(request, progress)?;
    let red = Red::none_among(&project, &[])?;
    let blank = Blank::of(&project, &red, name)?;
    let mut verifier =
        Verifier::new(&project, &red, Specification::of_people(&project, &[], &memory)?, &memory);
    let verdict = ask_in_rounds(&mut verifier, &blank, progress)?;
    let report =
        deliver::with_verdict(deliver::with_trail(deliver::project(&project), verifier.trail()), verdict);
    Ok(memory.record("rebuild", project.finish(report)))
}

/// The model first, and then the agent. Each hears why its last reply was rejected.
fn ask_in_rounds(verifier: &mut Verifier, blank: &Blank, progress: &dyn Progress) -> Result<Verdict> {
    let (request, models, symbol) = (verifier.request, Arc::clone(&verifier.models), &blank.symbol);
    let (engines, evidence) = (&request.engines, blank.evidence(verifier)?);
    if !verifier.notices(&blank.candidate(blank.text.clone(), Family::Model))? {
        return Err(Error::Usage(format!(
            "No test, spec or case checks `{symbol}`, so any body would pass. Approve a case for it first."
        )));
    }
    let exchange = models.until(request.deadline_for_models());
    let authors = [(Engine::Model, engines.has(Role::Fixer)), (Engine::Agent, engines.agent.is_some())];
    let mut message = format!("No new `{symbol}` passed every gate.");
    for (engine, _) in authors.into_iter().filter(|(_, is_on)| *is_on) {
        let (mut replies, mut attempt) = (Vec::new(), None);
        for _ in 0..engines.config.rounds.get() {
            let errand = errand(engine, request, blank, &evidence, &replies, attempt.take())?;
            progress.stage(Stage::Ask { role: errand.recipient(), spent: 0.0, progress: 0 });
            let reply = match models.ask(&exchange, &errand)? {
                Ok(reply) => reply,
                Err(why) => {
                    message += &format!(" {why}");
                    break;
                }
            };
            progress.stage(Stage::Gate);
            let judged = match blank.filled(&reply, engine == Engine::Model) {
                Ok(candidate) => gate(verifier, &candidate, symbol, &reply)?,
                Err(why) => Err(why),
            };
            let why = match judged {
                Ok(verdict) => {
                    models.conclude(&errand, &reply, "passed every gate".into());
                    return Ok(verdict);
                }
                Err(why) => why,
            };
            models.conclude(&errand, &reply, format!("rejected: {}", why.lines().next().unwrap_or_default()));
            attempt = Some(Turn::rejected(reply.answer().unwrap_or(&reply.text).into(), why));
            replies.push(reply.text);
        }
    }
    Ok(Verdict { outcome: Outcome::NotRepaired, message, ..Verdict::default() })
}

fn errand(
    engine: Engine,
    request: &Request,
    blank: &Blank,
    evidence: &[Part],
    replies: &[String],
    attempt: Option<Turn>,
) -> Result<Errand> {
    let (who, how) =
        if engine == Engine::Model { (Role::Fixer.name(), TO_A_MODEL) } else { ("agent", TO_AN_AGENT) };
    let about = digest_texts(evidence.iter().map(|it| &*it.text).chain(replies.iter().map(String::as_str)));
    let (name, path) = (format!("rebuild-{who}-{}-{about}", replies.len() + 1), blank.source.path.clone());
    let values = vec![("symbol", blank.symbol.clone()), ("path", path.clone()), ("how", how.into())];
    let prompt = Prompt {
        template: Template::Rebuild,
        evidence: evidence.to_vec(),
        values,
        turns: Vec::from_iter(attempt),
    };
    if engine == Engine::Model {
        return Ok(Errand::Model(Question { name, role: Role::Fixer, prompt, temperature: 0.2 }));
    }
    let (text, backend) = (prompt.as_a_task(TASK_TOKENS), blank.backend(request)?);
    Ok(Errand::Agent(AgentTask {
        name,
        text,
        backend,
        suspects: vec![path],
        prose: Vec::new(),
        may_see_tests: false,
        tools: None,
    }))
}

/// The inner error is for its author to read.
fn gate(
    verifier: &mut Verifier,
    candidate: &Candidate,
    symbol: &str,
    reply: &Reply,
) -> Result<Result<Verdict, String>> {
    verifier.trail.count(candidate);
    let judgement = verifier.judge_one(candidate, Depth::Everything)?;
    if !judgement.is_accepted() {
        let why = objection(&judgement, verifier, verifier.models.privacy());
        verifier.reject(candidate, judgement.gates);
        return Ok(Err(why));
    }
    if candidate.files[0].edits.is_empty() {
        let message = format!("`{symbol}` came out just as it is.");
        return Ok(Ok(Verdict { outcome: Outcome::AlreadyGreen, message, ..Verdict::default() }));
    }
    let mut patch = Patch::new(verifier.backend, candidate, judgement.gates, judgement.radius)?
        .with_doubt(judgement.unrun);
    patch.summary = format!("Rebuild {symbol} from the sketch");
    patch.author = Some(reply.author.clone());
    let verdict = Verdict {
        message: format!("`{symbol}` was written afresh from the sketch, and no gate failed."),
        ..Verdict::default()
    };
    Ok(Ok(match patch.doubt {
        Some(_) => Verdict { outcome: Outcome::Unconfirmed, guesses: vec![patch], ..verdict },
        None => Verdict { outcome: Outcome::Repaired, patch: Some(patch), ..verdict },
    }))
}
