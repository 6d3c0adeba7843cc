//! Evaluating expressions.

use std::rc::Rc;

use regreen_syntax::{Kind, Node, PYTHON, Role};

use super::{
    Arguments, Interpreter, Outcome, Scope, Value, fail, methods, missing, module_name, operators, part,
    unsupported,
};

impl Interpreter<'_> {
    pub(super) fn required(&mut self, node: Node, role: Role, scope: &mut Scope) -> Outcome<Value> {
        self.evaluate(part(node, role)?, scope)
    }

    /// Python's `None` where the node has no such part.
    pub(super) fn optional(&mut self, node: Node, role: Role, scope: &mut Scope) -> Outcome<Value> {
        node.child(role).map_or(Ok(Value::None), |child| self.evaluate(child, scope))
    }

    pub(super) fn evaluate(&mut self, node: Node, scope: &mut Scope) -> Outcome<Value> {
        let node = node.unbracketed();
        match node.kind() {
            Kind::Name => self.look_up(node.text(), scope),
            Kind::Null => Ok(Value::None),
            Kind::Bool => Ok(Value::Bool(node.text() == "True")),
            Kind::Number => number(node.text()),
            Kind::Text => self.text(node, scope)?.checked(),
            Kind::List | Kind::Tuple | Kind::Map => {
                let items = node.children().map(|item| self.evaluate(item, scope)).collect::<Outcome<_>>()?;
                container(node, items)
            }
            Kind::Pair => Ok(Value::tuple(vec![
                self.required(node, Role::Key, scope)?,
                self.required(node, Role::Value, scope)?,
            ])),
            Kind::Comprehension => self.comprehension(node, scope),
            Kind::Not => Ok(Value::Bool(!self.required(node, Role::Value, scope)?.is_true())),
            Kind::Unary | Kind::Arithmetic => {
                let (left, right) = match node.kind() {
                    Kind::Unary => (Value::Int(0), self.required(node, Role::Value, scope)?),
                    _ => (self.required(node, Role::Left, scope)?, self.required(node, Role::Right, scope)?),
                };
                operators::arithmetic(part(node, Role::Operator)?.text(), &left, &right)
            }
            Kind::Logical => {
                let left = self.required(node, Role::Left, scope)?;
                let is_settled = left.is_true() == (part(node, Role::Operator)?.text() == "or");
                if is_settled { Ok(left) } else { self.required(node, Role::Right, scope) }
            }
            Kind::Comparison => self.comparison(node, scope).map(Value::Bool),
            Kind::Conditional => {
                let holds = self.required(node, Role::Condition, scope)?.is_true();
                self.required(node, if holds { Role::Body } else { Role::Otherwise }, scope)
            }
            Kind::Member => {
                let owner = self.required(node, Role::Object, scope)?;
                self.member(owner, part(node, Role::Name)?.text())
            }
            Kind::Index => self.index(node, scope),
            Kind::Call => self.call_at(node, scope),
            _ => unsupported(node.text()),
        }
    }

    pub(super) fn member(&self, owner: Value, name: &str) -> Outcome<Value> {
        let (found, described) = match &owner {
            Value::Module(number) => {
                let module = &self.modules[*number];
                (module.globals.get(name).cloned(), format!("module '{}'", module_name(&module.file)))
            }
            Value::Pytest => (Value::builtin(&format!("pytest.{name}")), "module 'pytest'".into()),
            Value::None => {
                return fail("AttributeError", format!("'NoneType' object has no attribute '{name}'"));
            }
            _ => {
                let method = methods::of(&owner).iter().find(|it| **it == name);
                (
                    method.map(|it| Value::Method(Rc::new(owner.clone()), it)),
                    format!("'{}' object", owner.type_name()),
                )
            }
        };
        found.ok_or_else(|| missing("AttributeError", name, format!("{described} has no attribute '{name}'")))
    }

    fn comparison(&mut self, node: Node, scope: &mut Scope) -> Outcome<bool> {
        let mut left = self.required(node, Role::Left, scope)?;
        let mut rest = node.children().skip(1);
        while let (Some(operator), Some(right)) = (rest.next(), rest.next()) {
            let right = self.evaluate(right, scope)?;
            if !operators::compare(operator.text(), &left, &right)? {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    }

    fn index(&mut self, node: Node, scope: &mut Scope) -> Outcome<Value> {
        let owner = self.required(node, Role::Object, scope)?;
        let key = part(node, Role::Key)?;
        if !key.is(Kind::Slice) {
            return operators::index(&owner, &self.evaluate(key, scope)?);
        }
        let [start, stop, step] =
            [Role::Start, Role::Stop, Role::Step].map(|it| self.optional(key, it, scope));
        operators::slice(&owner, &start?, &stop?, &step?)
    }

    fn call_at(&mut self, node: Node, scope: &mut Scope) -> Outcome<Value> {
        let callee = self.required(node, Role::Callee, scope)?;
        let mut arguments = Arguments::default();
        for argument in node.arguments() {
            if argument.is(Kind::NamedArgument) {
                let value = self.required(argument, Role::Value, scope)?;
                arguments.named.push((part(argument, Role::Name)?.text().into(), value));
            } else {
                arguments.positional.push(self.evaluate(argument, scope)?);
            }
        }
        self.call(&callee, arguments, scope)
    }

    fn comprehension(&mut self, node: Node, outer: &Scope) -> Outcome<Value> {
        let locals = Some(outer.locals.clone().unwrap_or_default());
        let mut scope = Scope { locals, line: outer.line, ..Scope::top_of(outer.module) };
        let clauses: Vec<Node> = node.children().skip(1).collect();
        let mut items = Vec::new();
        self.gather(part(node, Role::Body)?, &clauses, &mut items, &mut scope)?;
        container(node, items)
    }

    fn gather(
        &mut self,
        item: Node,
        clauses: &[Node],
        items: &mut Vec<Value>,
        scope: &mut Scope,
    ) -> Outcome<()> {
        match clauses.split_first() {
            None => items.push(self.evaluate(item, scope)?),
            Some((clause, rest)) if clause.is(Kind::IfClause) => {
                if self.required(*clause, Role::Condition, scope)?.is_true() {
                    self.gather(item, rest, items, scope)?;
                }
            }
            Some((clause, rest)) => {
                for value in self.required(*clause, Role::Iterable, scope)?.items()? {
                    self.step(item, scope)?;
                    self.assign(part(*clause, Role::Target)?, value, scope)?;
                    self.gather(item, rest, items, scope)?;
                }
            }
        }
        Ok(())
    }

    /// The children of a string are the fields of an f-string.
    fn text(&mut self, node: Node, scope: &mut Scope) -> Outcome<Value> {
        if !node.text().trim_start_matches('f').starts_with(['"', '\'']) {
            return unsupported(node.text());
        }
        let (content, source) = (PYTHON.string_content(node), node.tree().text());
        let (mut text, mut from) = (String::new(), content.start);
        for field in node.children() {
            let [expression] = field.children().collect::<Vec<_>>()[..] else {
                return unsupported(field.text());
            };
            text += &unescaped(&source[from..field.start()]);
            text += &self.evaluate(expression, scope)?.shown();
            from = field.end();
        }
        Ok(Value::text(text + &unescaped(&source[from..content.end])))
    }
}

fn container(node: Node, items: Vec<Value>) -> Outcome<Value> {
    if node.is(Kind::Tuple) {
        return Value::tuple(items).checked();
    }
    if node.is(Kind::List) || !node.text().starts_with('{') {
        return Value::list(items).checked();
    }
    if node.children().next().is_some_and(|first| !first.is(Kind::Pair)) {
        return unsupported(node.text());
    }
    let dict = Value::Dict(Rc::default());
    for pair in items {
        let pair = pair.items()?;
        operators::store(&dict, pair[0].clone(), pair[1].clone())?;
    }
    dict.checked()
}

fn number(text: &str) -> Outcome<Value> {
    let digits = text.replace('_', "");
    digits
        .parse()
        .map(Value::Int)
        .or_else(|_| digits.parse().map(Value::Float))
        .or_else(|_| unsupported(text))
}

fn unescaped(text: &str) -> String {
    let plain =
        |it: &str| it.replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'").replace("\\\"", "\"");
    text.split("\\\\").map(plain).collect::<Vec<_>>().join("\\")
}
