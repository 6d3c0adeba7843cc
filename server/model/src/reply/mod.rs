//! From a reply to the new text of files. An error is for the model to read, and says what to do instead.

mod blocks;
mod definitions;
mod diff;
mod indent;
mod names;
mod omissions;
mod replace;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use regreen_core::secrets::{MARK, redact_by_looks};
use regreen_syntax::{PROSE, any_language_of};

pub use blocks::{feature_in, fenced_in};
pub(crate) use definitions::definitions;
pub(crate) use names::Name;

/// A reply that fits in more ways than this is tried in the likeliest.
const MOST_PROPOSALS: usize = 6;
const MOST_INSTRUCTIONS: usize = 200;
const LONGEST_REPLY: usize = 1 << 20;

/// The new text of each file that changes, with LF.
pub type Proposal = BTreeMap<String, String>;

/// The project, as far as a reply can refer to it.
pub trait Files {
    fn root(&self) -> &str;

    fn paths(&self) -> Vec<&str>;

    /// With LF and a final newline, and empty for a file that may be created. `Err` says why it may not be patched.
    fn open(&self, path: &str) -> Result<String, String>;

    /// The code that the prompt showed, the likeliest first.
    fn shown(&self) -> &[(String, RangeInclusive<u32>)];
}

struct Instruction {
    file: Option<Name>,
    change: Change,
}

enum Change {
    /// `line` is where a diff says that `old` begins.
    Replace {
        old: String,
        new: String,
        line: Option<u32>,
    },
    /// Whole definitions, or a whole file.
    Code(String),
    Delete,
}

/// Reads search/replace blocks, or else unified diffs, or else fenced code.
pub fn read_edits(reply: &str, files: &dyn Files) -> Result<Vec<Proposal>, String> {
    if reply.len() > LONGEST_REPLY {
        return Err("the reply is over 1 MB".into());
    }
    let reply = reply.replace("\r\n", "\n");
    let lines: Vec<&str> = reply.lines().collect();
    carry_out(blocks::instructions(&lines)?, files)
}

/// Reads a text that is known to be a unified diff.
pub fn read_diff(diff: &str, files: &dyn Files) -> Result<Vec<Proposal>, String> {
    carry_out(diff::read(&diff.lines().collect::<Vec<_>>(), None), files)
}

/// A file's text with these definitions in place of its own. A file that is no code is replaced whole.
pub fn with_definitions(path: &str, text: &str, code: &str) -> String {
    let merged = any_language_of(path)
        .and_then(|it| definitions::merge(path, &it.parse(text.into()), code, &[]).pop());
    merged.unwrap_or_else(|| code.into())
}

fn carry_out(instructions: Vec<Instruction>, files: &dyn Files) -> Result<Vec<Proposal>, String> {
    if instructions.len() > MOST_INSTRUCTIONS {
        return Err(format!("it has over {MOST_INSTRUCTIONS} edits"));
    }
    let mut proposals = vec![Proposal::new()];
    for Instruction { file, change } in instructions {
        let paths = names::resolve(file.as_ref(), &change, files)?;
        let (mut next, mut problem) = (Vec::new(), None);
        for (proposal, path) in
            proposals.iter().flat_map(|proposal| paths.iter().map(move |path| (proposal, path)))
        {
            let text = proposal.get(path).cloned().map_or_else(|| files.open(path), Ok)?;
            match change.made_in(path, &text, files) {
                Ok(texts) => next.extend(texts.into_iter().map(|text| {
                    let mut proposal = proposal.clone();
                    proposal.insert(path.clone(), text);
                    proposal
                })),
                Err(why) => drop(problem.get_or_insert(why)),
            }
        }
        match problem {
            Some(why) if next.is_empty() => return Err(why),
            _ if paths.is_empty() => {}
            _ => proposals = distinct(next),
        }
    }
    for proposal in &mut proposals {
        proposal.retain(|path, text| files.open(path).is_ok_and(|old| old != *text));
    }
    proposals.retain(|proposal| !proposal.is_empty());
    if proposals.is_empty() { Err("it holds no change to the source".into()) } else { Ok(proposals) }
}

fn distinct(proposals: Vec<Proposal>) -> Vec<Proposal> {
    let mut kept = Vec::new();
    for proposal in proposals {
        if kept.len() < MOST_PROPOSALS && !kept.contains(&proposal) {
            kept.push(proposal);
        }
    }
    kept
}

impl Change {
    /// Each way to make it, the likeliest first.
    fn made_in(&self, path: &str, text: &str, files: &dyn Files) -> Result<Vec<String>, String> {
        let tree = any_language_of(path).unwrap_or(PROSE).parse(text.to_owned());
        let shown = files.shown().iter().filter(|(file, _)| file == path);
        let shown: Vec<&RangeInclusive<u32>> = shown.map(|(_, lines)| lines).collect();
        let written = |code: &str| {
            let code = unredacted(code, text);
            if code.contains(MARK) && !text.contains(MARK) {
                return Err(format!(
                    "it writes `{MARK}` into {path}. Leave the lines with that mark as they are"
                ));
            }
            match omissions::first_in(&code, text) {
                Some(line) => Err(format!("it leaves code out with `{line}`. Write every line")),
                None => Ok(code),
            }
        };
        match self {
            Self::Replace { old, new, line } => {
                replace::replace(&tree, &unredacted(old, text), &written(new)?, *line, &shown)
                    .map_err(|why| format!("in {path}, {why}"))
            }
            Self::Code(code) if text.is_empty() || any_language_of(path).is_none() => {
                Ok(vec![written(code)?])
            }
            Self::Code(code) => Ok(definitions::merge(path, &tree, &written(code)?, &shown)),
            Self::Delete => Err(format!("it deletes {path}, and no patch may delete a file")),
        }
    }
}

/// Puts back the lines of a file that the model saw with a secret taken out.
fn unredacted(code: &str, file: &str) -> String {
    if !code.contains(MARK) {
        return code.to_owned();
    }
    let seen = redact_by_looks(file);
    let restore = |line: &str| {
        let same = seen.lines().zip(file.lines()).filter(|(seen, _)| seen.trim() == line.trim());
        let mut originals: Vec<&str> = same.map(|(_, original)| original.trim()).collect();
        originals.dedup();
        match originals[..] {
            [original] if line.contains(MARK) => line.replacen(line.trim(), original, 1),
            _ => line.to_owned(),
        }
    };
    code.split_inclusive('\n').map(restore).collect()
}
