//! An edge case that is not handled: null, empty, zero, out of bounds.
//!
//! ```diff
//! # clues: {"compared": [{"int": 0}, "null"]}
//!  def mean(values):
//! +    if not values:
//! +        return 0
//!      return sum(values) / len(values)
//! ```
//! ```diff
//! # clues: {"expected_exception": {"kind": "ValueError", "message": "n must not be negative"}}
//!  def take(items, n):
//! +    if n < 0:
//! +        raise ValueError("n must not be negative")
//!      return items[:n]
//! ```
//! ```diff
//!  def add(names, name):
//! -    names.append(name)
//! +    if name not in names:
//! +        names.append(name)
//! ```
//! ```diff
//!  def close(file, log):
//! -    file.flush()
//! -    file.close()
//! +    if file is not None:
//! +        file.flush()
//! +        file.close()
//!      return log
//! ```
//! ```diff
//!  def take(items, n):
//!      if n < 0:
//!          raise ValueError("n must not be negative")
//!      return items[:n]
//!  def drop(items, n):
//! +    if n < 0:
//! +        raise ValueError("n must not be negative")
//!      return items[n:]
//! ```

use regreen_core::{Value, words_in};
use regreen_syntax::{Idiom, Kind, Node, Role, Shape};

use crate::predicates::Predicate;
use crate::proposals::Proposals;
use crate::site::{Site, stands_alone};

/// More than any check for null, which would refuse only the one value that the test happens to pass.
const A_TYPE_ASKED_FOR: f32 = 1.6;
const MOST_GUARDED: usize = 3;
/// Lets in the check for null of a variable whose type is not known.
const LEAST_WEIGHT_FOR_A_BLOCK: f32 = 0.3;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let Some(statement) = site.statement().filter(|statement| !statement.is(Kind::Docstring)) else { return };
    let forms = &site.idioms.statements;
    let exits = exits(site, statement);
    let own_lines = site.lines_of(statement, statement);
    let can_be_skipped = statement.child(Role::Body).is_none() && !statement.is(Kind::Assert);
    // A guard reads best at the top of its block.
    let is_first = statement.previous_sibling().is_none_or(|previous| previous.is(Kind::Docstring));
    let rest =
        std::iter::successors(Some(statement), |it| it.next_sibling()).take_while(|it| !it.kind().is_jump());
    let end = rest.take(MOST_GUARDED).last().unwrap_or(statement);
    let is_optional = |last: &Node| site.can_do_without(statement, *last);
    let ends = Vec::from_iter([statement, end].into_iter().filter(is_optional));
    let elsewhere = guards_elsewhere(site, statement);
    // To pass over a `raise` hides an error far more often than it mends one.
    let skipping = if statement.is(Kind::Raise) { 0.02 } else { 0.13 };
    for predicate in site.predicates(statement) {
        let predicate = if refuses_a_type(site, &predicate) {
            Predicate { weight: A_TYPE_ASKED_FOR, is_edge: true, ..predicate }
        } else {
            predicate
        };
        out.speculative = !predicate.is_edge;
        // Where the file already refuses just this, its words are the best there are.
        let twin = elsewhere.iter().find(|(condition, ..)| condition.text() == predicate.code.text);
        let borrowed = twin.map(|(_, exit, weight)| (site.lines_of(*exit, *exit), *weight));
        for (exit, weight) in exits.iter().chain(&borrowed) {
            let prior = 0.14 * predicate.weight * weight * if predicate.is_edge { 1.0 } else { 0.25 };
            let prior = if is_first { prior } else { 0.6 * prior };
            if prior > 0.002 && out.wants(prior) {
                out.before(statement, &site.form(forms.when, &[&predicate.code.text, exit]), prior);
            }
        }
        out.speculative = true;
        let prior = skipping * predicate.weight;
        // What only makes sense away from an edge may be a loop, or the rest of the block.
        for last in ends
            .iter()
            .copied()
            .filter(|it| predicate.weight > LEAST_WEIGHT_FOR_A_BLOCK && (*it != statement || !can_be_skipped))
        {
            if out.wants(0.3 * prior) {
                let guarded = site.form(forms.when, &[&predicate.code.text, &site.lines_of(statement, last)]);
                out.rewrite(statement, last, &guarded, 0.3 * prior);
            }
        }
        if can_be_skipped && ends.contains(&statement) && out.wants(prior) {
            out.rewrite(
                statement,
                statement,
                &site.form(forms.when, &[&predicate.code.text, &own_lines]),
                prior,
            );
        }
    }
}

/// Whether it lets only one type through, and the error that the test expects names that type.
fn refuses_a_type(site: &Site, predicate: &Predicate) -> bool {
    let Some(message) = site.evidence.expected_exception().and_then(|it| it.message.as_ref()) else {
        return false;
    };
    let names_it = |check: &Idiom| {
        let (head, kind) = check.pattern.split_once("$0")?;
        let is_it = predicate.code.text.starts_with(&site.idioms.not.replace("$0", head))
            && predicate.code.text.ends_with(kind);
        let name = kind.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
        Some(is_it && message.to_lowercase().split(' ').any(|it| it.starts_with(&name)))
    };
    site.idioms.type_checks.iter().filter_map(names_it).any(|it| it)
}

