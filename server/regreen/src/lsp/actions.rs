//! The code actions and lenses on offer, and the arguments of their commands.

use regreen_repair::Selector;
use regreen_syntax::{TestItem, language_of};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tower_lsp::lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeLens, Command, Position, Url,
};

use super::documents::Document;
use super::index::tests_of;
use super::jobs::Purpose;
use super::session::{Session, TestKey};

pub const REPAIR: &str = "regreen.repair";
pub const RUN_TEST: &str = "regreen.runTest";
pub const CANCEL: &str = "regreen.cancel";
pub const APPLY: &str = "regreen.apply";

/// `line` counts from 1.
pub fn at(session: &Session, document: &Document, line: u32) -> Vec<CodeActionOrCommand> {
    let tests = tests_of(session, document);
    let item = Selector::item_at(&tests, line);
    let key = item.map(|item| TestKey { file: document.path.clone(), path: item.path.clone() });
    let (offers, jobs) = {
        let state = session.state();
        (state.offers.clone(), state.jobs.clone())
    };
    let offers =
        offers.iter().filter(|offer| Some(&offer.test) == key.as_ref() || offer.touches(&document.path));
    let mut commands: Vec<Command> = offers
        .filter(|offer| offer.is_current(session))
        .map(|offer| command(&format!("Apply repair: {}", offer.patch.summary), APPLY, json!(offer.id)))
        .collect();
    commands.extend(item.into_iter().flat_map(|item| test_commands(document, item)));
    commands.extend(jobs.iter().map(|job| match job.purpose {
        Purpose::Repair => command("Cancel repair", CANCEL, json!(job.id)),
        Purpose::RunTest => command("Cancel test run", CANCEL, json!(job.id)),
    }));
    let action = |command: Command| CodeAction {
        title: command.title.clone(),
        kind: Some(CodeActionKind::QUICKFIX),
        command: Some(command),
        ..Default::default()
    };
    commands.into_iter().map(|command| action(command).into()).collect()
}

pub fn lenses(session: &Session, document: &Document) -> Vec<CodeLens> {
    let mut lenses = Vec::new();
    let items = tests_of(session, document);
    // A class that only inherits its tests has no other place for them.
    let is_leaf = |item: &&TestItem| {
        items.iter().all(|other| other.path.len() <= item.path.len() || !other.path.starts_with(&item.path))
    };
    for item in items.iter().filter(|item| !item.is_group || is_leaf(item)) {
        let range = session.capabilities().units.range(&document.text, item.name_range.clone());
        lenses.extend(test_commands(document, item).map(|command| CodeLens {
            range,
            command: Some(command),
            data: None,
        }));
    }
    lenses
}

/// Reads `{uri, test}` as the server's own commands have it, or `{uri, position}` from a key binding.
pub fn target_of(session: &Session, arguments: &[Json]) -> Result<(Document, TestKey), String> {
    #[derive(Deserialize)]
    struct Target {
        uri: Url,
        test: Option<Vec<String>>,
        position: Option<Position>,
    }
    let target = Target::deserialize(arguments.first().unwrap_or(&Json::Null));
    let Target { uri, test, position } =
        target.map_err(|error| format!("expected {{uri, position}}: {error}"))?;
    let document = session
        .documents
        .at(&uri)
        .filter(|document| document.path.to_str().and_then(language_of).is_some())
        .ok_or_else(|| format!("{uri} is not a Python file that can be read"))?;
    let under_cursor =
        || Some(Selector::item_at(&tests_of(session, &document), position?.line + 1)?.path.clone());
    let path =
        test.or_else(under_cursor).ok_or("there is no test at that position; put the cursor inside one")?;
    let key = TestKey { file: document.path.clone(), path };
    Ok((document, key))
}

fn test_commands(document: &Document, item: &TestItem) -> [Command; 2] {
    let target = json!({ "uri": document.uri, "test": item.path });
    [command("Repair failing test", REPAIR, target.clone()), command("Run test", RUN_TEST, target)]
}

fn command(title: &str, name: &str, argument: Json) -> Command {
    Command::new(title.to_owned(), name.to_owned(), Some(vec![argument]))
}
