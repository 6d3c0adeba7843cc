//! New calls, each one small change away from a call that a test makes.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use regreen_core::digest;
use regreen_syntax::{Grammar, Kind, Node, Role};

use crate::toolchain::inline::{steps, tables};

/// Of the shortest calls, since a person may be asked about one.
const MOST_SEEDS: usize = 8;

/// Each with the position of its call. They keep the signs, the alphabets and the order that the calls have.
pub(crate) fn varied(grammar: Grammar, calls: &[&str], most: usize) -> Vec<(usize, String)> {
    let mut seeds: Vec<_> = calls
        .iter()
        .enumerate()
        .filter_map(|(at, it)| Some((at, steps::parse(grammar, &format!("f({it})"))?)))
        .collect();
    let numbers = seeds.iter().flat_map(|(_, it)| it.root().descendants()).filter(|it| it.is(Kind::Number));
    let least = numbers.filter_map(|it| it.text().parse::<u64>().ok()).min().unwrap_or(1).min(1);
    seeds.sort_by_key(|(_, tree)| tree.text().len());
    let of_one = |(at, tree): &(usize, regreen_syntax::Tree)| {
        let call = *steps::body_of(tree)?.descendants().find(|it| it.is(Kind::Call))?.arguments().first()?;
        let changed = |(range, new): (Range<usize>, String)| {
            [&tree.text()[call.start()..range.start], &new, &tree.text()[range.end..call.end()]].concat()
        };
        let mut all: Vec<String> = call
            .descendants()
            .filter(|it| !words_a_failure(*it))
            .flat_map(|it| changes(it, least))
            .map(changed)
            .collect();
        all.sort_by_cached_key(|it| digest(it.as_bytes()));
        Some(all.into_iter().map(|it| (*at, it)).enumerate().collect::<Vec<_>>())
    };
    let mut all: Vec<_> = seeds.iter().take(MOST_SEEDS).filter_map(of_one).flatten().collect();
    all.sort_by_key(|(turn, _)| *turn);
    let mut seen: BTreeSet<String> = calls.iter().map(|it| (*it).into()).collect();
    all.into_iter().map(|(_, it)| it).filter(|(_, call)| seen.insert(call.clone())).take(most).collect()
}

/// The test's own words for a result that is missing are no input.
fn words_a_failure(node: Node) -> bool {
    let takes_words = |arguments: Node| {
        let callee = arguments.parent().and_then(|it| it.child(Role::Callee));
        let method = callee.and_then(|it| it.child(Role::Name)).map_or("", Node::text);
        ["expect", "expect_err", "ok_or", "ok_or_else", "context", "with_context"].contains(&method)
    };
    node.ancestors().filter(|it| it.is(Kind::Arguments)).any(takes_words)
}

fn changes(node: Node, least: u64) -> Vec<(Range<usize>, String)> {
    let (text, items) = (node.text(), tables::items(node));
    let anew = |all: Vec<String>| all.into_iter().map(|it| (node.range(), it)).collect();
    match node.kind() {
        Kind::Number => {
            let (digits, rest) =
                text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
            let Some(number) = digits
                .parse::<u64>()
                .ok()
                .filter(|it| *it < 1 << 30 && !rest.starts_with(['x', 'b', 'o', '_']))
            else {
                return Vec::new();
            };
            let near = [
                number + 1,
                number + 2,
                number + 5,
                number.saturating_sub(1),
                number.saturating_sub(2),
                number / 2,
                2 * number,
                least,
                2,
                3,
            ];
            let room = room_in_a_sorted_list(node).unwrap_or(f64::MIN..=f64::MAX);
            let fits = |it: &u64| *it >= least && room.contains(&(*it as f64));
            anew(near.into_iter().filter(fits).map(|it| format!("{it}{rest}")).collect())
        }
        Kind::Text if text.starts_with(['"', '\'']) && text.len() > 3 && !text.contains('\\') => {
            let (quote, own): (_, Vec<char>) = (&text[..1], text[1..text.len() - 1].chars().collect());
            let (half, last) = (own.len() / 2, own.len() - 1);
            let parts = [
                [&own[..half], &[]],
                [&own[half..], &[]],
                [&own[1..], &[]],
                [&own[..last], &[]],
                [&own[half..], &own[..half]],
                [&own, &own[..1]],
                [&own[..=half], &own[half..]],
            ];
            anew(parts.iter().map(|it| format!("{quote}{}{quote}", String::from_iter(it.concat()))).collect())
        }
        Kind::List | Kind::Call if items.len() > 1 && !text.contains(';') => {
            let last = items.len() - 1;
            let shorter = [
                items[0].start()..items[1].start(),
                items[last - 1].end()..items[last].end(),
                items[last / 2].end()..items[last].end(),
            ];
            shorter.into_iter().map(|it| (it, String::new())).collect()
        }
        _ => Vec::new(),
    }
}

/// The values that keep the order, which the function may rely on.
fn room_in_a_sorted_list(number: Node) -> Option<RangeInclusive<f64>> {
    let list = number.ancestors().find(|it| !it.is(Kind::Arguments)).map(tables::items)?;
    let values_of =
        |items: &[Node]| Vec::from_iter(items.iter().filter_map(|it| it.text().parse::<f64>().ok()));
    let (all, at) = (values_of(&list), list.iter().position(|it| it.range() == number.range())?);
    let least = values_of(&list[..at]).last().map_or(f64::MIN, |it| it + 1.0);
    let most = values_of(&list[at + 1..]).first().map_or(f64::MAX, |it| it - 1.0);
    (all.len() > 3 && all.is_sorted()).then_some(least..=most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_for_a_failure_are_not_varied() {
        for end in [".ok_or(\"no key\")?", ".expect(\"no key\")"] {
            let all = varied(Grammar::Rust, &[&format!("get(\"key\"){end}")], 100);
            assert!(!all.is_empty() && all.iter().all(|it| it.1.ends_with(end)), "{all:?}");
        }
    }

    #[test]
    fn signs_and_order_are_kept_and_no_call_is_repeated() {
        let all: Vec<String> =
            varied(Grammar::Rust, &["f(vec![1, 3, 5, 7], 4)"], 100).into_iter().map(|it| it.1).collect();
        assert!(
            all.contains(&"f(vec![3, 5, 7], 4)".into()) && all.contains(&"f(vec![1, 3, 5, 7], 5)".into())
        );
        for call in ["f(vec![1, 4, 5, 7], 4)", "f(vec![1, 3, 5, 14], 4)"] {
            assert!(all.contains(&call.into()), "{call}");
        }
        for call in &all {
            let list = call.split(['[', ']']).nth(1).unwrap().split(", ");
            assert!(list.map(|it| it.parse::<u64>().unwrap()).is_sorted_by(|a, b| 0 < *a && a < b), "{call}");
            assert_ne!(call, "f(vec![1, 3, 5, 7], 4)");
        }
    }
}
