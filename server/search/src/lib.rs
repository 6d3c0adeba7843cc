//! Candidates without a model: templates, synthesis, history and two edits, as one stream, best first.
//! Nothing here runs a test; the caller screens each candidate and reports back.

mod candidate;
mod declared;
mod evidence;
mod history;
mod names;
mod predicates;
mod proposals;
mod queue;
mod scope;
mod siblings;
mod site;
mod smells;
mod source;
mod summary;
mod synthesis;
mod templates;

pub use candidate::{Candidate, Family, FileEdits};
pub use evidence::{Anchor, Evidence};
pub use history::{Age, PastVersion};
pub use queue::{Location, Search, Work};
pub use source::Source;
pub use synthesis::Probe;
