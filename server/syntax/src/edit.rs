//! Byte-range edits to a text.

use std::ops::Range;

/// Replaces a byte range. Lists of edits are sorted by position and do not overlap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }

    /// The same change without the text that it leaves as it was. A CRLF is never split.
    pub fn trimmed(&self, source: &str) -> Self {
        let (old, new) = (&source[self.range.clone()], self.text.as_str());
        let splits = |text: &str, at: usize| {
            !text.is_char_boundary(at) || (text[..at].ends_with('\r') && text[at..].starts_with('\n'))
        };
        let mut head = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        while splits(old, head) || splits(new, head) {
            head -= 1;
        }
        let (old, new) = (&old[head..], &new[head..]);
        let mut tail = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
        while splits(old, old.len() - tail) || splits(new, new.len() - tail) {
            tail -= 1;
        }
        Self::replace(self.range.start + head..self.range.end - tail, &new[..new.len() - tail])
    }

    /// This edit as it applies to the part of its source that starts at `offset`.
    pub fn within(&self, offset: usize) -> Self {
        Self::replace(self.range.start - offset..self.range.end - offset, self.text.clone())
    }
}

pub fn apply(source: &str, edits: &[Edit]) -> String {
    let mut result = String::with_capacity(source.len() + 64);
    let mut done = 0;
    for edit in edits {
        result.push_str(&source[done..edit.range.start]);
        result.push_str(&edit.text);
        done = edit.range.end;
    }
    result.push_str(&source[done..]);
    result
}

/// Restates `second`, which edits the result of `first`, as edits to the original, and joins the two.
/// `None` when `second` rewrites text that `first` wrote.
pub fn compose(first: &[Edit], second: &[Edit]) -> Option<Vec<Edit>> {
    let mut joined: Vec<Edit> = Vec::with_capacity(first.len() + second.len());
    let mut earlier = first.iter().peekable();
    let (mut added, mut removed) = (0, 0);
    for edit in second {
        while let Some(next) = earlier.peek() {
            let start = next.range.start + added - removed;
            if edit.range.start < start + next.text.len() {
                if edit.range.end > start {
                    return None;
                }
                break;
            }
            added += next.text.len();
            removed += next.range.len();
            joined.extend(earlier.next().cloned());
        }
        let range = edit.range.start + removed - added..edit.range.end + removed - added;
        joined.push(Edit::replace(range, edit.text.clone()));
    }
    joined.extend(earlier.cloned());
    Some(joined)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_text(rng: &mut fastrand::Rng, most: usize) -> String {
        (0..rng.usize(..=most)).map(|_| ["a", "b", "é", "è", "\r\n", "\n"][rng.usize(..6)]).collect()
    }

    fn random_edits(rng: &mut fastrand::Rng, text: &str) -> Vec<Edit> {
        let stops: Vec<usize> = (0..=text.len()).filter(|&at| text.is_char_boundary(at)).collect();
        let mut cuts: Vec<usize> =
            (0..2 * rng.usize(1..3)).map(|_| stops[rng.usize(..stops.len())]).collect();
        cuts.sort_unstable();
        cuts.chunks(2).map(|cut| Edit::replace(cut[0]..cut[1], random_text(rng, 3))).collect()
    }

    #[test]
    fn trimming_keeps_the_result() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text = random_text(&mut rng, 12);
            let edits = random_edits(&mut rng, &text);
            let trimmed: Vec<Edit> = edits.iter().map(|edit| edit.trimmed(&text)).collect();
            assert_eq!(apply(&text, &trimmed), apply(&text, &edits));
        }
    }

    #[test]
    fn trimming_keeps_a_crlf_whole() {
        assert_eq!(Edit::replace(0..3, "b\n").trimmed("a\r\n"), Edit::replace(0..3, "b\n"));
    }

    #[test]
    fn composing_equals_applying_in_turn() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut composed = 0;
        for _ in 0..4000 {
            let text = random_text(&mut rng, 30);
            let first = random_edits(&mut rng, &text);
            let middle = apply(&text, &first);
            let second = random_edits(&mut rng, &middle);
            if let Some(both) = compose(&first, &second) {
                composed += 1;
                assert_eq!(apply(&text, &both), apply(&middle, &second));
            }
        }
        assert!(composed > 400);
    }
}
