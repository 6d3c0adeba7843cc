//! The Architect: turns a failure into a feature, from what the tests and the documented examples expect.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use regreen_backend::Worker;
use regreen_backend::conventions::{is_a_hang, is_an_overflow};
use regreen_core::secrets::{MARK, holds_a_secret};
use regreen_core::{Fact, Observed, Origin, Place, Result, Status, Verb, counted, file_of, function_of};
use regreen_spec::{Checked, Draft, Outcome, Role, Scenario, Spec, State, Verification, choose, title};

use super::engineer::{Basis, ScenarioTime, Tried, try_all, try_on_reference};
use super::reference::{Reference, sandwich};
use super::varied::{self, VariedRow};
use crate::report::{Patch, Suspect};
use crate::reproduce::{Red, slowest_failure};

const THE_PATCH: &str = "What mends it: ";
const A_GUESS: &str = "A guess at what mends it: ";
const MOST_TARGETS: usize = 8;
const MOST_PASSING_TESTS: usize = 6;
/// A passing test that runs more lines is left to the suite.
const MOST_STEPS: u64 = 100_000;
const LEAST_PATIENCE: f64 = 0.1;
const LONGEST_IN_A_TITLE: usize = 48;

pub(crate) struct Inferred {
    rows: Vec<Row>,
    /// Documented examples that fail today. They may be out of date, so they only rank.
    pub hints: Vec<Tried>,
    dropped: Vec<String>,
    tests: Vec<String>,
    suspect: Option<Suspect>,
    patience: ScenarioTime,
    /// Why the reference that the user named refutes all of it.
    refutation: Option<String>,
}

struct Row {
    /// Its first form is the one that was tried.
    fact: Fact,
    tried: Tried,
}

/// `Err` says why there is no spec. `documented` are the functions whose examples count.
pub(super) fn infer(
    worker: &mut dyn Worker,
    red: &Red,
    suspect: Option<&Suspect>,
    suspects: &[(String, RangeInclusive<u32>)],
    documented: &[Place],
) -> Result<Result<Inferred, String>> {
    let patience =
        |test: &Observed| LEAST_PATIENCE + 2.0 * slowest_failure([(test.status, test.seconds)].into_iter());
    let mut targets: Vec<&Observed> = red.failing.iter().collect();
    targets.sort_by_key(|test| test.cost());
    targets.truncate(MOST_TARGETS);
    // Each hang costs its whole patience.
    let hangs = targets.iter().position(|test| test.status == Status::Unfinished);
    targets.truncate(hangs.map_or(MOST_TARGETS, |first| first + 1));
    let tests = targets.iter().copied().chain(varied_passing(red, suspects));
    let tests: Vec<(&str, f64)> = tests.map(|test| (test.id.as_str(), patience(test))).collect();
    let facts = choose(worker.facts(&tests, documented, &red.observation.names)?, &red.targets);
    worker.restore_tree()?;
    let mut functions: Vec<String> = red.targets.iter().map(|id| function_of(id).to_owned()).collect();
    functions.dedup();
    functions.truncate(MOST_TARGETS);
    let mut inferred = Inferred {
        rows: Vec::new(),
        hints: Vec::new(),
        dropped: Vec::new(),
        tests: functions,
        suspect: suspect.cloned(),
        patience: ScenarioTime::Each(tests.iter().map(|(_, seconds)| *seconds).fold(0.0, f64::max)),
        refutation: None,
    };
    inferred.add(worker, None, facts)?;
    if inferred.failing().next().is_some() {
        return Ok(Ok(inferred));
    }
    let is_a_scenario =
        red.collected.iter().any(|test| test.scenario.is_some() && red.targets.contains(&test.id));
    Ok(Err(match inferred.dropped.first() {
        _ if is_a_scenario => "the failing test is a scenario already".into(),
        Some(why) => format!("no scenario fails as the test does ({why})"),
        None => "the test does not fail at a step of its own that can be written as a scenario".into(),
    }))
}

