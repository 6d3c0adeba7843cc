//! `regreen spec`.

use std::io::Read;
use std::path::Path;

use anstyle::Style;
use regreen_repair::{Engines, Outcome, Request, SpecFile, SpecReport};
use regreen_spec::{State, Verification};
use regreen_trial::{Error, Result, Workspace};
use serde_json::json;

use super::arguments::{Common, SpecCommand};
use super::bar::Bar;
use super::text::{DIM, GREEN, RED, YELLOW, footer, one_line, paint, section};
use super::{Answer, current_folder, json, request, use_python};

/// Enough to tell that a feature is too large.
const MOST_BYTES: u64 = 2 << 20;

pub fn run(command: &SpecCommand, common: &Common) -> Result<Answer> {
    match command {
        SpecCommand::Infer { tests, model, reference } => {
            let engines = Engines::choose(&model.choice())?;
            infer(&Request { engines, reference: reference.revision.clone(), ..request(tests, common)? })
        }
        SpecCommand::Check { file, reference } | SpecCommand::Approve { file, reference } => {
            let (request, file) = open(file, common)?;
            let request = Request { reference: reference.revision.clone(), ..request };
            let (spec, outcome) = match command {
                SpecCommand::Approve { .. } => (regreen_repair::approve_spec(&request, &file)?, "approved"),
                _ => (regreen_repair::check_spec(&request, &file)?, "checked"),
            };
            let mut answer = answer(&spec, outcome, &request.workspace.root);
            if outcome == "approved" && answer.status == 0 {
                let file = json::path(spec.file.as_deref().unwrap_or(&file.path), &request.workspace.root);
                answer.text += &footer(&format!("\n{file} now gates repairs. Commit it."), &[]);
            }
            Ok(answer)
        }
        SpecCommand::Export { file, output } => {
            let (request, file) = open(file, common)?;
            let output =
                output.as_ref().map(|output| current_folder().map(|here| here.join(output))).transpose()?;
            let (path, text) = regreen_repair::export_spec(&request, &file, output.as_deref())?;
            let file = json::path(&path, &request.workspace.root);
            let message = format!("Wrote {file}.");
            let json =
                json!({ "schema": 1, "outcome": "exported", "message": message, "file": file, "text": text });
            Ok(Answer { text: footer(&message, &[]), json, status: 0 })
        }
    }
}

fn infer(request: &Request) -> Result<Answer> {
    let (report, root) = (regreen_repair::infer_spec(request, &Bar::new())?, &request.workspace.root);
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
        None => {
            let outcome =
                if report.outcome == Outcome::Located { "not_inferred" } else { report.outcome.name() };
            let json = json!({ "schema": 1, "outcome": outcome, "message": report.message, "spec": null });
            Answer {
                text: footer(&report.message, &[]),
                json,
                status: u8::from(report.outcome != Outcome::AlreadyGreen),
            }
        }
    };
    answer.text += &(super::text::unanswered(&report) + &footer("", &report.notes));
    json::add_the_asking(&mut answer.json, &report, root);
    (answer.json["targets"], answer.json["notes"]) = (json!(report.targets), json!(report.notes));
    Ok(answer)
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
    let outcome = if is_refuted { "refuted" } else { outcome };
    Answer {
        text: sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n"),
        json: json!({ "schema": 1, "outcome": outcome, "message": checked.detail, "spec": json::spec(spec, root) }),
        status: u8::from(is_refuted),
    }
}

pub fn verification(SpecReport { checked, .. }: &SpecReport) -> String {
    let colour = match checked.verification {
        Verification::Refuted => RED,
        Verification::Unverified => YELLOW,
        _ => GREEN,
    };
    format!(
        "{} {}",
        paint(colour.bold(), &format!("{}:", checked.verification.name())),
        paint(Style::new(), &checked.detail)
    )
}

/// The project is the one that the file is kept for, or else the one around the current folder.
fn open(file: &Path, common: &Common) -> Result<(Request, SpecFile)> {
    let from_root = common.root.iter().map(|root| root.join(file));
    let path = [file.to_owned()].into_iter().chain(from_root).find_map(|path| path.canonicalize().ok());
    let path = path.filter(|path| path.is_file()).ok_or_else(|| {
        Error::NotFound(format!(
            "{} names no file. Give a `.feature` file; `regreen spec infer` writes one.",
            file.display()
        ))
    })?;
    let mut content = Vec::new();
    let read = std::fs::File::open(&path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut content));
    read.map_err(Error::io("read", file))?;
    let here = current_folder()?;
    let mut workspace = match common.root.clone().or_else(|| regreen_spec::project_of(&path)) {
        Some(root) => Workspace::at(&root)?,
        None => Workspace::around(&here, Some(&here))?,
    };
    use_python(&mut workspace, common.python.as_deref());
    Ok((Request::new(workspace, Vec::new(), common.cancel())?, SpecFile { path, content }))
}
