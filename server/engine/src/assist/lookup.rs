//! Showing a model or an agent the code that it asks for: only what may be sent, and the same for a file that may not
//! as for one that does not exist.

use std::ops::RangeInclusive;

use regreen_backend::conventions::is_a_test;
use regreen_core::secrets::shortened;
use regreen_graph::{Certainty, Site};
use regreen_model::Part;
use regreen_syntax::Tree;

use super::context::PromptContext;
use super::excerpts::Excerpt;
use crate::models::fenced;

const MOST_WISHES: usize = 4;
const LONGEST_WISH: usize = 200;
const MOST_FINDS: usize = 4;
const MOST_USES: usize = 20;
const LINES_AROUND: u32 = 4;
/// In bytes, of one definition or file.
const LONGEST_FIND: usize = 7000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wish<'w> {
    /// A name, a path with or without lines, or a text.
    Code(&'w str),
    Uses(&'w str),
}

pub(super) fn wishes_in(reply: &str) -> Vec<Wish<'_>> {
    fn after<'l>(mark: &str, line: &'l str) -> Option<&'l str> {
        let bare = |text: &'l str| text.trim_matches(['`', '*', ' ']);
        bare(line.trim_start_matches("- "))
            .strip_prefix(mark)
            .map(bare)
            .filter(|it| (1..=LONGEST_WISH).contains(&it.len()))
    }
    let wish = |line| after("LOOK UP:", line).map(Wish::Code).or(after("USES OF:", line).map(Wish::Uses));
    reply.lines().filter_map(wish).take(MOST_WISHES).collect()
}

impl<'w> Wish<'w> {
    pub fn subject(self) -> &'w str {
        let (Self::Code(subject) | Self::Uses(subject)) = self;
        subject
    }

    pub fn grant(self, context: &PromptContext) -> Vec<Part> {
        let subject = self.subject();
        let mut texts = match self {
            Self::Code(_) => {
                file(subject, context).map_or_else(|| definitions(subject, context), |it| vec![it])
            }
            Self::Uses(_) => Vec::from_iter(uses(subject, context)),
        };
        if texts.is_empty() {
            texts = mentions(subject, context);
        }
        if texts.is_empty() {
            texts.push(format!("Nothing was found for: {subject}"));
        }
        texts.into_iter().map(|text| Part { heading: "What you looked up", text, rank: 1 }).collect()
    }
}

/// The suspects' first, and the tests' last.
fn open_files<'c>(context: &'c PromptContext) -> Vec<&'c str> {
    let (snapshot, suspects) = (context.backend.snapshot(), context.suspect_files());
    let mut paths = Vec::from_iter(snapshot.files().map(|it| it.0).filter(|it| context.privacy.may_send(it)));
    paths.sort_by_key(|path| (is_a_test(path), !suspects.iter().any(|it| it == path), *path));
    // As for an agent, cases and known-wrong patches stay out of sight.
    paths.retain(|path| !path.split('/').any(|part| part.starts_with('.')));
    paths
}

fn file(wish: &str, context: &PromptContext) -> Option<String> {
    let (name, lines) = wish
        .rsplit_once(':')
        .and_then(|(name, it)| Some((name, Some(lines_in(it)?))))
        .unwrap_or((wish, None));
    let ending = format!("/{}", name.trim_start_matches("./"));
    let path = open_files(context)
        .into_iter()
        .filter(|path| format!("/{path}").ends_with(&ending))
        .min_by_key(|it| *it != name)?;
    let source = context.backend.snapshot().parsed(path)?;
    let last = last_line_of(source.text());
    let lines = lines.map_or(1..=last, |it| (*it.start()).clamp(1, last)..=(*it.end()).clamp(1, last));
    Some(from_the_top(path, &source.tree, lines))
}

/// `10-80`, or the lines around `45`.
fn lines_in(text: &str) -> Option<RangeInclusive<u32>> {
    match text.split_once('-') {
        Some((first, last)) => {
            Some(first.trim().parse().ok()?..=last.trim().parse().ok()?).filter(|it| !it.is_empty())
        }
        None => text.parse().ok().map(|line: u32| line.saturating_sub(20)..=line.saturating_add(20)),
    }
}

fn last_line_of(text: &str) -> u32 {
    (text.lines().count() as u32).max(1)
}

fn from_the_top(path: &str, tree: &Tree, lines: RangeInclusive<u32>) -> String {
    Excerpt::nearest(path, tree, lines, |line| line, LONGEST_FIND, "").text
}

/// Each with its file.
fn sites<'c>(name: &str, context: &'c PromptContext) -> Vec<(&'c str, Site)> {
    let index = context.diagnosis.project.index();
    let (files, sites) = (open_files(context), index.graph.definitions(name));
    let place = |site: &Site| files.iter().position(|it| Some(*it) == index.relative(site.symbol.file()));
    let mut found = Vec::from_iter(sites.into_iter().filter_map(|site| Some((place(&site)?, site))));
    found.sort_by_key(|(place, _)| *place);
    found.into_iter().map(|(place, site)| (files[place], site)).collect()
}

fn definitions(name: &str, context: &PromptContext) -> Vec<String> {
    let shown = |(path, site): (&str, Site)| {
        let source = context.backend.snapshot().parsed(path)?;
        let last = last_line_of(source.text());
        Some(from_the_top(path, &source.tree, *site.lines.start()..=last.min(*site.lines.end())))
    };
    sites(name, context)
        .into_iter()
        .filter(|(_, site)| !site.is_local)
        .filter_map(shown)
        .take(MOST_FINDS)
        .collect()
}

fn uses(name: &str, context: &PromptContext) -> Option<String> {
    let index = context.diagnosis.project.index();
    let symbols = Vec::from_iter(sites(name, context).into_iter().map(|(_, site)| site.symbol));
    let mut all = index.graph.references(&symbols);
    all.sort_by_key(|it| (index.graph.is_test(it.within), it.certainty == Certainty::Guess));
    let mut lines = Vec::from_iter(all.iter().take(MOST_USES).filter_map(|it| {
        let path = index.relative(it.within.file()).filter(|path| context.privacy.may_send(path))?;
        let text = context.backend.snapshot().source(path).ok()?.text;
        let code = text.lines().nth(it.position.line.checked_sub(1)? as usize)?;
        let within = if it.within.is_file() { String::new() } else { format!(", in {}", it.within.name()) };
        Some(format!("{path}:{}{within}: {}", it.position.line, shortened(code.trim(), LONGEST_WISH)))
    }));
    lines.dedup();
    (!lines.is_empty()).then(|| format!("The uses of {name}:\n{}", fenced("", &lines.join("\n"))))
}

fn mentions(text: &str, context: &PromptContext) -> Vec<String> {
    let (snapshot, mut found) = (context.backend.snapshot(), Vec::<Excerpt>::new());
    for path in open_files(context) {
        let Some(file) = snapshot.source(path).ok().filter(|file| file.text.contains(text)) else { continue };
        let tree = file.language.parse(file.text);
        for (at, _) in tree.text().match_indices(text) {
            let line = tree.line_of(at);
            if found.len() < MOST_FINDS && !found.last().is_some_and(|last| last.holds(path, line)) {
                let last = (line + LINES_AROUND).min(tree.root().last_line()).max(line);
                found.push(Excerpt::of_lines(
                    path,
                    &tree,
                    line.saturating_sub(LINES_AROUND).max(1)..=last,
                    "",
                ));
            }
        }
        if found.len() == MOST_FINDS {
            break;
        }
    }
    found.into_iter().map(|it| it.text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wishes_are_read_through_markdown() {
        let wishes = wishes_in("I need more.\n- `LOOK UP: a.py:1-9`\n**USES OF:** `f`\nLOOK UP:");
        assert_eq!(wishes, [Wish::Code("a.py:1-9"), Wish::Uses("f")]);
        assert_eq!(
            [lines_in("1-9"), lines_in("9-1"), lines_in("5"), lines_in("f")],
            [Some(1..=9), None, Some(0..=25), None]
        );
    }
}
