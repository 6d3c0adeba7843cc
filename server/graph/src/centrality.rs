//! Betweenness centrality: the share of shortest paths that pass through a file or a symbol.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{Certainty, Edge};
use crate::link::Symbol;
use crate::{Graph, Usage};

/// Paths are counted from every node up to this many, and from a seeded sample of this size beyond.
const MOST_SOURCES: usize = 400;

#[derive(Clone, Copy, Debug)]
pub struct Central {
    pub symbol: Symbol,
    /// From 0 to 1.
    pub betweenness: f64,
    /// How many others depend on it directly.
    pub dependents: usize,
    pub is_sampled: bool,
}

type Pair = (Symbol, Symbol);

impl Graph {
    /// The most central first. Edges count both ways, so that a file which all use and which uses none is
    /// central too. Guesses do not count.
    pub fn central_files(&self) -> Vec<Central> {
        let files = self.files().into_iter().map(|file| Symbol::of_file(file.path));
        let pairs =
            self.certain_pairs().map(|(from, to)| (Symbol::of_file(from.file), Symbol::of_file(to.file)));
        ranked(files, pairs, Way::Both)
    }

    /// The same for functions, classes and variables.
    pub fn central_symbols(&self) -> Vec<Central> {
        ranked(
            [].into_iter(),
            self.certain_pairs().filter(|(from, to)| !from.is_file() && !to.is_file()),
            Way::Both,
        )
    }

    /// Within these edges alone, and along them only.
    pub fn central_among(edges: &[Edge]) -> Vec<Central> {
        ranked([].into_iter(), edges.iter().map(|edge| (edge.from, edge.to)), Way::Along)
    }

    pub(crate) fn certain_pairs(&self) -> impl Iterator<Item = Pair> {
        let edges = &self.web().edges;
        let certain = edges
            .edge_references()
            .filter(|edge| edge.weight().0 > Certainty::Guess && edge.weight().1 != Usage::Override);
        certain.map(|edge| (edges[edge.source()], edges[edge.target()]))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Along,
    Both,
}

fn ranked(nodes: impl Iterator<Item = Symbol>, pairs: impl Iterator<Item = Pair>, way: Way) -> Vec<Central> {
    let (mut graph, mut indices) = (DiGraph::<Symbol, ()>::new(), FxHashMap::default());
    let mut index = |graph: &mut DiGraph<Symbol, ()>, symbol| {
        *indices.entry(symbol).or_insert_with(|| graph.add_node(symbol))
    };
    nodes.for_each(|symbol| _ = index(&mut graph, symbol));
    let mut seen = FxHashSet::default();
    for (from, to) in pairs.filter(|pair| pair.0 != pair.1 && seen.insert(*pair)) {
        let (from, to) = (index(&mut graph, from), index(&mut graph, to));
        graph.add_edge(from, to, ());
    }
    let neighbours = |node: NodeIndex| {
        let all = if way == Way::Both { graph.neighbors_undirected(node) } else { graph.neighbors(node) };
        let mut all: Vec<u32> = all.map(|other| other.index() as u32).collect();
        all.sort_unstable();
        all.dedup();
        all
    };
    let scores = betweenness(&graph.node_indices().map(neighbours).collect::<Vec<_>>(), MOST_SOURCES);
    let central = |node: NodeIndex| Central {
        symbol: graph[node],
        betweenness: scores[node.index()],
        dependents: graph.neighbors_directed(node, petgraph::Incoming).count(),
        is_sampled: graph.node_count() > MOST_SOURCES,
    };
    let mut all: Vec<Central> = graph.node_indices().map(central).collect();
    all.sort_by(|a, b| {
        b.betweenness.total_cmp(&a.betweenness).then((b.dependents, a.symbol).cmp(&(a.dependents, b.symbol)))
    });
    all
}

/// Brandes's algorithm.
fn betweenness(neighbours: &[Vec<u32>], most_sources: usize) -> Vec<f64> {
    const SOURCES_AT_ONCE: usize = 50;
    let count = neighbours.len();
    let mut sources: Vec<usize> = (0..count).collect();
    fastrand::Rng::with_seed(0).shuffle(&mut sources);
    sources.truncate(most_sources);
    let summed = |sources: &[usize]| {
        let mut sums = vec![0.0; count];
        sources.iter().for_each(|&source| add_dependencies(neighbours, source, &mut sums));
        sums
    };
    // Summing in a fixed order keeps the result the same on any number of threads.
    let parts: Vec<Vec<f64>> = match sources.len() <= SOURCES_AT_ONCE {
        true => vec![summed(&sources)],
        false => sources.par_chunks(SOURCES_AT_ONCE).map(summed).collect(),
    };
    let pairs = (count.saturating_sub(1) * count.saturating_sub(2)).max(1) as f64;
    let scale = count as f64 / sources.len().max(1) as f64 / pairs;
    (0..count).map(|node| (scale * parts.iter().map(|sums| sums[node]).sum::<f64>()).min(1.0)).collect()
}

fn add_dependencies(neighbours: &[Vec<u32>], source: usize, sums: &mut [f64]) {
    let (mut distance, mut paths) = (vec![u32::MAX; neighbours.len()], vec![0.0_f64; neighbours.len()]);
    (distance[source], paths[source]) = (0, 1.0);
    let (mut order, mut next) = (vec![source], 0);
    while let Some(&node) = order.get(next) {
        for other in neighbours[node].iter().map(|&other| other as usize) {
            if distance[other] == u32::MAX {
                distance[other] = distance[node] + 1;
                order.push(other);
            }
            if distance[other] == distance[node] + 1 {
                paths[other] += paths[node];
            }
        }
        next += 1;
    }
    let mut dependency = vec![0.0; neighbours.len()];
    for &node in order[1..].iter().rev() {
        let further = neighbours[node]
            .iter()
            .map(|&other| other as usize)
            .filter(|&other| distance[other] == distance[node] + 1);
        dependency[node] = further.map(|other| paths[node] / paths[other] * (1.0 + dependency[other])).sum();
        sums[node] += dependency[node];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_shortest_paths_share_the_credit() {
        let diamond = [vec![1, 2], vec![3], vec![3], vec![]];
        assert_eq!(betweenness(&diamond, 4), [0.0, 0.5 / 6.0, 0.5 / 6.0, 0.0]);
    }

    #[test]
    fn a_sample_comes_near_the_exact_value() {
        let path: Vec<Vec<u32>> = (0..1000_u32)
            .map(|node| [node.wrapping_sub(1), node + 1].into_iter().filter(|n| *n < 1000).collect())
            .collect();
        let (exact, sampled) = (betweenness(&path, 1000), betweenness(&path, 200));
        assert!((exact[500] - 0.5).abs() < 0.01);
        assert!(exact.iter().zip(&sampled).all(|(exact, sampled)| (exact - sampled).abs() < 0.05));
    }
}
