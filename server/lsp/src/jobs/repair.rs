//! The jobs that end in a patch.

use std::sync::Arc;

use regreen_api::{Outcome, Patch, Progress, Report, Request, Stage};
use regreen_core::Result;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tower_lsp::lsp_types::MessageType;

use super::question::ask_the_user;
use super::{Running, crashed};
use crate::delivery;
use crate::repairs::{Change, Found, Inputs, Offer, Place, Project};
use crate::session::Purpose;

const ALTERNATIVES: usize = 3;
/// How often a repair starts again because the user typed in a file that matters.
const MOST_RESTARTS: usize = 2;

enum Event {
    Stage(Stage),
    Located(Box<Report>),
    Provisional(Box<Patch>),
    Withdrawn(String),
    Verified(Box<Report>),
}

struct Relay(UnboundedSender<Event>);

/// One try at a repair, on the text as it was when that began.
pub(super) struct Attempt {
    project: Project,
    inputs: Inputs,
}

impl Running {
    pub(super) async fn repair(&self) -> Result<()> {
        for _ in 0..=MOST_RESTARTS {
            // The next save starts an unasked one again.
            if self.try_to_repair().await? || self.prepared.is_some() {
                return Ok(());
            }
        }
        let message = "The text kept changing during the repair, so no patch was applied. Run it again.";
        self.session.say(MessageType::WARNING, message).await;
        Ok(())
    }

    pub(super) async fn update_test(&self) -> Result<()> {
        let (request, project) = self.request()?;
        let attempt = self.begin(&request, project).await;
        let work = self.with_graph(request, |request| regreen_api::update_expectation(request, &()));
        let report = work.await.map_err(crashed)??;
        // The message says which tests an update leaves red.
        let Some(patch) = report.best_patch().cloned() else {
            self.session.say(MessageType::WARNING, &report.message).await;
            return Ok(());
        };
        let report = Report { patch: Some(patch), outcome: Outcome::Updated, ..report };
        self.session.change(&self.job.test, Change::Found(self.found(&attempt, &report, true))).await;
        tokio::spawn(delivery::present(Arc::clone(&self.session), self.job.test.clone(), report.message));
        Ok(())
    }

    pub(super) async fn begin(&self, request: &Request, project: Project) -> Attempt {
        let place = Place { uri: self.job.uri.clone(), project: project.clone() };
        let inputs = Inputs::of(request, &self.session.documents);
        let keeps_offers = self.job.purpose != Purpose::Repair;
        // A job that was replaced before it got this far must not take its successor's place.
        if !self.job.cancel.is_cancelled() {
            self.session
                .change(&self.job.test, Change::Began { job: self.job.id, place, keeps_offers })
                .await;
        }
        Attempt { project, inputs }
    }

    /// It is never pressed on the user as an edit to confirm.
    pub(super) async fn offer_early(&self, attempt: &Attempt, located: &Report, patch: Patch) {
        let mut found = self.found(attempt, &Report { patch: Some(patch), ..located.clone() }, false);
        found.report = Arc::new(located.clone());
        let message = format!(
            "A patch is on offer, not yet fully verified: the code action \"{}\". The whole suite has {}.",
            found.offers[0].title(),
            found.offers[0].patch.suite()
        );
        self.session.change(&self.job.test, Change::Found(found)).await;
        self.mention(message).await;
    }

    /// False if the patch is for text that has changed since.
    async fn try_to_repair(&self) -> Result<bool> {
        let (request, project) = self.request()?;
        let cancel = self.job.cancel.child();
        let request = Request { cancel: cancel.clone(), ..self.as_asked_for(request)? };
        let attempt = self.begin(&request, project).await;
        let (sender, mut events) = unbounded_channel();
        let work = self.with_graph(request, move |request| regreen_api::repair(request, &Relay(sender)));
        // The best patch is shown as soon as it is verified; the alternatives follow as actions.
        let (mut is_shown, mut located) = (None, Box::<Report>::default());
        while let Some(event) = events.recv().await {
            match event {
                _ if cancel.is_cancelled() => {}
                Event::Stage(stage) => self.report(stage).await,
                _ if is_shown.is_some() => {}
                Event::Located(report) => {
                    self.session
                        .change(&self.job.test, Change::Found(self.found(&attempt, &report, false)))
                        .await;
                    located = report;
                }
                Event::Provisional(patch) => self.offer_early(&attempt, &located, *patch).await,
                Event::Withdrawn(why) => {
                    self.session
                        .change(&self.job.test, Change::Withdrawn { job: self.job.id, why: why.clone() })
                        .await;
                    // With that patch in the code, the repair has nothing left to go on from.
                    if self.was_taken_early() {
                        cancel.cancel();
                        return work.await.map(|_| true).map_err(crashed);
                    }
                    self.mention(format!("The provisional patch is withdrawn. {why}")).await;
                }
                Event::Verified(report) => {
                    if !*is_shown.insert(self.show(&attempt, &report).await) {
                        cancel.cancel();
                    }
                }
            }
        }
        let outcome = work.await.map_err(crashed)?;
        if is_shown == Some(true) {
            if let Some(report) = outcome.ok().filter(|it| it.best_patch().is_some()) {
                self.session.change(&self.job.test, Change::Found(self.found(&attempt, &report, true))).await;
            }
            return Ok(true);
        }
        self.job.cancel.check()?;
        Ok(is_shown.is_none() && self.show(&attempt, &outcome?).await)
    }

