//! The jobs that infer, check, approve and export a spec.

use std::path::Path;
use std::sync::Arc;

use regreen_api::{Outcome, Request, SpecFile, SpecReport, new_request};
use regreen_core::{Error, Result};
use regreen_spec::{State, Verification, project_of};
use tower_lsp::lsp_types::{MessageType, ShowDocumentParams, Url};

use super::{Running, crashed};
use crate::plugin;
use crate::repairs::{Author, Change, Place};
use crate::session::Session;

impl Running {
    pub(super) async fn infer_spec(&self, name: &str) -> Result<()> {
        let (request, project) = self.request()?;
        let request = Request { engines: self.session.engines()?, ..request };
        let report = self
            .with_graph(request, |request| regreen_api::infer_spec(request, &()))
            .await
            .map_err(crashed)??;
        self.session.change(&self.job.test, Change::Ran(self.finding_in(&report, &project))).await;
        let (place, report) = (Place { uri: self.job.uri.clone(), project }, Arc::new(report));
        self.session.change(&self.job.test, Change::Specified { place, report: Arc::clone(&report) }).await;
        for note in &report.notes {
            self.session.client.log_message(MessageType::INFO, note).await;
        }
        match &report.spec {
            Some(spec) => self.tell(spec, &format!("Hover over {name} to read it.")).await,
            None if report.outcome == Outcome::AlreadyGreen => {
                self.session.say(MessageType::INFO, &report.message).await
            }
            None => self.session.say(MessageType::WARNING, &report.message).await,
        }
        Ok(())
    }

    pub(super) async fn check_spec(&self) -> Result<()> {
        let spec = self.on_the_feature(regreen_api::check_spec).await?;
        let failing = spec.checked.scenarios.iter().filter(|scenario| scenario.now != State::Passed).count();
        self.tell(&spec, &format!("Failing now: {failing} of {}.", spec.checked.scenarios.len())).await;
        Ok(())
    }

    pub(super) async fn approve_spec(&self) -> Result<()> {
        let (session, draft) = (&self.session, &self.job.test.file);
        let text = session.documents.get(draft).map(|it| it.text).unwrap_or_default();
        let spec = self.on_the_feature(regreen_api::approve_spec).await?;
        let Some(file) = spec.file.as_ref().filter(|_| spec.checked.verification != Verification::Refuted)
        else {
            self.tell(&spec, "It was not approved.").await;
            return Ok(());
        };
        for test in session.repairs(|all| Vec::from_iter(all.iter().map(|it| it.test.clone()))) {
            drop(session.change(&test, Change::SpecMoved { from: draft.clone(), to: spec.clone() }));
        }
        session.look_again(None, Author::UserOnPurpose).await;
        if file != draft {
            plugin::moved(session, draft, &text).await;
            open_a_file(session, file).await;
        }
        let name = file.strip_prefix(project_of(file).unwrap_or_default()).unwrap_or(file).display();
        let message =
            format!("Approved. Every patch must now agree with {name}; commit it. {}", spec.checked.detail);
        session.say(MessageType::INFO, &message).await;
        Ok(())
    }

    pub(super) async fn export_spec(&self) -> Result<()> {
        let (path, _) =
            self.on_the_feature(|request, file| regreen_api::export_spec(request, file, None)).await?;
        self.session.say(MessageType::INFO, &format!("Wrote {}.", path.display())).await;
        Ok(())
    }

    /// The feature is taken as its buffer has it.
    async fn on_the_feature<T: Send + 'static>(
        &self,
        work: fn(&Request, &SpecFile) -> Result<T>,
    ) -> Result<T> {
        let path = self.job.test.file.clone();
        let unreadable = || {
            Error::NotFound(format!(
                "{} cannot be read. Save it as UTF-8, or infer the spec again.",
                path.display()
            ))
        };
        let content = self.session.documents.get(&path).ok_or_else(unreadable)?.text.as_bytes().to_vec();
        let request = new_request(self.session.with_buffers(&path)?, Vec::new(), self.job.cancel.clone())?;
        tokio::task::spawn_blocking(move || work(&request, &SpecFile { path, content }))
            .await
            .map_err(crashed)?
    }

    async fn tell(&self, SpecReport { checked, .. }: &SpecReport, more: &str) {
        let level = if checked.verification == Verification::Refuted {
            MessageType::WARNING
        } else {
            MessageType::INFO
        };
        self.session
            .say(level, &format!("The spec is {}: {} {more}", checked.standing(), checked.detail))
            .await;
    }
}

pub async fn open_a_file(session: &Session, file: &Path) {
    let Ok(uri) = Url::from_file_path(file) else { return };
    let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
    if session.client.show_document(params).await != Ok(true) {
        session.say(MessageType::INFO, &format!("Open {}", file.display())).await;
    }
}
