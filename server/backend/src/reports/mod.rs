//! Reading what runners of many languages write: JUnit XML, LCOV, and the paths in a failure's text.

pub mod junit;
pub mod lcov;
mod paths;

use regreen_core::Lines;

pub use paths::Paths;

/// Coverage, by a test's name. That of the whole suite has the empty name.
pub type Coverage = std::collections::BTreeMap<String, Lines>;
