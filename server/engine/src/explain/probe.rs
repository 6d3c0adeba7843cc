//! Running the targets on another state of the project.

use std::time::{Duration, Instant};

use regreen_audit::FileChange;
use regreen_backend::conventions::{is_a_document, is_test_support};
use regreen_backend::{Backend, FileRole, Job, Limits, Run, Selection, Selector};
use regreen_core::{Error, Result, Status, file_of, files_of, function_of, parts};
use regreen_search::Candidate;
use regreen_syntax::{Language, TestItem};
use regreen_workspace::{Revision, Snapshot, Step};

use crate::edits::changes_of;
use crate::reproduce::{Red, Sources};
use crate::snapshot::Project;

/// So many runs are made however long they take, and never more than the second number.
const LEAST_RUNS: usize = 4;
const MOST_RUNS: usize = 24;

pub(super) struct Prober<'p> {
    pub project: &'p Project<'p>,
    pub red: &'p Red,
    pub sources: &'p Sources,
    /// The first target's code, without white space, and the file that has it.
    test: String,
    test_file: String,
    involved: Vec<String>,
    runs: usize,
    deadline: Instant,
}

impl<'p> Prober<'p> {
    pub fn new(project: &'p Project, red: &'p Red, sources: &'p Sources) -> Self {
        let feature =
            red.collected.iter().find(|it| it.id == red.targets[0]).and_then(|it| it.scenario.as_ref());
        let test = match feature {
            Some((file, _)) => {
                Revision::default().text(file, project.backend.snapshot()).map(|it| squeezed(&it))
            }
            None => {
                own_test(project.backend(), &red.targets[0]).map(|(text, item)| squeezed(&text[item.range]))
            }
        };
        Self {
            test_file: feature.map_or(file_of(&red.targets[0]), |it| &it.0).into(),
            test: test.unwrap_or_default(),
            involved: red.involved(),
            runs: 0,
            deadline: Instant::now() + project.request.share_of_the_budget(1),
            project,
            red,
            sources,
        }
    }

