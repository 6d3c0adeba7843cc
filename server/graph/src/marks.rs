//! The matches of a `tags.scm`, as plain values that name each other by their bytes.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use tree_sitter::Node;
use ustr::Ustr;

use crate::facts::{Kind, Operation, ScopeKind, Usage};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Default)]
pub(crate) struct Marks<'t> {
    pub text: &'t str,
    pub scopes: Vec<ScopeMark>,
    pub definitions: Vec<DefinitionMark>,
    pub expressions: Vec<ExpressionMark>,
    /// Every identifier. It is a reference unless something else claims it.
    pub names: Vec<Span>,
    pub ignored: Vec<Span>,
    pub nonlocals: Vec<Span>,
    pub results: Vec<Span>,
    pub yields: Vec<Span>,
    pub wildcards: Vec<Span>,
    pub package: Option<Span>,
    /// A file repeats its names, and the shared table is slow.
    interned: RefCell<FxHashMap<&'t str, Ustr>>,
}

#[derive(Clone, Copy)]
pub(crate) struct ScopeMark {
    pub span: Span,
    pub kind: ScopeKind,
    /// Names before this byte are read in the scope around it.
    pub opens: u32,
    pub extended: Option<Span>,
    pub implements: Option<Span>,
}

/// Several marks for one name add up.
#[derive(Clone, Default)]
pub(crate) struct DefinitionMark {
    pub token: Span,
    /// Where it differs from the token's text.
    pub name: Option<Ustr>,
    /// `None` where the mark only adds to another.
    pub kind: Option<Kind>,
    /// Among marks for the same bytes, the lowest counts.
    pub rank: u16,
    pub extent: Option<Span>,
    pub declared: Option<Span>,
    pub value: Option<Span>,
    /// It takes each element of this.
    pub elements: Option<Span>,
    pub bases: Vec<Span>,
    pub extended: Option<Span>,
    pub home: Home,
    pub is_abstract: bool,
    pub is_automatic: bool,
}

/// The scope that a definition goes to.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Home {
    #[default]
    Here,
    /// Here, if that is a scope of members; else it defines nothing.
    MemberOnly,
    /// Here, and it stands for the receiver, as `self` does.
    Receiver,
    /// The class of the method, if these bytes are its receiver.
    FieldOf(Span),
    /// Here, and in the class of the method too.
    AlsoField,
    Exports,
    Nowhere,
}

#[derive(Clone, Copy)]
pub(crate) struct ExpressionMark {
    pub span: Span,
    pub form: Form,
    /// Among marks for the same bytes, the lowest counts. Those of rank 0 are never ignored.
    pub rank: u16,
    /// The bytes that refer to something, and how.
    pub reference: Option<(Span, Usage)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Form {
    Name(Ustr),
    Member(Option<Span>, Ustr),
    Module(Ustr),
    Fixture(Ustr),
    This,
    Super,
    Same(Span),
    /// A call of a class, with `new` or as a literal.
    Construction(Span),
    Unary(Operation, Span),
    Either(Span, Span),
    Generic(Span, Span),
    Foreign,
}

impl Span {
    pub fn of(node: Node) -> Self {
        Self { start: node.start_byte() as u32, end: node.end_byte() as u32 }
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn joined(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

impl ScopeMark {
    pub fn new(span: Span, kind: ScopeKind) -> Self {
        Self { span, kind, opens: span.start, extended: None, implements: None }
    }
}

impl DefinitionMark {
    pub fn extent(&self) -> Span {
        self.extent.unwrap_or(self.token)
    }

    /// Takes what a mark of a higher rank adds.
    pub fn absorb(&mut self, other: &mut Self) {
        self.extent = Some(self.extent().joined(other.extent()));
        self.kind = self.kind.or(other.kind);
        self.declared = self.declared.or(other.declared);
        self.value = self.value.or(other.value);
        self.elements = self.elements.or(other.elements);
        self.bases.append(&mut other.bases);
        self.is_abstract |= other.is_abstract;
        self.is_automatic |= other.is_automatic;
        if self.home == Home::Here {
            self.home = other.home;
        }
    }
}

impl<'t> Marks<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn text_of(&self, span: Span) -> &'t str {
        self.text.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    pub fn name_at(&self, span: Span) -> Ustr {
        *self.interned.borrow_mut().entry(self.text_of(span)).or_insert_with_key(|text| Ustr::from(text))
    }

    /// Keeps the query's patterns from finding references in a node.
    pub fn ignore(&mut self, node: Node) {
        self.ignored.push(Span::of(node));
    }

    /// An expression that refers to nothing itself. Returns its span.
    pub fn form(&mut self, span: Span, form: Form) -> Span {
        self.expressions.push(ExpressionMark { span, form, rank: 0, reference: None });
        span
    }

    /// An expression that the query could not find. It ranks with those that it did. Returns its span.
    pub fn found(&mut self, span: Span, form: Form) -> Span {
        let reference = matches!(form, Form::Name(_) | Form::Member(..)).then_some((span, Usage::Read));
        self.expressions.push(ExpressionMark { span, form, rank: 1, reference });
        span
    }

    /// An expression that imports what it stands for. Returns its span.
    pub fn import(&mut self, token: Span, form: Form) -> Span {
        self.import_at(token, token, form)
    }

    /// The same where the expression has other bytes than its token.
    pub fn import_at(&mut self, span: Span, token: Span, form: Form) -> Span {
        self.expressions.push(ExpressionMark {
            span,
            form,
            rank: 0,
            reference: Some((token, Usage::Import)),
        });
        span
    }

    /// Imports the member of `from` that a token names.
    pub fn import_member(&mut self, from: Span, token: Span) -> Span {
        self.import(token, Form::Member(Some(from), self.name_at(token)))
    }

    /// Makes a token another name for an expression.
    pub fn alias(&mut self, token: Span, value: Span) -> &mut DefinitionMark {
        let (kind, value) = (Some(Kind::Alias), Some(value));
        self.definitions.push_mut(DefinitionMark { token, kind, value, ..DefinitionMark::default() })
    }
}
