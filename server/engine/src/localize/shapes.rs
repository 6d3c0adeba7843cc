//! Which statements people change, among many, where nothing shows a recent edit. The search does not go by this: a large
//! statement gets more candidates anyway, and the function that a test names is where a patch would only compensate.
//!
//! The factors are rounded from a fit to the real fixes in `tests/benchmarks/corpora/dev.tsv`.

use std::collections::BTreeMap;

use regreen_core::{Status, ran_any};
use regreen_syntax::Kind;

use super::{Ranked, titles};
use crate::reproduce::Red;

/// For the statement at which an error leaves the project's code.
const RAISES: f32 = 1.5;
/// For a condition behind which only the failing tests get.
const PARTS_THE_TESTS: f32 = 1.35;
/// A missing check or a wrong result stands at either end of what ran.
const AT_AN_END: f32 = 1.2;
/// For a function's head, and for a statement that only reports an error.
const DECIDES_NOTHING: f32 = 0.55;
/// The power of the number of a statement's parts.
const SIZE: f32 = 0.24;

pub(super) fn weigh(red: &Red, ranked: &mut [Ranked]) {
    let mut functions: BTreeMap<(String, String), Vec<usize>> = BTreeMap::new();
    for (at, Ranked { suspect, .. }) in ranked.iter().enumerate() {
        functions.entry((suspect.file.clone(), suspect.symbol.clone())).or_default().push(at);
    }
    let by_title = titles::factors(red, ranked);
    for mut places in functions.into_values() {
        places.sort_by_key(|it| ranked[*it].suspect.line);
        let best = places.iter().map(|it| ranked[*it].suspect.score).fold(0.0, f32::max);
        for (position, &at) in places.iter().enumerate() {
            let next = places.get(position + 1).map(|it| &ranked[*it]);
            let end = if position == 0 || next.is_none() { AT_AN_END } else { 1.0 };
            ranked[at].shown_score = (ranked[at].suspect.score * best).sqrt()
                * end
                * by_title[at]
                * factor(red, &ranked[at], next);
        }
    }
    let best = |score: fn(&Ranked) -> f32| ranked.iter().map(score).fold(f32::MIN_POSITIVE, f32::max);
    let scale = best(|it| it.suspect.score) / best(|it| it.shown_score);
    ranked.iter_mut().for_each(|it| it.shown_score *= scale);
}

fn factor(red: &Red, entry: &Ranked, next: Option<&Ranked>) -> f32 {
    let step = entry.location.source.tree.node(entry.location.step);
    let green = |it: &Ranked| {
        let passing = red.others.iter().filter(|test| test.status == Status::Passed);
        passing.filter(|test| ran_any(&test.lines, &it.suspect.file, &it.lines())).count() as f32
    };
    let by_kind = match (step.kind(), next) {
        (Kind::If, Some(next)) => {
            let here = green(entry);
            PARTS_THE_TESTS.powf((here - green(next)).max(0.0) / (here + 1.0))
        }
        (Kind::Function | Kind::Class | Kind::Raise, _) => DECIDES_NOTHING,
        _ => 1.0,
    };
    let is_the_last_frame =
        |frame: &regreen_core::Frame| frame.file == entry.suspect.file && entry.lines().contains(&frame.line);
    let raises = red.failures().any(|it| it.frames.last().is_some_and(is_the_last_frame));
    by_kind * if raises { RAISES } else { 1.0 } * (1.0 + step.own_nodes().count() as f32).powf(SIZE)
}
