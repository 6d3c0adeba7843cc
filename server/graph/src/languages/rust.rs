//! Rust's `use` trees, its module files, and the paths and calls among a macro's tokens.

use regreen_syntax::Grammar;
use tree_sitter::Node;
use ustr::Ustr;

use super::{Habits, Namespace, PLAIN, Rules, parts};
use crate::catalog::Reader;
use crate::facts::{FILE, Facts, Operation, ScopeId, ScopeKind};
use crate::marks::{Form, Marks, Span};
use crate::paths::{folder_of, name_of, stem_of};

/// Before the name in the specifier of `mod name;`.
const CHILD: &str = "mod ";
const DEEPEST_USE: usize = 32;

pub(super) struct Rust;

impl Rules for Rust {
    fn habits(&self) -> &'static Habits {
        &Habits {
            sees_outer_modules: false,
            separates_functions: true,
            has_extensions: true,
            wrappers: &["Box", "Rc", "Arc", "Option", "Result", "Pin", "Cow"],
            collections: &["Vec", "VecDeque", "HashSet", "BTreeSet"],
            ..PLAIN
        }
    }

    fn queries(&self, _: Grammar) -> &'static [&'static str] {
        &[include_str!("../../../../queries/rust/tags.scm")]
    }

    fn mark(&self, node: Node, marks: &mut Marks) {
        match (node.kind(), node.child_by_field_name("name").map(Span::of)) {
            ("token_tree", _) => mark_tokens(node, marks),
            ("mod_item", Some(name)) => {
                marks.import(name, Form::Module(format!("{CHILD}{}", marks.text_of(name)).as_str().into()));
                marks.alias(name, name);
            }
            ("extern_crate_declaration", Some(name)) => {
                marks.import(name, Form::Module(marks.name_at(name)));
                marks.alias(node.child_by_field_name("alias").map_or(name, Span::of), name);
            }
            _ => {
                marks.ignore(node);
                node.child_by_field_name("argument").and_then(|tree| mark_use(tree, None, 0, marks));
            }
        }
    }

    /// A crate's own files, which are the only ones that may extend its types.
    fn unit(&self, path: Ustr, _: Option<&str>) -> Ustr {
        path.rfind("/src/").map_or(folder_of(&path), |at| &path[..at + "/src".len()]).into()
    }

    fn module<'g>(
        &self,
        reader: &mut Reader<'g>,
        from: &'g Facts,
        scope: ScopeId,
        specifier: &str,
    ) -> Option<Namespace<'g>> {
        let own = Namespace::Scope(from, module_around(from, scope));
        match (specifier, specifier.strip_prefix(CHILD)) {
            ("self", _) => Some(own),
            ("super", _) => self.submodule(reader, own, specifier),
            ("crate", _) => {
                std::iter::successors(Some(from), |file| parent_of(reader, file)).last().map(whole)
            }
            (_, Some(name)) => child_of(reader, from, scope, name).map(whole),
            _ => self.global(reader, from, specifier),
        }
    }

    fn submodule<'g>(
        &self,
        reader: &mut Reader<'g>,
        parent: Namespace<'g>,
        name: &str,
    ) -> Option<Namespace<'g>> {
        let (Namespace::Scope(file, scope), "super") = (parent, name) else { return None };
        match file.scope(scope).parent {
            Some(outer) => Some(Namespace::Scope(file, module_around(file, outer))),
            None => parent_of(reader, file).map(whole),
        }
    }

    fn global<'g>(&self, reader: &mut Reader<'g>, from: &'g Facts, name: &str) -> Option<Namespace<'g>> {
        reader.routes(from, name).iter().find_map(|path| reader.file(path)).map(whole)
    }

    fn is_implicit(&self, method: &str) -> bool {
        ["drop", "fmt", "eq", "cmp", "partial_cmp", "hash", "next", "deref", "from", "from_str"]
            .contains(&method)
    }
}

fn whole(file: &Facts) -> Namespace<'_> {
    Namespace::Scope(file, FILE)
}

fn module_around(file: &Facts, scope: ScopeId) -> ScopeId {
    file.scopes_from(scope).find(|&scope| file.scope(scope).kind == ScopeKind::Module).unwrap_or(FILE)
}

