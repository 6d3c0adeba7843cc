//! Asking which of the guesses is right. The answer starts the repair again.

use std::sync::Arc;

use regreen_api::{Answer, Archive, PossibleResult, new_request};
use serde_json::{Value as Json, json};
use tower_lsp::lsp_types::{Command, MessageActionItem, MessageType};

use super::{blocking, start};
use crate::commands::{ANSWER, command};
use crate::repairs::{Author, Change, Repair, TestKey};
use crate::session::{Purpose, Session};
use crate::{delivery, plugin};

const NONE: &str = "None of these";
const SKIP: &str = "Skip";
const CLOSED: &str = "That question is no longer open. Run the repair again.";

/// Without an answer the guesses all stay on offer.
pub async fn ask_the_user(session: Arc<Session>, test: TestKey) {
    let Some(repair) = session.repair(&test) else { return };
    let Some(open) = repair.question() else { return };
    if session.capabilities().shows.questions {
        return plugin::ask(&session, &repair, open).await;
    }
    let (text, can_ask) = (open.question.text(), session.capabilities().can_ask);
    // A client that does not say that it can ask may never answer, so its patch does not wait.
    if !can_ask {
        let message = format!("{text} The code actions take your answer. {}", repair.report.message);
        tokio::spawn(delivery::show_the_guesses(Arc::clone(&session), test, message));
    }
    let results = Vec::from_iter(open.question.choices.iter().map(PossibleResult::result));
    let lines = [text].into_iter().chain(open.question.choices.iter().map(|it| where_it_leads(&repair, it)));
    let item = |title| MessageActionItem { title, properties: Default::default() };
    let items = results.iter().cloned().chain([NONE, SKIP].map(String::from)).map(item).collect();
    let text = harmless(&Vec::from_iter(lines).join("\n"));
    let chosen = session.client.show_message_request(MessageType::INFO, text, Some(items)).await;
    let title = chosen.ok().flatten().map(|item| item.title);
    let choice = match results.iter().position(|result| Some(result) == title.as_ref()) {
        Some(at) => json!(at + 1),
        None if title.as_deref() == Some(NONE) => json!("none"),
        None if can_ask => json!("skip"),
        None => return,
    };
    if let Err(why) = answer(&session, &json!({ "question": open.id, "choice": choice }))
        && choice != "skip"
    {
        session.say(MessageType::WARNING, why).await;
    }
}

/// The code actions that answer a repair's question.
pub fn answers(repair: &Repair) -> Vec<Command> {
    let Some(open) = repair.question() else { return Vec::new() };
    let choices =
        open.question.choices.iter().map(PossibleResult::result).zip((1..).map(|at: usize| json!(at)));
    let action = |(result, choice): (String, Json)| {
        let title = format!("Answer: {} → {result}", open.question.input);
        command(&title, ANSWER, json!({ "question": open.id, "choice": choice }))
    };
    choices.chain([(NONE.to_lowercase(), json!("none"))]).map(action).collect()
}

/// `reply` is `{question, choice}`. Only the first answer that a question gets is kept.
pub fn answer(session: &Arc<Session>, reply: &Json) -> Result<(), &'static str> {
    let asks_it = |repair: &&Repair| repair.question().is_some_and(|open| reply["question"] == open.id);
    let repair = session.repairs(|all| all.iter().find(asks_it).cloned()).ok_or(CLOSED)?;
    let count = repair.question().map_or(0, |it| it.question.choices.len());
    let number = reply["choice"].as_u64().and_then(|number| (number as usize).checked_sub(1));
    let answer = match (number.filter(|at| *at < count), reply["choice"].as_str()) {
        (Some(at), _) => Answer::Choice(at),
        (_, Some("none")) => Answer::NoneOfThese,
        (_, Some("skip")) => {
            let (drawn, session) = (session.change(&repair.test, Change::Skipped), Arc::clone(session));
            tokio::spawn(async move {
                drawn.await;
                delivery::show_the_guesses(session, repair.test, repair.report.message.clone()).await
            });
            return Ok(());
        }
        _ => return Err("expected a choice's number, `none` or `skip`"),
    };
    drop(session.change(&repair.test, Change::Answered));
    tokio::spawn(keep(Arc::clone(session), repair, answer));
    Ok(())
}

/// `repair` is as it was when it asked.
async fn keep(session: Arc<Session>, repair: Repair, answer: Answer) {
    let Some((open, place)) = repair.question().cloned().zip(repair.place.clone()) else { return };
    let (reader, file, run) = (Arc::clone(&session), repair.test.file.clone(), repair.report.run);
    let kept = blocking(move || {
        let request = new_request(reader.with_buffers(&file)?, Vec::new(), reader.cancel.child())?;
        Archive(&request).answer(run, &open.question, answer)
    });
    match kept.await {
        Ok((case, diff)) => {
            let message =
                format!("Your answer is kept in {}, and in the sketch. Commit .regreen.\n{diff}", case.file);
            session.client.log_message(MessageType::INFO, message).await;
            session.look_again(None, Author::UserOnPurpose).await;
            start(session, Purpose::Repair, place.uri, repair.test)
        }
        Err(error) => session.say(MessageType::ERROR, &error.to_string()).await,
    }
}

fn where_it_leads(repair: &Repair, choice: &PossibleResult) -> String {
    match choice.patches.first().and_then(|at| repair.offers.get(*at)) {
        Some(offer) => format!("{} leads to: {}.", choice.result(), offer.patch.summary),
        None => format!("{} is what the code gives now.", choice.result()),
    }
}

/// VS Code makes a link of `[text](target)` in a message, and the target can be a command.
pub fn harmless(text: &str) -> String {
    text.replace("](", "] (")
}
