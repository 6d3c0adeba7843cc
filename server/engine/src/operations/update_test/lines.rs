//! Edits to an expected text of several lines, however the test's language quotes, joins or indents them.

use std::ops::Range;

use regreen_backend::conventions::{Mismatch, mismatches};
use regreen_core::Failure;
use regreen_syntax::{Edit, Kind};
use similar::{DiffTag, TextDiff};

use super::test_code::TestCode;
use super::values::text_of;

/// A shorter line may stand anywhere.
const SHORTEST_LINE: usize = 4;

pub(super) fn for_the_differing_lines(code: &TestCode, failure: &Failure) -> Vec<Vec<Edit>> {
    let mut proposals = Vec::new();
    for Mismatch { expected, actual, .. } in mismatches(failure) {
        let (expected, actual) = (text_of(&expected), text_of(&actual));
        for (old, new) in [(&expected, &actual), (&actual, &expected)] {
            let found = code.scopes.iter().find_map(|scope| edits_in(code, scope, old, new));
            proposals.extend(found.filter(|it| old.contains('\n') && !it.is_empty()));
        }
    }
    proposals
}

/// `None` unless each line that changes, or that a new one follows, is written out in the scope.
fn edits_in(code: &TestCode, scope: &[Range<usize>], old: &str, new: &str) -> Option<Vec<Edit>> {
    let (text, [old, new]) = (code.tree.text(), [old, new].map(|it| Vec::from_iter(it.lines())));
    let mut from = 0;
    let mut place = |line: &str| {
        let is_in_a_text = |at: &usize| {
            let node = code.tree.covering(*at..at + line.len());
            *at >= from
                && scope.iter().any(|it| it.contains(at))
                && !node.kind().is_step()
                && !node.is(Kind::Name)
        };
        let at = text.match_indices(line).map(|it| it.0).find(is_in_a_text)?;
        from = at + line.len();
        (line.trim().len() >= SHORTEST_LINE).then_some(at..from)
    };
    let places = Vec::from_iter(old.iter().map(|it| place(it)));
    // What the test writes between two lines of the text: a line break, an escape, quotes or a margin.
    let between = |pair: &[Option<Range<usize>>]| Some(&text[pair[0].as_ref()?.end..pair[1].as_ref()?.start]);
    let between = places
        .windows(2)
        .filter_map(between)
        .filter(|it| it.contains(['\n', 'n']))
        .min_by_key(|it| it.len())?;

    let mut edits = Vec::new();
    for change in
        TextDiff::configure().diff_slices(&old, &new).ops().iter().filter(|it| it.tag() != DiffTag::Equal)
    {
        let (gone, lines) = (change.old_range(), &new[change.new_range()]);
        if lines.iter().any(|it| could_end_the_text(it, &old)) {
            return None;
        }
        let end_before = || Some(places.get(gone.start.checked_sub(1)?)?.as_ref()?.end);
        let end = || Some(places[gone.end - 1].as_ref()?.end);
        edits.push(match (gone.is_empty(), lines.is_empty()) {
            (true, _) => Edit::insert(end_before()?, format!("{between}{}", lines.join(between))),
            (_, true) => Edit::delete(end_before()?..end()?),
            _ => Edit::replace(places[gone.start].as_ref()?.start..end()?, lines.join(between)),
        });
    }
    let edited = code.tree.language().parse(regreen_syntax::apply(text, &edits));
    let kinds = |tree: &regreen_syntax::Tree| {
        let code = tree.root().descendants().filter(|it| matches!(it.kind(), Kind::Name | Kind::Call));
        (tree.has_errors(), code.count())
    };
    (kinds(&edited) == kinds(&code.tree)).then_some(edits)
}

/// Whether a line has a quote or an escape of a kind that the old lines do not.
fn could_end_the_text(line: &str, old: &[&str]) -> bool {
    line.chars().any(|c| "\"'`\\".contains(c) && !old.iter().any(|it| it.contains(c))) || line.contains("${")
}
