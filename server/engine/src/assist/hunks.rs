//! A rewritten file as the fewest changed lines. Whatever differs only in layout keeps its own bytes.

use std::ops::Range;
use std::sync::Arc;

use regreen_search::{Candidate, Family, FileEdits, Source};
use regreen_syntax::{Edit, Kind, Node, Role, Tree, apply};
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::excerpts::definition_around;
use super::ties::{Change, groups_of};
use crate::models::plain;

pub(super) struct Hunks {
    family: Family,
    sources: Vec<Arc<Source>>,
    all: Vec<Hunk>,
}

struct Hunk {
    /// A position in the sources.
    file: usize,
    edit: Edit,
    /// Those that stay or go together count as one.
    group: usize,
}

impl Hunks {
    /// Each source comes with its new text, as [`plain`] gives it.
    pub fn between(files: &[(Arc<Source>, &str)], family: Family) -> Self {
        let (mut edits, mut changes) = (Vec::new(), Vec::new());
        for (file, (source, text)) in files.iter().enumerate() {
            let language = source.tree.language();
            let old = language.parse(plain(source.text()));
            let new = language.parse(with_the_old_docstrings(&language.parse((*text).into()), &old));
            let (old_gist, new_gist) = (language.gist(&old), language.gist(&new));
            for (removed, added) in differences(&old_gist, &new_gist) {
                let first_line = added.start.min(new_gist.len().saturating_sub(1)) as u32 + 1;
                let step = (first_line..=added.end as u32).find_map(|line| new.step_at(line));
                let step = step.or_else(|| {
                    (removed.start as u32 + 1..=removed.end as u32).find_map(|line| old.step_at(line))
                });
                let function =
                    step.map(definition_around).filter(|it| it.is(Kind::Function)).map(Node::symbol);
                let (before, after) = (old_gist[removed.clone()].to_vec(), new_gist[added.clone()].to_vec());
                changes.push(Change { file, function, before, after });
                edits.push((file, edit_of(source, removed, &new, added)));
            }
        }
        let hunk = |((file, edit), group)| Hunk { file, edit, group };
        let all = edits.into_iter().zip(groups_of(&changes)).map(hunk).collect();
        Self { family, sources: files.iter().map(|(source, _)| Arc::clone(source)).collect(), all }
    }

    pub fn count(&self) -> usize {
        self.all.iter().map(|hunk| hunk.group + 1).max().unwrap_or_default()
    }

    pub fn whole(&self) -> Candidate {
        self.only(&Vec::from_iter(0..self.count()))
    }

    pub fn only(&self, kept: &[usize]) -> Candidate {
        let of_one_file = |hunks: &[&Hunk]| FileEdits {
            source: Arc::clone(&self.sources[hunks[0].file]),
            edits: hunks.iter().map(|hunk| hunk.edit.clone()).collect(),
        };
        let hunks: Vec<&Hunk> = self.all.iter().filter(|hunk| kept.contains(&hunk.group)).collect();
        let files = hunks.chunk_by(|a, b| a.file == b.file).map(of_one_file).collect();
        Candidate { files, score: 0.0, family: self.family, speculative: false, undoes: None }
    }

    /// The text of every file that the whole patch changes, with only these hunks.
    pub fn trees(&self, kept: &[usize]) -> Vec<Tree> {
        let tree = |(file, source): (usize, &Arc<Source>)| {
            let hunks = self.all.iter().filter(|hunk| hunk.file == file && kept.contains(&hunk.group));
            source
                .tree
                .language()
                .parse(apply(source.text(), &hunks.map(|hunk| hunk.edit.clone()).collect::<Vec<_>>()))
        };
        self.sources.iter().enumerate().map(tree).collect()
    }
}

