//! `regreen case`.

use regreen_repair::{Archive, KeptCase};
use regreen_spec::{CASES, CaseStatus};
use regreen_trial::Result;
use serde_json::{Value as Json, json};

use super::arguments::{CaseCommand, Common};
use super::text::{DIM, GREEN, YELLOW, paint, plain};
use super::{Answer, workspace};

pub fn run(command: &CaseCommand, common: &Common) -> Result<Answer> {
    let workspace = workspace(&[], common)?;
    let archive = Archive { root: &workspace.root };
    let case = match command {
        CaseCommand::List => return Ok(list(&archive.list()?)),
        CaseCommand::Add { file } => archive.add(file)?,
        CaseCommand::Approve { id } => archive.decide(id, CaseStatus::Approved)?,
        CaseCommand::Reject { id } => archive.decide(id, CaseStatus::Rejected)?,
    };
    let effect = match case.status {
        CaseStatus::Pending => {
            format!("is pending. Read it, and then run `regreen case approve {}`", case.id)
        }
        CaseStatus::Approved => "is approved, and gates every later patch. Commit it".into(),
        CaseStatus::Rejected => "is rejected, and gates nothing".into(),
    };
    Ok(answer(&case, case.status.name(), &format!("{} {effect}.", case.file)))
}

pub fn answer(case: &KeptCase, outcome: &str, message: &str) -> Answer {
    let json = json!({ "schema": 1, "outcome": outcome, "message": message, "case": fields(case) });
    Answer { text: plain(message) + "\n", json, status: 0 }
}

fn list(cases: &[KeptCase]) -> Answer {
    let line = |case: &KeptCase| {
        let colour = match case.status {
            CaseStatus::Approved => GREEN,
            CaseStatus::Pending => YELLOW,
            CaseStatus::Rejected => DIM,
        };
        format!(
            "{} {}\n",
            paint(colour, &format!("{:<8}", case.status.name())),
            plain(&format!("{}  {}", case.id, case.name))
        )
    };
    let text = if cases.is_empty() {
        format!("There is no case in {CASES}.\n")
    } else {
        cases.iter().map(line).collect()
    };
    Answer {
        text,
        json: json!({ "schema": 1, "cases": cases.iter().map(fields).collect::<Json>() }),
        status: 0,
    }
}

fn fields(KeptCase { id, file, name, status }: &KeptCase) -> Json {
    json!({ "id": id, "status": status.name(), "regression": *status == CaseStatus::Approved, "file": file, "name": name })
}
