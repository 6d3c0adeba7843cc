//! Unified diffs as models write them: the counts are ignored, and the line numbers are only hints.

use super::{Change, Instruction, Name};

const NO_FILE: &str = "/dev/null";

#[derive(Default)]
struct Hunk {
    old: String,
    new: String,
    line: Option<u32>,
}

pub(super) fn is_one(lines: &[&str]) -> bool {
    (0..lines.len()).any(|at| header(&lines[at..]).is_some())
        || lines.iter().any(|line| line.starts_with("@@ -"))
}

/// `file` is the one that the prose above names.
pub(super) fn read(lines: &[&str], mut file: Option<Name>) -> Vec<Instruction> {
    let mut found = Vec::new();
    let mut hunk = (!is_one(lines)).then(Hunk::default);
    let mut rest = lines;
    while let [line, after @ ..] = rest {
        let header = header(rest);
        rest = after;
        let mut close = |hunk: &mut Option<Hunk>, file: &Option<Name>| {
            found.extend(
                hunk.take().and_then(Hunk::change).map(|change| Instruction { file: file.clone(), change }),
            );
        };
        match (header, &mut hunk) {
            (Some((name, is_deleted)), _) => {
                close(&mut hunk, &file);
                (file, hunk) = (Some(Name::Stated(name.into())), Some(Hunk::default()));
                found.extend(is_deleted.then(|| Instruction { file: file.clone(), change: Change::Delete }));
                rest = &rest[usize::from(line.starts_with("--- "))..];
            }
            _ if line.starts_with("@@") => {
                close(&mut hunk, &file);
                let number =
                    line.strip_prefix("@@ -").and_then(|it| it.split([',', ' ']).next()?.parse().ok());
                hunk = Some(Hunk { line: number, ..Hunk::default() });
            }
            (_, Some(open)) if line.is_empty() || line.starts_with([' ', '\t', '+', '-', '\\']) => {
                open.add(line)
            }
            // A model may drop the space before a line of context that is not indented.
            (_, Some(open)) if continues(rest) && !line.starts_with("diff ") => open.add(&format!(" {line}")),
            _ => close(&mut hunk, &file),
        }
    }
    found.extend(hunk.and_then(Hunk::change).map(|change| Instruction { file, change }));
    found
}

fn continues(rest: &[&str]) -> bool {
    let mut lines = (0..rest.len()).take_while(|at| header(&rest[*at..]).is_none()).map(|at| rest[at]);
    lines
        .find(|line| line.starts_with(['+', '-', '@']))
        .is_some_and(|line| line.starts_with('+') || line.starts_with("-  "))
}

/// The file whose changes begin here, and whether it is deleted.
fn header<'r>(lines: &[&'r str]) -> Option<(&'r str, bool)> {
    if let Some((verb, name)) = lines[0].strip_prefix("*** ").and_then(|line| line.split_once(" File: ")) {
        return Some((name.trim(), verb == "Delete"));
    }
    let name = |line: &'r str, marks: &str| Some(line.strip_prefix(marks)?.split('\t').next()?.trim());
    let (old, new) = (name(lines[0], "--- ")?, name(lines.get(1)?, "+++ ")?);
    Some(if new == NO_FILE { (old, true) } else { (new, false) })
}

impl Hunk {
    fn add(&mut self, line: &str) {
        let text = format!("{}\n", line.strip_prefix([' ', '+', '-']).unwrap_or(line));
        if !line.starts_with(['+', '\\']) {
            self.old += &text;
        }
        if !line.starts_with(['-', '\\']) {
            self.new += &text;
        }
    }

    fn change(mut self) -> Option<Change> {
        // These are likelier to be the gap before the next paragraph than context.
        while self.old.ends_with("\n\n") && self.new.ends_with("\n\n") {
            self.old.pop();
            self.new.pop();
        }
        (self.old != self.new).then_some(Change::Replace { old: self.old, new: self.new, line: self.line })
    }
}
