//! From a file's syntax tree to its facts.

mod captures;
mod definitions;
mod expressions;
mod lines;
mod scopes;

use regreen_syntax::{Grammar, TestItem};
use rustc_hash::FxHashMap;
use tree_sitter::Tree;
use ustr::Ustr;

use crate::facts::{
    Definition, DefinitionId, ExpressionId, FILE, Facts, Kind, Operation, Scope, ScopeId, ScopeKind, Usage,
};
use crate::languages::rules;
use crate::marks::{ExpressionMark, Form, Home, Marks, Span};
use crate::{marks, publish};
use definitions::{Definitions, type_name};
use expressions::Expressions;
use lines::Lines;
use scopes::Scopes;

/// Of a function's `return` statements, this many are looked at for its result's type.
const MOST_RESULTS: usize = 4;

pub(crate) fn extract(path: Ustr, grammar: Grammar, tree: &Tree, text: &str) -> Facts {
    let (rules, lines) = (rules(grammar), Lines::new(text));
    let (mut marks, tests) = captures::mark(grammar, tree, text);
    let scopes = Scopes::new(&mut marks);
    let mut definitions = Definitions::new(&mut marks, &tests, &scopes, &lines, rules.habits());
    let tests = with_definitions(tests, &definitions);
    imply_values(&mut marks, &mut definitions, &tests, rules.habits().has_fixtures);
    let expressions = Expressions::new(&mut marks, &scopes, &definitions, &lines);
    attach_values(&marks, &scopes, &mut definitions, &expressions);

    let is_member = |&(_, &id): &(_, &DefinitionId)| definitions.list[id as usize].qualified.is_some();
    let mut members: Vec<(ScopeId, u64, DefinitionId)> = definitions
        .bound
        .iter()
        .filter(is_member)
        .map(|(key, &id)| (key.0, key.1.precomputed_hash(), id))
        .collect();
    members.sort_unstable();
    let extended = |(scope, id): (&marks::ScopeMark, ScopeId)| {
        Some((type_name(marks.text_of(scope.extended?)).into(), id))
    };
    let scope =
        |((mark, parent), owner): ((&marks::ScopeMark, &Option<ScopeId>), &Option<DefinitionId>)| Scope {
            kind: mark.kind,
            parent: *parent,
            owner: *owner,
            extended: mark.extended.and_then(|span| expressions.at(span)),
            implements: mark.implements.and_then(|span| expressions.at(span)),
        };
    // What is spread among a file's exports is the file's own.
    let holder =
        |span: Span| Some(scopes.at(span.start)).filter(|&scope| scopes[scope].kind != ScopeKind::Exports);
    let wildcard = |&span: &Span| Some((holder(span).unwrap_or(FILE), expressions.at(span)?));
    let mut facts = Facts {
        path,
        grammar,
        unit: rules.unit(path, marks.package.map(|span| marks.text_of(span))),
        package: marks.package.map(|span| marks.name_at(span)),
        has_errors: tree.root_node().has_error(),
        scopes: scopes.marks.iter().zip(&scopes.parents).zip(&definitions.owners).map(scope).collect(),
        wildcards: marks.wildcards.iter().filter_map(wildcard).collect(),
        extensions: scopes.marks.iter().zip(0..).filter_map(extended).collect(),
        definitions: definitions.list,
        members,
        expressions: expressions.list,
        references: expressions.references,
        tests,
        shared: Vec::new(),
        published: Vec::new(),
    };
    facts.expressions.shrink_to_fit();
    facts.references.shrink_to_fit();
    facts.shared = shared_names(&facts, rules.habits().shares_names);
    facts.published = publish::publish(&facts);
    facts
}

