//! The processes that run single tests on request.
//!
//! A request is a line of fields between tabs: the candidate, the budgets of steps and of milliseconds, the manner (1 to
//! record probes, plus 2 to skip waits), the test's name, its variants, and the values to force. The answer is a line of
//! JSON. A server first says `{}`.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use regreen_core::{Error, Result, timed};
use regreen_sandbox::{Process, Received};

use super::{Is, Outcome, TestRequest};
use crate::toolchain::work_dir::WorkDir;

/// How long after its budget a server may answer.
const GRACE: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Servers(HashMap<String, Process>);

impl Servers {
    /// A test that takes its server down has failed, and the next request starts another.
    pub fn ask(
        &mut self,
        dir: &WorkDir,
        key: &str,
        name: &str,
        trial: &TestRequest,
        start: impl FnOnce() -> Result<Process>,
    ) -> Result<Outcome> {
        let mut process = self.take(dir, key, start)?;
        let TestRequest { candidate, steps, time, records, skips_waits, variants, forced, .. } = *trial;
        process.send_line(
            format!(
                "{candidate}\t{steps}\t{}\t{}\t{}\t{variants}\t{forced}",
                time.as_millis(),
                u8::from(records) + 2 * u8::from(skips_waits),
                name.replace(['\t', '\n'], " ")
            )
            .into_bytes(),
        );
        let is = match process.receive(Instant::now() + time + GRACE)? {
            Received::Message(line) if let Ok(outcome) = serde_json::from_slice::<Outcome>(&line) => {
                if !outcome.is_last {
                    self.keep(key, process);
                }
                return Ok(outcome);
            }
            Received::TimedOut => Is::Stopped,
            _ => Is::Failed,
        };
        Ok(Outcome { is, ..Outcome::default() })
    }

    /// A server that is ready for a request.
    pub fn take(
        &mut self,
        dir: &WorkDir,
        key: &str,
        start: impl FnOnce() -> Result<Process>,
    ) -> Result<Process> {
        if let Some(process) = self.0.remove(key) {
            return Ok(process);
        }
        timed(format_args!("start a server for {key:?}"), || {
            let mut process = start()?;
            match process.receive(Instant::now() + dir.lab.workspace().settings.test_timeout)? {
                Received::Message(_) => Ok(process),
                _ => Err(Error::Runner {
                    problem: "did not start with probes".into(),
                    output: process.last_words(),
                }),
            }
        })
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn keep(&mut self, key: &str, process: Process) {
        self.0.insert(key.into(), process);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
