//! Edits that make a test expect the values that it got.

use std::ops::Range;

use regreen_backend::conventions::{Literal, Mismatch, literals_in, mismatches};
use regreen_core::Failure;
use regreen_search::{Source, edits_towards, tokens, whole_words};
use regreen_syntax::{Edit, Kind, Node, PROSE, Role, Style, apply};

use super::test_code::TestCode;

const SHORTEST_PIECE: usize = 4;

type Written = (Range<usize>, Literal);

pub(super) fn for_the_mismatches(code: &TestCode, failure: &Failure) -> Vec<Vec<Edit>> {
    let mut proposals = Vec::new();
    for Mismatch { expected, actual, is_ordered } in mismatches(failure) {
        let orders = [(&expected, &actual), (&actual, &expected)];
        let in_a_scope = |scope: &Vec<Range<usize>>| {
            let literals = written_in(code, scope);
            let each = orders
                .iter()
                .take(if is_ordered { 1 } else { 2 })
                .map(|(old, new)| replaced(code, &literals, old, new));
            // What is passed to the code under test lies in more calls than what is expected of it.
            each.filter(|it| !it.is_empty()).min_by_key(|it| calls_around(code, &it[0][0]))
        };
        // Many tests pass what they got where the assertion takes what they expect.
        let the_other_way = |scope: &Vec<Range<usize>>| {
            Some(replaced(code, &written_in(code, scope), &actual, &expected)).filter(|it| !it.is_empty())
        };
        let found =
            code.scopes.iter().find_map(in_a_scope).or_else(|| code.scopes.iter().find_map(the_other_way));
        proposals.extend(found.unwrap_or_default());
    }
    proposals
}

/// The words that the code has changed are changed in the test too.
pub(super) fn for_the_replacements(code: &TestCode, replacements: &[(String, String)]) -> Vec<Vec<Edit>> {
    let (text, mut proposals) = (code.tree.text(), Vec::new());
    let is_safe = |new: &str| !new.contains(['"', '\'', '`', '\\', '\n', '$', '{', '}']);
    for (old, new) in
        replacements.iter().filter(|(old, new)| old.contains(char::is_alphanumeric) && is_safe(new))
    {
        for scope in &code.scopes[..code.scopes.len() - 1] {
            let places = whole_words(text, old).filter(|at| scope.iter().any(|it| it.contains(at)));
            let is_a_value = |at: &usize| {
                let node = code.tree.covering(*at..at + old.len());
                let is_a_title =
                    node.parent().and_then(|it| it.children().last()).is_some_and(|it| it.is(Kind::Lambda));
                !node.is(Kind::Name) && !node.kind().is_step() && !node.is(Kind::Block) && !is_a_title
            };
            let edits =
                Vec::from_iter(places.filter(is_a_value).map(|at| Edit::replace(at..at + old.len(), new)));
            proposals.extend((!edits.is_empty()).then_some(edits));
        }
    }
    proposals
}

fn written_in(code: &TestCode, scope: &[Range<usize>]) -> Vec<Written> {
    let of_a_range = |range: &Range<usize>| {
        let start = range.start;
        literals_in(&code.tree.text()[range.clone()])
            .into_iter()
            .map(move |(at, it)| (at.start + start..at.end + start, it))
    };
    scope.iter().flat_map(of_a_range).collect()
}

/// For each place where the test writes the value `old`, the last first: the edits that make it `new`.
fn replaced(code: &TestCode, literals: &[Written], old: &str, new: &str) -> Vec<Vec<Edit>> {
    // Some runners print a text with no quotes.
    let bare = |text: &str| vec![(0..text.len(), Literal::Text(text.into()))];
    let mut proposals = Vec::new();
    let (part, whole) = (text_of(old), text_of(new));
    if let Some(successor) = likest_part(&part, &whole).filter(|_| 2 * part.len() < whole.len()) {
        proposals.push(in_pieces(code, literals, &part, &successor));
    }
    for (wanted, got) in [(literals_in(old), literals_in(new)), (bare(old), bare(new))] {
        let spelt = Vec::from_iter(got.iter().map(|(range, it)| spelling(code, &new[range.clone()], it)));
        let fits = |window: &&[Written]| window.iter().map(|it| &it.1).eq(wanted.iter().map(|it| &it.1));
        for window in literals.windows(wanted.len().max(1)).rev().filter(fits) {
            let whole = window[0].0.start..window[window.len() - 1].0.end;
            if got.len() == wanted.len() {
                let differing = (0..got.len()).filter(|at| got[*at].1 != wanted[*at].1);
                proposals.push(Vec::from_iter(
                    differing.map(|at| respelt(code, &window[at], &got[at].1, &spelt[at])),
                ));
            }
            proposals.extend(as_it_is_printed(code, &whole, new).map(|it| vec![it]));
            let is_flat =
                window.windows(2).all(|it| code.tree.text()[it[0].0.end..it[1].0.start].trim() == ",");
            if got.len() != wanted.len() && is_flat && new.contains('[') {
                proposals.push(vec![Edit::replace(whole, spelt.join(", "))]);
            }
        }
    }
    if proposals.iter().all(Vec::is_empty) {
        proposals.push(in_pieces(code, literals, &part, &whole));
        proposals.extend(in_any_order(code, literals, old, new).map(|it| vec![it]));
    }
    proposals.retain(|it| !it.is_empty());
    proposals
}

pub(super) fn text_of(printed: &str) -> String {
    match &literals_in(printed)[..] {
        [(range, Literal::Text(text))] if range.len() == printed.len() => text.clone(),
        _ => printed.into(),
    }
}

