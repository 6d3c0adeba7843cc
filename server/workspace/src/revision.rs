//! A state of the project, by the files in which it differs from another.

use std::collections::BTreeMap;
use std::sync::Arc;

use regreen_core::below;

/// New content for one file of a snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub content: Vec<u8>,
}

/// `None` stands for a file that is not there.
pub type Content = Option<Arc<[u8]>>;

/// A state of the project, by the files in which it may differ from the snapshot.
#[derive(Clone, Debug, Default)]
pub struct Revision(pub(crate) BTreeMap<String, Content>);

impl Revision {
    /// `None` where it does not differ.
    pub fn own(&self, path: &str) -> Option<&Content> {
        self.0.get(path)
    }

    /// The part that lies in a folder, with paths from there.
    pub fn within(&self, folder: &str) -> Self {
        Self(self.0.iter().filter_map(|(path, it)| Some((below(path, folder)?.into(), it.clone()))).collect())
    }

    pub fn with(&self, files: impl IntoIterator<Item = (String, Content)>) -> Self {
        let mut revision = self.clone();
        revision.0.extend(files);
        revision
    }

    pub fn overlaid_with(&self, other: &Self) -> Self {
        self.with(other.0.clone())
    }

    /// The files to write and those to remove, to make it of the snapshot.
    pub fn changes(&self) -> (Vec<Change>, Vec<String>) {
        let (mut changes, mut removed) = (Vec::new(), Vec::new());
        for (path, content) in &self.0 {
            match content {
                Some(content) => changes.push(Change { path: path.clone(), content: content.to_vec() }),
                None => removed.push(path.clone()),
            }
        }
        (changes, removed)
    }
}
