//! A command's result, and its exit status.

use regreen_api::{Outcome, Report};
use serde_json::Value as Json;

pub const COULD_NOT_RUN: u8 = 2;

pub const INTERRUPTED: u8 = 130;

/// A command's result, for a person and for a program.
pub struct Answer {
    pub text: String,
    pub json: Json,
    pub status: u8,
}

pub fn status_of(report: &Report) -> u8 {
    u8::from(matches!(
        report.outcome,
        Outcome::NotRepaired | Outcome::Unconfirmed | Outcome::Outdated | Outcome::Flaky | Outcome::Rejected
    ))
}
