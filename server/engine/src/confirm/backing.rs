//! Agreement between sources that have not seen each other's work: the search, each reply, and the Architect's spec.

use regreen_core::counted;

use super::doubt::{Doubt, Suspicion};

/// What stands behind the best patch, besides its own examination.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Backing {
    /// How many replies are it, or behave like it.
    pub replies: usize,
    /// The search has come to it too, and some reply did without being shown that.
    pub has_the_search: bool,
    /// How many scenarios of the model's spec it mends that no test has, if it fails none.
    pub scenarios: usize,
}

impl Backing {
    /// Among the search's many accidents, some pass one scenario more.
    pub fn is_independent(self) -> bool {
        self.has_the_search || self.replies + self.scenarios.min(2) > 1
    }

    /// Agreement shows that a patch is no accident, and that the results which it changes are meant to change. It
    /// does not make up for a failure that remains, a passing test's own result, or most of the results near it.
    pub fn outweighs(self, doubt: &Doubt) -> bool {
        match doubt.kind {
            Suspicion::Luck { .. } => self.is_independent(),
            Suspicion::Strays { is_sweeping: false } => self.is_independent() && self.replies > 0,
            _ => false,
        }
    }

    /// In clauses.
    pub(super) fn reasons(self) -> Vec<String> {
        let mut reasons = Vec::new();
        if self.has_the_search {
            reasons.push("the search and a model came to it independently".into());
        }
        if self.scenarios > 0 {
            reasons.push(format!(
                "it meets the model's spec, and mends {} there",
                counted(self.scenarios, "scenario")
            ));
        }
        reasons
    }
}
