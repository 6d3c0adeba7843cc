//! A possible patch.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use regreen_core::words_in;
use regreen_syntax::{Edit, apply};

use crate::Source;

#[derive(Clone)]
pub struct Candidate {
    pub files: Vec<FileEdits>,
    /// Suspicion times the edit's prior: how likely it is to be the intended fix, before any test has run.
    pub score: f32,
    pub family: Family,
    /// It could pass by steering the tests round code that they should run, so it must keep their coverage.
    pub speculative: bool,
    /// Set when it only restores text that the file had before.
    pub undoes: Option<Age>,
}

#[derive(Clone)]
pub struct FileEdits {
    pub source: Arc<Source>,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    Template(&'static str),
    Synthesis,
    History,
    /// One edit at several like places.
    Siblings,
    /// A second edit on top of one that made progress.
    TwoEdits,
    Model,
    Agent,
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Self::Template(name) => name,
            Self::Synthesis => "synthesis",
            Self::History => "history",
            Self::Siblings => "siblings",
            Self::TwoEdits => "two_edits",
            Self::Model => "model",
            Self::Agent => "agent",
        }
    }
}

impl Candidate {
    pub(crate) fn new(source: &Arc<Source>, edits: Vec<Edit>, score: f32, family: Family) -> Self {
        let files = vec![FileEdits { source: Arc::clone(source), edits }];
        Self { files, score, family, speculative: false, undoes: None }
    }

    /// One that no search has scored.
    pub fn of_files(files: Vec<FileEdits>, family: Family) -> Self {
        Self { files, score: 0.0, family, speculative: false, undoes: None }
    }

    /// The same for any two candidates that give the same text.
    pub fn identity(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for file in &self.files {
            (&file.source.path, file.as_one_edit()).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// How many bytes it removes and adds.
    pub fn size(&self) -> usize {
        let edits =
            self.files.iter().flat_map(|file| file.edits.iter().map(|e| e.trimmed(file.source.text())));
        edits.map(|edit| edit.range.len() + edit.text.len()).sum()
    }

    /// The text that it restores worked a short while ago.
    pub fn undoes_a_recent_edit(&self) -> bool {
        self.undoes.as_ref().is_some_and(|age| !matches!(age, Age::Commit { .. }))
    }

    /// Whether the other repeats the same edit in all its places, and in more.
    pub fn is_repeated_further_by(&self, other: &Self) -> bool {
        let ([own], [wider]) = (&self.files[..], &other.files[..]) else { return false };
        other.family == Family::Siblings
            && own.source.path == wider.source.path
            && own.edits.len() < wider.edits.len()
            && own.edits.iter().all(|it| wider.edits.contains(it))
    }

    /// Whether it takes whole words out and puts nothing in.
    pub fn only_removes(&self) -> bool {
        let words = |text: &str| words_in(text).count();
        self.files.iter().all(|file| {
            let old = file.source.text();
            file.edits.iter().all(|edit| edit.trimmed(old).text.is_empty())
                && words(&file.new_text()) < words(old)
        })
    }

    pub(crate) fn is_usable(&self) -> bool {
        self.files.iter().all(|file| {
            let change = file.as_one_edit();
            file.edits.iter().all(|edit| file.source.permits(edit))
                && change.range.len() + change.text.len() > 0
        })
    }
}

impl FileEdits {
    pub fn new_text(&self) -> String {
        apply(self.source.text(), &self.edits)
    }

    /// From the first changed byte to the last.
    pub fn span(&self) -> Range<usize> {
        self.edits.first().map_or(0, |e| e.range.start)..self.edits.last().map_or(0, |e| e.range.end)
    }

    fn as_one_edit(&self) -> Edit {
        let (tree, span) = (&self.source.tree, self.span());
        let lines =
            tree.line_range(tree.line_of(span.start)).start..tree.line_range(tree.line_of(span.end) + 1).end;
        let edits: Vec<Edit> = self.edits.iter().map(|edit| edit.within(lines.start)).collect();
        Edit::replace(lines.clone(), apply(&tree.text()[lines], &edits)).trimmed(tree.text())
    }
}

/// Which change replaced an earlier version of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Age {
    Unsaved,
    Uncommitted,
    /// `depth` counts the commits since.
    Commit {
        id: Arc<str>,
        depth: u32,
    },
    /// Any change since the test last passed.
    SinceGreen,
}
