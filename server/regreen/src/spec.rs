//! `regreen spec`.

use std::path::Path;

use anstyle::Style;
use regreen_api::{Engines, Outcome, Request, SpecReport, current_folder, json};
use regreen_core::Result;
use regreen_spec::{State, Verification};
use serde_json::{Value as Json, json};

use crate::answer::Answer;
use crate::arguments::{Common, SpecCommand};
use crate::bar::Bar;
use crate::signals::on_signals;
use crate::text::{DIM, GREEN, RED, YELLOW, footer, one_line, paint, section, unanswered, verification};

pub fn run(command: &SpecCommand, common: &Common) -> Result<Answer> {
    match command {
        SpecCommand::Infer { tests, model, reference } => {
            let engines = Engines::choose(&model.choice())?;
            infer(&Request { engines, reference: reference.revision.clone(), ..common.request(tests)? })
        }
        SpecCommand::Check { file, reference } | SpecCommand::Approve { file, reference } => {
            let (request, file) = common.options().open_spec(file, on_signals())?;
            let request = Request { reference: reference.revision.clone(), ..request };
            let (spec, outcome) = match command {
                SpecCommand::Approve { .. } => (regreen_api::approve_spec(&request, &file)?, "approved"),
                _ => (regreen_api::check_spec(&request, &file)?, "checked"),
            };
            let mut answer = answer(&spec, outcome, &request.workspace.root);
            if outcome == "approved" && answer.status == 0 {
                let file = json::path(spec.file.as_deref().unwrap_or(&file.path), &request.workspace.root);
                answer.text += &footer(&format!("\n{file} now gates repairs. Commit it."), &[]);
            }
            Ok(answer)
        }
        SpecCommand::Export { file, output } => {
            let (request, file) = common.options().open_spec(file, on_signals())?;
            let output =
                output.as_ref().map(|output| current_folder().map(|here| here.join(output))).transpose()?;
            let (path, text) = regreen_api::export_spec(&request, &file, output.as_deref())?;
            let file = json::path(&path, &request.workspace.root);
            let message = format!("Wrote {file}.");
            let json =
                json!({ "schema": 1, "outcome": "exported", "message": message, "file": file, "text": text });
            Ok(Answer { text: footer(&message, &[]), json, status: 0 })
        }
    }
}

fn infer(request: &Request) -> Result<Answer> {
    let (report, root) = (regreen_api::infer_spec(request, &Bar::new())?, &request.workspace.root);
    let mut answer = match &report.spec {
        Some(spec) => {
            let mut answer = answer(spec, "inferred", root);
            answer.text = format!("{}\n{}", paint(Style::new(), &spec.checked.text), answer.text);
            if let Some(file) = spec.file.as_ref().filter(|_| answer.status == 0) {
                let advice =
                    "Edit it as you like; `regreen spec approve` on that file keeps it with the project.";
                answer.text += &footer(&format!("\nThe draft is {}\n{advice}", file.display()), &[]);
            }
            answer
        }
        None => Answer {
            text: footer(&report.message, &[]),
            json: Json::Null,
            status: u8::from(report.outcome != Outcome::AlreadyGreen),
        },
    };
    answer.text += &(unanswered(&report) + &footer("", &report.notes));
    Ok(Answer { json: json::inferred(&report, root), ..answer })
}

fn answer(spec: &SpecReport, outcome: &str, root: &Path) -> Answer {
    let checked = &spec.checked;
    let is_refuted = checked.verification == Verification::Refuted;
    let scenarios = checked.scenarios.iter().map(|scenario| {
        let (mark, how) = match &scenario.now {
            State::Passed => (paint(GREEN, "passes"), String::new()),
            State::Failed(how) => (paint(RED, "fails "), format!(": {how}")),
            State::Broken(why) => (paint(YELLOW, "broken"), format!(": {why}")),
        };
        let there = scenario.on_reference.as_ref().filter(|state| **state != State::Passed);
        let there =
            there.map_or(String::new(), |state| format!(" (on the reference it {})", state.describe()));
        format!(
            "{mark} {}{}",
            paint(Style::new(), &one_line(&scenario.name)),
            paint(DIM, &one_line(&(how + &there)))
        )
    });
    let dropped = checked.dropped.iter().map(|why| paint(DIM, &one_line(why)));
    let sections = [
        section("Scenarios, on the code as it is", scenarios),
        section("Dropped", dropped),
        verification(spec) + "\n",
    ];

    Answer {
        text: sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n"),
        json: json::spec_verdict(spec, outcome, root),
        status: u8::from(is_refuted),
    }
}
