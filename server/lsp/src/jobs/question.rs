//! Asking which of the guesses is right. The answer starts the repair again.

use std::sync::Arc;

use regreen_api::{Answer, Archive, Question, new_request};
use serde_json::{Value as Json, json};
use tower_lsp::lsp_types::{MessageActionItem, MessageType};

use super::{crashed, start};
use crate::session::{Job, Offer, Open, Purpose, Session, TestKey};
use crate::{delivery, plugin};

const NONE: &str = "None of these";
const SKIP: &str = "Skip";

impl Open {
    fn results(&self) -> Vec<String> {
        self.question.choices.iter().map(|choice| choice.result()).collect()
    }

    async fn show_the_guesses(self, session: Arc<Session>) {
        delivery::show_the_guesses(session, self.offers, self.message).await
    }
}

/// Without an answer the guesses all stay on offer.
pub async fn ask_the_user(
    session: Arc<Session>,
    job: Job,
    question: Question,
    offers: Vec<Offer>,
    message: String,
) {
    let open = Open { id: session.next_id(), job, question, offers, message };
    session.state().questions.push(open.clone());
    let (results, text, can_ask) = (open.results(), open.question.text(), session.capabilities().can_ask);
    if session.capabilities().shows.questions {
        return plugin::question(&session, &open.job, open.id, &text, &results).await;
    }
    // A client that does not say that it can ask may never answer, so its patch does not wait.
    if !can_ask {
        let message = format!("{text} The code actions take your answer. {}", open.message);
        tokio::spawn(Open { message, ..open.clone() }.show_the_guesses(Arc::clone(&session)));
    }
    let item = |title| MessageActionItem { title, properties: Default::default() };
    let items = results.iter().cloned().chain([NONE, SKIP].map(String::from)).map(item).collect();
    let chosen = session.client.show_message_request(MessageType::INFO, harmless(&text), Some(items)).await;
    let title = chosen.ok().flatten().map(|item| item.title);
    match results.iter().position(|result| Some(result) == title.as_ref()) {
        Some(at) => settle(session, open, Answer::Choice(at)).await,
        None if title.as_deref() == Some(NONE) => settle(session, open, Answer::NoneOfThese).await,
        None if can_ask => open.show_the_guesses(session).await,
        None => {}
    }
}

/// The titles and arguments of the code actions that answer a test's question.
pub fn answers(session: &Session, test: &TestKey) -> Vec<(String, Json)> {
    let state = session.state();
    let Some(open) = state.questions.iter().find(|open| open.job.test == *test) else { return Vec::new() };
    let choices = open.results().into_iter().zip((1..).map(|at: usize| json!(at)));
    let action = |(result, choice): (String, Json)| {
        (
            format!("Answer: {} → {result}", open.question.input),
            json!({ "question": open.id, "choice": choice }),
        )
    };
    choices.chain([(NONE.to_lowercase(), json!("none"))]).map(action).collect()
}

/// `reply` is `{question, choice}`.
pub fn answer(session: Arc<Session>, reply: &Json) -> Result<(), &'static str> {
    let open = session.state().questions.iter().find(|open| reply["question"] == open.id).cloned();
    let open = open.ok_or("That question is no longer open. Run the repair again.")?;
    let number = reply["choice"].as_u64().and_then(|number| (number as usize).checked_sub(1));
    match (number.filter(|at| *at < open.question.choices.len()), reply["choice"].as_str()) {
        (Some(at), _) => tokio::spawn(settle(session, open, Answer::Choice(at))),
        (_, Some("none")) => tokio::spawn(settle(session, open, Answer::NoneOfThese)),
        (_, Some("skip")) => tokio::spawn(open.show_the_guesses(session)),
        _ => return Err("expected a choice's number, `none` or `skip`"),
    };
    Ok(())
}

/// Keeps the first answer that a question gets.
async fn settle(session: Arc<Session>, Open { id, job, question, offers, .. }: Open, answer: Answer) {
    if session.state().questions.extract_if(.., |open| open.id == id).count() == 0 {
        return session.say(MessageType::WARNING, "That question is no longer open.").await;
    }
    let (reader, file, run, asked) =
        (Arc::clone(&session), job.test.file.clone(), offers[0].run, question.clone());
    let kept = tokio::task::spawn_blocking(move || {
        Archive(&new_request(reader.with_buffers(&file)?, Vec::new(), reader.cancel.child())?)
            .answer(run, &asked, answer)
    })
    .await;
    match kept.map_err(crashed).and_then(|kept| kept) {
        Ok((case, diff)) => {
            session
                .client
                .log_message(
                    MessageType::INFO,
                    format!(
                        "Your answer is kept in {}, and in the sketch. Commit .regreen.\n{diff}",
                        case.file
                    ),
                )
                .await
        }
        Err(error) => return session.say(MessageType::ERROR, &error.to_string()).await,
    }
    // The alternatives that it is still verifying have not been held to the answer.
    job.cancel.cancel();
    session.state().offers.retain(|offer| offer.test != job.test);
    start(session, Purpose::Repair, job.uri, job.test)
}

/// VS Code makes a link of `[text](target)` in a message, and the target can be a command.
pub fn harmless(text: &str) -> String {
    text.replace("](", "] (")
}
