//! Which of a patch's changes belong together. The tests seldom need all of a rule, so a part that no test needs may
//! only be left out if it stands by itself.

use std::collections::BTreeSet;

use regreen_search::tokens;

/// One hunk, as lines without layout.
pub(super) struct Change {
    pub file: usize,
    /// The name of the function that it lies in.
    pub function: Option<String>,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// A number for each, from 0 and with no gap.
pub(super) fn groups_of(changes: &[Change]) -> Vec<usize> {
    let words = Vec::from_iter(changes.iter().map(Change::words));
    let mut groups = Vec::from_iter(0..changes.len());
    for (later, earlier) in
        (0..changes.len()).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
    {
        let (a, b) = (&changes[earlier], &changes[later]);
        let are_in_one_function = a.file == b.file && a.function.is_some() && a.function == b.function;
        let are_siblings =
            a.function.is_some() && b.function.is_some() && are_alike(&words[earlier], &words[later]);
        if are_in_one_function || are_siblings || a.is_a_move_with(b) {
            let (kept, merged) = (groups[earlier].min(groups[later]), groups[earlier].max(groups[later]));
            groups.iter_mut().filter(|it| **it == merged).for_each(|it| *it = kept);
        }
    }
    let distinct = BTreeSet::from_iter(groups.iter().copied());
    groups.iter().map(|group| distinct.range(..group).count()).collect()
}

fn are_alike(a: &BTreeSet<&str>, b: &BTreeSet<&str>) -> bool {
    let common = a.intersection(b).count();
    common > 0 && 2 * common >= a.union(b).count()
}

impl Change {
    /// Those that it brings or takes away.
    fn words(&self) -> BTreeSet<&str> {
        let [before, after] = [&self.before, &self.after]
            .map(|lines| BTreeSet::from_iter(lines.iter().flat_map(|it| tokens(it))));
        before.symmetric_difference(&after).copied().filter(|it| !it.trim().is_empty()).collect()
    }

    fn is_a_move_with(&self, other: &Self) -> bool {
        let is_half = |it: &Self| it.before.is_empty() || it.after.is_empty();
        self.file == other.file && is_half(self) && is_half(other) && self.code().eq(other.code())
    }

    fn code(&self) -> impl Iterator<Item = &str> {
        self.before.iter().chain(&self.after).map(|line| line.trim()).filter(|line| !line.is_empty())
    }
}
