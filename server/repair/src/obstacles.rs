//! Red tests that no patch should turn green, and how to say why.

use regreen_trial::{Cause, Error, Failure, Result, Status};

/// Fails if the failure is one that the source must not be bent to fit.
pub(crate) fn blame_environment(failure: &Failure) -> Result<()> {
    Err(Error::Environment(match &failure.cause {
        None => return Ok(()),
        Some(Cause::MissingPackage { name }) => format!(
            "The test fails because the module {name} is not installed. Install it, or check with `regreen doctor` that the right interpreter is used."
        ),
        Some(Cause::NotImportable { name, file }) => format!(
            "The test fails because {name} ({file}) is not on the import path. Install the project with `pip install -e .`, or add its source folder to pytest's `pythonpath`."
        ),
        Some(Cause::SyntaxError { file, line, message }) => {
            format!("The test fails on a syntax error at {file}:{line} ({message}). Correct that first.")
        }
        Some(Cause::MissingFixture { name }) => {
            format!(
                "The test fails because the fixture {name} does not exist. Define it, or install the plug-in that does."
            )
        }
    }))
}

pub(crate) struct Flakiness {
    pub test: String,
    pub message: String,
}

pub(crate) fn depends_on_order(test: &str, alone: Status) -> Flakiness {
    let (here, there) = if alone.is_red() { ("fails", "passes") } else { ("passes", "fails") };
    flaky(test, &format!("{here} on its own but {there} in the suite"))
}

pub(crate) fn is_flaky(test: &str) -> Flakiness {
    flaky(test, "passes on some runs and fails on others")
}

fn flaky(test: &str, how: &str) -> Flakiness {
    let message =
        format!("{test} {how}: it is flaky or depends on the order of tests, so nothing was patched.");
    Flakiness { test: test.into(), message }
}
