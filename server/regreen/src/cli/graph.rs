//! `regreen graph` and `regreen tests`, which read the project and run nothing.

use std::path::{Path, PathBuf};

use anstyle::Style;
use regreen_graph::{Certainty, Folder, Graph, Symbol};
use regreen_syntax::Grammar;
use regreen_trial::{Error, Result, Workspace, cache_folder, timed};
use serde_json::{Value as Json, json};

use super::arguments::{Common, GraphArguments, GraphQuery};
use super::text::{CYAN, DIM, YELLOW, paint};
use super::{Answer, current_folder};
use crate::explore::{
    Detail, Explorer, Question, Row, Subject, dot, kind_name, test_fields, tests_at, usage_name,
};

const LANGUAGES: &str = "Python, JavaScript, TypeScript, Rust, Go or Java";
const CENTRAL_SHOWN: usize = 20;

pub fn query(arguments: &GraphArguments, common: &Common) -> Result<Answer> {
    let (question, name) = match &arguments.query {
        GraphQuery::Definitions(named) => (Question::Definitions, named.name.as_str()),
        GraphQuery::Files(named) => (Question::Files, named.name.as_str()),
        GraphQuery::References(named) => (Question::References, named.name.as_str()),
        GraphQuery::BlastRadius(named) => (Question::BlastRadius, named.name.as_str()),
        GraphQuery::Central { symbols: false } => (Question::Central, ""),
        GraphQuery::Central { symbols: true } => (Question::CentralSymbols, ""),
    };
    let place = Place::parse(name, common)?
        .filter(|place| place.path.is_file() && (place.line.is_some() || Grammar::of(name).is_some()));
    let project = Project::open(place.as_ref(), common, |_| true)?;
    let subject = match &place {
        Some(place @ Place { line: Some(line), column, .. }) => {
            Subject::Place(project.source(place)?, *line, *column)
        }
        Some(place) => Subject::Name(project.source(place)?),
        None => Subject::Name(name.to_owned()),
    };
    let explorer = project.explorer();
    let is_central = matches!(question, Question::Central | Question::CentralSymbols);
    let mut rows = explorer.answer(question, &subject);
    rows.retain(|row| match row.detail {
        _ if arguments.no_guesses && row.certainty == Certainty::Guess => false,
        Detail::Affected { distance, .. } => arguments.depth.is_none_or(|depth| distance <= depth),
        _ => true,
    });
    let total = rows.len();
    rows.truncate(arguments.limit.unwrap_or(if is_central { CENTRAL_SHOWN } else { usize::MAX }));

    let mut notes = project.notes();
    let message = match (total, rows.len()) {
        (0, _) if is_central => format!("{} holds no source in {LANGUAGES}.", project.roots[0].display()),
        (0, _) if explorer.definitions(&subject).is_empty() => {
            format!("The project has no definition for {name}.")
        }
        (0, _) if explorer.symbols(&subject).is_empty() => {
            format!("{name} is a local variable, which the graph does not follow.")
        }
        (0, _) => format!("Nothing in the project uses {name}."),
        (total, shown) if shown < total => format!("The first {shown} of {total}; --limit shows more."),
        _ => String::new(),
    };
    if rows.iter().any(|row| matches!(row.detail, Detail::Central { is_sampled: true, .. })) {
        notes.push("The graph is large, so betweenness is estimated from a sample.".into());
    }
    let results: Vec<Json> = rows.iter().map(|row| explorer.fields(row)).collect();
    let mut json =
        json!({ "schema": 1, "results": results, "total": total, "message": message, "notes": notes });
    json["skipped"] = project.skipped();
    let text = match arguments.dot {
        true => drawing(&explorer, question, &subject, &rows, arguments),
        false => rows.iter().map(|row| line(&explorer, row)).collect::<String>() + &footer(&message, &notes),
    };
    if arguments.dot {
        json["dot"] = text.clone().into();
        anstream::eprint!("{}", footer(if total == 0 && !common.json { &message } else { "" }, &[]));
    }
    Ok(Answer { text, json, status: 0 })
}

