//! A project's rules as text: the sketch, cases, known-wrong patches and the regression set. Nothing here reads a
//! file or runs a test.

mod blocks;
mod breaches;
mod case;
mod clause;
mod conflicts;
mod curation;
mod revision;
mod scope;
mod wrong;

pub use breaches::{breaches, touched};
pub use case::{CASES, Case, CaseStatus, Stamp};
pub use clause::{Clause, SKETCH, Shape, Sketch};
pub use conflicts::{conflicts, is_plain_data, missing_field};
pub use curation::cover;
pub use revision::Revision;
pub use scope::Scope;
pub use wrong::{WRONG, WrongPatch};
