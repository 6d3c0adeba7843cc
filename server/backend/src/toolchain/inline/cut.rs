//! Cutting a scenario out of a test for each assertion, by syntax alone. Running them shows which were cut well.

use std::ops::RangeInclusive;

use regreen_core::{Action, Verb};
use regreen_syntax::{Grammar, Kind, Node, Role, TestItem, Tree};

use super::assertions::{Expected, is_a_check};
use super::steps::mentions;
use super::tables::Row;
use crate::toolchain::inline::{assertions, tables};
use crate::toolchain::schemata::tests_in;

const LONGEST_STEP: usize = 2000;
const MOST_ROWS: usize = 120;

#[derive(Clone)]
pub(crate) struct Cut {
    pub actions: Vec<Action>,
    /// Of the assertion.
    pub line: u32,
    /// Of the function that holds it.
    pub within: RangeInclusive<u32>,
    pub is_a_row: bool,
}

pub(crate) fn cuts(path: &str, tree: &Tree) -> Vec<Cut> {
    let (Some(grammar), ranges) = (Grammar::of(path), tests_in(path, tree)) else { return Vec::new() };
    let tests: Vec<TestItem> = tree
        .language()
        .tests(tree.text())
        .into_iter()
        .filter(|it| !it.is_group || grammar == Grammar::Go)
        .collect();
    let statements = tree
        .root()
        .descendants()
        .filter(|it| it.kind().is_statement() && ranges.iter().any(|range| range.contains(&it.start())));
    statements.filter_map(|it| of_one(grammar, path, it, &tests)).flatten().collect()
}

fn of_one(grammar: Grammar, path: &str, statement: Node, tests: &[TestItem]) -> Option<Vec<Cut>> {
    let assertion = assertions::read(grammar, statement)?;
    let test = tests.iter().filter(|it| it.range.contains(&statement.start())).min_by_key(|it| it.path.len());
    let is_a_function = |it: &Node| matches!(it.kind(), Kind::Function | Kind::Lambda);
    let function = match test {
        Some(test) => statement
            .ancestors()
            .filter(is_a_function)
            .filter(|it| it.end() <= test.range.end && it.start() >= test.range.start)
            .last()?,
        None => statement
            .ancestors()
            .find(is_a_function)
            .filter(|it| it.child(Role::Parameters).is_some_and(|it| it.children().next().is_none()))?,
    };
    let around: Vec<Node> = statement.ancestors().take_while(|it| function.contains(*it)).collect();
    let mut rows =
        around.iter().filter(|it| it.is(Kind::For) || is_a_function(it)).find_map(|it| tables::rows(*it));
    let loops = around.iter().filter(|it| it.is(Kind::For)).count();
    if around.iter().any(|it| matches!(it.kind(), Kind::If | Kind::While | Kind::Try))
        || loops > usize::from(rows.is_some())
    {
        return None;
    }
    let before = around
        .iter()
        .rev()
        .filter(|it| it.is(Kind::Block))
        .flat_map(|it| it.children().take_while(|it| it.end() <= statement.start()));
    let opening = statement.children().filter(|it| statement.is(Kind::If) && it.is(Kind::Assign));
    let before: Vec<Node> = before.chain(opening).filter(|it| !is_a_check(*it)).collect();
    let is_a_row = rows.is_some();
    let cut = |row: Row| {
        // A cell that is compared with a call is what is expected, whichever side it is on.
        let is_a_cell = row.cells.iter().any(|(name, _)| name == assertion.subject.text());
        let (subject, expected) = match assertion.expected {
            Expected::Code(code) if is_a_cell && has_a_call(code) => {
                (code, Expected::Code(assertion.subject))
            }
            expected => (assertion.subject, expected),
        };
        let mut expected = match expected {
            Expected::Code(code) => filled(code, &row)?,
            Expected::Word(word) => word.into(),
        };
        let mut given = before.clone();
        let name = subject.text();
        let last =
            given.iter().rposition(|it| mentions(it.text(), name)).filter(|at| given[*at].is(Kind::Assign));
        let targets = last.and_then(|at| given[at].child(Role::Target)).map(Node::text);
        // A Go test that goes on to look at a result has had no error.
        let has_an_error = grammar == Grammar::Go && targets == Some(&format!("{name}, err"));
        let is_sole = |at: &usize| given[*at].children().filter(|it| it.role() == Role::Target).count() == 1;
        let made = last.filter(is_sole).filter(|at| {
            (has_an_error || targets == Some(name))
                && !mentions(&expected, name)
                && given[at + 1..].iter().all(|it| !has_a_call(*it))
        });
        expected.extend(made.filter(|_| has_an_error).map(|_| ", nil"));
        let subject = made.and_then(|at| given.remove(at).child(Role::Value)).unwrap_or(subject);
        let call = filled(subject, &row)?;
        let mut actions =
            vec![Action { verb: Verb::When, code: call }, Action { verb: assertion.verb, code: expected }];
        for it in given.into_iter().rev() {
            let is_needed = |name: Node| {
                !row.bound.iter().any(|it| it == name.text())
                    && actions.iter().any(|it| mentions(&it.code, name.text()))
            };
            if touched(it).any(is_needed) {
                actions.insert(
                    0,
                    Action { verb: Verb::Given, code: filled(it, &row)?.trim_end_matches(';').into() },
                );
            }
        }
        let set_up = test.filter(|it| needs_its_place(grammar, it, tests, function, &actions));
        actions.splice(
            ..0,
            set_up.map(|it| Action { verb: Verb::SetUp, code: format!("{path}::{}", it.path.join("::")) }),
        );
        let is_usable = actions.iter().all(|it| it.code.len() <= LONGEST_STEP)
            && actions.iter().any(|it| it.verb != assertion.verb && it.code.contains('('));
        is_usable.then(|| Cut {
            actions,
            line: statement.line(),
            within: function.line()..=function.last_line(),
            is_a_row,
        })
    };
    Some(
        rows.take()
            .unwrap_or_else(|| vec![Row::default()])
            .into_iter()
            .take(MOST_ROWS)
            .filter_map(cut)
            .collect(),
    )
}

