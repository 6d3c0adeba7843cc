//! The code actions and lenses on offer, and the arguments of their commands.

use regreen_backend::Selector;
use regreen_sketch::CaseStatus;
use regreen_spec::is_feature;
use regreen_syntax::{TestItem, language_of};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tower_lsp::lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeLens, Command, Position, Url,
};

use crate::commands::*;
use crate::documents::{Document, is_a_case, is_ours};
use crate::jobs::answers;
use crate::repairs::{Kind, Offer, Repair, TestKey};
use crate::session::{Purpose, Session};
use crate::specs::Known;
use crate::test_items::tests_of;
use crate::{cases, specs};

/// The commands that start a job.
pub const JOBS: [(&str, Purpose); 10] = [
    (REPAIR, Purpose::Repair),
    (ASK_FOR_MORE, Purpose::AskForMore),
    (UPDATE_TEST, Purpose::UpdateTest),
    (RUN_TEST, Purpose::RunTest),
    (INFER_SPEC, Purpose::InferSpec),
    (CHECK_SPEC, Purpose::CheckSpec),
    (APPROVE_SPEC, Purpose::ApproveSpec),
    (EXPORT_SPEC, Purpose::ExportSpec),
    (APPROVE_CASE, Purpose::ApproveCase),
    (REJECT_CASE, Purpose::RejectCase),
];

#[derive(Deserialize)]
struct Target {
    uri: Url,
    test: Option<Vec<String>>,
    position: Option<Position>,
}