/// The conditions and exits of the guards in the file's other functions that make sense here, the nearest first.
fn guards_elsewhere<'a>(site: &Site<'a>, at: Node) -> Vec<(Node<'a>, Node<'a>, f32)> {
    let variables = site.scope.variables(at);
    let is_known = |name: Node| {
        name.role() == Role::Callee
            || variables.iter().any(|it| it.name == name.text())
            || site.scope.globals().any(|(it, _)| it == name.text())
    };
    let parts = |guard: Node<'a>| {
        let exit = guard
            .child(Role::Body)?
            .children()
            .next()
            .filter(|it| it.is(Kind::Raise) && stands_alone(*it))?;
        let is_expected = site.evidence.expected_exception().is_some_and(|it| exit.text().contains(&it.kind));
        let fits = exit.descendants().filter(|it| it.is_read()).all(is_known);
        fits.then_some((
            guard.child(Role::Condition)?.unbracketed(),
            exit,
            if is_expected { 2.8 } else { 0.3 },
        ))
    };
    let guards =
        site.source.tree.root().descendants().filter(|it| it.is(Kind::If) && !site.region.contains(*it));
    let mut found: Vec<_> = guards.filter_map(parts).collect();
    found.sort_by_key(|(condition, ..)| condition.line().abs_diff(at.line()));
    found
}

/// The ways to leave early. A result that the test names counts only if it is a neutral one: any other
/// would be the test's answer written into the code.
pub(super) fn exits(site: &Site, statement: Node) -> Vec<(String, f32)> {
    let forms = &site.idioms.statements;
    let mut exits: Vec<(String, f32)> = Vec::new();
    let mut add = |text: String, weight: f32| match exits.iter_mut().find(|(other, _)| *other == text) {
        Some((_, best)) => *best = best.max(weight),
        None => exits.push((text, weight)),
    };
    if let Some(expected) = site.evidence.expected_exception() {
        let messages = site
            .evidence
            .test_literals
            .iter()
            .filter(|v| matches!(v, Value::Text(text) if text.contains(' ')));
        let stated = expected.message.clone().map(Value::Text);
        for message in stated.iter().chain(messages.take(2)).filter_map(|message| site.literal(message)) {
            add(site.form(forms.raise, &[&expected.kind, &message.text]), 3.0);
        }
        add(site.form(forms.raise, &[&expected.kind, ""]), 2.5);
    }
    let function = statement.enclosing(Kind::Function);
    // Above a new error of the expected type, which would pass the test and hide every other error.
    if let Some(handler) =
        statement.ancestors().take_while(|it| Some(*it) != function).find(|it| it.is(Kind::Catch))
    {
        let head = handler.text().split(['{', ':']).next().unwrap_or_default();
        add(site.form(forms.raise_again, &[words_in(head).last().unwrap_or_default()]), 4.0);
    }
    let own = || {
        function
            .into_iter()
            .flat_map(Node::descendants)
            .filter(move |n| n.enclosing(Kind::Function) == function)
    };
    let results: Vec<Node> =
        own().filter(|node| node.is(Kind::Return)).filter_map(|node| node.child(Role::Value)).collect();
    if statement.ancestors().take_while(|outer| Some(*outer) != function).any(|outer| outer.kind().is_loop())
    {
        add(forms.next_turn.into(), 0.8);
        add(forms.stop_loop.into(), 0.6);
    }
    if results.is_empty() {
        add(forms.leave.into(), 1.0);
        return exits;
    }
    let is_neutral = |value: &&Value| {
        matches!(value, Value::Null | Value::Bool(_))
            || value.length() == Some(0)
            || value.number().is_some_and(|n| [0.0, 1.0, -1.0].contains(&n))
    };
    let can_return = |shape: Shape| site.can_return(statement, shape);
    let named = site.evidence.compared().chain(site.evidence.test_literals.iter().take(3));
    let shapes: Shape = results.iter().map(|result| site.shape(*result)).collect();
    for (code, shape) in named
        .filter(is_neutral)
        .filter(|it| can_return(it.shape()))
        .filter_map(|value| Some((site.literal(value)?, value.shape())))
    {
        let fits = shape == Shape::NULL || shapes.affinity(shape) >= 0.5 || shapes.is_empty();
        add(site.form(forms.give_back, &[&code.text]), if fits { 1.0 } else { 0.3 });
    }
    for (shape, blank) in site.idioms.blanks.iter().filter(|(shape, _)| can_return(*shape)) {
        let weight = if shapes.intersects(*shape) {
            0.7
        } else if *shape == Shape::NULL {
            0.4
        } else {
            0.12
        };
        add(site.form(forms.give_back, &[&site.fill(blank, &[]).text]), weight);
    }
    if shapes.may_be(Shape::BOOL) && can_return(Shape::BOOL) {
        add(site.form(forms.give_back, &[site.idioms.booleans[1]]), 0.5);
    }
    let is_small =
        |result: &&Node| result.descendants().count() <= if can_return(Shape::VALUE) { 3 } else { 5 };
    for result in results.iter().filter(is_small).take(4) {
        add(site.form(forms.give_back, &[result.text()]), 0.6);
    }
    // What the function makes of its items, made of none.
    for call in results.iter().filter(|it| it.is(Kind::Call)).take(2) {
        let takes_one = call.child(Role::Arguments).is_some_and(|it| it.children().count() == 1);
        if let (Some(callee), Some(none), true) =
            (call.child(Role::Callee), site.blank(Shape::LIST), takes_one)
        {
            add(site.form(forms.give_back, &[&format!("{}({})", callee.text(), none.text)]), 0.6);
        }
    }
    for variable in
        site.scope.variables(statement).iter().filter(|it| it.is_local && can_return(it.shape)).take(4)
    {
        add(site.form(forms.give_back, &[variable.name]), 0.25 * shapes.affinity(variable.shape));
    }
    exits
}
