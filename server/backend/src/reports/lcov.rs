//! Reading LCOV.

use regreen_core::Lines;

use super::Coverage;
use super::paths::Paths;

/// The lines of the project that ran. LCOV does not say in which order.
pub fn read(text: &str, paths: &Paths) -> Coverage {
    let (mut coverage, mut test, mut file) = (Coverage::new(), "", None);
    for (key, value) in text.lines().filter_map(|line| line.trim().split_once(':')) {
        let mut numbers = value.split(',').map(|it| it.parse::<f64>().unwrap_or_default());
        match (key, file, numbers.next(), numbers.next()) {
            ("TN", ..) => test = value,
            ("SF", ..) => file = paths.find(value),
            ("DA", Some(file), Some(line @ 1.0..), Some(1.0..)) => {
                coverage
                    .entry(test.into())
                    .or_default()
                    .entry(file.into())
                    .or_default()
                    .insert(line as u32, 0);
            }
            _ => {}
        }
    }
    coverage
}

pub fn merged(coverage: Coverage) -> Lines {
    let mut all = Lines::new();
    coverage.into_values().flatten().for_each(|(file, lines)| all.entry(file).or_default().extend(lines));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_the_projects_lines_that_ran_by_test() {
        let text = "TN:one\r\nSF:../src/a.c\r\nDA:1,2\r\nDA:2,0\r\nend_of_record\r\nSF:/usr/include/a.c\r\nDA:5,1\r\nTN:\nSF:/p/src/a.c\nDA:3,1,x\n";
        let coverage = read(text, &Paths::new(vec!["/p/".into()], ["src/a.c"].into_iter()));
        let lines = |test: &str| Vec::from_iter(coverage[test]["src/a.c"].keys().copied());
        assert_eq!((lines("one"), lines("")), (vec![1], vec![3]));
    }

    #[test]
    fn damaged_coverage_names_only_files_of_the_project() {
        let paths = Paths::new(vec!["/p/".into()], ["src/a.c"].into_iter());
        regreen_test_utils::survives(
            &["TN:one\nSF:/p/src/a.c\nDA:3,1\nDA:4,0,abc\nend_of_record\nTN:\nSF:src/a.c\nDA:5,2\n"],
            |text| {
                let lines = merged(read(text, &paths));
                assert!(lines.keys().all(|it| it == "src/a.c"));
                !lines.is_empty()
            },
        );
    }
}
