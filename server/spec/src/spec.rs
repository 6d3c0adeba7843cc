//! A feature whose steps regreen can run.

use regreen_core::{Action, Error, Verb};
use regreen_syntax::Grammar;
use serde::{Deserialize, Serialize};

use crate::gherkin::{Definition, Instance, Problem, StepKind, parse, with_usual_headings};
use crate::steps;

pub(crate) const FORMAT: u32 = 1;
pub(crate) const FORMAT_COMMENT: &str = "regreen-spec:";
pub(crate) const TEST_COMMENT: &str = "test:";
const MOST_SCENARIOS: usize = 500;

#[derive(Clone, Debug)]
pub struct Spec {
    pub name: String,
    /// The prose below its title.
    pub description: String,
    /// The ids of the tests that it was inferred from.
    pub tests: Vec<String>,
    /// An outline is here once for each row.
    pub scenarios: Vec<Scenario>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scenario {
    pub name: String,
    pub line: u32,
    pub role: Option<Role>,
    /// Those of the background first.
    pub actions: Vec<Action>,
    /// Of each action.
    pub lines: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// It fails on the bug.
    Reproduces,
    /// It passes, and must go on passing.
    Preserves,
}

pub fn is_feature(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("feature"))
}

/// That of these tests, as a doc string's media type.
pub(crate) fn language_name(tests: &[String]) -> &'static str {
    match tests.iter().find_map(|it| Grammar::of(it.split("::").next()?)) {
        None | Some(Grammar::Python) => "python",
        Some(Grammar::Go) => "go",
        Some(Grammar::Rust) => "rust",
        Some(Grammar::Java) => "java",
        Some(Grammar::JavaScript) => "javascript",
        Some(_) => "typescript",
    }
}

/// Whether a feature says that it is one of regreen's.
pub fn is_marked(text: &str) -> bool {
    text.lines()
        .any(|line| line.trim().strip_prefix('#').is_some_and(|it| it.trim().starts_with(FORMAT_COMMENT)))
}

impl Spec {
    /// Fails with every problem that it finds, in the order of their lines.
    pub fn parse(text: &str) -> Result<Self, Vec<Problem>> {
        // To Cucumber a line such as `rule: …` is prose, so it is a heading only where the text needs that.
        Self::as_written(text).or_else(|problems| match with_usual_headings(text) {
            usual if usual == text => Err(problems),
            usual => Self::as_written(&usual),
        })
    }

    fn as_written(text: &str) -> Result<Self, Vec<Problem>> {
        let feature = parse(text).map_err(|problem| vec![problem])?;
        let noted = |key: &'static str| {
            feature
                .comments
                .iter()
                .filter_map(move |(line, text)| Some((*line, text.strip_prefix(key)?.trim())))
        };
        if let Some((line, format)) = noted(FORMAT_COMMENT).find(|(_, format)| format.parse() != Ok(FORMAT)) {
            let message =
                format!("This spec is in format {format}, and this regreen reads {FORMAT}. Upgrade regreen.");
            return Err(vec![Problem::new(line, message)]);
        }
        let rows = |it: &Definition| it.examples.iter().map(|rows| rows.table.len()).sum::<usize>().max(1);
        if feature.scenarios.iter().map(rows).sum::<usize>() > MOST_SCENARIOS {
            let message = format!("A feature may have {MOST_SCENARIOS} scenarios and rows. Split it.");
            return Err(vec![Problem::new(1, message)]);
        }
        let mut problems: Vec<Problem> = feature.prose.iter().filter_map(mistaken_for_prose).collect();
        let mut scenarios = Vec::new();
        for definition in &feature.scenarios {
            let instances = definition.instances();
            if instances.is_empty() {
                problems.push(Problem::new(
                    definition.lines[1],
                    "This outline has no rows. Add one to its examples.",
                ));
            }
            for instance in instances {
                match Scenario::of(instance) {
                    Ok(scenario) => scenarios.push(scenario),
                    Err(found) => problems.extend(found),
                }
            }
        }
        if feature.scenarios.is_empty() && problems.is_empty() {
            problems.push(Problem::new(1, "This feature has no scenario. Add one, or remove the file."));
        }
        problems.sort_by_key(|problem| problem.line);
        problems.dedup_by_key(|problem| problem.line);
        let tests = noted(TEST_COMMENT).map(|(_, test)| test.to_owned()).collect();
        let first = feature.scenarios.first().map_or(0, |first| first.lines[0]);
        let prose = feature.prose.iter().filter(|(line, _, is_above_steps)| *line < first && !is_above_steps);
        let description = prose.map(|(_, text, _)| text.as_str()).collect::<Vec<_>>().join(" ");
        if problems.is_empty() {
            Ok(Self { name: feature.name, description, tests, scenarios })
        } else {
            Err(problems)
        }
    }

    /// The same, with the first problem as the error.
    pub fn read(text: &str, file: &str) -> Result<Self, Error> {
        Self::parse(text).map_err(|problems| problems[0].in_file(file))
    }

    /// Whether it names a test in a language other than Python.
    pub fn is_in_braces(&self) -> bool {
        language_name(&self.tests) != "python"
    }

    /// Steps whose code does not look like Python. Only the project's own interpreter can tell for sure.
    pub fn doubts(&self) -> Vec<Problem> {
        let steps = self
            .scenarios
            .iter()
            .filter(|_| !self.is_in_braces())
            .flat_map(|scenario| scenario.actions.iter().zip(&scenario.lines));
        let is_code =
            |verb: Verb| !matches!(verb, Verb::SetUp | Verb::Fixtures | Verb::RaisesNothing | Verb::Only);
        let mut lines: Vec<u32> = steps
            .filter(|(action, _)| is_code(action.verb) && Grammar::Python.has_errors(&action.code))
            .map(|(_, line)| *line)
            .collect();
        lines.sort_unstable();
        lines.dedup();
        lines.into_iter().map(|line| Problem::new(line, "This step's code is not valid Python.")).collect()
    }
}

