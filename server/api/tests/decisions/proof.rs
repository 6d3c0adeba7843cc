//! A patch without a rival still needs evidence.

use regreen_api::{Answer as Reply, Archive};

use crate::project::*;

const OPEN: &str = "def delete(user, page):\n    return 'deleted ' + page\n";
const GUARDED: &str = "def delete(user, page):\n    if user != 'admin':\n        raise ValueError(user)\n    return 'deleted ' + page\n";
const ANN_DELETES: &str = "delete('ann', 'home') == 'deleted home'";

/// Lowering the name passes, and changes a result that the second test only measures.
fn tags() -> Project {
    Project::lib("def tag(name):\n    return name\n", &["tag('Ab c') == 'ab c'", "len(tag('CD')) == 2"])
}

fn answer_with(project: &Project, reply: Reply) {
    let first = project.repair(&[]).is("unconfirmed");
    let question = first.report.question.as_ref().unwrap();
    Archive(&project.request(&[])).answer(first.report.run, question, reply).unwrap();
}

#[test]
fn a_result_that_no_test_asks_to_change_is_put_to_the_user() {
    let answer = tags().repair(&[]).is("unconfirmed");
    assert_says(&answer["guesses"][0]["doubt"], "`tag('CD')` returns 'cd' with it, and returns 'CD' without");
    let choices =
        serde_json::json!([{ "result": "'cd'", "patches": [0] }, { "result": "'CD'", "patches": [] }]);
    assert_eq!(answer["question"]["choices"], choices);
}

#[test]
fn choosing_the_new_result_confirms_the_patch() {
    let project = tags();
    answer_with(&project, Reply::Choice(0));
    assert_eq!(project.repair(&[]).is("repaired").added(), ["return name.lower()"]);
}

#[test]
fn choosing_the_old_result_rules_the_patch_out() {
    let project = tags();
    answer_with(&project, Reply::Choice(1));
    assert_eq!(
        project.gate("lib.py", "return name", "return name.lower()").gate("regression-set")["status"],
        "failed"
    );
    assert!(project.repair(&[])["patch"].is_null());
}

#[test]
fn a_patch_that_mends_a_crash_and_changes_nothing_else_is_a_repair() {
    let claims = ["label(31) == 'No. 31'", "label('a') == 'No. a'"];
    let answer =
        Project::lib("def label(value):\n    return 'No. ' + value\n", &claims).repair(&[]).is("repaired");
    assert_eq!(answer.added(), ["return 'No. ' + str(value)"]);
    assert_says(&answer["confidence"]["reasons"], "keeps the old result");
}

#[test]
fn the_spec_shows_what_a_patch_changes_and_what_it_leaves() {
    let answer = Project::cart().repair(&[]).is("repaired");
    let spec = text(&answer["spec"]["text"]);
    assert!(spec.contains("@reproduces @generated") && spec.contains("@preserves @generated"), "{spec}");
}

#[test]
fn without_specs_the_old_results_do_not_count() {
    let project = tags();
    let mut request = project.request(&[]);
    request.workspace.settings.specs = false;
    assert!(!project.run(&request).to_string().contains("no failing test asks"));
}

#[test]
fn a_patch_that_would_hide_a_change_to_a_file_that_the_code_names_is_a_guess() {
    let code = "def fee(count):\n    rates = 'rates.json'\n    return count - len(rates)\n";
    let project = Project::lib(code, &["fee(1) == 11", "fee(-25) == -15", "fee(30) == 40"]);
    project.with("rates.json", "{}").with("other.json", "{}").commit("Add fees");
    project.write("other.json", "[]");
    project.repair(&[]).is("repaired");
    project.write("rates.json", "[]");
    let doubt = |answer: Answer| assert_says(&answer["guesses"][0]["doubt"], "hide a change to rates.json");
    doubt(project.repair(&[]).is("unconfirmed"));
    project.commit("Update");
    doubt(project.repair(&[]).is("unconfirmed"));
}

#[test]
fn a_new_check_is_neither_turned_round_nor_taken_out() {
    let project = Project::lib(OPEN, &[ANN_DELETES]);
    project.commit("Delete pages");
    project.write("lib.py", GUARDED);
    let uncommitted = project.repair(&[]).is("unconfirmed");
    assert_says(&uncommitted["outdated"]["message"], "adds a check at lib.py:2");
    project.commit("Tighten");
    assert_says(&project.repair(&[]).is("unconfirmed")["outdated"]["message"], "adds a check at lib.py:2");
}

#[test]
fn a_slip_in_an_old_check_is_repaired() {
    let project = Project::lib(GUARDED, &["delete('admin', 'home') == 'deleted home'"]);
    project.commit("Delete pages");
    project.replace("lib.py", "!=", "==");
    assert_eq!(project.repair(&[]).is("repaired").added(), ["if user != 'admin':"]);
}

#[test]
fn a_boundary_may_move_though_passing_tests_stand_on_both_sides_of_it() {
    let code = "def fee(age, price):\n    if age > 18:\n        return price\n    return 0\n";
    let claims =
        ["fee(18, 5) == 5", "fee(17, 6) == 0", "fee(17, 7) == 0", "fee(19, 8) == 8", "fee(1, 9) == 0"];
    assert_eq!(Project::lib(code, &claims).repair(&[]).is("repaired").added(), ["if age >= 18:"]);
}
