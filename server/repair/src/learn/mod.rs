//! Learning a project's rules from the cases that a person approves, and holding patches to them.

mod aim;
mod answers;
mod archive;
mod correction;
mod curate;
mod review;
mod rules;
mod shelf;

pub(crate) use aim::Aimed;
pub use answers::Answer;
pub use archive::Archive;
pub use curate::Curation;
pub use review::Review;
pub use rules::doubts_about;
pub(crate) use rules::{Rules, ids};
pub use shelf::{Conflict, KeptCase, Shelf, read_sketch};
