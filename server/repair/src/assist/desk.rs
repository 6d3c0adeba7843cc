//! The questions that are out with models and agents. The search runs while they are awaited.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use regreen_model::{Fault, Models, Question, Reply, Role};
use regreen_trial::{Cancel, Error, Lab, Result};

use super::agent::{self, Task};
use super::privacy::Privacy;
use crate::rounds::Rounds;
use crate::{Attempt, Report, Request, Stage};

pub(super) const LACKS_REPLIES: &str =
    "The replay lacks replies. Write each beside its prompt as NAME.reply.md, and run it again.";
const POLL: Duration = Duration::from_millis(5);

pub(super) struct Desk<'s, 'e> {
    scope: &'s Scope<'s, 'e>,
    lab: &'e Lab,
    request: &'e Request,
    models: &'e Models<'e>,
    privacy: &'e Privacy,
    deadline: Instant,
    queue: VecDeque<(usize, Errand)>,
    out: Vec<Out<'s>>,
    /// Set when something has come back.
    bell: Arc<AtomicBool>,
    cancel: Cancel,
    /// A replay lacks a reply that the spec rests on, so the prompts that hold the spec are not final.
    awaits_a_spec: bool,
}

enum Errand {
    Model(Question),
    Agent(Task),
}

struct Out<'s> {
    lane: usize,
    attempt: Attempt,
    is_back: Arc<AtomicBool>,
    thread: ScopedJoinHandle<'s, Result<Reply, Fault>>,
}

pub(super) struct Arrival {
    pub lane: usize,
    pub attempt: Attempt,
    /// Without one, the report already says why.
    pub reply: Option<Reply>,
}

impl<'s, 'e> Desk<'s, 'e> {
    pub fn new(
        scope: &'s Scope<'s, 'e>,
        lab: &'e Lab,
        request: &'e Request,
        models: &'e Models<'e>,
        privacy: &'e Privacy,
        deadline: Instant,
    ) -> Self {
        let ((queue, out, bell), cancel) = (Default::default(), request.cancel.child());
        Self {
            scope,
            lab,
            request,
            models,
            privacy,
            deadline,
            queue,
            out,
            bell,
            cancel,
            awaits_a_spec: false,
        }
    }

    pub fn ask(&mut self, lane: usize, question: Question) {
        self.queue.push_back((lane, Errand::Model(question)));
    }

    pub fn send_the_agent(&mut self, lane: usize, task: Task) {
        self.queue.push_front((lane, Errand::Agent(task)));
    }

    pub fn is_idle(&self) -> bool {
        self.queue.is_empty() && self.out.is_empty()
    }

    /// All that has come back, in the order of the lanes. Empty if nothing is out, or nothing more is needed.
    pub fn wait(&mut self, rounds: &mut Rounds, report: &mut Report) -> Result<Vec<Arrival>> {
        while !self.is_idle() && !self.is_settled(rounds) {
            self.request.cancel.check()?;
            let mut back = self.start();
            self.bell.store(false, Ordering::SeqCst);
            let is_back = |out: &mut Out| out.is_back.load(Ordering::SeqCst) || out.thread.is_finished();
            back.extend(
                self.out
                    .extract_if(.., is_back)
                    .map(|out| (out.lane, out.attempt, crate::joined(out.thread))),
            );
            if !back.is_empty() {
                back.sort_by_key(|(lane, ..)| *lane);
                return back
                    .into_iter()
                    .map(|(lane, attempt, reply)| self.receive(lane, attempt, reply, report))
                    .collect();
            }
            if rounds.can_search() && Instant::now() < self.deadline {
                rounds.search(Some(self.deadline), &self.bell, report)?;
            } else {
                let budget = self.request.engines.budget(&self.request.workspace.settings);
                let left = self.deadline.saturating_duration_since(Instant::now());
                let spent = 1.0 - left.as_secs_f32() / budget.as_secs_f32();
                rounds.progress.stage(Stage::Ask { role: self.out[0].attempt.role, spent });
                let until = Instant::now() + Duration::from_millis(500);
                while !self.bell.load(Ordering::SeqCst)
                    && !self.cancel.is_cancelled()
                    && Instant::now() < until
                {
                    std::thread::sleep(POLL);
                }
            }
        }
        Ok(Vec::new())
    }

