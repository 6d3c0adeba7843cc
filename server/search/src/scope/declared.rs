//! The shapes that declarations give, where no run has shown any.

use regreen_core::Shape;
use regreen_syntax::Habits;
use regreen_syntax::{Kind, Node, Role};

use super::{Scope, callee_name, reaches};

/// Methods whose result has the shape of their object, and those that give one of its elements.
const ALIKE: [&str; 9] =
    ["clone", "slice", "sort", "reverse", "iter", "into_iter", "rev", "chars", "toCharArray"];
const PICKING: [&str; 7] = ["get", "pop", "peek", "poll", "shift", "at", "getOrDefault"];

/// That of an expression, or of its elements `depth` levels down.
pub(crate) fn shape(scope: &Scope, node: Node, depth: usize) -> Shape {
    let language = node.tree().language();
    if !language.idioms().habits.contains(Habits::BRACES) {
        return Shape::UNKNOWN;
    }
    let written = |it: Node| language.shape_of_type(it.text(), depth);
    let of = |it: Node, depth: usize| if depth == 0 { scope.shape(it) } else { shape(scope, it, depth) };
    let found = || match node.kind() {
        // Go's name for an error.
        Kind::Name if node.text() == "err" && language.idioms().null == "nil" => Some(Shape::OBJECT),
        Kind::Name => {
            let is_its = |it: &Node| it.start() <= node.start() && reaches(*it, node);
            let name = scope
                .bound(node.text())
                .find(is_its)
                .or_else(|| scope.bound(node.text()).find(|it| it.enclosing(Kind::Function).is_none()))?;
            let owner = name.ancestors().find(|it| !matches!(it.kind(), Kind::Tuple | Kind::Other))?;
            let source =
                |role: Role| owner.children().find(|it| it.role() == role && it.start() > name.start());
            let place = name
                .parent()
                .filter(|it| it.is(Kind::Tuple))
                .and_then(|it| it.children().position(|it| it == name));
            // Go's `range` gives the position first.
            let gives_a_position = owner
                .text()
                .split('{')
                .next()
                .is_some_and(|head| head.contains(" range ") || head.contains(".enumerate()"));
            match (
                owner.child(Role::Type).filter(|it| it.text() != "var"),
                source(Role::Value),
                source(Role::Iterable),
            ) {
                (Some(it), ..) if place.is_none() => Some(written(it)),
                (_, Some(value), _) if place.is_none() => Some(of(value, depth)),
                (_, Some(value), _) => {
                    Some(of(value.children().nth(place?).filter(|_| value.is(Kind::Tuple))?, depth))
                }
                (.., Some(all)) if gives_a_position && place != Some(1) => {
                    (scope.shape(all) != Shape::MAP).then_some(Shape::INT)
                }
                (.., Some(all)) if all.unbracketed().is(Kind::Arithmetic) => Some(Shape::INT),
                (.., Some(all)) => Some(of(all, depth + 1)),
                _ => None,
            }
        }
        Kind::Text => Some(Shape::TEXT),
        _ if let Some(it) = node.child(Role::Type) => Some(written(it)),
        Kind::Index if !node.children().any(|it| it.is(Kind::Slice)) => {
            Some(of(node.child(Role::Object)?, depth + 1))
        }
        Kind::Unary => Some(of(node.child(Role::Value)?, depth)),
        Kind::List => Some(of(node.children().next()?, depth.checked_sub(1)?)),
        Kind::Member if ["length", "size"].contains(&node.child(Role::Name)?.text()) => Some(Shape::INT),
        Kind::Call => {
            let (name, object) = (callee_name(node)?.text(), node.child(Role::Callee)?.child(Role::Object));
            let is_it =
                |it: &Node| it.is(Kind::Function) && it.child(Role::Name).is_some_and(|it| it.text() == name);
            match (object, node.arguments().first()) {
                (Some(it), _) if it.is(Kind::Type) && ["new", "from", "with_capacity"].contains(&name) => {
                    Some(written(it))
                }
                (None, Some(it)) if it.is(Kind::Type) => Some(written(*it)),
                (None, Some(it)) if name == "append" => Some(of(*it, depth)),
                (Some(it), _) if ALIKE.contains(&name) || name == "enumerate" => Some(of(it, depth)),
                (Some(it), _) if PICKING.contains(&name) => Some(of(it, depth + 1)),
                _ => Some(written(node.tree().root().descendants().find(is_it)?.child(Role::Type)?)),
            }
        }
        _ => None,
    };
    scope.within_reason(found).unwrap_or_default()
}
