//! Tests that run the project's code in a process of its own, where no tracer sees it and no swap reaches it.

use std::collections::BTreeSet;

use regreen_trial::Lab;

use crate::Selector;
use crate::reproduce::Red;
use crate::selector::file_of;
use crate::sources::Sources;

const STARTS_A_PROCESS: [&str; 10] = [
    "subprocess",
    "os.system(",
    "os.popen(",
    "multiprocessing",
    "ProcessPoolExecutor",
    "child_process",
    "execa",
    "exec.Command",
    "Command::",
    "ProcessBuilder",
];
const MOST_TARGETS: usize = 8;
const MOST_FILES: usize = 40;

/// The sources that the failing tests may run in this way: those that they name, or if they name none and run nothing
/// themselves, the project's topmost.
pub(crate) fn programs_of(lab: &Lab, red: &Red) -> Vec<String> {
    let code: String =
        red.targets.iter().take(MOST_TARGETS).filter_map(|id| code_for(lab, red, id)).collect();
    if red.fails_to_import || lab.commands().is_some() || !STARTS_A_PROCESS.iter().any(|it| code.contains(it))
    {
        return Vec::new();
    }
    let sources = Sources::new(lab, red);
    let is_a_target = |path: &str| red.targets.iter().any(|id| file_of(id) == path);
    let mut all: Vec<&str> = lab
        .snapshot()
        .files()
        .map(|(path, _)| path)
        .filter(|it| sources.may_patch(it) && !is_a_target(it))
        .collect();
    all.sort_by_key(|path| path.matches('/').count());
    let texts = code.lines().filter(|line| !line.contains("require(") && !line.starts_with("import "));
    let texts = texts.flat_map(|line| line.split(['"', '\'', '`']).skip(1).step_by(2));
    let words: BTreeSet<&str> = texts.flat_map(|it| it.split([' ', ';', '/', '('])).collect();
    let named: Vec<&str> =
        all.iter().copied().filter(|path| names_of(path).iter().any(|it| words.contains(&**it))).collect();
    let mut ran = red.failing.iter().flat_map(|test| &test.lines).filter(|(_, lines)| !lines.is_empty());
    let runs_some_itself =
        ran.any(|(file, _)| sources.may_patch(file) && (!is_a_target(file) || !lab.has_runtime()));
    let chosen = if named.is_empty() && !runs_some_itself { all } else { named };
    chosen.into_iter().take(MOST_FILES).map(String::from).collect()
}

/// The test's own code and its file's helpers, and for pytest the fixtures beside it.
fn code_for(lab: &Lab, red: &Red, id: &str) -> Option<String> {
    let (file, test) = (file_of(id), red.collected.iter().find(|it| it.id == id)?);
    let source = lab.snapshot().source(file).ok()?;
    let items = source.language.tests(&source.text);
    let others: Vec<_> =
        items.iter().filter(|it| !it.is_group && !Selector::of(file, &it.path).matches(test)).collect();
    let lines =
        (1..).zip(source.text.lines()).filter(|(line, _)| !others.iter().any(|it| it.lines.contains(line)));
    let beside = std::path::Path::new(file).with_file_name("conftest.py");
    let fixtures = lab.snapshot().source(beside.to_str()?).map(|it| it.text).unwrap_or_default();
    Some(lines.map(|(_, text)| format!("{text}\n")).chain([fixtures]).collect())
}

/// As a command or `python -m` names it.
fn names_of(path: &str) -> Vec<String> {
    let name = path.rsplit('/').next().unwrap_or(path).to_owned();
    let module = path
        .strip_suffix(".py")
        .map(|it| it.trim_start_matches("src/").trim_end_matches("/__main__").replace('/', "."));
    [name].into_iter().chain(module).collect()
}
