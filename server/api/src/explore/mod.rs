//! Questions to the graph and their answers, the same for the command line and the language server.

mod dot;
mod project;
mod query;
mod tests;

use std::path::PathBuf;

use regreen_graph::{Certainty, Graph, Kind, Position, Site, Symbol, Usage};
use serde::Deserialize;
use serde_json::{Value as Json, json};

pub use dot::dot;
pub use project::{IndexedProject, NamedPlace};
pub use query::{GraphAnswer, GraphQuery, query_graph};
pub use tests::{test_fields, tests_at};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GraphQuestion {
    Definitions,
    Files,
    References,
    BlastRadius,
    Central,
    CentralSymbols,
}

/// What a question is about.
pub enum Subject {
    Name(String),
    /// An absolute path, a line, and perhaps a column.
    Place(String, u32, Option<u32>),
}

/// A graph, with the folders that its paths are shown from.
pub struct Explorer<'g> {
    pub graph: &'g Graph,
    pub roots: &'g [PathBuf],
}

pub struct Row {
    pub symbol: Symbol,
    pub position: Position,
    pub certainty: Certainty,
    pub detail: Detail,
}

pub enum Detail {
    Definition { kind: Kind, is_local: bool },
    Reference { target: Symbol, usage: Usage },
    Affected { distance: u32, through: Symbol, is_test: bool },
    Central { betweenness: f64, dependents: usize, is_sampled: bool },
}

impl Row {
    /// The symbol that brought this one into the answer.
    pub fn through(&self) -> Option<Symbol> {
        match self.detail {
            Detail::Reference { target: symbol, .. } | Detail::Affected { through: symbol, .. } => {
                Some(symbol)
            }
            Detail::Definition { .. } | Detail::Central { .. } => None,
        }
    }
}

impl Explorer<'_> {
    pub fn definitions(&self, subject: &Subject) -> Vec<(Site, Certainty)> {
        match subject {
            Subject::Name(name) => {
                self.graph.definitions(name).into_iter().map(|site| (site, Certainty::Resolved)).collect()
            }
            Subject::Place(path, line, column) => self.graph.definitions_at(path, *line, *column),
        }
    }

    /// Without local variables, which the graph has no node for.
    pub fn symbols(&self, subject: &Subject) -> Vec<Symbol> {
        let sites = self.definitions(subject).into_iter().map(|(site, _)| site);
        let mut symbols: Vec<Symbol> = sites.filter(|site| !site.is_local).map(|site| site.symbol).collect();
        symbols.dedup();
        symbols
    }

    pub fn answer(&self, question: GraphQuestion, subject: &Subject) -> Vec<Row> {
        let defined = |(site, certainty): (Site, Certainty)| Row {
            symbol: site.symbol,
            position: site.position,
            certainty,
            detail: Detail::Definition { kind: site.kind, is_local: site.is_local },
        };
        let at_its_site = |symbol: Symbol, certainty, detail| {
            Some(Row { symbol, position: self.graph.site(symbol)?.position, certainty, detail })
        };
        match question {
            GraphQuestion::Definitions | GraphQuestion::Files => {
                let mut rows: Vec<Row> = self.definitions(subject).into_iter().map(defined).collect();
                rows.dedup_by(|a, b| question == GraphQuestion::Files && a.symbol.file() == b.symbol.file());
                rows
            }
            GraphQuestion::References => (self.graph.references(&self.symbols(subject)).into_iter())
                .map(|mention| Row {
                    symbol: mention.within,
                    position: mention.position,
                    certainty: mention.certainty,
                    detail: Detail::Reference { target: mention.target, usage: mention.usage },
                })
                .collect(),
            GraphQuestion::BlastRadius => (self.graph.blast_radius(&self.symbols(subject)).into_iter())
                .filter(|reached| reached.distance > 0)
                .filter_map(|reached| {
                    let (distance, through, is_test) =
                        (reached.distance, reached.through, self.graph.is_test(reached.symbol));
                    at_its_site(
                        reached.symbol,
                        reached.certainty,
                        Detail::Affected { distance, through, is_test },
                    )
                })
                .collect(),
            GraphQuestion::Central | GraphQuestion::CentralSymbols => {
                let ranked = if question == GraphQuestion::Central {
                    self.graph.central_files()
                } else {
                    self.graph.central_symbols()
                };
                let row = |regreen_graph::Central { symbol, betweenness, dependents, is_sampled }| {
                    at_its_site(
                        symbol,
                        Certainty::Resolved,
                        Detail::Central { betweenness, dependents, is_sampled },
                    )
                };
                ranked.into_iter().filter_map(row).collect()
            }
        }
    }

    /// From the innermost root that holds it.
    pub fn relative<'p>(&self, path: &'p str) -> &'p str {
        let inside =
            self.roots.iter().filter_map(|root| std::path::Path::new(path).strip_prefix(root).ok()?.to_str());
        inside.min_by_key(|inside| inside.len()).unwrap_or(path)
    }

    /// Fields may be added; none is ever renamed or removed.
    pub fn fields(&self, row: &Row) -> Json {
        let Position { line, column } = row.position;
        let mut fields = json!({ "file": self.relative(row.symbol.file()), "line": line, "column": column, "symbol": row.symbol.name() });
        let more = match row.detail {
            Detail::Definition { kind, is_local } => {
                json!({ "kind": kind_name(kind), "local": is_local, "certainty": certainty_name(row.certainty) })
            }
            Detail::Reference { target, usage } => json!({
                "usage": usage_name(usage),
                "certainty": certainty_name(row.certainty),
                "target": { "file": self.relative(target.file()), "symbol": target.name() },
            }),
            Detail::Affected { distance, through, is_test } => {
                json!({ "distance": distance, "through": through.name(), "test": is_test, "certainty": certainty_name(row.certainty) })
            }
            Detail::Central { betweenness, dependents, is_sampled } => {
                json!({ "betweenness": (betweenness * 1e6).round() / 1e6, "dependents": dependents, "sampled": is_sampled })
            }
        };
        if let (Some(fields), Json::Object(more)) = (fields.as_object_mut(), more) {
            fields.extend(more);
        }
        fields
    }
}

pub fn certainty_name(certainty: Certainty) -> &'static str {
    match certainty {
        Certainty::Guess => "guess",
        Certainty::Resolved => "resolved",
        Certainty::Confirmed => "confirmed",
    }
}

pub fn usage_name(usage: Usage) -> &'static str {
    match usage {
        Usage::Import => "import",
        Usage::Read => "use",
        Usage::Implicit => "implicit",
        Usage::Override => "override",
        Usage::Inherit => "inherit",
        Usage::Call => "call",
    }
}

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Module => "module",
        Kind::Class => "class",
        Kind::Type => "type",
        Kind::Function | Kind::Constructor | Kind::Property | Kind::Fixture => "function",
        Kind::Test => "test",
        Kind::Variable | Kind::Alias => "variable",
        Kind::Parameter => "parameter",
    }
}
