//! Damaged texts, for the tests of regreen's parsers. They are the same in every run.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

const ROUNDS: usize = 1000;
#[rustfmt::skip]
const ODD: &[&str] = &[
    "é", "😀", "İ", "\u{a0}", "\u{2028}", "\u{feff}", "\0", "\u{1b}[31m", "\r", "\r\n", "\n", "\t", " ", "\\", "`", "```", "\"", "\"\"\"",
    "'", "|", ":", "::", "#", "$", "@", "<", ">", "(", ")", "[", "]", "{", "}", ",", "-", "+", "/", "..", "0", "-1", "1e999",
    "4294967295", "18446744073709551615",
];

/// Gives `read` the samples, damaged in many ways. It must not panic, and says whether it took the text.
/// `REGREEN_SEEDS` multiplies the rounds.
#[track_caller]
pub fn survives(samples: &[&str], mut read: impl FnMut(&str) -> bool) {
    samples.iter().for_each(|sample| assert!(read(sample), "the undamaged sample is refused:\n{sample}"));
    let seeds = std::env::var("REGREEN_SEEDS").ok().and_then(|it| it.parse().ok()).unwrap_or(1);
    let mut taken = 0;
    for seed in 0..seeds * ROUNDS {
        let mut rng = Rng::with_seed(seed as u64);
        let mut text: Vec<char> = samples[rng.usize(..samples.len())].chars().collect();
        (0..rng.usize(1..5)).for_each(|_| damage(&mut text, samples, &mut rng));
        let text = String::from_iter(text);
        let Ok(was_taken) = catch_unwind(AssertUnwindSafe(|| read(&text))) else {
            panic!("it fails on {text:?}")
        };
        taken += usize::from(was_taken);
    }
    assert!(taken > ROUNDS / 100, "too few texts got past the first check");
}

fn damage(text: &mut Vec<char>, samples: &[&str], rng: &mut Rng) {
    let at = rng.usize(..=text.len());
    let line = text[..at].iter().rposition(|c| *c == '\n').map_or(0, |it| it + 1)
        ..text[at..].iter().position(|c| *c == '\n').map_or(text.len(), |it| at + it + 1);
    let word = text[..at].iter().rposition(|c| !c.is_alphanumeric()).map_or(0, |it| it + 1)
        ..text[at..].iter().position(|c| !c.is_alphanumeric()).map_or(text.len(), |it| at + it);
    let odd = ODD[rng.usize(..ODD.len())];
    let lines: Vec<&str> = samples[rng.usize(..samples.len())].split_inclusive('\n').collect();
    let (range, new) = match rng.usize(..9) {
        0 => (at..text.len(), ""),
        1 => (at..text.len().min(at + rng.usize(1..12)), ""),
        2 => (line, ""),
        3 => (line.start..line.start, lines[rng.usize(..lines.len())]),
        4 => (line.start..line.start, odd),
        5 => (word, odd),
        6 => (at..text.len().min(at + 1), odd),
        _ => (at..at, odd),
    };
    text.splice(range, new.chars());
}
