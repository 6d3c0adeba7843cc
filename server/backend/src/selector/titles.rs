//! Whether the titles that a test has in its source fit the names that its runner made of them.

use regreen_syntax::Grammar;

/// `names` is the part of an id after its file. A test inside the titled one fits too.
pub(crate) fn fit(grammar: Grammar, titles: &[String], names: &str) -> bool {
    let (separator, titles): (&str, Vec<String>) = match grammar {
        Grammar::Go => ("/", titles.iter().map(|it| it.replace(' ', "_")).collect()),
        _ => ("::", titles.to_vec()),
    };
    // A method of one of testify's suites runs under whichever test starts the suite.
    let is_a_method = grammar == Grammar::Go && titles.len() > 1 && !titles[0].starts_with("Test");
    let (titles, names) = if is_a_method {
        (&titles[1..], names.split_once('/').map_or("", |(_, it)| it))
    } else {
        (&titles[..], names)
    };
    let mut ends = names
        .match_indices(separator)
        .chain(
            names
                .match_indices(if grammar == Grammar::Go { '#' } else { '[' })
                .filter(|_| grammar.family() != Grammar::JavaScript),
        )
        .map(|(at, _)| at)
        .chain([names.len()]);
    let pattern = titles.join(separator);
    let pieces =
        if grammar.family() == Grammar::JavaScript { fixed_pieces(&pattern) } else { vec![&*pattern] };
    ends.any(|end| names[..end] == pattern || has_in_order(&names[..end], &pieces))
}

/// What stays of a title when its `%s`, `$name` and `${…}` are filled in.
fn fixed_pieces(title: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(found) = title[at..].find(['%', '$']).map(|it| at + it) {
        let rest = &title[found + 1..];
        let length = match &title[found..=found] {
            "%" => usize::from(rest.starts_with(['s', 'd', 'i', 'f', 'j', 'o', 'p', '#', '$'])),
            _ if rest.starts_with('{') => rest.find('}').map_or(0, |it| it + 1),
            _ => rest.find(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).unwrap_or(rest.len()),
        };
        at = found + 1 + length;
        if length > 0 {
            pieces.push(&title[std::mem::replace(&mut start, at)..found]);
        }
    }
    pieces.push(&title[start..]);
    pieces
}

fn has_in_order(text: &str, pieces: &[&str]) -> bool {
    let [first, between @ .., last] = pieces else { return false };
    let inner = text.strip_prefix(first).and_then(|it| it.strip_suffix(last));
    between
        .iter()
        .try_fold(inner, |rest, piece| Some(rest?.split_once(piece).map(|(_, it)| it)))
        .flatten()
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_fits_its_instances_and_no_namesake() {
        let fits = |grammar, titles: &str, names| {
            fit(grammar, &titles.split('|').map(String::from).collect::<Vec<_>>(), names)
        };
        assert!(fits(Grammar::TypeScript, "n %d|is ${x}!", "n 2::is odd!"));
        assert!(fits(Grammar::Go, "TestA|one two", "TestA/one_two#01"));
        assert!(fits(Grammar::Go, "Suite|TestB", "TestAll/TestB/inner"));
        assert!(fits(Grammar::Java, "ATest|b", "ATest::b[2]"));
        assert!(!fits(Grammar::Go, "TestA", "TestAB") && !fits(Grammar::JavaScript, "adds %d", "takes 2"));
    }
}