/// Quick tests that run the suspect functions, each with lines that those before it do not run.
fn varied_passing<'r>(red: &'r Red, suspects: &[(String, RangeInclusive<u32>)]) -> Vec<&'r Observed> {
    let lines = |test: &'r Observed| {
        let files = suspects.iter().filter_map(|(file, span)| Some((test.lines.get_key_value(file)?, span)));
        let ran = files
            .flat_map(|((file, lines), span)| lines.range(span.clone()).map(move |(line, _)| (file, line)));
        ran.collect::<BTreeSet<_>>()
    };
    let failing: BTreeSet<_> = red.failing.iter().flat_map(lines).collect();
    let passing = red
        .others
        .iter()
        .filter(|test| test.status == Status::Passed && test.steps.is_some_and(|it| it < MOST_STEPS));
    let mut related: Vec<_> =
        passing.map(|test| (test, lines(test))).filter(|(_, ran)| !ran.is_disjoint(&failing)).collect();
    related.sort_by_key(|(_, ran)| {
        std::cmp::Reverse(100 * ran.intersection(&failing).count() / ran.union(&failing).count())
    });
    let mut seen = BTreeSet::new();
    let (new, alike): (Vec<_>, Vec<_>) = related.into_iter().partition(|(_, ran)| seen.insert(ran.clone()));
    new.into_iter().chain(alike).map(|(test, _)| test).take(MOST_PASSING_TESTS).collect()
}

impl Inferred {
    /// Those that veto.
    pub fn scenarios(&self) -> impl Iterator<Item = &Tried> {
        self.rows.iter().filter(|_| self.refutation.is_none()).map(|row| &row.tried)
    }

    /// The scenario for the assertion at which this test first fails.
    pub fn first_failure_of(&self, test: &str) -> Option<&Tried> {
        self.failing().find(|row| row.fact.can_screen && row.fact.source == test).map(|row| &row.tried)
    }

