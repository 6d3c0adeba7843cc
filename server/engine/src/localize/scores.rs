//! The suspects while they are being scored.

use std::collections::BTreeMap;
use std::sync::Arc;

use regreen_search::{Location, Source};
use regreen_syntax::{Edit, Kind, Node, Role};

use super::{MOST_SUSPECTS, Ranked};
use crate::report::Suspect;

const MOST_LINES_READ: usize = 12;

#[derive(Default)]
pub(super) struct Scores(BTreeMap<(String, u32), Ranked>);

impl Scores {
    pub fn iter(&self) -> impl Iterator<Item = &Ranked> {
        self.0.values()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Ranked> {
        self.0.values_mut()
    }

    pub fn has_any_in(&self, source: &Source, function: Node) -> bool {
        function.descendants().skip(1).any(|node| self.0.contains_key(&(source.path.clone(), node.id())))
    }

    pub fn add(&mut self, source: &Arc<Source>, step: u32, score: f32, reason: String) {
        if let Some(suspect) = self.entry(source, step) {
            suspect.score = (suspect.score + score).min(1.0);
            suspect.reasons.push(reason);
        }
    }

    /// Whether the score rose.
    pub fn raise_to(&mut self, source: &Arc<Source>, step: u32, score: f32, reason: String) -> bool {
        let Some(suspect) = self.entry(source, step).filter(|suspect| suspect.score < score) else {
            return false;
        };
        (suspect.score, suspect.reasons) = (score, vec![reason]);
        true
    }

    /// That of the most suspicious statement first.
    pub fn files(&self) -> Vec<String> {
        let mut best: BTreeMap<&String, f32> = BTreeMap::new();
        for Ranked { suspect, .. } in self.iter() {
            let score = best.entry(&suspect.file).or_default();
            *score = score.max(suspect.score);
        }
        let mut files: Vec<(&String, f32)> = best.into_iter().collect();
        files.sort_by(|a, b| b.1.total_cmp(&a.1));
        files.into_iter().map(|(file, _)| file.clone()).collect()
    }

    pub fn ranked(self) -> Vec<Ranked> {
        let mut ranked: Vec<Ranked> = self.0.into_values().collect();
        ranked.sort_by(|a, b| b.suspect.score.total_cmp(&a.suspect.score));
        ranked.truncate(MOST_SUSPECTS);
        for entry in &mut ranked {
            // Squaring spends the budget on the top suspects first.
            entry.location.suspicion = entry.suspect.score.powi(2);
            entry.shown_score = entry.suspect.score;
        }
        ranked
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
            Ranked {
                location: Location { source: Arc::clone(source), step, suspicion: 0.0 },
                suspect,
                shown_score: 0.0,
            }
        });
        Some(&mut entry.suspect)
    }
}

impl Ranked {
    /// The text of [`Self::lines`], as far as it is worth reading.
    pub(super) fn code(&self) -> String {
        let tree = &self.location.source.tree;
        self.lines().take(MOST_LINES_READ).map(|it| &tree.text()[tree.line_range(it)]).collect()
    }

    /// The statement's own lines, without those of a block in it.
    pub(super) fn lines(&self) -> std::ops::RangeInclusive<u32> {
        own_lines(self.location.source.tree.node(self.location.step))
    }
}

pub(super) fn own_lines(step: Node) -> std::ops::RangeInclusive<u32> {
    let block = step.children().find(|part| part.is(Kind::Block));
    step.line()..=block.map_or(step.last_line(), |block| (block.line() - 1).max(step.line()))
}
