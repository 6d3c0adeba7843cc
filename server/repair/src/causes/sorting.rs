//! Which failing tests may have one cause, by the functions that they run.

use std::collections::{BTreeMap, BTreeSet};

use regreen_trial::{Observed, Status};

use crate::reproduce::Red;
use crate::selector::{file_of, function_of};
use crate::sources::Sources;

/// A function may hold a test's fault if it scores this share of the test's best.
const NEARLY_BEST: f32 = 0.5;

/// The targets, in groups.
#[derive(Clone, Debug, Default)]
pub struct Causes {
    /// No function is under suspicion in two of these.
    pub wide: Vec<Vec<String>>,
    /// In each of these the tests suspect just the same functions.
    pub narrow: Vec<Vec<String>>,
}

/// A file, and a function in it.
type Place = (String, String);

impl Causes {
    pub(crate) fn of(red: &Red, sources: &mut Sources) -> Self {
        // The instances of one test stay together, since each keeps a patch for another honest.
        let mut tests: BTreeMap<&str, (Vec<String>, BTreeSet<Place>)> = BTreeMap::new();
        for test in &red.failing {
            let (ids, places) = tests.entry(function_of(&test.id)).or_default();
            ids.push(test.id.clone());
            places.extend(suspected(test, red, sources));
        }
        let blind: Vec<&str> =
            tests.iter().filter(|(_, it)| it.1.is_empty()).map(|(id, _)| file_of(id)).collect();
        let (mut wide, mut narrow) =
            (Vec::<(Vec<String>, BTreeSet<Place>)>::new(), BTreeMap::<_, Vec<_>>::new());
        for (test, (mut ids, mut places)) in tests {
            // A test without coverage goes with the others of its file.
            places.extend(blind.contains(&file_of(test)).then(|| (file_of(test).to_owned(), String::new())));
            narrow.entry(places.clone()).or_default().extend(ids.clone());
            for (more, theirs) in wide.extract_if(.., |it| !it.1.is_disjoint(&places)).collect::<Vec<_>>() {
                ids.extend(more);
                places.extend(theirs);
            }
            wide.push((ids, places));
        }
        Self { wide: sorted(wide.into_iter().map(|it| it.0)), narrow: sorted(narrow.into_values()) }
    }
}

fn suspected(test: &Observed, red: &Red, sources: &mut Sources) -> Vec<Place> {
    let mut scores: BTreeMap<Place, f32> = BTreeMap::new();
    for (file, lines) in &test.lines {
        let Some(source) = sources.get(file) else { continue };
        let passing = red.others.iter().filter(|it| it.status == Status::Passed);
        let passing: Vec<_> = passing.filter_map(|it| it.lines.get(file)).collect();
        for line in lines.keys() {
            let Some(step) = source.tree.step_at(*line) else { continue };
            let passed = passing.iter().filter(|it| it.contains_key(line)).count();
            let score = scores.entry((file.clone(), step.symbol())).or_default();
            *score = score.max(1.0 / (1.0 + passed as f32).sqrt());
        }
    }
    let best = scores.values().copied().fold(0.0, f32::max);
    scores.into_iter().filter(|(_, score)| *score >= NEARLY_BEST * best).map(|(place, _)| place).collect()
}

/// Every shard must see the same order.
fn sorted(groups: impl Iterator<Item = Vec<String>>) -> Vec<Vec<String>> {
    let groups = groups.map(|ids| ids.into_iter().collect::<BTreeSet<_>>().into_iter().collect());
    groups.collect::<BTreeSet<_>>().into_iter().collect()
}
