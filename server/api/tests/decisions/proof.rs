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

/// The name and the two states of each row that no test states.
fn generated_rows<'a>(answer: &'a Answer, role: &str) -> Vec<[&'a str; 3]> {
    let rows =
        items(&answer["spec"]["scenarios"]).iter().filter(|it| it["generated"] == true && it["role"] == role);
    rows.map(|it| [&it["name"], &it["now"]["status"], &it["with_patch"]["status"]].map(text)).collect()
}

/// A spec needs to see where a name comes from.
fn importing(project: Project, name: &str) -> Project {
    project.replace("test_lib.py", "*", name);
    project
}

#[test]
fn the_spec_shows_what_a_patch_changes_and_what_it_leaves() {
    let code = "def fee(age, price):\n    if age > 18:\n        return price\n    return 0\n";
    let answer =
        importing(Project::lib(code, &["fee(18, 5) == 5", "fee(17, 6) == 0", "fee(19, 8) == 8"]), "fee")
            .repair(&[])
            .is("repaired");
    let (changed, kept) = (generated_rows(&answer, "reproduces"), generated_rows(&answer, "preserves"));
    assert!(!changed.is_empty() && !kept.is_empty(), "{:#}", answer["spec"]);
    assert!(
        changed
            .iter()
            .all(|[name, states @ ..]| name.starts_with("fee(18, ") && *states == ["failed", "passed"])
    );
    assert!(kept.iter().all(|[_, states @ ..]| *states == ["passed", "passed"]));
    assert_says(&answer["spec"]["text"], "@preserves @generated");
}

#[test]
fn the_spec_expects_the_old_result_where_a_guess_has_a_side_effect() {
    let answer = importing(tags(), "tag").repair(&[]).is("unconfirmed");
    assert_eq!(generated_rows(&answer, "preserves")[0], ["tag('CD') returns 'CD'", "passed", "failed"]);
}

#[test]
fn a_patch_without_a_side_effect_takes_the_place_of_a_likelier_one() {
    let code = "def width(text):\n    return len(text.split(' '))\n";
    let claims = ["width(12) == 1", "width('a b') >= 1", "width('a b c') >= 1", "width('x') == 1"];
    assert_eq!(
        Project::lib(code, &claims).repair(&[]).is("repaired").added(),
        ["return len(str(text).split(' '))"]
    );
}

#[test]
fn a_patch_in_no_doubt_dismisses_a_rival_that_changes_what_worked() {
    let code =
        "def check(size, most):\n    if size > most:\n        raise ValueError(size)\n    return size\n";
    let project = Project::lib(code, &["check(3, 4) == 3", "check(1, 2) == 1"]);
    let refuses =
        "import pytest\ndef test_full():\n    with pytest.raises(ValueError):\n        check(4, 4)\n";
    project.write("test_lib.py", &(project.read("test_lib.py") + refuses));
    assert_eq!(project.repair(&[]).is("repaired").added(), ["if size >= most:"]);
    let mut request = project.request(&[]);
    request.workspace.settings.specs = false;
    assert_says(&project.run(&request).is("unconfirmed")["guesses"], "size == most");
}

#[test]
fn a_new_test_of_code_with_a_history_bears_the_full_burden() {
    let project = Project::lib("def area(a, b):\n    return 0\n", &["True"]);
    project.commit("Begin");
    project.with("lib.py", "def area(a, b):\n    return a + b\n").commit("Measure");
    project.replace("test_lib.py", "True", "area(37, 59) == 2183");
    assert_says(&project.repair(&[]).is("unconfirmed")["guesses"][0]["doubt"], "One example is too little");
    project.replace("test_lib.py", "2183", "2183 and area(5, 7) == 35");
    assert_eq!(project.repair(&[]).is("repaired").added(), ["return a * b"]);
}

#[test]
fn a_new_test_may_restore_a_committed_line() {
    let project = Project::lib("def gap(a, b):\n    return a + b\n", &["True"]);
    project.commit("Begin");
    project.with("lib.py", "def gap(a, b):\n    return a - b\n").commit("Rework");
    project.replace("test_lib.py", "True", "gap(37, 59) == 96");
    assert_eq!(project.repair(&[]).is("repaired").added(), ["return a + b"]);
}

#[test]
fn without_specs_the_old_results_do_not_count() {
    let project = tags();
    let mut request = project.request(&[]);
    request.workspace.settings.specs = false;
    assert!(!project.run(&request).to_string().contains("no failing test asks"));
}

#[test]
fn a_new_check_is_neither_turned_round_nor_taken_out() {
    let project = Project::lib(OPEN, &[ANN_DELETES]);
    project.commit("Delete pages");
    project.write("lib.py", GUARDED);
    assert_says(&project.repair(&[]).is("outdated")["message"], "at lib.py:2, and that check stops the test");
    project.commit("Tidy up");
    assert_eq!(project.repair(&[]).is("outdated").cause(), ("deliberate", "lib.py", 2));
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
