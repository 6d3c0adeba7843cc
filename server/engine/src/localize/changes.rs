//! What changed lately. Most red tests come from the last edit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use regreen_search::{Age, PastVersion};
use similar::{Algorithm, DiffTag, TextDiff};

use super::past::Past;
use super::scores::Scores;
use crate::reproduce::Sources;

/// The share of a score that an uncommitted change decides.
const CHANGE: f32 = 0.5;
/// The same for a change that was shown to break the test.
const CULPRIT: f32 = 0.5;
/// What is left of that for the rest of a changed function.
const BESIDE: f32 = 0.3;
/// With no pass on record, a commit may be older than the last one, or than the test itself.
const UNPROVEN_COMMIT: f32 = 0.25;

/// How telling a change is, from 0 to 1, and in words.
type Change = (f32, String);

/// The statements of the change without which the tests pass go ahead of all others.
pub(super) fn add_the_culprits(culprits: &[(&str, Range<u32>)], sources: &mut Sources, scores: &mut Scores) {
    let mut steps = Vec::new();
    for (path, lines) in culprits {
        let Some(source) = sources.get(path) else { continue };
        let ids: BTreeSet<u32> =
            lines.clone().filter_map(|it| source.tree.step_at(it)).map(|it| it.id()).collect();
        steps.extend(ids.into_iter().map(|id| (source.clone(), id)));
    }
    scores.iter_mut().filter(|_| !steps.is_empty()).for_each(|it| it.suspect.score *= 1.0 - CULPRIT);
    for (source, step) in steps {
        scores.add(&source, step, CULPRIT, "part of the change that breaks the test".into());
    }
}

/// Whether a suspect has changed since the tests last passed, or is likely to have.
pub(super) fn weigh(past: &Past, scores: &mut Scores) -> bool {
    let files = past.versions.chunk_by(|a, b| a.source.path == b.source.path);
    let changed: BTreeMap<&str, BTreeMap<u32, Change>> = files
        .filter(|versions| !past.as_when_green.contains(&versions[0].source.path))
        .map(|versions| (versions[0].source.path.as_str(), changed_lines(versions, past.commits_since_green)))
        .collect();
    let is_new = |file: &String| {
        let was_green =
            || past.versions.iter().any(|old| old.source.path == *file && old.age == Age::SinceGreen);
        past.new_files.contains(file) && !past.as_when_green.contains(file) && !was_green()
    };
    let mut changes: Vec<Option<Change>> = (scores.iter())
        .map(|entry| {
            let lines = changed
                .get(entry.suspect.file.as_str())
                .into_iter()
                .flat_map(|lines| lines.range(entry.lines()));
            let strongest = lines.map(|(_, change)| change).max_by(|a, b| a.0.total_cmp(&b.0)).cloned();
            strongest.or_else(|| {
                is_new(&entry.suspect.file).then(|| (BESIDE, "its file is not committed yet".into()))
            })
        })
        .collect();
    let mut functions: BTreeMap<(String, String), f32> = BTreeMap::new();
    for (entry, (weight, _)) in
        scores.iter().zip(&changes).filter_map(|(entry, change)| Some((entry, change.as_ref()?)))
    {
        let best = functions.entry((entry.suspect.file.clone(), entry.suspect.symbol.clone())).or_default();
        *best = best.max(*weight);
    }
    let strongest = functions.values().copied().fold(0.0, f32::max);
    for (entry, change) in scores.iter_mut().zip(&mut changes) {
        let suspect = &mut entry.suspect;
        let beside = functions
            .get(&(suspect.file.clone(), suspect.symbol.clone()))
            .map_or(0.0, |weight| BESIDE * weight);
        let (weight, reason) = change.take().unzip();
        suspect.score =
            suspect.score * (1.0 - CHANGE * strongest) + CHANGE * weight.unwrap_or(0.0).max(beside);
        suspect.reasons.splice(..0, reason);
    }
    strongest > BESIDE
}

/// Each line with its newest change. Where the text of the last pass is known, only what differs from it counts.
fn changed_lines(versions: &[PastVersion], commits_since_green: u32) -> BTreeMap<u32, Change> {
    let green = versions.iter().find(|version| version.age == Age::SinceGreen).map(differing_lines);
    let since = if green.is_some() { ", since the test last passed" } else { "" };
    let mut changes = BTreeMap::new();
    for version in versions {
        let (weight, when) = match &version.age {
            Age::Unsaved => (1.0, format!("in an unsaved edit{since}")),
            Age::Uncommitted => (0.9, format!("in an uncommitted edit{since}")),
            // The test has passed since that commit.
            Age::Commit { depth, .. } if green.is_some() && *depth >= commits_since_green => continue,
            Age::Commit { id, depth } => {
                let weight = if green.is_some() {
                    0.8 / (1.0 + 0.2 * *depth as f32)
                } else {
                    UNPROVEN_COMMIT / (1.0 + *depth as f32)
                };
                (weight, format!("in commit {id}{since}"))
            }
            Age::SinceGreen => (0.6, "since the test last passed".into()),
        };
        for (line, how) in differing_lines(version) {
            if let Some(how) = green.as_ref().map_or(Some(&how), |green| green.get(&line)) {
                changes.entry(line).or_insert_with(|| (weight, format!("{how} {when}")));
            }
        }
    }
    changes
}

/// Of today's text, each with what happened to it. Where lines were only removed, those on both sides.
fn differing_lines(version: &PastVersion) -> BTreeMap<u32, &'static str> {
    let (old, new): (Vec<&str>, Vec<&str>) =
        (version.text.lines().collect(), version.source.text().lines().collect());
    let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_slices(&old, &new);
    let mut lines = BTreeMap::new();
    for hunk in diff.ops().iter().filter(|hunk| hunk.tag() != DiffTag::Equal).map(|hunk| hunk.new_range()) {
        let (start, end) = (hunk.start as u32, hunk.end as u32);
        for line in [start, end + 1].into_iter().filter(|_| hunk.is_empty()) {
            lines.entry(line).or_insert("is beside lines that were removed");
        }
        lines.extend((start + 1..=end).map(|line| (line, "changed")));
    }
    lines
}
