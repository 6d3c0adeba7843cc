//! A repair's question: at a prompt, or later with `regreen answer`.

use regreen_api::{Answer as Reply, Archive, Question, Report, Request};
use regreen_core::{Error, Result};
use regreen_memory::WhichRun;
use serde_json::json;

use crate::answer::Answer;
use crate::arguments::Common;
use crate::case;
use crate::keys::{ESCAPE, Keyboard};
use crate::output::print;
use crate::text::{BOLD, DIM, paint, plain};

/// Asks the question that is on the screen. True if the repair must run again with the answer.
pub fn put(request: &Request, report: &Report, question: &Question) -> Result<bool> {
    let keyboard = Keyboard::take();
    print(&format!("{} ", paint(BOLD, &format!("Your answer [1-{}, none, skip]:", question.choices.len()))));
    let reply = loop {
        match keyboard.next(&request.cancel)? {
            ESCAPE => break None,
            key if !key.is_ascii_graphic() => {}
            key => match reply_in(&key.to_string(), question) {
                Ok(reply) => {
                    print(&key.to_string());
                    break reply;
                }
                Err(error) => print(&format!("\n{} ", plain(&error.to_string()))),
            },
        }
    };
    print("\n");
    let Some(reply) = reply else { return Ok(false) };
    let (kept, _) = Archive(request).answer(report.run, question, reply)?;
    let message = format!("Your answer is kept in {}. Commit .regreen.", kept.file);
    print(&format!("{}\n\n", paint(DIM, &message)));
    Ok(true)
}

/// `None` for a question that is skipped.
fn reply_in(text: &str, question: &Question) -> Result<Option<Reply>> {
    let count = question.choices.len();
    match (text.trim().to_lowercase().as_str(), text.trim().parse::<usize>()) {
        ("" | "s" | "skip", _) => Ok(None),
        ("n" | "none", _) => Ok(Some(Reply::NoneOfThese)),
        (_, Ok(number)) if (1..=count).contains(&number) => Ok(Some(Reply::Choice(number - 1))),
        _ => Err(Error::Usage(format!(
            "`{}` is no choice. Give a number from 1 to {count}, `none` or `skip`.",
            text.trim()
        ))),
    }
}

pub fn answer(id: &str, choice: &str, common: &Common) -> Result<Answer> {
    let unknown =
        |_| Error::NotFound(format!("`{id}` is no question's id. A repair prints one, such as q12."));
    let run = id.trim_start_matches('q').parse().map_err(unknown)?;
    let request = common.within(common.options().around_a_run(WhichRun::Numbered(run))?).request(&[])?;
    let archive = Archive(&request);
    let question = archive.question(run)?;
    let Some(reply) = reply_in(choice, &question)? else {
        let message = "The question stays open, and nothing was kept.";
        return Ok(Answer {
            text: format!("{message}\n"),
            json: json!({ "schema": 1, "outcome": "skipped", "message": message, "case": null }),
            status: 0,
        });
    };
    let (kept, diff) = archive.answer(Some(run), &question, reply)?;
    let message = format!(
        "{} now says that {}, and gates every later patch. Commit .regreen, and run the repair again.",
        kept.file, kept.name
    );
    Ok(case::answer(&kept, "answered", &message, &diff))
}
