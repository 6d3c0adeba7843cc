//! A failing test, its error and its values, written out for a model.

use std::ops::RangeInclusive;

use regreen_audit::FileChange;
use regreen_backend::Backend;
use regreen_backend::conventions::{is_a_test, without_foreign_frames};
use regreen_core::secrets::{redact_by_looks, shortened};
use regreen_core::{Error, Failure, Frame, Place, Result, file_of, files_of, function_of};
use regreen_syntax::{Kind, Tree};
use regreen_workspace::Git;

use super::excerpts::{Excerpt, LONGEST_LINE, definition_around, tree_of};
use crate::gate::{Judgement, Verifier};
use crate::models::{Privacy, fenced, plain};
use crate::reproduce::slowest_failure;

/// In bytes.
const LONGEST_TEST: usize = 1500;
const LONGEST_MESSAGE: usize = 900;
const LONGEST_VALUE: usize = 400;
const LONGEST_CALL: usize = 350;
const MOST_FRAMES: usize = 6;

/// What was seen inside the first failing test.
#[derive(Default)]
pub(super) struct Values {
    /// What the failing statement compared and read.
    pub at_the_failure: String,
    /// The last calls of the suspects.
    pub calls: Vec<String>,
}

/// The error, and the way to it. The lines of a patched file are not the snapshot's, so only their numbers are given.
pub(super) fn failure(
    backend: &dyn Backend,
    privacy: &Privacy,
    failure: &Failure,
    is_as_it_was: impl Fn(&str) -> bool,
) -> String {
    let is_own = |frame: &&Frame| privacy.may_send(&frame.file) && !backend.snapshot().is_lent(&frame.file);
    let mut frames = Vec::from_iter(failure.frames.iter().filter(is_own));
    frames.dedup();
    if frames.len() > MOST_FRAMES {
        frames.drain(2..frames.len() + 2 - MOST_FRAMES);
    }
    let frame = |frame: &&Frame| {
        let file = backend.snapshot().source(&frame.file).ok().filter(|_| is_as_it_was(&frame.file));
        let code = file.as_ref().and_then(|file| file.text.lines().nth(frame.line.checked_sub(1)? as usize));
        let code = code.filter(|code| code.len() <= LONGEST_LINE).unwrap_or_default();
        format!("{}:{}: {}\n", frame.file, frame.line, code.trim())
    };
    let root = format!("{}/", backend.workspace().root.display());
    let message = without_foreign_frames(&redact_by_looks(&failure.message)).replace(&root, "");
    let message = both_ends(&without_addresses(&message), LONGEST_MESSAGE);
    fenced("", &format!("{}{}: {message}", String::from_iter(frames.iter().map(frame)), failure.kind))
}

/// They differ in every run, and tell nothing.
fn without_addresses(text: &str) -> String {
    let mut pieces = text.split(" at 0x");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_hexdigit()));
    [first].into_iter().chain(rest).collect()
}

/// Runners put what was expected and what came last. `text` is redacted already.
fn both_ends(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.into();
    }
    let (head, tail) =
        (text.floor_char_boundary(most * 3 / 5), text.ceil_char_boundary(text.len() - most * 2 / 5));
    format!("{} … {}", &text[..head], &text[tail..])
}

/// A test, by its id. Of a long one, the failing line and the lines that are not committed yet.
pub(super) fn test(
    verifier: &Verifier,
    privacy: &Privacy,
    id: &str,
    failure: Option<&Failure>,
) -> Option<Excerpt> {
    let frames = failure.map_or(&[][..], |it| &it.frames);
    let known = verifier.red.collected.iter().find(|test| test.id == id);
    let named = known.and_then(|test| test.file.as_deref()).unwrap_or(file_of(id));
    let by_its_frames = || frames.iter().rfind(|it| is_a_test(&it.file)).or(frames.first());
    let file = match verifier.backend.snapshot().language_of(named) {
        Some(_) => named,
        None => &by_its_frames()?.file,
    };
    let tree = tree_of(verifier.backend, privacy, file)?;
    let mut anchors = Vec::from_iter(frames.iter().filter(|it| it.file == file).map(|it| it.line));
    let name = known
        .map(|test| test.name.clone())
        .or_else(|| Some(function_of(id).split_once("::")?.1.replace("::", ".")));
    let lines = lines_of_the_test(&tree, name.as_deref(), &anchors)?;
    anchors.extend(new_lines(verifier.backend, file, &tree));
    anchors.retain(|it| lines.contains(it));
    anchors.push(*lines.end());
    let distance = |line: u32| match line - lines.start() {
        0..3 => 0,
        _ => anchors.iter().map(|it| it.abs_diff(line)).min().unwrap_or_default(),
    };
    let within = tree.step_at(*lines.start()).and_then(|it| it.enclosing(Kind::Class)).map(|it| it.symbol());
    Some(Excerpt::nearest(file, &tree, lines.clone(), distance, LONGEST_TEST, &within.unwrap_or_default()))
}

/// The uncommitted lines of a test file outside these tests, such as a new row of a table, if they are few.
pub(super) fn additions_beside(
    tests: &[Excerpt],
    file: &str,
    verifier: &Verifier,
    privacy: &Privacy,
) -> Option<String> {
    let tree = tree_of(verifier.backend, privacy, file)?;
    let mut lines = new_lines(verifier.backend, file, &tree);
    lines.retain(|line| !tests.iter().any(|it| it.holds(file, *line)));
    let code = String::from_iter(lines.iter().map(|line| &tree.text()[tree.line_range(*line)]));
    let is_telling = code.contains(char::is_alphanumeric) && code.len() <= LONGEST_TEST && is_a_test(file);
    is_telling.then(|| {
        format!("These lines are new in {file} too:\n{}", fenced("", plain(&code).trim_start_matches('\n')))
    })
}

