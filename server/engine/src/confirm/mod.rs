//! Whether a patch that has passed every gate is a repair, or only a guess.

mod backing;
mod circumstances;
mod confidence;
mod contrast;
mod doubt;
mod examination;
mod oracle;
mod poll;
mod proof;
mod question;
mod rows;
mod verdict;
mod vote;

pub(crate) use backing::Backing;
pub(crate) use circumstances::picks_at_a_commit;
pub(crate) use confidence::confidence_in_the_best;
pub(crate) use examination::{Examination, Objection};
pub(crate) use oracle::Oracle;
pub(crate) use poll::{Likeness, Poll};
pub(crate) use rows::rows_for;
pub(crate) use verdict::{Election, Verdict, confirm};
pub(crate) use vote::{Tally, Voter};
