//! Drawing a part of the graph in Graphviz's language.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use regreen_graph::{Certainty, Edge, Symbol, Usage};

use super::{Explorer, usage_name};

/// A box for each file. The centre is filled, a guess is dashed and a confirmed call is bold.
pub fn dot(explorer: &Explorer, centre: &[Symbol], edges: &[Edge]) -> String {
    let symbols: BTreeSet<Symbol> =
        edges.iter().flat_map(|edge| [edge.from, edge.to]).chain(centre.iter().copied()).collect();
    let numbers: BTreeMap<Symbol, usize> = symbols.iter().copied().zip(0..).collect();
    let mut out = String::from("digraph regreen {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n");
    let are_all_files = symbols.iter().all(|symbol| symbol.is_file());
    for (cluster, in_a_file) in
        symbols.into_iter().collect::<Vec<_>>().chunk_by(|a, b| a.file() == b.file()).enumerate()
    {
        let file = quoted(explorer.relative(in_a_file[0].file()));
        let node = |symbol: &Symbol| {
            let label = if are_all_files { file.clone() } else { quoted(symbol.name()) };
            let style =
                if centre.contains(symbol) && !are_all_files { ", style=\"rounded,filled\"" } else { "" };
            format!("n{} [label={label}{style}];", numbers[symbol])
        };
        let nodes: Vec<String> = in_a_file.iter().map(node).collect();
        let _ = match are_all_files {
            true => writeln!(out, "  {}", nodes.concat()),
            false => writeln!(
                out,
                "  subgraph cluster{cluster} {{\n    label={file};\n    {}\n  }}",
                nodes.join("\n    ")
            ),
        };
    }
    for edge in edges {
        let style = match edge.certainty {
            Certainty::Guess => "dashed",
            Certainty::Resolved => "solid",
            Certainty::Confirmed => "bold",
        };
        let is_plain = are_all_files || matches!(edge.usage, Usage::Call | Usage::Read);
        let label = if is_plain { String::new() } else { format!(", label={}", usage_name(edge.usage)) };
        let _ = writeln!(out, "  n{} -> n{} [style={style}{label}];", numbers[&edge.from], numbers[&edge.to]);
    }
    out + "}\n"
}

/// A test's title or a file's name may hold anything.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
    )
}