    pub fn snapshot(&self) -> &'p Snapshot {
        self.project.backend.snapshot()
    }

    /// What a step does to a file. One that is missing or is no text counts as empty.
    pub fn change_in(&self, step: &Step, path: &str) -> FileChange {
        let [before, after] =
            [&step.before, &step.after].map(|it| it.text(path, self.snapshot()).unwrap_or_default());
        FileChange::new(path, &before, &after)
    }

    /// Whether the first target is there just as it is today.
    pub fn has_the_test(&self, revision: &Revision) -> bool {
        let text = revision.text(&self.test_file, self.snapshot());
        text.map_or(self.red.fails_to_import && self.test.is_empty(), |it| squeezed(&it).contains(&self.test))
    }

    /// Whether a file is a test, or serves only tests.
    pub fn is_of_the_tests(&self, path: &str) -> bool {
        match self.project.backend.role_of(path) {
            FileRole::Source => !self.sources.may_patch(path) && !self.is_protected(path),
            FileRole::Test => true,
            _ => is_test_support(path) && !regreen_audit::is_manifest(path),
        }
    }

    pub fn is_protected(&self, path: &str) -> bool {
        self.project.backend.settings().protect.is_match(path)
    }

    /// Only a runner that traces imports shows that a source file plays no part.
    pub fn could_read(&self, path: &str) -> bool {
        let is_traced = self.project.backend.costs().is_streamed()
            && !self.red.needs_fresh_processes
            && !self.red.fails_to_import;
        let is_source =
            self.snapshot().language_of(path).is_some() && self.snapshot().content(path).is_some();
        let was_not_run = is_traced && is_source && !self.is_involved(path);
        !is_a_document(path) && !was_not_run
    }

    /// Whether a step alters anything that the targets could depend on, other than tests.
    pub fn could_notice(&self, step: &Step) -> bool {
        step.merged.is_some() || step.paths.iter().any(|it| self.could_read(it) && !self.is_of_the_tests(it))
    }

    /// The same, with the targets' files and the tests' helpers and data.
    pub fn could_break(&self, step: &Step) -> bool {
        let is_another_test = |path: &str| {
            self.project.backend.role_of(path) == FileRole::Test
                && self.red.collected.iter().any(|it| it.file.as_deref() == Some(path))
                && path != file_of(&self.red.targets[0])
        };
        self.could_notice(step) || step.paths.iter().any(|it| self.could_read(it) && !is_another_test(it))
    }

    pub fn is_involved(&self, path: &str) -> bool {
        self.involved.iter().any(|it| it == path)
    }

    pub fn is_spent(&self) -> bool {
        self.runs >= MOST_RUNS || (self.runs >= LEAST_RUNS && Instant::now() >= self.deadline)
    }

    /// Those that pass on a revision. Where it lacks the first one, today's files of tests are used.
    pub fn passing_on(&mut self, revision: &Revision) -> Result<Vec<String>> {
        let run = self.run(&self.with_the_test(revision), Vec::new())?;
        tracing::debug!(target: "regreen", "the run on an earlier revision ends so: {:?}", run.ending);
        Ok(self.passing_in(&run))
    }

    /// Those that pass today with a patch.
    pub fn passing_with(&mut self, patch: &Candidate) -> Result<Vec<String>> {
        let changes = changes_of(self.project.backend(), patch)?
            .into_iter()
            .map(|it| (it.path, Some(it.content.into())));
        let run = self.run(&Revision::default().with(changes), Vec::new())?;
        Ok(self.passing_in(&run))
    }

    pub fn with_the_test(&self, revision: &Revision) -> Revision {
        let files = if self.has_the_test(revision) { Vec::new() } else { self.files_of_the_targets() };
        revision.with(files.into_iter().map(|it| (it.clone(), self.snapshot().content(&it).map(Into::into))))
    }

    /// Of the file that has the first target.
    pub fn text_of_the_tests(&self) -> String {
        Revision::default().text(&self.test_file, self.snapshot()).unwrap_or_default()
    }

    pub fn files_of_the_targets(&self) -> Vec<String> {
        [files_of(&self.red.targets), vec![self.test_file.clone()]].concat()
    }

    pub fn passing_in(&self, run: &Run) -> Vec<String> {
        let passes = |id: &&String| are_green(self.red, std::slice::from_ref(id), run);
        self.red.targets.iter().filter(passes).cloned().collect()
    }

    /// A run that cannot start has no results.
    pub fn run(&mut self, revision: &Revision, env: Vec<(String, String)>) -> Result<Run> {
        self.runs += 1;
        let (backend, (changes, removed)) = (self.project.backend(), revision.changes());
        let mut limits = Limits::until_a_hang(backend.settings());
        limits.test += Duration::from_secs_f64(3.0 * self.red.slowest_failure());
        match backend.run(
            &Job { changes, removed, env, ..job_for(self.red) },
            &mut limits,
            self.project.cancel(),
        ) {
            Err(Error::Runner { .. } | Error::Environment(_) | Error::NotTheCopy { .. }) => {
                Ok(Run::default())
            }
            other => other,
        }
    }
}

/// The text of a test's file, and the test in it.
pub(crate) fn own_test(backend: &dyn Backend, id: &str) -> Option<(String, TestItem)> {
    let file = backend.snapshot().source(file_of(id)).ok()?;
    let item = test_in(file.language, &file.text, id)?;
    Some((file.text, item))
}

/// The test with an id, or the nearest around an instance of it.
pub(crate) fn test_in(language: &dyn Language, text: &str, id: &str) -> Option<TestItem> {
    let name = parts(function_of(id)).1;
    let is_it = |item: &TestItem| {
        let own = item.path.join("::");
        let rest = name.strip_prefix(&own);
        rest.is_some_and(|it| it.is_empty() || it.starts_with(['/', ':']))
            || name.ends_with(&format!("::{own}"))
    };
    language.tests(text).into_iter().filter(is_it).max_by_key(|it| it.path.len())
}

/// The least that runs the targets.
pub(crate) fn job_for(red: &Red) -> Job {
    match &red.selectors[..] {
        _ if !red.fails_to_import => Job::only(&red.targets),
        [Selector::Folder(_)] => Job::default(),
        _ => Job { files: files_of(&red.targets), ..Job::default() },
    }
}

/// Targets that did not load are green once they load and one of them passes. The gates ask for more.
pub(super) fn are_green(red: &Red, targets: &[String], run: &Run) -> bool {
    if !red.fails_to_import {
        return targets.iter().all(|id| run.status(id) == Some(Status::Passed));
    }
    let selection = Selection::of(&red.selectors, |_| false);
    run.collection.as_ref().is_some_and(|it| it.errors.is_empty())
        && run.passed().any(|id| selection.has_id(id))
}

fn squeezed(code: &str) -> String {
    code.split_whitespace().collect()
}
