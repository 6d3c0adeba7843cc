//! Bringing a test up to date with the code. That is no repair, and is done only when a person asks for it.

mod inputs;
mod lines;
mod test_code;
mod values;

use std::collections::BTreeMap;

use regreen_audit::{FileChange, Gate};
use regreen_backend::conventions::{is_a_server_error, uses_a_snapshot};
use regreen_backend::{Ending, Job, Limits, ObserveRequest, Run};
use regreen_core::secrets::holds_a_secret;
use regreen_core::{Failure, Result, Status, TestResult, counted, file_of, function_of, listed};
use regreen_search::{Candidate, Family, FileEdits, Source, edits_towards};
use regreen_syntax::{PROSE, apply};

use super::on_a_failure;
use crate::deliver;
use crate::diagnosis::Diagnosis;
use crate::explain::{Effort, Finding, broken_by_a_slip, investigate, job_for, own_test};
use crate::progress::Progress;
use crate::report::{BlastRadius, Outcome, Patch, Report};
use crate::request::Request;
use test_code::TestCode;

const MOST_RUNS: usize = 40;
const MOST_TRIED_FOR_A_FAILURE: usize = 6;

/// The new text of each file that changes.
type Texts = BTreeMap<String, String>;

enum Updated {
    Wholly(Patch),
    /// Each has the reason why the rest must be done by hand.
    InPart(Patch, String),
    Not(String),
}

struct Updating<'d> {
    diagnosis: &'d Diagnosis<'d>,
    finding: Option<&'d Finding>,
    texts: Texts,
    /// The targets as they are with `texts`.
    failing: Vec<(String, Failure)>,
    /// Those that must be updated by hand, as they failed at first.
    left: Vec<(String, Failure)>,
    /// Those that a slip breaks, which are left from the start.
    slipped: &'d [String],
    passed: usize,
    runs: usize,
    has_met_a_secret: bool,
}

/// If the report has a patch, the targets pass cold with it.
pub fn update_expectation(request: &Request, progress: &dyn Progress) -> Result<Report> {
    on_a_failure(request, progress, |diagnosis, _| {
        let Diagnosis { project, red, cause, suspects } = diagnosis;
        let (mut report, mut finding) = (deliver::failure(diagnosis), cause.finding.clone());
        let slipped = broken_by_a_slip(project, red, &suspects.sources)?;
        if !slipped.is_empty() {
            let others = red.of_only(&red.targets_besides(&slipped));
            finding = investigate(project, &others, &suspects.sources, Effort::Full)?;
            report.cause = finding.as_ref().map(|it| it.cause.clone());
            report.failure = None;
        }
        Ok(match Updating::of(diagnosis, finding.as_ref(), &slipped).finish()? {
            Updated::Not(message) => Report { message, ..report },
            Updated::InPart(patch, message) => Report { message, partial: Some(patch), ..report },
            Updated::Wholly(patch) => Report {
                message: format!(
                    "This makes {} expect what the code gives now. It is no repair: check that the new values are right.",
                    listed(&report.targets)
                ),
                outcome: Outcome::Updated,
                patch: Some(patch),
                ..report
            },
        })
    })
}

impl<'d> Updating<'d> {
    fn of(diagnosis: &'d Diagnosis<'d>, finding: Option<&'d Finding>, slipped: &'d [String]) -> Self {
        let failing =
            diagnosis.red.failing.iter().map(|it| (it.id.clone(), it.failure.clone().unwrap_or_default()));
        Self {
            diagnosis,
            finding,
            texts: Texts::new(),
            left: failing.clone().filter(|it| slipped.contains(&it.0)).collect(),
            failing: failing.collect(),
            slipped,
            passed: 0,
            runs: 0,
            has_met_a_secret: false,
        }
    }

    fn finish(mut self) -> Result<Updated> {
        let finished = |it: &Candidate| {
            Texts::from_iter(it.files.iter().map(|it| (it.source.path.clone(), it.new_text())))
        };
        let mut first: Vec<Texts> = self.finding.iter().flat_map(|it| &it.updates).map(finished).collect();
        first.extend(self.new_snapshots()?);
        if !self.take_one_of(first)? && self.diagnosis.project.backend.costs().is_batched() {
            self.failing = self.failures_in(&self.run(&self.job(&self.texts)?)?).unwrap_or(self.failing);
        }
        while let Some((test, failure)) = self.next_failure().cloned() {
            let before = (self.texts.clone(), self.failing.clone(), self.passed);
            if !self.update(&test)? {
                (self.texts, self.failing, self.passed) = before;
                self.left.push((test, failure));
            }
        }
        let why = self.left.first().map(|(test, failure)| self.by_hand(test, failure));
        if self.texts.is_empty() || (why.is_some() && self.passed == 0) {
            let is_green = "The test passed when it was run again, so there is nothing to update.";
            return Ok(Updated::Not(why.unwrap_or(is_green.into())));
        }
        let (backend, passed) = (self.diagnosis.project.backend(), counted(self.passed, "test"));
        let gates = vec![Gate::passed("target", format!("{passed} passed in a fresh process"))];
        let patch = Patch::new(backend, &self.candidate(), gates, BlastRadius::default())?;
        let left = listed(&Vec::from_iter(self.left.iter().map(|it| it.0.clone())));
        Ok(match why {
            None => Updated::Wholly(patch),
            Some(why) => {
                Updated::InPart(patch, format!("This updates {passed}, and leaves {left} red. {why}"))
            }
        })
    }

