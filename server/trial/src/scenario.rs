//! What regreen and a worker say to each other about specs.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Batch, Graft, Result, Worker};

/// What one step of a scenario does.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Action {
    pub verb: Verb,
    pub code: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    /// The code is a test's id.
    SetUp,
    Fixtures,
    Given,
    When,
    Returns,
    Raises,
    RaisesNothing,
    Holds,
    /// The tempting wrong result.
    Not,
    /// The fields that the results of the last call are compared on, with commas between them.
    Only,
}

/// One thing that a test or a documented example expects.
#[derive(Clone, Debug, Deserialize)]
pub struct Fact {
    pub origin: Origin,
    /// The test's id, or the name of what is documented.
    pub source: String,
    /// Of the assertion; for an example, its number.
    pub line: u32,
    /// Ways to write it as a scenario, each with more of its test's set-up than the last.
    pub forms: Vec<Vec<Action>>,
    /// The kind of error with which it fails today.
    pub failure: Option<String>,
    /// What the call gave, if that is plain data.
    pub result: Option<String>,
    /// It is where its test first fails, and nothing that it leaves out of that test could matter.
    pub can_screen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Test,
    Example,
}

/// A function or a class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    pub file: String,
    pub name: String,
}

/// A test file that is in no tree. It runs as if it stood beside a real one, after the project's own tests.
#[derive(Clone, Debug, Serialize)]
pub struct Generated {
    pub path: String,
    pub text: Arc<str>,
    pub beside: String,
    /// The ids of those to run.
    pub tests: Vec<String>,
    /// Under a toolchain these are what runs, in the file that it stands beside.
    #[serde(skip)]
    pub grafts: Arc<[Graft]>,
}

impl Generated {
    /// Each with its id here.
    pub(crate) fn grafts_to_run(&self) -> impl Iterator<Item = (&String, &Graft)> {
        self.tests.iter().filter_map(|id| Some((id, self.grafts.iter().find(|it| id.ends_with(&it.name))?)))
    }
}

#[derive(Deserialize)]
pub struct Compiled {
    pub text: Arc<str>,
    pub scenarios: Vec<CompiledScenario>,
    #[serde(skip)]
    pub grafts: Arc<[Graft]>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum CompiledScenario {
    Test {
        /// Its id, without the file.
        name: String,
        /// The line at which each step's code begins, and the step's position.
        steps: Vec<(u32, usize)>,
    },
    Refused {
        mistake: Mistake,
    },
}

#[derive(Deserialize)]
pub struct Mistake {
    pub step: usize,
    pub message: String,
}

/// A call, in a form that only the runtime reads, and what a reference gave for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answered {
    call: String,
    outcome: String,
}

/// Where a candidate departs from the reference.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Departures {
    /// Positions among the inputs.
    pub differing: Vec<usize>,
    /// The shortest of them, in words.
    pub example: String,
}

impl Worker<'_> {
    /// Each test comes with the seconds that it may take. `names` are an [`crate::Observation`]'s.
    pub fn facts(
        &mut self,
        tests: &[(&str, f64)],
        documented: &[Place],
        names: &[String],
    ) -> Result<Vec<Fact>> {
        #[derive(Deserialize)]
        struct Reply {
            facts: Vec<Fact>,
        }
        if let Some(it) = self.switched() {
            return it.facts(tests);
        }
        let seconds = tests.iter().map(|(_, seconds)| 2.0 * seconds).sum();
        let tests: Vec<_> =
            tests.iter().map(|(id, seconds)| json!({ "id": id, "seconds": seconds })).collect();
        Ok(self
            .ask::<Reply>(
                "facts",
                &json!({ "tests": tests, "documented": documented, "names": names }),
                seconds,
            )?
            .facts)
    }

    /// Turns named scenarios into one test file for the project's runner.
    pub fn compile(
        &mut self,
        title: &str,
        beside: &str,
        scenarios: &[(&str, &[Action])],
    ) -> Result<Compiled> {
        if let Some(lab) = self.switched().map(|it| it.bench.site.lab) {
            let mut grafts = Vec::new();
            let mut compile = |(_, actions): &(&str, &[Action])| match lab.graft(beside, actions) {
                Err(mistake) => CompiledScenario::Refused { mistake },
                Ok(graft) => {
                    grafts.push(graft.clone());
                    CompiledScenario::Test { name: graft.name, steps: (1..).zip(0..actions.len()).collect() }
                }
            };
            let scenarios = scenarios.iter().map(&mut compile).collect();
            return Ok(Compiled { text: "".into(), scenarios, grafts: grafts.into() });
        }
        let scenarios: Vec<_> =
            scenarios.iter().map(|(name, actions)| json!({ "name": name, "actions": actions })).collect();
        self.ask("compile", &json!({ "title": title, "scenarios": scenarios }), 0.0)
    }

    /// From now on, the worker knows these tests like the project's own.
    pub fn load(&mut self, generated: &[Generated]) -> Result<()> {
        if let Some(it) = self.switched() {
            it.load(generated);
            return Ok(());
        }
        self.ask::<serde::de::IgnoredAny>("load", &json!({ "generated": generated }), 0.0).map(drop)
    }

    /// Varies the calls that the tests make to the functions, and gives what this worker's code answers.
    pub fn consult(&mut self, tests: &[String], functions: &[Place], seconds: f64) -> Result<Vec<Answered>> {
        #[derive(Deserialize)]
        struct Reply {
            inputs: Vec<Answered>,
        }
        if self.switched().is_some() {
            return Ok(Vec::new());
        }
        let request = json!({ "tests": tests, "functions": functions, "seconds": seconds });
        Ok(self.ask::<Reply>("consult", &request, seconds)?.inputs)
    }

    /// `None` for a candidate that could not be run on the inputs.
    pub fn compare(&mut self, batch: &Batch, inputs: &[Answered]) -> Result<Vec<Option<Departures>>> {
        #[derive(Deserialize)]
        struct Reply {
            candidates: Vec<Option<Departures>>,
        }
        let request = json!({ "units": batch.units, "candidates": batch.candidates, "inputs": inputs });
        Ok(self.ask::<Reply>("compare", &request, 2.0 * batch.candidates.len() as f64)?.candidates)
    }
}