/// The old and the new lines of each change to the code, counted from 0. A line with no code has an empty gist.
fn differences(old: &[String], new: &[String]) -> Vec<(Range<usize>, Range<usize>)> {
    let code = |gist: &[String]| (0..gist.len()).filter(|at| !gist[*at].is_empty()).collect::<Vec<_>>();
    let (old_code, new_code) = (code(old), code(new));
    let lines = |gist: &[String], code: &[usize]| code.iter().map(|at| gist[*at].clone()).collect::<Vec<_>>();
    let operations = capture_diff_slices(Algorithm::Patience, &lines(old, &old_code), &lines(new, &new_code));
    let mut found = Vec::new();
    for group in group_diff_ops(operations, 0) {
        let changes: Vec<_> = group.iter().filter(|operation| operation.tag() != DiffTag::Equal).collect();
        let (Some(first), Some(last)) = (changes.first(), changes.last()) else { continue };
        let (removed, added) =
            (first.old_range().start..last.old_range().end, first.new_range().start..last.new_range().end);
        // The lines without code around a change: those before it, and those after it.
        let margins = |code: &[usize], range: &Range<usize>, length: usize| {
            let before = range.start.checked_sub(1).map_or(0, |at| code[at] + 1);
            let after = code.get(range.end).copied().unwrap_or(length);
            if range.is_empty() {
                (before..after, after..after)
            } else {
                (before..code[range.start], code[range.end - 1] + 1..after)
            }
        };
        let ((old_head, old_tail), (new_head, new_tail)) =
            (margins(&old_code, &removed, old.len()), margins(&new_code, &added, new.len()));
        // The file keeps its own comments and gaps. The reply's are taken only where the file has none.
        found.push(match (removed.is_empty(), added.is_empty()) {
            (true, _) if old_head.is_empty() => (old_head, new_head.start..new_tail.end),
            (true, _) if new_head.len() >= old_head.len() && new_tail.len() < old_head.len() => {
                (old_head.end..old_head.end, new_head.end..new_tail.end)
            }
            (true, _) => (old_head.start..old_head.start, new_head.start..new_tail.start),
            (_, true)
                if new_head.len() < old_head.len() + old_tail.len() && new_head.len() == old_head.len() =>
            {
                (old_head.end..old_tail.end, 0..0)
            }
            (_, true) => (old_head.end..old_tail.start, 0..0),
            _ => (
                old_head.end..old_tail.start,
                if old_head.is_empty() { new_head.start } else { new_head.end }..new_tail.start,
            ),
        });
    }
    found
}

fn edit_of(source: &Source, removed: Range<usize>, new: &Tree, added: Range<usize>) -> Edit {
    let bytes = |tree: &Tree, lines: Range<usize>| {
        tree.line_range(lines.start as u32 + 1).start..tree.line_range(lines.end as u32 + 1).start
    };
    let (old, mark) =
        (source.text(), source.text().len() - source.text().trim_start_matches('\u{feff}').len());
    let range = bytes(&source.tree, removed);
    let range = range.start.max(mark)..range.end.max(mark);
    let mut text = new.text()[bytes(new, added)].to_owned();
    // A file that ends without a newline still does.
    if range.end == old.len()
        && old.len() > mark
        && !old.ends_with('\n')
        && text.pop().is_some()
        && range.is_empty()
    {
        text.insert(0, '\n');
    }
    Edit::replace(
        range.clone(),
        text.replace('\n', source.newline_at(range.start.saturating_sub(usize::from(range.is_empty())))),
    )
}

/// A model that writes a function anew tends to drop its docstring, or to reword it. It may hold tests, too.
pub(super) fn with_the_old_docstrings(new: &Tree, old: &Tree) -> String {
    let bodies = |tree: &'_ Tree| -> Vec<(String, u32)> {
        let definitions =
            tree.root().descendants().filter(|node| node.is(Kind::Function) || node.is(Kind::Class));
        definitions
            .filter_map(|node| Some((node.symbol(), node.child(Role::Body)?.children().next()?.id())))
            .collect()
    };
    let (olds, news) = (bodies(old), bodies(new));
    let namesakes = |all: &[(String, u32)], symbol: &str| {
        all.iter().filter(|it| it.0 == symbol).map(|it| it.1).collect::<Vec<_>>()
    };
    let restore = |(symbol, id): &(String, u32)| {
        let (before, now) = (namesakes(&olds, symbol), namesakes(&news, symbol));
        let position = now.iter().position(|other| other == id).filter(|_| before.len() == now.len())?;
        let (docstring, first): (Node, Node) = (old.node(before[position]), new.node(*id));
        if !docstring.is(Kind::Docstring) || docstring.indentation()? != first.indentation()? {
            return None;
        }
        let at = first
            .parent()?
            .previous_sibling()
            .map_or(first.lines().start, |head| head.lines().end.min(first.lines().start));
        let range = if first.is(Kind::Docstring) { first.lines() } else { at..at };
        Some(Edit::replace(range, &old.text()[docstring.lines()]))
    };
    let mut edits: Vec<Edit> = news.iter().filter_map(restore).collect();
    edits.sort_by_key(|edit| edit.range.start);
    edits.dedup_by(|later, earlier| later.range.start < earlier.range.end);
    apply(new.text(), &edits)
}

