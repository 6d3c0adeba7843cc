//! Giving each definition its scope and its dotted name, and looking names up among them.

use std::cmp::Reverse;

use regreen_syntax::TestItem;
use rustc_hash::{FxHashMap, FxHashSet};
use ustr::Ustr;

use super::lines::Lines;
use super::scopes::Scopes;
use crate::facts::{Binding, Definition, DefinitionId, EXPORTS, FILE, Kind, SET_APART, ScopeId, ScopeKind};
use crate::languages::Habits;
use crate::marks::{DefinitionMark, Home, Marks, Span};

const ANONYMOUS: &str = "<anonymous>";
/// Generated code may set one variable without end.
const MOST_NAMESAKES: usize = 500;

pub(super) struct Definitions<'a> {
    pub list: Vec<Definition>,
    /// One for each of the list.
    pub marks: Vec<DefinitionMark>,
    /// Where each starts, and its bytes if other things can lie in it.
    extents: Vec<(u32, Option<Span>)>,
    /// One for each scope.
    pub owners: Vec<Option<DefinitionId>>,
    /// The first choice for each name, or the last of the local variables.
    pub bound: FxHashMap<(ScopeId, Ustr), DefinitionId>,
    scopes: &'a Scopes,
    habits: &'static Habits,
}

impl<'a> Definitions<'a> {
    pub fn new(
        marks: &mut Marks,
        tests: &[TestItem],
        scopes: &'a Scopes,
        lines: &Lines,
        habits: &'static Habits,
    ) -> Self {
        let mut placed = place(merged(marks, tests), marks, scopes, habits);
        placed.sort_by_key(|(mark, _)| (mark.extent().start, Reverse(mark.extent().end), mark.token.start));
        let mut all = Self {
            list: Vec::with_capacity(placed.len()),
            marks: Vec::with_capacity(placed.len()),
            extents: Vec::with_capacity(placed.len()),
            owners: vec![None; scopes.marks.len()],
            bound: FxHashMap::with_capacity_and_hasher(placed.len(), Default::default()),
            scopes,
            habits,
        };
        for (mark, scope) in placed {
            all.add(mark, scope, marks, lines);
        }
        all
    }

    /// The innermost definition around some bytes that the graph has a node for.
    pub fn around(&self, span: Span) -> Option<DefinitionId> {
        let last = self.extents.partition_point(|(start, _)| *start <= span.start).checked_sub(1)?;
        std::iter::successors(Some(last as DefinitionId), |&id| self.list[id as usize].container)
            .find(|&id| self.extents[id as usize].1.is_some_and(|extent| extent.contains(span)))
    }

    /// What a name means at a byte.
    pub fn bind(&self, name: Ustr, at: u32, is_called: bool) -> Binding {
        let start = self.scopes.at(at);
        let start = self.scopes.from(start).find(|&scope| self.scopes[scope].opens <= at).unwrap_or(FILE);
        let mut is_direct = true;
        for scope in self.scopes.from(start) {
            let kind = self.scopes[scope].kind;
            let is_visible =
                !kind.holds_members() || self.habits.sees_members || (self.habits.runs_in_order && is_direct);
            let choice = self.bound.get(&(scope, name)).and_then(|&first| {
                let choices = std::iter::successors(Some(first), |&id| self.list[id as usize].namesake);
                let fits = |&id: &DefinitionId| {
                    let definition = &self.list[id as usize];
                    (is_visible || definition.kind == Kind::Parameter)
                        && (!self.habits.sees_members
                            || definition.kind == Kind::Alias
                            || definition.kind.is_function() == is_called)
                };
                self.choose(
                    choices.take(MOST_NAMESAKES).filter(fits),
                    at,
                    is_direct && self.habits.runs_in_order,
                    kind,
                )
            });
            match choice {
                Some(binding) => return binding,
                None if kind == ScopeKind::Module && !self.habits.sees_outer_modules => break,
                None => is_direct &= kind == ScopeKind::Block,
            }
        }
        Binding::Free(start)
    }

    fn choose(
        &self,
        choices: impl Iterator<Item = DefinitionId>,
        at: u32,
        is_running: bool,
        kind: ScopeKind,
    ) -> Option<Binding> {
        let mut early = None;
        for id in choices {
            let is_local = self.list[id as usize].qualified.is_none();
            if self.ready_at(id) <= at || !(is_local || is_running) {
                return Some(Binding::Definition(id));
            }
            early = Some(if is_local { Binding::Early(id) } else { Binding::Definition(id) });
        }
        early.filter(|_| self.habits.hoists_variables && kind != ScopeKind::Class)
    }

