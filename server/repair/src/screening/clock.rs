//! The budget, and when a round of screening has gone on long enough.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const MOST_EXTENSIONS: u32 = 8;
const MOST_PASSERS: usize = 12;

pub(super) struct Clock {
    pub began: Instant,
    first_pass: Option<Instant>,
    extensions: u32,
    /// How long a round goes on after its first pass.
    linger: Duration,
    /// The longest that this round may take, whatever is left of the budget.
    most: Duration,
    /// Ends the round when it is set.
    pause: Arc<AtomicBool>,
    budget: Duration,
    left: Duration,
}

impl Clock {
    /// `startup` is the runner's.
    pub fn new(budget: Duration, startup: Duration) -> Self {
        Self {
            began: Instant::now(),
            first_pass: None,
            extensions: 0,
            linger: startup / 3,
            most: budget,
            pause: Arc::default(),
            budget,
            left: budget,
        }
    }

    pub fn begin_round(&mut self, most: Duration, pause: &Arc<AtomicBool>) {
        self.pause = Arc::clone(pause);
        (self.began, self.first_pass, self.extensions, self.most) = (Instant::now(), None, 0, most);
    }

    pub fn note_pass(&mut self) {
        self.first_pass.get_or_insert_with(Instant::now);
    }

    pub fn can_extend(&self) -> bool {
        self.extensions < MOST_EXTENSIONS
    }

    /// Holds the round open for one slow candidate.
    pub fn extend(&mut self) {
        self.extensions += 1;
    }

    /// While related tests stay red, a candidate that mends them too is worth a longer look.
    pub fn is_up(&self, passers: usize, mends_all: bool) -> bool {
        let linger = self.linger * (if mends_all { 1 } else { 4 } + 4 * self.extensions);
        self.first_pass.is_some_and(|first| first.elapsed() > linger)
            || passers >= MOST_PASSERS * (1 + self.extensions as usize)
            || self.began.elapsed() >= self.left
            || self.is_paused()
    }

    pub fn is_paused(&self) -> bool {
        self.began.elapsed() >= self.most || self.pause.load(Ordering::SeqCst)
    }

    /// The longest that this round can still take.
    pub fn remaining(&self) -> Duration {
        self.left.min(self.most).saturating_sub(self.began.elapsed())
    }

    /// Takes time from the budget. False once none is left.
    pub fn charge(&mut self, time: Duration) -> bool {
        self.left = self.left.saturating_sub(time);
        !self.left.is_zero()
    }

    /// The share of the budget that is spent.
    pub fn spent(&self) -> f32 {
        1.0 - self.left.saturating_sub(self.began.elapsed()).as_secs_f32() / self.budget.as_secs_f32()
    }
}
