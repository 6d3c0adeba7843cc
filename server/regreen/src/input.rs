//! A patch from a file or a pipe.

use std::io::Read;
use std::path::Path;

use regreen_core::{Error, Result};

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
