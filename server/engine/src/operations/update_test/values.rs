//! Edits that make a test expect the values that it got.

use std::ops::Range;

use regreen_backend::conventions::{Literal, Mismatch, literals_in, mismatches};
use regreen_core::Failure;
use regreen_search::joined_words;
use regreen_syntax::{Edit, Kind, Style};

use super::test_code::TestCode;
use crate::explain::whole_words;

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
        proposals.extend(code.scopes.iter().find_map(in_a_scope).unwrap_or_default());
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
    for (wanted, got) in [(literals_in(old), literals_in(new)), (bare(old), bare(new))] {
        let spelt = Vec::from_iter(got.iter().map(|(range, it)| spelling(code, &new[range.clone()], it)));
        let fits = |window: &&[Written]| window.iter().map(|it| &it.1).eq(wanted.iter().map(|it| &it.1));
        for window in literals.windows(wanted.len().max(1)).rev().filter(fits) {
            let whole = window[0].0.start..window[window.len() - 1].0.end;
            if got.len() == wanted.len() {
                let differing = (0..got.len()).filter(|at| got[*at].1 != wanted[*at].1);
                proposals.push(Vec::from_iter(
                    differing.map(|at| Edit::replace(window[at].0.clone(), &spelt[at])),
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
    // A test may only ask for a part of a text, or build it of several.
    let (was, is) = joined_words(old, new);
    if proposals.is_empty() && was.len() > 1 {
        for (range, literal) in literals.iter().rev() {
            let Literal::Text(text) = literal else { continue };
            if let Some(at) = whole_words(text, was).next().filter(|_| old.contains(text.trim())) {
                let new = Literal::Text([&text[..at], is, &text[at + was.len()..]].concat());
                proposals.push(vec![Edit::replace(range.clone(), spelling(code, "", &new))]);
            }
        }
    }
    proposals.retain(|it| !it.is_empty());
    proposals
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
    (!tree.has_errors() && value.descendants().all(|it| is_data(it.kind()))).then(|| {
        let (start, literals) = (node.start(), literals_in(printed));
        let requoted = literals
            .iter()
            .map(|(range, it)| Edit::replace(range.clone(), spelling(code, &printed[range.clone()], it)));
        Edit::replace(start..node.end(), regreen_syntax::apply(printed, &Vec::from_iter(requoted)))
    })
}

fn calls_around(code: &TestCode, edit: &Edit) -> usize {
    code.tree
        .covering(edit.range.clone())
        .ancestors()
        .take_while(|it| !it.kind().is_step())
        .filter(|it| it.is(Kind::Call))
        .count()
}
