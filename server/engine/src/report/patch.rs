//! A verified patch: its edits, and its diff.

use std::collections::HashSet;
use std::path::Path;

use regreen_audit::{FileChange, Gate};
use regreen_backend::Backend;
use regreen_core::secrets::holds_a_secret;
use regreen_core::{Error, Result, digest};
use regreen_memory::{Applied, KeptPatch};
use regreen_search::{Candidate, Family};
use regreen_syntax::{Edit, Encoding, apply};
use similar::TextDiff;

use super::radius::BlastRadius;
use super::splices::{changed_file, kept_file};
use crate::engines::Engine;

#[derive(Clone, Debug)]
pub struct Patch {
    pub summary: String,
    pub engine: Engine,
    /// The model or agent.
    pub author: Option<String>,
    /// How many independent candidates behave like it, itself included.
    pub votes: usize,
    /// How many of its author's changes no gate needed.
    pub left_out: usize,
    /// The template or other family of the search that made it.
    pub family: &'static str,
    /// It only restores text that the file had before.
    pub undoes_an_edit: bool,
    /// The whole suite has not spoken yet.
    pub is_provisional: bool,
    pub files: Vec<FilePatch>,
    pub gates: Vec<Gate>,
    pub blast_radius: BlastRadius,
    /// Set for a guess: why it may be wrong, in one sentence.
    pub doubt: Option<String>,
    /// The files that its verdict rests on most, each with its digest.
    grounds: Vec<(String, String)>,
    fingerprint: String,
}

#[derive(Clone, Debug)]
pub struct FilePatch {
    pub path: String,
    /// The text that was verified, before the edits.
    pub before: String,
    pub edits: Vec<Edit>,
    pub is_new: bool,
    encoding: Encoding,
}

impl Patch {
    /// How the gate `suite` heads its list of such tests.
    pub(crate) const ALREADY_RED: &str = "red with and without the patch";

    pub(crate) fn new(
        backend: &dyn Backend,
        candidate: &Candidate,
        gates: Vec<Gate>,
        blast_radius: BlastRadius,
    ) -> Result<Self> {
        let file = |file: &regreen_search::FileEdits| {
            let (path, before) = (file.source.path.clone(), file.source.text().to_owned());
            Ok(FilePatch {
                encoding: backend.snapshot().encoding(&path)?,
                is_new: backend.snapshot().has_room_for(&path),
                path,
                before,
                edits: file.edits.clone(),
            })
        };
        let files = candidate.files.iter().map(file).collect::<Result<_>>()?;
        let (summary, family) = (candidate.summary(), candidate.family.name());
        let engine = match candidate.family {
            Family::Model => Engine::Model,
            Family::Agent => Engine::Agent,
            _ => Engine::Search,
        };
        Ok(Self {
            summary,
            engine,
            author: None,
            votes: 1,
            left_out: 0,
            family,
            undoes_an_edit: candidate.undoes.is_some(),
            is_provisional: false,
            files,
            gates,
            blast_radius,
            doubt: None,
            grounds: Vec::new(),
            fingerprint: fingerprint(candidate),
        })
    }

    pub(crate) fn with_doubt(self, doubt: Option<String>) -> Self {
        Self { doubt, ..self }
    }

    /// It is not written once one of these files has changed.
    pub(crate) fn rest_on(&mut self, backend: &dyn Backend, paths: &[String]) {
        let saved = paths.iter().filter(|path| !backend.workspace().buffers.contains_key(*path));
        self.grounds = saved
            .filter_map(|path| Some((path.clone(), digest(&backend.snapshot().content(path)?))))
            .collect();
    }

    /// `next` was made on the text that this patch leaves. The gates have not seen the result.
    pub(crate) fn followed_by(mut self, next: Self) -> Self {
        for file in next.files {
            match self.files.iter_mut().find(|it| it.path == file.path) {
                Some(first) => first.edits = vec![Edit::replace(0..first.before.len(), file.after())],
                None => self.files.push(file),
            }
        }
        self.blast_radius.affected.extend(next.blast_radius.affected);
        self.blast_radius.affected.sort_by_key(|it| it.distance);
        let mut seen = HashSet::new();
        self.blast_radius.affected.retain(|it| seen.insert((it.file.clone(), it.symbol.clone())));
        Self {
            summary: format!("{}; {}", self.summary, next.summary),
            engine: if self.author.is_some() { self.engine } else { next.engine },
            author: self.author.or(next.author),
            votes: self.votes.min(next.votes),
            gates: Vec::new(),
            doubt: self.doubt.or(next.doubt),
            fingerprint: regreen_core::digest_texts([&*self.fingerprint, &*next.fingerprint]),
            ..self
        }
    }

