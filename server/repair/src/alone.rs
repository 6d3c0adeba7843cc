//! Running some tests cold and unpatched, apart from the suite.

use std::ops::ControlFlow;
use std::time::Duration;

use regreen_trial::{Ending, Error, Lab, Result, Run, Status, TestResult, Watcher};

use crate::Request;
use crate::baseline::{Patience, job_for};
use crate::report::listed;

/// Stops at the first test that hangs.
pub(crate) fn run_alone(
    lab: &Lab,
    request: &Request,
    tests: &[String],
    limit: Duration,
) -> Result<Vec<TestResult>> {
    struct UntilAHang(Patience);
    impl Watcher for UntilAHang {
        fn limit(&self, test: Option<&str>) -> Duration {
            self.0.limit(test)
        }

        fn saw(&mut self, _run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
            if result.is_some_and(|r| r.status == Status::Unfinished) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        }
    }
    let job = job_for(tests);
    let mut watcher = UntilAHang(Patience::new(lab, limit));
    let run = lab.run(&job, &mut watcher, &request.cancel)?;
    let results: Vec<TestResult> = tests.iter().filter_map(|id| run.results.get(id).cloned()).collect();
    if results.len() == tests.len() || results.iter().any(|result| result.status.is_red()) {
        return Ok(results);
    }
    Err(match run.ending {
        Some(Ending::Early { problem, output }) => Error::Runner { problem, output },
        _ => Error::NotFound(format!(
            "The ids of {} change from run to run. Give its parameters fixed ids.",
            listed(tests)
        )),
    })
}
