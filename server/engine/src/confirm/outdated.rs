//! Evidence that a deliberate change has left the failing test behind.

use std::collections::BTreeSet;

use regreen_audit::{FileChange, is_test_file};
use regreen_backend::Backend;
use regreen_backend::conventions::ASSERTION;
use regreen_core::{Observed, Status, file_of};
use regreen_search::{Age, PastVersion, Source};
use regreen_syntax::Kind;
use regreen_workspace::Git;

use crate::localize::Past;
use crate::report::Outdated;
use crate::reproduce::Red;

/// A slip changes one place. A change that was meant shows again in other tests, in prose, or in its commit's message.
pub(crate) fn looks_outdated(backend: &dyn Backend, red: &Red, past: &Past) -> Option<Outdated> {
    let failure = red.failing[0].failure.as_ref().filter(|failure| failure.kind == ASSERTION)?;
    let mut newest =
        past.versions.iter().filter(|it| !matches!(it.age, Age::SinceGreen | Age::Commit { depth: 3.., .. }));
    // Each version is compared with the present text, so an older change would be blamed for a newer one.
    let mut explained = BTreeSet::new();
    newest.find_map(|PastVersion { source, text, age }| {
        let change = FileChange::new(&source.path, text, source.text());
        let is_run = |line: u32| {
            red.failing[0]
                .lines
                .get(&source.path)
                .into_iter()
                .chain(red.import_lines.get(&source.path))
                .any(|ran| ran.contains_key(&line))
        };
        let code = change.added_lines().filter(|(line, _)| {
            is_run(*line) && !source.tree.step_at(*line).is_some_and(|it| it.is(Kind::Docstring))
        });
        let (lines, code): (Vec<u32>, Vec<&str>) =
            code.map(|(line, text)| (line, text.split(" #").next().unwrap_or(text))).unzip();
        let line = *lines.first().filter(|_| explained.insert(&source.path))?;
        let old = values(&change.removed_lines().map(|(_, text)| text).collect::<Vec<_>>().join("\n"));
        let new: BTreeSet<String> = values(&code.join("\n")).difference(&old).cloned().collect();
        let commit = if let Age::Commit { id, .. } = age { Some(&**id) } else { None };
        let git = Git::open(backend.workspace());
        let (message, others) =
            git.as_ref().map(|git| git.change(commit, backend.snapshot())).unwrap_or_default();
        // A test that came with the change, or after it, is not behind it.
        let frame = failure.frames.iter().rfind(|frame| frame.file == file_of(&red.targets[0]))?;
        let failed = backend
            .snapshot()
            .source(&frame.file)
            .ok()?
            .text
            .lines()
            .nth(frame.line.checked_sub(1)? as usize)?
            .to_owned();
        let own = others.iter().find(|it| it.path == frame.file);
        let is_committed = |git: &Git| {
            git.content(&git.head(), &frame.file)
                .is_some_and(|it| String::from_utf8_lossy(&it).contains(&failed))
        };
        if own.is_some_and(|it| !it.before.contains(&failed))
            || (commit.is_some() && !git.as_ref().is_some_and(is_committed))
        {
            return None;
        }
        let tells = |text: &str| values(text).intersection(&new).next().is_some();
        let prose = change.added_lines().map(|(line, text)| {
            if lines.contains(&line) {
                text.split_once(" #").map_or("", |it| it.1)
            } else if is_prose(source, line, text) {
                text
            } else {
                ""
            }
        });
        let sign = if let Some(tests) = others.iter().find(|it| follows(it, red, &source.path, &lines)) {
            format!("updates other tests in {}, which pass", tests.path)
        } else if let Some(page) = others.iter().find(|it| {
            backend.snapshot().language_of(&it.path).is_none()
                && it.added_lines().any(|(_, text)| tells(text))
        }) {
            format!("states the new value in {}", page.path)
        } else if prose.into_iter().any(tells) {
            "states the new value in a comment".into()
        } else if tells(&message) {
            "states the new value in its message".into()
        } else if let Some(constant) = named_constant(&change, source, &message) {
            format!("names `{constant}` in its message")
        } else {
            says_it_was_wanted(&message).then(|| "says in its message that it was wanted".into())?
        };
        let which = commit.map_or("Your uncommitted change".into(), |id| format!("Commit {id}"));
        Some(Outdated {
            why: format!(
                "The test looks out of date. {which} alters {}:{line}, and also {sign}.",
                source.path
            ),
        })
    })
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty()).map(str::to_lowercase)
}

