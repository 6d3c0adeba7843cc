//! Writing scenarios as Gherkin that reads back as the very same steps.

use std::fmt::Write;

use regreen_core::{Action, Verb};

use crate::gherkin::StepKind;
use crate::spec::{FORMAT, FORMAT_COMMENT, TEST_COMMENT};
use crate::{Role, steps};

/// From this many like scenarios on, they become an outline.
const OUTLINE_ROWS: usize = 3;
const WIDEST_PADDED: usize = 60;
const WIDTH: usize = 100;

pub struct Draft<'d> {
    pub name: &'d str,
    /// Each is a paragraph.
    pub description: &'d [String],
    pub tests: &'d [String],
    /// Each with its name. [`can_write`] must hold for its actions.
    pub scenarios: Vec<(&'d str, Role, &'d [Action])>,
}

pub fn can_write(actions: &[Action]) -> bool {
    actions.iter().all(|Action { verb, code }| match code.contains('\n') {
        _ if code.contains('\r') || (code.trim().is_empty() && *verb != Verb::RaisesNothing) => false,
        true => fence_for(code).is_some(),
        false => code.trim() == code,
    })
}

impl Draft<'_> {
    /// The text, and the scenarios' positions in the order in which it has them.
    pub fn write(&self) -> (String, Vec<usize>) {
        self.write_with_generated(self.scenarios.len())
    }

    /// The scenarios from this position on are tagged as generated, and share no outline with the others.
    pub fn write_with_generated(&self, first_generated: usize) -> (String, Vec<usize>) {
        let mut text = format!("Feature: {}\n", one_line(self.name));
        self.description.iter().for_each(|paragraph| text += &wrapped(paragraph));
        let _ = writeln!(text, "\n  # {FORMAT_COMMENT} {FORMAT}");
        self.tests.iter().for_each(|test| text += &format!("  # {TEST_COMMENT} {}\n", one_line(test)));
        let shared = self.shared_steps();
        if !shared.is_empty() {
            text += &format!("\n  Background:\n{}", written(shared));
        }
        let own = |position: usize| &self.scenarios[position].2[shared.len()..];
        let mut order = Vec::new();
        for (first, (name, role, _)) in self.scenarios.iter().enumerate() {
            if order.contains(&first) {
                continue;
            }
            let is_alike = |other: &usize| {
                let (_, other_role, _) = &self.scenarios[*other];
                !order.contains(other)
                    && role == other_role
                    && (first < first_generated) == (*other < first_generated)
                    && fit_one_outline(own(first), own(*other))
            };
            let rows: Vec<usize> = (first..self.scenarios.len()).filter(is_alike).collect();
            let origin = if first < first_generated { "" } else { " @generated" };
            text += &format!("\n  @{}{origin}\n", role.name());
            match outline(&rows.iter().map(|row| own(*row)).collect::<Vec<_>>()) {
                Some((title, body)) => {
                    text += &format!("  Scenario Outline: {title}\n{body}");
                    order.extend(rows);
                }
                None => {
                    text += &format!("  Scenario: {}\n{}", one_line(name), written(own(first)));
                    order.push(first);
                }
            }
        }
        let language = crate::spec::language_name(self.tests);
        for fence in ["\"\"\"", "```"] {
            text = text.replace(&format!("\n      {fence}python\n"), &format!("\n      {fence}{language}\n"));
        }
        (text, order)
    }

    /// The `Given` steps with which every scenario begins.
    fn shared_steps(&self) -> &[Action] {
        let Some((_, _, first)) = self.scenarios.first() else { return &[] };
        let is_shared = |(at, action): &(usize, &Action)| {
            steps::kind_of(action.verb) == StepKind::Given
                && self.scenarios.iter().all(|(_, _, actions)| actions.get(*at) == Some(action))
        };
        &first[..first.iter().enumerate().take_while(is_shared).count()]
    }
}

fn written(actions: &[Action]) -> String {
    let mut text = String::new();
    for (position, Action { verb, code }) in actions.iter().enumerate() {
        let kind = steps::kind_of(*verb);
        let continues = position > 0 && steps::kind_of(actions[position - 1].verb) == kind;
        let keyword = match continues {
            true if *verb == Verb::Not => "But".into(),
            true => "And".into(),
            false => format!("{kind:?}"),
        };
        match fence_for(code).filter(|_| code.contains('\n')) {
            Some((fence, escaped)) => {
                let indented =
                    |line: &str| if line.is_empty() { "\n".into() } else { format!("      {line}\n") };
                let body: String = code.replace(fence, escaped).split('\n').map(indented).collect();
                let words = steps::above_a_doc_string(*verb);
                text += &format!("    {keyword} {words}\n      {fence}python\n{body}      {fence}\n");
            }
            None => text += &format!("    {keyword} {}\n", steps::inline(*verb, code)),
        }
    }
    text
}

