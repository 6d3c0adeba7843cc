//! A variable that was extracted only by half: it is never read, or never set.

use regreen_syntax::{Edit, Habits, Kind, Node};

use super::pieces::{bag, joined, word_edits};
use super::renames::is_a_variable;
use crate::Source;
use crate::site::stands_alone;

const MOST_PLACES: usize = 8;

/// Edits that each add the missing half. Each of the `hunks` turns a part of the change back.
pub(super) fn completed(source: &Source, hunks: &[Edit]) -> Vec<Edit> {
    let uses = uses(source, hunks);
    if uses.is_empty() { hunks.iter().filter_map(|hunk| definition(source, hunk)).collect() } else { uses }
}

/// Gives a name that occurs nowhere else the expression that it has replaced.
fn definition(source: &Source, hunk: &Edit) -> Option<Edit> {
    let (now, idioms) = (source.text(), source.tree.language().idioms());
    let words = word_edits(&now[hunk.range.clone()], hunk.range.start, &hunk.text);
    let is_simple = !words.is_empty() && !idioms.habits.contains(Habits::BRACES);
    let [Edit { range, text }] = &is_simple.then(|| joined(now, &words))?[..] else { return None };
    let name = source.tree.covering(range.clone());
    let statement = name.ancestors().find(|it| it.kind().is_step())?;
    let is_unset = name.range() == *range
        && is_a_variable(name)
        && !source.tree.root().descendants().any(|it| it != name && it.text() == name.text());
    let fits = bag(text).len() > 1 && stands_alone(statement) && !statement.is(Kind::While);
    let (start, line) =
        (statement.lines().start, idioms.statements.assign.replace("$0", name.text()).replace("$1", text));
    (is_unset && fits)
        .then_some(Edit::insert(start, [statement.indentation()?, &line, source.newline_at(start)].concat()))
}

/// Each puts an unread variable in the place of a later name.
fn uses(source: &Source, hunks: &[Edit]) -> Vec<Edit> {
    let is_new =
        |node: &Node| is_a_variable(*node) && hunks.iter().any(|it| it.range.contains(&node.start()));
    let new: Vec<Node> = source.tree.root().descendants().filter(is_new).collect();
    let mut found = Vec::new();
    for (at, variable) in
        new.iter().enumerate().filter(|(_, it)| it.is_target() && !it.text().starts_with('_'))
    {
        let Some(function) = variable.outermost_function() else { continue };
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
