//! A repair from end to end, and the shorter jobs that share its first steps.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use regreen_search::{Evidence, Search};
use regreen_trial::{Ending, Error, Job, Lab, Limits, Result, Settings, Status, TestResult};

use crate::baseline::{Baseline, files_of, job_for};
use crate::gates::{Gates, Judgement};
use crate::localize::{Ranked, localize};
use crate::past::past_versions;
use crate::plan::Screen;
use crate::report::{counted, listed};
use crate::reproduce::{Red, Reproduced, blame_environment, depends_on_order, is_flaky, reproduce, select};
use crate::screening::{Passer, Round, Screening, Setup, changes_of};
use crate::sources::Sources;
use crate::{Outcome, Patch, Progress, Rejection, Report, Request, Selector, Stage};

const SUSPECTS_SHOWN: usize = 20;
const FREE_REJECTIONS: usize = 3;
const MOST_IDLE_ALTERNATIVES: usize = 3;
/// Past this, verifying an alternative beside the best patch would slow it noticeably.
const QUICK_SUITE: f64 = 2.0;

/// A reproduced and localized failure.
pub(crate) struct Diagnosis<'l> {
    pub setup: Setup<'l>,
    pub baseline: &'l Baseline<'l>,
    sources: Sources<'l>,
    ranked: Vec<Ranked>,
}

pub fn repair(request: &Request, progress: &dyn Progress) -> Result<Report> {
    let began = Instant::now();
    diagnose(request, progress, |diagnosis, report| Repair::new(diagnosis, began)?.run(report))
}

pub fn locate(request: &Request, progress: &dyn Progress) -> Result<Report> {
    diagnose(request, progress, |_, report| {
        report.outcome = Outcome::Located;
        report.message = match report.suspects.first() {
            Some(first) => format!("The first suspect is {}:{}.", first.file, first.line),
            None => NO_SUSPECTS.into(),
        };
        Ok(())
    })
}

/// Runs the named tests cold, as they are.
pub fn run_tests(request: &Request) -> Result<Vec<TestResult>> {
    let lab = Lab::open(request.workspace.clone(), &request.cache, &request.cancel)?;
    let names: Vec<String> = request.selectors.iter().map(Selector::to_string).collect();
    let settings = &request.workspace.settings;
    let mut limits = Limits { test: settings.test_timeout, runner: settings.test_timeout };
    let job = Job { files: files_of(&names), only: Some(names.clone()), changes: Vec::new() };
    let mut run = lab.run(&job, &mut limits, &request.cancel)?;
    let collection = run.collected()?;
    if let Some(failure) = collection.errors.values().next() {
        blame_environment(failure)?;
        return Ok(vec![TestResult {
            id: listed(&names),
            status: Status::Failed,
            seconds: 0.0,
            failure: Some(failure.clone()),
        }]);
    }
    let selected = select(&lab, &request.selectors, collection)?;
    // Tests that inherit the named one have ids of their own, which only the collection could tell.
    if run.ending == Some(Ending::Complete) && selected.iter().any(|id| run.status(id).is_none()) {
        run = lab.run(&job_for(&selected), &mut limits, &request.cancel)?;
    }
    let unrun =
        |id: &String| TestResult { id: id.clone(), status: Status::Unfinished, seconds: 0.0, failure: None };
    Ok(selected.iter().map(|id| run.results.get(id).cloned().unwrap_or_else(|| unrun(id))).collect())
}

const NO_SUSPECTS: &str = "The failing test runs no source that regreen may patch: the fault is in the test itself, in a \
    protected file, or in code that runs in another process.";

