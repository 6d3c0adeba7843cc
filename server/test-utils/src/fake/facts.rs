//! What a test expects: `assert call == value`, and a call under `pytest.raises`, where the rest is literal.

use regreen_core::{Action, Fact, Origin, Verb, parts};
use regreen_syntax::{Kind, Node, Role};

use super::python::{Interpreter, Sources, imports_in};

pub(super) fn of_test(sources: &Sources, id: &str) -> Vec<Fact> {
    gather(sources, id).unwrap_or_default()
}

fn gather(sources: &Sources, id: &str) -> Option<Vec<Fact>> {
    let (file, name) = parts(id);
    let root = sources.get(file)?.root();
    let test = root.children().find(|node| node.child(Role::Name).is_some_and(|it| it.text() == name))?;
    let mut python = Interpreter::new(sources);
    let module = python.load(file).ok()?;
    let mut facts = Vec::new();
    let mut can_screen = true;
    for statement in test.child(Role::Body)?.children() {
        let Some((call, form)) = scenario_of(statement, root) else {
            can_screen = false;
            continue;
        };
        let failure = python.execute_in(module, statement).err().map(|failure| failure.kind);
        let result = python.evaluate_in(module, call).ok().filter(|it| it.is_data()).map(|it| it.repr());
        let has_failed = failure.is_some();
        facts.push(Fact {
            origin: Origin::Test,
            source: id.into(),
            line: statement.line(),
            forms: vec![form],
            failure,
            result,
            can_screen: can_screen && has_failed,
        });
        can_screen &= !has_failed;
    }
    Some(facts)
}

fn scenario_of<'t>(statement: Node<'t>, file: Node) -> Option<(Node<'t>, Vec<Action>)> {
    let is_literal = |node: Node| !node.descendants().any(|it| it.is(Kind::Name));
    let (call, verb, expected) = match statement.kind() {
        Kind::Assert => {
            let (call, operator, expected) = statement.children().next()?.binary()?;
            (operator.text() == "==" && is_literal(expected)).then_some((call, Verb::Returns, expected))?
        }
        Kind::With => {
            let kind = *statement.descendants().find(|it| it.is(Kind::Call))?.arguments().first()?;
            (statement.child(Role::Body)?.children().next()?.child(Role::Value)?, Verb::Raises, kind)
        }
        _ => return None,
    };
    let owner = call.child(Role::Callee)?.text().split('.').next()?;
    if !is_literal(call.child(Role::Arguments)?) {
        return None;
    }
    let mut imports = file.children().filter(|it| it.is(Kind::Import)).flat_map(|it| imports_in(it.text()));
    let import = imports.find(|it| it.bound() == owner)?.to_string();
    let steps = [(Verb::Given, import), (Verb::When, call.text().into()), (verb, expected.text().into())];
    Some((call, steps.map(|(verb, code)| Action { verb, code }).into()))
}
