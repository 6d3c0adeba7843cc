//! A build with probes and switched candidates as a worker.

use regreen_core::{Collection, Fact, Observation, Place, ProbeRequest, Result, Row, timed};

use super::scenarios::{key_of, words};
use super::screen::{SchemataWorker, texts};
use crate::toolchain::inline::inline_test_in;
use crate::worker::{
    Batch, Calibration, Compiled, CompiledScenario, Confirmation, Generated, Input, ObserveRequest,
    PerCandidate, Plan, Scenarios, Screened, Seeds, Words, Worker,
};

impl Worker for SchemataWorker {
    fn collection(&self) -> &Collection {
        &self.collection
    }

    fn observe(&mut self, request: &ObserveRequest) -> Result<Observation> {
        timed(format_args!("worker: observe"), || self.observe_tests(request))
    }

    fn plan(&mut self, plan: &Plan) -> Result<Calibration> {
        timed(format_args!("worker: plan"), || self.calibrate(plan))
    }

    fn screen(&mut self, batch: &Batch) -> Result<Screened> {
        timed(format_args!("worker: screen"), || self.screen_batch(batch))
    }

    /// Screening has looked already, while the candidate was in the build.
    fn confirm(&mut self, batch: &Batch) -> Result<Confirmation> {
        let known = batch.candidates.first().and_then(|swaps| self.confirmations.get(&texts(swaps)));
        Ok(known.copied().unwrap_or_default())
    }

    fn probe(&mut self, request: &ProbeRequest) -> Result<Vec<Row>> {
        timed(format_args!("worker: force `{}`", request.expression), || self.rows_that_pass(request))
    }

    fn restore_tree(&self) -> Result<()> {
        self.probed.restore_tree()
    }

    fn facts(
        &mut self,
        tests: &[(&str, f64)],
        _documented: &[Place],
        _names: &[String],
    ) -> Result<Vec<Fact>> {
        self.gather_facts(tests)
    }

    fn compile(&mut self, scenarios: &Scenarios) -> Result<Compiled> {
        let (mut tests, mut outcomes) = (Vec::new(), Vec::new());
        for (_, actions) in &scenarios.all {
            match inline_test_in(&self.probed.dir.lab, scenarios.beside(), actions) {
                Err(mistake) => outcomes.push(CompiledScenario::Refused { mistake }),
                Ok(test) => {
                    let steps = (1..).zip(0..actions.len()).collect();
                    outcomes.push(CompiledScenario::Test { name: test.name.clone(), steps });
                    tests.push(test);
                }
            }
        }
        Ok(Compiled {
            path: scenarios.fresh_stem(),
            text: "".into(),
            scenarios: outcomes,
            inline_tests: tests.into(),
        })
    }

    fn load(&mut self, generated: &[Generated]) -> Result<()> {
        self.add_inline_tests(generated);
        Ok(())
    }

    fn vary(&mut self, _batch: &Batch, seeds: &Seeds) -> Result<PerCandidate<Input>> {
        Ok(vec![Some(self.inputs(seeds))])
    }

    /// It finds none, since each round of shrinking would take a build.
    fn shrink(&mut self, _batch: &Batch, _input: &Input) -> Result<PerCandidate<Input>> {
        Ok(vec![Some(Vec::new())])
    }

    fn evaluate(&mut self, batch: &Batch, inputs: &[Input]) -> Result<PerCandidate<Option<String>>> {
        self.results_of(batch, inputs, |_, raises, result| {
            Some(if raises { format!("raises {result}") } else { key_of(result) })
        })
    }

    fn describe(&mut self, batch: &Batch, inputs: &[Input]) -> Result<PerCandidate<Option<Words>>> {
        let mut all = self.results_of(batch, inputs, words)?;
        self.probed.name_the_enums(all.iter_mut().flatten().flatten())?;
        Ok(all)
    }
}
