//! `regreen graph`, which reads the project and runs nothing.

use regreen_api::Row;

use anstyle::Style;
use regreen_api::{
    Detail, Explorer, GraphAnswer, GraphQuestion, Subject, dot, kind_name, query_graph, usage_name,
};
use regreen_core::Result;
use regreen_graph::{Certainty, Symbol};
use serde_json::Value as Json;

use crate::answer::Answer;
use crate::arguments::{Common, GraphArguments, GraphQuery};
use crate::text::{CYAN, DIM, YELLOW, footer, one_line, paint};

pub fn query(arguments: &GraphArguments, common: &Common) -> Result<Answer> {
    let (question, name) = match &arguments.query {
        GraphQuery::Definitions(named) => (GraphQuestion::Definitions, named.name.as_str()),
        GraphQuery::Files(named) => (GraphQuestion::Files, named.name.as_str()),
        GraphQuery::References(named) => (GraphQuestion::References, named.name.as_str()),
        GraphQuery::BlastRadius(named) => (GraphQuestion::BlastRadius, named.name.as_str()),
        GraphQuery::Central { symbols: false } => (GraphQuestion::Central, ""),
        GraphQuery::Central { symbols: true } => (GraphQuestion::CentralSymbols, ""),
    };
    let (depth, limit) = (arguments.depth, arguments.limit);
    let query = regreen_api::GraphQuery {
        question,
        name: name.into(),
        depth,
        limit,
        leaves_out_guesses: arguments.no_guesses,
    };
    let answer = query_graph(&query, &common.options())?;
    let mut json = if common.json { answer.json() } else { Json::Null };
    let GraphAnswer { project, subject, rows, total, message, notes } = answer;
    let explorer = project.explorer();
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

fn drawing(
    explorer: &Explorer,
    question: GraphQuestion,
    subject: &Subject,
    rows: &[Row],
    arguments: &GraphArguments,
) -> String {
    let (graph, found) = (explorer.graph, rows.iter().map(|row| row.symbol));
    let centre: Vec<Symbol> = match question {
        GraphQuestion::Central | GraphQuestion::CentralSymbols => found.clone().collect(),
        _ => explorer.symbols(subject),
    };
    let mut edges = match question {
        GraphQuestion::Definitions | GraphQuestion::Files => {
            graph.neighbourhood(&centre, arguments.depth.unwrap_or(1))
        }
        GraphQuestion::Central => graph.edges_among_files(&centre),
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
