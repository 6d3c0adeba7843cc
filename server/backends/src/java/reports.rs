//! What a build leaves behind: Surefire's reports, and the classes.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::module_of;
use regreen_backend::reports::{Paths, junit};
use regreen_backend::{Tally, WorkDir};
use regreen_core::{Error, Result, folder_of, path_in};
use regreen_syntax::{Grammar, TestItem};
use regreen_workspace::remove_all;

use super::Module;

/// The class paths in Surefire's debug log, which is the only place where every version tells them.
#[derive(Default)]
pub(super) struct ClassPathLog {
    pub paths: Vec<Vec<PathBuf>>,
    is_open: bool,
}

impl ClassPathLog {
    /// Old versions put each entry on a line, and new ones all on one, with two spaces before each.
    pub fn read(&mut self, line: &str) {
        let first = line.split_once(':').filter(|_| line.to_lowercase().starts_with("test classpath"));
        self.paths.extend(first.map(|_| Vec::new()));
        self.is_open = first.is_some() || (self.is_open && line.starts_with("  /"));
        let entries =
            first.map_or(line, |(_, rest)| rest).split("  ").filter(|it| self.is_open && it.starts_with('/'));
        self.paths.last_mut().into_iter().for_each(|it| it.extend(entries.clone().map(PathBuf::from)));
    }
}

/// Records Surefire's results.
pub(super) fn read(dir: &WorkDir, tally: &mut Tally) {
    let files = || dir.lab.snapshot().files().map(|(path, _)| path);
    for module in files().filter(|it| Path::new(it).ends_with("pom.xml")).map(folder_of) {
        let found = dir
            .tree
            .folder
            .join(module)
            .join("target/surefire-reports")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let mut reports: Vec<PathBuf> = found
            .filter(|it| {
                it.file_name().to_str().is_some_and(|it| it.starts_with("TEST-") && it.ends_with(".xml"))
            })
            .map(|it| it.path())
            .collect();
        reports.sort();
        let mut known: HashMap<String, String> = HashMap::new();
        for text in
            reports.iter().map(|it| String::from_utf8_lossy(&fs::read(it).unwrap_or_default()).into_owned())
        {
            let Ok(report) = junit::read(&text, &Paths::default()) else {
                tally.problem = Some("wrote a report that cannot be read".into());
                continue;
            };
            let top = report.suite.unwrap_or_default();
            let source = dir.text(&file_of(dir, module, &top));
            let items = Grammar::Java.tests(&source);
            for (test, result) in report.tests {
                // A failure of a whole class has the class for its name, or no name.
                let (shown, name) = match result.id.strip_suffix(&format!("::{}", test.name)) {
                    Some(class) => (class, &*test.name),
                    None => (&*result.id, ""),
                };
                let mut file_for = |class: &str| {
                    known.entry(class.into()).or_insert_with(|| file_of(dir, module, class)).clone()
                };
                let is_a_class = shown.split('$').next() == top.split('$').next()
                    || source.is_empty()
                    || (shown.contains('.') && dir.has(&file_for(shown)));
                let class =
                    if is_a_class { shown.into() } else { class_behind(shown, name, &top, &source, &items) };
                let id = id_of(&file_for(&class), &class, name);
                let words = result.failure.map(|it| {
                    if it.kind.contains('.') && !it.message.starts_with(&it.kind) {
                        format!("{}: {}", it.kind, it.message)
                    } else {
                        it.message
                    }
                });
                tally.record(id, result.status, result.seconds, &words.unwrap_or_default());
            }
        }
    }
}

