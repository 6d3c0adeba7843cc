//! What an expression gives, worked out from annotations, constructors and results.

use super::{Found, Linker, Target, Value};
use crate::facts::{Binding, Expression, ExpressionId, Facts, Kind, Operation, ScopeId};
use crate::languages::{Namespace, rules};

/// Of the assignments to a field or a global, this many are looked at for its type.
const MOST_ASSIGNMENTS: usize = 6;

impl<'g> Linker<'g> {
    pub(super) fn value(&mut self, file: &'g Facts, id: ExpressionId) -> Value<'g> {
        self.deeper(|linker| linker.evaluate(file, id)).unwrap_or(Value::Unknown)
    }

    fn evaluate(&mut self, file: &'g Facts, id: ExpressionId) -> Value<'g> {
        match file.expression(id) {
            Expression::Name { binding: Binding::Early(_), .. } => Value::Unknown,
            Expression::Foreign => Value::Foreign,
            Expression::This(scope) => self.class_at(file, scope).map_or(Value::Unknown, Value::Instance),
            Expression::Super(scope) => self.class_at(file, scope).map_or(Value::Unknown, Value::Super),
            Expression::Either(first, second) => self.first_known(file, &[first, second]),
            Expression::Generic(inner, argument) => self.generic(file, inner, argument),
            Expression::Unary(operation, inner) if operation != Operation::Whole => {
                let inner = self.value(file, inner);
                self.apply(operation, inner)
            }
            expression => match (self.target(file, id), expression) {
                (Target::Definition(found), Expression::Fixture { .. }) => self.held_by(found),
                (Target::Definition(found), _) => self.value_of(found),
                (Target::Namespace(module), _) => Value::Namespace(module),
                (Target::Foreign, _) | (Target::Missing, Expression::Name { .. }) => Value::Foreign,
                (Target::Guess | Target::Missing, _) => Value::Unknown,
            },
        }
    }

    fn value_of(&mut self, found: Found<'g>) -> Value<'g> {
        match (found.kind(), found.definition().body) {
            (Kind::Class, _) => Value::Class(found),
            (Kind::Module, Some(body)) => Value::Namespace(Namespace::Scope(found.file, body)),
            (Kind::Variable, Some(_)) => Value::Instance(found),
            (Kind::Function | Kind::Fixture | Kind::Constructor, _) => Value::Function(found),
            _ if found.symbol().is_none() => self.held_by(found),
            _ => best(found.choices().take(MOST_ASSIGNMENTS).map(|choice| self.held_by(choice))),
        }
    }

    /// What a variable holds, or what a function returns.
    fn held_by(&mut self, found: Found<'g>) -> Value<'g> {
        if let Some(known) = self.values.get(&found.key()) {
            return *known;
        }
        self.values.insert(found.key(), Value::Unknown);
        let (file, definition) = (found.file, found.definition());
        let declared = definition.declared.map_or(Value::Unknown, |declared| self.value(file, declared));
        let value = match self.apply(Operation::Instance, declared) {
            declared @ (Value::Unknown | Value::Foreign) => {
                best([self.first_known(file, &definition.values), declared])
            }
            declared => declared,
        };
        self.values.insert(found.key(), value);
        value
    }

    fn first_known(&mut self, file: &'g Facts, choices: &[ExpressionId]) -> Value<'g> {
        best(choices.iter().map(|&choice| self.value(file, choice)))
    }

    fn apply(&mut self, operation: Operation, inner: Value<'g>) -> Value<'g> {
        match (operation, inner) {
            (Operation::Call | Operation::Instance, Value::Class(class) | Value::Instance(class)) => {
                Value::Instance(class)
            }
            (Operation::Call, Value::Function(function)) => self.held_by(function),
            (Operation::Instance, Value::Many(_) | Value::Foreign) => inner,
            // JavaScript's `new` on a function.
            (Operation::Instance, Value::Function(function)) => Value::Instance(function),
            (Operation::Many, Value::Class(class) | Value::Instance(class)) => Value::Many(class),
            (Operation::Many, _) => Value::Foreign,
            (Operation::Element, Value::Many(class)) => Value::Instance(class),
            _ => Value::Unknown,
        }
    }

    fn generic(&mut self, file: &'g Facts, inner: ExpressionId, argument: Option<ExpressionId>) -> Value<'g> {
        let habits = rules(file.grammar).habits();
        let is_among =
            |names: &[&str]| file.expression(inner).name().is_some_and(|name| names.contains(&name.as_str()));
        let value = self.value(file, inner);
        let mut argument = || argument.map_or(Value::Unknown, |argument| self.value(file, argument));
        match value {
            Value::Class(_) => value,
            Value::Many(class) => Value::Instance(class),
            _ if is_among(habits.wrappers) => argument(),
            _ if is_among(habits.collections) => {
                let argument = argument();
                self.apply(Operation::Many, argument)
            }
            _ => Value::Unknown,
        }
    }

    /// The class that a scope belongs to or extends.
    pub(super) fn class_at(&mut self, file: &'g Facts, scope: ScopeId) -> Option<Found<'g>> {
        let scope = file
            .scopes_from(scope)
            .map(|scope| file.scope(scope))
            .find(|scope| scope.kind.holds_members())?;
        match (scope.extended.map(|extended| self.value(file, extended)), scope.owner) {
            (Some(Value::Class(class) | Value::Function(class)), _) => Some(class),
            (None, Some(id)) => {
                self.reader.rely_on_name(file, file.definition(id).name);
                Some(Found { file, id })
            }
            _ => None,
        }
    }
}

/// The first that lies in the workspace, else a foreign one.
fn best<'g>(values: impl IntoIterator<Item = Value<'g>>) -> Value<'g> {
    let mut fallback = Value::Unknown;
    for value in values {
        match value {
            Value::Unknown => {}
            Value::Foreign => fallback = value,
            _ => return value,
        }
    }
    fallback
}
