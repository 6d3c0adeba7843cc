//! The ways to name tests.

mod by_name;
mod selection;
mod titles;

use std::fmt;
use std::path::{Path, PathBuf};

use regreen_audit::is_test_file;
use regreen_core::{Error, Result, TestInfo, file_of};
use regreen_spec::{is_feature, scenarios_in};
use regreen_syntax::{Grammar, TestItem, any_language_of, language_of};
use regreen_workspace::Workspace;

use titles::fit;

pub use selection::Selection;

/// Paths are from the root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    Folder(String),
    File(String),
    /// The runner's own id, of a test or of a group; every instance and member counts.
    Id(String),
    /// Whatever runs this function or the functions of this class, inherited ones included.
    Defined {
        file: String,
        path: Vec<String>,
    },
    /// Under `[command]`: the id, the name or the class that its report gives a test, and the group that it is in.
    Reported {
        name: String,
        group: Option<String>,
    },
    /// Whatever runs this scenario of a feature, or any of its scenarios.
    Scenario {
        file: String,
        name: Option<String>,
    },
}

impl Selector {
    /// The file or folder that a command-line argument points into.
    pub fn path_in(argument: &str, folders: &[&Path]) -> Option<PathBuf> {
        split(argument, folders).map(|(path, _)| path)
    }

    /// Reads `path:line`, a path, or a runner's id. Paths are tried from each of `folders` in turn.
    pub fn parse(argument: &str, workspace: &Workspace, folders: &[&Path]) -> Result<Self> {
        if workspace.settings.command.is_some() {
            return Self::reported(argument, folders);
        }
        let Some((path, place)) = split(argument, folders) else {
            return crate::selector::by_name::find(argument, workspace)?.ok_or_else(|| {
                Error::NotFound(format!(
                    "{argument} names no file and no test. Give a test file, `path:line` or the runner's id of a test."
                ))
            });
        };
        let file = workspace.relative(&path).ok_or_else(|| {
            Error::Usage(format!(
                "{argument} is outside {}. Pass its project with --root.",
                workspace.root.display()
            ))
        })?;
        if path.is_dir() {
            return Ok(Self::Folder(file));
        }
        if is_feature(&file) {
            return Self::in_a_feature(file, &path, place);
        }
        // A runner's plug-ins make tests of other files too: examples, snapshots, a manual's doctests.
        let (language, line) = match (language_of(&file), place) {
            (_, NamedPlace::Named(rest)) => return Ok(Self::Id(format!("{file}::{rest}"))),
            (Some(language), NamedPlace::Line(line)) => (language, line),
            (Some(_), NamedPlace::Whole) => return Ok(Self::File(file)),
            (None, _) if is_test_file(&file) && any_language_of(&file).is_none() => {
                return Ok(Self::File(file));
            }
            (None, _) => {
                return Err(Error::Usage(format!(
                    "{file} is not in a language that regreen runs. Give the runner's id of a test, a test file in Python, JavaScript, TypeScript, Rust, Go or Java, or set `[command]` in regreen.toml."
                )));
            }
        };
        let text =
            String::from_utf8_lossy(&std::fs::read(&path).map_err(Error::io("read", &path))?).into_owned();
        if let Some(item) = Self::item_at(&language.tests(&text), line) {
            return Ok(Self::of(&file, &item.path));
        }
        // The project may have naming rules of its own, which only its runner knows.
        match language.parse(text).step_at(line).map(|step| step.symbol()).filter(|symbol| !symbol.is_empty())
        {
            Some(symbol) => Ok(Self::Defined { file, path: symbol.split('.').map(String::from).collect() }),
            None => {
                Err(Error::NotFound(format!("There is no test at {file}:{line}. Give a line inside a test.")))
            }
        }
    }

