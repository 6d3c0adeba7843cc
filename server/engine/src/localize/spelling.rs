//! Suspects by spelling alone, where neither coverage nor the graph says what a test runs.

use std::collections::BTreeSet;

use regreen_syntax::{Kind, Node, Role};

use super::Inputs;
use super::scores::Scores;
use crate::reproduce::Sources;

/// For the functions that the test names, those that they name, and so on.
const SCORES: [f32; 3] = [0.4, 0.25, 0.15];
const MOST_FUNCTIONS: usize = 40;
const MOST_FILES: usize = 5000;

pub(super) fn called_by_the_test(inputs: &Inputs, sources: &mut Sources, scores: &mut Scores) {
    let (snapshot, frames) = (
        inputs.backend.snapshot(),
        inputs.red.failing.iter().flat_map(|it| &it.failure).flat_map(|it| &it.frames),
    );
    let mut names = BTreeSet::new();
    for frame in frames.take(MOST_FUNCTIONS) {
        let tree = snapshot.source(&frame.file).ok().map(|file| file.language.parse(file.text));
        let step = tree.as_ref().and_then(|tree| tree.step_at(frame.line));
        names.extend(
            step.into_iter().flat_map(|step| called_in(step.enclosing(Kind::Function).unwrap_or(step))),
        );
    }
    let paths =
        snapshot.files().map(|(path, _)| path).filter(|path| sources.may_patch(path)).take(MOST_FILES);
    let texts: Vec<(&str, String)> =
        paths.filter_map(|path| Some((path, snapshot.source(path).ok()?.text))).collect();
    let mut room = MOST_FUNCTIONS;
    for (depth, score) in SCORES.into_iter().enumerate() {
        let wanted = std::mem::take(&mut names);
        let files = texts.iter().filter(|(_, text)| wanted.iter().any(|name| text.contains(name)));
        for source in files.filter_map(|(path, _)| sources.get(path)) {
            let is_wanted = |it: &Node| {
                it.is(Kind::Function) && it.child(Role::Name).is_some_and(|name| wanted.contains(name.text()))
            };
            for function in source.tree.root().descendants().filter(is_wanted).take(room) {
                let reason = if depth == 0 {
                    "is named in the failing test"
                } else {
                    "is named by what the failing test calls"
                };
                let steps = function.descendants().filter(|it| it.kind().is_step());
                steps.for_each(|step| _ = scores.raise_to(&source, step.id(), score, reason.into()));
                names.extend(called_in(function));
                room -= 1;
            }
        }
    }
}

/// Every statement of the programs that the test starts, and of the files that those name.
pub(super) fn in_programs(inputs: &Inputs, sources: &mut Sources, scores: &mut Scores) {
    let (mut files, mut seen) = (inputs.red.programs.clone(), BTreeSet::new());
    for (depth, score) in SCORES.into_iter().enumerate() {
        let reason = if depth == 0 {
            "is in a program that the test starts"
        } else {
            "is used by a program that the test starts"
        };
        for path in std::mem::take(&mut files) {
            if !seen.insert(path.clone()) {
                continue;
            }
            let Some(source) = sources.get(&path) else {
                continue;
            };
            for step in
                source.tree.root().descendants().filter(|it| it.kind().is_step() && !it.is(Kind::Import))
            {
                scores.raise_to(&source, step.id(), score, reason.into());
            }
            let mentions = inputs.index.graph.mentions_in(&inputs.index.absolute(&path));
            files.extend(
                mentions.iter().filter_map(|it| inputs.index.relative(it.target.file())).map(String::from),
            );
        }
    }
}

/// Each word before a bracket.
fn called_in(node: Node) -> Vec<String> {
    let last_word = |before: &str| {
        before.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().map(String::from)
    };
    node.text().split('(').filter_map(last_word).filter(|word| !word.is_empty()).collect()
}
