//! Running a language's queries, and what each capture means.

use std::sync::OnceLock;

use regreen_syntax::{Grammar, TestFinder, TestItem};
use tree_sitter::{Query, QueryCursor, QueryMatch, StreamingIterator, Tree};

use super::marks::{DefinitionMark, ExpressionMark, Form, Home, Marks, ScopeMark, Span};
use crate::facts::{Kind, Operation, ScopeKind, Usage};
use crate::languages::rules;

/// The query engine slows with depth, and no code that people write lies deeper.
const DEEPEST: u32 = 600;

/// A language's `tags.scm` and `tests.scm` as one query, so that a tree is walked once.
struct Tags {
    query: Query,
    captures: Vec<Capture>,
    first_test_pattern: usize,
}

#[derive(Clone, Copy)]
enum Capture {
    Part(Part),
    Scope(ScopeKind),
    Definition(Kind),
    Home(Home),
    Field,
    Receiver,
    Extent,
    Abstract,
    Reference,
    Member,
    Module,
    Bare(Form),
    /// An expression around `@inner`.
    Around(fn(Span) -> Form),
    /// An expression around `@inner` and `@other`.
    Pair(fn(Span, Span) -> Form),
    Ignored,
    Nonlocal,
    Result,
    Yielded,
    Package,
    Custom,
    Unused,
}

#[derive(Clone, Copy)]
enum Part {
    Name,
    Type,
    Value,
    Elements,
    Base,
    Body,
    Extended,
    Receiver,
    Inner,
    Other,
}

pub(super) fn mark<'t>(grammar: Grammar, tree: &'t Tree, text: &'t str) -> (Marks<'t>, Vec<TestItem>) {
    let tags = Tags::of(grammar);
    let (mut marks, mut tests) = (Marks { text, ..Marks::default() }, TestFinder::new(grammar, text));
    let mut cursor = QueryCursor::new();
    cursor.set_max_start_depth(Some(DEEPEST));
    cursor.matches(&tags.query, tree.root_node(), text.as_bytes()).for_each(|found| {
        if found.pattern_index < tags.first_test_pattern {
            tags.add(grammar, found, &mut marks);
        } else {
            tests.add(&tags.query, found);
        }
    });
    (marks, tests.finish())
}

/// Compiles a language's queries, unless that is done.
pub(crate) fn prepare(grammar: Grammar) {
    Tags::of(grammar);
}

impl Tags {
    fn of(grammar: Grammar) -> &'static Self {
        static ALL: [OnceLock<Tags>; Grammar::COUNT] = [const { OnceLock::new() }; Grammar::COUNT];
        ALL[grammar as usize].get_or_init(|| {
            let tags = rules(grammar).queries(grammar).concat();
            let query = Query::new(&grammar.tree_sitter(), &(tags.clone() + grammar.tests_query()))
                .unwrap_or_else(|error| panic!("the queries for {grammar:?} are invalid: {error}"));
            let is_a_tag = |pattern: &usize| query.start_byte_for_pattern(*pattern) < tags.len();
            Self {
                captures: query.capture_names().iter().map(|name| Capture::named(name)).collect(),
                first_test_pattern: (0..query.pattern_count()).take_while(is_a_tag).count(),
                query,
            }
        })
    }

    fn add(&self, grammar: Grammar, found: &QueryMatch, marks: &mut Marks) {
        let captures = || found.captures().iter().map(|c| (self.captures[c.index as usize], c.node));
        let rank = found.pattern_index as u16 + 1;
        let mut parts = [None; Part::Other as usize + 1];
        for (capture, node) in captures() {
            if let Capture::Part(part) = capture {
                parts[part as usize] = Some(Span::of(node));
            }
        }
        let part = |part: Part| parts[part as usize];
        let mut definition = DefinitionMark { rank, ..DefinitionMark::default() };
        let mut names_a_definition = part(Part::Name).is_some();
        for (capture, node) in captures().filter(|(capture, _)| !matches!(capture, Capture::Part(_))) {
            let span = Span::of(node);
            let mut express = |form: Form, token: Option<Span>| {
                let reference = token.map(|token| (token, Usage::Read));
                marks.expressions.push(ExpressionMark { span, form, rank, reference });
            };
            let mut define = |kind: Kind, home: Home| {
                (definition.kind, definition.extent, names_a_definition) = (Some(kind), Some(span), true);
                definition.home = if home == Home::Here { definition.home } else { home };
            };
            let text_of =
                |span: Span| marks.text.get(span.start as usize..span.end as usize).unwrap_or_default();
            match capture {
                Capture::Reference => marks.names.push(span),
                Capture::Member => {
                    let token = part(Part::Name).unwrap_or(span);
                    express(Form::Member(part(Part::Receiver), text_of(token).into()), Some(token));
                    names_a_definition = false;
                }
                Capture::Module => express(Form::Module(text_of(span).into()), None),
                Capture::Bare(form) => express(form, None),
                Capture::Around(form) => {
                    part(Part::Inner).into_iter().for_each(|inner| express(form(inner), None))
                }
                Capture::Pair(form) => {
                    let both = part(Part::Inner).zip(part(Part::Other));
                    both.into_iter().for_each(|(inner, other)| express(form(inner, other), None));
                }
                Capture::Scope(kind) => {
                    let mut scope = ScopeMark::new(span, kind);
                    scope.opens = part(Part::Body).map_or(span.start, |body| body.start);
                    if kind == ScopeKind::Extension {
                        (scope.extended, scope.implements) = (part(Part::Extended), part(Part::Base));
                    }
                    marks.scopes.push(scope);
                }
                Capture::Definition(kind) => define(kind, Home::Here),
                Capture::Receiver => define(Kind::Parameter, Home::Receiver),
                Capture::Field => {
                    define(Kind::Variable, Home::FieldOf(part(Part::Receiver).unwrap_or_default()))
                }
                Capture::Home(home) => definition.home = home,
                Capture::Extent => definition.extent = Some(span),
                Capture::Abstract => definition.is_abstract = true,
                Capture::Ignored => marks.ignored.push(span),
                Capture::Nonlocal => marks.nonlocals.push(span),
                Capture::Result => marks.results.push(span),
                Capture::Yielded => marks.yields.push(span),
                Capture::Package => marks.package = Some(span),
                Capture::Custom => rules(grammar).mark(node, marks),
                Capture::Part(_) | Capture::Unused => {}
            }
        }
        if let Some(token) = part(Part::Name).or(definition.extent).filter(|_| names_a_definition) {
            marks.definitions.push(DefinitionMark {
                token,
                declared: part(Part::Type),
                value: part(Part::Value),
                elements: part(Part::Elements),
                bases: part(Part::Base).into_iter().collect(),
                extended: part(Part::Extended),
                ..definition
            });
        }
    }
}

