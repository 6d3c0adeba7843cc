//! Specs and the vote on a probed: what the tests expect, and what candidates give for calls like theirs.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use regreen_core::{Action, Fact, Origin, Result, Verb, parts, timed};
use regreen_syntax::Grammar;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::screen::{SchemataWorker, texts};
use super::{Is, Outcome, TestRequest};
use crate::toolchain::inline::{Cut, failure_in, varied};
use crate::worker::{Batch, Distance, Input, PerCandidate, Seeds, Words};

const MOST_CUTS: usize = 120;
const MOST_OWN_CALLS: usize = 16;
const MOST_INPUTS: usize = 40;
const STEPS: u64 = 300_000;
const TIME: Duration = Duration::from_millis(500);
const LONGEST_RESULT: usize = 200;
/// Thrown on purpose, as a rule. Any other error says that the function is not meant for the input.
const REFUSALS: [&str; 2] = ["Error", "IllegalArgumentException"];

/// By a candidate's texts and an input.
pub(super) type Results = HashMap<(Vec<String>, String), Option<(bool, String)>>;

#[derive(Serialize, Deserialize)]
struct Call {
    file: String,
    /// The last is the call itself.
    steps: Vec<Action>,
}

impl SchemataWorker {
    fn trial<'t>(test: &'t str, candidate: usize, variants: &'t str) -> TestRequest<'t> {
        TestRequest {
            test,
            candidate,
            steps: STEPS,
            time: TIME,
            records: candidate == 0,
            skips_waits: false,
            variants,
            forced: "",
        }
    }

    /// Those of the functions that a test was seen to run, the nearest to where it ended first, and that line.
    fn cuts_of(&self, test: &str) -> (Vec<Cut>, u32) {
        let (file, mut cuts) = (parts(test).0, self.probed.cuts(parts(test).0).to_vec());
        let Some(ran) = self.ran.get(test).and_then(|it| it.get(file)) else { return (Vec::new(), 0) };
        cuts.retain(|it| ran.range(it.within.clone()).next().is_some());
        let last = cuts
            .iter()
            .filter_map(|it| Some((ran.get(&it.line)?, it.line)))
            .max()
            .map_or(0, |(_, line)| line);
        cuts.sort_by_key(|it| (it.line < last, it.line.abs_diff(last)));
        cuts.truncate(MOST_CUTS);
        (cuts, last)
    }

    pub(super) fn gather_facts(&mut self, tests: &[(&str, f64)]) -> Result<Vec<Fact>> {
        let mut all = Vec::new();
        for (test, _) in tests {
            let (cuts, last) = self.cuts_of(test);
            all.extend(cuts.into_iter().filter_map(|cut| {
                Some((*test, last, self.probed.inline_test(parts(test).0, &cut.actions)?, cut))
            }));
        }
        let (mut facts, mut has_hung) = (Vec::new(), false);
        for (test, last, id, cut) in all {
            let outcome = self.probed.run(&Self::trial(&id, 0, ""))?;
            let failure = match outcome.is {
                Is::Passed => None,
                Is::Stopped if !std::mem::replace(&mut has_hung, true) => Some("Stopped".into()),
                // The test got past this assertion, so the scenario means something else.
                Is::Failed if cut.line >= last || cut.is_a_row => {
                    Some(failure_in(&outcome.words(), "").map_or(String::new(), |it| it.kind))
                }
                _ => continue,
            };
            self.tried.insert(parts(&id).1.rsplit("::").next().unwrap_or_default().into(), outcome);
            let (source, forms) = (test.into(), vec![cut.actions]);
            facts.push(Fact {
                origin: Origin::Test,
                source,
                line: cut.line,
                forms,
                failure,
                result: None,
                can_screen: false,
            });
        }
        Ok(facts)
    }

    /// What `read` makes of each candidate's result on each input.
    pub(super) fn results_of<T>(
        &mut self,
        batch: &Batch,
        inputs: &[Input],
        read: impl Fn(&Input, bool, &str) -> Option<T>,
    ) -> Result<PerCandidate<Option<T>>> {
        let keys: Vec<Vec<String>> = batch.candidates.iter().map(|it| texts(it)).collect();
        let is_known = |key: &Vec<String>| {
            inputs.iter().all(|it| self.results.contains_key(&(key.clone(), it.call.clone())))
        };
        if !keys.iter().all(is_known) {
            timed(format_args!("worker: evaluate"), || self.run_on(batch, &keys, inputs))?;
        }
        let answer = |key: &Vec<String>, input: &Input| {
            let result = self.results.get(&(key.clone(), input.call.clone()))?.as_ref();
            Some(result.and_then(|(raises, result)| read(input, *raises, result)))
        };
        Ok(keys.iter().map(|key| inputs.iter().map(|it| answer(key, it)).collect()).collect())
    }

