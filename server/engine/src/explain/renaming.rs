//! A change that does nothing but give one thing a new name.

use heck::{ToKebabCase, ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase};
use regreen_audit::FileChange;
use regreen_search::{tokens, whole_words};
use regreen_syntax::{Kind, Role};

/// Whether a file's new text has a name as that of a function, a field or a variable, and not only in its uses.
pub(super) fn defines(file: &FileChange, name: &str) -> bool {
    let Some(tree) = file.new_tree() else { return false };
    whole_words(tree.text(), name).any(|at| {
        let node = tree.covering(at..at + name.len());
        let is_a_use =
            tree.text()[..at].ends_with(['.', ':']) || tree.text()[at + name.len()..].starts_with('(');
        let is_a_word = !node.kind().is_literal() && !node.kind().is_step() && !node.is(Kind::Operator);
        (is_a_word && !is_a_use) || (node.role() == Role::Name && node.parent_is(Kind::Function))
    })
}

/// The one name that gives way to another, if two pieces of code differ in nothing else.
pub(super) fn only_rename(old: &str, new: &str) -> Option<(String, String)> {
    let [old, new] =
        [old, new].map(|it| Vec::from_iter(tokens(it).into_iter().filter(|it| !it.trim().is_empty())));
    let mut differing = old.iter().zip(&new).filter(|(old, new)| old != new);
    let first =
        differing.next().filter(|it| [it.0, it.1].iter().all(|it| it.starts_with(char::is_alphabetic)))?;
    (old.len() == new.len() && differing.all(|it| it == first))
        .then(|| ((*first.0).into(), (*first.1).into()))
}

/// A name as it is, and as an option, a key or a variable of the environment would have it.
pub(super) fn spellings(name: &str) -> [String; 5] {
    [
        name.into(),
        name.to_kebab_case(),
        name.to_snake_case(),
        name.to_lower_camel_case(),
        name.to_shouty_snake_case(),
    ]
}
