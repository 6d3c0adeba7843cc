//! A change, and the parts of it that turn the targets red.

use std::ops::Range;
use std::sync::Arc;

use regreen_audit::{FileChange, is_manifest};
use regreen_backend::conventions::is_an_import;
use regreen_core::secrets::shortened;
use regreen_core::{Observed, Status, file_of, folder_of, ran_any};
use regreen_graph::Kind as Defined;
use regreen_search::{Age, joined_words, tokens, whole_words};
use regreen_syntax::{Kind, Node};
use regreen_workspace::{Revision, Snapshot, Step};

use super::probe::Prober;
use crate::reproduce::Red;

const LONGEST_QUOTE: usize = 60;
const LONGEST_SUBJECT: usize = 72;

#[derive(Clone)]
pub(super) struct Breakage {
    pub step: Step,
    /// Each file that the step alters, documents too. One that is no text has no lines.
    pub files: Vec<Arc<FileChange>>,
    pub parts: Vec<Part>,
    /// How many parts the step has outside tests and documents.
    pub size: usize,
    /// The failing test came with the change or after it, so it is not behind it.
    pub test_is_newer: bool,
    /// A run has shown that the first target passes before the change.
    pub was_green: bool,
    /// Every target passed before the change.
    pub explains_all: bool,
    /// Some target also needs a change to the tests or their data taken back, which is not among the parts.
    pub is_partly_in_the_tests: bool,
}

/// A hunk, or a file that cannot be taken apart.
#[derive(Clone)]
pub(super) struct Part {
    pub file: Arc<FileChange>,
    /// Lines, counted from 1.
    pub old: Range<u32>,
    pub new: Range<u32>,
    /// Where `new` begins today.
    pub line: u32,
    pub is_whole: bool,
    /// The failing tests may have run it.
    pub is_run: bool,
    /// From 0, for a line that they were seen to run, to 3, for a file far from them.
    pub distance: u8,
    pub is_a_test: bool,
}

impl Breakage {
    /// With every part that the targets could notice.
    pub fn of(mut step: Step, prober: &Prober) -> Self {
        let snapshot = prober.snapshot();
        let test_is_newer = !prober.has_the_test(&step.before);
        if test_is_newer {
            let own = prober.files_of_the_targets();
            let holds_code = |path: &str| prober.sources.may_patch(path);
            step.paths.retain(|path| !own.contains(path) || holds_code(path));
            step.after = prober.with_the_test(&step.after);
        }
        let (mut files, mut parts) = (Vec::new(), Vec::new());
        for path in &step.paths {
            let [before, after] = [&step.before, &step.after].map(|it| it.text(path, snapshot));
            let is_whole = before.is_none() || after.is_none() || is_manifest(path);
            let file =
                Arc::new(FileChange::new(path, &before.unwrap_or_default(), &after.unwrap_or_default()));
            if prober.could_read(path) {
                parts.extend(parts_of(&file, is_whole, prober));
            }
            files.push(file);
        }
        let size = parts.iter().filter(|it| !it.is_a_test && it.alters_code()).count();
        Self {
            step,
            files,
            parts,
            size,
            test_is_newer,
            was_green: false,
            explains_all: true,
            is_partly_in_the_tests: false,
        }
    }

    /// Whether it alters the tests' helpers or data, which could be the cause as well.
    pub fn alters_the_tests_support(&self) -> bool {
        self.parts.iter().any(|it| it.is_a_test && it.is_run)
    }

    pub fn lies_in_the_tests(&self) -> bool {
        self.parts.iter().all(|it| it.is_a_test)
    }

    pub fn is_data(&self, prober: &Prober) -> bool {
        self.parts.iter().all(|it| prober.snapshot().language_of(&it.file.path).is_none())
    }

    /// The state after the change, but for these parts.
    pub fn without(&self, parts: &[Part], snapshot: &Snapshot) -> Revision {
        let content = |part: &Part| {
            let path = &part.file.path;
            let text = (!part.is_whole).then(|| text_without(&part.file, parts));
            match text.and_then(|text| snapshot.change(path, &text).ok()) {
                Some(change) => (change.path, Some(change.content.into())),
                None => (path.clone(), self.step.before.content(path, snapshot)),
            }
        };
        self.step.after.with(parts.iter().map(content))
    }

