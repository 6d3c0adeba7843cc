//! The generated rows of a spec, which the user can accept or correct one at a time.

use std::sync::Arc;

use regreen_api::{Archive, new_request};
use regreen_spec::{Outcome, Spec, State};
use serde_json::{Value as Json, json};
use tower_lsp::lsp_types::{MessageType, Url};

use crate::jobs::blocking;
use crate::repairs::{Author, approved_cases};
use crate::session::Session;
use crate::specs::Known;

pub struct Row {
    pub outcome: Outcome,
    /// An approved case says the same.
    pub is_accepted: bool,
}

/// As the spec last ran.
pub fn of(known: &Known) -> Vec<Row> {
    let Some(checked) = known.record.as_ref().map(|it| &it.checked) else { return Vec::new() };
    let scenarios = |text: &str| Spec::parse(text).map(|it| it.scenarios).unwrap_or_default();
    let approved = Vec::from_iter(approved_cases(&known.root).iter().flat_map(|(_, text)| scenarios(text)));
    let own = scenarios(&checked.text);
    let row = |outcome: &Outcome| {
        let own = own.iter().find(|it| it.line == outcome.line);
        let is_accepted = own.is_some_and(|own| approved.iter().any(|it| it.actions == own.actions));
        Row { outcome: outcome.clone(), is_accepted }
    };
    checked.scenarios.iter().map(row).collect()
}

impl Row {
    /// A row that a test states is settled by that test.
    pub fn is_open(&self) -> bool {
        self.outcome.generated && !self.is_accepted
    }

    pub fn changes(&self) -> bool {
        self.outcome.now != State::Passed
            || self.outcome.with_patch.as_ref().is_some_and(|it| *it != State::Passed)
    }

    /// What the command that settles it takes, and what a client needs to ask for another result.
    pub fn as_an_argument(&self, known: &Known) -> Json {
        let name = &self.outcome.name;
        let raising = || name.split_once(" raises ").map(|(call, error)| (call, format!("raises {error}")));
        let returning = name.split_once(" returns ").map(|(call, value)| (call, value.to_owned()));
        let (call, expected) = returning.or_else(raising).unwrap_or((name, String::new()));
        let uri = Url::from_file_path(&known.file).ok();
        json!({ "uri": uri, "row": name, "call": call, "expected": expected, "changes": self.changes() })
    }
}

/// `wish` has the `row`'s name, and a `result` if the user corrects it.
pub async fn settle(session: Arc<Session>, known: Known, wish: Json) {
    let found = of(&known).into_iter().find(|it| it.is_open() && wish["row"] == it.outcome.name);
    let Some((row, record)) = found.zip(known.record) else {
        return session
            .say(MessageType::WARNING, "That row is no longer open. Look at the spec again.")
            .await;
    };
    let (reader, file) = (Arc::clone(&session), known.file);
    let kept = blocking(move || {
        let request = new_request(reader.with_buffers(&file)?, Vec::new(), reader.cancel.child())?;
        let spec = Spec::read(&record.checked.text, &file.to_string_lossy())?;
        let result = wish["result"].as_str().filter(|it| wish["expected"] != it.trim());
        Archive(&request).settle_a_row(&spec, row.outcome.line, result)
    });
    match kept.await {
        Ok(case) => {
            session.look_again(None, Author::UserOnPurpose).await;
            let message = format!(
                "Kept in {}: {}. Every patch must agree with that. Commit .regreen.",
                case.file, case.name
            );
            session.say(MessageType::INFO, &message).await
        }
        Err(error) => session.say(MessageType::ERROR, &error.to_string()).await,
    }
}
