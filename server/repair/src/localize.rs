//! Ranking statements by how likely each is to hold the fault.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use regreen_search::{Location, Source};
use regreen_syntax::{Edit, Kind, Node, Role};
use regreen_trial::{Lab, Observed, Status};

use crate::Suspect;
use crate::report::counted;
use crate::reproduce::Red;
use crate::sources::Sources;

const MOST_SUSPECTS: usize = 400;
/// The spectrum's share of a score; the traceback has the rest.
const SPECTRUM: f32 = 0.8;
/// What is left of a score when the statement ran only before the assertion that failed.
const EARLIER: f32 = 0.7;
/// What a constant or a default value inherits from the statement that reads it.
const INHERITED: f32 = 0.7;
const MOST_MODULES: usize = 300;

pub(crate) struct Ranked {
    pub location: Location,
    pub suspect: Suspect,
}

#[derive(Default)]
struct Scores(BTreeMap<(String, u32), Ranked>);

/// The most suspicious first.
pub(crate) fn localize(lab: &Lab, red: &Red, sources: &mut Sources) -> Vec<Ranked> {
    let mut scores = Scores::default();
    spectrum(red, sources, &mut scores);
    traceback(red, sources, &mut scores);
    defaults(&mut scores);
    definitions(lab, red, sources, &mut scores);
    let mut ranked: Vec<Ranked> = scores.0.into_values().collect();
    ranked.sort_by(|a, b| b.suspect.score.total_cmp(&a.suspect.score));
    ranked.truncate(MOST_SUSPECTS);
    for entry in &mut ranked {
        // Squaring spends the budget on the top suspects first.
        entry.location.suspicion = entry.suspect.score.powi(2);
    }
    ranked
}

/// Ochiai: high for a statement that the failing tests run and the passing ones do not.
fn spectrum(red: &Red, sources: &mut Sources, scores: &mut Scores) {
    let failing: Vec<&Observed> = red.failing.iter().filter(|test| !test.lines.is_empty()).collect();
    let passing: Vec<&Observed> = red.others.iter().filter(|test| test.status == Status::Passed).collect();
    let mut ran: BTreeMap<(&str, u32), (usize, bool)> = BTreeMap::new();
    for test in &failing {
        let patchable = || test.lines.iter().filter(|(file, _)| sources.may_patch(file));
        let last = patchable().flat_map(|(_, lines)| lines.values()).max();
        for (file, lines) in patchable() {
            for (line, when) in lines {
                let (count, is_recent) = ran.entry((file, *line)).or_default();
                (*count, *is_recent) = (*count + 1, *is_recent || Some(when) == last);
            }
        }
    }
    let mut best: HashMap<(&str, u32), (f32, String)> = HashMap::new();
    for ((file, line), (failed, is_recent)) in ran {
        let Some(source) = sources.get(file) else { continue };
        let passed = passing
            .iter()
            .filter(|test| test.lines.get(file).is_some_and(|lines| lines.contains_key(&line)))
            .count();
        let ochiai = failed as f32 / ((failing.len() * (failed + passed)) as f32).sqrt();
        let score = SPECTRUM * ochiai * if is_recent { 1.0 } else { EARLIER };
        for step in source.tree.steps_on(line).map(Node::id) {
            if best.get(&(file, step)).is_none_or(|(other, _)| *other < score) {
                let reason = format!("run by {failed} failing and {}", counted(passed, "passing test"));
                best.insert((file, step), (score, reason));
            }
        }
    }
    for ((file, step), (score, reason)) in best {
        sources.get(file).into_iter().for_each(|source| scores.add(&source, step, score, reason.clone()));
    }
}

fn traceback(red: &Red, sources: &mut Sources, scores: &mut Scores) {
    let mut best: BTreeMap<(String, u32), (usize, &Observed)> = BTreeMap::new();
    for test in &red.failing {
        let frames = test.failure.iter().flat_map(|failure| failure.frames.iter().rev());
        for (depth, frame) in
            frames.filter(|frame| sources.may_patch(&frame.file)).enumerate().collect::<Vec<_>>()
        {
            if let Some(step) =
                sources.get(&frame.file).and_then(|source| source.tree.step_at(frame.line).map(Node::id))
            {
                let entry = best.entry((frame.file.clone(), step)).or_insert((depth, test));
                entry.0 = entry.0.min(depth);
            }
        }
    }
    for ((file, step), (depth, test)) in best {
        let kind = test.failure.as_ref().map_or("", |failure| &failure.kind);
        // A hang or an overflow is stopped at an arbitrary line of its loop.
        let is_loop = test.status == Status::Unfinished || kind == "RecursionError";
        let (share, reason) = match depth {
            _ if is_loop => (0.3, "running when the test was stopped".to_owned()),
            0 => (1.0, format!("raises {kind}")),
            _ => (0.6 / depth as f32, "in the traceback".to_owned()),
        };
        // Without coverage, the traceback is all there is.
        let weight = if test.lines.is_empty() { 1.0 } else { 1.0 - SPECTRUM };
        sources
            .get(&file)
            .into_iter()
            .for_each(|source| scores.add(&source, step, weight * share, reason.clone()));
    }
}

