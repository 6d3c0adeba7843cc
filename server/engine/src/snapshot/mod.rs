//! The first stage: a private copy of the project, and the work on it that every later stage needs.

mod baseline;
mod recall;
mod secrets;
mod timeline;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use regreen_audit::{Gate, is_test_file, rule_names};
use regreen_backend::Backend;
use regreen_core::{Cancel, Error, Observed, Result, locked, timed};
use regreen_sketch::Sketch;
use regreen_workspace::{Git, Workspace, check_room};

use crate::index::Index;
use crate::known_suite::KnownSuite;
use crate::progress::{Progress, Stage};
use crate::report::{Outcome, Report};
use crate::request::Request;
use crate::scheduler::Background;
use crate::stored::{Rules, read_sketch};
use secrets::learn_from_the_code;

pub(crate) use baseline::{Baseline, PLENTY_OF_JOBS, Presumed, run_files, run_unpatched, test_command};
pub use recall::recalled_calls;
pub(crate) use recall::{Pass, Recall, forget};
pub(crate) use secrets::open_backend;

/// A suite counts as big from this many bytes of tests on.
const BIG_SUITE_BYTES: u64 = 200 << 10;

/// The project as it was when the run began. Its unpatched suite and its index are made in the background.
pub(crate) struct Project<'r> {
    pub request: &'r Request,
    pub progress: &'r dyn Progress,
    pub backend: Arc<dyn Backend>,
    pub baseline: Arc<Baseline>,
    /// How many test processes may run at once.
    pub jobs: usize,
    pub began: Instant,
    index: Background<Index>,
    sketch: Option<Sketch>,
    rules: OnceLock<Rules>,
    recall: Mutex<Recall>,
    /// The commit that the user vouches for.
    reference: Option<Pass>,
    notes: Vec<String>,
    background: Cancel,
    _suite: Background<()>,
}

pub(crate) fn snapshot<'r>(request: &'r Request, progress: &'r dyn Progress) -> Result<Project<'r>> {
    snapshot_with(request, progress, |_| false)
}

/// `named_will_do` says whether the unpatched results of the named tests are all that is needed at first.
pub(crate) fn snapshot_with<'r>(
    request: &'r Request,
    progress: &'r dyn Progress,
    named_will_do: impl FnOnce(&dyn Backend) -> bool,
) -> Result<Project<'r>> {
    let began = Instant::now();
    check_settings(&request.workspace)?;
    if request.workspace.lone_files.as_ref().is_some_and(Vec::is_empty) {
        let root = request.workspace.root.display();
        return Err(Error::Usage(format!(
            "{root} is not a project. Name a test file, or run regreen in a project's folder."
        )));
    }
    let reference =
        request.reference.as_ref().map(|name| Git::resolve(&request.workspace, name)).transpose()?;

    progress.stage(Stage::Snapshot);
    let backend = open_backend(request.workspace.clone(), request)?;
    let others = request.detector.open_others(&*backend, &request.cache, &request.cancel)?;
    let sketch = read_sketch(backend.snapshot().folder())?;

    let waits_for_the_suite = request.selectors.is_empty() || !backend.costs().is_streamed();
    progress.stage(if waits_for_the_suite { Stage::Survey } else { Stage::Reproduce });
    let background = request.cancel.child();
    let mut baseline = Baseline::new(Arc::clone(&backend), others.backends, &background);
    if let Some(known) = &request.known_suite
        && let Some(files) = known.files_to_rerun(&*backend, &request.selectors)
    {
        baseline.forerun =
            known.foreseen.as_ref().and_then(|it| it.forerun.clone()).filter(|_| files.is_empty());
        baseline.presume(Presumed::Known(known.run.clone().into(), files));
    } else if named_will_do(&*backend) {
        baseline.presume(Presumed::UpTo(request.selectors.clone()));
    }
    let baseline = Arc::new(baseline);
    let mut project = Project {
        _suite: Background::start({
            let baseline = Arc::clone(&baseline);
            move || baseline.run()
        }),
        index: Background::start({
            let (backend, known, cancel) = (Arc::clone(&backend), request.graph.clone(), background.clone());
            move || timed(format_args!("index"), || Index::new(&*backend, known, &cancel))
        }),
        recall: Mutex::new(Recall::load(&request.cache, &request.workspace.root)),
        reference: reference.map(Pass::at),
        rules: OnceLock::new(),
        notes: others.unavailable,
        jobs: request.workspace.settings.jobs(),
        request,
        progress,
        backend,
        baseline,
        began,
        sketch,
        background,
    };
    project.avoid_collisions()?;
    Ok(project)
}

