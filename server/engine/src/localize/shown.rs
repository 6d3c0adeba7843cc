//! The suspects that a person is shown.

use std::collections::HashSet;

use super::Ranked;
use crate::report::Suspect;

const MOST: usize = 20;
/// The places that people read, and how many of them one definition may fill while another is worth a look.
const FIRST_PLACES: usize = 5;
const PLACES_OF_ONE: usize = 2;
const WORTH_A_LOOK: f32 = 0.5;

/// One for each line. A statement that gives way to another definition falls to that one's score.
pub(crate) fn shown(ranked: &[Ranked]) -> Vec<Suspect> {
    let mut lines = HashSet::new();
    let mut all: Vec<&Suspect> =
        ranked.iter().map(|it| &it.suspect).filter(|it| lines.insert((&it.file, it.line))).collect();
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
