//! Repairs and test runs in the background, with their progress.

use std::sync::Arc;

use regreen_repair::{Choice, Engines, Outcome, Progress, Report, Request, Selector, Stage};
use regreen_trial::{Cancel, Error, Result, Status, TestResult};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;
use tower_lsp::lsp_types::*;

use super::delivery::{self, Project};
use super::diagnostics::{self, Finding};
use super::session::{Session, TestKey};
use super::{index, question};

const ALTERNATIVES: usize = 3;
const SUSPECTS_SHOWN: usize = 5;
/// How often a repair starts again because the user typed in a file that matters.
const MOST_RESTARTS: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Repair,
    /// A repair that asks the model or agent even if the search finds a patch.
    AskForMore,
    UpdateTest,
    RunTest,
    InferSpec,
    /// These are on a feature's file, with no test's name.
    CheckSpec,
    ApproveSpec,
    ExportSpec,
    ApproveCase,
    RejectCase,
}

#[derive(Clone)]
pub struct Job {
    pub id: u64,
    pub purpose: Purpose,
    pub cancel: Cancel,
    pub test: TestKey,
    pub uri: Url,
}

enum Event {
    Stage(Stage),
    Located(Box<Report>),
    Verified(Box<Report>),
}

struct Relay(UnboundedSender<Event>);

/// A job under way.
pub(super) struct Running {
    pub session: Arc<Session>,
    pub job: Job,
    has_progress: bool,
}

impl Job {
    pub fn token(&self) -> ProgressToken {
        NumberOrString::String(format!("regreen/{}", self.id))
    }
}

/// Takes the place of any job on the same test.
pub fn start(session: Arc<Session>, purpose: Purpose, uri: Url, test: TestKey) {
    let job = Job { id: session.next_id(), purpose, cancel: session.cancel.child(), test, uri };
    let mut state = session.state();
    state
        .jobs
        .extract_if(.., |other| other.test == job.test && other.purpose == purpose)
        .for_each(|other| other.cancel.cancel());
    state.jobs.push(job.clone());
    drop(state);
    tokio::spawn(Running { session, job, has_progress: false }.run());
}

