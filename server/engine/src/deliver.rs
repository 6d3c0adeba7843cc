//! The last stage: putting what the others have found into a report. It decides nothing.

use regreen_core::{Failure, listed};
use regreen_model::helpers_on_this_machine;

use crate::confirm::Verdict;
use crate::diagnosis::Diagnosis;
use crate::explain::{Finding, Intent};
use crate::gate::Trail;
use crate::localize::shown;
use crate::models::{LACKS_REPLIES, Transcript};
use crate::report::{Outcome, Outdated, Report, Stats};
use crate::reproduce::NoFailure;
use crate::rounds::Conclusion;
use crate::snapshot::{Project, test_command};
use crate::specify::SpecReports;

pub(crate) fn repair(diagnosis: &Diagnosis, conclusion: Conclusion) -> Report {
    let Conclusion { verdict, finding, specs, trail, effort } = conclusion;
    let mut report = with_finding(failure(diagnosis), finding.as_ref()).with_notes(effort.notes);
    report.suspects = shown(&diagnosis.suspects.ranked, &effort.effects);
    report.stats.tried = effort.tried;
    report.stats.screening = effort.time;
    let mut report = with_specs(with_verdict(with_trail(report, trail), verdict), specs);
    if report.outcome == Outcome::Repaired {
        report.notes.retain(|it| it != LACKS_REPLIES);
        report.unanswered.clear();
    }
    let engines = &diagnosis.project.request.engines;
    if matches!(report.outcome, Outcome::Unconfirmed | Outcome::NotRepaired) && !engines.is_set_up {
        report.helpers = helpers_on_this_machine();
    }
    report
}

/// What every report says about where the tests ran.
pub(crate) fn project(project: &Project) -> Report {
    let (backend, runner) = (project.backend(), project.backend.runner());
    Report {
        runner: format!("{}, {}", runner.name(), runner.toolchain()),
        test_command: test_command(backend, &[]),
        sandbox: backend.sandbox().describe(),
        notes: project.notes(),
        stats: Stats { jobs: project.jobs, ..Stats::default() },
        ..Report::default()
    }
}

pub(crate) fn no_failure(of: &Project, why: NoFailure) -> Report {
    let NoFailure { outcome, message, targets, failure, flaky, red_elsewhere, notes, .. } = why;
    Report { outcome, message, targets, failure, flaky, red_elsewhere, ..project(of) }.with_notes(notes)
}

/// The failure and its suspects, with no outcome yet.
pub(crate) fn failure(Diagnosis { project: of, red, cause, suspects }: &Diagnosis) -> Report {
    let report = Report {
        cause: cause.finding.as_ref().filter(|it| !it.is_presumed).map(|it| it.cause.clone()),
        targets: red.targets.clone(),
        failure: red.failing[0].failure.as_ref().map(Failure::headline),
        involved: red.involved(),
        suspects: suspects.shown.clone(),
        red_elsewhere: cause.red_elsewhere.clone(),
        causes: cause.groups.clone(),
        ..project(of)
    };
    report
        .with_notes(cause.red_elsewhere.iter().map(|red| format!("Red in another suite: {}.", listed(red))))
        .with_notes(cause.complaints.iter().map(|it| format!("Without any patch, {it}.")))
        .with_notes(red.caveats(of.backend()))
        .with_notes(suspects.sources.problems.clone())
}

pub(crate) fn with_finding(report: Report, finding: Option<&Finding>) -> Report {
    let outdated = finding.filter(|it| it.intent > Intent::Slip).map(|it| match it.intent {
        Intent::Unclear => format!("The test may be out of date. {}", it.cause.message),
        _ => it.cause.message.clone(),
    });
    Report {
        cause: finding.map(|it| it.cause.clone()),
        outdated: outdated.map(|why| Outdated { why }),
        ..report
    }
}

pub(crate) fn located(diagnosis: &Diagnosis, message: String) -> Report {
    Report { outcome: Outcome::Located, message, ..failure(diagnosis) }
}

pub(crate) fn with_verdict(report: Report, verdict: Verdict) -> Report {
    let Verdict { outcome, message, flaky, patch, alternatives, guesses, question, confidence, notes } =
        verdict;
    Report { outcome, message, flaky, patch, alternatives, guesses, question, confidence, ..report }
        .with_notes(notes)
}

pub(crate) fn with_specs(
    report: Report,
    SpecReports { inferred, observed, written, notes }: SpecReports,
) -> Report {
    Report { spec: inferred, observed_spec: observed, written_specs: written, ..report }.with_notes(notes)
}

pub(crate) fn with_trail(mut report: Report, trail: Trail) -> Report {
    let Trail {
        rejections,
        caught,
        tried,
        notes,
        transcript,
        to_first_patch,
        to_provisional_patch,
        static_gates,
    } = trail;
    report.stats.tried.extend(tried);
    let stats = Stats { to_first_patch, to_provisional_patch, static_gates, ..report.stats };
    with_transcript(Report { rejections, caught, stats, ..report }, transcript).with_notes(notes)
}

pub(crate) fn with_transcript(report: Report, transcript: Transcript) -> Report {
    let Transcript { attempts, unanswered, notes, obstacle, views, agent_runs, round_trips, spent } =
        transcript;
    let stats = Stats { agent_runs, round_trips, spent, ..report.stats };
    Report { attempts, views, unanswered, obstacle, stats, ..report }.with_notes(notes)
}
