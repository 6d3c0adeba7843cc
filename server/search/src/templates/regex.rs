//! A pattern that matches too much or too little.
//!
//! ```diff
//!  def number(text):
//! -    return re.match(r"\d", text)
//! +    return re.match(r"\d+", text)
//! ```
//! ```diff
//!  def tag(text):
//! -    return re.search(r"<(.*)>", text)
//! +    return re.search(r"<(.*?)>", text)
//! ```
//! ```diff
//!  def time(text):
//! -    return re.match(r"\d+:\d+", text)
//! +    return re.match(r"[0-9]+:[0-9]+", text)
//! ```

use std::ops::Range;

use regreen_core::Value;
use regreen_syntax::{Kind, Node};

use crate::proposals::Proposals;
use crate::site::Site;

const COMPILERS: [&str; 6] = ["re.", "regexp.", "Regex::", "Pattern.", "RegExp(", "new RegExp("];
/// What each piece of a pattern is mistaken for.
#[rustfmt::skip]
const SWAPS: &[(&str, &[&str])] = &[
    ("+", &["*", "", "+?", "?"]), ("*", &["+", "*?", "?", ""]), ("?", &["", "*", "+"]), ("^", &[""]), ("$", &["", "\\Z", "\\z"]),
    (".", &["\\."]), ("\\d", &["\\w", "[0-9]", "\\D"]), ("\\w", &["\\d", "\\S", "\\W"]), ("\\s", &["\\S"]), ("\\S", &["\\w", "\\s"]),
    ("\\b", &[""]), (" ", &["\\s", "\\s+", "\\s*"]), ("(", &["(?:"]), ("(?:", &["("]), ("[", &["[^"]),
    ("a-z", &["a-zA-Z", "a-z0-9"]), ("A-Z", &["A-Za-z", "A-Z0-9"]), ("1-9", &["0-9"]),
];

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for (node, range) in site.nodes().filter_map(|node| Some((node, pattern_in(node)?))).take(80) {
        let (pattern, offset) = (&node.text()[..range.end - node.start()], range.start - node.start());
        let base = 0.5 / (range.len() as f32 / 6.0).max(1.0).sqrt();
        let mut offer = |at: usize, length: usize, text: &str, share: f32| {
            out.text(
                node.range(),
                &[&node.text()[..at], text, &node.text()[at + length..]].concat(),
                base * share,
            );
        };
        for (at, anchor) in
            [(offset, "^"), (pattern.len(), "$"), (offset, "\\b"), (pattern.len(), "\\b"), (offset, "-?")]
        {
            offer(at, 0, anchor, 0.6);
        }
        // A mark that may stand first or last.
        let body = pattern[offset..].trim_start_matches('^');
        for mark in punctuation(site) {
            let optional = format!("{}{mark}?", if ".+?*$/".contains(mark) { "\\" } else { "" });
            offer(pattern.len() - body.len(), 0, &optional, 0.4);
            offer(pattern.trim_end_matches('$').len(), 0, &optional, 0.4);
        }
        // The same slip at each of its places.
        for (piece, others) in
            SWAPS.iter().filter(|(piece, _)| piece.len() > 1 && body.matches(piece).count() > 1)
        {
            others
                .iter()
                .for_each(|other| offer(offset, range.len(), &pattern[offset..].replace(piece, other), 0.95));
        }
        let mut at = offset;
        while let Some(first) = pattern[at..].chars().next() {
            let length = pattern[at..]
                .chars()
                .take(if first == '\\' { 2 } else { 1 })
                .map(char::len_utf8)
                .sum::<usize>();
            for (piece, others) in SWAPS.iter().filter(|(piece, _)| pattern[at..].starts_with(piece)) {
                others.iter().for_each(|other| offer(at, piece.len(), other, 0.9));
            }
            let end = at + length;
            if !"([|^+*?{".contains(first) && !pattern[end..].starts_with(['+', '*', '?', '{']) {
                let share = if first.is_alphanumeric() { 0.05 } else { 0.7 };
                ["+", "?", "*"].iter().for_each(|quantifier| offer(end, 0, quantifier, share));
            }
            if let Some(digit) = first.to_digit(10) {
                [digit + 1, digit.saturating_sub(1)]
                    .iter()
                    .for_each(|other| offer(at, 1, &other.to_string(), 0.7));
            }
            if first == ']' {
                let escaped = |mark: &char| if *mark == '-' { "\\-".into() } else { mark.to_string() };
                punctuation(site).iter().for_each(|mark| offer(at, 0, &escaped(mark), 0.5));
            }
            if first == '{'
                && let Some(close) = pattern[at..].find('}')
            {
                ["+", "*"].iter().for_each(|quantifier| offer(at, close + 1, quantifier, 0.6));
                offer(at + close, 0, ",", 0.6);
            }
            at = end;
        }
    }
}

/// The bytes of the pattern that a node is.
fn pattern_in(node: Node) -> Option<Range<usize>> {
    let text = node.text();
    if node.is(Kind::OtherExpression) && text.starts_with('/') {
        return Some(node.start() + 1..node.start() + text.rfind('/').filter(|at| *at > 0)?);
    }
    let is_compiled =
        node.enclosing(Kind::Call).is_some_and(|call| COMPILERS.iter().any(|it| call.text().starts_with(it)));
    let is_raw = text.starts_with(['r', 'R']) || (text.starts_with('`') && text.contains(['[', '\\']));
    (node.is(Kind::Text) && node.children().next().is_none() && (is_compiled || is_raw))
        .then(|| node.tree().language().string_content(node))
}

/// The marks in the test's strings, which a character class may lack.
fn punctuation(site: &Site) -> Vec<char> {
    let texts = site
        .evidence
        .test_literals
        .iter()
        .filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None });
    let mut marks: Vec<char> =
        texts.flat_map(|text| text.chars()).filter(|c| "_-.,:;/+@#%&=!?~*$' ".contains(*c)).collect();
    marks.sort_unstable();
    marks.dedup();
    marks
}
