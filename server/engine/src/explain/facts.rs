//! The things in code that say what it does, whatever its form.

use std::ops::Range;

use regreen_audit::FileChange;
use regreen_search::tokens;
use regreen_syntax::{Kind, Node, Role, Tree};

/// A thing in code that no rewrite which keeps its behaviour would bring.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Fact {
    Number(String),
    Text(String),
    /// Only of a constant or a default.
    Switch(String),
    Call(String),
    Branch,
    /// Of a function, a class or a field.
    Name(String),
    Entry(String),
}

/// How unlike two facts of one kind are.
pub(super) fn distance(old: &Fact, new: &Fact) -> Option<usize> {
    match (old, new) {
        (Fact::Text(old), Fact::Text(new)) | (Fact::Entry(old), Fact::Entry(new)) => {
            Some(if old.len().max(new.len()) > 500 { 500 } else { strsim::levenshtein(old, new) })
        }
        _ => (std::mem::discriminant(old) == std::mem::discriminant(new)).then_some(0),
    }
}

/// The value of a constant or of a default.
pub(super) fn is_a_setting(node: Node) -> bool {
    node.ancestors().any(|it| it.is(Kind::Parameter))
        || !node.ancestors().any(|it| matches!(it.kind(), Kind::Function | Kind::Lambda))
}

pub(super) fn name_of(definition: Node<'_>) -> Option<&str> {
    definition.child(Role::Name).or(definition.child(Role::Target)).map(Node::text)
}

/// The functions and constants that a change adds to a file.
pub(super) fn new_definitions(file: &FileChange) -> Vec<Node<'_>> {
    let old = words(&file.before);
    let is_new = |node: &Node| {
        (node.is(Kind::Function) || (node.is(Kind::Assign) && is_a_setting(*node)))
            && name_of(*node).is_some_and(|it| !old.contains(&it))
    };
    file.new_tree().into_iter().flat_map(|it| it.root().descendants()).filter(is_new).collect()
}

pub(super) fn facts_on<'t>(tree: &'t Tree, lines: &Range<u32>) -> Vec<(Fact, Node<'t>)> {
    let is_on = |(fact, node): &(Fact, Node)| match fact {
        Fact::Text(_) => node.line() < lines.end && lines.start <= node.last_line() && !lines.is_empty(),
        _ => lines.contains(&node.line()),
    };
    facts_in(tree.root()).filter(is_on).collect()
}

pub(super) fn facts_in(top: Node<'_>) -> impl Iterator<Item = (Fact, Node<'_>)> {
    top.descendants().filter_map(|node| {
        let content = || node.tree().text()[node.tree().language().string_content(node)].to_owned();
        let is_a_key = node.role() == Role::Key && node.parent_is(Kind::Pair);
        let is_markup =
            || node.children().next().is_none() && node.parent().is_some_and(|it| it.text().starts_with('<'));
        let fact = match node.kind() {
            Kind::Text if node.parent_is(Kind::Docstring) => return None,
            Kind::Text if is_a_key => Fact::Entry(content()),
            Kind::Label | Kind::Name if is_a_key => Fact::Entry(node.text().into()),
            Kind::Text => Fact::Text(content()),
            Kind::Other if is_markup() && !node.text().trim().is_empty() => {
                Fact::Text(node.text().trim().into())
            }
            Kind::Function | Kind::Class => Fact::Name(node.child(Role::Name)?.text().into()),
            Kind::Assign if is_a_setting(node) && node.enclosing(Kind::Class).is_some() => {
                Fact::Name(name_of(node)?.into())
            }
            Kind::Number => Fact::Number(node.text().into()),
            Kind::Bool if is_a_setting(node) => Fact::Switch(node.text().into()),
            Kind::If | Kind::ElseIf | Kind::Conditional | Kind::IfClause | Kind::Raise => Fact::Branch,
            Kind::NamedArgument => Fact::Entry(node.child(Role::Name)?.text().into()),
            Kind::Call => {
                let callee = node.child(Role::Callee)?;
                let name = callee.child(Role::Name).unwrap_or(callee);
                return Some((Fact::Call(name.text().into()), name));
            }
            _ => return None,
        };
        Some((fact, node))
    })
}

pub(super) fn words(text: &str) -> Vec<&str> {
    tokens(text).into_iter().filter(|it| it.starts_with(char::is_alphanumeric)).collect()
}
