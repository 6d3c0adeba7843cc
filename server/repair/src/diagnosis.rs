//! The first half of every repair: snapshot, reproduce, localize, and set up the search.

use std::collections::BTreeSet;
use std::time::Instant;

use regreen_search::{Evidence, Search};
use regreen_trial::{Error, Lab, Result, Status, check_room, timed};

use crate::atlas::Atlas;
use crate::baseline::{Baseline, files_of, test_command};
use crate::gates::check_settings;
use crate::git::Git;
use crate::jury::Jury;
use crate::learn::{Aimed, Rules, read_sketch};
use crate::localize::{Case, Ranked, localize, shown};
use crate::past::Past;
use crate::plan::Screen;
use crate::recall::{Pass, Recall};
use crate::report::listed;
use crate::reproduce::{Red, Reproduced, reproduce};
use crate::screening::{Screening, Setup};
use crate::secrets::{learn_from_the_code, open_a_lab};
use crate::sources::Sources;
use crate::targets::red_elsewhere;
use crate::{Causes, Outcome, Progress, Report, Request, Selector, Stage, green, unsteady};

pub(crate) const NO_SUSPECTS: &str = "The failing test runs no source that regreen may patch: the fault is in the test itself, in a \
    protected file, or in a program that the test does not name.";

/// A reproduced and localized failure.
pub(crate) struct Diagnosis<'l> {
    pub setup: Setup<'l>,
    pub baseline: &'l Baseline<'l>,
    pub atlas: &'l Atlas,
    pub rules: &'l Rules,
    pub findings: Findings<'l>,
}

/// All that the gates need.
#[derive(Clone, Copy)]
pub(crate) struct Bench<'l> {
    pub lab: &'l Lab,
    pub request: &'l Request,
    /// Where every target passes, it has no failure.
    pub red: &'l Red,
    pub baseline: &'l Baseline<'l>,
    pub atlas: &'l Atlas,
    pub rules: &'l Rules,
    pub jobs: usize,
}

/// What is done where every target passes, if anything is.
pub(crate) type IfGreen<'f> = Option<&'f dyn Fn(Bench, &mut Report) -> Result<()>>;

/// What localization found.
pub(crate) struct Findings<'l> {
    pub sources: Sources<'l>,
    pub ranked: Vec<Ranked>,
    pub past: Past,
}

/// Snapshots, reproduces and localizes, and hands a steady failure to `then`.
pub(crate) fn diagnose(
    request: &Request,
    progress: &dyn Progress,
    then: impl FnMut(Diagnosis, &mut Report) -> Result<()>,
) -> Result<Report> {
    diagnose_or(request, progress, None, then)
}

/// It starts again where a first look shows that the red tests are another suite's, or can be held still.
pub(crate) fn diagnose_or(
    request: &Request,
    progress: &dyn Progress,
    if_green: IfGreen,
    mut then: impl FnMut(Diagnosis, &mut Report) -> Result<()>,
) -> Result<Report> {
    let mut attempt = |request: &Request| begin(request, progress, reproduce, if_green, &mut then);
    if let Some(aimed) = Aimed::at_a_case(request)? {
        let mut report = attempt(&aimed.request)?;
        aimed.rename(&mut report);
        return Ok(report);
    }
    let mut request = request.clone();
    let mut outcome = attempt(&request);
    if let Ok(Report { targets, red_elsewhere, .. }) = &outcome
        && let (Some(red), true) = (red_elsewhere.first(), targets.is_empty())
    {
        request.aim_at_the_suite_of(&red[0]);
        outcome = attempt(&request);
    }
    if matches!(&outcome, Err(Error::NotFound(message)) if message.contains('['))
        && let Some(steady) = unsteady::with_steady_ids(&request)?
    {
        request = steady;
        outcome = attempt(&request);
    }
    let mut report = outcome?;
    if let Some(test) = report.flaky.clone()
        && let Some(fixed) = unsteady::with_a_failing_order(&request, std::slice::from_ref(&test))?
    {
        report = attempt(&fixed)?;
        report.message = format!("{} {}", unsteady::depends_on_hash_order(&test, &fixed), report.message);
    }
    Ok(report)
}

