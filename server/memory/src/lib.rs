//! What regreen remembers of a project between runs, in one SQLite file of the user's. Nothing here runs a test.

mod experience;
mod runs;
mod store;

pub use experience::{Experience, Mistake};
pub use runs::{Applied, Fate, KeptGate, KeptPatch, Run};
pub use store::History;
