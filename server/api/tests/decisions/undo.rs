//! The short way for a slip that is not committed.

use regreen_api::Request;
use regreen_backend::ColdRun;
use regreen_test_utils::Fake;

use crate::project::*;

fn with_a_slip() -> Project {
    let project = Project::cart();
    project.with("cart.py", &fixed_cart()).commit("Green");
    project.write("cart.py", CART);
    project
}

#[test]
fn a_slip_is_taken_back_without_a_search_for_rivals() {
    for cold_run in [ColdRun::Streamed, ColdRun::Batched] {
        let mut project = with_a_slip();
        project.backend = Fake::claiming(cold_run);
        let answer = project.repair(&[BULK]).is("repaired");
        assert_eq!((answer.added(), &answer["confidence"]["level"]), (FIX.to_vec(), &"high".into()));
        assert_eq!(answer["stats"]["tried_by_family"], serde_json::json!({ "history": 1 }));
    }
}

#[test]
fn alternatives_that_are_asked_for_are_still_found() {
    let project = with_a_slip();
    let answer = project.run(&Request { alternatives: Some(1), ..project.request(&[BULK]) }).is("repaired");
    assert_eq!((answer.added(), answer.report.alternatives.len()), (FIX.to_vec(), 1));
}

#[test]
fn an_edit_that_is_not_to_blame_stays() {
    let project = Project::cart();
    project.commit("Red");
    project.write("cart.py", &CART.replace("amount *= 0.9", "amount = amount * 0.9"));
    assert_eq!(project.repair(&[BULK]).added(), FIX);
}

fn compiled_with_a_slip() -> Project {
    let mut project = with_a_slip();
    project.backend = Fake::claiming(ColdRun::Batched);
    project
}

#[test]
fn compiled_code_needs_no_worker_for_a_lone_slip() {
    let project = compiled_with_a_slip();
    for tests in [&[BULK][..], &["tests/test_cart.py"], &[]] {
        let answer = project.repair(tests).is("repaired");
        assert_eq!((answer.added(), answer.cause()), (FIX.to_vec(), ("slip", "cart.py", 3)));
        assert_eq!(answer["targets"], serde_json::json!([BULK]));
        assert_eq!(answer["stats"]["screening_seconds"], 0.0);
    }
}

#[test]
fn a_lone_edit_that_is_not_to_blame_stays_in_compiled_code_too() {
    let mut project = Project::cart();
    project.backend = Fake::claiming(ColdRun::Batched);
    project.commit("Red");
    project.write("cart.py", &CART.replace("0.9", "0.90"));
    assert_eq!(project.repair(&[BULK]).added(), FIX);
}

fn reject_the_first_patch(project: &Project) {
    let first = project.repair(&[BULK]).report;
    regreen_api::note_rejected(&project.state, &project.root, first.run.unwrap(), &first.patch.unwrap())
        .unwrap();
}

#[test]
fn a_lone_slip_whose_reversal_was_rejected_gets_another_patch() {
    let project = compiled_with_a_slip();
    reject_the_first_patch(&project);
    let second = project.repair(&[BULK]).report;
    assert!(second.offers().all(|it| !it.diff().contains(FIX[0])));
}

#[test]
fn once_the_way_back_is_rejected_a_patch_that_is_like_it_is_only_a_guess() {
    let project = with_a_slip();
    reject_the_first_patch(&project);
    assert_says(&project.repair(&[BULK]).is("unconfirmed")["guesses"][0]["doubt"], "ou rejected the patch");
}