/// Readies the gates, and takes no test as a target, whatever is red.
pub(crate) fn without_targets(
    request: &Request,
    progress: &dyn Progress,
    then: &dyn Fn(Bench, &mut Report) -> Result<()>,
) -> Result<Report> {
    fn nothing<'l>(_: &'l Lab, _: &Request, _: &Baseline) -> Result<Reproduced<'l>> {
        Ok(Reproduced::Unasked)
    }
    begin(request, progress, nothing, Some(then), |_, _| Ok(()))
}

fn begin(
    request: &Request,
    progress: &dyn Progress,
    reproduce: for<'l> fn(&'l Lab, &Request, &Baseline) -> Result<Reproduced<'l>>,
    if_green: IfGreen,
    then: impl FnOnce(Diagnosis, &mut Report) -> Result<()>,
) -> Result<Report> {
    let began = Instant::now();
    check_settings(&request.workspace)?;
    if request.workspace.lone_files.as_ref().is_some_and(Vec::is_empty) {
        let root = request.workspace.root.display();
        return Err(Error::Usage(format!(
            "{root} is not a project. Name a test file, or run regreen in a project's folder."
        )));
    }
    let reference = request.reference.as_ref().map(|name| Git::resolve(&request.workspace, name));
    let reference = reference.transpose()?.map(Pass::at);
    progress.stage(Stage::Snapshot);
    let lab = open_a_lab(request.workspace.clone(), request)?
        .with_the_other_suites(&request.cache, &request.cancel)?;
    let sketch = read_sketch(lab.snapshot().folder())?;
    let runner = format!("{}, {}", lab.runner().name(), lab.runner().toolchain());
    let test_command = test_command(&lab, &[]);
    let mut report = Report { runner, test_command, sandbox: lab.sandbox().describe(), ..Report::default() };
    let baseline = Baseline::new(&lab, &request.cancel);
    report.notes.extend_from_slice(lab.out_of_reach());
    progress.stage(if request.selectors.is_empty() || !lab.has_runtime() {
        Stage::Survey
    } else {
        Stage::Reproduce
    });
    let (root, indexing) = (&request.workspace.root, request.cancel.child());
    let mut recall = Recall::load(&request.cache, root);
    std::thread::scope(|scope| {
        scope.spawn(|| baseline.run());
        let atlas = scope
            .spawn(|| timed(format_args!("index"), || Atlas::new(&lab, request.graph.as_ref(), &indexing)));
        let _stop_both = (baseline.stop_on_drop(), indexing.on_drop());
        report.stats.jobs = jobs(&lab, &baseline, &mut report.notes)?;
        let reproduced = match reproduce(&lab, request, &baseline) {
            Err(Error::NotFound(message)) if message.contains(" was skipped (") => {
                return Err(green::explain_a_skip(message, &baseline, &crate::joined(atlas)));
            }
            other => other?,
        };
        let (red, observer) = match reproduced {
            Reproduced::Red(red, observer) => (red, observer.map(|observer| *observer)),
            Reproduced::Flaky(how, targets) => {
                report.targets = targets;
                report.call_flaky(how);
                return Ok(());
            }
            Reproduced::Green { .. } | Reproduced::Unasked => {
                let atlas = &crate::joined(atlas);
                report.outcome = Outcome::AlreadyGreen;
                if let Reproduced::Green { message, targets } = reproduced {
                    (report.message, report.targets) = (message, targets);
                    report.red_elsewhere = red_elsewhere(request, &baseline);
                    if !report.red_elsewhere.is_empty() && request.workspace.focus.is_none() {
                        return Ok(());
                    }
                    green::question(request, &baseline, atlas, &mut report)?;
                }
                let Some(then) = if_green else { return Ok(()) };
                let (targets, collected) = (report.targets.clone(), baseline.collection()?.tests);
                let selectors = targets.iter().cloned().map(Selector::Id).collect();
                let red = &Red { selectors, targets, collected, ..Red::default() };
                let (rules, jobs) = (&Rules::new(sketch, atlas, root, &mut report.notes), report.stats.jobs);
                let bench = Bench { lab: &lab, request, red, baseline: &baseline, atlas, rules, jobs };
                return then(bench, &mut report);
            }
        };
        report.red_elsewhere = red_elsewhere(request, &baseline);
        report
            .notes
            .extend(report.red_elsewhere.iter().map(|red| format!("Red in another suite: {}.", listed(red))));
        let complaints = baseline.peek(|run| run.complaints.clone());
        report.notes.extend(complaints.iter().map(|it| format!("Without any patch, {it}.")));
        progress.stage(Stage::Localize);
        let mut sources = Sources::new(&lab, &red);
        let mut atlas = crate::joined(atlas);
        let ran = red.failing.iter().flat_map(|test| test.lines.keys()).chain(red.import_lines.keys());
        let calls =
            atlas.observe(&lab, &ran.map(String::as_str).collect::<Vec<_>>(), &red.failing, &indexing);
        recall.add_calls(&calls, &atlas.graph);
        let pass = reference.as_ref().or_else(|| recall.last_pass(&red.targets));
        let case = Case { lab: &lab, red: &red, atlas: &atlas, pass };
        let (ranked, past) =
            timed(format_args!("localize"), || localize(&case, request.signals, &mut sources));
        describe(&lab, &red, &ranked, &mut report);
        learn_from_the_code(&lab, &report.involved);
        report.notes.append(&mut sources.problems);
        progress.located(&report);
        let setup = Setup { lab: &lab, request, red: &red, progress, observer, jobs: report.stats.jobs };
        let rules = &Rules::new(sketch, &atlas, root, &mut report.notes);
        then(
            Diagnosis {
                rules,
                setup,
                baseline: &baseline,
                atlas: &atlas,
                findings: Findings { sources, ranked, past },
            },
            &mut report,
        )
    })
    .or_else(|error| check_room(&request.cache).and(Err(error)))?;
    // A target that passes only now and then, or only in the suite, has no last pass to speak of.
    baseline.peek(|run| {
        let green = report.targets.iter().filter(|_| report.outcome == Outcome::AlreadyGreen);
        let targets: BTreeSet<&String> = report.targets.iter().collect();
        recall.add_passes(&lab, run.passed().filter(|id| !targets.contains(id)).chain(green))
    });
    report.notes.extend(check_room(&request.cache).err().map(|full| full.to_string()));
    if !request.is_hypothetical {
        recall.save(&request.cache, root);
    }
    report.stats.total = began.elapsed();
    Ok(report)
}