/// Snapshots, reproduces and localizes, and hands a steady failure to `then`.
pub(crate) fn diagnose(
    request: &Request,
    progress: &dyn Progress,
    then: impl FnOnce(Diagnosis, &mut Report) -> Result<()>,
) -> Result<Report> {
    let began = Instant::now();
    if request.workspace.lone_files.as_ref().is_some_and(Vec::is_empty) {
        let root = request.workspace.root.display();
        return Err(Error::Usage(format!(
            "{root} is not a project. Name a test file, or run regreen in a project's folder."
        )));
    }
    progress.stage(Stage::Snapshot);
    let lab = Lab::open(request.workspace.clone(), &request.cache, &request.cancel)?;
    let runner = format!("{}, {}", lab.runner().name(), lab.runner().toolchain());
    let mut report = Report { runner, sandbox: lab.sandbox().describe(), ..Report::default() };
    let baseline = Baseline::new(&lab, &request.cancel);
    progress.stage(Stage::Reproduce);
    std::thread::scope(|scope| {
        scope.spawn(|| baseline.run());
        let _stop_baseline = baseline.stop_on_drop();
        report.stats.jobs = jobs(&lab, &baseline, &mut report.notes)?;
        let (red, observer) = match reproduce(&lab, request, &baseline)? {
            Reproduced::Red(red, observer) => (red, observer.map(|observer| *observer)),
            Reproduced::Settled { outcome, message, targets } => {
                (report.outcome, report.message, report.targets) = (outcome, message, targets);
                return Ok(());
            }
        };
        progress.stage(Stage::Localize);
        let mut sources = Sources::new(&lab, &red);
        let ranked = regreen_trial::timed(format_args!("localize"), || localize(&lab, &red, &mut sources));
        describe(&request.workspace.settings, &red, &ranked, &mut report);
        report.notes.append(&mut sources.problems);
        let setup = Setup { lab: &lab, request, red: &red, progress, observer, jobs: report.stats.jobs };
        then(Diagnosis { setup, baseline: &baseline, sources, ranked }, &mut report)
    })?;
    report.stats.total = began.elapsed();
    Ok(report)
}

/// Where runs could collide, the baseline goes first and alone, and shows whether they would.
fn jobs(lab: &Lab, baseline: &Baseline, notes: &mut Vec<String>) -> Result<usize> {
    let jobs = lab.workspace().settings.jobs();
    if jobs > 1 && lab.sandbox().separates_runs() {
        return Ok(jobs);
    }
    let shared = baseline.finished()?.shared.filter(|_| jobs > 1);
    notes.extend(
        shared.iter().map(|shared| format!("The tests use {shared}, so they were run one at a time.")),
    );
    Ok(if shared.is_some() { 1 } else { jobs })
}

fn describe(settings: &Settings, red: &Red, ranked: &[Ranked], report: &mut Report) {
    report.targets = red.targets.clone();
    report.failure = red.failing[0].failure.as_ref().map(|failure| failure.headline());
    let mut lines = HashSet::new();
    let suspects = ranked
        .iter()
        .map(|entry| &entry.suspect)
        .filter(|suspect| lines.insert((&suspect.file, suspect.line)));
    report.suspects = suspects.take(SUSPECTS_SHOWN).cloned().collect();
    let is_network_error = |kind: &str| {
        ["Connection", "gaierror", "URLError", "PermissionError"].iter().any(|k| kind.contains(k))
    };
    let mut failures = red.failing.iter().filter_map(|test| test.failure.as_ref());
    if !settings.network && failures.any(|failure| is_network_error(&failure.kind)) {
        report.notes.push(
            "If the test needs the network, open the sandbox's with `network = true` in regreen.toml.".into(),
        );
    }
    if red.minds_forks {
        report.notes.push(
            "The tests behave differently in a fork, so only fresh processes were used, which is slow."
                .into(),
        );
    }
    if !red.fails_to_import && red.failing.iter().all(|test| test.lines.is_empty()) {
        report.notes.push(
            "No coverage was recorded: something else, such as a debugger, has taken over tracing.".into(),
        );
    }
}

impl<'l> Diagnosis<'l> {
    pub fn into_screening(self) -> Screening<'l> {
        let Self { setup, mut sources, ranked, .. } = self;
        let (lab, red) = (setup.lab, setup.red);
        let mut suspect_files: Vec<&str> = Vec::new();
        for entry in &ranked {
            if !suspect_files.contains(&entry.suspect.file.as_str()) {
                suspect_files.push(&entry.suspect.file);
            }
        }
        // With no suspect, the user's edits to any file are all that there is to try.
        let imported: Vec<&str> = match ranked.is_empty() {
            true => lab.snapshot().files().map(|(path, _)| path).collect(),
            false => red.import_lines.keys().map(String::as_str).collect(),
        };
        let past = past_versions(lab, &mut sources, &suspect_files, &imported);

