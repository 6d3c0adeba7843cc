//! What regreen remembers of a project between runs, in one SQLite file of the user's. Nothing here runs a test.

mod experience;
mod runs;
mod store;

pub use experience::Experience;
pub use runs::{Applied, Fate, KeptFile, KeptGate, KeptPatch, Mistake, Run, Splice, WhichRun};
pub use store::History;
