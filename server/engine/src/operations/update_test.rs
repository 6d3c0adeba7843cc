//! Making a test expect what the code gives today. That is no repair, and is done only when a person asks for it.

use regreen_audit::Gate;
use regreen_backend::{Backend, Ending, Job, Limits, ObserveRequest};
use regreen_core::secrets::holds_a_secret;
use regreen_core::{Error, Failure, Result, Status, counted, files_of, function_of, listed};
use regreen_search::{Candidate, Family, FileEdits, Source};
use regreen_syntax::{Edit, apply};

use super::on_a_failure;
use crate::deliver;
use crate::edits::changes_of;
use crate::progress::Progress;
use crate::report::{BlastRadius, Outcome, Patch, Report};
use crate::reproduce::Red;
use crate::request::Request;
use crate::snapshot::Project;

const MOST_UPDATES: usize = 20;

/// If the report has a patch, it changes only expected values in one file of tests, and the targets pass cold with it.
pub fn update_expectation(request: &Request, progress: &dyn Progress) -> Result<Report> {
    on_a_failure(request, progress, |diagnosis, _| {
        let report = deliver::failure(diagnosis);
        Ok(match updated(&diagnosis.project, &diagnosis.red)? {
            Err(message) => Report { message, ..report },
            Ok(patch) => Report {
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

/// The inner error says why it must be done by hand.
fn updated(project: &Project, red: &Red) -> Result<Result<Patch, String>> {
    let (backend, files) = (project.backend(), files_of(&red.targets));
    let [path] = &files[..] else {
        return Err(Error::Usage(format!("Tests are red in {}. Name those of one file.", listed(&files))));
    };
    let file = backend.snapshot().source(path)?;
    let source = Source::parse(path, file.language, file.text);
    let (mut edits, mut failure) = (Vec::<Edit>::new(), red.failing[0].failure.clone());
    while let Some(failed) = failure.filter(|_| edits.len() < MOST_UPDATES) {
        let now = file.language.parse(apply(source.text(), &edits));
        let Some(edit) = backend.expectation_editor().and_then(|update| update(&now, path, &failed)) else {
            return Ok(Err(format!(
                "The test does not fail on a plain expected value, so it must be updated by hand: {}",
                failed.headline()
            )));
        };
        if holds_a_secret(&edit.text) {
            return Ok(Err("What the code gives holds a secret, which must not be written into a test. Update it by hand.".into()));
        }
        edits = regreen_syntax::compose(&edits, &[edit]).unwrap_or_default();
        failure = next_failure(backend, project.request, &red.targets, path, &apply(source.text(), &edits))?
            .filter(|_| !edits.is_empty());
    }

    let files = vec![FileEdits { source, edits }];
    let candidate = Candidate {
        files,
        score: 0.0,
        family: Family::Template("expectation"),
        speculative: false,
        undoes: None,
    };
    let job = Job { changes: changes_of(backend, &candidate)?, only: None, ..Job::only(&red.targets) };
    let run = backend.run(&job, &mut Limits::patient(backend.settings()), project.cancel())?;
    let is_a_target = |id: &String| red.targets.iter().any(|target| function_of(target) == function_of(id));
    let own: Vec<Status> =
        run.results.values().filter(|it| is_a_target(&it.id)).map(|it| it.status).collect();
    if run.ending != Some(Ending::Complete)
        || !own.contains(&Status::Passed)
        || own.iter().any(|status| status.is_red())
    {
        return Ok(Err(
            "The test still fails with the values that the code gives, so it must be updated by hand.".into(),
        ));
    }
    let gates =
        vec![Gate::passed("target", format!("{} passed in a fresh process", counted(own.len(), "test")))];
    Patch::new(backend, &candidate, gates, BlastRadius::default()).map(Ok)
}

fn next_failure(
    backend: &dyn Backend,
    request: &Request,
    tests: &[String],
    path: &str,
    text: &str,
) -> Result<Option<Failure>> {
    let mut worker = backend.worker(
        &[path.into()],
        vec![backend.snapshot().change(path, text)?],
        request.seed,
        &request.cancel,
    )?;
    // An instance's id may have changed with its value.
    let collected = worker.collection().tests.clone();
    let tests =
        &Vec::from_iter(tests.iter().filter(|id| collected.iter().any(|test| test.id == **id)).cloned());
    let patience = request.workspace.settings.hang_timeout.as_secs_f64();
    let seen = worker.observe(&ObserveRequest {
        tests,
        seconds: 10.0 * patience,
        patience,
        patient: true,
        variables: true,
        in_place: false,
    })?;
    Ok(seen.tests.into_iter().find_map(|test| test.failure.filter(|_| test.status == Status::Failed)))
}
