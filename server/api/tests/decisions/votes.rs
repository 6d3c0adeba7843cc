//! What other survivors say of a patch, and the question that tells them apart.

use regreen_api::{Answer as Reply, Archive};

use crate::project::*;

#[test]
fn candidates_that_agree_are_votes() {
    let project = Project::cart();
    let claim = "[total([10] * n) for n in (0, 1, 11, 12)] == [0, 10, 99, 108]";
    project.write(
        "tests/test_more.py",
        &format!("from cart import total\ndef test_sizes():\n    assert {claim}\n"),
    );
    let answer = project.repair(&[BULK]).is("repaired");
    assert!(answer["question"].is_null() && answer["patch"]["votes"].as_u64() > Some(1));
    assert_eq!(answer["confidence"]["level"], "high");
}

#[test]
fn a_patch_that_only_removes_code_is_not_trusted_for_its_votes() {
    let project = Project::lib(
        "def clean(word):\n    word = word.lower()\n    return word.strip()\n",
        &["[clean(' Ab '), clean('cD'), clean(' ')] == ['Ab', 'cD', '']"],
    );
    let answer = project.repair(&[]);
    assert_ne!(answer["confidence"]["level"], "high");
    assert_says(&answer["confidence"]["reasons"], "only removes");
}

#[test]
fn an_answer_leads_to_the_patch_that_gives_it() {
    let project = Project::sizes();
    let first = project.repair(&[]).is("unconfirmed");
    let question = first.report.question.as_ref().unwrap();
    Archive(&project.request(&[])).answer(first.report.run, question, Reply::Choice(1)).unwrap();
    let chosen = first["question"]["choices"][1]["patches"][0].as_u64().unwrap() as usize;
    assert_eq!(project.repair(&[]).is("repaired")["patch"]["diff"], first["guesses"][chosen]["diff"]);
}

#[test]
fn none_of_these_rules_them_all_out() {
    let project = Project::sizes();
    let first = project.repair(&[]).is("unconfirmed");
    let question = first.report.question.as_ref().unwrap();
    Archive(&project.request(&[])).answer(first.report.run, question, Reply::NoneOfThese).unwrap();
    for diff in each(&first["guesses"], "diff") {
        assert_eq!(project.gate_diff(diff).gate("regression-set")["status"], "failed");
    }
    assert!(project.repair(&[])["patch"].is_null());
}

#[test]
fn restoring_a_green_revision_is_no_guess_however_thin_the_tests() {
    let project = Project::sizes();
    project.replace("lib.py", "-", "*");
    project.commit("Change");
    project.replace("lib.py", "*", "-");
    let answer = project.repair(&[]).is("repaired");
    assert_eq!(answer.added(), ["return high * low"]);
    assert!(answer["question"].is_null());
}

#[test]
fn a_rewrite_is_a_guess_while_a_like_rival_cannot_be_compared_with_it() {
    let project = Project::sizes();
    // With the network open, no input is generated.
    project.write("regreen.toml", "network = true\n");
    assert_says(
        &project.repair(&[]).is("unconfirmed")["guesses"][0]["doubt"],
        "could not be compared with it",
    );
}
