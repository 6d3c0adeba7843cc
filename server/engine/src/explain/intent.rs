//! Whether a change was meant. A slip changes one place and says nothing of it. A change that was meant shows again
//! in other tests, in prose, or in its commit's message.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use regreen_audit::{FileChange, is_test_file};
use regreen_backend::conventions::{is_a_document, is_a_server_error};
use regreen_core::{Observed, Status};
use regreen_search::whole_words;
use regreen_syntax::Kind;

use super::breakage::Breakage;
use super::nature::{Nature, Novelty};
use super::new_check::NewCheck;
use super::probe::Prober;

/// The beginnings of words by which a message claims that behaviour stays as it is.
const UPKEEP: &str = "refactor tidy clean simplif extract inline reformat lint restructur reorganis reorganiz \
    optimis optimiz speed faster perf dedup modernis moderniz rename rewrit readab cosmetic";
const UPKEEP_VERBS: [&str; 10] =
    ["name", "move", "factor", "split", "hoist", "document", "docs", "annotate", "explain", "style"];
/// A commit that begins so is meant to take something away.
const REMOVING: [&str; 6] = ["remove", "drop", "stop", "disable", "delete", "lift"];
const WANTED: &str = "asked requested agreed decided deliberate intentional";
const WANTED_PHRASES: [&str; 3] = ["on purpose", "no longer", "from now on"];
/// Words that any message may have.
const EMPTY_WORDS: &str = "the and for with from into that this when some more small minor change changes changed \
    update updates updated edit edits tweak tweaks adjust work wip code commit fix fixes misc stuff src lib app test tests";
const SHORTEST_STEM: usize = 4;

/// In the order of how surely the change was meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Intent {
    Slip,
    /// The user must choose between a patch and an update of the test.
    Unclear,
    /// The test is out of date, unless the search finds a slip within the change.
    Likely,
    Meant,
}

/// What surrounds the breaking parts of a change.
#[derive(Default)]
pub(super) struct Context {
    /// The code breaks down, which nobody means.
    pub crashes: bool,
    pub new_check: Option<NewCheck>,
    /// The code loads, and only the tests no longer fit it.
    only_tests_break: bool,
    test_is_newer: bool,
    explains_all: bool,
    /// What says outright that it was meant, and what suggests it. Each is a predicate.
    statement: Option<String>,
    updates_tests: Option<String>,
    message: Message,
    /// The change has nothing but the breaking parts.
    is_whole: bool,
    /// It only takes code out, and its message begins by saying so.
    is_a_stated_removal: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Message {
    /// There is none, or it says nothing.
    #[default]
    Empty,
    Upkeep,
    /// It describes a change, in words that the breaking code does not have.
    Unrelated,
    Related,
}

impl Context {
    pub fn of(prober: &Prober, breakage: &Breakage, novelty: &Novelty) -> Self {
        let message = breakage.message();
        let new: BTreeSet<String> = novelty.values.iter().flat_map(|it| spellings(it)).collect();
        let frames = Vec::from_iter(prober.red.failures().flat_map(|it| &it.frames));
        let only_tests_break = prober.red.fails_to_import
            && !frames.is_empty()
            && frames.iter().all(|it| prober.is_of_the_tests(&it.file));
        Self {
            only_tests_break,
            is_a_stated_removal: words(message).first().is_some_and(|it| REMOVING.contains(&&**it))
                && breakage.parts.iter().all(|it| it.new_text().len() < it.old_text().len()),
            crashes: (crashes(prober) && !only_tests_break)
                || (breakage.is_data(prober) && !prober.red.fails_on_an_assertion()),
            new_check: NewCheck::in_the_way(prober.red, breakage),
            test_is_newer: breakage.test_is_newer,
            explains_all: breakage.explains_all,
            statement: statement(breakage, novelty, &new),
            updates_tests: updated_tests(prober, breakage, &new),
            message: Message::of(message, breakage),
            is_whole: breakage.parts.iter().filter(|it| it.alters_code()).count() >= breakage.size,
        }
    }

