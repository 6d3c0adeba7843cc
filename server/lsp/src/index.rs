//! Keeping the live graph on the client's folders, and answering questions from it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use regreen_api::{Explorer, GraphQuestion, Subject, test_fields, tests_at};
use regreen_core::cache_folder;
use regreen_graph::{Folder, Watching};
use regreen_syntax::Grammar;
use regreen_workspace::{Workspace, real_path};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tower_lsp::lsp_types::{MessageType, Position, Registration, Url};

use crate::diagnostics;
use crate::session::Session;

pub const GRAPH: &str = "regreen.graph";
pub const TESTS: &str = "regreen.tests";
const MOST_ROWS: usize = 1000;

/// Falls back on our own watcher if the client turns its own down, and logs when the first index is done.
pub async fn watch_and_report(session: Arc<Session>) {
    if session.state().watching == Watching::Reported {
        // A folder that is renamed or deleted is reported under its own name alone.
        let options = json!({ "watchers": [{ "globPattern": "**/*" }] });
        let method = "workspace/didChangeWatchedFiles".to_owned();
        let registration =
            Registration { id: "regreen/files".into(), method, register_options: Some(options) };
        if session.client.register_capability(vec![registration]).await.is_err() {
            session.state().watching = Watching::Own;
        }
        // What changed before the client began to watch would go unseen.
        follow(&session);
    }
    while !session.live.is_complete() {
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    diagnostics::refresh_the_rules(Arc::clone(&session), roots(&session)).await;
    let reader = Arc::clone(&session);
    let summary = tokio::task::spawn_blocking(move || {
        let graph = reader.live.graph();
        format!("Indexed {} files, and skipped {}.", graph.file_count(), graph.skipped().count())
    });
    let problem =
        session.live.problem().map(|problem| format!("Some changes on disk may go unseen: {problem}"));
    for line in summary.await.into_iter().chain(problem) {
        session.client.log_message(MessageType::INFO, line).await;
    }
}

/// A shared folder such as home is never scanned. Settings that are not valid are reported by a repair.
pub fn follow(session: &Session) {
    let folder = |root: PathBuf| match Workspace::at(&root) {
        Ok(workspace) => {
            workspace.lone_files.is_none().then_some(Folder { root, exclude: workspace.settings.exclude })
        }
        Err(_) => Some(Folder::new(root)),
    };
    let watching = session.state().watching;
    session.live.follow(roots(session).into_iter().filter_map(folder).collect(), watching);
}

/// A client that names no folder gets the project around the first source that it opens.
pub fn adopt(session: &Session, file: &Path) {
    if session.state().folders.is_empty()
        && file.to_str().and_then(Grammar::of).is_some()
        && let Ok(workspace) = Workspace::in_any_language(file, None)
        && workspace.lone_files.is_none()
    {
        session.state().folders.push(workspace.root);
        follow(session);
    }
}

pub fn changed_on_disk(session: &Session, uris: impl Iterator<Item = Url>) {
    // The folder of a deleted file may be gone too.
    let real = |path: PathBuf| {
        path.ancestors().find_map(|above| Some(real_path(above)?.join(path.strip_prefix(above).ok()?)))
    };
    let paths: Vec<PathBuf> = uris
        .filter_map(|uri| real(uri.to_file_path().ok()?))
        .map(|path| path.components().collect())
        .collect();
    if paths.iter().any(|path| path.ends_with("regreen.toml")) {
        follow(session);
    }
    session.live.changed(paths);
}

/// Takes in the calls that runs in this project have made.
pub fn recall(session: &Session, root: &Path) {
    session.live.confirm(|graph| regreen_api::recalled_calls(&cache_folder(), root, graph));
}

/// `{query, name}` or `{query, uri, position}` for the graph; `{uri}` or `{uri, position}` for the tests.
pub fn ask(session: &Session, command: &str, arguments: &[Json]) -> Result<Json, String> {
    #[derive(Deserialize)]
    struct Arguments {
        query: Option<GraphQuestion>,
        name: Option<String>,
        uri: Option<Url>,
        position: Option<Position>,
        limit: Option<usize>,
    }
    // Lua writes an empty table as an array.
    let given = arguments.first().filter(|argument| **argument != json!([]));
    let Arguments { query, name, uri, position, limit } = Arguments::deserialize(given.unwrap_or(&json!({})))
        .map_err(|error| format!("the argument of {command} is not valid: {error}"))?;
    let read = |uri: Url| {
        session.documents.at(&uri).ok_or_else(|| format!("{uri} is no source file that can be read"))
    };
    let document = uri.map(read).transpose()?;
    let roots = roots(session);
    roots.iter().for_each(|root| recall(session, root));
    let (is_complete, graph) = (session.live.is_complete(), session.live.graph());
    let explorer = Explorer { graph: &graph, roots: &roots };
    let with_uri = |mut fields: Json, file: &str| {
        fields["uri"] = json!(Url::from_file_path(file).ok());
        fields
    };
    let path = document.as_ref().map(|document| document.path.to_string_lossy().into_owned());
    if command == TESTS {
        let tests = path
            .map_or_else(|| graph.tests(), |path| tests_at(&graph, &path, position.map(|at| at.line + 1)));
        let tests: Vec<Json> =
            tests.iter().map(|test| with_uri(test_fields(&explorer, test), test.function.file())).collect();
        return Ok(json!({ "schema": 1, "tests": tests, "complete": is_complete }));
    }
    let query = query
        .ok_or("give a query: definitions, files, references, blast-radius, central or central-symbols")?;
    let subject = match (name, path, document.zip(position)) {
        (_, Some(path), Some((document, at))) => {
            let before = &document.text[..session.capabilities().units.offset(&document.text, at)];
            Subject::Place(
                path,
                at.line + 1,
                Some(before.chars().rev().take_while(|c| *c != '\n').count() as u32 + 1),
            )
        }
        (Some(name), ..) | (None, Some(name), _) => Subject::Name(name),
        _ if matches!(query, GraphQuestion::Central | GraphQuestion::CentralSymbols) => {
            Subject::Name(String::new())
        }
        _ => return Err("give a name, or a uri and a position".into()),
    };
    let rows = explorer.answer(query, &subject);
    let results: Vec<Json> = rows
        .iter()
        .take(limit.unwrap_or(MOST_ROWS))
        .map(|row| with_uri(explorer.fields(row), row.symbol.file()))
        .collect();
    Ok(json!({ "schema": 1, "results": results, "total": rows.len(), "complete": is_complete }))
}

pub fn roots(session: &Session) -> Vec<PathBuf> {
    let mut roots: Vec<PathBuf> =
        session.state().folders.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
    roots.sort_unstable();
    roots.dedup();
    roots
}