    fn failing(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.fact.failure.is_some())
    }

    /// Tries each fact's forms in turn, until one is not refuted or none is left.
    fn add(
        &mut self,
        worker: &mut dyn Worker,
        mut reference: Option<&mut dyn Worker>,
        mut facts: Vec<Fact>,
    ) -> Result<()> {
        // A scenario is written to files, where a secret would be hidden and the scenario wrong.
        facts
            .iter_mut()
            .for_each(|it| it.forms.retain(|form| !form.iter().any(|step| holds_a_secret(&step.code))));
        facts.retain(|it| !it.forms.is_empty());
        while !facts.is_empty() {
            let scenarios = facts.iter().map(scenario_of).collect();
            let mut all = try_all(worker, scenarios, file_of(&self.tests[0]), self.patience)?;
            if let Some(reference) = &mut reference {
                try_on_reference(*reference, all.iter_mut().flatten(), self.patience)?;
            }
            for (fact, tried) in std::mem::take(&mut facts).into_iter().zip(all) {
                match tried.map(|tried| Row { fact: fact.clone(), tried }) {
                    Err(problem) => facts.extend(self.regenerate(fact, &problem.message)),
                    Ok(row) => facts.extend(self.admit(row)),
                }
            }
        }
        Ok(())
    }

    /// Gives the fact back if it is refuted and has another form.
    fn admit(&mut self, row: Row) -> Option<Fact> {
        match row.refutation() {
            Some(why) => return self.regenerate(row.fact, &why),
            None if row.fact.origin == Origin::Example && row.fact.failure.is_some() => {
                self.hints.push(row.tried)
            }
            None => self.rows.push(row),
        }
        None
    }

    fn regenerate(&mut self, mut fact: Fact, why: &str) -> Option<Fact> {
        let name = title(&fact.forms.remove(0), LONGEST_IN_A_TITLE);
        self.dropped.extend(fact.forms.is_empty().then(|| format!("{name}: {why}")));
        Some(fact).filter(|fact| !fact.forms.is_empty())
    }

    /// The other half of the sandwich. False if the revision turns out to be no reference.
    pub(super) fn verify(
        &mut self,
        worker: Option<&mut dyn Worker>,
        reference: &mut Reference,
    ) -> Result<bool> {
        try_on_reference(
            &mut *reference.worker,
            self.rows.iter_mut().map(|row| &mut row.tried),
            self.patience,
        )?;
        if !reference.passes_the_tests
            && self.failing().all(|row| row.tried.on_reference != Some(State::Passed))
        {
            self.refutation = reference.is_named.then(|| {
                format!(
                    "It fails on {}, as the test does. Name a revision on which the test passes.",
                    reference.name
                )
            });
            self.rows
                .iter_mut()
                .filter(|_| !reference.is_named)
                .for_each(|row| row.tried.on_reference = None);
            return Ok(reference.is_named);
        }
        let refuted: Vec<Fact> =
            std::mem::take(&mut self.rows).into_iter().filter_map(|row| self.admit(row)).collect();
        match worker {
            Some(worker) => self.add(worker, Some(&mut *reference.worker), refuted)?,
            None => self.dropped.extend(refuted.iter().map(|fact| {
                format!("{}: it fails on the reference", title(&fact.forms[0], LONGEST_IN_A_TITLE))
            })),
        }
        Ok(true)
    }

    /// Drops the scenarios that fail with a patch with which their own tests pass.
    pub(super) fn withdraw(&mut self, with_patch: &HashMap<String, State>) {
        let fails =
            |row: &mut Row| with_patch.get(row.tried.id()).is_some_and(|state| *state != State::Passed);
        let why =
            |row: Row| format!("{}: it depends on more of its test than it holds", row.tried.scenario.name);
        self.dropped.extend(self.rows.extract_if(.., fails).map(why));
    }

    /// `None` once no scenario that reproduces the failure is left.
    pub(super) fn checked(
        &self,
        reference: Option<&str>,
        patch: Option<&Patch>,
        with_patch: &HashMap<String, State>,
        varied: &[VariedRow],
    ) -> Option<Checked> {
        let mut rows: Vec<&Row> = self.rows.iter().collect();
        rows.sort_by_key(|row| row.fact.failure.is_none());
        let test = self.tests[0].rsplit("::").next().unwrap_or_default();
        let name = match self.suspect.as_ref().filter(|suspect| suspect.symbol != "<module>") {
            Some(suspect) => format!("What {test} expects of {}", suspect.symbol),
            None => format!("What {test} expects"),
        };
        let mut description = self.root_cause(self.failing().next()?, patch);
        let varied: Vec<_> = varied.iter().filter_map(VariedRow::as_a_scenario).collect();
        description.extend((!varied.is_empty()).then(|| varied::EXPLANATION.into()));
        let of_the_tests = rows.iter().map(|row| {
            (row.tried.scenario.clone(), row.tried.outcome(with_patch.get(row.tried.id()).cloned()))
        });
        let first_varied = rows.len();
        let (all, outcomes): (Vec<Scenario>, Vec<Outcome>) = of_the_tests.chain(varied).unzip();
        let scenarios =
            all.iter().filter_map(|it| Some((it.name.as_str(), it.role?, &it.actions[..]))).collect();
        let (text, order) = Draft { name: &name, description: &description, tests: &self.tests, scenarios }
            .write_with_generated(first_varied);
        let outcome =
            |(position, read): (&usize, Scenario)| Outcome { line: read.line, ..outcomes[*position].clone() };
        let scenarios = order.iter().zip(Spec::parse(&text).ok()?.scenarios).map(outcome).collect();
        let newer = rows.iter().filter(|row| row.tried.on_reference != Some(State::Passed)).count();
        let observed = "Every expectation comes from the project's tests or documented examples";
        let (verification, mut detail) = match (&self.refutation, reference) {
            (Some(why), _) => (Verification::Refuted, why.clone()),
            (_, None) => (Verification::Observed, format!("{observed}.")),
            (_, Some(reference)) if newer > 0 => {
                let examples = counted(newer, "example");
                (
                    Verification::Observed,
                    format!("{observed}, with {examples} of a change made since {reference}."),
                )
            }
            (_, Some(reference)) => (Verification::Sandwich, sandwich(reference)),
        };
        if all.len() > first_varied {
            detail += " That leaves out the generated rows, which only show what the patch does.";
        }
        let (reference, dropped) = (reference.map(String::from), self.dropped.clone());
        Some(Checked { name, text, verification, detail, reference, scenarios, dropped })
    }

    /// What goes wrong, and where that most likely begins.
    fn root_cause(&self, first: &Row, patch: Option<&Patch>) -> Vec<String> {
        let how = match &first.tried.now {
            State::Failed(how) | State::Broken(how) => how.trim_end_matches('.'),
            State::Passed => "",
        };
        let place = format!("line {} of {}", first.fact.line, file_of(&first.fact.source));
        let expected = title(&first.tried.scenario.actions, 2 * LONGEST_IN_A_TITLE);
        let mut paragraphs = vec![format!("The test expects that {expected} ({place}), but {how}.")];
        let suspect = self.suspect.iter().map(|Suspect { file, line, code, reasons, .. }| {
            format!("The first suspect is `{code}` at {file}:{line}: {}.", reasons.join("; "))
        });
        let mending = patch.map(|patch| match patch.doubt {
            Some(_) => format!("{A_GUESS}{}.", patch.summary),
            None => format!("{THE_PATCH}{}.", patch.summary),
        });
        paragraphs.extend(mending.into_iter().chain(suspect).next());
        paragraphs
    }
}

