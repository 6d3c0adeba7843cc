//! What the words in a piece of code say about it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use regreen_syntax::{Edit, Grammar, Kind, Node, Role, Tree};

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

/// Whether a test serves requests to itself, on a port that the kernel picks.
pub fn starts_a_server(code: &str) -> bool {
    static WAYS: LazyLock<Regex> = LazyLock::new(|| {
        let ways = r#"['"](supertest|chai-http)['"]|httptest\.New\w*Server|\.listen\(0\b|127\.0\.0\.1:0"|RANDOM_PORT|LiveServerTestCase"#;
        Regex::new(ways).expect("a valid pattern")
    });
    WAYS.is_match(code)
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

/// Whether a parameter or a variable stands for the object of a method.
pub fn is_a_receiver(code: &str) -> bool {
    ["self", "cls", "this"].contains(&code.trim_start_matches('&').trim_start_matches("mut "))
}

/// Whether the objects of a language or of many libraries have a member of this name too.
pub fn is_a_usual_member(name: &str) -> bool {
    const NAMES: &str = "add all append apply body call clear close commit copy count create data date delete end \
        error execute extend filter find first format get has headers id index insert items join json keys length \
        load log map match message method name next open params parse path pop post push put query read remove render \
        replace run save search send set size sort split start status stop strip sum text time title type update url \
        user value values write";
    NAMES.split(' ').any(|it| it == name)
}

/// Whether a text is a piece of SQL.
pub fn is_a_query(text: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"\b(SELECT|WHERE|JOIN|HAVING|LIMIT|INSERT INTO|AND|FROM)\b|(?i:\b(order|group) by\b|^\s*select\b.*\bfrom\b)";
        Regex::new(words).expect("a valid pattern")
    });
    WORDS.is_match(text)
}

/// The head of a function, in the language of `path`, that takes these arguments under these names.
pub fn signature(path: &str, name: &str, parameters: &[(String, Node)], is_a_method: bool) -> String {
    let family = Grammar::of(path).map(Grammar::family);
    let parameter = |(name, argument): &(String, Node)| {
        let [rust, go, java] = match argument.kind() {
            Kind::Text => ["&str", "string", "String"],
            Kind::Number if argument.text().contains('.') => ["f64", "float64", "double"],
            Kind::Number => ["i64", "int", "int"],
            Kind::Bool => ["bool", "bool", "boolean"],
            _ => return name.clone(),
        };
        match family {
            Some(Grammar::Rust) => format!("{name}: {rust}"),
            Some(Grammar::Go) => format!("{name} {go}"),
            Some(Grammar::Java) => format!("{java} {name}"),
            _ => name.clone(),
        }
    };
    let (keyword, receiver) = match family {
        Some(Grammar::Python) => ("def ", Some("self")),
        Some(Grammar::Rust) => ("fn ", Some("&self")),
        Some(Grammar::Go) => ("func ", None),
        Some(Grammar::JavaScript) if !is_a_method => ("function ", None),
        _ => ("", None),
    };
    let all = receiver
        .filter(|_| is_a_method)
        .map(String::from)
        .into_iter()
        .chain(parameters.iter().map(parameter));
    format!("{keyword}{name}({})", Vec::from_iter(all).join(", "))
}

/// What a parameter of this type is given where it is to have no effect.
pub fn empty_value(path: &str, kind: &str) -> Option<String> {
    let is_a_number = ["int", "uint", "float", "long", "double", "short", "byte", "number"]
        .iter()
        .any(|it| kind.strip_prefix(it).is_some_and(|size| size.chars().all(|c| c.is_ascii_digit())));
    let value = match (Grammar::of(path)?.family(), kind) {
        (Grammar::Rust, "&str") => "\"\"",
        (Grammar::Rust, _) if kind.starts_with("Option<") => "None",
        (Grammar::Rust, _) if kind.starts_with("&[") => "&[]",
        (Grammar::Rust, _) if kind.starts_with('&') => "&Default::default()",
        (Grammar::Rust, _) => "Default::default()",
        _ if is_a_number => "0",
        (_, "str" | "string" | "String") => "\"\"",
        (Grammar::Python, "bool") => "False",
        (_, "bool" | "boolean") => "false",
        (Grammar::Go, "context.Context") => "context.Background()",
        (Grammar::Go, "error" | "any") => "nil",
        (Grammar::Go, _) if kind.contains(['*', '[', '(', '{']) => "nil",
        (Grammar::Go, _) => return Some(format!("{kind}{{}}")),
        (Grammar::Python, _) => "None",
        (Grammar::Java, _) => "null",
        _ => "undefined",
    };
    Some(value.into())
}

