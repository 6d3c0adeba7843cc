//! How each language writes the uses of a definition, so that they can follow a change to it.

use std::ops::Range;

use regreen_syntax::{Edit, Grammar, Kind, Node, Role, Tree};

use super::is_an_import;

/// What a parameter of this type is given where it is to have no effect.
pub fn empty_value(path: &str, kind: &str) -> Option<String> {
    let is_a_number = ["int", "uint", "float", "long", "double", "short", "byte", "number"]
        .iter()
        .any(|it| kind.strip_prefix(it).is_some_and(|size| size.chars().all(|c| c.is_ascii_digit())));
    let value = match (Grammar::of(path)?.family(), kind) {
        (Grammar::Rust, "&str") => "\"\"",
        (Grammar::Rust, _) if kind.starts_with("Option<") => "None",
        (Grammar::Rust, _) if kind.starts_with("&[") => "&[]",
        (Grammar::Rust, _) if kind.starts_with('&') => "&Default::default()",
        (Grammar::Rust, _) => "Default::default()",
        _ if is_a_number => "0",
        (_, "str" | "string" | "String") => "\"\"",
        (Grammar::Python, "bool") => "False",
        (_, "bool" | "boolean") => "false",
        (Grammar::Go, "context.Context") => "context.Background()",
        (Grammar::Go, "error" | "any") => "nil",
        (Grammar::Go, _) if kind.contains(['*', '[', '(', '{']) => "nil",
        (Grammar::Go, _) => return Some(format!("{kind}{{}}")),
        (Grammar::Python, _) => "None",
        (Grammar::Java, _) => "null",
        _ => "undefined",
    };
    Some(value.into())
}

/// The edit that renames a word of JavaScript, if it stands there as a property: a key, a member or an attribute.
pub fn renamed_property(path: &str, tree: &Tree, word: Range<usize>, new: &str) -> Option<Edit> {
    let node = tree.covering(word.clone());
    let (before, after) = (&tree.text()[..word.start], &tree.text()[word.end..]);
    let is_an_attribute =
        after.starts_with('=') && after[1..].starts_with(['{', '"']) && before.ends_with(char::is_whitespace);
    let is_a_member = before.ends_with('.') && !after.starts_with('(') && node.parent_is(Kind::Member);
    let is_a_key = node.role() == Role::Key && node.parent_is(Kind::Pair);
    let is_shorthand = before.trim_end().ends_with(['{', ','])
        && after.trim_start().starts_with(['}', ','])
        && node
            .parent()
            .is_some_and(|it| it.is(Kind::Map) || it.is_target() || it.parent_is(Kind::Parameter))
        && !node.ancestors().any(|it| it.kind().is_statement() && is_an_import(it.text()));
    match () {
        _ if Grammar::of(path)?.family() != Grammar::JavaScript || node.is(Kind::Text) => None,
        _ if is_an_attribute || is_a_member || is_a_key => Some(Edit::replace(word, new)),
        _ => is_shorthand.then(|| Edit::insert(word.start, format!("{new}: "))),
    }
}

/// Whether a word is a field's name in a query of an object-relational mapper, as in `title__in=` or `"-title"`.
pub fn is_a_lookup(node: Node, word: Range<usize>) -> bool {
    const TAKE_NAMES: [&str; 7] = ["order_by", "values", "values_list", "only", "defer", "distinct", "F"];
    let text = node.tree().text();
    let callee = node.enclosing(Kind::Call).and_then(|it| it.child(Role::Callee));
    let takes_names =
        callee.is_some_and(|it| TAKE_NAMES.contains(&it.child(Role::Name).unwrap_or(it).text()));
    let (before, after) = (&text[node.start()..word.start], &text[word.end..node.end()]);
    match node.kind() {
        Kind::Text => {
            takes_names && before.trim_matches(['"', '\'', '-']).is_empty() && after.starts_with(['"', '\''])
        }
        _ => {
            node.role() == Role::Name
                && node.parent_is(Kind::NamedArgument)
                && before.is_empty()
                && (after.is_empty() || after.starts_with("__"))
        }
    }
}

/// The values of a list such as `a, b` or `(a, b)`. None in a language that cannot take several results apart.
pub fn results_in<'c>(path: &str, code: &'c str) -> Vec<&'c str> {
    if !matches!(Grammar::of(path), Some(Grammar::Python | Grammar::Go | Grammar::Rust)) {
        return Vec::new();
    }
    let (code, mut depth, mut quote) = (code.trim(), 0, None);
    let is_a_comma = |letter: char| {
        match (quote, letter) {
            (None, '"' | '\'' | '`') => quote = Some(letter),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            (Some(open), _) if open == letter => quote = None,
            _ => {}
        }
        letter == ',' && depth == 0 && quote.is_none()
    };
    let values = Vec::from_iter(code.split(is_a_comma).map(str::trim).filter(|it| !it.is_empty()));
    let inside = code.strip_prefix('(').and_then(|it| it.strip_suffix(')')).filter(|_| values.len() == 1);
    inside.map(|it| results_in(path, it)).filter(|it| it.len() > 1).unwrap_or(values)
}

/// Whether a result stands where Go gives an error.
pub fn is_an_error_value(code: &str) -> bool {
    ["nil", "err"].contains(&code)
}
