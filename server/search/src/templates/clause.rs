//! One of a series of like clauses that was left out.
//!
//! ```diff
//!  def inside(x, y, size):
//! -    return x < size
//! +    return x < size and y < size
//! ```
//! ```diff
//!  def has_pair(a, b, c):
//! -    return a == b or b == c
//! +    return a == b or b == c or a == c
//! ```

use regreen_core::Value;
use regreen_syntax::{Code, Kind, Node, Role};

use crate::evidence::literal_value;
use crate::proposals::Proposals;
use crate::site::{Site, rewritten};

const MOST_TEXTS: usize = 3;
const LONGEST_END: usize = 3;

pub(super) fn propose(site: &Site, out: &mut Proposals) {
    let result =
        site.step.child(Role::Value).filter(|value| matches!(value.kind(), Kind::Logical | Kind::Comparison));
    for condition in site.conditions().chain(result) {
        let joiner = condition.child(Role::Operator).filter(|_| condition.is(Kind::Logical)).map(Node::text);
        for clause in clauses(condition).into_iter().take(4) {
            for (text, weight) in variants(site, clause) {
                let bracketed = clause.parent_is(Kind::Brackets) && joiner.is_some();
                let variant =
                    if bracketed { Code::atom(format!("({text})")) } else { Code { text, ..clause.code() } };
                for pattern in [site.idioms.and, site.idioms.or] {
                    let share = joiner.map_or(0.5, |word| if pattern.contains(word) { 1.0 } else { 0.1 });
                    out.replace(
                        condition,
                        &site.fill(pattern, &[&condition.code(), &variant]),
                        0.16 * weight * share,
                    );
                }
            }
        }
    }
}

fn clauses(condition: Node) -> Vec<Node> {
    match condition.unbracketed().binary() {
        Some((left, _, right)) if condition.unbracketed().is(Kind::Logical) => {
            [clauses(left), clauses(right)].concat()
        }
        _ => vec![condition.unbracketed()],
    }
}

/// The clause about another variable, with two of its own variables exchanged, or with another constant.
fn variants<'a>(site: &Site<'a>, clause: Node<'a>) -> Vec<(String, f32)> {
    let mut found = Vec::new();
    let names: Vec<Node> =
        clause.descendants().filter(|n| n.is(Kind::Name) && site.scope.binds(n.text())).collect();
    for name in names.iter().take(5) {
        for other in
            site.scope.variables(clause).iter().filter(|other| other.is_local && other.name != name.text())
        {
            let rename = |node: Node<'a>| match node.text() {
                text if node.is(Kind::Name) && text == name.text() => Some(other.name),
                text if node.is(Kind::Name) && text == other.name => Some(name.text()),
                _ => None,
            };
            found.push((rewritten(clause, rename), other.weight * site.shape(*name).affinity(other.shape)));
        }
    }
    for literal in
        clause.descendants().filter(|node| matches!(node.kind(), Kind::Number | Kind::Text)).take(3)
    {
        for other in site.literals(literal.kind(), 6) {
            found.push((rewritten(clause, |node| (node == literal).then(|| other.text())), 0.4));
        }
        for end in ends_like(site, literal) {
            found.push((rewritten(clause, |node| (node == literal).then_some(&end.text)), 0.5));
        }
    }
    found
}

/// For a short text, the equally long beginnings and endings of the test's texts.
fn ends_like(site: &Site, literal: Node) -> Vec<Code> {
    let Some(Value::Text(own)) = literal_value(literal) else { return Vec::new() };
    let length = own.chars().count();
    let texts = site.evidence.test_literals.iter().take(MOST_TEXTS).filter_map(|it| match it {
        Value::Text(text) if (1..=LONGEST_END).contains(&length) => Some(Vec::from_iter(text.chars())),
        _ => None,
    });
    let ends = |text: Vec<char>| [&text[text.len() - length..], &text[..length]].map(String::from_iter);
    texts
        .filter(|it| it.len() > length)
        .flat_map(ends)
        .filter_map(|it| site.text_like(literal, &it))
        .collect()
}
