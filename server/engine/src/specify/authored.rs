//! A spec that a model wrote: how far it can be trusted, and what to tell the model about the rest.

use std::collections::HashMap;

use regreen_core::{Action, Error, Failure, Result, Verb, files_of, function_of};
use regreen_spec::{Checked, Draft, Role, Scenario, Spec, State, Verification, can_write};

use super::engineer::{Basis, ScenarioTime, Tried, try_all, try_on_reference};
use super::gate::named;
use super::reference::sandwich;
use super::specs::Specs;
use crate::stored::Feature;

const PATIENCE: f64 = 1.0;
const MOST_SCENARIOS: usize = 40;

pub(crate) struct Authored {
    pub author: String,
    name: String,
    description: String,
    tests: Vec<String>,
    /// That of their files, as [`bare`] gives it.
    code_of_the_tests: String,
    pub(super) scenarios: Vec<Tried>,
    /// The revision on which they all pass.
    pub(super) reference: Option<String>,
    dropped: Vec<String>,
}

#[derive(Default)]
pub(crate) struct SpecReview {
    /// The scenarios that stand, if one of them shows the bug.
    pub sound: Option<Authored>,
    /// For the Engineer.
    pub broken: Vec<String>,
    /// For the Architect.
    pub refuted: Vec<String>,
}

impl Specs<'_> {
    /// Runs a feature on the bug and on the reference. `targets` are the failing tests.
    pub fn review(&mut self, text: &str, author: &str, targets: &[String]) -> Result<SpecReview> {
        let spec = match Spec::parse(text) {
            Ok(spec) if spec.scenarios.len() <= MOST_SCENARIOS => spec,
            Ok(_) => {
                let refuted = vec![format!("It has over {MOST_SCENARIOS} scenarios and rows.")];
                return Ok(SpecReview { refuted, ..SpecReview::default() });
            }
            Err(problems) => {
                let broken = problems.iter().map(|it| format!("Line {}: {}", it.line, it.message)).collect();
                return Ok(SpecReview { broken, ..SpecReview::default() });
            }
        };
        let feature = Feature { file: String::new(), text: text.into(), spec };
        let mut review = SpecReview::default();
        let tried = match self.run_on_both(&feature, targets, &mut review.broken) {
            Err(Error::Runner { problem, .. }) => {
                return Ok(SpecReview { broken: vec![format!("The test process {problem}.")], ..review });
            }
            other => other?,
        };
        let mut scenarios = Vec::new();
        for mut it in tried {
            let role = if it.now == State::Passed { Role::Preserves } else { Role::Reproduces };
            let is_a_crash = it.observed.failure.as_ref().is_some_and(Failure::is_crash);
            let reference = self.reference.as_ref().map_or("", |reference| &reference.name);
            match (&it.now, *it.scenario.role.get_or_insert(role) == role, &it.on_reference) {
                (State::Broken(_), ..) => {
                    review.broken.push(format!("{} {}.", named(&it), it.now.describe()))
                }
                _ if is_a_crash || !can_write(&it.scenario.actions) => {
                    review.refuted.push(format!("{} cannot be run beside other tests.", named(&it)))
                }
                (State::Passed, false, _) => review
                    .refuted
                    .push(format!("{} is tagged @reproduces, but passes on the code as it is.", named(&it))),
                (State::Failed(how), false, _) => review.refuted.push(format!(
                    "{} is tagged @preserves, but fails on the code as it is: {how}.",
                    named(&it)
                )),
                (_, _, Some(there)) if *there != State::Passed => review.refuted.push(format!(
                    "On {reference}, where the test passes, {} {}.",
                    named(&it),
                    there.describe()
                )),
                _ => scenarios.push(it),
            }
        }
        if scenarios.iter().all(|it| it.now == State::Passed) {
            if review.broken.is_empty() && review.refuted.is_empty() {
                review.refuted.push("It passes on the code as it is, so it shows no bug.".into());
            }
            return Ok(review);
        }
        let is_confirmed = scenarios.iter().all(|it| it.on_reference.is_some());
        let mut tests: Vec<String> = targets.iter().map(|id| function_of(id).to_owned()).collect();
        tests.dedup();
        let contents = files_of(targets).into_iter().filter_map(|it| self.backend.snapshot().content(&it));
        review.sound = Some(Authored {
            code_of_the_tests: contents.map(|it| bare(&String::from_utf8_lossy(&it))).collect(),
            author: author.into(),
            name: feature.spec.name,
            description: feature.spec.description,
            tests,
            scenarios,
            reference: self.reference.as_ref().filter(|_| is_confirmed).map(|it| it.name.clone()),
            dropped: [&review.broken[..], &review.refuted].concat(),
        });
        Ok(review)
    }

    /// In a worker of their own, since a model's imports could do anything to one.
    fn run_on_both(
        &mut self,
        feature: &Feature,
        targets: &[String],
        broken: &mut Vec<String>,
    ) -> Result<Vec<Tried>> {
        let files = files_of(&[targets, &feature.test_files(self.backend)].concat());
        let mut worker = self.backend.worker(&files, Vec::new(), self.request.seed, &self.request.cancel)?;
        if self.await_reference(usize::MAX)? {
            self.verify(Some(&mut *worker))?;
        }
        let scenarios = feature.spec.scenarios.iter().map(|it| (it.clone(), Basis::Model)).collect();
        let mut tried = Vec::new();
        for outcome in try_all(&mut *worker, scenarios, &files[0], ScenarioTime::UntilAHang(PATIENCE))? {
            match outcome {
                Ok(it) => tried.push(it),
                Err(problem) => broken.push(format!("Line {}: {}", problem.line, problem.message)),
            }
        }
        // One that the user named may fail the test, and then confirms nothing.
        if let Some(reference) = self.reference.as_mut().filter(|it| it.passes_the_tests) {
            let running = tried.iter_mut().filter(|it| !matches!(it.now, State::Broken(_)));
            try_on_reference(&mut *reference.worker, running, ScenarioTime::UntilAHang(PATIENCE))?;
        }
        Ok(tried)
    }
}

