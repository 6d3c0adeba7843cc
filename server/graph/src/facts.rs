//! What one file says, read from its text alone. Names and paths are interned.

use std::ops::{Range, RangeInclusive};

use regreen_syntax::{Grammar, TestItem};
use ustr::Ustr;

use crate::key::Key;

pub(crate) type ScopeId = u32;
pub(crate) type DefinitionId = u32;
pub(crate) type ExpressionId = u32;

/// Ends the dotted name of a function where a field or a module may have the same.
pub(crate) const SET_APART: &str = "\0";

pub(crate) const FILE: ScopeId = 0;
/// Names that other files see and this one does not, such as `default` in `export default`.
pub(crate) const EXPORTS: ScopeId = 1;

#[derive(Debug, PartialEq)]
pub(crate) struct Facts {
    pub path: Ustr,
    pub grammar: Grammar,
    /// Files of one unit see each other's extensions, and in Go and Java each other's top-level names.
    pub unit: Ustr,
    /// As its own clause names it.
    pub package: Option<Ustr>,
    pub has_errors: bool,
    pub scopes: Vec<Scope>,
    /// Outer ones first.
    pub definitions: Vec<Definition>,
    /// The first choice among the definitions of each name in each scope, without the local ones. Sorted.
    pub members: Vec<(ScopeId, u64, DefinitionId)>,
    /// Each comes after its parts.
    pub expressions: Vec<Expression>,
    pub references: Vec<Reference>,
    /// The modules whose every name a scope imports.
    pub wildcards: Vec<(ScopeId, ExpressionId)>,
    /// By the name of the type that they extend.
    pub extensions: Vec<(Ustr, ScopeId)>,
    pub tests: Vec<(TestItem, DefinitionId)>,
    /// The names under which the files of its unit find it.
    pub shared: Vec<Ustr>,
    /// A fingerprint of all that another file can learn under each key. Sorted.
    pub published: Vec<(Key, u64)>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    pub owner: Option<DefinitionId>,
    /// Of an extension: the type that it adds members to, and the trait that they implement.
    pub extended: Option<ExpressionId>,
    pub implements: Option<ExpressionId>,
}

/// Where two share their bytes, the first is the outer one or the one that counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ScopeKind {
    Module,
    /// Members declared apart from their type: an `impl`, a Go method, an assignment to a prototype.
    Extension,
    Exports,
    Class,
    Function,
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Module,
    Class,
    /// Another name for a type.
    Type,
    Function,
    Constructor,
    /// A function that is called by reading it.
    Property,
    /// A function that a test calls by naming it as a parameter.
    Fixture,
    /// A test or group that is not a function or class of its own, such as `it("adds", …)`.
    Test,
    Variable,
    Parameter,
    /// An import or a re-export.
    Alias,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Definition {
    pub name: Ustr,
    /// The dotted name in its file, which outlasts edits. `None` for a local variable.
    pub qualified: Option<Ustr>,
    pub kind: Kind,
    /// A class whose tests only its subclasses run.
    pub is_abstract: bool,
    /// A fixture that every test in its reach uses.
    pub is_automatic: bool,
    pub scope: ScopeId,
    /// The scope of its members.
    pub body: Option<ScopeId>,
    /// The innermost definition around it that is not local.
    pub container: Option<DefinitionId>,
    /// The next choice among the definitions of its name in its scope.
    pub namesake: Option<DefinitionId>,
    pub position: Position,
    pub lines: RangeInclusive<u32>,
    /// Its type, or that of a function's result.
    pub declared: Option<ExpressionId>,
    /// What a variable is set to, what a function returns, or what a class inherits from.
    pub values: Box<[ExpressionId]>,
}

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Just enough of an expression to tell what it stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Expression {
    Name {
        name: Ustr,
        binding: Binding,
        is_called: bool,
    },
    /// With no receiver, the receiver is an expression of some other form.
    Member {
        receiver: Option<ExpressionId>,
        name: Ustr,
        is_called: bool,
    },
    /// As an import spells it.
    Module {
        specifier: Ustr,
        scope: ScopeId,
    },
    Fixture {
        name: Ustr,
        scope: ScopeId,
    },
    /// The receiver in a class or an extension.
    This(ScopeId),
    Super(ScopeId),
    Unary(Operation, ExpressionId),
    Either(ExpressionId, ExpressionId),
    /// A subscript, or a type with its first argument.
    Generic(ExpressionId, Option<ExpressionId>),
    /// A value of one of the language's own types.
    Foreign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Call,
    /// From a type to a value of it.
    Instance,
    /// From a type to a collection of it.
    Many,
    Element,
    /// From a module to what it exports as a whole, if it does.
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binding {
    Definition(DefinitionId),
    /// A local variable that is set only further on, so that its value tells nothing.
    Early(DefinitionId),
    /// The file does not define it.
    Free(ScopeId),
}

#[derive(Debug, PartialEq)]
pub(crate) struct Reference {
    pub expression: ExpressionId,
    pub position: Position,
    pub usage: Usage,
    /// The innermost definition around it that is not local.
    pub owner: Option<DefinitionId>,
}

/// How one definition depends on another. The last is the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Import,
    Read,
    /// From a class to a member that runs without being named, or from a test to its group.
    Implicit,
    /// From a method to one that overrides it.
    Override,
    Inherit,
    Call,
}

