//! A definition with a new name, and the uses that still have the old one.

use std::collections::BTreeSet;

use regreen_audit::FileChange;
use regreen_backend::conventions::{is_a_lookup, is_a_template, is_a_usual_member};
use regreen_backend::{FileRole, NameCheck};
use regreen_graph::{Certainty, Graph, Kind as Defined, Site};
use regreen_search::{Source, tokens, whole_words};
use regreen_syntax::{Edit, Kind, Node, Role, apply};

use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::super::breakage::lines_of;
use super::super::probe::Prober;
use super::{Edits, Unfinished, Way, files_holding, files_with, offset_of};

/// A name of one word that is shorter than this may well be a library's too.
const SHORTEST_DISTINCTIVE: usize = 9;
const MOST_WORDS_OF_A_HUNK: usize = 5000;

pub(super) fn unfinished(prober: &Prober, files: &[FileChange]) -> Vec<Unfinished> {
    let index = prober.project.index();
    let mut found = Vec::new();
    for file in files {
        let sites = index.graph.sites_in(&index.absolute(&file.path));
        let Some(source) = prober.snapshot().parsed(&file.path) else { continue };
        for (old, new, line) in replaced_words(file) {
            let is_renamed = |site: &&Site| {
                let container =
                    site.symbol.name().strip_suffix(new).filter(|it| it.is_empty() || it.ends_with('.'));
                source.text()[source.tree.line_range(site.position.line)].trim() == line.trim()
                    && container.is_some_and(|it| {
                        sites.iter().all(|other| other.symbol.name() != format!("{it}{old}"))
                    })
            };
            let site = sites.iter().filter(|it| it.kind != Defined::Parameter).find(is_renamed);
            // Setting a field that was there already is no rename.
            let is_new = |site: &&Site| {
                index.graph.sites(site.symbol).len() == 1 || whole_words(&file.before, new).next().is_none()
            };
            if let Some(site) = site.filter(is_new).filter(|_| !is_mistyped(prober, old, new)) {
                found.push(Unfinished {
                    what: format!("renames `{old}` to `{new}`"),
                    file: file.path.clone(),
                    line: site.position.line,
                    names: vec![old.into()],
                    ways: Vec::from_iter(way(prober, &source, site, old, new)),
                });
            }
        }
    }
    found
}

/// Each name that gives way to another between words that stay, with the new line.
fn replaced_words(file: &FileChange) -> BTreeSet<(&str, &str, &str)> {
    let words = |text, lines: &std::ops::Range<u32>| -> Vec<(&str, &str)> {
        let lines = lines_of(text, lines);
        let all = lines.flat_map(|line| tokens(line).into_iter().map(move |word| (word, line)));
        all.filter(|it| !it.0.trim().is_empty()).take(MOST_WORDS_OF_A_HUNK).collect()
    };
    let is_a_name = |word: &str| word.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let mut found = BTreeSet::new();
    for (old, new) in file.hunks() {
        let (old, new) = (words(&file.before, old), words(&file.after, new));
        let [old_words, new_words] = [&old, &new].map(|all| Vec::from_iter(all.iter().map(|it| it.0)));
        for change in capture_diff_slices(Algorithm::Patience, &old_words, &new_words) {
            let DiffOp::Replace { old_index, old_len, new_index, new_len } = change else { continue };
            // A modifier such as `pub` may come or go beside the name.
            let (was, (is, line)) = (old_words[old_index + old_len - 1], new[new_index + new_len - 1]);
            if old_len.min(new_len) == 1 && is_a_name(was) && is_a_name(is) {
                found.insert((was, is, line));
            }
        }
    }
    found
}

/// A name that is nearly the old one, and that nothing uses, is a slip of the finger.
fn is_mistyped(prober: &Prober, old: &str, new: &str) -> bool {
    let uses = || files_with(prober, new).iter().map(|it| whole_words(it.text(), new).count()).sum::<usize>();
    strsim::damerau_levenshtein(old, new) <= 1 && uses() <= 1
}

