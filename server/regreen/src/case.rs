//! `regreen case`.

use regreen_api::json::standing;
use regreen_api::{Archive, Conflict, Curation, Engines, KeptCase, Review, StoredCases, json};
use regreen_core::Result;
use regreen_sketch::{CASES, CaseStatus};
use serde_json::{Value as Json, json};

use crate::answer::Answer;
use crate::arguments::{CaseCommand, Common};
use crate::input::read_patch;
use crate::keys::confirm;
use crate::output::print;
use crate::text;
use crate::text::{DIM, GREEN, YELLOW, footer, joined, paint, plain, section};

pub fn run(command: &CaseCommand, common: &Common) -> Result<Answer> {
    let mut request = common.request(&[])?;
    // What a model has drafted is approved only where a person has been shown it.
    let asks = common.can_ask();
    match command {
        CaseCommand::Add { model, .. } => request.engines = Engines::choose(&model.choice())?,
        CaseCommand::Approve { .. } if asks => request.engines = Engines::choose(&Default::default())?,
        _ => {}
    }
    let archive = Archive(&request);
    match command {
        CaseCommand::List => Ok(list(&archive.stored()?)),
        CaseCommand::Add { file, wrong, .. } => {
            let review = archive.add(file, wrong.as_deref().map(read_patch).transpose()?.as_deref())?;
            Ok(reviewed(&review, &review.case))
        }
        CaseCommand::Wrong { run } => {
            let case = archive.correct_a_run(*run)?;
            let message = format!(
                "Complete {} as its first lines say, and then run `regreen case approve {}`.",
                case.file, case.id
            );
            Ok(answer(&case, "pending", &message, ""))
        }
        CaseCommand::Show { id } => {
            let review = archive.review(id)?;
            let mut answer = reviewed(&review, &review.case);
            answer.text = joined(vec![plain(&review.feature()) + "\n", answer.text]);
            Ok(answer)
        }
        CaseCommand::Approve { id } => approve(&archive, &archive.review(id)?, asks),
        CaseCommand::Reject { id } => {
            archive.reject(id).map(|(case, diff)| answer(&case, "rejected", &standing(&case), &diff))
        }
        CaseCommand::Pin { id } | CaseCommand::Unpin { id } => {
            let case = archive.pin(id, matches!(command, CaseCommand::Pin { .. }))?;
            let (outcome, how) = if case.stamp.is_pinned {
                ("pinned", "stays in the regression set")
            } else {
                ("unpinned", "is no longer pinned")
            };
            Ok(answer(&case, outcome, &format!("{} {how}. Commit it.", case.file), ""))
        }
        CaseCommand::Curate => Ok(curated(&archive.curate()?)),
    }
}

fn approve(archive: &Archive, review: &Review, asks: bool) -> Result<Answer> {
    if !asks {
        let case = archive.approve(review)?;
        return Ok(reviewed(review, &case));
    }
    print(&format!(
        "{}\n",
        joined(vec![
            plain(&review.feature()) + "\n",
            text::diff(&review.diff),
            footer("", &review.report.notes)
        ])
    ));
    if !confirm("Approve the case and this revision of the sketch?", &archive.0.cancel)? {
        return Ok(Answer { status: 1, ..answer(&review.case, "pending", "Nothing was changed.", "") });
    }
    let case = archive.approve(review)?;
    Ok(answer(&case, "approved", &standing(&case), ""))
}

/// `diff` is of the sketch.
pub fn answer(case: &KeptCase, outcome: &str, message: &str, diff: &str) -> Answer {
    let json = json::case(case, outcome, message, diff);
    Answer { text: joined(vec![text::diff(diff), plain(message) + "\n"]), json, status: 0 }
}

fn reviewed(review: &Review, case: &KeptCase) -> Answer {
    let text = joined(vec![text::diff(&review.diff), plain(&standing(case)) + "\n"]);
    let text = text + &footer("", &review.report.notes) + &text::unanswered(&review.report);
    Answer { text, json: json::review(review, case), status: 0 }
}

fn list(stored: &StoredCases) -> Answer {
    let conflicts: Vec<String> = stored.conflicts.iter().map(Conflict::describe).collect();
    let text = match stored.cases.iter().map(|case| line(case) + "\n").collect::<String>() {
        lines if lines.is_empty() => format!("There is no case in {CASES}.\n"),
        lines => lines + &footer("", &conflicts),
    };
    let conflicts = stored
        .conflicts
        .iter()
        .map(|it| json!({ "cases": it.cases, "input": it.call, "message": it.describe() }));
    let json = json!({ "schema": 1, "cases": stored.cases.iter().map(json::case_fields).collect::<Json>(), "conflicts": conflicts.collect::<Json>() });
    Answer { text, json, status: 0 }
}

fn curated(Curation { stored, rejected, escaped, stale }: &Curation) -> Answer {
    let set = || stored.cases.iter().filter(|it| it.is_in_the_set);
    let (kept, approved, wrong) =
        (set().count(), stored.approved().count(), rejected + escaped.len() + stale.len());
    let message = format!(
        "The regression set has {kept} of {approved} approved cases, and rejects {rejected} of {wrong} known-wrong patches. Commit .regreen."
    );
    let files = |title: &str, files: &[String]| section(title, files.iter().map(|it| plain(it)));
    let sections = vec![
        section("The regression set", set().map(line)),
        files("No case rejects these: add one that does, or remove the file", escaped),
        files("These no longer fit the code: remove them", stale),
        footer(&message, &Vec::from_iter(stored.conflicts.iter().map(Conflict::describe))),
    ];
    let mut json = list(stored).json;
    (json["outcome"], json["message"]) = ("curated".into(), message.into());
    json["wrong_patches"] = json!({ "rejected": rejected, "escaped": escaped, "stale": stale });
    Answer { text: joined(sections), json, status: 0 }
}

pub fn line(case: &KeptCase) -> String {
    let colour = match case.stamp.status {
        CaseStatus::Approved => GREEN,
        CaseStatus::Pending => YELLOW,
        CaseStatus::Rejected => DIM,
    };
    let place = if case.stamp.is_pinned {
        "  (pinned)"
    } else if case.is_in_the_set {
        "  (regression set)"
    } else {
        ""
    };
    format!(
        "{} {}{}",
        paint(colour, &format!("{:<8}", case.stamp.status.name())),
        plain(&format!("{}  {}", case.id, case.name)),
        paint(DIM, place)
    )
}
