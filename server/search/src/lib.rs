//! Candidates without a model: templates, synthesis, history and two edits, as one stream, best first.
//! Nothing here runs a test; the caller screens each candidate and reports back.

mod candidate;
mod evidence;
mod history;
mod manner;
mod mutants;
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

pub use candidate::{Age, Candidate, Family, FileEdits};
pub use evidence::{Anchor, Evidence};
pub use history::{PastVersion, edits_towards, joined_words, tokens, ways_back, whole_words};
pub use manner::Manner;
pub use mutants::{Mistakes, mutants_of};
pub use queue::{Search, Work};
pub use source::{Location, Source};
pub use synthesis::Probe;
