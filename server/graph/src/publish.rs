//! Fingerprints of what other files can learn from this one. They hold no position, so that typing in one
//! function leaves every other file's links alone.

use rustc_hash::FxHashMap;

use crate::facts::{Binding, Definition, Expression, Facts, ScopeKind};
use crate::key::{Key, fingerprint};

pub(crate) fn publish(facts: &Facts) -> Vec<(Key, u64)> {
    let prints = Prints::new(facts);
    let mut published = vec![(Key::path(&facts.path), 0)];
    for (id, definition) in facts.definitions.iter().enumerate().filter(|(_, d)| d.qualified.is_some()) {
        let scopes = (
            prints.scopes[definition.scope as usize],
            definition.body.map(|body| prints.scopes[body as usize]),
        );
        let namesake = definition.namesake.map(|other| prints.definitions[other as usize]);
        let print = (facts.unit, prints.definitions[id], scopes, namesake, prints.value_of(definition));
        published.push((Key::name(facts.path, definition.name), fingerprint(print)));
    }
    for &(scope, module) in &facts.wildcards {
        let print = (prints.scopes[scope as usize], prints.expressions[module as usize]);
        published.push((Key::wildcards(facts.path), fingerprint(print)));
    }
    for &(name, scope) in &facts.extensions {
        let parts = [facts.scope(scope).extended, facts.scope(scope).implements].map(|part| prints.of(part));
        published.push((Key::shared(facts.unit, name), fingerprint((prints.scopes[scope as usize], parts))));
    }
    published.extend(facts.shared.iter().map(|&name| (Key::shared(facts.unit, name), 0)));
    published.sort_by_key(|(key, _)| *key);
    published.dedup_by(|next, first| {
        let is_same = next.0 == first.0;
        if is_same {
            first.1 = fingerprint((first.1, next.1));
        }
        is_same
    });
    published.shrink_to_fit();
    published
}

/// The keys whose answers differ between two versions of a file.
pub(crate) fn differences<'p>(
    old: &'p [(Key, u64)],
    new: &'p [(Key, u64)],
) -> impl Iterator<Item = Key> + 'p {
    let missing = move |from: &'p [(Key, u64)], other: &'p [(Key, u64)]| {
        from.iter().filter(move |entry| other.binary_search(entry).is_err()).map(|(key, _)| *key)
    };
    (old != new).then(|| missing(old, new).chain(missing(new, old))).into_iter().flatten()
}

/// Definitions and scopes are told apart by name and number; expressions by all that they are made of.
struct Prints {
    definitions: Vec<u64>,
    scopes: Vec<u64>,
    expressions: Vec<u64>,
}

impl Prints {
    fn new(facts: &Facts) -> Self {
        let mut seen: FxHashMap<u64, u32> = FxHashMap::default();
        let mut numbered = |print: u64| {
            let count = seen.entry(print).or_default();
            *count += 1;
            fingerprint((print, *count))
        };
        let identify = |d: &Definition| d.qualified.map_or(0, |name| numbered(fingerprint((name, d.kind))));
        let definitions: Vec<u64> = facts.definitions.iter().map(identify).collect();
        let mut scopes: Vec<u64> = Vec::with_capacity(facts.scopes.len());
        for scope in &facts.scopes {
            let parent = scope.parent.map(|parent| scopes[parent as usize]);
            let extended = scope.extended.and_then(|extended| facts.expression(extended).name());
            scopes.push(match (scope.kind, scope.owner) {
                (ScopeKind::Function | ScopeKind::Block, _) => fingerprint(parent),
                (_, Some(owner)) => fingerprint((parent, definitions[owner as usize])),
                (kind, None) => numbered(fingerprint((parent, kind, extended))),
            });
        }
        let mut prints =
            Self { definitions, scopes, expressions: Vec::with_capacity(facts.expressions.len()) };
        for &expression in &facts.expressions {
            prints.expressions.push(prints.expression(facts, expression));
        }
        prints
    }

    fn of(&self, expression: Option<u32>) -> Option<u64> {
        expression.and_then(|id| self.expressions.get(id as usize).copied())
    }

    fn value_of(&self, definition: &Definition) -> u64 {
        let declared = fingerprint((definition.kind, self.of(definition.declared)));
        definition.values.iter().fold(declared, |print, &value| fingerprint((print, self.of(Some(value)))))
    }

    fn expression(&self, facts: &Facts, expression: Expression) -> u64 {
        let (part, scope) = (|id| self.of(Some(id)), |id: u32| self.scopes[id as usize]);
        match expression {
            Expression::Name { name, binding, is_called } => {
                let meaning = match binding {
                    Binding::Definition(id) if facts.definition(id).qualified.is_none() => {
                        self.value_of(facts.definition(id))
                    }
                    Binding::Definition(id) => self.definitions[id as usize],
                    Binding::Early(_) => 0,
                    Binding::Free(id) => fingerprint((facts.unit, scope(id))),
                };
                fingerprint((0, name, meaning, is_called))
            }
            Expression::Member { receiver, name, is_called } => {
                fingerprint((1, self.of(receiver), name, is_called))
            }
            Expression::Module { specifier, scope: id } => fingerprint((2, specifier, scope(id))),
            Expression::Fixture { name, scope: id } => fingerprint((3, name, scope(id))),
            Expression::This(id) => fingerprint((4, scope(id), self.of(facts.scope(id).extended))),
            Expression::Super(id) => fingerprint((5, scope(id), self.of(facts.scope(id).extended))),
            Expression::Unary(operation, inner) => fingerprint((6, operation, part(inner))),
            Expression::Either(first, second) => fingerprint((7, part(first), part(second))),
            Expression::Generic(inner, argument) => fingerprint((8, part(inner), self.of(argument))),
            Expression::Foreign => 9,
        }
    }
}
