//! Which of the targets may have one cause.

use std::collections::{BTreeMap, BTreeSet};

use regreen_core::{Observed, Status, file_of, function_of};

use crate::localize::ochiai;
use crate::report::Causes;
use crate::reproduce::{Red, Sources};
use crate::snapshot::Project;

/// A function may hold a test's fault if it scores this share of the test's best.
const NEARLY_BEST: f32 = 0.5;

/// Only a request that shares causes out has any groups.
pub(super) fn of(
    project: &Project,
    red: &Red,
    sources: &mut Sources,
    red_elsewhere: &[Vec<String>],
) -> Causes {
    let mut groups = Causes::default();
    if project.request.shard.is_some() {
        // These have no ids that a second run could be aimed at.
        let is_one =
            project.backend.costs().is_whole_suite() || red.fails_to_import || project.request.case.is_some();
        if is_one || red.targets.len() == 1 {
            groups.wide.push(red.targets.clone());
        } else {
            groups = sorted_by_cause(red, sources);
        }
        groups.wide.extend_from_slice(red_elsewhere);
    }
    groups
}

/// By the functions that the tests run.
fn sorted_by_cause(red: &Red, sources: &mut Sources) -> Causes {
    // The instances of one test stay together, since each keeps a patch for another honest.
    let mut tests: BTreeMap<&str, Group> = BTreeMap::new();
    for test in &red.failing {
        let (group, scores) = (tests.entry(function_of(&test.id)).or_default(), scores(test, red, sources));
        let best = scores.values().copied().fold(0.0, f32::max);
        group.tests.push(test.id.clone());
        for (function, score) in scores {
            group.suspected.extend((score >= NEARLY_BEST * best).then(|| function.clone()));
            group.run.insert((file_of(&test.id), function));
        }
    }
    let (mut wide, mut narrow) = (Vec::<Group>::new(), BTreeMap::<_, Vec<_>>::new());
    for mut group in tests.into_values() {
        narrow.entry(group.suspected.clone()).or_default().extend(group.tests.clone());
        for other in wide.extract_if(.., |it| it.is_related_to(&group)).collect::<Vec<_>>() {
            group.tests.extend(other.tests);
            group.suspected.extend(other.suspected);
            group.run.extend(other.run);
        }
        wide.push(group);
    }
    Causes { wide: sorted(wide.into_iter().map(|it| it.tests)), narrow: sorted(narrow.into_values()) }
}

/// Its file and its name.
type Function = (String, String);

#[derive(Default)]
struct Group<'r> {
    tests: Vec<String>,
    suspected: BTreeSet<Function>,
    /// Each with the file of the test that ran it.
    run: BTreeSet<(&'r str, Function)>,
}

impl Group<'_> {
    /// Without coverage, a test goes with the others of its file.
    fn is_related_to(&self, other: &Self) -> bool {
        let share_a_file = || self.tests.iter().any(|a| other.tests.iter().any(|b| file_of(a) == file_of(b)));
        !self.suspected.is_disjoint(&other.suspected)
            || !self.run.is_disjoint(&other.run)
            || ((self.run.is_empty() || other.run.is_empty()) && share_a_file())
    }
}

/// Ochiai, as if this were the only failing test.
fn scores(test: &Observed, red: &Red, sources: &mut Sources) -> BTreeMap<Function, f32> {
    let mut scores: BTreeMap<Function, f32> = BTreeMap::new();
    for (file, lines) in &test.lines {
        let Some(source) = sources.get(file) else { continue };
        let passing = red.others.iter().filter(|it| it.status == Status::Passed);
        let passing: Vec<_> = passing.filter_map(|it| it.lines.get(file)).collect();
        for line in lines.keys() {
            let Some(step) = source.tree.step_at(*line) else { continue };
            let passed = passing.iter().filter(|it| it.contains_key(line)).count();
            let score = scores.entry((file.clone(), step.symbol())).or_default();
            *score = score.max(ochiai(1, passed, 1));
        }
    }
    scores
}

/// Every shard must see the same order.
fn sorted(groups: impl Iterator<Item = Vec<String>>) -> Vec<Vec<String>> {
    let groups = groups.map(|ids| ids.into_iter().collect::<BTreeSet<_>>().into_iter().collect());
    groups.collect::<BTreeSet<_>>().into_iter().collect()
}
