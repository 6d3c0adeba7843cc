//! Suspects that no test runs, since they ran at import or could not be entered.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use regreen_graph::{Certainty, Kind as Defined, Mention, Site, Symbol};
use regreen_search::Source;
use regreen_syntax::{Kind, Node, Role};

use super::run::SPECTRUM;
use super::scores::Scores;
use super::{Inputs, Ranked};
use crate::reproduce::Sources;

/// What a constant or a default value inherits from the statement that reads it.
const INHERITED: f32 = 0.7;
/// A constant on the failing line is more often the expectation than the fault.
const EXPECTED: f32 = 0.4;
/// Constants are made of constants, this many deep.
const DEEPEST: usize = 3;
const MOST_MODULES: usize = 300;
const MOST_NEAR_MISSES: usize = 20;

/// A function's default values are part of every run of it.
pub(super) fn defaults(scores: &mut Scores) {
    let has_default = |function: &Node| {
        let mut parameters = function.child(Role::Parameters).into_iter().flat_map(Node::children);
        parameters.any(|parameter| parameter.child(Role::Value).is_some())
    };
    let mut found: Vec<(Arc<Source>, u32, f32)> = Vec::new();
    for Ranked { location, suspect, .. } in scores.iter() {
        let function = location.source.tree.node(location.step).enclosing(Kind::Function).filter(has_default);
        found.extend(function.map(|function| (Arc::clone(&location.source), function.id(), suspect.score)));
    }
    for (source, step, score) in found {
        scores.raise_to(
            &source,
            step,
            INHERITED * score,
            "has default values that a failing test may use".into(),
        );
    }
}

/// The constants and tables that the suspects or the failing lines read, through any import or alias.
pub(super) fn constants(
    inputs: &Inputs,
    on_failing_lines: &[Symbol],
    sources: &mut Sources,
    scores: &mut Scores,
) {
    let mut mentions: HashMap<String, Vec<Mention>> = HashMap::new();
    for _ in 0..DEEPEST {
        let mut read: BTreeMap<Symbol, (f32, String)> =
            on_failing_lines.iter().map(|&symbol| (symbol, (EXPECTED, "the failing line".into()))).collect();
        for entry in scores.iter() {
            let (suspect, lines) = (&entry.suspect, entry.lines());
            let in_file = mentions
                .entry(suspect.file.clone())
                .or_insert_with(|| inputs.index.graph.mentions_in(&inputs.index.absolute(&suspect.file)));
            let from_here =
                &in_file[in_file.partition_point(|mention| mention.position.line < *lines.start())..];
            for mention in from_here.iter().take_while(|mention| lines.contains(&mention.position.line)) {
                let score =
                    suspect.score * if mention.certainty == Certainty::Guess { INHERITED } else { 1.0 };
                if read.get(&mention.target).is_none_or(|(best, _)| *best < score) {
                    read.insert(mention.target, (score, suspect.symbol.clone()));
                }
            }
        }
        let mut has_risen = false;
        for (symbol, (score, reader)) in read {
            let sites =
                inputs.index.graph.sites(symbol).into_iter().filter(|site| site.kind == Defined::Variable);
            for (source, step) in sites.filter_map(|site| statement_of(inputs, &site, sources)) {
                if source.tree.node(step).enclosing(Kind::Function).is_none() {
                    let reason = format!("sets {}, which {reader} reads", symbol.name());
                    has_risen |= scores.raise_to(&source, step, INHERITED * score, reason);
                }
            }
        }
        if !has_risen {
            break;
        }
    }
}

/// A function or class that the failing line names, though none of it ran, nor any override of it.
pub(super) fn never_entered(
    inputs: &Inputs,
    on_failing_lines: &[Symbol],
    sources: &mut Sources,
    scores: &mut Scores,
) {
    let frames = inputs.red.failing.iter().filter_map(|test| test.failure.as_ref()?.frames.last());
    let on_last_line = frames.take(1).flat_map(|frame| {
        let mentions = inputs.index.graph.mentions_in(&inputs.index.absolute(&frame.file)).into_iter();
        mentions.filter(|mention| mention.position.line == frame.line).map(|mention| mention.target)
    });
    let named: Vec<Symbol> = on_last_line.chain(on_failing_lines.iter().copied()).collect();
    let last_name = |symbol: &str| symbol.rsplit('.').next().map(String::from);
    let ran: BTreeSet<_> = scores.iter().map(|entry| last_name(&entry.suspect.symbol)).collect();
    let has_no_other_suspect = ran.is_empty();
    let is_worthwhile = |site: &Site| match site.kind {
        Defined::Class => has_no_other_suspect,
        kind => kind.is_function() && !ran.contains(&last_name(site.symbol.name())),
    };
    let sites = named.into_iter().filter_map(|symbol| inputs.index.graph.site(symbol)).filter(is_worthwhile);
    for (source, step) in sites.filter_map(|site| statement_of(inputs, &site, sources)) {
        if !scores.has_any_in(&source, source.tree.node(step)) {
            scores.raise_to(
                &source,
                step,
                INHERITED * SPECTRUM,
                "is named on the failing line, but never ran".into(),
            );
        }
    }
}

/// Definitions that are named almost like something that is missing.
pub(super) fn near_misses(inputs: &Inputs, sources: &mut Sources, scores: &mut Scores) {
    let failures = inputs.red.failing.iter().filter_map(|test| test.failure.as_ref());
    let missing: Vec<&str> = failures.filter_map(|failure| failure.clues.missing_name.as_deref()).collect();
    let is_near_missing = |site: &Site| {
        let name = site.symbol.name().rsplit('.').next().unwrap_or_default();
        missing
            .iter()
            .any(|other| *other != name && strsim::normalized_damerau_levenshtein(other, name) > 0.7)
    };
    if missing.is_empty() {
        return;
    }
    // A build does not say what it has read.
    let files: Vec<&str> = match inputs.backend.costs().is_batched() {
        true => inputs
            .backend
            .snapshot()
            .files()
            .map(|(path, _)| path)
            .filter(|it| sources.may_patch(it))
            .collect(),
        false => inputs.red.import_lines.keys().map(String::as_str).collect(),
    };
    let sites = files
        .iter()
        .take(MOST_MODULES)
        .flat_map(|path| inputs.index.graph.sites_in(&inputs.index.absolute(path)));
    for site in sites.filter(is_near_missing).take(MOST_NEAR_MISSES) {
        // One that other code finds under its own name is hardly misspelt.
        let mentions = inputs.index.graph.references(&[site.symbol]);
        let is_in_use = mentions.iter().any(|mention| mention.certainty > Certainty::Guess);
        if let Some((source, step)) = statement_of(inputs, &site, sources) {
            let score = if is_in_use { EXPECTED * SPECTRUM } else { SPECTRUM };
            scores.raise_to(&source, step, score, "is named almost like what is missing".into());
        }
    }
}

fn statement_of(inputs: &Inputs, site: &Site, sources: &mut Sources) -> Option<(Arc<Source>, u32)> {
    let source = sources.get(inputs.index.relative(site.symbol.file())?)?;
    let step = source.tree.step_at(site.position.line)?.id();
    Some((source, step))
}
