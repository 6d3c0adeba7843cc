//! What a name refers to: through scopes, imports, aliases and re-exports.

use ustr::Ustr;

use super::{Asked, Found, Linker, Target, Value};
use crate::facts::{
    Binding, EXPORTS, Expression, ExpressionId, FILE, Facts, Kind, Operation, ScopeId, ScopeKind,
};
use crate::languages::{Namespace, WHOLE, rules};
use crate::paths::{closeness, folders_above};

const MOST_CHOICES: usize = 8;

impl<'g> Linker<'g> {
    pub(super) fn target(&mut self, file: &'g Facts, id: ExpressionId) -> Target<'g> {
        let is_own = file.path == self.own.path;
        let known =
            if is_own { self.own_targets[id as usize] } else { self.targets.get(&(file.path, id)).copied() };
        if let Some(known) = known {
            return known;
        }
        let remember = |linker: &mut Self, target: Target<'g>| match is_own {
            true => linker.own_targets[id as usize] = Some(target),
            false => drop(linker.targets.insert((file.path, id), target)),
        };
        remember(self, Target::Missing);
        let target = self.deeper(|linker| linker.resolve(file, id)).flatten().unwrap_or(Target::Missing);
        remember(self, target);
        target
    }

    fn resolve(&mut self, file: &'g Facts, id: ExpressionId) -> Option<Target<'g>> {
        match file.expression(id) {
            Expression::Name { binding: Binding::Definition(id), is_called, .. } => {
                self.chosen(Found { file, id }, is_called)
            }
            Expression::Name { binding: Binding::Early(id), .. } => {
                Some(Target::Definition(Found { file, id }))
            }
            Expression::Name { name, binding: Binding::Free(scope), is_called } => {
                self.free(file, scope, name, is_called)
            }
            Expression::Member { receiver, name, is_called } => {
                let receiver = receiver.map_or(Value::Unknown, |receiver| self.value(file, receiver));
                self.member(file, receiver, name, is_called)
            }
            Expression::Module { specifier, scope } => {
                let module = rules(file.grammar).module(&mut self.reader, file, scope, &specifier);
                Some(module.map_or(Target::Foreign, Target::Namespace))
            }
            Expression::Unary(Operation::Whole, module) => match self.target(file, module) {
                Target::Namespace(module) => self.whole(module),
                other => Some(other),
            },
            Expression::Fixture { name, scope } => self.fixture(file, scope, name).map(Target::Definition),
            _ => Some(Target::Guess),
        }
    }

    /// The best among a definition and its namesakes, with aliases followed.
    pub(super) fn chosen(&mut self, first: Found<'g>, is_called: bool) -> Option<Target<'g>> {
        let definition = first.definition();
        if definition.qualified.is_none() {
            return Some(self.followed(first, is_called));
        }
        self.reader.rely_on_name(first.file, definition.name);
        let separates_functions = rules(first.file.grammar).habits().separates_functions;
        let mut fallback = None;
        for choice in first.choices().take(MOST_CHOICES) {
            let target = match (choice.kind(), fallback) {
                // In `except ImportError: json = None` the name still means the import.
                (Kind::Variable, Some(Target::Foreign)) => break,
                _ => self.followed(choice, is_called),
            };
            match target {
                Target::Definition(found)
                    if separates_functions && found.kind().is_function() != is_called => {}
                Target::Namespace(_) if separates_functions && is_called => {}
                Target::Definition(_) | Target::Namespace(_) => return Some(target),
                Target::Missing => continue,
                Target::Foreign | Target::Guess => {}
            }
            fallback = fallback.or(Some(target));
        }
        fallback
    }

    pub(super) fn followed(&mut self, found: Found<'g>, is_called: bool) -> Target<'g> {
        let (Kind::Alias, &[value]) = (found.kind(), &found.definition().values[..]) else {
            return Target::Definition(found);
        };
        let target = match found.file.expression(value) {
            // One import brings in both the function and the module or field of its name.
            Expression::Member { receiver: Some(module), name, .. }
                if is_called && rules(found.file.grammar).habits().separates_functions =>
            {
                let module = self.value(found.file, module);
                self.member(found.file, module, name, is_called).unwrap_or(Target::Missing)
            }
            _ => self.target(found.file, value),
        };
        match target {
            Target::Guess => Target::Definition(found),
            Target::Definition(other) if other.symbol().is_none() => Target::Definition(found),
            target => target,
        }
    }

    /// A name that its file does not define.
    fn free(&mut self, file: &'g Facts, scope: ScopeId, name: Ustr, is_called: bool) -> Option<Target<'g>> {
        let (rules, mut scopes) = (rules(file.grammar), file.scopes_from(scope));
        let can_add_names = |&scope: &ScopeId| {
            file.scope(scope).kind == ScopeKind::Module
                || (rules.habits().sees_members && file.scope(scope).kind.holds_members())
                || file.wildcards.iter().any(|(holder, _)| *holder == scope)
        };
        let scope = scopes.find(can_add_names)?;
        self.remembered((file.path, scope, name, Asked::Free(is_called)), |linker| {
            let here = file.scope(scope);
            let inherited = here.owner.filter(|_| here.kind.holds_members()).and_then(|id| {
                linker
                    .class_member(Found { file, id }, 0, name, is_called)
                    .filter(|t| matches!(t, Target::Definition(_)))
            });
            let shares = scope == FILE && rules.habits().shares_names;
            let found = inherited
                .or_else(|| shares.then(|| linker.shared(file, file.unit, name, is_called)).flatten())
                .or_else(|| linker.through_wildcards(file, scope, name, is_called));
            match (found, here.parent) {
                (Some(found), _) => Some(found),
                (None, Some(outer))
                    if here.kind != ScopeKind::Module || rules.habits().sees_outer_modules =>
                {
                    linker.free(file, outer, name, is_called)
                }
                (None, _) if is_called => None,
                (None, _) => rules.global(&mut linker.reader, file, &name).map(Target::Namespace),
            }
        })
    }

    fn through_wildcards(
        &mut self,
        file: &'g Facts,
        scope: ScopeId,
        name: Ustr,
        is_called: bool,
    ) -> Option<Target<'g>> {
        self.reader.rely_on_wildcards(file);
        // Of two modules that have the name, the later one's stands.
        file.wildcards.iter().rev().filter(|(holder, _)| *holder == scope).find_map(|&(_, module)| match self
            .value(file, module)
        {
            Value::Namespace(module) => self.defined_in(file, module, name, is_called),
            Value::Class(class) => {
                self.class_member(class, 0, name, is_called).filter(|t| matches!(t, Target::Definition(_)))
            }
            _ => None,
        })
    }

    /// A module's own name, or one of the modules in it.
    pub(super) fn in_namespace(
        &mut self,
        from: &'g Facts,
        module: Namespace<'g>,
        name: Ustr,
        is_called: bool,
    ) -> Option<Target<'g>> {
        let defined = self.defined_in(from, module, name, is_called);
        let below = || rules(from.grammar).submodule(&mut self.reader, module, &name).map(Target::Namespace);
        defined.or_else(below).or_else(|| match module {
            Namespace::Package(_) => Some(Target::Foreign),
            _ if name == "default" => self.whole(module),
            _ => None,
        })
    }

    fn defined_in(
        &mut self,
        from: &'g Facts,
        module: Namespace<'g>,
        name: Ustr,
        is_called: bool,
    ) -> Option<Target<'g>> {
        let (file, scope) = match module {
            Namespace::Scope(file, scope) => (file, scope),
            Namespace::Package(unit) => return self.shared(from, unit, name, is_called),
            Namespace::Folder(_) => return None,
        };
        self.remembered((file.path, scope, name, Asked::Module(is_called)), |linker| {
            linker.reader.rely_on_name(file, name);
            let id =
                file.member(EXPORTS, name).filter(|_| scope == FILE).or_else(|| file.member(scope, name));
            id.and_then(|id| linker.chosen(Found { file, id }, is_called))
                .or_else(|| linker.through_wildcards(file, scope, name, is_called))
        })
    }

    /// What a CommonJS module exports in place of itself, or else the module.
    fn whole(&mut self, module: Namespace<'g>) -> Option<Target<'g>> {
        let Namespace::Scope(file, _) = module else { return None };
        self.reader.rely_on_name(file, WHOLE.into());
        let whole = file.member(EXPORTS, WHOLE.into()).and_then(|id| self.chosen(Found { file, id }, false));
        whole.or(Some(Target::Namespace(module)))
    }

    /// Where two source trees have one package, the nearer one counts.
    fn shared(&mut self, from: &Facts, unit: Ustr, name: Ustr, is_called: bool) -> Option<Target<'g>> {
        let files: Vec<&Facts> = self.reader.sharing(unit, name).collect();
        files.iter().for_each(|file| self.reader.rely_on_name(file, name));
        let defining =
            files.into_iter().filter_map(|file| Some(Found { file, id: file.member(FILE, name)? }));
        let own = defining.filter(|found| found.kind() != Kind::Alias);
        let nearest = own.min_by_key(|found| std::cmp::Reverse(closeness(&found.file.path, &from.path)))?;
        self.chosen(nearest, is_called)
    }

    /// As pytest looks: in the class, the module, then each `conftest.py` above. `scope` is the function's
    /// that asks, which may be a fixture that wraps another of its own name.
    fn fixture(&mut self, file: &'g Facts, scope: ScopeId, name: Ustr) -> Option<Found<'g>> {
        let asking = file.scope(scope).owner.map(|id| (file.path, id));
        let fixture = |target: Option<Target<'g>>| match target {
            Some(Target::Definition(found))
                if found.kind() == Kind::Fixture && Some(found.key()) != asking =>
            {
                Some(found)
            }
            _ => None,
        };
        let in_class =
            self.class_at(file, scope).and_then(|class| fixture(self.class_member(class, 0, name, false)));
        in_class
            .or_else(|| fixture(self.defined_in(file, Namespace::Scope(file, FILE), name, false)))
            .or_else(|| {
                folders_above(&file.path).find_map(|folder| {
                    let conftest = self.reader.file(&format!("{folder}/conftest.py"))?;
                    fixture(self.defined_in(file, Namespace::Scope(conftest, FILE), name, false))
                })
            })
    }

    pub(super) fn remembered(
        &mut self,
        key: (Ustr, u32, Ustr, Asked),
        work: impl FnOnce(&mut Self) -> Option<Target<'g>>,
    ) -> Option<Target<'g>> {
        if let Some(known) = self.members.get(&key) {
            return *known;
        }
        self.members.insert(key, None);
        let found = self.deeper(work).flatten();
        self.members.insert(key, found);
        found
    }
}
