//! What a front end can ask for.

use std::collections::HashMap;
use std::time::Instant;

use regreen_trial::{Ending, Job, Lab, Limits, Result, Status, TestResult};

use crate::baseline::job_for;
use crate::diagnosis::{NO_SUSPECTS, diagnose};
use crate::obstacles::blame_environment;
use crate::recall::Recall;
use crate::report::listed;
use crate::rounds::Repair;
use crate::specify::Specs;
use crate::targets::{bound_tests, select};
use crate::{Outcome, Progress, Report, Request, Selector};

pub fn repair(request: &Request, progress: &dyn Progress) -> Result<Report> {
    let began = Instant::now();
    diagnose(request, progress, |mut diagnosis, report| {
        std::thread::scope(|scope| {
            let specs = request
                .workspace
                .settings
                .specs
                .then(|| Specs::begin(&mut diagnosis, &report.suspects, scope));
            Repair::new(diagnosis, specs.transpose()?, began).run(report)
        })
    })
}

/// Unlike a repair, it waits for the whole search for a reference.
pub fn infer_spec(request: &Request, progress: &dyn Progress) -> Result<Report> {
    diagnose(request, progress, |mut diagnosis, report| {
        std::thread::scope(|scope| {
            let mut specs = Specs::begin(&mut diagnosis, &report.suspects, scope)?;
            if specs.await_reference(usize::MAX)? {
                specs.verify(diagnosis.setup.observer.as_mut().map(|observer| &mut observer.worker))?;
            }
            specs.report(&HashMap::new(), report);
            report.outcome = Outcome::Located;
            report.message = match &report.spec {
                Some(spec) => spec.checked.detail.clone(),
                None => format!("No spec could be inferred: {}.", specs.why_none()),
            };
            Ok(())
        })
    })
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
