//! Tests that could reach a patch, and that did not run in the sandbox as they do for the user.
//!
//! Nothing runs outside the sandbox to find that out. A test that is skipped or red counts where its failure, its file
//! or a file that it names speaks of something that the sandbox keeps from it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use regreen_model::Config;
use regreen_syntax::TestItem;
use regreen_trial::{Lab, Run, Status, TestInfo, withheld_variables};

use crate::atlas::Atlas;
use crate::selector::file_of;
use crate::{BlastRadius, Selector};

const MOST_TESTS: usize = 200;
const MOST_NAMED_FILES: usize = 20;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static SKIPPED_ANYWHERE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"mark\.skip\b|@(unittest\.)?skip\(|\b(it|test)\.(skip|todo)\(|\bxit\(|#\[ignore|@(Disabled|Ignore)\b",
    )
});
static REASON_OF_ANYWHERE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)expected to fail|could not import|windows|win32|macos|darwin|python ?[<>=]* ?\d")
});
static FAILS_TO_CONNECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)connection ?refused|ECONNREFUSED|Connect(ion)?(Error|Exception)|(could ?not|cannot|can't|failed to) connect",
        r"|gaierror|URLError|ENOTFOUND|EAI_AGAIN|UnknownHost|name resolution|unreachable|dial tcp|fetch failed",
    ))
});
static WANTS_A_SERVER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(server|service|database|network|internet|offline|docker|redis|postgres|mysql|mongo)")
});
static CONNECTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"localhost|127\.0\.0\.1|socket\.socket|create_connection|urlopen|\b(requests|httpx|http|axios)\.(get|post|Get|Post)\(",
        r"|net\.(Dial|connect|createConnection)|TcpStream|new Socket\(|\bfetch\(",
    ))
});
static FINDS_HOME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"\.home\(\)|expanduser|homedir|UserHomeDir|user\.home|home_dir|\bHOME\b|["']~/"#)
});
static FAILS_TO_WRITE: LazyLock<Regex> = LazyLock::new(|| pattern("Read-only file system|EROFS"));
/// With one of these a test reaches code that the graph does not connect it with.
static REACHES_ANYTHING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"subprocess|child_process|exec\.Command|Command::|import_module|\bclient\.(get|post|put|patch|delete)\(",
    )
});

/// What shows why a test did not pass.
struct Signs {
    /// Its failure, or the reason for its skip.
    said: String,
    is_skipped: bool,
    /// Its own code, what its file has besides tests, and the files that it names.
    code: String,
}

/// In one sentence: the first such test, and the setting that lets it run.
pub(super) fn first_in(lab: &Lab, atlas: &Atlas, run: &Run, radius: &BlastRadius) -> Option<String> {
    let collection = run.collection.as_ref()?;
    let not_passed = collection.tests.iter().filter(|it| run.status(&it.id) != Some(Status::Passed));
    let of_a_test = |test: &TestInfo| {
        let (file, result) = (test.file.as_deref().unwrap_or(file_of(&test.id)), run.results.get(&test.id)?);
        let source = lab.snapshot().source(file).ok()?;
        let items = source.language.tests(&source.text);
        let own = items.iter().rfind(|it| Selector::of(file, &it.path).matches(test));
        let own_text = own.map_or("", |it| &source.text[it.range.clone()]);
        let (said, is_skipped) =
            (result.failure.as_ref().map_or("", |it| &it.message), result.status == Status::Skipped);
        let is_the_same_anywhere =
            is_skipped && (SKIPPED_ANYWHERE.is_match(own_text) || REASON_OF_ANYWHERE.is_match(said));
        if is_the_same_anywhere
            || !(could_reach(radius, test, file, own) || REACHES_ANYTHING.is_match(own_text))
        {
            return None;
        }
        let others: Vec<&TestItem> =
            items.iter().filter(|it| !it.is_group && own.is_some_and(|own| own.range != it.range)).collect();
        let said = format!("{}: {said}", result.failure.as_ref().map_or("", |it| &it.kind));
        let signs = Signs { said, is_skipped, code: code_around(lab, atlas, file, &others) };
        Some(sentence(&test.id, is_skipped, &what_it_lacks(lab, &signs)?))
    };
    let collected: BTreeSet<&str> = (collection.tests.iter().map(|it| &it.id).chain(&collection.deselected))
        .map(|id| file_of(id))
        .collect();
    let absent: BTreeSet<&str> = radius
        .affected
        .iter()
        .filter(|it| it.is_test)
        .map(|it| &*it.file)
        .filter(|it| !collected.contains(it))
        .collect();
    let of_a_file = |file: &str| {
        let (error, code) = (collection.errors.get(file), code_around(lab, atlas, file, &[]));
        let may_skip_itself = || {
            code.contains("allow_module_level") || code.contains("SkipTest") || code.contains("process.env")
        };
        let said = error
            .map(|it| format!("{}: {}", it.kind, it.message))
            .or_else(|| may_skip_itself().then(String::new))?;
        let is_skipped = error.is_none();
        Some(sentence(file, is_skipped, &what_it_lacks(lab, &Signs { said, is_skipped, code })?))
    };
    not_passed.take(MOST_TESTS).find_map(of_a_test).or_else(|| absent.into_iter().find_map(of_a_file))
}

