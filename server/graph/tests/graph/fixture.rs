//! Several files in one text. `--- path` starts a file, and `«name=where»` says what a name must resolve to:
//! `file:symbol`, `local`, `none`, or guesses as `?file:symbol`.

use regreen_graph::{Certainty, Graph, Reading, Symbol};

pub const ROOT: &str = "/workspace/";
pub const FIXTURES: [&str; 5] = [
    include_str!("fixtures/python.txt"),
    include_str!("fixtures/javascript.txt"),
    include_str!("fixtures/rust.txt"),
    include_str!("fixtures/go.txt"),
    include_str!("fixtures/java.txt"),
];

pub struct Expectation {
    pub path: String,
    pub line: u32,
    pub column: u32,
    pub name: String,
    pub expected: String,
}

pub fn parse(fixture: &str) -> (Vec<(String, String)>, Vec<Expectation>) {
    let (mut files, mut expectations) = (Vec::new(), Vec::new());
    for file in format!("\n{fixture}").split("\n--- ").skip(1) {
        let (name, marked) = file.split_once('\n').unwrap_or((file, ""));
        let (path, mut parts) = (format!("{ROOT}{name}"), marked.split('«'));
        let mut text = parts.next().unwrap().to_owned();
        for part in parts {
            let (mark, rest) = part.split_once('»').unwrap();
            let (name, expected) = mark.split_once('=').unwrap();
            let (line, column) =
                (text.split('\n').count(), text.rsplit('\n').next().unwrap().chars().count() + 1);
            let (line, column) = (line as u32, column as u32);
            expectations.push(Expectation {
                path: path.clone(),
                line,
                column,
                name: name.into(),
                expected: expected.into(),
            });
            text.extend([name, rest]);
        }
        files.push((path, text + "\n"));
    }
    (files, expectations)
}

pub fn graph_of(fixture: &str) -> Graph {
    built_from(parse(fixture).0.iter().map(|(path, text)| (path, text)))
}

pub fn built_from<'f>(files: impl Iterator<Item = (&'f String, &'f String)>) -> Graph {
    let mut graph = Graph::default();
    graph.update(files.map(|(path, text)| Reading::of_text(path, text)).collect());
    graph
}

pub fn show(symbol: Symbol) -> String {
    format!("{}:{}", symbol.file().trim_start_matches(ROOT), symbol.name())
}

pub fn resolved(graph: &Graph, at: &Expectation) -> String {
    let found = graph.definitions_at(&at.path, at.line, Some(at.column));
    let mut shown: Vec<String> = (found.iter())
        .map(|(site, certainty)| match certainty {
            Certainty::Guess => format!("?{}", show(site.symbol)),
            _ if site.is_local => "local".into(),
            _ => show(site.symbol),
        })
        .collect();
    shown.dedup();
    if shown.is_empty() { "none".into() } else { shown.join(" ") }
}