pub fn tests(file: Option<&str>, common: &Common) -> Result<Answer> {
    let missing =
        |file: &str| Error::NotFound(format!("{file} names no file or folder. Give a path, or `path:line`."));
    let place = file.map(|file| Place::parse(file, common)?.ok_or_else(|| missing(file))).transpose()?;
    let one_file = place.as_ref().filter(|place| !place.path.is_dir());
    let family = one_file.and_then(|place| Grammar::of(place.path.to_str()?)).map(Grammar::family);
    let project =
        Project::open(place.as_ref(), common, |other| family.is_none_or(|family| other.family() == family))?;
    let mut tests = match one_file {
        Some(place) => tests_at(&project.graph, &project.source(place)?, place.line),
        None => project.graph.tests(),
    };
    if let Some(folder) = place.as_ref().filter(|place| place.path.is_dir()) {
        tests.retain(|test| Path::new(test.file).starts_with(&folder.path));
    }
    let explorer = project.explorer();
    let fields: Vec<Json> = tests.iter().map(|test| test_fields(&explorer, test)).collect();
    let line = |test: &Json| {
        let marks: Vec<&str> =
            ["parametrised", "inherited"].into_iter().filter(|mark| test[mark] == true).collect();
        let place =
            format!("{}:{} {}", test["file"].as_str().unwrap_or_default(), test["line"], marks.join(", "));
        format!(
            "{}  {}\n",
            paint(Style::new(), &one_line(test["id"].as_str().unwrap_or_default())),
            paint(DIM, place.trim_end())
        )
    };
    let message = match file {
        _ if !tests.is_empty() => String::new(),
        Some(file) => format!("No test was found at {file}."),
        None => format!("No test was found in {}.", project.roots[0].display()),
    };
    let (notes, skipped) = (project.notes(), project.skipped());
    Ok(Answer {
        text: fields.iter().map(line).collect::<String>() + &footer(&message, &notes),
        json: json!({ "schema": 1, "tests": fields, "message": message, "notes": notes, "skipped": skipped }),
        status: 0,
    })
}

/// `path`, `path:line` or `path:line:column`.
struct Place {
    /// Real.
    path: PathBuf,
    line: Option<u32>,
    column: Option<u32>,
}

impl Place {
    fn parse(argument: &str, common: &Common) -> Result<Option<Self>> {
        let folders: Vec<PathBuf> = common.root.iter().cloned().chain([current_folder()?]).collect();
        let (mut text, mut numbers) = (argument, Vec::new());
        while !text.is_empty() && numbers.len() <= 2 {
            if let Some(path) = folders.iter().find_map(|folder| folder.join(text).canonicalize().ok()) {
                return Ok(Some(Self { path, line: numbers.pop(), column: numbers.pop() }));
            }
            let Some((before, Ok(number))) =
                text.rsplit_once(':').map(|(before, after)| (before, after.parse()))
            else {
                break;
            };
            text = before;
            numbers.push(number);
        }
        Ok(None)
    }
}

struct Project {
    graph: Graph,
    roots: [PathBuf; 1],
    is_cut_short: bool,
}

impl Project {
    /// A file that is named is read even if it is ignored.
    fn open(named: Option<&Place>, common: &Common, is_wanted: impl Fn(Grammar) -> bool) -> Result<Self> {
        let here = current_folder()?;
        let workspace = match &common.root {
            Some(root) => Workspace::at(root)?,
            None => Workspace::in_any_language(named.map_or(&here, |place| &place.path), &here)?,
        };
        let (root, file) = (workspace.root, named.filter(|place| place.path.is_file()));
        let mut files = match workspace.lone_files {
            Some(_) if file.is_none() => {
                return Err(Error::Usage(format!(
                    "{} is not a project. Run regreen in a project's folder, or pass --root.",
                    root.display()
                )));
            }
            Some(_) => Vec::new(),
            None => Folder { root: root.clone(), exclude: workspace.settings.exclude }.files(),
        };
        let is_cut_short = files.len() == Folder::MOST_FILES;
        files.retain(|path| Grammar::of(path).is_none_or(&is_wanted));
        files.extend(
            file.and_then(|place| place.path.to_str()).map(String::from).filter(|path| !files.contains(path)),
        );
        let mut graph = Graph::default();
        timed(format_args!("index {} files", files.len()), || {
            graph.update(graph.read(&files, |path| path.into()))
        });
        graph.confirm(&regreen_repair::recalled_calls(&cache_folder(), &root, &graph));
        Ok(Self { graph, roots: [root], is_cut_short })
    }

