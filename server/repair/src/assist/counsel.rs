//! Single questions to a model, whose answer is waited for. They draw on the repair's one budget.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use regreen_model::{Account, Fault, Models, Question, Reply, Role};
use regreen_trial::{Error, Lab, Result};

use super::agent::{self, Task};
use super::desk::LACKS_REPLIES;
use super::privacy::Privacy;
use crate::{Attempt, Report, Request};

pub(crate) struct Counsel<'l> {
    pub(super) lab: &'l Lab,
    pub(super) request: &'l Request,
    pub(super) account: Account,
    privacy: OnceLock<Privacy>,
    /// Only its attempts, its notes and what is unanswered.
    heard: Mutex<Report>,
}

impl<'l> Counsel<'l> {
    pub fn new(lab: &'l Lab, request: &'l Request) -> Self {
        let (account, privacy, heard) = Default::default();
        Self { lab, request, account, privacy, heard }
    }

    /// Adds to the report what has been asked since it was last told.
    pub fn tell(&self, report: &mut Report) {
        let Report { attempts, unanswered, notes, .. } = std::mem::take(&mut *self.heard());
        report.attempts.extend(attempts);
        report.unanswered.extend(unanswered);
        notes.into_iter().for_each(|note| report.note(note));
        report.stats.spent = self.account.spent();
    }

    pub(super) fn privacy(&self) -> &Privacy {
        self.privacy.get_or_init(|| Privacy::of(self.lab))
    }

    /// When a question that is put now must be answered.
    pub(super) fn deadline(&self) -> Instant {
        Instant::now()
            + self
                .request
                .engines
                .config
                .budget
                .max(self.request.workspace.settings.budget.unwrap_or_default())
    }

    /// The reply, or in a sentence why there is none.
    pub(super) fn ask(&self, question: &Question, deadline: Instant) -> Result<Result<Reply, String>> {
        let engines = &self.request.engines;
        let models = Models::new(&engines.config, &engines.models, deadline, &self.account);
        let reply = match &engines.replay {
            Some(recording) => models.replay(question, recording),
            None => models.ask(question, &self.request.cancel),
        };
        self.receive(&question.name, reply, || models.show(question))
    }

    /// The same of the agent, which works in a tree of `lab`.
    pub(super) fn send(&self, lab: &Lab, task: Task, deadline: Instant) -> Result<Result<Reply, String>> {
        let (engines, name, text) = (&self.request.engines, task.name.clone(), task.text.clone());
        let reply = match (&engines.replay, &engines.agent) {
            (Some(recording), _) => recording.reply_to(&name, text.clone()),
            (None, Some(agent)) => {
                agent::run(lab, agent, task, self.privacy(), deadline, &self.request.cancel)
            }
            (None, None) => Err(Fault::Cancelled),
        };
        self.receive(&name, reply, || text)
    }

    /// `role` is `None` for the agent.
    pub(super) fn note(&self, name: &str, role: Option<Role>, reply: &Reply, outcome: String) {
        let (role, by) = (role.map_or("agent", Role::name), Some(reply.author.clone()));
        self.heard().attempts.push(Attempt { name: name.into(), role, by, outcome });
    }

    fn receive(
        &self,
        name: &str,
        reply: Result<Reply, Fault>,
        prompt: impl FnOnce() -> String,
    ) -> Result<Result<Reply, String>> {
        let engines = &self.request.engines;
        Ok(match reply {
            Ok(reply) => {
                let kept = engines.record.as_ref().and_then(|it| it.keep(name, &reply).err());
                kept.into_iter().for_each(|error| self.heard().note(error.to_string()));
                Ok(reply)
            }
            Err(Fault::Cancelled) => return Err(Error::Cancelled),
            Err(Fault::Unanswered(file)) => {
                engines.replay.as_ref().map(|it| it.keep_prompt(name, &prompt())).transpose()?;
                self.heard().unanswered.push(file);
                Err(LACKS_REPLIES.into())
            }
            Err(Fault::Failed(why) | Fault::OutOfBudget(why)) => Err(why),
        })
    }

    fn heard(&self) -> MutexGuard<'_, Report> {
        self.heard.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