impl Capture {
    fn named(name: &str) -> Self {
        match name {
            "name" => Self::Part(Part::Name),
            "type" => Self::Part(Part::Type),
            "value" => Self::Part(Part::Value),
            "elements" => Self::Part(Part::Elements),
            "base" => Self::Part(Part::Base),
            "body" => Self::Part(Part::Body),
            "extended" => Self::Part(Part::Extended),
            "receiver" => Self::Part(Part::Receiver),
            "inner" => Self::Part(Part::Inner),
            "other" => Self::Part(Part::Other),
            "scope.module" => Self::Scope(ScopeKind::Module),
            "scope.extension" => Self::Scope(ScopeKind::Extension),
            "scope.class" => Self::Scope(ScopeKind::Class),
            "scope.function" => Self::Scope(ScopeKind::Function),
            "scope.block" => Self::Scope(ScopeKind::Block),
            "definition.module" => Self::Definition(Kind::Module),
            "definition.class" => Self::Definition(Kind::Class),
            "definition.type" => Self::Definition(Kind::Type),
            "definition.function" => Self::Definition(Kind::Function),
            "definition.constructor" => Self::Definition(Kind::Constructor),
            "definition.property" => Self::Definition(Kind::Property),
            "definition.fixture" => Self::Definition(Kind::Fixture),
            "definition.variable" => Self::Definition(Kind::Variable),
            "definition.parameter" => Self::Definition(Kind::Parameter),
            "definition.alias" => Self::Definition(Kind::Alias),
            "definition.field" => Self::Field,
            "definition.receiver" => Self::Receiver,
            "member_only" => Self::Home(Home::MemberOnly),
            "also_field" => Self::Home(Home::AlsoField),
            "extent" => Self::Extent,
            "abstract" => Self::Abstract,
            "reference" => Self::Reference,
            "member" => Self::Member,
            "module" => Self::Module,
            "this" => Self::Bare(Form::This),
            "super" => Self::Bare(Form::Super),
            "foreign" => Self::Bare(Form::Foreign),
            "same" => Self::Around(Form::Same),
            "construction" => Self::Around(Form::Construction),
            "call" => Self::Around(|inner| Form::Unary(Operation::Call, inner)),
            "instance" => Self::Around(|inner| Form::Unary(Operation::Instance, inner)),
            "many" => Self::Around(|inner| Form::Unary(Operation::Many, inner)),
            "either" => Self::Pair(Form::Either),
            "generic" => Self::Pair(Form::Generic),
            "ignored" => Self::Ignored,
            "nonlocal" => Self::Nonlocal,
            "result" => Self::Result,
            "yielded" => Self::Yielded,
            "package" => Self::Package,
            "custom" => Self::Custom,
            _ => Self::Unused,
        }
    }
}
