//! Code and failures, written out for a model.

use std::ops::RangeInclusive;

use regreen_backend::Backend;
use regreen_backend::conventions::{fence_name, is_a_test};
use regreen_core::secrets::redact_by_looks;
use regreen_core::{Failure, Frame, file_of, function_of};
use regreen_syntax::{Kind, Node, Tree};

use crate::gate::{Judgement, Verifier};
use crate::models::{Privacy, fenced, plain};

const LONGEST_DEFINITION: u32 = 160;
const LONGEST_TEST: u32 = 70;
const LONGEST_LINE: usize = 400;
const LONGEST_MESSAGE: usize = 1200;
const MOST_FRAMES: usize = 6;

/// Some lines of one file.
#[derive(Clone)]
pub(super) struct Excerpt {
    pub file: String,
    pub lines: RangeInclusive<u32>,
    pub text: String,
}

impl Excerpt {
    /// All of a node if it is not too long, or else its first lines and those around `line`.
    pub fn of(file: &str, node: Node, line: u32) -> Self {
        Self::at_most(LONGEST_DEFINITION, file, node, line)
    }

    pub fn of_lines(file: &str, tree: &Tree, lines: RangeInclusive<u32>, within: &str) -> Self {
        let (first, last) = (*lines.start(), *lines.end());
        let code = plain(&tree.text()[tree.line_range(first).start..tree.line_range(last).end]);
        let short = |line: &str| {
            if line.len() > LONGEST_LINE { "# (a very long line)\n".into() } else { format!("{line}\n") }
        };
        let within = if within.is_empty() { String::new() } else { format!(", in {within}") };

        let code = fenced(fence_name(file), &code.lines().map(short).collect::<String>());
        Self { file: file.into(), lines, text: format!("{file} (lines {first}-{last}{within})\n{code}") }
    }

    fn at_most(most: u32, file: &str, node: Node, line: u32) -> Self {
        let (first, last) = (node.line(), node.last_line());
        let within = node.parent().map(Node::symbol).unwrap_or_default();
        if last - first < most {
            return Self::of_lines(file, node.tree(), first..=last, &within);
        }
        let start = line.saturating_sub(most / 3).clamp(first, last - most / 2);
        let mut middle = Self::of_lines(
            file,
            node.tree(),
            start..=start + most / 2,
            &format!("the middle of {}", heading(node)),
        );
        if start > first {
            let head = Self::of_lines(file, node.tree(), first..=(first + 8).min(start - 1), &within);
            middle.text = format!("{}\n\n{}", head.text, middle.text);
        }
        middle
    }

    pub fn holds(&self, file: &str, line: u32) -> bool {
        self.file == file && self.lines.contains(&line)
    }
}

fn heading(node: Node) -> String {
    Some(node.symbol()).filter(|symbol| !symbol.is_empty()).unwrap_or_else(|| "a longer statement".into())
}

/// The outermost function around a node, or else its statement in a class or in the file.
pub(super) fn definition_around(node: Node) -> Node {
    let around = || [node].into_iter().chain(node.ancestors());
    let is_a_member = |it: &Node| {
        it.parent().is_some_and(|up| up.is(Kind::File) || up.parent_is(Kind::Class) && up.is(Kind::Block))
    };
    around().filter(|it| it.is(Kind::Function)).last().or_else(|| around().find(is_a_member)).unwrap_or(node)
}

/// `None` for a file that may not be sent.
pub(super) fn tree_of(backend: &dyn Backend, privacy: &Privacy, path: &str) -> Option<Tree> {
    let file = backend.snapshot().source(path).ok().filter(|_| privacy.may_send(path))?;
    Some(file.language.parse(file.text))
}

