//! What one assertion expects, in the usual libraries of JavaScript, Go, Rust and Java.

use regreen_core::Verb;
use regreen_syntax::{Grammar, Kind, Node, Role};

const EQUALITIES: &str = "equal strictEqual deepEqual deepStrictEqual assert_eq assertEquals assertArrayEquals Equal EqualValues \
    toBe toEqual toStrictEqual equals eql eq isEqualTo";

pub(super) struct Assertion<'t> {
    pub subject: Node<'t>,
    pub verb: Verb,
    pub expected: Expected<'t>,
}

#[derive(Clone, Copy)]
pub(super) enum Expected<'t> {
    Code(Node<'t>),
    Word(&'t str),
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

fn name_of<'t>(call: Node<'t>) -> &'t str {
    call.child(Role::Callee).and_then(|it| it.text().rsplit(['.', ':']).next()).unwrap_or_default().trim()
}

/// Whether a statement checks something, in a way that is understood or not.
pub(super) fn is_a_check(statement: Node) -> bool {
    let checks = |call: Node| {
        let first = call.text().split(['(', '!']).next().unwrap_or_default();
        first.contains("ssert")
            || ["expect", "require.", "t.Err", "t.Fa"].iter().any(|it| first.starts_with(it))
    };
    statement.descendants().any(|it| it.is(Kind::Assert) || (it.is(Kind::Call) && checks(it)))
}

pub(super) fn read<'t>(grammar: Grammar, statement: Node<'t>) -> Option<Assertion<'t>> {
    if statement.is(Kind::If) {
        let only = statement.child(Role::Body).filter(|_| grammar == Grammar::Go)?.children().next()?;
        return truth(
            statement.child(Role::Condition).filter(|_| only.is(Kind::Evaluate) && is_a_check(only))?,
            false,
        );
    }
    let call = match statement.kind() {
        Kind::Assert => statement,
        Kind::Evaluate | Kind::Return => {
            statement.child(Role::Value).filter(|it| it.is(Kind::Call) && is_a_check(*it))?
        }
        _ => return None,
    };
    let (name, mut arguments) = (name_of(call), call.arguments());
    let opening = call
        .child(Role::Callee)?
        .descendants()
        .find(|it| it.is(Kind::Call) && is_among("expect assertThat", name_of(*it)));
    if let Some(opening) = opening {
        let matcher = &call.tree().text()[opening.end()..call.child(Role::Callee)?.end()];
        let is_plain = matcher
            .split('.')
            .rev()
            .skip(1)
            .all(|it| it.trim().is_empty() || is_among("to be deep resolves", it.trim()));
        arguments.insert(0, *opening.arguments().first().filter(|_| is_plain)?);
    }
    arguments.retain(|it| grammar != Grammar::Go || it.text() != "t");
    if grammar == Grammar::Java && arguments.len() == if is_among(EQUALITIES, name) { 3 } else { 2 } {
        // One of them is a message, or else a tolerance.
        let message = [0, arguments.len() - 1].into_iter().rfind(|at| arguments[*at].is(Kind::Text));
        match message {
            Some(at) => drop(arguments.remove(at)),
            None if is_among(EQUALITIES, name) => return None,
            None => {}
        }
    }
    let word = |subject: Node<'t>, word| {
        Some(Assertion { subject, verb: Verb::Returns, expected: Expected::Word(word) })
    };
    match (name, &arguments[..]) {
        (_, &[a, b, ..]) if is_among(EQUALITIES, name) => {
            let expects_first = opening.is_none() && matches!(grammar, Grammar::Go | Grammar::Java);
            Some(if expects_first { equality(b, a) } else { equality(a, b) })
        }
        ("assert" | "ok" | "assertTrue" | "True" | "isTrue", &[it, ..]) => truth(it, true),
        ("assertFalse" | "False" | "isFalse", &[it, ..]) => truth(it, false),
        ("assertNull" | "isNull" | "toBeNull", &[it, ..]) => word(it, "null"),
        ("toBeUndefined", &[it]) => word(it, "undefined"),
        ("assertThrows", &[kind, it, ..]) => raising(it, kind.text().strip_suffix(".class")?),
        ("throws" | "throw" | "toThrow" | "toThrowError", &[it, ref kind @ ..]) => {
            raising(it, kind.first().filter(|it| it.is(Kind::Name)).map_or("Error", |it| it.text()))
        }
        ("Panics", &[it, ..]) => raising(it, "panic"),
        _ => None,
    }
}

/// Tests often swap the sides.
fn equality<'t>(subject: Node<'t>, expected: Node<'t>) -> Assertion<'t> {
    let is_fixed = |it: Node| {
        !it.descendants().any(|it| it.is(Kind::Name))
            || it.text().contains("want")
            || it.text().contains("exp")
    };
    let as_text = |it: Node<'t>| it.arguments().pop().filter(|_| it.text().starts_with("JSON.stringify("));
    let (subject, expected) = as_text(subject).zip(as_text(expected)).unwrap_or((subject, expected));
    let (subject, expected) = if is_fixed(subject) && !is_fixed(expected) && !subject.is(Kind::Call) {
        (expected, subject)
    } else {
        (subject, expected)
    };
    Assertion { subject, verb: Verb::Returns, expected: Expected::Code(expected) }
}

fn truth(condition: Node, is_true: bool) -> Option<Assertion> {
    let condition = condition.unbracketed();
    let operator = condition.binary().map_or("", |(_, it, _)| it.text());
    let sides = match (condition.kind(), name_of(condition), &condition.arguments()[..]) {
        (Kind::Not, ..) => return truth(condition.children().last()?, !is_true),
        (Kind::Comparison, ..) if operator.starts_with(if is_true { "==" } else { "!=" }) => {
            condition.binary().map(|(a, _, b)| (a, b))
        }
        (Kind::Call, "equals" | "deepEquals" | "DeepEqual" | "Equal", &[a, b]) if is_true => Some((a, b)),
        (Kind::Call, "equals", &[b]) if is_true => {
            condition.child(Role::Callee)?.child(Role::Object).map(|a| (a, b))
        }
        _ => None,
    };
    let expected = Expected::Word(if is_true { "true" } else { "false" });
    Some(
        sides
            .map_or(Assertion { subject: condition, verb: Verb::Returns, expected }, |(a, b)| equality(a, b)),
    )
}

fn raising<'t>(closure: Node<'t>, kind: &'t str) -> Option<Assertion<'t>> {
    let mut subject = closure.child(Role::Body).filter(|_| closure.is(Kind::Lambda))?;
    if subject.is(Kind::Block) {
        subject = subject.children().next().filter(|it| it.next_sibling().is_none())?.child(Role::Value)?;
    }
    Some(Assertion { subject, verb: Verb::Raises, expected: Expected::Word(kind) })
}
