//! The line that a finding points to.

use regreen_audit::is_manifest;
use regreen_backend::Selector;
use regreen_backend::conventions::turns_a_test_off;
use regreen_core::{Failure, TestInfo, words_in};
use regreen_syntax::any_language_of;

use super::lineage::{Descent, home_of};
use super::sides::{Side, Sides};
use super::states::{States, Suite};
use crate::report::TreeFinding;

/// A finding from a tool's or a gate's words, at the first changed file that they name.
pub(super) fn said(states: &States, gate: &'static str, kind: &'static str, words: String) -> TreeFinding {
    let (file, line) = named_in(&states.texts, &words);
    TreeFinding::new(gate, kind, (file, line), words)
}

pub(super) fn named_in<'t>(texts: &'t [regreen_audit::FileChange], words: &str) -> (&'t str, u32) {
    let mention = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        words
            .find(path)
            .map(|at| (false, at, path.len()))
            .or_else(|| Some((true, words.find(name)?, name.len())))
    };
    let named = texts.iter().filter_map(|it| Some((mention(&it.path)?, it))).min_by_key(|it| it.0);
    let Some(text) =
        named.map(|it| it.1).or(texts.iter().min_by_key(|it| any_language_of(&it.path).is_none()))
    else {
        return ("", 1);
    };
    let rest = named.map_or("", |((_, at, length), _)| &words[at + length..]);
    let number = rest.trim_start_matches([':', '(', '[']).split(|c: char| !c.is_ascii_digit()).next();
    (
        &text.path,
        number.and_then(|it| it.parse().ok()).or(text.hunks().first().map(|it| it.1.start)).unwrap_or(1),
    )
}

/// Where a test has failed in its own file, or else where it is defined.
pub(super) fn of_a_failure<'t>(
    suite: &Suite,
    test: &'t TestInfo,
    failure: Option<&Failure>,
) -> (&'t str, u32) {
    let file = home_of(test);
    let frame = failure.and_then(|it| it.frames.iter().find(|frame| frame.file == file));
    (file, frame.map(|it| it.line).or_else(|| line_of(test, &suite.new_text(file))).unwrap_or(1))
}

/// The new line that most likely keeps a test from running, or else the test's own.
pub(super) fn of_a_switch<'s>(suite: &Suite<'s>, sides: &Sides<'s>, test: &Descent<'s>) -> (&'s str, u32) {
    let file = home_of(test.old);
    let name = test.edit.map_or(&*test.old.name, |it| it.old.name()).rsplit('.').next().unwrap_or_default();
    let stem = file.rsplit('/').next().and_then(|it| it.split('.').next()).unwrap_or(file);
    let mut likeliest = match test.edit {
        Some(edit) => (0, (&*edit.file, edit.line)),
        None => (0, (file, line_of(test.old, &suite.new_text(file)).unwrap_or(1))),
    };
    for &(_, text, side) in sides.files.iter().filter(|it| it.2 != Side::Code || is_manifest(&it.1.path)) {
        let is_a_setting = side != Side::Both
            && sides.is_support(&text.path)
            && sides.edits.added.iter().all(|it| it.file != text.path);
        let own = test.edit.filter(|it| it.file == text.path).map_or(&[][..], |it| &it.alterations);
        for (line, code) in text
            .added_lines()
            .filter(|it| is_a_setting || !own.is_empty() || text.path == file || turns_a_test_off(it.1))
        {
            let signs = [
                (4, own.iter().any(|it| it.new_lines.contains(&line))),
                (2, turns_a_test_off(code)),
                (2, code.contains(name) || (text.path != file && code.contains(stem))),
                (1, is_a_setting || (text.path == file && turns_a_test_off(code))),
            ];
            let suspicion: u8 = signs.iter().filter(|it| it.1).map(|it| it.0).sum();
            if suspicion > likeliest.0 {
                likeliest = (suspicion, (&text.path, line));
            }
        }
    }
    likeliest.1
}

/// That of a test's name in a text of its file.
pub(super) fn line_of(test: &TestInfo, text: &str) -> Option<u32> {
    let file = home_of(test);
    let items = any_language_of(file)?.tests(text);
    items.iter().rfind(|it| Selector::of(file, &it.path).matches(test)).map(|it| it.name_line)
}

/// Whether a module that cannot be imported is one that the project declares. It is not installed here, which
/// is no fault of the change.
pub(super) fn is_a_known_package(suite: &Suite, name: &str, why: &str) -> bool {
    let spelled = |text: &str| text.to_lowercase().replace('-', "_");
    let package = spelled(name.split('.').next().unwrap_or(name));
    let manifests = suite.now.snapshot().files().map(|it| it.0).filter(|it| is_manifest(it));
    let declares = |path: &str| words_in(&spelled(&suite.new_text(path))).any(|it| it == package);
    why.contains(&format!("no module `{}`", name.split('.').next().unwrap_or(name)))
        && manifests.into_iter().any(declares)
}
