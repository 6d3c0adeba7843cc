//! What every backend must do, with or without workers.

use regreen_backend::{ColdRun, Ending, FileRole, Job};
use regreen_core::Status;

use crate::samples::{MALFORMED, RIGHT};
use crate::subject::Subject;

pub fn files_have_their_roles(Subject { sample, backend, .. }: &Subject) {
    assert_eq!(backend.role_of(sample.source.0), FileRole::Source);
    assert_eq!(backend.role_of(sample.tests.0), FileRole::Test);
    let of_settings = backend.role_of(sample.settings.0);
    assert!(matches!(of_settings, FileRole::Build | FileRole::Other), "{of_settings:?}");
}

pub fn a_run_reports_red_and_green(subject: &Subject) {
    let (red, green) = (subject.sample.red, subject.sample.green);
    let run = subject.run(&Job::default());
    assert_eq!(run.ending, Some(Ending::Complete), "{run:#?}");
    assert_eq!(
        [run.status(red), run.status(green)],
        [Some(Status::Failed), Some(Status::Passed)],
        "{run:#?}"
    );
    let collected = &run.collected().unwrap().tests;
    assert!(collected.len() == 3 && collected.iter().all(|test| run.status(&test.id).is_some()), "{run:#?}");
    let failure = run.results[red].failure.as_ref().expect("a red test has a failure");
    assert!(failure.message.contains("15"), "{failure:#?}");
    assert!(failure.frames.iter().any(|frame| frame.file == subject.sample.tests.0), "{failure:#?}");
}

pub fn the_right_change_turns_it_green(subject: &Subject) {
    let run = subject.run(&subject.job_with(RIGHT));
    assert_eq!((&run.compiled, &run.ending), (&Some(Ok(())), &Some(Ending::Complete)), "{run:#?}");
    assert_eq!(run.passed().count(), 3, "{run:#?}");
}

pub fn a_change_that_does_not_compile_is_reported(subject: &Subject) {
    let run = subject.run(&subject.job_with(MALFORMED));
    assert!(matches!(run.compiled, Some(Err(_))), "{run:#?}");
    assert_eq!(run.status(subject.sample.green), None, "{run:#?}");
}

/// That the test is red also shows that nothing is left of the earlier changes.
pub fn only_the_chosen_tests_run(subject: &Subject) {
    let run = subject.run(&Job::only(&[subject.sample.red.into()]));
    assert_eq!(run.status(subject.sample.red), Some(Status::Failed), "{run:#?}");
    let others: Vec<&String> = run.passed().collect();
    match subject.backend.costs().cold_run {
        ColdRun::Streamed => assert!(others.is_empty(), "{others:?}"),
        ColdRun::Batched => assert!(others.iter().all(|id| *id == subject.sample.green), "{others:?}"),
        ColdRun::WholeSuite => assert_eq!(others.len(), 2, "{others:?}"),
    }
}
