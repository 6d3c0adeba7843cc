//! A test, or a group of tests, as the syntax shows it.

use std::ops::{Range, RangeInclusive};

/// A test, or a group of tests such as a class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestItem {
    /// The names of the groups around it, then its own.
    pub path: Vec<String>,
    /// Counted from 1, decorators included.
    pub lines: RangeInclusive<u32>,
    /// Its bytes, decorators included.
    pub range: Range<usize>,
    pub name_range: Range<usize>,
    pub name_line: u32,
    pub is_group: bool,
    /// It has instances, whose names are made at run time.
    pub is_parametrised: bool,
}
