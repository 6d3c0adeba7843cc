//! `regreen eval --locate`: how high a definition and a line that the true fix changes stand among the suspects.

use std::collections::BTreeSet;
use std::path::Path;

use regreen_api::{Request, Signals};
use regreen_core::{Error, Result};
use regreen_graph::{Graph, Reading};
use regreen_syntax::{Kind, Role, language_of};
use regreen_workspace::Change;
use serde::Serialize;
use serde_json::json;
use similar::{DiffTag, TextDiff};

use crate::manifest::{Case, overlay};
use crate::options::{Options, Scores, scratch_folder};

const PLACES: [usize; 3] = [1, 3, 5];

#[derive(Default, Serialize)]
struct Located {
    name: String,
    set: String,
    /// Each as a file and a dotted name.
    fixed: BTreeSet<(String, String)>,
    /// From 1, of the first suspect in any of them.
    rank: Option<usize>,
    rank_by_ochiai_alone: Option<usize>,
    /// Of the first suspect whose statement the fix changes, or adds lines next to.
    rank_of_the_line: Option<usize>,
    detail: String,
}

pub fn run(cases: &[Case], options: &Options) -> Result<Scores> {
    let mut results = Vec::new();
    for (position, case) in cases.iter().enumerate() {
        let mut located = Located { name: case.name.clone(), set: case.set.clone(), ..Located::default() };
        // A case that cannot be set up still counts, as a miss.
        if let Err(error) = locate(case, options, &mut located) {
            options.cancel.check()?;
            located.detail = error.to_string();
        }
        let [all, alone] = [located.rank, located.rank_by_ochiai_alone]
            .map(|rank| rank.map_or("-".into(), |rank| rank.to_string()));
        let line = format!("{}: rank {all}, by Ochiai alone {alone}. {}", case.name, located.detail);
        options.tell_of(position, cases, &line);
        results.push(located);
    }
    let names: BTreeSet<&str> = results.iter().map(|located| located.set.as_str()).collect();
    let (mut text, mut sets) = (String::new(), Vec::new());
    for set in names.iter().filter(|_| names.len() > 1).map(Some).chain([None]) {
        let cases: Vec<&Located> =
            results.iter().filter(|located| set.is_none_or(|set| located.set == *set)).collect();
        let within = |rank: fn(&Located) -> Option<usize>| {
            PLACES
                .map(|place| cases.iter().filter(|case| rank(case).is_some_and(|rank| rank <= place)).count())
        };
        let (set, all, alone) =
            (set.unwrap_or(&"all"), within(|case| case.rank), within(|case| case.rank_by_ochiai_alone));
        let lines = within(|case| case.rank_of_the_line);
        text += &format!(
            "{set}: {} cases\n  among the first {PLACES:?} suspects: {all:?}; by Ochiai alone: {alone:?}; the very line: {lines:?}\n",
            cases.len()
        );
        sets.push(json!({ "set": set, "cases": cases.len(), "places": PLACES, "found": all, "found_by_ochiai_alone": alone, "lines_found": lines }));
    }
    let total = sets.pop();
    Ok(Scores { text, json: json!({ "schema": 1, "total": total, "sets": sets, "cases": results }) })
}

