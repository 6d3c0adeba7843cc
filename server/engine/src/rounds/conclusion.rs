//! What the rounds have come to, and why there is no patch.

use std::collections::BTreeSet;
use std::time::Duration;

use regreen_backend::{Lack, Run};
use regreen_core::{Result, Status, counted, listed};

use super::cause::doubt_from;
use super::{End, Rounds};
use crate::confirm::{Verdict, confirm};
use crate::diagnosis::{Diagnosis, NO_SUSPECTS};
use crate::explain::{Finding, Intent, missing_definition};
use crate::gate::{Trail, Verifier};
use crate::hindered::hindered_tests;
use crate::report::{BlastRadius, Level, Outcome, Patch, Rejection};
use crate::reproduce::Flakiness;
use crate::screen::Effort;
use crate::specify::SpecReports;

const MOST_VETOES_TOLD: usize = 3;

pub(crate) struct Conclusion {
    pub verdict: Verdict,
    pub finding: Option<Finding>,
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
        let finding = self.finding_in_view_of_the_best().filter(|it| !it.is_presumed && flakiness.is_none());
        let outdated = finding.as_ref().filter(|it| it.intent >= Intent::Likely);
        if flakiness.is_none() && outdated.is_none() && !self.has_a_survivor() {
            self.verify_the_spec(self.awaited_revisions())?;
        }
        let (mut trail, effort) = (self.verifier.trail(), self.screening.effort());
        let mut verdict = match (flakiness, outdated) {
            (Some(how), _) => Verdict::flaky(how),
            (None, Some(it)) => Verdict {
                outcome: Outcome::Outdated,
                message: it.cause.message.clone() + &self.how_many_are_red(it),
                ..Verdict::default()
            },
            (None, None) => self.verdict().unwrap_or_else(|| self.no_patch(&mut trail, &effort)),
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
            verdict.notes.push(format!("The budget ran out while regreen waited for the whole suite{took}, so no further patch was verified. A larger --budget, or `budget` in regreen.toml, allows more."));
        }
        Ok(Conclusion { verdict, finding, specs, trail, effort })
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

    pub fn is_confirmed(&self) -> bool {
        self.verdict().is_some_and(|it| it.patch.is_some())
    }

    /// Whether the evidence on the best patch is enough, whatever its cause and the tests that could not run say.
    pub fn has_proof(&self) -> bool {
        let is_sure = self.election.confidence.as_ref().is_some_and(|it| it.level > Level::Low);
        self.has_a_survivor() && is_sure && !self.election.is_contested
    }

    /// The best patch is confirmed, or in doubt only for a test that would not run with any other either.
    pub fn is_beyond_a_models_help(&self) -> bool {
        let lacks_only_a_run =
            self.has_proof() && self.verifier.survivors.best().is_some_and(|it| it.unrun.is_some());
        lacks_only_a_run || self.is_confirmed()
    }

    /// `None` without a survivor.
    pub fn verdict(&self) -> Option<Verdict> {
        let finding = self.finding_in_view_of_the_best();
        let against_all = finding.as_ref().and_then(doubt_from);
        confirm(self.verifier.survivors.all(), &self.election, against_all, &self.diagnosis.red.targets)
    }

    fn how_many_are_red(&self, finding: &Finding) -> String {
        let others = BTreeSet::from_iter(
            finding.places().into_iter().map(|it| it.0).filter(|it| *it != finding.cause.file),
        );
        match self.diagnosis.red.targets.len() {
            1 => String::new(),
            count if others.is_empty() => format!(" It turns {count} tests red."),
            count => format!(
                " With its change to {}, it turns {count} tests red.",
                listed(&Vec::from_iter(others))
            ),
        }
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

    fn why_a_target_cannot_pass(&self) -> Option<String> {
        let Diagnosis { project, red, .. } = self.diagnosis;
        let (run, anywhere) = (project.baseline.peek(Run::clone), BlastRadius::default());
        let mut hindered = hindered_tests(project.backend(), project.index(), &run, &anywhere);
        let target = hindered.find(|it| it.lack == Lack::Loopback && red.targets.contains(&it.test))?;
        Some(format!("{} {}", target.test, target.how()))
    }

    fn why_none(&self, trail: &Trail, effort: &Effort) -> String {
        let Diagnosis { project, red, suspects, .. } = self.diagnosis;
        let (engines, has_no_suspect) = (&project.request.engines, suspects.shown.is_empty());
        let count: usize = effort.tried.values().chain(trail.tried.values()).sum();
        let (tried, budget) = (counted(count, "candidate"), engines.budget(project.backend.settings()));
        let missing = red.failing[0].failure.as_ref().and_then(|failure| failure.clues.missing_name.as_ref());
        match (&self.end, missing) {
            _ if self.blocked.is_some() => "No patch was accepted.".into(),
            _ if let Some(why) = self.why_a_target_cannot_pass() => format!("No patch was found: {why}."),
            _ if project.backend.costs().is_whole_suite() && !engines.can_ask() => {
                "No patch was found. With `[command]` the search only undoes recent edits: pass --model or --agent for more.".into()
            }
            _ if let Some(missing) = missing_definition(project, red, &suspects.sources) => match engines.can_ask() {
                true => format!("No patch was found. {missing}"),
                false => format!("{missing} The search writes no new definitions: pass --model or --agent."),
            },
            (_, Some(name)) if has_no_suspect && !engines.can_ask() => {
                format!("The test needs `{name}`, which does not exist yet; the search mends code but does not write new definitions.")
            }
            _ if count == 0 && self.finding.is_some() => "No patch was found.".into(),
            (_, None) if has_no_suspect && trail.transcript.attempts.is_empty() => NO_SUSPECTS.into(),
            _ if count == 0 && engines.can_ask() => "No patch was found.".into(),
            (Some(End::OutOfCandidates | End::Off), _) if count == 1 => "No patch was found: the only candidate failed a gate.".into(),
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