    /// With the sign that shows it, as a predicate.
    pub fn intent(&self, novelty: &Novelty, is_data: bool) -> (Intent, Option<String>) {
        let nature = self.settled(novelty.nature);
        let is_plain = matches!(nature, Nature::Value | Nature::Wording);
        let surely = if is_plain { Intent::Meant } else { Intent::Likely };
        let says = |words: &str| Some(words.to_owned());
        let (intent, sign) = match self.message {
            _ if self.test_is_newer => (Intent::Slip, None),
            Message::Related | Message::Unrelated if self.only_tests_break => {
                (Intent::Likely, says("only the tests no longer fit"))
            }
            _ if nature == Nature::Slip => match self.message {
                _ if self.crashes || (is_data && novelty.is_a_typo()) => (Intent::Slip, None),
                _ if self.statement.is_some() => (Intent::Likely, self.statement.clone()),
                Message::Related if self.is_a_stated_removal && self.is_whole => {
                    (Intent::Likely, says("its message speaks of that"))
                }
                Message::Related | Message::Unrelated => (Intent::Unclear, None),
                _ if self.updates_tests.is_some() => (Intent::Unclear, None),
                Message::Empty | Message::Upkeep => (Intent::Slip, None),
            },
            _ if let Some(check) = self.new_check.as_ref().filter(|_| !self.crashes) => (
                if check.has_a_boundary { Intent::Likely } else { Intent::Meant },
                says("that check stops the test"),
            ),
            _ if self.crashes => (Intent::Unclear, None),
            _ if self.statement.is_some() => (surely, self.statement.clone()),
            _ if self.updates_tests.is_some() => (surely, self.updates_tests.clone()),
            Message::Upkeep if nature == Nature::Wording => (Intent::Unclear, None),
            Message::Upkeep => (Intent::Slip, None),
            Message::Related if self.is_whole || !is_data => (surely, says("its message speaks of that")),
            Message::Unrelated if self.is_whole => (surely, says("nothing else")),
            _ if nature == Nature::Wording && !is_data => {
                (Intent::Likely, says("new wording is seldom a slip"))
            }
            _ => (Intent::Unclear, None),
        };
        // Some target has another cause, and may still be repaired.
        (if self.explains_all { intent } else { intent.min(Intent::Unclear) }, sign)
    }

    fn settled(&self, nature: Nature) -> Nature {
        match nature {
            Nature::OffByOne
                if self.statement.is_some() || (self.is_whole && self.message == Message::Related) =>
            {
                Nature::Value
            }
            Nature::OffByOne => Nature::Slip,
            other => other,
        }
    }

