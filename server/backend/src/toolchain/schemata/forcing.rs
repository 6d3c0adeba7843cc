//! Forcing one expression to the values with which the targets pass, and recording what was in scope.

use std::collections::BTreeMap;

use regreen_core::{ProbeRequest, Result, Row, Value, file_of};

use super::screen::{SchemataWorker, budgeted};
use super::{Is, Outcome, TestRequest};
use crate::conventions::{Literal, literals_in};
use crate::toolchain::clues::value;
use crate::worker::{Batch, PlannedTest};

const MOST_RUNS: usize = 1500;
/// Each gets a test past one more of its statements.
const MOST_ROUNDS: usize = 24;
const MOST_FLIPS: usize = 16;
const MOST_NUMBERS: usize = 64;
const MOST_GUARDS: usize = 20;

/// Values by the number of the evaluation, counted through the test.
type Forcing = BTreeMap<usize, String>;

struct ValueSearch<'w> {
    worker: &'w mut SchemataWorker,
    candidate: usize,
    variants: String,
    /// Which of the request's terms the variant reports.
    reported: Vec<bool>,
    runs: usize,
}

struct Evaluation {
    clock: u64,
    was: Value,
    terms: Vec<Value>,
}

impl SchemataWorker {
    pub(super) fn rows_that_pass(&mut self, request: &ProbeRequest) -> Result<Vec<Row>> {
        let Some(mut search) = ValueSearch::built(self, request)? else { return Ok(Vec::new()) };
        let plan = search.worker.plan.clone();
        let mut rows = Vec::new();
        for (position, target) in plan.targets.iter().enumerate() {
            match search.mend(target)? {
                Some(own) => rows.extend(own),
                None if position == 0 => return Ok(Vec::new()),
                None => {}
            }
        }
        let guards = request.unit.guards.iter().filter_map(|it| plan.guards.get(*it));
        for guard in guards.filter(|it| !it.id.is_empty()).take(MOST_GUARDS) {
            let outcome = search.run(guard, &Forcing::new())?;
            if outcome.is == Is::Passed {
                rows.extend(search.rows(&outcome, &Forcing::new()));
            }
        }
        Ok(rows)
    }
}

impl<'w> ValueSearch<'w> {
    /// A term may not compile at that place, so a second variant has only those that the expression itself uses.
    fn built(worker: &'w mut SchemataWorker, request: &ProbeRequest) -> Result<Option<Self>> {
        let is_safe = |term: &String| !term.contains(['(', '[']);
        let is_used = |term: &String| is_safe(term) && request.expression.contains(term);
        let (mut candidates, mut choices) = (Vec::new(), Vec::new());
        for is_wanted in [&is_safe as &dyn Fn(&String) -> bool, &is_used] {
            let terms = Vec::from_iter(request.terms.iter().filter(|it| is_wanted(it)).cloned());
            for forced in worker.probed.dialect.forced(&request.expression, &terms, request.condition) {
                candidates.push(vec![(0, request.source.replacen(ProbeRequest::HOLE, &forced, 1))]);
                choices.push(Vec::from_iter(request.terms.iter().map(is_wanted)));
            }
        }
        let built = worker.probed.enter(&Batch {
            units: vec![request.unit.clone()],
            candidates,
            ..Batch::default()
        })?;
        let first = built
            .into_iter()
            .zip(choices)
            .zip(1..)
            .find_map(|((it, reported), number)| Some((it.ok()?, reported, number)));
        Ok(first.map(|(built, reported, candidate)| Self {
            worker,
            candidate,
            variants: built.variants,
            reported,
            runs: 0,
        }))
    }

    /// Gets the test past the statement that fails, then past the next, and so on. Gives the rows of its pass.
    fn mend(&mut self, target: &PlannedTest) -> Result<Option<Vec<Row>>> {
        let mut forcing = Forcing::new();
        let mut outcome = self.run(target, &forcing)?;
        for _ in 0..MOST_ROUNDS {
            if outcome.is == Is::Passed {
                return Ok(Some(self.rows(&outcome, &forcing)));
            }
            let Some(further) = self.get_further(target, &forcing, &outcome)? else { break };
            (forcing, outcome) = further;
        }
        Ok(None)
    }

    fn get_further(
        &mut self,
        test: &PlannedTest,
        forcing: &Forcing,
        failed: &Outcome,
    ) -> Result<Option<(Forcing, Outcome)>> {
        for attempt in attempts(&evaluations(failed), &self.numbers_of(test, failed)) {
            if self.runs >= MOST_RUNS {
                break;
            }
            let forcing = Forcing::from_iter(forcing.clone().into_iter().chain(attempt));
            let outcome = self.run(test, &forcing)?;
            if outcome.is == Is::Passed || (outcome.is == Is::Failed && outcome.clock > failed.clock) {
                return Ok(Some((forcing, outcome)));
            }
        }
        Ok(None)
    }

