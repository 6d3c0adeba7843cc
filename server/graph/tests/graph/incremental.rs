//! After any sequence of edits, creations and deletions, the graph equals one built from nothing.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use regreen_graph::{Graph, Reading};
use regreen_syntax::{Grammar, Reparser};

use crate::fixture::{FIXTURES, built_from, parse};

const STEPS: usize = 40;

/// `REGREEN_SEEDS` asks for a longer run.
fn seeds() -> u64 {
    std::env::var("REGREEN_SEEDS").map_or(6, |seeds| seeds.parse().unwrap())
}

#[test]
fn a_graph_kept_up_to_date_equals_a_fresh_one() {
    std::thread::scope(|scope| {
        for fixture in FIXTURES {
            scope.spawn(move || (0..seeds()).for_each(|seed| run(fixture, seed)));
        }
    });
}

fn run(fixture: &str, seed: u64) {
    let (mut rng, originals) = (Rng::with_seed(seed), parse(fixture).0);
    let mut files: BTreeMap<String, String> = originals.iter().cloned().collect();
    let (mut graph, mut reparsers) = (built_from(files.iter()), HashMap::new());
    for step in 0..STEPS {
        let touched: Vec<String> =
            (0..rng.usize(1..3)).flat_map(|_| change(&mut rng, &mut files, &originals)).collect();
        let mut read = |path: &String| match (files.get(path), Grammar::of(path)) {
            (Some(text), Some(grammar)) => Reading::of_edit(
                path,
                text,
                reparsers.entry(path.clone()).or_insert_with(|| Reparser::new(grammar)),
            ),
            (Some(text), None) => Reading::of_text(path, text),
            (None, _) => Reading::gone(path),
        };
        graph.update(touched.iter().map(&mut read).collect());
        let fresh = built_from(files.iter());
        assert!(graph == fresh, "seed {seed}, step {step}, after a change to {touched:?}: {files:#?}");
        let central = |graph: &Graph| format!("{:?}", graph.central_symbols());
        assert!(step % 8 > 0 || central(&graph) == central(&fresh));
    }
}

/// Returns the paths that it touched.
fn change(
    rng: &mut Rng,
    files: &mut BTreeMap<String, String>,
    originals: &[(String, String)],
) -> Vec<String> {
    let (original, original_text) = rng.choice(originals).unwrap().clone();
    let path = rng.choice(files.keys()).cloned().unwrap_or(original.clone());
    let text = files.get(&path).cloned().unwrap_or_default();
    let elsewhere = format!("{}/{}", original.rsplit_once('/').unwrap().0, path.rsplit('/').next().unwrap());
    match rng.usize(..12) {
        0 => drop(files.remove(&path)),
        1 => drop(files.insert(elsewhere.clone(), text)),
        2 => {
            files.remove(&path);
            files.insert(elsewhere.clone(), text);
        }
        3..6 => drop(files.insert(original.clone(), original_text)),
        _ => drop(files.insert(path.clone(), edited(rng, &text, &original_text))),
    }
    vec![path, elsewhere, original]
}

/// A name swapped for another, a line moved, dropped or brought in, or one key.
fn edited(rng: &mut Rng, text: &str, other: &str) -> String {
    let pieces = |text: &str, way: usize| -> Vec<String> {
        let mut pieces: Vec<String> = Vec::new();
        for c in text.chars() {
            match (pieces.last_mut(), way) {
                (Some(last), 0) if c.is_alphanumeric() && last.ends_with(char::is_alphanumeric) => {
                    last.push(c)
                }
                (Some(last), 1) if !last.ends_with('\n') => last.push(c),
                _ => pieces.push(c.into()),
            }
        }
        pieces
    };
    let way = [0, 0, 0, 1, 1, 2][rng.usize(..6)];
    let (mut own, donors) = (pieces(text, way), pieces(if rng.bool() { text } else { other }, way));
    let is_fit = |piece: &String| way > 0 || piece.starts_with(char::is_alphabetic);
    let places: Vec<usize> = (0..own.len()).filter(|&at| is_fit(&own[at])).collect();
    let donors: Vec<String> = donors.into_iter().filter(is_fit).collect();
    let (Some(at), Some(donor)) = (rng.choice(places), rng.choice(donors)) else { return other.to_owned() };
    match rng.usize(..3) {
        0 if way > 0 => drop(own.remove(at)),
        1 if way > 0 => own.insert(at, donor),
        _ => own[at] = donor,
    }
    own.concat()
}