/// `line` counts from 1.
pub fn at(session: &Session, document: &Document, line: u32) -> Vec<CodeActionOrCommand> {
    let tests = tests_of(session, document);
    let item = Selector::item_at(&tests, line);
    let is_a_case = is_a_case(&document.path);
    let path = item.map(|item| item.path.clone()).or(is_a_case.then(Vec::new));
    let key = path.map(|path| TestKey { file: document.path.clone(), path });
    let jobs = session.state().jobs.clone();
    let own = key.as_ref().and_then(|key| session.repair(key));
    let patches_it = |repair: &&Repair| {
        let mut offers = repair.offers.iter().chain(repair.applied());
        Some(&repair.test) != key.as_ref() && offers.any(|it| it.touches(&document.path))
    };
    let others = session.repairs(|all| Vec::from_iter(all.iter().filter(patches_it).cloned()));
    let mut commands = Vec::from_iter(own.iter().flat_map(|it| repair_commands(it, answers(it))));
    for command in others.iter().flat_map(|it| repair_commands(it, Vec::new())) {
        if commands.iter().all(|it| it.title != command.title) {
            commands.push(command);
        }
    }
    commands.extend(item.into_iter().flat_map(|item| test_commands(document, item)));
    let can_ask = || session.engines().is_ok_and(|engines| engines.can_ask());
    let has_an_offer = own.is_some_and(|it| !it.offers.is_empty());
    commands.extend(item.filter(|_| has_an_offer && can_ask()).map(|item| {
        command("Ask for more repairs", ASK_FOR_MORE, json!({ "uri": document.uri, "test": item.path }))
    }));
    let can_infer = item.filter(|_| !is_feature(&document.path.to_string_lossy()));
    commands
        .extend(can_infer.map(|item| {
            command("Infer spec", INFER_SPEC, json!({ "uri": document.uri, "test": item.path }))
        }));
    let known = if is_ours(document) {
        Known::of(session, document)
    } else {
        specs::on_line(session, document, line).into_iter().next()
    };
    match is_a_case {
        true => commands.extend(case_commands(document)),
        false => commands.extend(known.iter().flat_map(|known| spec_commands(known, document))),
    }
    commands.extend(jobs.iter().map(|job| match job.purpose {
        Purpose::Repair | Purpose::RepairAhead | Purpose::AskForMore => {
            command("Cancel repair", CANCEL, json!(job.id))
        }
        Purpose::RunTest | Purpose::UpdateTest | Purpose::Check | Purpose::Gate => {
            command("Cancel test run", CANCEL, json!(job.id))
        }
        _ => command("Cancel spec run", CANCEL, json!(job.id)),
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
    let (Target { test, position, .. }, document) = read(session, arguments)?;
    let under_cursor =
        || Some(Selector::item_at(&tests_of(session, &document), position?.line + 1)?.path.clone());
    let path =
        test.or_else(under_cursor).ok_or("there is no test at that position; put the cursor inside one")?;
    let key = TestKey { file: document.path.clone(), path };
    Ok((document, key))
}

/// Reads `{uri}` of a feature, or a test or a function as [`target_of`] does, which stands for its newest spec.
pub fn spec_of(session: &Session, arguments: &[Json]) -> Result<(Document, TestKey), String> {
    let (document, known) = known_spec(session, arguments)?;
    Ok((document, TestKey { file: known.file, path: Vec::new() }))
}

pub fn known_spec(session: &Session, arguments: &[Json]) -> Result<(Document, Known), String> {
    let (Target { test, position, .. }, document) = read(session, arguments)?;
    let known = match (test, position) {
        _ if is_feature(&document.path.to_string_lossy()) => Vec::from_iter(Known::of(session, &document)),
        (Some(path), _) => specs::about(session, &document, &path.join(".")),
        (None, position) => specs::on_line(session, &document, position.unwrap_or_default().line + 1),
    };
    Ok((
        document,
        known
            .into_iter()
            .next()
            .ok_or("there is no spec for that place; infer one first, with the code action \"Infer spec\"")?,
    ))
}

fn read(session: &Session, arguments: &[Json]) -> Result<(Target, Document), String> {
    let target = Target::deserialize(arguments.first().unwrap_or(&Json::Null));
    let target = target.map_err(|error| format!("expected {{uri, position}}: {error}"))?;
    let is_known = |path: &str| language_of(path).is_some() || is_feature(path);
    let document =
        session.documents.at(&target.uri).filter(|document| document.path.to_str().is_some_and(is_known));
    let document = document
        .ok_or_else(|| format!("{} is not a source file or a feature that can be read", target.uri))?;
    Ok((target, document))
}

fn repair_commands(repair: &Repair, answers: Vec<Command>) -> Vec<Command> {
    let on = |offer: &Offer, title: &str, name| command(title, name, json!(offer.id));
    let current =
        Vec::from_iter(repair.offers.iter().filter(|it| it.is_current && repair.applied().is_none()));
    let mut commands = Vec::new();
    for (at, offer) in current.iter().enumerate() {
        // The same edit at two places of a function has one summary.
        let title = match current[..at].iter().filter(|it| it.title() == offer.title()).count() {
            0 => offer.title(),
            earlier => format!("{} ({})", offer.title(), earlier + 1),
        };
        commands.push(on(offer, &title, APPLY));
    }
    if let Some(place) = repair.place.as_ref().filter(|_| repair.is_outdated()) {
        let target = json!({ "uri": place.uri, "test": repair.test.path });
        commands.push(command("Update the test's expectation", UPDATE_TEST, target));
    }
    commands.extend(answers);
    commands
        .extend(repair.applied().map(|it| on(it, &format!("Undo repair: {}", it.patch.summary), TAKE_BACK)));
    let meant = repair.applied().or(current.first().copied()).filter(|it| it.kind != Kind::Update);
    commands.extend(meant.map(|it| on(it, "This patch is wrong…", CORRECT)));
    commands
}

fn spec_commands(known: &Known, document: &Document) -> Vec<Command> {
    let offered = [
        ("Open spec", OPEN_SPEC, known.file != document.path),
        ("Check spec", CHECK_SPEC, true),
        ("Approve spec", APPROVE_SPEC, !known.is_approved()),
        ("Export spec as a test", EXPORT_SPEC, true),
    ];
    let target = json!({ "uri": Url::from_file_path(&known.file).ok() });
    offered
        .into_iter()
        .filter(|(.., is_offered)| *is_offered)
        .map(|(title, name, _)| command(title, name, target.clone()))
        .collect()
}

fn case_commands(document: &Document) -> Vec<Command> {
    let status = cases::status(&document.path);
    let offered = [
        ("Approve case", APPROVE_CASE, status != Some(CaseStatus::Approved)),
        ("Repair the code for this case", REPAIR, status == Some(CaseStatus::Approved)),
        ("Reject case", REJECT_CASE, status != Some(CaseStatus::Rejected)),
    ];
    let offered = offered.into_iter().filter(|(.., is_offered)| *is_offered);
    offered.map(|(title, name, _)| command(title, name, json!({ "uri": document.uri, "test": [] }))).collect()
}

fn test_commands(document: &Document, item: &TestItem) -> [Command; 2] {
    let target = json!({ "uri": document.uri, "test": item.path });
    [command("Repair failing test", REPAIR, target.clone()), command("Run test", RUN_TEST, target)]
}
