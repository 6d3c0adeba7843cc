//! What the failing tests are called. A test is mostly named for the function, the file and the case that it is about.

use std::collections::{BTreeSet, HashMap};

use heck::ToSnakeCase;
use regreen_core::parts;
use regreen_graph::stem_of;

use super::Ranked;
use crate::reproduce::Red;

/// What a score is multiplied by at most, for each of a statement, its function and its file.
const NAMED: f32 = 1.5;
const MOST_TITLES: usize = 5;
/// Words are compared by so many of their first letters.
const STEM: usize = 5;
const IN_ANY_TITLE: &str = "test tests self assert equal should return expect with when the not for def func true \
    false none error function";

type Stems = BTreeSet<String>;

/// One for each suspect.
pub(super) fn factors(red: &Red, ranked: &[Ranked]) -> Vec<f32> {
    let common = stems(IN_ANY_TITLE);
    let telling = |text: &str| &stems(text) - &common;
    let titles: Stems = red.targets.iter().take(MOST_TITLES).flat_map(|it| telling(parts(it).1)).collect();
    let test_file = red.targets.first().map(|it| telling(stem_of(parts(it).0))).unwrap_or_default();

    let in_code = Vec::from_iter(ranked.iter().map(|it| &stems(&it.code()) & &titles));
    let functions = BTreeSet::from_iter(ranked.iter().map(|it| (&it.suspect.file, &it.suspect.symbol)));
    let per_statement = counts(in_code.iter().cloned());
    let per_function = counts(functions.iter().map(|it| &stems(it.1) & &titles));
    let all = in_code.len() as f32;

    let factor = |(entry, own): (&Ranked, &Stems)| {
        // A word that most statements or functions have says little.
        let statement: f32 =
            own.iter().map(|it| ((all + 1.0) / (per_statement[it] + 0.5)).log(all + 2.0)).sum();
        let name = &stems(&entry.suspect.symbol) & &titles;
        let function: f32 = name.iter().map(|it| 1.0 / (1.0 + per_function[it].ln())).sum();
        let is_its_file = !stems(stem_of(&entry.suspect.file)).is_disjoint(&test_file);
        NAMED.powf(statement.min(1.0) + function.min(1.0) + f32::from(is_its_file))
    };
    ranked.iter().zip(&in_code).map(factor).collect()
}

fn stems(text: &str) -> Stems {
    let words = text.replace(|c: char| !c.is_alphabetic(), " ").to_snake_case();
    words.split('_').filter(|it| it.len() > 2).map(|it| it.chars().take(STEM).collect()).collect()
}

fn counts(all: impl Iterator<Item = Stems>) -> HashMap<String, f32> {
    let mut counts = HashMap::new();
    all.flatten().for_each(|it| *counts.entry(it).or_default() += 1.0);
    counts
}