/// Surefire 3.5.4 to 3.5.6 give a class's display name in the place of its own. `top` is the outermost class.
fn class_behind(shown: &str, method: &str, top: &str, source: &str, items: &[TestItem]) -> String {
    let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
    let method = method.split(['(', '{', '[']).next().unwrap_or(method);
    let likeness = |class: &&TestItem| {
        let head = &source[class.range.start..class.name_range.start];
        let has_the_method =
            items.iter().any(|it| it.path.split_last() == Some((&method.to_owned(), &class.path)));
        let is_generated = class.path.last().is_some_and(|name| letters(shown).ends_with(&letters(name)));
        (letters(head).contains(&letters(shown)) || is_generated, has_the_method, Reverse(class.path.len()))
    };
    let nested =
        items.iter().filter(|it| it.is_group).max_by_key(likeness).map_or(&[][..], |it| &it.path[1..]);
    [top.split('$').next().unwrap_or(top)]
        .into_iter()
        .chain(nested.iter().map(String::as_str))
        .collect::<Vec<_>>()
        .join("$")
}

pub(super) fn file_of(dir: &WorkDir, module: &str, class: &str) -> String {
    let tail = format!("{}.java", class.split('$').next().unwrap_or(class).replace('.', "/"));
    let mut files = dir.lab.snapshot().files().map(|(path, _)| path);
    let found = files.find(|it| Path::new(it).ends_with(&tail) && module_of(dir, it) == module);
    found.map_or_else(|| path_in(module, &tail), String::from)
}

pub(super) fn id_of(file: &str, class: &str, name: &str) -> String {
    let own = class.rsplit('.').next().unwrap_or(class).replace('$', "::");
    format!("{file}::{own}::{}", without_parameter_types(name)).trim_end_matches("::").into()
}

/// `add(int, int)[2]` becomes `add[2]`.
fn without_parameter_types(name: &str) -> String {
    match name.find(['(', '{', '[']).filter(|at| !name[*at..].starts_with('[')) {
        Some(at) => format!(
            "{}{}",
            &name[..at],
            name[at..].split_once([')', '}']).map_or("", |(_, rest)| rest.trim())
        ),
        None => name.into(),
    }
}

/// Copies what was built, with its resources and generated code, to where a worker finds it after a reset.
pub(super) fn keep_classes(
    dir: &WorkDir,
    mut modules: HashMap<String, Module>,
) -> Result<HashMap<String, Module>> {
    let kept = kept_classes(dir);
    remove_all(&kept).map_err(Error::io("remove", &kept))?;
    for entry in modules.values_mut().flat_map(|it| &mut it.class_path) {
        let Ok(inside) = entry.strip_prefix(dir.view()) else { continue };
        let (from, to) = (dir.tree.folder.join(inside), kept.join(inside));
        for found in walkdir::WalkDir::new(&from).into_iter().flatten().filter(|it| it.file_type().is_file())
        {
            let copy = kept.join(found.path().strip_prefix(&dir.tree.folder).unwrap_or(found.path()));
            fs::create_dir_all(copy.parent().unwrap_or(&to))
                .and_then(|()| fs::copy(found.path(), &copy))
                .map_err(Error::io("write", &copy))?;
        }
        *entry = to;
    }
    Ok(modules)
}

pub(super) fn kept_classes(dir: &WorkDir) -> PathBuf {
    dir.shared.join("classes")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_display_name_leads_to_its_class() {
        let source = r#"@DisplayName("The \"till\"") class TillTest { @Test void opens() {}
            @Nested @DisplayName("when summing") class Sums { @Test void opens() {}
                @Nested class With_a_discount { @Test void opens() {} } }
            @Nested @DisplayName("when summing") class More { @Test void fit() {} } }"#;
        let class =
            |shown, method| class_behind(shown, method, "a.TillTest", source, &Grammar::Java.tests(source));
        assert_eq!(class("The \"till\"", "opens"), "a.TillTest");
        assert_eq!(class("when summing", "opens"), "a.TillTest$Sums");
        assert_eq!(class("when summing", "fit(int)[2]"), "a.TillTest$More");
        assert_eq!(class("With a discount", "opens"), "a.TillTest$Sums$With_a_discount");
    }

    #[test]
    fn an_instance_keeps_its_number_and_loses_its_types() {
        let names = ["add(int[], int)[2]", "add{int}[2]", "add[0: f(1)]", "add()"]
            .map(super::without_parameter_types);
        assert_eq!(names, ["add[2]", "add[2]", "add[0: f(1)]", "add"]);
    }
}
