//! What regreen remembers of its runs, and writing and taking back their patches.

mod applying;
mod memory;

pub use applying::{apply, apply_run, undo};
pub(crate) use memory::Memory;
pub use memory::{note_rejected, note_taken, note_taken_back};
