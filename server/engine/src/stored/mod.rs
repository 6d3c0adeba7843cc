//! Reading what people keep in `.regreen`: specs, cases, known-wrong patches and the sketch.

mod cases;
mod feature;
mod rules;

pub use cases::{Conflict, KeptCase, StoredCases, read_sketch};
pub(crate) use cases::{KeptWrong, id_of, inside};
pub(crate) use feature::{Feature, features};
pub use rules::doubts_about;
pub(crate) use rules::{Rules, ids};