    /// Where it is unclear, which of the two is the likelier.
    /// `is_in_a_rewrite` says that the hunk does more than the part which breaks the test.
    pub fn leans_to_intent(&self, nature: Nature, is_in_a_rewrite: bool) -> bool {
        let is_described = self.message != Message::Empty;
        let is_new = self.settled(nature) > Nature::Slip && (is_described || !is_in_a_rewrite);
        !self.crashes && (is_new || (self.is_whole && is_described && !is_in_a_rewrite))
    }
}

impl Message {
    fn of(message: &str, breakage: &Breakage) -> Self {
        let subject = words(message.lines().next().unwrap_or_default());
        if subject.iter().take(3).any(|word| UPKEEP.split(' ').any(|it| word.starts_with(it)))
            || subject.first().is_some_and(|it| UPKEEP_VERBS.contains(&&**it))
        {
            return Self::Upkeep;
        }
        let mut said = words(message);
        said.retain(|word| word.len() > 2 && !EMPTY_WORDS.split(' ').any(|it| it == word));
        let mut code = Vec::new();
        for part in breakage.parts.iter().filter(|it| !it.is_whole) {
            let step = part.file.new_tree().and_then(|it| it.step_at(part.new.start));
            code.extend(words(
                &[part.old_text(), part.new_text(), step.map(|it| it.symbol()).unwrap_or_default()].join(" "),
            ));
        }
        let is_alike = |a: &String, b: &String| {
            let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
            a.trim_end_matches('s') == b.trim_end_matches('s')
                || (shared >= SHORTEST_STEM && shared + 1 >= a.len().min(b.len()))
        };
        match said.len() {
            _ if subject.len() > 1 && said.iter().any(|word| code.iter().any(|it| is_alike(word, it))) => {
                Self::Related
            }
            0 | 1 => Self::Empty,
            _ => Self::Unrelated,
        }
    }
}

/// An error that leaves the project's code without having been raised there on purpose, or a hang.
pub(super) fn crashes(prober: &Prober) -> bool {
    let (red, test) = (prober.red, &prober.red.failing[0]);
    let last = test
        .failure
        .iter()
        .flat_map(|it| &it.frames)
        .rfind(|it| prober.snapshot().language_of(&it.file).is_some());
    let is_raised_by_accident = last.filter(|it| prober.sources.may_patch(&it.file)).is_some_and(|frame| {
        let Some(source) = prober.snapshot().parsed(&frame.file) else { return false };
        let is_in_a_test =
            |at: usize| source.tree.language().test_ranges(&source.tree).iter().any(|it| it.contains(&at));
        source.tree.step_at(frame.line).is_some_and(|it| !it.is(Kind::Raise) && !is_in_a_test(it.start()))
    });
    red.fails_to_import
        || test.status == Status::Unfinished
        || test.failure.as_ref().is_some_and(|it| is_a_server_error(it, &prober.text_of_the_tests()))
        || (!red.fails_on_an_assertion() && is_raised_by_accident)
}

fn statement(breakage: &Breakage, novelty: &Novelty, new: &BTreeSet<String>) -> Option<String> {
    let message = breakage.message();
    let is_named = |(_, value): &(String, String)| {
        value.len() > SHORTEST_STEM && whole_words(message, value).next().is_some()
    };
    let tells = |text: &str| values_in(text).intersection(new).next().is_some();
    let page =
        breakage.files.iter().find(|it| is_a_document(&it.path) && it.added_lines().any(|(_, it)| tells(it)));
    let is_wanted = words(message).iter().any(|word| WANTED.split(' ').any(|it| word.starts_with(it)))
        || WANTED_PHRASES.iter().any(|it| message.to_lowercase().contains(it));
    if let Some(page) = page {
        Some(format!("states the new value in {}", page.path))
    } else if breakage.culprit_files().into_iter().any(|it| new_prose(it).iter().any(|it| tells(it))) {
        Some("states the new value in a comment".into())
    } else if tells(message) || novelty.replacements.iter().any(is_named) {
        Some("states the new value in its message".into())
    } else {
        is_wanted.then(|| "says in its message that it was wanted".into())
    }
}

/// The comments and docstrings on the lines that a change adds.
fn new_prose(file: &FileChange) -> Vec<&str> {
    let Some(tree) = file.new_tree() else { return Vec::new() };
    let prose = |(line, text)| {
        let text: &str = text;
        if tree.step_at(line).is_some_and(|it| it.is(Kind::Docstring)) {
            return Some(text);
        }
        let start = tree.line_range(line).start;
        let is_a_comment = |at: &usize| {
            !matches!(tree.covering(start + at..start + at + 1).kind(), Kind::Text | Kind::Operator)
        };
        let marks = ["# ", "// ", "/* "].into_iter().filter_map(|it| text.find(it));
        marks.filter(is_a_comment).min().map(|at| &text[at..])
    };
    file.added_lines().filter_map(prose).collect()
}

/// Whether the change also rewrites a line of another test, which states a new value or runs the breaking code.
fn updated_tests(prober: &Prober, breakage: &Breakage, new: &BTreeSet<String>) -> Option<String> {
    let runs = |test: &Observed, file: &str, line: u32| {
        test.lines.get(file).is_some_and(|it| it.contains_key(&line))
    };
    let is_near = |test: &&Observed| {
        let meets = |it: &super::breakage::Part| {
            let is_a_constant = it.lines().any(|line| {
                prober.red.import_lines.get(&it.file.path).is_some_and(|ran| ran.contains_key(&line))
            });
            it.lines().any(|line| runs(test, &it.file.path, line))
                || (is_a_constant && test.lines.contains_key(&it.file.path))
        };
        test.status == Status::Passed && breakage.parts.iter().any(meets)
    };
    let near: Vec<&Observed> = prober.red.others.iter().filter(is_near).collect();
    let follows = |file: &&std::sync::Arc<FileChange>| {
        let mut rewritten = file.added_lines().filter(|(line, _)| file.replaces(*line));
        rewritten.any(|(line, text)| {
            let is_a_check = ["assert", "expect"].iter().any(|it| text.contains(it));
            values_in(text).intersection(new).next().is_some()
                || (is_a_check && near.iter().any(|test| runs(test, &file.path, line)))
        })
    };
    let tests = breakage.files.iter().filter(|it| is_test_file(&it.path)).find(follows)?;
    Some(format!("updates other tests in {}", tests.path))
}

/// In lower case, with names taken apart.
fn words(text: &str) -> Vec<String> {
    text.to_snake_case()
        .split(|c: char| !c.is_alphabetic())
        .filter(|it| !it.is_empty())
        .map(String::from)
        .collect()
}

/// The numbers and the quoted strings in a text.
fn values_in(text: &str) -> BTreeSet<String> {
    let numbers =
        super::facts::words(text).into_iter().filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    let strings = text.lines().flat_map(|line| line.split(['"', '\'', '`']).skip(1).step_by(2));
    numbers.map(|it| it.trim_end_matches('.')).chain(strings).flat_map(spellings).collect()
}

/// None for a value that any text has. A share counts as its percentages too.
fn spellings(value: &str) -> Vec<String> {
    let numbers = match value.parse::<f64>() {
        Ok(0.0 | 1.0) => Vec::new(),
        Ok(share) if share < 2.0 && share.fract() != 0.0 => {
            vec![share, share * 100.0, (1.0 - share).abs() * 100.0]
        }
        Ok(number) => vec![number],
        Err(_) => return Vec::from_iter((value.len() > 2).then(|| value.to_owned())),
    };
    numbers.into_iter().map(|it| format!("{it:.4}")).collect()
}