#[cfg(test)]
mod tests {
    use regreen_syntax::PYTHON;

    use super::*;

    fn patched(old: &str, new: &str) -> (usize, String) {
        let hunks = Hunks::between(&[(Source::parse("a.py", PYTHON, old.into()), new)], Family::Model);
        (hunks.count(), hunks.whole().files.first().map_or(old.into(), FileEdits::new_text))
    }

    #[test]
    fn layout_comments_and_docstrings_stay_as_they_were() {
        let old =
            "def f(a):\n    \"\"\">>> f(1)\"\"\"\n    # why\n    b = g(a,'x')  # so\n\n    return b>1\n";
        let new = "def f(a):\n    b = g(a, \"x\")\n    # Fixed!\n    return b >= 1\n";
        assert_eq!(patched(old, new), (1, old.replace("b>1", "b >= 1")));
    }

    #[test]
    fn space_inside_a_string_is_no_layout() {
        assert_eq!(patched("a = 'x y'\n", "a = 'x  y'\n").0, 1);
        assert_eq!(patched("a = '''\n#x\n'''\n", "a = '''\n#x\n\n'''\n"), (1, "a = '''\n#x\n\n'''\n".into()));
    }

    #[test]
    fn new_lines_follow_the_files_endings() {
        assert_eq!(
            patched("\u{feff}a = 1\r\nb = 2", "a = 2\nb = 2\nc = 3\n"),
            (2, "\u{feff}a = 2\r\nb = 2\r\nc = 3".into())
        );
    }

    #[test]
    fn a_new_definition_brings_its_gap() {
        for new in [
            "def f(): 1\n\n\ndef new(): 2\n\n\ndef g(): 3\n",
            "def f(): 1\n\n\ndef g(): 3\n\n\ndef new(): 2\n",
        ] {
            assert_eq!(patched("def f(): 1\n\n\ndef g(): 3\n", new), (1, new.into()));
        }
    }

    #[test]
    fn the_changes_to_one_function_are_one_and_so_is_the_same_change_to_its_sibling() {
        let old = "def f(a):\n    b = a\n    g()\n    return b\n\n\ndef h(c):\n    return c\n";
        let mended = old.replace("b = a", "b = a.strip() or None").replace("return b", "return [b]");
        assert_eq!(patched(old, &mended).0, 1);
        assert_eq!(patched(old, &mended.replace("return c", "return c.strip() or None")).0, 1);
        assert_eq!(patched(old, &mended.replace("return c", "return c + 1")).0, 2);
    }

    #[test]
    fn a_move_is_one_hunk() {
        assert_eq!(patched("a()\nb()\nc()\nd()\n", "b()\nc()\nd()\na()\n").0, 1);
    }

    #[test]
    fn the_code_comes_out_as_it_was_written() {
        let lines = ["a = 1\n", "a=1\n", "b = 'é'\n", "# c\n", "\n", "if a:\n    d()\n", "e = '''\n\n'''\n"];
        let mut rng = fastrand::Rng::with_seed(1);
        let code = |text: &str| {
            PYTHON
                .gist(&PYTHON.parse(plain(text)))
                .into_iter()
                .filter(|it| !it.is_empty())
                .collect::<Vec<_>>()
        };
        for _ in 0..2000 {
            let [old, new] = [0; 2]
                .map(|_| (0..rng.usize(..7)).map(|_| lines[rng.usize(..lines.len())]).collect::<String>());
            let old = if rng.bool() { old.trim_end().replace('\n', "\r\n") } else { old };
            assert_eq!(code(&patched(&old, &new).1), code(&new), "{old:?} to {new:?}");
        }
    }
}