impl Running {
    async fn run(mut self) {
        let TestKey { file, path } = &self.job.test;
        let name = if path.is_empty() {
            file.file_stem().unwrap_or_default().display().to_string()
        } else {
            path.join("::")
        };
        if self.session.capabilities().has_progress {
            let params = WorkDoneProgressCreateParams { token: self.job.token() };
            self.has_progress =
                self.session.client.send_request::<request::WorkDoneProgressCreate>(params).await.is_ok();
        }
        let title = match self.job.purpose {
            Purpose::Repair | Purpose::AskForMore => format!("Repairing {name}"),
            Purpose::UpdateTest => format!("Updating {name}"),
            Purpose::RunTest => format!("Running {name}"),
            Purpose::InferSpec => format!("Inferring a spec for {name}"),
            Purpose::CheckSpec | Purpose::ApproveSpec => "Checking the spec".into(),
            Purpose::ExportSpec => "Exporting the spec".into(),
            Purpose::ApproveCase | Purpose::RejectCase => format!("Reviewing {name}"),
        };
        self.progress(WorkDoneProgress::Begin(WorkDoneProgressBegin {
            title,
            cancellable: Some(true),
            message: None,
            percentage: Some(0),
        }))
        .await;
        let outcome = match self.job.purpose {
            Purpose::Repair | Purpose::AskForMore => self.repair().await,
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
        self.progress(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
        match outcome {
            Err(Error::Cancelled) if was_replaced => {}
            Err(error @ Error::Cancelled) => self.session.say(MessageType::INFO, &error.to_string()).await,
            Err(error) => self.session.say(MessageType::ERROR, &error.to_string()).await,
            Ok(()) => {}
        }
    }

    async fn repair(&self) -> Result<()> {
        for _ in 0..=MOST_RESTARTS {
            let (request, project) = self.request()?;
            let test_text = self.session.documents.get(&self.job.test.file).map(|document| document.text);
            let attempt = self.job.cancel.child();
            let mut engines = Engines::choose(&Choice::default())?;
            engines.more = self.job.purpose == Purpose::AskForMore && engines.can_ask();
            let request =
                Request { engines, alternatives: Some(ALTERNATIVES), cancel: attempt.clone(), ..request };
            let (sender, mut events) = unbounded_channel();
            let work =
                self.with_graph(request, move |request| regreen_repair::repair(request, &Relay(sender)));
            // The best patch is shown as soon as it is verified; the alternatives follow as actions.
            let mut is_shown = None;
            while let Some(event) = events.recv().await {
                match event {
                    Event::Stage(stage) => self.report(stage).await,
                    Event::Located(report) => self.mark(&report, &project).await,
                    Event::Verified(report) if is_shown.is_none() && !attempt.is_cancelled() => {
                        if !*is_shown.insert(self.show(&report, &project, test_text.as_deref()).await) {
                            attempt.cancel();
                        }
                    }
                    Event::Verified(_) => {}
                }
            }
            let outcome = work.await.map_err(crashed)?;
            match (is_shown, outcome) {
                (Some(true), outcome) => {
                    outcome.iter().filter(|_| !self.job.cancel.is_cancelled()).for_each(|report| {
                        drop(delivery::offer(&self.session, &self.job.test, &project, report))
                    });
                    return Ok(());
                }
                (Some(false), _) => self.job.cancel.check()?,
                (None, outcome) => {
                    self.job.cancel.check()?;
                    if self.show(&outcome?, &project, test_text.as_deref()).await {
                        return Ok(());
                    }
                }
            }
        }
        self.session
            .say(
                MessageType::WARNING,
                "The text kept changing during the repair, so no patch was applied. Run it again.",
            )
            .await;
        Ok(())
    }

    /// False if the patch is for text that has changed since.
    async fn show(&self, report: &Report, project: &Project, test_text: Option<&str>) -> bool {
        let (session, test) = (&self.session, &self.job.test);
        let offers = delivery::offer(session, test, project, report);
        let best = offers.first().cloned();
        let is_same_test =
            session.documents.get(&test.file).map(|document| document.text).as_deref() == test_text;
        if best.as_ref().is_some_and(|best| !is_same_test || !best.is_current(session)) {
            session.state().offers.retain(|offer| offer.test != *test);
            return false;
        }
        self.mark(report, project).await;
        let radius =
            report.patch.as_ref().map(|patch| format!("Blast radius: {}.", patch.blast_radius.describe()));
        let cost = report.stats.cost();
        // A key that has stopped working must not go unnoticed because the search came to the rescue.
        if let Some(obstacle) = &report.obstacle {
            session.client.log_message(MessageType::WARNING, obstacle).await;
        }
        let notes = report.notes.iter().filter(|note| Some(*note) != report.obstacle.as_ref());
        for line in [&report.runner, &report.sandbox].into_iter().chain(notes).chain(&radius).chain(&cost) {
            session.client.log_message(MessageType::INFO, line).await;
        }
        let first = report
            .suspects
            .first()
            .map(|first| format!(" The first suspect is {}:{}.", first.file, first.line));
        let message = format!("{} {}", report.message, radius.unwrap_or_default());
        session.state().outdated.remove(test);
        match (best, report.outcome) {
            // The user may not want the patch at all, so it is only on offer.
            _ if let Some(outdated) = &report.outdated => {
                session.state().outdated.insert(test.clone());
                let other = if offers.is_empty() { "" } else { ", and a repair that may undo your change" };
                session
                    .say(
                        MessageType::WARNING,
                        &format!("{} The code actions offer to update the test{other}.", outdated.why),
                    )
                    .await
            }
            (Some(_), _) if let Some(asked) = report.question.clone() => {
                tokio::spawn(question::ask(Arc::clone(session), self.job.clone(), asked, offers, message));
            }
            (Some(best), _) => drop(tokio::spawn(delivery::present(Arc::clone(session), best, message))),
            (None, Outcome::AlreadyGreen) => session.say(MessageType::INFO, &report.message).await,
            (None, Outcome::NotRepaired) => {
                session
                    .say(MessageType::WARNING, &(report.message.clone() + &first.unwrap_or_default()))
                    .await
            }
            (None, _) => session.say(MessageType::WARNING, &report.message).await,
        }
        true
    }

    pub async fn mark(&self, report: &Report, project: &Project) {
        let finding = report
            .failure
            .clone()
            .map(|message| Finding { message, related: self.suspects(report, project) });
        diagnostics::set(&self.session, &self.job.test, finding).await;
    }

    fn suspects(&self, report: &Report, project: &Project) -> Vec<(Url, u32, String)> {
        let suspects = report.suspects.iter().take(SUSPECTS_SHOWN).filter_map(|suspect| {
            let why = format!("Suspect ({:.2}): {}", suspect.score, suspect.reasons.join("; "));
            Some((project.document(&self.session, &suspect.file)?.uri, suspect.line, why))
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

    async fn update_test(&self) -> Result<()> {
        let (request, project) = self.request()?;
        let report = self
            .with_graph(request, |request| regreen_repair::update_expectation(request, &()))
            .await
            .map_err(crashed)??;
        match delivery::offer(&self.session, &self.job.test, &project, &report).pop() {
            Some(offer) => {
                drop(tokio::spawn(delivery::present(Arc::clone(&self.session), offer, report.message)))
            }
            None => self.session.say(MessageType::WARNING, &report.message).await,
        }
        Ok(())
    }

    async fn run_test(&self, name: &str) -> Result<()> {
        let (request, project) = self.request()?;
        let results = tokio::task::spawn_blocking(move || regreen_repair::run_tests(&request))
            .await
            .map_err(crashed)??;
        let red: Vec<&TestResult> = results.iter().filter(|result| result.status.is_red()).collect();
        let finding = red.first().map(|first| {
            let frames = first.failure.iter().flat_map(|failure| failure.frames.iter().rev()).take(5);
            let related = frames.filter_map(|f| {
                Some((project.document(&self.session, &f.file)?.uri, f.line, "In the traceback".into()))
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
        diagnostics::set(&self.session, &self.job.test, finding.clone()).await;
        self.session.say(level, &message).await;
        // The verdict is out, and does not depend on whether suspects can be found for it.
        if let Some(mut finding) = finding
            && let Ok(Ok(report)) =
                self.with_graph(self.request()?.0, |request| regreen_repair::locate(request, &())).await
        {
            self.job.cancel.check()?;
            // A repair may have replaced the mark, or a patch removed it, meanwhile.
            if self.session.state().findings.get(&self.job.test) == Some(&finding) {
                finding.related.splice(..0, self.suspects(&report, &project));
                diagnostics::set(&self.session, &self.job.test, Some(finding)).await;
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
        Ok((Request::new(workspace, vec![selector], self.job.cancel.clone()), project))
    }

    async fn report(&self, stage: Stage) {
        let (message, percentage) = (Some(stage.describe()), Some((stage.share() * 100.0) as u32));
        self.progress(WorkDoneProgress::Report(WorkDoneProgressReport {
            cancellable: Some(true),
            message,
            percentage,
        }))
        .await;
    }

    async fn progress(&self, progress: WorkDoneProgress) {
        if self.has_progress {
            let params =
                ProgressParams { token: self.job.token(), value: ProgressParamsValue::WorkDone(progress) };
            self.session.client.send_notification::<notification::Progress>(params).await;
        }
    }
}

/// Nobody listens once the server is ending.
impl Progress for Relay {
    fn stage(&self, stage: Stage) {
        let _ = self.0.send(Event::Stage(stage));
    }

    fn located(&self, so_far: &Report) {
        let _ = self.0.send(Event::Located(Box::new(so_far.clone())));
    }

    fn verified(&self, so_far: &Report) {
        let _ = self.0.send(Event::Verified(Box::new(so_far.clone())));
    }
}

pub(super) fn crashed(error: tokio::task::JoinError) -> Error {
    Error::Usage(format!(
        "regreen hit a bug of its own ({error}). Nothing was changed; the server's log has the detail."
    ))
}
