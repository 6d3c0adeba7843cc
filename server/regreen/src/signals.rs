//! Ctrl-C.

use regreen_core::Cancel;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::answer::INTERRUPTED;

/// A first signal cancels the work. A second ends regreen at once, and its watchdogs end the rest.
pub fn on_signals() -> Cancel {
    let cancel = Cancel::default();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Without a handler the signal still ends regreen, only less politely.
        let _ = signal_hook::flag::register_conditional_shutdown(signal, INTERRUPTED.into(), cancel.flag());
        let _ = signal_hook::flag::register(signal, cancel.flag());
    }
    cancel
}
