//! How tightly expressions bind, and what each place demands.

use crate::{Grammar, Kind, Node, Precedence, Role};

const SEQUENCE: Precedence = 0;
const LOOSEST: Precedence = 1;
const CONDITIONAL: Precedence = 3;
const OR: Precedence = 4;
const RELATION: Precedence = 10;
const SUM: Precedence = 15;
const PRODUCT: Precedence = 16;
const POWER_OR_CAST: Precedence = 17;
const UNARY: Precedence = 18;
/// Tight enough for anything but `.member`.
const NUMBER: Precedence = 19;
const ATOM: Precedence = Precedence::MAX;

pub(super) fn binding(grammar: Grammar, node: Node) -> Precedence {
    let (operator, text) = (node.child(Role::Operator).map_or("", Node::text), node.text());
    match node.kind() {
        Kind::Tuple if !text.starts_with('(') => SEQUENCE,
        Kind::Lambda | Kind::Yield => LOOSEST,
        Kind::Conditional => CONDITIONAL,
        Kind::Logical | Kind::Comparison | Kind::Arithmetic => of_operator(grammar, operator),
        Kind::Not | Kind::Unary => UNARY,
        Kind::Number => NUMBER,
        Kind::OtherExpression
            if text.ends_with(['?', '!']) || text.ends_with(".await") || node.children().next().is_none() =>
        {
            ATOM
        }
        Kind::OtherExpression if ["++", "--"].contains(&operator) || text.starts_with("await ") => UNARY,
        Kind::OtherExpression => match node.child(Role::Type) {
            Some(_) if grammar == Grammar::Rust => POWER_OR_CAST,
            Some(_) if grammar == Grammar::Java => UNARY,
            Some(_) => ATOM,
            None => LOOSEST,
        },
        _ => ATOM,
    }
}

fn of_operator(grammar: Grammar, operator: &str) -> Precedence {
    let bits = ["|", "^", "&"].iter().position(|it| *it == operator).map(|at| at as Precedence);
    match (operator, grammar, bits) {
        (".." | "..=", ..) => CONDITIONAL,
        ("||" | "??", ..) => OR,
        ("&&", ..) => OR + 1,
        ("+" | "-", ..) | ("|" | "^", Grammar::Go, _) => SUM,
        ("*" | "/" | "%", ..) | ("&" | "&^" | "<<" | ">>", Grammar::Go, _) => PRODUCT,
        ("**", ..) => POWER_OR_CAST,
        ("<<" | ">>" | ">>>", ..) => SUM - 1,
        (_, Grammar::Rust, Some(rank)) => RELATION + 1 + rank,
        (_, _, Some(rank)) => OR + 2 + rank,
        _ => RELATION,
    }
}

pub(super) fn slot(grammar: Grammar, node: Node) -> Precedence {
    let Some(parent) = node.parent() else { return SEQUENCE };
    let own = binding(grammar, parent);
    match (parent.kind(), node.role()) {
        (_, Role::Object | Role::Callee) => ATOM,
        (Kind::Arithmetic, _) if own == POWER_OR_CAST => NUMBER,
        (Kind::Arithmetic, Role::Left) | (Kind::Logical | Kind::Not, _) => own,
        // Two minus signs must not meet.
        (Kind::Unary, _) if parent.text().starts_with(['-', '+']) => NUMBER,
        (Kind::Unary, _) => own,
        (Kind::Arithmetic | Kind::Comparison, _) => own + 1,
        (Kind::Conditional, Role::Condition) => OR,
        (Kind::OtherExpression, role) if role != Role::Condition && own > LOOSEST => own,
        (Kind::Brackets | Kind::Return | Kind::Assign, _) => SEQUENCE,
        _ => LOOSEST,
    }
}
