//! What a front end asks for, and what it hears while it waits.

use std::path::PathBuf;

use regreen_graph::Graph;
use regreen_model::Config;
use regreen_syntax::Grammar;
use regreen_trial::{Cancel, Result, Workspace, cache_folder, state_folder};

use crate::selector::file_of;
use crate::{Engines, Patch, Report, Selector, Shard};

#[derive(Clone)]
pub struct Request {
    pub workspace: Workspace,
    /// Empty for whatever is red.
    pub selectors: Vec<Selector>,
    pub engines: Engines,
    /// Screen each candidate in a fresh process.
    pub cold: bool,
    pub seed: u64,
    /// How many survivors to verify besides the best. `None` for as many as idle cores can, at no cost in time.
    pub alternatives: Option<usize>,
    /// What is known of the workspace already. Only the files that differ from it are read.
    pub graph: Option<Graph>,
    pub signals: Signals,
    /// A revision that is known to behave correctly.
    pub reference: Option<String>,
    /// Whether a reference is looked for even where each revision takes a build.
    pub seeks_a_reference: bool,
    /// The file of the case that the targets stand for.
    pub case: Option<String>,
    /// If there is one, a repair ends once it has found several causes, or none that is its own.
    pub shard: Option<Shard>,
    /// The buffers hold patches that the user has not taken, so what passes here has never passed for them.
    pub is_hypothetical: bool,
    /// Where hash order decides a test, the seeds under which a patch must pass.
    pub hash_seeds: Vec<u32>,
    pub cache: PathBuf,
    pub state: PathBuf,
    pub cancel: Cancel,
}

/// What ranks the suspects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signals {
    All,
    /// The baseline for benchmarks.
    OchiaiAlone,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Snapshot,
    Reproduce,
    /// Waiting for the whole suite to show what is red.
    Survey,
    Localize,
    Specify,
    /// `spent` is the share of the budget.
    Search {
        tried: usize,
        spent: f32,
    },
    /// Waiting for the architect, the engineer, the fixer or the agent.
    Ask {
        role: &'static str,
        spent: f32,
    },
    Gate,
    /// A long run of the whole suite with a patch, in tests.
    Suite {
        done: usize,
        total: usize,
    },
}

pub trait Progress: Sync {
    fn stage(&self, _stage: Stage) {}

    /// The failure is reproduced, and the suspects are known.
    fn located(&self, _so_far: &Report) {}

    /// The suite is slow, and a patch has passed all that comes before it.
    fn provisional(&self, _patch: &Patch) {}

    /// The provisional patch has failed a gate.
    fn withdrawn(&self, _why: &str) {}

    /// The best patch has passed every gate, and further survivors are still to be verified.
    fn verified(&self, _so_far: &Report) {}
}

impl Progress for () {}

impl Request {
    pub fn new(mut workspace: Workspace, selectors: Vec<Selector>, cancel: Cancel) -> Result<Self> {
        if let Some(files) = &mut workspace.lone_files {
            files.extend(selectors.iter().filter_map(Selector::file).map(String::from));
        }
        let named = |selector: &Selector| match selector {
            Selector::Scenario { file, .. } => Some(file.clone()),
            other => other.file().map(String::from),
        };
        workspace.focus = selectors.iter().find_map(named).or(workspace.focus);
        let config = Config::load()?;
        (workspace.settings.withheld, workspace.settings.lent) = (config.key_variables(), config.lend);
        Ok(Self {
            workspace,
            selectors,
            engines: Engines::default(),
            cold: false,
            seed: 0,
            alternatives: None,
            graph: None,
            signals: Signals::All,
            reference: None,
            seeks_a_reference: false,
            case: None,
            shard: None,
            is_hypothetical: false,
            hash_seeds: Vec::new(),
            cache: cache_folder(),
            state: state_folder(),
            cancel,
        })
    }

    /// Names these tests, as far as they are in the suite of the first.
    pub(crate) fn aim_at(&mut self, tests: &[String]) {
        let family = |id: &String| Grammar::of(file_of(id)).map(Grammar::family);
        let is_one_suite = self.workspace.settings.command.is_some();
        let own =
            tests.iter().filter(|it| is_one_suite || family(it).is_none() || family(it) == family(&tests[0]));
        self.selectors = own.cloned().map(Selector::Id).collect();
        self.aim_at_the_suite_of(&tests[0]);
    }

    /// Makes the repair one in the language of this test.
    pub(crate) fn aim_at_the_suite_of(&mut self, test: &str) {
        let family = Grammar::of(file_of(test)).map(Grammar::family);
        if self.workspace.settings.command.is_none()
            && family.is_some_and(|it| it != self.workspace.usual_family())
        {
            self.workspace.focus = Some(file_of(test).into());
            self.workspace.settings.test_args.clear();
        }
    }
}

impl Stage {
    /// How far along the repair is, from 0 to 1.
    pub fn share(self) -> f32 {
        match self {
            Self::Snapshot => 0.0,
            Self::Reproduce | Self::Survey => 0.05,
            Self::Localize => 0.13,
            Self::Specify => 0.16,
            Self::Search { spent, .. } | Self::Ask { spent, .. } => 0.2 + 0.7 * spent,
            Self::Gate => 0.9,
            Self::Suite { done, total } => 0.9 + 0.1 * done as f32 / total.max(done).max(1) as f32,
        }
    }

    pub fn describe(self) -> String {
        match self {
            Self::Snapshot => "Copying the project".into(),
            Self::Reproduce => "Reproducing the failure".into(),
            Self::Survey => "Reproducing the failure: waiting for the whole suite".into(),
            Self::Localize => "Finding suspects".into(),
            Self::Specify => "Inferring a spec".into(),
            Self::Search { tried, .. } => format!("Searching: {tried} candidates tried"),
            Self::Ask { role: "agent", .. } => "Waiting for the agent".into(),
            Self::Ask { role: "fixer", .. } => "Asking the model for a patch".into(),
            Self::Ask { .. } => "Asking the model for a spec".into(),
            Self::Gate => "Verifying with the whole suite".into(),
            Self::Suite { done, total } => format!("Verifying with the whole suite: {done} of {total} tests"),
        }
    }
}