/// Code without its layout and its kind of quotes.
fn bare(code: &str) -> String {
    code.replace(|it: char| it.is_whitespace() || "'\"`".contains(it), "")
}

impl Authored {
    /// A scenario that only repeats a test's call is passed by every patch that the test accepts.
    pub(super) fn beyond_the_tests(&self) -> impl Iterator<Item = &Tried> {
        let is_new = |action: &Action| {
            let is_an_import = action.code.split_whitespace().any(|word| word == "import");
            matches!(action.verb, Verb::Given | Verb::When)
                && !is_an_import
                && !self.code_of_the_tests.contains(&bare(&action.code))
        };
        self.scenarios.iter().filter(move |it| it.scenario.actions.iter().any(is_new))
    }

    pub fn size(&self) -> usize {
        self.scenarios.len()
    }

    pub fn checked(&self, with_patch: &HashMap<String, State>) -> Option<Checked> {
        let scenarios = self.scenarios.iter().map(|it| &it.scenario);
        let scenarios =
            scenarios.filter_map(|it| Some((it.name.as_str(), it.role?, &it.actions[..]))).collect();
        let description = Vec::from_iter(Some(&self.description).filter(|it| !it.is_empty()).cloned());
        let (text, order) =
            Draft { name: &self.name, description: &description, tests: &self.tests, scenarios }.write();
        let outcome = |(position, read): (&usize, Scenario)| {
            let tried = &self.scenarios[*position];
            regreen_spec::Outcome { line: read.line, ..tried.outcome(with_patch.get(tried.id()).cloned()) }
        };
        let scenarios = order.iter().zip(Spec::parse(&text).ok()?.scenarios).map(outcome).collect();
        let (verification, detail) = match &self.reference {
            Some(reference) => (Verification::Sandwich, sandwich(reference)),
            None => (
                Verification::Unverified,
                "It fails on the bug, but no reference confirms it, so it only ranks patches.".into(),
            ),
        };
        Some(Checked {
            name: self.name.clone(),
            text,
            verification,
            detail: format!("Written by {}. {detail}", self.author),
            reference: self.reference.clone(),
            scenarios,
            dropped: self.dropped.clone(),
        })
    }
}
