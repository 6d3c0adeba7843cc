//! The questions that linking one file asks about the others. When an answer changes, those who asked are
//! linked again, and nobody else.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use ustr::Ustr;
use xxhash_rust::xxh3::xxh3_64;

/// A collision only costs a needless linking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(u64);

impl Key {
    /// What do the manifests say?
    pub const MANIFESTS: Self = Self(0);

    /// Is there such a file?
    pub fn path(path: &str) -> Self {
        Self(xxh3_64(path.as_bytes()))
    }

    /// Which Python modules and folders have this name?
    pub fn stem(name: Ustr) -> Self {
        Self(fingerprint((1, name)))
    }

    /// What does this file define under this name, in any scope?
    pub fn name(file: Ustr, name: Ustr) -> Self {
        Self(fingerprint((2, file, name)))
    }

    /// Which modules does this file import whole?
    pub fn wildcards(file: Ustr) -> Self {
        Self(fingerprint((3, file)))
    }

    /// Which files of this unit define or extend this name?
    pub fn shared(unit: Ustr, name: Ustr) -> Self {
        Self(fingerprint((4, unit, name)))
    }
}

pub(crate) fn fingerprint(of: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    of.hash(&mut hasher);
    // Fx alone is linear, and fingerprints are made of fingerprints.
    xxh3_64(&hasher.finish().to_le_bytes())
}
