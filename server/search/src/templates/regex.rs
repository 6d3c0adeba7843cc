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

use regreen_core::Value;
use regreen_syntax::{Kind, Node};

use crate::proposals::Proposals;
use crate::site::Site;

/// What each piece of a pattern is mistaken for.
#[rustfmt::skip]
const SWAPS: &[(&str, &[&str])] = &[
    ("+", &["*", "", "+?", "?"]), ("*", &["+", "*?", "?", ""]), ("?", &["", "*", "+"]), ("^", &[""]), ("$", &[""]),
    (".", &["\\."]), ("\\d", &["\\w", "\\D"]), ("\\w", &["\\d", "\\S", "\\W"]), ("\\s", &["\\S"]), ("\\S", &["\\w", "\\s"]),
    ("\\b", &[""]), (" ", &["\\s", "\\s+", "\\s*"]), ("(", &["(?:"]), ("(?:", &["("]), ("[", &["[^"]),
    ("a-z", &["a-zA-Z", "a-z0-9"]), ("A-Z", &["A-Za-z", "A-Z0-9"]), ("1-9", &["0-9"]),
];

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for node in site.all(Kind::Text).filter(|node| is_pattern(*node)).take(80) {
        let range = site.source.tree.language().string_content(node);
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
                punctuation(site).iter().for_each(|mark| offer(at, 0, &mark.to_string(), 0.5));
            }
            at = end;
        }
    }
}

fn is_pattern(literal: Node) -> bool {
    let in_regex_call = literal.enclosing(Kind::Call).is_some_and(|call| call.text().starts_with("re."));
    literal.children().next().is_none() && (in_regex_call || literal.text().starts_with(['r', 'R']))
}

/// The marks in the test's strings, which a character class may lack.
fn punctuation(site: &Site) -> Vec<char> {
    let texts = site
        .evidence
        .test_literals
        .iter()
        .filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None });
    let mut marks: Vec<char> =
        texts.flat_map(|text| text.chars()).filter(|c| "_-.,:;/+@#%&=!? ".contains(*c)).collect();
    marks.sort_unstable();
    marks.dedup();
    marks
}
