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
    /// The tests' calls that stay as they were, and the variations of the examples that do.
    pub steady: Vec<Pair>,
    pub steady_family: Vec<Pair>,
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
    /// From one set of varied inputs. That is enough to illustrate a patch, and not to judge it.
    pub fn at_a_glance<'l>(
        candidate: &Candidate,
        red: &Red,
        poll: &mut Poll<'l>,
        screening: &mut Screening<'l>,
    ) -> Result<Self> {
        if !poll.is_possible() || red.fails_to_import {
            return Ok(Self::default());
        }
        let pairs = poll.beside_the_old_code(screening, candidate)?;
        let (own, varied): (Vec<Pair>, Vec<Pair>) =
            pairs.into_iter().partition(|it| it.input.distance == Distance::Own);
        let (changed, steady): (Vec<Pair>, Vec<Pair>) = own.into_iter().partition(Pair::differs);
        let (unnoticed, examples): (Vec<Pair>, Vec<Pair>) =
            changed.into_iter().partition(|it| passes(red, &it.input.test));
        let (family, steady_family) = descendants(&varied, &examples).into_iter().partition(Pair::differs);
        let mut neighbours = descendants(&varied, &steady);
        neighbours.retain(|it| it.before.is_some());
        Ok(Self { examples, family, unnoticed, steady, steady_family, neighbours, ..Self::default() })
    }

    /// Empty where nothing can be run. With specs turned off it has only the tests' own examples.
    pub fn of<'l>(
        candidate: &Candidate,
        red: &Red,
        poll: &mut Poll<'l>,
        screening: &mut Screening<'l>,
    ) -> Result<Self> {
        let mut found = Self::at_a_glance(candidate, red, poll, screening)?;
        if !poll.has_specs() {
            return Ok(Self { examples: found.examples, ..Self::default() });
        }
        if !poll.is_possible() || !poll.can_inspect() || red.fails_to_import {
            return Ok(found);
        }
        let mut both = Versions { candidate, poll, screening };
        // A variation that borrows from an example shares what is wrong with it, and ought to change.
        found.neighbours = both.around(&found.steady, &[Distance::Near, Distance::Crossed, Distance::Far])?;
        found.neighbours.retain(|it| it.before.is_some());
        if !found.examples.is_empty() {
            let own = [&found.examples[..], &found.steady, &found.unnoticed].concat();
            let crossed = descendants(&both.around(&own, &[Distance::Crossed])?, &found.examples);
            found.unmended = both.still_broken(&found.examples, &crossed)?;
            found.family.splice(..0, crossed.into_iter().filter(Pair::differs));
        }
        (found.watched, found.unnoticed_within) = both.watch(red)?;
        Ok(found)
    }

    /// The calls that worked, and their variations, on which the patch keeps the old result.
    pub fn kept(&self) -> impl Iterator<Item = &Pair> {
        self.steady.iter().chain(&self.neighbours).filter(|it| it.before.is_some() && !it.differs())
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

pub(super) fn inputs_in<'p>(pairs: impl IntoIterator<Item = &'p Pair>) -> Vec<Input> {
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

    /// Variations that draw on these calls alone.
    fn around(&mut self, calls: &[Pair], distances: &[Distance]) -> Result<Vec<Pair>> {
        if calls.is_empty() {
            return Ok(Vec::new());
        }
        let calls = inputs_in(calls);
        let step = |worker: &mut dyn Worker, batch: &Batch| {
            worker.inspector().map_or(Ok(Vec::new()), |it| it.around(batch, &calls, distances))
        };
        let inputs = self.poll.ask(self.screening, &[Some(self.candidate)], step)?.remove(0);
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let results = self.ask(|worker, batch| worker.evaluate(batch, &inputs))?;
        let pair = |(input, (before, after))| Pair { input, before, after };
        Ok(inputs.into_iter().zip(results).map(pair).collect())
    }

    /// Only arguments that tests really pass count, since any function breaks down on nonsense.
    fn still_broken(&mut self, examples: &[Pair], crossed: &[Pair]) -> Result<Option<String>> {
        let is_broken = |it: &&Pair| it.before.is_none() && it.after.is_none();
        let broken = inputs_in(crossed.iter().filter(is_broken).take(MOST_DESCRIBED));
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
        if seeds.tests.is_empty() || seeds.functions.is_empty() {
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