    /// Whether no answer could improve on what there is.
    fn is_settled(&self, rounds: &Rounds) -> bool {
        let is_flawless = rounds.jury.survivors.best().is_some_and(|best| best.misses == 0);
        rounds.is_flaky() || (is_flawless && !rounds.jury.wants_more)
    }

    /// Sends off as much of the queue as the servers take at once. A replay answers on the spot.
    fn start(&mut self) -> Vec<(usize, Attempt, Result<Reply, Fault>)> {
        let (engines, mut replayed) = (&self.request.engines, Vec::new());
        let has_room = |out: &[Out], role: Role| {
            let asked = out.iter().filter(|out| out.attempt.role == role.name()).count();
            engines.models.get(&role).is_none_or(|model| asked < model.parallel)
        };
        while let Some((lane, errand)) = self.queue.pop_front_if(|(_, errand)| match errand {
            Errand::Model(question) => has_room(&self.out, question.role),
            Errand::Agent(_) => true,
        }) {
            let (name, role) = match &errand {
                Errand::Model(question) => (question.name.clone(), question.role.name()),
                Errand::Agent(task) => (task.name.clone(), "agent"),
            };
            let attempt = Attempt { name, role, by: None, outcome: String::new() };
            if let Some(recording) = &engines.replay {
                let (reply, text) = match &errand {
                    Errand::Model(question) => {
                        (self.models.replay(question, recording), self.models.show(question))
                    }
                    Errand::Agent(task) => {
                        (recording.reply_to(&task.name, task.text.clone()), task.text.clone())
                    }
                };
                let reply = match reply {
                    Err(Fault::Unanswered(_)) if self.awaits_a_spec => Err(Fault::Cancelled),
                    Err(Fault::Unanswered(file)) => match recording.keep_prompt(&attempt.name, &text) {
                        Ok(()) => Err(Fault::Unanswered(file)),
                        Err(error) => {
                            Err(Fault::Failed(format!("{} has no reply yet. {error}", attempt.name)))
                        }
                    },
                    other => other,
                };
                replayed.push((lane, attempt, reply));
                continue;
            }
            let Self { lab, models, privacy, deadline, .. } = *self;
            let (is_back, bell, cancel) =
                (Arc::<AtomicBool>::default(), Arc::clone(&self.bell), self.cancel.clone());
            let flags = [Arc::clone(&is_back), bell];
            let thread = self.scope.spawn(move || {
                let reply = match (errand, &engines.agent) {
                    (Errand::Model(question), _) => models.ask(&question, &cancel),
                    (Errand::Agent(task), Some(agent)) => {
                        agent::run(lab, agent, task, privacy, deadline, &cancel)
                    }
                    (Errand::Agent(_), None) => Err(Fault::Cancelled),
                };
                flags.iter().for_each(|flag| flag.store(true, Ordering::SeqCst));
                reply
            });
            self.out.push(Out { lane, attempt, is_back, thread });
        }
        replayed
    }

    /// Only what is received is recorded, so that a replay sees no reply that came too late to count.
    fn receive(
        &mut self,
        lane: usize,
        mut attempt: Attempt,
        reply: Result<Reply, Fault>,
        report: &mut Report,
    ) -> Result<Arrival> {
        let obstacle = match &reply {
            Ok(reply) => {
                report.stats.agent_runs += usize::from(attempt.role == "agent");
                attempt.by = Some(reply.author.clone());
                let kept = self.request.engines.record.as_ref().map(|it| it.keep(&attempt.name, reply));
                kept.and_then(Result::err).into_iter().for_each(|error| report.note(error.to_string()));
                None
            }
            Err(Fault::Cancelled) if self.request.cancel.is_cancelled() => return Err(Error::Cancelled),
            Err(Fault::Cancelled) => None,
            Err(Fault::Unanswered(file)) => {
                self.awaits_a_spec |= attempt.role != Role::Fixer.name() && attempt.role != "agent";
                report.unanswered.push(file.clone());
                Some(LACKS_REPLIES.into())
            }
            Err(Fault::Failed(why) | Fault::OutOfBudget(why)) => Some(why.clone()),
        };
        if let Some(obstacle) = obstacle {
            report.note(obstacle.clone());
            report.obstacle = Some(obstacle);
        }
        Ok(Arrival { lane, attempt, reply: reply.ok() })
    }
}

impl Drop for Desk<'_, '_> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}