    fn reported(argument: &str, folders: &[&Path]) -> Result<Self> {
        let Some((path, NamedPlace::Line(line))) = split(argument, folders) else {
            return Ok(Self::Reported { name: argument.into(), group: None });
        };
        let text =
            String::from_utf8_lossy(&std::fs::read(&path).map_err(Error::io("read", &path))?).into_owned();
        let path = any_language_of(&path.to_string_lossy()).and_then(|language| {
            let titles = Self::item_at(&language.tests(&text), line).map(|item| item.path.clone());
            titles.or_else(|| {
                Some(vec![language.parse(text).step_at(line)?.symbol().rsplit('.').next()?.into()])
            })
        });
        let none = || {
            Error::NotFound(format!(
                "There is no test at {argument}. Give a line inside one, or its name in the report."
            ))
        };
        let mut path = path.ok_or_else(none)?;
        Ok(Self::Reported {
            name: path.pop().filter(|it| !it.is_empty()).ok_or_else(none)?,
            group: path.pop(),
        })
    }

    fn in_a_feature(file: String, path: &Path, place: NamedPlace) -> Result<Self> {
        let line = match place {
            NamedPlace::Whole => return Ok(Self::Scenario { file, name: None }),
            NamedPlace::Named(name) => return Ok(Self::Scenario { file, name: Some(name) }),
            NamedPlace::Line(line) => line,
        };
        let bytes = std::fs::read(path).map_err(Error::io("read", path))?;
        let scenarios =
            scenarios_in(&String::from_utf8_lossy(&bytes)).map_err(|problem| problem.in_file(&file))?;
        Self::item_at(&scenarios, line).map(|item| Self::of(&file, &item.path)).ok_or_else(|| {
            Error::NotFound(format!("There is no scenario at {file}:{line}. Give a line inside one."))
        })
    }

    /// `path` is a [`TestItem`]'s.
    pub fn of(file: &str, path: &[String]) -> Self {
        match is_feature(file) {
            true => Self::Scenario { file: file.into(), name: path.first().cloned() },
            false => Self::Defined { file: file.into(), path: path.to_vec() },
        }
    }

    /// The innermost test or group on a line.
    pub fn item_at(items: &[TestItem], line: u32) -> Option<&TestItem> {
        items.iter().rfind(|item| item.lines.contains(&line))
    }

    /// The file to collect, if that is known.
    pub fn file(&self) -> Option<&str> {
        match self {
            Self::Folder(_) | Self::Scenario { .. } | Self::Reported { .. } => None,
            Self::File(file) | Self::Defined { file, .. } => Some(file),
            Self::Id(id) => Some(file_of(id)),
        }
    }

    pub fn matches(&self, test: &TestInfo) -> bool {
        match self {
            Self::Defined { file, path }
                if test.file.as_ref() == Some(file) && is_within(&test.name, &path.join("."), &["."]) =>
            {
                true
            }
            Self::Scenario { file, name } => test.scenario.as_ref().is_some_and(|(its_file, its_name)| {
                its_file == file && name.as_ref().is_none_or(|name| name == its_name)
            }),
            Self::Reported { group: Some(group), .. } if !test.id.contains(group) => false,
            Self::Reported { name, .. } => {
                // Some runners put the groups before a title, and some leave out a function's `test_`.
                let own =
                    [" ", ".", "::", " > "].iter().any(|it| test.name.ends_with(&format!("{it}{name}")));
                own || is_within(
                    test.name.trim_start_matches("test_"),
                    name.trim_start_matches("test_"),
                    &["/", "(", "["],
                ) || self.matches_id(&test.id)
                    || test.file.as_ref() == Some(name)
            }
            _ => self.matches_id(&test.id),
        }
    }

