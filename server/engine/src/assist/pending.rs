//! The questions that are out with models and agents. The search runs while they are awaited.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use regreen_core::{Cancel, Result};
use regreen_model::{Fault, Reply, Role};

use super::context::PromptContext;
use super::tools;
use crate::gate::Verifier;
use crate::models::{Errand, Exchange, ModelClient, ToolCall, ToolLink};
use crate::progress::Stage;
use crate::rounds::Rounds;
use crate::scheduler::Background;
use crate::screen::Pause;

const POLL: Duration = Duration::from_millis(5);
const TELL_EVERY: Duration = Duration::from_millis(250);
/// Once a patch has come, the other replies have twice the time that it took, and at least this long.
const LEAST_GRACE: Duration = Duration::from_secs(10);

/// Whatever is still being asked when this is dropped is cancelled.
pub(super) struct PendingReplies {
    client: Arc<ModelClient>,
    exchange: Arc<Exchange>,
    /// Dropped before the agent's thread is waited for, which may be waiting for an answer.
    calls: Receiver<ToolCall>,
    caller: Sender<ToolCall>,
    out: Vec<Sent>,
    /// Its signal is set when something has come back.
    pause: Pause,
    cancel: Cancel,
    /// Something was sent since replies were last gathered.
    has_sent: bool,
}

/// Replies are taken in this order, whichever comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Asker {
    Spec,
    Lane(usize),
    View(usize),
}

struct Sent {
    asker: Asker,
    errand: Arc<Errand>,
    is_back: Arc<AtomicBool>,
    reply: Background<Result<Reply, Fault>>,
}

pub(super) struct Arrival {
    pub asker: Asker,
    pub errand: Arc<Errand>,
    /// Without one, the transcript already says why.
    pub reply: Option<Reply>,
}

impl PendingReplies {
    pub fn new(verifier: &Verifier, deadline: Instant) -> Self {
        let (caller, calls) = channel();
        Self {
            client: Arc::clone(&verifier.models),
            exchange: Arc::new(verifier.models.until(deadline)),
            calls,
            caller,
            out: Vec::new(),
            pause: Pause::at(deadline),
            cancel: verifier.request.cancel.child(),
            has_sent: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.out.is_empty()
    }

    pub fn awaits(&self, asker: Asker) -> bool {
        self.out.iter().any(|sent| sent.asker == asker)
    }

    /// Whether the server of a role's model takes one more request.
    pub fn has_room_for(&self, role: Role) -> bool {
        let models = &self.client.engines.models;
        let Some(model) = models.get(&role) else { return true };
        let asked = self.out.iter().filter_map(|sent| models.get(&sent.errand.role()?));
        asked.filter(|it| it.server() == model.server()).count() < model.parallel
    }

    /// For an agent's task.
    pub fn tools(&self) -> ToolLink {
        ToolLink { calls: self.caller.clone(), signal: Arc::clone(&self.pause.signal) }
    }

    pub fn send(&mut self, asker: Asker, errand: Errand) {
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
        self.out.push(Sent { asker, errand, is_back, reply });
        self.has_sent = true;
    }

    /// Waits for one round trip. What takes far longer than the rest stays out, for the next.
    /// Empty if nothing is out, or the search has made the replies needless.
    pub fn gather(&mut self, rounds: &mut Rounds, context: &PromptContext) -> Result<Vec<Arrival>> {
        let (began, mut end_of_grace) = (Instant::now(), None);
        while !self.is_empty() && !is_needless(rounds) {
            self.cancel.check()?;
            self.pause.signal.store(false, Ordering::SeqCst);
            for call in self.calls.try_iter() {
                tools::answer(call, rounds, context)?;
            }
            let (back, away): (Vec<&Sent>, Vec<&Sent>) = self.out.iter().partition(|it| it.is_back());
            if end_of_grace.is_none() && back.iter().any(|it| it.has_a_patch()) {
                end_of_grace = Some(Instant::now() + LEAST_GRACE.max(2 * began.elapsed()));
            }
            let awaits_a_model = away.iter().any(|it| it.errand.role().is_some());
            if !back.is_empty() && (!awaits_a_model || end_of_grace.is_some_and(|it| Instant::now() >= it)) {
                return self.receive_what_is_back();
            }
            let is_a_fixers = |it: &&&Sent| it.errand.role() == Some(Role::Fixer);
            let awaited =
                self.progress(away.iter().find(is_a_fixers).unwrap_or(&away[0]).errand.recipient(), rounds);
            if rounds.can_search() && Instant::now() < self.exchange.deadline {
                let (at, signal) = (end_of_grace.or(self.pause.at), Arc::clone(&self.pause.signal));
                rounds.search(&Pause { at, signal, awaited: Some(Arc::new(awaited)) })?;
            } else {
                rounds.stage(awaited());
                self.idle();
            }
        }
        Ok(Vec::new())
    }

    fn progress(&self, role: &'static str, rounds: &Rounds) -> impl Fn() -> Stage + use<> {
        let (client, deadline) = (Arc::clone(&self.client), self.exchange.deadline);
        let budget = client.engines.budget(rounds.verifier.backend.settings());
        move || {
            let left = deadline.saturating_duration_since(Instant::now());
            let spent = 1.0 - left.as_secs_f32() / budget.as_secs_f32();
            Stage::Ask { role, spent, progress: client.progress_of(role) }
        }
    }

    fn idle(&self) {
        let until = Instant::now() + TELL_EVERY;
        while !self.pause.signal.load(Ordering::SeqCst)
            && !self.cancel.is_cancelled()
            && Instant::now() < until
        {
            std::thread::sleep(POLL);
        }
    }

    fn receive_what_is_back(&mut self) -> Result<Vec<Arrival>> {
        let mut back = Vec::from_iter(self.out.extract_if(.., |it| it.is_back()));
        back.sort_by_key(|sent| sent.asker);
        let mut arrivals = Vec::new();
        for Sent { asker, errand, reply, .. } in back {
            let reply = self.client.receive(&self.exchange, &errand, reply.into_result())?;
            let reply = reply.map_err(|why| self.client.note_an_obstacle(why)).ok();
            arrivals.push(Arrival { asker, errand, reply });
        }
        if std::mem::take(&mut self.has_sent) && arrivals.iter().any(|it| it.reply.is_some()) {
            self.client.count_a_round_trip();
        }
        Ok(arrivals)
    }
}

impl Sent {
    fn is_back(&self) -> bool {
        self.is_back.load(Ordering::SeqCst) || self.reply.is_done()
    }

    fn has_a_patch(&self) -> bool {
        matches!(self.asker, Asker::Lane(_)) && self.reply.wait().is_ok()
    }
}

impl Drop for PendingReplies {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

fn is_needless(rounds: &Rounds) -> bool {
    let is_the_searchs = rounds.verifier.survivors.best().is_some_and(|best| best.replies == 0);
    rounds.is_flaky() || (is_the_searchs && !rounds.verifier.request.engines.more && rounds.is_confirmed())
}
