//! The suspects that a person is shown.

use std::collections::{BTreeMap, HashSet};

use super::Ranked;
use crate::report::Suspect;

const MOST: usize = 20;
/// The places that people read, and how many of them one definition may fill while another is worth a look.
const FIRST_PLACES: usize = 5;
const PLACES_OF_ONE: usize = 3;
const WORTH_A_LOOK: f32 = 0.5;
/// How much of its way to the top a statement rises if an edit there turns the tests green.
const EFFECT: f32 = 0.6;

/// `effects` has the lines at which an edit got the failing tests further, each with how far, up to 1 for a pass.
pub(crate) fn shown(ranked: &[Ranked], effects: &BTreeMap<(String, u32), f32>) -> Vec<Suspect> {
    let rescored = |entry: &Ranked| {
        let (mut suspect, lines) =
            (Suspect { score: entry.shown_score, ..entry.suspect.clone() }, entry.lines());
        let own =
            effects.range((suspect.file.clone(), *lines.start())..=(suspect.file.clone(), *lines.end()));
        let effect = own.map(|it| *it.1).fold(0.0, f32::max);
        suspect.score += EFFECT * effect * (1.0 - suspect.score);
        let what = if effect < 1.0 { "gets the test further" } else { "turns the test green" };
        suspect.reasons.extend((effect > 0.0).then(|| format!("an edit here {what}")));
        suspect
    };
    let mut suspects = Vec::from_iter(ranked.iter().map(rescored));
    suspects.sort_by(|a, b| b.score.total_cmp(&a.score));
    spread(suspects.iter())
}

/// One for each line. A statement that gives way to another definition falls to that one's score.
fn spread<'s>(ranked: impl Iterator<Item = &'s Suspect>) -> Vec<Suspect> {
    let mut lines = HashSet::new();
    let mut all: Vec<&Suspect> = ranked.filter(|it| lines.insert((&it.file, it.line))).collect();
    for place in 0..FIRST_PLACES.min(all.len()) {
        let has_room = |it: &Suspect| {
            all[..place].iter().filter(|other| (&other.file, &other.symbol) == (&it.file, &it.symbol)).count()
                < PLACES_OF_ONE
        };
        let mut worthy = all[place..].iter().take_while(|it| it.score >= WORTH_A_LOOK * all[place].score);
        if let Some(later) = worthy.position(|it| has_room(it)) {
            all[place..=place + later].rotate_right(1);
        }
    }
    let falling = |least: &mut f32, it: &Suspect| {
        *least = least.min(it.score);
        Some(Suspect { score: *least, ..it.clone() })
    };
    all.into_iter().take(MOST).scan(1.0, falling).collect()
}
