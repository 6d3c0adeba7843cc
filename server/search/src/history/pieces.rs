//! Texts as lines and tokens, and the differences between them.

use std::time::{Duration, Instant};

use regreen_syntax::Edit;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::Source;

/// Only a large file that was rewritten from end to end takes so long.
const LONGEST_DIFFING: Duration = Duration::from_secs(1);

pub(super) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Words, runs of white space, runs of operator characters, and single other characters.
pub fn tokens(text: &str) -> Vec<&str> {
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
pub(super) fn differences<'t>(now: &[&'t str], old: &[&'t str], key: fn(&'t str) -> &'t str) -> Vec<Edit> {
    let keys = |pieces: &[&'t str]| pieces.iter().map(|piece| key(piece)).collect::<Vec<_>>();
    let mut offsets = vec![0];
    for piece in now {
        offsets.push(offsets[offsets.len() - 1] + piece.len());
    }
    let deadline = Some(Instant::now() + LONGEST_DIFFING);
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

/// Edits that are close together on one line, as one.
pub(super) fn joined(text: &str, edits: &[Edit]) -> Vec<Edit> {
    let span = edits[0].range.start..edits[edits.len() - 1].range.end;
    if text[span.clone()].contains('\n') {
        return edits.to_vec();
    }
    let within: Vec<Edit> = edits.iter().map(|edit| edit.within(span.start)).collect();
    vec![Edit::replace(span.clone(), regreen_syntax::apply(&text[span], &within))]
}

/// The edits that turn `now`, which begins at `start`, into `old`.
pub(super) fn word_edits(now: &str, start: usize, old: &str) -> Vec<Edit> {
    let moved = |edit: Edit| Edit::replace(edit.range.start + start..edit.range.end + start, edit.text);
    differences(&tokens(now), &tokens(old), |token| token).into_iter().map(moved).collect()
}

/// The edits that give a file another text, which has LF. They keep its line endings and its byte order mark, and
/// go word by word where lines are replaced.
pub fn edits_towards(source: &Source, text: &str) -> Vec<Edit> {
    let now = source.text();
    let mark = if now.starts_with('\u{feff}') && !text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let text = mark.to_owned() + &text.replace("\r\n", "\n");
    let mut edits = Vec::new();
    for hunk in differences(&lines(now), &lines(&text), |line| line.trim_end_matches(['\r', '\n'])) {
        let (old, new) =
            (&now[hunk.range.clone()], hunk.text.replace('\n', source.newline_at(hunk.range.start)));
        if old.is_empty() || new.is_empty() {
            edits.push(Edit::replace(hunk.range, new));
        } else {
            edits.extend(word_edits(old, hunk.range.start, &new));
        }
    }
    edits
}

/// Of two texts, what lies between the words with which both begin and end.
pub fn joined_words<'t>(old: &'t str, new: &'t str) -> (&'t str, &'t str) {
    let (a, b) = (tokens(old), tokens(new));
    let head = a.iter().zip(&b).take_while(|(a, b)| a == b).count();
    let tail = a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (start, end) = (a[..head].concat().len(), a[a.len() - tail..].concat().len());
    (&old[start..old.len() - end], &new[start..new.len() - end])
}

/// Where `words` stand in a text, other than as a part of a longer word.
pub fn whole_words<'t>(text: &'t str, words: &'t str) -> impl Iterator<Item = usize> + 't {
    let ends: Vec<usize> = (tokens(text).into_iter())
        .scan(0, |at, token| {
            *at += token.len();
            Some(*at)
        })
        .collect();
    let is_a_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_a_border = move |at: usize| {
        at == 0
            || ends.binary_search(&at).is_ok()
            || !(text[..at].ends_with(is_a_word) || text[at..].starts_with(is_a_word))
    };
    text.match_indices(words)
        .map(|(at, _)| at)
        .filter(move |at| is_a_border(*at) && is_a_border(at + words.len()))
}

/// The tokens that are not white space, in sorted order.
pub(super) fn bag(text: &str) -> Vec<&str> {
    let mut bag: Vec<&str> = tokens(text).into_iter().filter(|it| !it.trim().is_empty()).collect();
    bag.sort_unstable();
    bag
}

/// How many tokens two bags have in common.
pub(super) fn shared(a: &[&str], mut b: &[&str]) -> usize {
    let take = |token: &&&str| {
        b = &b[b.partition_point(|other| other < *token)..];
        b.first() == Some(*token) && b.split_off_first().is_some()
    };
    a.iter().filter(take).count()
}
