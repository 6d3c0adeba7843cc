//! The definitions that hold the suspect statements, as a model is shown them.

use std::collections::BTreeMap;
use std::sync::Arc;

use regreen_core::Place;
use regreen_model::Part;
use regreen_search::Source;
use regreen_syntax::{Kind, Node};

use super::excerpts::{Excerpt, definition_around};
use crate::gate::Verifier;
use crate::localize::Ranked;
use crate::models::Privacy;

/// So many take turns to be shown first, and have their values watched.
pub(super) const MAIN_SUSPECTS: usize = 3;
const MOST_SUSPECTS: usize = 12;
const MOST_NAMED: usize = 22;
/// For each place, the rank and the most bytes. Later ones have the last's bytes.
const PLACES: [(u32, usize); 3] = [(0, 4200), (3, 2800), (4, 2200)];
/// The lines of so many statements decide what is shown of a long definition.
const MOST_ANCHORS: usize = 4;

/// A whole definition that holds a suspect statement.
pub(super) struct SuspectCode {
    source: Arc<Source>,
    node: u32,
    /// Of its suspect statements, the likeliest first.
    anchors: Vec<u32>,
}

/// The likeliest first.
pub(super) fn suspects_in(ranked: &[Ranked], verifier: &Verifier, privacy: &Privacy) -> Vec<SuspectCode> {
    let mut ranked = Vec::from_iter(ranked);
    ranked.sort_by(|a, b| b.shown_score.total_cmp(&a.shown_score));
    let mut suspects: Vec<SuspectCode> = Vec::new();
    for Ranked { suspect, location, .. } in ranked {
        let (file, line, count) = (&suspect.file, suspect.line, suspects.len());
        match suspects.iter_mut().find(|known| known.holds(file, line)) {
            Some(known) if known.anchors.len() < MOST_ANCHORS => known.anchors.push(line),
            None if count < MOST_NAMED && privacy.may_send(file) => {
                let node = definition_around(location.source.tree.node(location.step)).id();
                suspects.push(SuspectCode {
                    source: Arc::clone(&location.source),
                    node,
                    anchors: vec![line],
                });
            }
            None if count < MOST_SUSPECTS => verifier
                .models
                .note(format!("{file} is ignored or looks secret, so no model or agent is shown it.")),
            _ => {}
        }
    }
    suspects
}

/// The code of the likeliest, with the one at `first` ahead of the others, and then the names of the rest.
pub(super) fn evidence(suspects: &[SuspectCode], first: usize) -> Vec<Part> {
    let mut shown = Vec::from_iter(suspects.iter().take(MOST_SUSPECTS));
    if !shown.is_empty() {
        shown[..=first].rotate_right(1);
    }
    let mut parts = Vec::new();
    for (place, suspect) in shown.into_iter().enumerate() {
        let (rank, bytes) = PLACES.get(place).copied().unwrap_or((place as u32 + 2, PLACES[2].1));
        parts.push(Part {
            heading: "The suspects, the likeliest first",
            text: suspect.excerpt(bytes).text,
            rank,
        });
    }
    let mut names: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for suspect in suspects.iter().skip(MAIN_SUSPECTS).filter(|it| it.place().is_some()) {
        names.entry(suspect.file()).or_default().push(suspect.name());
    }
    let lines = Vec::from_iter(names.iter().map(|(file, names)| format!("{file}: {}", names.join(", "))));
    let heading = "Further functions that the failure may come from";
    parts.extend((!lines.is_empty()).then(|| Part { heading, text: lines.join("\n"), rank: 5 }));
    parts
}

/// Those whose code may be shown.
pub(super) fn excerpts(suspects: &[SuspectCode]) -> Vec<Excerpt> {
    suspects.iter().take(MOST_SUSPECTS).map(|it| it.excerpt(0)).collect()
}

impl SuspectCode {
    pub fn file(&self) -> &str {
        &self.source.path
    }

    pub fn name(&self) -> String {
        Some(self.node().symbol()).filter(|it| !it.is_empty()).unwrap_or_else(|| self.file().into())
    }

    /// `None` unless it is a function with a name.
    pub fn place(&self) -> Option<Place> {
        let name = self.node().symbol();
        (self.node().is(Kind::Function) && !name.is_empty()).then(|| Place { file: self.file().into(), name })
    }

    pub fn holds(&self, file: &str, line: u32) -> bool {
        self.file() == file && (self.node().line()..=self.node().last_line()).contains(&line)
    }

    fn excerpt(&self, bytes: usize) -> Excerpt {
        Excerpt::of(self.file(), self.node(), &self.anchors, bytes)
    }

    fn node(&self) -> Node<'_> {
        self.source.tree.node(self.node)
    }
}