/// The file of `mod name;`. A crate's root, whatever it is called, has its modules beside it.
fn child_of<'g>(reader: &mut Reader<'g>, from: &Facts, scope: ScopeId, name: &str) -> Option<&'g Facts> {
    let inline =
        from.scope(module_around(from, scope)).owner.and_then(|owner| from.definition(owner).qualified);
    let path = inline.map_or(name.to_owned(), |inline| format!("{}/{name}", inline.replace('.', "/")));
    let folders = [from.path.trim_end_matches(".rs"), folder_of(&from.path)];
    folders.iter().find_map(|folder| {
        reader
            .file(&format!("{folder}/{path}.rs"))
            .or_else(|| reader.file(&format!("{folder}/{path}/mod.rs")))
    })
}

/// The file that says `mod name;` of this one.
fn parent_of<'g>(reader: &mut Reader<'g>, file: &Facts) -> Option<&'g Facts> {
    let (folder, name) = match stem_of(&file.path) {
        "lib" | "main" => return None,
        "mod" => (folder_of(folder_of(&file.path)), name_of(folder_of(&file.path))),
        stem => (folder_of(&file.path), stem),
    };
    [".rs", "/mod.rs", "/lib.rs", "/main.rs", "/tests.rs"].iter().find_map(|end| {
        let parent = reader.file(&format!("{folder}{end}")).filter(|parent| parent.path != file.path)?;
        reader.rely_on_name(parent, name.into());
        parent.member(FILE, name.into()).map(|_| parent)
    })
}

fn mark_use(tree: Node, prefix: Option<Span>, depth: usize, marks: &mut Marks) -> Option<()> {
    let (field, deeper) =
        (|name: &str| tree.child_by_field_name(name), Some(depth + 1).filter(|d| *d < DEEPEST_USE)?);
    match tree.kind() {
        "use_list" => parts(tree).into_iter().for_each(|part| _ = mark_use(part, prefix, deeper, marks)),
        "scoped_use_list" => {
            let path = field("path").and_then(|path| mark_path(path, prefix, marks));
            mark_use(field("list")?, path.or(prefix), deeper, marks);
        }
        "use_wildcard" => {
            let path = parts(tree).first().and_then(|path| mark_path(*path, prefix, marks));
            marks.wildcards.push(path.or(prefix)?);
        }
        "use_as_clause" => {
            let path = mark_path(field("path")?, prefix, marks)?;
            marks.alias(Span::of(field("alias")?), path);
        }
        "self" => marks.alias(Span::of(tree), prefix?).name = prefix.map(|prefix| marks.name_at(prefix)),
        _ => {
            let path = mark_path(tree, prefix, marks)?;
            marks.alias(path, path);
        }
    }
    Some(())
}

/// Returns the span of the last name.
fn mark_path(path: Node, prefix: Option<Span>, marks: &mut Marks) -> Option<Span> {
    let outer_first: Vec<Node> =
        std::iter::successors(Some(path), |path| path.child_by_field_name("path")).collect();
    outer_first.iter().rev().fold(prefix, |before, part| {
        let token = Span::of(part.child_by_field_name("name").unwrap_or(*part));
        Some(match (before, marks.text_of(token)) {
            (Some(before), "self") => before,
            (Some(before), _) => marks.import_member(before, token),
            (None, "self" | "super" | "crate") => marks.form(token, Form::Module(marks.name_at(token))),
            (None, _) => marks.import(token, Form::Name(marks.name_at(token))),
        })
    })
}

/// Finds `a::b`, `a.b` and `a(…)` among the tokens. The query finds the plain names.
fn mark_tokens(tree: Node, marks: &mut Marks) {
    let (mut before, mut is_joined): (Option<Span>, bool) = (None, false);
    for token in tree.children(&mut tree.walk()) {
        let (span, text) = (Span::of(token), marks.text_of(Span::of(token)));
        before = match (token.kind(), before) {
            ("." | "::" | "!" | "?", _) => before,
            _ if text == "$crate" => Some(marks.found(span, Form::Module("crate".into()))),
            ("identifier", _) if is_joined => Some(marks.found(span, Form::Member(before, text.into()))),
            ("identifier" | "self" | "super" | "crate", _) => Some(span),
            ("token_tree", Some(callee)) if text.starts_with('(') => {
                Some(marks.found(callee.joined(span), Form::Unary(Operation::Call, callee)))
            }
            _ => None,
        };
        is_joined = matches!(text, "." | "::");
    }
}
