//! What the failure's values say: a wrong word in the result often stands in the statement that made it.

use regreen_backend::conventions::{Literal, literals_in, mismatches};
use regreen_search::{joined_words, tokens};

use super::scores::Scores;
use crate::reproduce::Red;

/// What a statement gains for holding such a value. It is shared among all that do.
const HOLDS_THE_VALUE: f32 = 0.3;
const SHORTEST_TEXT: usize = 2;

pub(super) fn weigh(red: &Red, scores: &mut Scores) {
    let Some(mismatch) = red.failures().next().and_then(|it| mismatches(it).into_iter().next()) else {
        return;
    };
    let (expected, actual) = joined_words(&mismatch.expected, &mismatch.actual);
    let differing =
        Vec::from_iter([actual, expected].into_iter().take(if mismatch.is_ordered { 1 } else { 2 }));
    let is_in_the_difference = |literal: &Literal| match literal {
        Literal::Text(text) => {
            let text = text.trim();
            let holds = |part: &&str| {
                part.trim().len() >= SHORTEST_TEXT && (part.contains(text) || tokens(text).contains(part))
            };
            text.len() >= SHORTEST_TEXT && differing.iter().any(holds)
        }
        Literal::Number(number) => number.abs() > 2.0 && differing.iter().any(|it| it.parse() == Ok(*number)),
        Literal::Word(_) => false,
    };
    let holds_it = |code: &str| literals_in(code).iter().any(|it| is_in_the_difference(&it.1));
    let holders = Vec::from_iter(scores.iter_mut().filter(|it| holds_it(&it.suspect.code)));
    let share = HOLDS_THE_VALUE / (holders.len() as f32).sqrt();
    for entry in holders {
        entry.suspect.score = (entry.suspect.score + share * (1.0 - entry.suspect.score / 2.0)).min(1.0);
        entry.suspect.reasons.push("holds a value in which the result differs".into());
    }
}
