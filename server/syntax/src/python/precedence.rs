//! How tightly Python's expressions bind, and what each place demands.

use crate::{Code, Kind, Node, Precedence, Role};

/// A generator as the only argument of a call.
const GENERATOR: Precedence = 0;
/// A tuple without brackets, `yield` and `:=`.
const BARE: Precedence = 1;
const LAMBDA: Precedence = 2;
const CONDITIONAL: Precedence = 3;
const OR: Precedence = 4;
const AND: Precedence = 5;
const NOT: Precedence = 6;
const COMPARISON: Precedence = 7;
const UNARY: Precedence = 14;
const POWER: Precedence = 15;
const AWAIT: Precedence = 16;
/// Tight enough for anything but `.member`.
const NUMBER: Precedence = 17;
const ATOM: Precedence = Precedence::MAX;

pub(super) fn code(node: Node) -> Code {
    let text = node.text();
    if node.is(Kind::Comprehension) && text.starts_with('(') && text.ends_with(')') {
        return Code { text: text[1..text.len() - 1].to_owned(), precedence: GENERATOR };
    }
    Code { text: text.to_owned(), precedence: binding(node) }
}

fn binding(node: Node) -> Precedence {
    let operator = node.child(Role::Operator).map_or("", Node::text);
    match node.kind() {
        Kind::Tuple if node.children().next().is_some_and(|first| first.start() == node.start()) => BARE,
        Kind::Yield => BARE,
        Kind::OtherExpression if node.text().starts_with("await") => AWAIT,
        Kind::OtherExpression => BARE,
        Kind::Lambda => LAMBDA,
        Kind::Conditional => CONDITIONAL,
        Kind::Logical if operator == "or" => OR,
        Kind::Logical => AND,
        Kind::Not => NOT,
        Kind::Comparison => COMPARISON,
        Kind::Arithmetic => match operator {
            "|" => 8,
            "^" => 9,
            "&" => 10,
            "<<" | ">>" => 11,
            "+" | "-" => 12,
            "**" => POWER,
            _ => 13,
        },
        Kind::Unary => UNARY,
        Kind::Number => NUMBER,
        _ => ATOM,
    }
}

pub(super) fn slot(node: Node) -> Precedence {
    let Some(parent) = node.parent() else { return BARE };
    match (parent.kind(), node.role()) {
        (Kind::Arithmetic, Role::Left) if binding(parent) == POWER => AWAIT,
        (Kind::Arithmetic, _) if binding(parent) == POWER => UNARY,
        (Kind::Arithmetic, Role::Left) | (Kind::Logical | Kind::Not | Kind::Unary, _) => binding(parent),
        (Kind::Arithmetic | Kind::Comparison, _) => binding(parent) + 1,
        (Kind::Conditional, Role::Otherwise) => LAMBDA,
        (Kind::Conditional | Kind::ForClause | Kind::IfClause, _) => OR,
        (_, Role::Object | Role::Callee | Role::Arguments) => ATOM,
        (Kind::Arguments, _) if parent.children().count() == 1 => GENERATOR,
        (Kind::Brackets, _) => GENERATOR,
        (Kind::Return | Kind::Assign | Kind::Update | Kind::Evaluate | Kind::Yield | Kind::Index, _) => BARE,
        (Kind::OtherExpression, _) if binding(parent) == AWAIT => ATOM,
        _ => LAMBDA,
    }
}
