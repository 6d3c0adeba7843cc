//! The wrong string, or a slip in one.
//!
//! ```diff
//! # clues: {"compared": [{"text": "Helo, Ada!"}, {"text": "Hello, Ada!"}]}
//!  def greet(name):
//! -    return f"Helo, {name}!"
//! +    return f"Hello, {name}!"
//! ```
//! ```diff
//!  def sentence(words):
//! -    return ''.join(words)
//! +    return ' '.join(words)
//! ```

use regreen_core::Value;
use regreen_syntax::{Code, Kind, Node, Shape};

use crate::evidence::literal_value;
use crate::proposals::Proposals;
use crate::site::{Site, likeness};

const SEPARATORS: [&str; 8] = ["", " ", ",", ", ", "-", "_", ".", "\n"];
const PAIRS: &str = "()[]{}<>";

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    // Where the result does not depend on the input, the test's text would be its answer written into the code.
    let slips = if site.scope.ignores_a_parameter() { Vec::new() } else { slips(site) };
    for node in site.all(Kind::Text).take(80) {
        let range = site.source.tree.language().string_content(node);
        let (content, whole) = (&site.source.text()[range.clone()], node.text());
        let with_content = |new: &str| {
            format!("{}{new}{}", &whole[..range.start - node.start()], &whole[range.end - node.start()..])
        };
        for (wrong, right, prior) in
            slips.iter().filter(|(wrong, right, _)| placeholders(right) >= placeholders(wrong))
        {
            // Only text that needs no escaping goes between the quotes as it is.
            if !right.contains(['\\', '"', '\'', '{', '}']) && !right.contains(char::is_control) {
                for (at, _) in content.match_indices(wrong.as_str()).take(4) {
                    out.text(
                        node.range(),
                        &with_content(&[&content[..at], right, &content[at + wrong.len()..]].concat()),
                        *prior,
                    );
                }
            }
        }
        // A variable's name, quoted by mistake.
        if site.scope.binds(content) {
            let variable = Code::atom(content);
            out.replace(node, &variable, 0.7);
            for idiom in site.idioms.wrappers {
                out.replace(
                    node,
                    &site.fill(idiom.pattern, &[&variable]),
                    0.2 * site.suits(idiom, Shape::TEXT),
                );
            }
        }
        for other in site.literals(Kind::Text, 16) {
            let nearness = if site.region.contains(other) { 0.3 } else { 0.1 };
            out.replace(node, &other.code(), nearness + 0.3 * likeness(whole, other.text()).powi(3));
        }
        if let Some(Value::Text(current)) = literal_value(node) {
            variations(site, node, &current, out);
        }
    }
}

fn placeholders(text: &str) -> usize {
    text.matches(['{', '%']).count()
}

fn variations(site: &Site, node: Node, current: &str, out: &mut Proposals) {
    let mut offer = |text: &str, prior: f32| {
        site.text_like(node, text).into_iter().for_each(|code| out.replace(node, &code, prior));
    };
    let length = current.chars().count();
    if length <= 2 {
        SEPARATORS
            .iter()
            .enumerate()
            .for_each(|(rank, separator)| offer(separator, if rank < 2 { 0.5 } else { 0.1 }));
    }
    if let Some(at) = PAIRS.find(current).filter(|_| length == 1) {
        PAIRS
            .char_indices()
            .for_each(|(other, c)| offer(&c.to_string(), if other / 2 == at / 2 { 0.55 } else { 0.2 }));
    }
    for other in [current.to_lowercase(), current.to_uppercase(), current.trim().to_owned()] {
        offer(&other, 0.25);
    }
    // A string that is a set of characters, such as the vowels.
    if (2..=40).contains(&length) {
        for c in current.chars() {
            offer(&current.replacen(c, "", 1), 0.3 / (length as f32).sqrt());
            offer(
                &current.replace(|other: char| other.eq_ignore_ascii_case(&c), ""),
                0.25 / (length as f32).sqrt(),
            );
        }
        offer(&format!("{current}{}", current.to_uppercase()), 0.1);
    }
    if site.scope.ignores_a_parameter() || placeholders(current) > 0 {
        return;
    }
    let keys = site.evidence.clues.iter().filter_map(|clues| clues.key.as_ref());
    for value in site.evidence.test_literals.iter().chain(site.evidence.compared()).chain(keys) {
        let Value::Text(text) = value else { continue };
        let parts = [text.as_str()].into_iter().chain(text.split(|c: char| !c.is_alphanumeric()));
        parts
            .filter(|part| likeness(current, part) >= 0.6)
            .for_each(|part| offer(part, 0.7 * likeness(current, part)));
        if length > 0 && !node.parent_is(Kind::Return) {
            offer(text, 0.03);
            let mut new: Vec<char> = text.chars().filter(|c| !current.contains(*c)).collect();
            new.dedup();
            for c in new.into_iter().take(12) {
                offer(&if length == 1 { c.to_string() } else { format!("{current}{c}") }, 0.03);
            }
        }
    }
}

/// Where the text that the test got differs from the one it wanted: (wrong, right, prior), with less and
/// less of the text around it.
fn slips(site: &Site) -> Vec<(String, String, f32)> {
    let mut found = Vec::new();
    for pair in site.evidence.mismatches() {
        let (Value::Text(got), Value::Text(wanted)) = pair else { continue };
        let edit = regreen_syntax::Edit::replace(0..got.len(), wanted).trimmed(got);
        let (before, after) = (&got[..edit.range.start], &got[edit.range.end..]);
        for (left, right, prior) in
            [(3, 3, 0.8), (2, 0, 0.6), (0, 2, 0.6), (1, 0, 0.4), (0, 1, 0.4), (0, 0, 0.35)]
        {
            let left: String = before.chars().skip(before.chars().count().saturating_sub(left)).collect();
            let right: String = after.chars().take(right).collect();
            let wrong = [&left, &got[edit.range.clone()], &right].concat();
            if !wrong.is_empty() {
                found.push((wrong, [&*left, &edit.text, &right].concat(), prior));
            }
        }
    }
    found
}
