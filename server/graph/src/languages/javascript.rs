//! The imports and exports of JavaScript and TypeScript, as modules and as CommonJS.

use regreen_syntax::Grammar;
use tree_sitter::Node;

use super::{Habits, Namespace, PLAIN, Rules, parts};
use crate::catalog::Reader;
use crate::facts::{FILE, Facts, Kind, Operation, ScopeId, ScopeKind};
use crate::marks::{DefinitionMark, Form, Home, Marks, ScopeMark, Span};
use crate::paths::{folder_of, joined};

/// What `module.exports = …` defines.
pub(crate) const WHOLE: &str = "exports";
const EXTENSIONS: &[&str] = &[".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts"];
const SHARED: &str = include_str!("../../../../queries/javascript/tags.scm");
const UNTYPED: &str = include_str!("../../../../queries/javascript/untyped.scm");
const JSX: &str = include_str!("../../../../queries/javascript/jsx.scm");
const TYPED: &str = include_str!("../../../../queries/typescript/tags.scm");

pub(super) struct JavaScript;

impl Rules for JavaScript {
    fn habits(&self) -> &'static Habits {
        &Habits {
            hoists_variables: true,
            has_extensions: true,
            receivers: &["this"],
            wrappers: &["Promise", "Readonly", "Partial", "Required", "NonNullable", "Awaited"],
            collections: &["Array", "ReadonlyArray", "Set", "Iterable"],
            ..PLAIN
        }
    }

    fn queries(&self, grammar: Grammar) -> &'static [&'static str] {
        match grammar {
            Grammar::TypeScript => &[SHARED, TYPED],
            Grammar::Tsx => &[SHARED, TYPED, JSX],
            _ => &[SHARED, UNTYPED, JSX],
        }
    }

    fn mark(&self, node: Node, marks: &mut Marks) {
        match node.kind() {
            "import_statement" => mark_import(node, marks),
            "export_statement" => mark_export(node, marks),
            "variable_declarator" => mark_declarator(node, marks),
            "assignment_expression" => mark_assigned_export(node, marks),
            _ => mark_require(node, marks),
        };
    }

    fn module<'g>(
        &self,
        reader: &mut Reader<'g>,
        from: &'g Facts,
        _: ScopeId,
        specifier: &str,
    ) -> Option<Namespace<'g>> {
        let paths = match specifier.starts_with('.') {
            true => vec![joined(folder_of(&from.path), specifier)],
            false => reader.routes(from, specifier),
        };
        paths.iter().find_map(|path| file_at(reader, path)).map(|file| Namespace::Scope(file, FILE))
    }

    fn is_implicit(&self, method: &str) -> bool {
        ["constructor", "render", "toString", "toJSON", "valueOf"].contains(&method)
            || method.starts_with('[')
    }
}

/// TypeScript's imports name the `.js` file that its source becomes.
fn file_at<'g>(reader: &mut Reader<'g>, path: &str) -> Option<&'g Facts> {
    let bare = [".js", ".jsx", ".mjs", ".cjs"]
        .iter()
        .find_map(|extension| path.strip_suffix(extension))
        .unwrap_or(path);
    let exact = Grammar::of(path).and_then(|_| reader.file(path));
    let mut with_extension =
        |stem: &str| EXTENSIONS.iter().find_map(|extension| reader.file(&format!("{stem}{extension}")));
    exact.or_else(|| with_extension(bare)).or_else(|| with_extension(&format!("{path}/index")))
}

fn mark_source(string: Node, marks: &mut Marks) -> Span {
    let specifier = marks.text_of(Span::of(string)).trim_matches(['"', '\'']);
    marks.import(Span::of(string), Form::Module(specifier.into()))
}

fn mark_import(statement: Node, marks: &mut Marks) -> Option<()> {
    marks.ignore(statement);
    let clause = parts(statement).into_iter().find(|part| part.kind().ends_with("_clause"));
    let source = statement.child_by_field_name("source").or_else(|| clause?.child_by_field_name("source"))?;
    let module = mark_source(source, marks);
    for part in parts(clause?) {
        let token = Span::of(part);
        match part.kind() {
            "identifier" => {
                marks.import(token, Form::Member(Some(module), "default".into()));
                marks.alias(token, token);
            }
            "namespace_import" => _ = marks.alias(Span::of(*parts(part).first()?), module),
            "named_imports" => {
                parts(part).into_iter().for_each(|name| _ = mark_specifier(name, Some(module), marks))
            }
            _ => {}
        }
    }
    Some(())
}

/// `a` or `a as b`. Without a module, `a` is the file's own.
fn mark_specifier<'m>(
    specifier: Node,
    module: Option<Span>,
    marks: &'m mut Marks,
) -> Option<&'m mut DefinitionMark> {
    let name = Span::of(specifier.child_by_field_name("name")?);
    let alias = specifier.child_by_field_name("alias").map(Span::of);
    let token = match module {
        Some(module) => alias.unwrap_or(marks.import_member(module, name)),
        None => alias?,
    };
    Some(marks.alias(token, name))
}