    /// Each once, in the order of the parts.
    pub fn culprit_files(&self) -> Vec<&Arc<FileChange>> {
        let mut files: Vec<&Arc<FileChange>> = Vec::new();
        for part in &self.parts {
            if files.iter().all(|it| it.path != part.file.path) {
                files.push(&part.file);
            }
        }
        files
    }

    /// Empty for a change that is not committed.
    pub fn message(&self) -> &str {
        self.step.commit.as_ref().map_or("", |it| &it.message)
    }

    pub fn age(&self) -> Age {
        let commit = self.step.commit.as_ref();
        commit.map_or(Age::Uncommitted, |it| Age::Commit { id: it.short_id().into(), depth: 0 })
    }
}

/// The subject of a sentence about a step.
pub(super) fn named(step: &Step) -> String {
    match &step.commit {
        Some(commit) => {
            format!("Commit {} (“{}”)", commit.short_id(), cut_at_a_word(commit.subject(), LONGEST_SUBJECT))
        }
        None => "Your uncommitted change".into(),
    }
}

fn cut_at_a_word(text: &str, most: usize) -> String {
    let start = shortened(text, most);
    if text.chars().count() <= most {
        return start;
    }
    let whole = start.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
    format!("{}…", if whole.is_empty() { &start } else { whole.trim_end() })
}

/// A file's text after its change, but for those of the parts that lie in it.
pub(super) fn text_without(file: &FileChange, parts: &[Part]) -> String {
    let mut own: Vec<&Part> = parts.iter().filter(|it| it.file.path == file.path).collect();
    own.sort_by_key(|it| std::cmp::Reverse(it.new.start));
    let mut lines: Vec<&str> = file.after.lines().collect();
    for part in own {
        lines.splice(
            part.new.start as usize - 1..part.new.end as usize - 1,
            lines_of(&file.before, &part.old),
        );
    }
    let ending = if file.after.ends_with('\n') || file.after.is_empty() { "\n" } else { "" };
    lines.join("\n") + ending
}

impl Part {
    pub fn old_text(&self) -> String {
        Vec::from_iter(lines_of(&self.file.before, &self.old)).join("\n")
    }

    pub fn new_text(&self) -> String {
        Vec::from_iter(lines_of(&self.file.after, &self.new)).join("\n")
    }

    /// Today's lines. Where it only removes some, the one after them.
    pub fn lines(&self) -> Range<u32> {
        self.line..self.line + (self.new.len() as u32).max(1)
    }

    /// How many passing tests run the line of it that the failing ones have most to themselves.
    pub fn runs_among_the_green(&self, red: &Red) -> usize {
        let runs = |test: &Observed, line: u32| ran_any(&test.lines, &self.file.path, &(line..=line));
        let green =
            |line: u32| red.others.iter().filter(|it| it.status == Status::Passed && runs(it, line)).count();
        let own = self.lines().filter(|line| red.failing.iter().any(|it| runs(it, *line)));
        own.map(green).min().unwrap_or(usize::MAX)
    }

    /// Whether it alters more than comments, imports and layout.
    pub fn alters_code(&self) -> bool {
        let code = |tree: Option<&regreen_syntax::Tree>, lines: &Range<u32>| {
            let (tree, gist) = tree.map(|it| (it, it.language().gist(it)))?;
            let is_code = |line: &u32| {
                let start = tree.line_range(*line).start;
                let imports = |it: Node| {
                    it.range().contains(&start) && is_an_import(it.text().lines().next().unwrap_or_default())
                };
                !tree.step_at(*line).is_some_and(|it| matches!(it.kind(), Kind::Import | Kind::Docstring))
                    && !tree.root().children().any(imports)
            };
            Some(String::from_iter(
                lines.clone().filter(is_code).filter_map(|it| gist.get(it as usize - 1).cloned()),
            ))
        };
        let (old, new) = (code(self.file.old_tree(), &self.old), code(self.file.new_tree(), &self.new));
        old.is_none() || old != new
    }