/// A function's default values are part of every run of it.
fn defaults(scores: &mut Scores) {
    let has_default = |function: &Node| {
        let mut parameters = function.child(Role::Parameters).into_iter().flat_map(Node::children);
        parameters.any(|parameter| parameter.child(Role::Value).is_some())
    };
    let mut found: Vec<(Arc<Source>, u32, f32)> = Vec::new();
    for Ranked { location, suspect } in scores.0.values() {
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

/// Constants and tables whose names the suspects or the test read, and definitions that are named almost
/// like something that is missing. A function that the failing line could not even enter is suspect too.
fn definitions(lab: &Lab, red: &Red, sources: &mut Sources, scores: &mut Scores) {
    let mut read: HashMap<String, f32> = HashMap::new();
    let mut note = |step: Node, score: f32| {
        let end = step.children().find(|part| part.is(Kind::Block)).map_or(step.end(), Node::start);
        for name in
            step.descendants().filter(|n| matches!(n.kind(), Kind::Name | Kind::Label) && n.start() < end)
        {
            let best = read.entry(name.text().to_owned()).or_default();
            *best = best.max(score);
        }
    };
    for Ranked { location, suspect } in scores.0.values() {
        note(location.source.tree.node(location.step), suspect.score);
    }
    let failures = || red.failing.iter().filter_map(|test| test.failure.as_ref());
    if let Some(frame) = failures().find_map(|failure| failure.frames.last())
        && !sources.may_patch(&frame.file)
        && let Ok(file) = lab.snapshot().source(&frame.file)
    {
        file.language.parse(file.text).step_at(frame.line).into_iter().for_each(|step| note(step, SPECTRUM));
    }
    let failing_line = failures().find_map(|failure| failure.frames.last()).and_then(|frame| {
        lab.snapshot()
            .source(&frame.file)
            .ok()?
            .text
            .lines()
            .nth(frame.line.checked_sub(1)? as usize)
            .map(String::from)
    });
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let named: Vec<&str> = failing_line.iter().flat_map(|line| line.split(|c| !is_word(c))).collect();
    let missing: Vec<&str> = failures().filter_map(|failure| failure.clues.missing_name.as_deref()).collect();
    let is_near_missing = |name: &str| {
        missing.iter().any(|m| *m != name && strsim::normalized_damerau_levenshtein(m, name) > 0.7)
    };

    for path in red.import_lines.keys().take(MOST_MODULES) {
        // Only a file that could hold such a definition is worth parsing.
        let defines = |line: &str| {
            let mut words = line.split(|c| !is_word(c)).filter(|word| !word.is_empty());
            words.next().is_some_and(|first| read.contains_key(first))
                || words.take(2).any(|word| named.contains(&word))
        };
        let is_worthwhile = sources.text(path).is_some_and(|text| {
            let mut ran =
                text.lines().zip(1..).filter(|(_, number)| red.import_lines[path].contains_key(number));
            ran.any(|(line, _)| defines(line)) || text.split(|c| !is_word(c)).any(is_near_missing)
        });
        let Some(source) = is_worthwhile.then(|| sources.get(path)).flatten() else { continue };
        for step in source
            .tree
            .root()
            .descendants()
            .filter(|n| matches!(n.kind(), Kind::Assign | Kind::Function | Kind::Class))
        {
            let Some(defined) = step.child(Role::Target).or(step.child(Role::Name)) else { continue };
            let name = defined.child(Role::Name).unwrap_or(defined).text();
            let is_constant = step.is(Kind::Assign) && step.enclosing(Kind::Function).is_none();
            if is_near_missing(name) && (is_constant || !defined.is(Kind::Name)) {
                scores.raise_to(&source, step.id(), SPECTRUM, "is named almost like what is missing".into());
            } else if step.is(Kind::Function) && named.contains(&name) && !scores.has_any_in(&source, step) {
                scores.raise_to(
                    &source,
                    step.id(),
                    INHERITED * SPECTRUM,
                    "is named on the failing line, but never ran".into(),
                );
            } else if let Some(score) = read.get(name).filter(|_| is_constant) {
                scores.raise_to(
                    &source,
                    step.id(),
                    INHERITED * score,
                    format!("sets {name}, which the failing code reads"),
                );
            }
        }
    }
}

impl Scores {
    fn has_any_in(&self, source: &Source, function: Node) -> bool {
        function.descendants().skip(1).any(|node| self.0.contains_key(&(source.path.clone(), node.id())))
    }

    fn add(&mut self, source: &Arc<Source>, step: u32, score: f32, reason: String) {
        if let Some(suspect) = self.entry(source, step) {
            suspect.score = (suspect.score + score).min(1.0);
            suspect.reasons.push(reason);
        }
    }

    fn raise_to(&mut self, source: &Arc<Source>, step: u32, score: f32, reason: String) {
        if let Some(suspect) = self.entry(source, step).filter(|suspect| suspect.score < score) {
            suspect.score = score;
            suspect.reasons = vec![reason];
        }
    }

    /// `None` for a statement that no patch may touch.
    fn entry(&mut self, source: &Arc<Source>, step: u32) -> Option<&mut Suspect> {
        let node = source.tree.node(step);
        if node.is(Kind::Docstring) || !source.permits(&Edit::delete(node.start()..node.start() + 1)) {
            return None;
        }
        let entry = self.0.entry((source.path.clone(), step)).or_insert_with(|| {
            let line = node.child(Role::Name).unwrap_or(node).line();
            let code = source.text()[source.tree.line_range(line)]
                .trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let target = node.child(Role::Target).map_or("<module>", Node::text).to_owned();
            let symbol = Some(node.symbol()).filter(|symbol| !symbol.is_empty()).unwrap_or(target);
            let suspect = Suspect {
                file: source.path.clone(),
                line,
                symbol,
                score: 0.0,
                code: code.into(),
                reasons: Vec::new(),
            };
            Ranked { location: Location { source: Arc::clone(source), step, suspicion: 0.0 }, suspect }
        });
        Some(&mut entry.suspect)
    }
}
