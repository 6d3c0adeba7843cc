//! A variable that a change brings in and never reads. Some other name in that change was meant to be it.

use regreen_syntax::{Edit, Node};

use super::renames::is_a_variable;
use crate::Source;
use crate::evidence::outermost_function;

const MOST_PLACES: usize = 8;

/// Each puts such a variable in the place of a later name. Each of the `hunks` covers a part of the change.
pub(super) fn uses(source: &Source, hunks: &[Edit]) -> Vec<Edit> {
    let is_new =
        |node: &Node| is_a_variable(*node) && hunks.iter().any(|it| it.range.contains(&node.start()));
    let new: Vec<Node> = source.tree.root().descendants().filter(is_new).collect();
    let mut found = Vec::new();
    for (at, variable) in
        new.iter().enumerate().filter(|(_, it)| it.is_target() && !it.text().starts_with('_'))
    {
        let Some(function) = outermost_function(*variable) else { continue };
        if !function
            .descendants()
            .any(|it| is_a_variable(it) && it.text() == variable.text() && !it.is_target())
        {
            let end = variable.ancestors().find(|it| it.kind().is_step()).map_or(variable.end(), Node::end);
            let later =
                new[at..].iter().filter(|it| it.start() >= end && function.contains(**it) && !it.is_target());
            found.extend(later.take(MOST_PLACES).map(|it| Edit::replace(it.range(), variable.text())));
        }
    }
    found
}