/// Gherkin has no way to write a fence's own escape inside it.
fn fence_for(code: &str) -> Option<(&'static str, &'static str)> {
    let fences = [("\"\"\"", r#"\"\"\""#), ("```", r"\`\`\`")];
    let survives =
        |(fence, escaped): &(&str, &str)| code.replace(fence, escaped).replace(escaped, fence) == code;
    fences
        .into_iter()
        .find(|(fence, escaped)| !code.contains(fence) && !code.contains(escaped))
        .or(fences.into_iter().find(survives))
}

/// They differ only in their calls and expectations, each of which fits in a cell.
fn fit_one_outline(a: &[Action], b: &[Action]) -> bool {
    let fits = |code: &str| !code.contains(['\n', '`']);
    let is_alike = |(a, b): (&Action, &Action)| {
        a == b
            || (a.verb == b.verb
                && steps::kind_of(a.verb) != StepKind::Given
                && fits(&a.code)
                && fits(&b.code))
    };
    a.len() == b.len() && a.iter().zip(b).all(is_alike)
}

/// Its title and the rest of it. `None` for too few rows, or where some code looks like a placeholder.
fn outline(rows: &[&[Action]]) -> Option<(String, String)> {
    let mut template = rows.first().filter(|_| rows.len() >= OUTLINE_ROWS)?.to_vec();
    let mut columns: Vec<Vec<String>> = Vec::new();
    for (at, action) in template.iter_mut().enumerate() {
        let codes: Vec<&str> = rows.iter().map(|row| row[at].code.as_str()).collect();
        if codes.iter().all(|code| *code == codes[0]) {
            continue;
        }
        let (before, after) = if action.verb == Verb::When { frame(&codes) } else { ("", "") };
        let mut name = match action.verb {
            Verb::When if before.is_empty() => "call",
            Verb::When => "arguments",
            Verb::Returns => "expected",
            Verb::Raises => "error",
            _ => "condition",
        }
        .to_owned();
        if columns.iter().any(|column| column[0] == name) {
            name += &at.to_string();
        }
        action.code = format!("{before}<{name}>{after}");
        let cells = codes.iter().map(|code| code[before.len()..code.len() - after.len()].to_owned());
        columns.push([name].into_iter().chain(cells).collect());
    }
    let looks_like_one = |code: &str| columns.iter().any(|column| code.contains(&format!("<{}>", column[0])));
    if columns.is_empty() || rows.iter().copied().flatten().any(|action| looks_like_one(&action.code)) {
        return None;
    }
    let mut text = written(&template) + "\n    Examples:\n";
    for row in 0..=rows.len() {
        let escaped = |cell: &String| cell.replace('\\', r"\\").replace('|', r"\|");
        let cell = |column: &Vec<String>| {
            let width = column
                .iter()
                .map(|cell| escaped(cell).chars().count())
                .filter(|width| *width <= WIDEST_PADDED)
                .max();
            format!(" {:width$} |", escaped(&column[row]), width = width.unwrap_or_default())
        };
        text += &format!("      |{}\n", columns.iter().map(cell).collect::<String>());
    }
    Some((title(&template, usize::MAX), text))
}

/// What all the calls have around their arguments, such as `total(` and `)`.
fn frame<'c>(calls: &[&'c str]) -> (&'c str, &'c str) {
    let opens = calls[0].match_indices('(').map(|(at, _)| &calls[0][..=at]);
    let is_a_callee = |before: &&str| before.chars().all(|c| c.is_alphanumeric() || "_.(".contains(c));
    let frames = opens.take_while(is_a_callee).filter_map(|before| {
        Some((before, calls[0].get(calls[0].len().checked_sub(before.matches('(').count())?..)?))
    });
    let fits = |(before, after): &(&str, &str)| {
        let inner = |call: &'c str| call.strip_prefix(before)?.strip_suffix(after);
        after.chars().all(|c| c == ')')
            && calls.iter().all(|call| inner(call).is_some_and(|it| it.trim() == it))
    };
    frames.filter(fits).last().unwrap_or_default()
}

/// A scenario's call and expectation in words, each cut to `most` characters.
pub fn title(actions: &[Action], most: usize) -> String {
    let short = |code: &str| {
        let line = code.lines().next().unwrap_or_default();
        if code.chars().count() <= most && line == code {
            return code.to_owned();
        }
        regreen_core::secrets::shortened(line, most - 1) + "…"
    };
    let first =
        actions.iter().position(|action| steps::kind_of(action.verb) == StepKind::Then).unwrap_or_default();
    let call =
        actions[..first].last().filter(|action| action.verb == Verb::When).map(|action| short(&action.code));
    let (verb, code) = (actions[first].verb, short(&actions[first].code));
    match (call, verb) {
        (None, _) => format!("{code} holds"),
        (Some(call), Verb::Returns) => format!("{call} returns {code}"),
        (Some(call), Verb::Raises) => format!("{call} raises {code}"),
        (Some(call), Verb::Not) => format!("{call} does not return {code}"),
        (Some(call), Verb::RaisesNothing) => format!("{call} raises nothing"),
        (Some(call), _) if code == "result" => format!("{call} is true"),
        (Some(call), _) if code == "not result" => format!("{call} is false"),
        (Some(call), _) => format!("After {call}, {code}"),
    }
}

fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || "\u{2028}\u{2029}".contains(c), " ").trim().to_owned()
}

/// Breaks only before a word in small letters, so that no line can begin with a keyword, a tag or a comment.
fn wrapped(paragraph: &str) -> String {
    let (mut text, mut width, mut is_code) = (" ".to_owned(), 1, false);
    for word in one_line(paragraph).split(' ') {
        let length = word.chars().count() + 1;
        if width + length > WIDTH && !is_code && word.starts_with(|c: char| c.is_ascii_lowercase()) {
            (text, width) = (text + "\n ", 1);
        }
        is_code ^= word.matches('`').count() % 2 == 1;
        (text, width) = (text + " " + word, width + length);
    }
    text + "\n"
}
