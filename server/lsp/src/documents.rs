//! The buffers that the client has open.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dashmap::{DashMap, DashSet};
use regreen_sketch::{CASES, SKETCH};
use regreen_spec::{is_feature, is_marked, project_of, scenarios_in};
use regreen_syntax::{Encoding, Grammar, TestItem, language_of};
use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, Url};

use crate::positions::Units;

/// By real path, so that any spelling of a URI finds the same document. The second holds those that were typed in
/// since they were opened or saved.
#[derive(Default)]
pub struct Documents(DashMap<PathBuf, Document>, DashSet<PathBuf>);

#[derive(Clone)]
pub struct Document {
    /// As the client spells it.
    pub uri: Url,
    pub path: PathBuf,
    /// `None` for a file that is not open.
    pub version: Option<i32>,
    pub text: Arc<str>,
}

impl Documents {
    pub fn open(&self, uri: Url, version: i32, text: &str) {
        if let Some(path) = real_path(&uri) {
            self.0.insert(path.clone(), Document { uri, path, version: Some(version), text: text.into() });
        }
    }

    pub fn change(
        &self,
        uri: &Url,
        version: i32,
        changes: Vec<TextDocumentContentChangeEvent>,
        units: Units,
    ) -> Option<Document> {
        let mut document = self.0.get_mut(&real_path(uri)?)?;
        let mut text = document.text.to_string();
        for change in changes {
            let range = change.range.map_or(0..text.len(), |range| {
                units.offset(&text, range.start)..units.offset(&text, range.end)
            });
            text.replace_range(range.start..range.end.max(range.start), &change.text);
        }
        (document.text, document.version) = (text.into(), Some(version));
        self.1.insert(document.path.clone());
        Some(document.clone())
    }

    pub fn save(&self, uri: &Url) -> Option<PathBuf> {
        real_path(uri).inspect(|path| drop(self.1.remove(path)))
    }

    /// A buffer that is only behind its file is not.
    pub fn is_edited(&self, path: &Path) -> bool {
        let saved = std::fs::read_to_string(path).unwrap_or_default();
        let differs =
            |text: &str| text.trim().lines().ne(saved.trim_start_matches('\u{feff}').trim().lines());
        self.1.contains(path) && self.0.get(path).is_some_and(|open| differs(&open.text))
    }

    pub fn close(&self, uri: &Url) -> Option<PathBuf> {
        Some(self.0.remove(&self.save(uri)?)?.0)
    }

    /// Of those that are open.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.iter().map(|it| it.key().clone()).collect()
    }

    pub fn at(&self, uri: &Url) -> Option<Document> {
        let document = self.get(&real_path(uri)?)?;
        Some(if document.version.is_some() { document } else { Document { uri: uri.clone(), ..document } })
    }

    /// The buffer, or else the file as an editor would show it.
    pub fn get(&self, path: &Path) -> Option<Document> {
        self.0.get(path).map(|open| open.clone()).or_else(|| Self::saved(path))
    }

    pub fn saved(path: &Path) -> Option<Document> {
        let bytes = std::fs::read(path).ok()?;
        let encoding = match Grammar::of(path.to_str()?) {
            Some(grammar) => grammar.encoding(&bytes).ok()?,
            None => Encoding::UTF8,
        };
        let text = encoding.decode(&bytes).ok()?.trim_start_matches('\u{feff}').into();
        Some(Document { uri: Url::from_file_path(path).ok()?, path: path.to_owned(), version: None, text })
    }

    /// The open buffers in a project, by their path from its root.
    pub fn below(&self, root: &Path) -> BTreeMap<String, String> {
        let buffer = |document: &Document| {
            Some((document.path.strip_prefix(root).ok()?.to_str()?.to_owned(), document.text.to_string()))
        };
        self.0.iter().filter_map(|document| buffer(&document)).collect()
    }
}

impl Document {
    /// Those that can be run, outer ones first. `groups` are classes that are known from elsewhere to be groups.
    pub fn tests(&self, mut groups: Vec<TestItem>) -> Vec<TestItem> {
        let name = self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        if is_feature(name) && !is_ours(self) {
            return scenarios_in(&self.text).unwrap_or_default();
        }
        let Some(language) = language_of(name) else { return Vec::new() };
        let mut items = language.tests(&self.text);
        groups.retain(|group| items.iter().all(|item| item.path != group.path));
        items.extend(groups);
        items.sort_by_key(|item| item.name_range.start);
        // Outside a test file, a method such as `Pool.test_connection` is no test.
        let in_a_group = |item: &&TestItem| items.iter().any(|group| group.path[..] == item.path[..1]);
        items
            .iter()
            .filter(|item| language.is_test_path(name) || !name.ends_with(".py") || in_a_group(item))
            .cloned()
            .collect()
    }
}

/// The file need not exist yet.
fn real_path(uri: &Url) -> Option<PathBuf> {
    let path = uri.to_file_path().ok()?;
    Some(regreen_workspace::real_path(&path).unwrap_or(path))
}

/// Whether a document is a feature in regreen's own steps, rather than a behaviour framework's.
pub fn is_ours(document: &Document) -> bool {
    is_feature(&document.path.to_string_lossy())
        && (project_of(&document.path).is_some() || is_marked(&document.text))
}

pub fn is_a_case(path: &Path) -> bool {
    is_feature(&path.to_string_lossy())
        && project_of(path).is_some_and(|root| path.starts_with(root.join(CASES)))
}

pub fn is_a_rule(path: &Path) -> bool {
    is_a_case(path) || path.ends_with(SKETCH)
}
