//! The log that `REGREEN_LOG` turns on: where the time goes.

use std::fmt::Arguments;

/// Does `work` in a `tracing` span, whose end the log shows with its duration.
pub fn timed<T>(what: Arguments, work: impl FnOnce() -> T) -> T {
    tracing::debug_span!(target: "regreen", parent: None, "step", "{what}").in_scope(work)
}
