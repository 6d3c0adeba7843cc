//! Asking which of the survivors is right, before one is presented.

use std::sync::Arc;

use regreen_repair::{Answer, Archive, Question, Request};
use tower_lsp::lsp_types::{MessageActionItem, MessageType};

use super::delivery::{self, Offer};
use super::jobs::{self, Job, Purpose};
use super::session::Session;

const NONE: &str = "None of these";
const SKIP: &str = "Skip";

/// `offers` are the survivors, the best first. Without an answer they all stay on offer, and the best is presented.
pub async fn ask(session: Arc<Session>, job: Job, question: Question, offers: Vec<Offer>, message: String) {
    let best = delivery::present(Arc::clone(&session), offers[0].clone(), message.clone());
    // A client that does not say that it can ask may never answer, so its patch does not wait.
    let best = match session.capabilities().can_ask {
        true => Some(best),
        false => {
            tokio::spawn(best);
            None
        }
    };
    let titles: Vec<String> =
        question.choices.iter().map(|choice| choice.result()).chain([NONE, SKIP].map(String::from)).collect();
    let items = titles
        .iter()
        .map(|title| MessageActionItem { title: title.clone(), properties: Default::default() })
        .collect();
    let chosen =
        session.client.show_message_request(MessageType::INFO, harmless(&question.text()), Some(items)).await;
    let answer =
        match chosen.ok().flatten().and_then(|item| titles.iter().position(|title| *title == item.title)) {
            Some(at) if at < question.choices.len() => Answer::Choice(at),
            Some(at) if titles[at] == NONE => Answer::NoneOfThese,
            _ => {
                return if let Some(best) = best {
                    best.await
                };
            }
        };
    let (reader, file, run, asked) =
        (Arc::clone(&session), job.test.file.clone(), offers[0].run, question.clone());
    let kept = tokio::task::spawn_blocking(move || {
        Archive(&Request::new(reader.with_buffers(&file)?, Vec::new(), reader.cancel.child()))
            .answer(run, &asked, answer)
    })
    .await;
    match kept.map_err(jobs::crashed).and_then(|kept| kept) {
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
    let winner =
        question.sole_patch(answer).and_then(|at| offers.get(at)).filter(|offer| offer.is_current(&session));
    session
        .state()
        .offers
        .retain(|offer| offer.test != job.test || winner.is_some_and(|winner| winner.id == offer.id));
    match winner {
        Some(winner) => {
            delivery::present(Arc::clone(&session), winner.clone(), "This patch gives your answer.".into())
                .await
        }
        None => jobs::start(session, Purpose::Repair, job.uri, job.test),
    }
}

/// VS Code makes a link of `[text](target)` in a message, and the target can be a command.
pub fn harmless(text: &str) -> String {
    text.replace("](", "] (")
}
