//! Finding a test from the name that its runner prints, which may name no file.

use std::collections::BTreeSet;
use std::path::PathBuf;

use regreen_core::{Error, Result};
use regreen_graph::Folder;
use regreen_syntax::language_of;
use regreen_workspace::{LARGEST_SOURCE, Workspace};

use super::Selector;

const MOST_LISTED: usize = 3;

/// `None` if no test has that name.
pub(crate) fn find(printed: &str, workspace: &Workspace) -> Result<Option<Selector>> {
    // What follows a slash in Go names a subtest, which only a run can find.
    let subtest = printed.split_once('/').filter(|_| printed.starts_with("Test"));
    let name = subtest.map_or(printed, |(name, _)| name);
    let word = regreen_core::words_in(name).next_back();
    let Some(word) = word else { return Ok(None) };
    let mut found = Vec::new();
    for path in project_files(workspace) {
        if let Some(file) = workspace.relative(&path)
            && let Some(language) =
                language_of(&file).filter(|it| it.is_test_path(&file) || file.ends_with(".rs"))
            && path.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_SOURCE)
            && let Ok(text) = std::fs::read_to_string(&path)
            && text.contains(word)
        {
            let items = language.tests(&text).into_iter().filter(|it| answers_to(name, &file, &it.path));
            found.extend(items.map(|item| match subtest {
                Some(_) => Selector::Id(format!("{file}::{printed}")),
                None => Selector::of(&file, &item.path),
            }));
        }
    }
    found.dedup();
    if found.len() > 1 {
        let some: Vec<String> = found.iter().take(MOST_LISTED).map(Selector::to_string).collect();
        let (count, some) = (found.len(), some.join(", "));
        return Err(Error::Usage(format!(
            "{count} tests are called {printed}. Name one with its file: {some}."
        )));
    }
    Ok(found.pop())
}

/// Below a folder that is no project, such as a home, lie other projects and no end of files.
pub(crate) fn project_files(workspace: &Workspace) -> BTreeSet<PathBuf> {
    let (root, exclude) = (workspace.root.clone(), workspace.settings.exclude.clone());
    match workspace.lone_files {
        Some(_) => root.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect(),
        None => Folder { root, exclude }.files().into_iter().map(PathBuf::from).collect(),
    }
}

/// Before its own name there may stand any of its folders, its file and its groups, in their order.
fn answers_to(name: &str, file: &str, path: &[String]) -> bool {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let mut own = stem.split('/').chain(path.iter().map(String::as_str)).rev();
    let mut given = name.rsplit([':', '#', '.']).filter(|it| !it.is_empty());
    path.join(" ") == name || (given.next() == own.next() && given.all(|part| own.any(|it| it == part)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_answers_to_each_runners_way_of_printing_it() {
        let answers =
            |name: &str, file: &str, path: [&str; 2]| answers_to(name, file, &path.map(String::from));
        assert!(answers("wrap::tests::long", "src/wrap.rs", ["tests", "long"]));
        assert!(answers("a.b.CartTest#bulk", "src/test/java/a/b/CartTest.java", ["CartTest", "bulk"]));
        assert!(answers("Cart adds 1.5", "a.test.js", ["Cart", "adds 1.5"]));
        assert!(!answers("fill::tests::long", "src/wrap.rs", ["tests", "long"]));
        assert!(!answers("wrap::tests", "src/wrap.rs", ["tests", "long"]));
    }
}
