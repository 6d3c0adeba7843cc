//! What a patch changes and what it leaves, found by running the old code and the patched code on the same calls.

use regreen_backend::{Batch, Distance, Input, PerCandidate, Returned, Worker};
use regreen_core::{Result, Status};
use regreen_search::Candidate;

use super::poll::Poll;
use crate::reproduce::Red;
use crate::screen::Screening;

/// So many inputs on which both versions break down are looked at more closely.
const MOST_DESCRIBED: usize = 12;

/// One input with both versions. A result is `None` where that version breaks down.
#[derive(Clone)]
pub(super) struct Pair {
    pub input: Input,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Default)]
pub(super) struct Contrast {
    /// The red tests' calls whose results change. These are the examples that the patch rests on.
    pub examples: Vec<Pair>,
    /// Variations of those whose results change too.
    pub family: Vec<Pair>,
    /// The passing tests' calls whose results change, though no assertion notices.
    pub unnoticed: Vec<Pair>,
    /// Variations of the calls that stay as they were, where the old code has an answer.
    pub neighbours: Vec<Pair>,
    /// How many passing tests were watched at the edited functions.
    pub watched: usize,
    /// The first of the results in those that changes, before and after.
    pub unnoticed_within: Option<(Returned, Returned)>,
    /// A call, in words, that breaks down as an example did, with the patch too.
    pub unmended: Option<String>,
}

impl Pair {
    pub fn differs(&self) -> bool {
        self.before != self.after
    }

    /// The old code refused the input on purpose, and the patched code accepts it.
    pub fn is_let_through(&self) -> bool {
        let refuses = |result: &Option<String>| result.as_ref().map(|it| it.starts_with("raises "));
        refuses(&self.before) == Some(true) && refuses(&self.after) == Some(false)
    }
}

impl Contrast {
    /// Empty where nothing can be run.
    pub fn of<'l>(
        candidate: &Candidate,
        red: &Red,
        poll: &mut Poll<'l>,
        screening: &mut Screening<'l>,
    ) -> Result<Self> {
        if !poll.is_possible() || red.fails_to_import {
            return Ok(Self::default());
        }
        let mut both = Versions { candidate, poll, screening };
        let inputs = both.poll.inputs_of(both.screening, candidate)?;
        let (own, varied): (Vec<Pair>, Vec<Pair>) =
            both.run(inputs)?.into_iter().partition(|it| it.input.distance == Distance::Own);
        let (changed, steady): (Vec<Pair>, Vec<Pair>) = own.iter().cloned().partition(Pair::differs);
        let (unnoticed, examples): (Vec<Pair>, Vec<Pair>) =
            changed.into_iter().partition(|it| passes(red, &it.input.test));

        // A variation that borrows from an example shares what is wrong with it, and ought to change.
        let mut neighbours =
            match both.around(&steady, &[Distance::Near, Distance::Crossed, Distance::Far])? {
                Some(inputs) => both.run(inputs)?,
                None => descendants(&varied, &steady),
            };
        neighbours.retain(|it| it.before.is_some());
        let mut family = descendants(&varied, &examples);
        if !examples.is_empty() {
            let crossed = both.around(&own, &[Distance::Crossed])?.unwrap_or_default();
            family.splice(..0, descendants(&both.run(crossed)?, &examples));
        }
        let unmended = both.still_broken(&examples, &family)?;
        family.retain(Pair::differs);
        let (watched, unnoticed_within) = both.watch(red)?;
        Ok(Self { examples, family, unnoticed, neighbours, watched, unnoticed_within, unmended })
    }

    /// The neighbours at most so far away whose results change.
    pub fn strays(&self, distance: Distance) -> impl Iterator<Item = &Pair> {
        self.neighbours.iter().filter(move |it| it.input.distance <= distance && it.differs())
    }

    /// Whether something that worked was compared, and all of it stays as it was.
    pub fn keeps_all_else(&self) -> bool {
        self.neighbours.len() + self.watched > 0
            && self.unnoticed.is_empty()
            && self.unnoticed_within.is_none()
            && self.strays(Distance::Far).next().is_none()
    }
}

fn passes(red: &Red, test: &str) -> bool {
    red.others.iter().any(|it| it.id == test && it.status == Status::Passed)
}

