//! From lines to a feature.

use super::dialect::{Dialect, Heading};
use super::{Definition, Examples, Feature, Problem, Step, Table};

const LARGEST: usize = 1 << 20;
const MOST_LINES: usize = 10_000;
const FENCES: [(&str, &str); 2] = [("\"\"\"", r#"\"\"\""#), ("```", r"\`\`\`")];

const HEADINGS: [&str; 6] = ["Feature", "Rule", "Background", "Scenario", "Scenario Outline", "Examples"];

type Lines<'t> = dyn Iterator<Item = (u32, &'t str)> + 't;

pub(crate) fn parse(text: &str) -> Result<Feature, Problem> {
    if text.len() > LARGEST || text.lines().count() > MOST_LINES {
        return Err(Problem::new(1, format!("A feature may have 1 MB and {MOST_LINES} lines. Split it.")));
    }
    if text.contains('\r') && !text.contains('\n') {
        return Err(Problem::new(1, "Its lines end in CR alone. Save it with LF or CRLF."));
    }
    let mut parser = Parser::new();
    let mut lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    while let Some((number, line)) = lines.next() {
        parser.read(number, line, &mut lines).map_err(|message| Problem::new(number, message))?;
    }
    match (parser.tags, parser.within) {
        (Some((line, _)), _) => {
            Err(Problem::new(line, "These tags belong to nothing. Put a scenario after them."))
        }
        (_, None) => Err(Problem::new(1, "There is no feature here. Begin with `Feature: A name`.")),
        _ => Ok(parser.feature),
    }
}

/// The text with each English heading in the letter case that Cucumber wants.
pub fn with_usual_headings(text: &str) -> String {
    let (mut usual, mut fence) = (String::new(), None);
    for line in text.split_inclusive('\n') {
        let own = line.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let keyword = own.split_once(':').filter(|_| fence.is_none()).map_or("", |(keyword, _)| keyword);
        match HEADINGS.iter().find(|heading| heading.eq_ignore_ascii_case(keyword)) {
            Some(heading) => usual += &line.replacen(keyword, heading, 1),
            None => usual += line,
        }
        let marks = FENCES.iter().map(|(marks, _)| *marks).find(|marks| own.starts_with(marks));
        fence = if fence.is_some() { fence.filter(|_| marks != fence) } else { marks };
    }
    usual
}

struct Parser {
    dialect: Dialect,
    feature: Feature,
    /// The latest heading.
    within: Option<Heading>,
    /// Nothing but prose has followed that heading.
    is_in_description: bool,
    /// Those that wait for their heading, and their first line.
    tags: Option<(u32, Vec<String>)>,
    /// The feature's tags and background, and then the rule's.
    outer: Vec<(Vec<String>, Vec<Step>)>,
    /// The keyword that an `And` would continue.
    leader: Option<String>,
}

impl Parser {
    fn new() -> Self {
        let dialect = Dialect::new("en").expect("Gherkin speaks English");
        let (feature, within, is_in_description, tags, outer, leader) = Default::default();
        Self { dialect, feature, within, is_in_description, tags, outer, leader }
    }

    fn read(&mut self, number: u32, whole: &str, rest: &mut Lines) -> Result<(), String> {
        let line = whole.trim();
        if line.is_empty() {
            return Ok(());
        }
        if let Some(comment) = line.strip_prefix('#') {
            return self.comment(number, comment.trim());
        }
        if ["<<<<<<< ", ">>>>>>> "].iter().any(|marker| whole.starts_with(marker)) {
            return Err("This is a merge conflict's marker. Resolve the conflict.".into());
        }
        if line.starts_with('@') {
            self.tags.get_or_insert((number, Vec::new())).1.extend(tags(line)?);
            return Ok(());
        }
        let mut last = number;
        if let Some((heading, name)) = self.dialect.heading(line, self.leader.as_deref()) {
            self.heading(number, heading, name)?;
        } else if self.within.is_none() {
            return Err("Expected `Feature: A name`. Before it, only comments and tags may stand.".into());
        } else if self.tags.is_some() {
            return Err("Expected a heading such as `Scenario:` after the tags.".into());
        } else {
            last = self.body(number, whole, rest)?;
        }
        if let (Some(Heading::Scenario | Heading::Examples), Some(scenario)) =
            (self.within, self.feature.scenarios.last_mut())
        {
            scenario.lines[2] = last;
        }
        Ok(())
    }

    fn comment(&mut self, number: u32, comment: &str) -> Result<(), String> {
        let language = comment.strip_prefix("language").and_then(|rest| rest.trim_start().strip_prefix(':'));
        let is_a_name = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c))
        };
        if let Some(name) =
            language.map(str::trim).filter(is_a_name).filter(|_| self.within.is_none() && self.tags.is_none())
        {
            self.dialect = Dialect::new(name).ok_or_else(|| {
                format!("Gherkin has no language `{name}`. Use a code such as `en` or `fr`.")
            })?;
        }
        self.feature.comments.push((number, comment.to_owned()));
        Ok(())
    }

    fn heading(&mut self, number: u32, heading: Heading, name: &str) -> Result<(), String> {
        let (first, tags) = self.tags.take().unwrap_or((number, Vec::new()));
        match (heading, self.within) {
            (Heading::Feature, None) => {
                (self.feature.name, self.outer) = (name.into(), vec![(tags, Vec::new())])
            }
            (Heading::Feature, _) => return Err("A file holds one feature. Move this one to its own.".into()),
            (Heading::Rule, _) => drop(self.outer.splice(1.., [(tags, Vec::new())])),
            (Heading::Background, Some(Heading::Feature | Heading::Rule)) if tags.is_empty() => {}
            (Heading::Background, _) => {
                return Err("A background has no tags, and comes once, before the scenarios. Move it.".into());
            }
            (Heading::Scenario, _) => self.feature.scenarios.push(Definition {
                name: name.into(),
                lines: [first, number, number],
                tags: self.outer.iter().flat_map(|(tags, _)| tags).cloned().chain(tags).collect(),
                background: self.outer.iter().flat_map(|(_, steps)| steps).cloned().collect(),
                ..Definition::default()
            }),
            (Heading::Examples, Some(Heading::Scenario | Heading::Examples)) => {
                let scenario = self.feature.scenarios.last_mut().expect("a scenario has begun");
                scenario.examples.push(Examples { tags, table: Table::new() })
            }
            (Heading::Examples, _) => {
                return Err("Examples belong below a scenario outline. Move them.".into());
            }
        }
        (self.within, self.is_in_description) = (Some(heading), true);
        self.leader = self.leader.take().filter(|_| heading == Heading::Examples);
        Ok(())
    }

    /// A step, a row, a doc string or prose. Gives its last line.
    fn body(&mut self, number: u32, whole: &str, rest: &mut Lines) -> Result<u32, String> {
        let line = whole.trim();
        let scenario = self.feature.scenarios.last_mut();
        let (steps, examples) = match self.within {
            Some(Heading::Background) => (self.outer.last_mut().map(|(_, steps)| steps), None),
            Some(Heading::Scenario) => (scenario.map(|scenario| &mut scenario.steps), None),
            Some(Heading::Examples) => (None, scenario.and_then(|scenario| scenario.examples.last_mut())),
            _ => (None, None),
        };
        let was_in_description = std::mem::take(&mut self.is_in_description);
        if let Some(examples) = examples.filter(|_| line.starts_with('|')) {
            return add_row(&mut examples.table, number, line);
        }
        if let Some(steps) = steps {
            if let Some((keyword, kind)) = self.dialect.step(whole.trim_start(), self.leader.as_deref()) {
                let text = whole.trim_start()[keyword.len()..].trim().to_owned();
                if steps.last().is_none_or(|last| last.kind != kind) {
                    self.leader = Some(keyword);
                }
                steps.push(Step { line: number, kind, text, doc_string: None, table: Table::new() });
                return Ok(number);
            }
            match (steps.last_mut(), FENCES.iter().find(|(fence, _)| line.starts_with(fence))) {
                (Some(step), _) if line.starts_with('|') => return add_row(&mut step.table, number, line),
                (Some(step), Some(fence)) if step.doc_string.is_none() => {
                    let (text, last) = doc_string(whole, *fence, rest)?;
                    step.doc_string = Some(text);
                    return Ok(last);
                }
                _ => {}
            }
        }
        if !was_in_description {
            return Err("Expected a step, a table row or a heading. Begin a step with `Given`, `When`, `Then` or `And`, and a comment with `#`.".into());
        }
        self.is_in_description = true;
        let is_above_steps = matches!(self.within, Some(Heading::Background | Heading::Scenario));
        self.feature.prose.push((number, line.to_owned(), is_above_steps));
        Ok(number)
    }
}

