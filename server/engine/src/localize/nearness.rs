//! Where each function stands in the graph, seen from the failure.

use std::collections::{HashMap, HashSet};

use regreen_core::Frame;
use regreen_graph::{Certainty, Graph, Kind, Reached, Symbol};
use regreen_syntax::{Kind as Syntax, Node};

use super::Inputs;
use super::scores::{Scores, own_lines};
use crate::reproduce::Sources;

/// The shares of a score that distance and centrality decide.
const DISTANCE: f32 = 0.3;
const CENTRALITY: f32 = 0.05;
/// What is left of nearness after each step, after a guess, and when the way starts at the test as a whole
/// and not at the line that failed.
const STEP: f32 = 0.75;
const GUESS: f32 = 0.6;
const ASIDE: f32 = 0.7;
/// Without coverage, the score of a statement in a function that the failing line calls.
const UNSEEN: f32 = 0.4;
const MOST_UNSEEN: usize = 40;
const MOST_FOR_CENTRALITY: usize = 300;

pub(super) struct Nearness {
    /// The nearest first.
    reached: Vec<Near>,
    by_symbol: HashMap<Symbol, usize>,
}

struct Near {
    symbol: Symbol,
    /// From 0 to 1, as is the centrality.
    nearness: f32,
    centrality: f32,
    reason: String,
}

impl Nearness {
    pub fn of(inputs: &Inputs, on_failing_lines: &[Symbol]) -> Self {
        let (graph, mut reached) = (&inputs.index.graph, Vec::new());
        let mut add = |found: Vec<Reached>, weight: f32, origin: &str| {
            for Reached { symbol, distance, certainty, through } in found {
                let doubt = if certainty == Certainty::Guess { GUESS } else { 1.0 };
                let how = if certainty == Certainty::Guess { "perhaps used" } else { "used" };
                let reason = match distance {
                    0 => format!("{how} by {origin}"),
                    _ => format!("{} steps from {origin}, {how} by {}", distance + 1, through.name()),
                };
                reached.push(Near {
                    symbol,
                    nearness: weight * doubt * STEP.powi(distance as i32),
                    centrality: 0.0,
                    reason,
                });
            }
        };
        add(graph.reach(on_failing_lines), 1.0, "the failing line");
        let from_tests =
            graph.reach(&test_functions(inputs)).into_iter().filter(|reached| reached.distance > 0);
        add(
            from_tests.map(|reached| Reached { distance: reached.distance - 1, ..reached }).collect(),
            ASIDE,
            "the test",
        );
        reached.extend(
            frames(inputs).filter_map(|frame| inputs.index.symbol_on(&frame.file, frame.line)).map(
                |symbol| Near {
                    symbol,
                    nearness: 1.0,
                    centrality: 0.0,
                    reason: "its function is in the traceback".into(),
                },
            ),
        );
        reached.sort_by(|a, b| b.nearness.total_cmp(&a.nearness));
        let mut by_symbol = HashMap::new();
        reached.retain(|near| {
            let place = by_symbol.len();
            !near.symbol.is_file() && *by_symbol.entry(near.symbol).or_insert(place) == place
        });
        let central = Graph::central_among(
            &graph.edges_among(reached.iter().take(MOST_FOR_CENTRALITY).map(|near| near.symbol)),
        );
        for one in central.iter().take_while(|one| one.betweenness > 0.0) {
            reached[by_symbol[&one.symbol]].centrality = (one.betweenness / central[0].betweenness) as f32;
        }
        Self { reached, by_symbol }
    }

    /// With no coverage, any statement of a function that the test can reach may have run.
    pub fn stand_in_for_coverage(&self, inputs: &Inputs, sources: &mut Sources, scores: &mut Scores) {
        if inputs.red.fails_to_import || inputs.red.failing.iter().any(|test| !test.lines.is_empty()) {
            return;
        }
        let functions = self.reached.iter().filter_map(|near| {
            let site = inputs.index.graph.site(near.symbol).filter(|site| site.kind.is_function())?;
            Some((near, sources.get(inputs.index.relative(site.symbol.file())?)?, site.position.line))
        });
        for (near, source, line) in functions.take(MOST_UNSEEN) {
            let function = source.tree.step_at(line).filter(|step| step.is(Syntax::Function));
            for step in
                function.into_iter().flat_map(Node::descendants).skip(1).filter(|node| node.kind().is_step())
            {
                scores.raise_to(
                    &source,
                    step.id(),
                    UNSEEN * near.nearness,
                    "no coverage shows whether it ran".into(),
                );
            }
        }
    }

