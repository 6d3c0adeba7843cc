//! What the words in a piece of code say about it.

use std::sync::LazyLock;

use regex::Regex;
use regreen_syntax::{Edit, Node, Role};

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
const LEAVES_A_FILE_OUT: [&str; 5] =
    ["allow_module_level", "SkipTest", "collect_ignore", "pytest_ignore_collect", "process.env"];

pub fn starts_a_process(code: &str) -> bool {
    STARTS_A_PROCESS.iter().any(|it| code.contains(it))
}

/// Whether a test could reach code that the graph does not connect it with.
pub fn reaches_anything(code: &str) -> bool {
    static WAYS: LazyLock<Regex> = LazyLock::new(|| {
        let ways = r"subprocess|child_process|exec\.Command|Command::|import_module|\bclient\.(get|post|put|patch|delete)\(";
        Regex::new(ways).expect("a valid pattern")
    });
    WAYS.is_match(code)
}

/// Whether a file of tests could keep the runner from collecting it.
pub fn may_skip_its_file(code: &str) -> bool {
    LEAVES_A_FILE_OUT.iter().any(|it| code.contains(it))
}

/// Whether a file defines the steps of a behaviour framework's features.
pub fn defines_steps(code: &str) -> bool {
    ["pytest_bdd", "@cucumber/cucumber"].iter().any(|name| code.contains(name))
}

pub fn is_an_import(line: &str) -> bool {
    line.contains("require(") || line.starts_with("import ")
}

pub fn begins_a_definition(line: &str) -> bool {
    ["def ", "async def ", "class ", "@"].iter().any(|word| line.trim_start().starts_with(word))
}

/// The names of a class's constructors, the usual one first.
pub const CONSTRUCTORS: [&str; 2] = ["__init__", "__new__"];

/// The edit that leaves a function with a body that only fails.
pub fn without_its_body(function: Node) -> Option<Edit> {
    let body = function.child(Role::Body)?;
    let head = body.previous_sibling()?;
    let colon = head.end() + function.tree().text()[head.end()..].find(':')? + 1;
    let deeper = format!("{}    ", function.indentation().unwrap_or_default());
    let indent = body.indentation().map_or(deeper, String::from);
    Some(Edit::replace(colon..body.lines().end, format!("\n{indent}raise NotImplementedError\n")))
}
