//! Work in the background, with its progress.

mod case;
mod gate;
mod question;
mod repair;
mod spec;
mod watch;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use regreen_api::{Report, Request, Stage, new_request};
use regreen_backend::Selector;
use regreen_core::{Error, Result, Status, TestResult};
use tokio::task::JoinHandle;
use tower_lsp::lsp_types::*;

use crate::index;
use crate::marks::Finding;
use crate::repairs::{Change, Project, TestKey};
use crate::session::{Job, Purpose, Session};

pub(crate) use case::correct_a_patch;
pub(crate) use gate::note_a_save;
pub(crate) use question::{answer, answers};
pub(crate) use spec::open_a_file;
pub(crate) use watch::{begin_to_watch, check_after_a_save, stop_watching};

const SUSPECTS_SHOWN: usize = 5;

/// A job under way.
pub(crate) struct Running {
    pub session: Arc<Session>,
    pub job: Job,
    has_progress: AtomicBool,
    /// For a repair that nobody has asked for yet.
    prepared: Option<Request>,
}

/// Takes the place of any job on the same test.
pub fn start(session: Arc<Session>, purpose: Purpose, uri: Url, test: TestKey) {
    launch(session, purpose, uri, test, None);
}

fn launch(session: Arc<Session>, purpose: Purpose, uri: Url, test: TestKey, prepared: Option<Request>) {
    let is_replaced =
        |other: Purpose| other == purpose || (other.ends_in_a_patch() && purpose.ends_in_a_patch());
    let job = Job { id: session.next_id(), purpose, cancel: session.cancel.child(), test, uri };
    let mut state = session.state();
    state
        .jobs
        .extract_if(.., |other| other.test == job.test && is_replaced(other.purpose))
        .for_each(|other| other.cancel.cancel());
    state.jobs.push(job.clone());
    drop(state);
    tokio::spawn(Running { session, job, has_progress: AtomicBool::default(), prepared }.run());
}

impl Running {
    async fn run(self) {
        let TestKey { file, path } = &self.job.test;
        let name = if path.is_empty() {
            file.file_stem().unwrap_or_default().display().to_string()
        } else {
            path.join("::")
        };
        if self.session.capabilities().has_progress {
            let params = WorkDoneProgressCreateParams { token: self.job.token() };
            let created = self.session.client.send_request::<request::WorkDoneProgressCreate>(params).await;
            self.has_progress.store(created.is_ok(), Ordering::Relaxed);
        }
        let title = match self.job.purpose {
            Purpose::Repair | Purpose::RepairAhead | Purpose::AskForMore => format!("Repairing {name}"),
            Purpose::Check => format!("Running the tests of {name}"),
            Purpose::Gate => format!("Checking the working tree of {name}"),
            Purpose::UpdateTest => format!("Updating {name}"),
            Purpose::RunTest => format!("Running {name}"),
            Purpose::InferSpec => format!("Inferring a spec for {name}"),
            Purpose::CheckSpec | Purpose::ApproveSpec => "Checking the spec".into(),
            Purpose::ExportSpec => "Exporting the spec".into(),
            Purpose::ApproveCase | Purpose::RejectCase => format!("Reviewing {name}"),
        };
        self.progress(WorkDoneProgress::Begin(WorkDoneProgressBegin {
            title,
            cancellable: Some(!self.job.purpose.is_unasked()),
            message: None,
            percentage: Some(0),
        }))
        .await;
        let outcome = match self.job.purpose {
            Purpose::Repair | Purpose::RepairAhead | Purpose::AskForMore => self.repair().await,
            Purpose::Check => self.check().await,
            Purpose::Gate => self.gate().await,
            Purpose::UpdateTest => self.update_test().await,
            Purpose::RunTest => self.run_test(&name).await,
            Purpose::InferSpec => self.infer_spec(&name).await,
            Purpose::CheckSpec => self.check_spec().await,
            Purpose::ApproveSpec => self.approve_spec().await,
            Purpose::ExportSpec => self.export_spec().await,
            Purpose::ApproveCase => self.approve_case().await,
            Purpose::RejectCase => self.reject_case().await,
        };
        let was_replaced = self.session.state().jobs.extract_if(.., |job| job.id == self.job.id).count() == 0;
        if self.job.purpose.ends_in_a_patch() {
            self.session.change(&self.job.test, Change::Ended { job: self.job.id }).await;
        }
        self.end_progress().await;
        match outcome {
            Err(Error::Cancelled) if was_replaced => {}
            // Half-written code may well fail to run, at each save.
            Err(error) if self.job.purpose.is_unasked() => {
                self.session.client.log_message(MessageType::WARNING, error.to_string()).await
            }
            Err(error @ Error::Cancelled) => self.session.say(MessageType::INFO, &error.to_string()).await,
            Err(error) => self.session.say(MessageType::ERROR, &error.to_string()).await,
            Ok(()) => {}
        }
    }

    fn finding_in(&self, report: &Report, project: &Project) -> Option<Finding> {
        report.failure.clone().map(|message| Finding { message, related: self.suspects(report, project) })
    }

