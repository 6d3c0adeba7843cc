//! Whether a patch that has passed every gate is a repair, or only a guess.

mod confidence;
mod oracle;
mod outdated;
mod poll;
mod question;
mod verdict;
mod vote;

pub(crate) use confidence::confidence_in_the_best;
pub(crate) use oracle::Oracle;
pub(crate) use outdated::looks_outdated;
pub(crate) use poll::{Likeness, Poll};
pub(crate) use verdict::{Election, Verdict, confirm};
pub(crate) use vote::{Tally, Voter};
