//! How languages differ in their imports and in what a scope can see. The rest is in `queries/`.

mod go;
mod java;
mod javascript;
mod python;
mod rust;

use regreen_syntax::Grammar;
use tree_sitter::Node;
use ustr::Ustr;

use crate::catalog::Reader;
use crate::facts::{Facts, ScopeId};
use crate::marks::Marks;

pub(crate) use javascript::WHOLE;

pub(crate) trait Rules: Sync {
    fn habits(&self) -> &'static Habits;

    /// The texts of its tag queries.
    fn queries(&self, grammar: Grammar) -> &'static [&'static str];

    /// Marks a node that a query captured as `@custom`: an import, mostly.
    fn mark(&self, node: Node, marks: &mut Marks);

    /// The files that share names with this one have the same unit.
    fn unit(&self, path: Ustr, _package: Option<&str>) -> Ustr {
        path
    }

    /// Where an import leads. `None` for somewhere outside the workspace.
    fn module<'g>(
        &self,
        reader: &mut Reader<'g>,
        from: &'g Facts,
        scope: ScopeId,
        specifier: &str,
    ) -> Option<Namespace<'g>>;

    /// A module that lies in another without being defined there.
    fn submodule<'g>(
        &self,
        _reader: &mut Reader<'g>,
        _parent: Namespace<'g>,
        _name: &str,
    ) -> Option<Namespace<'g>> {
        None
    }

    /// A module that needs no import.
    fn global<'g>(&self, _reader: &mut Reader<'g>, _from: &'g Facts, _name: &str) -> Option<Namespace<'g>> {
        None
    }

    /// Whether a method runs without being named, once its class is in use.
    fn is_implicit(&self, _method: &str) -> bool {
        false
    }

    /// The statement that gives one file a top-level name of another.
    fn import_statement(&self, _catalog: &mut Reader, _defining: &Facts, _name: &str) -> Option<String> {
        None
    }
}

pub(crate) struct Habits {
    /// A name can mean a member of the class around it, inherited ones too.
    pub sees_members: bool,
    pub sees_outer_modules: bool,
    /// The statements of a module or a class run in order, and bind names as they do.
    pub runs_in_order: bool,
    /// A local variable hides outer names before its definition too.
    pub hoists_variables: bool,
    /// A function and a field or module may have one name.
    pub separates_functions: bool,
    /// Top-level names are seen throughout the unit.
    pub shares_names: bool,
    pub has_extensions: bool,
    pub has_fixtures: bool,
    pub inherits_tests: bool,
    /// A class is only run as tests if its name or a base's says so.
    pub names_test_classes: bool,
    /// Assigning to a member of one of these defines a field.
    pub receivers: &'static [&'static str],
    /// Generic types whose values are used as those of their argument.
    pub wrappers: &'static [&'static str],
    pub collections: &'static [&'static str],
}

/// Something whose members are reached by name, and that is no class.
#[derive(Clone, Copy)]
pub(crate) enum Namespace<'g> {
    Scope(&'g Facts, ScopeId),
    /// A Python package without `__init__.py`.
    Folder(Ustr),
    /// A unit.
    Package(Ustr),
}

const PLAIN: Habits = Habits {
    sees_members: false,
    sees_outer_modules: true,
    runs_in_order: false,
    hoists_variables: false,
    separates_functions: false,
    shares_names: false,
    has_extensions: false,
    has_fixtures: false,
    inherits_tests: false,
    names_test_classes: false,
    receivers: &[],
    wrappers: &[],
    collections: &[],
};

pub(crate) fn rules(grammar: Grammar) -> &'static dyn Rules {
    match grammar {
        Grammar::Python => &python::Python,
        Grammar::JavaScript | Grammar::TypeScript | Grammar::Tsx => &javascript::JavaScript,
        Grammar::Rust => &rust::Rust,
        Grammar::Go => &go::Go,
        Grammar::Java => &java::Java,
    }
}

/// Without comments.
fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}