fn has_a_call(statement: Node) -> bool {
    statement.descendants().any(|it| it.is(Kind::Call))
}

/// The names that a statement sets, or may change through a call.
fn touched<'t>(statement: Node<'t>) -> impl Iterator<Item = Node<'t>> {
    let only_declares = statement.is(Kind::Assign)
        && statement.child(Role::Target).is_some_and(|it| !matches!(it.kind(), Kind::Member | Kind::Index));
    let names = statement
        .descendants()
        .filter(|it| it.is(Kind::Name) && it.role() != Role::Callee && it.text() != "t");
    names.filter(move |it| {
        !only_declares || it.is_target() || it.ancestors().any(|it| it.role() == Role::Target)
    })
}

/// Whether the scenario must stand beside its test, and not where scenarios usually do.
fn needs_its_place(
    grammar: Grammar,
    test: &TestItem,
    tests: &[TestItem],
    function: Node,
    actions: &[Action],
) -> bool {
    let group = |it: &TestItem| it.path[..it.path.len() - 1].to_vec();
    match grammar {
        Grammar::Go => false,
        Grammar::Java | Grammar::Rust => {
            tests.iter().min_by_key(|it| it.path.len()).is_some_and(|usual| group(usual) != group(test))
        }
        _ => {
            let shared = function.ancestors().filter(|it| it.is(Kind::Block)).flat_map(Node::children);
            shared.into_iter().any(|it| match it.kind() {
                Kind::Assign => {
                    touched(it).any(|name| actions.iter().any(|it| mentions(&it.code, name.text())))
                }
                kind => kind == Kind::Function || it.text().starts_with("before"),
            })
        }
    }
}

/// Its text with a row's cells in place of their names, and without the indentation that it had.
fn filled(code: Node, row: &Row) -> Option<String> {
    let (text, mut whole, mut done) = (code.tree().text(), String::new(), code.start());
    for node in code.descendants().filter(|it| matches!(it.kind(), Kind::Name | Kind::Member | Kind::Index)) {
        match row.cells.iter().find(|(name, _)| name == node.text()) {
            _ if node.start() < done => {}
            Some((_, cell)) => {
                let is_an_operand = node != code
                    && !node.parent_is(Kind::Arguments)
                    && cell.contains([' ', '-'])
                    && !cell.starts_with(['"', '\'', '[']);
                whole.extend([
                    &text[done..node.start()],
                    &if is_an_operand { format!("({cell})") } else { cell.clone() },
                ]);
                done = node.end();
            }
            None if node.is(Kind::Name) && row.bound.iter().any(|it| it == node.text()) => return None,
            None => {}
        }
    }
    whole += &text[done..code.end()];
    let has_long_text = code.descendants().any(|it| it.is(Kind::Text) && it.line() != it.last_line());
    let line = &text[code.lines().start..];
    let margin = format!("\n{}", &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    Some(if has_long_text { whole } else { whole.replace('\r', "").replace(&margin, "\n") })
}

#[cfg(test)]
mod tests {
    use regreen_syntax::language_of;

    fn check(path: &str, text: &str, expected: &[&str]) {
        let tree = language_of(path).unwrap().parse(text.into());
        let steps = |it: &super::Cut| it.actions.iter().map(|it| &*it.code).collect::<Vec<_>>().join(" | ");
        assert_eq!(super::cuts(path, &tree).iter().map(steps).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_scenario_keeps_only_what_its_assertion_rests_on() {
        let test = "it('a', () => { const c = cart(), n = 1; const other = 2; c.add(n); const sum = c.sum(); expect(sum).toBe(5)
            expect(f(1)).not.toBe(2); assert.throws(() => f(-1), RangeError) })";
        check("a.test.js", test, &["const c = cart(), n = 1 | c.add(n) | c.sum() | 5", "f(-1) | RangeError"]);
        let test = r#"class ATest { @Test void a() { assertEquals("why", 3, f(1)); assertEquals(1.0, g(), 0.1); assertTrue(h().equals("x")); } }"#;
        check("ATest.java", test, &["f(1) | 3", r#"h() | "x""#]);
    }

    #[test]
    fn each_row_of_a_table_is_a_scenario() {
        let test = "package a\nfunc TestA(t *testing.T) {\n rows := []struct{ in, want int }{{1, 2}, {in: 3, want: 4}}
            for _, row := range rows {\n if got := F(row.in); got != row.want { t.Fail() }\n }\n}\n";
        check("a_test.go", test, &["F(1) | 2", "F(3) | 4"]);
        check(
            "a.test.js",
            "test.each([[1, 2], [3, 4]])('%d', (a, b) => { expect(f(a)).toBe(b) })",
            &["f(1) | 2", "f(3) | 4"],
        );
        check(
            "tests/a.rs",
            "#[test] fn a() { for (a, b) in [(1, 2)] { assert_eq!(b, f(a)); } assert!(!g()); }",
            &["f(1) | 2", "g() | false"],
        );
    }
}
