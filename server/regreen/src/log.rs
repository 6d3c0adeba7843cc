//! The log that `REGREEN_LOG` turns on: each step with its time, on standard error.

use std::io::{self, Write};

use regreen_core::secrets::redact;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::fmt::time::Uptime;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

pub fn start() {
    if std::env::var_os("REGREEN_LOG").is_none_or(|value| value.is_empty()) {
        return;
    }
    let lines =
        tracing_subscriber::fmt::layer().with_span_events(FmtSpan::CLOSE).with_timer(Uptime::default());
    let lines = lines.with_level(false).with_target(false).with_writer(|| Redacted);
    // The libraries' own events quote whole messages, the user's text included.
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("regreen", LevelFilter::DEBUG))
        .init();
}

/// Each write is one whole line.
struct Redacted;

impl Write for Redacted {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(redact(&String::from_utf8_lossy(line)).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
