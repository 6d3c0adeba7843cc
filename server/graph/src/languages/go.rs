//! Go's imports. A package is a folder, found through the `go.mod` above it.

use regreen_syntax::Grammar;
use tree_sitter::Node;
use ustr::Ustr;

use super::{Habits, Namespace, PLAIN, Rules};
use crate::catalog::Reader;
use crate::facts::{Facts, ScopeId};
use crate::marks::{Form, Marks, Span};
use crate::paths::folder_of;

pub(super) struct Go;

impl Rules for Go {
    fn habits(&self) -> &'static Habits {
        &Habits { shares_names: true, has_extensions: true, ..PLAIN }
    }

    fn queries(&self, _: Grammar) -> &'static [&'static str] {
        &[include_str!("../../../../queries/go/tags.scm")]
    }

    fn mark(&self, import: Node, marks: &mut Marks) {
        marks.ignore(import);
        let Some(path) = import.child_by_field_name("path").map(Span::of) else { return };
        let specifier = marks.text_of(path).trim_matches(['"', '`']);
        marks.import(path, Form::Module(specifier.into()));
        match import.child_by_field_name("name") {
            Some(dot) if dot.kind() == "dot" => marks.wildcards.push(path),
            Some(name) => _ = marks.alias(Span::of(name), path),
            None => marks.alias(path, path).name = Some(usual_name(specifier).into()),
        }
    }

    fn unit(&self, path: Ustr, package: Option<&str>) -> Ustr {
        let is_apart = package.is_some_and(|package| package.ends_with("_test"));
        format!("{}{}", folder_of(&path), if is_apart { " tests" } else { "" }).as_str().into()
    }

    fn module<'g>(
        &self,
        reader: &mut Reader<'g>,
        from: &'g Facts,
        _: ScopeId,
        specifier: &str,
    ) -> Option<Namespace<'g>> {
        reader.routes(from, specifier).first().map(|folder| Namespace::Package(folder.as_str().into()))
    }

    fn is_implicit(&self, method: &str) -> bool {
        ["String", "Error", "MarshalJSON", "UnmarshalJSON", "Len", "Less", "Swap"].contains(&method)
    }
}

/// `yaml` for `example.com/go-yaml.v3` and `example.com/yaml/v3`.
fn usual_name(specifier: &str) -> &str {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let last = specifier.rsplit('/').find(|part| !is_version(part)).unwrap_or(specifier);
    last.split('.').next().unwrap_or(last).trim_start_matches("go-").trim_end_matches("-go")
}