    fn as_asked_for(&self, request: Request) -> Result<Request> {
        if let Some(prepared) = &self.prepared {
            return Ok(prepared.clone());
        }
        let mut engines = self.session.engines()?;
        engines.more = self.job.purpose == Purpose::AskForMore && engines.can_ask();
        Ok(Request { engines, alternatives: Some(ALTERNATIVES), ..request })
    }

    fn found(&self, Attempt { project, inputs }: &Attempt, report: &Report, is_final: bool) -> Found {
        Found {
            job: self.job.id,
            report: Arc::new(report.clone()),
            is_final,
            finding: self.finding_in(report, project),
            offers: Offer::all_in(report, project, inputs, &self.session.documents),
        }
    }

    fn was_taken_early(&self) -> bool {
        self.session.repair(&self.job.test).is_some_and(|it| it.was_taken_early())
    }

    /// A plug-in draws it, and nobody has asked for an unasked repair.
    async fn mention(&self, message: String) {
        match self.session.capabilities().shows.reports || self.job.purpose.is_unasked() {
            true => self.session.client.log_message(MessageType::INFO, message).await,
            false => self.session.say(MessageType::INFO, &message).await,
        }
    }

    /// False if the patch is for text that has changed since.
    async fn show(&self, attempt: &Attempt, report: &Report) -> bool {
        let found = self.found(attempt, report, true);
        let is_taken =
            self.was_taken_early() || found.offers.iter().any(|it| it.has_landed(&self.session.documents));
        let best = found.offers.first().cloned();
        if !is_taken && best.as_ref().is_some_and(|it| !it.is_current) {
            return false;
        }
        self.session.change(&self.job.test, Change::Found(found)).await;
        self.log(report).await;
        if !is_taken && !self.job.cancel.is_cancelled() {
            self.announce(report, best).await;
        }
        true
    }

    async fn log(&self, report: &Report) {
        let client = &self.session.client;
        // A key that has stopped working must not go unnoticed because the search came to the rescue.
        if let Some(obstacle) = &report.obstacle {
            client.log_message(MessageType::WARNING, obstacle).await;
        }
        let mut lines = vec![report.runner.clone(), report.sandbox.clone()];
        lines.extend(report.notes.iter().filter(|note| Some(*note) != report.obstacle.as_ref()).cloned());
        lines.extend(
            report
                .offers()
                .next()
                .map(|it| format!("The patch could affect {}.", it.blast_radius.describe())),
        );
        lines.extend(report.stats.cost());
        lines.extend(report.views.iter().map(|it| it.sentence()).chain(report.offer_of_helpers()));
        for line in lines {
            client.log_message(MessageType::INFO, line).await;
        }
    }

    async fn announce(&self, report: &Report, best: Option<Offer>) {
        let (session, test, message) =
            (Arc::clone(&self.session), self.job.test.clone(), report.message.clone());
        let has_a_preview = session.capabilities().shows.patches;
        match (best, report.outcome) {
            (Some(best), Outcome::Repaired) if self.job.purpose.is_unasked() => {
                let words = format!(
                    "{} turned red. The code action \"{}\" mends it.",
                    test.path.join("::"),
                    best.title()
                );
                session.say(MessageType::INFO, &words).await
            }
            _ if self.job.purpose.is_unasked() => {
                session.client.log_message(MessageType::INFO, message).await
            }
            // The user may not want the patch at all, so it is only on offer.
            (best, _)
                if let Some(outdated) =
                    report.outdated.as_ref().filter(|_| best.is_none() || !has_a_preview) =>
            {
                let other =
                    if best.is_none() { "" } else { ", or to fix the code, which may undo your change" };
                let words = format!("{} The code actions offer to update the test{other}.", outdated.why);
                session.say(MessageType::WARNING, &words).await
            }
            (Some(_), _) if report.question.is_some() && report.outdated.is_none() => {
                drop(tokio::spawn(ask_the_user(session, test)))
            }
            (Some(_), Outcome::Unconfirmed) => {
                drop(tokio::spawn(delivery::show_the_guesses(session, test, message)))
            }
            (Some(_), _) => drop(tokio::spawn(delivery::present(session, test, message))),
            (None, Outcome::AlreadyGreen) => session.say(MessageType::INFO, &message).await,
            (None, Outcome::NotRepaired) => {
                let suspect = report
                    .suspects
                    .first()
                    .map(|it| format!(" The first suspect is {}:{}.", it.file, it.line));
                let first = report.cause.as_ref().map(|it| format!(" {}", it.message)).or(suspect);
                session.say(MessageType::WARNING, &(message + &first.unwrap_or_default())).await
            }
            (None, _) => session.say(MessageType::WARNING, &message).await,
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

    fn provisional(&self, patch: &Patch) {
        let _ = self.0.send(Event::Provisional(Box::new(patch.clone())));
    }

    fn withdrawn(&self, why: &str) {
        let _ = self.0.send(Event::Withdrawn(why.into()));
    }

    fn verified(&self, so_far: &Report) {
        let _ = self.0.send(Event::Verified(Box::new(so_far.clone())));
    }
}
