//! The tree of a file's scopes.

use std::cmp::Reverse;
use std::ops::Index;

use crate::facts::{FILE, ScopeId, ScopeKind};
use crate::marks::{Marks, ScopeMark, Span};

/// The file and its exports come first; the rest are in the order that they start.
pub(super) struct Scopes {
    pub marks: Vec<ScopeMark>,
    pub parents: Vec<Option<ScopeId>>,
}

const FIRST_INNER: usize = 2;

impl Scopes {
    pub fn new(marks: &mut Marks) -> Self {
        let mut inner = std::mem::take(&mut marks.scopes);
        inner.extend(marks.definitions.iter().filter(|mark| mark.kind.is_some()).filter_map(|mark| {
            Some(ScopeMark {
                extended: Some(mark.extended?),
                ..ScopeMark::new(mark.extent(), ScopeKind::Extension)
            })
        }));
        inner.sort_by_key(|scope| (scope.span.start, Reverse(scope.span.end), scope.kind));
        inner.dedup_by(|next, first| {
            next.span == first.span && (first.kind != ScopeKind::Extension || next.kind == first.kind)
        });
        let whole = ScopeMark::new(Span { start: 0, end: u32::MAX }, ScopeKind::Module);
        let exports = ScopeMark::new(Span::default(), ScopeKind::Exports);
        let mut scopes = Self { marks: vec![whole, exports], parents: vec![None, Some(FILE)] };
        let mut around = vec![FILE];
        for scope in inner {
            while around.pop_if(|outer| !scopes[*outer].span.contains(scope.span)).is_some() {}
            scopes.parents.push(around.last().copied());
            around.push(scopes.marks.len() as ScopeId);
            scopes.marks.push(scope);
        }
        scopes
    }

    /// A scope, then those around it.
    pub fn from(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.parents[scope as usize])
    }

    /// The innermost that holds a byte.
    pub fn at(&self, byte: u32) -> ScopeId {
        let started = self.marks[FIRST_INNER..].partition_point(|scope| scope.span.start <= byte);
        let last = started.checked_sub(1).map_or(FILE, |last| (last + FIRST_INNER) as ScopeId);
        self.from(last).find(|&scope| byte < self[scope].span.end).unwrap_or(FILE)
    }

    /// The class or extension around a scope.
    pub fn class_around(&self, scope: ScopeId) -> Option<ScopeId> {
        self.from(scope).find(|&scope| self[scope].kind.holds_members())
    }

    /// The outermost scopes within some bytes.
    pub fn within(&self, span: Span) -> impl Iterator<Item = ScopeId> {
        let starting_at = |byte: u32| {
            let before = self.marks[FIRST_INNER..].partition_point(|scope| scope.span.start < byte);
            (before + FIRST_INNER) as ScopeId
        };
        let fitting = move |from: ScopeId| {
            let starts_inside = |&scope: &ScopeId| self[scope].span.start < span.end;
            (from..self.marks.len() as ScopeId)
                .take_while(starts_inside)
                .find(|&scope| self[scope].span.end <= span.end && self[scope].kind != ScopeKind::Extension)
        };
        std::iter::successors(fitting(starting_at(span.start)), move |&scope| {
            fitting(starting_at(self[scope].span.end).max(scope + 1))
        })
    }
}

impl Index<ScopeId> for Scopes {
    type Output = ScopeMark;

    fn index(&self, scope: ScopeId) -> &ScopeMark {
        &self.marks[scope as usize]
    }
}
