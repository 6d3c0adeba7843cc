//! From bytes to lines and columns.

use std::cell::Cell;

use crate::facts::Position;

pub(super) struct Lines<'t> {
    text: &'t str,
    starts: Vec<u32>,
    is_ascii: bool,
    /// Most questions are about the line of the one before.
    last: Cell<usize>,
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t str) -> Self {
        let first = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        let rest = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let starts = [first].into_iter().chain(rest).map(|at| at as u32).chain([u32::MAX]).collect();
        Self { text, starts, is_ascii: text.is_ascii(), last: Cell::new(1) }
    }

    /// From 1.
    pub fn line(&self, byte: u32) -> u32 {
        let last = self.last.get();
        if !(self.starts[last - 1]..self.starts[last]).contains(&byte) {
            self.last.set(self.starts.partition_point(|&start| start <= byte).max(1));
        }
        self.last.get() as u32
    }

    pub fn position(&self, byte: u32) -> Position {
        let line = self.line(byte);
        let before =
            self.text.get(self.starts[line as usize - 1] as usize..byte as usize).unwrap_or_default();
        Position {
            line,
            column: 1 + if self.is_ascii { before.len() } else { before.chars().count() } as u32,
        }
    }
}
