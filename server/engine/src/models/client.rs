//! Sending one prompt or task, and keeping what came of it. All of a run's questions draw on its one budget.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use regreen_backend::Backend;
use regreen_core::{Cancel, Error, Result, locked};
use regreen_model::{Account, Fault, Models, Question, Reply, Role, Spent};

use super::agent::{AgentTask, run_the_agent};
use super::privacy::Privacy;
use crate::engines::Engines;
use crate::report::{Attempt, View};
use crate::request::Request;

pub(crate) const LACKS_REPLIES: &str =
    "The replay lacks replies. Write each beside its prompt as NAME.reply.md, and run it again.";

pub(crate) struct ModelClient {
    pub(super) backend: Arc<dyn Backend>,
    pub engines: Engines,
    cancel: Cancel,
    account: Account,
    /// Those that an agent has told of.
    agents_steps: AtomicUsize,
    privacy: OnceLock<Arc<Privacy>>,
    transcript: Mutex<Transcript>,
}

pub(crate) enum Errand {
    Model(Question),
    Agent(AgentTask),
}

/// Models that are to answer by one time. They remember what their servers have refused.
pub(crate) struct Exchange {
    pub models: Models,
    pub deadline: Instant,
}

/// What has been asked, and what came of it.
#[derive(Clone, Default)]
pub(crate) struct Transcript {
    pub attempts: Vec<Attempt>,
    /// The files of the prompts that a replay has no reply to.
    pub unanswered: Vec<PathBuf>,
    pub notes: Vec<String>,
    /// The last note that says why a model or an agent gave no answer.
    pub obstacle: Option<String>,
    pub views: Vec<View>,
    pub agent_runs: usize,
    pub round_trips: usize,
    pub spent: Spent,
}

impl Errand {
    pub fn name(&self) -> &str {
        match self {
            Self::Model(question) => &question.name,
            Self::Agent(task) => &task.name,
        }
    }

    /// `None` for the agent.
    pub fn role(&self) -> Option<Role> {
        match self {
            Self::Model(question) => Some(question.role),
            Self::Agent(_) => None,
        }
    }

    pub fn recipient(&self) -> &'static str {
        self.role().map_or("agent", Role::name)
    }
}

impl ModelClient {
    pub fn new(backend: Arc<dyn Backend>, request: &Request) -> Self {
        Self {
            backend,
            engines: request.engines.clone(),
            cancel: request.cancel.clone(),
            account: Account::default(),
            agents_steps: AtomicUsize::new(0),
            privacy: OnceLock::new(),
            transcript: Mutex::default(),
        }
    }

    pub fn privacy(&self) -> &Arc<Privacy> {
        self.privacy.get_or_init(|| Arc::new(Privacy::of(&*self.backend)))
    }

    pub fn until(&self, deadline: Instant) -> Exchange {
        Exchange {
            models: Models::new(&self.engines.config, &self.engines.models, deadline, &self.account),
            deadline,
        }
    }

    /// For a question that stands alone, and so has all of the budget.
    pub fn with_all_the_time(&self) -> Exchange {
        self.until(
            Instant::now()
                + self.engines.config.budget.max(self.backend.settings().budget.unwrap_or_default()),
        )
    }

    /// The reply, or in a sentence why there is none.
    pub fn ask(&self, exchange: &Exchange, errand: &Errand) -> Result<Result<Reply, String>> {
        self.count_a_round_trip();
        self.receive(exchange, errand, self.send(exchange, errand, &self.cancel))
    }

    /// Waits for the reply. A replay has it at once.
    pub fn send(&self, exchange: &Exchange, errand: &Errand, cancel: &Cancel) -> Result<Reply, Fault> {
        match (errand, &self.engines.replay, &self.engines.agent) {
            (Errand::Model(question), Some(recording), _) => exchange.models.replay(question, recording),
            (Errand::Model(question), None, _) => exchange.models.ask(question, cancel),
            (Errand::Agent(task), Some(recording), _) => recording.reply_to(&task.name, task.text.clone()),
            (Errand::Agent(task), None, Some(agent)) => {
                run_the_agent(agent, task, self.privacy(), &self.agents_steps, exchange.deadline, cancel)
            }
            (Errand::Agent(_), None, None) => Err(Fault::Cancelled),
        }
    }

    /// Only what is received is recorded, so that a replay sees no reply that came too late to count.
    pub fn receive(
        &self,
        exchange: &Exchange,
        errand: &Errand,
        reply: Result<Reply, Fault>,
    ) -> Result<Result<Reply, String>> {
        match reply {
            Ok(reply) => {
                locked(&self.transcript).agent_runs += usize::from(errand.role().is_none());
                if let Some(Err(error)) =
                    self.engines.record.as_ref().map(|it| it.keep(errand.name(), &reply))
                {
                    self.note(error.to_string());
                }
                Ok(Ok(reply))
            }
            Err(Fault::Cancelled) => Err(Error::Cancelled),
            Err(Fault::Unanswered(file)) => {
                let prompt = match errand {
                    Errand::Model(question) => exchange.models.show(question),
                    Errand::Agent(task) => task.text.clone(),
                };
                if let Some(Err(error)) =
                    self.engines.replay.as_ref().map(|it| it.keep_prompt(errand.name(), &prompt))
                {
                    return Ok(Err(format!("{} has no reply yet. {error}", errand.name())));
                }
                locked(&self.transcript).unanswered.push(file);
                Ok(Err(LACKS_REPLIES.into()))
            }
            Err(Fault::Failed(why) | Fault::OutOfBudget(why)) => Ok(Err(why)),
        }
    }

    /// Keeps what became of a reply.
    pub fn conclude(&self, errand: &Errand, reply: &Reply, outcome: String) {
        let (name, by) = (errand.name().into(), Some(reply.author.clone()));
        locked(&self.transcript).attempts.push(Attempt { name, role: errand.recipient(), by, outcome });
    }

    pub fn note(&self, note: String) {
        locked(&self.transcript).notes.push(note);
    }

    pub fn note_a_view(&self, view: View) {
        locked(&self.transcript).views.push(view);
    }

    pub fn count_a_round_trip(&self) {
        locked(&self.transcript).round_trips += 1;
    }

    /// The agent's steps, or the tokens that the models have written.
    pub fn progress_of(&self, recipient: &str) -> usize {
        if recipient == "agent" { self.agents_steps.load(Ordering::Relaxed) } else { self.account.written() }
    }

    pub fn note_an_obstacle(&self, why: String) {
        self.note(why.clone());
        locked(&self.transcript).obstacle = Some(why);
    }

    pub fn transcript(&self) -> Transcript {
        Transcript { spent: self.account.spent(), ..locked(&self.transcript).clone() }
    }
}
