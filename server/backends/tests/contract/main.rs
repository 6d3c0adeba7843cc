//! What every backend must do. Each check is written once, and runs on the same small project in each language.
//!
//! `tests/run` runs the ignored ones, with the runners that it has installed.

mod cold;
mod samples;
mod subject;
mod warm;

use regreen_backend::{ColdRun, Detector};
use regreen_backends::Installed;
use regreen_test_utils::Fake;

use samples::Sample;
use subject::Subject;

/// The checks share one backend, so that a compiler's caches stay warm.
fn check(sample: Sample, fake: Option<Fake>) {
    let is_real = fake.is_none();
    let subject = Subject::open(sample, fake.as_ref().map_or(&Installed, |it| it as &dyn Detector));
    let before = subject.users_files();
    assert_eq!(subject.backend.runner().name(), subject.sample.runner);
    cold::files_have_their_roles(&subject);
    cold::a_run_reports_red_and_green(&subject);
    cold::the_right_change_turns_it_green(&subject);
    cold::a_change_that_does_not_compile_is_reported(&subject);
    cold::only_the_chosen_tests_run(&subject);
    assert_eq!(subject.backend.workers().is_none(), subject.backend.costs().is_whole_suite());
    if subject.backend.workers().is_some() {
        let worker = &mut *subject.start_a_worker();
        let observation = warm::observing_shows_the_faulty_line(&subject, worker);
        warm::screening_keeps_the_order_of_candidates(&subject, worker, &observation);
        if is_real {
            warm::forcing_finds_the_value_that_the_test_wants(&subject, worker);
        }
        warm::inputs_tell_candidates_apart(&subject, worker);
        warm::a_scenario_fails_on_the_bug(&subject, worker);
    }
    assert_eq!(subject.users_files(), before, "the user's tree was changed");
}

#[test]
fn fake() {
    check(samples::PYTEST, Some(Fake::default()));
}

#[test]
fn fake_with_jitter() {
    check(samples::PYTEST, Some(Fake::default().with_jitter(1)));
}

#[test]
fn fake_batched() {
    check(samples::PYTEST, Some(Fake::claiming(ColdRun::Batched)));
}

#[test]
fn fake_whole_suite() {
    check(samples::PYTEST, Some(Fake::claiming(ColdRun::WholeSuite)));
}

#[test]
#[ignore = "needs Python with pytest"]
fn pytest() {
    check(samples::PYTEST, None);
}

#[test]
#[ignore = "needs Python"]
fn unittest() {
    check(samples::UNITTEST, None);
}

#[test]
#[ignore = "needs Node.js"]
fn node() {
    check(samples::NODE, None);
}

#[test]
#[ignore = "needs Go"]
fn go() {
    check(samples::GO, None);
}

#[test]
#[ignore = "builds a crate"]
fn cargo() {
    check(samples::CARGO, None);
}

#[test]
#[ignore = "needs Maven, with JUnit in its local repository"]
fn maven() {
    check(samples::MAVEN, None);
}

#[test]
#[ignore = "needs Python with pytest"]
fn command() {
    check(samples::COMMAND, None);
}
