//! `regreen history` and `regreen undo`.

use regreen_api::json::question_id;
use regreen_core::{Error, Result, state_folder};
use regreen_memory::{Experience, Fate, History, KeptPatch, Mistake, Run, WhichRun};
use serde_json::{Value as Json, json};

use crate::answer::Answer;
use crate::arguments::Common;
use crate::text::{BOLD, CYAN, DIM, one_line, paint, plain, section};
use crate::{arguments, text};

pub fn history(arguments: &arguments::History, common: &Common) -> Result<Answer> {
    let project =
        common.options().around_a_run(arguments.run.map_or(WhichRun::LastRepair, WhichRun::Numbered))?;
    let history = History::open(&state_folder(), &project.workspace(&[])?.root)?;
    let Some(id) = arguments.run else {
        return Ok(list(&history.runs(arguments.limit)?, &history.experience()?));
    };
    if arguments.reject || arguments.forgive {
        let run = history.run(id)?;
        match (run.offered(), run.fate) {
            (None, _) => {
                return Err(Error::Usage(format!(
                    "Run {id} offered no patch. `regreen history` shows those that did."
                )));
            }
            _ if arguments.reject && history.last_applied()?.is_some_and(|(last, _)| last == id) => {
                return Err(Error::Usage(format!(
                    "The patch of run {id} is applied. `regreen undo` takes it back and rejects it."
                )));
            }
            (_, fate) if arguments.forgive && fate != Some(Fate::Rejected) => {}
            _ => history.settle(id, arguments.reject.then_some(Fate::Rejected))?,
        }
    }
    let mut answer = show(&history.run(id)?, &history.mistakes_of(id)?);
    if arguments.reject || arguments.forgive {
        let will = if arguments.reject { "will not" } else { "may" };
        answer.text += &format!("\nThe patch of run {id} {will} be offered again.\n");
    }
    Ok(answer)
}

pub fn apply(run: Option<i64>, guess: Option<usize>, common: &Common) -> Result<Answer> {
    let project = common.options().around_a_run(run.map_or(WhichRun::LastRepair, WhichRun::Numbered))?;
    let run = regreen_api::apply_run(&state_folder(), &project.workspace(&[])?, run, guess)?;
    let (summary, diff) = run.patch.as_ref().map(|it| (&*it.summary, &*it.diff)).unwrap_or_default();
    let which = guess.map_or("the patch".into(), |number| format!("guess {number}"));
    let message = format!(
        "Applied {which} of run {}: {summary}. `regreen undo` takes it back and rejects it; with --keep it may be offered again.",
        run.id
    );
    Ok(Answer {
        text: format!("{}\n{}\n", text::diff(diff), plain(&message)),
        json: json!({ "schema": 1, "outcome": "applied", "message": message, "applied": true, "run": fields(&run) }),
        status: 0,
    })
}

pub fn undo(is_kept: bool, common: &Common) -> Result<Answer> {
    let fate = if is_kept { Fate::Undone } else { Fate::Rejected };
    let project = common.options().around_a_run(WhichRun::LastApplied)?;
    let run = regreen_api::undo(&state_folder(), &project.workspace(&[])?.root, fate)?;
    let mut message = format!(
        "Took back run {}: {}.",
        run.id,
        run.patch.as_ref().map_or("its patch", |patch| &patch.summary)
    );
    if !is_kept && run.command == "repair" {
        message +=
            &format!(" It will not be offered again, unless you run `regreen history {} --forgive`.", run.id);
    }
    Ok(Answer {
        text: plain(&message) + "\n",
        json: json!({ "schema": 1, "outcome": "undone", "message": message, "run": fields(&run) }),
        status: 0,
    })
}

fn list(runs: &[Run], experience: &Experience) -> Answer {
    let line = |run: &Run| {
        let (state, what) = (
            run.fate.map_or(&*run.outcome, |fate| fate.name()),
            run.patch.as_ref().map_or(&run.message, |patch| &patch.summary),
        );
        let head = format!("{:<6} {:<13}", run.command, state.replace('_', " "));
        format!(
            "{} {} {head} {}\n",
            paint(CYAN, &format!("{:>4}", run.id)),
            paint(DIM, &run.time),
            plain(&one_line(what))
        )
    };
    let flaky: Vec<&str> = experience.values_of(Experience::FLAKY).collect();
    let mut text: String = if runs.is_empty() {
        "No run is known for this project.\n".into()
    } else {
        runs.iter().map(line).collect()
    };
    text += &section("Seen to be flaky", flaky.iter().map(|test| plain(test)));
    let facts = json!({ "test_command": experience.values_of(Experience::TEST_COMMAND).next(), "flaky_tests": flaky, "taken_by_family": experience.taken });
    Answer {
        text,
        json: json!({ "schema": 1, "runs": runs.iter().map(fields).collect::<Json>(), "facts": facts }),
        status: 0,
    }
}

fn show(run: &Run, mistakes: &[Mistake]) -> Answer {
    let fate = run.fate.map(|fate| format!(" The patch was {}.", fate.name())).unwrap_or_default();
    let sections = [
        format!(
            "{}\n{}\n",
            paint(BOLD, &format!("Run {}: {} at {}", run.id, run.command, run.time)),
            plain(&(run.message.clone() + &fate))
        ),
        run.patch
            .as_ref()
            .map(|patch| format!("{}\n\n{}", paint(BOLD, &patch.summary), text::diff(&patch.diff)))
            .unwrap_or_default(),
        text::joined(
            (1..)
                .zip(&run.guesses)
                .map(|(at, it)| text::guess(at, &it.summary, &it.diff, &it.doubt))
                .collect(),
        ),
        section(
            "Gates",
            run.gates.iter().map(|gate| text::gate_line(&gate.status, &gate.name, &gate.detail)),
        ),
        section(
            "Caught by a gate",
            mistakes
                .iter()
                .map(|it| plain(&one_line(&format!("{}: `{}` said {}", it.summary, it.gate, it.detail)))),
        ),
    ];
    let mut json = fields(run);
    json["mistakes"] = mistakes
        .iter()
        .map(|it| json!({ "summary": it.summary, "files": it.files, "gate": it.gate, "detail": it.detail }))
        .collect();
    Answer { text: text::joined(sections.into()), json: json!({ "schema": 1, "runs": [json] }), status: 0 }
}

fn fields(run: &Run) -> Json {
    let guess = |it: &KeptPatch| json!({ "summary": it.summary, "diff": it.diff, "family": it.family, "doubt": it.doubt });
    json!({
        "id": run.id,
        "time": run.time,
        "command": run.command,
        "outcome": run.outcome,
        "message": run.message,
        "targets": run.targets,
        "patch": run.patch.as_ref().map(|it| json!({ "summary": it.summary, "diff": it.diff, "family": it.family })),
        "guesses": run.guesses.iter().map(guess).collect::<Json>(),
        "fate": run.fate,
        "applied": run.fate == Some(Fate::Taken),
        "question": run.question.as_ref().map(|_| question_id(run.id)),
        "gates": run.gates,
        "seconds": run.seconds,
    })
}
