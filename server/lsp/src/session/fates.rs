//! What the history is yet to hear of patches. It waits for no client, so an editor that quits loses none of it.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};

use regreen_api::{note_taken, note_taken_back};
use regreen_core::{locked, state_folder};

use crate::repairs::{Effect, Offer};

enum Fate {
    Taken,
    TakenBack,
}

pub struct Fates {
    sender: Sender<(Fate, Offer)>,
    /// Locked for as long as any are being written.
    unwritten: Mutex<Receiver<(Fate, Offer)>>,
}

impl Fates {
    pub fn new() -> Self {
        let (sender, receiver) = channel();
        Self { sender, unwritten: Mutex::new(receiver) }
    }

    pub fn gather(&self, effects: &[Effect]) {
        for effect in effects {
            let _ = match effect {
                Effect::NoteTaken(offer) => self.sender.send((Fate::Taken, offer.clone())),
                Effect::NoteTakenBack(offer) => self.sender.send((Fate::TakenBack, offer.clone())),
                _ => continue,
            };
        }
    }

    /// Blocks until all that were gathered are written.
    pub fn write(&self) {
        for (fate, Offer { run, project, patch, targets, .. }) in locked(&self.unwritten).try_iter() {
            let Some(run) = run else { continue };
            // The patch is where the user wants it, whether or not the history hears of that.
            let _ = match fate {
                Fate::Taken => note_taken(&state_folder(), &project.root, run, &patch),
                Fate::TakenBack => note_taken_back(&state_folder(), &project.root, run, &targets),
            };
        }
    }
}