/// Where runs could collide, the baseline goes first and alone, and shows whether they would.
fn jobs(lab: &Lab, baseline: &Baseline, notes: &mut Vec<String>) -> Result<usize> {
    let jobs = lab.workspace().settings.jobs();
    if jobs > 1 && lab.sandbox().separates_runs() {
        return Ok(jobs);
    } else if !lab.has_runtime() {
        // Nothing shows what its tests share.
        return Ok(1);
    }
    let shared = baseline.finished()?.shared.filter(|_| jobs > 1);
    notes.extend(
        shared.iter().map(|shared| format!("The tests use {shared}, so they were run one at a time.")),
    );
    Ok(if shared.is_some() { 1 } else { jobs })
}

fn describe(lab: &Lab, red: &Red, ranked: &[Ranked], report: &mut Report) {
    let settings = &lab.workspace().settings;
    report.targets = red.targets.clone();
    let ran = red
        .failing
        .iter()
        .flat_map(|test| test.lines.keys())
        .chain(red.import_lines.keys())
        .chain(&red.programs)
        .cloned();
    report.involved = ran.chain(files_of(&red.targets)).collect::<BTreeSet<_>>().into_iter().collect();
    report.failure = red.failing[0].failure.as_ref().map(|failure| failure.headline());
    report.suspects = shown(ranked);
    let is_network_error = |kind: &str| {
        ["Connection", "gaierror", "URLError", "PermissionError"].iter().any(|k| kind.contains(k))
    };
    let mut failures = red.failing.iter().filter_map(|test| test.failure.as_ref());
    if !settings.network && failures.any(|failure| is_network_error(&failure.kind)) {
        report.notes.push(
            "If the test needs the network, open the sandbox's with `network = true` in regreen.toml.".into(),
        );
    }
    if let Some(commands) = &settings.command {
        let is_empty = commands.has_coverage() && red.failing.iter().all(|test| test.lines.is_empty());
        return report.notes.extend(
            is_empty.then(|| "No coverage was found. Check `coverage` and `lcov` in regreen.toml.".into()),
        );
    }
    if red.failing.iter().all(|test| test.status == Status::Unfinished) {
        let limit = settings.hang_timeout;
        report.notes.push(format!("A target counts as hanging after {limit:?}. If it is only slow, raise `hang-timeout` in regreen.toml."));
    }
    if let Some(place) = red
        .failing
        .iter()
        .find_map(|it| unsteady::orders_a_set(lab, it))
        .filter(|_| !red.hash_seeds.is_empty())
    {
        report.notes.push(format!("{place} takes a set in hash order, so a patch must pass under several seeds. `sorted` gives a set one order."));
    }
    if !red.programs.is_empty() {
        return report
            .notes
            .push("The test runs the code in another process, so each candidate gets a cold run.".into());
    }
    if !lab.has_runtime() {
        let slow = "The target cannot be repeated in a warm worker, so it has no coverage and each candidate gets a cold run, which is slow.";
        return report.notes.extend(red.minds_forks.then(|| slow.into()));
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
    pub fn bench(&self) -> Bench<'l> {
        let Setup { lab, request, red, jobs, .. } = self.setup;
        Bench { lab, request, red, baseline: self.baseline, atlas: self.atlas, rules: self.rules, jobs }
    }

    pub fn causes(&mut self) -> Causes {
        let Setup { lab, request, red, .. } = self.setup;
        // These have no ids that a second run could be aimed at.
        let is_one = lab.commands().is_some() || red.fails_to_import || request.case.is_some();
        let mut causes = match is_one || red.targets.len() == 1 {
            true => Causes { wide: vec![red.targets.clone()], narrow: Vec::new() },
            false => Causes::of(red, &mut self.findings.sources),
        };
        causes.wide.extend(red_elsewhere(request, self.baseline));
        causes
    }

    pub fn search(&self) -> Search {
        let Self { setup, atlas, rules, findings: Findings { sources, ranked, past }, .. } = self;
        let (lab, red) = (setup.lab, setup.red);
        let mut evidence = Evidence::new(&red.observation, sources.parsed());
        red.failing
            .iter()
            .filter_map(|test| test.failure.as_ref())
            .for_each(|failure| evidence.add_failure(failure));
        let frames = red.failing.iter().filter_map(|test| test.failure.as_ref());
        let mut tests: Vec<_> = frames
            .flat_map(|failure| failure.frames.iter().rev())
            .filter(|f| !sources.may_patch(&f.file) || sources.is_in_a_test(&f.file, f.line))
            .collect();
        tests.dedup();
        for frame in tests.into_iter().take(3) {
            if let Ok(file) = lab.snapshot().source(&frame.file) {
                evidence.add_test(&file.language.parse(file.text), frame.line);
            }
        }
        for source in sources.parsed() {
            let here = ranked.iter().filter(|entry| entry.suspect.file == source.path);
            let steps: Vec<_> = here.map(|entry| source.tree.node(entry.location.step)).collect();
            evidence.add_names(&atlas.graph, &atlas.absolute(&source.path), source, &steps);
            evidence.add_anchors(&source.path, rules.anchors_for(source, &steps, atlas));
        }
        let mut search = Search::new(
            evidence,
            ranked.iter().map(|entry| entry.location.clone()).collect(),
            setup.request.seed,
        );
        if lab.commands().is_some() {
            search.without_templates();
        }
        past.versions.iter().for_each(|version| search.add_history(version));
        search
    }

    pub fn into_screening(self, search: Search, jury: Option<&Jury>) -> (Screening<'l>, Findings<'l>) {
        let Self { setup, findings, .. } = self;
        let (red, sources) = (setup.red, &findings.sources);
        let files =
            setup.observer.as_ref().map_or_else(|| files_of(&red.targets), |observer| observer.files.clone());
        let mut screen = Screen::new(red, files, |path| sources.may_patch(path));
        if let Some(jury) = jury {
            jury.specs.iter().for_each(|specs| specs.add_to(&mut screen));
            jury.cases.add_to(&mut screen);
        }
        (Screening::new(setup, search, screen), findings)
    }
}