    /// Those in the test's file, the nearest to the statement that failed first.
    fn numbers_of(&self, test: &PlannedTest, failed: &Outcome) -> Vec<f64> {
        let (probed, file) = (&self.worker.probed, file_of(&test.id));
        let ran = probed.lines(&failed.hits).remove(file).unwrap_or_default();
        let last = ran.into_iter().max_by_key(|(_, clock)| *clock).map_or(0, |(line, _)| line);
        let text = probed.dir.text(file);
        let mut lines = Vec::from_iter((1_u32..).zip(text.lines()));
        lines.sort_by_key(|(line, _)| line.abs_diff(last));
        let mut numbers = Vec::new();
        for (_, literal) in lines.into_iter().flat_map(|(_, text)| literals_in(text).into_iter().rev()) {
            if let Literal::Number(number) = literal
                && numbers.len() < MOST_NUMBERS
                && !numbers.contains(&number)
            {
                numbers.push(number);
            }
        }
        numbers
    }

    fn run(&mut self, test: &PlannedTest, forcing: &Forcing) -> Result<Outcome> {
        self.runs += 1;
        let count = forcing.last_key_value().map_or(0, |(last, _)| last + 1);
        let forced = Vec::from_iter((0..count).map(|at| forcing.get(&at).map_or("", |it| it))).join(",");
        let trial = budgeted(test, self.candidate, &self.variants, 1);
        self.worker.probed.run(&TestRequest { records: true, forced: &forced, ..trial })
    }

    fn rows(&self, passed: &Outcome, forcing: &Forcing) -> Vec<Row> {
        let row = |(number, Evaluation { was, terms, .. })| {
            let mut terms = terms.into_iter();
            Row {
                terms: self
                    .reported
                    .iter()
                    .map(|is_there| if *is_there { terms.next() } else { None })
                    .collect(),
                wanted: forcing.get(&number).map_or(was.clone(), |it| value(it)),
                was: Some(was),
            }
        };
        evaluations(passed).into_iter().enumerate().map(row).collect()
    }
}

/// A last line with no end was cut short.
fn evaluations(outcome: &Outcome) -> Vec<Evaluation> {
    let read = |line: &str| {
        let mut fields = line.strip_suffix('\n')?.split('\t');
        Some(Evaluation {
            clock: fields.next()?.parse().ok()?,
            was: value(fields.next()?),
            terms: fields.map(value).collect(),
        })
    };
    outcome.words().split_inclusive('\n').map_while(read).collect()
}

/// Other values for the evaluations in the last statement of the test that has any, the likeliest first.
fn attempts(all: &[Evaluation], numbers: &[f64]) -> Vec<Forcing> {
    let Some(last) = all.last() else { return Vec::new() };
    let own = all.partition_point(|it| it.clock < last.clock)..all.len();
    let mut attempts = Vec::new();
    if matches!(last.was, Value::Bool(_)) {
        let flipped = |at: usize| Forcing::from([(at, (all[at].was != Value::Bool(true)).to_string())]);
        attempts.extend(own.clone().rev().take(MOST_FLIPS).map(flipped));
        let each = |truth: bool| Forcing::from_iter(own.clone().map(|at| (at, truth.to_string())));
        attempts.extend([true, false].map(each).into_iter().filter(|it| it.len() > 1));
    }
    for at in [own.start, own.end - 1].into_iter().take(own.len()) {
        let Some(was) = all[at].was.number() else { continue };
        let others = numbers.iter().copied().chain([was + 1.0, was - 1.0, -was]).filter(|it| *it != was);
        attempts.extend(others.map(|it| Forcing::from([(at, it.to_string())])));
    }
    attempts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(words: &str) -> Vec<Evaluation> {
        evaluations(&Outcome {
            said: words.bytes().map(|it| format!("{it:02x}")).collect(),
            ..Outcome::default()
        })
    }

    #[test]
    fn only_the_evaluations_of_the_last_statement_are_forced() {
        let first =
            |it: &Forcing| it.iter().map(|(at, value)| format!("{at}={value}")).collect::<Vec<_>>().join(" ");
        let conditions = attempts(&said("1\ttrue\t3\n2\ttrue\t4\n2\tfalse\t5\n3\ttr"), &[]);
        assert_eq!(
            Vec::from_iter(conditions.iter().map(first)),
            ["2=true", "1=false", "1=true 2=true", "1=false 2=false"]
        );
        let values = attempts(&said("1\t7\n2\t4\n"), &[4.0, 9.0]);
        assert_eq!(Vec::from_iter(values.iter().map(first)), ["1=9", "1=5", "1=3", "1=-4"]);
    }
}