fn could_reach(radius: &BlastRadius, test: &TestInfo, file: &str, own: Option<&TestItem>) -> bool {
    // Outside Python, a test is often a callback, which the graph gives to its file.
    let is_its = |line: u32, symbol: &str| {
        own.is_none_or(|it| it.lines.contains(&line)) || (symbol == "<module>" && !file.ends_with(".py"))
    };
    // Nothing is known of a patch to data, or to another suite's language.
    radius.affected.is_empty()
        || !radius.tests_among(std::slice::from_ref(test)).is_empty()
        || radius.affected.iter().any(|it| it.file == file && is_its(it.line, &it.symbol))
}

fn code_around(lab: &Lab, atlas: &Atlas, file: &str, other_tests: &[&TestItem]) -> String {
    let text_of = |path: &str| lab.snapshot().source(path).map(|it| it.text).unwrap_or_default();
    let is_anothers = |line: u32| other_tests.iter().any(|it| it.lines.contains(&line));
    let own = text_of(file);
    let kept =
        (1..).zip(own.lines()).filter(|(line, _)| !is_anothers(*line)).map(|(_, text)| text.to_owned());
    let mentions = atlas.graph.mentions_in(&atlas.absolute(file));
    let named = mentions
        .iter()
        .filter(|it| !is_anothers(it.position.line))
        .filter_map(|it| atlas.relative(it.target.file()));
    let hooks =
        Path::new(file).ancestors().skip(1).map(|it| it.join("conftest.py").to_string_lossy().into_owned());
    let files: BTreeSet<String> =
        named.filter(|it| *it != file).take(MOST_NAMED_FILES * 10).map(String::from).chain(hooks).collect();
    kept.chain(files.iter().take(MOST_NAMED_FILES).map(|it| text_of(it))).collect::<Vec<_>>().join("\n")
}

/// What the sandbox keeps from it, and how to give it that.
fn what_it_lacks(lab: &Lab, Signs { said, is_skipped, code }: &Signs) -> Option<String> {
    let (settings, users) = (&lab.workspace().settings, Config::file());
    let is_named =
        |name: &&str| std::env::var_os(name).is_some() && (said.contains(name) || code.contains(name));
    if let Some(name) = withheld_variables(settings).find(is_named) {
        return Some(format!(
            "withholds {name}: `lend.variables = [\"{name}\"]` in {} lets it run",
            users.display()
        ));
    }
    if let Some(path) = FINDS_HOME.is_match(code).then(|| hidden_in_home(lab, code)).flatten() {
        return Some(format!(
            "hides ~/{path}: `lend.files = [\"~/{path}\"]` in {} lets it run",
            users.display()
        ));
    }
    let needs_a_server = FAILS_TO_CONNECT.is_match(said)
        || (*is_skipped && WANTS_A_SERVER.is_match(said))
        || CONNECTS.is_match(code);
    if needs_a_server && !settings.network && lab.sandbox().is_closed() {
        return Some("has no network: `network = true` in regreen.toml lets it run".into());
    }
    FAILS_TO_WRITE
        .is_match(said)
        .then(|| "lets it write only to the project: REGREEN_SANDBOX=copy lets it run".into())
}

/// The first text in quotes that is a path in the user's home, and is not lent.
fn hidden_in_home(lab: &Lab, code: &str) -> Option<String> {
    let (workspace, home) = (lab.workspace(), std::env::home_dir()?);
    let is_hidden = |path: &&str| {
        let place = home.join(path);
        let is_lent = workspace
            .settings
            .lent
            .files
            .iter()
            .map(|it| workspace.placed(it))
            .any(|it| it.starts_with(&place) || place.starts_with(it));
        path.contains(char::is_alphanumeric)
            && !path.contains("..")
            && place.exists()
            && !is_lent
            && !workspace.root.starts_with(&place)
    };
    let texts = code.lines().flat_map(|line| line.split(['"', '\'', '`']).skip(1).step_by(2));
    let paths = texts.map(|it| {
        it.rsplit('}').next().unwrap_or(it).trim_start_matches("$HOME").trim_start_matches(['~', '/'])
    });
    paths.into_iter().find(is_hidden).map(String::from)
}

fn sentence(test: &str, is_skipped: bool, lack: &str) -> String {
    let how = if is_skipped { "was skipped" } else { "is red" };
    format!("{test} could reach the edit, and {how} in the sandbox, which {lack}.")
}
