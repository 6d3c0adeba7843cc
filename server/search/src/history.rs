//! Candidates that take back part of a recent change, the smallest parts first.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use regreen_syntax::{Edit, Kind};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::evidence::outermost_function;
use crate::{Candidate, Family, Source};

const MOST_HUNKS: usize = 60;
const MOST_PARTS_TO_PAIR: usize = 12;
const DIFF_TIME: Duration = Duration::from_millis(100);

/// Which change replaced an earlier version of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Age {
    Unsaved,
    Uncommitted,
    /// `depth` counts the commits since.
    Commit {
        id: Arc<str>,
        depth: u32,
    },
    /// Any change since the test last passed.
    SinceGreen,
}

pub struct PastVersion {
    pub source: Arc<Source>,
    pub text: String,
    pub age: Age,
}

/// `suspicion` rates a range of the current text.
pub(crate) fn reversals(past: &PastVersion, suspicion: impl Fn(&Range<usize>) -> f32) -> Vec<Candidate> {
    let now = past.source.text();
    let recency = match past.age {
        Age::Unsaved | Age::Uncommitted => 4.0,
        Age::SinceGreen => 3.0,
        Age::Commit { depth, .. } => 1.5 / (1.0 + depth as f32),
    };
    let mut found = Vec::new();
    let mut add = |edits: Vec<Edit>, share: f32| {
        let rating = edits.iter().map(|edit| suspicion(&edit.range)).fold(0.0, f32::max);
        let mut candidate = Candidate::new(&past.source, edits, 0.0, Family::History);
        candidate.score = recency * share * rating / (1.0 + candidate.size() as f32 / 40.0);
        candidate.undoes = Some(past.age.clone());
        found.push(candidate);
    };
    // Git may store other line endings than the work tree has.
    let old = past.text.replace("\r\n", "\n");
    let mut hunks = differences(&lines(now), &lines(&old), |line| line.trim_end_matches(['\r', '\n']));
    for hunk in &mut hunks {
        hunk.text = hunk.text.replace('\n', past.source.newline_at(hunk.range.start));
    }
    keep_renames(&past.source, &old, &mut hunks);
    hunks.sort_by(|a, b| suspicion(&b.range).total_cmp(&suspicion(&a.range)));
    hunks.truncate(MOST_HUNKS);
    hunks.sort_by_key(|hunk| hunk.range.start);

    let mut parts: Vec<Edit> = Vec::new();
    for hunk in &hunks {
        let current = &now[hunk.range.clone()];
        let moved = |edit: Edit| {
            Edit::replace(edit.range.start + hunk.range.start..edit.range.end + hunk.range.start, edit.text)
        };
        let words: Vec<Edit> = differences(&tokens(current), &tokens(&hunk.text), |token| token)
            .into_iter()
            .map(moved)
            .collect();
        for run in 1..=words.len().min(4) {
            words.windows(run).take(MOST_HUNKS).for_each(|edits| add(joined(now, edits), 1.0 / run as f32));
        }
        single_lines(current, &hunk.text).into_iter().for_each(|edit| add(vec![moved(edit)], 0.6));
        add(vec![hunk.clone()], 0.5);
        parts.extend(words);
    }
    for group in [&parts, &hunks].into_iter().filter(|group| group.len() <= MOST_PARTS_TO_PAIR) {
        for (position, first) in group.iter().enumerate() {
            group[position + 1..].iter().for_each(|second| add(vec![first.clone(), second.clone()], 0.2));
        }
    }
    if hunks.len() > 2 {
        add(hunks, 0.05);
    }
    found
}

/// Gives the old lines the names that the change gave their variables, so that a slip beside a deliberate
/// rename can be undone alone.
fn keep_renames(source: &Source, old_text: &str, hunks: &mut Vec<Edit>) {
    let (now, old_words) = (source.text(), tokens(old_text));
    let is_name =
        |text: &str| tokens(text).len() == 1 && text.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let mut renames: Vec<(Range<usize>, String, &str)> = Vec::new();
    for hunk in hunks.iter().take(MOST_HUNKS) {
        let current = &now[hunk.range.clone()];
        for edit in differences(&tokens(current), &tokens(&hunk.text), |token| token) {
            let (at, new) = (hunk.range.start + edit.range.start, &current[edit.range]);
            let node = source.tree.covering(at..at + new.len());
            let Some(function) = outermost_function(node).filter(|_| node.is(Kind::Name) && node.is_target())
            else {
                continue;
            };
            if is_name(&edit.text)
                && !old_words.contains(&new)
                && !tokens(function.text()).contains(&edit.text.as_str())
            {
                renames.push((function.lines(), edit.text, new));
            }
        }
    }
    for hunk in hunks.iter_mut() {
        for (_, old, new) in renames.iter().filter(|(function, ..)| function.contains(&hunk.range.start)) {
            hunk.text =
                tokens(&hunk.text).into_iter().map(|token| if token == old { new } else { token }).collect();
        }
    }
    hunks.retain(|hunk| now[hunk.range.clone()] != hunk.text);
}

