//! What a front end can ask for.

use std::sync::Arc;
use std::thread::Scope;
use std::time::Instant;

use regreen_model::Role;
use regreen_sketch::CASES;
use regreen_trial::{Ending, Job, Limits, Result, Status, TestResult};

use crate::baseline::job_for;
use crate::conclusion::conclude;
use crate::diagnosis::{Bench, Diagnosis, Findings, NO_SUSPECTS, diagnose, diagnose_or};
use crate::jury::Jury;
use crate::memory::Memory;
use crate::obstacles::blame_environment;
use crate::recall::Recall;
use crate::report::listed;
use crate::rounds::{End, Rounds};
use crate::screening::FIRST_BATCH;
use crate::secrets::open_a_lab;
use crate::specify::{Cases, Specs};
use crate::targets::{bound_tests, select};
use crate::{Outcome, Outdated, Progress, Report, Request, Selector, assist};

const REPAIR: &str = "repair";

pub fn repair(request: &Request, progress: &dyn Progress) -> Result<Report> {
    with_rounds(request, progress, REPAIR, |mut rounds, findings, report| {
        let Jury { lab, red, request, .. } = rounds.jury;
        report.outdated = request.case.is_none().then(|| Outdated::of(lab, red, &findings.past)).flatten();
        if request.engines.can_ask() {
            assist::repair(&mut rounds, findings, report)?;
        } else {
            rounds.search(None, &Arc::default(), report)?;
        }
        conclude(rounds, report)
    })
}

/// Unlike a repair, it waits for the whole search for a reference.
pub fn infer_spec(request: &Request, progress: &dyn Progress) -> Result<Report> {
    let mut workspace = request.workspace.clone();
    workspace.settings.specs = true;
    let request = &Request { workspace, seeks_a_reference: true, ..request.clone() };
    with_rounds(request, progress, "", |mut rounds, findings, report| {
        rounds.end = Some(End::Off);
        rounds.verify_the_spec(usize::MAX)?;
        if request.engines.has(Role::Architect) {
            assist::specify(&mut rounds, findings, report)?;
        }
        rounds.jury.publish(report);
        report.outcome = Outcome::Located;
        report.message = match (&report.spec, &rounds.jury.specs) {
            (Some(spec), _) => spec.checked.detail.clone(),
            (None, specs) => {
                format!("No spec could be inferred: {}.", specs.as_ref().map_or("", Specs::why_none))
            }
        };
        Ok(())
    })
}

/// What a repair would send first. Nothing is sent.
pub fn prompts(request: &Request, progress: &dyn Progress) -> Result<Report> {
    with_rounds(request, progress, "", |rounds, findings, report| {
        report.outcome = Outcome::Located;
        report.message =
            "Nothing was sent. Later prompts add the model's own replies, and the gates' output on them."
                .into();
        assist::prompts(&rounds.jury, findings, report)
    })
}

/// Diagnoses the failure, begins its specs, and readies the search. The history lists the run as `command`, if it has one.
fn with_rounds(
    request: &Request,
    progress: &dyn Progress,
    command: &str,
    then: impl for<'l> Fn(Rounds<'l>, Findings<'l>, &mut Report) -> Result<()>,
) -> Result<Report> {
    let began = Instant::now();
    Memory::during(request, command, |memory| {
        let tell_of_the_cases = |bench: Bench, report: &mut Report| {
            Cases::run(bench, memory, None).map(|it| it.tell_what_fails(report))
        };
        let has_cases =
            command == REPAIR && request.selectors.is_empty() && request.workspace.root.join(CASES).exists();
        diagnose_or(request, progress, has_cases.then_some(&tell_of_the_cases), |mut diagnosis, report| {
            if let Some(shard) = request.shard {
                report.causes = diagnosis.causes();
                if report.causes.wide.len() > 1 || shard.index > 1 {
                    report.outcome = Outcome::Located;
                    return Ok(());
                }
            }
            std::thread::scope(|scope| {
                let mut search = diagnosis.search();
                memory.experience().taken.iter().for_each(|(family, taken)| search.favour(family, *taken));
                let (baseline, is_a_repair) = (diagnosis.bench().baseline, command == REPAIR);
                // The spec stage keeps only one core busy.
                let search = scope.spawn(move || {
                    if is_a_repair {
                        baseline.expect_a_gate();
                        search.make_ahead(if request.engines.search { FIRST_BATCH } else { 0 });
                    }
                    search
                });
                let (progress, jury) =
                    (diagnosis.setup.progress, seat(&mut diagnosis, memory, report, began, scope)?);
                let (screening, findings) = diagnosis.into_screening(crate::joined(search), Some(&jury));
                then(Rounds::new(jury.shown_to(progress), screening, progress), findings, report)
            })
        })
    })
}

/// Readies the gates for a failure, while a thread of `scope` looks for a reference.
pub(crate) fn seat<'l: 's, 's>(
    diagnosis: &mut Diagnosis<'l>,
    memory: &'l Memory,
    report: &Report,
    began: Instant,
    scope: &'s Scope<'s, '_>,
) -> Result<Jury<'l>> {
    let bench = diagnosis.bench();
    let specs = match (bench.request.workspace.settings.specs, &bench.request.case) {
        (false, _) => None,
        (true, Some(_)) => Some(Specs::of_people(bench.lab, bench.request)?),
        (true, None) => Some(Specs::begin(diagnosis, &report.suspects, scope)?),
    };
    let cases = Cases::run(bench, memory, diagnosis.setup.observer.as_mut())?;
    Ok(Jury::new(bench, memory, specs, cases, began).knowing(&diagnosis.findings.past))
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
    let lab = open_a_lab(request.workspace.clone(), request)?;
    let settings = &request.workspace.settings;
    let mut limits = Limits { test: settings.test_timeout, runner: settings.test_timeout };
    let selectors = bound_tests(&lab, &request.selectors, || {
        let collect_only = Job { only: Some(Vec::new()), ..Job::default() };
        lab.run(&collect_only, &mut limits, &request.cancel)?.collected().cloned()
    })?;
    let names: Vec<String> = selectors.iter().map(Selector::to_string).collect();
    let mut run = lab.run(&job_for(&names), &mut limits, &request.cancel)?;
    let collection = run.collected()?;
    if let Some(failure) = collection.errors.values().next() {
        blame_environment(failure)?;
        return Ok(vec![TestResult {
            id: listed(&names),
            status: Status::Failed,
            seconds: 0.0,
            was_idle: false,
            failure: Some(failure.clone()),
        }]);
    }
    let selected = select(&lab, &selectors, collection)?;
    // Tests that inherit the named one have ids of their own, which only the collection could tell.
    if run.ending == Some(Ending::Complete) && selected.iter().any(|id| run.status(id).is_none()) {
        run = lab.run(&job_for(&selected), &mut limits, &request.cancel)?;
    }
    let (mut recall, root) = (Recall::load(&request.cache, &request.workspace.root), &request.workspace.root);
    recall.add_passes(&lab, run.passed());
    recall.save(&request.cache, root);
    let unrun = |id: &String| TestResult {
        id: id.clone(),
        status: Status::Unfinished,
        seconds: 0.0,
        was_idle: false,
        failure: None,
    };
    Ok(selected.iter().map(|id| run.results.get(id).cloned().unwrap_or_else(|| unrun(id))).collect())
}