    /// The byte from which a definition has its value.
    fn ready_at(&self, id: DefinitionId) -> u32 {
        let mark = &self.marks[id as usize];
        let parts = [mark.declared, mark.value, mark.elements].into_iter().flatten();
        parts.fold(mark.extent(), Span::joined).end
    }

    fn add(&mut self, mark: DefinitionMark, scope: ScopeId, marks: &Marks, lines: &Lines) {
        let (id, extent) = (self.list.len() as DefinitionId, mark.extent());
        let kind = mark.kind.unwrap_or(Kind::Variable);
        let name = mark.name.unwrap_or_else(|| marks.name_at(mark.token));
        let is_local = kind == Kind::Parameter
            || (self.scopes[scope].kind.is_local()
                && matches!(kind, Kind::Variable | Kind::Alias | Kind::Type));
        let container = self.around(extent);
        let body = (!is_local).then(|| self.body_of(kind, extent)).flatten();
        if let Some(body) = body {
            self.owners[body as usize].get_or_insert(id);
        }
        self.list.push(Definition {
            name,
            qualified: (!is_local).then(|| self.qualified(name, kind, scope, container, marks)),
            kind,
            is_abstract: mark.is_abstract,
            is_automatic: mark.is_automatic,
            scope,
            body: body.filter(|_| !kind.is_function()),
            container,
            namesake: None,
            position: lines.position(mark.token.start),
            lines: lines.line(extent.start)..=lines.line(extent.end.saturating_sub(1).max(extent.start)),
            declared: None,
            values: Box::default(),
        });
        if mark.home != Home::Nowhere && kind != Kind::Constructor {
            self.chain(id);
        }
        let can_contain = !is_local && kind != Kind::Alias && !matches!(mark.home, Home::FieldOf(_));
        self.extents.push((extent.start, can_contain.then_some(extent)));
        self.marks.push(mark);
    }

    /// Puts a definition among its namesakes: the last function or class first, then imports, then variables.
    /// Local variables go last first, so that the nearest before a use is found soonest.
    fn chain(&mut self, id: DefinitionId) {
        const MOST_STEPS: usize = 16;
        let order = |definition: &Definition| match definition.kind {
            _ if definition.qualified.is_none() && self.scopes[definition.scope].kind.is_local() => 0,
            // A type's parameter must not hide a member from other files.
            Kind::Parameter => 3,
            Kind::Alias => 1,
            Kind::Variable => 2,
            _ => 0,
        };
        let new = &self.list[id as usize];
        let (key, own) = ((new.scope, new.name), order(new));
        let first = self.bound.get(&key).copied();
        let earlier = std::iter::successors(first, |&other| self.list[other as usize].namesake);
        let before =
            earlier.take(MOST_STEPS).take_while(|&other| own > 0 && order(&self.list[other as usize]) <= own);
        self.list[id as usize].namesake = match before.last() {
            Some(before) => self.list[before as usize].namesake.replace(id),
            None => self.bound.insert(key, id),
        };
    }

    fn body_of(&self, kind: Kind, extent: Span) -> Option<ScopeId> {
        let wanted = match kind {
            Kind::Module => ScopeKind::Module,
            Kind::Class | Kind::Variable => ScopeKind::Class,
            _ if kind.is_function() => ScopeKind::Function,
            _ => return None,
        };
        let mut inside = self.scopes.within(extent).last()?;
        // A block around a type's parameters may come between.
        if self.scopes[inside].kind == ScopeKind::Block && self.scopes[inside].span == extent {
            inside = self.scopes.within(Span { start: extent.start + 1, ..extent }).last()?;
        }
        let scope = &self.scopes[inside];
        (scope.kind == wanted && (kind != Kind::Variable || scope.span.end == extent.end)).then_some(inside)
    }