/// For a test that looks for a phrase: the run of as many words in `whole` that has most of them.
fn likest_part(part: &str, whole: &str) -> Option<String> {
    let (wanted, all) = (tokens(part), tokens(whole));
    let likeness = |window: &[&str]| window.iter().zip(&wanted).filter(|(a, b)| a == b).count();
    let best = all.windows(wanted.len().max(1)).rev().max_by_key(|it| likeness(it))?;
    (3 * likeness(best) >= 2 * wanted.len()).then(|| best.concat())
}

/// A test may build a text of several, or ask only for a part. Each piece gets the changes that lie within it.
fn in_pieces(code: &TestCode, literals: &[Written], old: &str, new: &str) -> Vec<Edit> {
    let changes = edits_towards(&Source::parse("", PROSE, old.into()), new);
    let changed = |written: &Written| {
        let Literal::Text(piece) = &written.1 else { return None };
        let start = old.find(&**piece).filter(|_| piece.len() >= SHORTEST_PIECE)?;
        let own = changes.iter().filter(|it| start <= it.range.start && it.range.end <= start + piece.len());
        let text = Literal::Text(apply(piece, &Vec::from_iter(own.map(|it| it.within(start)))));
        (text != written.1).then(|| respelt(code, written, &text, &spelling(code, "", &text)))
    };
    literals.iter().filter_map(changed).collect()
}

/// Some runners print a map with its keys sorted.
fn in_any_order(code: &TestCode, literals: &[Written], old: &str, new: &str) -> Option<Edit> {
    let wanted = literals_in(old);
    let fits = |window: &&[Written]| wanted.iter().all(|it| window.iter().any(|own| own.1 == it.1));
    let window = literals.windows(wanted.len().max(2)).rfind(fits).filter(|_| wanted.len() > 1)?;
    as_it_is_printed(code, &(window[0].0.start..window[window.len() - 1].0.end), new)
}

/// A text of several lines keeps its quotes, as long as nothing in it needs an escape.
fn respelt(code: &TestCode, (range, old): &Written, new: &Literal, spelt: &str) -> Edit {
    let written = &code.tree.text()[range.clone()];
    match (old, new) {
        (Literal::Text(old), Literal::Text(new))
            if old.contains('\n')
                && written.contains(old)
                && !new.contains(['`', '\\', '$'])
                && !new.contains("\"\"")
                && !new.ends_with('"') =>
        {
            Edit::replace(range.clone(), written.replacen(old, new, 1))
        }
        _ => Edit::replace(range.clone(), spelt),
    }
}

/// A text is quoted anew, so that it stays a text.
fn spelling(code: &TestCode, printed: &str, literal: &Literal) -> String {
    match literal {
        Literal::Text(text) => code.tree.language().quote(text, &Style::of(code.tree.root())),
        _ => printed.into(),
    }
}

/// The list or the map around some literals gives way to a printed one, if that is nothing but data.
fn as_it_is_printed(code: &TestCode, literals: &Range<usize>, printed: &str) -> Option<Edit> {
    let is_a_collection = |kind: Kind| matches!(kind, Kind::List | Kind::Map | Kind::Tuple | Kind::Set);
    let inner = code.tree.covering(literals.clone());
    let around = [inner]
        .into_iter()
        .chain(inner.ancestors())
        .take_while(|it| !it.is(Kind::Arguments) && !it.kind().is_step());
    let node = around
        .filter(|it| is_a_collection(it.kind()) && it.text().chars().next() == printed.chars().next())
        .last()?;
    let language = code.tree.language();
    let [before, after] = language.around_an_expression();
    let tree = language.parse(format!("{before}({printed}){after}"));
    let value = tree.covering(before.len() + 1..before.len() + 1 + printed.len());
    let is_data = |kind: Kind| {
        kind.is_literal()
            || is_a_collection(kind)
            || matches!(kind, Kind::Pair | Kind::Label | Kind::Unary | Kind::Operator)
    };
    (!tree.has_errors() && value.descendants().all(|it| is_data(it.kind())))
        .then(|| Edit::replace(node.range(), in_the_style_of(code, node, value)))
}

/// Data with the quotes and the spaces that the test's own has.
fn in_the_style_of(code: &TestCode, model: Node, data: Node) -> String {
    let is_spaced = |mark: &str| {
        !model.text().contains(mark)
            || model.text().contains(&format!("{mark} "))
            || model.text().contains('\n')
    };
    let gap = |mark: &str| if is_spaced(mark) { " " } else { "" };
    let parts = Vec::from_iter(data.children().map(|it| in_the_style_of(code, model, it)));
    let (text, has_bare_keys) =
        (data.text(), model.descendants().any(|it| it.role() == Role::Key && it.is(Kind::Label)));
    match (data.kind(), &literals_in(text)[..]) {
        (Kind::Pair, _) => parts.join(&format!(":{}", gap(":"))),
        (Kind::Map | Kind::List | Kind::Set, _) if !parts.is_empty() => {
            let margin = if data.is(Kind::Map) && model.text().contains("{ ") { " " } else { "" };
            format!(
                "{}{margin}{}{margin}{}",
                &text[..1],
                parts.join(&format!(",{}", gap(","))),
                &text[text.len() - 1..]
            )
        }
        (Kind::Text, [(_, Literal::Text(name))])
            if data.role() == Role::Key
                && has_bare_keys
                && name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_alphanumeric() || c == '_') =>
        {
            name.clone()
        }
        (_, literals) => {
            let requoted = literals
                .iter()
                .map(|(range, it)| Edit::replace(range.clone(), spelling(code, &text[range.clone()], it)));
            apply(text, &Vec::from_iter(requoted))
        }
    }
}

fn calls_around(code: &TestCode, edit: &Edit) -> usize {
    code.tree
        .covering(edit.range.clone())
        .ancestors()
        .take_while(|it| !it.kind().is_step())
        .filter(|it| it.is(Kind::Call))
        .count()
}
