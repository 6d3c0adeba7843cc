//! A template or a file of data that has moved, and the texts that still name its old place.

use regreen_backend::FileRole;
use regreen_syntax::Edit;
use regreen_workspace::Step;
use similar::TextDiff;

use super::super::probe::Prober;
use super::{Edits, Unfinished, Way, files_holding};

/// A file that has moved keeps this share of its lines.
const LEAST_LIKENESS: f32 = 0.6;
const MOST_MOVED: usize = 20;

pub(super) fn unfinished(prober: &Prober, step: &Step) -> Vec<Unfinished> {
    let is_lost = |path: &&String| {
        prober.snapshot().content(path).is_none() && prober.project.backend.role_of(path) == FileRole::Data
    };
    let finished = |old: &String| {
        let new = successor(prober, step, old)?;
        let edits = uses(prober, old, new);
        Some(Unfinished {
            what: format!("moves {old} to its new place"),
            file: new.into(),
            line: 1,
            names: vec![old.rsplit('/').next()?.into()],
            ways: vec![Way { edits, doubt: None }],
        })
    };
    step.paths.iter().filter(is_lost).take(MOST_MOVED).filter_map(finished).collect()
}

/// A step lacks the files that git does not track yet, so any file with the same text counts too.
fn successor<'p>(prober: &Prober<'p>, step: &Step, old: &str) -> Option<&'p str> {
    let (snapshot, ending) = (prober.snapshot(), old.rsplit('.').next()?);
    let text = step.before.text(old, snapshot)?;
    let is_it = |path: &&str| {
        let Some(other) = step.after.text(path, snapshot) else { return false };
        let is_new = step.before.content(path, snapshot).is_none();
        (other == text && (is_new || step.commit.is_none()))
            || (is_new && TextDiff::from_lines(&text, &other).ratio() >= LEAST_LIKENESS)
    };
    snapshot.files().map(|it| it.0).filter(|it| it.ends_with(ending)).find(is_it)
}

/// Code names such a file from some folder above it, and by each part of its path that has changed.
fn uses(prober: &Prober, old: &str, new: &str) -> Edits {
    let shared = old.split_inclusive('/').zip(new.split_inclusive('/')).take_while(|(a, b)| a == b);
    let shared: usize = shared.map(|it| it.0.len()).sum();
    let (old, new) = (&old[shared..], &new[shared..]);
    let is_code_or_data = |path: &str| {
        prober.snapshot().language_of(path).is_some()
            || prober.project.backend.role_of(path) == FileRole::Data
    };
    let mut edits = Vec::new();
    for source in files_holding(prober, old, is_code_or_data) {
        let text = source.text();
        let is_a_path = |at: &usize| {
            text[..*at].ends_with(['"', '\'', '`', '/'])
                && text[at + old.len()..].starts_with(['"', '\'', '`'])
        };
        let found = text.match_indices(old).map(|it| it.0).filter(is_a_path);
        edits.extend(found.map(|at| (source.clone(), Edit::replace(at..at + old.len(), new))));
    }
    edits
}
