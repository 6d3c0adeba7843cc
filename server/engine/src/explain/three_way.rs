//! Carrying a change over to a text that has moved on, word by word where their lines collide.

use regreen_search::{Candidate, Family, FileEdits, Source, edits_towards};
use regreen_syntax::{Edit, PROSE, apply};
use regreen_workspace::Snapshot;

/// What to do where both sides alter the same words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Conflict {
    /// Keeps our words. Where both only add, theirs come first.
    KeepOurs,
    /// The same, with ours first.
    KeepOursFirst,
    TakeTheirs,
}

/// `ours` with what `theirs` has changed in `base`.
pub(super) fn merged(base: &str, theirs: &str, ours: &str, conflict: Conflict) -> String {
    if base == ours {
        return theirs.into();
    }
    let source = Source::parse("", PROSE, base.into());
    let (own, mut carried, mut dropped) = (edits_towards(&source, ours), Vec::new(), Vec::new());
    for edit in edits_towards(&source, theirs) {
        let overlaps = |it: &&Edit| {
            it.range == edit.range || (it.range.start < edit.range.end && edit.range.start < it.range.end)
        };
        let rivals: Vec<&Edit> = own.iter().filter(overlaps).collect();
        let is_there = |it: &&Edit| {
            let covers = it.range.start <= edit.range.start && edit.range.end <= it.range.end;
            covers && it.text.contains(&edit.text) && (it.text == edit.text || !edit.text.trim().is_empty())
        };
        let both_add = edit.range.is_empty() && rivals.iter().all(|it| it.range.is_empty());
        if rivals.iter().any(is_there) {
            continue;
        } else if conflict == Conflict::TakeTheirs {
            dropped.extend(rivals);
            carried.push(edit);
        } else if rivals.is_empty() || both_add {
            carried.push(edit);
        }
    }
    let kept: Vec<Edit> = own.iter().filter(|it| !dropped.contains(it)).cloned().collect();
    let mut all =
        if conflict == Conflict::KeepOursFirst { [kept, carried] } else { [carried, kept] }.concat();
    all.sort_by_key(|it| (it.range.start, it.range.end));
    apply(base, &all)
}

/// The patch that gives files these texts, which have LF. `None` if it would change nothing, or a file is no text.
pub(super) fn patch_to(
    snapshot: &Snapshot,
    texts: impl IntoIterator<Item = (String, String)>,
    family: &'static str,
) -> Option<Candidate> {
    let mut files = Vec::new();
    for (path, text) in texts {
        let source = snapshot.parsed(&path)?;
        let edits = edits_towards(&source, &text);
        files.extend((!edits.is_empty()).then_some(FileEdits { source, edits }));
    }
    (!files.is_empty()).then(|| Candidate::of_files(files, Family::Template(family)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_additions_to_one_line_are_both_kept_in_either_order() {
        let (base, theirs, ours) = ("u = {a: a}\n", "u = {a: a.low()}\n", "u = {a: a, b: 1}\n");
        assert_eq!(merged(base, theirs, ours, Conflict::KeepOurs), "u = {a: a.low(), b: 1}\n");
        assert_eq!(merged(base, theirs, ours, Conflict::KeepOursFirst), "u = {a: a, b: 1.low()}\n");
    }

    #[test]
    fn what_is_there_already_is_not_added_again_and_a_conflict_is_settled_as_asked() {
        let (base, theirs, ours) = ("a\nx = 1\n", "a\nb\nx = 2\n", "a\nb\nx = 3\n");
        assert_eq!(merged(base, theirs, ours, Conflict::KeepOurs), ours);
        assert_eq!(merged(base, theirs, ours, Conflict::TakeTheirs), theirs);
    }
}
