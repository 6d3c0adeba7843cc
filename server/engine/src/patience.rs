//! How long a cold run waits for each test.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::Duration;

use regreen_backend::{Backend, Run, Watcher};
use regreen_core::{Status, TestResult, file_of};

/// Tests that hang come in families, so after one has, the others in its file get little time.
pub(crate) const AFTER_A_HANG: Duration = Duration::from_millis(300);

/// Gives each test `limit`, and less to the siblings of one that used it up.
pub(crate) struct Patience {
    limit: Duration,
    runner: Duration,
    hung_files: HashSet<String>,
}

impl Patience {
    pub fn new(backend: &dyn Backend, limit: Duration) -> Self {
        Self { limit, runner: backend.settings().test_timeout, hung_files: HashSet::new() }
    }

    pub fn has_hung_beside(&self, test: &str) -> bool {
        self.hung_files.contains(file_of(test))
    }
}

impl Watcher for Patience {
    fn limit(&self, test: Option<&str>) -> Duration {
        match test {
            Some(test) if self.has_hung_beside(test) => AFTER_A_HANG.min(self.limit),
            Some(_) => self.limit,
            None => self.runner,
        }
    }

    fn saw(&mut self, _run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
        let hung = result.filter(|result| result.status == Status::Unfinished);
        self.hung_files.extend(hung.map(|result| file_of(&result.id).to_owned()));
        ControlFlow::Continue(())
    }
}

/// Ends the run at the first test that hangs.
pub(crate) struct UntilAHang(Patience);

impl UntilAHang {
    pub fn new(backend: &dyn Backend, limit: Duration) -> Self {
        Self(Patience::new(backend, limit))
    }
}

impl Watcher for UntilAHang {
    fn limit(&self, test: Option<&str>) -> Duration {
        self.0.limit(test)
    }

    fn saw(&mut self, _run: &Run, result: Option<&TestResult>) -> ControlFlow<()> {
        match result {
            Some(result) if result.status == Status::Unfinished => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    }
}
