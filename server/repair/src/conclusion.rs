//! A repair's outcome, and why there is no patch.

use std::time::Duration;

use regreen_trial::{Result, Status};

use crate::diagnosis::NO_SUSPECTS;
use crate::obstacles::{depends_on_order, is_flaky};
use crate::report::counted;
use crate::rounds::{End, Rounds};
use crate::specify::AWAITED_REVISIONS;
use crate::{Outcome, Report};

const MOST_VETOES_TOLD: usize = 3;

pub(crate) fn conclude(mut rounds: Rounds, report: &mut Report) -> Result<()> {
    if rounds.can_search() {
        rounds.verify_the_vetoed(report)?;
    }
    let is_repaired = rounds.jury.survivors.best().is_some();
    if let Some(test) = rounds.jury.green_in_the_suite(Some(Duration::ZERO))? {
        report.call_flaky(depends_on_order(&test, Status::Failed));
    } else if let Some(End::Flaky(test)) = &rounds.end {
        report.call_flaky(is_flaky(test));
    } else {
        if !is_repaired {
            (report.outcome, report.message) =
                (Outcome::NotRepaired, why_none(&rounds, report) + &vetoes(report));
            report.message.extend(rounds.jury.cases.conflicts.first().map(|it| format!(" {it}")));
        }
        rounds.verify_the_spec(if is_repaired { 0 } else { AWAITED_REVISIONS })?;
        rounds.jury.publish(report);
    }
    if rounds.is_late() {
        let took =
            rounds.jury.baseline.took().map(|it| format!(", which takes {it:.0?}")).unwrap_or_default();
        report.note(format!("The budget ran out while regreen waited for the whole suite{took}, so no further patch was verified. A larger --budget allows more."));
    }
    rounds
        .jury
        .herald
        .iter()
        .filter(|_| report.offers().next().is_none())
        .for_each(|it| it.withdraw(&report.message));
    Ok(())
}

fn why_none(rounds: &Rounds, report: &mut Report) -> String {
    let (request, failure) = (rounds.jury.request, rounds.jury.red.failing[0].failure.as_ref());
    let tried = counted(report.stats.candidates_tried(), "candidate");
    let budget = request.engines.budget(&request.workspace.settings);
    let why = match (&rounds.end, failure.and_then(|failure| failure.clues.missing_name.as_ref())) {
        _ if rounds.blocked.is_some() => "No patch was accepted.".into(),
        _ if rounds.jury.lab.commands().is_some() && !request.engines.can_ask() => {
            "No patch was found. With `[command]` the search only undoes recent edits: pass --model or --agent for more.".into()
        }
        (_, Some(name)) if report.suspects.is_empty() && !request.engines.can_ask() => format!(
            "The test needs `{name}`, which does not exist yet; the search mends code but does not write new definitions."
        ),
        (_, None) if report.suspects.is_empty() && report.attempts.is_empty() => NO_SUSPECTS.into(),
        _ if report.stats.candidates_tried() == 0 && request.engines.can_ask() => {
            "No patch was found.".into()
        }
        (Some(End::OutOfCandidates | End::Off), _) => {
            format!("No patch was found: none of the {tried} passed every gate.")
        }
        (Some(_), _) if request.engines.can_ask() => format!("No patch was found, after {tried}."),
        _ => format!("No patch was found within the budget of {budget:?}, after {tried}."),
    };
    // What kept a model from answering is the first thing to mend.
    match rounds.blocked.clone().or_else(|| report.obstacle.take()) {
        Some(obstacle) => {
            report.notes.retain(|note| *note != obstacle);
            format!("{why} {obstacle}")
        }
        None => why,
    }
}

fn vetoes(report: &Report) -> String {
    let gates = report.rejections.iter().flat_map(|rejection| &rejection.gates);
    let vetoes =
        gates.filter(|gate| ["spec", "regression-set", "sketch"].contains(&gate.name) && gate.has_failed());
    let mut told = std::collections::HashSet::new();
    let vetoes: Vec<&str> =
        vetoes.map(|gate| &*gate.detail).filter(|it| told.insert(*it)).take(MOST_VETOES_TOLD).collect();
    if vetoes.is_empty() {
        return String::new();
    }
    format!(
        " Patches that pass the test were vetoed: with one, {}. If a scenario or a clause is out of date, correct it; --no-spec sets the specs aside, but not the cases or the sketch.",
        vetoes.join("; with another, ")
    )
}