/// Cucumber takes a misspelt first step for a description, and so all that follows a misspelt heading.
fn mistaken_for_prose((line, text, is_above_steps): &(u32, String, bool)) -> Option<Problem> {
    let (words, _) = text.split_once('`').filter(|_| text.ends_with('`') || text.ends_with("` holds"))?;
    let message = match words.trim() {
        "When I call" | "Then it returns" | "Then it raises" | "Then" if !is_above_steps => {
            "This step is in no scenario, so it would never run. Check the `Scenario:` line above it."
        }
        words if *is_above_steps && (!words.contains(' ') || words.ends_with("I call")) => {
            "This reads as a description, so it would never run. Begin a step with `Given`, `When` or `Then` and a plain space."
        }
        _ => return None,
    };
    Some(Problem::new(*line, message))
}

impl Problem {
    pub fn in_file(&self, file: &str) -> Error {
        Error::Spec { file: file.into(), line: self.line, problem: self.message.clone() }
    }
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reproduces => "reproduces",
            Self::Preserves => "preserves",
        }
    }
}

impl Scenario {
    fn of(instance: Instance) -> Result<Self, Vec<Problem>> {
        let (mut actions, mut problems) = (Vec::<Action>::new(), Vec::new());
        for step in &instance.steps {
            let is_after = |verb: Verb| actions.iter().any(|action| action.verb == verb);
            let action = steps::read(step).and_then(|action| match action.verb {
                _ if !problems.is_empty() => Ok(action),
                Verb::Raises | Verb::RaisesNothing
                    if actions.last().is_none_or(|last| last.verb != Verb::When) =>
                {
                    Err("This step must come straight after a `When` step.".into())
                }
                Verb::Returns if !is_after(Verb::When) => {
                    Err("Nothing was called. Put a `When` step before this one.".into())
                }
                Verb::Only
                    if !actions
                        .iter()
                        .rev()
                        .take_while(|it| it.verb != Verb::When)
                        .any(|it| it.verb == Verb::Returns) =>
                {
                    Err("This step narrows a comparison. Put an `it returns` step before it.".into())
                }
                Verb::SetUp if is_after(Verb::SetUp) => {
                    Err("A scenario takes the set-up of one test. Remove this step.".into())
                }
                _ => Ok(action),
            });
            match action {
                Ok(action) => actions.push(action),
                Err(message) => problems.push(Problem::new(step.line, message)),
            }
        }
        let has = |role: Role| instance.tags.iter().any(|tag| tag.eq_ignore_ascii_case(role.name()));
        if has(Role::Reproduces) && has(Role::Preserves) {
            problems.push(Problem::new(
                instance.line,
                "A scenario reproduces or preserves. Remove one of the tags.",
            ));
        }
        if problems.is_empty() && !instance.steps.iter().any(|step| step.kind == StepKind::Then) {
            problems.push(Problem::new(instance.line, "This scenario checks nothing. Add a `Then` step."));
        }
        let role = [Role::Reproduces, Role::Preserves].into_iter().find(|role| has(*role));
        let lines = instance.steps.iter().map(|step| step.line).collect();
        let scenario = Self { name: instance.name, line: instance.line, role, actions, lines };
        if problems.is_empty() { Ok(scenario) } else { Err(problems) }
    }

    /// The file of the test whose set-up it takes.
    pub fn set_up_file(&self) -> Option<&str> {
        self.actions.iter().find(|action| action.verb == Verb::SetUp)?.code.split("::").next()
    }
}