    fn explorer(&self) -> Explorer<'_> {
        Explorer { graph: &self.graph, roots: &self.roots }
    }

    /// The graph's path of a file that it has read.
    fn source(&self, place: &Place) -> Result<String> {
        let path = place.path.to_string_lossy();
        let shown = self.explorer().relative(&path);
        match self.graph.skipped().find(|(skipped, _)| *skipped == path) {
            _ if Grammar::of(&path).is_none() => {
                Err(Error::Usage(format!("{shown} is no source file. Give one in {LANGUAGES}.")))
            }
            Some((_, why)) => Err(Error::Usage(format!(
                "{shown} is not indexed: {why}. Give a source file in UTF-8 that people edit."
            ))),
            None => Ok(path.to_string()),
        }
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some((first, why)) = self.graph.skipped().next() {
            let others = match self.graph.skipped().count() - 1 {
                0 => String::new(),
                count => format!(" So were {count} more; --json lists them."),
            };
            notes.push(format!("{} was skipped: {why}.{others}", self.explorer().relative(first)));
        }
        if self.is_cut_short {
            notes.push(format!(
                "Only {} files were indexed. List folders under `exclude` in regreen.toml.",
                Folder::MOST_FILES
            ));
        }
        notes
    }

    fn skipped(&self) -> Json {
        let explorer = self.explorer();
        self.graph
            .skipped()
            .map(|(path, why)| json!({ "file": explorer.relative(path), "reason": why.to_string() }))
            .collect()
    }
}

fn drawing(
    explorer: &Explorer,
    question: Question,
    subject: &Subject,
    rows: &[Row],
    arguments: &GraphArguments,
) -> String {
    let (graph, found) = (explorer.graph, rows.iter().map(|row| row.symbol));
    let centre: Vec<Symbol> = match question {
        Question::Central | Question::CentralSymbols => found.clone().collect(),
        _ => explorer.symbols(subject),
    };
    let mut edges = match question {
        Question::Definitions | Question::Files => graph.neighbourhood(&centre, arguments.depth.unwrap_or(1)),
        Question::Central => graph.edges_among_files(&centre),
        _ => {
            graph.edges_among(found.chain(centre.iter().copied()).chain(rows.iter().filter_map(Row::through)))
        }
    };
    edges.retain(|edge| !arguments.no_guesses || edge.certainty > Certainty::Guess);
    dot(explorer, &centre, &edges)
}

fn line(explorer: &Explorer, row: &Row) -> String {
    let (file, symbol) = (explorer.relative(row.symbol.file()), one_line(row.symbol.name()));
    let (place, remark) = match row.detail {
        Detail::Definition { kind, is_local } => (
            format!("{file}:{}", row.position.line),
            format!("{}{}", if is_local { "its local " } else { "" }, kind_name(kind)),
        ),
        Detail::Reference { target, usage } => (
            format!("{file}:{}:{}", row.position.line, row.position.column),
            format!("{} of {} in {}", usage_name(usage), target.name(), explorer.relative(target.file())),
        ),
        Detail::Affected { distance, through, is_test } => (
            format!("{distance}  {file}:{}", row.position.line),
            format!("{}through {}", if is_test { "test, " } else { "" }, through.name()),
        ),
        Detail::Central { betweenness, dependents, .. } => {
            let place =
                if row.symbol.is_file() { file.to_owned() } else { format!("{file}:{}", row.position.line) };
            (format!("{betweenness:.3}  {place}"), format!("used by {dependents}"))
        }
    };
    let mark = match row.certainty {
        Certainty::Guess => paint(YELLOW, " (guess)"),
        Certainty::Resolved => String::new(),
        Certainty::Confirmed => paint(DIM, " (seen in a test run)"),
    };
    let is_plain_file = row.symbol.is_file() && matches!(row.detail, Detail::Central { .. });
    let symbol = if is_plain_file { String::new() } else { paint(Style::new(), &symbol) + "  " };
    format!("{}  {symbol}{}{mark}\n", paint(CYAN, &place), paint(DIM, &one_line(&remark)))
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}

fn footer(message: &str, notes: &[String]) -> String {
    let notes =
        notes.iter().map(|note| format!("{} {}\n", paint(YELLOW, "note:"), paint(Style::new(), note)));
    (!message.is_empty()).then(|| paint(Style::new(), message) + "\n").into_iter().chain(notes).collect()
}