/// Edits that are close together on one line, as one.
fn joined(text: &str, edits: &[Edit]) -> Vec<Edit> {
    let span = edits[0].range.start..edits[edits.len() - 1].range.end;
    if text[span.clone()].contains('\n') {
        return edits.to_vec();
    }
    let within: Vec<Edit> = edits.iter().map(|edit| edit.within(span.start)).collect();
    vec![Edit::replace(span.clone(), regreen_syntax::apply(&text[span], &within))]
}

/// Within a small hunk: each new line dropped, each old line put back anywhere or in place of a new one.
fn single_lines(current: &str, old: &str) -> Vec<Edit> {
    let (new_lines, old_lines) = (lines(current), lines(old));
    let mut edits = Vec::new();
    if new_lines.len() * old_lines.len() <= 64 {
        let mut start = 0;
        for line in new_lines.iter().copied().chain([""]) {
            let range = start..start + line.len();
            edits.push(Edit::delete(range.clone()));
            for old in &old_lines {
                edits.push(Edit::insert(start, *old));
                edits.extend(
                    (crate::site::likeness(line, old) > 0.5).then(|| Edit::replace(range.clone(), *old)),
                );
            }
            start = range.end;
        }
    }
    edits
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Words, runs of white space, runs of operator characters, and single other characters.
fn tokens(text: &str) -> Vec<&str> {
    let class = |c: char| match c {
        _ if c.is_alphanumeric() || c == '_' => Some(0),
        _ if c.is_whitespace() => Some(1),
        _ => "+-*/%<>=!&|^".contains(c).then_some(2),
    };
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let ends = |kind, c: char| class(c) != Some(kind) && !(c == '.' && first.is_ascii_digit());
        let run = class(first).map(|kind| rest.find(|c| ends(kind, c)).unwrap_or(rest.len()));
        let (token, after) = rest.split_at(run.unwrap_or(first.len_utf8()));
        tokens.push(token);
        rest = after;
    }
    tokens
}

/// The edits that turn the text of the pieces `now` into that of `old`.
fn differences<'t>(now: &[&'t str], old: &[&'t str], key: fn(&'t str) -> &'t str) -> Vec<Edit> {
    let keys = |pieces: &[&'t str]| pieces.iter().map(|piece| key(piece)).collect::<Vec<_>>();
    let mut offsets = vec![0];
    for piece in now {
        offsets.push(offsets[offsets.len() - 1] + piece.len());
    }
    let deadline = Some(Instant::now() + DIFF_TIME);
    let changes = capture_diff_slices_deadline(Algorithm::Myers, &keys(now), &keys(old), deadline);
    let changes = changes.iter().map(|change| change.as_tag_tuple());
    let mut edits = Vec::new();
    let mut position = 0;
    for (tag, from, to) in changes {
        if tag != DiffTag::Equal {
            edits.push(Edit::replace(offsets[position]..offsets[position + from.len()], old[to].concat()));
        }
        position += from.len();
    }
    edits
}

#[cfg(test)]
mod tests {
    use regreen_syntax::PYTHON;

    use super::*;

    fn texts(old: &str, now: &str) -> Vec<String> {
        let source = Source::parse("a.py", PYTHON, now.to_owned());
        let mut found = reversals(&PastVersion { source, text: old.into(), age: Age::Uncommitted }, |_| 1.0);
        found.sort_by(|a, b| b.score.total_cmp(&a.score));
        found.iter().map(|candidate| candidate.files[0].new_text()).collect()
    }

    #[test]
    fn a_slip_is_undone_before_the_edit_around_it() {
        let found = texts("total = price + tax\n", "amount = price - tax\n");
        assert_eq!(found[0], "amount = price + tax\n");
        assert!(found.contains(&"total = price + tax\n".to_owned()));
    }

    #[test]
    fn a_deleted_line_comes_back_with_the_file_s_line_ending() {
        assert_eq!(texts("a\nb\nc\n", "a\r\nc\r\n")[0], "a\r\nb\r\nc\r\n");
    }
}
