//! What regreen and a worker say to each other about specs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use regreen_core::{Action, InlineTest, folder_of, path_in};
use serde::{Deserialize, Serialize};

/// Scenarios that are to become one file of tests.
pub struct Scenarios<'s> {
    pub title: &'s str,
    /// The project's files of tests that they need. They run as if they stood beside the first.
    pub files: &'s [String],
    /// Each with its name.
    pub all: Vec<(&'s str, &'s [Action])>,
}

impl Scenarios<'_> {
    pub fn beside(&self) -> &str {
        self.files.first().map_or("", |file| file)
    }

    /// A path without an ending, beside the first file, that no other scenarios of this process have.
    pub fn fresh_stem(&self) -> String {
        static COUNT: AtomicUsize = AtomicUsize::new(1);
        path_in(
            folder_of(self.beside()),
            &format!("test_regreen_spec_{}", COUNT.fetch_add(1, Ordering::Relaxed)),
        )
    }
}

/// A test file that is in no tree. It runs as if it stood beside a real one, after the project's own tests.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Generated {
    pub path: String,
    pub text: Arc<str>,
    pub beside: String,
    /// The ids of those to run.
    pub tests: Vec<String>,
    /// Under a toolchain these are what runs, in the file that it stands beside.
    #[serde(skip)]
    pub inline_tests: Arc<[InlineTest]>,
}

impl Generated {
    /// Each with its id here.
    pub(crate) fn inline_tests_to_run(&self) -> impl Iterator<Item = (&String, &InlineTest)> {
        self.tests
            .iter()
            .filter_map(|id| Some((id, self.inline_tests.iter().find(|it| id.ends_with(&it.name))?)))
    }
}

#[derive(Deserialize)]
pub struct Compiled {
    /// No other file of scenarios has it, since a worker keeps all that it has loaded.
    #[serde(skip)]
    pub path: String,
    pub text: Arc<str>,
    pub scenarios: Vec<CompiledScenario>,
    #[serde(skip)]
    pub inline_tests: Arc<[InlineTest]>,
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

#[derive(Debug, Default, Deserialize)]
pub struct Mistake {
    /// Its position, where several were compiled together.
    #[serde(skip)]
    pub scenario: usize,
    pub step: usize,
    pub message: String,
}

/// A call, in a form that only the runtime reads, and what a reference gave for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answered {
    pub call: String,
    pub outcome: String,
}

/// Where a candidate departs from the reference.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Departures {
    /// Positions among the inputs.
    pub differing: Vec<usize>,
    /// The shortest of them, in words.
    pub example: String,
}
