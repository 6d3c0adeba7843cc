//! What the failing run itself shows: its spectrum and its traceback.

use std::collections::{BTreeMap, HashMap};

use regreen_backend::conventions::is_an_overflow;
use regreen_core::{Observed, Status, counted, ran_any};
use regreen_syntax::Node;

use super::scores::Scores;
use crate::reproduce::{Red, Sources};
use crate::request::Signals;

/// The spectrum's share of a score; the traceback has the rest.
pub(super) const SPECTRUM: f32 = 0.8;
/// What is left of a score when the statement ran only before the assertion that failed.
const EARLIER: f32 = 0.7;
const SET_UP: f32 = 0.5;

/// High for a statement that the failing tests run and the passing ones do not.
pub(crate) fn ochiai(failed: usize, passed: usize, all_failing: usize) -> f32 {
    failed as f32 / ((all_failing * (failed + passed)) as f32).sqrt()
}

pub(super) fn spectrum(red: &Red, signals: Signals, sources: &mut Sources, scores: &mut Scores) {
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
        let ochiai = ochiai(failed, passed, failing.len());
        let score =
            SPECTRUM * ochiai * if is_recent || signals == Signals::OchiaiAlone { 1.0 } else { EARLIER };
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

/// Lazy set-up runs in whichever test comes first, so few tests seem to cover it though all rely on it.
/// The tables that it loads keep their scores: a test that passes with one entry says nothing of the others.
pub(super) fn discount_set_up(red: &Red, scores: &mut Scores) {
    for entry in
        scores.iter_mut().filter(|entry| ran_any(&red.observation.once, &entry.suspect.file, &entry.lines()))
    {
        entry.suspect.score *= SET_UP;
        entry.suspect.reasons.push("runs only once in a process".into());
    }
}

pub(super) fn traceback(red: &Red, sources: &mut Sources, scores: &mut Scores) {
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
        let is_loop = test.status == Status::Unfinished || is_an_overflow(kind);
        let (share, reason) = match depth {
            _ if is_loop => (0.3, "running when the test was stopped".to_owned()),
            0 => (1.0, format!("raises {kind}")),
            _ => (0.6 / depth as f32, "in the traceback".to_owned()),
        };
        // Without coverage, the traceback is the best there is.
        let weight = if test.lines.is_empty() { 0.6 } else { 1.0 - SPECTRUM };
        sources
            .get(&file)
            .into_iter()
            .for_each(|source| scores.add(&source, step, weight * share, reason.clone()));
    }
}
