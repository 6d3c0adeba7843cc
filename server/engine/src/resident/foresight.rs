//! A patch that is shown before its repair has begun.

use regreen_audit::Gate;
use regreen_backend::Backend;
use regreen_search::Candidate;

use crate::explain::own_test;
use crate::history::Memory;
use crate::report::{BlastRadius, Patch};
use crate::request::Request;

/// A test that the latest save seems to break, and a provisional patch for it.
pub struct Foresight {
    pub test: String,
    /// The names by which its file's text nests it, if it is found there.
    pub path: Option<Vec<String>>,
    pub patch: Patch,
}

impl Foresight {
    /// `None` for a patch that a person has rejected. `so_far` says what speaks for it.
    pub(super) fn new(
        test: &str,
        candidate: &Candidate,
        so_far: &str,
        backend: &dyn Backend,
        request: &Request,
    ) -> Option<Self> {
        if Memory::open(request).has_rejected(candidate) {
            return None;
        }
        let gates = vec![Gate::skipped("suite", format!("not finished yet; {so_far}"))];
        let mut patch = Patch::new(backend, candidate, gates, BlastRadius::default()).ok()?;
        patch.is_provisional = true;
        Some(Self { test: test.into(), path: own_test(backend, test).map(|(_, item)| item.path), patch })
    }
}
