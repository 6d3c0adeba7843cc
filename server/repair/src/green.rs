//! No target is red. That is not yet the green of the user's own command.

use regreen_trial::{Error, Result, Run};

use crate::atlas::Atlas;
use crate::baseline::Baseline;
use crate::hindered::{self, Lack};
use crate::reproduce::SUITE_WAIT;
use crate::{BlastRadius, Outcome, Report, Request};

/// Takes back the report's `already_green` where the command fails, or a test that the user runs has not run.
pub(crate) fn question(
    request: &Request,
    baseline: &Baseline,
    atlas: &Atlas,
    report: &mut Report,
) -> Result<()> {
    let is_named = !request.selectors.is_empty();
    if is_named {
        baseline.wait(Some(SUITE_WAIT), |run| run.ending.as_ref().map(drop))?;
    }
    let others =
        baseline.others().iter().filter(|_| !is_named).map(|it| (it, it.finished().and_then(Run::complete)));
    let mut complaints = Vec::new();
    for (suite, run) in [(baseline, Ok(baseline.peek(Run::clone)))].into_iter().chain(others) {
        let run = match run {
            Ok(run) => run,
            Err(error) => {
                complaints
                    .push(format!("its suite of {} does not run. {error}", suite.lab().runner().name()));
                continue;
            }
        };
        for complaint in &run.complaints {
            // A linter says nothing of a test that was named.
            if is_named && complaint.is_a_check {
                report.note(format!("Besides, {complaint}."));
            } else {
                complaints.push(format!("{complaint}."));
            }
        }
        for test in
            hindered::tests_in(suite.lab(), atlas, &run, &BlastRadius::default()).filter(|_| !is_named)
        {
            // The user may well have no server running either.
            if test.lack == Lack::Network {
                report.note(format!("{} {}.", test.test, test.how()));
            } else if report.outcome == Outcome::AlreadyGreen {
                report.outcome = Outcome::NotRepaired;
                report.message = format!("No test that ran is red, but {} {}.", test.test, test.how());
            }
        }
    }
    if let Some(complaint) = complaints.into_iter().next() {
        let remedy = "Mend that first: regreen repairs only failing tests.";
        report.message = format!("No test fails, but the test command is red: {complaint} {remedy}");
        (report.outcome, report.failure) = (Outcome::NotRepaired, Some(complaint));
    }
    Ok(())
}

/// Says so where it is the sandbox that has skipped a named test.
pub(crate) fn explain_a_skip(message: String, baseline: &Baseline, atlas: &Atlas) -> Error {
    let (run, anywhere) = (baseline.finished().unwrap_or_default(), BlastRadius::default());
    let mut all = hindered::tests_in(baseline.lab(), atlas, &run, &anywhere);
    let named = all.find(|it| message.starts_with(&format!("{} ", it.test)));
    Error::NotFound(
        named.map_or(message, |it| format!("{} is neither red nor green: it {}.", it.test, it.how())),
    )
}
