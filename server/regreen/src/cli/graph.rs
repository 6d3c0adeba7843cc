//! `regreen graph`, which reads the project and runs nothing.

use anstyle::Style;
use regreen_graph::{Certainty, Symbol};
use regreen_syntax::Grammar;
use regreen_trial::{Error, Result};
use serde_json::{Value as Json, json};

use super::Answer;
use super::arguments::{Common, GraphArguments, GraphQuery};
use super::project::{LANGUAGES, Place, Project};
use super::text::{CYAN, DIM, YELLOW, footer, one_line, paint};
use crate::explore::{Detail, Explorer, Question, Row, Subject, dot, kind_name, usage_name};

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
    let root = project.roots[0].display();
    let message = match (total, rows.len()) {
        (0, _) if is_central => format!("{root} holds no source in {LANGUAGES}."),
        (0, _) if explorer.definitions(&subject).is_empty() => match name.split(':').next() {
            Some(file)
                if place.is_none()
                    && Grammar::of(file).is_some()
                    && project.graph.definitions(file).is_empty() =>
            {
                return Err(Error::NotFound(format!("{root} has no file {file}. Check the path.")));
            }
            _ => format!("{root} has no definition for {name}.{}", suggestion(&project, name)),
        },
        (0, _) if explorer.symbols(&subject).is_empty() => {
            format!("{name} is a local variable, which the graph does not follow.")
        }
        (0, _) => format!("Nothing in {root} uses {name}."),
        (total, shown) if shown < total => format!("The first {shown} of {total}; --limit shows more."),
        _ => String::new(),
    };
    if rows.iter().any(|row| matches!(row.detail, Detail::Central { is_sampled: true, .. })) {
        notes.push("The graph is large, so betweenness is estimated from a sample.".into());
    }
    let results: Vec<Json> = rows.iter().filter(|_| common.json).map(|row| explorer.fields(row)).collect();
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

fn suggestion(project: &Project, name: &str) -> String {
    let last = name.rsplit(['.', ':', '#']).next().unwrap_or(name);
    let alike =
        project.graph.names().map(|other| (strsim::normalized_damerau_levenshtein(last, other), other));
    let best =
        alike.filter(|(likeness, _)| *likeness > 0.7).max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)));
    best.map_or(String::new(), |(_, other)| format!(" Try {other}."))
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