impl Project<'_> {
    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    pub fn cancel(&self) -> &Cancel {
        &self.request.cancel
    }

    pub fn index(&self) -> &Index {
        self.index.wait()
    }

    pub fn rules(&self) -> &Rules {
        self.rules.get_or_init(|| Rules::new(self.sketch.clone(), self.index(), &self.request.workspace.root))
    }

    /// Whether the tests outside these files are many. Unlike the suite's time, that is the same on any machine.
    pub fn has_many_tests_besides(&self, files: &[String]) -> bool {
        let is_counted = |path: &str| is_test_file(path) && !files.iter().any(|file| file == path);
        let tests = self.backend.snapshot().files().filter(|(path, _)| is_counted(path));
        tests.map(|(_, size)| size).sum::<u64>() >= BIG_SUITE_BYTES
    }

    /// Takes in the files that the failing tests ran, the calls that they made, and the keys written in them.
    pub fn learn_from(&mut self, involved: &[String], failing: &[Observed]) {
        let index = self.index.wait_mut();
        let calls = index.observe(&*self.backend, involved, failing, &self.background);
        locked(&self.recall).add_calls(&calls, &index.graph);
        learn_from_the_code(&*self.backend, involved);
        // The anchors are looked up now that the index has all its files.
        self.rules();
    }

    /// The sources with which one of these tests last passed.
    pub fn last_pass(&self, tests: &[String]) -> Option<Pass> {
        self.reference.clone().or_else(|| locked(&self.recall).last_pass(tests).cloned())
    }

    pub fn notes(&self) -> Vec<String> {
        self.notes.iter().chain(self.rules.get().iter().flat_map(|rules| &rules.notes)).cloned().collect()
    }

    /// Keeps for later runs which tests pass today, and gives the report its time.
    pub fn finish(&self, mut report: Report) -> Report {
        if !self.request.is_hypothetical && !self.baseline.is_presumed() {
            // A target that passes only now and then, or only in the suite, has no last pass to speak of.
            let targets: HashSet<&String> = report.targets.iter().collect();
            let mut passed: Vec<String> =
                self.baseline.peek(|run| run.passed().filter(|id| !targets.contains(id)).cloned().collect());
            if report.outcome == Outcome::AlreadyGreen {
                passed.extend_from_slice(&report.targets);
            }
            let mut recall = locked(&self.recall);
            recall.add_passes(self.backend(), passed.iter());
            recall.save(&self.request.cache, &self.request.workspace.root);
            if self.baseline.was_slow()
                && let Some(known) = self.baseline.peek(|run| KnownSuite::for_later(self.backend(), run))
            {
                self.progress.surveyed(known);
            }
        }
        report.stats.total = self.began.elapsed();
        report.with_notes(check_room(&self.request.cache).err().map(|full| full.to_string()))
    }

    /// Where the sandbox does not keep runs apart, the suite goes first and alone, and shows whether they collide.
    fn avoid_collisions(&mut self) -> Result<()> {
        if self.backend.runs_side_by_side() {
            return Ok(());
        }
        // Only a run that reports as it goes sees what its tests share.
        if !self.backend.costs().is_streamed() {
            self.jobs = 1;
        } else if let Some(shared) = self.baseline.finished()?.shared
            && self.jobs > 1
        {
            self.notes.push(format!("The tests use {shared}, so they were run one at a time."));
            self.jobs = 1;
        }
        Ok(())
    }
}

impl Drop for Project<'_> {
    fn drop(&mut self) {
        self.background.cancel();
    }
}

/// A name that is misspelt must not leave a gate optional.
pub(crate) fn check_settings(workspace: &Workspace) -> Result<()> {
    let gates = &workspace.settings.gates;
    for (key, given, known) in
        [("require", &gates.require, Gate::NAMES.to_vec()), ("allow", &gates.allow, rule_names())]
    {
        if let Some(name) = given.iter().find(|name| !known.contains(&name.as_str())) {
            let problem = format!("`{key}` lists `{name}`, which is none of {}", known.join(", "));
            return Err(Error::Settings { file: workspace.root.join("regreen.toml"), problem });
        }
    }
    Ok(())
}
