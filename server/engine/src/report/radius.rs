//! What a patch could affect, by the graph.

use std::collections::HashMap;

use regreen_core::{Observed, TestInfo, counted, file_of, listed, ran_any};
use regreen_graph::{Certainty, Symbol};
use regreen_search::Candidate;

use crate::index::Index;

#[derive(Clone, Debug, Default)]
pub struct BlastRadius {
    /// What the patch changes, then all that depends on that, the nearest first.
    pub affected: Vec<Affected>,
}

#[derive(Clone, Debug)]
pub struct Affected {
    pub file: String,
    pub line: u32,
    pub symbol: String,
    /// 0 for what the patch changes.
    pub distance: u32,
    pub certainty: Certainty,
    pub is_test: bool,
}

impl BlastRadius {
    pub(crate) fn of(index: &Index, candidate: &Candidate) -> Self {
        let mut changed: Vec<Symbol> = Vec::new();
        for (source, edit) in
            candidate.files.iter().flat_map(|file| file.edits.iter().map(|edit| (&file.source, edit)))
        {
            // Whole lines that are added belong to what comes before them if they are indented.
            let continues = edit.range.is_empty() && edit.text.starts_with([' ', '\t']);
            let first = source.tree.line_of(edit.range.start.saturating_sub(usize::from(continues)));
            let last = source.tree.line_of(edit.range.end.saturating_sub(1)).max(first);
            changed.extend((first..=last).filter_map(|line| index.symbol_on(&source.path, line)));
        }
        // An import beside the real change does not make all of its file a part of it.
        if changed.iter().any(|symbol| !symbol.is_file()) {
            changed.retain(|symbol| !symbol.is_file());
        }
        let affected = index.graph.blast_radius(&changed).into_iter().filter_map(|reached| {
            Some(Affected {
                file: index.relative(reached.symbol.file())?.to_owned(),
                line: index.graph.site(reached.symbol)?.position.line,
                symbol: reached.symbol.name().to_owned(),
                distance: reached.distance,
                certainty: reached.certainty,
                is_test: index.graph.is_test(reached.symbol),
            })
        });
        Self { affected: affected.collect() }
    }

    /// Adds the tests that were seen to run a patched definition, by ways that the graph cannot follow.
    pub(crate) fn add_the_seen<'o>(
        &mut self,
        index: &Index,
        seen: impl Iterator<Item = &'o Observed>,
        tests: &[TestInfo],
    ) {
        let changed = self.affected.iter().filter(|it| it.distance == 0);
        let spans: Vec<_> = changed
            .filter_map(|it| {
                Some((it.file.clone(), index.graph.site(index.symbol_on(&it.file, it.line)?)?.lines))
            })
            .collect();
        let runs_it = |test: &&Observed| spans.iter().any(|(file, span)| ran_any(&test.lines, file, span));
        for test in seen.filter(runs_it).filter_map(|seen| tests.iter().find(|it| it.id == seen.id)) {
            let file = test.file.clone().unwrap_or_else(|| file_of(&test.id).into());
            if self.affected.iter().all(|it| it.file != file || it.symbol != test.name) {
                let written = index.graph.tests_in(&index.absolute(&file));
                let line = written.iter().find(|it| it.path.join(".") == test.name).map_or(1, |it| it.line);
                let (symbol, certainty) = (test.name.clone(), Certainty::Confirmed);
                self.affected.push(Affected { file, line, symbol, distance: 1, certainty, is_test: true });
            }
        }
        self.affected.sort_by_key(|it| it.distance);
    }

    /// Those of the runner's tests that lie in the radius, the nearest first.
    pub(crate) fn tests_among<'t>(&self, tests: &'t [TestInfo]) -> Vec<&'t TestInfo> {
        let places: HashMap<(&str, &str), usize> = self
            .affected
            .iter()
            .enumerate()
            .map(|(place, affected)| ((&*affected.file, &*affected.symbol), place))
            .collect();
        let place = |test: &'t TestInfo| Some((*places.get(&(test.file.as_deref()?, &*test.name))?, test));
        let mut inside: Vec<(usize, &TestInfo)> = tests.iter().filter_map(place).collect();
        inside.sort_by_key(|(place, _)| *place);
        inside.into_iter().map(|(_, test)| test).collect()
    }

    /// One line for a person.
    pub fn describe(&self) -> String {
        let dependents =
            || self.affected.iter().filter(|affected| affected.distance > 0 && affected.symbol != "<module>");
        let names = |is_test: bool| -> Vec<&str> {
            dependents()
                .filter(|affected| affected.is_test == is_test)
                .map(|affected| &*affected.symbol)
                .collect()
        };
        let part = |names: Vec<&str>, noun: &str| match names.len() {
            0 => format!("no {noun}"),
            count => format!("{} ({})", counted(count, noun), listed(&names)),
        };
        format!("{} and {}", part(names(false), "other definition"), part(names(true), "test"))
    }
}