fn descendants(pairs: &[Pair], seeds: &[Pair]) -> Vec<Pair> {
    pairs.iter().filter(|it| seeds.iter().any(|seed| seed.input.seed == it.input.seed)).cloned().collect()
}

fn inputs_in<'p>(pairs: impl IntoIterator<Item = &'p Pair>) -> Vec<Input> {
    pairs.into_iter().map(|it| it.input.clone()).collect()
}

/// The old code and the patched code.
struct Versions<'v, 'l> {
    candidate: &'v Candidate,
    poll: &'v mut Poll<'l>,
    screening: &'v mut Screening<'l>,
}

impl Versions<'_, '_> {
    fn ask<T>(
        &mut self,
        step: impl Fn(&mut dyn Worker, &Batch) -> Result<PerCandidate<T>>,
    ) -> Result<Vec<(T, T)>> {
        let mut lists = self.poll.ask(self.screening, &[None, Some(self.candidate)], step)?;
        Ok(lists.remove(0).into_iter().zip(lists.remove(0)).collect())
    }

    fn run(&mut self, inputs: Vec<Input>) -> Result<Vec<Pair>> {
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let results = self.ask(|worker, batch| worker.evaluate(batch, &inputs))?;
        Ok(inputs
            .into_iter()
            .zip(results)
            .map(|(input, (before, after))| Pair { input, before, after })
            .collect())
    }

    /// `None` from a worker that varies each call alone anyway.
    fn around(&mut self, calls: &[Pair], distances: &[Distance]) -> Result<Option<Vec<Input>>> {
        if !self.poll.can_inspect() {
            return Ok(None);
        }
        let calls = inputs_in(calls);
        let step = |worker: &mut dyn Worker, batch: &Batch| {
            worker.inspector().map_or(Ok(Vec::new()), |it| it.around(batch, &calls, distances))
        };
        Ok(self.poll.ask(self.screening, &[Some(self.candidate)], step)?.pop())
    }

    /// Only arguments that tests really pass count, since any function breaks down on nonsense.
    fn still_broken(&mut self, examples: &[Pair], family: &[Pair]) -> Result<Option<String>> {
        let is_broken =
            |it: &&Pair| it.input.distance == Distance::Crossed && it.before.is_none() && it.after.is_none();
        let broken = inputs_in(family.iter().filter(is_broken).take(MOST_DESCRIBED));
        let Some(example) = examples.iter().find(|it| it.before.is_none() && !broken.is_empty()) else {
            return Ok(None);
        };
        let inputs = [inputs_in([example]), broken].concat();
        let mut words = self.ask(|worker, batch| worker.describe(batch, &inputs))?.into_iter();
        let Some((Some(failure), _)) = words.next() else { return Ok(None) };
        let alike = words.filter_map(|(_, after)| after).find(|it| it.raises && it.key == failure.key);
        Ok(alike.map(|it| format!("`{}` still raises {}", it.shown.unwrap_or(it.input), it.result)))
    }

    /// The old code runs twice, so that a result that varies by itself is not blamed on the patch.
    fn watch(&mut self, red: &Red) -> Result<(usize, Option<(Returned, Returned)>)> {
        let mut seeds = self.poll.seeds(self.candidate);
        seeds.tests.retain(|test| passes(red, test));
        if !self.poll.can_inspect() || seeds.tests.is_empty() || seeds.functions.is_empty() {
            return Ok((0, None));
        }
        let step = |worker: &mut dyn Worker, batch: &Batch| {
            worker.inspector().map_or(Ok(Vec::new()), |it| it.results(batch, &seeds))
        };
        let runs = self.poll.ask(self.screening, &[None, None, Some(self.candidate)], step)?;
        let (mut watched, mut first) = (0, None);
        for test in &seeds.tests {
            let [old, again, new] =
                [0, 1, 2].map(|at| Vec::from_iter(runs[at].iter().filter(|it| it.test == *test)));
            if !old.is_empty() && !new.is_empty() && old == again {
                watched += 1;
                let differing = old.into_iter().zip(new).find(|(before, after)| before != after);
                first = first.or(differing.map(|(before, after)| (before.clone(), after.clone())));
            }
        }
        Ok((watched, first))
    }
}
