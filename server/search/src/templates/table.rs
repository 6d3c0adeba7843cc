//! An entry that a table lacks. The new one is modelled on its neighbours.
//!
//! ```diff
//! # clues: {"key": {"text": "jpeg"}}
//!  TYPES = {
//!      "jpg": IMAGE,
//! +    "jpeg": IMAGE,
//!      "txt": TEXT,
//!  }
//! ```

use regreen_core::{Value, words_in};
use regreen_syntax::{Code, Habits, Kind, Node, Role};

use crate::evidence::literal_value;
use crate::proposals::Proposals;
use crate::site::{Site, likeness};

const MOST_KEYS: usize = 30;
const MOST_VALUES: usize = 6;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    for table in
        site.nodes().filter(|node| matches!(node.kind(), Kind::Map | Kind::Set | Kind::List | Kind::Tuple))
    {
        let is_bare = |key: &Node| {
            site.has(Habits::BRACES)
                && !site.has(Habits::TYPED)
                && key.children().next().is_none()
                && is_a_word(key.text())
        };
        let key_of = |entry: Node| match entry.child(Role::Key).filter(|_| entry.is(Kind::Pair)) {
            Some(key) if is_bare(&key) => Some(Value::Text(key.text().into())),
            key => literal_value(key.unwrap_or(entry)),
        };
        let entries: Vec<(Node, Value)> =
            table.children().filter_map(|entry| Some((entry, key_of(entry)?))).collect();
        if entries.len() < 2 {
            continue;
        }
        let is_upper =
            entries.iter().all(|(_, key)| matches!(key, Value::Text(text) if *text == text.to_uppercase()));
        for (key, weight) in wanted_keys(site, is_upper) {
            if key.shape() != entries[0].1.shape() || entries.iter().any(|(_, other)| *other == key) {
                continue;
            }
            let neighbour = neighbour(&entries, &key);
            let code = match (&key, neighbour.child(Role::Key).filter(is_bare)) {
                (Value::Text(word), Some(_)) if is_a_word(word) => Some(Code::atom(word)),
                _ => site.literal(&key),
            };
            let Some(code) = code else { continue };
            // Tables are often looked through one after another.
            let is_in_another = site.occurrences(&code.text).iter().any(|it| it.role() == Role::Key);
            let weight = if is_in_another { 0.15 * weight } else { weight };
            if !table.is(Kind::Map) {
                out.add_element(neighbour, &code.text, 0.3 * weight);
                continue;
            }
            let mut models: Vec<Node> =
                entries.iter().filter_map(|(entry, _)| entry.child(Role::Value)).collect();
            let alike = |value: &Node| {
                value.previous_sibling().map_or(0.0, |other| likeness(other.text(), &code.text))
            };
            let uses = |value: &Node| site.occurrences(value.text()).len();
            models.sort_by_cached_key(|value| {
                std::cmp::Reverse((alike(value) * 10.0) as usize + uses(value).min(8))
            });
            let mut values: Vec<Code> = Vec::new();
            let expected =
                site.evidence.compared().chain(&site.evidence.test_literals).filter(|value| **value != key);
            let expected = expected.filter(|value| {
                models.first().is_some_and(|m| m.kind().is_literal() && site.shape(*m) == value.shape())
            });
            for value in expected
                .filter_map(|value| site.literal(value))
                .take(3)
                .chain(models.iter().map(|model| model.code()))
            {
                if values.len() < MOST_VALUES && !values.contains(&value) {
                    values.push(value);
                }
            }
            for (rank, value) in values.iter().enumerate() {
                out.add_element(
                    neighbour,
                    &format!("{}: {}", code.text, value.text),
                    0.5 * weight / (1 + rank) as f32,
                );
            }
        }
    }
}

fn is_a_word(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// The key that a lookup missed or an error quotes, then the test's literals and the words in them.
fn wanted_keys(site: &Site, is_upper: bool) -> Vec<(Value, f32)> {
    let missed = site.evidence.clues.iter().filter_map(|clues| clues.key.clone());
    let mut keys: Vec<(Value, f32)> = missed.map(|key| (key, 1.5)).collect();
    keys.extend(site.evidence.quoted.iter().map(|word| (Value::Text(word.clone()), 1.0)));
    for (rank, literal) in site.evidence.test_literals.iter().enumerate() {
        let weight = 0.6 / (1.0 + rank as f32 / 4.0);
        let Value::Text(text) = literal else {
            keys.push((literal.clone(), weight));
            continue;
        };
        let words: Vec<&str> = words_in(text).collect();
        let parts = if text.contains(' ') { words } else { vec![text.as_str()] };
        let cased =
            parts.into_iter().map(|part| if is_upper { part.to_uppercase() } else { part.to_owned() });
        keys.extend(cased.map(|part| (Value::Text(part), weight)));
    }
    keys.truncate(MOST_KEYS);
    keys
}

/// The entry after which the key sorts, if the table is roughly in order; else the one most like it.
fn neighbour<'t>(entries: &[(Node<'t>, Value)], key: &Value) -> Node<'t> {
    let precedes = |a: &Value, b: &Value| match (a, b) {
        (Value::Text(a), Value::Text(b)) => a <= b,
        _ => a.number() <= b.number(),
    };
    let ordered = entries.windows(2).filter(|pair| precedes(&pair[0].1, &pair[1].1)).count();
    let is_sorted = entries.len() > 3 && ordered * 10 >= entries.len() * 7;
    let slot =
        entries.windows(2).find(|pair| is_sorted && precedes(&pair[0].1, key) && precedes(key, &pair[1].1));
    let twin = entries
        .iter()
        .find(|(_, other)| matches!((other, key), (Value::Text(a), Value::Text(b)) if likeness(a, b) > 0.7));
    slot.map(|pair| &pair[0]).or(twin).unwrap_or(&entries[entries.len() - 1]).0
}