    pub(super) fn inputs(&self, seeds: &Seeds) -> Vec<Input> {
        let (mut calls, mut tests) = (Vec::<Call>::new(), Vec::new());
        for test in &seeds.tests {
            for Cut { mut actions, .. } in self.cuts_of(test).0 {
                actions.pop();
                if calls.iter().all(|it| it.steps != actions) {
                    calls.push(Call { file: parts(test).0.into(), steps: actions });
                    tests.push(test);
                }
            }
        }
        let Some(grammar) = calls.first().and_then(|it| Grammar::of(&it.file)) else { return Vec::new() };
        let codes: Vec<&str> = calls.iter().filter_map(|it| Some(&*it.steps.last()?.code)).collect();
        let input = |at: usize, code: String, distance: Distance| {
            let mut steps = calls[at].steps.clone();
            steps.last_mut().into_iter().for_each(|it| it.code.clone_from(&code));
            let call = json!(Call { file: calls[at].file.clone(), steps }).to_string();
            Input { call, test: tests[at].clone(), seed: at, distance }
        };
        let near = varied(grammar, &codes, MOST_INPUTS);
        let is_wanted = |at: &usize| *at < MOST_OWN_CALLS || near.iter().any(|(seed, _)| seed == at);
        let own = (0..codes.len()).filter(is_wanted).map(|at| input(at, codes[at].into(), Distance::Own));
        own.chain(near.iter().map(|(at, code)| input(*at, code.clone(), Distance::Near))).collect()
    }

    fn run_on(&mut self, batch: &Batch, keys: &[Vec<String>], inputs: &[Input]) -> Result<()> {
        let mut inline_test = |input: &Input| {
            let Call { file, mut steps } = serde_json::from_str(&input.call).ok()?;
            steps.push(Action { verb: Verb::Returns, code: String::new() });
            self.probed.inline_test(&file, &steps)
        };
        let ids: Vec<Option<String>> = inputs.iter().map(&mut inline_test).collect();
        for (position, built) in self.probed.enter(batch)?.into_iter().enumerate() {
            let (Ok(built), mut has_patience) = (built, true) else { continue };
            // The unpatched code needs no build, so its number in this batch may still be another candidate's.
            let number = if keys[position].is_empty() { 0 } else { position + 1 };
            for (input, id) in inputs.iter().zip(&ids) {
                let trial =
                    id.as_ref().filter(|_| has_patience).map(|id| Self::trial(id, number, &built.variants));
                let outcome = trial.map(|it| self.probed.run(&it)).transpose()?.unwrap_or_default();
                has_patience &= outcome.is != Is::Stopped || outcome.steps >= STEPS;
                self.results.insert((keys[position].clone(), input.call.clone()), result_in(&outcome));
            }
        }
        Ok(())
    }
}

/// Whether it is an error, and the value or the error's type.
fn result_in(outcome: &Outcome) -> Option<(bool, String)> {
    let failure = failure_in(&outcome.words(), "").filter(|_| outcome.is == Is::Failed)?;
    match failure.message.strip_prefix("it returns ") {
        Some(value) if failure.kind == "AssertionError" => Some((false, value.into())),
        _ => REFUSALS.contains(&&*failure.kind).then_some((true, failure.kind)),
    }
}

/// Without what rounding, an address or a missing slice may change.
pub(super) fn key_of(result: &str) -> String {
    static NOISE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\d+\.\d{6,}|0x[0-9a-f]{8,}|@[0-9a-f]{5,}").expect("it is valid"));
    let rounded =
        |found: &regex::Captures| found[0].parse::<f64>().map_or(String::new(), |it| format!("{it:.4e}"));
    NOISE.replace_all(result, rounded).replace("(nil)", "{}")
}

/// `None` for a result that cannot be written as code, or that right code may round in another way.
pub(super) fn words(input: &Input, raises: bool, result: &str) -> Option<Words> {
    static TEXT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\["#).expect("it is valid"));
    static QUALIFIED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[a-z]\.[A-Za-z]").expect("it is valid"));
    let Call { file, mut steps } = serde_json::from_str(&input.call).ok()?;
    let (bare, key) = (TEXT.replace_all(result, ""), key_of(result));
    let as_rust = |found: &regex::Captures| match &found[0] {
        "[" => "vec![".to_owned(),
        text if text.starts_with('"') && bare.contains('(') => format!("{text}.to_string()"),
        other => other.into(),
    };
    let code = match Grammar::of(&file)? {
        _ if bare.contains('<') || result.len() > LONGEST_RESULT || key != result.replace("(nil)", "{}") => {
            return None;
        }
        Grammar::Go if QUALIFIED.is_match(&bare) => return None,
        Grammar::Rust if bare.contains('{') => return None,
        Grammar::Rust => TEXT.replace_all(result, as_rust).into(),
        _ => result.into(),
    };
    let (input, imports) = (steps.pop()?.code, Vec::new());
    Some(Words {
        input,
        shown: None,
        module: file,
        imports,
        given: steps,
        result: code,
        key,
        raises,
        is_inexact: false,
    })
}
