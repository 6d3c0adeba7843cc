//! Starting a run again where its first look shows that the request must be put another way.

mod case_target;
mod unsteady;

use regreen_backend::private_database;
use regreen_core::{Error, Result, function_of};
use regreen_workspace::check_room;

use crate::report::Report;
use crate::request::Request;
use crate::snapshot::open_backend;
use case_target::CaseTarget;
use unsteady::{with_a_failing_order, with_steady_ids};

/// Calls `run` with the request, and again if the red tests are another suite's or can be held still.
pub(crate) fn with_retries(
    request: &Request,
    mut run: impl FnMut(&Request) -> Result<Report>,
) -> Result<Report> {
    // On a full disk, tests fail in ways that do not say so.
    let mut run =
        |request: &Request| run(request).or_else(|error| check_room(&request.cache).and(Err(error)));
    if let Some(case) = CaseTarget::named_by(request)? {
        return Ok(case.rename(run(&case.request)?));
    }
    let mut request = request.clone();
    let mut outcome = run(&request);
    if let Ok(report) = &outcome
        && report.targets.is_empty()
        && let Some(red) = report.red_elsewhere.first()
    {
        request.aim_at_the_suite_of(&red[0]);
        outcome = run(&request);
    }
    if let Err(Error::NeedsPostgres { port }) = outcome
        && let Some(database) =
            private_database(open_backend(request.workspace.clone(), &request)?.lab(), port, &request.cancel)?
    {
        request.workspace.database = Some(database.into());
        let note =
            format!("Each run had a private copy of the PostgreSQL on port {port}. Yours was only read.");
        outcome = run(&request).map(|it| it.with_notes([note]));
    }
    let has_parameters = matches!(&outcome, Err(Error::NoSuchTest { id, .. }) if function_of(id) != id);
    if has_parameters && let Some(steady) = with_steady_ids(&request)? {
        request = steady;
        outcome = run(&request);
    }
    let report = outcome?;
    let Some(test) = &report.flaky else { return Ok(report) };
    let Some((fixed, why)) = with_a_failing_order(&request, test)? else { return Ok(report) };
    let report = run(&fixed)?;
    Ok(Report { message: format!("{why} {}", report.message), ..report })
}
