//! What is known of a patch without running it: how likely it was, and how far the code that it changes can be trusted.

use std::ops::RangeInclusive;

use regreen_audit::FileChange;
use regreen_backend::conventions::ASSERTION;
use regreen_core::{Observed, Status, file_of, function_of, ran_any};
use regreen_search::{Age, Candidate, Family, FileEdits, Manner};
use regreen_syntax::{Edit, Kind};
use regreen_workspace::Git;

use crate::diagnosis::Diagnosis;
use crate::explain::Finding;

/// The score of a first suspect that only failing tests run.
const USUAL_SUSPICION: f32 = 0.55;
/// How much less likely a person is to leave a variable unread, or an operation pointless.
const SMELL: f32 = 0.3;
/// Taking out the code that crashes always ends the crash, so that it passes says little.
const SILENCING: f32 = 0.15;
/// A file that so many passing tests run is in service, even where none of them runs the edited statement.
const TESTS_OF_A_FILE_IN_SERVICE: usize = 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Circumstances {
    /// How likely the search held the edit before any test had run.
    pub prior: f32,
    /// A model or an agent has written it, so it may do anything.
    pub is_free_form: bool,
    pub has_few_suspects: bool,
    pub manner: Manner,
    pub only_removes: bool,
    /// It puts a parameter or a variable to use that nothing read, or ends a pointless operation.
    pub mends_a_smell: bool,
    /// It only edits lines that the user has just changed.
    pub is_in_a_fresh_edit: bool,
    /// Other tests vouch for the old code, so its results are right wherever the failure does not reach.
    pub old_code_is_trusted: bool,
    /// The failing tests are not committed and the code has a history, so the fault is no recent slip.
    pub test_is_newer: bool,
    /// The targets end in an error that nobody raised on purpose, or do not end.
    pub targets_crash: bool,
    /// Each function that it edits was under way when a target failed.
    pub is_on_the_stack: bool,
    pub targets: usize,
}

impl Circumstances {
    pub fn of(candidate: &Candidate, diagnosis: &Diagnosis) -> Self {
        // An edit that came with its test has broken nothing, so one example says little about what is wrong in it.
        let came_with_the_test = diagnosis.cause.finding.as_ref().is_some_and(Finding::is_only_suspected);
        let is_in_a_fresh_edit =
            !came_with_the_test && candidate.files.iter().all(|file| is_fresh(file, diagnosis));
        let (suspects, has_few_suspects) = (&diagnosis.suspects.ranked, diagnosis.suspects.are_few());
        // One of a few suspects holds the fault, however little the tests single it out.
        let first = suspects.first().filter(|_| has_few_suspects).map(|it| it.suspect.score);
        let suspicion = first.map_or(1.0, |score| (USUAL_SUSPICION / score).max(1.0));
        let (smells, targets_crash) =
            (candidate.added_smells(), diagnosis.red.failing.iter().all(|test| crashes(test, diagnosis)));
        let (test_is_newer, only_removes) = (test_is_newer(candidate, diagnosis), candidate.only_removes());
        let oddness = if smells > 0 { SMELL } else { 1.0 }
            * if targets_crash && only_removes { SILENCING } else { 1.0 };
        Self {
            prior: candidate.score * suspicion * oddness,
            is_free_form: matches!(candidate.family, Family::Model | Family::Agent),
            has_few_suspects,
            manner: candidate.manner(),
            only_removes,
            mends_a_smell: smells < 0,
            is_in_a_fresh_edit,
            old_code_is_trusted: test_is_newer
                || (!is_in_a_fresh_edit
                    && candidate.files.iter().any(|file| is_vouched_for(file, diagnosis))),
            test_is_newer,
            targets_crash,
            is_on_the_stack: candidate.files.iter().all(|file| is_on_the_stack(file, diagnosis)),
            targets: diagnosis.red.targets.len(),
        }
    }
}

fn lines_of(edit: &Edit, file: &FileEdits) -> RangeInclusive<u32> {
    let tree = &file.source.tree;
    let range = edit.trimmed(tree.text()).range;
    tree.line_of(range.start)..=tree.line_of(range.end)
}