    pub fn weigh(&self, inputs: &Inputs, scores: &mut Scores) {
        for entry in scores.iter_mut() {
            let (lines, suspect) = (entry.lines(), &mut entry.suspect);
            let near = inputs
                .index
                .symbol_on(&suspect.file, suspect.line)
                .and_then(|symbol| self.by_symbol.get(&symbol));
            let near = near.map(|&place| &self.reached[place]);
            let (nearness, centrality) = near.map_or((0.0, 0.0), |near| (near.nearness, near.centrality));
            suspect.score *= 1.0 - DISTANCE * (1.0 - nearness) - CENTRALITY * (1.0 - centrality);
            let is_in_traceback =
                frames(inputs).any(|frame| frame.file == suspect.file && lines.contains(&frame.line));
            suspect.reasons.extend(near.filter(|_| !is_in_traceback).map(|near| near.reason.clone()));
            suspect.reasons.extend((centrality > 0.8).then(|| "central to what the test reaches".into()));
        }
    }
}

fn frames<'c>(inputs: &Inputs<'c>) -> impl Iterator<Item = &'c Frame> {
    inputs.red.failing.iter().flat_map(|test| &test.failure).flat_map(|failure| &failure.frames)
}

fn test_functions(inputs: &Inputs) -> Vec<Symbol> {
    let targets: HashSet<&String> = inputs.red.targets.iter().collect();
    let failing = inputs.red.collected.iter().filter(|test| targets.contains(&test.id));
    let mut names: Vec<String> = failing
        .filter_map(|test| Some(format!("{}::{}", inputs.index.absolute(test.file.as_ref()?), test.name)))
        .collect();
    names.dedup();
    names.iter().flat_map(|name| inputs.index.graph.definitions(name)).map(|site| site.symbol).collect()
}

/// What the statements of the tests that are in the traceback refer to, or were seen to call.
pub(super) fn on_failing_lines(inputs: &Inputs) -> Vec<Symbol> {
    const MOST_FRAMES: usize = 8;
    let tests = test_functions(inputs);
    let mut frames: Vec<_> = (frames(inputs).filter(|frame| {
        inputs
            .backend
            .snapshot()
            .language_of(&frame.file)
            .is_some_and(|language| language.is_test_path(&frame.file))
            || inputs.index.symbol_on(&frame.file, frame.line).is_some_and(|symbol| tests.contains(&symbol))
    }))
    .collect();
    frames.sort_by_key(|frame| (&frame.file, frame.line));
    frames.dedup();
    frames.truncate(MOST_FRAMES);
    let mut symbols = Vec::new();
    for in_a_file in frames.chunk_by(|a, b| a.file == b.file) {
        let Ok(file) = inputs.backend.snapshot().source(&in_a_file[0].file) else { continue };
        let tree = file.language.parse(file.text);
        let steps: Vec<Node> = in_a_file.iter().filter_map(|frame| tree.step_at(frame.line)).collect();
        // A block that should have raised fails at its first line, for what is in it.
        let lines = |step: &Node| {
            if step.is(Syntax::With) { step.line()..=step.last_line() } else { own_lines(*step) }
        };
        let mentions = inputs.index.graph.mentions_in(&inputs.index.absolute(&in_a_file[0].file)).into_iter();
        let mentions =
            mentions.filter(|mention| steps.iter().any(|step| lines(step).contains(&mention.position.line)));
        symbols.extend(
            mentions.filter(|mention| mention.certainty > Certainty::Guess).map(|mention| mention.target),
        );
    }
    symbols.retain(|&symbol| inputs.index.graph.site(symbol).is_some_and(|site| site.kind != Kind::Module));
    symbols
}
