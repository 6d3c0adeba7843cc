//! Names resolve through scopes, imports, aliases and re-exports, and not by spelling.

use crate::fixture::{FIXTURES, graph_of, parse, resolved};

fn check(fixture: &str) {
    let (graph, expectations) = (graph_of(fixture), parse(fixture).1);
    assert!(!expectations.is_empty());
    let wrong = expectations.iter().filter_map(|at| {
        let found = resolved(&graph, at);
        (found != at.expected)
            .then(|| format!("{}:{} {}: {found}, not {}\n", at.path, at.line, at.name, at.expected))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn python() {
    check(FIXTURES[0]);
}

#[test]
fn javascript_and_typescript() {
    check(FIXTURES[1]);
}

#[test]
fn rust() {
    check(FIXTURES[2]);
}

#[test]
fn go() {
    check(FIXTURES[3]);
}

#[test]
fn java() {
    check(FIXTURES[4]);
}

#[test]
fn a_syntax_error_costs_only_its_own_statement() {
    check(
        "--- a.py\ndef before(): pass\nx = = 1\ndef after(): pass\n--- b.py\nimport a\na.«before=a.py:before»(a.«after=a.py:after»)",
    );
}

#[test]
fn cycles_and_endless_chains_end() {
    let chain: String = (0..5000).map(|n| format!("x{} = x{n}.next()\n", n + 1)).collect();
    let nested = format!("y = {}x0{}\n", "(".repeat(5000), ")".repeat(5000));
    check(&format!(
        "--- a.py\nfrom b import *\nfrom b import c\nclass A(B): pass\nA().«m=none», «c=none», «d=none»\nx5000.«z=none»\n\
         --- b.py\nfrom a import *\nfrom a import c\nclass B(A): pass\n{chain}{nested}"
    ));
}