fn with_definitions(tests: Vec<TestItem>, definitions: &Definitions) -> Vec<(TestItem, DefinitionId)> {
    if tests.is_empty() {
        return Vec::new();
    }
    // A fixture is no test, whatever it is called.
    let may_be_a_test =
        |definition: &Definition| definition.qualified.is_some() && definition.kind != Kind::Fixture;
    let named =
        definitions.marks.iter().zip(0..).filter(|(_, id)| may_be_a_test(&definitions.list[*id as usize]));
    let by_token: FxHashMap<usize, DefinitionId> =
        named.map(|(mark, id)| (mark.token.start as usize, id)).collect();
    tests.into_iter().filter_map(|test| by_token.get(&test.name_range.start).map(|&id| (test, id))).collect()
}

/// Marks the values that no expression spells out: a receiver's, a loop variable's and a fixture's.
fn imply_values(
    marks: &mut Marks,
    definitions: &mut Definitions,
    tests: &[(TestItem, DefinitionId)],
    has_fixtures: bool,
) {
    let mut takes_fixtures: Vec<bool> = definitions.list.iter().map(|d| d.kind == Kind::Fixture).collect();
    tests.iter().for_each(|(_, id)| takes_fixtures[*id as usize] = has_fixtures);
    for (definition, mark) in definitions.list.iter().zip(&mut definitions.marks) {
        let owner = definitions.owners[definition.scope as usize];
        if mark.home == Home::Receiver {
            mark.value = Some(marks.form(mark.token, Form::This));
        } else if let Some(elements) = mark.elements {
            // No other expression runs from the variable to the end of what it loops over.
            mark.value =
                Some(marks.form(mark.token.joined(elements), Form::Unary(Operation::Element, elements)));
        } else if definition.kind == Kind::Parameter
            && owner.is_some_and(|owner| takes_fixtures[owner as usize])
        {
            let (span, form) = (mark.token, Form::Fixture(definition.name));
            marks.expressions.push(ExpressionMark {
                span,
                form,
                rank: 0,
                reference: Some((span, Usage::Call)),
            });
            mark.value = Some(span);
        }
    }
}

fn attach_values(marks: &Marks, scopes: &Scopes, definitions: &mut Definitions, expressions: &Expressions) {
    let mut results: FxHashMap<DefinitionId, Vec<ExpressionId>> = FxHashMap::default();
    let function_around = |span: Span| {
        let scope =
            scopes.from(scopes.at(span.start)).find(|&scope| scopes[scope].kind == ScopeKind::Function)?;
        definitions.owners[scope as usize]
    };
    let is_fixture = |id: DefinitionId| definitions.list[id as usize].kind == Kind::Fixture;
    let yields = marks.yields.iter().filter(|&&span| function_around(span).is_some_and(is_fixture));
    for &span in marks.results.iter().chain(yields) {
        if let Some((result, function)) =
            expressions.at(span).and_then(|result| Some((result, function_around(span)?)))
        {
            let known = results.entry(function).or_default();
            known.extend((known.len() < MOST_RESULTS).then_some(result));
        }
    }
    for ((definition, mark), id) in definitions.list.iter_mut().zip(&mut definitions.marks).zip(0..) {
        mark.bases.sort_by_key(|base| base.start);
        mark.bases.dedup();
        definition.declared = mark.declared.and_then(|span| expressions.at(span));
        definition.values = match definition.kind {
            Kind::Class => mark.bases.iter().filter_map(|&span| expressions.at(span)).collect(),
            kind if kind.is_function() => results.remove(&id).unwrap_or_default().into(),
            _ => mark.value.and_then(|span| expressions.at(span)).into_iter().collect(),
        };
    }
}

fn shared_names(facts: &Facts, shares_names: bool) -> Vec<Ustr> {
    let top = facts
        .members_of(FILE)
        .map(|id| facts.definition(id))
        .filter(|d| shares_names && d.kind != Kind::Alias);
    let mut names: Vec<Ustr> =
        top.map(|d| d.name).chain(facts.extensions.iter().map(|(name, _)| *name)).collect();
    names.sort_unstable_by_key(Ustr::precomputed_hash);
    names.dedup();
    names
}