fn way(prober: &Prober, home: &Source, site: &Site, old: &str, new: &str) -> Option<Way> {
    let (index, users) = (prober.project.index(), files_with(prober, old));
    let in_templates = in_templates(prober, old, new);
    if users.is_empty() && in_templates.is_empty() {
        return None;
    }
    let is_unique = index.graph.definitions(old).iter().all(|it| it.symbol.is_file());
    let is_distinctive = old.len() >= SHORTEST_DISTINCTIVE
        || old.trim_matches('_').contains('_')
        || old.chars().skip(1).any(char::is_uppercase);
    let (graph, symbol) = with_the_old_name(prober, home, site, old, new)?;
    let mentions = graph.references(&[symbol]);

    let mut way = Way::default();
    for source in users {
        way.edits.extend(in_lookups(&source, site, old, new).map(|it| (source.clone(), it)));
        let path = index.absolute(&source.path);
        for at in whole_words(source.text(), old) {
            let (node, line) = (source.tree.covering(at..at + old.len()), source.tree.line_of(at));
            let start = source.tree.line_range(line).start;
            let is_here = |it: &&regreen_graph::Mention| {
                it.within.file() == path && it.position.line == line && offset_of(&source, it.position) == at
            };
            let column = source.text()[start..at].chars().count() as u32 + 1;
            let is_anothers = || {
                let found = index.graph.definitions_at(&path, line, Some(column));
                found.iter().any(|it| it.1 != Certainty::Guess)
            };
            let is_code = node.text() == old || matches!(node.kind(), Kind::Import | Kind::Type);
            let is_a_keyword = node.role() == Role::Name && node.parent_is(Kind::NamedArgument);
            let place = format!("{}:{line}", source.path);
            match mentions.iter().find(is_here).map(|it| it.certainty) {
                Some(Certainty::Guess) if !is_unique || is_plainly_anothers(prober, node, site) => continue,
                Some(Certainty::Guess)
                    if is_a_usual_member(old)
                        && prober.project.backend.name_check() != NameCheck::Compiled =>
                {
                    way.doubt.get_or_insert(format!("`{old}` at {place} may be another object's"));
                }
                Some(_) => {}
                None if is_code
                    && is_unique
                    && (is_distinctive || (is_a_keyword && site.kind == Defined::Variable))
                    && !is_anothers() => {}
                None => {
                    if is_unique
                        && is_distinctive
                        && node.is(Kind::Text)
                        && !is_a_lookup(node, at..at + old.len())
                        && node.text().trim_end_matches(['"', '\'']).ends_with(old)
                    {
                        way.doubt.get_or_insert(format!("`{old}` is still written at {place}"));
                    }
                    continue;
                }
            }
            way.edits.push((source.clone(), Edit::replace(at..at + old.len(), new)));
        }
    }
    if is_unique && (is_distinctive || site.symbol.name().contains('.')) {
        if is_a_usual_member(old) && in_templates.len() > 1 {
            way.doubt.get_or_insert(format!("`{old}` in a template may be another object's"));
        }
        way.edits.extend(in_templates);
    }
    Some(way)
}

/// A field is not called, and a variable that was made of a literal or of a library's class has no member of ours.
fn is_plainly_anothers(prober: &Prober, name: Node, site: &Site) -> bool {
    let Some(member) = name.parent().filter(|it| it.is(Kind::Member)) else { return false };
    let owner = member.child(Role::Object).map_or("", Node::text);
    let is_its_origin =
        |it: &Node| it.is(Kind::Assign) && it.child(Role::Target).is_some_and(|it| it.text() == owner);
    let origin =
        member.outermost_function().and_then(|it| it.descendants().find(is_its_origin)?.child(Role::Value));
    let is_foreign = |value: Node| match value.kind() {
        Kind::Call => {
            let maker = value.child(Role::Callee).map_or("", Node::text);
            let is_a_class =
                maker.starts_with(char::is_uppercase) || ["set", "list", "dict"].contains(&maker);
            is_a_class && !maker.contains('.') && prober.project.index().graph.definitions(maker).is_empty()
        }
        kind => matches!(kind, Kind::List | Kind::Set | Kind::Text),
    };
    (member.role() == Role::Callee && site.kind == Defined::Variable && is_a_usual_member(name.text()))
        || origin.is_some_and(is_foreign)
}

/// A field's name in the queries of the statements that name its class.
fn in_lookups<'s>(
    source: &'s Source,
    site: &Site,
    old: &'s str,
    new: &'s str,
) -> impl Iterator<Item = Edit> + use<'s> {
    let class = site.symbol.name().rsplit('.').nth(1).filter(|_| site.kind == Defined::Variable);
    let is_one = move |at: &usize| {
        let node = source.tree.covering(*at..at + old.len());
        let step = node.ancestors().find(|it| it.kind().is_step());
        let names_the_class =
            step.zip(class).is_some_and(|(step, class)| whole_words(step.text(), class).next().is_some());
        names_the_class && is_a_lookup(node, *at..at + old.len())
    };
    source
        .text()
        .match_indices(old)
        .map(|it| it.0)
        .filter(is_one)
        .map(move |at| Edit::replace(at..at + old.len(), new))
}

/// The graph as it would be if the definition had kept its name, and the definition in it.
fn with_the_old_name(
    prober: &Prober,
    home: &Source,
    site: &Site,
    old: &str,
    new: &str,
) -> Option<(Graph, regreen_graph::Symbol)> {
    let (index, at) = (prober.project.index(), offset_of(home, site.position));
    home.text().get(at..at + new.len()).filter(|it| *it == new)?;
    let (path, copy) = (index.absolute(&home.path), tempfile::NamedTempFile::new().ok()?);
    let text = apply(home.text(), &[Edit::replace(at..at + new.len(), old)]);
    std::fs::write(&copy, prober.snapshot().change(&home.path, &text).ok()?.content).ok()?;
    let mut graph = index.graph.clone();
    graph.update(graph.read(std::slice::from_ref(&path), |_| copy.path().into()));
    let symbol = graph.sites_in(&path).into_iter().find(|it| it.position == site.position)?.symbol;
    Some((graph, symbol))
}

/// A template names a member after a dot, within its tags.
fn in_templates(prober: &Prober, old: &str, new: &str) -> Edits {
    let is_one = |path: &str| is_a_template(path) && prober.project.backend.role_of(path) == FileRole::Data;
    let mut edits = Vec::new();
    for source in files_holding(prober, old, is_one) {
        let text = source.text();
        let is_a_member =
            |at: &usize| text[..*at].ends_with('.') && text[..*at].rfind(['{', '%']) > text[..*at].rfind('}');
        let found = whole_words(text, old).filter(is_a_member);
        edits.extend(found.map(|at| (source.clone(), Edit::replace(at..at + old.len(), new))));
    }
    edits
}