    pub fn matches_id(&self, id: &str) -> bool {
        match self {
            Self::Folder(folder) => folder.is_empty() || is_within(id, folder, &["/"]),
            Self::Defined { file, path }
                if let Some(grammar) = Grammar::of(file).filter(|it| *it != Grammar::Python) =>
            {
                id.strip_prefix(file)
                    .and_then(|it| it.strip_prefix("::"))
                    .is_some_and(|names| fit(grammar, path, names))
            }
            Self::Id(own) if file_of(own).ends_with(".go") => is_within(id, own, &["::", "/"]),
            Self::Id(own) if is_the_full_title(own, id) => true,
            _ => is_within(id, &self.to_string(), &["::", "["]),
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(text) | Self::File(text) | Self::Id(text) | Self::Reported { name: text, .. } => {
                f.write_str(text)
            }
            Self::Scenario { file, name: None } => f.write_str(file),
            Self::Scenario { file, name: Some(name) } => write!(f, "{file}::{name}"),
            Self::Defined { file, path } => write!(f, "{file}::{}", path.join("::")),
        }
    }
}

/// JavaScript's runners print a test's groups and its title with spaces between them.
fn is_the_full_title(named: &str, id: &str) -> bool {
    named.split_once("::").zip(id.split_once("::")).is_some_and(|((file, title), (its_file, names))| {
        file == its_file
            && Grammar::of(file).is_some_and(|it| it.family() == Grammar::JavaScript)
            && names.replace("::", " ") == title
    })
}

fn is_within(name: &str, prefix: &str, separators: &[&str]) -> bool {
    name.strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || separators.iter().any(|s| rest.starts_with(s)))
}

pub(crate) enum NamedPlace {
    Whole,
    Line(u32),
    Named(String),
}

fn split(argument: &str, folders: &[&Path]) -> Option<(PathBuf, NamedPlace)> {
    let find = |path: &str| folders.iter().map(|folder| folder.join(path)).find(|path| path.exists());
    // A folder has no places: Rust's `tests::name` is not the folder `tests`.
    let file = |path: &str| find(path).filter(|it| !it.is_dir());
    let named = || {
        argument.split_once("::").and_then(|(path, rest)| Some((file(path)?, NamedPlace::Named(rest.into()))))
    };
    let at_line = |text: &str| {
        text.rsplit_once(':')
            .and_then(|(path, line)| Some((file(path)?, NamedPlace::Line(line.parse().ok()?))))
    };
    let with_column = || at_line(argument.rsplit_once(':')?.0);
    // unittest's ids: `tests.test_cart.CartTest.test_total`.
    let dotted = || {
        let names: Vec<&str> = argument.split('.').collect();
        (1..=names.len()).rev().find_map(|count| {
            let place = if count == names.len() {
                NamedPlace::Whole
            } else {
                NamedPlace::Named(names[count..].join("::"))
            };
            Some((find(&format!("{}.py", names[..count].join("/")))?, place))
        })
    };
    find(argument)
        .map(|path| (path, NamedPlace::Whole))
        .or_else(named)
        .or_else(|| at_line(argument))
        .or_else(with_column)
        .or_else(dotted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_matches_its_instances_and_not_its_namesakes() {
        let selector = Selector::Id("t.py::test_a".into());
        assert!(selector.matches_id("t.py::test_a") && selector.matches_id("t.py::test_a[x::y]"));
        assert!(!selector.matches_id("t.py::test_ab") && !selector.matches_id("t.py::Other::test_a"));
    }

    #[test]
    fn a_javascript_test_answers_to_the_title_that_its_runner_prints() {
        let selector = Selector::Id("a.test.js::Cart adds up".into());
        assert!(selector.matches_id("a.test.js::Cart::adds up"));
        assert!(
            !selector.matches_id("a.test.js::Cart::adds up twice")
                && !selector.matches_id("b.test.js::Cart::adds up")
        );
    }

    #[test]
    fn a_definition_matches_the_tests_that_inherit_it() {
        let selector = Selector::Defined { file: "t.py".into(), path: vec!["Base".into(), "test_a".into()] };
        let test = |name: &str| TestInfo {
            id: "t.py::TestList::test_a".into(),
            file: Some("t.py".into()),
            name: name.into(),
            scenario: None,
        };
        assert!(selector.matches(&test("Base.test_a")) && !selector.matches(&test("TestList.test_a")));
    }
}
