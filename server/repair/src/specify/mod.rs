//! Stating what the code should do, verifying that, and holding patches to it.

mod architect;
mod authored;
mod cases;
mod check;
mod commands;
mod coverage;
mod engineer;
mod gate;
mod matrix;
mod oracle;
mod reference;
mod specs;
mod written;

pub(crate) use authored::{Authored, Review};
pub(crate) use cases::Cases;
pub use commands::{SpecFile, approve, check, export, vetoes};
pub(crate) use engineer::{Tried, files_of as files_of_scenarios};
pub(crate) use gate::{SpecGate, SpecVerdict};
pub(crate) use matrix::{Failed, as_a_test, try_wrong};
pub(crate) use oracle::{Oracle, extra_time};
pub(crate) use reference::Reference;
pub(crate) use specs::{AWAITED_REVISIONS, Specs};
pub(crate) use written::{Feature, features, utf8};
