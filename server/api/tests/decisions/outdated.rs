//! When it is the test that is wrong.

use crate::project::*;

/// The discount was 10% when the tests last passed, and is 20% now.
fn changed() -> Project {
    let project = Project::cart();
    project.with("cart.py", &fixed_cart()).with("README.md", "Ten get 10% off.\n").commit("Add the cart");
    project.replace("cart.py", "0.9", "0.8");
    project
}

fn update(project: &Project, tests: &[&str]) -> Answer {
    Answer::of(regreen_api::update_expectation(&project.request(tests), &()).unwrap(), project)
}

#[test]
fn a_change_that_is_also_written_down_was_meant_and_nothing_undoes_it() {
    let signs = [
        ("README.md", "10%", "20%", "in README.md"),
        ("cart.py", "0.8", "0.8  # now 20% off", "in a comment"),
        ("tests/test_cart.py", "== 90", "== 80", "updates other tests"),
    ];
    for (path, old, new, sign) in signs {
        let project = changed();
        project.replace(path, old, new);
        let answer = project.repair(&[BULK]).is("outdated");
        assert_says(&answer["outdated"]["message"], sign);
        assert_eq!(answer.cause(), ("deliberate", "cart.py", 4));
        assert_eq!(answer["stats"]["candidates_tried"], 0);
        assert_eq!(update(&project, &[BULK]).is("updated").added(), ["assert total([5] * 10) == 40.0"]);
    }
}

#[test]
fn a_commits_message_tells_a_change_that_was_meant_from_a_slip() {
    let code = "PAGE_SIZE = 10\n\n\ndef pages(count):\n    return count // PAGE_SIZE\n";
    for (message, outcome, kind) in [
        ("Show more rows on a page", "outdated", "deliberate"),
        ("Change it, as support asked", "outdated", "deliberate"),
        ("Make the list less cramped on wide screens", "outdated", "deliberate"),
        ("wip", "unconfirmed", "deliberate"),
        ("Tidy up", "repaired", "slip"),
    ] {
        let project = Project::lib(code, &["pages(100) == 10"]);
        project.commit("Count");
        project.replace("lib.py", "= 10", "= 25");
        let commit = project.commit(message);
        let answer = project.repair(&[]).is(outcome);
        assert_eq!((answer.cause(), text(&answer["cause"]["commit"])), ((kind, "lib.py", 1), &*commit));
        assert_says(&answer["cause"]["message"], message);
    }
}

#[test]
fn where_a_slip_cannot_be_told_from_intent_both_are_offered() {
    let answer = changed().repair(&[]).is("unconfirmed");
    assert_eq!(added_lines(&answer["guesses"][0]), ["amount *= 0.9"]);
    assert_says(&answer["outdated"]["message"], "may be out of date");
    assert!(answer["question"].is_null());
}

#[test]
fn an_operator_that_a_commit_changes_for_a_stated_reason_is_not_undone() {
    let project = Project::cart();
    project.with("cart.py", &fixed_cart()).commit("Add the cart");
    project.with("cart.py", CART).commit("Give the discount only above ten items");
    let answer = project.repair(&[]);
    assert!(answer["patch"].is_null());
    assert_eq!(answer.cause(), ("deliberate", "cart.py", 3));
}

#[test]
fn new_wording_is_no_slip_and_a_typo_is() {
    for (new, outcome) in [("No such order", "outdated"), ("Not fuond", "repaired")] {
        let project = Project::lib("def why(n):\n    return 'Not found'\n", &["why(1) == 'Not found'"]);
        project.commit("Say why");
        project.replace("lib.py", "Not found", new);
        project.repair(&[]).is(outcome);
    }
}

#[test]
fn a_test_that_is_newer_than_a_commit_is_not_behind_it() {
    let project = changed();
    project.commit("Give 20% off");
    assert_says(&project.repair(&[BULK])["outdated"]["message"], "in its message");
    project.replace("tests/test_cart.py", "[5] * 10) == 45", "[6] * 10) == 54");
    assert!(project.repair(&[BULK])["outdated"].is_null());
}

#[test]
fn an_earlier_commit_is_not_blamed_for_an_uncommitted_slip() {
    let project = changed();
    project
        .with("cart.py", &format!("{}\n\n# Delivery takes 10 days.\n", fixed_cart()))
        .commit("State the days");
    project.replace("cart.py", ">=", ">");
    let answer = project.repair(&[]).is("repaired");
    assert!(answer["outdated"].is_null() && answer["cause"]["commit"].is_null());
}

#[test]
fn a_failure_without_a_plain_expected_value_is_left_to_the_user() {
    let project = changed();
    project.replace("tests/test_cart.py", "10) == 45", "10) > 44");
    let answer = update(&project, &[BULK]);
    assert!(answer["patch"].is_null());
    assert_says(&answer["message"], "by hand");
}

#[test]
fn an_update_changes_what_is_expected_and_never_the_input() {
    let project = Project::lib("def next_of(n):\n    return n\n", &["next_of(5) == 4", "4 == next_of(5)"]);
    assert_eq!(
        update(&project, &[]).is("updated").added(),
        ["assert next_of(5) == 5", "assert 5 == next_of(5)"]
    );
}

#[test]
fn a_function_that_was_taken_out_is_not_put_back_as_a_repair() {
    let project = Project::lib("def a():\n    return 1\ndef b():\n    return 2\n", &["b() == 2"]);
    project.commit("Count");
    let answer = project.with("lib.py", "def a():\n    return 1\n").repair(&[]);
    assert!(answer["patch"].is_null());
    assert_says(&answer["outdated"]["message"], "removes `def b()");
}

#[test]
fn a_message_of_upkeep_that_names_the_new_value_is_no_slip() {
    let project = Project::lib("def state():\n    return 'open'\n", &["state() == 'open'"]);
    project.commit("Track");
    project.replace("lib.py", "open", "pending");
    project.commit("Rename the first state to pending");
    project.repair(&[]).is("outdated");
}

#[test]
fn a_removal_that_its_commit_announces_was_meant() {
    let project = Project::lib("def fee(days):\n    return min(days, 9)\n", &["fee(20) == 9"]);
    project.commit("Charge");
    project.replace("lib.py", "min(days, 9)", "days");
    project.commit("Remove the cap on fees");
    project.repair(&[]).is("outdated");
}

#[test]
fn a_division_is_no_comment() {
    let project = Project::lib("def fee(days):\n    return days\n", &["fee(20) == 20"]);
    project.commit("Charge");
    project.replace("lib.py", "return days", "return days // 4");
    assert!(!project.repair(&[])["cause"].to_string().contains("comment"));
}

#[test]
fn the_tests_that_can_be_updated_are_though_another_cannot() {
    let project = changed();
    project.replace("tests/test_cart.py", "10) == 45", "10) > 44");
    let answer = update(&project, &[]).is("not_repaired");
    assert_eq!(added_lines(&answer["partial"]), ["assert total([5] * 20) == 80.0"]);
    assert_says(&answer["message"], &format!("leaves {BULK} red"));
}