impl Facts {
    pub fn definition(&self, id: DefinitionId) -> &Definition {
        &self.definitions[id as usize]
    }

    pub fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id as usize]
    }

    pub fn expression(&self, id: ExpressionId) -> Expression {
        self.expressions[id as usize]
    }

    pub fn member(&self, scope: ScopeId, name: Ustr) -> Option<DefinitionId> {
        let wanted = (scope, name.precomputed_hash());
        let at = self.members.binary_search_by_key(&wanted, |&(scope, name, _)| (scope, name)).ok()?;
        Some(self.members[at].2)
    }

    pub fn members_of(&self, scope: ScopeId) -> impl Iterator<Item = DefinitionId> {
        let bound = |scope: ScopeId| self.members.partition_point(|member| member.0 < scope);
        let range: Range<usize> = bound(scope)..bound(scope + 1);
        self.members[range].iter().map(|member| member.2)
    }

    /// A scope, then those around it.
    pub fn scopes_from(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scope(scope).parent)
    }

    /// The innermost definition on a line that is not local. A field set in a method counts as the method.
    pub fn definition_on(&self, line: u32) -> Option<DefinitionId> {
        let before = self.definitions.partition_point(|definition| *definition.lines.start() <= line);
        let last = before.checked_sub(1)? as DefinitionId;
        std::iter::successors(Some(last), |&id| self.definition(id).container)
            .find(|&id| self.definition(id).lines.contains(&line) && self.can_contain(id))
    }

    fn can_contain(&self, id: DefinitionId) -> bool {
        let definition = self.definition(id);
        let in_a_function =
            definition.container.is_some_and(|outer| self.definition(outer).kind.is_function());
        definition.qualified.is_some()
            && definition.kind != Kind::Alias
            && !(definition.kind == Kind::Variable && in_a_function)
    }
}

impl Expression {
    pub fn name(self) -> Option<Ustr> {
        match self {
            Self::Name { name, .. } | Self::Member { name, .. } | Self::Fixture { name, .. } => Some(name),
            _ => None,
        }
    }
}

impl ScopeKind {
    pub fn holds_members(self) -> bool {
        matches!(self, Self::Class | Self::Extension)
    }

    pub fn is_local(self) -> bool {
        matches!(self, Self::Function | Self::Block)
    }
}

impl Kind {
    pub fn is_function(self) -> bool {
        matches!(self, Self::Function | Self::Constructor | Self::Property | Self::Fixture | Self::Test)
    }
}
