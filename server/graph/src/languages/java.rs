//! Java's imports. A package is every file that declares it, wherever it lies.

use regreen_syntax::Grammar;
use tree_sitter::Node;
use ustr::Ustr;

use super::{Habits, Namespace, PLAIN, Rules, parts};
use crate::catalog::Reader;
use crate::facts::{Facts, ScopeId};
use crate::marks::{Form, Marks, Span};

pub(super) struct Java;

impl Rules for Java {
    fn habits(&self) -> &'static Habits {
        &Habits {
            sees_members: true,
            separates_functions: true,
            shares_names: true,
            inherits_tests: true,
            collections: &["List", "ArrayList", "Set", "Collection", "Iterable"],
            ..PLAIN
        }
    }

    fn queries(&self, _: Grammar) -> &'static [&'static str] {
        &[include_str!("../../../../queries/java/tags.scm")]
    }

    fn mark(&self, import: Node, marks: &mut Marks) {
        marks.ignore(import);
        let parts = parts(import);
        let outer_first: Vec<Node> =
            std::iter::successors(parts.first().copied(), |path| path.child_by_field_name("scope")).collect();
        let last = outer_first.iter().rev().fold(None, |before, part| {
            let token = Span::of(part.child_by_field_name("name").unwrap_or(*part));
            Some(match before {
                Some(before) => marks.import_member(before, token),
                None => marks.form(token, Form::Module(marks.name_at(token))),
            })
        });
        match last {
            Some(last) if parts.len() > 1 => marks.wildcards.push(last),
            Some(last) => _ = marks.alias(last, last),
            None => {}
        }
    }

    fn unit(&self, _: Ustr, package: Option<&str>) -> Ustr {
        package.unwrap_or_default().into()
    }

    fn module<'g>(
        &self,
        _: &mut Reader<'g>,
        _: &'g Facts,
        _: ScopeId,
        specifier: &str,
    ) -> Option<Namespace<'g>> {
        Some(Namespace::Package(specifier.into()))
    }

    fn submodule<'g>(&self, _: &mut Reader<'g>, parent: Namespace<'g>, name: &str) -> Option<Namespace<'g>> {
        let Namespace::Package(parent) = parent else { return None };
        is_package_name(name).then(|| Namespace::Package(format!("{parent}.{name}").as_str().into()))
    }

    fn global<'g>(&self, _: &mut Reader<'g>, _: &'g Facts, name: &str) -> Option<Namespace<'g>> {
        is_package_name(name).then(|| Namespace::Package(name.into()))
    }

    fn is_implicit(&self, method: &str) -> bool {
        ["toString", "equals", "hashCode", "compareTo", "iterator", "close"].contains(&method)
    }
}

fn is_package_name(name: &str) -> bool {
    !name.contains(char::is_uppercase)
}