    /// What it does and where, as the predicate of a sentence.
    pub fn describe(&self) -> String {
        let (old, new) = (self.old_text(), self.new_text());
        let is_a_rewrite = !self.old.is_empty() && !self.new.is_empty();
        let (old, new) = if is_a_rewrite { joined_words(&old, &new) } else { (&*old, &*new) };
        let quote = |code: &str| {
            let flat = Vec::from_iter(code.split_whitespace()).join(" ");
            format!("`{}`", cut_at_a_word(&flat, LONGEST_QUOTE))
        };
        let place = format!("{}:{}", self.file.path, self.line);
        match (old.trim().is_empty(), new.trim().is_empty()) {
            _ if self.is_whole && self.file.after.is_empty() && !self.file.before.is_empty() => {
                format!("removes {}", self.file.path)
            }
            (true, true) => format!("alters {place}"),
            (true, false) => format!("adds {} at {place}", quote(new)),
            (false, true) => format!("removes {} at {place}", quote(old)),
            (false, false) => format!("changes {} to {} at {place}", quote(old), quote(new)),
        }
    }
}

pub(super) fn lines_of<'t>(text: &'t str, lines: &Range<u32>) -> impl Iterator<Item = &'t str> + use<'t> {
    text.lines().skip(lines.start as usize - 1).take(lines.len())
}

fn parts_of(file: &Arc<FileChange>, is_whole: bool, prober: &Prober) -> Vec<Part> {
    let (red, path) = (prober.red, &file.path);
    let today = Revision::default().text(path, prober.snapshot()).unwrap_or_default();
    let since = FileChange::new(path, &file.after, &today);
    let all = |text: &str| 1..text.lines().count() as u32 + 1;
    let hunks = if is_whole { vec![(all(&file.before), all(&file.after))] } else { file.hunks().to_vec() };
    let inline_tests = file.new_tree().filter(|it| it.language().keeps_tests_in_the_source());
    let inline_tests = inline_tests.map(|tree| (tree, tree.language().test_ranges(tree)));
    let has_coverage = red.failing.iter().any(|it| !it.lines.is_empty());

    let is_involved = prober.is_involved(path);
    let is_beside = [file_of(&red.targets[0]), folder_of(file_of(&red.targets[0]))]
        .iter()
        .any(|it| it.trim_start_matches("./") == folder_of(path));

    // What does not build has no coverage, but the compiler names a definition.
    let error = red.failures().next().filter(|_| red.fails_to_import).map_or("", |it| &it.message);
    let is_defined_here = |word: &&str| {
        let (index, sites) = (prober.project.index(), prober.project.index().graph.definitions(word));
        sites.iter().any(|it| it.kind != Defined::Parameter && index.relative(it.symbol.file()) == Some(path))
    };
    let names_of_the_error = Vec::from_iter(tokens(error).into_iter().filter(is_defined_here));

    let part = |(old, new): (Range<u32>, Range<u32>)| {
        let (line, step) =
            (since.line_after(new.start), file.new_tree().and_then(|it| it.step_at(new.start)));
        // Coverage has the first line of a statement, and none of what is compiled or loaded.
        let first = since.line_after(step.map_or(new.start, |it| it.line()));
        let lines = first.min(line).saturating_sub(u32::from(new.is_empty()))..=since.line_after(new.end);
        let is_covered = red.failing.iter().any(|it| ran_any(&it.lines, path, &lines));
        let is_run = is_covered
            || !has_coverage
            || ran_any(&red.import_lines, path, &lines)
            || step.is_none_or(|it| {
                !it.ancestors().any(|it| matches!(it.kind(), Kind::Function | Kind::Lambda))
            });
        let is_named = names_of_the_error.iter().any(|name| {
            let holds = |line: &str| whole_words(line, name).next().is_some();
            lines_of(&file.before, &old).chain(lines_of(&file.after, &new)).any(holds)
        });
        let distance =
            [is_covered || is_named, is_involved, is_beside].iter().position(|it| *it).unwrap_or(3) as u8;
        let is_inline = inline_tests.as_ref().is_some_and(|(tree, ranges)| {
            !is_whole && ranges.iter().any(|it| it.contains(&tree.line_range(new.start).start))
        });
        let is_a_test = prober.is_of_the_tests(path) || is_inline;
        let line = line.min(today.lines().count() as u32).max(1);
        Part { file: Arc::clone(file), old, new, line, is_whole, is_run, distance, is_a_test }
    };
    hunks.into_iter().map(part).collect()
}
