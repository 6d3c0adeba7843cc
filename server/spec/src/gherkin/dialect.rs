//! Telling keywords in any of Gherkin's languages.
//!
//! The `gherkin` crate has Cucumber's table of keywords, but keeps it private. So each line is put to it in a
//! document of its own, after keywords that earlier lines have shown.

use gherkin::{Feature, GherkinEnv, StepType};

use super::StepKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Heading {
    Feature,
    Rule,
    Background,
    Scenario,
    Examples,
}

/// The crate looks as far ahead as its longest keyword.
const FILLER: &str = "-----------------------------";
const LONGEST_KEYWORD: usize = 100;

pub(super) struct Dialect {
    language: String,
    feature: Option<String>,
    scenario: Option<String>,
    /// The keyword of the latest heading that steps can follow.
    holder: String,
}

impl Dialect {
    pub fn new(language: &str) -> Option<Self> {
        let dialect =
            Self { language: language.into(), feature: None, scenario: None, holder: String::new() };
        gherkin::is_language_supported(language).then_some(dialect)
    }

    /// With the name after the colon. `leader` is the keyword of a step before it.
    pub fn heading<'l>(&mut self, line: &'l str, leader: Option<&str>) -> Option<(Heading, &'l str)> {
        let (keyword, name) = line.split_once(':').filter(|(keyword, _)| keyword.len() <= LONGEST_KEYWORD)?;
        let line = format!("{keyword}: {FILLER}\n");
        let Some(feature) = &self.feature else {
            self.parse(&line)?;
            self.feature = Some(line);
            return Some((Heading::Feature, name.trim()));
        };
        let below = self.parse(&format!("{feature}{line}"));
        let heading = match below {
            Some(found) if found.background.is_some() => Heading::Background,
            Some(found) if !found.scenarios.is_empty() => Heading::Scenario,
            Some(found) if !found.rules.is_empty() => Heading::Rule,
            _ if line == *feature => Heading::Feature,
            _ => {
                // With no step before it, the crate would take the line for a description.
                let step = leader.unwrap_or("* ");
                let found =
                    self.parse(&format!("{feature}{}{step}{FILLER}\n{line}", self.scenario.as_ref()?))?;
                found.scenarios.first()?.examples.first().map(|_| Heading::Examples)?
            }
        };
        if heading == Heading::Scenario {
            self.scenario = Some(line.clone());
        }
        if matches!(heading, Heading::Scenario | Heading::Background) {
            self.holder = line;
        }
        Some((heading, name.trim()))
    }

    /// The step's keyword and kind. `And` has the kind of the step before it, whose own keyword is `leader`.
    pub fn step(&self, line: &str, leader: Option<&str>) -> Option<(String, StepKind)> {
        let start: String = line.chars().take(FILLER.len() + 1).collect();
        let before = leader.map_or(String::new(), |keyword| format!("{keyword}{FILLER}\n"));
        let found =
            self.parse(&format!("{}{}{before}{start}{FILLER}\n", self.feature.as_ref()?, self.holder))?;
        let steps =
            found.background.map(|it| it.steps).or(found.scenarios.into_iter().next().map(|it| it.steps))?;
        let step = steps.get(usize::from(leader.is_some()))?;
        let kind = match if step.keyword.trim() == "*" { steps[0].ty } else { step.ty } {
            StepType::Given => StepKind::Given,
            StepType::When => StepKind::When,
            StepType::Then => StepKind::Then,
        };
        line.starts_with(&step.keyword).then(|| (step.keyword.clone(), kind))
    }

    fn parse(&self, text: &str) -> Option<Feature> {
        Feature::parse(text, GherkinEnv::new(&self.language).ok()?).ok()
    }
}