    /// Whether a saved file that its verdict rests on has changed since.
    pub fn has_lost_its_grounds(&self, root: &Path) -> bool {
        changed_file(root, &self.grounds).is_some()
    }

    /// The lines that it removes and adds, each with its sign.
    pub fn changed_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for file in &self.files {
            let diff = file.diff(0);
            lines.extend(diff.lines().skip(2).filter(|it| it.starts_with(['+', '-'])).map(String::from));
        }
        lines
    }

    /// The file and the line where it begins.
    pub fn place(&self) -> Option<(&str, usize)> {
        let file = self.files.first()?;
        let after = file.after();
        Some((
            &file.path,
            1 + file.before.lines().zip(after.lines()).take_while(|(old, new)| old == new).count(),
        ))
    }

    /// What the gate `suite` saw.
    pub fn suite(&self) -> &str {
        self.gates.iter().find(|gate| gate.name == "suite").map_or("", |gate| &gate.detail)
    }

    /// Whether a test is red with it, as that test was before.
    pub fn leaves_a_test_red(&self) -> bool {
        self.suite().contains(Self::ALREADY_RED)
    }

    pub(crate) fn kept(&self) -> KeptPatch {
        KeptPatch {
            summary: self.summary.clone(),
            diff: self.diff(),
            family: self.family.into(),
            fingerprint: self.fingerprint.clone(),
            doubt: self.doubt.clone(),
            files: self.applied().iter().flatten().map(kept_file).collect(),
            grounds: self.grounds.clone(),
        }
    }

    /// A unified diff that `git apply` takes.
    pub fn diff(&self) -> String {
        self.diff_with_context(3)
    }

    pub(crate) fn diff_with_context(&self, lines: usize) -> String {
        self.files.iter().map(|it| it.diff(lines)).collect()
    }

    pub(crate) fn applied(&self) -> Result<Vec<Applied>> {
        self.files.iter().map(FilePatch::applied).collect()
    }
}

/// The same for the same change to the same lines of a function, wherever that has moved. The history keeps it.
pub(crate) fn fingerprint(candidate: &Candidate) -> String {
    let of_file = |file: &regreen_search::FileEdits| {
        let (change, start) =
            (FileChange::new(&file.source.path, file.source.text(), &file.new_text()), file.span().start);
        let line = file.source.tree.line_range(file.source.tree.line_of(start));
        let symbol = file
            .source
            .tree
            .covering(line.end.saturating_sub(2).max(line.start)..line.end.saturating_sub(2).max(line.start))
            .symbol();
        let code = |lines: Vec<(u32, &str)>| {
            lines.into_iter().flat_map(|(_, line)| line.split_whitespace()).collect::<String>()
        };
        [
            change.path.clone(),
            symbol,
            code(change.removed_lines().collect()),
            code(change.added_lines().collect()),
        ]
    };
    regreen_core::digest_texts(
        candidate.files.iter().flat_map(of_file).collect::<Vec<_>>().iter().map(String::as_str),
    )
}

impl FilePatch {
    /// As it is stored on disk, before and after.
    pub(crate) fn applied(&self) -> Result<Applied> {
        let encoded =
            |text: &str| self.encoding.encode(text).map_err(|error| self.refuse(&error.to_string()));
        let before = (!self.is_new).then(|| encoded(&self.before)).transpose()?;
        Ok(Applied { path: self.path.clone(), before, after: encoded(&self.after())? })
    }

    pub fn after(&self) -> String {
        apply(&self.before, &self.edits)
    }

    fn diff(&self, context: usize) -> String {
        let after = self.after();
        let lines = TextDiff::from_lines(&self.before, &after);
        // Git needs a tab to see where a name with spaces ends.
        let name =
            |side: &str| format!("{side}/{}{}", self.path, if self.path.contains(' ') { "\t" } else { "" });
        let old = if self.is_new { "/dev/null".into() } else { name("a") };
        let with_context =
            |radius| lines.unified_diff().context_radius(radius).header(&old, &name("b")).to_string();
        // A diff is UTF-8, so in another encoding only its ASCII lines match the file. Nor does a redacted line.
        let fitting = (1..=context)
            .rev()
            .map(with_context)
            .find(|diff| (self.encoding == Encoding::UTF8 || diff.is_ascii()) && !holds_a_secret(diff));
        fitting.unwrap_or_else(|| with_context(context))
    }

    fn refuse(&self, problem: &str) -> Error {
        Error::Source { path: self.path.clone(), problem: problem.into() }
    }
}