fn tags(line: &str) -> Result<Vec<String>, String> {
    let is_comment = |at: &usize| line[..*at].ends_with(char::is_whitespace);
    let end = line.match_indices('#').map(|(at, _)| at).find(is_comment).unwrap_or(line.len());
    let tag = |tag: &str| match tag.trim() {
        tag if tag.contains(char::is_whitespace) => {
            Err(format!("The tag `@{tag}` holds a space. Remove it."))
        }
        tag => Ok(tag.to_owned()),
    };
    line[..end].split('@').skip(1).map(tag).collect()
}

fn add_row(table: &mut Table, number: u32, line: &str) -> Result<u32, String> {
    let (mut cells, mut cell, mut characters) = (Vec::new(), String::new(), line.chars().skip(1));
    while let Some(character) = characters.next() {
        match character {
            '|' => cells.push(
                std::mem::take(&mut cell).trim_matches(|c: char| c.is_whitespace() && c != '\n').into(),
            ),
            '\\' => match characters.next() {
                Some('n') => cell.push('\n'),
                Some(escaped @ ('|' | '\\')) => cell.push(escaped),
                other => cell.extend(['\\'].into_iter().chain(other)),
            },
            other => cell.push(other),
        }
    }
    if let Some((_, first)) = table.first().filter(|(_, first)| first.len() != cells.len()) {
        return Err(format!(
            "The table is ragged: this row has {} cells, and the first has {}. End each cell with `|`, and write a pipe inside one as `\\|`.",
            cells.len(),
            first.len()
        ));
    }
    table.push((number, cells));
    Ok(number)
}

/// The text, and the line of the closing fence. Each line loses as much indentation as the opening fence has.
fn doc_string(
    opening: &str,
    (fence, escaped): (&str, &str),
    rest: &mut Lines,
) -> Result<(String, u32), String> {
    let indent = opening.chars().take_while(|c| c.is_whitespace()).count();
    let mut lines = Vec::new();
    for (number, line) in rest {
        if line.trim_start().starts_with(fence) {
            return Ok((lines.join("\n"), number));
        }
        let margin = line.chars().take(indent).take_while(|c| c.is_whitespace()).map(char::len_utf8).sum();
        lines.push(line[margin..].replace(escaped, fence));
    }
    Err(format!("This doc string never ends. Close it with {fence} on a line of its own."))
}
