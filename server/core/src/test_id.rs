//! The parts of a test's id, `file::group::name[parameters]`.

use std::collections::HashSet;

pub fn file_of(id: &str) -> &str {
    id.split_once("::").map_or(id, |(file, _)| file)
}

/// A test's id without its parameters.
pub fn function_of(id: &str) -> &str {
    let name = file_of(id).len();
    id[name..].find('[').map_or(id, |at| &id[..name + at])
}

/// Each once, in the order of the tests.
pub fn files_of(tests: &[String]) -> Vec<String> {
    let mut seen = HashSet::new();
    tests.iter().map(|id| file_of(id)).filter(|file| seen.insert(*file)).map(String::from).collect()
}

/// The file and the rest of a test's id.
pub fn parts(id: &str) -> (&str, &str) {
    id.split_once("::").unwrap_or((id, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_not_part_of_the_function() {
        assert_eq!(function_of("a[1]/t.py::test_a[x[0]]"), "a[1]/t.py::test_a");
    }
}