fn mark_export(statement: Node, marks: &mut Marks) -> Option<()> {
    let module = statement.child_by_field_name("source").map(|source| mark_source(source, marks));
    let tokens: Vec<Node> = statement.children(&mut statement.walk()).collect();
    let token = |kind: &str| tokens.iter().find(|token| token.kind() == kind).copied();
    if let Some(clause) = token("export_clause") {
        for specifier in parts(clause) {
            mark_specifier(specifier, module, marks).into_iter().for_each(|alias| alias.home = Home::Exports);
        }
    } else if let Some(namespace) = token("namespace_export") {
        marks.alias(Span::of(*parts(namespace).first()?), module?).home = Home::Exports;
    } else if let Some(module) = module {
        marks.wildcards.push(module);
    } else if let Some(declaration) = statement.child_by_field_name("declaration") {
        let keyword = Span::of(token("default")?);
        marks.form(keyword, Form::Name(marks.name_at(Span::of(declaration.child_by_field_name("name")?))));
        marks.alias(keyword, keyword).home = Home::Exports;
    } else {
        export(Span::of(token("default").or(token("="))?), statement, *parts(statement).last()?, marks)
            .name = Some("default".into());
    }
    Some(())
}

/// `module.exports = …` and `exports.name = …`.
fn mark_assigned_export(assignment: Node, marks: &mut Marks) -> Option<()> {
    let (left, value) = (assignment.child_by_field_name("left")?, assignment.child_by_field_name("right")?);
    let token = Span::of(left.child_by_field_name("property")?);
    let object = marks.text_of(Span::of(left.child_by_field_name("object")?));
    match (object, value.kind()) {
        ("module", "object") => {
            marks.scopes.push(ScopeMark::new(Span::of(value), ScopeKind::Exports));
            let spread = parts(value).into_iter().filter(|part| part.kind() == "spread_element");
            marks.wildcards.extend(spread.flat_map(parts).map(Span::of));
        }
        ("module" | "exports" | "module.exports", _) => _ = export(token, assignment, value, marks),
        _ => return None,
    }
    marks.ignore(left);
    Some(())
}

fn export<'m>(token: Span, statement: Node, value: Node, marks: &'m mut Marks) -> &'m mut DefinitionMark {
    // React's wrappers give the component that they take.
    let callee = value.child_by_field_name("function").map(|callee| marks.text_of(Span::of(callee)));
    let is_wrapped =
        callee.is_some_and(|callee| ["memo", "forwardRef"].contains(&callee.trim_start_matches("React.")));
    let arguments = value.child_by_field_name("arguments").filter(|_| is_wrapped);
    let value = arguments.and_then(|arguments| arguments.named_child(0)).unwrap_or(value);
    let kind = match value.kind() {
        "identifier" | "member_expression" => Kind::Alias,
        "call_expression" if marks.text_of(Span::of(value)).starts_with("require(") => Kind::Alias,
        "arrow_function" | "function_expression" | "generator_function" => Kind::Function,
        "class" => Kind::Class,
        _ => Kind::Variable,
    };
    if value.kind() == "object" {
        marks.scopes.push(ScopeMark::new(Span::of(value), ScopeKind::Class));
    }
    let definition = marks.alias(token, Span::of(value));
    let extent = Span { start: statement.start_byte() as u32, ..Span::of(value) };
    (definition.kind, definition.extent, definition.home) = (Some(kind), Some(extent), Home::Exports);
    definition
}

/// `const m = require(…)`, and `const { a, b: c } = …`.
fn mark_declarator(declarator: Node, marks: &mut Marks) -> Option<()> {
    let (name, value) = (declarator.child_by_field_name("name")?, declarator.child_by_field_name("value")?);
    if name.kind() == "identifier" {
        let is_made = value.kind() == "call_expression"
            && value.child_by_field_name("function")?.kind() != "identifier";
        return (!is_made).then(|| _ = marks.alias(Span::of(name), Span::of(value)));
    }
    for part in parts(name) {
        let key = part.child_by_field_name("key").or(part.child_by_field_name("left")).unwrap_or(part);
        let bound = part.child_by_field_name("value").unwrap_or(key);
        if key.kind().contains("identifier") && bound.kind().contains("identifier") {
            // The member must come after the value that it is taken from, on bytes that no other expression has.
            let span = Span::of(key).joined(Span::of(value));
            marks.import_at(
                span,
                Span::of(key),
                Form::Member(Some(Span::of(value)), marks.name_at(Span::of(key))),
            );
            marks.alias(Span::of(bound), span);
        }
    }
    Some(())
}

fn mark_require(call: Node, marks: &mut Marks) -> Option<()> {
    let module = mark_source(*parts(call.child_by_field_name("arguments")?).first()?, marks);
    marks.form(Span::of(call), Form::Unary(Operation::Whole, module));
    Some(())
}
