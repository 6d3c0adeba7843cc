//! Finding the blocks in a reply's prose.

use super::{Change, Instruction, Name, diff};

const CUT_OFF: &str = "the reply ends in the middle of a block";

struct Fence<'r> {
    /// What follows its opening marks.
    info: &'r str,
    /// The last line with text before it.
    above: &'r str,
    lines: Vec<&'r str>,
    is_closed: bool,
}

pub(super) fn instructions(lines: &[&str]) -> Result<Vec<Instruction>, String> {
    let replacements = replacements(lines)?;
    if !replacements.is_empty() {
        return Ok(replacements);
    }
    let fences = fences(lines);
    if fences.iter().any(|fence| !fence.is_closed) {
        return Err(CUT_OFF.into());
    }
    let (diffs, code): (Vec<&Fence>, Vec<&Fence>) = fences
        .iter()
        .partition(|fence| ["diff", "patch", "udiff"].contains(&fence.info) || diff::is_one(&fence.lines));
    if !diffs.is_empty() {
        return Ok(diffs.into_iter().flat_map(|fence| diff::read(&fence.lines, fence.file())).collect());
    }
    if diff::is_one(lines) {
        return Ok(diff::read(lines, None));
    }
    let instruction = |file, lines: &[&str]| Instruction { file, change: Change::Code(text_of(lines)) };
    if code.is_empty() {
        let is_bare_code = lines.iter().any(|line| line.starts_with("def ") || line.starts_with("class "));
        return Ok(Vec::from_iter(is_bare_code.then(|| instruction(None, lines))));
    }
    let of_fence = |fence: &Fence| {
        let has_label = fence.lines.first().is_some_and(|first| Name::alone_in(first).is_some());
        instruction(fence.file(), &fence.lines[usize::from(has_label)..])
    };
    Ok(code.into_iter().map(of_fence).collect())
}

/// The last Gherkin feature in a reply, fenced or not.
pub fn feature_in(reply: &str) -> Option<String> {
    let lines: Vec<&str> = reply.lines().collect();
    let is_title = |line: &&str| line.trim_start().starts_with("Feature:");
    let title = lines.iter().rposition(is_title)?;
    // A doc string may be fenced like the feature itself, but is indented further.
    let margin = |line: &str| line.len() - line.trim_start().len();
    let is_end = |line: &&str| opening(line).is_some() && margin(line) <= margin(lines[title]);
    Some(text_of(&lines[title..].iter().copied().take_while(|line| !is_end(line)).collect::<Vec<_>>()))
}

/// What the last fenced block of a reply holds, or else all of the reply.
pub fn fenced_in(reply: &str) -> String {
    let lines: Vec<&str> = reply.lines().collect();
    fences(&lines).pop().map_or_else(|| text_of(&lines), |fence| text_of(&fence.lines))
}

fn replacements(lines: &[&str]) -> Result<Vec<Instruction>, String> {
    let is_marker = |line: &str, sign: char, word: &str| {
        let rest = line.trim().trim_start_matches(sign);
        (5..=9).contains(&(line.trim().len() - rest.len())) && rest.trim().eq_ignore_ascii_case(word)
    };
    let (mut found, mut file, mut rest) = (Vec::new(), None, lines);
    while let Some(start) = rest.iter().position(|line| is_marker(line, '<', "search")) {
        let mut above = rest[..start].iter().rev().filter(|line| !line.trim().is_empty()).take(3);
        file = above.find_map(|line| Name::in_line(line.trim().trim_start_matches("```"))).or(file);
        let body = &rest[start + 1..];
        let end = body.iter().position(|line| is_marker(line, '>', "replace")).ok_or(CUT_OFF)?;
        // A docstring may underline a heading with the same sign, but is indented.
        let divider = |line: &&str| is_marker(line, '=', "");
        let middle = body[..end].iter().position(|line| divider(line) && line.starts_with('='));
        let middle =
            middle.or(body[..end].iter().position(divider)).ok_or("a block has no line `=======`")?;
        if body[..end].iter().any(|line| is_marker(line, '<', "search")) {
            return Err("a block has no line `>>>>>>> REPLACE`".into());
        }
        let change = Change::Replace {
            old: text_of(&body[..middle]),
            new: text_of(&body[middle + 1..end]),
            line: None,
        };
        found.push(Instruction { file: file.clone(), change });
        rest = &body[end + 1..];
    }
    Ok(found)
}

fn fences<'r>(lines: &[&'r str]) -> Vec<Fence<'r>> {
    let (mut fences, mut above, mut lines) = (Vec::new(), "", lines.iter().copied());
    while let Some(line) = lines.next() {
        let Some((marks, info)) = opening(line) else {
            above = if line.trim().is_empty() { above } else { line };
            continue;
        };
        let margin = &line[..line.len() - line.trim_start().len()];
        let mut fence =
            Fence { info, above: std::mem::take(&mut above), lines: Vec::new(), is_closed: false };
        for line in lines.by_ref().map(|line| line.strip_prefix(margin).unwrap_or(line)) {
            fence.is_closed = line.starts_with(marks) && line.trim_end().trim_matches(['`', '~']).is_empty();
            if fence.is_closed {
                break;
            }
            fence.lines.push(line);
        }
        fences.push(fence);
    }
    fences
}

/// A fence's marks, and what follows them.
fn opening(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let info = line.trim_start_matches(['`', '~']);
    let marks = &line[..line.len() - info.len()];
    (marks.len() >= 3 && !info.contains('`')).then(|| (marks, info.trim()))
}

impl Fence<'_> {
    fn file(&self) -> Option<Name> {
        let in_info = Name::in_line(&self.info.replace([':', '='], " ")).map(Name::stated);
        in_info.or_else(|| Name::alone_in(self.lines.first()?)).or_else(|| Name::in_line(self.above))
    }
}

fn text_of(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}