/// The edit that renames a word of JavaScript, if it stands there as a property: a key, a member or an attribute.
pub fn renamed_property(path: &str, tree: &Tree, word: Range<usize>, new: &str) -> Option<Edit> {
    let node = tree.covering(word.clone());
    let (before, after) = (&tree.text()[..word.start], &tree.text()[word.end..]);
    let is_an_attribute =
        after.starts_with('=') && after[1..].starts_with(['{', '"']) && before.ends_with(char::is_whitespace);
    let is_a_member = before.ends_with('.') && !after.starts_with('(') && node.parent_is(Kind::Member);
    let is_a_key = node.role() == Role::Key && node.parent_is(Kind::Pair);
    let is_shorthand = before.trim_end().ends_with(['{', ','])
        && after.trim_start().starts_with(['}', ','])
        && node
            .parent()
            .is_some_and(|it| it.is(Kind::Map) || it.is_target() || it.parent_is(Kind::Parameter))
        && !node.ancestors().any(|it| it.kind().is_statement() && is_an_import(it.text()));
    match () {
        _ if Grammar::of(path)?.family() != Grammar::JavaScript || node.is(Kind::Text) => None,
        _ if is_an_attribute || is_a_member || is_a_key => Some(Edit::replace(word, new)),
        _ => is_shorthand.then(|| Edit::insert(word.start, format!("{new}: "))),
    }
}

/// Whether a word is a field's name in a query of an object-relational mapper, as in `title__in=` or `"-title"`.
pub fn is_a_lookup(node: Node, word: Range<usize>) -> bool {
    const TAKE_NAMES: [&str; 7] = ["order_by", "values", "values_list", "only", "defer", "distinct", "F"];
    let text = node.tree().text();
    let callee = node.enclosing(Kind::Call).and_then(|it| it.child(Role::Callee));
    let takes_names =
        callee.is_some_and(|it| TAKE_NAMES.contains(&it.child(Role::Name).unwrap_or(it).text()));
    let (before, after) = (&text[node.start()..word.start], &text[word.end..node.end()]);
    match node.kind() {
        Kind::Text => {
            takes_names && before.trim_matches(['"', '\'', '-']).is_empty() && after.starts_with(['"', '\''])
        }
        _ => {
            node.role() == Role::Name
                && node.parent_is(Kind::NamedArgument)
                && before.is_empty()
                && (after.is_empty() || after.starts_with("__"))
        }
    }
}

/// The values of a list such as `a, b` or `(a, b)`. None in a language that cannot take several results apart.
pub fn results_in<'c>(path: &str, code: &'c str) -> Vec<&'c str> {
    if !matches!(Grammar::of(path), Some(Grammar::Python | Grammar::Go | Grammar::Rust)) {
        return Vec::new();
    }
    let (code, mut depth, mut quote) = (code.trim(), 0, None);
    let is_a_comma = |letter: char| {
        match (quote, letter) {
            (None, '"' | '\'' | '`') => quote = Some(letter),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            (Some(open), _) if open == letter => quote = None,
            _ => {}
        }
        letter == ',' && depth == 0 && quote.is_none()
    };
    let values = Vec::from_iter(code.split(is_a_comma).map(str::trim).filter(|it| !it.is_empty()));
    let inside = code.strip_prefix('(').and_then(|it| it.strip_suffix(')')).filter(|_| values.len() == 1);
    inside.map(|it| results_in(path, it)).filter(|it| it.len() > 1).unwrap_or(values)
}

/// Whether a result stands where Go gives an error.
pub fn is_an_error_value(code: &str) -> bool {
    ["nil", "err"].contains(&code)
}
