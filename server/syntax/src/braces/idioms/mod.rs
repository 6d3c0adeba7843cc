//! The vocabulary of each language for the templates, and what they all share.

mod go;
mod java;
mod javascript;
mod rust;

use crate::idioms::{check, idiom};
use crate::{Grammar, Habits, Idiom, Idioms, Shape as S, Statements};

const SAME: S = S::UNKNOWN;

pub(super) fn of(grammar: Grammar) -> &'static Idioms {
    match grammar {
        Grammar::Rust => &rust::IDIOMS,
        Grammar::Go => &go::IDIOMS,
        Grammar::Java => &java::IDIOMS,
        _ => &javascript::IDIOMS,
    }
}

/// The shared idioms, then a language's own.
const fn both<const N: usize>(shared: &[Idiom], own: &[Idiom]) -> [Idiom; N] {
    assert!(shared.len() + own.len() == N);
    let (mut all, mut at) = ([shared[0]; N], 0);
    while at < N {
        all[at] = if at < shared.len() { shared[at] } else { own[at - shared.len()] };
        at += 1;
    }
    all
}

macro_rules! with {
    ($shared:ident: $($own:expr),* $(,)?) => {
        &const { super::both::<{ super::$shared.len() + [$($own),*].len() }>(super::$shared, &[$($own),*]) }
    };
}
use with;

const SCALINGS: &[Idiom] = &[
    idiom("$0 * 2", S::NUMBER, SAME, 0.3),
    idiom("$0 / 2", S::NUMBER, SAME, 0.3),
    idiom("$0 * $0", S::NUMBER, SAME, 0.2),
    idiom("$0 % 2", S::INT, SAME, 0.1),
    idiom("$0 % 10", S::INT, SAME, 0.1),
    idiom("$0 * 100", S::NUMBER, SAME, 0.1),
    idiom("$0 / 100", S::NUMBER, SAME, 0.1),
];

const ARITHMETIC: &[Idiom] = &[
    idiom("$0 + $1", S::NUMBER.union(S::TEXT), SAME, 1.0),
    idiom("$0 - $1", S::NUMBER, SAME, 0.9),
    idiom("$0 * $1", S::NUMBER, SAME, 0.7),
    idiom("$1 + $0", S::TEXT, SAME, 0.9),
    idiom("$0 / $1", S::NUMBER, SAME, 0.45),
    idiom("$0 % $1", S::INT, SAME, 0.45),
    idiom("$1 - $0", S::NUMBER, SAME, 0.35),
];

const EDGES: &[Idiom] = &[
    check("$0 < 0", S::NUMBER, 0.9),
    check("$0 <= 0", S::NUMBER, 0.6),
    check("$0 < 2", S::INT, 0.3),
    check("!$0", S::BOOL, 1.0),
];

const CHECKS: &[Idiom] = &[
    check("$0", S::BOOL, 1.0),
    check("$0 > 0", S::NUMBER, 0.7),
    check("$0 >= 0", S::NUMBER, 0.6),
    check("$0 > 1", S::INT, 0.3),
];

const ORDERINGS: &[Idiom] = &[
    check("$0 < $1", S::NUMBER, 0.8),
    check("$0 > $1", S::NUMBER, 0.8),
    check("$0 <= $1", S::NUMBER, 0.6),
    check("$0 >= $1", S::NUMBER, 0.6),
];

const STATEMENTS: Statements = Statements {
    when: "if ($0) {\n\t$1\n}",
    attempt: "",
    assign: "$0 = $1;",
    update: "$0 $1= $2;",
    evaluate: "$0;",
    give_back: "return $0;",
    leave: "return;",
    raise: "throw new $0($1);",
    raise_again: "throw $0;",
    stop_loop: "break;",
    next_turn: "continue;",
    nothing: "",
    filter: "",
};

const SHARED: Idioms = Idioms {
    habits: Habits::BRACES.union(Habits::TYPED),
    null: "null",
    booleans: ["false", "true"],
    is_null: "$0 == null",
    not: "!$0",
    and: "$0 && $1",
    or: "$0 || $1",
    length: "$0.length",
    other_lengths: &[],
    list: "[$0]",
    absolute: "Math.abs($0)",
    sum: "$0",
    floor_divide: "$0 / $1",
    conditional: "$1 ? $0 : $2",
    slices: &[],
    wrappers: SCALINGS,
    clamps: ["Math.max($0, $1)", "Math.min($0, $1)"],
    combiners: ARITHMETIC,
    edges: EDGES,
    checks: CHECKS,
    relations: ORDERINGS,
    memberships: &[],
    type_checks: &[],
    mutators: &[],
    in_place: &[],
    blanks: &[(S::INT, "0"), (S::FLOAT, "0.0"), (S::TEXT, "\"\""), (S::BOOL, "false")],
    operators: &[
        &["<", "<=", "==", "!=", ">=", ">"],
        &["+", "-", "*", "/", "%"],
        &["&", "|", "^", "<<", ">>"],
        &["&&", "||"],
        &["++", "--"],
        &["..", "..="],
        &["-", "|", "&", "^", "+"],
    ],
    negations: &[("==", "!="), ("===", "!=="), ("<", ">="), (">", "<=")],
    mirrors: &[("<", ">"), ("<=", ">="), ("==", "=="), ("!=", "!="), ("===", "==="), ("!==", "!==")],
    functions: &[&["min", "max"]],
    methods: &[],
    labels: &[],
    directives: &[&["%s", "%d", "%f", "%x"]],
    formats: &[],
    interpolation_prefix: "",
    wraps: None,
    decorators: &[],
    arguments: &[],
    returns: &[],
    exceptions: &[],
    receivers: &["this"],
    keywords: &[("break", "continue"), ("continue", "break"), ("if", "while"), ("while", "if")],
    statements: STATEMENTS,
};
