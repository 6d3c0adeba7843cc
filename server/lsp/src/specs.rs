//! The specs that are known of a place in a document. Looking them up runs nothing.

use std::ops::Range;
use std::path::{Path, PathBuf};

use regreen_backend::Selector;
use regreen_core::state_folder;
use regreen_spec::{FOLDER, Record, Spec, Store, Watched, is_feature};
use regreen_syntax::{Kind, Role, language_of};

use crate::documents::Document;
use crate::session::Session;
use crate::test_items::tests_of;

const MOST_SHOWN: usize = 3;

pub struct Known {
    pub file: PathBuf,
    pub root: PathBuf,
    /// As it is now.
    pub text: String,
    /// `None` for one that has never run on this machine.
    pub record: Option<Record>,
}

/// The name of the function whose own name is at this byte, and that name's bytes.
pub fn name_at(document: &Document, offset: usize) -> Option<(String, Range<usize>)> {
    let tree = language_of(document.path.to_str()?)?.parse(document.text.to_string());
    let definitions =
        tree.root().descendants().filter(|node| node.is(Kind::Function) || node.is(Kind::Class));
    definitions.into_iter().find_map(|node| {
        let name = node.child(Role::Name)?.range();
        (name.start..=name.end).contains(&offset).then(|| (node.symbol(), name))
    })
}

/// Those of the test on a line, which counts from 1, or of the function that is named on it.
pub fn on_line(session: &Session, document: &Document, line: u32) -> Vec<Known> {
    let test = Selector::item_at(&tests_of(session, document), line).map(|item| item.path.join("."));
    let function = || {
        let tree = language_of(document.path.to_str()?)?.parse(document.text.to_string());
        Some(tree.step_at(line).filter(|step| step.is(Kind::Function))?.symbol())
    };
    test.or_else(function).map_or_else(Vec::new, |symbol| about(session, document, &symbol))
}

/// The newest first.
pub fn about(session: &Session, document: &Document, symbol: &str) -> Vec<Known> {
    let Ok(workspace) = session.workspace_of(&document.path) else { return Vec::new() };
    let (Some(path), root) = (workspace.relative(&document.path), &workspace.root) else { return Vec::new() };
    let kept = Store::new(&state_folder(), root).all();
    let known = |file: &Path, record: Option<Record>| {
        Some(Known {
            file: file.into(),
            root: root.clone(),
            text: session.documents.get(file)?.text.to_string(),
            record,
        })
    };
    let is_about = |record: &Record| record.about.iter().any(|it| it.file == path && it.symbol == symbol);
    let run = kept
        .iter()
        .filter(|it| is_about(&it.record))
        .filter_map(|it| known(&it.file, Some(it.record.clone())));
    let (id, call) = (
        format!("{path}::{}", symbol.replace('.', "::")),
        format!("{}(", symbol.rsplit('.').next().unwrap_or(symbol)),
    );
    let mentions_it = |spec: Spec| {
        let mut steps = spec.scenarios.iter().flat_map(|scenario| &scenario.actions);
        let is_a_word =
            |code: &str, at: usize| !code[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        spec.tests.contains(&id)
            || steps.any(|step| step.code.match_indices(&call).any(|(at, _)| is_a_word(&step.code, at)))
    };
    let files = walkdir::WalkDir::new(root.join(FOLDER)).sort_by_file_name().into_iter().flatten();
    let never_run = files
        .filter(|entry| {
            is_feature(&entry.path().to_string_lossy()) && kept.iter().all(|it| it.file != entry.path())
        })
        .filter_map(|entry| known(entry.path(), None))
        .filter(|known| Spec::parse(&known.text).is_ok_and(mentions_it));
    run.chain(never_run).take(MOST_SHOWN).collect()
}

impl Known {
    pub fn of(session: &Session, document: &Document) -> Option<Self> {
        let root = session.workspace_of(&document.path).ok()?.root;
        let record = Store::new(&state_folder(), &root).find(&document.path);
        Some(Self { file: document.path.clone(), root, text: document.text.to_string(), record })
    }

    pub fn is_approved(&self) -> bool {
        self.file.starts_with(self.root.join(FOLDER))
    }

    /// What has changed since it last ran.
    pub fn stale_because(&self, session: &Session) -> Option<String> {
        let record = self.record.as_ref()?;
        if !self.text.lines().eq(record.checked.text.trim_start_matches('\u{feff}').lines()) {
            return Some("the spec".into());
        }
        let watched: Vec<&Watched> = record.about.iter().chain(&record.covers).collect();
        watched.chunk_by(|a, b| a.file == b.file).find_map(|of_one_file| {
            let file = &of_one_file[0].file;
            let text = session
                .documents
                .get(&self.root.join(file))
                .map(|it| it.text.to_string())
                .unwrap_or_default();
            let tree = language_of(file)?.parse(text);
            of_one_file
                .iter()
                .find(|it| Watched::new(file, &tree, &it.symbol) != ***it)
                .map(|it| it.symbol.clone())
        })
    }
}