        let mut evidence = Evidence::new(&red.observation, sources.parsed());
        red.failing
            .iter()
            .filter_map(|test| test.failure.as_ref())
            .for_each(|failure| evidence.add_failure(failure));
        let frames = red.failing.iter().filter_map(|test| test.failure.as_ref());
        let mut tests: Vec<_> = frames
            .flat_map(|failure| failure.frames.iter().rev())
            .filter(|f| !sources.may_patch(&f.file))
            .collect();
        tests.dedup();
        for frame in tests.into_iter().take(3) {
            if let Ok(file) = lab.snapshot().source(&frame.file) {
                evidence.add_test(&file.language.parse(file.text), frame.line);
            }
        }
        let mut search = Search::new(
            evidence,
            ranked.iter().map(|entry| entry.location.clone()).collect(),
            setup.request.seed,
        );
        past.iter().for_each(|version| search.add_history(version));
        let files =
            setup.observer.as_ref().map_or_else(|| files_of(&red.targets), |observer| observer.files.clone());
        let screen = Screen::new(red, files, |path| sources.may_patch(path));
        Screening::new(setup, search, screen)
    }
}

struct Repair<'l> {
    lab: &'l Lab,
    request: &'l Request,
    red: &'l Red,
    progress: &'l dyn Progress,
    baseline: &'l Baseline<'l>,
    screening: Screening<'l>,
    gates: Gates<'l>,
    jobs: usize,
    began: Instant,
}

impl<'l> Repair<'l> {
    fn new(diagnosis: Diagnosis<'l>, began: Instant) -> Result<Self> {
        let (Setup { lab, request, red, progress, jobs, .. }, baseline) =
            (&diagnosis.setup, diagnosis.baseline);
        let (lab, request, red, progress, jobs) = (*lab, *request, *red, *progress, *jobs);
        let gates = Gates::new(lab, red, baseline, jobs > 1);
        Ok(Self {
            lab,
            request,
            red,
            progress,
            baseline,
            screening: diagnosis.into_screening(),
            gates,
            jobs,
            began,
        })
    }

    fn run(mut self, report: &mut Report) -> Result<()> {
        let (outcome, message) = loop {
            let round = self.screening.round()?;
            self.screening.account(&mut report.stats, &mut report.notes);
            let tried = counted(report.stats.candidates_tried(), "candidate");
            let passers = match round {
                Round::Passers(passers) => passers,
                Round::Flaky(test) => break (Outcome::Flaky, is_flaky(&test)),
                _ if report.suspects.is_empty() => break (Outcome::NotRepaired, self.why_no_suspects()),
                Round::OutOfCandidates => {
                    break (
                        Outcome::NotRepaired,
                        format!("No patch was found: none of the {tried} passed every gate."),
                    );
                }
                Round::OutOfTime => {
                    let budget = self.request.workspace.settings.budget;
                    break (
                        Outcome::NotRepaired,
                        format!("No patch was found within the budget of {budget:?}, after {tried}."),
                    );
                }
            };
            self.verify(passers, report)?;
            if report.patch.is_some() {
                break (Outcome::Repaired, report.message.clone());
            }
            if self.green_in_the_suite(Some(Duration::ZERO))?.is_some() {
                break (Outcome::Flaky, String::new());
            }
        };
        (report.outcome, report.message) = (outcome, message);
        if let Some(test) = self.green_in_the_suite(Some(Duration::ZERO))? {
            (report.outcome, report.message) = (Outcome::Flaky, depends_on_order(&test, Status::Failed));
        }
        Ok(())
    }

    fn why_no_suspects(&self) -> String {
        match self.red.failing[0].failure.as_ref().and_then(|failure| failure.clues.missing_name.as_ref()) {
            Some(name) => format!(
                "The test needs `{name}`, which does not exist yet; the search mends code but does not write new definitions."
            ),
            None => NO_SUSPECTS.into(),
        }
    }

