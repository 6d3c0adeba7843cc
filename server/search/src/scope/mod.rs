//! The names that a statement can use, and the shapes of its expressions.

mod declared;

use std::cell::Cell;

use regreen_core::{Scope as Seen, Shape, TypeInfo};
use regreen_syntax::Habits;
use regreen_syntax::{Idioms, Kind, Node, Role};

use crate::Evidence;
use crate::names::Names;

const MOST_GLOBALS: usize = 24;
const DEEPEST_INQUIRY: u8 = 6;

pub(crate) struct Scope<'a> {
    evidence: &'a Evidence,
    idioms: &'static Idioms,
    seen: Vec<&'a Seen>,
    pub names: Option<&'a Names>,
    bindings: Vec<Binding<'a>>,
    inquiries: Cell<u8>,
}

struct Binding<'a> {
    name: Node<'a>,
    /// The function, lambda, comprehension or file in which the name is visible.
    owner: Node<'a>,
    is_read: bool,
}

pub(crate) struct Variable<'a> {
    pub name: &'a str,
    pub shape: Shape,
    /// How likely code here is to need it. One that is set but never read counts for most.
    pub weight: f32,
    pub is_local: bool,
}

impl<'a> Scope<'a> {
    pub fn around(step: Node<'a>, path: &str, evidence: &'a Evidence) -> Self {
        let root = step.tree().root();
        let region = step.outermost_function().unwrap_or(step);
        let reads: Vec<&str> = region.descendants().filter(|n| n.is_read()).map(Node::text).collect();
        let idioms = step.tree().language().idioms();
        // Java's fields need no receiver.
        let class =
            region.parent().filter(|it| it.parent_is(Kind::Class) && idioms.habits.contains(Habits::TYPED));
        let assigned = root
            .children()
            .chain(class.into_iter().flat_map(Node::children))
            .filter(|n| n.is(Kind::Assign))
            .filter_map(|n| n.child(Role::Target));
        let mut globals: Vec<Node> =
            assigned.flat_map(Node::descendants).filter(|n| n.is(Kind::Name)).collect();
        globals.retain(|name| name.is_target() && !name.text().starts_with("__"));
        globals.sort_by_key(|name| (!reads.contains(&name.text()), name.line().abs_diff(step.line())));
        globals.truncate(MOST_GLOBALS);
        let locals = region.descendants().filter(|n| n.is(Kind::Name) && n.is_target());
        let binding = |name: Node<'a>| {
            let owns = |n: &Node| matches!(n.kind(), Kind::Function | Kind::Lambda | Kind::Comprehension);
            let owner = name.ancestors().find(owns).unwrap_or(root);
            Binding { name, owner, is_read: owner == root || reads.contains(&name.text()) }
        };
        let bindings = locals.chain(globals).map(binding).collect();
        Self {
            evidence,
            idioms,
            seen: evidence.scopes(path, step),
            names: evidence.names.get(path),
            bindings,
            inquiries: Cell::new(0),
        }
    }

    /// The variables that may hold a value when `at` is evaluated.
    pub fn variables(&self, at: Node) -> Vec<Variable<'a>> {
        self.variables_from(at, at.start())
    }

    /// Those of `at`'s scope that may have been set by `position`.
    pub fn variables_from(&self, at: Node, position: usize) -> Vec<Variable<'a>> {
        let mut found: Vec<Variable> = Vec::new();
        let innermost = at.enclosing(Kind::Function);
        for Binding { name, owner, is_read } in &self.bindings {
            let statement = name.ancestors().find(|n| n.kind().is_step());
            let set_at = statement
                .filter(|s| s.is(Kind::Assign) && !name.parent_is(Kind::Parameter))
                .map_or(name.start(), Node::end);
            let in_same_loop = || name.ancestors().any(|n| n.kind().is_loop() && n.contains(at) && n != at);
            let runs_in_order = Some(*owner) == innermost || (innermost.is_none() && owner.is(Kind::File));
            let is_set = !runs_in_order || set_at <= position;
            if !owner.contains(at) || *owner == at || name.text() == "_" || !(is_set || in_same_loop()) {
                continue;
            }
            if self.idioms.habits.contains(Habits::BRACES)
                && !owner.is(Kind::File)
                && !(set_at <= position && reaches(*name, at))
            {
                continue;
            }
            let is_local = !owner.is(Kind::File);
            let nearness = 0.5 + 0.5 / (1.0 + name.line().abs_diff(at.line()) as f32 / 8.0);
            let is_receiver = self.idioms.receivers.contains(&name.text());
            let weight = nearness
                * if is_receiver {
                    0.25
                } else if *is_read {
                    1.0
                } else {
                    2.2
                }
                * if is_local { 1.0 } else { 0.6 }
                * if is_set { 1.0 } else { 0.3 };
            match found.iter_mut().find(|variable| variable.name == name.text()) {
                Some(variable) => variable.weight = variable.weight.max(weight),
                None => {
                    found.push(Variable { name: name.text(), shape: self.shape(*name), weight, is_local })
                }
            }
        }
        let imported =
            self.names.iter().flat_map(|names| &names.imported_constants).filter(|name| !self.binds(name));
        let shape = |name: &str| {
            self.globals().find(|(global, _)| *global == name).map_or(Shape::UNKNOWN, |(_, shape)| shape)
        };
        found.extend(imported.take(MOST_GLOBALS).map(|name| Variable {
            name,
            shape: shape(name),
            weight: 0.3,
            is_local: false,
        }));
        found
    }

    /// Whether the function or its file ever sets a variable of this name.
    pub fn binds(&self, name: &str) -> bool {
        self.bindings.iter().any(|binding| binding.name.text() == name)
    }

    /// The file's globals, imports and functions too: those seen at run time, then the others of the graph.
    pub fn globals(&self) -> impl Iterator<Item = (&'a str, Shape)> {
        let globals =
            self.seen.last().copied().into_iter().flatten().filter(|(name, _)| !name.ends_with(']'));
        let is_unseen =
            |(name, _): &&(&str, Shape)| self.seen.last().is_none_or(|seen| !seen.contains_key(*name));
        let unseen = self.names.iter().flat_map(|names| &names.globals).filter(is_unseen);
        globals.map(|(name, types)| (name.as_str(), self.evidence.shape(types))).chain(unseen.copied())
    }

    /// The members that the values of `object` were seen to have, or else those that the graph knows of.
    pub fn members(&self, object: Node) -> Vec<(&'a str, Shape)> {
        let seen = self.members_at(object, 0);
        self.names.filter(|_| seen.is_empty()).map_or(seen, |names| names.members(object).to_vec())
    }

    /// The data members of the elements of a collection.
    pub fn element_members(&self, collection: Node) -> impl Iterator<Item = (&'a str, Shape)> + use<'a> {
        self.members_at(collection, 1).into_iter().filter(|(_, shape)| shape.may_be(Shape::VALUE))
    }

    /// Whether the function never reads one of its parameters, as a stub does not.
    pub fn ignores_a_parameter(&self) -> bool {
        let is_input =
            |name: Node| name.parent_is(Kind::Parameter) && !self.idioms.receivers.contains(&name.text());
        self.bindings.iter().any(|binding| !binding.is_read && is_input(binding.name))
    }

    fn members_at(&self, object: Node, depth: usize) -> Vec<(&'a str, Shape)> {
        let members = self.types(object, depth).into_iter().flat_map(|info| &info.members);
        let named = members.filter(|(name, _)| !name.ends_with(']'));
        named.map(|(name, types)| (name.as_str(), self.evidence.shape(types))).collect()
    }

    /// The shape of the elements of a variable, where they were seen.
    pub fn element_shape(&self, name: &str) -> Shape {
        let key = format!("{name}[]");
        self.seen.iter().find_map(|seen| seen.get(&key)).map_or_else(
            || self.bound(name).next().map_or(Shape::UNKNOWN, |it| declared::shape(self, it, 1)),
            |types| self.evidence.shape(types),
        )
    }

    /// Follows one declaration to the next only so far, since they can go round in a circle.
    pub fn within_reason<T>(&self, inquire: impl FnOnce() -> Option<T>) -> Option<T> {
        let depth = self.inquiries.replace(self.inquiries.get() + 1);
        let found = if depth < DEEPEST_INQUIRY { inquire() } else { None };
        self.inquiries.set(depth);
        found
    }

    /// Where a name is set, in the order of the source.
    pub fn bound(&self, name: &str) -> impl Iterator<Item = Node<'a>> {
        self.bindings.iter().map(|binding| binding.name).filter(move |it| it.text() == name)
    }

    pub fn shape(&self, node: Node) -> Shape {
        let of = |role: Role| node.child(role).map_or(Shape::UNKNOWN, |child| self.shape(child));
        match node.kind() {
            Kind::Number if node.text().contains('.') => Shape::FLOAT,
            Kind::Number => Shape::INT,
            Kind::Text => Shape::TEXT,
            Kind::Bool | Kind::Comparison | Kind::Not => Shape::BOOL,
            Kind::Null => Shape::NULL,
            Kind::List if node.child(Role::Type).is_none() => Shape::LIST,
            Kind::Tuple => Shape::TUPLE,
            Kind::Set => Shape::SET,
            Kind::Map => Shape::MAP,
            Kind::Lambda => Shape::CALLABLE,
            Kind::Comprehension if node.text().starts_with('[') => Shape::LIST,
            Kind::Comprehension if node.text().starts_with('(') => Shape::ITERATOR,
            Kind::Comprehension => Shape::SET | Shape::MAP,
            Kind::Brackets if node.unbracketed() != node => self.shape(node.unbracketed()),
            Kind::Unary => of(Role::Value),
            Kind::Logical => of(Role::Left) | of(Role::Right),
            Kind::Conditional => of(Role::Body) | of(Role::Otherwise),
            Kind::Arithmetic => match (of(Role::Left) | of(Role::Right)).difference(Shape::NULL) {
                _ if node.child(Role::Operator).is_some_and(|op| op.text().starts_with("..")) => {
                    Shape::ITERATOR
                }
                both if both.intersects(Shape::SIZED) => both & Shape::SIZED,
                both if node.child(Role::Operator).is_some_and(|op| op.text() == "/")
                    && !self.idioms.habits.contains(Habits::TYPED) =>
                {
                    both | Shape::FLOAT
                }
                both => both,
            },
            Kind::Call => {
                let name = callee_name(node).map_or("", Node::text);
                let known = self.idioms.returns.iter().find(|(_, names)| names.contains(&name));
                known.map_or_else(|| declared::shape(self, node, 0), |(shape, _)| *shape)
            }
            Kind::Index if node.children().any(|child| child.is(Kind::Slice)) => of(Role::Object),
            Kind::Index if of(Role::Object) == Shape::TEXT => Shape::TEXT,
            _ => match self.types(node, 0).iter().map(|info| info.shape).collect() {
                Shape::UNKNOWN => declared::shape(self, node, 0),
                seen => seen,
            },
        }
    }

    /// The types seen for a name, member or element, or for its elements `depth` levels down.
    fn types(&self, node: Node, depth: usize) -> Vec<&'a TypeInfo> {
        let key = |name: Node| format!("{}{}", name.text(), "[]".repeat(depth));
        let keys: Vec<&'a Vec<String>> = match (node.kind(), node.child(Role::Object), node.child(Role::Name))
        {
            (Kind::Name, ..) => self.seen.iter().find_map(|seen| seen.get(&key(node))).into_iter().collect(),
            (Kind::Member, Some(object), Some(name)) => {
                self.types(object, 0).into_iter().filter_map(|info| info.members.get(&key(name))).collect()
            }
            (Kind::Index, Some(object), _) => return self.types(object, depth + 1),
            _ => Vec::new(),
        };
        keys.into_iter().flatten().filter_map(|key| self.evidence.types.get(key)).collect()
    }
}

