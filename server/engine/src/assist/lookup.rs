//! Showing the Fixer the code that it asks for.

use regreen_backend::conventions::is_a_test;
use regreen_model::Part;
use regreen_syntax::{Kind, Node, Role, Tree};

use super::context::PromptContext;
use super::excerpts::Excerpt;

const MARK: &str = "LOOK UP:";
const MOST_WISHES: usize = 4;
const LONGEST_WISH: usize = 200;
const MOST_FINDS: usize = 5;
const LINES_AROUND: u32 = 4;
const LINES_OF_A_FILE: u32 = 120;

/// The names, texts and paths that a reply asks to see.
pub(super) fn wishes_in(reply: &str) -> Vec<&str> {
    let wishes = reply.lines().filter_map(|line| line.trim_matches(['`', '*', ' ']).strip_prefix(MARK));
    wishes
        .map(|wish| wish.trim_matches(['`', '*', ' ']))
        .filter(|wish| (1..=LONGEST_WISH).contains(&wish.len()))
        .take(MOST_WISHES)
        .collect()
}

/// Only in the source that may be sent, and the same for a file that may not as for one that does not exist.
pub(super) fn look_up(wish: &str, context: &PromptContext) -> Vec<Part> {
    let PromptContext { backend, privacy, .. } = context;
    let paths = backend.snapshot().files().map(|(path, _)| path);
    let mut paths: Vec<&str> = paths
        .filter(|path| backend.snapshot().language_of(path).is_some() && privacy.may_send(path))
        .collect();
    let suspects = context.suspect_files();
    paths.sort_by_key(|path| (is_a_test(path), !suspects.iter().any(|it| it == path), *path));
    let name = wish.rsplit('.').next().unwrap_or(wish);
    let (mut exact, mut mentions) = (Vec::new(), Vec::new());
    for path in paths {
        let is_meant = format!("/{path}").ends_with(&format!("/{wish}"));
        let file = backend.snapshot().source(path).ok().filter(|file| is_meant || file.text.contains(name));
        let Some(tree) = file.map(|file| file.language.parse(file.text)) else { continue };
        if is_meant {
            exact.push(Excerpt::of_lines(path, &tree, 1..=tree.root().last_line().min(LINES_OF_A_FILE), ""));
        }
        exact.extend(definitions_of(wish, &tree).map(|node| Excerpt::of(path, node, node.line())));
        if mentions.len() < MOST_FINDS {
            mentions.extend(mentions_of(wish, path, &tree));
        }
        if exact.len() >= MOST_FINDS {
            break;
        }
    }
    let found = if exact.is_empty() { mentions } else { exact };
    let mut texts: Vec<String> = found.into_iter().take(MOST_FINDS).map(|it| it.text).collect();
    if texts.is_empty() {
        texts.push(format!("Nothing was found for: {wish}"));
    }
    texts.into_iter().map(|text| Part { heading: "What you looked up", text, rank: 1 }).collect()
}

/// A name may come with its class, and with its module before that.
fn definitions_of<'t>(wish: &str, tree: &'t Tree) -> impl Iterator<Item = Node<'t>> {
    let is_meant = move |node: &Node| {
        node.child(Role::Name).is_some_and(|name| name.text() == wish)
            || format!(".{wish}").ends_with(&format!(".{}", node.symbol()))
    };
    tree.root().descendants().filter(|node| node.is(Kind::Function) || node.is(Kind::Class)).filter(is_meant)
}

fn mentions_of(wish: &str, path: &str, tree: &Tree) -> Vec<Excerpt> {
    let mut found: Vec<Excerpt> = Vec::new();
    for (at, _) in tree.text().match_indices(wish) {
        let line = tree.line_of(at);
        if found.len() < MOST_FINDS && !found.last().is_some_and(|last| last.holds(path, line)) {
            let last = (line + LINES_AROUND).min(tree.root().last_line()).max(line);
            found.push(Excerpt::of_lines(path, tree, line.saturating_sub(LINES_AROUND).max(1)..=last, ""));
        }
    }
    found
}
