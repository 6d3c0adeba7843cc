//! The questions that are out with models and agents. The search runs while they are awaited.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use regreen_core::{Cancel, Result};
use regreen_model::{Fault, Reply, Role};

use crate::gate::Verifier;
use crate::models::{Errand, Exchange, ModelClient};
use crate::progress::Stage;
use crate::rounds::Rounds;
use crate::scheduler::Background;
use crate::screen::Pause;

const POLL: Duration = Duration::from_millis(5);
const TELL_EVERY: Duration = Duration::from_millis(500);

/// Whatever is still being asked when this is dropped is cancelled.
pub(super) struct PendingReplies {
    client: Arc<ModelClient>,
    exchange: Arc<Exchange>,
    queue: VecDeque<(usize, Errand)>,
    out: Vec<Sent>,
    /// Its signal is set when something has come back.
    pause: Pause,
    cancel: Cancel,
    /// A replay lacks a reply that the spec rests on, so the prompts that hold the spec are not final.
    awaits_a_spec: bool,
}

struct Sent {
    lane: usize,
    errand: Arc<Errand>,
    is_back: Arc<AtomicBool>,
    reply: Background<Result<Reply, Fault>>,
}

pub(super) struct Arrival {
    pub lane: usize,
    pub errand: Arc<Errand>,
    /// Without one, the transcript already says why.
    pub reply: Option<Reply>,
}

impl PendingReplies {
    pub fn new(verifier: &Verifier, deadline: Instant) -> Self {
        Self {
            client: Arc::clone(&verifier.models),
            exchange: Arc::new(verifier.models.until(deadline)),
            queue: VecDeque::new(),
            out: Vec::new(),
            pause: Pause::at(deadline),
            cancel: verifier.request.cancel.child(),
            awaits_a_spec: false,
        }
    }

    /// The agent takes the longest, so it goes first.
    pub fn send(&mut self, lane: usize, errand: Errand) {
        match errand {
            Errand::Model(_) => self.queue.push_back((lane, errand)),
            Errand::Agent(_) => self.queue.push_front((lane, errand)),
        }
    }

    /// All that has come back, in the order of the lanes. Empty if nothing is out, or nothing more is needed.
    pub fn wait(&mut self, rounds: &mut Rounds) -> Result<Vec<Arrival>> {
        while self.expects_a_reply() && !is_settled(rounds) {
            self.cancel.check()?;
            self.start();
            self.pause.signal.store(false, Ordering::SeqCst);
            let is_back = |sent: &mut Sent| sent.is_back.load(Ordering::SeqCst) || sent.reply.is_done();
            let mut back: Vec<Sent> = self.out.extract_if(.., is_back).collect();
            if !back.is_empty() {
                back.sort_by_key(|sent| sent.lane);
                return back.into_iter().map(|sent| self.receive(sent)).collect();
            }
            if rounds.can_search() && Instant::now() < self.exchange.deadline {
                rounds.search(&self.pause)?;
            } else {
                self.idle(rounds);
            }
        }
        Ok(Vec::new())
    }

    fn expects_a_reply(&self) -> bool {
        !self.queue.is_empty() || !self.out.is_empty()
    }

    fn idle(&self, rounds: &Rounds) {
        let budget = self.client.engines.budget(rounds.verifier.backend.settings());
        let left = self.exchange.deadline.saturating_duration_since(Instant::now());
        rounds.stage(Stage::Ask {
            role: self.out[0].errand.recipient(),
            spent: 1.0 - left.as_secs_f32() / budget.as_secs_f32(),
        });
        let until = Instant::now() + TELL_EVERY;
        while !self.pause.signal.load(Ordering::SeqCst)
            && !self.cancel.is_cancelled()
            && Instant::now() < until
        {
            std::thread::sleep(POLL);
        }
    }

    /// Sends off as much of the queue as the servers take at once.
    fn start(&mut self) {
        while self.queue.front().is_some_and(|(_, errand)| self.has_room_for(errand)) {
            let Some((lane, errand)) = self.queue.pop_front() else { break };
            let (errand, is_back) = (Arc::new(errand), Arc::<AtomicBool>::default());
            let reply = Background::start({
                let (client, exchange, errand) =
                    (Arc::clone(&self.client), Arc::clone(&self.exchange), Arc::clone(&errand));
                let (cancel, flags) =
                    (self.cancel.clone(), [Arc::clone(&is_back), Arc::clone(&self.pause.signal)]);
                move || {
                    let reply = client.send(&exchange, &errand, &cancel);
                    flags.iter().for_each(|flag| flag.store(true, Ordering::SeqCst));
                    reply
                }
            });
            // A replay must take the same course in every run.
            if self.client.engines.replay.is_some() {
                reply.wait();
            }
            self.out.push(Sent { lane, errand, is_back, reply });
        }
    }

    fn has_room_for(&self, errand: &Errand) -> bool {
        let engines = &self.client.engines;
        let asked = self.out.iter().filter(|sent| sent.errand.role() == errand.role()).count();
        let model = errand.role().and_then(|role| engines.models.get(&role));
        engines.replay.is_some() || model.is_none_or(|model| asked < model.parallel)
    }

    fn receive(&mut self, Sent { lane, errand, reply, .. }: Sent) -> Result<Arrival> {
        let reply = reply.into_result();
        let is_unanswered = matches!(reply, Err(Fault::Unanswered(_)));
        if matches!(reply, Err(Fault::Cancelled)) || (is_unanswered && self.awaits_a_spec) {
            self.cancel.check()?;
            return Ok(Arrival { lane, errand, reply: None });
        }
        self.awaits_a_spec |= is_unanswered && errand.role().is_some_and(|role| role != Role::Fixer);
        let reply = self.client.receive(&self.exchange, &errand, reply)?;
        Ok(Arrival { lane, errand, reply: reply.map_err(|why| self.client.note_an_obstacle(why)).ok() })
    }
}

impl Drop for PendingReplies {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// Whether no answer could improve on what there is.
fn is_settled(rounds: &Rounds) -> bool {
    let is_flawless = rounds.verifier.survivors.best().is_some_and(|best| best.misses == 0);
    rounds.is_flaky() || (is_flawless && !rounds.verifier.wants_more)
}
