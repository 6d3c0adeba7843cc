//! Turning marked expressions into a list in which each follows its parts, and names are bound.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::definitions::Definitions;
use super::lines::Lines;
use super::scopes::Scopes;
use crate::facts::{Expression, ExpressionId, Kind, Operation, Reference, Usage};
use crate::marks::{ExpressionMark, Form, Marks, Span};

pub(super) struct Expressions {
    pub list: Vec<Expression>,
    pub references: Vec<Reference>,
    by_span: FxHashMap<Span, ExpressionId>,
}

impl Expressions {
    pub fn new(marks: &mut Marks, scopes: &Scopes, definitions: &Definitions, lines: &Lines) -> Self {
        let marked = in_order(marks, definitions);
        let usages = usages(&marked, scopes, definitions);
        let mut all = Self {
            list: Vec::with_capacity(marked.len()),
            references: Vec::with_capacity(marked.len()),
            by_span: FxHashMap::with_capacity_and_hasher(marked.len(), Default::default()),
        };
        for ExpressionMark { span, form, reference, .. } in marked {
            let usage = reference.and_then(|_| usages.get(&span).copied());
            let is_called = usage == Some(Usage::Call) && !usages.is_construction(span);
            let Some(id) = all.lower(span, form, is_called, scopes, definitions) else { continue };
            all.by_span.insert(span, id);
            all.references.extend(reference.map(|(token, plain)| Reference {
                expression: id,
                position: lines.position(token.start),
                usage: usage.filter(|_| plain == Usage::Read).unwrap_or(plain),
                owner: definitions.around(token),
            }));
        }
        all
    }

    pub fn at(&self, span: Span) -> Option<ExpressionId> {
        self.by_span.get(&span).copied()
    }

    /// `None` for one that tells nothing.
    fn lower(
        &mut self,
        span: Span,
        form: Form,
        is_called: bool,
        scopes: &Scopes,
        definitions: &Definitions,
    ) -> Option<ExpressionId> {
        let class = || scopes.class_around(scopes.at(span.start));
        self.list.push(match form {
            Form::Name(name) => {
                Expression::Name { name, binding: definitions.bind(name, span.start, is_called), is_called }
            }
            Form::Member(receiver, name) => {
                Expression::Member { receiver: receiver.and_then(|span| self.at(span)), name, is_called }
            }
            Form::Module(specifier) => Expression::Module { specifier, scope: scopes.at(span.start) },
            Form::Fixture(name) => Expression::Fixture { name, scope: scopes.at(span.start) },
            Form::This => Expression::This(class()?),
            Form::Super => Expression::Super(class()?),
            Form::Same(inner) => return self.at(inner),
            Form::Construction(class) => Expression::Unary(Operation::Instance, self.at(class)?),
            Form::Unary(operation, inner) => Expression::Unary(operation, self.at(inner)?),
            Form::Either(first, second) => match (self.at(first), self.at(second)) {
                (Some(first), Some(second)) => Expression::Either(first, second),
                (first, second) => return first.or(second),
            },
            Form::Generic(inner, argument) => Expression::Generic(self.at(inner)?, self.at(argument)),
            Form::Foreign => Expression::Foreign,
        });
        Some(self.list.len() as ExpressionId - 1)
    }
}

/// One mark for each span, inner ones first. A module has no parts, and an import may name it last.
fn in_order(marks: &mut Marks, definitions: &Definitions) -> Vec<ExpressionMark> {
    let mut is_ignored = vec![false; marks.text.len() + 1];
    for span in &marks.ignored {
        is_ignored[span.start as usize..span.end as usize].fill(true);
    }
    let mut all = std::mem::take(&mut marks.expressions);
    all.retain(|mark| {
        mark.rank == 0 || !is_ignored[mark.reference.map_or(mark.span, |(token, _)| token).start as usize]
    });
    for (token, _) in all.iter().filter_map(|mark| mark.reference) {
        is_ignored[token.start as usize] = true;
    }
    // In `{ total }` one token both defines and refers.
    let defining = definitions
        .marks
        .iter()
        .filter(|mark| mark.value != Some(mark.token) && mark.kind != Some(Kind::Test));
    for mark in defining {
        is_ignored[mark.token.start as usize] = true;
    }
    let names = marks.names.iter().filter(|span| span.start < span.end && !is_ignored[span.start as usize]);
    all.extend(names.map(|&span| ExpressionMark {
        span,
        form: Form::Name(marks.name_at(span)),
        rank: u16::MAX,
        reference: Some((span, Usage::Read)),
    }));
    let is_late = |mark: &ExpressionMark| mark.rank > 0 || !matches!(mark.form, Form::Module(_));
    all.sort_by_key(|mark| (mark.span.end, Reverse(mark.span.start), mark.rank));
    all.dedup_by_key(|mark| mark.span);
    let mut ordered: Vec<ExpressionMark> = all.iter().filter(|mark| !is_late(mark)).copied().collect();
    ordered.extend(all.into_iter().filter(is_late));
    ordered
}

/// The expressions that are more than read.
#[derive(Default)]
struct Usages {
    by_span: FxHashMap<Span, Usage>,
    constructions: FxHashSet<Span>,
}

impl Usages {
    fn get(&self, span: &Span) -> Option<&Usage> {
        self.by_span.get(span)
    }

    fn is_construction(&self, span: Span) -> bool {
        self.constructions.contains(&span)
    }
}

fn usages(marked: &[ExpressionMark], scopes: &Scopes, definitions: &Definitions) -> Usages {
    let mut usages = Usages::default();
    let bases = definitions.marks.iter().flat_map(|mark| mark.bases.iter().copied());
    let traits = scopes.marks.iter().filter_map(|scope| scope.implements);
    usages.by_span.extend(bases.chain(traits).map(|span| (span, Usage::Inherit)));
    // Outer ones first, so that a usage passes through brackets and type arguments.
    for mark in marked.iter().rev() {
        let (inner, usage) = match mark.form {
            Form::Unary(Operation::Call, callee) => (callee, Some(Usage::Call)),
            Form::Construction(class) => {
                usages.constructions.insert(class);
                (class, Some(Usage::Call))
            }
            Form::Same(inner) | Form::Generic(inner, _) => {
                if usages.is_construction(mark.span) {
                    usages.constructions.insert(inner);
                }
                (inner, usages.get(&mark.span).copied())
            }
            _ => continue,
        };
        usages.by_span.extend(usage.map(|usage| (inner, usage)));
    }
    usages
}
