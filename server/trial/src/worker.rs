//! A warm worker: a test process that has collected once and answers requests in forks of itself, or a toolchain's
//! build with switched candidates.

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::cold::last_line;
use crate::process::{Process, Received};
use crate::switched::{Bench, Switched};
use crate::toolchain::Site;
use crate::tree::TrialTree;
use crate::{
    Cancel, Change, Collection, Error, Generated, Lab, Lines, Observation, Place, Result, Stray, Value, timed,
};

/// The builtin through which a probed expression is evaluated.
const PROBE_HOOK: &str = "__regreen__";

pub struct Worker<'l>(Backend<'l>);

enum Backend<'l> {
    Forking(Box<Forking<'l>>),
    Switched(Box<Switched<'l>>),
}

struct Forking<'l> {
    // Dropped in this order: the process is gone before its tree is lent again.
    process: Process,
    tree: TrialTree<'l>,
    changes: Vec<Change>,
    patience: Duration,
    cancel: Cancel,
}

#[derive(Serialize)]
pub struct ObserveRequest<'a> {
    pub tests: &'a [String],
    /// Tests that have not begun after this many seconds are left out.
    pub seconds: f64,
    /// How many seconds one test may take.
    pub patience: f64,
    /// Whether to keep that patience after a test has used it up.
    pub patient: bool,
    pub variables: bool,
    /// Run in the worker itself, for tests that do not survive a fork. It is good for nothing else afterwards.
    pub in_place: bool,
}

/// The tests that screen candidates.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Plan {
    pub targets: Vec<PlannedTest>,
    /// Tests that pass, and must go on passing.
    pub guards: Vec<PlannedTest>,
    /// Other red tests, which only rank the survivors.
    pub also_red: Vec<PlannedTest>,
    /// A scenario that makes just the call at which the first target fails. If it is quicker, it runs first.
    pub first: Option<PlannedTest>,
    /// The files of the planned tests that are scenarios.
    pub generated: Vec<Generated>,
    pub names: Vec<String>,
    pub modules: Vec<String>,
    /// Give each candidate a fork of its own.
    pub isolate: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlannedTest {
    pub id: String,
    /// The step budget.
    pub steps: u64,
    pub seconds: f64,
    /// What it raises unpatched, and its [`crate::Observed::line_reached`].
    pub kind: Option<String>,
    pub line: u32,
}

#[derive(Debug, Deserialize)]
pub struct Calibration {
    pub trouble: Option<Trouble>,
    pub test: Option<String>,
    pub import_lines: Lines,
}

/// How an unpatched target departed from what it was seen to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    Passes,
    Differs,
}

/// A function that candidates replace.
#[derive(Clone, Debug, Serialize)]
pub struct Unit {
    pub file: String,
    pub name: String,
    pub lines: [u32; 2],
    /// Positions in [`Plan::guards`] of the tests that run it.
    pub guards: Vec<usize>,
}

#[derive(Debug, Default, Serialize)]
pub struct Batch {
    pub units: Vec<Unit>,
    /// Each is a list of units, by position, with their new text.
    pub candidates: Vec<Vec<(usize, String)>>,
    /// Multiplies every step budget.
    pub scale: u32,
    /// Candidates that have not begun after this many seconds get no verdict. A batch that is built also ends by then.
    pub seconds: f64,
}

#[derive(Debug, Deserialize)]
pub struct Screened {
    /// For the first candidates of the batch, in order.
    pub verdicts: Vec<Verdict>,
    pub control: Control,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    /// `progress` is above 0 if it got further than the unpatched code and broke no guard.
    Failed {
        progress: f32,
    },
    /// It passes the targets, and fails a scenario.
    Vetoed,
    OverBudget {
        has_advanced: bool,
    },
    /// It does not compile.
    Invalid,
    /// It can only be tried by importing its module afresh.
    Unswappable,
}

/// What the unpatched code did after a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    Same,
    Differs,
    Passes,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Confirmation {
    pub passed: bool,
    /// How many more lines of the changed functions no test runs, than before the change.
    pub unreached: Option<i32>,
    /// Other red tests that it turns green.
    pub mended: u32,
}

#[derive(Serialize)]
pub struct ProbeRequest {
    pub unit: Unit,
    /// The unit's text, with the expression wrapped by [`ProbeRequest::hook`].
    pub source: String,
    pub terms: Vec<String>,
    pub condition: bool,
}

/// One evaluation of a probed expression, in a run that passed.
#[derive(Clone, Debug, Deserialize)]
pub struct Row {
    /// `None` where a term could not be evaluated.
    pub terms: Vec<Option<Value>>,
    pub was: Option<Value>,
    pub wanted: Value,
}

impl ProbeRequest {
    pub fn hook(expression: &str) -> String {
        format!("{PROBE_HOOK}(lambda: ({expression}))")
    }
}