    /// The first that is not left to the user.
    fn next_failure(&self) -> Option<&(String, Failure)> {
        self.failing.iter().find(|(test, _)| self.left.iter().all(|it| it.0 != *test))
    }

    /// One failure after another, until the test passes. False if one of them has no update.
    fn update(&mut self, test: &str) -> Result<bool> {
        while let Some((_, failure)) = self.next_failure().filter(|it| it.0 == test).cloned() {
            if !self.take_one_of(self.proposals(test, &failure))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn by_hand(&self, test: &str, failure: &Failure) -> String {
        if self.slipped.iter().any(|it| it == test) {
            return format!(
                "A slip seems to break {test}, so `regreen repair` is for it. To update it all the same, name it."
            );
        }
        if self.has_met_a_secret {
            return "What the code gives holds a secret, which must not be written into a test. Update it by hand.".into();
        }
        let frame = failure.frames.iter().rfind(|it| it.file == file_of(test));
        let place = frame.map(|it| format!(", at {}:{}", it.file, it.line)).unwrap_or_default();
        if self.gets_a_server_error(test, failure) {
            return format!(
                "{test} gets a server error (status 500), which no test should expect. Mend the code."
            );
        }
        let why = match self.finding.and_then(Finding::new_check) {
            Some(_) => "does not give what the new check asks for",
            None => "does not fail on a plain expected value",
        };
        format!("{test} {why}, so it must be updated by hand{place}: {}", failure.headline())
    }

    /// Edits to the test that failed, the likeliest first.
    fn proposals(&self, test: &str, failure: &Failure) -> Vec<Texts> {
        let Some(code) = TestCode::of(self.diagnosis, &self.texts, test, failure) else { return Vec::new() };
        if self.gets_a_server_error(test, failure) {
            return Vec::new();
        }
        let mut all = values::for_the_mismatches(&code, failure);
        all.extend(lines::for_the_differing_lines(&code, failure));
        if let Some(finding) = self.finding {
            all.extend(values::for_the_replacements(&code, finding.replacements()));
            // A test that a new check stops must get past it, and not expect the refusal.
            if let Some(check) =
                finding.new_check().filter(|_| self.texts.is_empty() || self.is_as_at_first(test, failure))
            {
                all = inputs::past_a_check(&code, check);
            }
        }
        all.dedup();
        all.into_iter()
            .map(|edits| Texts::from([(code.path.clone(), apply(code.tree.text(), &edits))]))
            .collect()
    }

    fn gets_a_server_error(&self, test: &str, failure: &Failure) -> bool {
        is_a_server_error(
            failure,
            &own_test(self.diagnosis.project.backend(), test).map(|it| it.0).unwrap_or_default(),
        )
    }

    fn is_as_at_first(&self, test: &str, failure: &Failure) -> bool {
        let first =
            self.diagnosis.red.failing.iter().find(|it| it.id == test).and_then(|it| it.failure.as_ref());
        first.is_some_and(|it| it.headline() == failure.headline())
    }

    /// Keeps the first with which the targets get further. False if there is none.
    fn take_one_of(&mut self, proposals: Vec<Texts>) -> Result<bool> {
        for proposal in proposals.into_iter().take(MOST_TRIED_FOR_A_FAILURE.min(MOST_RUNS - self.runs)) {
            // Even a trial would leave the secret in the cache.
            if proposal.iter().any(|(path, text)| self.adds_a_secret(path, text)) {
                self.has_met_a_secret = true;
                continue;
            }
            let mut texts = self.texts.clone();
            texts.extend(proposal);
            self.runs += 1;
            let run = self.run(&self.job(&texts)?)?;
            if let Some(failing) = self.failures_in(&run).filter(|it| self.is_progress(it)) {
                self.passed =
                    self.own_results(&run).iter().flatten().filter(|it| it.status == Status::Passed).count();
                self.failing = self.with_clues(failing, &texts)?;
                self.texts = texts;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn adds_a_secret(&self, path: &str, text: &str) -> bool {
        let old = self.diagnosis.project.backend.snapshot().parsed(path);
        let change = FileChange::new(path, old.as_ref().map_or("", |it| it.text()), text);
        change.added_lines().any(|it| holds_a_secret(it.1))
    }

    fn failures_in(&self, run: &Run) -> Option<Vec<(String, Failure)>> {
        let red = self.own_results(run)?.into_iter().filter(|it| it.status.is_red());
        Some(red.map(|it| (it.id, it.failure.unwrap_or_default())).collect())
    }

    /// Fewer tests fail, or the first fails further down or on less.
    fn is_progress(&self, failing: &[(String, Failure)]) -> bool {
        let Some((test, before)) = self.next_failure() else { return true };
        let Some((_, after)) = failing.iter().find(|it| it.0 == *test) else {
            return failing.len() < self.failing.len() || self.diagnosis.red.fails_to_import;
        };
        let reached = |failure: &Failure| {
            failure.frames.iter().filter(|it| it.file == file_of(test)).map(|it| it.line).sum::<u32>()
        };
        let differences = |failure: &Failure| {
            failure
                .message
                .lines()
                .filter(|it| it.trim_start().starts_with(['-', '+']) || it.contains("want"))
                .count()
        };
        failing.len() < self.failing.len()
            || (self.diagnosis.red.fails_to_import && self.texts.is_empty())
            || (failing.len() == self.failing.len()
                && (reached(after), differences(before)) > (reached(before), differences(after)))
    }

    /// Those of the targets and their other instances, in order. `None` if the run broke, or a test that passed does not.
    fn own_results(&self, run: &Run) -> Option<Vec<TestResult>> {
        let Diagnosis { project, red, .. } = self.diagnosis;
        let is_own =
            |id: &str| red.fails_to_import || red.targets.iter().any(|it| function_of(it) == function_of(id));
        let collection = run
            .collection
            .as_ref()
            .filter(|it| it.errors.is_empty() && run.ending == Some(Ending::Complete))?;
        let results = Vec::from_iter(collection.tests.iter().filter_map(|it| run.results.get(&it.id)));
        let is_broken = |it: &&TestResult| {
            it.status.is_red()
                && project.baseline.peek(|before| before.status(&it.id)) == Some(Status::Passed)
        };
        let own = Vec::from_iter(results.iter().filter(|it| is_own(&it.id)).map(|it| (*it).clone()));
        (own.iter().any(|it| it.status != Status::Skipped) && !results.iter().any(is_broken)).then_some(own)
    }

    /// An instance's id may change with its value, so whole functions are run.
    fn job(&self, texts: &Texts) -> Result<Job> {
        let snapshot = self.diagnosis.project.backend.snapshot();
        let changes = texts.iter().map(|(path, text)| snapshot.change(path, text)).collect::<Result<_>>()?;
        let mut job = Job { changes, shows_values: true, ..job_for(&self.diagnosis.red) };
        job.only.iter_mut().flatten().for_each(|id| *id = function_of(id).into());
        job.only.iter_mut().for_each(Vec::dedup);
        Ok(job)
    }

    fn run(&self, job: &Job) -> Result<Run> {
        let project = &self.diagnosis.project;
        project.backend.run(job, &mut Limits::patient(project.backend.settings()), project.cancel())
    }

    /// A worker may see the compared values, which a cold run's report cuts short.
    fn with_clues(
        &self,
        mut failing: Vec<(String, Failure)>,
        texts: &Texts,
    ) -> Result<Vec<(String, Failure)>> {
        let (backend, request) = (self.diagnosis.project.backend(), self.diagnosis.project.request);
        let next = failing.iter_mut().find(|(test, _)| self.left.iter().all(|it| it.0 != *test));
        let Some((test, failure)) = next.filter(|_| backend.costs().is_streamed()) else {
            return Ok(failing);
        };
        let mut worker = backend.worker(
            &[file_of(test).into()],
            self.job(texts)?.changes,
            request.seed,
            &request.cancel,
        )?;
        let patience = request.workspace.settings.hang_timeout.as_secs_f64();
        let tests = std::slice::from_ref(test);
        let look = ObserveRequest {
            tests,
            seconds: 10.0 * patience,
            patience,
            patient: true,
            variables: true,
            in_place: false,
        };
        if let Some(seen) = worker.observe(&look)?.tests.into_iter().find_map(|it| it.failure) {
            failure.clues = seen.clues;
        }
        Ok(failing)
    }

    /// What the runner writes when it is told to accept the targets' results.
    fn new_snapshots(&self) -> Result<Option<Texts>> {
        let backend = self.diagnosis.project.backend();
        let uses_one = |(test, failure): &(String, Failure)| {
            let code = own_test(backend, test).map(|(text, item)| text[item.range].to_owned());
            uses_a_snapshot(&failure.message) || code.is_some_and(|it| uses_a_snapshot(&it))
        };
        if !self.failing.iter().any(uses_one) {
            return Ok(None);
        }
        let mut job = Job { updates_snapshots: true, ..job_for(&self.diagnosis.red) };
        job.only.iter_mut().for_each(|ids| ids.retain(|it| !self.slipped.contains(it)));
        let run = self.run(&job)?;
        let texts = Texts::from_iter(
            run.rewritten.into_iter().filter_map(|it| Some((it.path, String::from_utf8(it.content).ok()?))),
        );
        Ok((!texts.is_empty()).then_some(texts))
    }

    fn candidate(&self) -> Candidate {
        let file = |(path, text): (&String, &String)| {
            let source = self.diagnosis.project.backend.snapshot().parsed(path);
            let source = source.unwrap_or_else(|| Source::parse(path, PROSE, String::new()));
            FileEdits { edits: edits_towards(&source, text), source }
        };
        Candidate::of_files(self.texts.iter().map(file).collect(), Family::Template("expectation"))
    }
}