/// Whether a statement brings a new variable, and does not only set one.
pub(crate) fn declares(step: Node) -> bool {
    let (Some(target), true) = (step.child(Role::Target), step.is(Kind::Assign)) else { return false };
    let has_blocks = step.tree().language().idioms().habits.contains(Habits::BRACES);
    has_blocks
        && (target.start() > step.start()
            || step.tree().text()[target.end()..].trim_start().starts_with(":="))
}

/// Whether `at` lies in the block, the loop or the function in which a name is set.
pub(crate) fn reaches(name: Node, at: Node) -> bool {
    let bounds = |it: &Node| {
        matches!(
            it.kind(),
            Kind::Block | Kind::For | Kind::If | Kind::ElseIf | Kind::Catch | Kind::Function | Kind::Lambda
        )
    };
    name.ancestors().find(bounds).is_none_or(|it| it.contains(at) && (it != at || it.is(Kind::Block)))
}

/// Whether a node lies where Rust matches a value, or is the name that a switch of Go's gives one.
pub(crate) fn is_in_a_pattern(node: Node) -> bool {
    let follows = |it: Node, sign: &str| it.tree().text()[it.end()..].trim_start().starts_with(sign);
    let is_a_pattern = |it: Node| match (it.kind(), it.role()) {
        (Kind::Other, Role::None) => follows(it, "=>"),
        (Kind::Name, Role::None) => follows(it, ":="),
        (_, Role::Target) => it.is(Kind::Other) || it.parent_is(Kind::Other),
        _ => false,
    };
    let is_a_part = |it: &Node| it.role() != Role::Condition && !it.kind().is_step() && !it.is(Kind::Block);
    node.tree().language().idioms().habits.contains(Habits::TYPED)
        && [node].into_iter().chain(node.ancestors()).take_while(is_a_part).any(is_a_pattern)
}

/// The function's or the method's own name in a call.
pub(crate) fn callee_name(call: Node) -> Option<Node> {
    let callee = call.child(Role::Callee)?;
    if callee.is(Kind::Name) || callee.is(Kind::Label) { Some(callee) } else { callee.child(Role::Name) }
}
