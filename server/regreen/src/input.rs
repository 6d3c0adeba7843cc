//! What a person types, and a patch from a file or a pipe.

use std::io::{IsTerminal, Read};
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use regreen_core::{Cancel, Error, Result};

use crate::output::print;

pub fn is_attended() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

/// Reads a line. Ctrl-C only sets a flag, which a blocked read would never see.
pub fn prompt(words: &str, cancel: &Cancel) -> Result<String> {
    print(&format!("{words} "));
    let (sender, receiver) = channel();
    std::thread::spawn(move || sender.send(std::io::stdin().lines().next()));
    loop {
        match receiver.recv_timeout(Duration::from_millis(50)) {
            Err(RecvTimeoutError::Timeout) => cancel.check()?,
            line => return Ok(line.ok().flatten().and_then(Result::ok).unwrap_or_default()),
        }
    }
}

/// Enough to tell that a diff is too large.
const MOST_BYTES: u64 = 32 << 20;

/// `-` is standard input.
pub fn read_patch(file: &Path) -> Result<Vec<u8>> {
    let mut diff = Vec::new();
    let read = match file.to_str() {
        Some("-") => std::io::stdin().take(MOST_BYTES).read_to_end(&mut diff),
        _ => std::fs::File::open(file).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut diff)),
    };
    read.map(|_| diff).map_err(Error::io("read", file))
}
