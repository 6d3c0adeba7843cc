//! Answering an agent while it works: the tests, the gates and the graph. Nothing that is answered here counts
//! for its patch, which is judged once it has stopped.

use regreen_backend::AgentTool;
use regreen_core::Result;
use regreen_core::secrets::redact_by_looks;

use super::context::PromptContext;
use super::failures::objection;
use super::files::patches_in;
use super::lookup::Wish;
use crate::engines::Engine;
use crate::gate::Depth;
use crate::models::ToolCall;
use crate::rounds::Rounds;

pub(super) fn answer(call: ToolCall, rounds: &Rounds, context: &PromptContext) -> Result<()> {
    let found =
        |wish: Wish| Ok(Vec::from_iter(wish.grant(context).into_iter().map(|it| it.text)).join("\n\n"));
    let answer = match &call.tool {
        AgentTool::LookUp(name) => found(Wish::Code(name)),
        AgentTool::Uses(name) => found(Wish::Uses(name)),
        AgentTool::Test => verdict(&call.diff, Depth::Targets(&[]), rounds, context)?,
        AgentTool::Gate => verdict(&call.diff, Depth::Suite, rounds, context)?,
    };
    // The agent may have gone.
    let _ = call.answer.send(answer.map(|it| redact_by_looks(&it)).map_err(|it| redact_by_looks(&it)));
    Ok(())
}

fn verdict(
    diff: &str,
    depth: Depth,
    rounds: &Rounds,
    context: &PromptContext,
) -> Result<Result<String, String>> {
    if diff.is_empty() {
        return Ok(Err("You have changed no source yet, so the test fails as your task shows.".into()));
    }
    let patch = match patches_in(diff, Engine::Agent, context) {
        Ok(patches) => patches[0].whole(),
        Err(refusal) => return Ok(Err(format!("Your changes would be rejected: {}.", refusal.why))),
    };
    let verifier = &rounds.verifier;
    let judgement = verifier.judge_one(&patch, depth)?;
    if judgement.failed().is_some() {
        return Ok(Err(format!("With your changes, {}", objection(&judgement, verifier, &context.privacy))));
    }
    let passed =
        if matches!(depth, Depth::Suite) { "Every gate passes." } else { "The failing tests now pass." };
    let missed = verifier.specs.iter().flat_map(|it| it.missed_of_the_authored(&judgement.scenarios));
    Ok(Ok([passed.into()]
        .into_iter()
        .chain(missed.map(|it| format!("\nIn a colleague's spec, {it}.")))
        .collect()))
}
