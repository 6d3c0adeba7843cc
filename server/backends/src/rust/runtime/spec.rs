extern crate std;

use self::std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use self::std::prelude::v1::*;
use self::std::{fmt, format, panic};

/// Runs the steps of a scenario, and says at which one it fails.
pub struct Spec {
    pub step: usize,
    has_panicked: bool,
}

struct Unmet(String);

/// Any error that a step passes on with `?`.
pub struct PassedOn(String);

impl<E: fmt::Debug> From<E> for PassedOn {
    fn from(error: E) -> Self {
        PassedOn(format!("{:?}", error))
    }
}

pub fn run(steps: fn(&mut Spec) -> Result<(), PassedOn>) {
    let mut spec = Spec { step: 0, has_panicked: false };
    let why = match catch_unwind(AssertUnwindSafe(|| steps(&mut spec))) {
        Ok(Ok(())) => return,
        Ok(Err(error)) => format!("Err: {}", error.0),
        Err(cause) => {
            let text =
                cause.downcast_ref::<String>().map(|it| &**it).or(cause.downcast_ref::<&str>().cloned());
            match cause.downcast_ref::<Unmet>() {
                Some(unmet) => format!("AssertionError: {}", unmet.0),
                None => format!("panic: {}", text.unwrap_or("")),
            }
        }
    };
    let words = format!("scenario step {}: {}", spec.step, why);
    // The words are heard here.
    panic!("{}", words);
}

impl Spec {
    pub fn end(&self) -> Result<(), PassedOn> {
        Ok(())
    }

    pub fn attempt<F: FnOnce()>(&mut self, call: F) {
        self.has_panicked = catch_unwind(AssertUnwindSafe(call)).is_err();
    }

    pub fn returned(&self, is_right: bool, result: &dyn fmt::Debug) {
        demand(is_right, &format!("it returns {:?}", result))
    }

    pub fn raised(&self) {
        demand(self.has_panicked, "it returns without a panic")
    }

    pub fn holds(&self, is_true: bool) {
        demand(is_true, "")
    }
}

fn demand(is_met: bool, words: &str) {
    if !is_met {
        resume_unwind(Box::new(Unmet(words.to_owned())))
    }
}
