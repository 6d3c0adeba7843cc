//! A test process that has collected once, and answers each request in a fork of itself.

use std::time::{Duration, Instant};

use regreen_backend::{
    Answered, Batch, Calibration, Compiled, Confirmation, Departures, Distance, Generated, Input, Inspector,
    ObserveRequest, PerCandidate, Plan, Returned, Scenarios, Screened, Seeds, TrialTree, Watched, Words,
    Worker,
};
use regreen_core::{
    Cancel, Collection, Error, Fact, Observation, Place, ProbeRequest, Result, Row, Stray, timed,
};
use regreen_sandbox::{Process, Received};
use regreen_workspace::Change;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::cold::last_line;
use super::launcher::Launcher;

pub(super) struct ForkingWorker {
    // Dropped in this order: the process is gone before its tree is lent again.
    process: Process,
    tree: TrialTree,
    changes: Vec<Change>,
    collection: Collection,
    patience: Duration,
    cancel: Cancel,
}

/// A reply that is one list, under whichever name.
#[derive(Deserialize)]
struct Listed<T> {
    #[serde(alias = "candidates", alias = "rows", alias = "calls", alias = "facts", alias = "inputs")]
    items: Vec<T>,
}

impl ForkingWorker {
    pub fn start(
        launcher: &Launcher,
        files: &[String],
        changes: Vec<Change>,
        seed: u64,
        cancel: &Cancel,
    ) -> Result<Self> {
        let tree = launcher.lab.lend_tree();
        tree.reset(&changes, cancel)?;
        let mut process =
            launcher.launch(&tree, json!({ "mode": "worker", "files": files }), Some(seed), cancel)?;
        let patience = launcher.lab.workspace().settings.test_timeout;
        let collection: Collection =
            timed(format_args!("worker: collect"), || reply_from(&mut process, patience))?;
        Stray::none_in(&collection.strays)?;
        Ok(Self { process, tree, changes, collection, patience, cancel: cancel.clone() })
    }

    /// `seconds` is what the request may take beyond the usual patience.
    fn ask<T: DeserializeOwned>(&mut self, op: &str, request: &impl Serialize, seconds: f64) -> Result<T> {
        #[derive(Serialize)]
        struct Request<'a, R> {
            op: &'a str,
            #[serde(flatten)]
            request: R,
        }
        self.process.send(&Request { op, request });
        let patience = self.patience + Duration::from_secs_f64(seconds);
        timed(format_args!("worker: {op}"), || reply_from(&mut self.process, patience))
    }

    fn ask_for_a_list<T: DeserializeOwned>(
        &mut self,
        op: &str,
        request: &impl Serialize,
        seconds: f64,
    ) -> Result<Vec<T>> {
        Ok(self.ask::<Listed<T>>(op, request, seconds)?.items)
    }

    /// Does one step with each candidate. `seconds` is for the tests that the step runs.
    fn poll<T: DeserializeOwned>(
        &mut self,
        step: &str,
        batch: &Batch,
        mut request: Json,
        seconds: f64,
    ) -> Result<PerCandidate<T>> {
        request["step"] = step.into();
        request["units"] = json!(batch.units);
        request["candidates"] = json!(batch.candidates);
        request["seconds"] = seconds.into();
        let lists = self.ask_for_a_list("poll", &request, (2.0 + seconds) * batch.candidates.len() as f64)?;
        self.restore_tree()?;
        Ok(lists)
    }
}

impl Worker for ForkingWorker {
    fn collection(&self) -> &Collection {
        &self.collection
    }

    fn observe(&mut self, request: &ObserveRequest) -> Result<Observation> {
        self.ask("observe", request, request.seconds + 3.0 * request.patience)
    }

    fn plan(&mut self, plan: &Plan) -> Result<Calibration> {
        let seconds: f64 = plan.targets.iter().chain(&plan.guards).map(|test| test.seconds).sum();
        self.patience += Duration::from_secs_f64(50.0 * seconds);
        self.ask("plan", plan, 0.0)
    }

    fn screen(&mut self, batch: &Batch) -> Result<Screened> {
        self.ask("screen", batch, batch.seconds)
    }

    fn confirm(&mut self, batch: &Batch) -> Result<Confirmation> {
        self.ask("confirm", batch, 0.0)
    }

    fn probe(&mut self, request: &ProbeRequest) -> Result<Vec<Row>> {
        self.ask_for_a_list("probe", request, 0.0)
    }