/// The constant whose value is all that changes in a file, if a word of its name is in the message.
fn named_constant<'s>(change: &FileChange, source: &'s Source, message: &str) -> Option<&'s str> {
    let constant = |(line, _): (u32, &str)| {
        let step = source.tree.step_at(line).filter(|it| it.enclosing(Kind::Function).is_none())?;
        let target = step.descendants().find(|it| it.is(Kind::Name) && it.is_target())?;
        change.replaces(line).then(|| target.text())
    };
    let constants: Vec<&str> = change.added_lines().map(constant).collect::<Option<_>>()?;
    let is_said = |word: String| {
        word.len() > 2 && words(message).any(|it| it.trim_end_matches('s') == word.trim_end_matches('s'))
    };
    constants.into_iter().find(|name| words(name).any(is_said))
}

fn says_it_was_wanted(message: &str) -> bool {
    const WORDS: [&str; 8] = [
        "asked",
        "requested",
        "agreed",
        "decided",
        "deliberate",
        "deliberately",
        "intentional",
        "intentionally",
    ];
    words(message).any(|word| WORDS.contains(&&*word))
        || ["on purpose", "no longer", "from now on"].iter().any(|it| message.to_lowercase().contains(it))
}

fn is_prose(source: &Source, line: u32, text: &str) -> bool {
    text.trim_start().starts_with('#') || source.tree.step_at(line).is_some_and(|it| it.is(Kind::Docstring))
}

/// Whether a change to a file of tests alters a line of one that passes, and that runs the changed source.
fn follows(change: &FileChange, red: &Red, source: &str, lines: &[u32]) -> bool {
    let is_a_constant =
        red.import_lines.get(source).is_some_and(|ran| lines.iter().any(|line| ran.contains_key(line)));
    let runs = |test: &Observed, file: &str, line: u32| {
        test.lines.get(file).is_some_and(|ran| ran.contains_key(&line))
    };
    let passing = red.others.iter().filter(|test| test.status == Status::Passed);
    let mut near = passing.filter(|test| {
        (is_a_constant && test.lines.contains_key(source))
            || lines.iter().any(|line| runs(test, source, *line))
    });
    let updated =
        change.added_lines().filter(|(line, text)| text.contains("assert") && change.replaces(*line));
    let updated: Vec<u32> = updated.map(|(line, _)| line).collect();
    is_test_file(&change.path) && near.any(|test| updated.iter().any(|line| runs(test, &change.path, *line)))
}

/// The numbers and the quoted strings, but for those that any text has. A share counts as its percentages too.
fn values(text: &str) -> BTreeSet<String> {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && !"._".contains(c))
        .map(|word| word.trim_end_matches('.'));
    let numbers = words
        .filter(|word| word.starts_with(|c: char| c.is_ascii_digit()))
        .filter_map(|word| word.parse::<f64>().ok());
    let spellings = |it: f64| {
        if it < 2.0 && it.fract() != 0.0 { vec![it, it * 100.0, (1.0 - it).abs() * 100.0] } else { vec![it] }
    };
    let numbers =
        numbers.filter(|it| ![0.0, 1.0].contains(it)).flat_map(spellings).map(|it| format!("{it:.4}"));
    let strings = text
        .lines()
        .flat_map(|line| line.split(['"', '\'', '`']).skip(1).step_by(2))
        .filter(|it| it.len() > 2);
    numbers.chain(strings.map(String::from)).collect()
}
