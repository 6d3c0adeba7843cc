//! Running a language's queries, and what each capture means.

use std::sync::OnceLock;

use regreen_syntax::{Grammar, Match, Query, TestFinder, TestItem};
use tree_sitter::Tree;

use crate::facts::{Kind, Operation, ScopeKind, Usage};
use crate::languages::rules;
use crate::marks::{DefinitionMark, ExpressionMark, Form, Home, Marks, ScopeMark, Span};

/// The place of `tests.scm` among a language's sources.
const TESTS: usize = 0;

/// A language's `tags.scm` and `tests.scm` as one query, so that a tree is walked once.
struct Tags {
    query: Query,
    captures: Vec<Capture>,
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
    Automatic,
    Fixture,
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
    let (mut marks, mut tests) = (Marks::new(text), TestFinder::new(grammar, text));
    tags.query.each_match(tree, text, |found| match found.source {
        TESTS => tests.add(&tags.query, found),
        _ => tags.add(grammar, found, &mut marks),
    });
    (marks, tests.finish())
}

fn sources(grammar: Grammar) -> Vec<&'static str> {
    [&[grammar.tests_query()], rules(grammar).queries(grammar)].concat()
}

impl Tags {
    fn of(grammar: Grammar) -> &'static Self {
        static ALL: [OnceLock<Tags>; Grammar::COUNT] = [const { OnceLock::new() }; Grammar::COUNT];
        ALL[grammar as usize].get_or_init(|| {
            let query = Query::new(grammar, &sources(grammar))
                .unwrap_or_else(|error| panic!("a query for {grammar:?} is not valid: {error}"));
            Self { captures: query.capture_names().iter().map(|name| Capture::named(name)).collect(), query }
        })
    }

    fn add(&self, grammar: Grammar, found: Match, marks: &mut Marks) {
        // Most matches are these.
        if let [(name, node)] = *found.captures
            && matches!(self.captures[name], Capture::Reference)
        {
            return marks.names.push(Span::of(node));
        }
        let captures = || found.captures.iter().map(|&(name, node)| (self.captures[name], node));
        let rank = found.pattern as u16 + 1;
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
            let expression = |form: Form| ExpressionMark { span, form, rank, reference: None };
            let mut define = |kind: Kind, home: Home| {
                (definition.kind, definition.extent, names_a_definition) = (Some(kind), Some(span), true);
                definition.home = if home == Home::Here { definition.home } else { home };
            };
            match capture {
                Capture::Reference => marks.names.push(span),
                Capture::Member => {
                    let token = part(Part::Name).unwrap_or(span);
                    let member = expression(Form::Member(part(Part::Receiver), marks.name_at(token)));
                    marks
                        .expressions
                        .push(ExpressionMark { reference: Some((token, Usage::Read)), ..member });
                    names_a_definition = false;
                }
                Capture::Module => marks.expressions.push(expression(Form::Module(marks.name_at(span)))),
                Capture::Bare(form) => marks.expressions.push(expression(form)),
                Capture::Around(form) => {
                    marks.expressions.extend(part(Part::Inner).map(form).map(expression))
                }
                Capture::Pair(form) => {
                    let both = part(Part::Inner).zip(part(Part::Other));
                    marks.expressions.extend(both.map(|(inner, other)| expression(form(inner, other))));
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
                Capture::Automatic => definition.is_automatic = true,
                Capture::Fixture => {
                    let fixture = expression(Form::Fixture(marks.name_at(span)));
                    marks
                        .expressions
                        .push(ExpressionMark { reference: Some((span, Usage::Call)), ..fixture });
                }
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
            "automatic" => Self::Automatic,
            "fixture" => Self::Fixture,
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use tree_sitter::{QueryCursor, StreamingIterator};

    use super::*;

    #[test]
    fn the_queries_match_what_tree_sitters_own_engine_matches() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/graph/fixtures")).unwrap();
        let fixtures: String = folder
            .map(|file| format!("\n{}", std::fs::read_to_string(file.unwrap().path()).unwrap()))
            .collect();
        let mut theirs_by_grammar = std::collections::HashMap::new();
        for (name, marked) in fixtures.split("\n--- ").filter_map(|file| file.split_once('\n')) {
            let Some(grammar) = Grammar::of(name) else { continue };
            let parts = marked.split(['«', '»']).enumerate();
            let text: String = parts
                .map(|(at, part)| if at % 2 == 1 { part.split('=').next().unwrap() } else { part })
                .collect();
            let (tree, query) = (grammar.parse(&text).unwrap(), &Tags::of(grammar).query);
            let show = |pattern: usize, name: &str, node: tree_sitter::Node| {
                format!("{pattern} @{name} {}", node.start_position())
            };
            let (mut ours, mut theirs) = (BTreeSet::new(), BTreeSet::new());
            query.each_match(&tree, &text, |found| {
                ours.extend(
                    found
                        .captures
                        .iter()
                        .map(|&(name, node)| show(found.pattern, &query.capture_names()[name], node)),
                );
            });
            let query = theirs_by_grammar.entry(grammar).or_insert_with(|| {
                tree_sitter::Query::new(&grammar.tree_sitter(), &sources(grammar).concat()).unwrap()
            });
            QueryCursor::new().matches(query, tree.root_node(), text.as_bytes()).for_each(|found| {
                let names = query.capture_names();
                theirs.extend(
                    found
                        .captures()
                        .iter()
                        .map(|c| show(found.pattern_index, names[c.index as usize], c.node)),
                );
            });
            let differences: Vec<_> =
                ours.symmetric_difference(&theirs).map(|one| (one, ours.contains(one))).collect();
            assert!(differences.is_empty(), "{name}, each with whether it is ours: {differences:?}");
        }
    }
}
