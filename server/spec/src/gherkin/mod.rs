//! Gherkin as Cucumber reads it.
//!
//! The grammar is our own, because the `gherkin` crate departs from Cucumber where it would lose a scenario or
//! change its code: it cuts long table rows short, and keeps a doc string's media type and escapes.

mod dialect;
mod parse;

use regreen_syntax::TestItem;

pub(crate) use parse::parse;
pub use parse::with_usual_headings;

/// What is wrong with a feature, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub line: u32,
    pub message: String,
}

#[derive(Debug, Default)]
pub(crate) struct Feature {
    pub name: String,
    /// The lines of every description, with their numbers, and whether a step could stand there.
    pub prose: Vec<(u32, String, bool)>,
    /// Each without its `#`.
    pub comments: Vec<(u32, String)>,
    pub scenarios: Vec<Definition>,
}

/// A scenario or an outline.
#[derive(Debug, Default)]
pub(crate) struct Definition {
    pub name: String,
    /// Of its first tag, of its heading, and its last.
    pub lines: [u32; 3],
    /// Those of its feature and its rule too.
    pub tags: Vec<String>,
    pub background: Vec<Step>,
    pub steps: Vec<Step>,
    pub examples: Vec<Examples>,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub line: u32,
    pub kind: StepKind,
    pub text: String,
    pub doc_string: Option<String>,
    pub table: Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StepKind {
    Given,
    When,
    Then,
}

#[derive(Debug)]
pub(crate) struct Examples {
    pub tags: Vec<String>,
    pub table: Table,
}

/// Each row with its line.
pub(crate) type Table = Vec<(u32, Vec<String>)>;

/// A scenario, or one row of an outline, with its background.
pub(crate) struct Instance {
    pub name: String,
    pub line: u32,
    pub tags: Vec<String>,
    pub steps: Vec<Step>,
}

impl Problem {
    pub fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

impl Definition {
    pub fn instances(&self) -> Vec<Instance> {
        let instance = |line: u32, tags: &[String], columns: &[String], cells: &[String]| {
            let fill = |text: &str| {
                let pairs = columns.iter().zip(cells);
                pairs.fold(text.to_owned(), |text, (column, cell)| text.replace(&format!("<{column}>"), cell))
            };
            let steps = self.steps.iter().map(|step| Step {
                text: fill(&step.text),
                doc_string: step.doc_string.as_deref().map(fill),
                ..step.clone()
            });
            let steps = self.background.iter().cloned().chain(steps).collect();
            let name = match fill(&self.name) {
                name if name == self.name && !cells.is_empty() => format!("{name} [{}]", cells.join(", ")),
                name => name,
            };
            Instance { name, line, tags: [&self.tags[..], tags].concat(), steps }
        };
        if self.examples.is_empty() {
            return vec![instance(self.lines[1], &[], &[], &[])];
        }
        let rows = self.examples.iter().flat_map(|Examples { tags, table }| {
            table.iter().skip(1).map(move |(line, cells)| (*line, tags, &table[0].1, cells))
        });
        rows.map(|(line, tags, columns, cells)| instance(line, tags, columns, cells)).collect()
    }
}

/// The scenarios of anyone's feature, as tests that are known by their names.
pub fn scenarios_in(text: &str) -> Result<Vec<TestItem>, Problem> {
    let mut starts = vec![0];
    starts.extend(text.match_indices('\n').map(|(at, _)| at + 1).chain([text.len()]));
    let item = |scenario: Definition| {
        let [first, heading, last] = scenario.lines;
        let start = starts[heading as usize - 1];
        let line = text[start..starts[heading as usize]].trim_end();
        TestItem {
            name_range: start + line.len() - line.trim_start().len()..start + line.len(),
            range: starts[first as usize - 1]..starts[last as usize],
            lines: first..=last,
            name_line: heading,
            is_group: false,
            is_parametrised: !scenario.examples.is_empty(),
            path: vec![scenario.name],
        }
    };
    Ok(parse(text)?.scenarios.into_iter().map(item).collect())
}
