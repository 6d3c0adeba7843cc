//! Each ecosystem's versions and ranges.

use std::cmp::Ordering;

use super::Ecosystem;

/// Maven's, the oldest first. A release is the empty one.
const QUALIFIERS: [&[&str]; 7] = [
    &["alpha", "a"],
    &["beta", "b"],
    &["milestone", "m"],
    &["rc", "cr"],
    &["snapshot"],
    &["", "ga", "final", "release"],
    &["sp"],
];

impl Ecosystem {
    pub(super) fn compare(self, a: &str, b: &str) -> Ordering {
        fn both<T: Ord + std::str::FromStr>(a: &str, b: &str) -> Option<Ordering> {
            Some(a.parse::<T>().ok()?.cmp(&b.parse().ok()?))
        }
        let [a, b] = [a, b].map(|it| it.trim_start_matches('v').split('+').next().unwrap_or(it));
        let exact = match self {
            Self::PyPi => both::<pep440_rs::Version>(a, b),
            Self::Npm | Self::Cargo | Self::Go => both::<semver::Version>(a, b),
            Self::Maven => None,
        };
        exact.unwrap_or_else(|| by_parts(a, b))
    }

    /// The lowest version that a requirement allows, if it names one.
    pub(super) fn lowest(self, requirement: &str) -> Option<String> {
        let floor = |choice: &str| {
            let clauses = choice.split([',', ';']).take_while(|clause| !clause.contains(['"', '\'']));
            let mut bounds = clauses
                .map(|clause| clause.trim().trim_start_matches(['[', '(', '=', '>', '~', '^', ' ', 'v']));
            let version = bounds.find(|bound| bound.starts_with(|c: char| c.is_ascii_digit()))?;
            let version = version
                .split([' ', ']', ')', '<', '\\'])
                .next()?
                .trim_end_matches(".*")
                .trim_end_matches(".x");
            let missing = if matches!(self, Self::Npm | Self::Cargo) {
                2_usize.saturating_sub(version.matches('.').count())
            } else {
                0
            };
            Some(format!("{version}{}", ".0".repeat(missing)))
        };
        // Maven's `(,2.0]` has only an upper bound.
        let choices =
            requirement.split("||").map(|choice| floor(choice).filter(|_| !choice.starts_with("(,")));
        choices.collect::<Option<Vec<_>>>()?.into_iter().min_by(|a, b| self.compare(a, b))
    }
}

/// As Maven orders them. It also serves for a version that breaks its own ecosystem's rules.
fn by_parts(a: &str, b: &str) -> Ordering {
    let (mut a, mut b) = (parts(a), parts(b));
    let length = a.len().max(b.len());
    a.resize(length, part(""));
    b.resize(length, part(""));
    a.cmp(&b)
}

fn parts(version: &str) -> Vec<(usize, u64, String)> {
    let letters: Vec<char> = version.to_lowercase().chars().collect();
    let runs =
        letters.chunk_by(|a, b| a.is_alphabetic() && b.is_alphabetic() || a.is_numeric() && b.is_numeric());
    // `1.0-rc` is `1-rc`, and `1.0` is `1`.
    let drop_zeros = |parts: &mut Vec<_>| {
        parts.truncate(parts.iter().rposition(|it| *it != part("0")).unwrap_or(0) + 1);
    };
    let mut parts = Vec::new();
    for run in runs.filter(|run| run[0].is_alphanumeric()) {
        if run[0].is_alphabetic() {
            drop_zeros(&mut parts);
        }
        parts.push(part(&String::from_iter(run)));
    }
    drop_zeros(&mut parts);
    parts
}

fn part(text: &str) -> (usize, u64, String) {
    match (text.parse::<u64>(), QUALIFIERS.iter().position(|names| names.contains(&text))) {
        (Ok(number), _) => (QUALIFIERS.len() + 1, number, String::new()),
        (_, Some(rank)) => (rank, 0, String::new()),
        (_, None) => (QUALIFIERS.len(), 0, text.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::Ecosystem::*;

    #[test]
    fn versions_are_ordered_as_their_ecosystem_orders_them() {
        for (ecosystem, versions) in [
            (PyPi, &["0", "1.0.dev1", "1.0rc1", "1.0", "1.0.post1", "1.9", "1.10", "1!0.1"][..]),
            (Npm, &["0", "1.0.0-beta.2", "1.0.0-beta.11", "1.0.0", "1.10.0"]),
            (Go, &["v0.0.0-20200101000000-abc", "0.1.0", "v2.0.0+incompatible"]),
            (
                Maven,
                &["0", "2.0-beta9", "2.0-rc1", "2.0.0", "2.0-sp1", "2.0.1", "2.9.10.8", "2.15.0.RELEASE"],
            ),
        ] {
            assert!(versions.is_sorted_by(|a, b| ecosystem.compare(a, b).is_lt()), "{versions:?}");
        }
    }

    #[test]
    fn a_range_stands_for_its_lowest_version() {
        for (ecosystem, range, lowest) in [
            (PyPi, "<3, >= 2.1 ; python_version > '3.8'", Some("2.1")),
            (PyPi, "==1.4.*", Some("1.4")),
            (PyPi, "!=1.0,<2", None),
            (Npm, "^4.17 || ~3.1.2", Some("3.1.2")),
            (Npm, ">=1.2.0 <2", Some("1.2.0")),
            (Npm, "workspace:*", None),
            (Cargo, "1", Some("1.0.0")),
            (Maven, "[1.2,2.0)", Some("1.2")),
            (Maven, "(,2.0]", None),
        ] {
            assert_eq!(ecosystem.lowest(range).as_deref(), lowest, "{range}");
        }
    }
}
