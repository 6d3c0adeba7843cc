//! One question to the graph of a project on disk.

use regreen_core::{Error, Result};
use regreen_graph::Certainty;
use regreen_syntax::Grammar;
use serde_json::{Value as Json, json};

use super::project::{IndexedProject, LANGUAGES, NamedPlace};
use super::{Detail, GraphQuestion, Row, Subject};
use crate::project::ProjectOptions;

pub struct GraphQuery {
    pub question: GraphQuestion,
    /// A name, a file or a place. Empty where the question takes none.
    pub name: String,
    /// The most edges to follow in a blast radius.
    pub depth: Option<u32>,
    pub limit: Option<usize>,
    pub leaves_out_guesses: bool,
}

pub struct GraphAnswer {
    pub project: IndexedProject,
    pub subject: Subject,
    pub rows: Vec<Row>,
    /// How many rows there were before the limit.
    pub total: usize,
    pub message: String,
    pub notes: Vec<String>,
}

pub fn query_graph(query: &GraphQuery, options: &ProjectOptions) -> Result<GraphAnswer> {
    let name = query.name.as_str();
    let is_a_place =
        |place: &NamedPlace| place.path.is_file() && (place.line.is_some() || Grammar::of(name).is_some());
    let place = NamedPlace::parse(name, options)?.filter(is_a_place);
    let project = IndexedProject::open(place.as_ref(), options, |_| true)?;
    let subject = match &place {
        Some(place @ NamedPlace { line: Some(line), column, .. }) => {
            Subject::Place(project.source(place)?, *line, *column)
        }
        Some(place) => Subject::Name(project.source(place)?),
        None => Subject::Name(name.to_owned()),
    };
    let explorer = project.explorer();
    let is_central = matches!(query.question, GraphQuestion::Central | GraphQuestion::CentralSymbols);
    let mut rows = explorer.answer(query.question, &subject);
    rows.retain(|row| match row.detail {
        _ if query.leaves_out_guesses && row.certainty == Certainty::Guess => false,
        Detail::Affected { distance, .. } => query.depth.is_none_or(|depth| distance <= depth),
        _ => true,
    });
    let total = rows.len();
    rows.truncate(query.limit.unwrap_or(if is_central { CENTRAL_SHOWN } else { usize::MAX }));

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
    let mut notes = project.notes();
    if rows.iter().any(|row| matches!(row.detail, Detail::Central { is_sampled: true, .. })) {
        notes.push("The graph is large, so betweenness is estimated from a sample.".into());
    }
    Ok(GraphAnswer { project, subject, rows, total, message, notes })
}

impl GraphAnswer {
    pub fn json(&self) -> Json {
        let Self { project, rows, total, message, notes, .. } = self;
        let results: Json = rows.iter().map(|row| project.explorer().fields(row)).collect();
        json!({ "schema": 1, "results": results, "total": total, "message": message, "notes": notes, "skipped": project.skipped() })
    }
}

const CENTRAL_SHOWN: usize = 20;

fn suggestion(project: &IndexedProject, name: &str) -> String {
    let last = name.rsplit(['.', ':', '#']).next().unwrap_or(name);
    let alike =
        project.graph.names().map(|other| (strsim::normalized_damerau_levenshtein(last, other), other));
    let best =
        alike.filter(|(likeness, _)| *likeness > 0.7).max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)));
    best.map_or(String::new(), |(_, other)| format!(" Try {other}."))
}