impl Lab {
    /// Starts a worker on these test files. Its first answer is [`Worker::collected`].
    pub fn worker(&self, files: &[String], seed: u64, cancel: &Cancel) -> Result<Worker<'_>> {
        self.worker_on(Vec::new(), files, seed, cancel)
    }

    /// The same, with changes to the snapshot.
    pub fn worker_on(
        &self,
        changes: Vec<Change>,
        files: &[String],
        seed: u64,
        cancel: &Cancel,
    ) -> Result<Worker<'_>> {
        if self.toolchain.is_some() {
            if self.needs_a_cold_run_first() {
                let settings = &self.workspace().settings;
                let mut limits = crate::Limits { test: settings.hang_timeout, runner: settings.test_timeout };
                self.run(&crate::Job::default(), &mut limits, cancel)?;
            }
            let bench = Bench::new(Site::new(self, cancel)?, files, changes)?;
            return Ok(Worker(Backend::Switched(Box::new(Switched::new(bench)))));
        }
        let tree = self.lend_tree();
        tree.reset(&changes, cancel)?;
        let process = self.launch(&tree, json!({ "mode": "worker", "files": files }), Some(seed), cancel)?;
        let patience = self.workspace().settings.test_timeout;
        Ok(Worker(Backend::Forking(Box::new(Forking {
            process,
            tree,
            changes,
            patience,
            cancel: cancel.clone(),
        }))))
    }
}

impl<'l> Worker<'l> {
    pub(crate) fn switched(&mut self) -> Option<&mut Switched<'l>> {
        if let Backend::Switched(it) = &mut self.0 { Some(it) } else { None }
    }

    /// A toolchain's worker knows no tests, but runs those that a cold run has named.
    pub fn collected(&mut self) -> Result<Collection> {
        let Backend::Forking(it) = &mut self.0 else { return Ok(Collection::default()) };
        let collection: Collection =
            timed(format_args!("worker: collect"), || reply_from(&mut it.process, it.patience))?;
        Stray::none_in(&collection.strays)?;
        Ok(collection)
    }

    pub fn observe(&mut self, request: &ObserveRequest) -> Result<Observation> {
        if let Backend::Switched(it) = &mut self.0 {
            return timed(format_args!("worker: observe"), || it.observe(request));
        }
        self.ask("observe", request, request.seconds + 3.0 * request.patience)
    }

    /// Runs a test, and gives the last calls to each of these functions in words.
    pub fn watch(&mut self, test: &str, functions: &[Place], seconds: f64) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Reply {
            calls: Vec<String>,
        }
        if matches!(self.0, Backend::Switched(_)) {
            return Ok(Vec::new());
        }
        let request = json!({ "test": test, "functions": functions, "seconds": seconds });
        Ok(self.ask::<Reply>("watch", &request, 2.0 * seconds + 1.0)?.calls)
    }

    pub fn plan(&mut self, plan: &Plan) -> Result<Calibration> {
        let seconds: f64 = plan.targets.iter().chain(&plan.guards).map(|test| test.seconds).sum();
        match &mut self.0 {
            Backend::Forking(it) => it.patience += Duration::from_secs_f64(50.0 * seconds),
            Backend::Switched(it) => return timed(format_args!("worker: plan"), || it.plan(plan)),
        }
        self.ask("plan", plan, 0.0)
    }

    pub fn screen(&mut self, batch: &Batch) -> Result<Screened> {
        if let Backend::Switched(it) = &mut self.0 {
            return timed(format_args!("worker: screen"), || it.screen(batch));
        }
        self.ask("screen", batch, batch.seconds)
    }

    /// Runs the batch's only candidate again, more thoroughly.
    pub fn confirm(&mut self, batch: &Batch) -> Result<Confirmation> {
        if let Backend::Switched(it) = &self.0 {
            return Ok(it.confirm(batch));
        }
        self.ask("confirm", batch, 0.0)
    }

    /// Empty when no values of the expression make the first target pass.
    pub fn probe(&mut self, request: &ProbeRequest) -> Result<Vec<Row>> {
        #[derive(Deserialize)]
        struct Probed {
            rows: Vec<Row>,
        }
        Ok(self.ask::<Probed>("probe", request, 0.0)?.rows)
    }

    /// Undoes what tests have done to the worker's tree.
    pub fn restore_tree(&self) -> Result<()> {
        match &self.0 {
            Backend::Forking(it) => it.tree.reset(&it.changes, &it.cancel),
            Backend::Switched(it) => it.bench.restore_tree(),
        }
    }

    pub(crate) fn ask<T: DeserializeOwned>(
        &mut self,
        op: &str,
        request: &impl Serialize,
        seconds: f64,
    ) -> Result<T> {
        #[derive(Serialize)]
        struct Request<'a, R> {
            op: &'a str,
            #[serde(flatten)]
            request: R,
        }
        let Backend::Forking(it) = &mut self.0 else {
            return Err(Error::Usage(
                "This needs pytest or unittest. Use `regreen repair` or `regreen gate` here.".into(),
            ));
        };
        it.process.send(&Request { op, request });
        let patience = it.patience + Duration::from_secs_f64(seconds);
        timed(format_args!("worker: {op}"), || reply_from(&mut it.process, patience))
    }
}

pub(crate) fn reply_from<T: DeserializeOwned>(process: &mut Process, patience: Duration) -> Result<T> {
    let problem = match process.receive(Instant::now() + patience)? {
        Received::Message(line) if line.starts_with(br#"{"event":"broken""#) => {
            let reply: serde_json::Value = serde_json::from_slice(&line).unwrap_or_default();
            format!("could not start ({})", last_line(reply["message"].as_str().unwrap_or_default()))
        }
        Received::Message(line) => match serde_json::from_slice(&line) {
            Ok(reply) => return Ok(reply),
            Err(error) => format!("sent a report that cannot be read ({error})"),
        },
        Received::TimedOut => {
            format!("did not answer within {patience:.0?} (`test-timeout` in regreen.toml)")
        }
        Received::Closed => "exited before its report was complete".into(),
    };
    Err(Error::Runner { problem, output: process.last_words() })
}
