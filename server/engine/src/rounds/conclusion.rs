//! What the rounds have come to, and why there is no patch.

use std::time::Duration;

use regreen_core::{Result, Status, counted};

use super::{End, Rounds};
use crate::confirm::{Verdict, confirm, looks_outdated, meets_a_new_check};
use crate::diagnosis::{Diagnosis, NO_SUSPECTS};
use crate::gate::{Trail, Verifier};
use crate::report::{Outcome, Outdated, Patch, Rejection};
use crate::reproduce::Flakiness;
use crate::screen::Effort;
use crate::specify::SpecReports;

const MOST_VETOES_TOLD: usize = 3;

pub(crate) struct Conclusion {
    pub verdict: Verdict,
    pub outdated: Option<Outdated>,
    pub specs: SpecReports,
    pub trail: Trail,
    pub effort: Effort,
}

impl Rounds<'_> {
    pub fn conclude(&mut self) -> Result<Conclusion> {
        if self.can_search() {
            self.gate_the_vetoed()?;
        }
        let flakiness = match (self.verifier.green_in_the_suite(Some(Duration::ZERO))?, &self.end) {
            (Some(test), _) => Some(Flakiness::by_order(&test, Status::Failed)),
            (None, Some(End::Flaky(test))) => Some(Flakiness::by_chance(test)),
            (None, _) => None,
        };
        if flakiness.is_none() && !self.has_a_survivor() {
            self.verify_the_spec(self.awaited_revisions())?;
        }
        let (mut trail, effort) = (self.verifier.trail(), self.screening.effort());
        let mut verdict = match flakiness {
            Some(how) => Verdict::flaky(how),
            None => self.verdict().unwrap_or_else(|| self.no_patch(&mut trail, &effort)),
        };
        let offered = verdict.patch.iter().chain(&verdict.guesses).next();
        let specs =
            if verdict.flaky.is_none() { self.spec_reports(offered)? } else { SpecReports::default() };
        if let Some(previews) = self.verifier.previews.as_ref().filter(|_| offered.is_none()) {
            previews.withdraw(&verdict.message);
        }
        if self.is_late() {
            let took =
                self.verifier.baseline.took().map(|it| format!(", which takes {it:.0?}")).unwrap_or_default();
            verdict.notes.push(format!("The budget ran out while regreen waited for the whole suite{took}, so no further patch was verified. A larger --budget allows more."));
        }
        Ok(Conclusion { verdict, outdated: self.outdated().cloned(), specs, trail, effort })
    }

    /// `offered` is the best survivor's patch.
    pub fn spec_reports(&mut self, offered: Option<&Patch>) -> Result<SpecReports> {
        let rows = if offered.is_some() { self.rows_of_the_best()? } else { Vec::new() };
        let Verifier { specs, survivors, red, .. } = &mut self.verifier;
        let with_patch = survivors.best().map(|best| best.scenarios.clone()).unwrap_or_default();
        Ok(specs
            .as_mut()
            .map(|specs| specs.reports(&red.targets[0], offered, &with_patch, &rows))
            .unwrap_or_default())
    }

    /// `None` without a survivor.
    pub(super) fn verdict(&self) -> Option<Verdict> {
        confirm(self.verifier.survivors.all(), &self.election, self.outdated(), &self.diagnosis.red.targets)
    }

    fn outdated(&self) -> Option<&Outdated> {
        let Diagnosis { project, red, suspects, .. } = self.diagnosis;
        // A case is newer than any change.
        let look = || {
            if project.request.case.is_some() {
                None
            } else {
                looks_outdated(project.backend(), red, &suspects.past)
                    .or_else(|| meets_a_new_check(red, &suspects.past))
            }
        };
        self.outdated.get_or_init(look).as_ref()
    }

    fn no_patch(&self, trail: &mut Trail, effort: &Effort) -> Verdict {
        let mut message = self.why_none(trail, effort);
        // What kept a model from answering is the first thing to mend.
        if let Some(obstacle) = self.blocked.clone().or_else(|| trail.transcript.obstacle.take()) {
            trail.transcript.notes.retain(|note| *note != obstacle);
            message += &format!(" {obstacle}");
        }
        message += &vetoes(&trail.rejections);
        message.extend(self.verifier.cases.conflicts.first().map(|it| format!(" {it}")));
        Verdict { outcome: Outcome::NotRepaired, message, ..Verdict::default() }
    }

    fn why_none(&self, trail: &Trail, effort: &Effort) -> String {
        let Diagnosis { project, red, suspects, .. } = self.diagnosis;
        let (engines, has_no_suspect) = (&project.request.engines, suspects.shown.is_empty());
        let count: usize = effort.tried.values().chain(trail.tried.values()).sum();
        let (tried, budget) = (counted(count, "candidate"), engines.budget(project.backend.settings()));
        let missing = red.failing[0].failure.as_ref().and_then(|failure| failure.clues.missing_name.as_ref());
        match (&self.end, missing) {
            _ if self.blocked.is_some() => "No patch was accepted.".into(),
            _ if project.backend.costs().is_whole_suite() && !engines.can_ask() => {
                "No patch was found. With `[command]` the search only undoes recent edits: pass --model or --agent for more.".into()
            }
            (_, Some(name)) if has_no_suspect && !engines.can_ask() => {
                format!("The test needs `{name}`, which does not exist yet; the search mends code but does not write new definitions.")
            }
            (_, None) if has_no_suspect && trail.transcript.attempts.is_empty() => NO_SUSPECTS.into(),
            _ if count == 0 && engines.can_ask() => "No patch was found.".into(),
            (Some(End::OutOfCandidates | End::Off), _) => format!("No patch was found: none of the {tried} passed every gate."),
            (Some(_), _) if engines.can_ask() => format!("No patch was found, after {tried}."),
            _ => format!("No patch was found within the budget of {budget:?}, after {tried}."),
        }
    }
}

fn vetoes(rejections: &[Rejection]) -> String {
    let gates = rejections.iter().flat_map(|rejection| &rejection.gates);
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