    fn restore_tree(&self) -> Result<()> {
        self.tree.reset(&self.changes, &self.cancel)
    }

    fn facts(&mut self, tests: &[(&str, f64)], documented: &[Place], names: &[String]) -> Result<Vec<Fact>> {
        let seconds = tests.iter().map(|(_, seconds)| 2.0 * seconds).sum();
        let tests: Vec<_> =
            tests.iter().map(|(id, seconds)| json!({ "id": id, "seconds": seconds })).collect();
        self.ask_for_a_list(
            "facts",
            &json!({ "tests": tests, "documented": documented, "names": names }),
            seconds,
        )
    }

    fn compile(&mut self, scenarios: &Scenarios) -> Result<Compiled> {
        let all: Vec<_> =
            scenarios.all.iter().map(|(name, actions)| json!({ "name": name, "actions": actions })).collect();
        let compiled = self.ask("compile", &json!({ "title": scenarios.title, "scenarios": all }), 0.0)?;
        Ok(Compiled { path: scenarios.fresh_stem() + ".py", ..compiled })
    }

    fn load(&mut self, generated: &[Generated]) -> Result<()> {
        self.ask::<IgnoredAny>("load", &json!({ "generated": generated }), 0.0).map(drop)
    }

    fn vary(&mut self, batch: &Batch, seeds: &Seeds) -> Result<PerCandidate<Input>> {
        self.poll("inputs", batch, json!(seeds), seeds.seconds)
    }

    fn shrink(&mut self, batch: &Batch, input: &Input) -> Result<PerCandidate<Input>> {
        let calls = self.poll("smaller", batch, json!({ "inputs": [input.call] }), 0.0)?;
        let as_inputs = |calls: Vec<String>| calls.into_iter().map(|it| input.with_call(it)).collect();
        Ok(calls.into_iter().map(|calls| calls.map(as_inputs)).collect())
    }

    fn evaluate(&mut self, batch: &Batch, inputs: &[Input]) -> Result<PerCandidate<Option<String>>> {
        self.poll("outcomes", batch, calls_of(inputs), 0.0)
    }

    fn describe(&mut self, batch: &Batch, inputs: &[Input]) -> Result<PerCandidate<Option<Words>>> {
        self.poll("words", batch, calls_of(inputs), 0.0)
    }

    fn inspector(&mut self) -> Option<&mut dyn Inspector> {
        Some(self)
    }
}

fn calls_of(inputs: &[Input]) -> Json {
    json!({ "inputs": Vec::from_iter(inputs.iter().map(|input| &input.call)) })
}

impl Inspector for ForkingWorker {
    fn watch(&mut self, test: &str, functions: &[Place], seconds: f64) -> Result<Watched> {
        let request = json!({ "test": test, "functions": functions, "seconds": seconds });
        self.ask("watch", &request, 2.0 * seconds + 1.0)
    }

    fn around(
        &mut self,
        batch: &Batch,
        calls: &[Input],
        distances: &[Distance],
    ) -> Result<PerCandidate<Input>> {
        let mut request = calls_of(calls);
        request["distances"] = json!(distances);
        let found: PerCandidate<(usize, String, Distance)> = self.poll("around", batch, request, 0.0)?;
        let as_input = |(at, call, distance)| Some(Input { call, distance, ..Input::clone(calls.get(at)?) });
        Ok(found.into_iter().map(|own| Some(own?.into_iter().filter_map(as_input).collect())).collect())
    }

    fn results(&mut self, batch: &Batch, seeds: &Seeds) -> Result<PerCandidate<Returned>> {
        self.poll("results", batch, json!(seeds), seeds.seconds)
    }

    fn consult(&mut self, tests: &[String], functions: &[Place], seconds: f64) -> Result<Vec<Answered>> {
        self.ask_for_a_list(
            "consult",
            &json!({ "tests": tests, "functions": functions, "seconds": seconds }),
            seconds,
        )
    }

    fn compare(&mut self, batch: &Batch, inputs: &[Answered]) -> Result<Vec<Option<Departures>>> {
        let request = json!({ "units": batch.units, "candidates": batch.candidates, "inputs": inputs });
        self.ask_for_a_list("compare", &request, 2.0 * batch.candidates.len() as f64)
    }
}

pub(super) fn reply_from<T: DeserializeOwned>(process: &mut Process, patience: Duration) -> Result<T> {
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