fn is_on_the_stack(file: &FileEdits, diagnosis: &Diagnosis) -> bool {
    let frames = diagnosis.red.failures().flat_map(|it| &it.frames).filter(|it| it.file == file.source.path);
    let lines = Vec::from_iter(frames.map(|it| it.line));
    file.edits.iter().all(|edit| {
        let function = file.source.tree.covering(edit.range.clone()).outermost_function();
        function.is_some_and(|it| lines.iter().any(|line| (it.line()..=it.last_line()).contains(line)))
    })
}

fn is_fresh(file: &FileEdits, diagnosis: &Diagnosis) -> bool {
    let versions = diagnosis.suspects.past.versions.iter();
    let recent =
        versions.filter(|it| it.source.path == file.source.path && !matches!(it.age, Age::Commit { .. }));
    let mut added = Vec::new();
    for version in recent {
        let change = FileChange::new(&file.source.path, &version.text, file.source.text());
        added.extend(change.added_lines().map(|(line, _)| line));
    }
    file.edits.iter().all(|edit| lines_of(edit, file).any(|line| added.contains(&line)))
}

/// Whether a patch takes back only a part of a committed line, for a test that is newer than that commit. The
/// revisions before it may pass such a test just because they lack what the commit was made for.
pub(crate) fn picks_at_a_commit(candidate: &Candidate, diagnosis: &Diagnosis) -> bool {
    let restores_lines = |file: &FileEdits| {
        let change = FileChange::new(&file.source.path, file.source.text(), &file.new_text());
        let mut versions =
            diagnosis.suspects.past.versions.iter().filter(|it| it.source.path == file.source.path);
        versions.any(|old| change.added_lines().all(|(_, line)| old.text.contains(line.trim())))
    };
    matches!(candidate.undoes, Some(Age::Commit { .. }))
        && !candidate.files.iter().all(restores_lines)
        && test_is_newer(candidate, diagnosis)
}

fn test_is_newer(candidate: &Candidate, diagnosis: &Diagnosis) -> bool {
    candidate.files.iter().all(|file| is_settled(file, diagnosis)) && are_uncommitted(diagnosis)
}

/// Whether the file has been through more than one commit, and has not changed since the last.
fn is_settled(file: &FileEdits, diagnosis: &Diagnosis) -> bool {
    let mut versions =
        diagnosis.suspects.past.versions.iter().filter(|it| it.source.path == file.source.path);
    versions.next().is_some_and(|newest| matches!(newest.age, Age::Commit { .. }))
}

fn are_uncommitted(Diagnosis { project, red, .. }: &Diagnosis) -> bool {
    let Some(git) = Git::open(project.backend.workspace()) else { return false };
    let folder = project.backend.snapshot().folder();
    red.targets
        .iter()
        .map(|id| file_of(id))
        .all(|file| folder.join(file).is_file() && !git.is_committed(file, &folder.join(file)))
}

/// The other instances of a red test do not vouch: they pass by coincidence as often as not.
fn is_vouched_for(file: &FileEdits, diagnosis: &Diagnosis) -> bool {
    let (red, source) = (&diagnosis.red, &file.source);
    let is_independent = |test: &&Observed| {
        test.status == Status::Passed
            && test.lines.contains_key(&source.path)
            && red.targets.iter().all(|target| function_of(target) != function_of(&test.id))
    };
    let witnesses: Vec<&Observed> = red.others.iter().filter(is_independent).collect();
    let is_run = |edit: &Edit| {
        let lines = lines_of(edit, file);
        let first = source.tree.step_at(*lines.start()).map_or(*lines.start(), |step| step.line());
        witnesses.iter().any(|test| ran_any(&test.lines, &source.path, &(first..=*lines.end())))
    };
    witnesses.len() >= TESTS_OF_A_FILE_IN_SERVICE || file.edits.iter().any(is_run)
}

fn crashes(test: &Observed, diagnosis: &Diagnosis) -> bool {
    let Some(failure) = test.failure.as_ref().filter(|_| test.status != Status::Unfinished) else {
        return test.status == Status::Unfinished;
    };
    let Some(last) = failure.frames.last().filter(|it| it.file != file_of(&test.id)) else { return false };
    let source = diagnosis.suspects.sources.parsed().find(|it| it.path == last.file);
    let step = source.and_then(|it| it.tree.step_at(last.line));
    failure.kind != ASSERTION && step.is_some_and(|it| !it.is(Kind::Raise))
}
