//! Running statements.

use std::rc::Rc;

use regreen_core::ExpectedException;
use regreen_syntax::{Kind, Node, Role};

use super::builtins::is_caught_by;
use super::{
    Function, Interpreter, Outcome, Scope, Value, fail, failure, imports_in, missing, operators, part,
    unsupported,
};

pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl Interpreter<'_> {
    pub(super) fn execute_all(&mut self, block: Node, scope: &mut Scope) -> Outcome<Flow> {
        for statement in block.children().filter(|node| !node.is(Kind::Docstring)) {
            match self.execute(statement, scope)? {
                Flow::Next => {}
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Next)
    }

    pub(super) fn execute(&mut self, node: Node, scope: &mut Scope) -> Outcome<Flow> {
        self.step(node, scope)?;
        match node.kind() {
            Kind::If => return self.choose(node, scope),
            Kind::While | Kind::For => return self.repeat(node, scope),
            Kind::With => return self.expect_an_error(node, scope),
            Kind::Break => return Ok(Flow::Break),
            Kind::Continue => return Ok(Flow::Continue),
            Kind::Return => return Ok(Flow::Return(self.optional(node, Role::Value, scope)?)),
            Kind::Evaluate => drop(self.required(node, Role::Value, scope)?),
            Kind::Assign => {
                let value = self.required(node, Role::Value, scope)?;
                self.assign(part(node, Role::Target)?, value, scope)?;
            }
            Kind::Update => self.update(node, scope)?,
            Kind::Assert => self.assert(node, scope)?,
            Kind::Raise => {
                return match self.required(node, Role::Value, scope)? {
                    Value::Exception(kind, message) => fail(kind, &*message),
                    Value::Builtin(kind) if is_caught_by(kind, "Exception") => fail(kind, ""),
                    _ => fail("TypeError", "exceptions must derive from BaseException"),
                };
            }
            Kind::Import => imports_in(node.text()).iter().try_for_each(|it| self.import(it, scope))?,
            Kind::Function if scope.locals.is_none() && node.text().starts_with("def") => {
                self.define(node, scope)?
            }
            _ if node.text() == "pass" => {}
            _ if node.text().starts_with("global ") => {
                scope.declared_global.extend(node.children().map(|name| name.text().to_owned()));
            }
            _ => return unsupported(node.text()),
        }
        Ok(Flow::Next)
    }

    pub(super) fn assign(&mut self, target: Node, value: Value, scope: &mut Scope) -> Outcome<()> {
        match target.kind() {
            Kind::Name => self.bind(target.text(), value, scope),
            Kind::Tuple | Kind::List => {
                let items = value.items()?;
                if items.len() != target.children().count() {
                    return fail("ValueError", "wrong number of values to unpack");
                }
                target.children().zip(items).try_for_each(|(name, item)| self.assign(name, item, scope))?;
            }
            Kind::Index => {
                let owner = self.required(target, Role::Object, scope)?;
                operators::store(&owner, self.required(target, Role::Key, scope)?, value)?;
            }
            Kind::Member => match self.required(target, Role::Object, scope)? {
                Value::Module(it) => {
                    self.bind(part(target, Role::Name)?.text(), value, &mut Scope::top_of(it))
                }
                _ => return unsupported(target.text()),
            },
            _ => return unsupported(target.text()),
        }
        Ok(())
    }

    fn update(&mut self, node: Node, scope: &mut Scope) -> Outcome<()> {
        let target = part(node, Role::Target)?;
        let name = target.text();
        let is_unbound = scope.locals.as_ref().is_some_and(|locals| !locals.contains_key(name));
        if target.is(Kind::Name) && is_unbound && !scope.declared_global.contains(name) {
            return Err(missing("UnboundLocalError", name, format!("cannot access local variable '{name}'")));
        }
        let old = self.evaluate(target, scope)?;
        let operand = self.required(node, Role::Value, scope)?;
        match (part(node, Role::Operator)?.text().trim_end_matches('='), &old) {
            ("+", Value::List(_)) => super::methods::call(&old, "extend", &[operand]).map(drop),
            (operator, _) => self.assign(target, operators::arithmetic(operator, &old, &operand)?, scope),
        }
    }

    fn choose(&mut self, node: Node, scope: &mut Scope) -> Outcome<Flow> {
        let others = node.children().filter(|child| child.role() == Role::Otherwise);
        for branch in std::iter::once(node).chain(others) {
            if branch.is(Kind::ElseIf) {
                self.step(branch, scope)?;
            }
            if branch.is(Kind::Else) || self.required(branch, Role::Condition, scope)?.is_true() {
                return self.execute_all(part(branch, Role::Body)?, scope);
            }
        }
        Ok(Flow::Next)
    }

    fn repeat(&mut self, node: Node, scope: &mut Scope) -> Outcome<Flow> {
        let items =
            if node.is(Kind::For) { self.required(node, Role::Iterable, scope)?.items()? } else { vec![] };
        let mut items = items.into_iter();
        loop {
            if node.is(Kind::For) {
                let Some(item) = items.next() else { break };
                self.assign(part(node, Role::Target)?, item, scope)?;
            } else if !self.required(node, Role::Condition, scope)?.is_true() {
                break;
            }
            match self.execute_all(part(node, Role::Body)?, scope)? {
                Flow::Next | Flow::Continue => self.step(node, scope)?,
                Flow::Break => return Ok(Flow::Next),
                done => return Ok(done),
            }
        }
        match node.child(Role::Otherwise) {
            Some(otherwise) => self.execute_all(part(otherwise, Role::Body)?, scope),
            None => Ok(Flow::Next),
        }
    }

    fn assert(&mut self, node: Node, scope: &mut Scope) -> Outcome<()> {
        let Some(condition) = node.children().next().map(Node::unbracketed) else {
            return unsupported(node.text());
        };
        let (holds, shown, sides) = match condition.binary().filter(|_| condition.is(Kind::Comparison)) {
            Some((left, operator, right)) => {
                let (left, right) = (self.evaluate(left, scope)?, self.evaluate(right, scope)?);
                let shown = format!("{} {} {}", left.repr(), operator.text(), right.repr());
                (operators::compare(operator.text(), &left, &right)?, shown, vec![left, right])
            }
            None => {
                let value = self.evaluate(condition, scope)?;
                (value.is_true(), value.repr(), Vec::new())
            }
        };
        if holds {
            return Ok(());
        }
        let mut failure = failure("AssertionError", format!("assert {shown}"));
        failure.clues.printed = sides.iter().map(Value::repr).collect();
        failure.clues.compared = sides.iter().map(Value::neutral).collect();
        Err(failure)
    }

    /// `with pytest.raises(Kind, match="plain text"):`
    fn expect_an_error(&mut self, node: Node, scope: &mut Scope) -> Outcome<Flow> {
        let Some(manager) = node.descendants().find(|it| it.kind().is_expression()) else {
            return unsupported(node.text());
        };
        let Value::Raises(kind, words) = self.evaluate(manager, scope)? else {
            return unsupported(manager.text());
        };
        let mut failure = match self.execute_all(part(node, Role::Body)?, scope) {
            Err(error) if !is_caught_by(&error.kind, kind) => error,
            Err(error) if error.message.contains(&*words) => return Ok(Flow::Next),
            Err(_) => failure("AssertionError", "Regex pattern did not match."),
            Ok(_) => {
                scope.line = node.line();
                failure("Failed", format!("DID NOT RAISE <class '{kind}'>"))
            }
        };
        let message = (!words.is_empty()).then(|| words.to_string());
        failure.clues.expected_exception = Some(ExpectedException { kind: kind.into(), message });
        Err(failure)
    }

    fn define(&mut self, node: Node, scope: &mut Scope) -> Outcome<()> {
        let mut parameters = Vec::new();
        for parameter in part(node, Role::Parameters)?.children() {
            if parameter.text().starts_with('*') {
                return unsupported(parameter.text());
            }
            let default = parameter.child(Role::Value).map(|it| self.evaluate(it, scope)).transpose()?;
            parameters.push((part(parameter, Role::Target)?.text().to_owned(), default));
        }
        let name = part(node, Role::Name)?.text();
        let function = Function { module: scope.module, name: name.into(), node: node.id(), parameters };
        self.bind(name, Value::Function(Rc::new(function)), scope);
        Ok(())
    }
}