    fn suspects(&self, report: &Report, project: &Project) -> Vec<(Url, u32, String)> {
        // They come first in a hover, where a patch's rows matter more.
        let most = if report.best_patch().is_some() { 1 } else { SUSPECTS_SHOWN };
        let suspects = report.suspects.iter().take(most).filter_map(|suspect| {
            let why = format!("Suspect ({:.2}): {}", suspect.score, suspect.reasons.join("; "));
            Some((project.document(&self.session.documents, &suspect.file)?.uri, suspect.line, why))
        });
        suspects.collect()
    }

    /// Lends the live graph to the work, and gives it the calls that were seen.
    pub fn with_graph(
        &self,
        request: Request,
        work: impl FnOnce(&Request) -> Result<Report> + Send + 'static,
    ) -> JoinHandle<Result<Report>> {
        let session = Arc::clone(&self.session);
        tokio::task::spawn_blocking(move || {
            let request = Request { graph: Some(session.live.copy()), ..request };
            let report = work(&request);
            index::recall(&session, &request.workspace.root);
            report
        })
    }

    async fn run_test(&self, name: &str) -> Result<()> {
        let (request, project) = self.request()?;
        let results = tokio::task::spawn_blocking(move || regreen_api::run_tests(&request))
            .await
            .map_err(crashed)??;
        let red: Vec<&TestResult> = results.iter().filter(|result| result.status.is_red()).collect();
        let finding = red.first().map(|first| {
            let frames = first.failure.iter().flat_map(|failure| failure.frames.iter().rev()).take(5);
            let related = frames.filter_map(|f| {
                Some((
                    project.document(&self.session.documents, &f.file)?.uri,
                    f.line,
                    "In the traceback".into(),
                ))
            });
            let count = if results.len() > 1 {
                format!("{} of {} failed. {}: ", red.len(), results.len(), first.id)
            } else {
                String::new()
            };
            Finding { message: count + &first.headline(), related: related.collect() }
        });
        let (level, message) = match &finding {
            Some(finding) => (MessageType::WARNING, format!("{name} failed. {}", finding.message)),
            None if results.iter().any(|result| result.status == Status::Passed) => {
                (MessageType::INFO, format!("{name} passed."))
            }
            None => (MessageType::WARNING, format!("{name} was skipped, so it is neither red nor green.")),
        };
        self.session.change(&self.job.test, Change::Ran(finding.clone())).await;
        self.session.say(level, &message).await;
        // The verdict is out, and does not depend on whether suspects can be found for it.
        if let Some(mut finding) = finding
            && let Ok(Ok(report)) =
                self.with_graph(self.request()?.0, |request| regreen_api::locate(request, &())).await
        {
            self.job.cancel.check()?;
            // A repair may have replaced the mark, or a patch removed it, meanwhile.
            if self.session.repair(&self.job.test).is_some_and(|it| it.finding() == Some(&finding)) {
                finding.related.splice(..0, self.suspects(&report, &project));
                self.session.change(&self.job.test, Change::Ran(Some(finding))).await;
            }
        }
        Ok(())
    }

    pub fn request(&self) -> Result<(Request, Project)> {
        let TestKey { file, path } = &self.job.test;
        let workspace = self.session.with_buffers(file)?;
        let relative = workspace
            .relative(file)
            .ok_or_else(|| Error::Usage(format!("{} is in no project.", file.display())))?;
        let spelled = self.job.uri.to_file_path().ok().filter(|spelled| spelled.ends_with(&relative));
        let spelled = spelled
            .and_then(|spelled| Some(spelled.ancestors().nth(relative.split('/').count())?.to_owned()));
        let project = Project {
            root: workspace.root.clone(),
            spelled: spelled.unwrap_or_else(|| workspace.root.clone()),
        };
        let selector = Selector::of(&relative, path);
        Ok((new_request(workspace, vec![selector], self.job.cancel.clone())?, project))
    }

    pub async fn report(&self, stage: Stage) {
        let (message, percentage) = (Some(stage.describe()), Some((stage.share() * 100.0) as u32));
        self.progress(WorkDoneProgress::Report(WorkDoneProgressReport {
            cancellable: Some(!self.job.purpose.is_unasked()),
            message,
            percentage,
        }))
        .await;
    }

    /// Early, for a job that then only waits for the user.
    async fn end_progress(&self) {
        self.progress(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
        self.has_progress.store(false, Ordering::Relaxed);
    }

    async fn progress(&self, progress: WorkDoneProgress) {
        if self.has_progress.load(Ordering::Relaxed) {
            let params =
                ProgressParams { token: self.job.token(), value: ProgressParamsValue::WorkDone(progress) };
            self.session.client.send_notification::<notification::Progress>(params).await;
        }
    }
}

pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(crashed)?
}

fn crashed(error: tokio::task::JoinError) -> Error {
    Error::Usage(format!(
        "regreen hit a bug of its own ({error}). Nothing was changed; the server's log has the detail."
    ))
}