fn locate(case: &Case, options: &Options, located: &mut Located) -> Result<()> {
    let workspace = options.workspace_of(case)?;
    let fix = overlay(&case.fix)?;
    let lines: BTreeSet<(String, u32)> = fix.iter().flat_map(|it| fixed_lines(&workspace.root, it)).collect();
    located.fixed = fix.iter().flat_map(|change| fixed_definitions(&workspace.root, change)).collect();

    let mut rank = |signals: Signals| {
        let scratch = scratch_folder()?;
        let report =
            regreen_api::locate(&Request { signals, ..options.request_for(case, scratch.path())? }, &())?;
        located.detail = report.message;
        let is_the_line = |it: &regreen_api::Suspect| lines.contains(&(it.file.clone(), it.line));
        located.rank_of_the_line = report.suspects.iter().position(is_the_line).map(|it| it + 1);
        let lies_in = |symbol: &str, name: &str| {
            symbol.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let is_fixed = |suspect: &regreen_api::Suspect| {
            located.fixed.iter().any(|(file, name)| *file == suspect.file && lies_in(&suspect.symbol, name))
        };
        Ok::<_, Error>(report.suspects.iter().position(is_fixed).map(|position| position + 1))
    };
    (located.rank_by_ochiai_alone, located.rank) = (rank(Signals::OchiaiAlone)?, rank(Signals::All)?);
    Ok(())
}

/// The first lines of the statements that the fix changes. Where it only adds, those before and after.
fn fixed_lines(root: &Path, change: &Change) -> Vec<(String, u32)> {
    let Some(language) = language_of(&change.path) else { return Vec::new() };
    let before = std::fs::read(root.join(&change.path)).unwrap_or_default();
    let [before, after] = [&before, &change.content].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    let (tree, count) = (language.parse(before.clone()), before.lines().count());
    let gist = language.gist(&tree);
    let statement = |line: usize| {
        let is_code = !gist.get(line)?.is_empty();
        let step = tree.step_at(line as u32 + 1).filter(|it| is_code && !it.is(Kind::Docstring))?;
        Some(step.child(Role::Name).unwrap_or(step).line())
    };
    let mut lines = Vec::new();
    for hunk in TextDiff::from_lines(&before, &after).ops().iter().filter(|it| it.tag() != DiffTag::Equal) {
        let old = hunk.old_range();
        lines.extend(old.clone().filter_map(statement));
        if old.is_empty() {
            lines.extend(
                (0..old.start)
                    .rev()
                    .find_map(statement)
                    .into_iter()
                    .chain((old.end..count).find_map(statement)),
            );
        }
    }
    lines.into_iter().map(|line| (change.path.clone(), line)).collect()
}

/// The innermost functions, classes and constants whose code the fix changes. One that the fix adds counts as
/// the definition that it is added to.
fn fixed_definitions(root: &Path, change: &Change) -> Vec<(String, String)> {
    let Some(language) = language_of(&change.path) else { return Vec::new() };
    let before = std::fs::read(root.join(&change.path)).unwrap_or_default();
    let [before, after] = [&before, &change.content].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    let diff = TextDiff::from_lines(&before, &after);
    let hunks: Vec<_> = diff.ops().iter().filter(|hunk| hunk.tag() != DiffTag::Equal).collect();
    let path = format!("/{}", change.path);
    let changed_in = |text: &String, lines: Vec<usize>| {
        let (tree, mut graph) = (language.parse(text.clone()), Graph::default());
        graph.update(vec![Reading::of_text(&path, text)]);
        let is_code = |line: &u32| {
            let code = text[tree.line_range(*line)].trim();
            !code.is_empty()
                && !code.starts_with('#')
                && tree.step_at(*line).is_some_and(|step| !step.is(Kind::Docstring))
        };
        let lines = lines.into_iter().map(|line| line as u32 + 1).filter(is_code);
        let names: Vec<&str> =
            lines.filter_map(|line| graph.symbol_on(&path, line)).map(|symbol| symbol.name()).collect();
        (names, graph.sites_in(&path))
    };
    let (old, existing) = changed_in(&before, hunks.iter().flat_map(|hunk| hunk.old_range()).collect());
    let (new, _) = changed_in(&after, hunks.iter().flat_map(|hunk| hunk.new_range()).collect());
    let nearest_existing = |name: &'static str| {
        let mut outwards = std::iter::successors(Some(name), |name| Some(name.rsplit_once('.')?.0));
        outwards.find(|name| existing.iter().any(|site| site.symbol.name() == *name))
    };
    old.into_iter()
        .chain(new)
        .filter_map(nearest_existing)
        .map(|name| (change.path.clone(), name.to_owned()))
        .collect()
}
