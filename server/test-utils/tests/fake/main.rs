//! What only the fake does. What it shares with the real backends is in the contract suite of `regreen-backends`.

mod language;
mod runs;
mod workers;

use std::sync::Arc;

use regreen_backend::{Backend, Job, Limits, Run};
use regreen_core::Cancel;
use regreen_test_utils::{Fake, Fixture};

fn open(files: &str, fake: Fake) -> (Fixture, Arc<dyn Backend>) {
    let fixture = Fixture::new(files);
    let backend = fixture.open(&fake);
    (fixture, backend)
}

fn run(backend: &dyn Backend, job: &Job) -> Run {
    backend.run(job, &mut Limits::patient(backend.settings()), &Cancel::default()).unwrap()
}
