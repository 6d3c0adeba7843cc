//! The members of classes: their own, their extensions' and those that they inherit.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use ustr::Ustr;

use super::{Asked, Found, Lineage, Linker, Target, Value};
use crate::facts::{Binding, Expression, ExpressionId, FILE, Facts, Kind, ScopeId};
use crate::languages::{Namespace, rules};

const LONGEST_LINEAGE: usize = 64;

impl<'g> Linker<'g> {
    pub(super) fn member(
        &mut self,
        from: &'g Facts,
        receiver: Value<'g>,
        name: Ustr,
        is_called: bool,
    ) -> Option<Target<'g>> {
        match receiver {
            Value::Unknown => Some(Target::Guess),
            Value::Foreign | Value::Many(_) | Value::Function(_) => Some(Target::Foreign),
            Value::Namespace(module) => self.in_namespace(from, module, name, is_called),
            Value::Class(class) | Value::Instance(class) => self.class_member(class, 0, name, is_called),
            Value::Super(class) => self.class_member(class, 1, name, is_called),
        }
    }

    /// Leaves out the first `skipped` of the lineage. What no class there has may be a subclass's.
    pub(super) fn class_member(
        &mut self,
        class: Found<'g>,
        skipped: usize,
        name: Ustr,
        is_called: bool,
    ) -> Option<Target<'g>> {
        let search = |linker: &mut Self| {
            let lineage = linker.lineage(class);
            let mut fallback = None;
            for &class in lineage.classes.iter().skip(skipped) {
                for (file, scope) in linker.bodies(class) {
                    linker.reader.rely_on_name(file, name);
                    let found =
                        file.member(scope, name).and_then(|id| linker.chosen(Found { file, id }, is_called));
                    let is_of_another_sort = |target: &Target| {
                        matches!(target, Target::Definition(found) if found.kind().is_function() != is_called)
                            && rules(file.grammar).habits().separates_functions
                    };
                    if found.as_ref().is_some_and(|found| !is_of_another_sort(found)) {
                        return found;
                    }
                    fallback = fallback.or(found);
                }
            }
            fallback.or(Some(if lineage.foreign.is_empty() { Target::Guess } else { Target::Foreign }))
        };
        match skipped {
            0 => self.remembered((class.file.path, class.id, name, Asked::Class(is_called)), search),
            _ => search(self),
        }
    }

    /// The scopes that hold a class's own members.
    fn bodies(&mut self, class: Found<'g>) -> impl Iterator<Item = (&'g Facts, ScopeId)> + use<'g> {
        let mut extensions = Vec::new();
        if rules(class.file.grammar).habits().has_extensions {
            let name = class.definition().name;
            for file in self.reader.sharing(class.file.unit, name) {
                for &(_, scope) in file.extensions.iter().filter(|(extended, _)| *extended == name) {
                    let is_this_class =
                        self.class_at(file, scope).is_some_and(|other| other.key() == class.key());
                    extensions.extend(is_this_class.then_some((file, scope)));
                }
            }
        }
        class.definition().body.map(|body| (class.file, body)).into_iter().chain(extensions)
    }

    /// A base that two classes share comes after both.
    pub fn lineage(&mut self, class: Found<'g>) -> Rc<Lineage<'g>> {
        if let Some(known) = self.lineages.get(&class.key()) {
            return Rc::clone(known);
        }
        self.lineages.insert(class.key(), Rc::new(Lineage { classes: vec![class], foreign: Vec::new() }));
        let own = class
            .definition()
            .values
            .iter()
            .filter(|_| class.kind() == Kind::Class)
            .map(|&base| (class.file, base));
        let traits =
            self.bodies(class).filter_map(|(file, scope)| Some((file, file.scope(scope).implements?)));
        let (mut inherited, mut foreign) = (Vec::new(), Vec::new());
        for (file, base) in own.chain(traits) {
            match self.value(file, base) {
                Value::Class(base) => {
                    let Some(theirs) = self.deeper(|linker| linker.lineage(base)) else { continue };
                    inherited.extend(&theirs.classes);
                    foreign.extend(&theirs.foreign);
                }
                Value::Foreign => foreign.extend(own_name(file, base).filter(|name| !is_empty_base(name))),
                _ => {}
            }
        }
        let mut seen: FxHashSet<_> = [class.key()].into_iter().collect();
        let mut classes: Vec<Found> =
            inherited.into_iter().rev().filter(|base: &Found| seen.insert(base.key())).collect();
        classes.push(class);
        classes.reverse();
        classes.truncate(LONGEST_LINEAGE);
        foreign.truncate(LONGEST_LINEAGE);
        let lineage = Rc::new(Lineage { classes, foreign });
        self.lineages.insert(class.key(), Rc::clone(&lineage));
        lineage
    }

    /// The method of a base or a trait whose place this one takes.
    pub(super) fn overridden(&mut self, method: Found<'g>) -> Option<Found<'g>> {
        let (file, definition) = (method.file, method.definition());
        let scope = Some(file.scope(definition.scope))
            .filter(|s| s.kind.holds_members() && definition.kind.is_function())?;
        let found = match (scope.implements.map(|base| self.value(file, base)), scope.owner) {
            (Some(Value::Class(base)), _) => self.class_member(base, 0, definition.name, true),
            (None, Some(id)) if !file.definition(id).values.is_empty() => {
                self.class_member(Found { file, id }, 1, definition.name, true)
            }
            _ => None,
        };
        if let Some(Target::Definition(found)) = found { Some(found) } else { None }
    }

    /// Every member of an expression of the linker's file, or of that file itself.
    pub fn words_of(&mut self, receiver: Option<ExpressionId>) -> Vec<(Ustr, Option<Found<'g>>)> {
        let own = self.own;
        let receiver =
            receiver.map_or(Value::Namespace(Namespace::Scope(own, FILE)), |id| self.value(own, id));
        let mut scopes: Vec<(&Facts, ScopeId)> = match receiver {
            Value::Class(class) | Value::Instance(class) | Value::Super(class) => {
                self.lineage(class).classes.iter().flat_map(|&class| self.bodies(class)).collect()
            }
            Value::Namespace(Namespace::Scope(file, scope)) => vec![(file, scope)],
            _ => Vec::new(),
        };
        let (mut names, mut next) = (Vec::new(), 0);
        while let Some(&(file, scope)) = scopes.get(next) {
            names.extend(file.members_of(scope).map(|id| file.definition(id).name));
            for &(_, module) in file.wildcards.iter().filter(|(holder, _)| *holder == scope) {
                if let Value::Namespace(Namespace::Scope(file, scope)) = self.value(file, module)
                    && !scopes.iter().any(|other| (other.0.path, other.1) == (file.path, scope))
                {
                    scopes.push((file, scope));
                }
            }
            next += 1;
        }
        names.sort_unstable();
        names.dedup();
        let mut meaning = |name: Ustr| match self.member(own, receiver, name, false) {
            Some(Target::Definition(found)) => Some(found),
            _ => None,
        };
        names.into_iter().map(|name| (name, meaning(name))).collect()
    }
}

/// Before any import renamed it.
fn own_name(file: &Facts, base: ExpressionId) -> Option<Ustr> {
    let imported = match file.expression(base) {
        Expression::Name { binding: Binding::Definition(id), .. } => {
            Some(file.definition(id)).filter(|d| d.kind == Kind::Alias)
        }
        _ => None,
    };
    imported.and_then(|alias| file.expression(*alias.values.first()?).name()).or(file.expression(base).name())
}

/// A base that adds no member worth looking for.
fn is_empty_base(name: &str) -> bool {
    ["object", "ABC", "Protocol", "Generic"].contains(&name)
}
