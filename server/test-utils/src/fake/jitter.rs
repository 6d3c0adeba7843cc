//! What a loaded machine does to a backend.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use regreen_core::locked;

/// The default does nothing.
#[derive(Clone, Default)]
pub(super) struct Jitter(Option<Arc<Mutex<Rng>>>);

impl Jitter {
    pub fn seeded(seed: u64) -> Self {
        Self(Some(Arc::new(Mutex::new(Rng::with_seed(seed)))))
    }

    pub fn pause(&self) {
        if let Some(random) = &self.0 {
            let length = Duration::from_micros(locked(random).u64(..2000));
            std::thread::sleep(length);
        }
    }

    /// How many of a batch's candidates get a verdict. The first always does.
    pub fn part_of(&self, count: usize) -> usize {
        match &self.0 {
            Some(random) if count > 1 => locked(random).usize(1..=count),
            _ => count,
        }
    }
}