    /// A target that passes in the unpatched suite, where any patch would seem to mend it.
    fn green_in_the_suite(&self, patience: Option<Duration>) -> Result<Option<String>> {
        let targets = &self.red.targets;
        self.baseline
            .wait(patience, |run| targets.iter().all(|id| run.results.contains_key(id)).then_some(()))?;
        Ok(self
            .baseline
            .peek(|run| targets.iter().find(|id| run.status(id) == Some(Status::Passed)).cloned()))
    }

    /// Gates the passers, best first and a core each, until the best survivor and its alternatives are known.
    fn verify(&mut self, mut passers: Vec<Passer>, report: &mut Report) -> Result<()> {
        self.progress.stage(Stage::Gate);
        self.screening.rest();
        let is_quick = self.baseline.peek(|run| {
            run.ending.is_some() && run.results.values().map(|r| r.seconds).sum::<f64>() < QUICK_SUITE
        });
        let idle = if is_quick { (self.jobs - 1).min(MOST_IDLE_ALTERNATIVES) } else { 0 };
        let mut width = 1 + self.request.alternatives.map_or(idle, |wanted| wanted.min(idle));
        while width > 0 && !passers.is_empty() {
            let wave: Vec<Passer> = passers.drain(..width.min(passers.len())).collect();
            let (began, mut lessons) = (Instant::now(), Vec::new());
            for (passer, judgement) in wave.iter().zip(self.judge(&wave)?) {
                if !judgement.is_accepted() {
                    lessons.extend(judgement.culprit);
                    report
                        .rejections
                        .push(Rejection { summary: passer.candidate.summary(), gates: judgement.gates });
                } else if report.patch.is_some() {
                    report.alternatives.push(Patch::new(self.lab, &passer.candidate, judgement.gates)?);
                } else if self.green_in_the_suite(None)?.is_none() {
                    self.accept(Patch::new(self.lab, &passer.candidate, judgement.gates)?, report);
                } else {
                    return Ok(());
                }
            }
            if report.patch.is_some() {
                width = self
                    .request
                    .alternatives
                    .unwrap_or(0)
                    .saturating_sub(report.alternatives.len())
                    .min(self.jobs);
                if width > 0 && !passers.is_empty() {
                    self.progress.verified(report);
                }
            } else if !self.charge(began, report) || self.learn(&lessons) {
                self.screening.screen_again(passers);
                return Ok(());
            }
        }
        Ok(())
    }

    fn judge(&self, wave: &[Passer]) -> Result<Vec<Judgement>> {
        let (lab, gates, cancel) = (self.lab, &self.gates, &self.request.cancel);
        std::thread::scope(|scope| {
            let judge = |passer: &Passer| gates.judge(&changes_of(lab, &passer.candidate)?, cancel);
            let running: Vec<_> = wave.iter().map(|passer| scope.spawn(move || judge(passer))).collect();
            running.into_iter().map(crate::joined).collect()
        })
    }

    /// The first rejections are free: one run of a long suite must not end the search.
    fn charge(&mut self, began: Instant, report: &Report) -> bool {
        report.rejections.len() <= FREE_REJECTIONS || self.screening.charge(began.elapsed())
    }

    /// Whether screening now knows a test that it did not.
    fn learn(&mut self, culprits: &[String]) -> bool {
        let mut has_learned = false;
        for test in culprits {
            let unpatched =
                self.baseline.peek(|run| run.results.get(test).map(|result| (result.seconds, result.status)));
            let (seconds, status) = unpatched.unwrap_or((0.0, Status::Unfinished));
            has_learned |= self.screening.learn(test, seconds, status);
        }
        has_learned
    }

    fn accept(&self, patch: Patch, report: &mut Report) {
        let what = match &report.targets[..] {
            [one] => one.clone(),
            several => counted(several.len(), "test"),
        };
        let how = if patch.undoes_an_edit { " by undoing a recent edit" } else { "" };
        (report.outcome, report.message) = (Outcome::Repaired, format!("Repaired {what}{how}."));
        report.stats.to_first_patch = Some(self.began.elapsed());
        report.patch = Some(patch);
    }
}
