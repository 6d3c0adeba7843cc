//! Tests as the graph lists them.

use regreen_graph::{Graph, Test};
use regreen_syntax::Grammar;
use serde_json::{Value as Json, json};

use super::Explorer;

/// Those of a file, or those that a cursor on one of its lines stands for. A file of base classes has those
/// that inherit from it.
pub fn tests_at(graph: &Graph, path: &str, line: Option<u32>) -> Vec<Test> {
    let own = line.map_or_else(|| graph.tests_in(path), |line| graph.tests_at(path, line));
    match own.is_empty() && line.is_none() {
        true => graph.tests().into_iter().filter(|test| test.function.file() == path).collect(),
        false => own,
    }
}

/// Fields may be added; none is ever renamed or removed.
pub fn test_fields(explorer: &Explorer, test: &Test) -> Json {
    json!({
        "id": Grammar::of(test.file).map(|grammar| grammar.test_id(explorer.relative(test.file), &test.path)),
        "file": explorer.relative(test.function.file()),
        "line": test.line,
        "first_line": test.lines.start(),
        "last_line": test.lines.end(),
        "path": test.path,
        "parametrised": test.is_parametrised,
        "inherited": test.is_inherited,
    })
}
