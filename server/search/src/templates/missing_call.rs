//! A conversion, normalisation or bound that was left out.
//!
//! ```diff
//!  def distance(a, b):
//! -    return a - b
//! +    return abs(a - b)
//! ```
//! ```diff
//!  def withdraw(balance, amount):
//! -    return balance - amount
//! +    return max(0, balance - amount)
//! ```
//! ```diff
//!  def same(a, b):
//! -    return a == b
//! +    return a.lower() == b.lower()
//! ```
//! ```diff
//!  class Page:
//!      def escaped(self, text): ...
//!      def title(self):
//! -        return self.name
//! +        return self.escaped(self.name)
//! ```

use regreen_syntax::{Code, Habits, Kind, Node, Role, Shape};

use crate::proposals::{Proposals, replacement};
use crate::scope::callee_name;
use crate::site::{Site, fit};

const MOST_OWN: usize = 8;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let own_functions = one_argument_functions(site);
    for node in site.values().filter(|node| !node.kind().is_literal()) {
        let (code, shape) = (node.code(), site.shape(node));
        let is_whole = node.parent().is_some_and(|parent| parent.kind().is_statement());
        let base = if is_whole { 0.28 } else { 0.22 };
        for idiom in site.idioms.wrappers {
            let prior = base * site.suits(idiom, shape);
            if prior > 0.0 {
                out.replace(node, &site.fill(idiom.pattern, &[&code]), prior);
            }
        }
        // One element picked, where all of them should have been reduced to one.
        if let (Kind::Index, Some(whole)) = (node.kind(), node.child(Role::Object)) {
            for idiom in site.idioms.wrappers.iter().filter(|idiom| !idiom.gives.is_empty()) {
                out.replace(
                    node,
                    &site.fill(idiom.pattern, &[&whole.code()]),
                    0.08 * site.suits(idiom, site.shape(whole)),
                );
            }
        }
        for function in &own_functions {
            out.replace(
                node,
                &site.fill("$0($1)", &[&Code::atom(function), &code]),
                0.4 * base / (own_functions.len() as f32).sqrt(),
            );
        }
        let is_number = fit(shape, Shape::NUMBER) * if is_whole { 1.0 } else { 0.25 };
        if is_number > 0.0 {
            let target = site.step.child(Role::Target).map(Node::text);
            let bounds = site.terms(node).into_iter().filter(|term| term.code != code).take(10).map(|term| {
                // A running best is bounded by its own last value.
                let weight = if Some(&*term.code.text) == target { 2.0 } else { 0.5 * term.weight };
                (term.code, weight * fit(term.shape, Shape::NUMBER))
            });
            for (bound, weight) in bounds.chain([(Code::atom("0"), 1.2), (Code::atom("1"), 0.3)]) {
                for clamp in site.idioms.clamps {
                    out.replace(node, &site.fill(clamp, &[&bound, &code]), 0.12 * weight * is_number);
                }
            }
        }
    }
    for (left, _, right) in site.all(Kind::Comparison).filter_map(Node::binary) {
        for idiom in
            site.idioms.wrappers.iter().filter(|_| !left.kind().is_literal() && !right.kind().is_literal())
        {
            let both =
                [left, right].map(|side| replacement(side, &site.fill(idiom.pattern, &[&side.code()])));
            out.edits(both.into(), 0.2 * site.suits(idiom, site.shape(left)));
        }
    }
}

/// The file's own functions and the class's own methods that take one argument, those that this function already calls first.
fn one_argument_functions<'a>(site: &Site<'a>) -> Vec<String> {
    let takes_one =
        |function: &Node| function.child(Role::Parameters).is_some_and(|list| list.children().count() == 1);
    let beside = site.region.parent().filter(|_| site.has(Habits::TYPED)).unwrap_or(site.source.tree.root());
    let top = Some(site.source.tree.root()).filter(|it| *it != beside).into_iter().flat_map(Node::children);
    let functions = beside.children().chain(top).chain(site.region.descendants().skip(1));
    let mut functions: Vec<Node> = functions
        .filter(|it| it.is(Kind::Function) && site.can_call_by_name(*it))
        .filter(takes_one)
        .collect();
    let calls: Vec<&str> = site.region.descendants().filter_map(callee_name).map(Node::text).collect();
    let name = |function: &Node<'a>| function.child(Role::Name).map_or("", Node::text);
    functions.sort_by_key(|function| {
        (!calls.contains(&name(function)), function.line().abs_diff(site.step.line()))
    });
    let parameters =
        |function: Node<'a>| function.child(Role::Parameters).into_iter().flat_map(Node::children);
    let receiver = parameters(site.region).next().filter(|it| site.idioms.receivers.contains(&it.text()));
    let siblings = site.region.parent().into_iter().flat_map(Node::children);
    let methods =
        siblings.filter(|it| it.is(Kind::Function) && *it != site.region && parameters(*it).count() == 2);
    let methods = methods.filter_map(|it| Some(format!("{}.{}", receiver?.text(), name(&it))));
    functions.iter().map(|it| name(it).to_owned()).take(MOST_OWN).chain(methods.take(MOST_OWN)).collect()
}