/// `failing` are the lines of its file on the way to the failure.
fn lines_of_the_test(tree: &Tree, name: Option<&str>, failing: &[u32]) -> Option<RangeInclusive<u32>> {
    let Some(name) = name else { return Some(1..=tree.root().last_line()) };
    let function = tree.root().descendants().filter(|it| it.is(Kind::Function) && it.symbol() == name).last();
    let items = tree.language().tests(tree.text());
    let tests = || items.iter().filter(|it| !it.is_group);
    let is_named = |path: &[String]| {
        name == path.join(" ") || path.last().is_some_and(|it| name.split('/').next() == Some(it))
    };
    let item = tests()
        .find(|it| is_named(&it.path))
        .or_else(|| tests().find(|it| failing.iter().any(|line| it.lines.contains(line))));
    match (function, item) {
        (None, Some(item)) => Some(item.lines.clone()),
        (function, _) => {
            let node = function.or_else(|| tree.step_at(*failing.first()?).map(definition_around))?;
            Some(node.line()..=node.last_line())
        }
    }
}

fn new_lines(backend: &dyn Backend, file: &str, tree: &Tree) -> Vec<u32> {
    let committed = Git::open(backend.workspace()).and_then(|git| git.content(&git.head(), file));
    let Some(committed) = committed else { return Vec::new() };
    let change = FileChange::new(file, &plain(&String::from_utf8_lossy(&committed)), &plain(tree.text()));
    change.added_lines().map(|(line, _)| line).collect()
}

/// Runs the first failing test once more, where a worker can look inside it.
pub(super) fn values(verifier: &Verifier, functions: &[Place]) -> Result<Values> {
    let Verifier { backend, red, request, .. } = *verifier;
    if !red.runs_in_a_worker() || !backend.can_inspect() {
        return Ok(Values::default());
    }
    let test = &red.failing[0];
    let watch = || {
        let files = files_of(std::slice::from_ref(&test.id));
        let mut worker = backend.worker(&files, Vec::new(), request.seed, &request.cancel)?;
        let seconds = 0.5 + 4.0 * slowest_failure([(test.status, test.seconds)].into_iter());
        worker.inspector().map(|it| it.watch(&test.id, functions, seconds)).transpose()
    };
    let watched = match watch() {
        Err(Error::Runner { .. }) => None,
        other => other?,
    };
    let Some(watched) = watched else { return Ok(Values::default()) };
    let is_news = |value: &str| test.failure.as_ref().is_none_or(|it| !it.message.contains(value));
    let mut lines = Vec::new();
    if let [left, right] = &watched.compared[..]
        && (is_news(left) || is_news(right))
    {
        let [left, right] = where_they_part(&redact_by_looks(left), &redact_by_looks(right));
        lines.extend([format!("left:  {left}"), format!("right: {right}")]);
    }
    let variables =
        watched.variables.iter().filter(|(_, value)| is_news(value) && !watched.compared.contains(value));
    lines.extend(
        variables
            .map(|(name, value)| format!("{name} = {}", both_ends(&redact_by_looks(value), LONGEST_VALUE))),
    );
    let calls = watched.calls.iter().map(|it| both_ends(&redact_by_looks(it), LONGEST_CALL)).collect();
    Ok(Values { at_the_failure: lines.join("\n"), calls })
}

/// Two long texts, from shortly before their first difference.
fn where_they_part(left: &str, right: &str) -> [String; 2] {
    let common = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count();
    let is_short = left.len().max(right.len()) <= LONGEST_VALUE;
    let start = if is_short { 0 } else { left.floor_char_boundary(common.saturating_sub(LONGEST_VALUE / 3)) };
    [left, right].map(|text| {
        let end = text.floor_char_boundary(start + LONGEST_VALUE);
        format!(
            "{}{}{}",
            if start > 0 { "…" } else { "" },
            &text[start..end],
            if end < text.len() { "…" } else { "" }
        )
    })
}

/// A further failure, in a line.
pub(super) fn briefly(id: &str, failure: Option<&Failure>) -> String {
    let how = failure.map(|it| shortened(&without_addresses(&it.headline()), LONGEST_CALL));
    format!("- {}: {}", shortened(id, LONGEST_CALL), how.unwrap_or_default())
}

/// The gate that failed in a line, and then its output.
pub(super) fn objection(judgement: &Judgement, verifier: &Verifier, privacy: &Privacy) -> String {
    let failed = judgement.failed().map_or(judgement.unmet().unwrap_or_default(), |gate| {
        format!("the gate `{}` failed: {}", gate.name, gate.detail)
    });
    let mut text = vec![without_addresses(&redact_by_looks(&failed))];
    if let Some(culprit) = &judgement.culprit {
        text.extend(culprit.failure.as_ref().map(|it| failure(verifier.backend, privacy, it, is_a_test)));
        if verifier.red.targets.first().is_none_or(|first| function_of(first) != function_of(&culprit.test)) {
            text.extend(test(verifier, privacy, &culprit.test, culprit.failure.as_deref()).map(|it| it.text));
        }
        let case =
            verifier.cases.words_of(Some(&culprit.test), &[]).filter(|(file, _)| privacy.may_send(file));
        text.extend(case.map(|(_, words)| fenced("gherkin", &words)));
    }
    text.join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_values_are_shown_where_they_differ() {
        let (before, after) = ("é".repeat(900), "z".repeat(900));
        let [left, right] = where_they_part(&format!("{before}1{after}"), &format!("{before}2"));
        assert!(
            left.starts_with("…é") && left.contains("é1z") && left.ends_with("z…") && right.ends_with("é2")
        );
        assert_eq!(where_they_part("ab", "ac"), ["ab", "ac"]);
    }
}
