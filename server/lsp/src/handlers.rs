//! The requests and notifications that the server answers.

use std::sync::Arc;

use regreen_graph::Watching;
use regreen_workspace::real_path;
use serde_json::Value as Json;
use tower_lsp::LanguageServer;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;

use crate::actions::JOBS;
use crate::capabilities::Capabilities;
use crate::commands::{
    ANSWER, APPLY, CANCEL, CHOOSE, CORRECT, DISMISS, GATE, OPEN_SPEC, ROWS, SETTLE_ROW, TAKE_BACK,
};
use crate::documents::{Document, is_ours};
use crate::index::{GRAPH, TESTS};
use crate::jobs::{
    answer, begin_to_watch, check_after_a_save, correct_a_patch, note_a_save, open_a_file, stop_watching,
};
use crate::repairs::{Author, TestKey};
use crate::session::{Purpose, Session};
use crate::{actions, delivery, diagnostics, hover, index, jobs, rows};

pub struct Handlers(pub Arc<Session>);

impl Handlers {
    pub async fn refused(&self, params: serde_json::Value) {
        let session = Arc::clone(&self.0);
        tokio::spawn(async move {
            session.say(MessageType::ERROR, params["message"].as_str().unwrap_or_default()).await
        });
    }

    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.0
            .state()
            .jobs
            .iter()
            .filter(|job| job.token() == params.token)
            .for_each(|job| job.cancel.cancel());
    }

    /// Keeps the graph and the diagnostics in step with a document's new text.
    fn follow_up(&self, document: Document) {
        let session = &self.0;
        session.live.edit(&document.path.to_string_lossy(), Arc::clone(&document.text));
        drop(session.look_again(Some(&document.path), Author::Anyone));
        if diagnostics::has_marks(session, &document.path) || is_ours(&document) {
            tokio::spawn(diagnostics::publish(Arc::clone(session), document.path));
        }
    }

    /// A panic costs only this request.
    async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Session) -> T + Send + 'static,
    ) -> Result<T> {
        let session = Arc::clone(&self.0);
        tokio::task::spawn_blocking(move || work(&session)).await.map_err(|_| Error::internal_error())
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Handlers {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let &Capabilities { units, watches_files, .. } =
            self.0.capabilities.get_or_init(|| Capabilities::of(&params));
        let folders =
            params.workspace_folders.iter().flatten().map(|folder| &folder.uri).chain(&params.root_uri);
        self.0.state().folders = folders.filter_map(|uri| uri.to_file_path().ok()).collect();
        self.0.state().watching = if watches_files { Watching::Reported } else { Watching::Own };
        let workspace_folders = Some(WorkspaceFoldersServerCapabilities {
            supported: Some(true),
            change_notifications: Some(OneOf::Left(true)),
        });
        let actions = CodeActionOptions {
            code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]),
            ..Default::default()
        };
        let commands = JOBS
            .map(|(name, _)| name)
            .into_iter()
            .chain([CANCEL, CHOOSE, APPLY, TAKE_BACK, DISMISS, ANSWER, CORRECT, OPEN_SPEC, ROWS, SETTLE_ROW])
            .chain([GATE, GRAPH, TESTS]);
        let commands = commands.map(String::from).collect();
        Ok(InitializeResult {
            capabilities: ServerCapabilities {
                position_encoding: Some(units.kind()),
                text_document_sync: Some(TextDocumentSyncCapability::Options(TextDocumentSyncOptions {
                    open_close: Some(true),
                    change: Some(TextDocumentSyncKind::INCREMENTAL),
                    save: Some(true.into()),
                    ..Default::default()
                })),
                code_action_provider: Some(actions.into()),
                hover_provider: Some(true.into()),
                code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
                workspace: Some(WorkspaceServerCapabilities { workspace_folders, file_operations: None }),
                execute_command_provider: Some(ExecuteCommandOptions { commands, ..Default::default() }),
                ..Default::default()
            },
            server_info: Some(ServerInfo {
                name: "regreen".into(),
                version: Some(env!("CARGO_PKG_VERSION").into()),
            }),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        index::follow(&self.0);
        tokio::spawn(index::watch_and_report(Arc::clone(&self.0)));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let paths = |folders: Vec<WorkspaceFolder>| {
            folders.into_iter().filter_map(|folder| folder.uri.to_file_path().ok())
        };
        let removed: Vec<_> = paths(params.event.removed).collect();
        self.0.state().folders.retain(|folder| !removed.contains(folder));
        self.0.state().folders.extend(paths(params.event.added));
        index::follow(&self.0);
        tokio::spawn(diagnostics::refresh_the_rules(Arc::clone(&self.0), index::roots(&self.0)));
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        if let Ok(preferences) = serde_json::from_value(params.settings["regreen"].clone()) {
            self.0.state().preferences = preferences;
        }
        match self.0.watches() {
            true => self.0.documents.paths().iter().for_each(|file| begin_to_watch(&self.0, file)),
            false => stop_watching(&self.0),
        }
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        let paths = params.changes.iter().filter_map(|change| change.uri.to_file_path().ok());
        let paths = Vec::from_iter(paths.map(|path| real_path(&path).unwrap_or(path)));
        for path in &paths {
            drop(self.0.look_again(Some(path), Author::Anyone));
            note_a_save(&self.0, path);
        }
        diagnostics::follow_the_rules(&self.0, paths.into_iter());
        index::changed_on_disk(&self.0, params.changes.into_iter().map(|change| change.uri));
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, version, text, .. } = params.text_document;
        self.0.documents.open(uri.clone(), version, &text);
        // An editor opens a file in order to patch it, and may report it only afterwards.
        if let Some(document) = self.0.documents.at(&uri) {
            index::adopt(&self.0, &document.path);
            begin_to_watch(&self.0, &document.path);
            self.follow_up(document);
        }
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let (session, VersionedTextDocumentIdentifier { uri, version }) = (&self.0, params.text_document);
        if let Some(document) =
            session.documents.change(&uri, version, params.content_changes, session.capabilities().units)
        {
            self.follow_up(document);
        }
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        let saved = self.0.documents.save(&params.text_document.uri);
        if let Some(file) = &saved {
            drop(self.0.look_again(Some(file), Author::UserOnPurpose));
            note_a_save(&self.0, file);
            check_after_a_save(&self.0, file);
        }
        diagnostics::follow_the_rules(&self.0, saved.into_iter());
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        if let Some(path) = self.0.documents.close(&params.text_document.uri) {
            self.0.live.close(&path.to_string_lossy());
            drop(self.0.look_again(Some(&path), Author::Anyone));
            if regreen_spec::is_feature(&path.to_string_lossy()) || diagnostics::has_marks(&self.0, &path) {
                tokio::spawn(diagnostics::publish(Arc::clone(&self.0), path));
            }
        }
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let wants_fixes = params.context.only.is_none_or(|kinds| kinds.contains(&CodeActionKind::QUICKFIX));
        let (uri, line) = (params.text_document.uri, params.range.start.line + 1);
        self.compute(move |session| {
            Some(actions::at(session, &session.documents.at(&uri).filter(|_| wants_fixes)?, line))
        })
        .await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.compute(move |session| hover::at(session, &session.documents.at(&text_document.uri)?, position))
            .await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.compute(move |session| {
            Some(actions::lenses(session, &session.documents.at(&params.text_document.uri)?))
        })
        .await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Json>> {
        let (session, arguments) = (Arc::clone(&self.0), params.arguments);
        let id = arguments.first().and_then(Json::as_u64);
        if let Some((_, purpose)) = JOBS.into_iter().find(|(name, _)| *name == params.command) {
            let is_on_a_test = !matches!(
                purpose,
                Purpose::CheckSpec
                    | Purpose::ApproveSpec
                    | Purpose::ExportSpec
                    | Purpose::ApproveCase
                    | Purpose::RejectCase
            );
            let read = if is_on_a_test { actions::target_of } else { actions::spec_of };
            let target = self.compute(move |session| read(session, &arguments)).await?;
            let (document, test) = target.map_err(Error::invalid_params)?;
            jobs::start(session, purpose, document.uri, test);
            return Ok(None);
        }
        let offer = || id.ok_or_else(|| Error::invalid_params("expected an offer's number"));
        match params.command.as_str() {
            OPEN_SPEC => {
                let target = self.compute(move |session| actions::spec_of(session, &arguments)).await?;
                let file = target.map_err(Error::invalid_params)?.1.file;
                tokio::spawn(async move { open_a_file(&session, &file).await });
            }
            GRAPH | TESTS => {
                let answer =
                    self.compute(move |session| index::ask(session, &params.command, &arguments)).await?;
                return answer.map(Some).map_err(Error::invalid_params);
            }
            CANCEL => session
                .state()
                .jobs
                .iter()
                .filter(|job| id.is_none_or(|id| job.id == id))
                .for_each(|job| job.cancel.cancel()),
            ANSWER => {
                answer(&session, arguments.first().unwrap_or(&Json::Null)).map_err(Error::invalid_params)?
            }
            ROWS | SETTLE_ROW => {
                let wish = arguments.first().cloned().unwrap_or_default();
                let found = self.compute(move |session| actions::known_spec(session, &arguments)).await?;
                let (_, known) = found.map_err(Error::invalid_params)?;
                if params.command == ROWS {
                    let open = rows::of(&known).into_iter().filter(|it| it.is_open());
                    return Ok(Some(open.map(|it| it.as_an_argument(&known)).collect()));
                }
                tokio::spawn(rows::settle(session, known, wish));
            }
            GATE => {
                let uri = arguments.first().and_then(|it| Url::parse(it["uri"].as_str()?).ok());
                let path = uri.as_ref().and_then(|it| real_path(&it.to_file_path().ok()?));
                let (uri, path) = uri
                    .zip(path)
                    .ok_or_else(|| Error::invalid_params("expected {uri} of a file or a folder"))?;
                let workspace =
                    session.workspace_of(&path).map_err(|it| Error::invalid_params(it.to_string()))?;
                jobs::start(session, Purpose::Gate, uri, TestKey { file: workspace.root, path: Vec::new() });
            }
            CHOOSE => drop(tokio::spawn(delivery::choose(session, offer()?))),
            TAKE_BACK => drop(tokio::spawn(delivery::take_back(session, offer()?))),
            DISMISS => drop(tokio::spawn(delivery::dismiss(session, offer()?))),
            APPLY => drop(tokio::spawn(delivery::apply(session, offer()?))),
            CORRECT => drop(tokio::spawn(correct_a_patch(session, offer()?))),
            other => return Err(Error::invalid_params(format!("regreen has no command {other}"))),
        }
        Ok(None)
    }
}
