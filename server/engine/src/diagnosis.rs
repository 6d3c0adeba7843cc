//! What the first stages have found, as the later ones take it.

use crate::explain::Cause;
use crate::localize::Suspects;
use crate::reproduce::Red;
use crate::snapshot::Project;

pub(crate) const NO_SUSPECTS: &str = "The failing test runs no source that regreen may patch: the fault is in the test itself, in a \
     protected file, or in a program that the test does not name.";

/// A failure that is reproduced, explained and localized.
pub(crate) struct Diagnosis<'r> {
    pub project: Project<'r>,
    pub red: Red,
    pub cause: Cause,
    pub suspects: Suspects,
}
