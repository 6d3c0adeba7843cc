//! A key, a property or a name in quotes, such as a route's, that a change has replaced in some places and not in others.

use std::sync::Arc;

use regreen_audit::FileChange;
use regreen_backend::FileRole;
use regreen_backend::conventions::{module_word, renamed_property};
use regreen_core::Result;
use regreen_search::{Source, whole_words};
use regreen_syntax::{Edit, Kind};

use super::super::breakage::Breakage;
use super::super::finding::Finding;
use super::super::nature::{Nature, Novelty};
use super::super::probe::Prober;
use super::{Edits, Unfinished, Way, candidate, files_holding, finding};

const MOST_TRIED: usize = 3;

/// Of the old names, only those that are wanted count.
/// Nothing but a run ties such names together, so the targets must pass once all are replaced.
pub(in super::super) fn unfinished(
    prober: &mut Prober,
    breakage: &Breakage,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Option<Finding>> {
    let novelty = Novelty::of(breakage);
    let is_a_name = |text: &str| {
        text.starts_with(char::is_alphabetic)
            && text.chars().all(|c| c.is_alphanumeric() || "_-.:".contains(c))
    };
    let renamed =
        novelty.replacements.iter().filter(|(old, new)| is_a_name(old) && is_a_name(new) && is_wanted(old));
    let mut tries = Vec::new();
    for (old, new) in renamed.filter(|_| novelty.nature >= Nature::Value) {
        tries.extend(ways(prober, breakage, old, new).into_iter().map(|edits| (old, new, edits)));
    }
    for (old, new, edits) in tries.into_iter().take(MOST_TRIED) {
        let Some(patch) = candidate(edits.clone()) else { continue };
        if prober.passing_with(&patch)?.len() < prober.red.targets.len() {
            continue;
        }
        let count = |text: &str| text.matches(&**new).count();
        let written: usize =
            breakage.files.iter().map(|it| count(&it.after).saturating_sub(count(&it.before))).sum();
        let is_distinctive =
            old.contains(['_', '-', '.', ':']) || old.chars().skip(1).any(char::is_uppercase);
        let doubt = if written + count(breakage.message()) < 2 {
            Some(format!("only one place says `{new}`, and that may be the mistake"))
        } else {
            (edits.len() > 1 && !is_distinctive)
                .then(|| format!("`{old}` may mean something else at some of its places"))
        };
        let part = breakage
            .parts
            .iter()
            .filter(|it| !it.is_a_test)
            .max_by_key(|it| (it.new_text().contains(new), prober.sources.may_patch(&it.file.path)))
            .unwrap_or(&breakage.parts[0]);
        let rename = Unfinished {
            what: format!("renames `{old}` to `{new}`"),
            file: part.file.path.clone(),
            line: part.line,
            names: Vec::new(),
            ways: vec![Way { edits, doubt }],
        };
        return Ok(Some(finding(prober, &breakage.step, &[rename])));
    }
    Ok(None)
}

/// First without the texts that are only members of a list, which seldom name anything.
fn ways(prober: &Prober, breakage: &Breakage, old: &str, new: &str) -> Vec<Edits> {
    let all = [in_quotes(prober, old, new), as_properties(prober, breakage, old, new)].concat();
    let is_listed = |(source, edit): &(Arc<Source>, Edit)| {
        let node = source.tree.covering(edit.range.clone());
        node.is(Kind::Text)
            && node.parent().is_some_and(|it| matches!(it.kind(), Kind::List | Kind::Tuple | Kind::Set))
    };
    let mut ways = vec![Edits::from_iter(all.iter().filter(|it| !is_listed(it)).cloned()), all];
    ways.retain(|it| !it.is_empty());
    ways.dedup_by_key(|it| it.len());
    ways
}

/// Where keys need no quotes: in the files that import one of the change's.
fn as_properties(prober: &Prober, breakage: &Breakage, old: &str, new: &str) -> Edits {
    let mut edits = Vec::new();
    for source in files_holding(prober, old, |it| prober.sources.may_patch(it)) {
        let is_used =
            |it: &&Arc<FileChange>| whole_words(source.text(), module_word(&it.path)).next().is_some();
        if breakage.culprit_files().iter().any(is_used) {
            let renamed = |at: usize| renamed_property(&source.path, &source.tree, at..at + old.len(), new);
            edits.extend(whole_words(source.text(), old).filter_map(renamed).map(|it| (source.clone(), it)));
        }
    }
    edits
}

fn in_quotes(prober: &Prober, old: &str, new: &str) -> Edits {
    let is_open =
        |path: &str| prober.sources.may_patch(path) || prober.project.backend.role_of(path) == FileRole::Data;
    let mut edits = Vec::new();
    for source in files_holding(prober, old, is_open) {
        let text = source.text();
        let is_quoted = |at: &usize| {
            text[..*at].ends_with(['"', '\'', '`']) && text[at + old.len()..].starts_with(['"', '\'', '`'])
        };
        let found = text
            .match_indices(old)
            .map(|it| it.0)
            .filter(is_quoted)
            .map(|at| Edit::replace(at..at + old.len(), new));
        edits.extend(found.filter(|it| source.permits(it)).map(|it| (source.clone(), it)));
    }
    edits
}