impl Row {
    /// On its own it must do what it did in its test, and it must pass where its test does.
    fn refutation(&self) -> Option<String> {
        let Self { fact, tried } = self;
        let kind = tried.observed.failure.as_ref().map(|failure| failure.kind.as_str());
        let hangs = |kind: Option<&str>| kind.is_some_and(|kind| is_a_hang(kind) || is_an_overflow(kind));
        let is_same_kind = kind == fact.failure.as_deref() || (hangs(kind) && hangs(fact.failure.as_deref()));
        let is_same_result = |how: &str| {
            how.strip_prefix("it returns ")
                .zip(fact.result.as_ref())
                .is_none_or(|(now, then)| then.starts_with(now.split(MARK).next().unwrap_or(now)))
        };
        match (&tried.now, &tried.on_reference) {
            (State::Broken(_), _) => Some(format!("it {}", tried.now.describe())),
            (State::Passed, _) if fact.failure.is_some() => Some("it passes on the bug".into()),
            (State::Failed(how), _) if !is_same_kind || !is_same_result(how) => {
                Some(format!("on its own, {how}"))
            }
            // An example that holds today but not on the reference documents a deliberate change.
            (_, Some(there)) if *there != State::Passed && fact.origin == Origin::Test => {
                Some(format!("on the reference, it {}", there.describe()))
            }
            _ => None,
        }
    }
}

/// A draft without the paragraphs that are about one repair's patch, which an approved spec outlives.
pub(super) fn without_the_patch(draft: &str) -> String {
    let advice = varied::EXPLANATION.split(',').next().unwrap_or_default();
    let (mut kept, mut is_inside) = (String::new(), false);
    for line in draft.split_inclusive('\n') {
        let words = line.trim();
        is_inside |= [THE_PATCH, A_GUESS, advice].iter().any(|it| words.starts_with(it));
        is_inside &= !words.is_empty() && !words.starts_with(['#', '@']);
        if !is_inside {
            kept += line;
        }
        is_inside &= !words.ends_with('.');
    }
    kept
}

fn scenario_of(fact: &Fact) -> (Scenario, Basis) {
    let actions = fact.forms[0].clone();
    let role = Some(if fact.failure.is_some() { Role::Reproduces } else { Role::Preserves });
    let mut name = title(&actions, LONGEST_IN_A_TITLE);
    if actions[0].verb == Verb::SetUp {
        name += &format!(", as in {}", fact.source.split_once("::").map_or("its test", |(_, test)| test));
    }
    let scenario = Scenario { name, line: 0, role, actions, lines: Vec::new() };
    (scenario, if fact.origin == Origin::Test { Basis::Test(fact.source.clone()) } else { Basis::Example })
}
