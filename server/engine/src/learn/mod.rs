//! Learning a project's rules from the cases that a person approves.

mod answers;
mod archive;
mod correction;
mod curate;
mod review;

pub use answers::Answer;
pub use archive::Archive;
pub use curate::Curation;
pub use review::Review;
