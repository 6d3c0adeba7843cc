//! What a model is told of the past: the change that broke the test, and the patches that have failed.

use std::collections::HashSet;

use regreen_core::secrets::shortened;
use regreen_memory::Mistake;
use regreen_model::Part;
use regreen_search::Age;
use similar::TextDiff;

use super::suspects::{MAIN_SUSPECTS, SuspectCode};
use crate::explain::Finding;
use crate::gate::Verifier;
use crate::localize::Past;
use crate::models::{Privacy, fenced, plain};

const MOST_HUNKS: usize = 4;
const LONGEST_DIFF: usize = 40;
const MOST_MISTAKES: usize = 5;

pub(super) fn cause(finding: &Finding, privacy: &Privacy) -> Vec<Part> {
    let heading = if finding.is_presumed { "The likely cause" } else { "The cause" };
    if !privacy.may_send(&finding.cause.file) {
        return Vec::new();
    }
    let mut parts = vec![Part { heading, text: finding.cause.message.clone(), rank: 1 }];
    let hunks = finding.hunks().into_iter().filter(|(path, ..)| privacy.may_send(path)).take(MOST_HUNKS);
    // New code that came with its test is among the suspects anyway.
    for (rank, (path, line, diff)) in (if finding.is_only_suspected() { 6 } else { 2 }..).zip(hunks) {
        let diff = Vec::from_iter(diff.lines().take(LONGEST_DIFF).map(|it| shortened(it, 300))).join("\n");
        parts.push(Part { heading, text: format!("{path}:{line}\n{}", fenced("diff", &diff)), rank });
    }
    parts
}

/// For each suspect's file, the newest change to a main suspect since the last commit or the last pass.
pub(super) fn recent_changes(past: &Past, suspects: &[SuspectCode]) -> Vec<Part> {
    let (mut parts, mut files) = (Vec::new(), HashSet::new());
    for version in &past.versions {
        let when = match &version.age {
            Age::Unsaved | Age::Uncommitted => "not yet committed",
            Age::SinceGreen => "since the test last passed",
            Age::Commit { .. } => continue,
        };
        let (path, old, new) = (&version.source.path, plain(&version.text), plain(version.source.text()));
        let diff = TextDiff::from_lines(&old, &new);
        let is_suspect =
            |line: usize| suspects.iter().take(MAIN_SUSPECTS).any(|it| it.holds(path, line as u32 + 1));
        let mut hunks = String::new();
        for hunk in diff.unified_diff().context_radius(1).iter_hunks() {
            if hunk.ops().iter().flat_map(|operation| operation.new_range()).any(is_suspect) {
                hunks += &hunk.to_string();
            }
        }
        if (1..=LONGEST_DIFF).contains(&hunks.lines().count()) && files.insert(path) {
            let text = format!("{path}, {when}:\n{}", fenced("diff", &hunks));
            parts.push(Part { heading: "Recent changes to the suspects", text, rank: 5 });
        }
    }
    parts
}

/// Those in the suspects' files.
pub(super) fn mistakes(verifier: &Verifier, suspects: &[SuspectCode]) -> Option<Part> {
    let is_shown = |file: &String| suspects.iter().any(|suspect| suspect.file() == file);
    let all = verifier.memory.experience().mistakes.iter();
    let relevant = all.filter(|it| !it.files.is_empty() && it.files.iter().all(is_shown));
    let line = |it: &Mistake| {
        format!("- {}. The gate `{}` said: {}", it.summary, it.gate, shortened(&it.detail, 300))
    };
    let lines = Vec::from_iter(relevant.take(MOST_MISTAKES).map(line));
    let heading = "Patches that were rejected in earlier repairs";
    (!lines.is_empty()).then(|| Part { heading, text: lines.join("\n"), rank: 7 })
}
