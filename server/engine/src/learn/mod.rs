//! Learning a project's rules from the cases that a person approves.

mod answers;
mod archive;
mod correction;
mod curate;
mod review;
mod rows;

pub use answers::Answer;
pub use archive::Archive;
pub(crate) use archive::name_of_the_user;
pub use curate::Curation;
pub use review::Review;