/// The error, and the way to it. The lines of a patched file are not the snapshot's, so only their numbers are given.
pub(super) fn failure(
    backend: &dyn Backend,
    privacy: &Privacy,
    failure: &Failure,
    is_as_it_was: impl Fn(&str) -> bool,
) -> String {
    let mut frames: Vec<_> = failure.frames.iter().filter(|frame| privacy.may_send(&frame.file)).collect();
    frames.dedup();
    if frames.len() > MOST_FRAMES {
        frames.drain(2..frames.len() + 2 - MOST_FRAMES);
    }
    let frame = |frame: &&Frame| {
        let file = backend.snapshot().source(&frame.file).ok().filter(|_| is_as_it_was(&frame.file));
        let code = file.as_ref().and_then(|file| file.text.lines().nth(frame.line.checked_sub(1)? as usize));
        format!(
            "{}:{}: {}\n",
            frame.file,
            frame.line,
            code.filter(|code| code.len() <= LONGEST_LINE).unwrap_or_default().trim()
        )
    };
    let message =
        redact_by_looks(&failure.message).replace(&format!("{}/", backend.workspace().root.display()), "");
    let message: String = without_addresses(&message).chars().take(LONGEST_MESSAGE).collect();
    fenced("", &format!("{}{}: {message}", frames.iter().map(frame).collect::<String>(), failure.kind))
}

/// They differ in every run, and tell nothing.
fn without_addresses(text: &str) -> String {
    let mut pieces = text.split(" at 0x");
    let first = pieces.next().unwrap_or_default();
    [first]
        .into_iter()
        .chain(pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_hexdigit())))
        .collect()
}

/// A test's function, by its id.
pub(super) fn test(
    verifier: &Verifier,
    privacy: &Privacy,
    id: &str,
    failure: Option<&Failure>,
) -> Option<Excerpt> {
    if !verifier.backend.costs().is_streamed() {
        let frames = &failure?.frames;
        let frame = frames.iter().rfind(|it| is_a_test(&it.file)).or(frames.first())?;
        let tree = tree_of(verifier.backend, privacy, &frame.file)?;
        return Some(Excerpt::at_most(
            LONGEST_TEST,
            &frame.file,
            definition_around(tree.step_at(frame.line)?),
            frame.line,
        ));
    }
    let known = verifier.red.collected.iter().find(|test| test.id == id);
    let file = known.and_then(|test| test.file.as_deref()).unwrap_or(file_of(id));
    let name = known
        .map(|test| test.name.clone())
        .or_else(|| Some(function_of(id).split_once("::")?.1.replace("::", ".")));
    let tree = tree_of(verifier.backend, privacy, file)?;
    let node = name.map_or(Some(tree.root()), |name| {
        tree.root().descendants().filter(|node| node.is(Kind::Function) && node.symbol() == name).last()
    })?;
    let frames = failure.into_iter().flat_map(|failure| &failure.frames);
    let line =
        frames.filter(|frame| frame.file == file).map(|frame| frame.line).next().unwrap_or(node.last_line());
    Some(Excerpt::at_most(LONGEST_TEST, file, node, line))
}

/// The gate that failed in a line, and then its output.
pub(super) fn objection(judgement: &Judgement, verifier: &Verifier, privacy: &Privacy) -> String {
    let failed = judgement.failed().map_or(judgement.unmet().unwrap_or_default(), |gate| {
        format!("the gate `{}` failed: {}", gate.name, gate.detail)
    });
    let mut text = vec![without_addresses(&redact_by_looks(&failed))];
    if let Some(culprit) = &judgement.culprit {
        text.extend(culprit.failure.as_ref().map(|it| failure(verifier.backend, privacy, it, is_a_test)));
        let is_new =
            verifier.red.targets.first().is_none_or(|first| function_of(first) != function_of(&culprit.test));
        text.extend(
            test(verifier, privacy, &culprit.test, culprit.failure.as_deref())
                .filter(|_| is_new)
                .map(|test| test.text),
        );
        let case =
            verifier.cases.words_of(Some(&culprit.test), &[]).filter(|(file, _)| privacy.may_send(file));
        text.extend(case.map(|(_, words)| fenced("gherkin", &words)));
    }
    text.join("\n\n")
}
