//! The way to the terminal, on which secrets are taken out. A reader that has gone away, as `head` does, is no error.

use std::io::Write;

use regreen_core::secrets::{redact, redact_json};
use serde_json::Value as Json;

pub fn print(text: &str) {
    let mut out = anstream::stdout();
    let _ = out.write_all(redact(text).as_bytes()).and_then(|()| out.flush());
}

pub fn print_json(mut value: Json) {
    redact_json(&mut value);
    let _ = writeln!(std::io::stdout(), "{value}");
}

/// A line on standard error.
pub fn tell(line: &str) {
    let _ = writeln!(anstream::stderr(), "{}", redact(line));
}