    fn qualified(
        &self,
        name: Ustr,
        kind: Kind,
        scope: ScopeId,
        container: Option<DefinitionId>,
        marks: &Marks,
    ) -> Ustr {
        let named = |id: DefinitionId| {
            self.list[id as usize].qualified.map(|name| name.as_str().trim_end_matches(SET_APART))
        };
        let (owner, container) = (self.owners[scope as usize].and_then(named), container.and_then(named));
        let prefix = match self.scopes[scope].kind {
            _ if kind == Kind::Test => [container, None],
            _ if scope == FILE || scope == EXPORTS => [None, None],
            ScopeKind::Extension => {
                [self.scopes[scope].extended.map(|span| type_name(marks.text_of(span))), None]
            }
            ScopeKind::Function | ScopeKind::Block => [container.or(Some(ANONYMOUS)), None],
            _ if owner.is_some() => [owner, None],
            _ => [container, Some(ANONYMOUS)],
        };
        let is_set_apart = self.habits.separates_functions && kind.is_function();
        if prefix == [None, None] && !is_set_apart {
            return name;
        }
        let mut qualified = String::with_capacity(96);
        qualified.extend(prefix.into_iter().flatten().flat_map(|part| [part, "."]));
        qualified.extend([name.as_str(), if is_set_apart { SET_APART } else { "" }]);
        qualified.as_str().into()
    }
}

/// `Cart` for `&'a mut shop::Cart<T>` or `*Cart[T]`.
pub(super) fn type_name(text: &str) -> &str {
    let plain = text.split(['<', '[']).next().unwrap_or(text);
    plain
        .rsplit(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
        .find(|word| !word.is_empty())
        .unwrap_or(text)
}

/// One mark for each name, and one for each test that has none.
fn merged(marks: &mut Marks, tests: &[TestItem]) -> Vec<DefinitionMark> {
    let mut all = std::mem::take(&mut marks.definitions);
    let span = |range: &std::ops::Range<usize>| Span { start: range.start as u32, end: range.end as u32 };
    all.extend(tests.iter().map(|test| DefinitionMark {
        token: span(&test.name_range),
        name: test.path.last().map(|title| title.as_str().into()),
        kind: Some(Kind::Test),
        rank: u16::MAX,
        extent: Some(span(&test.range)),
        ..DefinitionMark::default()
    }));
    all.sort_by_key(|mark| (mark.token.start, mark.kind.is_none(), mark.rank));
    all.dedup_by(|next, first| {
        let is_same = next.token.start == first.token.start;
        if is_same {
            first.absorb(next);
        }
        is_same
    });
    all.retain(|mark| mark.kind.is_some() && mark.token.start < mark.token.end);
    all
}

/// Each definition with its scope. Those that turn out to define nothing are left out.
fn place(
    all: Vec<DefinitionMark>,
    marks: &Marks,
    scopes: &Scopes,
    habits: &Habits,
) -> Vec<(DefinitionMark, ScopeId)> {
    let nonlocal: FxHashSet<(ScopeId, &str)> =
        marks.nonlocals.iter().map(|&span| (scopes.at(span.start), marks.text_of(span))).collect();
    let mut placed = Vec::with_capacity(all.len());
    for mut mark in all {
        let is_own = |&scope: &ScopeId| {
            scope != FILE
                && scopes[scope].kind != ScopeKind::Extension
                && mark.extent().contains(scopes[scope].span)
        };
        let here = scopes.from(scopes.at(mark.token.start)).find(|scope| !is_own(scope)).unwrap_or(FILE);
        let scope = match (mark.home, scopes[here].kind) {
            _ if mark.kind == Some(Kind::Test) => {
                mark.home = Home::Nowhere;
                Some(here)
            }
            (Home::Exports, _) | (Home::MemberOnly, ScopeKind::Exports) => Some(EXPORTS),
            (Home::MemberOnly, kind) => kind.holds_members().then_some(here),
            (Home::FieldOf(receiver), _) => {
                scopes.class_around(here).filter(|_| habits.receivers.contains(&marks.text_of(receiver)))
            }
            (Home::AlsoField, _) => {
                let field = DefinitionMark {
                    kind: Some(Kind::Variable),
                    home: Home::FieldOf(mark.token),
                    ..mark.clone()
                };
                placed.extend(scopes.class_around(here).map(|class| (field, class)));
                Some(here)
            }
            _ => Some(here)
                .filter(|&here| here == FILE || !nonlocal.contains(&(here, marks.text_of(mark.token)))),
        };
        placed.extend(scope.map(|scope| (mark, scope)));
    }
    placed
}
