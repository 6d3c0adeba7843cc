//! Reading one file, or saying why it is skipped.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use regreen_syntax::{Grammar, Reparser};
use tree_sitter::Tree;
use ustr::Ustr;
use xxhash_rust::xxh3::xxh3_64;

use crate::extract::extract;
use crate::facts::Facts;
use crate::manifest::{Route, is_manifest, routes};
use crate::paths::stem_of;

const LARGEST: usize = 2 << 20;
/// A file is minified if it is longer than this, and so is its mean line.
const MINIFIED: (usize, usize) = (2000, 500);

/// A file as it was read: all the work on it that needs no other file.
pub struct Reading {
    pub(crate) path: Ustr,
    pub(crate) digest: u64,
    pub(crate) content: Content,
}

pub(crate) enum Content {
    Source(Arc<Facts>),
    Manifest(Vec<Route>),
    Skipped(Skip),
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Huge,
    Binary,
    Minified,
    Unreadable,
    Unparsable,
}

impl Reading {
    /// Whether the graph has a use for a file of this name.
    pub fn is_wanted(path: &str) -> bool {
        Grammar::of(path).is_some() || is_manifest(path)
    }

    pub fn gone(path: &str) -> Self {
        Self { path: path.into(), digest: 0, content: Content::Gone }
    }

    pub fn of_text(path: &str, text: &str) -> Self {
        Self::parsed_by(path, text, |grammar, text| grammar.parse(text))
    }

    /// For a buffer that is being edited.
    pub fn of_edit(path: &str, text: &str, reparser: &mut Reparser) -> Self {
        Self::parsed_by(path, text, |_, text| reparser.parse(text))
    }

    /// Reads `path` from `stored`, which may be a copy. `None` if its text has the `known` digest.
    pub(crate) fn of_file(path: &str, stored: &Path, known: Option<u64>) -> Option<Self> {
        let bytes = match std::fs::metadata(stored) {
            Ok(found) if !found.is_file() => return Some(Self::gone(path)),
            Ok(found) if found.len() > LARGEST as u64 => return Some(Self::skipped(path, Skip::Huge)),
            found => found.and_then(|_| std::fs::read(stored)),
        };
        let bytes = match bytes {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Some(Self::gone(path)),
            Err(_) => return Some(Self::skipped(path, Skip::Unreadable)),
        };
        // A stray byte in a comment must not cost the file its definitions.
        let decoded =
            Grammar::of(path).and_then(|grammar| grammar.encoding(&bytes).ok()?.decode(&bytes).ok());
        let text = decoded.unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned());
        (known != Some(digest(&text))).then(|| Self::of_text(path, &text))
    }

    fn parsed_by(path: &str, text: &str, parse: impl FnOnce(Grammar, &str) -> Option<Tree>) -> Self {
        // The grammars do not end a line at a lone CR. No byte moves.
        let (digest, with_lf) = (digest(text), (!text.contains('\n')).then(|| text.replace('\r', "\n")));
        let text = with_lf.as_deref().unwrap_or(text);
        let content = match (Grammar::of(path), Skip::of(path, text)) {
            (Some(_), Some(skip)) => Content::Skipped(skip),
            (Some(grammar), None) => {
                // A bug that one odd file meets must cost only that file.
                let read = AssertUnwindSafe(|| {
                    parse(grammar, text).map(|tree| extract(path.into(), grammar, &tree, text))
                });
                let facts = catch_unwind(read).ok().flatten();
                facts.map_or(Content::Skipped(Skip::Unparsable), |facts| Content::Source(Arc::new(facts)))
            }
            (None, _) if is_manifest(path) => Content::Manifest(routes(path, text)),
            (None, _) => Content::Gone,
        };
        Self { path: path.into(), digest, content }
    }

    fn skipped(path: &str, skip: Skip) -> Self {
        Self { path: path.into(), digest: 0, content: Content::Skipped(skip) }
    }
}

/// An editor's buffer has no byte order mark, whatever its file has.
fn digest(text: &str) -> u64 {
    xxh3_64(text.trim_start_matches('\u{feff}').as_bytes())
}

impl Skip {
    fn of(path: &str, text: &str) -> Option<Self> {
        let lines = || memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
        if text.len() > LARGEST {
            Some(Self::Huge)
        } else if memchr::memchr(0, text.as_bytes()).is_some() {
            Some(Self::Binary)
        } else if stem_of(path).ends_with(".min")
            || (text.len() > MINIFIED.0 && text.len() / lines() > MINIFIED.1)
        {
            Some(Self::Minified)
        } else {
            None
        }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Huge => write!(f, "it is over {} MB", LARGEST >> 20),
            Self::Binary => f.write_str("it is binary, or saved as UTF-16"),
            Self::Minified => f.write_str("it is minified"),
            Self::Unreadable => f.write_str("it cannot be read"),
            Self::Unparsable => f.write_str("it could not be parsed"),
        }
    }
}
